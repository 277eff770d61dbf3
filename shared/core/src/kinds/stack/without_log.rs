//! Judges a stack from `DescribeStacks` alone, for when its event log cannot be read.

use super::judge::{Stack, episodes, gap};
use super::log::{Log, StackEvent};
use super::statuses::STACK;
use crate::kinds::Stopwatch;
use crate::{Operation, ReadError, Scope, State, Time, Verb, pace};

/// Withholds an ending that only `DescribeStacks` vouches for, since it can be stale and the log may come back.
pub fn hold_ending(operation: &mut Operation, error: &ReadError, watch: &mut Stopwatch, now: Time) {
    operation.details.warn(&format!("judged without the stack's events, so causes may be missing: {error}"));
    operation.undated_success = operation.state == State::Succeeded && operation.ended == Some(now);
    let patience = if error.fault.passes() { pace::ENDING_WITHOUT_LOG } else { pace::SPACING };
    let ending = format!("{} {:?}", operation.key, operation.raw_status);
    if operation.state.is_final() && watch.held(ending, now) < patience {
        operation.hold();
    }
}

/// Whether `DescribeStacks` shows all that `scope` asks about. If not, a log that will come back is worth waiting for.
pub fn status_is_enough(known: &Log, stack: &Stack, scope: &Scope) -> bool {
    let began = stack.began();
    let latest = episodes(&stack.id, known, &[]).pop().map(|episode| episode.operation);
    let is_known = latest.is_some_and(|latest| gap(latest.began, began) < pace::SHORTEST_STACK_OPERATION)
        && known.suffices(scope.reaches(), &scope.names);
    // Whatever came before the one that shows was over before the start of the question.
    let is_first = began == stack.created || scope.reaches().is_none_or(|reach| began <= reach);
    is_known || (is_first && scope.names.is_empty() && scope.followed.is_empty())
}

/// Whether `DescribeStacks` still shows the one operation that is being followed, and nothing else is asked.
pub fn shows_what_is_followed(stack: &Stack, scope: &Scope) -> bool {
    scope.only_follows()
        && scope.followed.values().all(|began| gap(*began, stack.began()) < pace::SHORTEST_STACK_OPERATION)
}

/// Carries `known` forward from `DescribeStacks` alone, for when the log cannot be read. Returns the
/// log, and the beginning that had to be guessed.
pub fn extend_log(known: &Log, stack: &Stack, reach: Option<Time>, now: Time) -> (Log, Option<Time>) {
    let own = |status: &str, at: Time, reason: Option<&str>| StackEvent {
        status: status.into(),
        at,
        reason: reason.map(Into::into),
        ..StackEvent::default()
    };
    let mut log = Log { whole: true, ..known.clone() };
    log.events.drain(..log.events.iter().position(StackEvent::can_begin).unwrap_or(log.events.len()));
    let (status, began) = (STACK.read(&stack.status), stack.began());
    let latest = episodes(&stack.id, &log, &[]).pop().map(|episode| episode.operation);
    // `DescribeStacks` stamps an operation before its first event, so a stamp that is clearly later is the next one's.
    let is_shown = |latest: &Operation| began < latest.began + pace::SHORTEST_STACK_OPERATION;
    let mut guess = None;
    match &latest {
        Some(latest) if latest.began > began + pace::STACK_TIME_ERROR => return (log, None),
        // It has nothing to add, or is stale.
        Some(latest)
            if is_shown(latest)
                && latest.state != State::Pending
                && (latest.state.is_final() || status.state == State::InProgress) =>
        {
            return (log, None);
        }
        Some(latest) if is_shown(latest) => {}
        Some(latest) if latest.state == State::Pending && status.verb == Verb::Create && !stack.shows_delete() => {}
        _ if status.state == State::Pending => {}
        _ => {
            let opening = match status.verb {
                _ if stack.shows_delete() => "DELETE_IN_PROGRESS",
                Verb::Create => "CREATE_IN_PROGRESS",
                Verb::Import => "IMPORT_IN_PROGRESS",
                Verb::None if stack.updated.is_none() => "CREATE_IN_PROGRESS",
                _ => "UPDATE_IN_PROGRESS",
            };
            // The create came first. How it ended is hidden, unless the reason says that this delete is its rollback.
            let undoes = stack
                .reason
                .as_deref()
                .filter(|reason| status.verb == Verb::Delete && reason.contains("failed to create"));
            let hides_create = match &latest {
                None => undoes.is_some() || reach.is_some_and(|reach| reach <= stack.created),
                // Executing a change set stamps the stack, so without a stamp it was deleted unexecuted.
                Some(latest) => {
                    latest.state == State::Pending && stack.updated.is_some() && status.verb != Verb::Import
                }
            };
            if hides_create && opening != "CREATE_IN_PROGRESS" && stack.created < began {
                log.events.push(own("CREATE_IN_PROGRESS", stack.created, None));
            }
            log.events.push(own(opening, began, undoes.or(Some("User Initiated"))));
            guess = Some(began);
        }
    }
    let at = if status.state == State::Pending { began } else { now };
    log.events.push(own(&stack.status, at, stack.reason.as_deref().filter(|reason| *reason != "User Initiated")));
    (log, guess)
}
