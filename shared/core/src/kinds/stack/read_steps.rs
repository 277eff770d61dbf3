//! Adds what nested stacks did to an operation's changes and its timeline. The verdict and the causes have usually read
//! their events already.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::log::StackEvent;
use super::nested::NestedLogs;
use super::steps::{self, Step};
use crate::model::{ChangeRow, Details, Operation, Time};

/// The changes of an operation that has nested stacks, kept so that later looks need not read those again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KnownChanges {
    /// The end of the operation that they were read for.
    ended: Time,
    rows: Vec<ChangeRow>,
    omitted: usize,
}

/// `is_reported` says that somebody gets a report although the operation has not ended.
pub async fn add_nested(
    nested: &mut NestedLogs<'_>,
    events: &[StackEvent],
    is_reported: bool,
    known: &mut Option<KnownChanges>,
    operation: &mut Operation,
) {
    let ended = operation.ended().filter(|_| operation.state.is_final());
    if let Some(known) = known.as_ref().filter(|known| Some(known.ended) == ended) {
        return operation.details.set_changes(known.rows.clone(), known.omitted);
    }
    if ended.is_none() && !is_reported {
        return;
    }
    let (mut all, mut visited) = (steps::of_events(events, None), BTreeSet::new());
    let mut pending: Vec<Step> = all.iter().rev().cloned().collect();
    while let Some(step) = pending.pop() {
        if let Some(stack) = step.nested.as_ref().filter(|stack| visited.insert((*stack).clone())) {
            let inner = match nested.events(stack, ended.unwrap_or(Time::MAX)).await {
                Ok(events) => steps::of_events(&events, Some(&step)),
                Err(warning) => {
                    operation.details.warn(warning);
                    continue;
                }
            };
            steps::add_parts(&inner, &mut operation.timeline);
            pending.extend(inner.iter().rev().cloned());
            all.extend(inner);
        }
    }
    if !visited.is_empty() {
        let rows = steps::changes(&all);
        let omitted = rows.len().saturating_sub(Details::MAX_CHANGES);
        operation.details.set_changes(rows, 0);
        *known = ended.map(|ended| KnownChanges { ended, rows: operation.details.changes.clone(), omitted });
    }
}
