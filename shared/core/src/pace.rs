//! How long to wait, for everything.

use std::time::Duration;

const fn seconds(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

/// How long a waiter, or a hint, waits for something that matches.
pub const GRACE: Duration = seconds(120);
/// The same for `run`, counted from its command's exit.
pub const RUN_GRACE: Duration = seconds(10);
/// A deployment that is unsettled for this long has expired, unless it has a limit of its own. A certificate may take
/// 72 hours.
pub const EXPIRY: Duration = seconds(4 * 86_400);
/// Two reads must be this far apart to confirm each other.
pub const SPACING: Duration = seconds(2);
/// A local clock is left alone unless AWS's differs by more.
pub const CLOCK_ERROR: Duration = seconds(2);
/// A new resource can flicker, so one that vanishes in mid-deploy must stay away this long.
pub const VANISHED: Duration = seconds(7);
/// How long details may trail a final status.
pub const TRAIL: Duration = seconds(8);
/// A read this long after something happened is taken to show it: 5 s for a stale read, and 2 s for two clocks.
pub const FRESH_READ: Duration = seconds(7);
/// A delete that something follows this soon was one half of a replacement.
pub const REPLACEMENT: Duration = seconds(10);
/// CloudFormation can write a stack's `CREATE_FAILED` or `UPDATE_FAILED` a moment before it begins the rollback.
pub const ROLLBACK_START: Duration = seconds(5);
/// When a stack's event log has failed for this long, `DescribeStacks` gives the verdict.
pub const LOG_OUTAGE: Duration = seconds(20);
/// Evidence that contradicts itself for this long ends a wait.
pub const DISAGREEMENT: Duration = seconds(15 * 60);
/// A service whose look is this late cannot observe.
pub const OVERDUE: Duration = seconds(180);
/// The oldest that we assume any read to be.
pub const STALENESS: Duration = seconds(60);
/// How old the progress of an organization pack or a stack set may grow while it is polled.
pub const PROGRESS: Duration = seconds(20);
/// The least time between two looks, which merges a burst of events.
pub const BURST: Duration = seconds(1);

/// How long after a stack set operation of this length the same deploy can still show another.
///
/// CloudFormation's stack set handler looks at an operation after pauses of 2, 4, 8, 12, 16… seconds, and only then
/// begins the next. After T seconds, that pause is at most √(8T) + 2 seconds. The next must then show in a read.
pub fn stack_set_gap(took: Duration) -> Duration {
    Duration::try_from_secs_f64((8.0 * took.as_secs_f64()).sqrt() + 2.0).unwrap_or(EXPIRY) + FRESH_READ
}

/// What the next look depends on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Situation {
    /// Time since the last hint or new waiter.
    pub calm: Duration,
    /// The next change will send an event, so looks are only a safety net.
    pub expects_event: bool,
    /// Its looks cost the most, and it keeps a history, so a slower one misses nothing.
    pub is_stack_set: bool,
    pub waits_for_person: bool,
    pub awaited: bool,
    /// What the last look cost.
    pub calls: u32,
    pub retry_after: Option<Duration>,
}

/// The pause after a successful look.
pub fn interval(situation: Situation) -> Duration {
    let Situation { calm, .. } = situation;
    let usual = if situation.waits_for_person && !situation.awaited {
        (calm / 2).clamp(seconds(1), seconds(300))
    } else if situation.expects_event {
        calm.saturating_mul(3).clamp(seconds(2), seconds(if situation.calls > 1 { 120 } else { 60 }))
    } else if calm > seconds(1800) || (situation.waits_for_person && calm > seconds(300)) {
        seconds(10)
    } else if situation.is_stack_set || calm > seconds(300) {
        (calm / 2).clamp(seconds(1), seconds(4))
    } else {
        (calm / 4).clamp(seconds(1), seconds(3))
    };
    // A look through many pages must not take the quota that the deploy itself needs.
    let earned = Duration::from_millis(250).saturating_mul(situation.calls).min(seconds(120));
    usual.max(earned).max(situation.retry_after.unwrap_or_default().min(TRAIL))
}

/// How soon a hint or a new waiter may call for another look, after one that took so many calls.
pub fn burst(calls: u32) -> Duration {
    if calls > 3 { BURST * 2 } else { BURST }
}

/// The delay to ask of a queue, which counts whole seconds. A look sleeps off the rest, and Lambda bills for that,
/// so it is better a little late than nearly a second early.
pub fn queue_seconds(delay: Duration) -> u64 {
    delay.saturating_add(Duration::from_millis(200)).as_secs()
}

/// The pause after reads have been failing for `failing`.
pub fn backoff(failing: Duration, awaited: bool) -> Duration {
    (failing / 4).clamp(seconds(1), seconds(if awaited { 20 } else { 300 }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polling_slows_as_a_deployment_goes_on() {
        let pause = |calm, is_stack_set| {
            interval(Situation { calm: seconds(calm), is_stack_set, awaited: true, ..Situation::default() }).as_secs()
        };
        assert_eq!([0, 8, 60, 600, 3600].map(|calm| pause(calm, false)), [1, 2, 3, 4, 10]);
        assert_eq!([0, 8, 60, 600, 3600].map(|calm| pause(calm, true)), [1, 4, 4, 4, 10]);
    }

    #[test]
    fn a_delay_just_short_of_a_whole_second_is_rounded_up() {
        let asked = [0, 500, 3_700, 3_950, 4_000].map(|millis| queue_seconds(Duration::from_millis(millis)));
        assert_eq!(asked, [0, 0, 3, 4, 4]);
    }
}
