//! Reads nested stacks for the resources that an operation left behind in them.

use std::collections::{BTreeMap, BTreeSet};

use super::leftovers::warnings;
use super::log::StackEvent;
use super::nested::NestedLogs;
use crate::model::{Time, Warning};
use crate::text;

/// The most warnings about nested stacks.
const MAX_WARNINGS: usize = 50;

/// The warnings for the nested stacks that an operation updated, deleted or failed to create, at any depth.
pub(crate) async fn in_nested_stacks(nested: &mut NestedLogs<'_>, events: &[StackEvent], ended: Time) -> Vec<Warning> {
    let (mut pending, mut visited, mut found) = (changed_stacks(events, ""), BTreeSet::new(), Vec::new());
    while let Some((stack, path)) = pending.pop_first() {
        if visited.insert(stack.clone()) {
            match nested.events(&stack, ended).await {
                Ok(events) => {
                    found.extend(warnings(&events, &path));
                    pending.extend(changed_stacks(&events, &path));
                }
                Err(warning) => found.push(warning),
            }
        }
    }
    found.dedup();
    let more = found.len().saturating_sub(MAX_WARNINGS) as u64;
    let more = (more > 0).then(|| Warning::MoreLeftBehind(text::count(more, "more resource")));
    found.into_iter().take(MAX_WARNINGS).chain(more).collect()
}

/// The path of each nested stack that may have deleted something, by its id.
fn changed_stacks(events: &[StackEvent], parent: &str) -> BTreeMap<String, String> {
    let may_delete = |event: &&StackEvent| event.state().is_final() && event.status != "CREATE_COMPLETE";
    let named =
        |event: &StackEvent| Some((event.nested_stack()?.into(), format!("{parent}{}/", event.resource.as_ref()?)));
    events.iter().filter(may_delete).filter_map(named).collect()
}
