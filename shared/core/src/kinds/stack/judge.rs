//! Stacks. The event log outranks `DescribeStacks`, which can be stale or already show a later operation.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use super::causes;
use super::log::{Log, StackEvent};
use super::statuses::STACK;
use crate::kinds::Stopwatch;
use crate::{Nature, Operation, State, Time, Verb, pace};

/// From `DescribeStacks`.
#[derive(Clone, Debug, Default)]
pub struct Stack {
    pub id: String,
    pub status: String,
    pub reason: Option<String>,
    pub created: Time,
    pub updated: Option<Time>,
    pub deleted: Option<Time>,
    pub root: Option<String>,
    pub outputs: BTreeMap<String, String>,
    /// Its latest operation ran in express mode, which does not wait for resources to be ready or gone.
    pub express: bool,
}

impl Stack {
    /// Whether its latest operation is a delete. One that was refused leaves the earlier status beside a newer time
    /// of deletion. A failed create that rolled back has such a time too, and was not deleted.
    pub fn shows_delete(&self) -> bool {
        let status = STACK.read(&self.status);
        let is_good = status.state == State::Succeeded || self.status.ends_with("_ROLLBACK_COMPLETE");
        status.verb == Verb::Delete || (is_good && self.deleted > self.updated)
    }

    /// When the operation that it shows began.
    pub fn began(&self) -> Time {
        self.updated.max(self.deleted.filter(|_| self.shows_delete())).unwrap_or(self.created)
    }

    /// Whether it has moved on to an operation after `latest`.
    pub fn is_past(&self, latest: &Operation) -> bool {
        // Some operations stamp the stack at their end.
        latest.state.is_final() && self.began() > latest.ended.unwrap_or(latest.began) + pace::STACK_TIME_ERROR
            || latest.ended.is_some_and(|ended| self.began() > ended) && !STACK.read(&self.status).state.is_final()
    }
}

/// One operation, and where its events lie in the log.
#[derive(Clone, Debug)]
pub struct Episode {
    pub operation: Operation,
    pub events: Range<usize>,
}

/// An operation while the log is being walked.
struct Draft<'a> {
    first: usize,
    start: &'a StackEvent,
    last: &'a StackEvent,
    verb: Verb,
    state: State,
    creates: bool,
    /// The delete that undoes it.
    undo: Option<&'a StackEvent>,
}

impl<'a> Draft<'a> {
    fn new(first: usize, start: &'a StackEvent) -> Self {
        let status = STACK.read(&start.status);
        let creates = status.verb == Verb::Create && start.can_begin();
        Self { first, start, last: start, verb: status.verb, state: status.state, creates, undo: None }
    }

    /// Takes the stack's next own event, unless that begins another operation.
    fn absorb(&mut self, event: &'a StackEvent) -> bool {
        let status = STACK.read(&event.status);
        let deleting = status.verb == Verb::Delete;
        if self.state.is_final() {
            let asked = event.reason.as_deref() == Some("User Initiated")
                || event.at.since(self.last.at) > pace::AUTOMATIC_ROLLBACK;
            if !status.state.is_final() && (status.state != State::RollingBack || asked) {
                return false;
            }
            self.state = if self.state == State::Succeeded && status.state == State::Succeeded {
                State::Succeeded
            } else if status.state.is_final() {
                State::Failed
            } else {
                State::RollingBack
            };
        } else if self.state == State::Pending {
            if deleting {
                self.state = State::Cancelled;
                return false;
            }
            (self.start, self.verb, self.state) = (event, status.verb, status.state);
        } else if (self.verb == Verb::Delete || self.undo.is_some()) && !deleting && status.state.is_final() {
            // Only `DELETE_COMPLETE` ends a delete well. One that is refused goes back to the status that it had.
            self.state = State::Failed;
        } else if deleting && self.creates && (self.undo.is_some() || !event.is_guess()) {
            self.undo.get_or_insert(event);
            self.state = if status.state.is_final() { State::Failed } else { State::RollingBack };
        } else if event.can_begin() && status.state != State::Pending && !self.is_repeated_by(event) {
            self.state = if self.state == State::RollingBack { State::Failed } else { State::Superseded };
            return false;
        } else {
            self.state = self.state.advance(status.state);
        }
        self.last = event;
        true
    }

    /// Transforms, hooks and consistency checks all repeat the status that the operation began with.
    fn is_repeated_by(&self, event: &StackEvent) -> bool {
        let ids = self.start.operation_id.as_ref().zip(event.operation_id.as_ref());
        event.status == self.last.status
            && event.reason.as_deref() != Some("User Initiated")
            && ids.is_none_or(|(ours, theirs)| ours == theirs)
    }
}

