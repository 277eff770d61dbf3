//! Finds the operation that a waiter means among those that a look read. If there is none, finds what else can answer
//! it, such as the resource's absence.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Subject;
use crate::kinds::{Delete, Select};
use crate::track::{Deployment, Pin, Waiter};
use crate::{Nature, Operation, Pick, ReadError, SKEW, Seen, Standing, State, Time, Tolerance, Verb, pace};

/// The most earlier failures that get a warning each. A script can fail many times, and the warnings are stored with
/// the waiter.
const MAX_EARLIER_FAILURES: usize = 10;

impl Waiter {
    /// Selects what to report on. Returns `Ok(None)` if there is nothing yet, and an error if a read that this waiter
    /// needs failed.
    pub(crate) fn select(
        &mut self,
        seen: &Seen,
        stored: &BTreeMap<String, Deployment>,
        absent_for: Option<Duration>,
        now: Time,
    ) -> Result<Option<Subject>, ReadError> {
        if let Some(subject) = self.follow(seen, stored, now).or_else(|| self.absence(seen, absent_for, now)) {
            return Ok(Some(subject));
        }
        match (&self.ask.pick, &seen.history_error) {
            (Pick::Operation(_), Some(error)) => Err(error.clone()),
            _ => self.what_stands(seen, now),
        }
    }

    pub(crate) fn doubts(&self, operation: &Operation) -> bool {
        !self.ran_on && self.ask.may_have_ended_before(operation)
    }

    fn is_earlier(&self, Subject { operation, remembered, .. }: &Subject) -> bool {
        let by_its_times = if !self.ask.is_untimed(operation) {
            self.ask.ended_before(operation)
        } else if remembered.is_some() {
            // This end time may be only when we first saw it finished. The true end can be earlier.
            Some(operation.began) < self.ask.threshold() && operation.ended.is_some_and(|at| self.may_predate(at))
        } else {
            !self.ask.for_delete && matches!(self.ask.pick, Pick::Since(_)) && self.ask.ended_before(operation)
        };
        by_its_times || self.doubts(operation)
    }

    /// Whether a read at `time` could be so stale that it shows the state from before the start of the question.
    fn may_predate(&self, time: Time) -> bool {
        time < self.ask.threshold().unwrap_or(self.grace_from()) + pace::FRESH_READ
    }

    /// Drops a selected operation that turns out to have ended before the start of the question. A stale read had shown
    /// it as running.
    fn unpin_earlier(&mut self, seen: &Seen, stored: &BTreeMap<String, Deployment>, now: Time) {
        let is_fresh = self.ask.threshold().is_some_and(|threshold| now.since(threshold) >= pace::STALENESS);
        let mut kept = Vec::new();
        for pin in self.phase.pins().to_vec() {
            if let Some(subject) = Subject::find(&pin, seen, stored) {
                if self.is_earlier(&subject) {
                    continue;
                }
                let Subject { operation, remembered, .. } = subject;
                let seen_running = remembered.is_none() && !operation.state.is_final() && operation.withheld.is_none();
                self.ran_on |= is_fresh && seen_running;
            }
            kept.push(pin);
        }
        self.phase.select(kept);
    }

    /// Pins the operation that the question selects, so that later looks follow it, and returns its present state.
    fn follow(&mut self, seen: &Seen, stored: &BTreeMap<String, Deployment>, now: Time) -> Option<Subject> {
        self.unpin_earlier(seen, stored, now);
        let mut candidates = self.ask.candidates(&seen.operations);
        // A success that may be from an earlier deploy counts only if no other operation begins within the grace
        // period.
        let last_resort = candidates.last().filter(|_| self.grace_is_over(now)).map(|operation| &operation.key);
        candidates.retain(|operation| !self.doubts(operation) || Some(&operation.key) == last_resort);
        let subject = match self.ask.is_for_group() {
            true => self.follow_group(&candidates, seen, stored)?,
            false => self.follow_one(&candidates, seen, stored)?,
        };
        // Deleting a stack set's instances is only a step towards deleting the set.
        let is_step = self.ask.for_delete && self.ask.rules().delete == Delete::Stepwise;
        if is_step && (subject.operation.is_deletion() || seen.is_absent()) {
            self.phase.select(Vec::new());
            self.restart_grace(subject.operation.ended.unwrap_or(now));
            return None;
        }
        Some(subject)
    }

