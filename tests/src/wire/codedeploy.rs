//! CodeDeploy.

use deploywatch_core::kinds::codedeploy::{Api, Deployment, DeploymentTarget, Group};
use serde_json::{Value, json};

use super::Simulator;
use super::protocol::{Call, Refusal, Served, camel_case_listing, epoch, from_epoch};

fn revision(location: Option<String>) -> Option<Value> {
    let (bucket, key) = location.as_ref()?.strip_prefix("s3://")?.split_once('/')?;
    Some(json!({"revisionType": "S3", "s3Location": {"bucket": bucket, "key": key}}))
}

fn deployment(found: Deployment) -> Value {
    let overview = found.overview.map(|counts| {
        json!({"InProgress": counts.running, "Succeeded": counts.succeeded, "Failed": counts.failed,
            "Skipped": counts.skipped})
    });
    json!({"deploymentId": found.id, "revision": revision(found.revision), "previousRevision": revision(found.previous_revision),
        "applicationName": found.group.application,
        "deploymentGroupName": found.group.name, "status": found.status,
        "errorInformation": {"code": found.error_code, "message": found.error_message},
        "createTime": epoch(found.created), "completeTime": epoch(found.completed), "deploymentOverview": overview,
        "computePlatform": found.platform,
        "relatedDeployments": {"autoUpdateOutdatedInstancesDeploymentIds": found.follow_ons},
        "autoRollbackConfiguration": {"enabled": true, "events": found.rollback_events},
        "rollbackInfo": {"rollbackDeploymentId": found.rolled_back_by, "rollbackTriggeringDeploymentId": found.rolls_back}})
}

fn target(failed: DeploymentTarget) -> Value {
    let diagnostics = json!({"errorCode": failed.code, "scriptName": failed.script, "message": failed.message,
        "logTail": "a secret in the properties"});
    let events = json!([
        {"lifecycleEventName": "Install", "status": "Succeeded"},
        {"lifecycleEventName": failed.event, "status": "Failed", "endTime": epoch(failed.at), "diagnostics": diagnostics},
    ]);
    json!({"instanceTarget": {"targetId": failed.id, "status": "Failed", "lifecycleEvents": events}})
}

pub async fn serve(simulator: &Simulator, call: &Call) -> Served {
    let (view, id) = (simulator.view(&call.place), call.text("deploymentId"));
    match call.action.as_str() {
        "GetDeployment" => match view.deployment(id).await? {
            Some(found) => Ok(json!({"deploymentInfo": deployment(found)})),
            None => Err(Refusal::new("DeploymentDoesNotExistException", "The deployment could not be found.")),
        },
        "BatchGetDeployments" => {
            let found = view.deployments(&call.texts("deploymentIds")).await?;
            Ok(json!({"deploymentsInfo": found.into_iter().map(deployment).collect::<Value>()}))
        }
        "ListDeployments" => {
            let group = Group {
                application: call.text("applicationName").into(),
                name: call.text("deploymentGroupName").into(),
            };
            let (group, from) =
                (Some(&group).filter(|group| !group.name.is_empty()), &call.input["createTimeRange"]["start"]);
            camel_case_listing("deployments", view.ids(group, from_epoch(from), call.token()).await?, Value::from)
        }
        "ListApplications" => camel_case_listing("applications", view.applications(call.token()).await?, Value::from),
        "ListDeploymentGroups" => {
            let names = view.group_names(call.text("applicationName"), call.token()).await?;
            camel_case_listing("deploymentGroups", names, Value::from)
        }
        "BatchGetDeploymentGroups" => {
            let groups = view.ecs_services(call.text("applicationName"), &call.texts("deploymentGroupNames")).await?;
            let info = |(group, service): (Group, String)| {
                let (cluster, service) = service.split_once('/').unwrap();
                json!({"deploymentGroupName": group.name, "ecsServices": [{"clusterName": cluster, "serviceName": service}]})
            };
            Ok(json!({"deploymentGroupsInfo": groups.into_iter().map(info).collect::<Value>()}))
        }
        "ListDeploymentTargets" => {
            let status = call.input["targetFilters"]["TargetStatus"][0].as_str().unwrap();
            Ok(json!({"targetIds": view.target_ids(id, status).await?}))
        }
        "BatchGetDeploymentTargets" => {
            let failed = view.targets(id, &call.texts("targetIds")).await?;
            Ok(json!({"deploymentTargets": failed.into_iter().map(target).collect::<Value>()}))
        }
        _ => Err(Refusal::unknown(call)),
    }
}
