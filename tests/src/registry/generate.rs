//! Makes random values from a resource schema.

use fastrand::Rng;
use serde_json::{Map, Value, json};

/// Below this depth, only required properties are generated, because definitions can refer to themselves.
const MAX_OPTIONAL_DEPTH: usize = 6;
const MAX_DEPTH: usize = 16;

/// Replaces each pattern by one that accepts any text but the empty one, so that no text must be made to fit it.
pub fn simplify_patterns(schema: &mut Value) {
    match schema {
        Value::Object(fields) => {
            fields.retain(|keyword, field| {
                !(field.is_string() && ["$schema", "$id", "format"].contains(&keyword.as_str()))
            });
            if let Some(pattern) = fields.get_mut("pattern").filter(|pattern| pattern.is_string()) {
                *pattern = json!(".");
            }
            if let Some(Value::Object(patterns)) = fields.get_mut("patternProperties") {
                *patterns = patterns.values().take(1).map(|values| (".".to_owned(), values.clone())).collect();
            }
            fields.values_mut().for_each(simplify_patterns);
        }
        Value::Array(items) => items.iter_mut().for_each(simplify_patterns),
        _ => {}
    }
}

pub struct Generator<'a> {
    pub root: &'a Value,
    pub rng: Rng,
    /// The chance that an optional property is generated.
    pub density: f64,
}

impl<'a> Generator<'a> {
    /// The schemas that hold at one place: those of `$ref` and `allOf`, and one branch of each `oneOf` and `anyOf`.
    pub fn parts(&mut self, mut pending: Vec<&'a Value>) -> Vec<&'a Value> {
        let mut parts: Vec<&Value> = Vec::new();
        while let Some(part) = pending.pop() {
            if parts.iter().any(|known| std::ptr::eq(*known, part)) {
                continue;
            }
            parts.push(part);
            pending.extend(part["$ref"].as_str().and_then(|target| self.root.pointer(target.strip_prefix('#')?)));
            pending.extend(part["allOf"].as_array().into_iter().flatten());
            pending.extend(["oneOf", "anyOf"].iter().filter_map(|keyword| self.rng.choice(part[keyword].as_array()?)));
        }
        parts
    }

    /// A value that often fits the schemas. The caller validates it.
    pub fn value(&mut self, schemas: Vec<&'a Value>, depth: usize) -> Value {
        let parts = self.parts(schemas);
        let bound = |keyword: &str| parts.iter().find_map(|part| part[keyword].as_f64());
        if let Some(fixed) =
            parts.iter().find_map(|part| part.get("const").or(self.rng.choice(part["enum"].as_array()?)))
        {
            return fixed.clone();
        }
        match kind(&parts) {
            _ if depth > MAX_DEPTH => Value::Null,
            "object" => self.object(&parts, depth),
            "array" => {
                let length = bound("minItems").unwrap_or(1.0).max(self.rng.u8(1..3).into());
                let length = length.min(bound("maxItems").unwrap_or(length)) as usize;
                (0..length).map(|_| self.value(keyword(&parts, "items"), depth + 1)).collect()
            }
            "boolean" => self.rng.bool().into(),
            "integer" | "number" => {
                let least = bound("minimum").or(bound("exclusiveMinimum").map(|limit| limit + 1.0)).unwrap_or(1.0);
                ((least.ceil() + f64::from(self.rng.u8(..9))).min(bound("maximum").unwrap_or(f64::MAX)) as i64).into()
            }
            _ => {
                let length = bound("minLength").unwrap_or(0.0).max(6.0).min(bound("maxLength").unwrap_or(f64::MAX));
                (0..length as usize).map(|_| self.rng.lowercase()).collect::<String>().into()
            }
        }
    }

    fn object(&mut self, parts: &[&'a Value], depth: usize) -> Value {
        let is_required = |name: &str| {
            keyword(parts, "required").iter().any(|all| all.as_array().is_some_and(|all| all.contains(&name.into())))
        };
        let mut fields = Map::new();
        for name in names(parts) {
            if is_required(name) || (depth < MAX_OPTIONAL_DEPTH && self.rng.f64() < self.density) {
                fields.insert(name.clone(), self.value(property(parts, name), depth + 1));
            }
        }
        let entries: Vec<&Value> = keyword(parts, "patternProperties").iter().filter_map(|all| all.get(".")).collect();
        if !entries.is_empty() {
            fields.insert("entry".into(), self.value(entries, depth + 1));
        }
        fields.into()
    }

    /// An empty value of the schemas' type, as a read handler makes of an unset property. An object may hold more.
    pub fn empty(&mut self, schemas: Vec<&'a Value>, depth: usize) -> Option<Value> {
        let parts = self.parts(schemas);
        match kind(&parts) {
            "array" => Some(json!([])),
            "string" => Some(json!("")),
            "object" => {
                let inner = |name: &String| {
                    let is_chosen = depth < 2 && self.rng.u8(..4) == 0;
                    Some((name.clone(), is_chosen.then(|| self.empty(property(&parts, name), depth + 1))??))
                };
                Some(names(&parts).into_iter().filter_map(inner).collect())
            }
            _ => None,
        }
    }
}

pub fn keyword<'a>(parts: &[&'a Value], keyword: &str) -> Vec<&'a Value> {
    parts.iter().filter_map(|part| part.get(keyword)).collect()
}

pub fn names<'a>(parts: &[&'a Value]) -> Vec<&'a String> {
    keyword(parts, "properties").into_iter().filter_map(Value::as_object).flat_map(Map::keys).collect()
}

pub fn property<'a>(parts: &[&'a Value], name: &str) -> Vec<&'a Value> {
    keyword(&keyword(parts, "properties"), name)
}

fn kind<'a>(parts: &[&'a Value]) -> &'a str {
    let named = keyword(parts, "type").into_iter().find_map(|name| name.get(0).unwrap_or(name).as_str());
    named.unwrap_or(if names(parts).is_empty() { "string" } else { "object" })
}
