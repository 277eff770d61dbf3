//! Judges CloudFormation stacks.
//!
//! The stack's event log (`DescribeStackEvents`) decides. `DescribeStacks` can be stale, or can already show a later
//! operation, so it only adds outputs and stands in when the log cannot be read.
//!
//! - A delete succeeds only with `DELETE_COMPLETE`. If CloudFormation refuses it, for example because an export is in
//!   use, the stack returns to its earlier status, and the delete has `failed`.
//! - A delete that begins before a create has ended is that create's rollback (`OnFailure=DELETE`).
//! - `CREATE_FAILED` and `UPDATE_FAILED` are final only after 5 s, because a rollback can follow them.
//! - The root cause is the oldest failure that is not a cancellation. It is followed through up to 100 nested stacks,
//!   deleted ones too. If no resource failed before the rollback, the stack's own reason comes first, and then
//!   the resources that were still running.
//! - A warning names each resource that was left behind, in nested stacks too. Another says if the stack ran in express
//!   mode, which ends before the resources are ready. `children` names those that can be followed.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use super::log::{Log, StackEvent};
use super::statuses::STACK;
use super::{causes, leftovers};
use crate::kinds::Stopwatch;
use crate::model::{Nature, Operation, Report, State, Time, Verb, Warning, pace};

/// The answer of `DescribeStacks` for one stack.
#[derive(Clone, Debug, Default)]
pub struct Stack {
    /// `StackId`.
    pub id: String,
    /// `StackStatus`.
    pub status: String,
    /// `StackStatusReason`.
    pub reason: Option<String>,
    /// `CreationTime`.
    pub created: Time,
    /// `LastUpdatedTime`.
    pub updated: Option<Time>,
    /// `DeletionTime`.
    pub deleted: Option<Time>,
    /// `RootId`, which only a nested stack has.
    pub root: Option<String>,
    /// `Outputs`, by key.
    pub outputs: BTreeMap<String, String>,
    /// `Tags`, by key.
    pub tags: BTreeMap<String, String>,
    /// Whether the latest operation ran in express mode, which does not wait for resources to be ready or gone.
    pub express: bool,
}

impl Stack {
    /// Whether the stack shows the end of the operation that `report` is about, and of no earlier or later one.
    pub(crate) fn is_as_reported(&self, report: &Report) -> bool {
        let is_earlier =
            report.operation != Verb::Create && Some(self.began() + pace::STACK_TIME_ERROR) < report.started_at;
        let is_later = report.settled_at.is_some_and(|settled| self.began() > settled);
        report.raw_status.as_ref() == Some(&self.status) && !is_earlier && !is_later
    }

    /// Whether the stack's latest operation is a delete. After a refused delete, the stack has its earlier status and a
    /// newer `DeletionTime`. A failed create that rolled back also has a `DeletionTime`, but was not deleted.
    pub(crate) fn shows_delete(&self) -> bool {
        let status = STACK.read(&self.status);
        let is_good = status.state == State::Succeeded || self.status.ends_with("_ROLLBACK_COMPLETE");
        status.verb == Verb::Delete || (is_good && self.deleted > self.updated)
    }

    /// When the stack's latest operation began.
    pub fn began(&self) -> Time {
        self.updated.max(self.deleted.filter(|_| self.shows_delete())).unwrap_or(self.created)
    }

    /// Whether this answer shows an operation that began after `latest`.
    pub(crate) fn is_past(&self, latest: &Operation) -> bool {
        // Some operations set `LastUpdatedTime` when they end, so the time must be later than the end of `latest`.
        latest.state.is_final() && self.began() > latest.ended().unwrap_or(latest.began) + pace::STACK_TIME_ERROR
            || latest.ended().is_some_and(|ended| self.began() > ended) && !STACK.read(&self.status).state.is_final()
    }
}

/// One operation, and where its events lie in the log.
#[derive(Clone, Debug)]
pub struct Episode {
    pub operation: Operation,
    /// The indexes of its events in the log.
    pub events: Range<usize>,
}

/// An operation that is being assembled from the log.
struct Draft<'a> {
    first: usize,
    start: &'a StackEvent,
    last: &'a StackEvent,
    verb: Verb,
    state: State,
    creates: bool,
    /// The event that began the delete that undoes this create.
    undo: Option<&'a StackEvent>,
}

impl<'a> Draft<'a> {
    fn new(first: usize, start: &'a StackEvent) -> Self {
        let status = STACK.read(&start.status);
        let creates = status.verb == Verb::Create && start.can_begin();
        Self { first, start, last: start, verb: status.verb, state: status.state, creates, undo: None }
    }

    /// Adds the stack's next own event to this operation. Returns false if the event begins another operation.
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
            // A delete succeeds only with `DELETE_COMPLETE`. After a refused delete, the stack returns to its earlier
            // status.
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

    /// Whether `event` only repeats the status that the operation began with, as the events of transforms, hooks and
    /// consistency checks do.
    fn is_repeated_by(&self, event: &StackEvent) -> bool {
        let ids = self.start.operation_id.as_ref().zip(event.operation_id.as_ref());
        event.status == self.last.status
            && event.reason.as_deref() != Some("User Initiated")
            && ids.is_none_or(|(ours, theirs)| ours == theirs)
    }
}

