//! What ECS's APIs answer, as far as the judge needs it.
//!
//! ECS shows a deployment in two ways. A *record* is what ECS calls a service deployment, and is kept for 90 days. An
//! *entry* is a member of `deployments` in `DescribeServices`, and goes soon after the deployment is replaced.

use crate::model::Time;

/// How the id of an entry begins. The rest is the number of the service revision that it deploys.
pub(super) const ENTRY_PREFIX: &str = "ecs-svc/";

/// The answer of `DescribeServices` for one service.
#[derive(Clone, Debug, Default)]
pub struct Service {
    /// `serviceArn`.
    pub arn: String,
    /// `serviceName`.
    pub name: String,
    /// `status`: `ACTIVE`, and after a delete `DRAINING` and then `INACTIVE`.
    pub status: String,
    /// `createdAt`. It tells the service from earlier ones of the same name.
    pub created: Time,
    /// `deploymentController.type`.
    pub controller: Option<String>,
    /// `taskSets`, which only a service with another controller has.
    pub task_sets: Vec<TaskSet>,
    /// `currentServiceDeployment`: the ARN of the latest record.
    pub current_record: Option<String>,
    /// `deployments`.
    pub entries: Vec<Entry>,
    /// The names in `capacityProviderStrategy`.
    pub capacity_providers: Vec<String>,
    /// The time and the message of each of the latest `events`.
    pub events: Vec<(Time, String)>,
}

impl Service {
    /// Whether the service has been deleted. ECS goes on showing it for a while.
    pub(super) fn is_gone(&self) -> bool {
        self.status == "INACTIVE"
    }

    pub(super) fn is_draining(&self) -> bool {
        self.status == "DRAINING"
    }

    /// The `externalId` of the newest task set that has one. Under CodeDeploy, it is a deployment's id.
    pub(super) fn external_id(&self) -> Option<&String> {
        let named = self.task_sets.iter().filter(|set| set.external_id.is_some());
        named.max_by_key(|set| set.created)?.external_id.as_ref()
    }

    /// The tasks of the `PRIMARY` entry or task set.
    pub(super) fn primary_tasks(&self) -> Option<TaskCounts> {
        let of_set = self.task_sets.iter().find(|set| set.is_primary).map(|set| set.tasks);
        let entry = self.entries.iter().find(|entry| entry.is_primary);
        of_set.or(entry.map(|entry| TaskCounts { desired: entry.desired, running: entry.running }))
    }

    /// The controller's name, if something other than ECS deploys the service.
    pub(super) fn other_controller(&self) -> Option<&str> {
        self.controller.as_deref().filter(|controller| *controller != "ECS")
    }
}

/// How many tasks are wanted, and how many run.
#[derive(Clone, Copy, Debug, Default)]
pub struct TaskCounts {
    /// `desiredCount`, or a task set's `computedDesiredCount`.
    pub desired: u64,
    /// `runningCount`.
    pub running: u64,
}

/// One of a service's `taskSets`.
#[derive(Clone, Debug, Default)]
pub struct TaskSet {
    /// `id`.
    pub id: String,
    /// `taskDefinition`.
    pub definition: String,
    /// `externalId`. The task set that `CreateService` makes has none.
    pub external_id: Option<String>,
    /// Whether `status` is `PRIMARY`.
    pub is_primary: bool,
    /// `createdAt`.
    pub created: Time,
    /// `stabilityStatusAt`, if `stabilityStatus` is `STEADY_STATE`.
    pub steady_since: Option<Time>,
    pub tasks: TaskCounts,
}

/// One of a service's `deployments`.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// `id`, as in `ecs-svc/123`. It is also the `startedBy` of the deployment's tasks.
    pub id: String,
    /// Whether `status` is `PRIMARY`.
    pub is_primary: bool,
    /// `taskDefinition`.
    pub definition: String,
    /// `rolloutState`. A service behind a Classic Load Balancer has none.
    pub rollout_state: Option<String>,
    /// `rolloutStateReason`.
    pub reason: Option<String>,
    /// `createdAt`.
    pub created: Time,
    /// `updatedAt`.
    pub updated: Option<Time>,
    /// `desiredCount`.
    pub desired: u64,
    /// `runningCount`.
    pub running: u64,
}

