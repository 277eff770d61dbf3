//! Turns what one look read into stored deployments, signals, answers for waiters, and the time of the next look.

mod budget;
mod change;
mod crowd;
pub mod discovery;
mod hints;
mod labelling;
mod ledger;
mod look;
mod policy;
mod schedule;
mod slow;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

pub use budget::Budget;
pub use change::Change;
pub use crowd::SharedListing;
pub use hints::Hints;
pub use ledger::Ledger;
pub use look::Look;
pub use policy::Policy;
pub use schedule::{LEASE, LookEnd, LookTimer, Schedule, Turn};
pub use slow::SlowAfter;

use crate::kinds::{EndEvent, History, Observation, Scope, Seen};
use crate::model::pace::{self, Situation};
use crate::model::{Cause, Deployment, Nature, Operation, Pin, ReadError, Report, State, Time, Verb, labels};
use crate::waiter::{Absence, Waiter, expire, pass};

/// A deployment that is found only because of a waiter is signalled if it ended no longer ago than this.
const SIGNAL_WITHIN: Duration = Duration::from_secs(3600);

/// What to write, and when to look again.
#[derive(Debug)]
pub struct Conclusion {
    /// The deployments to write.
    pub changes: Vec<Change>,
    /// Whether the hints can be dropped, because they were confirmed or their time is up.
    pub hints_spent: bool,
    /// When to look again, or `None` if the resource needs no more looks.
    pub next: Option<Time>,
}

/// The keys of the stored deployments that [`apply_look`] needs.
pub fn deployments_to_load(scope: &Scope, seen: Option<&Seen>) -> BTreeSet<String> {
    let shown = seen.into_iter().flat_map(|seen| &seen.operations).map(|operation| &operation.key);
    scope.followed.keys().chain(shown).cloned().collect()
}

/// Applies a look's result to the ledger and the waiters, and says what else follows from it.
pub fn apply_look(
    look: &Look,
    result: &Result<Observation, ReadError>,
    ledger: &mut Ledger,
    stored: BTreeMap<String, Deployment>,
    waiters: &mut [Waiter],
) -> Conclusion {
    let mut reconciler = Reconciler { look, stored, changes: Vec::new() };
    let (hints_spent, pause) = match result {
        Ok(Observation::Unchanged) => reconciler.on_unchanged(ledger, waiters),
        Ok(Observation::Seen(seen)) => reconciler.on_seen(seen, ledger, waiters),
        Err(error) => reconciler.on_read_error(error, ledger, waiters),
    };
    reconciler.expire(ledger, result.as_ref().err());
    reconciler.add_callers();
    reconciler.label(result.as_ref().ok().and_then(Observation::seen), ledger, waiters);
    ledger.slow_due = reconciler.signal_slow();
    reconciler.changes.iter().for_each(|change| ledger.note(change));
    // The ledger can list a deployment whose record has been deleted at the end of its retention.
    ledger.open.retain(|pin| reconciler.stored.get(&pin.key).is_some_and(|stored| !stored.report.state.is_final()));
    ledger.expiries.retain(|key, _| ledger.open.iter().any(|pin| pin.key == *key));

    let open = waiters.iter().filter(|waiter| waiter.answer.is_none());
    let busy = !ledger.open.is_empty() || !hints_spent || open.clone().next().is_some();
    let soonest = open.clone().filter_map(|waiter| waiter.next_moment(look.began)).chain(ledger.slow_due).min();
    let next = busy.then(|| soonest.unwrap_or(Time::MAX).min(look.ended + pause));
    let seen = result.as_ref().ok().and_then(Observation::seen).filter(|_| hints_spent);
    ledger.last_read = seen.and_then(|seen| look.last_read(seen, ledger, open, soonest));
    if !busy {
        ledger.rest();
    }
    Conclusion { changes: reconciler.changes, hints_spent, next }
}

