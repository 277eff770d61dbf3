//! The kind `codedeploy`: one CodeDeploy deployment, to instances, an ECS service or a Lambda function.

mod answers;
mod events;
mod explain;
pub(super) mod judge;
pub(super) mod read;
mod statuses;
#[cfg(test)]
mod tests;

pub use answers::{Deployment, DeploymentTarget, Group, Overview};
use async_trait::async_trait;
pub use statuses::DEPLOYMENT;

use super::spec::*;
use super::{Apis, Explanation, Memo, Observation, OwnedResource, Page, Read, Reader, Scope, Seen, Sighting, Watch};
use crate::model::{InvalidTarget, Place, ReadError, Resource, State, Time, pace};

/// The AWS calls of this kind. [`Apis`](super::Apis) says what every implementation must do.
#[async_trait]
pub trait Api: Send + Sync {
    /// `GetDeployment`.
    async fn deployment(&self, id: &str) -> Read<Option<Deployment>>;
    /// `BatchGetDeployments`, of up to 25 ids.
    async fn deployments(&self, ids: &[String]) -> Read<Vec<Deployment>>;
    /// `ListDeployments`, of those created since a time, in one deployment group or in all. It returns ids.
    async fn ids(&self, group: Option<&Group>, from: Option<Time>, token: Option<String>) -> Read<Page<String>>;
    /// `ListApplications`. It returns names.
    async fn applications(&self, token: Option<String>) -> Read<Page<String>>;
    /// `ListDeploymentGroups`. It returns names.
    async fn group_names(&self, application: &str, token: Option<String>) -> Read<Page<String>>;
    /// `BatchGetDeploymentGroups`, of up to 100 names: each group that deploys an ECS service, with `CLUSTER/SERVICE`.
    async fn ecs_services(&self, application: &str, groups: &[String]) -> Read<Vec<(Group, String)>>;
    /// `ListDeploymentTargets`: the first page of the ids of the targets with this `TargetStatus`.
    async fn target_ids(&self, deployment: &str, status: &str) -> Read<Vec<String>>;
    /// `BatchGetDeploymentTargets`, of up to 25 ids. A script's output can hold secrets, and is dropped.
    async fn targets(&self, deployment: &str, ids: &[String]) -> Read<Vec<DeploymentTarget>>;
}

/// Whether `text` has the form of a deployment's id.
pub(super) fn is_id(text: &str) -> bool {
    text.starts_with("d-") && plain_operation_id(text).is_ok()
}

pub(super) struct CodeDeployKind;

#[async_trait]
impl Watch for CodeDeployKind {
    async fn read(&self, reader: &Reader<'_>, id: &Resource, scope: &Scope, memo: &mut Memo) -> Read<Observation> {
        let api = reader.apis.codedeploy();
        let Some(found) = reader.call(|| api.deployment(&id.name)).await? else { return Ok(Seen::absent().into()) };
        let mut operation = read::operation(reader, &found, &id.place.region, scope, &mut memo.stopwatch).await?;
        explain::add_stopped_tasks(reader, &found, &mut operation).await;
        Ok(Seen::of(vec![operation]).into())
    }

    async fn explain(&self, reader: &Reader<'_>, owned: OwnedResource<'_>) -> Read<Explanation> {
        explain::of_owned(reader, owned).await
    }

    async fn list(&self, reader: &Reader<'_>) -> Read<Vec<Sighting>> {
        let (api, from) = (reader.apis.codedeploy(), reader.now - pace::CODEDEPLOY_EXPIRY);
        Ok(reader.all(|token| api.ids(None, Some(from), token)).await?.into_iter().map(Sighting::named).collect())
    }

    async fn discover(&self, reader: &Reader<'_>, from: Time) -> Read<Vec<Sighting>> {
        let deployments = read::created_since(reader, None, Some(from)).await?.into_iter();
        Ok(deployments.map(|each| Sighting { name: each.id, at: each.created, deleting: false }).collect())
    }

    async fn inventory(&self, reader: &Reader<'_>, _: &Place) -> Read<Vec<String>> {
        read::inventory(reader).await
    }

    async fn check_access(&self, apis: &dyn Apis, _: &Place) -> Vec<ReadError> {
        apis.codedeploy().deployment("d-000000000").await.err().into_iter().collect()
    }
}

pub(super) static SPEC: Spec = Spec {
    watch: &CodeDeployKind,
    help: "A CodeDeploy deployment. To name the stopped tasks of one on ECS, allow the actions of `ecs-service` too",
    target_help: "Deployment id (`d-…`)",
    naming: Naming {
        split: |written| name_only(written).filter(|(id, _)| is_id(id)),
        max_length: 128,
        named_by: NamedBy::Aws,
        invalid: |kind, text| InvalidTarget::Form(kind, text, "the deployment's id, such as d-A1B2C3D4E"),
        ..Naming::USUAL
    },
    rules: Rules {
        history: History::Token,
        select: Select::Always,
        delete: Delete::OfAnother,
        end_event: EndEvent::Always,
        hint_id: HintId::Operation,
        discovery: Discovery::RareListing,
        pending: Pending::Queued,
        when_vanished: State::Cancelled,
        accounts: Accounts::Never,
        child_of: ChildOf::Nothing,
        has_records: false,
        has_tags: false,
        reads_by_identifier: false,
        slow_polls: false,
        lists_running: false,
    },
    required_actions: &["codedeploy:GetDeployment"],
    optional_actions: &[
        "codedeploy:ListDeploymentTargets",
        "codedeploy:BatchGetDeploymentTargets",
        "codedeploy:ListDeployments",
        "codedeploy:BatchGetDeployments",
        "codedeploy:ListApplications",
        "codedeploy:ListDeploymentGroups",
        "codedeploy:BatchGetDeploymentGroups",
    ],
    doctor: Need::Optional,
    events: &[EventPattern { source: "aws.codedeploy", detail_types: &[events::STATE_CHANGE], calls: &[] }],
    other_start_calls: &["CreateDeployment"],
    hints: events::hints,
    statuses: &[&DEPLOYMENT],
    remedies: REMEDIES,
    console_page: |report| Some(("codedeploy", format!("deployments/{}", report.target))),
};

const REMEDIES: &[(&str, &str)] = &[
    ("ScriptFailed", "Read the script's output in the CodeDeploy console, or in the agent's log on the instance"),
    ("ScriptMissing", "Check the script's path in the AppSpec file, and that the revision contains it"),
    ("ScriptNotExecutable", "Make the script executable in the revision"),
    ("ScriptTimedOut", "Raise the hook's timeout in the AppSpec file, or find out what the script waits for"),
    ("AGENT_ISSUE", "Check that the CodeDeploy agent runs on the instances, and can reach CodeDeploy and S3"),
    ("ALARM_ACTIVE", "Look at the alarm's metric during the deployment"),
    ("HOOK_EXECUTION_FAILURE", "Read the logs of the Lambda function that the AppSpec file names for the hook"),
    ("IAM_ROLE_MISSING", "Give the deployment group a service role that CodeDeploy can assume"),
    ("IAM_ROLE_PERMISSIONS", "Grant the missing permission to the deployment group's service role"),
    ("INVALID_REVISION", "Check the revision's location and its AppSpec file"),
    ("NO_INSTANCES", "Check that the deployment group's tags or Auto Scaling groups match running instances"),
];
