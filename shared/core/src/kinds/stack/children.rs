//! Names the children of a stack operation that has succeeded, in its nested stacks too.
//!
//! - The operations of each stack set that it created or updated are always children.
//! - So is the update of a resource that has a [`CheckedProperty`].
//! - In express mode, so is each create, update or delete of a resource that some kind can read.
//!
//! Only `DescribeStacks` gives the mode, and it is read after the events. So the children are first named as in express
//! mode, and [`keep_for_mode`] then drops those that CloudFormation has waited for.

use std::collections::{BTreeMap, BTreeSet};

use super::attempts::{Attempt, Outcome, attempts};
use super::judge::Stack;
use super::log::{STACK_TYPE, StackEvent};
use super::nested::{NestedLogs, name_of};
use super::notes::Notes;
use crate::kinds::{Apis, CheckedProperty, ChildOf, Read, Reader, UNUSED_NAME};
use crate::model::{Child, Declared, Kind, Link, Operation, ReadError, Time, Verb, Warning, Work, pace};

/// A row of `ListStackResources`.
#[derive(Clone, Debug, Default)]
pub struct StackResource {
    /// `LogicalResourceId`.
    pub name: String,
    pub resource_type: String,
    pub physical_id: Option<String>,
    /// `ResourceStatus`.
    pub status: String,
    /// `LastUpdatedTimestamp`.
    pub updated: Time,
}

/// The resources that `events` created or updated, or in a delete those that they deleted. Each is listed once.
fn changes(events: &[StackEvent], verb: Verb) -> Vec<Attempt> {
    let mut seen = BTreeSet::new();
    if verb != Verb::Delete {
        let is_new =
            |each: &Attempt| matches!(each.outcome, Outcome::Completed(_)) && seen.insert(each.resource.clone());
        return attempts(events, None).into_iter().filter(is_new).collect();
    }
    let began = events.first().map(|first| first.at).unwrap_or_default();
    let delete = |event: &StackEvent| {
        let resource = event.resource.clone().filter(|name| seen.insert(name.clone()))?;
        let (resource_type, physical_id) = (event.resource_type.clone(), event.physical_id.clone());
        Some(Attempt {
            resource,
            resource_type,
            physical_id,
            began,
            outcome: Outcome::Completed(event.at),
            ..Attempt::default()
        })
    };
    events.iter().filter(|event| event.status == "DELETE_COMPLETE").filter_map(delete).collect()
}

/// What must succeed for one change to have succeeded, if CloudFormation may not have seen to that.
fn work(change: &Attempt, verb: Verb) -> Option<Work> {
    let (resource_type, at) = (change.resource_type.clone()?, change.outcome.ended()?);
    match Kind::of_cloudformation_type(&resource_type).filter(|kind| kind.rules().child_of != ChildOf::Nothing) {
        Some(kind) if verb == Verb::Delete => kind
            .rules()
            .delete
            .removes_target()
            .then_some(Work::Operations(kind, Link::DeleteBetween(change.began, at))),
        Some(kind) => Some(Work::Operations(kind, Link::Between(change.began, at))),
        None => {
            let is_checked = change.is_update && CheckedProperty::of(&resource_type).is_some();
            let value = change.property.clone().filter(|_| is_checked)?;
            Some(Work::Property(Declared { resource_type, value, at, is_outdated: false }))
        }
    }
}

/// Gives `operation` the children that it has in express mode. `later` are the stack's events after its own.
pub(super) async fn name(
    nested: &mut NestedLogs<'_>,
    (events, later): (&[StackEvent], &[StackEvent]),
    notes: &mut Notes,
    operation: &mut Operation,
) -> Read<()> {
    let calls_before = nested.reader.calls();
    let found = match &notes.children {
        Some(known) => Ok(Some(known.clone())),
        None => search(nested, events, operation).await,
    };
    match found {
        Ok(Some(children)) => operation.children = children,
        Ok(None) => operation.hold_for_children("the operation has ended; waiting for the events of its nested stacks"),
        Err(error) => return warn_or_fail(operation, "what its nested stacks began", error),
    }
    if nested.reader.calls() > calls_before && operation.state.is_final() {
        notes.children = Some(operation.children.clone());
    }
    for Child { path, work, .. } in &mut operation.children {
        if let (Work::Property(declared), Some(top)) = (work, path.as_ref().and_then(|path| path.split('/').next())) {
            declared.is_outdated = later.iter().any(|event| event.resource.as_deref() == Some(top));
        }
    }
    Ok(())
}

/// A refusal rules out a pass. Any other error fails the look, so that the next one tries again.
fn warn_or_fail(operation: &mut Operation, what: &str, error: ReadError) -> Read<()> {
    if error.fault.is_temporary() {
        return Err(error);
    }
    operation.details.warn(Warning::not_judged(what, error));
    Ok(())
}

/// Returns `None` if the events of a nested stack may be stale.
async fn search(nested: &mut NestedLogs<'_>, events: &[StackEvent], operation: &Operation) -> Read<Option<Vec<Child>>> {
    let (verb, ended) = (operation.verb, operation.ended().unwrap_or(Time::MAX));
    let (mut children, mut visited) = (Vec::new(), BTreeSet::new());
    let mut pending = BTreeMap::from([(String::new(), changes(events, verb))]);
    while let Some((parent, found)) = pending.pop_first() {
        for change in found {
            let (path, Some(id)) = (format!("{parent}{}", change.resource), change.physical_id.clone()) else {
                continue;
            };
            if change.resource_type.as_deref() != Some(STACK_TYPE) {
                children.extend(work(&change, verb).map(|work| Child { path: Some(path), id, work }));
            } else if visited.insert(id.clone()) {
                let inner = nested.required_events(&id, ended).await?;
                let has_finished = inner.iter().any(|event| event.is_own() && !event.can_begin());
                let is_fresh = change.outcome.ended().is_some_and(|at| nested.reader.now >= at + pace::FRESH_READ);
                if !has_finished && !is_fresh {
                    return Ok(None);
                }
                pending.insert(format!("{path}/"), changes(&inner, verb));
            }
        }
    }
    Ok(Some(children))
}

