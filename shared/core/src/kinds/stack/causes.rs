//! What a stack's resources say about an operation: why it failed, and what is still running.

use std::collections::BTreeMap;

use super::attempts::{Attempt, Outcome, attempts};
use super::custom;
use super::log::{StackEvent, is_custom};
use super::statuses::STACK;
use super::steps::{self, Phase};
use crate::model::{Cause, Operation, State, Time, Verb, Warning, describe_duration};

/// The most resources that a report names as interrupted.
const MAX_INTERRUPTED: usize = 10;

/// A failure that was not caused by another one, as a cancellation is.
#[derive(Clone, Debug)]
pub struct Failure {
    pub at: Time,
    /// What the report says about it.
    pub cause: Cause,
    /// The id of the nested stack whose events hold the real reason, if the resource is one.
    pub nested: Option<String>,
    /// The id of the stack that it happened in, if that is a nested stack.
    pub(super) stack: Option<String>,
    /// The logical id of the resource that failed.
    pub(super) resource: Option<String>,
    /// The status of its event.
    pub(super) status: String,
    /// The id of the hook's result, if a hook failed.
    pub(super) hook_result: Option<String>,
}

impl Failure {
    /// A failure that belongs to no resource.
    pub(super) fn of_stack(cause: Cause) -> Self {
        let at = cause.at.unwrap_or_default();
        Self { at, cause, nested: None, stack: None, resource: None, status: String::new(), hook_result: None }
    }

    /// Prefixes the failure's path with `parent`, the logical id of the nested stack that it happened in.
    #[must_use]
    pub fn under(mut self, parent: &str) -> Self {
        self.cause.place = format!("{parent}/{}", self.cause.place);
        self
    }
}

/// The failures of one operation's resources and hooks, oldest first. One that is repeated is listed once.
pub fn failures(events: &[StackEvent], stack_name: &str) -> Vec<Failure> {
    distinct(every_failure(events, stack_name))
}

/// Like [`failures`], with the repeats.
pub(super) fn every_failure(events: &[StackEvent], stack_name: &str) -> Vec<Failure> {
    let failure = |event: &StackEvent| {
        let place = event.resource.as_deref().unwrap_or(stack_name);
        let hook = event.hook.as_ref().filter(|hook| hook.failed() && !hook.only_warns);
        let cause = match hook {
            Some(hook) => Cause::new(place, Some(&hook.status), &hook.describe()),
            None if event.resource.is_some() && event.state() == State::Failed => {
                let cause = Cause::new(place, None, event.reason.as_deref().unwrap_or(&event.status));
                let token = || {
                    events.iter().filter(|own| own.resource == event.resource).find_map(|own| own.property.as_deref())
                };
                match event.resource_type.as_deref().filter(|name| is_custom(name)) {
                    Some(_) => custom::with_handler(cause, token()),
                    None => cause,
                }
            }
            None => return None,
        };
        let cause = cause.of_resource(event.resource_type.as_deref(), event.physical_id.as_deref());
        Some(Failure {
            nested: event.nested_stack().filter(|_| hook.is_none()).map(Into::into),
            resource: event.resource.clone(),
            status: event.status.clone(),
            hook_result: hook.and_then(|hook| hook.invocation_id.clone()),
            ..Failure::of_stack(Cause { at: Some(event.at), ..cause })
        })
    };
    events.iter().filter_map(failure).collect()
}

/// Drops each failure that repeats an earlier one, as CloudFormation's retries of a delete do.
pub(super) fn distinct(failures: Vec<Failure>) -> Vec<Failure> {
    let mut distinct: Vec<Failure> = Vec::new();
    for failure in failures {
        if !distinct.iter().any(|known| known.cause.repeats(&failure.cause)) {
            distinct.push(failure);
        }
    }
    distinct
}

/// The resources that were still running when the stack itself gave up, as after its timeout, the slowest first.
pub(super) fn interrupted(events: &[StackEvent]) -> Vec<Failure> {
    let Some(turn) = turning_point(events).and_then(|position| events.get(position)) else { return Vec::new() };
    let failure = |Attempt { resource, resource_type, physical_id, began, outcome, .. }: Attempt| {
        let stopped = match outcome {
            Outcome::Running | Outcome::Interrupted(_) if began < turn.at => {
                outcome.ended().unwrap_or(turn.at).min(turn.at)
            }
            _ => return None,
        };
        let message = format!(
            "it had been running for {} when the operation was stopped",
            describe_duration(stopped.since(began))
        );
        let cause = Cause::new(&resource, None, &message).of_resource(resource_type.as_deref(), physical_id.as_deref());
        Some(Failure { resource: Some(resource), ..Failure::of_stack(Cause { at: Some(stopped), ..cause }) })
    };
    attempts(events, None).into_iter().filter_map(failure).take(MAX_INTERRUPTED).collect()
}