/// Splits a log into its operations, oldest first. The reader adds the causes, because following nested stacks takes
/// calls.
pub(crate) fn episodes(stack_id: &str, log: &Log, guessed: &[Time]) -> Vec<Episode> {
    let mut drafts: Vec<Draft<'_>> = Vec::new();
    for (index, event) in log.events.iter().enumerate().filter(|(_, event)| event.is_own()) {
        let absorbed = drafts.last_mut().is_some_and(|draft| draft.absorb(event));
        if !absorbed && (event.can_begin() || !drafts.is_empty() || log.whole) {
            drafts.push(Draft::new(index, event));
        }
    }
    // An operation that was first seen through `DescribeStacks` keeps the key that it got then. A new key would make it
    // a second deployment.
    let nearest = |guess: Time| drafts.iter().map(|draft| draft.start.at).min_by_key(|at| gap(*at, guess));
    // A clearly later time is that of the next operation, which may be on the next stack with this name.
    let is_near =
        |guess: Time, at: Time| guess + pace::STACK_TIME_ERROR >= at && guess < at + pace::SHORTEST_STACK_OPERATION;
    let stamp = |at: Time| {
        let near = guessed.iter().copied().filter(|&guess| is_near(guess, at) && nearest(guess) == Some(at));
        near.min_by_key(|guess| gap(*guess, at))
    };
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
            (delete.nature, delete.end, delete.summary) = (Nature::Rollback, operation.end.clone(), delete.headline());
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
    operation.follows_gap = draft.start.is_guess();
    operation.end = draft.last.ends().then_some(draft.last.at).into();
    operation.details.operation_id.clone_from(&draft.start.operation_id);
    for name in events.iter().filter(|event| event.is_own()).flat_map(|e| e.operation_id.iter().chain(&e.token)) {
        if !operation.names.contains(name) {
            operation.names.push(name.clone());
        }
    }
    causes::count_resources(events, &mut operation);
    operation.details.warn_of(&leftovers::warnings(events, ""));
    operation.summary = match (operation.state, operation.details.targets) {
        (State::Pending, _) => "the stack's change set has not been executed".into(),
        (State::InProgress, Some(targets)) => format!("{}: {}", operation.headline(), targets.describe("resource")),
        _ => operation.headline(),
    };
    operation
}

/// Gives the stack's latest operation its outputs, once `DescribeStacks` has caught up with the log.
pub(crate) fn add_outputs(operation: &mut Operation, stack: &Stack, stopwatch: &mut Stopwatch, now: Time) {
    let stands = operation.state == State::Succeeded && operation.verb != Verb::Delete;
    let shown = operation.raw_status.as_ref() == Some(&stack.status)
        && (operation.verb == Verb::Create || stack.began() + pace::STACK_TIME_ERROR >= operation.began);
    let past = stack.is_past(operation);
    if shown && !past && (stands || rolled_back_to_good(operation)) {
        operation.details.outputs.clone_from(&stack.outputs);
    } else if stands && !past && stopwatch.held(format!("{} outputs", operation.key), now) < pace::OUTPUTS_LAG {
        operation.hold("the operation has ended; waiting for its outputs to appear");
    } else if stands {
        operation.details.warn(Warning::left_out("the outputs", "DescribeStacks shows those of another operation"));
    }
}

/// Warns that the resources may not be ready after a success in express mode. Only `DescribeStacks` gives the mode.
pub(crate) fn warn_of_express_mode(operation: &mut Operation, stack: &Stack) {
    if stack.express && operation.state == State::Succeeded && !stack.is_past(operation) {
        let unfinished = if operation.verb == Verb::Delete { "gone" } else { "ready" };
        operation.details.warn(Warning::ExpressMode(unfinished));
    }
}

/// Keeps a failure from being final for its first seconds, because a rollback may be about to begin.
pub(crate) fn await_rollback(operation: &mut Operation, now: Time) {
    let may_roll_back = matches!(operation.raw_status.as_deref(), Some("CREATE_FAILED" | "UPDATE_FAILED"));
    if may_roll_back && operation.ended().is_some_and(|ended| now.since(ended) < pace::ROLLBACK_START) {
        operation.hold("the operation has failed; waiting to see whether it is rolled back");
    }
}

/// Whether the stack runs a good version after `operation`, though the operation failed: it was rolled back, or it
/// was a delete that CloudFormation refused.
pub(crate) fn rolled_back_to_good(operation: &Operation) -> bool {
    match operation.raw_status.as_deref() {
        Some("UPDATE_ROLLBACK_COMPLETE" | "IMPORT_ROLLBACK_COMPLETE") => true,
        Some("CREATE_COMPLETE" | "UPDATE_COMPLETE" | "IMPORT_COMPLETE") => operation.verb == Verb::Delete,
        _ => false,
    }
}

/// The verdict of `--allow-unchanged` after a rollback to a good version, or after a refused delete.
pub(crate) fn standing_after_rollback(latest: &Operation) -> Operation {
    let mut standing = latest.unchanged();
    standing.details.targets = None;
    let what = if latest.verb == Verb::Delete { "was refused" } else { "failed and was rolled back" };
    standing.details.warn(Warning::LatestWasUndone(format!("{} {what}", latest.verb)));
    standing
}
