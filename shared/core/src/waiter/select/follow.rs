//! Finds the operation that a waiter means among those that a look read. If there is none, finds what else can answer
//! it, such as the resource's absence.

use std::collections::BTreeMap;

use super::later::has_children_left;
use super::{Absence, Subject};
use crate::kinds::{Delete, Seen, Select, Standing};
use crate::model::{Deployment, Nature, Operation, Pin, ReadError, SKEW, State, Time, Verb, pace};
use crate::waiter::{Deciding, Pick, Tolerance, Waiter};

impl Waiter {
    /// Selects what to report on. Returns `Ok(None)` if there is nothing yet, and an error if a read that this waiter
    /// needs failed.
    pub(crate) fn select(
        &mut self,
        seen: &Seen,
        stored: &BTreeMap<String, Deployment>,
        absence: Option<Absence>,
        now: Time,
    ) -> Result<Option<Subject>, ReadError> {
        if let Some(mut subject) = self.follow(seen, stored, now) {
            let operation = &subject.operation;
            if operation.state == State::Succeeded && self.is_from_earlier_deploy(operation) {
                let standing = match &seen.standing {
                    Standing::AsLatest => operation.unchanged(),
                    Standing::Judged(standing) => (**standing).clone(),
                    Standing::Unknown(error) => return Err(error.clone()),
                };
                subject.instead = Some(Box::new(standing.into()));
            }
            return Ok(Some(subject));
        }
        if let Some(subject) = absence.and_then(|absence| self.absence(seen, absence, now)) {
            return Ok(Some(subject));
        }
        // Only the history has an operation's id, and says whether one that began just before the start had ended by then.
        let is_undated =
            seen.operations.last().is_some_and(|last| self.ask.matches(last) && self.may_be_old_success(last));
        // A denial will last, and then `--allow-unchanged` can judge the resource as it is.
        let can_do_without = |error: &ReadError| self.ask.allow_unchanged && !error.fault.is_temporary();
        match &seen.history_error {
            Some(error) if matches!(self.ask.pick, Pick::Operation(_)) => Err(error.clone()),
            Some(error) if is_undated && self.grace_is_over(now) && !can_do_without(error) => Err(error.clone()),
            _ => self.what_stands(seen, now),
        }
    }

    /// Whether `operation` is a success that may have ended before the start of the question. It is never selected.
    fn may_be_old_success(&self, operation: &Operation) -> bool {
        !self.ran_on && self.ask.may_have_ended_before(operation)
    }

    /// Whether a selected operation turns out to have ended before the start of the question.
    fn is_earlier(&self, Subject { operation, remembered, .. }: &Subject) -> bool {
        let by_its_times = if !self.ask.is_undated_delete(operation) {
            self.ask.ended_before(operation)
        } else if remembered.is_some() {
            // This end time may be only when we first saw it finished. The true end can be earlier.
            Some(operation.began) < self.ask.threshold() && operation.ended().is_some_and(|at| self.may_predate(at))
        } else {
            !self.ask.for_delete && matches!(self.ask.pick, Pick::Since(_)) && self.ask.ended_before(operation)
        };
        by_its_times || self.may_be_old_success(operation)
    }

    /// Whether a read at `time` could be so stale that it shows the state from before the start of the question.
    pub(super) fn may_predate(&self, time: Time) -> bool {
        time < self.ask.threshold().unwrap_or(self.grace_from()) + pace::FRESH_READ
    }

