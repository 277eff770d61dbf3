//! The kind `stack-set`: the operations on a CloudFormation stack set.

use super::spec::*;
use crate::status::{STACK_INSTANCE, STACK_SET_OPERATION, STACK_SET_RESULT};
use crate::{InvalidTarget, State, prose};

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
