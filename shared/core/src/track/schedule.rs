//! The schedule of looks at one resource. At most one look runs at a time, and each look sets the timer for the next.
//! Every change to the schedule is stored before its timer message is sent.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Hints;
use crate::model::{Hint, News, Resource, Time, pace};

/// How long a look has the schedule to itself unless it renews its lease.
pub const LEASE: Duration = Duration::from_secs(45);
/// A timer that is this late may have been lost, so the next hint sends it again.
const LATE: Duration = Duration::from_secs(3);
/// A timer that is this late is taken to be lost.
const LOST: Duration = Duration::from_secs(15);
/// The most waiters on one resource. Their ids must fit in one DynamoDB item.
const MAX_WAITERS: usize = 2000;

/// The queue message that starts a look. One with an old sequence number is ignored, so a duplicate starts no second
/// look.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LookTimer {
    pub resource: Resource,
    /// The schedule's sequence number when the timer was sent.
    pub sequence: u64,
    /// When the look should begin.
    pub due: Time,
}

/// The [`Budget`](super::Budget)'s answer to a look that wants to begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// The look may begin at this time.
    Booked(Time),
    /// The look has no slot, and must ask again at this time.
    AskAgain(Time),
}

/// What a look tells the schedule when it releases its lease, once it has stored its results.
#[derive(Clone, Debug, Default)]
pub struct LookEnd {
    /// The waiters that no longer wait.
    pub answered: Vec<String>,
    /// Whether the hints can be dropped.
    pub hints_spent: bool,
    /// When to look again, or `None` if the resource needs no more looks.
    pub next: Option<Time>,
    /// How many calls the look made to the API that it called most.
    pub calls: u32,
}

/// When to look at one resource next, and which hints and waiters that look must serve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    pub resource: Resource,
    sequence: u64,
    /// When the next look is due, or `None` if the resource is idle.
    due: Option<Time>,
    /// The number of claims so far. A look compares it with its own claim to learn that it has lost its lease.
    claims: u64,
    leased_until: Option<Time>,
    /// Whether a hint or a waiter arrived during the present look.
    again: bool,
    last_look: Time,
    /// Since when looks have been unable to store what they saw.
    stalled: Option<Time>,
    /// The next look's slot in the budget. No hint makes the look earlier than this.
    pub turn: Option<Time>,
    /// How many calls the last look made to the API that it called most.
    pub calls: u32,
    /// When the last hint or waiter arrived.
    #[serde(rename = "stirred")]
    pub last_request: Time,
    /// The hints that no read has confirmed.
    pub hints: Option<Hints>,
    pub waiters: Vec<String>,
}

impl Schedule {
    pub fn new(resource: Resource) -> Self {
        Self {
            resource,
            sequence: 0,
            due: None,
            claims: 0,
            leased_until: None,
            again: false,
            last_look: Time::EPOCH,
            stalled: None,
            turn: None,
            calls: 0,
            last_request: Time::EPOCH,
            hints: None,
            waiters: Vec::new(),
        }
    }

    /// The timer that should be in the queue, if any.
    pub fn timer(&self) -> Option<LookTimer> {
        self.due.map(|due| LookTimer { resource: self.resource.clone(), sequence: self.sequence, due })
    }

    /// When the schedule should next change: the end of the lease, or the next look.
    pub fn expected(&self) -> Option<Time> {
        self.leased_until.or(self.due)
    }

    /// A second timer for a look that is due or running. It arrives when the first timer counts as lost, or just after
    /// the lease of a killed look has ended. It keeps the sequence number, so it is ignored if the look has ended by then.
    pub fn spare_timer(&self, now: Time) -> Option<LookTimer> {
        let timer = self.timer().filter(|timer| timer.due <= now)?;
        Some(LookTimer { due: self.leased_until.map_or(timer.due + LOST, |until| until + pace::CLOCK_ERROR), ..timer })
    }

