//! Every duration that rests on how AWS behaves, and the pauses between looks.
//!
//! Each rule has a constant of its own, even where two have the same value, so that one can be tuned alone. A limit
//! that concerns only one module, such as a lease or a timeout, stays in that module.

use std::time::Duration;

use super::{Time, Usual};

const fn seconds(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

// Clocks.

/// How far the clock of a caller may differ from AWS's. It also covers CloudTrail's times, which have no fractions.
pub const SKEW: Duration = seconds(5);
/// The local clock is corrected only if it differs from AWS's `Date` header by more than this.
pub const CLOCK_ERROR: Duration = seconds(2);
/// An event and a read can date the same moment this far apart, because of rounding and the duration of the call.
pub(crate) const EVENT_TIME_ERROR: Duration = seconds(2);

// Eventual consistency, for every kind.

/// A read that begins this long after a change is assumed to show it. That allows 5 s for eventual consistency and 2 s
/// for clock skew.
pub const FRESH_READ: Duration = seconds(7);
/// The oldest that a read is ever assumed to be. Rules that can afford a long wait use this in place of [`FRESH_READ`].
pub(crate) const STALENESS: Duration = seconds(60);
/// Two reads confirm each other only if they are this far apart.
pub const SPACING: Duration = seconds(2);
/// A resource that disappears in the middle of a deployment counts as deleted once it has been absent for this long.
/// A new resource can be missing from a few reads.
pub(crate) const VANISHED: Duration = seconds(7);
/// How long the results of accounts or instances may take to catch up with a final summary status.
pub(crate) const TRAIL: Duration = seconds(8);
/// A listing can miss a new entry for this long, so each round of discovery looks this far back again.
pub(crate) const LISTING_OVERLAP: Duration = seconds(600);
/// Discovery pauses this long for each call that a listing took. A listing of hundreds of calls would otherwise be made
/// every minute, and leave the looks no share of AWS's quota.
pub(crate) const PAUSE_PER_LISTING_CALL: Duration = seconds(2);
/// The longest pause between two listings of a kind. It is also the pause for a kind that is unused or unavailable.
pub(crate) const MAX_LISTING_PAUSE: Duration = seconds(900);
/// A member account sends a heartbeat this often, as `infra/member.yaml` says.
pub const HEARTBEAT: Duration = seconds(900);
/// Discovery lists a member account this often.
pub const MEMBER_DISCOVERY: Duration = seconds(300);
/// A create that begins this soon after a delete is the second half of one replacement.
pub const REPLACEMENT: Duration = seconds(10);

// Stacks.

/// `DescribeStacks` and the event log date the beginning of one operation at most this far apart.
pub(crate) const STACK_TIME_ERROR: Duration = seconds(2);
/// No stack operation is quicker than this, so two beginnings that lie closer together are the same one.
pub(crate) const SHORTEST_STACK_OPERATION: Duration = seconds(1);
/// How long a success waits for `DescribeStacks` to catch up with the event log, so that the report has the outputs.
pub const OUTPUTS_LAG: Duration = seconds(6);
/// How long an ending that only `DescribeStacks` shows must stay the same while the event log is failing.
pub(crate) const ENDING_WITHOUT_LOG: Duration = seconds(6);
/// When a stack's event log has failed for this long, `DescribeStacks` alone gives the verdict.
pub(crate) const LOG_OUTAGE: Duration = seconds(20);
/// CloudFormation can write a stack's `CREATE_FAILED` or `UPDATE_FAILED` this long before it begins the rollback.
pub(crate) const ROLLBACK_START: Duration = seconds(5);
/// A rollback that begins later than this after a failure was asked for by somebody, and is an operation of its own.
pub(crate) const AUTOMATIC_ROLLBACK: Duration = seconds(60);
/// How long `ListStacks` may take to show a stack that has just been deleted.
pub(crate) const DELETED_STACKS_LAG: Duration = seconds(8);
/// A custom resource that has not answered for this long is named as what holds its stack up.
pub(crate) const CUSTOM_RESOURCE: Duration = seconds(60);

// ECS services.

/// When a service has lacked tasks for this long, its capacity provider is asked why.
pub(crate) const ECS_CAPACITY: Duration = seconds(120);
/// How long a deployment may take, counted from its start, or from when a hook that pauses it times out.
pub(crate) const ECS_EXPIRY: Duration = seconds(15 * 86_400);
/// A service deployment and its entry in `DescribeServices` are assumed to be created at most this far apart.
pub(crate) const ECS_TIME_ERROR: Duration = seconds(10);
/// How long ECS keeps a service deployment.
pub(crate) const ECS_RECORDS_KEPT: Duration = seconds(90 * 86_400);
/// ECS promises to show a stopped task for an hour. After this long, none is assumed to be left.
pub(crate) const ECS_TASKS_GONE: Duration = seconds(6 * 3600);

// Instance refreshes.

/// How long a refresh may spend on replacing instances.
pub(crate) const REFRESH_EXPIRY: Duration = seconds(15 * 86_400);
/// How long each of its checkpoints, and its baking, may take besides.
pub(crate) const REFRESH_PAUSE: Duration = seconds(48 * 3600);

// CodeDeploy.

/// How long a deployment may take. One on ECS can wait 120 hours for its traffic to be moved, and 48 more to end.
pub(crate) const CODEDEPLOY_EXPIRY: Duration = seconds(8 * 86_400);
/// How long a deployment may wait in the queue before that time begins.
pub(crate) const CODEDEPLOY_QUEUE: Duration = seconds(7 * 86_400);
/// How long after its end a deployment may take to name the deployment that rolls it back.
pub(crate) const CODEDEPLOY_ROLLBACK: Duration = seconds(30);

// Children.

/// A child's operation is assumed to be dated at most this long after the call that began it has returned.
pub(crate) const CHILD_START: Duration = seconds(10);
/// The longest that a resource's handler is assumed to need to notice the end of the operation that it began.
pub(crate) const HANDLER_END: Duration = seconds(60);
/// The longest that a resource's handler is assumed to need before it begins its first operation.
pub(crate) const HANDLER_START: Duration = seconds(120);
/// The time limit in the stack set handler's schema. No request can own an operation that is older than this.
pub(crate) const LONGEST_REQUEST: Duration = seconds(36 * 3600);

// Denials.

/// A new role's permissions take a moment to spread, so a denial is retried for this long.
pub(crate) const NEW_PERMISSIONS: Duration = seconds(3);
/// Config can answer `OrganizationAccessDeniedException` for this long after an organization's first Put.
pub(crate) const NEW_ORGANIZATION_ACCESS: Duration = seconds(30);

// How long a wait lasts.

/// How long a waiter, or a hint, waits for a matching operation to appear.
pub const GRACE: Duration = seconds(120);
/// The grace of `run`, counted from the exit of its command.
pub const RUN_GRACE: Duration = seconds(10);
/// How long `status` waits for reads that contradict each other, before it reports the resource as pending.
pub(crate) const STATUS_LAG: Duration = seconds(8);
/// Without a selector, a failure that ended at least this long before the wait began is reported with a warning.
pub(crate) const OLD_OPERATION: Duration = seconds(60);
/// Without a selector, a success that ended this long before the wait began belongs to an earlier deploy.
pub(crate) const EARLIER_DEPLOY: Duration = seconds(600);
/// How long the reads for one detail may take, such as why a stack's service failed. They delay the verdict.
pub(crate) const DETAIL: Duration = seconds(5);
/// A deployment that has not ended after this long has expired, unless it has a limit of its own. This leaves room
/// for a certificate, which may wait 72 hours for its validation.
pub const EXPIRY: Duration = seconds(4 * 86_400);
/// When AWS's answers have contradicted each other for this long, the wait ends without a verdict.
pub const DISAGREEMENT: Duration = seconds(15 * 60);
/// When the service's next look is this late, the wait ends with "cannot observe".
pub const OVERDUE: Duration = seconds(180);

// Pauses between looks.

/// While an organization rollout or a stack set runs, its progress is read this often, unless that takes many calls.
pub const PROGRESS: Duration = seconds(20);
/// However many calls it takes, a running rollout, or a deployment in a crowd, is read in full this often.
pub(crate) const SLOWEST_PROGRESS: Duration = seconds(300);
/// The results of a large stack set operation are first counted after this long. One that ends sooner is read only once.
pub(crate) const FIRST_COUNT: Duration = seconds(60);
/// The longest pause for a deployment that nobody waits for. It leaves 2 s to signal its end within 15 s.
const UNAWAITED: Duration = seconds(13);
/// The pause for a deployment that is unlikely to end soon, because it has run for long, or is far from its usual end.
const UNHURRIED: Duration = seconds(10);
/// The findings about one running resource are read no more often than this. ECS shows a stopped task for an hour.
pub(crate) const FINDINGS_REFRESH: Duration = seconds(10);
/// The shortest pause between two looks, so that a burst of events causes only one.
pub(crate) const BURST: Duration = seconds(1);
/// The longest pause that AWS can ask for with `RetryAfter`.
const MAX_RETRY_AFTER: Duration = seconds(8);

/// How long after a stack set operation that `took` so long the same deploy can still begin another.
///
/// CloudFormation's stack set handler polls an operation after pauses of 2, 4, 8, 12, 16… seconds, and begins the next
/// one only when it sees the end. After T seconds, that pause is at most √(8T) + 2 seconds. The next operation then
/// needs time to appear in a read.
pub(crate) fn stack_set_gap(took: Duration) -> Duration {
    Duration::try_from_secs_f64((8.0 * took.as_secs_f64()).sqrt() + 2.0).unwrap_or(EXPIRY) + FRESH_READ
}

/// The facts that decide the pause before the next look.
#[derive(Clone, Copy, Debug, Default)]
pub struct Situation {
    /// Time since the last hint or new waiter.
    pub since_request: Duration,
    /// Whether the next change will send an event, so that looks are only needed in case it is lost.
    pub expects_event: bool,
    /// Whether looks are expensive and AWS keeps a history, as for a stack set, so that fewer looks miss nothing.
    pub slow_polls: bool,
    /// Whether the deployment is in `action_required`.
    pub waits_for_person: bool,
    /// Whether anybody is waiting.
    pub awaited: bool,
    /// How many calls the last look made.
    pub calls: u32,
    /// The pause that AWS suggested.
    pub retry_after: Option<Duration>,
    /// The time until the deployment nears its usual end. It is zero from then on, and if there is no usual duration.
    pub early: Duration,
}

/// The pause after a successful look.
pub(crate) fn interval(situation: Situation) -> Duration {
    let Situation { since_request, .. } = situation;
    let usual = if situation.waits_for_person && !situation.awaited {
        (since_request / 2).clamp(seconds(1), seconds(300))
    } else if situation.expects_event {
        since_request.saturating_mul(3).clamp(seconds(2), seconds(if situation.calls > 1 { 120 } else { 60 }))
    } else if !situation.awaited {
        since_request.clamp(seconds(1), UNAWAITED)
    } else if since_request > seconds(1800) || (situation.waits_for_person && since_request > seconds(300)) {
        UNHURRIED
    } else if situation.early > UNHURRIED {
        (since_request / 2).clamp(seconds(1), UNHURRIED)
    } else if situation.slow_polls || since_request > seconds(300) {
        (since_request / 2).clamp(seconds(1), seconds(4))
    } else {
        (since_request / 4).clamp(seconds(1), seconds(3))
    };
    usual.max(pause_for_calls(situation.calls)).max(situation.retry_after.unwrap_or_default().min(MAX_RETRY_AFTER))
}

/// The shortest pause after so many calls. It grows with their number, to leave the API quota to the deploy itself.
pub(crate) fn pause_for_calls(calls: u32) -> Duration {
    Duration::from_millis(250).saturating_mul(calls).min(seconds(120))
}

/// When a deployment that began at `began` nears its usual end. A short or a rare one has no such time.
pub(crate) fn near_usual_end(began: Time, usual: Usual) -> Option<Time> {
    (usual.is_established() && usual.duration() >= seconds(120)).then(|| began + usual.duration() / 5 * 4)
}

/// The pause after a shared listing that took so many calls. It keeps the listings to two calls a second, which is
/// fewer than the looks of any crowd would make.
pub(crate) fn shared_listing(calls: u32) -> Duration {
    Duration::from_millis(500).saturating_mul(calls).max(seconds(3))
}

/// How often each of so many running deployments is read for its progress while a shared listing shows no change.
pub(crate) fn progress_in_crowd(running: u32) -> Duration {
    seconds(2).saturating_mul(running).clamp(PROGRESS, SLOWEST_PROGRESS)
}

/// The shortest pause before a hint or a new waiter may cause another look, after a look that made `calls` calls to one
/// API.
pub(crate) fn burst(calls: u32) -> Duration {
    if calls > 3 { BURST * 2 } else { BURST }
}

/// The delay to ask SQS for, which takes whole seconds. A look that starts early sleeps for the rest, and Lambda bills
/// for that, so a delay just under a whole second is rounded up.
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
        let pause = |since_request, slow_polls| {
            interval(Situation {
                since_request: seconds(since_request),
                slow_polls,
                awaited: true,
                ..Situation::default()
            })
            .as_secs()
        };
        assert_eq!([0, 8, 60, 600, 3600].map(|since_request| pause(since_request, false)), [1, 2, 3, 4, 10]);
        assert_eq!([0, 8, 60, 600, 3600].map(|since_request| pause(since_request, true)), [1, 4, 4, 4, 10]);
    }

    #[test]
    fn polling_is_slower_without_a_waiter_and_long_before_the_usual_end() {
        let pause = |since_request, awaited, early| {
            interval(Situation {
                since_request: seconds(since_request),
                awaited,
                early: seconds(early),
                ..Situation::default()
            })
            .as_secs()
        };
        assert_eq!([0, 8, 60, 3600].map(|since_request| pause(since_request, false, 0)), [1, 8, 13, 13]);
        assert_eq!([400, 11, 10].map(|early| pause(60, true, early)), [10, 10, 3]);
    }

    #[test]
    fn a_delay_just_short_of_a_whole_second_is_rounded_up() {
        let asked = [0, 500, 3_700, 3_950, 4_000].map(|millis| queue_seconds(Duration::from_millis(millis)));
        assert_eq!(asked, [0, 0, 3, 4, 4]);
    }
}
