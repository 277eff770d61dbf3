//! What is kept of a plan.

use std::collections::BTreeSet;
use std::io::Read;

use serde::Deserialize;
use serde_json::Value;

use crate::configuration::Configuration;
use crate::document::{Document, Invalid};
use crate::effect::Update;
use crate::object::Object;
use crate::state::Values;
use crate::types::is_awscc;

#[derive(Debug)]
pub struct Plan {
    /// The changes to managed resources.
    pub(crate) changes: Vec<Change>,
    /// The addresses in the plan and in the state that it was made from.
    pub(crate) known: BTreeSet<String>,
    pub(crate) configuration: Configuration,
}

#[derive(Deserialize)]
pub(crate) struct PriorState {
    values: Option<Values<PriorResource>>,
}

#[derive(Deserialize)]
struct PriorResource {
    address: String,
}

impl Plan {
    /// Reads the JSON of a plan.
    pub fn read(source: impl Read) -> Result<Self, Invalid> {
        let document = Document::read(source)?;
        if !document.is_plan() {
            return Err(Invalid::State);
        }
        if document.errored == Some(true) {
            return Err(Invalid::Errored);
        }
        let mut changes = document.resource_changes.unwrap_or_default();
        let prior = document.prior_state.and_then(|state| state.values).into_iter().flat_map(Values::into_resources);
        let known = prior.map(|each| each.address).chain(changes.iter().map(|each| each.address.clone())).collect();
        changes.retain(|change| change.action != Action::None);
        let mut configuration = document.configuration.unwrap_or_default();
        configuration.take_regions(&document.variables.unwrap_or_default());
        Ok(Self { changes, known, configuration })
    }
}

/// What a plan does to one resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// It is read or forgotten, or is not managed.
    None,
    NoOp,
    Create,
    Update,
    Delete,
    Replace,
    /// It is replaced only because it is tainted.
    ReplaceTainted,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Step {
    NoOp,
    Create,
    Read,
    Update,
    Delete,
    Forget,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "WrittenChange")]
pub(crate) struct Change {
    pub address: String,
    pub resource_type: String,
    /// The provider's full name.
    pub provider: String,
    pub action: Action,
    pub before: Option<Object>,
    pub after: Option<Object>,
    pub update: Option<Update>,
    /// An [`AwsccChange`] as JSON, which takes a fraction of the memory.
    pub awscc: Option<String>,
}

#[derive(Deserialize)]
struct WrittenChange {
    address: String,
    mode: String,
    #[serde(rename = "type")]
    resource_type: String,
    #[serde(default)]
    provider_name: String,
    change: Written,
    action_reason: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Written {
    actions: Vec<Step>,
    #[serde(default)]
    pub before: Value,
    #[serde(default)]
    pub after: Value,
    #[serde(default)]
    pub after_unknown: Value,
    #[serde(default)]
    pub before_sensitive: Value,
    #[serde(default)]
    pub after_sensitive: Value,
    replace_paths: Option<Vec<Vec<Value>>>,
}

/// An update or a replacement of an `awscc` resource, with Terraform's names. It can hold secrets, so it is not `Debug`.
#[derive(Deserialize)]
pub struct AwsccChange {
    pub before: Value,
    /// The values that are known before the apply.
    pub after: Value,
    /// It has `true` in the place of each other value.
    pub after_unknown: Value,
    /// The attributes that force a replacement. An update has none.
    pub replace_paths: Vec<Vec<Value>>,
}

impl TryFrom<WrittenChange> for Change {
    type Error = &'static str;

    fn try_from(written: WrittenChange) -> Result<Self, Self::Error> {
        use Step::*;
        let WrittenChange { address, mode, resource_type, provider_name, change, action_reason } = written;
        let is_tainted = action_reason.as_deref() == Some("replace_because_tainted");
        let action = match change.actions.as_slice() {
            _ if mode != "managed" => Action::None,
            [Read | Forget] => Action::None,
            [NoOp] => Action::NoOp,
            [Create] | [Forget, Create] | [Create, Forget] => Action::Create,
            [Update] => Action::Update,
            [Delete] => Action::Delete,
            [Delete, Create] | [Create, Delete] if is_tainted => Action::ReplaceTainted,
            [Delete, Create] | [Create, Delete] => Action::Replace,
            _ => return Err("unknown actions"),
        };
        let replace_paths = change.replace_paths.as_deref().unwrap_or_default();
        let is_checked = action == Action::Update || (action == Action::Replace && !replace_paths.is_empty());
        let awscc = (is_checked && is_awscc(&resource_type)).then(|| {
            let Written { before, after, after_unknown, .. } = &change;
            serde_json::json!({"before": before, "after": after, "after_unknown": after_unknown, "replace_paths": replace_paths})
        });
        Ok(Self {
            before: Object::of(&resource_type, &change.before, &change.before_sensitive),
            after: Object::of(&resource_type, &change.after, &change.after_sensitive),
            update: (action == Action::Update).then(|| crate::effect::Update::of(&change)),
            awscc: awscc.map(|change| change.to_string()),
            address,
            resource_type,
            provider: provider_name,
            action,
        })
    }
}
