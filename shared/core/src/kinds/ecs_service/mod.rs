//! The kind `ecs-service`: the deployments of an ECS service.

mod answers;
mod changes;
mod codedeploy;
mod events;
mod explain;
mod findings;
mod judge;
mod read;
mod standing;
mod statuses;
#[cfg(test)]
mod tests;

pub use answers::{
    Container, Entry, Image, LogOptions, Record, Revision, Service, Task, TaskCounts, TaskDefinition, TaskSet,
};
use async_trait::async_trait;
pub(super) use read::Memo;
pub use statuses::{ROLLOUT_STATE, SERVICE_DEPLOYMENT};

use super::spec::*;
use super::{Apis, Explanation, Observation, OwnedResource, Page, Read, Reader, Scope, Sighting, UNUSED_NAME, Watch};
use crate::model::{InvalidTarget, Link, Operation, Place, ReadError, Report, Resource, State, Time};

/// The type of a service in a stack.
pub const SERVICE_TYPE: &str = "AWS::ECS::Service";

/// The AWS calls of this kind. [`Apis`](super::Apis) says what every implementation must do. A cluster that does not
/// exist has no services and no tasks.
#[async_trait]
pub trait Api: Send + Sync {
    /// `ListClusters`. It returns ARNs.
    async fn clusters(&self, token: Option<String>) -> Read<Page<String>>;
    /// `ListServices`. It returns ARNs.
    async fn service_arns(&self, cluster: &str, token: Option<String>) -> Read<Page<String>>;
    /// `DescribeServices`, of up to 10 names or ARNs.
    async fn services(&self, cluster: &str, services: &[String]) -> Read<Vec<Service>>;
    /// `ListServiceDeployments`, of those that were created after a time. It leaves out [`Record::triggered`] and the
    /// fields below it.
    async fn records(&self, service: Name<'_>, after: Option<Time>, token: Option<String>) -> Read<Page<Record>>;
    /// `DescribeServiceDeployments`, of up to 20 ARNs.
    async fn describe_records(&self, arns: &[String]) -> Read<Vec<Record>>;
    /// `ListTasks`, of the stopped tasks of one service or of the whole cluster. It returns up to 100 ARNs a page.
    async fn stopped_tasks(&self, cluster: &str, service: Option<&str>, token: Option<String>) -> Read<Page<String>>;
    /// `DescribeTasks`, of up to 100 ARNs.
    async fn tasks(&self, cluster: &str, arns: &[String]) -> Read<Vec<Task>>;
    /// `DescribeServiceRevisions`, of up to 20 ARNs.
    async fn revisions(&self, arns: &[String]) -> Read<Vec<Revision>>;
    /// `DescribeTaskDefinition`.
    async fn task_definition(&self, arn: &str) -> Read<TaskDefinition>;
    /// `DescribeCapacityProviders`. It returns the ARN or the name of each one's Auto Scaling group.
    async fn capacity_groups(&self, providers: &[String]) -> Read<Vec<String>>;
}

/// The two halves of a target.
#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub cluster: &'a str,
    pub service: &'a str,
}

impl<'a> Name<'a> {
    /// Splits `CLUSTER/SERVICE`.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (cluster, service) = text.split_once('/')?;
        (!cluster.is_empty() && !service.is_empty() && !service.contains('/')).then_some(Self { cluster, service })
    }
}

pub(super) struct EcsServiceKind;

#[async_trait]
impl Watch for EcsServiceKind {
    async fn read(
        &self,
        reader: &Reader<'_>,
        resource: &Resource,
        scope: &Scope,
        memo: &mut super::Memo,
    ) -> Read<Observation> {
        read::read(reader, resource, scope, memo).await.map(Into::into)
    }

    async fn list(&self, reader: &Reader<'_>) -> Read<Vec<Sighting>> {
        standing::list(reader).await
    }

    async fn inventory(&self, reader: &Reader<'_>, _: &Place) -> Read<Vec<String>> {
        standing::inventory(reader).await
    }

    async fn serving(&self, reader: &Reader<'_>, latest: &Report) -> Read<Vec<String>> {
        standing::serving(reader, &latest.target).await
    }

    async fn earlier(&self, reader: &Reader<'_>, report: &Report) -> Read<Vec<Operation>> {
        standing::earlier(reader, report).await
    }

    async fn explain(&self, reader: &Reader<'_>, owned: OwnedResource<'_>) -> Read<Explanation> {
        explain::of_owned(reader, owned).await
    }

