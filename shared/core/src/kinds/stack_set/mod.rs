//! The kind `stack-set`: the operations on a CloudFormation stack set.

pub mod events;
pub mod instances;
pub mod judge;
pub mod read;
pub mod statuses;
#[cfg(test)]
mod tests;

use async_trait::async_trait;

use super::spec::*;
use super::{Page, Read};
use crate::Override;
use crate::judge::stack_instances::Pair;
use crate::judge::stack_set::{CallAs, Instance, SetOperation, StackSet};
use crate::status::{STACK_INSTANCE, STACK_SET_OPERATION, STACK_SET_RESULT};
use crate::{InvalidTarget, State, prose};

/// The AWS calls of this kind. [`Apis`](super::Apis) says what every implementation must do.
#[async_trait]
pub trait Api: Send + Sync {
    /// `DescribeStackSet`. `set` is a name or an id, and a deleted set is found only by its id.
    async fn describe(&self, set: &str, by: CallAs) -> Read<Option<StackSet>>;
    /// `ListStackSets`. It returns the names of the account's own active sets.
    async fn list(&self, token: Option<String>) -> Read<Page<String>>;
    /// `ListStackSetOperations`.
    async fn operations(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<SetOperation>>;
    /// `DescribeStackSetOperation`.
    async fn operation(&self, set: &str, by: CallAs, id: &str) -> Read<Option<SetOperation>>;
    /// `ListStackSetOperationResults`.
    async fn results(&self, set: &str, by: CallAs, id: &str, token: Option<String>) -> Read<Page<Instance>>;
    /// `ListStackInstances`.
    async fn instances(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<Instance>>;
    /// `ListStackSetAutoDeploymentTargets`.
    async fn targets(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<Pair>>;
    /// The parameter overrides of one instance, from `DescribeStackInstance`.
    async fn overrides(&self, set: &str, by: CallAs, account: &str, region: &str) -> Read<Vec<Override>>;
}

/// The facts about this kind.
pub static SPEC: Spec = Spec {
    name: "stack-set",
    help: "A CloudFormation stack set",
    target_help: "Name, id or ARN",
    naming: Naming {
        arn: Some(("cloudformation", "stackset")),
        arn_account: ArnAccount::Management,
        split,
        max_length: 128,
        punctuation: "-",
        named_by: NamedBy::User,
        part_prefix: None,
        invalid: InvalidTarget::Name,
    },
    rules: Rules {
        history: History::Kept,
        select: Select::Grouped,
        delete: Delete::Stepwise,
        end_event: EndEvent::Always,
        hint_id: HintId::Operation,
        discovery: Discovery::Events,
        pending: Pending::Queued,
        when_vanished: State::Superseded,
        has_accounts: true,
        has_records: false,
        slow_polls: true,
    },
    iam: &[
        Action::required("cloudformation:DescribeStackSet"),
        Action::required("cloudformation:ListStackSetOperations"),
        Action::required("cloudformation:DescribeStackSetOperation"),
        Action::required("cloudformation:ListStackSetOperationResults"),
        Action::required("cloudformation:ListStackInstances"),
        Action::optional("cloudformation:ListStackSetAutoDeploymentTargets"),
        Action::optional("cloudformation:DescribeStackInstance"),
        // No reader calls this. CloudFormation checks it when a delegated administrator reads a stack set.
        Action::optional("organizations:ListDelegatedAdministrators"),
        Action { name: "cloudformation:ListStackSets", need: Need::Suggestions },
    ],
    events: &[EventPattern {
        source: "aws.cloudformation",
        detail_types: &["CloudFormation StackSet Status Change", "CloudFormation StackSet Operation Status Change"],
        calls: &[
            "CreateStackInstances",
            "UpdateStackInstances",
            "DeleteStackInstances",
            "UpdateStackSet",
            "ImportStacksToStackSet",
            "StopStackSetOperation",
            "DeleteStackSet",
        ],
    }],
    statuses: &[&STACK_SET_OPERATION, &STACK_SET_RESULT, &STACK_INSTANCE],
    remedies: REMEDIES,
    console_page: |report| {
        Some(("cloudformation", format!("stacksets/{}/operations", prose::encoded_identifier(report))))
    },
};

/// A stack set's id is `NAME:UUID`, and its ARN ends in `stackset/ID`.
fn split(written: Written<'_>) -> Option<NameAndId<'_>> {
    let (Written::Name(path) | Written::Arn { path, .. }) = written;
    Some(path.split_once(':').map_or((path, None), |(name, _)| (name, Some(path))))
}

const REMEDIES: &[(&str, &str)] = &[(
    "RoleProvisioningFailed",
    "Look for a service control policy or an IAM quota that keeps StackSets from making its role",
)];
