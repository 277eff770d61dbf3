//! CloudFormation's intrinsic functions.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use deploywatch_core::text;
use serde_json::{Map, Value};

use super::{Known, Resolver};
use crate::{Invalid, value};

/// Unwraps a known result, or returns from the function with an unknown one.
macro_rules! known {
    ($result:expr) => {
        match $result {
            Some(known) => known,
            None => return Ok(None),
        }
    };
}

impl Resolver<'_> {
    /// A value with every function in it resolved. It is unknown if any part is.
    pub(super) fn evaluate(&mut self, declared: &Value) -> Known<Value> {
        if let Some((name, argument)) = value::function(declared) {
            let result = known!(self.nested(|resolver| resolver.call(name, argument))?);
            self.spend(result.to_string().len())?;
            return Ok(Some(result));
        }
        Ok(Some(match declared {
            Value::Array(items) => {
                let items: Known<Vec<Value>> = items.iter().map(|item| self.evaluate(item)).collect::<Result<_, _>>();
                known!(items?).into_iter().filter(|item| !item.is_null()).collect()
            }
            Value::Object(fields) => {
                let mut resolved = Map::new();
                for (key, field) in fields {
                    resolved.insert(key.clone(), known!(self.evaluate(field)?));
                }
                resolved.into_iter().filter(|(_, field)| !field.is_null()).collect()
            }
            _ if value::is_dynamic_reference(declared) => return Ok(None),
            _ => declared.clone(),
        }))
    }

    pub(super) fn text(&mut self, declared: &Value) -> Known<String> {
        Ok(self
            .evaluate(declared)?
            .filter(|result| !value::is_dynamic_reference(result))
            .as_ref()
            .and_then(value::text))
    }

    fn list(&mut self, declared: &Value) -> Known<Vec<Value>> {
        Ok(self.evaluate(declared)?.and_then(|list| serde_json::from_value(list).ok()))
    }

    fn call(&mut self, name: &str, argument: &Value) -> Known<Value> {
        let arguments = value::members(argument);
        Ok(Some(match (name, arguments) {
            ("Ref" | "Fn::GetAtt", parts) => {
                let parts: Known<Vec<String>> = parts.iter().map(|part| self.text(part)).collect::<Result<_, _>>();
                known!(self.named(&known!(parts?).join(".")))
            }
            ("Fn::If", _) => {
                let branch = known!(self.branch(argument)?);
                known!(self.evaluate(branch)?)
            }
            ("Fn::Sub", [Value::String(pattern)]) => known!(self.substitute(pattern, &Map::new())?).into(),
            ("Fn::Sub", [Value::String(pattern), Value::Object(own)]) => known!(self.substitute(pattern, own)?).into(),
            ("Fn::Join", [separator, list]) => {
                let separator = known!(self.text(separator)?);
                let words: Vec<String> =
                    known!(known!(self.list(list)?).iter().map(value::text).collect::<Option<_>>());
                self.spend(separator.len().saturating_mul(words.len()))?;
                words.join(&separator).into()
            }
            ("Fn::Split", [separator, whole]) => {
                known!(self.text(whole)?).split(&known!(self.text(separator)?)).collect()
            }
            ("Fn::Select", [index, list]) => {
                let (index, list) = (known!(self.text(index)?), known!(self.list(list)?));
                let member = index.parse().ok().and_then(|index: usize| list.get(index).cloned());
                member.ok_or_else(|| Invalid(format!("Fn::Select has no such member in a list of {}", list.len())))?
            }
            ("Fn::FindInMap", [map, first, second, options @ ..]) => {
                known!(self.find_in_map([map, first, second], options.first())?)
            }
            ("Fn::Base64", [plain]) => STANDARD.encode(known!(self.text(plain)?)).into(),
            ("Fn::Length", _) => known!(self.list(argument)?).len().into(),
            ("Fn::ToJsonString", _) => known!(self.evaluate(argument)?).to_string().into(),
            _ => return Ok(None),
        }))
    }

    /// The value of a parameter, a pseudo parameter, or a resource or attribute whose value the user gave.
    fn named(&mut self, name: &str) -> Option<Value> {
        self.read_secret |= self.is_no_echo(name);
        self.values.get(name).cloned()
    }

    fn substitute(&mut self, pattern: &str, own: &Map<String, Value>) -> Known<String> {
        let (mut result, mut rest) = (String::new(), pattern);
        while let Some((before, (name, after))) =
            rest.split_once("${").and_then(|(before, after)| Some((before, after.split_once('}')?)))
        {
            let inserted = match (name.strip_prefix('!'), own.get(name.trim())) {
                (Some(literal), _) => format!("${{{literal}}}"),
                (None, Some(variable)) => known!(self.text(variable)?),
                (None, None) => known!(self.named(name.trim()).as_ref().and_then(value::text)),
            };
            self.spend(inserted.len())?;
            result.extend([before, &inserted]);
            rest = after;
        }
        Ok(Some(result + rest))
    }

    fn find_in_map(&mut self, keys: [&Value; 3], options: Option<&Value>) -> Known<Value> {
        let [map, first, second] = keys;
        let (map, first, second) = (known!(self.text(map)?), known!(self.text(first)?), known!(self.text(second)?));
        let entries = known!(self.template.get("Mappings").and_then(|all| all.get(&map)));
        let entry = entries.get(&first).and_then(|inner| inner.get(&second));
        match entry.or(options.and_then(|options| options.get("DefaultValue"))) {
            Some(found) => self.evaluate(found),
            // A macro may add the entry.
            None if entries.get("Fn::Transform").is_some() || self.read_secret => Ok(None),
            None => {
                let keys = format!("{map} has no {second} under {first}");
                Err(Invalid(format!("the mapping {}", text::cut(&keys, 200))))
            }
        }
    }
}
