//! The ledger: what the looks at one resource remember. Only a look writes it. Every other write of a look is in a
//! transaction with it, so its version number rejects the writes of a look that has lost its lease.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_tuple::{Deserialize_tuple, Serialize_tuple};

use super::crowd::LastRead;
use super::labelling::Labelling;
use super::{Change, Hints, Look};
use crate::kinds::{Delete, HintId, Memo, Scope, Seen};
use crate::model::{End, Operation, Pin, Resource, SKEW, State, Time, Verb, pace};
use crate::waiter::Waiter;

/// The most finished deployments that the ledger lists. It is only a cache: the others are found in the table.
const MAX_RECORDED: usize = 32;
/// How the key of a delete begins if no read showed the delete itself, but only an event and the absence afterwards.
/// The stored format has no other place for that fact.
const INFERRED_DELETE: &str = "gone:";

/// The latest operation that any look has seen.
#[derive(Clone, Debug, PartialEq, Serialize_tuple, Deserialize_tuple)]
struct Latest {
    pin: Pin,
    is_delete: bool,
}

/// The first and the last successful look since the resource was last idle.
#[derive(Clone, Copy, Debug, PartialEq, Serialize_tuple, Deserialize_tuple)]
struct Watched {
    first: Time,
    last: Time,
}

/// What the looks at one resource remember.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// What the kind's reader remembers.
    pub memo: Memo,
    /// The deployments that have not ended.
    pub open: Vec<Pin>,
    /// The expiry time, by key, of each open deployment that may run for longer than [`pace::EXPIRY`].
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) expiries: BTreeMap<String, Time>,
    /// When an open deployment next becomes slow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) slow_due: Option<Time>,
    recorded: Vec<String>,
    /// The keys of the deployments that an inventory recorded without a signal. One of them may only just have begun, with
    /// its event still on the way.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) inventoried: Vec<String>,
    latest: Option<Latest>,
    last_ending: Option<Time>,
    watched: Option<Watched>,
    absent_since: Option<Time>,
    pub(super) failing_since: Option<Time>,
    /// Whether any event has arrived since the resource was last idle.
    pub(super) pushed: bool,
    #[serde(skip_serializing_if = "Labelling::is_empty")]
    pub(super) labelling: Labelling,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) last_read: Option<LastRead>,
    /// When the running deployment nears its usual end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) near_usual_end: Option<Time>,
}

impl Ledger {
    /// What the next look must read.
    pub fn scope(&self, resource: &Resource, hints: Option<&Hints>, waiters: &[Waiter]) -> Scope {
        let watched = self.watched.map(|Watched { first, last }| first.max(last - pace::STALENESS));
        let mut scope = Scope {
            news_from: hints.map(|hints| hints.earliest - pace::EVENT_TIME_ERROR).into_iter().chain(watched).min(),
            recorded: self.recorded.iter().filter(|key| !self.inventoried.contains(key)).cloned().collect(),
            awaited: !waiters.is_empty(),
            hinted: hints.is_some(),
            report_due: self.slow_due,
            ..Scope::default()
        };
        for pin in self.open.iter().chain(waiters.iter().flat_map(|waiter| waiter.phase.pins())) {
            scope.followed.insert(pin.key.clone(), pin.began);
            scope.identities.extend(pin.identifier.clone());
        }
        let hinted = hints.into_iter().flat_map(|hints| hints.ids.iter().cloned());
        match resource.kind.rules().hint_id {
            HintId::Identity => scope.identities.extend(hinted),
            HintId::Operation => {
                let is_recorded = |id: &String| self.recorded.iter().any(|key| key.ends_with(&format!("/{id}")));
                scope.names.extend(hinted.filter(|id| !is_recorded(id)));
            }
        }
        for waiter in waiters {
            // A look can store the ledger and fail to store a waiter, which then knows nothing of what that look saw.
            let is_up_to_date = waiter.phase.pins().iter().all(|pin| !self.recorded.contains(&pin.key));
            waiter.add_to_scope(&mut scope, self.last_look().filter(|_| is_up_to_date));
        }
        scope
    }

    /// The keys of the latest deployments whose records are up to date. Those of the open ones are not while looks fail.
    pub fn latest_keys(&self) -> impl Iterator<Item = &String> {
        let open = self.open.iter().filter(|_| self.failing_since.is_none());
        open.map(|pin| &pin.key).chain(&self.recorded)
    }

    /// Updates the ledger for a deployment that is being written.
    pub fn note(&mut self, change: &Change) {
        let (key, report) = (&change.deployment.key, &change.deployment.report);
        self.open.retain(|pin| pin.key != *key);
        if report.state.is_final() {
            self.recorded.retain(|recorded| recorded != key);
            self.recorded.insert(0, key.clone());
            self.recorded.truncate(MAX_RECORDED);
        } else {
            let began = change.deployment.began();
            self.open.push(Pin { key: key.clone(), began, identifier: report.details.identifier.clone() });
        }
    }