/// When the operation began to roll back.
pub(super) fn rollback_start(events: &[StackEvent]) -> Option<Time> {
    events.iter().find(|event| event.is_own() && STACK.read(&event.status).state == State::RollingBack).map(|e| e.at)
}

/// The index of the stack's own event at which the operation began to fail: a failure, the start of a rollback, or the
/// delete that undoes a create.
fn turning_point(events: &[StackEvent]) -> Option<usize> {
    let is_delete = events.first().is_some_and(|first| STACK.read(&first.status).verb == Verb::Delete);
    events.iter().position(|event| {
        let status = STACK.read(&event.status);
        let undoes = status.verb == Verb::Delete && !is_delete;
        event.is_own() && (undoes || status.state == State::RollingBack || status.state.is_final())
    })
}

/// Whether the stack failed first, and its resources only afterwards, during the rollback.
pub(crate) fn failed_before_its_resources(events: &[StackEvent]) -> bool {
    let Some((before, [turn, ..])) = turning_point(events).and_then(|position| events.split_at_checked(position))
    else {
        return false;
    };
    // An operation that is only a rollback did not fail by itself. A reason that only lists failed resources adds
    // nothing to their own reasons.
    let has_own_reason = turn.reason.as_deref().is_some_and(|reason| !reason.starts_with("The following resource(s)"));
    !before.is_empty() && has_own_reason && failures(before, "").is_empty()
}

/// The reason that the stack itself gives for its failure. It is on the event at which the operation began to fail, or
/// on a later one.
pub(crate) fn own_reason(events: &[StackEvent], stack_name: &str) -> Cause {
    let turn = turning_point(events).unwrap_or(events.len());
    let mut later = events.iter().enumerate().skip(turn).filter(|(_, event)| event.is_own());
    let reason = later.find_map(|(position, event)| match event.reason.as_deref()? {
        // This is all that AWS says when a person cancels an update or starts a rollback.
        "User Initiated" if STACK.read(&event.status).verb == Verb::Delete => {
            Some("somebody deleted the stack before its create had ended")
        }
        "User Initiated" if position == 0 => {
            Some("somebody asked for the rollback of an operation that had failed earlier")
        }
        "User Initiated" => Some("somebody cancelled the operation, so it was rolled back"),
        reason => Some(reason),
    });
    Cause {
        at: events.get(turn).map(|event| event.at),
        ..Cause::new(stack_name, None, reason.unwrap_or("AWS gave no reason"))
    }
}

/// Counts the resources that the operation touched, says what it did to them and when, and names those that have been running longest.
pub(crate) fn count_resources(events: &[StackEvent], operation: &mut Operation) {
    let Operation { details, timeline, .. } = operation;
    let mut running: BTreeMap<&str, (&str, Time)> = BTreeMap::new();
    for event in events {
        if let Some(hook) = event.hook.as_ref().filter(|hook| hook.failed() && hook.only_warns) {
            details.warn(Warning::HookOnlyWarns(hook.describe()));
        }
        if let Some(resource) = event.resource.as_deref().filter(|_| event.hook.is_none() || event.state().is_final()) {
            let earlier = running.remove(resource).filter(|(status, _)| *status == event.status);
            running
                .extend((!event.state().is_final()).then(|| (resource, earlier.unwrap_or((&event.status, event.at)))));
        }
    }
    let mut running: Vec<(Time, &str)> = running.into_iter().map(|(resource, (_, since))| (since, resource)).collect();
    running.sort_unstable();
    running.into_iter().for_each(|(since, resource)| details.add_running(resource, Some(since)));
    let steps = steps::of_events(events, None);
    // A rollback and a cleanup do not count as the operation's work.
    let work = steps.iter().filter(|step| step.phase == Phase::Work);
    work.for_each(|step| details.targets.get_or_insert_default().count(step.state));
    details.set_changes(steps::changes(&steps), 0);
    steps::add_parts(&steps, timeline);
    steps::add_phases(&steps, timeline);
}
