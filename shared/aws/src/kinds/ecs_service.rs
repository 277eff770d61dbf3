//! ECS services, on the SDK.

use async_trait::async_trait;
use aws_sdk_ecs::types::{
    self, CreatedAt, DeploymentLifecycleHookStatus, DesiredStatus, LogDriver, ServiceDeploymentRollbackMonitorsStatus,
};
use aws_smithy_types::DateTime;
use deploywatch_core::kinds::ecs_service::{
    self, Container, Entry, Image, LogOptions, Name, Record, Revision, Service, Task, TaskCounts, TaskDefinition,
    TaskSet,
};
use deploywatch_core::kinds::{Page, Read};
use deploywatch_core::{Fault, ReadError, Time};

use super::{at, filled, page, raw};
use crate::accounts::Clients;
use crate::failure::Called;

const PAGE: i32 = 100;

fn absent(code: &str, _: &str) -> bool {
    matches!(code, "ClusterNotFoundException" | "ServiceNotFoundException")
}

fn entry(deployment: types::Deployment) -> Entry {
    Entry {
        id: deployment.id.unwrap_or_default(),
        is_primary: deployment.status.as_deref() == Some("PRIMARY"),
        definition: deployment.task_definition.unwrap_or_default(),
        rollout_state: raw(deployment.rollout_state),
        reason: filled(deployment.rollout_state_reason),
        created: at(deployment.created_at).unwrap_or_default(),
        updated: at(deployment.updated_at),
        desired: deployment.desired_count.try_into().unwrap_or(0),
        running: deployment.running_count.try_into().unwrap_or(0),
    }
}

fn task_set(set: types::TaskSet) -> TaskSet {
    let is_steady = set.stability_status == Some(types::StabilityStatus::SteadyState);
    let created = at(set.created_at).unwrap_or_default();
    TaskSet {
        id: set.id.unwrap_or_default(),
        definition: set.task_definition.unwrap_or_default(),
        external_id: filled(set.external_id),
        is_primary: set.status.as_deref() == Some("PRIMARY"),
        created,
        steady_since: is_steady.then(|| at(set.stability_status_at).unwrap_or(created)),
        tasks: TaskCounts {
            desired: set.computed_desired_count.try_into().unwrap_or(0),
            running: set.running_count.try_into().unwrap_or(0),
        },
    }
}

