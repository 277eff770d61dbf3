//! The stored record of one operation, and a reference to one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Cause, Operation, Part, Place, Report, State, Time};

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
    /// The number of failures in each account, for up to 1,000 accounts. Records of earlier versions lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_accounts: Option<BTreeMap<String, u64>>,
    /// When its slow signal was written. A deployment has at most one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slow_at: Option<Time>,
    /// Who began it, if a CloudTrail event has said so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caller: Option<String>,
}

impl Deployment {
    /// When it began. A release that has found no operation began when it was recorded.
    pub fn began(&self) -> Time {
        self.report.started_at.unwrap_or(self.opened)
    }

    /// The operation, as far as the record shows it.
    pub(crate) fn operation(&self) -> Operation {
        let report = &self.report;
        Operation {
            failed_accounts: self.failures(),
            key: self.key.clone(),
            verb: report.operation,
            state: report.state,
            raw_status: report.raw_status.clone(),
            summary: report.summary_without_cause().into(),
            began: self.began(),
            end: report.settled_at.into(),
            // A stored report does not say whether its end time came from AWS or from the look that saw the end.
            undated_success: report.state == State::Succeeded,
            // Nor does it say whether a parent failed for a reason of its own besides its instances, so assume that it did.
            own_failure: !report.details.children.is_empty(),
            details: report.details.clone(),
            ..Operation::default()
        }
    }

    /// The number of failures in each account. Where a list was shortened, the failures that it lost are in no account.
    fn failures(&self) -> BTreeMap<String, u64> {
        self.failed_accounts.clone().unwrap_or_else(|| {
            // An earlier version's record has only the places of its causes, each an account and a region.
            let places = self.report.details.causes.iter().flat_map(Cause::places);
            let mut failures = BTreeMap::new();
            for account in places.filter_map(|place| Place::account(place.split(' ').next()?).ok()) {
                *failures.entry(account).or_default() += 1;
            }
            failures
        })
    }
}

/// When a look first saw a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transition {
    pub state: State,
    /// When a look first saw it.
    pub at: Time,
}

/// A reference to an operation, with enough to find it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    /// The operation's key.
    pub key: String,
    pub began: Time,
    /// AWS's id of the resource that it ran on.
    pub identifier: Option<String>,
}

impl Pin {
    pub(crate) fn on(operation: &Operation) -> Self {
        Self { key: operation.key.clone(), began: operation.began, identifier: operation.details.identifier.clone() }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_record_without_failure_counts_has_those_of_its_causes() {
        let items = include_str!("../../../../tests/fixtures/formats/1.jsonl");
        let item: serde_json::Value = serde_json::from_str(items.lines().nth(15).unwrap()).unwrap();
        let stored: super::Deployment = serde_json::from_value(item["body"].clone()).unwrap();
        assert_eq!((stored.failures(), stored.failed_accounts), ([("400000000001".into(), 1)].into(), None));
    }
}