    /// Drops a selected operation that turns out to have ended before the start of the question. A stale read had shown
    /// it as running.
    fn unpin_earlier(&mut self, seen: &Seen, stored: &BTreeMap<String, Deployment>, now: Time) {
        let mut kept = Vec::new();
        for pin in self.phase.pins().to_vec() {
            if let Some(subject) = Subject::find(&pin, seen, stored) {
                if self.is_earlier(&subject) {
                    continue;
                }
                let Subject { operation, remembered, .. } = subject;
                let seen_running =
                    remembered.is_none() && !operation.state.is_final() && operation.apparent_end().is_none();
                // A delete without a time is dated by a look, so it can seem to have begun just before the start.
                let staleness = if self.ask.is_undated_delete(&operation) { pace::FRESH_READ } else { pace::STALENESS };
                let is_fresh = self.ask.threshold().is_some_and(|threshold| now.since(threshold) >= staleness);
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
        candidates.retain(|operation| !self.may_be_old_success(operation));
        // An age can hold the delete of an earlier resource, which says nothing of the one that was created after it.
        if self.ask.for_delete && self.ask.deciding == Deciding::Last {
            let deployed = candidates.iter().rposition(|each| each.verb != Verb::Delete && each.began <= self.began());
            candidates.drain(..deployed.unwrap_or(0));
        }
        let subject = match self.ask.is_for_group() {
            true => self.follow_group(&candidates, seen, stored)?,
            false => self.follow_one(&candidates, seen, stored, now)?,
        };
        // Deleting a stack set's instances is only a step towards deleting the set.
        let is_step = self.ask.for_delete && self.ask.rules().delete == Delete::Stepwise;
        if is_step && (subject.operation.is_successful_delete() || seen.is_absent()) {
            self.phase.select(Vec::new());
            self.restart_grace(subject.operation.ended().unwrap_or(now));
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
        let subjects = self.phase.pins().iter().map(|pin| Subject::find(pin, seen, stored));
        Subject::together(subjects.collect::<Option<_>>()?, self.retries_begin_by())
    }

    fn follow_one(
        &mut self,
        candidates: &[&Operation],
        seen: &Seen,
        stored: &BTreeMap<String, Deployment>,
        now: Time,
    ) -> Option<Subject> {
        let subject = self.last_of_deploy(self.pinned_or_chosen(candidates, seen, stored)?, candidates);
        let operation = &subject.operation;
        if operation.state.is_final() && self.lag_may_hide_successor(operation, seen, now) {
            return None;
        }
        // If one read of a look is stale, an operation that has ended can seem to be running, when really a new one is.
        // Pinning the ended one would answer the waiter with its stored verdict.
        let has_ended = stored.get(&operation.key).is_some_and(|stored| stored.report.state.is_final());
        // An ending from before the wait that is still being confirmed may also be that of an outdated operation.
        let is_unconfirmed = operation.is_unconfirmed() && operation.apparent_end() < Some(self.began());
        let is_outdated =
            self.ask.pick == Pick::Current && !operation.state.is_final() && (has_ended || is_unconfirmed);
        if self.earlier_may_show(seen).is_none() && !is_outdated {
            self.pin(&subject);
        }
        Some(subject)
    }

    /// The operation that an earlier look pinned, or else the first that the question means.
    fn pinned_or_chosen(
        &self,
        candidates: &[&Operation],
        seen: &Seen,
        stored: &BTreeMap<String, Deployment>,
    ) -> Option<Subject> {
        let find = |pin: &Pin| Subject::find(pin, seen, stored);
        let chosen = self.ask.choose(candidates, seen.is_absent());
        // Where a look takes several reads, a stale one can hide a failure that came before the pinned operation.
        let is_missed = |first: &Operation| {
            let is_earlier = self.phase.pins().first().is_some_and(|pin| first.began < pin.began);
            self.ask.reports_first() && first.state.is_failure() && is_earlier
        };
        let Some((pin, earlier)) = self.phase.pins().split_last().filter(|_| !chosen.is_some_and(is_missed)) else {
            return chosen.cloned().map(Subject::from);
        };
        // A stale read may have shown the earlier operation running. Only an exact time reports it if it succeeded.
        let subject = find(pin)?;
        let counts = |Subject { operation, .. }: &Subject| match operation.state {
            _ if self.ask.reports_first() => true,
            _ if operation.failed_children.is_empty() || self.ask.command_failed() => {
                operation.state != State::Succeeded
            }
            _ => has_children_left(operation, &subject.operation),
        };
        let instead = earlier.first().and_then(find).filter(counts).map(Box::new);
        Some(Subject { instead, ..subject })
    }

    /// Whether the reads show signs of a newer operation that would be judged in place of `ended`: one that is running
    /// now, or the create that follows a delete.
    fn lag_may_hide_successor(&self, ended: &Operation, seen: &Seen, now: Time) -> bool {
        let may_have_successor = self.successor_may_show(ended, now).is_some_and(|until| now < until + pace::STALENESS);
        let would_be_judged_instead = match self.ask.pick {
            Pick::Current => !self.phase.has_selected() || may_have_successor,
            // An operation that began well after the command exited is somebody else's, so `run` does not wait for it.
            Pick::After { .. } => {
                self.ask.command.as_ref().is_none_or(|exit| seen.lagging_from <= Some(exit.at + SKEW))
            }
            Pick::Since(_) | Pick::Operation(_) => self.ask.may_be_replaced(ended) || may_have_successor,
        };
        seen.lagging.is_some() && would_be_judged_instead
    }

    /// Makes later looks follow `subject`.
    fn pin(&mut self, Subject { operation, remembered, instead, .. }: &Subject) {
        if !self.follows(operation) {
            let instead = instead.iter().map(|instead| &instead.operation);
            self.phase.select(instead.chain([operation]).map(Pin::on).collect());
            // The quiet time of one operation says nothing of the next.
            self.phase.end_quiet();
        }
        // AWS's own end time shows that it ran on after the start. A stored report of it will not say so.
        let has_end_time =
            operation.ended().is_some() && !operation.undated_success && !self.ask.is_undated_delete(operation);
        self.ran_on |= match self.ask.threshold() {
            Some(_) => has_end_time && remembered.is_none(),
            None => self.ask.pick == Pick::Current && operation.is_plainly_running(),
        };
    }

    /// Until when an operation may still appear that is older than the visible ones, and that `--since` would select
    /// first.
    pub(crate) fn earlier_may_show(&self, seen: &Seen) -> Option<Time> {
        let counts = matches!(self.ask.pick, Pick::Since(_)) && self.ask.deciding != Deciding::Last;
        seen.earlier_may_show.filter(|_| counts && !self.phase.has_selected())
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
            (_, Some(latest)) if latest.is_successful_delete() && ask.rules().delete != Delete::Stepwise => None,
            (Standing::Unknown(error), _) if could_pass => return Err(error),
            (Standing::Judged(standing), _) => Some((*standing).into()),
            (_, Some(latest)) if latest.state == State::Succeeded => Some(latest.unchanged().into()),
            (_, latest) => {
                // A stack set's latest operation is not pinned, because once it has ended all the set's instances must
                // be judged too. Nor is one that only awaits the confirmation of its end, which may be an old one. Nor
                // is a delete, whose success leaves nothing that could be healthy.
                let is_followed = |latest: &&Operation| {
                    ask.rules().select != Select::Grouped && !latest.is_unconfirmed() && latest.verb != Verb::Delete
                };
                let pin = latest.filter(is_followed).map(Pin::on);
                self.phase.select([self.phase.pins(), pin.as_slice()].concat());
                latest.cloned().map(Subject::from)
            }
        })
    }

    /// Whether a new stack has nothing but a change set that the question does not wait for: one that `run`'s command
    /// left, or one from before the `--since` time.
    pub(crate) fn only_change_set(&self, seen: &Seen) -> bool {
        self.ask.start().is_some() && seen.operations.last().is_some_and(|last| last.nature == Nature::NotBegun)
    }
}