fn service(service: types::Service) -> Service {
    let events = service.events.into_iter().flatten();
    Service {
        arn: service.service_arn.unwrap_or_default(),
        name: service.service_name.unwrap_or_default(),
        status: service.status.unwrap_or_default(),
        created: at(service.created_at).unwrap_or_default(),
        controller: raw(service.deployment_controller.map(|controller| controller.r#type)),
        task_sets: service.task_sets.into_iter().flatten().map(task_set).collect(),
        current_record: filled(service.current_service_deployment),
        entries: service.deployments.into_iter().flatten().map(entry).collect(),
        capacity_providers: service
            .capacity_provider_strategy
            .into_iter()
            .flatten()
            .map(|each| each.capacity_provider)
            .collect(),
        events: events.filter_map(|event| at(event.created_at).zip(event.message)).collect(),
    }
}

/// The fields that the list and the description share. The SDK has two types with them and no trait in common.
macro_rules! record {
    ($source:ident) => {
        Record {
            arn: $source.service_deployment_arn.unwrap_or_default(),
            status: raw($source.status).unwrap_or_default(),
            reason: filled($source.status_reason),
            created: at($source.created_at).unwrap_or_default(),
            finished: at($source.finished_at),
            ..Record::default()
        }
    };
}

fn described(full: types::ServiceDeployment) -> Record {
    let breaker = full.deployment_circuit_breaker.and_then(|breaker| breaker.status);
    let (alarm_status, alarms) = full.alarms.map(|all| (all.status, all.triggered_alarm_names)).unwrap_or_default();
    let hooks = full.lifecycle_hook_details.into_iter().flatten();
    let paused = hooks.filter(|hook| hook.status == Some(DeploymentLifecycleHookStatus::AwaitingAction));
    let restored = full.rollback.as_ref().and_then(|rollback| filled(rollback.service_revision_arn.clone()));
    // A deployment that replaces an unfinished one has several sources. The one with the most tasks is the one in use.
    let source = full.source_service_revisions.into_iter().flatten().max_by_key(|source| source.running_task_count);
    Record {
        source_revision: restored.or(source.and_then(|source| filled(source.arn))),
        revision: full.target_service_revision.and_then(|revision| revision.arn).unwrap_or_default(),
        finished: at(full.finished_at.or(full.stopped_at)),
        triggered: Some([breaker, alarm_status].contains(&Some(ServiceDeploymentRollbackMonitorsStatus::Triggered))),
        alarms: alarms.unwrap_or_default(),
        rollback_reason: full.rollback.and_then(|rollback| filled(rollback.reason)),
        stage: raw(full.lifecycle_stage),
        paused_hooks: paused.map(|hook| (hook.hook_id.unwrap_or_default(), at(hook.expires_at))).collect(),
        ..record!(full)
    }
}

fn revision(revision: types::ServiceRevision) -> Revision {
    let image = |each: types::ContainerImage| {
        Some(Image { container: each.container_name?, name: each.image?, digest: filled(each.image_digest) })
    };
    Revision {
        arn: revision.service_revision_arn.unwrap_or_default(),
        definition: revision.task_definition.unwrap_or_default(),
        images: revision.container_images.into_iter().flatten().filter_map(image).collect(),
    }
}

fn task(task: types::Task) -> Task {
    let container = |container: types::Container| Container {
        name: container.name.unwrap_or_default(),
        exit_code: container.exit_code,
        reason: filled(container.reason),
    };
    Task {
        arn: task.task_arn.unwrap_or_default(),
        definition: task.task_definition_arn.unwrap_or_default(),
        started_by: filled(task.started_by),
        group: filled(task.group),
        created: at(task.created_at).unwrap_or_default(),
        stopped: at(task.stopped_at.or(task.stopping_at)),
        stop_code: raw(task.stop_code),
        reason: filled(task.stopped_reason),
        containers: task.containers.into_iter().flatten().map(container).collect(),
    }
}

fn log_options(container: types::ContainerDefinition) -> Option<LogOptions> {
    let mut options = container.log_configuration.filter(|logs| logs.log_driver == LogDriver::Awslogs)?.options?;
    Some(LogOptions {
        container: container.name?,
        group: options.remove("awslogs-group")?,
        region: options.remove("awslogs-region"),
        stream_prefix: options.remove("awslogs-stream-prefix"),
    })
}

#[async_trait]
impl ecs_service::Api for Clients {
    async fn clusters(&self, token: Option<String>) -> Read<Page<String>> {
        let call = client!(self, aws_sdk_ecs).await?.list_clusters().max_results(PAGE).set_next_token(token);
        let output = call.send().await.read("ecs:ListClusters")?;
        Ok(page(output.cluster_arns, output.next_token, |arn| arn))
    }

    async fn service_arns(&self, cluster: &str, token: Option<String>) -> Read<Page<String>> {
        let call = client!(self, aws_sdk_ecs).await?.list_services().cluster(cluster).max_results(PAGE);
        let output = call.set_next_token(token).send().await.unless("ecs:ListServices", absent)?;
        Ok(output.map(|output| page(output.service_arns, output.next_token, |arn| arn)).unwrap_or_default())
    }

    async fn services(&self, cluster: &str, services: &[String]) -> Read<Vec<Service>> {
        const ACTION: &str = "ecs:DescribeServices";
        let call = client!(self, aws_sdk_ecs).await?.describe_services().cluster(cluster);
        let output = call.set_services(Some(services.into())).send().await.unless(ACTION, absent)?;
        let Some(output) = output else { return Ok(Vec::new()) };
        // ECS lists the services that it could not describe in a successful answer. Only `MISSING` means absence.
        if let Some(reason) = output.failures().iter().filter_map(|each| each.reason()).find(|why| *why != "MISSING") {
            return Err(ReadError::new(Fault::Transient, ACTION, reason));
        }
        Ok(output.services.into_iter().flatten().map(service).collect())
    }

    async fn records(&self, name: Name<'_>, after: Option<Time>, token: Option<String>) -> Read<Page<Record>> {
        let after = after.map(|after| CreatedAt::builder().after(DateTime::from_millis(after.millis())).build());
        let call = client!(self, aws_sdk_ecs).await?.list_service_deployments().cluster(name.cluster);
        let call = call.service(name.service).set_created_at(after).max_results(PAGE).set_next_token(token);
        let output = call.send().await.of_owner("ecs:ListServiceDeployments", absent)?;
        Ok(page(output.service_deployments, output.next_token, |brief| Record {
            revision: brief.target_service_revision_arn.unwrap_or_default(),
            ..record!(brief)
        }))
    }

    async fn describe_records(&self, arns: &[String]) -> Read<Vec<Record>> {
        let call = client!(self, aws_sdk_ecs).await?.describe_service_deployments();
        let output = call.set_service_deployment_arns(Some(arns.into())).send().await;
        let output = output.of_owner("ecs:DescribeServiceDeployments", absent)?;
        Ok(output.service_deployments.into_iter().flatten().map(described).collect())
    }

    async fn stopped_tasks(&self, cluster: &str, service: Option<&str>, token: Option<String>) -> Read<Page<String>> {
        let call =
            client!(self, aws_sdk_ecs).await?.list_tasks().cluster(cluster).desired_status(DesiredStatus::Stopped);
        let call = call.set_service_name(service.map(Into::into)).max_results(PAGE).set_next_token(token);
        let output = call.send().await.unless("ecs:ListTasks", absent)?;
        Ok(output.map(|output| page(output.task_arns, output.next_token, |arn| arn)).unwrap_or_default())
    }

    async fn tasks(&self, cluster: &str, arns: &[String]) -> Read<Vec<Task>> {
        let call = client!(self, aws_sdk_ecs).await?.describe_tasks().cluster(cluster).set_tasks(Some(arns.into()));
        let output = call.send().await.unless("ecs:DescribeTasks", absent)?;
        Ok(output.and_then(|output| output.tasks).into_iter().flatten().map(task).collect())
    }

    async fn revisions(&self, arns: &[String]) -> Read<Vec<Revision>> {
        let call = client!(self, aws_sdk_ecs).await?.describe_service_revisions();
        let output = call.set_service_revision_arns(Some(arns.into())).send().await;
        let output = output.of_owner("ecs:DescribeServiceRevisions", absent)?;
        Ok(output.service_revisions.into_iter().flatten().map(revision).collect())
    }

    async fn task_definition(&self, arn: &str) -> Read<TaskDefinition> {
        let call = client!(self, aws_sdk_ecs).await?.describe_task_definition().task_definition(arn);
        let definition = call.send().await.read("ecs:DescribeTaskDefinition")?.task_definition;
        let containers = definition.and_then(|definition| definition.container_definitions).unwrap_or_default();
        let image = |each: &types::ContainerDefinition| {
            Some(Image { container: each.name.clone()?, name: each.image.clone()?, digest: None })
        };
        Ok(TaskDefinition {
            images: containers.iter().filter_map(image).collect(),
            logs: containers.into_iter().filter_map(log_options).collect(),
        })
    }

    async fn capacity_groups(&self, providers: &[String]) -> Read<Vec<String>> {
        let call = client!(self, aws_sdk_ecs).await?.describe_capacity_providers();
        let output = call.set_capacity_providers(Some(providers.into())).send().await;
        let providers = output.read("ecs:DescribeCapacityProviders")?.capacity_providers.into_iter().flatten();
        Ok(providers.filter_map(|each| Some(each.auto_scaling_group_provider?.auto_scaling_group_arn)).collect())
    }
}

#[test]
fn every_status_that_the_sdk_knows_is_listed() {
    super::assert_lists(&ecs_service::SERVICE_DEPLOYMENT, types::ServiceDeploymentStatus::values());
    super::assert_lists(&ecs_service::ROLLOUT_STATE, types::DeploymentRolloutState::values());
}
