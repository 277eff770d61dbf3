//! Works out the parameters of a create or an update. A parameter that the user leaves out keeps its value.

use std::collections::BTreeMap;

use aws_sdk_cloudformation::types::Parameter;
use deploywatch_core::track::Policy;
use deploywatch_core::{Kind, text};
use regex::bytes::{Regex, RegexBuilder};
use serde_json::{Map, Value};

use crate::stacks::Stack;
use crate::{Error, template};

pub type Values = BTreeMap<String, String>;

const TRACKED_KINDS: &str = "TrackedKinds";
const STACK_OUTPUTS: &str = "StackOutputs";

/// The parameters to send.
#[derive(Debug, Default, PartialEq)]
pub struct Plan {
    pub values: Values,
    /// What differs from the deployed values, and what the user should know about them.
    pub notes: Vec<String>,
}

impl Plan {
    /// The parameters of the service's template, for a create or for an update of the stack `deployed`.
    pub fn for_service(given: &Values, deployed: Option<&Stack>) -> Result<Self, Error> {
        let previous = deployed.map(|stack| stack.parameters.clone()).unwrap_or_default();
        let mut plan = Self::new(&template::parameters(template::SERVICE)?, given, &previous)?;
        // Version 1 had `include` as its default, so that value does not show that the owner asked for it.
        let has_old_default =
            |stack: &Stack| stack.template_version() == 1 && stack.parameter(STACK_OUTPUTS) != Some("omit");
        if deployed.is_some_and(has_old_default) && !given.contains_key(STACK_OUTPUTS) {
            plan.values.insert(STACK_OUTPUTS.into(), "omit".into());
            plan.notes.push(format!(
                "{STACK_OUTPUTS} changes to \"omit\", because an output can hold a secret: signals will have only the keys. To keep the values, give --parameters {STACK_OUTPUTS}=include"
            ));
        }
        Ok(plan)
    }

    /// `known` are the parameters that the template declares, and `previous` the deployed values.
    pub fn new(known: &Map<String, Value>, given: &Values, previous: &Values) -> Result<Self, Error> {
        for (name, value) in given {
            let Some(declaration) = known.get(name) else {
                let suggestion = text::suggest(name, known.keys().map(String::as_str));
                return Err(Error::Input(format!("the template has no parameter {name:?}{suggestion}")));
            };
            check(name, value, declaration).map_err(Error::Input)?;
        }
        // After a rollback the stack can have a later version's parameters, and CloudFormation refuses unknown ones.
        let (values, dropped): (Values, Values) =
            previous.clone().into_iter().partition(|(name, _)| known.contains_key(name));
        let notes = dropped.keys().map(|name| format!("{name} is dropped, because this version has no such parameter"));
        let mut plan = Self { values, notes: notes.collect() };
        for (name, value) in given {
            match plan.values.insert(name.clone(), value.clone()) {
                Some(old) if old == *value => {}
                Some(old) => plan.notes.push(format!("{name} changes from {old:?} to {value:?}")),
                None => plan.notes.push(format!("{name} is set to {value:?}")),
            }
        }
        if !given.contains_key(TRACKED_KINDS) {
            plan.keep_tracked_kinds();
        }
        Ok(plan)
    }

    /// An upgrade does not add kinds to the list, because subscribers may not expect their signals.
    fn keep_tracked_kinds(&mut self) {
        let Some(list) = self.values.get_mut(TRACKED_KINDS) else { return };
        let (kinds, unknown) = Policy::kinds(list);
        let names = |tracked: bool| -> Vec<&str> {
            Kind::ALL.into_iter().filter(|kind| kinds.contains(kind) == tracked).map(Kind::as_str).collect()
        };
        if !unknown.is_empty() {
            self.notes.push(format!("{TRACKED_KINDS} loses {}, which this version does not know", unknown.join(", ")));
            *list = names(true).join(",");
        }
        if !names(false).is_empty() {
            let left_out = names(false).join(", ");
            self.notes.push(format!("{TRACKED_KINDS} leaves out {left_out}; set it to all to track every kind"));
        }
    }
}

/// In CloudFormation's patterns, `\w` and `\d` match only ASCII.
fn ascii_pattern(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).unicode(false).build()
}

