//! What a look must read so that a waiter can select its operation.

use crate::kinds::Scope;
use crate::model::{SKEW, Time, Verb, pace};
use crate::waiter::{Pick, Until, Waiter};

impl Waiter {
    /// Widens `scope` to cover this waiter. `last_look` is when the last successful look at its resource began.
    pub(crate) fn add_to_scope(&self, scope: &mut Scope, last_look: Option<Time>) {
        let (ask, pins) = (&self.ask, self.phase.pins());
        scope.identities.extend(ask.identity.clone());
        scope.fail_fast |= ask.fail_fast;
        scope.answers_at_once |= ask.until == Until::Now;
        scope.last_failure |= ask.prefers_failure && pins.is_empty();
        scope.seeks_deleted |= self.seeks_deleted() && pins.is_empty();
        // A cheap look shows only that what was running still runs, which cannot end a quiet time.
        scope.selecting |= pins.is_empty() || self.phase.held_until().is_some();
        let report_due = if ask.prefers_failure { Some(Time::EPOCH) } else { ask.deadline };
        scope.report_due = scope.report_due.into_iter().chain(report_due).min();
        // An operation that began before the start of the question may turn out to belong to an earlier deploy.
        let is_certain = pins.iter().any(|pin| Some(pin.began) >= ask.threshold());
        if is_certain && !ask.is_for_group() && !self.may_move_on(last_look) {
            return;
        }
        scope.needs_standing |= ask.allow_unchanged && pins.is_empty();
        scope.latest |= ask.pick == Pick::Current || scope.needs_standing;
        scope.begun_from = scope.begun_from.into_iter().chain(ask.start().map(|start| start - SKEW)).min();
        match &ask.pick {
            Pick::Operation(name) => scope.names.extend([name.clone()]),
            Pick::After { baseline: Some(baseline), .. } => scope.identities.extend(baseline.identifier.clone()),
            _ => {}
        }
    }

    /// Whether, as of the look at `last_look`, a later operation could still replace the pinned one.
    fn may_move_on(&self, last_look: Option<Time>) -> bool {
        let follows_delete = self.progress.as_ref().is_some_and(|progress| progress.operation == Verb::Delete);
        let deploy_ended = match (&self.ask.command, &self.ask.pick) {
            (Some(exit), _) => Some(exit.at),
            (None, Pick::Current | Pick::Since(_)) if !self.ask.is_of_member() => Some(self.began()),
            (None, _) => None,
        };
        let may_be_stale = deploy_ended.is_some_and(|ended| last_look < Some(ended + SKEW + pace::FRESH_READ));
        // A later operation is not judged until the children of the pinned one have ended.
        let awaits_children = self.progress.as_ref().is_some_and(|progress| !progress.details.children.is_empty());
        may_be_stale
            || (awaits_children && deploy_ended.is_some())
            || self.phase.held_until().is_some()
            || (follows_delete && !self.ask.for_delete)
    }
}