    /// Cloud Control's id of a service is `ARN|CLUSTER`, and an ARN in the older form has no cluster of its own.
    async fn child_target(&self, _: &Reader<'_>, id: &str, _: Link) -> Read<Option<String>> {
        let name =
            |(arn, cluster): (&str, &str)| format!("{}/{}", answers::last_part(cluster), answers::last_part(arn));
        Ok(Some(id.split_once('|').map_or_else(|| id.into(), name)))
    }

    async fn check_access(&self, apis: &dyn Apis, _: &Place) -> Vec<ReadError> {
        apis.ecs_service().services(UNUSED_NAME, &[UNUSED_NAME.into()]).await.err().into_iter().collect()
    }
}

pub(super) static SPEC: Spec = Spec {
    watch: &EcsServiceKind,
    help: "An ECS service. One that CodeDeploy deploys also needs the actions of `codedeploy`",
    target_help: "`CLUSTER/SERVICE` or ARN",
    naming: Naming {
        arn: Some(("ecs", "service")),
        split,
        max_length: 511,
        punctuation: "-_/",
        check_operation_id,
        cloudformation_types: &[SERVICE_TYPE, "AWS::ECS::ExpressGatewayService"],
        invalid: |kind, text| InvalidTarget::Form(kind, text, "CLUSTER/SERVICE, or an ARN that ends in both"),
        ..Naming::USUAL
    },
    rules: Rules {
        history: History::Kept,
        select: Select::ByTimeOrId,
        delete: Delete::UntimedAbsence,
        end_event: EndEvent::UnlessDelete,
        hint_id: HintId::Operation,
        discovery: Discovery::Listing,
        pending: Pending::Queued,
        when_vanished: State::Cancelled,
        accounts: Accounts::Never,
        child_of: ChildOf::Request,
        has_records: false,
        has_tags: false,
        reads_by_identifier: false,
        slow_polls: false,
        lists_running: false,
    },
    required_actions: &["ecs:DescribeServices", "ecs:ListServiceDeployments", "ecs:DescribeServiceDeployments"],
    optional_actions: &[
        "ecs:DescribeServiceRevisions",
        "ecs:ListTasks",
        "ecs:DescribeTasks",
        "ecs:DescribeTaskDefinition",
        "ecs:DescribeCapacityProviders",
        "autoscaling:DescribeScalingActivities",
        "ecs:ListClusters",
        "ecs:ListServices",
    ],
    doctor: Need::Optional,
    // `UpdateService` is left out, because autoscaling calls it all day without deploying anything.
    events: &[EventPattern {
        source: "aws.ecs",
        detail_types: &["ECS Deployment State Change", "ECS Hook State Change"],
        calls: &["DeleteService", "DeleteExpressGatewayService"],
    }],
    other_start_calls: &[
        "CreateService",
        "UpdateService",
        "CreateExpressGatewayService",
        "UpdateExpressGatewayService",
    ],
    hints: events::hints,
    statuses: &[&SERVICE_DEPLOYMENT, &ROLLOUT_STATE],
    remedies: REMEDIES,
    console_page: |report| {
        let Name { cluster, service } = Name::parse(&report.target)?;
        Some(("ecs", format!("clusters/{cluster}/services/{service}/deployments")))
    },
};

/// An ARN ends in `service/CLUSTER/SERVICE`. The older form has no cluster, and a service cannot be read without one.
fn split(written: Written<'_>) -> Option<NameAndId<'_>> {
    let (Written::Name(path) | Written::Arn { path, .. }) = written;
    Name::parse(path).map(|_| (path, None))
}

fn check_operation_id(text: &str) -> Result<(), &'static str> {
    let is_valid = text.len() <= 1024
        && (text.starts_with(answers::ENTRY_PREFIX)
            || text.contains(":service-deployment/")
            || super::codedeploy::is_id(text))
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_:/".contains(c));
    is_valid.then_some(()).ok_or(
        "an ECS deployment is named by its service deployment's ARN, as ecs-svc/NUMBER, or by its id in CodeDeploy",
    )
}

const REMEDIES: &[(&str, &str)] = &[
    (
        "CannotPullContainerError",
        "Check the image's name and tag, the task execution role, and the route to the registry",
    ),
    (
        "ResourceInitializationError",
        "Check that the task execution role and the task's network can reach the secret, registry or log group named",
    ),
    ("OutOfMemoryError", "Give the container more memory in the task definition"),
    ("EssentialContainerExited", "Read the container's logs to see why it exited"),
];
