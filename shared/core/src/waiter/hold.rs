//! The reasons to keep a verdict back for a while.

use std::time::Duration;

use super::select::Subject;
use super::{Pick, Until, Waiter};
use crate::kinds::Seen;
use crate::model::{State, Time, pace};

/// A reason to keep a verdict back, because another operation may yet show and change it.
pub(super) struct Hold {
    pub until: Time,
    /// What the waiter waits for, as progress shows it.
    pub reason: &'static str,
}

impl Waiter {
    /// Every reason not to end yet. `passes` says that the subject did what the waiter asked.
    /// `quiet_since` is when the subject ended, or was first seen to have.
    pub(super) fn holds(
        &self,
        subject: &Subject,
        seen: &Seen,
        passes: bool,
        quiet_since: Time,
        now: Time,
    ) -> Vec<Hold> {
        let (ask, operation) = (&self.ask, &subject.operation);
        if ask.until == Until::Now {
            return Vec::new();
        }
        let hold = |from: Time, usual: Duration, reason| Hold { until: from + ask.quiet_for.unwrap_or(usual), reason };
        let mut holds = Vec::new();
        if let Some(until) = self.earlier_may_show(seen) {
            holds.push(Hold {
                until,
                reason: "checking whether a deleted stack of the same name had an earlier operation",
            });
        }
        // A stale read can hide the last operation of the deploy, so wait for a fresh one.
        if let Some(exit) = ask.command.as_ref().filter(|exit| passes || exit.failure.is_none()) {
            holds.push(hold(exit.at, pace::FRESH_READ, "checking that the command began no later operation"));
        }
        let is_gone_as_asked = ask.awaits_absence() && seen.is_absent();
        let successor_would_count = (self.phase.has_selected() || ask.pick == Pick::Current) && !is_gone_as_asked;
        if let Some(until) = self.successor_may_show(operation, now).filter(|_| successor_would_count) {
            holds.push(Hold { until, reason: "checking that no later operation has begun" });
        }
        // An operation that began before the start of the question is not meant if it also ended before then. A stale
        // read can hide that ending.
        if let Some(start) = ask.threshold().filter(|start| operation.began < *start && !operation.state.is_final()) {
            holds.push(Hold {
                until: start + pace::FRESH_READ,
                reason: "checking that this operation had not already ended before the given time",
            });
        }
        let is_since = matches!(ask.pick, Pick::Since(_));
        if passes && ask.is_for_group() && is_since && self.phase.has_selected() {
            let gap = pace::stack_set_gap(subject.last_took);
            holds.push(hold(quiet_since, gap, "waiting to see whether the same deploy begins another operation"));
        }
        // A look has seen what superseded the delete, and a stale read can hide that again.
        if ask.may_be_replaced(operation) && operation.state == State::Superseded && self.phase.has_selected() {
            holds.push(hold(quiet_since, pace::FRESH_READ, "checking whether the resource was created again"));
        }
        if ask.may_be_replaced(operation) && operation.state == State::Succeeded && self.phase.has_selected() {
            let reason = "waiting to see whether the resource is created again";
            holds.push(hold(quiet_since, pace::REPLACEMENT + pace::FRESH_READ, reason));
            // A script that waits for its delete can take half a minute to notice the end. A release has its own grace.
            if is_since && !ask.is_of_member() {
                holds.push(hold(quiet_since.max(self.began()), ask.grace, reason));
            }
        }
        holds
    }
}
