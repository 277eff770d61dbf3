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

    /// Whether `operation` is a success that AWS does not date, and that began before the start of the question.
    pub(crate) fn may_have_ended_before(&self, operation: &Operation) -> bool {
        operation.undated_success && !self.for_delete && Some(operation.began) < self.threshold()
    }

    /// Whether the operation is a delete whose start time cannot be trusted. A pack that is being deleted, for example,
    /// may still show the times of its last Put.
    pub(crate) fn is_undated_delete(&self, operation: &Operation) -> bool {
        self.rules().delete == Delete::UntimedAbsence && operation.verb == Verb::Delete
    }

    fn is_running_undated_delete(&self, operation: &Operation) -> bool {
        self.is_undated_delete(operation) && !operation.state.is_final()
    }

    /// Whether the question's selector covers `operation`.
    pub(crate) fn matches(&self, operation: &Operation) -> bool {
        // A target such as a request token names exactly one operation, so its times do not matter.
        if self.rules().select == Select::Always {
            return true;
        }
        match &self.pick {
            Pick::Current => true,
            Pick::Operation(id) => operation.names.contains(id),
            Pick::Since(_) | Pick::After { .. } if self.ended_before(operation) => false,
            Pick::Since(start) => self.may_have_begun_since(operation, *start),
            Pick::After { started, baseline } => {
                let is_new = baseline.as_ref().is_none_or(|baseline| self.comes_after(operation, baseline));
                is_new && self.may_be_of_command(operation, *started)
            }
        }
    }

    /// The rule of `--since`.
    fn may_have_begun_since(&self, operation: &Operation, start: Time) -> bool {
        if operation.began >= start - SKEW {
            return true;
        }
        // A wait for a delete also takes one that AWS does not date, unless it is over and nothing says since when.
        let is_over_for_unknown_time = operation.state.is_final() && operation.ended().is_none();
        self.for_delete && self.is_undated_delete(operation) && !is_over_for_unknown_time
    }

    /// The rule of `run`, whose command was `started` then. A delete can show an older start time than its real one, so
    /// it also counts if it ran at any moment since.
    fn may_be_of_command(&self, operation: &Operation, started: Time) -> bool {
        let is_recent_delete = operation.verb == Verb::Delete && operation.ended() >= Some(started);
        operation.began >= started - SKEW || is_recent_delete || self.is_running_undated_delete(operation)
    }

    /// Whether `operation` is newer than the one that `run` found before its command.
    fn comes_after(&self, operation: &Operation, baseline: &Baseline) -> bool {
        // The delete that the user wants counts, even if it was running already.
        if self.for_delete && self.is_running_undated_delete(operation) {
            return true;
        }
        // An undated delete has the time of the look that saw it. If that read was stale, the next create is older.
        let baseline_is_undated = baseline.deleting && self.rules().delete == Delete::UntimedAbsence;
        let is_new_create = operation.verb == Verb::Create && Some(operation.began) >= self.threshold();
        let is_later = operation.began >= baseline.began || (baseline_is_undated && is_new_create);
        is_later && !self.is_baseline(operation)
    }

    /// The first operation that the question means, if it is visible yet. A later one may be judged in
    /// its place.
    pub(crate) fn choose<'a>(&self, candidates: &[&'a Operation], absent: bool) -> Option<&'a Operation> {
        let fits = |operation: &&Operation| !self.for_delete || operation.verb == Verb::Delete;
        let mut matching = candidates.iter().copied().filter(|operation| self.matches(operation)).filter(fits);
        match self.pick {
            Pick::Current => self.running_or_latest(candidates, absent).filter(fits),
            Pick::Operation(_) => matching.next_back(),
            // The provider has no command, and so no exit time. Without that, a later success cannot be shown to be
            // its own.
            Pick::After { .. } if self.command.is_none() => {
                matching.clone().find(|op| op.state != State::Succeeded).or(matching.next_back())
            }
            Pick::Since(_) | Pick::After { .. } => matching.next(),
        }
    }

    /// The operation that a question without a selector means.
    fn running_or_latest<'a>(&self, candidates: &[&'a Operation], absent: bool) -> Option<&'a Operation> {
        let latest = *candidates.last()?;
        // If the resource is absent, the operations that show belong to a deleted stack with the same name, and not to
        // the one that is about to be created.
        let is_of_earlier_resource = absent && !self.for_delete && self.identity.is_none();
        let may_await_confirmation = !is_of_earlier_resource || self.rules().history == History::LatestOnly;
        // The next operation can begin while the children of the one before still run.
        let is_running = |operation: &&Operation| match operation.is_unconfirmed() || operation.awaits_children() {
            true => operation.key == latest.key && may_await_confirmation,
            false => !operation.state.is_final(),
        };
        let running = candidates.iter().copied().rfind(is_running);
        let failure = candidates.iter().copied().rfind(|each| self.prefers_failure && each.state.is_failure());
        // For `why`, a change set that nobody has executed explains less than a failure does.
        let running = running.filter(|running| failure.is_none() || running.nature != Nature::NotBegun);
        running.or(failure).or((!is_of_earlier_resource).then_some(latest))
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