    /// Whether the timer counts as lost, or a look has neither ended nor renewed its lease in time.
    pub fn is_stuck(&self, now: Time) -> bool {
        let patience = if self.leased_until.is_some() { LEASE } else { LOST };
        self.due.is_some_and(|due| now.since(due) >= patience)
    }

    /// How long ago the schedule should have changed.
    pub fn overdue(&self, now: Time) -> Duration {
        self.stalled.or(self.due).map(|due| now.since(due)).unwrap_or_default()
    }

    /// Adds hints, and returns the timer to send.
    pub fn hint(&mut self, hints: &[Hint], now: Time) -> Option<LookTimer> {
        for hint in hints.iter().filter(|hint| hint.news != News::Hasten) {
            self.hints = Some(Hints::merge(self.hints.take(), hint, now));
        }
        (self.due.is_some() || self.hints.is_some()).then(|| self.request_look(now))?
    }

    /// Whether another waiter may be added.
    pub fn has_room(&self) -> bool {
        self.waiters.len() < MAX_WAITERS
    }

    /// Adds a waiter, and returns the timer to send.
    pub fn admit(&mut self, waiter: &str, now: Time) -> Option<LookTimer> {
        if !self.waiters.iter().any(|known| known == waiter) {
            self.waiters.push(waiter.into());
        }
        self.request_look(now)
    }

    fn is_leased(&self, now: Time) -> bool {
        self.leased_until.is_some_and(|until| until > now)
    }

    fn request_look(&mut self, now: Time) -> Option<LookTimer> {
        self.last_request = now;
        // A look whose lease has run out may still finish. It must not drop hints or waiters that it never saw.
        self.again = true;
        if self.is_leased(now) {
            return None;
        }
        let wanted = now.max(self.last_look + pace::burst(self.calls)).max(self.turn.unwrap_or_default());
        match self.due {
            // Keep the sequence number. A new one voids the queued timer, so under a backlog no look would ever start.
            Some(due) if due <= wanted => self.timer().filter(|_| now.since(due) >= LATE),
            _ => self.set(Some(wanted)),
        }
    }

    fn set(&mut self, due: Option<Time>) -> Option<LookTimer> {
        self.sequence += 1;
        self.due = due;
        self.leased_until = None;
        self.timer()
    }

    /// Begins the look that the timer with `sequence` asks for, and returns its claim. Returns `None` if the timer is
    /// old or a duplicate.
    pub fn claim(&mut self, sequence: u64, now: Time) -> Option<u64> {
        if sequence != self.sequence || self.due.is_none() || self.is_leased(now) {
            return None;
        }
        self.claims += 1;
        self.leased_until = Some(now + LEASE);
        self.again = false;
        self.last_look = now;
        Some(self.claims)
    }

    fn is_held_by(&self, claim: u64) -> bool {
        self.claims == claim && self.leased_until.is_some()
    }

    /// Extends a long look's lease.
    pub fn renew(&mut self, claim: u64, now: Time) {
        if self.is_held_by(claim) {
            self.leased_until = Some(now + LEASE);
            self.due = Some(now);
        }
    }

    /// Gives up a claim because the budget has no slot before `turn`. Returns the timer to send.
    pub fn defer(&mut self, claim: u64, turn: Turn) -> Option<LookTimer> {
        let (Turn::Booked(due) | Turn::AskAgain(due)) = self.is_held_by(claim).then_some(turn)?;
        self.turn = (turn == Turn::Booked(due)).then_some(due);
        self.set(Some(due))
    }

    /// Ends a look that could not store its results. Returns the timer to send.
    pub fn stall(&mut self, claim: u64, now: Time) -> Option<LookTimer> {
        let since = self.stalled.or(self.due).filter(|_| self.is_held_by(claim))?;
        (self.stalled, self.turn) = (Some(since), None);
        self.set(Some(now + pace::backoff(now.since(since), true)))
    }

