//! Lets many looks at one kind, in one account and region, share one listing of the running operations.
//!
//! A listing is no evidence for a verdict. A look that finds its operation listed as it was last read makes no call and
//! changes nothing. Every other look reads its resource in full.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Ledger, Look, Schedule};
use crate::kinds::{Listed, Read};
use crate::model::pace::{self, Situation};
use crate::model::{Operation, Time};

/// How long the look that makes a listing may take, before another look makes one. The last listing is used meanwhile.
const LISTING_LEASE: Duration = Duration::from_secs(10);

/// The latest listing of the running operations.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SharedListing {
    /// By the resource's name.
    running: BTreeMap<String, Listed>,
    /// The most entries that a listing of the present crowd has had.
    peak: u32,
    /// When the next listing may be made.
    due: Time,
    /// After this time, the listing is too old to be used.
    expires: Time,
}

impl SharedListing {
    /// Whether a look at `now` should make the next listing.
    pub fn is_due(&self, now: Time) -> bool {
        now >= self.due
    }

    /// Reserves the next listing for the caller.
    pub fn claim(&mut self, now: Time) {
        self.due = now + LISTING_LEASE;
    }

    /// Takes the result of a listing that began at `began`, and that took so many calls. It returns the names whose
    /// operations have changed or ended since the listing before.
    pub fn take(&mut self, result: Read<BTreeMap<String, Listed>>, calls: u32, began: Time) -> Vec<String> {
        let running = match result {
            Ok(running) => running,
            // The last listing is used until it expires, so that one throttled call does not make every look read.
            Err(error) => {
                self.due = began
                    + if error.fault.is_temporary() { pace::shared_listing(calls) } else { pace::MAX_LISTING_PAUSE };
                return Vec::new();
            }
        };
        let before = if began < self.expires { std::mem::take(self) } else { Self::default() };
        let has_changed = |(name, listed): &(String, Listed)| running.get(name) != Some(listed);
        let changed = before.running.into_iter().filter(has_changed).map(|(name, _)| name).collect();
        let due = began + pace::shared_listing(calls);
        *self = Self { peak: before.peak.max(running.len() as u32), running, due, expires: due + LISTING_LEASE };
        changed
    }

    /// The entry of the resource with this name, unless the listing is too old.
    pub fn entry(&self, name: &str, now: Time) -> Option<&Listed> {
        self.running.get(name).filter(|_| now < self.expires)
    }

    /// Returns when to look next if the listing can stand in for the look at `now`, and `None` if that look must read.
    pub fn next_look(&self, schedule: &Schedule, ledger: &Ledger, now: Time) -> Option<Time> {
        // Each new hint and each new waiter changes `last_request`, and needs a read that began after it arrived.
        let last = ledger.last_read.as_ref().filter(|last| last.last_request == schedule.last_request)?;
        let read_due = last.due.min(last.at + pace::progress_in_crowd(self.peak));
        let is_unchanged = self.entry(&schedule.resource.name, now)?.shows(&last.status, last.began);
        let situation = Situation {
            since_request: now.since(schedule.last_request),
            expects_event: last.expects_event,
            awaited: !schedule.waiters.is_empty(),
            ..Situation::default()
        };
        (is_unchanged && now < read_due).then(|| last.due.min(now + pace::interval(situation)))
    }
}

/// What the last look read, if that was one running operation, and only a change in AWS can end its waiters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct LastRead {
    /// The operation's status.
    status: String,
    began: Time,
    /// When the look began.
    at: Time,
    /// The schedule's `last_request` at that look.
    #[serde(rename = "stirred")]
    last_request: Time,
    /// When a look must read even if nothing has changed, for example because a waiter times out.
    due: Time,
    expects_event: bool,
}

impl LastRead {
    pub fn of(operation: &Operation, look: &Look, due: Option<Time>, expects_event: bool) -> Option<Self> {
        Some(Self {
            status: operation.raw_status.clone().filter(|_| operation.is_plainly_running())?,
            began: operation.began,
            at: look.began,
            last_request: look.last_request,
            due: due.unwrap_or(Time::MAX).min(look.began + pace::EXPIRY),
            expects_event,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::testing::at;
    use crate::model::{Fault, ReadError};

    fn listing(entries: &[(&str, &str, i64)]) -> Read<BTreeMap<String, Listed>> {
        let entry = |&(name, status, began): &(&str, &str, i64)| {
            (name.to_owned(), Listed { status: status.into(), began: Some(at(began)) })
        };
        Ok(entries.iter().map(entry).collect())
    }

    #[test]
    fn a_listing_names_what_has_changed_or_ended() {
        let mut shared = SharedListing::default();
        let first = [("same", "A", 0), ("moved", "A", 0), ("again", "A", 0), ("ended", "A", 0)];
        assert_eq!(shared.take(listing(&first), 1, at(0)), [""; 0]);
        let second = [("same", "A", 0), ("moved", "B", 0), ("again", "A", 2), ("new", "A", 2)];
        assert_eq!(shared.take(listing(&second), 1, at(3)), ["again", "ended", "moved"]);
        assert_eq!((shared.entry("same", at(15)).is_some(), shared.entry("same", at(16))), (true, None));
    }

    #[test]
    fn a_failed_listing_leaves_the_last_one_to_expire() {
        for (fault, pause) in [(Fault::Throttled, 3), (Fault::Refused, 900)] {
            let mut shared = SharedListing::default();
            shared.take(listing(&[("app", "A", 0)]), 1, at(0));
            shared.take(Err(ReadError::new(fault, "cloudformation:ListStacks", "no")), 1, at(3));
            assert_eq!([12, 13].map(|second| shared.entry("app", at(second)).is_some()), [true, false]);
            assert_eq!([pause - 1, pause].map(|after| shared.is_due(at(3 + after))), [false, true]);
        }
    }
}
