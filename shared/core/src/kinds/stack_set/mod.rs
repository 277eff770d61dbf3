//! The kind `stack-set`: the operations on a CloudFormation stack set.

mod events;
mod explain;
mod inoperable;
pub(crate) mod instances;
pub(crate) mod judge;
mod of_parent;
pub(crate) mod read;
mod results;
mod retry;
mod set;
mod statuses;
#[cfg(test)]
mod tests;

use async_trait::async_trait;
pub use instances::Pair;
pub use judge::{CallAs, Instance, SetOperation, StackSet};
pub use read::instance_groups;
pub use statuses::{STACK_INSTANCE, STACK_SET_OPERATION, STACK_SET_RESULT};

use super::spec::*;
use super::{
    Apis, Explanation, Found, Memo, Observation, OwnedResource, Page, Read, Reader, Scope, Search, SearchResult,
    Sighting, StackSets, UNUSED_NAME, Watch, links,
};
use crate::model::{Override, Place, ReadError, Resource, State};

/// The AWS calls of this kind. [`Apis`](super::Apis) says what every implementation must do.
#[async_trait]
pub trait Api: Send + Sync {
    /// `DescribeStackSet`. `set` is a name or an id, and a deleted set is found only by its id.
    async fn describe(&self, set: &str, by: CallAs) -> Read<Option<StackSet>>;
    /// `ListStackSets`. It returns the names of the active sets: the account's own, or its organization's.
    async fn list(&self, by: CallAs, token: Option<String>) -> Read<Page<String>>;
    /// `ListStackSetOperations`.
    async fn operations(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<SetOperation>>;
    /// `DescribeStackSetOperation`.
    async fn operation(&self, set: &str, by: CallAs, id: &str) -> Read<Option<SetOperation>>;
    /// `ListStackSetOperationResults`, with `status` as the filter `OPERATION_RESULT_STATUS`.
    async fn results(
        &self,
        set: &str,
        by: CallAs,
        id: &str,
        status: Option<&str>,
        token: Option<String>,
    ) -> Read<Page<Instance>>;
    /// `ListStackInstances`.
    async fn instances(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<Instance>>;
    /// `ListStackSetAutoDeploymentTargets`.
    async fn targets(&self, set: &str, by: CallAs, token: Option<String>) -> Read<Page<Pair>>;
    /// The parameter overrides of one instance, from `DescribeStackInstance`.
    async fn overrides(&self, set: &str, by: CallAs, account: &str, region: &str) -> Read<Vec<Override>>;
}

/// AWS refuses a delegated administrator who lacks this permission as it refuses an account that is no administrator.
const SETS_MAY_BE_HIDDEN: &str = "AWS refused to list stack sets as DELEGATED_ADMIN, so the pattern may have missed the \
    organization's sets. If the account is a delegated administrator, allow organizations:ListDelegatedAdministrators. If \
    only its own sets are meant, give --call-as self";

pub(super) struct StackSetKind;

#[async_trait]
impl Watch for StackSetKind {
    async fn read(
        &self,
        reader: &Reader<'_>,
        resource: &Resource,
        scope: &Scope,
        memo: &mut Memo,
    ) -> Read<Observation> {
        read::read(reader, resource, scope, memo).await
    }

    async fn list(&self, reader: &Reader<'_>) -> Read<Vec<Sighting>> {
        Ok(reader
            .all(|token| reader.apis.stack_set().list(CallAs::Own, token))
            .await?
            .into_iter()
            .map(Sighting::named)
            .collect())
    }

    async fn find(&self, reader: &Reader<'_>, search: &Search<'_>) -> Read<SearchResult> {
        let own = self.list(reader).await?;
        let mut delegated = Vec::new();
        let listed = match search.stack_sets {
            StackSets::Own => Ok(()),
            _ => {
                reader
                    .fold(
                        |token| reader.apis.stack_set().list(CallAs::DelegatedAdmin, token),
                        |name| delegated.push(name),
                    )
                    .await
            }
        };
        let may_hide = match listed {
            // This is how AWS refuses an account that is not a delegated administrator. An account that has listed a set
            // is one, so there the same error means that the listing is incomplete.
            Err(error) if error.has_code("ValidationError") && delegated.is_empty() => {
                search.stack_sets == StackSets::All && set::may_be_administrator(reader, search.account).await?
            }
            listed => listed.map(|()| false)?,
        };
        let hidden = may_hide.then_some(SETS_MAY_BE_HIDDEN);
        let all = own.into_iter().chain(delegated.into_iter().map(Sighting::named));
        Ok(SearchResult { found: all.filter(|set| (search.wants)(&set.name)).map(Found::from).collect(), hidden })
    }

    async fn explain(&self, reader: &Reader<'_>, owned: OwnedResource<'_>) -> Read<Explanation> {
        explain::of_owned(reader, owned).await
    }

    async fn check_access(&self, apis: &dyn Apis, _: &Place) -> Vec<ReadError> {
        apis.stack_set().describe(UNUSED_NAME, CallAs::Own).await.err().into_iter().collect()
    }
}

pub(super) static SPEC: Spec = Spec {
    watch: &StackSetKind,
    help: "A CloudFormation stack set",
    target_help: "Name, id or ARN",
    naming: Naming {
        arn: Some(("cloudformation", "stackset")),
        arn_account: ArnAccount::Management,
        split,
        max_length: 128,
        cloudformation_types: &["AWS::CloudFormation::StackSet"],
        ..Naming::USUAL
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
        accounts: Accounts::InTargets,
        child_of: ChildOf::Stack,
        has_records: false,
        has_tags: false,
        reads_by_identifier: true,
        slow_polls: true,
        lists_running: false,
    },
    required_actions: &[
        "cloudformation:DescribeStackSet",
        "cloudformation:ListStackSetOperations",
        "cloudformation:DescribeStackSetOperation",
        "cloudformation:ListStackSetOperationResults",
        "cloudformation:ListStackInstances",
    ],
    // CloudFormation checks `ListDelegatedAdministrators` when a delegated administrator reads a stack set.
    optional_actions: &[
        "cloudformation:ListStackSetAutoDeploymentTargets",
        "cloudformation:DescribeStackInstance",
        "organizations:DescribeOrganization",
        "organizations:ListDelegatedAdministrators",
        "cloudformation:ListStackSets",
    ],
    doctor: Need::Required,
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
    other_start_calls: &[],
    hints: events::hints,
    statuses: &[&STACK_SET_OPERATION, &STACK_SET_RESULT, &STACK_INSTANCE],
    remedies: REMEDIES,
    console_page: |report| {
        Some(("cloudformation", format!("stacksets/{}/operations", links::encoded_identifier(report))))
    },
};

/// A stack set's id is `NAME:UUID`, and its ARN ends in `stackset/ID`.
fn split(written: Written<'_>) -> Option<NameAndId<'_>> {
    let (Written::Name(path) | Written::Arn { path, .. }) = written;
    Some(path.split_once(':').map_or((path, None), |(name, _)| (name, Some(path))))
}

const REMEDIES: &[(&str, &str)] = &[
    (
        "RoleProvisioningFailed",
        "Look for a service control policy or an IAM quota that keeps StackSets from making its role",
    ),
    ("INOPERABLE", "Delete the instance with --retain-stacks, delete its stack in that account, and create it again"),
];
