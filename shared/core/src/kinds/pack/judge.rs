//! Judges a conformance pack in one account.
//!
//! - AWS gives a pack's deployment no id, so it is identified by the time of its `PutConformancePack` call (its Put).
//! - AWS keeps no history either. If another Put comes before we see the end, the first is `superseded`.
//! - The reader looks for a failure's cause in the CloudFormation stack that AWS Config made for the pack.

use super::statuses;
use crate::model::{Cause, Operation, State, Time, Verb};

/// A row of `DescribeConformancePackStatus`.
#[derive(Clone, Debug, Default)]
pub struct PackStatus {
    /// `ConformancePackName`.
    pub name: String,
    /// `ConformancePackArn`.
    pub arn: Option<String>,
    /// `ConformancePackState`.
    pub state: String,
    /// `ConformancePackStatusReason`.
    pub reason: Option<String>,
    /// `StackArn`: the stack that AWS Config deploys the pack with.
    pub stack_arn: Option<String>,
    /// `LastUpdateRequestedTime`: the time of the Put.
    pub requested: Time,
    /// `LastUpdateCompletedTime`.
    pub completed: Option<Time>,
}

/// The pack's latest operation.
pub fn judge(pack: &PackStatus) -> Operation {
    // A Put can report either CREATE or UPDATE, so the key only tells a Put from a delete.
    let call = if statuses::PACK.read(&pack.state).verb == Verb::Delete { "delete" } else { "put" };
    let key = format!("{call}:{}", pack.requested.millis());
    let mut operation = Operation::with_status(key, pack.requested, &statuses::PACK, &pack.state);
    operation.details.identifier.clone_from(&pack.arn);
    if operation.state.is_final() {
        // A completion time from before this Put belongs to the previous deploy.
        operation.end = pack.completed.filter(|completed| *completed >= pack.requested).into();
    }
    if operation.state == State::Failed {
        let reason = pack.reason.as_deref().unwrap_or("AWS gave no reason");
        operation.details.causes.push(Cause::new(&pack.name, None, reason));
    }
    operation.summary = operation.headline();
    operation
}
