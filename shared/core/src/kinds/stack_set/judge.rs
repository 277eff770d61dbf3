//! Judges stack set operations.
//!
//! `SUCCEEDED` only means that the failure tolerance was not exceeded. So an operation is judged by the result of each
//! instance, once those results agree with the operation's own counts.
//!
//! - Drift detection is not a deployment.
//! - An instance that AWS skipped because it could not provision the account's role has failed.
//! - Suspended accounts are listed as skipped. Cancelled instances are counted, but are not causes.
//! - An update leaves out an `INOPERABLE` instance silently. If it covers that instance, the instance has failed.
//! - If nothing was deployed, the set is judged by all its instances. So Monday's failure in one region still counts
//!   after Tuesday's success in another.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::statuses::{STACK_SET_OPERATION, STACK_SET_RESULT};
use crate::kinds::{Stopwatch, Tally};
use crate::model::{Cause, Operation, SKEW, State, Targets, Time, Verb, Warning, pace};
use crate::text;

/// The detailed status of an instance whose account is suspended.
pub(crate) const SUSPENDED: &str = "SKIPPED_SUSPENDED_ACCOUNT";

/// The `CallAs` parameter: on whose behalf a stack set is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallAs {
    /// `SELF`.
    #[default]
    Own,
    /// `DELEGATED_ADMIN`.
    DelegatedAdmin,
}

/// What the looks at a stack set remember.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memo {
    /// The `CallAs` value that found the set last time.
    pub call_as: Option<CallAs>,
    /// The stack set that the last look found.
    pub set: Option<StackSet>,
    /// The id of a large operation that is running, and when its results are next counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) next_count: Option<(String, Time)>,
}

impl Memo {
    /// When the results of this operation are next counted, if it is known to be large.
    pub(super) fn count_due(&self, id: &str) -> Option<Time> {
        self.next_count.as_ref().filter(|(large, _)| large == id).map(|(_, due)| *due)
    }
}

/// The answer of `DescribeStackSet`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StackSet {
    /// `StackSetId`.
    pub id: String,
    /// Whether its `Status` is `DELETED`.
    pub deleted: bool,
    /// Whether its `PermissionModel` is `SERVICE_MANAGED`.
    pub service_managed: bool,
}

/// From `DescribeStackSetOperation` or `ListStackSetOperations`.
#[derive(Clone, Debug, Default)]
pub struct SetOperation {
    /// `OperationId`.
    pub id: String,
    /// `Action`.
    pub action: String,
    /// `Status`.
    pub status: String,
    /// `StatusReason`.
    pub reason: Option<String>,
    /// `CreationTimestamp`.
    pub created: Time,
    /// `EndTimestamp`.
    pub ended: Option<Time>,
    /// `FailedStackInstancesCount`.
    pub failed_count: Option<u64>,
    /// How many instances were skipped because their account's role could not be provisioned.
    pub skipped_count: Option<u64>,
    /// `SucceededStackInstancesCount`.
    pub succeeded_count: Option<u64>,
    /// The accounts of `DeploymentTargets`, if the operation is limited to those.
    pub accounts: Vec<String>,
    /// `TotalStackInstancesCount`. AWS gives it once it has resolved the targets.
    pub total_count: Option<u64>,
    /// `RetainStacks`, which only a delete has.
    pub retains_stacks: Option<bool>,
}

impl SetOperation {
    /// Whether the operation deploys anything. Drift detection does not.
    pub(crate) fn is_deployment(&self) -> bool {
        self.action != "DETECT_DRIFT"
    }

    /// Whether the operation says that it has failed, or that some of its instances have.
    pub(super) fn shows_failure(&self) -> bool {
        self.status == "FAILED" || self.failed_count.max(self.skipped_count) > Some(0)
    }

    /// The operation as the text that a [`RunningSample`](crate::kinds::RunningSample) compares.
    pub(crate) fn snapshot(&self) -> String {
        format!("{} {}", self.status, self.failed_count.unwrap_or_default())
    }