/// Refuses a value that the parameter's declaration does not allow. CloudFormation would refuse it too, but with a
/// regular expression for an explanation.
fn check(name: &str, value: &str, declaration: &Value) -> Result<(), String> {
    let plain = |scalar: &Value| scalar.as_str().map_or_else(|| scalar.to_string(), str::to_owned);
    let refuse = |rule: String| Err(format!("{name} cannot be {value:?}. {rule}"));
    if let Some(allowed) = declaration["AllowedValues"].as_array() {
        let allowed: Vec<String> = allowed.iter().map(plain).collect();
        if !allowed.iter().any(|each| each == value) {
            return refuse(format!("It is one of {}", allowed.join(", ")));
        }
    }
    if let (Some(least), Some(most)) = (declaration["MinValue"].as_u64(), declaration["MaxValue"].as_u64())
        && !value.parse().is_ok_and(|number: u64| (least..=most).contains(&number))
    {
        return refuse(format!("It is a number from {least} to {most}"));
    }
    // CloudFormation applies the pattern of a list to each of its items.
    let is_list = declaration["Type"] == "CommaDelimitedList";
    let items: Vec<&str> = if is_list { value.split(',').map(str::trim).collect() } else { vec![value] };
    match declaration["AllowedPattern"].as_str().map(ascii_pattern) {
        Some(Ok(pattern)) if !items.iter().all(|item| pattern.is_match(item.as_bytes())) => {
            refuse(plain(&declaration["Description"]))
        }
        _ => Ok(()),
    }
}

pub(crate) fn to_sdk(values: &Values) -> Vec<Parameter> {
    values.iter().map(|(name, value)| Parameter::builder().parameter_key(name).parameter_value(value).build()).collect()
}

pub(crate) fn from_sdk(parameters: Option<Vec<Parameter>>) -> Values {
    let pair = |parameter: Parameter| Some((parameter.parameter_key?, parameter.parameter_value.unwrap_or_default()));
    parameters.into_iter().flatten().filter_map(pair).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(pairs: &[(&str, &str)]) -> Values {
        pairs.iter().map(|(name, value)| ((*name).into(), (*value).into())).collect()
    }

    fn plan(given: &[(&str, &str)], previous: &[(&str, &str)]) -> Result<Plan, Error> {
        Plan::new(&template::parameters(template::SERVICE)?, &values(given), &values(previous))
    }

    #[test]
    fn a_rollback_passes_on_only_what_its_template_knows() {
        let later = [("Later", "1"), ("TrackedKinds", "stack,time-machine"), ("RetentionDays", "30")];
        let plan = plan(&[("TrackedNames", "prod-*")], &later).unwrap();
        assert_eq!(
            plan.values,
            values(&[("TrackedKinds", "stack"), ("RetentionDays", "30"), ("TrackedNames", "prod-*")])
        );
        assert!(plan.notes[0].starts_with("Later is dropped") && plan.notes[2].contains("loses time-machine"));
    }

    #[test]
    fn an_upgrade_keeps_its_kinds_and_says_which_are_left_out() {
        let released = [("TrackedKinds", "pack,org-pack,stack,stack-set,certificate,request")];
        let kept = plan(&[], &released).unwrap();
        assert_eq!(kept.values, values(&released));
        assert!(kept.notes[0].starts_with("TrackedKinds leaves out org-rule"), "{kept:?}");
        assert_eq!(plan(&[], &[("TrackedKinds", "all")]).unwrap().notes, [""; 0]);
    }

    #[test]
    fn a_value_that_the_template_does_not_allow_is_refused_in_words() {
        let refused = [
            ("SlowAfter", "45min", "Give a time such as 45m"),
            ("MemberAccounts", "111111111111,2222", "other accounts to watch"),
            ("StackOutputs", "none", "one of include, omit"),
            ("ProbeConcurrency", "4", "one of 2, 3, 5,"),
            ("RetentionDays", "7", "from 8 to 3650"),
        ];
        for (name, value, words) in refused {
            let error = plan(&[(name, value)], &[]).unwrap_err();
            assert!(matches!(&error, Error::Input(text) if text.contains(words) && !text.contains('^')), "{error}");
        }
        let allowed =
            [("SlowAfter", "45m,usual"), ("MemberAccounts", "111111111111, 222222222222"), ("RetentionDays", "8")];
        assert_eq!(plan(&allowed, &[]).unwrap().values, values(&allowed));
    }

    #[test]
    fn every_pattern_of_the_templates_can_be_checked_and_explained() {
        let declarations = [template::SERVICE, template::MEMBER].map(|each| template::parameters(each).unwrap());
        for (name, declaration) in declarations.iter().flatten() {
            let Some(pattern) = declaration["AllowedPattern"].as_str() else { continue };
            assert!(ascii_pattern(pattern).is_ok() && declaration["Description"].is_string(), "{name}");
        }
    }

    #[test]
    fn a_mistyped_name_is_refused() {
        let error = plan(&[("RetentionDay", "30")], &[]).unwrap_err().to_string();
        assert!(error.contains("no parameter \"RetentionDay\"") && error.contains("RetentionDays"), "{error}");
    }
}
