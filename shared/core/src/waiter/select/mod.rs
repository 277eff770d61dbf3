//! Which operation a question means, and what a look must read to find it.
//!
//! This file holds the rules that depend on the question alone. `follow` applies them to each look of a waiter,
//! `later` says when a later operation is judged instead, `absence` answers without an operation,
//! `subject` is what they give, and `scope` tells the reader what the next look needs.

mod absence;
mod follow;
mod later;
mod scope;
mod subject;

pub(crate) use absence::Absence;
pub(crate) use subject::Subject;

use super::{Ask, Baseline, Deciding, Pick};
use crate::kinds::{Delete, History, Select};
use crate::model::{Nature, Operation, SKEW, State, Time, Verb, pace};

impl Ask {
    /// Whether the question is answered by the resource being absent. That never holds for a request, because an
    /// unknown token says nothing about the resource.
    pub(crate) fn awaits_absence(&self) -> bool {
        self.for_delete && self.rules().delete != Delete::OfAnother
    }

    /// Whether the resource existed before `run`'s command, so that its absence means the command deleted it.
    pub(crate) fn saw_it_before(&self) -> bool {
        let Pick::After { baseline: Some(baseline), .. } = &self.pick else { return false };
        // A stack set's delete operation removes only instances, so the set cannot have gone because of an earlier one.
        self.rules().delete == Delete::Stepwise || (!baseline.deleting && self.rules().delete.removes_target())
    }

    /// Whether the question is about a group of operations. One deploy can make several on a stack set.
    pub(crate) fn is_for_group(&self) -> bool {
        self.rules().select == Select::Grouped && self.start().is_some() && !self.for_delete
    }

    /// Whether a release asks the question, about one operation of one of its members.
    pub(crate) fn is_of_member(&self) -> bool {
        self.deciding == Deciding::First
    }