    /// Ends a look. Returns the timer to send.
    pub fn end_look(&mut self, claim: u64, end: &LookEnd, now: Time) -> Option<LookTimer> {
        let &LookEnd { ref answered, hints_spent, next, calls } = end;
        if !self.is_held_by(claim) {
            return None;
        }
        (self.stalled, self.turn, self.calls) = (None, None, calls);
        self.waiters.retain(|waiter| !answered.contains(waiter));
        if self.again {
            let soon = now.max(self.last_look + pace::burst(self.calls));
            return self.set(Some(next.map_or(soon, |next| next.min(soon))));
        }
        if hints_spent {
            self.hints = None;
        }
        self.set(next)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::Target;
    use crate::model::{Kind, Place};

    fn at(seconds: i64) -> Time {
        Time::from_millis((1_000_000 + seconds) * 1000)
    }

    fn resting() -> (Schedule, [Hint; 1]) {
        let resource = Target::parse(Kind::Pack, "base").unwrap().at(Place::new("111122223333", "us-east-1").unwrap());
        (Schedule::new(resource.clone()), [Hint::new(resource, News::Began, at(0), true)])
    }

    fn done() -> LookEnd {
        LookEnd { hints_spent: true, ..LookEnd::default() }
    }

    #[test]
    fn a_hint_does_not_jump_the_queue() {
        let (mut schedule, hint) = resting();
        let timer = schedule.hint(&hint, at(0)).unwrap();
        let claim = schedule.claim(timer.sequence, at(0)).unwrap();
        let deferred = schedule.defer(claim, Turn::Booked(at(50))).unwrap();
        assert_eq!((deferred.due, schedule.hint(&hint, at(10))), (at(50), None));
        assert_eq!(schedule.overdue(at(50)), Duration::ZERO);
    }

    #[test]
    fn a_burst_sets_one_alarm_and_its_duplicate_dies() {
        let (mut schedule, hint) = resting();
        let timer = schedule.hint(&hint, at(0)).unwrap();
        assert_eq!(schedule.hint(&hint, at(0)), None);
        let claim = schedule.claim(timer.sequence, at(1)).unwrap();
        assert_eq!(schedule.claim(timer.sequence, at(1)), None);
        schedule.end_look(claim, &LookEnd { next: Some(at(5)), ..done() }, at(1)).unwrap();
        assert_eq!(schedule.claim(timer.sequence, at(9)), None);
    }

    #[test]
    fn a_hint_during_a_look_causes_another() {
        let (mut schedule, hint) = resting();
        let timer = schedule.hint(&hint, at(0)).unwrap();
        let claim = schedule.claim(timer.sequence, at(0)).unwrap();
        assert_eq!(schedule.hint(&hint, at(0)), None);
        assert_eq!(schedule.end_look(claim, &done(), at(0)).unwrap().due, at(1));
        assert!(schedule.hints.is_some());
    }

    #[test]
    fn a_costly_look_is_not_repeated_as_soon() {
        let (mut schedule, hint) = resting();
        let timer = schedule.hint(&hint, at(0)).unwrap();
        let claim = schedule.claim(timer.sequence, at(0)).unwrap();
        schedule.end_look(claim, &LookEnd { calls: 4, ..done() }, at(0));
        assert_eq!(schedule.admit("late", at(1)).unwrap().due, at(2));
    }

    #[test]
    fn a_look_that_lost_its_lease_cannot_end_the_chain() {
        let (mut schedule, hint) = resting();
        let timer = schedule.hint(&hint, at(0)).unwrap();
        let slow = schedule.claim(timer.sequence, at(0)).unwrap();
        schedule.claim(timer.sequence, at(0) + LEASE).unwrap();
        assert_eq!(schedule.end_look(slow, &done(), at(60)), None);
        assert!(schedule.timer().is_some());
    }

    #[test]
    fn hastening_starts_nothing() {
        let (mut schedule, [hint]) = resting();
        assert_eq!(schedule.hint(&[Hint { news: News::Hasten, ..hint }], at(0)), None);
        assert_eq!(schedule, resting().0);
    }
}
