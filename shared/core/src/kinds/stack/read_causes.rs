//! Follows a failure into nested stacks to find its root cause. If one cannot be read, the report gets a warning and
//! keeps the parent's reason.

use std::collections::{BTreeMap, BTreeSet};

use super::causes::{self, Failure};
use super::log::StackEvent;
use super::read_log::{self, Need};
use crate::kinds::Reader;
use crate::{Cause, Kind, Operation, SKEW, Target, Time};

/// The most nested stacks that are read for one operation.
const MAX_NESTED: usize = 100;

/// Adds the causes to an operation that failed or is rolling back. It calls AWS only if `deep` is set.
pub async fn explain(reader: &Reader<'_>, name: &str, events: &[StackEvent], deep: bool, operation: &mut Operation) {
    let failures = causes::failures(events, name);
    let mut causes =
        if deep { follow(reader, failures, operation).await } else { failures.into_iter().map(|f| f.cause).collect() };
    if causes.is_empty() || causes::failed_before_its_resources(events) {
        let (details, mut own) = (&operation.details, Vec::new());
        if let Some((stack, id)) = details.identifier.as_ref().zip(details.operation_id.as_ref()).filter(|_| deep) {
            // Many IAM policies and emulators predate this API, so a failure of the call gives no warning.
            own = reader.call(|| reader.apis.stack().validation_failures(stack, id)).await.unwrap_or_default();
        }
        own.push(causes::own_reason(events, name));
        causes.splice(..0, own);
    }
    operation.details.causes = causes;
}

/// Adds the failures of the stack that AWS Config made for a pack, ahead of the pack's own reason.
pub async fn of_backing_stack(reader: &Reader<'_>, stack: &str, operation: &mut Operation) {
    let Ok(target) = Target::parse(Kind::Stack, stack) else { return };
    let failures = within(reader, stack, Time::MAX, operation).await;
    let failures = failures.into_iter().map(|failure| failure.under(&target.name)).collect();
    let causes = follow(reader, failures, operation).await;
    operation.details.causes.splice(..0, causes);
}

/// Replaces each nested stack's failure by those inside it, and puts the oldest first.
async fn follow(reader: &Reader<'_>, mut pending: Vec<Failure>, operation: &mut Operation) -> Vec<Cause> {
    let mut leaves: Vec<Failure> = Vec::new();
    let mut visited = BTreeSet::new();
    pending.reverse();
    while let Some(failure) = pending.pop() {
        let inner = match &failure.nested {
            Some(_) if visited.len() >= MAX_NESTED => {
                let warning =
                    format!("only {MAX_NESTED} nested stacks were read, so the root cause may be in one of the others");
                operation.details.warn(&warning);
                Vec::new()
            }
            Some(nested) if visited.insert((nested.clone(), failure.at)) => {
                within(reader, nested, failure.at, operation).await
            }
            _ => Vec::new(),
        };
        if !inner.is_empty() {
            pending.extend(inner.into_iter().rev().map(|inner| inner.under(&failure.cause.place)));
        } else if leaves.iter().all(|leaf| leaf.cause != failure.cause) {
            leaves.push(failure);
        }
    }
    leaves.sort_by_key(|leaf| leaf.at);
    leaves.into_iter().map(|leaf| leaf.cause).collect()
}

/// A stack's failures between the beginning of `operation` and `until`.
async fn within(reader: &Reader<'_>, stack: &str, until: Time, operation: &mut Operation) -> Vec<Failure> {
    let name = Target::parse(Kind::Stack, stack).map_or_else(|_| stack.into(), |target| target.name);
    let need = Need { reach: Some(operation.began), names: &BTreeSet::new() };
    match read_log::read(reader, stack, &BTreeMap::new(), need).await {
        Ok(log) => {
            let mut events = log.map(|(_, log)| log.events).unwrap_or_default();
            events.retain(|event| (operation.began..=until + SKEW).contains(&event.at));
            causes::failures(&events, &name)
        }
        Err(error) => {
            operation
                .details
                .warn(&format!("the root cause may be in the stack {name}, whose events could not be read: {error}"));
            Vec::new()
        }
    }
}