/// A service deployment.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// `serviceDeploymentArn`.
    pub arn: String,
    /// The ARN of the service revision that it deploys.
    pub revision: String,
    /// `status`.
    pub status: String,
    /// `statusReason`.
    pub reason: Option<String>,
    /// `createdAt`.
    pub created: Time,
    /// `finishedAt`, or else `stoppedAt`.
    pub finished: Option<Time>,
    /// Whether the circuit breaker or the alarms are `TRIGGERED`. It is `None` in a listing, which does not say.
    pub triggered: Option<bool>,
    /// The ARN of the service revision that ran before it. A service's first deployment has none.
    pub source_revision: Option<String>,
    /// `alarms.triggeredAlarmNames`.
    pub alarms: Vec<String>,
    /// `rollback.reason`.
    pub rollback_reason: Option<String>,
    /// `lifecycleStage`.
    pub stage: Option<String>,
    /// The id and the `expiresAt` of each lifecycle hook that is `AWAITING_ACTION`.
    pub paused_hooks: Vec<(String, Option<Time>)>,
}

impl Record {
    /// The id of the entry that shows the same deployment.
    pub(super) fn entry_id(&self) -> String {
        // Each record must get an id of its own, even if AWS leaves the revision out.
        let named = if self.revision.is_empty() { &self.arn } else { &self.revision };
        format!("{ENTRY_PREFIX}{}", last_part(named))
    }
}

/// A service revision: the settings that one deployment rolls out.
#[derive(Clone, Debug, Default)]
pub struct Revision {
    /// `serviceRevisionArn`.
    pub arn: String,
    /// `taskDefinition`.
    pub definition: String,
    /// `containerImages`.
    pub images: Vec<Image>,
}

/// The image of one container.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Image {
    pub container: String,
    /// `image`, as the task definition has it.
    pub name: String,
    /// `imageDigest`. A revision has it once ECS has resolved the name.
    pub digest: Option<String>,
}

/// What is needed of a task definition. The rest of it can hold secrets, and is dropped.
#[derive(Clone, Debug, Default)]
pub struct TaskDefinition {
    pub images: Vec<Image>,
    /// The containers that log to CloudWatch.
    pub logs: Vec<LogOptions>,
}

/// A stopped task, from `DescribeTasks`.
#[derive(Clone, Debug, Default)]
pub struct Task {
    /// `taskArn`.
    pub arn: String,
    /// `taskDefinitionArn`.
    pub definition: String,
    /// `startedBy`.
    pub started_by: Option<String>,
    /// `group`, which is `service:NAME` for a service's task.
    pub group: Option<String>,
    /// `createdAt`.
    pub created: Time,
    /// `stoppedAt`, or else `stoppingAt`.
    pub stopped: Option<Time>,
    /// `stopCode`.
    pub stop_code: Option<String>,
    /// `stoppedReason`.
    pub reason: Option<String>,
    /// `containers`.
    pub containers: Vec<Container>,
}

/// One container of a task.
#[derive(Clone, Debug, Default)]
pub struct Container {
    /// `name`.
    pub name: String,
    /// `exitCode`. A container that never ran has none.
    pub exit_code: Option<i32>,
    /// `reason`.
    pub reason: Option<String>,
}

/// The options of a container whose log driver is `awslogs`.
#[derive(Clone, Debug, Default)]
pub struct LogOptions {
    pub container: String,
    /// `awslogs-group`.
    pub group: String,
    /// `awslogs-region`.
    pub region: Option<String>,
    /// `awslogs-stream-prefix`.
    pub stream_prefix: Option<String>,
}

/// What follows the last slash of an ARN: a cluster's or a service's name, a task's id, or a revision's number.
pub(super) fn last_part(arn: &str) -> &str {
    arn.rsplit_once('/').map_or(arn, |(_, last)| last)
}
