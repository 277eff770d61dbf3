//! The circumstances of one look, and what they mean for the pause before the next.

use super::crowd::LastRead;
use super::{Ledger, Waiter};
use crate::kinds::EndEvent;
use crate::pace::Situation;
use crate::{Hints, Operation, Resource, Scope, Seen, Time, Verb};

/// The circumstances of one look.
#[derive(Clone, Debug)]
pub struct Look {
    /// The resource that was read.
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
    pub stirred: Time,
    /// Which operations it had to read.
    pub scope: Scope,
}

impl Look {
    pub(super) fn situation(&self, ledger: &Ledger, waiters: &[Waiter]) -> Situation {
        Situation {
            calm: self.began.since(self.stirred),
            awaited: waiters.iter().any(|waiter| waiter.answer.is_none()),
            calls: self.calls,
            is_stack_set: self.resource.kind.rules().slow_polls,
            early: ledger.near_usual_end.map(|near| near.since(self.ended)).unwrap_or_default(),
            ..Situation::default()
        }
    }

    /// Whether an event will announce the end of everything that `seen` shows running.
    pub(super) fn expects_event(&self, seen: &Seen, ledger: &Ledger) -> bool {
        let sends_events = |operation: &Operation| {
            operation.disagreement.is_none()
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
        ledger.pushed && running.peek().is_some() && running.all(sends_events)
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
