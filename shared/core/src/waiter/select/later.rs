//! One deploy can be several operations. These rules say when a later one is judged in place of the one that was chosen.
//!
//! An operation that begins after `run`'s command has exited can turn a success into a failure, but never the reverse.

use super::Subject;
use crate::kinds::{NamedBy, Select};
use crate::model::{Operation, SKEW, State, Time, Verb, Warning, pace};
use crate::waiter::{CommandExit, Deciding, Pick, Until, Waiter};

/// The most earlier failures that get a warning each. A script can fail many times, and the warnings are stored with
/// the waiter.
const MAX_EARLIER_FAILURES: usize = 10;

/// Whether a child of `earlier` has failed on a resource that `later` does not deploy again. A stack believes that the
/// child succeeded, so its next update does not retry it.
pub(super) fn has_children_left(earlier: &Operation, later: &Operation) -> bool {
    let has_deployed = later.state.is_final() && later.verb != Verb::Delete;
    let is_redeployed = |id: &String| has_deployed && later.children.iter().any(|child| child.id == *id);
    !earlier.failed_children.iter().all(is_redeployed)
}

impl Waiter {
    /// Whether the question has no selector, and `operation` ended so long before it that an earlier deploy made it.
    pub(crate) fn is_from_earlier_deploy(&self, operation: &Operation) -> bool {
        let ask = &self.ask;
        let ended = operation.ended().filter(|_| !operation.undated_success).unwrap_or(operation.began);
        let is_old = operation.state.is_final() && !self.ran_on && self.began().since(ended) > pace::EARLIER_DEPLOY;
        let is_gone = operation.is_successful_delete() && ask.rules().delete.removes_target();
        ask.pick == Pick::Current && self.may_see_stale_read() && !ask.for_delete && is_old && !is_gone
    }

    /// Whether a stale read could make the wait end on an earlier deploy. A name that AWS chose had no earlier deploy.
    pub(crate) fn may_see_stale_read(&self) -> bool {
        self.ask.until != Until::Now && self.ask.resource.kind.spec().naming.named_by == NamedBy::User
    }

    /// Whether `operation` is known not to be the user's deploy, so that another gets the whole grace to begin.
    fn awaits_another(&self, operation: &Operation) -> bool {
        let (ask, keys) = (&self.ask, [operation.key.clone(), operation.unchanged_key()]);
        let is_previous = keys.iter().any(|key| Some(ask.resource.deployment_id(key)) == ask.previous);
        let could_pass = matches!(operation.state, State::Succeeded | State::PartiallyFailed);
        is_previous || (ask.require_change && could_pass && self.is_from_earlier_deploy(operation))
    }

    /// For a wait without a command: the latest time at which an operation can begin and be judged in place of `earlier`.
    /// That is the start of the wait, because what begins later is somebody else's.
    fn successor_begins_by(&self, earlier: &Operation) -> Option<Time> {
        let start = self.began() + pace::CLOCK_ERROR;
        let has_failed = earlier.state != State::Succeeded && !self.ask.is_for_group();
        match (&self.ask.pick, self.ask.deciding) {
            (Pick::Operation(_) | Pick::After { .. }, _) | (Pick::Since(_), Deciding::First) => None,
            (Pick::Current, _) if !self.may_see_stale_read() => None,
            _ if self.awaits_another(earlier) => Some(start.max(self.grace_from() + self.ask.grace)),
            (Pick::Since(_), Deciding::FirstFailure) if has_failed => None,
            // Without a selector, nothing says that an operation which had already ended is the user's.
            (Pick::Current, _) if earlier.ended() <= Some(start) => Some(self.began() + pace::FRESH_READ),
            (Pick::Current | Pick::Since(_), _) => Some(start),
        }
    }

    /// For a wait without a command: until when a read may fail to show an operation that is judged in place of this one.
    pub(crate) fn successor_may_show(&self, operation: &Operation, now: Time) -> Option<Time> {
        // A certificate has a name that AWS chose, but a time can still cover its issuance and a later operation.
        let covers_several = matches!(self.ask.pick, Pick::Since(_))
            && self.ask.until != Until::Now
            && self.ask.rules().select != Select::Always
            && operation.state.is_final();
        let begins_by = self.successor_begins_by(operation).filter(|_| self.may_see_stale_read() || covers_several)?;
        // Where AWS gives no end time, the operation has that of the read.
        let may_have_ended =
            operation.own_end.or(operation.ended()).is_none_or(|ended| ended <= begins_by || ended >= now);
        may_have_ended.then(|| begins_by.max(self.began() + self.ask.quiet_for.unwrap_or(pace::FRESH_READ)))
    }

    /// The time by which a retry of a stack set's instance must have begun to make up for its failure.
    pub(super) fn retries_begin_by(&self) -> Time {
        self.ask.command.as_ref().map_or(self.began() + pace::CLOCK_ERROR, |exit| exit.at)
    }

    /// The last operation of `run`'s command decides. One that began just after the command exited may be the command's,
    /// because of clock skew, or somebody else's. So it can turn a success into a failure, but not the reverse.
    fn is_of_command(&self, earlier: &Operation, later: &Operation, exit: &CommandExit) -> bool {
        // AWS gives no start time for these, so they may have begun as early as the operation before them.
        let is_undated = later.verb == Verb::Renew || self.ask.is_undated_delete(later);
        match earlier.state {
            State::Succeeded => (if is_undated { earlier.began } else { later.began }) <= exit.at + SKEW,
            // The delete may be the rollback of a create whose failure cannot be read.
            State::Superseded if earlier.verb == Verb::Create && later.verb == Verb::Delete => false,
            // A failed renewal is dated by its end, so it is the command's if the operation before it is.
            _ if later.verb == Verb::Renew && later.state == State::Failed => earlier.began <= exit.at,
            _ => later.began <= exit.at,
        }
    }