    /// The operation judged by its status alone. That is enough to select it by. It must not be reported, because the
    /// results can contradict it.
    pub(crate) fn outline(&self, set_id: &str, now: Time) -> Operation {
        let key = format!("{set_id}/{}", self.id);
        let mut operation = Operation::with_status(key, self.created, &STACK_SET_OPERATION, &self.status);
        operation.verb = match self.action.as_str() {
            "CREATE" => Verb::Create,
            "DELETE" => Verb::Delete,
            _ => Verb::Update,
        };
        operation.end = self
            .ended
            .filter(|_| operation.state.is_final())
            .map(|ended| if ended > now + SKEW { now } else { ended })
            .into();
        operation.names = vec![self.id.clone()];
        operation.details.operation_id = Some(self.id.clone());
        operation.details.identifier = Some(set_id.into());
        operation.summary = operation.headline();
        operation
    }
}

/// A row of `ListStackSetOperationResults` or `ListStackInstances`.
#[derive(Clone, Debug, Default)]
pub struct Instance {
    /// `Account`.
    pub account: String,
    /// `Region`.
    pub region: String,
    /// The result's status, or the instance's detailed status.
    pub status: String,
    /// `StatusReason`.
    pub reason: Option<String>,
    /// `OrganizationalUnitId`.
    pub organizational_unit: Option<String>,
    /// `LastOperationId`, which only an instance has.
    pub last_operation: Option<String>,
}

/// A summary of one operation's results, built page by page.
#[derive(Clone, Debug, Default)]
pub struct Results {
    tally: Tally,
    listed: BTreeMap<(String, String), State>,
    cancelled: Vec<(String, String)>,
    /// How many of the failures are `INOPERABLE` instances, which AWS's own counts leave out.
    inoperable: u64,
    /// The organizational unit of each account that did not succeed.
    pub(super) units: BTreeMap<String, String>,
}

impl Results {
    /// Counts one result.
    pub fn add(&mut self, result: &Instance) {
        let Instance { account, region, reason, .. } = result;
        let (place, state) = ((account.clone(), region.clone()), STACK_SET_RESULT.read(&result.status).state);
        match state {
            // AWS does not document how a suspended account appears among the results, so the instance status is
            // accepted too.
            _ if result.status == SUSPENDED => return self.tally.skip(account, region),
            State::Cancelled => self.cancelled.push(place.clone()),
            state => self.tally.add(account, region, state, None, [None, reason.as_deref()]),
        }
        self.listed.insert(place, state);
        let unit = result.organizational_unit.clone().filter(|_| state != State::Succeeded);
        self.units.extend(unit.map(|unit| (account.clone(), unit)));
    }

    /// Whether the instance in this account and region has a result.
    pub(super) fn has(&self, place: &(String, String)) -> bool {
        self.listed.contains_key(place)
    }

    /// Counts as failed an `INOPERABLE` instance that the operation should have reached.
    pub(super) fn add_inoperable(&mut self, (account, region): &(String, String)) {
        let reason = "the update left this instance out, because it is INOPERABLE";
        self.tally.add(account, region, State::Failed, None, [Some("INOPERABLE"), Some(reason)]);
        self.listed.insert((account.clone(), region.clone()), State::Failed);
        self.inoperable += 1;
    }

    pub(super) fn into_causes(self) -> Vec<Cause> {
        let mut operation = Operation::default();
        self.tally.report_in(&mut operation);
        operation.details.causes
    }

    fn report_in(mut self, operation: &mut Operation, suspended: &BTreeSet<(String, String)>) {
        for place @ (account, region) in &self.cancelled {
            if suspended.contains(place) {
                self.listed.remove(place);
            } else {
                self.tally.add(account, region, State::Cancelled, None, [None; 2]);
            }
        }
        for (account, region) in suspended.iter().filter(|place| !self.listed.contains_key(place)) {
            self.tally.skip(account, region);
        }
        self.tally.report_in(operation);
        operation.instances = Arc::new(self.listed);
    }
}

