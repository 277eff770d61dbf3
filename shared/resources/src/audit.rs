//! How much of a schema this crate can use.

use serde_json::{Value, json};

use crate::Schema;

#[derive(Clone, Debug)]
pub struct Audit {
    /// Whether a model can be validated against the schema.
    pub validates: bool,
    pub transforms: usize,
    /// The paths of the transforms that give no value for any sample.
    pub silent_transforms: Vec<String>,
}

impl Schema {
    pub fn audit(&self) -> Audit {
        let texts = [
            "1",
            "a/b/c",
            "10.0.0.0/24",
            "2001:db8:0:1::/64",
            "10:30",
            "arn:aws:lambda:us-east-1:111122223333:function:f:1",
        ];
        let values: Vec<Value> =
            texts.map(Value::from).into_iter().chain([json!(1), json!(true), json!(["a"])]).collect();
        let silent = self.transforms.iter().filter(|(pattern, transform)| {
            // A sample: the value nested under each suffix of its path.
            let nested = |value: &Value| {
                let wrap = |inner: &mut Value, key: &str| {
                    *inner = json!({key: inner});
                    Some(inner.clone())
                };
                pattern.keys().rev().scan(value.clone(), wrap).collect::<Vec<_>>()
            };
            !transform.evaluates(&values.iter().flat_map(nested).collect::<Vec<_>>())
        });
        Audit {
            validates: self.validator().works(),
            transforms: self.transforms.len(),
            silent_transforms: silent.map(|(pattern, _)| pattern.keys().collect::<Vec<_>>().join("/")).collect(),
        }
    }
}