    fn follow_group(
        &mut self,
        candidates: &[&Operation],
        seen: &Seen,
        stored: &BTreeMap<String, Deployment>,
    ) -> Option<Subject> {
        let new = candidates.iter().filter(|operation| self.ask.matches(operation) && !self.follows(operation));
        let new: Vec<Pin> = new.map(|operation| Pin::on(operation)).collect();
        if !new.is_empty() {
            self.phase.end_quiet();
        }
        let mut pins = [self.phase.pins(), &new].concat();
        pins.sort_by_key(|pin| pin.began);
        self.phase.select(pins);
        Subject::together(self.phase.pins().iter().map(|pin| Subject::find(pin, seen, stored)).collect::<Option<_>>()?)
    }

    fn follow_one(
        &mut self,
        candidates: &[&Operation],
        seen: &Seen,
        stored: &BTreeMap<String, Deployment>,
    ) -> Option<Subject> {
        let first = match self.phase.pins().first() {
            Some(pin) => Subject::find(pin, seen, stored)?,
            None => self.ask.choose(candidates, seen.is_absent())?.clone().into(),
        };
        let subject = self.last_in_turn(first, candidates);
        // A newer operation may be about to appear: one that is running now, or the create that follows a delete.
        let could_give_way = match self.ask.pick {
            Pick::Current => !self.phase.has_selected(),
            // An operation that began well after the command exited is somebody else's, so `run` does not wait for it.
            Pick::After { .. } => {
                self.ask.command.as_ref().is_none_or(|exit| seen.lagging_from <= Some(exit.at + SKEW))
            }
            Pick::Since(_) | Pick::Operation(_) => self.ask.may_be_replaced(&subject.operation),
        };
        if subject.operation.state.is_final() && seen.lagging.is_some() && could_give_way {
            return None;
        }
        // If one read of a look is stale, an operation that has ended can seem to be running, when really a new one is.
        // Pinning the ended one would answer the waiter with its stored verdict.
        let Operation { key, state, .. } = &subject.operation;
        let is_outdated = !state.is_final() && stored.get(key).is_some_and(|stored| stored.report.state.is_final());
        let is_sure = self.earlier_may_show(seen).is_none() && !(is_outdated && self.ask.pick == Pick::Current);
        if is_sure && !self.follows(&subject.operation) {
            self.phase.select(vec![Pin::on(&subject.operation)]);
        }
        Some(subject)
    }

    /// Until when an operation may still appear that is older than the visible ones, and that `--since` would select
    /// first.
    pub(crate) fn earlier_may_show(&self, seen: &Seen) -> Option<Time> {
        seen.earlier_may_show.filter(|_| !self.phase.has_selected() && matches!(self.ask.pick, Pick::Since(_)))
    }