fn is_child_in_mode(work: &Work, is_express: bool) -> bool {
    match work {
        Work::Operations(kind, _) => is_express || kind.rules().child_of == ChildOf::Stack,
        // In express mode the change may still be running, which only some types show.
        Work::Property(declared) => {
            !is_express || CheckedProperty::of(&declared.resource_type).is_some_and(|row| row.busy.is_some())
        }
        Work::Accounts => true,
    }
}

/// Drops the children that `operation` does not have in its mode. `described` is this look's answer of `DescribeStacks`.
pub(super) async fn keep_for_mode(
    reader: &Reader<'_>,
    described: Option<&Stack>,
    notes: &mut Notes,
    operation: &mut Operation,
) -> Read<()> {
    let needs_mode = |child: &Child| is_child_in_mode(&child.work, true) != is_child_in_mode(&child.work, false);
    if !operation.state.is_final() || !operation.children.iter().any(needs_mode) {
        return Ok(());
    }
    if notes.is_express.is_none() {
        let id = operation.details.identifier.clone().unwrap_or_default();
        let stack = match described {
            Some(stack) => Ok(Some(stack.clone())),
            None => reader.call(|| reader.apis.stack().describe(&id)).await,
        };
        let is_fresh = reader.now >= operation.began + pace::FRESH_READ;
        let shows_it = |stack: &Stack| stack.began() + pace::STACK_TIME_ERROR >= operation.began;
        match stack {
            // If a later operation has begun, this one is taken to have had the same mode.
            Ok(stack) if is_fresh || stack.as_ref().is_some_and(shows_it) => {
                notes.is_express = Some(stack.is_some_and(|stack| stack.express));
            }
            Ok(_) => {
                operation.hold_for_children("the operation has ended; waiting for DescribeStacks to show its mode")
            }
            Err(error) => warn_or_fail(operation, "what it began in express mode, if it ran in that mode,", error)?,
        }
    }
    operation.children.retain(|child| is_child_in_mode(&child.work, notes.is_express == Some(true)));
    Ok(())
}

/// For an operation whose events cannot be read: rules out a pass, unless the list of the stack's resources shows that it
/// has no children. `error` is why the events cannot be read. The operation may hide earlier ones of the same deploy,
/// so every change since `asked_from` counts.
pub(super) async fn rule_out(
    reader: &Reader<'_>,
    (stack, error): (&Stack, &ReadError),
    asked_from: Option<Time>,
    operation: &mut Operation,
) -> Read<()> {
    if operation.verb == Verb::Delete && !stack.express {
        return Ok(());
    }
    match first_changed(reader, stack, asked_from.unwrap_or(Time::MAX).min(operation.began)).await {
        Ok(Some(path)) => warn_or_fail(operation, &path, error.clone()),
        Ok(None) if reader.now < operation.began + pace::FRESH_READ => {
            operation
                .hold_for_children("the operation seems to have ended; waiting for the list of the stack's resources");
            Ok(())
        }
        Ok(None) => Ok(()),
        Err(error) => warn_or_fail(operation, "whether it began other deployments", error),
    }
}

/// For `doctor`: the denials of the calls that only a stack's children need. Nothing has the name, so any other answer shows
/// that a call is allowed.
pub async fn check_access_to_children(apis: &dyn Apis) -> Vec<ReadError> {
    let mut errors = vec![apis.stack().resources(UNUSED_NAME, None).await.err()];
    for row in CheckedProperty::all() {
        let denial = apis.request().properties(&row.resource_type, UNUSED_NAME).await.err();
        // Cloud Control does not say whether its own action or one of the type's was denied.
        errors.push(
            denial.map(|error| ReadError { action: format!("{}, {}", error.action, row.actions.join(", ")), ..error }),
        );
    }
    errors.into_iter().flatten().filter(ReadError::is_denial).collect()
}

/// The name of a resource that has changed since `began`, and that can be a child.
async fn first_changed(reader: &Reader<'_>, root: &Stack, began: Time) -> Read<Option<String>> {
    let least = if root.express { ChildOf::ExpressStack } else { ChildOf::Stack };
    let (mut pending, mut visited) = (vec![root.id.clone()], BTreeSet::new());
    while let Some(stack) = pending.pop() {
        let resources = reader.all(|token| reader.apis.stack().resources(&stack, token)).await?;
        for each in resources.into_iter().filter(|each| each.updated + pace::STACK_TIME_ERROR >= began) {
            let kind = Kind::of_cloudformation_type(&each.resource_type);
            let is_checked = CheckedProperty::of(&each.resource_type).is_some() && each.status.starts_with("UPDATE_");
            if is_checked || kind.is_some_and(|kind| kind.rules().child_of >= least) {
                return Ok(Some(format!("{} of the stack {}", each.name, name_of(&stack))));
            }
            pending.extend(each.physical_id.filter(|id| kind == Some(Kind::Stack) && visited.insert(id.clone())));
        }
    }
    Ok(None)
}
