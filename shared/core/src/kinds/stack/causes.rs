//! What a stack's resources say about an operation: why it failed, and what it left behind.

use std::collections::BTreeMap;

use super::log::{STACK_TYPE, StackEvent};
use super::statuses::{STACK, STACK_RESOURCE};
use crate::{Arn, Cause, Details, Kind, Operation, State, Targets, Time, Verb};

/// A failure that was not caused by another one, as a cancellation is.
#[derive(Clone, Debug)]
pub struct Failure {
    /// When it happened.
    pub at: Time,
    /// What the report says about it.
    pub cause: Cause,
    /// The id of the nested stack whose events hold the real reason, if the resource is one.
    pub nested: Option<String>,
}

impl Failure {
    /// Prefixes the failure's path with `parent`, the logical id of the nested stack that it happened in.
    #[must_use]
    pub fn under(mut self, parent: &str) -> Self {
        self.cause.place = format!("{parent}/{}", self.cause.place);
        self
    }
}

fn is_cancellation(event: &StackEvent) -> bool {
    let reason = event.reason.as_deref().unwrap_or_default();
    ["Resource creation cancelled", "Resource update cancelled", "Resource import cancelled"]
        .iter()
        .any(|phrase| reason.starts_with(phrase))
}

fn state_of(event: &StackEvent) -> State {
    match STACK_RESOURCE.read(&event.status).state {
        State::Failed if is_cancellation(event) => State::Cancelled,
        state => state,
    }
}

/// The failures of one operation's resources and hooks, oldest first.
pub fn failures(events: &[StackEvent], stack_name: &str) -> Vec<Failure> {
    let mut failures: Vec<Failure> = Vec::new();
    for event in events {
        let place = event.resource.as_deref().unwrap_or(stack_name);
        let failure = if let Some(hook) = event.hook.as_ref().filter(|hook| hook.failed() && !hook.only_warns) {
            Failure { at: event.at, cause: Cause::new(place, Some(&hook.status), &hook.describe()), nested: None }
        } else if event.resource.is_some() && state_of(event) == State::Failed {
            // A custom resource can return any physical id, even a stack's, so the type is checked too.
            let is_stack = |id: &String| {
                event.resource_type.as_deref().is_none_or(|name| name == STACK_TYPE)
                    && Arn::parse(id).is_some_and(|arn| Kind::of(&arn) == Some(Kind::Stack))
            };
            let cause = Cause::new(place, None, event.reason.as_deref().unwrap_or(&event.status));
            Failure { at: event.at, cause, nested: event.physical_id.clone().filter(is_stack) }
        } else {
            continue;
        };
        if !failures.iter().any(|known| known.cause == failure.cause) {
            failures.push(failure);
        }
    }
    failures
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
pub fn failed_before_its_resources(events: &[StackEvent]) -> bool {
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
pub fn own_reason(events: &[StackEvent], stack_name: &str) -> Cause {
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
    Cause::new(stack_name, None, reason.unwrap_or("AWS gave no reason"))
}

/// Counts the resources that the operation touched, and warns of those that it left behind.
pub(crate) fn count_resources(events: &[StackEvent], operation: &mut Operation) {
    let Operation { details, timeline, .. } = operation;
    let mut outcomes: BTreeMap<&str, (State, Time, Time)> = BTreeMap::new();
    let mut last: BTreeMap<&str, &StackEvent> = BTreeMap::new();
    let mut undoing = false;
    for event in events {
        if let Some(hook) = event.hook.as_ref().filter(|hook| hook.failed() && hook.only_warns) {
            details.warn(&hook.describe());
        }
        let Some(resource) = event.resource.as_deref() else {
            // Events after the first phase belong to a rollback or a cleanup. They do not count as the operation's
            // work.
            undoing |=
                event.is_own() && !outcomes.is_empty() && events.first().is_some_and(|e| e.status != event.status);
            continue;
        };
        if event.hook.is_none() || state_of(event).is_final() {
            last.insert(resource, event);
            if !undoing {
                let began = outcomes.get(resource).map_or(event.at, |(_, began, _)| *began);
                outcomes.insert(resource, (state_of(event), began, event.at));
            }
        }
    }
    for (resource, event) in last {
        let status = STACK_RESOURCE.read(&event.status);
        if !status.state.is_final() && details.running.len() < Details::MAX_RUNNING {
            details.running.push(resource.into());
        }
        if status.verb == Verb::Delete && matches!(status.state, State::Failed | State::Cancelled) {
            let physical = event.physical_id.as_ref().map(|id| format!(" ({id})")).unwrap_or_default();
            let why = event.reason.as_deref().unwrap_or("it is retained");
            details.warn(&format!("{resource}{physical} was left behind: {why}"));
        }
    }
    if !outcomes.is_empty() {
        let targets = details.targets.insert(Targets::default());
        for (resource, (state, began, ended)) in outcomes {
            targets.count(state);
            timeline.add(resource, state, Some(began), Some(ended));
        }
    }
}
