//! Every status that this kind's APIs return, and the state that each one means when taken alone.

use crate::model::State::{Cancelled, Failed, InProgress, Pending, RollingBack, Succeeded};
use crate::model::status::{Vocabulary, plain};

/// The values of a service deployment's `status`.
pub const SERVICE_DEPLOYMENT: Vocabulary = Vocabulary {
    title: "ECS service deployment",
    note: "`STOPPED` is `failed` if the circuit breaker or an alarm stopped it, and `superseded` if a later deployment did. \
        `IN_PROGRESS` is `action_required` while a lifecycle hook pauses it. A deployment can still succeed after \
        `ROLLBACK_REQUESTED`.",
    statuses: &[
        plain("PENDING", Pending),
        plain("IN_PROGRESS", InProgress),
        plain("STOP_REQUESTED", InProgress),
        plain("STOPPED", Cancelled),
        plain("ROLLBACK_REQUESTED", InProgress),
        plain("ROLLBACK_IN_PROGRESS", RollingBack),
        plain("ROLLBACK_SUCCESSFUL", Failed),
        plain("ROLLBACK_FAILED", Failed),
        plain("SUCCESSFUL", Succeeded),
    ],
};

/// The values of `rolloutState`.
pub const ROLLOUT_STATE: Vocabulary = Vocabulary {
    title: "ECS rollout state",
    note: "This comes from `DescribeServices`, and counts only while ECS shows no service deployment for the operation.",
    statuses: &[plain("IN_PROGRESS", InProgress), plain("COMPLETED", Succeeded), plain("FAILED", Failed)],
};