    /// Moves from `subject` to each later operation that replaces it, and warns of each failure that it passes.
    fn last_in_turn(&mut self, mut subject: Subject, candidates: &[&Operation]) -> Subject {
        let fits = |operation: &&&Operation| !self.ask.for_delete || operation.verb == Verb::Delete;
        let meant: Vec<&Operation> =
            candidates.iter().filter(fits).copied().filter(|op| self.ask.matches(op)).collect();
        let Operation { key, began, .. } = &subject.operation;
        let passed = match meant.iter().position(|operation| operation.key == *key) {
            Some(position) => position + 1,
            None => meant.partition_point(|operation| operation.began <= *began),
        };
        for &later in meant.iter().skip(passed) {
            if !self.ask.gives_way(&subject.operation, later) {
                break;
            }
            let passed = std::mem::replace(&mut subject, later.clone().into()).operation;
            if passed.state != State::Succeeded && self.ask.warnings.len() < MAX_EARLIER_FAILURES {
                let cause = passed.details.causes.first().map(|cause| format!(": {cause}"));
                let how = if passed.state == State::Failed { "failed" } else { "was not seen to succeed" };
                let warning =
                    format!("an earlier {} of the same deploy {how}{}", passed.verb, cause.unwrap_or_default());
                if !self.ask.warnings.contains(&warning) {
                    self.ask.warnings.push(warning);
                }
            }
        }
        // A command that fails often deletes what it made. The failure before that delete is what the user needs to
        // see.
        let cleaned_up = self.ask.command_failed() && subject.operation.state == State::Succeeded;
        let failure =
            meant.into_iter().rfind(|op| cleaned_up && op.state == State::Failed && op.began < subject.operation.began);
        failure.map_or(subject, |failure| failure.clone().into())
    }

    /// Answers `--for delete` when there is no operation to follow and the resource is gone.
    fn absence(&self, seen: &Seen, absent_for: Option<Duration>, now: Time) -> Option<Subject> {
        let deleted_by_command = self.ask.saw_it_before() && self.grace_is_over(now) && seen.lagging.is_none();
        let confirmed = absent_for? >= pace::SPACING && !self.may_predate(now);
        if !confirmed || !(self.ask.awaits_absence() || deleted_by_command) {
            return None;
        }
        let mut gone = Operation {
            key: "absent".into(),
            verb: Verb::Delete,
            state: State::Succeeded,
            summary: "the resource does not exist".into(),
            began: self.ask.start().unwrap_or(self.grace_from()),
            ..Operation::default()
        };
        if !self.seen_present && !self.ask.saw_it_before() {
            gone.details
                .warn("the resource was already absent at the first read, so check the name, account and region");
            seen.presence.warning().into_iter().for_each(|warning| gone.details.warn(warning));
        }
        Some(gone.into())
    }

    /// Answers `--allow-unchanged`: once the grace period is over, judges the resource as it is now.
    fn what_stands(&mut self, seen: &Seen, now: Time) -> Result<Option<Subject>, ReadError> {
        let grace_is_over = self.grace_is_over(now) && seen.lagging.is_none();
        let ask = &self.ask;
        if !grace_is_over || !ask.allow_unchanged || ask.for_delete || seen.is_absent() || self.only_change_set(seen) {
            return Ok(None);
        }
        let latest = ask.candidates(&seen.operations).pop();
        // If the question names a stack set by its id and that set has no operation, the verdict on the set that has
        // the name now does not apply.
        let standing =
            if ask.identity.is_none() || latest.is_some() { seen.standing.clone() } else { Standing::AsLatest };
        let could_pass = latest.is_none_or(|latest| match latest.state {
            State::Succeeded => true,
            State::PartiallyFailed => ask.tolerance != Tolerance::default(),
            _ => false,
        });
        Ok(match (standing, latest) {
            (_, Some(latest)) if latest.is_deletion() && ask.rules().delete != Delete::Stepwise => None,
            (Standing::Unknown(error), _) if could_pass => return Err(error),
            (Standing::Judged(standing), _) => Some((*standing).into()),
            (_, Some(latest)) if latest.state == State::Succeeded => Some(latest.unchanged().into()),
            (_, latest) => {
                // A stack set's latest operation is not pinned, because once it has ended all the set's instances must
                // be judged too.
                let pin = latest.filter(|_| ask.rules().select != Select::Grouped).map(Pin::on);
                self.phase.select([self.phase.pins(), pin.as_slice()].concat());
                latest.cloned().map(Subject::from)
            }
        })
    }

    /// Whether `run`'s command left a new stack with nothing but a change set.
    pub(crate) fn only_change_set(&self, seen: &Seen) -> bool {
        self.ask.command.is_some() && seen.operations.last().is_some_and(|last| last.nature == Nature::NotBegun)
    }
}
