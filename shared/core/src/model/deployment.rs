//! The stored record of one operation, and a reference to one.

use serde::{Deserialize, Serialize};

use super::{Operation, Part, Report, State, Time};

/// The stored record of one deployment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deployment {
    /// The operation's key, as in [`Operation::key`](crate::model::Operation::key).
    pub key: String,
    /// The latest report.
    pub report: Report,
    /// When the record was first written.
    pub opened: Time,
    /// Whether signals are published for it.
    pub announced: bool,
    /// The states that it has been in, oldest first.
    pub transitions: Vec<Transition>,
    /// When each of its accounts, instances or resources ran.
    pub parts: Vec<Part>,
    /// When its slow signal was written. A deployment has at most one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slow_at: Option<Time>,
}

/// When a look first saw a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transition {
    /// The state.
    pub state: State,
    /// When a look first saw it.
    pub at: Time,
}

/// A reference to an operation, with enough to find it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    /// The operation's key.
    pub key: String,
    /// When the operation began.
    pub began: Time,
    /// AWS's id of the resource that it ran on.
    pub identifier: Option<String>,
}

impl Pin {
    pub(crate) fn on(operation: &Operation) -> Self {
        Self { key: operation.key.clone(), began: operation.began, identifier: operation.details.identifier.clone() }
    }
}
