//! Checks that a stack's update of a resource took effect.
//!
//! CloudFormation calls the update of some types complete although the service has gone back to what it ran before.
//! `properties.json` lists those types, each with the property that says what is running, and with the report of the fault.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use crate::kinds::{Read, Reader};
use crate::model::{Cause, Declared, Operation, State, pace};

const REMEDY: &str = "The service did not apply the change, or undid it: read its own events and logs. The stack holds the \
                      new value already, so deploying the same template again changes nothing";

static ROWS: LazyLock<Vec<CheckedProperty>> =
    LazyLock::new(|| serde_json::from_str(include_str!("properties.json")).unwrap_or_default());

/// One row of `properties.json`.
#[derive(Debug, Deserialize)]
pub struct CheckedProperty {
    #[serde(rename = "type")]
    pub resource_type: String,
    /// A JSON pointer into the resource's properties.
    pub property: String,
    /// What shows that the service is still working on the change, if anything does.
    pub(crate) busy: Option<Busy>,
    /// The IAM actions with which Cloud Control reads the type, on the caller's behalf.
    pub actions: Vec<String>,
    /// The public report that the stack can succeed without the change.
    pub source: String,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Busy {
    property: String,
    value: String,
}

impl CheckedProperty {
    pub fn all() -> &'static [Self] {
        &ROWS
    }

    pub(crate) fn of(resource_type: &str) -> Option<&'static Self> {
        ROWS.iter().find(|row| row.resource_type == resource_type)
    }
}

/// Compares the declared value with what Cloud Control reads of the resource with this `id`.
pub(super) async fn read(reader: &Reader<'_>, id: &str, declared: &Declared) -> Read<Operation> {
    let properties = reader.call(|| reader.apis.request().properties(&declared.resource_type, id)).await?;
    Ok(judge(id, declared, properties.as_ref(), reader.now.since(declared.at) >= pace::FRESH_READ))
}

/// `properties` is `None` if the resource does not exist. `is_fresh` says that the read cannot be stale.
pub(super) fn judge(id: &str, declared: &Declared, properties: Option<&Value>, is_fresh: bool) -> Operation {
    let Declared { resource_type, value, .. } = declared;
    let Some(row) = CheckedProperty::of(resource_type) else { return Operation::child_hidden() };
    let text = |pointer: &str| properties?.pointer(pointer)?.as_str();
    let (name, running) = (row.property.rsplit('/').next().unwrap_or_default(), text(&row.property));
    let is_busy = row.busy.as_ref().is_some_and(|busy| text(&busy.property) == Some(&busy.value));
    let plain = |state: State, summary: String| Operation { state, summary, ..Operation::default() };
    match running {
        _ if is_busy && !declared.is_outdated => plain(State::InProgress, "the service is applying the change".into()),
        Some(running) if running == value => plain(State::Succeeded, format!("{name} is as declared")),
        _ if !is_fresh => Operation::child_not_shown(),
        _ if declared.is_outdated || properties.is_none() => Operation::child_hidden(),
        _ => {
            let mut failure = plain(State::Failed, "the change did not take effect".into());
            let message =
                format!("the stack declares {name} as {value}, but the resource has {}", running.unwrap_or("none"));
            let cause = Cause::new(id, None, &message).of_resource(Some(resource_type), Some(id));
            failure.details.causes.push(Cause { at: Some(declared.at), ..cause.or_remedy(REMEDY) });
            failure
        }
    }
}
