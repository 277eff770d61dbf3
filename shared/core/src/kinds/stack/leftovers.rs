//! Finds the resources that an operation should have deleted and did not. They go on existing, and may cost money.

use std::collections::{BTreeMap, BTreeSet};

use super::log::StackEvent;
use super::statuses::STACK_RESOURCE;
use crate::model::{State, Verb, Warning};
use crate::text;

/// One warning for each resource that `events` leave behind. `parent` is the path of their stack, with its slash.
pub fn warnings(events: &[StackEvent], parent: &str) -> Vec<Warning> {
    let mut last: BTreeMap<&str, &StackEvent> = BTreeMap::new();
    let mut never_made: BTreeSet<&str> = BTreeSet::new();
    for event in events.iter().filter(|event| event.hook.is_none() || event.state().is_final()) {
        let Some(resource) = event.resource.as_deref() else { continue };
        last.insert(resource, event);
        // A create that met an existing resource may carry that resource's id, which is not the stack's to delete.
        let met_another = event.reason.as_deref().is_some_and(|reason| reason.contains("AlreadyExists"));
        if event.status == "CREATE_FAILED" && (event.physical_id.is_none() || met_another) {
            never_made.insert(resource);
        }
    }
    let warning = |(resource, event): (&str, &StackEvent)| {
        let status = STACK_RESOURCE.read(&event.status);
        let is_left =
            status.state == State::Failed || (status.state == State::Cancelled && !never_made.contains(resource));
        let physical = event.physical_id.as_ref().map(|id| format!(" ({id})")).unwrap_or_default();
        let why = event.reason.as_deref().unwrap_or("it is retained");
        (status.verb == Verb::Delete && is_left).then(|| Warning::LeftBehind {
            resource: format!("{parent}{resource}{physical}"),
            why: text::excerpt(why, 400),
        })
    };
    last.into_iter().filter_map(warning).collect()
}
