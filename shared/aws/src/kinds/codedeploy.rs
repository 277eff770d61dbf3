//! CodeDeploy deployments, on the SDK.

use std::time::Duration;

use async_trait::async_trait;
use aws_sdk_codedeploy::types::{
    self, DeploymentGroupInfo, DeploymentInfo, DeploymentOverview, LifecycleEventStatus, TargetFilterName, TimeRange,
};
use aws_smithy_types::DateTime;
use deploywatch_core::Time;
use deploywatch_core::kinds::codedeploy::{self, Deployment, DeploymentTarget, Group, Overview};
use deploywatch_core::kinds::{Page, Read};

use super::{at, filled, page, raw};
use crate::accounts::Clients;
use crate::failure::Called;

fn is_deleted(code: &str, _: &str) -> bool {
    code == "ApplicationDoesNotExistException"
}

fn overview(counts: DeploymentOverview) -> Overview {
    Overview {
        running: counts.pending.saturating_add(counts.in_progress).unsigned_abs(),
        ready: counts.ready.unsigned_abs(),
        succeeded: counts.succeeded.unsigned_abs(),
        failed: counts.failed.unsigned_abs(),
        skipped: counts.skipped.unsigned_abs(),
    }
}

/// An AppSpec file that was given in the call can hold secrets, so only its hash is taken.
fn revision(location: &types::RevisionLocation) -> Option<String> {
    let in_s3 = || {
        let s3 = location.s3_location()?;
        let version = s3.version().map(|version| format!(", version {version}")).unwrap_or_default();
        Some(format!("s3://{}/{}{version}", s3.bucket()?, s3.key()?))
    };
    let in_github =
        || location.git_hub_location().and_then(|git| Some(format!("{}@{}", git.repository()?, git.commit_id()?)));
    in_s3().or_else(in_github).or_else(|| Some(format!("the AppSpec {}", location.app_spec_content()?.sha256()?)))
}

fn deployment(info: DeploymentInfo) -> Deployment {
    let (code, message) = info.error_information.map(|error| (error.code, error.message)).unwrap_or_default();
    let automatic = info.auto_rollback_configuration.filter(|settings| settings.enabled);
    let rollback = info.rollback_info.as_ref();
    let old_version =
        info.blue_green_deployment_configuration.and_then(|all| all.terminate_blue_instances_on_deployment_success);
    let wait = old_version.filter(|_| info.instance_termination_wait_time_started);
    let follow_ons = info.related_deployments.and_then(|all| all.auto_update_outdated_instances_deployment_ids);
    Deployment {
        follow_ons: follow_ons.unwrap_or_default(),
        keeps_old_version_for: wait
            .map(|wait| Duration::from_mins(wait.termination_wait_time_in_minutes.unsigned_abs().into())),
        id: info.deployment_id.unwrap_or_default(),
        group: Group {
            application: info.application_name.unwrap_or_default(),
            name: info.deployment_group_name.unwrap_or_default(),
        },
        revision: info.revision.as_ref().and_then(revision),
        previous_revision: info.previous_revision.as_ref().and_then(revision),
        status: raw(info.status).unwrap_or_default(),
        error_code: raw(code),
        error_message: filled(message),
        created: at(info.create_time).unwrap_or_default(),
        started: at(info.start_time),
        completed: at(info.complete_time),
        overview: info.deployment_overview.map(overview),
        platform: raw(info.compute_platform),
        style: raw(info.deployment_style.and_then(|style| style.deployment_type)),
        rollback_events: automatic.iter().flat_map(|settings| settings.events()).map(ToString::to_string).collect(),
        rolled_back_by: raw(rollback.and_then(|rollback| rollback.rollback_deployment_id())),
        rolls_back: raw(rollback.and_then(|rollback| rollback.rollback_triggering_deployment_id())),
        rollback_message: raw(rollback.and_then(|rollback| rollback.rollback_message())),
    }
}

fn target(target: types::DeploymentTarget) -> Option<DeploymentTarget> {
    let (id, events) = (target.instance_target.map(|own| (own.target_id, own.lifecycle_events)))
        .or(target.ecs_target.map(|own| (own.target_id, own.lifecycle_events)))
        .or(target.lambda_target.map(|own| (own.target_id, own.lifecycle_events)))
        .or(target.cloud_formation_target.map(|own| (own.target_id, own.lifecycle_events)))?;
    let first = |status: LifecycleEventStatus| events.iter().flatten().find(|event| event.status() == Some(&status));
    let event = first(LifecycleEventStatus::Failed).or(first(LifecycleEventStatus::InProgress));
    let diagnostics = event.and_then(|event| event.diagnostics());
    Some(DeploymentTarget {
        id: id?,
        event: raw(event.and_then(|event| event.lifecycle_event_name())),
        code: raw(diagnostics.and_then(|diagnostics| diagnostics.error_code())),
        script: raw(diagnostics.and_then(|diagnostics| diagnostics.script_name())),
        message: raw(diagnostics.and_then(|diagnostics| diagnostics.message())),
        at: at(event.and_then(|event| event.end_time)),
    })
}

