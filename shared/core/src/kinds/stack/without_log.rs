//! Judges a stack from `DescribeStacks` alone, when its event log is denied or has failed for 20 s. The report warns of
//! it.
//!
//! A throttled log is tried for longer if it may hold an operation that `DescribeStacks` no longer shows.
//!
//! `DescribeStacks` gives no end time. So `--since` accepts a success that began in the 5 s before its time only if the
//! operation was seen running a minute later.

use super::judge::{Stack, episodes, gap};
use super::log::{Log, StackEvent};
use super::statuses::STACK;
use crate::kinds::{Scope, Stopwatch};
use crate::model::{End, Operation, ReadError, State, Time, Verb, Warning, pace};

/// Keeps an ending that only `DescribeStacks` shows from being final at once. The answer can be stale, and the log may
/// become readable.
pub(crate) fn hold_ending(operation: &mut Operation, error: &ReadError, stopwatch: &mut Stopwatch, now: Time) {
    operation.details.warn(Warning::WithoutEvents(error.to_string()));
    operation.undated_success = operation.state == State::Succeeded && operation.ended() == Some(now);
    let patience = if error.fault.is_temporary() { pace::ENDING_WITHOUT_LOG } else { pace::SPACING };
    let ending = format!("{} {:?}", operation.key, operation.raw_status);
    if operation.state.is_final() && stopwatch.held(ending, now) < patience {
        operation.hold("the operation seems to have ended; reading again, because the stack's events cannot be read");
    }
}

/// Corrects an end time that is only the time of the read. Two stacks cannot have one name at once, so the operation
/// ended no later than `next_stack`, the time by which the next stack with that name existed.
pub(crate) fn end_before_next_stack(operation: &mut Operation, next_stack: Option<Time>) {
    let Some(latest) = next_stack.filter(|next| *next >= operation.began) else { return };
    if let End::At(at) | End::Unconfirmed { at: Some(at), .. } = &mut operation.end {
        *at = latest.min(*at);
    }
}

/// Whether `DescribeStacks` shows everything that `scope` asks about. If not, it is worth waiting for the log.
pub(crate) fn status_is_enough(known: &Log, stack: &Stack, scope: &Scope) -> bool {
    let began = stack.began();
    let latest = episodes(&stack.id, known, &[]).pop().map(|episode| episode.operation);
    let is_known = latest.is_some_and(|latest| gap(latest.began, began) < pace::SHORTEST_STACK_OPERATION)
        && known.suffices(scope.reaches(), &scope.names);
    // The answer is enough if every earlier operation ended before the start of the question.
    let is_first = began == stack.created || scope.reaches().is_none_or(|reach| began <= reach);
    is_known || (is_first && scope.names.is_empty() && scope.followed.is_empty())
}

/// Whether `DescribeStacks` still shows the one operation that is being followed, and nothing else is asked for.
pub(crate) fn shows_what_is_followed(stack: &Stack, scope: &Scope) -> bool {
    scope.only_follows()
        && scope.followed.values().all(|began| gap(*began, stack.began()) < pace::SHORTEST_STACK_OPERATION)
}

/// Whether to drop the cached log, because it ends with a change set that has since been executed. If it were kept, each
/// later operation would seem to be the change set's. It is kept while a waiter that follows the change set needs it.
pub(crate) fn is_outdated(known: &Log, stack: &Stack, scope: &Scope) -> bool {
    let latest = episodes(&stack.id, known, &[]).pop().map(|episode| episode.operation);
    let Some(change_set) = latest.filter(|latest| latest.state == State::Pending) else { return false };
    let status = STACK.read(&stack.status);
    // Executing a change set sets `LastUpdatedTime`.
    let is_executed = status.state != State::Pending && (status.verb != Verb::Delete || stack.updated.is_some());
    // A create has its change set's key, with or without the log.
    let shows_create = status.verb == Verb::Create && !stack.shows_delete();
    is_executed && (shows_create || !scope.followed.contains_key(&change_set.key))
}

/// Extends the cached log with events made up from `DescribeStacks`. Returns the log, and the start time of an
/// operation that had to be made up.
pub(crate) fn extend_log(known: &Log, stack: &Stack, reach: Option<Time>, now: Time) -> (Log, Option<Time>) {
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
    // `DescribeStacks` dates an operation before its first event, so a clearly later time belongs to the next
    // operation.
    let is_shown = |latest: &Operation| began < latest.began + pace::SHORTEST_STACK_OPERATION;
    let mut guess = None;
    match &latest {
        Some(latest) if latest.began > began + pace::STACK_TIME_ERROR => return (log, None),
        // `DescribeStacks` shows nothing new, or is stale.
        Some(latest)
            if is_shown(latest)
                && latest.state != State::Pending
                && (latest.state.is_final() || status.state == State::InProgress) =>
        {
            return (log, None);
        }
        Some(latest) if is_shown(latest) => {}
        _ if status.state == State::Pending => {}
        _ => {
            let opening = match status.verb {
                _ if stack.shows_delete() => "DELETE_IN_PROGRESS",
                Verb::Create => "CREATE_IN_PROGRESS",
                Verb::Import => "IMPORT_IN_PROGRESS",
                Verb::None if stack.updated.is_none() => "CREATE_IN_PROGRESS",
                _ => "UPDATE_IN_PROGRESS",
            };
            // A create came before this delete. Its result is unknown, unless the reason says that the delete is its
            // rollback.
            let undoes = stack
                .reason
                .as_deref()
                .filter(|reason| status.verb == Verb::Delete && reason.contains("failed to create"));
            let hides_create = match &latest {
                None => undoes.is_some() || reach.is_some_and(|reach| reach <= stack.created),
                // Executing a change set sets `LastUpdatedTime`. Without that time, the stack was deleted before its
                // change set ran.
                Some(latest) => {
                    latest.state == State::Pending && stack.updated.is_some() && opening != "IMPORT_IN_PROGRESS"
                }
            };
            if hides_create && opening != "CREATE_IN_PROGRESS" && stack.created < began {
                log.events.push(own("CREATE_IN_PROGRESS", stack.created, None));
            }
            log.events.push(own(opening, began, undoes.or(Some("User Initiated"))));
            // A create's key has no time, so its guess could only be mistaken for that of the next operation.
            guess = Some(began).filter(|_| opening != "CREATE_IN_PROGRESS");
        }
    }
    let at = if status.state == State::Pending { began } else { now };
    log.events.push(own(&stack.status, at, stack.reason.as_deref().filter(|reason| *reason != "User Initiated")));
    (log, guess)
}
