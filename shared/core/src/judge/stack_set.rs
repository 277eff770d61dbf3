//! Stack set operations. `SUCCEEDED` only means that the failure tolerance held, so the results are judged.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Stopwatch;
use crate::status::{STACK_SET_OPERATION, STACK_SET_RESULT};
use crate::{Cause, Operation, SKEW, State, Tally, Targets, Time, Verb, pace, text};

/// On whose behalf a stack set is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallAs {
    #[default]
    Own,
    DelegatedAdmin,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memo {
    /// What found the set last time.
    pub call_as: Option<CallAs>,
    pub set: Option<StackSet>,
}

/// From `DescribeStackSet`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StackSet {
    pub id: String,
    pub deleted: bool,
    pub service_managed: bool,
}

/// From `DescribeStackSetOperation` or `ListStackSetOperations`.
#[derive(Clone, Debug, Default)]
pub struct SetOperation {
    pub id: String,
    pub action: String,
    pub status: String,
    pub reason: Option<String>,
    pub created: Time,
    pub ended: Option<Time>,
    pub failed_count: Option<u64>,
}

impl SetOperation {
    pub fn is_deployment(&self) -> bool {
        self.action != "DETECT_DRIFT"
    }

    /// What it says, as a [`Witness`](super::Witness).
    pub fn testimony(&self) -> String {
        format!("{} {}", self.status, self.failed_count.unwrap_or_default())
    }

    /// The operation as its status alone shows it: enough to choose by, never to report.
    pub fn outline(&self, set_id: &str, now: Time) -> Operation {
        let key = format!("{set_id}/{}", self.id);
        let mut operation = Operation::with_status(key, self.created, &STACK_SET_OPERATION, &self.status);
        operation.verb = match self.action.as_str() {
            "CREATE" => Verb::Create,
            "DELETE" => Verb::Delete,
            _ => Verb::Update,
        };
        operation.ended =
            self.ended.filter(|_| operation.state.is_final()).map(|ended| if ended > now + SKEW { now } else { ended });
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
    pub account: String,
    pub region: String,
    pub status: String,
    pub reason: Option<String>,
    pub organizational_unit: Option<String>,
}

/// One operation's results, folded page by page.
#[derive(Clone, Debug, Default)]
pub struct Results {
    tally: Tally,
    listed: BTreeSet<(String, String)>,
    cancelled: Vec<(String, String)>,
}

impl Results {
    pub fn add(&mut self, result: &Instance) {
        let Instance { account, region, reason, .. } = result;
        self.listed.insert((account.clone(), region.clone()));
        match STACK_SET_RESULT.read(&result.status).state {
            // How a suspended account shows among the results is undocumented.
            _ if result.status == super::stack_instances::SUSPENDED => self.tally.skip(account, region),
            State::Cancelled => self.cancelled.push((account.clone(), region.clone())),
            state => self.tally.add(account, region, state, None, [None, reason.as_deref()]),
        }
    }

