//! Conformance packs of one account. A deployment is known by the time of its Put.

use super::statuses;
use crate::{Cause, Operation, State, Time, Verb};

/// A row of `DescribeConformancePackStatus`.
#[derive(Clone, Debug, Default)]
pub struct PackStatus {
    pub name: String,
    pub arn: Option<String>,
    pub state: String,
    pub reason: Option<String>,
    pub stack_arn: Option<String>,
    pub requested: Time,
    pub completed: Option<Time>,
}

pub fn judge(pack: &PackStatus) -> Operation {
    // CREATE and UPDATE are one verb: which one a Put reports depends on the pack.
    let call = if statuses::PACK.read(&pack.state).verb == Verb::Delete { "delete" } else { "put" };
    let key = format!("{call}:{}", pack.requested.millis());
    let mut operation = Operation::with_status(key, pack.requested, &statuses::PACK, &pack.state);
    operation.details.identifier.clone_from(&pack.arn);
    if operation.state.is_final() {
        // The completion time can be the previous deploy's.
        operation.ended = pack.completed.filter(|completed| *completed >= pack.requested);
    }
    if operation.state == State::Failed {
        let reason = pack.reason.as_deref().unwrap_or("AWS gave no reason");
        operation.details.causes.push(Cause::new(&pack.name, None, reason));
    }
    operation.summary = operation.headline();
    operation
}