/// Splits a log into its operations, oldest first. Causes are left to the reader, which can follow nested stacks.
pub fn episodes(stack_id: &str, log: &Log, guessed: &[Time]) -> Vec<Episode> {
    let mut drafts: Vec<Draft<'_>> = Vec::new();
    for (index, event) in log.events.iter().enumerate().filter(|(_, event)| event.is_own()) {
        let absorbed = drafts.last_mut().is_some_and(|draft| draft.absorb(event));
        if !absorbed && (event.can_begin() || !drafts.is_empty() || log.whole) {
            drafts.push(Draft::new(index, event));
        }
    }
    // An operation first known from `DescribeStacks` keeps the key that it got then.
    let nearest = |guess: Time| drafts.iter().map(|draft| draft.start.at).min_by_key(|at| gap(*at, guess));
    let stamp =
        |at: Time| guessed.iter().copied().find(|&g| gap(g, at) <= pace::STACK_TIME_ERROR && nearest(g) == Some(at));
    let ends = drafts.iter().skip(1).map(|draft| draft.first).chain([log.events.len()]);
    let mut episodes = Vec::new();
    for (draft, end) in drafts.iter().zip(ends) {
        let events = draft.first..end;
        let moment = stamp(draft.start.at).unwrap_or(draft.start.at).millis();
        let key = if draft.creates { format!("{stack_id}@create") } else { format!("{stack_id}@{moment}") };
        let mut operation = describe(key, draft, log.events.get(events.clone()).unwrap_or_default());
        operation.details.identifier = Some(stack_id.into());
        let undo = draft.undo.map(|undo| {
            let mut delete = Operation::with_status(format!("{stack_id}@undo"), undo.at, &STACK, &draft.last.status);
            if delete.verb != Verb::Delete {
                (delete.verb, delete.state) =
                    (Verb::Delete, if operation.state.is_final() { State::Failed } else { State::InProgress });
            }
            (delete.nature, delete.ended, delete.summary) = (Nature::Rollback, operation.ended, delete.headline());
            delete.details.identifier = Some(stack_id.into());
            Episode { operation: delete, events: events.clone() }
        });
        episodes.push(Episode { operation, events });
        episodes.extend(undo);
    }
    episodes
}

pub(crate) fn gap(one: Time, other: Time) -> Duration {
    one.since(other).max(other.since(one))
}

fn describe(key: String, draft: &Draft<'_>, events: &[StackEvent]) -> Operation {
    let mut operation = Operation::with_status(key, draft.start.at, &STACK, &draft.last.status);
    (operation.verb, operation.state) = (draft.verb, draft.state);
    if STACK.read(&draft.last.status).state == State::Pending {
        operation.nature = Nature::NotBegun;
    }
    operation.ended = draft.last.ends().then_some(draft.last.at);
    operation.details.operation_id.clone_from(&draft.start.operation_id);
    for name in events.iter().filter(|event| event.is_own()).flat_map(|e| e.operation_id.iter().chain(&e.token)) {
        if !operation.names.contains(name) {
            operation.names.push(name.clone());
        }
    }
    causes::count_resources(events, &mut operation);
    operation.summary = match (operation.state, operation.details.targets) {
        (State::Pending, _) => "its change set has not been executed".into(),
        (State::InProgress, Some(targets)) => format!("{}: {}", operation.headline(), targets.describe("resource")),
        _ => operation.headline(),
    };
    operation
}

/// Gives the stack's latest operation its outputs, once `DescribeStacks` has caught up with the log.
pub fn add_outputs(operation: &mut Operation, stack: &Stack, watch: &mut Stopwatch, now: Time) {
    let stands = operation.state == State::Succeeded && operation.verb != Verb::Delete;
    let shown = operation.raw_status.as_ref() == Some(&stack.status)
        && (operation.verb == Verb::Create || stack.began() + pace::STACK_TIME_ERROR >= operation.began);
    let past = stack.is_past(operation);
    if shown && !past && (stands || rolled_back_to_good(operation)) {
        operation.details.outputs.clone_from(&stack.outputs);
    } else if stands && !past && watch.held(format!("{} outputs", operation.key), now) < pace::OUTPUTS_LAG {
        operation.hold();
    } else if stands {
        operation.details.warn("the outputs are left out: DescribeStacks shows another operation");
    }
}

/// Warns that a success in express mode says less than usual. Only `DescribeStacks` tells the mode.
pub fn warn_of_express_mode(operation: &mut Operation, stack: &Stack) {
    if stack.express && operation.state == State::Succeeded && !stack.is_past(operation) {
        let unfinished = if operation.verb == Verb::Delete { "gone" } else { "ready" };
        operation
            .details
            .warn(&format!("the stack was deployed in express mode, so its resources may not be {unfinished} yet"));
    }
}

/// Withholds a failure that has only just been written, since its rollback may be about to begin.
pub fn await_rollback(operation: &mut Operation, now: Time) {
    let may_roll_back = matches!(operation.raw_status.as_deref(), Some("CREATE_FAILED" | "UPDATE_FAILED"));
    if may_roll_back && operation.ended.is_some_and(|ended| now.since(ended) < pace::ROLLBACK_START) {
        operation.hold();
    }
}

/// Whether the stack runs a good version after `operation`, though the operation failed: it was rolled back, or it
/// was a delete that CloudFormation refused.
pub fn rolled_back_to_good(operation: &Operation) -> bool {
    match operation.raw_status.as_deref() {
        Some("UPDATE_ROLLBACK_COMPLETE" | "IMPORT_ROLLBACK_COMPLETE") => true,
        Some("CREATE_COMPLETE" | "UPDATE_COMPLETE" | "IMPORT_COMPLETE") => operation.verb == Verb::Delete,
        _ => false,
    }
}

/// What stands after a rollback to a good version, or after a refused delete.
pub fn standing_after_rollback(latest: &Operation) -> Operation {
    let mut standing = latest.unchanged();
    standing.details.targets = None;
    let what = if latest.verb == Verb::Delete { "was refused" } else { "failed and was rolled back" };
    standing.details.warn(&format!("the latest {} {what}", latest.verb));
    standing
}