/// Completes `operation`, an [outline](SetOperation::outline) of `source`, from its results.
pub fn judge(
    operation: &mut Operation,
    source: &SetOperation,
    results: Results,
    suspended: &BTreeSet<(String, String)>,
    stopwatch: &mut Stopwatch,
    now: Time,
) {
    let with_inoperable = |count: Option<u64>| count.map(|count| count + results.inoperable);
    let (failed_count, total_count) = (with_inoperable(source.failed_count), with_inoperable(source.total_count));
    let source = &SetOperation { failed_count, total_count, ..source.clone() };
    results.report_in(operation, suspended);
    operation.final_total = source.total_count;
    if operation.state.is_final() {
        count_skipped_for_role(operation, source);
        settle(operation, source, stopwatch, now);
    }
    operation.summary = match operation.details.targets.filter(|targets| targets.total > 0) {
        Some(targets) => targets.describe("instance"),
        None => operation.headline(),
    };
}

/// Counts as failed the instances that AWS skipped because it could not provision a role. They may have no result row.
fn count_skipped_for_role(operation: &mut Operation, source: &SetOperation) {
    let (rows, skipped) = (operation.details.targets.unwrap_or_default(), source.skipped_count.unwrap_or(0));
    let unlisted = source.total_count.map_or(skipped, |total| total.saturating_sub(operation.instances.len() as u64));
    // A skipped instance never has a successful row, so it is added even if AWS's total leaves it out.
    let without_row = skipped.min(unlisted).max(skipped.saturating_sub(rows.failed + rows.cancelled));
    if without_row > 0 {
        operation.details.targets =
            Some(Targets { total: rows.total + without_row, failed: rows.failed + without_row, ..rows });
        let instances = text::count(without_row, "instance");
        let message =
            format!("CloudFormation skipped {instances}, because it could not provision the role in the account");
        operation.details.causes.push(Cause::new(&source.id, Some("RoleProvisioningFailed"), &message));
    }
}

fn settle(operation: &mut Operation, source: &SetOperation, stopwatch: &mut Stopwatch, now: Time) {
    let mut targets = operation.details.targets.unwrap_or_default();
    let (claimed, has_no_rows) = (operation.state, operation.instances.is_empty());
    let held = stopwatch.held(format!("{} {}", operation.key, source.status), now);
    let age = operation.ended().map_or(held, |ended| now.since(ended).max(held));
    let counted = source.failed_count.unwrap_or(0);
    // A targeted instance without a result row has not been shown to succeed.
    let unlisted = source.total_count.unwrap_or(0).saturating_sub(targets.total);
    targets += Targets { total: unlisted, running: unlisted, ..Targets::default() };
    // AWS's failed count may or may not include the instances that a failure cancelled, so both are accepted.
    let agree = targets.failed >= counted || (targets.failed > 0 && targets.failed + targets.cancelled == counted);
    if !agree || (claimed == State::Succeeded && targets.running > 0) {
        return operation.dispute(format!(
            "the operation is {} with {}, but its results say {}",
            source.status,
            text::count(counted, "failure"),
            targets.describe("instance")
        ));
    }
    let unexplained = claimed == State::Failed && targets.failed == 0;
    if (targets.running > 0 || has_no_rows || unexplained) && age < pace::TRAIL {
        return operation.hold("the operation has ended; waiting for the results of its instances");
    }
    targets.cancelled += std::mem::take(&mut targets.running);
    operation.details.targets = Some(targets);
    operation.state = match claimed {
        State::Succeeded if targets.failed + targets.cancelled == 0 => State::Succeeded,
        State::Succeeded if targets.failed + targets.succeeded == 0 => State::Cancelled,
        State::Cancelled => State::Cancelled,
        _ => targets.failure(),
    };
    operation.own_failure = unexplained || operation.state == State::Cancelled;
    if unexplained {
        let reason = source.reason.as_deref().unwrap_or("AWS names no instance and gives no reason");
        operation.details.causes.push(Cause::new(&source.id, None, reason));
    }
    if has_no_rows && operation.state == State::Succeeded {
        operation.details.warn(Warning::NoInstance);
    }
}
