//! The values of a template's parameters and pseudo parameters.

use std::collections::{BTreeMap, HashMap};

use deploywatch_core::{Place, text};
use serde_json::Value;

use crate::document::Document;
use crate::{Context, Invalid, value};

/// The parameter values that a user gave. They can be secrets, so this does not implement `Debug`.
///
/// A value is `None` if the stack keeps its previous one, which is unknown and need not be the default.
#[derive(Clone, Default)]
pub struct Parameters(BTreeMap<String, Option<String>>);

/// The pseudo parameters that a user may give a value.
const PSEUDO: [&str; 6] =
    ["AWS::AccountId", "AWS::Region", "AWS::Partition", "AWS::URLSuffix", "AWS::StackName", "AWS::StackId"];

fn section<'a>(template: &'a Value, name: &str) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    template.get(name).and_then(Value::as_object).into_iter().flatten()
}

/// A value as CloudFormation takes it, which is as text with commas between the members of a list.
fn as_text(given: &Value) -> Option<String> {
    match given {
        Value::Array(items) => Some(items.iter().map(value::text).collect::<Option<Vec<_>>>()?.join(",")),
        _ => value::text(given),
    }
}

impl Parameters {
    /// Reads a file in the form of the AWS CLI (a list of `ParameterKey` and `ParameterValue`, or of `KEY=VALUE`), in
    /// that of CodePipeline (a map under `Parameters`), or as a plain map.
    pub fn from_file(document: &Document) -> Result<Self, Invalid> {
        let mut parameters = Self::default();
        let mut insert = |name: &str, given: Option<&Value>| {
            let no_text = || Invalid(format!("the value of {} is neither text nor a list", text::cut(name, 200)));
            let text = given.filter(|given| !value::is_mask(given)).map(|given| as_text(given).ok_or_else(no_text));
            match parameters.0.insert(name.into(), text.transpose()?) {
                Some(_) => Err(Invalid(format!("the parameter {} is given twice", text::cut(name, 200)))),
                None => Ok(()),
            }
        };
        match document.value.get("Parameters").unwrap_or(&document.value) {
            Value::Object(map) => map.iter().try_for_each(|(name, given)| insert(name, Some(given)))?,
            Value::Array(list) => list.iter().try_for_each(|entry| {
                match (
                    entry.get("ParameterKey").and_then(Value::as_str),
                    entry.as_str().and_then(|e| e.split_once('=')),
                ) {
                    (Some(name), _) => insert(name, entry.get("ParameterValue")),
                    (None, Some((name, given))) => insert(name, Some(&given.into())),
                    (None, None) => Err(Invalid("each parameter needs a ParameterKey, or the form KEY=VALUE".into())),
                }
            })?,
            _ => return Err(Invalid("it must be a list or a map of parameters".into())),
        }
        Ok(parameters)
    }

    /// Marks each parameter of a template that has no value yet as unknown, so that no default is assumed.
    #[must_use]
    pub fn without_defaults_of(self, template: &Document) -> Self {
        self.or(section(&template.value, "Parameters").map(|(name, _)| (name.clone(), None)))
    }

    /// Adds those of `others` that have no value yet. A masked value, as of a stack's `NoEcho` parameter, is unknown.
    #[must_use]
    pub fn or(mut self, others: impl IntoIterator<Item = (String, Option<String>)>) -> Self {
        for (name, other) in others {
            let own = self.0.entry(name).or_default();
            *own = own.take().or(other.filter(|other| !value::is_mask(&other.as_str().into())));
        }
        self
    }

    /// Sets a parameter from `KEY=VALUE`, in place of any earlier value.
    pub fn set(&mut self, assignment: &str) -> Result<(), Invalid> {
        let (name, given) =
            assignment.split_once('=').ok_or_else(|| Invalid("a parameter must have the form KEY=VALUE".into()))?;
        self.0.insert(name.into(), Some(given.into()));
        Ok(())
    }

    /// Refuses a name that the template does not have, because the misspelt parameter would silently keep its default.
    /// A file that is not a whole template may use any name.
    pub fn check_names(&self, template: &Document) -> Result<(), Invalid> {
        let names = || section(&template.value, "Parameters").chain(section(&template.value, "Resources"));
        let is_template = section(&template.value, "Resources").any(|(_, resource)| resource.get("Type").is_some());
        let is_attribute = |name: &str| {
            let resource = name.split_once('.').filter(|(_, attribute)| !attribute.is_empty()).map(|(id, _)| id);
            section(&template.value, "Resources").any(|(id, _)| resource == Some(id))
        };
        let is_known = |name: &str| PSEUDO.contains(&name) || is_attribute(name) || names().any(|(own, _)| own == name);
        match self.0.keys().find(|name| is_template && !is_known(name)) {
            Some(name) => {
                let hint = text::suggest(name, names().map(|(known, _)| known.as_str()).chain(PSEUDO));
                Err(Invalid(format!("the template has no parameter {:?}{hint}", text::cut(name, 200))))
            }
            None => Ok(()),
        }
    }

    /// What each name that can be resolved stands for.
    pub(super) fn values(&self, template: &Value, context: &Context) -> Result<HashMap<String, Value>, Invalid> {
        let mut values = HashMap::from([("AWS::NoValue".to_owned(), Value::Null)]);
        values.extend(context.account.as_deref().map(|account| ("AWS::AccountId".into(), account.into())));
        if let Some(region) = self.0.get("AWS::Region").cloned().flatten().or(context.region.clone()) {
            let place = Place { account: String::new(), region };
            let pseudo =
                [("Region", &*place.region), ("Partition", place.partition()), ("URLSuffix", place.url_suffix())];
            values.extend(pseudo.map(|(name, text)| (format!("AWS::{name}"), text.into())));
        }
        values.extend(self.0.iter().filter_map(|(name, given)| Some((name.clone(), given.as_deref()?.into()))));
        for (name, definition) in section(template, "Parameters") {
            values.remove(name);
            let chosen = self.0.get(name).cloned().unwrap_or_else(|| as_text(definition.get("Default")?));
            let kind = definition.get("Type").and_then(Value::as_str).unwrap_or_default();
            // The value of such a parameter is only the name of a Systems Manager parameter, which holds the real one.
            let Some(chosen) = chosen.filter(|_| !kind.starts_with("AWS::SSM::Parameter::Value")) else { continue };
            let is_list = kind == "CommaDelimitedList" || kind.starts_with("List<");
            let members: Vec<&str> = if is_list { chosen.split(',').map(str::trim).collect() } else { vec![&chosen] };
            if let Some(allowed) = definition.get("AllowedValues").and_then(Value::as_array) {
                let allowed: Vec<String> = allowed.iter().filter_map(value::text).collect();
                if !members.iter().all(|member| allowed.iter().any(|choice| choice == member)) {
                    let problem = format!("the parameter {name} must be one of {}", allowed.join(", "));
                    return Err(Invalid(text::cut(&problem, 400).into()));
                }
            }
            values.insert(name.clone(), if is_list { members.into() } else { chosen.as_str().into() });
        }
        Ok(values)
    }
}