/// The stored deployments, while one look updates them.
struct Reconciler<'a> {
    look: &'a Look,
    stored: BTreeMap<String, Deployment>,
    changes: Vec<Change>,
}

impl Reconciler<'_> {
    fn on_seen(&mut self, seen: &Seen, ledger: &mut Ledger, waiters: &mut [Waiter]) -> (bool, Duration) {
        let look = self.look;
        let since_last_look = ledger.last_look().map(|last| look.began.since(last)).unwrap_or_default();
        let is_asked = look.hints.is_some() || waiters.iter().any(|waiter| !waiter.ask.is_inventory);
        let only_for_inventory = !is_asked && !waiters.is_empty() && ledger.last_look().is_none();
        let unseen_deletion = ledger.enter(seen, look);
        let absent_for = ledger.absent_for(look.began);
        let quiet = seen.owner.is_some();

        for operation in seen.operations.iter().chain(&unseen_deletion) {
            if self.stored.contains_key(&operation.key) {
                self.advance(operation);
                if is_asked && !quiet && look.scope.is_news(operation) && ledger.inventoried.contains(&operation.key) {
                    ledger.inventoried.retain(|key| *key != operation.key);
                    self.announce(&operation.key);
                }
            } else if !quiet && !only_for_inventory && look.scope.is_news(operation) && ledger.may_signal(operation) {
                self.open(operation, true);
            }
        }
        for pin in &ledger.open {
            if !seen.operations.iter().any(|operation| operation.key == pin.key) {
                self.account_for_missing(pin, seen, absent_for);
            }
        }
        let has_existed = seen.has_existed || ledger.has_seen_it();
        let absence = absent_for.map(|lasted| Absence { lasted, since_last_look, has_existed });
        for waiter in waiters.iter_mut() {
            waiter.observe(seen, &self.stored, absence, look.began);
            let unrecorded = |op: &&Operation| waiter.follows(op) && !self.stored.contains_key(&op.key);
            for operation in seen.operations.iter().filter(unrecorded).collect::<Vec<_>>() {
                let recent = look.began.since(operation.ended().unwrap_or(operation.began)) < SIGNAL_WITHIN;
                let is_news = (recent || !operation.state.is_final()) && ledger.may_signal(operation);
                self.open(operation, !quiet && !waiter.ask.is_inventory && (is_news || waiter.ask.announce));
                ledger.inventoried.extend(waiter.ask.is_inventory.then(|| operation.key.clone()));
            }
            // `status` records an old ending without a signal. A later `watch` asks for that signal.
            for pin in waiter.phase.pins().iter().filter(|_| waiter.ask.announce && !quiet) {
                self.announce(&pin.key);
            }
        }

        let hints_spent = quiet || look.hints.as_ref().is_none_or(|hints| ledger.has_confirmed(hints, look.began));
        let running: Vec<&Operation> = seen.operations.iter().filter(|op| !op.state.is_final()).collect();
        // A deployment that has failed, or that a waiter may leave at its first failure, can end at any time.
        ledger.near_usual_end = match running.as_slice() {
            [only] if only.state == State::InProgress && only.is_plainly_running() && !look.scope.fail_fast => {
                only.details.usual.and_then(|usual| pace::near_usual_end(only.began, usual))
            }
            _ => None,
        };
        // A success whose evidence is denied stays open until somebody grants the permission.
        let is_denied = |op: &Operation| op.state == State::Succeeded && op.lacks_reads();
        let needs_person = seen.operations.iter().any(|op| op.state == State::ActionRequired || is_denied(op));
        let situation = Situation {
            expects_event: look.expects_event(seen, ledger),
            calls: if seen.has_cheap_looks { look.calls.min(2) } else { look.calls },
            waits_for_person: needs_person && running.iter().all(|op| op.state == State::ActionRequired),
            retry_after: seen.retry_after,
            ..look.situation(ledger, waiters)
        };
        let settled = self.stored.values().all(|stored| stored.report.state.is_final());
        let all_told = settled && !situation.awaited && running.is_empty() && seen.lagging.is_none();
        let last_look = look.hints.as_ref().filter(|hints| all_told && ledger.shows(hints)).map(Hints::last_look);
        let pause = pace::interval(situation).max(last_look.map(|last| last.since(look.ended)).unwrap_or_default());
        let is_idle = running.is_empty() && seen.lagging.is_none() && hints_spent;
        let pause = look.until_fresh_read(waiters).filter(|_| is_idle).map_or(pause, |until| pause.max(until));
        let confirming = running.iter().any(|operation| operation.is_unconfirmed())
            || absent_for.is_some_and(|absent_for| absent_for < pace::VANISHED);
        (hints_spent, if confirming { pause.min(pace::SPACING) } else { pause })
    }

    /// Handles a cheap look, which showed only that what was running is still running.
    fn on_unchanged(&self, ledger: &mut Ledger, waiters: &mut [Waiter]) -> (bool, Duration) {
        let look = self.look;
        ledger.failing_since = None;
        waiters.iter_mut().for_each(|waiter| waiter.on_unchanged(look.began));
        let expects_event = ledger.pushed && look.resource.kind.rules().end_event == EndEvent::Always;
        (look.hints.is_none(), pace::interval(Situation { expects_event, ..look.situation(ledger, waiters) }))
    }

    fn on_read_error(&mut self, error: &ReadError, ledger: &mut Ledger, waiters: &mut [Waiter]) -> (bool, Duration) {
        let now = self.look.began;
        let failing = now.since(*ledger.failing_since.get_or_insert(now));
        waiters.iter_mut().for_each(|waiter| waiter.on_read_error(error, now));
        let awaited = waiters.iter().any(|waiter| waiter.answer.is_none());
        // Only a successful read can dismiss a hint.
        let hints_spent = self.look.hints.as_ref().is_none_or(|hints| now.since(hints.received) > pace::EXPIRY);
        (hints_spent, pace::backoff(failing, awaited))
    }

    fn open(&mut self, operation: &Operation, announced: bool) {
        if operation.nature == Nature::Deployment {
            let report = self.report_on(operation);
            self.record(Deployment::open(operation, report, announced, self.look.began));
        }
    }

    fn announce(&mut self, key: &str) {
        if let Some(change) = self.stored.get(key).and_then(Deployment::announce) {
            self.record(change);
        }
    }

    /// Notes who began each deployment, if a hint says so. A final record that is already stored stays as it is.
    fn add_callers(&mut self) {
        let Some(hints) = &self.look.hints else { return };
        for stored in self.stored.values_mut().filter(|stored| stored.caller.is_none()) {
            let Some(caller) = hints.caller(stored.began()) else { continue };
            let mut changes = self.changes.iter_mut().filter(|change| change.deployment.key == stored.key).peekable();
            let is_changing = changes.peek().is_some();
            changes.for_each(|change| change.deployment.caller = Some(caller.clone()));
            stored.caller = Some(caller);
            if !is_changing && !stored.report.state.is_final() {
                self.changes.push(Change { deployment: stored.clone(), signal: false, slow_signal: None });
            }
        }
    }

    fn advance(&mut self, operation: &Operation) {
        self.revise(&operation.key, self.report_on(operation), Some(operation));
    }

    fn report_on(&self, operation: &Operation) -> Report {
        let Look { resource, began, .. } = self.look;
        Report::of(resource, &pass::for_record(resource.kind, operation), *began)
    }

    fn revise(&mut self, key: &str, report: Report, operation: Option<&Operation>) {
        if let Some(change) = self.stored.get(key).and_then(|stored| stored.revise(report, operation, self.look.began))
        {
            self.record(change);
        }
    }

    fn record(&mut self, change: Change) {
        self.stored.insert(change.deployment.key.clone(), change.deployment.clone());
        self.changes.push(change);
    }

    /// Closes the open deployments that the read no longer shows. Each was deleted or replaced, unless the read is
    /// stale.
    fn account_for_missing(&mut self, pin: &Pin, seen: &Seen, absent_for: Option<Duration>) {
        let Some((mut report, opened)) = self.stored.get(&pin.key).map(|stored| (stored.report.clone(), stored.opened))
        else {
            return;
        };
        let absent_for = absent_for.map(|absent_for| absent_for.min(self.look.began.since(opened)));
        let gone = |patience: Duration| absent_for.is_some_and(|absent_for| absent_for >= patience);
        let rules = report.kind.rules();
        let removes_it = report.operation == Verb::Delete && rules.delete.removes_target();
        // A pack's delete can carry the time of the Put that it follows.
        let later = |op: &Operation| op.began > pin.began || (op.began == pin.began && op.verb == Verb::Delete);
        // Stacks and stack sets keep their history. While that is readable, an operation can only vanish because a new
        // resource took the name.
        let replaces = |op: &Operation| {
            let keeps_history = rules.history == History::Kept && seen.history_error.is_none();
            !keeps_history || op.details.identifier != pin.identifier
        };
        // Just after an operation begins, a stale read can show the time before the resource existed.
        let is_young = self.look.began.since(pin.began) < pace::FRESH_READ;
        let (state, summary) = if let Some(&(state, summary)) = seen.vanished.get(&pin.key) {
            (state, summary.into())
        } else if removes_it && gone(if is_young { pace::VANISHED } else { pace::SPACING }) {
            (State::Succeeded, "delete succeeded".into())
        } else if rules.when_vanished == State::Cancelled && gone(pace::VANISHED) {
            (
                State::Cancelled,
                format!("the {} was deleted before its {} was seen to end", report.kind, report.operation),
            )
        } else if gone(pace::VANISHED) {
            (rules.when_vanished, "the resource was deleted before the result of this operation could be read".into())
        } else if seen.operations.iter().any(|operation| later(operation) && replaces(operation)) {
            (
                State::Superseded,
                "a later operation began before the result of this one could be read, and AWS shows only the latest"
                    .into(),
            )
        } else {
            return;
        };
        report.move_to(state, self.look.began);
        report.summary = summary;
        if state == State::Succeeded {
            (report.raw_status, report.details.targets) = (None, None);
            report.details.causes.clear();
            // The resource is gone, which no part and no status can contradict.
            report.details.warnings.clear();
        } else if state == State::Failed {
            let details = &mut report.details;
            details.causes.append(&mut details.findings);
            details.causes.push(Cause::new(&report.target, None, &report.summary));
            report.describe_failure(&Operation::default());
        }
        self.revise(&pin.key, report, None);
    }

    /// Gives labels to the deployments and the answers. A final record that is already stored stays as it is.
    fn label(&mut self, seen: Option<&Seen>, ledger: &mut Ledger, waiters: &mut [Waiter]) {
        let labelling = &mut ledger.labelling;
        waiters.iter().for_each(|waiter| labelling.note_waiter(waiter));
        let tags = seen.and_then(|seen| seen.tags.as_ref());
        let earlier_tags = labelling.note_tags(tags.map(|tags| labels::of_tags(tags, &self.look.scope.label_tags)));
        for stored in self.stored.values_mut() {
            let labels = labelling.labels_of(stored, waiters, &earlier_tags);
            let mut changes = self.changes.iter_mut().filter(|change| change.deployment.key == stored.key).peekable();
            let is_changing = changes.peek().is_some();
            changes.for_each(|change| change.deployment.report.labels.clone_from(&labels));
            let gains_labels = !stored.report.state.is_final() && labels != stored.report.labels;
            stored.report.labels = labels;
            if gains_labels && !is_changing {
                self.changes.push(Change { deployment: stored.clone(), signal: false, slow_signal: None });
            }
        }
        for report in waiters.iter_mut().filter_map(|waiter| Some(&mut waiter.answer.as_mut()?.report)) {
            let deployment = self.stored.values().find(|stored| stored.report.id == report.id);
            labels::fill(&mut report.labels, deployment.map_or(labelling.tags(), |stored| &stored.report.labels));
        }
    }

    /// Sends the slow signals that are due, and returns when the next one will be.
    fn signal_slow(&mut self) -> Option<Time> {
        let (limits, now) = (&self.look.slow_after, self.look.began);
        let is_due = |stored: &Deployment| {
            let (_, reason) = stored.slow_moment(limits).filter(|(moment, _)| *moment <= now)?;
            Some(stored.signal_slow(reason, now))
        };
        for change in self.stored.values().filter_map(is_due).collect::<Vec<_>>() {
            self.record(change);
        }
        self.stored.values().filter_map(|stored| Some(stored.slow_moment(limits)?.0)).min()
    }

    fn expire(&mut self, ledger: &Ledger, error: Option<&ReadError>) {
        let now = self.look.began;
        for pin in &ledger.open {
            let has_expired = |stored: &&Deployment| {
                now.since(stored.opened) >= pace::EXPIRY && Some(&now) >= ledger.expiries.get(&pin.key)
            };
            let Some(stored) = self.stored.get(&pin.key).filter(has_expired) else { continue };
            let mut report = stored.report.clone();
            expire(&mut report, now.since(stored.opened), error.map(ToString::to_string).as_deref(), now);
            self.revise(&pin.key, report, None);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Hint, Kind, News, Place, Resource};
    use crate::waiter::Ask;

    /// Seeds 263151543374462 and 193818707909001 of the soak.
    #[test]
    fn a_delete_that_a_stale_read_shows_after_the_absence_is_signalled_once() {
        // AWS dates a pack's delete. One that it does not date has the time of the look.
        assert_eq!(signals(22, 20), [Verb::Delete]);
        assert_eq!(signals(6, 31), [Verb::Delete]);
    }

    /// A delete is requested at second 20. Looks find the resource absent from `absent_from` on, except at second 31.
    fn signals(absent_from: i64, delete_began: i64) -> Vec<Verb> {
        let at = |second: i64| Time::from_millis(1_000_000_000 + second * 1000);
        let resource = Resource { place: Place::unknown(), kind: Kind::Pack, name: "app".into() };
        let hint = Hint::new(resource.clone(), News::Deleting, at(20), true);
        let shown = |key: &str, verb, state, began| {
            Seen::of(vec![Operation { key: key.into(), verb, state, began: at(began), ..Operation::default() }])
        };
        let stale = shown("delete", Verb::Delete, State::InProgress, delete_began);
        let create = shown("put", Verb::Create, State::Succeeded, 0);
        let looks = [
            (5, create),
            (absent_from, Seen::absent()),
            (30, Seen::absent()),
            (31, stale),
            (33, Seen::absent()),
            (45, Seen::absent()),
        ];
        let (mut ledger, mut stored, mut signals) = (Ledger::default(), BTreeMap::new(), Vec::new());
        let mut waiters = [Waiter::new("waiter", Ask { for_delete: true, ..Ask::new(resource.clone()) }, at(31))];
        for (second, seen) in looks {
            let (now, waiters) = (at(second), &mut waiters[..usize::from(second >= 31)]);
            let hints = (second > 20).then(|| Hints::merge(None, &hint, now));
            let scope = ledger.scope(&resource, hints.as_ref(), waiters);
            let look = Look {
                resource: resource.clone(),
                began: now,
                ended: now,
                calls: 1,
                hints,
                last_request: now,
                slow_after: Default::default(),
                scope,
            };
            for change in apply_look(&look, &Ok(seen.into()), &mut ledger, stored.clone(), waiters).changes {
                signals.extend(change.signal.then_some(change.deployment.report.operation));
                stored.insert(change.deployment.key.clone(), change.deployment);
            }
        }
        assert_eq!(waiters[0].answer.as_ref().map(|answer| answer.exit), Some(crate::model::Exit::Success));
        signals
    }
}