    /// Records a successful read. If an event announced a delete and the resource was gone before any look saw it
    /// running, returns that delete.
    pub(super) fn enter(&mut self, seen: &Seen, look: &Look) -> Option<Operation> {
        let (now, delete) = (look.began, look.resource.kind.rules().delete);
        self.failing_since = None;
        self.pushed |= look.hints.as_ref().is_some_and(|hints| hints.pushed);
        self.watched = Some(Watched { first: self.watched.map_or(now, |watched| watched.first), last: now });
        self.absent_since = seen.is_absent().then(|| self.absent_since.unwrap_or(now));
        for operation in &seen.operations {
            let is_delete = operation.verb == Verb::Delete && delete != Delete::Stepwise;
            let is_later = self.latest.as_ref().is_none_or(|Latest { pin, .. }| {
                operation.began > pin.began || (operation.began == pin.began && is_delete)
            });
            // A delete that began before the absence was seen is the one that was inferred from it.
            let was_inferred = !self.may_signal(operation) && Some(operation.began) <= self.last_ending;
            if is_later && !was_inferred {
                self.latest = Some(Latest { pin: Pin::on(operation), is_delete });
            }
            let ended = operation.ended().or(operation.state.is_final().then_some(operation.began));
            self.last_ending = self.last_ending.max(ended);
            if let Some(expires) = operation.expires {
                let known = self.expiries.entry(operation.key.clone()).or_default();
                *known = expires.max(*known);
            }
        }

        // An event alone must never cause a verdict, so an earlier look must have seen the resource.
        let told = look.hints.as_ref()?.latest_delete.filter(|_| delete != Delete::Logged)?;
        let before = &self.latest.as_ref().filter(|latest| !latest.is_delete && latest.pin.began <= told + SKEW)?.pin;
        // An absence from before the delete was requested was a stale read, so it confirms nothing.
        if self.absent_since? < told - pace::EVENT_TIME_ERROR {
            self.absent_since = Some(now);
        }
        if self.absent_for(now)? < pace::VANISHED {
            return None;
        }
        let mut deletion = Operation {
            key: format!("{INFERRED_DELETE}{}", before.key),
            verb: Verb::Delete,
            state: State::Succeeded,
            summary: "delete succeeded".into(),
            began: told.max(before.began),
            end: End::At(now),
            ..Operation::default()
        };
        deletion.details.identifier.clone_from(&before.identifier);
        self.latest = Some(Latest { pin: Pin::on(&deletion), is_delete: true });
        self.last_ending = Some(now);
        Some(deletion)
    }

    /// Whether `operation` may get a signal of its own. A stale read can show a delete as running after it was signalled
    /// from the resource's absence.
    pub(super) fn may_signal(&self, operation: &Operation) -> bool {
        let inferred = self.latest.as_ref().filter(|latest| latest.pin.key.starts_with(INFERRED_DELETE));
        operation.verb != Verb::Delete || inferred.is_none_or(|inferred| inferred.pin.key == operation.key)
    }

    /// When the last successful look began, unless the resource has been idle since.
    pub(super) fn last_look(&self) -> Option<Time> {
        self.watched.map(|watched| watched.last)
    }

    pub(super) fn absent_for(&self, now: Time) -> Option<Duration> {
        self.absent_since.map(|since| now.since(since))
    }

    /// Whether any look has seen an operation on the resource.
    pub(super) fn has_seen_it(&self) -> bool {
        self.latest.is_some()
    }

    /// Whether the reads have shown the operations that the hints told of.
    pub(super) fn shows(&self, hints: &Hints) -> bool {
        let last_beginning = self.latest.as_ref().map(|latest| latest.pin.began);
        let shown = |read: Option<Time>, told: Time| read >= Some(told - pace::EVENT_TIME_ERROR);
        let moving = !self.open.is_empty();
        hints.latest_beginning.is_none_or(|told| shown(last_beginning, told))
            && (moving || shown(last_beginning.max(self.last_ending), hints.latest))
    }

    /// Whether the hints need no more looks: the reads have shown them beyond doubt, or the grace period is over.
    pub(super) fn has_confirmed(&self, hints: &Hints, now: Time) -> bool {
        (self.shows(hints) && now >= hints.last_look()) || now.since(hints.received) >= pace::GRACE
    }

    pub(super) fn rest(&mut self) {
        (self.watched, self.absent_since, self.failing_since, self.pushed) = (None, None, None, false);
        self.memo.sample = None;
        self.memo.stopwatch.end_lap();
    }
}