    /// The operations that the question could mean, oldest first.
    pub(crate) fn candidates<'a>(&self, operations: &'a [Operation]) -> Vec<&'a Operation> {
        let candidate = |operation: &&Operation| {
            (operation.nature != Nature::Rollback || self.for_delete)
                // `run`'s command has exited, so it will not execute a change set that it only made.
                && (operation.nature != Nature::NotBegun || self.command.is_none())
                && (self.identity.is_none() || operation.details.identifier == self.identity)
        };
        // Two operations can carry the same start time. Only their order then says which came before `run`'s command.
        let baseline = operations.iter().position(|operation| self.is_baseline(operation));
        operations.iter().skip(baseline.unwrap_or(0)).filter(candidate).collect()
    }

    /// Whether `operation` is the one that `run` found before it started its command.
    fn is_baseline(&self, operation: &Operation) -> bool {
        let Pick::After { baseline: Some(baseline), .. } = &self.pick else { return false };
        self.resource.deployment_id(&operation.key) == baseline.id
    }

    /// The start of the question. An operation that had ended by then is not meant, even if it began within the
    /// allowance for clock skew.
    pub(crate) fn threshold(&self) -> Option<Time> {
        match self.pick {
            _ if self.rules().select == Select::Always => None,
            Pick::Since(start) => Some(start),
            Pick::After { started, .. } => Some(started - pace::CLOCK_ERROR),
            Pick::Current | Pick::Operation(_) => None,
        }
    }

    /// Whether `operation` ended before the start of the question. An ending that is still being confirmed counts.
    pub(crate) fn ended_before(&self, operation: &Operation) -> bool {
        operation.apparent_end().zip(self.threshold()).is_some_and(|(end, threshold)| end < threshold)
    }

    pub(crate) fn may_have_ended_before(&self, operation: &Operation) -> bool {
        operation.undated_success && !self.for_delete && Some(operation.began) < self.threshold()
    }

    /// Whether the operation's start time is unreliable. A pack that is being deleted may still show the times of its
    /// last Put.
    pub(crate) fn is_untimed(&self, operation: &Operation) -> bool {
        self.rules().delete == Delete::UntimedAbsence && operation.verb == Verb::Delete
    }

    pub(crate) fn matches(&self, operation: &Operation) -> bool {
        let began_by = |start: Time| operation.began >= start - SKEW;
        let untimed = self.is_untimed(operation);
        let deleting = untimed && !operation.state.is_final();
        match &self.pick {
            // A request token names exactly one operation, so its times do not matter.
            _ if self.rules().select == Select::Always => true,
            Pick::Current => true,
            Pick::Operation(id) => operation.names.contains(id),
            Pick::Since(start) => {
                let reaches = deleting || (untimed && operation.ended().is_some());
                (began_by(*start) || (reaches && self.for_delete)) && !self.ended_before(operation)
            }
            Pick::After { started, baseline } => {
                let is_later = |baseline: &Baseline| {
                    // A delete without a time is dated by a look. If that read was stale, the next create is older.
                    let may_be_misdated = baseline.deleting && self.rules().delete == Delete::UntimedAbsence;
                    let is_new_create = operation.verb == Verb::Create && Some(operation.began) >= self.threshold();
                    (operation.began >= baseline.began || (may_be_misdated && is_new_create))
                        && !self.is_baseline(operation)
                };
                (began_by(*started)
                    || deleting
                    || operation.verb == Verb::Delete && operation.ended() >= Some(*started))
                    && !self.ended_before(operation)
                    && (baseline.as_ref().is_none_or(is_later) || (deleting && self.for_delete))
            }
        }
    }

    /// The first operation that the question means, if it is visible yet. A later one may be judged in
    /// its place.
    pub(crate) fn choose<'a>(&self, candidates: &[&'a Operation], absent: bool) -> Option<&'a Operation> {
        let latest = *candidates.last()?;
        let fits = |operation: &&Operation| !self.for_delete || operation.verb == Verb::Delete;
        let mut matching = candidates.iter().copied().filter(|operation| self.matches(operation)).filter(fits);
        match self.pick {
            Pick::Current => {
                // If the resource is absent, finished operations belong to a deleted stack with the same name, and not
                // to the one that is about to be created.
                let finished = (!absent || self.for_delete || self.identity.is_some()).then_some(latest);
                let is_running = |operation: &&Operation| {
                    let may_be_earlier = absent && self.rules().history != History::LatestOnly && finished.is_none();
                    !operation.state.is_final()
                        && (!operation.is_unconfirmed() || (operation.key == latest.key && !may_be_earlier))
                };
                let running = candidates.iter().copied().rfind(is_running);
                let failure = candidates.iter().copied().rfind(|op| self.prefers_failure && op.state.is_failure());
                // A change set that nobody has executed explains nothing.
                let running = running.filter(|running| failure.is_none() || running.nature != Nature::NotBegun);
                running.or(failure).or(finished).filter(fits)
            }
            Pick::Operation(_) => matching.next_back(),
            // The provider has no command, and so no exit time. Without that, a later success cannot be shown to be
            // its own.
            Pick::After { .. } if self.command.is_none() => {
                matching.clone().find(|op| op.state != State::Succeeded).or(matching.next_back())
            }
            Pick::Since(_) | Pick::After { .. } => matching.next(),
        }
    }

    /// Whether the first operation is reported if it and all that followed it succeeded. That is so under an exact time.
    fn reports_first(&self) -> bool {
        matches!(self.pick, Pick::Since(_)) && self.deciding == Deciding::FirstFailure
    }

    pub(crate) fn command_failed(&self) -> bool {
        self.command.as_ref().is_some_and(|command| command.failure.is_some())
    }

    /// Whether this delete may be the first half of a replacement, which a create will follow. A target that is an id
    /// cannot be replaced.
    pub(crate) fn may_be_replaced(&self, operation: &Operation) -> bool {
        let ended = operation.verb == Verb::Delete && matches!(operation.state, State::Succeeded | State::Superseded);
        self.rules().delete.removes_target()
            && ended
            && self.start().is_some()
            && !self.for_delete
            && self.identity.is_none()
            && !self.command_failed()
    }
}
