//! Normalises IAM policies, so that equivalent spellings compare equal.

use deploywatch_core::{Arn, Place};
use serde_json::{Map, Value, json};

use crate::value;

/// Keys that AWS adds where they are missing, and that grant nothing.
pub(crate) const FILLED: [&str; 3] = ["Sid", "Id", "Version"];

pub(crate) const CANONICAL_USER: &str = "CanonicalUser";

pub(crate) fn is_policy(document: &Value) -> bool {
    document.get("Statement").is_some_and(|statements| match statements {
        Value::Array(all) => all.is_empty() || all.iter().any(|statement| statement.get("Effect").is_some()),
        only => only.get("Effect").is_some(),
    })
}

/// Turns a single value or a list into a list without repeats. A function stays as it is, because it may give a list.
fn set(members: &Value, spell: impl Fn(&str) -> String) -> Value {
    if value::function(members).is_some() {
        return members.clone();
    }
    let members = value::members(members);
    let mut seen = std::collections::HashSet::new();
    let spelled =
        members.iter().map(|member| value::text(member).map_or_else(|| member.clone(), |text| json!(spell(&text))));
    spelled.filter(|member| seen.insert(member.to_string())).collect()
}

/// Changes an object's fields, unless it is a template's function or no object.
fn fields(object: &Value, change: impl Fn(&str, &Value) -> (String, Value)) -> Value {
    let fields = object.as_object().filter(|_| value::function(object).is_none());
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

pub(crate) fn normal(policy: &Value) -> Value {
    fields(policy, |key, field| match (key, field.as_array()) {
        ("Statement", Some(statements)) => (key.into(), statements.iter().map(statement).collect()),
        ("Statement", None) if value::function(field).is_none() => (key.into(), json!([statement(field)])),
        _ => (key.into(), field.clone()),
    })
}

/// The declared and the real principals of a statement.
pub struct Principals {
    pub declared: Value,
    pub read: Value,
}

/// The other principals, if AWS has rewritten each declared canonical user as the account or the CloudFront origin
/// access identity that it belongs to. Which one that is cannot be known, but it is never everyone.
pub(crate) fn without_canonical_users(declared: &Map<String, Value>, read: &Map<String, Value>) -> Option<Principals> {
    let users = declared.get(CANONICAL_USER).filter(|_| !read.contains_key(CANONICAL_USER))?;
    let named = declared.get("AWS").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let is_rewritten = |principal: &&Value| {
        let text = principal.as_str().unwrap_or_default();
        let is_identity = Arn::parse(text).is_some_and(|arn| arn.account == "cloudfront");
        !named.contains(principal) && (is_identity || Place::account(text).is_ok())
    };
    let (rewritten, others): (Vec<&Value>, Vec<&Value>) = read.get("AWS")?.as_array()?.iter().partition(is_rewritten);
    let (mut declared, mut read) = (declared.clone(), read.clone());
    declared.remove(CANONICAL_USER);
    read.insert("AWS".into(), json!(others));
    let principals = Principals { declared: declared.into(), read: read.into() };
    (rewritten.len() == users.as_array().map_or(1, Vec::len)).then_some(principals)
}

/// Whether `read`, a statement's resources or principals, has a wildcard that the unresolved `function` cannot have
/// given. A reference names one thing, and only a log group's ARN ends in a wildcard.
pub(crate) fn is_wider_than(function: &Value, read: &Value) -> bool {
    let Some((name, argument)) = value::function(function) else { return false };
    let is_wider = |text: &str| match name {
        "Fn::GetAtt" => text.contains('*') && Arn::parse(text).is_none_or(|arn| arn.service != "logs"),
        "Ref" | "Fn::ImportValue" => text == "*",
        "Fn::Sub" | "Fn::Join" => text == "*" && argument.to_string().contains("arn:"),
        _ => false,
    };
    value::members(read).iter().filter_map(Value::as_str).any(is_wider)
}

/// Whether two `Resource` values are the same. API Gateway expands `execute-api:/PATH` to the API's own ARN.
pub(crate) fn same_resource(declared: &str, read: &str) -> bool {
    let path = Arn::parse(read)
        .filter(|arn| arn.service == "execute-api")
        .and_then(|arn| Some(arn.resource.split_once('/')?.1));
    path.is_some() && declared.strip_prefix("execute-api:/") == path
}
