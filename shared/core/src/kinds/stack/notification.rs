//! CloudFormation's SNS notifications: lines of `Key='value'`, whose values can hold raw newlines and quotes.

use std::collections::BTreeMap;

use super::events::Change;
use super::log::STACK_TYPE;
use crate::kinds::Target;
use crate::kinds::event::{EventHints, malformed};
use crate::model::{Kind, Place};

/// If `line` begins a field, returns its key and the rest of the line.
fn opening(line: &str) -> Option<(&str, &str)> {
    line.split_once("='").filter(|(key, _)| key.starts_with(char::is_uppercase) && key.chars().all(char::is_alphabetic))
}

/// The first line of each value, which is all that a hint needs. If a key occurs twice the first counts, because the
/// second may be text inside a value.
fn fields(text: &str) -> BTreeMap<&str, &str> {
    let mut fields = BTreeMap::new();
    let mut closed = true;
    for line in text.lines() {
        let rest = match opening(line).filter(|_| closed) {
            Some((key, rest)) => {
                fields.entry(key).or_insert(rest.strip_suffix('\'').unwrap_or(rest));
                rest
            }
            None => line,
        };
        closed = rest.ends_with('\'');
    }
    fields
}

/// Decodes a notification into hints. `home` is where the service runs.
pub fn notification_hints(text: &str, home: &Place) -> EventHints {
    let fields = fields(text);
    let field = |key: &str| fields.get(key).copied().filter(|value| !matches!(*value, "" | "null"));
    let id = field("StackId").ok_or_else(|| malformed("the message is neither an event nor a stack notification"))?;
    let stack = Target::parse(Kind::Stack, id).map_err(|_| malformed("the notification's stack id is not valid"))?;
    let (account, region) = stack
        .account
        .clone()
        .zip(stack.region.clone())
        .ok_or_else(|| malformed("the notification's stack id is not an ARN"))?;
    let change = Change {
        at: field("Timestamp")
            .and_then(|time| time.parse().ok())
            .ok_or_else(|| malformed("the message's time is not valid"))?,
        status: field("ResourceStatus").unwrap_or_default(),
        reason: field("ResourceStatusReason"),
        // The event is the stack's own only if both type and id match. A nested stack has the same type, and a custom
        // resource can have the same physical id.
        own: field("ResourceType").is_none_or(|name| name == STACK_TYPE)
            && match fields.get("PhysicalResourceId") {
                Some(physical) => *physical == id,
                None => field("LogicalResourceId") == Some(&stack.name),
            },
        stack,
        place: Place { account, region },
    };
    Ok(change.hints(home))
}