    /// Whether `later` creates the resource again after the delete that `subject` is.
    fn is_replacement(&self, subject: &Subject, later: &Operation) -> bool {
        let delete = &subject.operation;
        // A delete whose end we did not see may have failed. Only a new resource after it shows that it succeeded.
        let is_new = later.raw_status.as_deref().is_some_and(|status| status.starts_with("CREATE_"))
            || later.details.identifier != delete.details.identifier;
        // A command that has failed, cleaned up and exited is not saved by somebody else's create.
        let ended_in_failure = subject.instead.is_some() && self.ask.command.is_some();
        self.ask.may_be_replaced(delete) && (delete.state == State::Succeeded || is_new) && !ended_in_failure
    }

    /// Whether moving from `subject` to `later` would lose a child that is running or cannot be read, or the second of two
    /// operations whose children have failed. A subject can carry only one.
    fn has_open_children(&self, Subject { operation, instead, .. }: &Subject, later: &Operation) -> bool {
        let has_two_failures = instead.as_ref().is_some_and(|instead| {
            has_children_left(&instead.operation, operation) && has_children_left(operation, later)
        });
        let is_open = operation.awaits_children() || operation.lacks_reads() || has_two_failures;
        is_open && later.verb != Verb::Delete
    }

    fn is_judged_instead(&self, subject: &Subject, later: &Operation) -> bool {
        let earlier = &subject.operation;
        let is_same_deploy = match &self.ask.command {
            // A later operation says nothing of the children of this one, so those must end first.
            Some(_) if self.has_open_children(subject, later) => false,
            Some(exit) => self.is_of_command(earlier, later, exit),
            // A stack set's operations can run side by side, and without a selector the running one is meant.
            None if self.ask.pick == Pick::Current && !earlier.state.is_final() && !earlier.awaits_children() => false,
            None if self.ask.reports_first() && self.has_open_children(subject, later) => false,
            None => Some(later.began) <= self.successor_begins_by(earlier),
        };
        is_same_deploy || self.is_replacement(subject, later)
    }

    /// Which earlier operation to report if `later`, which follows `passed`, succeeds.
    fn reported_instead(&self, mut passed: Subject, later: &Operation) -> Option<Box<Subject>> {
        let (ask, before) = (&self.ask, passed.instead.take());
        let failure_before = before.clone().filter(|before| before.operation.state != State::Succeeded);
        let Operation { state, verb, .. } = passed.operation;
        // A command that fails often undoes what it did. The failure before that is what the user needs to see.
        if ask.command_failed() {
            return (state == State::Failed).then(|| passed.into()).or(failure_before);
        }
        match (verb, later.verb) {
            // A delete makes up for no failure, unless the user asked for the delete.
            (Verb::Delete, Verb::Delete) => failure_before,
            (_, Verb::Delete) if ask.start().is_some() && state != State::Succeeded => Some(passed.into()),
            (Verb::Delete, _) => None,
            _ if ask.command.is_some() => {
                let is_left = |each: &Subject| has_children_left(&each.operation, later);
                let before =
                    before.filter(|before| is_left(before) && has_children_left(&before.operation, &passed.operation));
                before.or_else(|| is_left(&passed).then(|| passed.into()))
            }
            _ if ask.reports_first() => before.or_else(|| Some(passed.into())),
            _ => None,
        }
    }

    /// The operations that came after `subject`, among those that the question means.
    fn after<'a>(&self, subject: &Subject, candidates: &[&'a Operation]) -> Vec<&'a Operation> {
        let Operation { key, began, .. } = &subject.operation;
        let is_meant =
            |each: &&Operation| self.ask.matches(each) && (!self.ask.for_delete || each.verb == Verb::Delete);
        let mut meant: Vec<&Operation> = candidates.iter().copied().filter(is_meant).collect();
        // Such a delete is dated by the look that first saw it. If that read was stale, the next create is older.
        let may_be_misdated =
            self.ask.is_undated_delete(&subject.operation) && subject.operation.is_successful_delete();
        let is_later = |each: &&Operation| {
            each.began > *began
                || (may_be_misdated && each.verb == Verb::Create && each.began + pace::FRESH_READ > *began)
        };
        match meant.iter().position(|each| each.key == *key) {
            Some(position) => meant.split_off(position + 1),
            None => meant.into_iter().filter(is_later).collect(),
        }
    }

    /// Moves from `subject` to each later operation that is judged in its place, and warns of each failure that it passes.
    pub(super) fn last_of_deploy(&mut self, mut subject: Subject, candidates: &[&Operation]) -> Subject {
        for later in self.after(&subject, candidates) {
            if !self.is_judged_instead(&subject, later) {
                break;
            }
            self.warn_of_failure(&subject.operation);
            subject = Subject { instead: self.reported_instead(subject, later), ..later.clone().into() };
        }
        subject
    }

    fn warn_of_failure(&mut self, passed: &Operation) {
        // Under an age, or without a selector, the earlier operation is more likely that of an earlier deploy.
        let is_same_deploy = self.ask.command.is_some() || passed.verb == Verb::Delete;
        if passed.state != State::Succeeded && is_same_deploy && self.ask.warnings.len() < MAX_EARLIER_FAILURES {
            let warning = Warning::earlier_failure(passed);
            if !self.ask.warnings.contains(&warning) {
                self.ask.warnings.push(warning);
            }
        }
    }
}
