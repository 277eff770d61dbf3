//! Normalises IAM policies, so that equivalent spellings compare equal.

use deploywatch_core::Arn;
use serde_json::{Map, Value, json};

use crate::value;

/// Keys that AWS adds where they are missing, and that grant nothing.
pub const FILLED: [&str; 3] = ["Sid", "Id", "Version"];

pub fn is_policy(document: &Value) -> bool {
    let statements = document.get("Statement").map(|statements| statements.get(0).unwrap_or(statements));
    statements.is_some_and(|first| first.get("Effect").is_some() || first.as_array().is_some_and(Vec::is_empty))
}

/// Turns a single value or a list into a list without repeats.
fn set(members: &Value, spell: impl Fn(&str) -> String) -> Value {
    let members = members.as_array().map_or(std::slice::from_ref(members), Vec::as_slice);
    let mut seen = std::collections::HashSet::new();
    let spelled =
        members.iter().map(|member| value::text(member).map_or_else(|| member.clone(), |text| json!(spell(&text))));
    spelled.filter(|member| seen.insert(member.to_string())).collect()
}

/// Changes an object's fields, unless it is a template's function or no object.
fn fields(object: &Value, change: impl Fn(&str, &Value) -> (String, Value)) -> Value {
    let is_function = |fields: &&Map<String, Value>| fields.keys().any(|key| key == "Ref" || key.starts_with("Fn::"));
    let fields = object.as_object().filter(|fields| !is_function(fields));
    fields.map_or_else(|| object.clone(), |fields| fields.iter().map(|(key, field)| change(key, field)).collect())
}

fn principal(text: &str) -> String {
    Arn::parse(text).filter(|arn| arn.service == "iam" && arn.resource == "root").map_or(text, |arn| arn.account).into()
}

fn statement(statement: &Value) -> Value {
    fields(statement, |key, field| {
        let normal = match key {
            "Action" | "NotAction" => set(field, str::to_lowercase),
            "Resource" | "NotResource" => set(field, str::to_owned),
            "Principal" | "NotPrincipal" if field == "*" => json!({"AWS": ["*"]}),
            "Principal" | "NotPrincipal" => fields(field, |kind, members| (kind.into(), set(members, principal))),
            "Condition" => fields(field, |operator, tests| {
                (operator.into(), fields(tests, |name, values| (name.to_lowercase(), set(values, str::to_owned))))
            }),
            _ => field.clone(),
        };
        (key.into(), normal)
    })
}

pub fn normal(policy: &Value) -> Value {
    fields(policy, |key, field| match (key, field.as_array()) {
        ("Statement", Some(statements)) => (key.into(), statements.iter().map(statement).collect()),
        ("Statement", None) => (key.into(), json!([statement(field)])),
        _ => (key.into(), field.clone()),
    })
}

/// Whether two `Resource` values are the same. API Gateway expands `execute-api:/PATH` to the API's own ARN.
pub fn same_resource(declared: &str, read: &str) -> bool {
    let path = Arn::parse(read)
        .filter(|arn| arn.service == "execute-api")
        .and_then(|arn| Some(arn.resource.split_once('/')?.1));
    path.is_some() && declared.strip_prefix("execute-api:/") == path
}
