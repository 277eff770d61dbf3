//! The circumstances of one look, and what they mean for the pause before the next.

use std::time::Duration;

use super::crowd::LastRead;
use super::{Hints, Ledger, SlowAfter};
use crate::kinds::{EndEvent, History, Scope, Seen};
use crate::model::pace::{self, Situation};
use crate::model::{Operation, Resource, Time, Verb};
use crate::waiter::Waiter;

/// The circumstances of one look.
#[derive(Clone, Debug)]
pub struct Look {
    pub resource: Resource,
    /// When its first read began.
    pub began: Time,
    /// When its last read ended.
    pub ended: Time,
    /// How many calls it made.
    pub calls: u32,
    /// The hints that no read had confirmed before it.
    pub hints: Option<Hints>,
    /// When the last hint or waiter arrived.
    pub last_request: Time,
    /// Which operations it had to read.
    pub scope: Scope,
    /// When a running deployment gets a slow signal.
    pub slow_after: SlowAfter,
}

impl Look {
    pub(super) fn situation(&self, ledger: &Ledger, waiters: &[Waiter]) -> Situation {
        Situation {
            since_request: self.began.since(self.last_request),
            awaited: waiters.iter().any(|waiter| waiter.answer.is_none()),
            calls: self.calls,
            slow_polls: self.resource.kind.rules().slow_polls,
            early: ledger.near_usual_end.map(|near| near.since(self.ended)).unwrap_or_default(),
            ..Situation::default()
        }
    }

    /// The time until the next waiter's fresh read, if every waiter awaits only that. An earlier look could answer none of
    /// them, and is needed only where AWS keeps no history.
    pub(super) fn until_fresh_read(&self, waiters: &[Waiter]) -> Option<Duration> {
        let open = waiters.iter().filter(|waiter| waiter.answer.is_none());
        let until = open.map(|waiter| waiter.phase.held_until()).min()??.since(self.ended);
        (until <= pace::FRESH_READ && self.resource.kind.rules().history != History::LatestOnly).then_some(until)
    }

    /// Whether an event will announce the end of everything that `seen` shows running.
    pub(super) fn expects_event(&self, seen: &Seen, ledger: &Ledger) -> bool {
        let sends_events = |operation: &Operation| {
            operation.disagreement().is_none()
                && !operation.ends_elsewhere
                && match self.resource.kind.rules().end_event {
                    EndEvent::Always => true,
                    EndEvent::OnceRecordsReady => operation.records_ready,
                    EndEvent::UnlessDelete => operation.verb != Verb::Delete,
                    EndEvent::FromItsStack => seen.has_running_stack,
                    EndEvent::Never => false,
                }
        };
        let mut running = seen.operations.iter().filter(|operation| !operation.state.is_final()).peekable();
        // An operation that cannot be read yet has sent its event already.
        ledger.pushed && seen.lagging.is_none() && running.peek().is_some() && running.all(sends_events)
    }

    /// What a shared listing must show to stand in for the next looks, if it can. It can while the resource's only open
    /// deployment is running, and every waiter that is still `open` follows that one. `due` is their next moment.
    pub(super) fn last_read<'a>(
        &self,
        seen: &Seen,
        ledger: &Ledger,
        mut open: impl Iterator<Item = &'a Waiter>,
        due: Option<Time>,
    ) -> Option<LastRead> {
        let ([pin], Some(operation)) = (ledger.open.as_slice(), seen.operations.last()) else { return None };
        let is_routine = self.resource.kind.rules().lists_running
            && pin.key == operation.key
            && seen.lagging.is_none()
            && seen.history_error.is_none()
            && open.all(|waiter| waiter.follows(operation) && waiter.trouble.is_none());
        LastRead::of(operation, self, due, self.expects_event(seen, ledger)).filter(|_| is_routine)
    }
}
