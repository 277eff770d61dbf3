//! A rate limit on read calls, shared by all the looks at one kind in one account and region.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Time;

/// The time that each call takes from the budget while AWS is not throttling.
const USUAL_GAP: Duration = Duration::from_millis(100);
/// The time that each call takes after AWS has throttled one. It doubles with each further minute of throttling, up to
/// the maximum.
const SLOW_GAP: Duration = Duration::from_millis(600);
const SLOWEST_GAP: Duration = Duration::from_secs(2);
const ONE_EPISODE: Duration = Duration::from_secs(60);
const RECOVERY: Duration = Duration::from_secs(15 * 60);
/// How much of the budget may be spent in advance.
const BURST: Duration = Duration::from_secs(2);
/// The most that one look is charged, so that a look through a thousand pages does not block the others for long.
const MAX_AT_ONCE: Duration = Duration::from_secs(60);

/// The stored state of the rate limit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Budget {
    booked_until: Time,
    /// When the rate was last lowered, and how many times in a row.
    slowed: Option<(Time, u32)>,
}

impl Budget {
    fn slowed(&self, now: Time) -> Option<(Time, u32)> {
        self.slowed.filter(|(at, _)| now.since(*at) < RECOVERY)
    }

    /// Books this many calls, and says when they may begin.
    pub fn book(&mut self, calls: u32, now: Time) -> Time {
        let slow = |(_, times): (Time, u32)| SLOW_GAP.saturating_mul(2u32.saturating_pow(times)).min(SLOWEST_GAP);
        let gap = self.slowed(now).map_or(USUAL_GAP, slow);
        let turn = now.max(self.booked_until - BURST);
        self.booked_until = self.booked_until.max(now) + gap.saturating_mul(calls.max(1)).min(MAX_AT_ONCE);
        turn
    }

    /// Lowers the rate because AWS throttled a call. Looks that ran at the same time are throttled too, and lower it
    /// only once.
    pub fn slow_down(&mut self, now: Time) {
        match self.slowed(now) {
            None => self.slowed = Some((now, 0)),
            Some((at, times)) if now.since(at) >= ONE_EPISODE => self.slowed = Some((now, times.saturating_add(1))),
            Some(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: i64) -> Time {
        Time::from_millis((1_000_000 + seconds) * 1000)
    }

    /// Of 100 looks that ask at one moment, how many may begin within the next 10 seconds.
    fn admitted(mut budget: Budget, now: Time) -> usize {
        (0..100).filter(|_| budget.book(2, now) < now + Duration::from_secs(10)).count()
    }

    #[test]
    fn throttling_slows_a_crowd_once_a_minute_and_is_forgotten() {
        let mut budget = Budget::default();
        assert_eq!(admitted(budget.clone(), at(0)), 60);
        for (second, looks) in [(0, 10), (59, 10), (60, 5), (120, 3), (180, 3)] {
            budget.slow_down(at(second));
            assert_eq!(admitted(budget.clone(), at(second)), looks, "at {second}");
        }
        assert_eq!(admitted(budget, at(180) + RECOVERY), 60);
    }

    #[test]
    fn one_long_look_holds_up_the_next_for_a_minute_at_most() {
        let mut budget = Budget::default();
        assert_eq!(budget.book(u32::MAX, at(0)), at(0));
        assert_eq!(budget.book(1, at(0)), at(58));
    }
}
