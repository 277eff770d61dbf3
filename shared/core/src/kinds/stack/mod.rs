//! The kind `stack`: a CloudFormation stack.

mod attempts;
mod behind;
#[cfg(test)]
mod cause_tests;
pub(crate) mod causes;
mod children;
mod custom;
mod deleted;
mod diagnose;
mod events;
mod find;
pub(crate) mod judge;
mod leftovers;
pub(crate) mod log;
mod nested;
mod notes;
mod notification;
mod read;
mod read_causes;
mod read_leftovers;
mod read_log;
mod read_steps;
mod sample;
mod standing;
mod statuses;
mod steps;
#[cfg(test)]
mod tests;
mod unblock;
pub(crate) mod without_log;

use std::collections::BTreeMap;

use async_trait::async_trait;
pub use children::{StackResource, check_access_to_children};
pub use judge::Stack;
pub use log::{STACK_TYPE, StackEvent};
pub(super) use notes::Notebook;
pub use notification::notification_hints;
pub use sample::Sample;
pub use statuses::{STACK, STACK_RESOURCE};

use super::spec::*;
use super::{
    Annotation, Apis, Explanation, Listed, Memo, Observation, OwnedResource, Page, Read, Reader, Scope, Search,
    SearchResult, Sighting, Target, UNUSED_NAME, Watch, links,
};
use crate::model::{Cause, Kind, Operation, Place, ReadError, Report, Resource, State};

/// The AWS calls of this kind. [`Apis`](super::Apis) says what every implementation must do.
#[async_trait]
pub trait Api: Send + Sync {
    /// `DescribeStacks`. `stack` is a name or an id, and a deleted stack is found only by its id.
    async fn describe(&self, stack: &str) -> Read<Option<Stack>>;
    /// `DescribeStackEvents`. It returns the stack's id and its events, the newest first.
    async fn events(&self, stack: &str, token: Option<String>) -> Read<Option<(String, Page<StackEvent>)>>;
    /// `ListStacks`. It gives no tags and no outputs.
    async fn list(&self, filter: StatusFilter, token: Option<String>) -> Read<Page<Stack>>;
    /// `DescribeStacks` without a name, which leaves out the deleted stacks.
    async fn describe_all(&self, token: Option<String>) -> Read<Page<Stack>>;
    /// `ListStackResources`.
    async fn resources(&self, stack: &str, token: Option<String>) -> Read<Page<StackResource>>;
    /// `DescribeEvents`, the only call that says why a template was refused before any resource was touched.
    async fn validation_failures(&self, stack: &str, operation: &str) -> Read<Vec<Cause>>;
    /// The annotations of `GetHookResult`.
    async fn hook_annotations(&self, result: &str) -> Read<Vec<Annotation>>;
    /// The value of `aws:cdk:path` in a resource's metadata, from `DescribeStackResource`. The rest of the metadata can
    /// hold secrets, and is dropped.
    async fn construct_path(&self, stack: &str, resource: &str) -> Read<Option<String>>;
}

/// Which stacks `ListStacks` returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatusFilter {
    All,
    Existing,
    Deleted,
    Running,
}

impl StatusFilter {
    /// Whether a stack with this status is listed.
    pub fn admits(self, status: &str) -> bool {
        match self {
            Self::All => true,
            Self::Existing => status != "DELETE_COMPLETE",
            Self::Deleted => status == "DELETE_COMPLETE",
            Self::Running => status.ends_with("_IN_PROGRESS"),
        }
    }
}

pub(super) struct StackKind;

#[async_trait]
impl Watch for StackKind {
    async fn read(
        &self,
        reader: &Reader<'_>,
        resource: &Resource,
        scope: &Scope,
        memo: &mut Memo,
    ) -> Read<Observation> {
        memo.stack.decompress();
        let seen = read::read(reader, resource, scope, memo).await;
        memo.stack.bound();
        seen.map(Into::into)
    }

    async fn list(&self, reader: &Reader<'_>) -> Read<Vec<Sighting>> {
        let stacks = reader.all(|token| reader.apis.stack().list(StatusFilter::Existing, token)).await?;
        Ok(stacks
            .iter()
            .filter_map(|stack| Some(Sighting::named(Target::parse(Kind::Stack, &stack.id).ok()?.name)))
            .collect())
    }

    /// Nested stacks are left out, so an entry also shows that its stack is a root stack.
    async fn list_running(&self, reader: &Reader<'_>) -> Read<BTreeMap<String, Listed>> {
        let entry = |stack: Stack| {
            let name = Target::parse(Kind::Stack, &stack.id).ok().filter(|_| stack.root.is_none())?.name;
            Some((name, Listed { began: Some(stack.began()), status: stack.status }))
        };
        reader.running(|token| reader.apis.stack().list(StatusFilter::Running, token), entry).await
    }

    async fn find(&self, reader: &Reader<'_>, search: &Search<'_>) -> Read<SearchResult> {
        find::find(reader, search).await
    }

    async fn inventory(&self, reader: &Reader<'_>, _: &Place) -> Read<Vec<String>> {
        standing::inventory(reader).await
    }