    fn finish(mut self, suspended: &BTreeSet<(String, String)>) -> Tally {
        for place @ (account, region) in &self.cancelled {
            if suspended.contains(place) {
                self.tally.skip(account, region);
            } else {
                self.tally.add(account, region, State::Cancelled, None, [None; 2]);
            }
        }
        for (account, region) in suspended.difference(&self.listed) {
            self.tally.skip(account, region);
        }
        self.tally
    }
}

/// Completes `operation`, an [outline](SetOperation::outline) of `source`, from its results.
pub fn judge(
    operation: &mut Operation,
    source: &SetOperation,
    results: Results,
    suspended: &BTreeSet<(String, String)>,
    watch: &mut Stopwatch,
    now: Time,
) {
    let listed = results.listed.len() as u64;
    results.finish(suspended).report_in(operation);
    if operation.state.is_final() {
        settle(operation, source, listed, watch, now);
    }
    operation.summary = match operation.details.targets.filter(|targets| targets.total > 0) {
        Some(targets) => targets.describe("instance"),
        None => operation.headline(),
    };
}

fn settle(operation: &mut Operation, source: &SetOperation, listed: u64, watch: &mut Stopwatch, now: Time) {
    let mut targets = operation.details.targets.unwrap_or_default();
    let claimed = operation.state;
    let held = watch.held(format!("{} {}", operation.key, source.status), now);
    let age = operation.ended.map_or(held, |ended| now.since(ended).max(held));
    let counted = source.failed_count.unwrap_or(0);
    // The count may or may not include what a failure cancelled.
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
    if (targets.running > 0 || listed == 0 || unexplained) && age < pace::TRAIL {
        return operation.hold();
    }
    targets.cancelled += std::mem::take(&mut targets.running);
    operation.details.targets = Some(targets);
    operation.state = match claimed {
        State::Succeeded if targets.failed + targets.cancelled == 0 => State::Succeeded,
        State::Succeeded if targets.failed + targets.succeeded == 0 => State::Cancelled,
        State::Cancelled => State::Cancelled,
        _ => targets.failure(),
    };
    if unexplained {
        let reason = source.reason.as_deref().unwrap_or("AWS names no instance and gives no reason");
        operation.details.causes.push(Cause::new(&source.id, None, reason));
    }
    if listed == 0 && operation.state == State::Succeeded {
        operation.details.warn("the operation touched no instance");
    }
}

/// Several operations of one apply, oldest first, judged as one.
pub fn together(operations: &[&Operation]) -> Option<Operation> {
    let (first, last) = (*operations.first()?, *operations.last()?);
    if operations.len() == 1 {
        return Some(first.clone());
    }
    let all = |state: State| operations.iter().all(|operation| operation.state == state);
    let failed = operations.iter().find(|op| matches!(op.state, State::Failed | State::PartiallyFailed));
    let unsettled = operations.iter().find(|operation| !operation.state.is_final());
    let spoilt = failed.or_else(|| operations.iter().find(|operation| operation.state != State::Succeeded));
    let mut group = Operation {
        key: operations.iter().map(|operation| operation.key.as_str()).collect::<Vec<_>>().join("+"),
        verb: if operations.iter().all(|operation| operation.verb == first.verb) { first.verb } else { Verb::Update },
        raw_status: unsettled.or(spoilt).unwrap_or(&last).raw_status.clone(),
        began: first.began,
        ended: operations.iter().filter_map(|operation| operation.ended).max().filter(|_| unsettled.is_none()),
        confirming: operations.iter().any(|operation| operation.confirming),
        disagreement: operations.iter().find_map(|operation| operation.disagreement.clone()),
        ..Operation::default()
    };
    let mut targets = Targets::default();
    let mut skipped = BTreeSet::new();
    for Operation { details, failed_accounts, .. } in operations {
        let own = details.targets.unwrap_or_default();
        // Every operation lists the same suspended accounts.
        targets += Targets { total: own.total - own.skipped, skipped: 0, ..own };
        skipped.extend(details.skipped.iter().cloned());
        group.details.causes.extend(details.causes.iter().cloned());
        details.warnings.iter().for_each(|warning| group.details.warn(warning));
        details.omitted.iter().for_each(|(list, number)| group.details.omit(list, *number));
        for (account, failures) in failed_accounts {
            *group.failed_accounts.entry(account.clone()).or_default() += failures;
        }
    }
    targets += Targets { total: skipped.len() as u64, skipped: skipped.len() as u64, ..Targets::default() };
    group.state = match (unsettled, failed, spoilt) {
        _ if all(State::Pending) => State::Pending,
        (Some(_), ..) => State::InProgress,
        (_, Some(_), _) => targets.failure(),
        (.., Some(spoilt)) => spoilt.state,
        _ => State::Succeeded,
    };
    // An operation that failed with no instance to blame must not be excused along with those that have one.
    let blameless =
        |op: &&&Operation| op.state.is_final() && op.state != State::Succeeded && op.failed_accounts.is_empty();
    targets.cancelled = targets.cancelled.max(operations.iter().filter(blameless).count() as u64);
    group.summary = format!("{} in {} operations", targets.describe("instance"), operations.len());
    group.details.targets = Some(targets);
    group.details.skipped = skipped.into_iter().collect();
    group.details.identifier.clone_from(&last.details.identifier);
    group.details.stack_instances_group =
        operations.iter().rev().find_map(|op| op.details.stack_instances_group.clone());
    Some(group)
}
