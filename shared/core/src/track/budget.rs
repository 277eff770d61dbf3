//! A rate limit on read calls, shared by all the looks at one kind in one account and region.
//!
//! AWS throttles each API on its own, so a look is charged for the API that it calls most.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::Time;

/// The time that each call takes from the budget while AWS is not throttling.
const USUAL_GAP: Duration = Duration::from_millis(100);
/// Each throttled look lengthens that time by one part in so many. One hardly slows a crowd, and twenty slow it tenfold.
const GROWTH: u32 = 8;
/// The most time that a call takes from the budget.
const SLOWEST_GAP: Duration = Duration::from_secs(2);
/// Looks that are throttled within this time of each other count once. They were booked at a rate that has since been
/// lowered, so counting them all would lower it too far.
const SAME_THROTTLE: Duration = Duration::from_millis(500);
/// What throttled looks have added to the gap halves in this time.
const HALF_LIFE: Duration = Duration::from_secs(60);
/// How much of the budget may be spent in advance.
const BURST: Duration = Duration::from_secs(2);
/// The most that one look is charged, so that a look through a thousand pages does not block the others for long.
const MAX_AT_ONCE: Duration = Duration::from_secs(60);
/// Looks that come more often than this, on average, are a crowd.
const CROWD_GAP: Duration = Duration::from_millis(500);
/// How many looks beyond that average begin a crowd.
const CROWD_LOOKS: u32 = 10;

/// The stored state of the rate limit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Budget {
    booked_until: Time,
    /// When a look was last throttled, and the extra gap after that, in milliseconds.
    slowed: Option<(Time, u32)>,
    /// Each look moves this time forward by [`CROWD_GAP`], so it runs ahead of the clock only in a crowd.
    looks_until: Time,
}

impl Budget {
    fn gap(&self, now: Time) -> Duration {
        let Some((last, millis)) = self.slowed else { return USUAL_GAP };
        let left = f64::from(millis) / now.since(last).div_duration_f64(HALF_LIFE).exp2();
        USUAL_GAP + Duration::from_millis(left.round() as u64)
    }

    /// Books this many calls for one look, and says when they may begin.
    pub fn book(&mut self, calls: u32, now: Time) -> Time {
        self.count_look(now);
        let gap = self.gap(now);
        let turn = now.max(self.booked_until - BURST);
        self.booked_until = self.booked_until.max(now) + gap.saturating_mul(calls.max(1)).min(MAX_AT_ONCE);
        turn
    }

    /// Lowers the rate because AWS throttled a look.
    pub fn slow_down(&mut self, now: Time) {
        if self.slowed.is_none_or(|(last, _)| now.since(last) >= SAME_THROTTLE) {
            let gap = self.gap(now);
            self.slowed = Some((now, ((gap + gap / GROWTH).min(SLOWEST_GAP) - USUAL_GAP).as_millis() as u32));
        }
    }

    /// Counts a look towards a crowd. Far into a crowd it changes nothing, which saves most of the writes, and lets the
    /// crowd end soon after its looks do.
    pub fn count_look(&mut self, now: Time) {
        if self.looks_until.since(now) < CROWD_GAP * CROWD_LOOKS * 2 {
            self.looks_until = self.looks_until.max(now) + CROWD_GAP;
        }
    }

    /// Whether looks come so often that a [`SharedListing`](super::SharedListing) takes fewer calls than they do.
    pub fn is_crowded(&self, now: Time) -> bool {
        self.looks_until.since(now) >= CROWD_GAP * CROWD_LOOKS
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::testing::at;

    /// Of 100 looks that ask at one moment, how many may begin within the next 10 seconds.
    fn admitted(mut budget: Budget, now: Time) -> usize {
        (0..100).filter(|_| budget.book(2, now) < now + Duration::from_secs(10)).count()
    }

    #[test]
    fn throttling_slows_a_crowd_in_proportion_and_is_soon_forgotten() {
        let mut budget = Budget::default();
        assert_eq!(admitted(budget.clone(), at(0)), 60);
        (0..50).for_each(|_| budget.slow_down(at(0)));
        assert_eq!(admitted(budget.clone(), at(0)), 54);
        (1..60).for_each(|second| budget.slow_down(at(second)));
        assert_eq!([59, 179, 299, 419, 779].map(|second| admitted(budget.clone(), at(second))), [3, 11, 28, 47, 60]);
    }

    #[test]
    fn one_long_look_holds_up_the_next_for_a_minute_at_most() {
        let mut budget = Budget::default();
        assert_eq!(budget.book(u32::MAX, at(0)), at(0));
        assert_eq!(budget.book(1, at(0)), at(58));
    }

    #[test]
    fn more_than_two_looks_a_second_are_a_crowd() {
        let is_crowded = |looks_a_second: u32, rest: i64| {
            let mut budget = Budget::default();
            (0..60).for_each(|second| (0..looks_a_second).for_each(|_| budget.count_look(at(second))));
            budget.is_crowded(at(60 + rest))
        };
        assert_eq!([(2, 0), (3, 0), (500, 0), (500, 5)].map(|(a, b)| is_crowded(a, b)), [false, true, true, false]);
    }
}