    async fn serving(&self, _: &Reader<'_>, latest: &Report) -> Read<Vec<String>> {
        Ok(latest.raw_status.as_deref().and_then(standing::serving).map(Into::into).into_iter().collect())
    }

    async fn earlier(&self, reader: &Reader<'_>, report: &Report) -> Read<Vec<Operation>> {
        standing::earlier(reader, report).await
    }

    async fn explain(&self, reader: &Reader<'_>, owned: OwnedResource<'_>) -> Read<Explanation> {
        Ok(read_causes::of_owned(reader, owned).await)
    }

    async fn outputs(&self, reader: &Reader<'_>, report: &Report) -> Read<Option<BTreeMap<String, String>>> {
        let stack = report.details.identifier.as_ref().unwrap_or(&report.target);
        let stack = reader.call(|| reader.apis.stack().describe(stack)).await?;
        Ok(stack.filter(|stack| stack.is_as_reported(report)).map(|stack| stack.outputs))
    }

    async fn check_access(&self, apis: &dyn Apis, _: &Place) -> Vec<ReadError> {
        let api = apis.stack();
        [api.describe(UNUSED_NAME).await.err(), api.events(UNUSED_NAME, None).await.err()]
            .into_iter()
            .flatten()
            .collect()
    }
}

pub(super) static SPEC: Spec = Spec {
    watch: &StackKind,
    help: "A CloudFormation stack. It also needs the actions of its children's kinds, and uses those of `ecs-service` and other kinds to read behind a resource",
    target_help: "Name or stack id",
    naming: Naming {
        arn: Some(("cloudformation", "stack")),
        split,
        max_length: 128,
        cloudformation_types: &[STACK_TYPE],
        ..Naming::USUAL
    },
    rules: Rules {
        history: History::Kept,
        select: Select::ByTimeOrId,
        delete: Delete::Logged,
        end_event: EndEvent::Always,
        hint_id: HintId::Identity,
        discovery: Discovery::Events,
        pending: Pending::Proposed,
        when_vanished: State::Superseded,
        accounts: Accounts::InChildTargets,
        child_of: ChildOf::Nothing,
        has_records: false,
        has_tags: true,
        reads_by_identifier: true,
        slow_polls: false,
        lists_running: true,
    },
    required_actions: &["cloudformation:DescribeStacks", "cloudformation:DescribeStackEvents"],
    optional_actions: &[
        "cloudformation:ListStacks",
        "cloudformation:DescribeEvents",
        "cloudformation:GetHookResult",
        "cloudformation:DescribeStackResource",
        "cloudformation:ListStackResources",
        // Cloud Control reads each type of `children/properties.json` with the caller's own permissions.
        "cloudformation:GetResource",
        "apprunner:DescribeService",
        "elasticache:DescribeReplicationGroups",
        "elasticache:ListTagsForResource",
    ],
    doctor: Need::Required,
    events: &[EventPattern {
        source: "aws.cloudformation",
        detail_types: &["CloudFormation Stack Status Change"],
        calls: &[],
    }],
    other_start_calls: &["CreateStack", "UpdateStack", "DeleteStack", "ExecuteChangeSet", "RollbackStack"],
    hints: events::hints,
    statuses: &[&STACK, &STACK_RESOURCE],
    remedies: REMEDIES,
    console_page: |report| {
        Some(("cloudformation", format!("stacks/events?stackId={}", links::encoded_identifier(report))))
    },
};

/// An ARN ends in `stack/NAME/UUID`, and the whole of it is the stack's id.
fn split(written: Written<'_>) -> Option<NameAndId<'_>> {
    Some(match written {
        Written::Name(name) => (name, None),
        Written::Arn { whole, path } => path.split_once('/').map_or((path, None), |(name, _)| (name, Some(whole))),
    })
}

const REMEDIES: &[(&str, &str)] = &[
    ("AccessDenied", "Grant the deploying role the action that the message names"),
    ("AlreadyExists", "Choose another name, or import the resource that has it"),
    ("GeneralServiceException", "Read the service's message; look the call up in CloudTrail if it says too little"),
    ("InternalFailure", "Try again; open a support case if it recurs"),
    ("InvalidCredentials", "Deploy with credentials that outlast the operation"),
    ("InvalidRequest", "Correct the property that the message names"),
    ("NetworkFailure", "Try again"),
    ("NotFound", "Something that the resource needs is gone: check for changes made outside the deploy"),
    ("NotStabilized", "The resource never became ready: look at its own events and logs"),
    ("NotUpdatable", "That property cannot change in place: replace the resource"),
    ("ResourceConflict", "Another operation holds the resource: try again when it has ended"),
    ("ServiceInternalError", "Try again; open a support case if it recurs"),
    ("ServiceLimitExceeded", "Raise the quota in Service Quotas, or remove unused resources"),
    ("ServiceTimeout", "Try again"),
    ("Throttling", "Try again, with fewer operations at once"),
    ("UnauthorizedTaggingOperation", "Grant the deploying role the service's tagging actions"),
    ("HOOK_COMPLETE_FAILED", "Change the resource to meet the hook's rule"),
    ("HOOK_FAILED", "The hook itself broke: tell its owner"),
    ("VALIDATION_ERROR", "Correct the template where the message points"),
];