#[async_trait]
impl codedeploy::Api for Clients {
    async fn deployment(&self, id: &str) -> Read<Option<Deployment>> {
        let output = client!(self, aws_sdk_codedeploy).await?.get_deployment().deployment_id(id).send().await;
        let output = output.unless("codedeploy:GetDeployment", |code, _| code == "DeploymentDoesNotExistException")?;
        Ok(output.and_then(|output| output.deployment_info).map(deployment))
    }

    async fn deployments(&self, ids: &[String]) -> Read<Vec<Deployment>> {
        let call = client!(self, aws_sdk_codedeploy).await?.batch_get_deployments();
        let output = call.set_deployment_ids(Some(ids.into())).send().await.read("codedeploy:BatchGetDeployments")?;
        Ok(output.deployments_info.into_iter().flatten().map(deployment).collect())
    }

    async fn ids(&self, group: Option<&Group>, from: Option<Time>, token: Option<String>) -> Read<Page<String>> {
        let range = from.map(|from| TimeRange::builder().start(DateTime::from_millis(from.millis())).build());
        let call = client!(self, aws_sdk_codedeploy).await?.list_deployments().set_create_time_range(range);
        let call = call.set_application_name(group.map(|group| group.application.clone()));
        let call = call.set_deployment_group_name(group.map(|group| group.name.clone()));
        let output = call.set_next_token(token).send().await.read("codedeploy:ListDeployments")?;
        Ok(page(output.deployments, output.next_token, |id| id))
    }

    async fn applications(&self, token: Option<String>) -> Read<Page<String>> {
        let call = client!(self, aws_sdk_codedeploy).await?.list_applications().set_next_token(token);
        let output = call.send().await.read("codedeploy:ListApplications")?;
        Ok(page(output.applications, output.next_token, |name| name))
    }

    async fn group_names(&self, application: &str, token: Option<String>) -> Read<Page<String>> {
        let call = client!(self, aws_sdk_codedeploy).await?.list_deployment_groups().application_name(application);
        let output = call.set_next_token(token).send().await.unless("codedeploy:ListDeploymentGroups", is_deleted)?;
        Ok(output.map(|output| page(output.deployment_groups, output.next_token, |name| name)).unwrap_or_default())
    }

    async fn ecs_services(&self, application: &str, groups: &[String]) -> Read<Vec<(Group, String)>> {
        let call = client!(self, aws_sdk_codedeploy).await?.batch_get_deployment_groups().application_name(application);
        let output = call.set_deployment_group_names(Some(groups.into())).send().await;
        let output = output.unless("codedeploy:BatchGetDeploymentGroups", is_deleted)?;
        let with_service = |info: &DeploymentGroupInfo| {
            let service = info.ecs_services().first()?;
            let group = Group { application: application.into(), name: info.deployment_group_name()?.into() };
            Some((group, format!("{}/{}", service.cluster_name()?, service.service_name()?)))
        };
        Ok(output.iter().flat_map(|output| output.deployment_groups_info()).filter_map(with_service).collect())
    }

    async fn target_ids(&self, deployment: &str, status: &str) -> Read<Vec<String>> {
        let call = client!(self, aws_sdk_codedeploy).await?.list_deployment_targets().deployment_id(deployment);
        let output = call.target_filters(TargetFilterName::TargetStatus, vec![status.into()]).send().await;
        Ok(output.read("codedeploy:ListDeploymentTargets")?.target_ids.unwrap_or_default())
    }

    async fn targets(&self, deployment: &str, ids: &[String]) -> Read<Vec<DeploymentTarget>> {
        let call = client!(self, aws_sdk_codedeploy).await?.batch_get_deployment_targets().deployment_id(deployment);
        let output = call.set_target_ids(Some(ids.into())).send().await.read("codedeploy:BatchGetDeploymentTargets")?;
        Ok(output.deployment_targets.into_iter().flatten().filter_map(target).collect())
    }
}

#[test]
fn every_status_that_the_sdk_knows_is_listed() {
    super::assert_lists(&codedeploy::DEPLOYMENT, aws_sdk_codedeploy::types::DeploymentStatus::values());
}
