//! ECS services.

use deploywatch_core::kinds::ecs_service::{Api, Name, Record, Service, Task};
use serde_json::{Value, json};

use super::Simulator;
use super::ecs_service_writes::{self as writes, last_part};
use super::protocol::{Call, Refusal, Served, camel_case_listing as listing, epoch, from_epoch};

fn service(service: Service) -> Value {
    let primary = service.entries.iter().find(|entry| entry.is_primary);
    let (desired, running) = primary.map(|entry| (entry.desired, entry.running)).unwrap_or_default();
    let entries = service.entries.into_iter().map(|entry| {
        json!({"id": entry.id, "status": if entry.is_primary { "PRIMARY" } else { "ACTIVE" },
            "rolloutState": entry.rollout_state, "taskDefinition": entry.definition, "createdAt": epoch(entry.created),
            "desiredCount": entry.desired, "runningCount": entry.running})
    });
    let task_sets = service.task_sets.into_iter().map(|set| {
        json!({"id": set.id, "externalId": set.external_id, "status": if set.is_primary { "PRIMARY" } else { "ACTIVE" },
            "createdAt": epoch(set.created), "taskDefinition": set.definition, "stabilityStatusAt": epoch(set.steady_since),
            "stabilityStatus": if set.steady_since.is_some() { "STEADY_STATE" } else { "STABILIZING" },
            "computedDesiredCount": set.tasks.desired, "runningCount": set.tasks.running})
    });
    json!({"serviceArn": service.arn, "serviceName": service.name, "status": service.status,
        "desiredCount": desired, "runningCount": running,
        "createdAt": epoch(service.created), "deploymentController": {"type": service.controller},
        "taskSets": task_sets.collect::<Value>(),
        "currentServiceDeployment": service.current_record, "deployments": entries.collect::<Value>()})
}

/// One shape for the list and the description. The SDK ignores the fields that each does not have.
fn record(record: Record) -> Value {
    let breaker =
        record.triggered.map(|triggered| json!({"status": if triggered { "TRIGGERED" } else { "MONITORING" }}));
    let hook = |(id, expires)| json!({"hookId": id, "status": "AWAITING_ACTION", "expiresAt": epoch(expires)});
    let hooks = record.paused_hooks.into_iter().map(hook).collect::<Value>();
    json!({"serviceDeploymentArn": record.arn, "status": record.status, "statusReason": record.reason,
        "createdAt": epoch(record.created), "finishedAt": epoch(record.finished),
        "targetServiceRevisionArn": record.revision, "targetServiceRevision": {"arn": record.revision},
        "sourceServiceRevisions": record.source_revision.iter().map(|arn| json!({"arn": arn})).collect::<Value>(),
        "deploymentCircuitBreaker": breaker, "lifecycleHookDetails": hooks})
}

fn task(task: Task) -> Value {
    let containers = task.containers.into_iter().map(|each| json!({"name": each.name, "exitCode": each.exit_code}));
    json!({"taskArn": task.arn, "taskDefinitionArn": task.definition, "startedBy": task.started_by, "group": task.group,
        "createdAt": epoch(task.created), "stoppedAt": epoch(task.stopped), "stopCode": task.stop_code,
        "stoppedReason": task.reason, "containers": containers.collect::<Value>(),
        "overrides": {"containerOverrides": [{"environment": [{"name": "KEY", "value": "a secret in the properties"}]}]}})
}

pub async fn serve(simulator: &Simulator, call: &Call) -> Served {
    let (view, cluster) = (simulator.view(&call.place), last_part(call.text("cluster")));
    if let Some(answer) = writes::serve(simulator, call) {
        return Ok(answer);
    }
    let token = call.token();
    match call.action.as_str() {
        "ListClusters" => listing("clusterArns", view.clusters(token).await?, Value::from),
        "ListServices" => listing("serviceArns", view.service_arns(cluster, token).await?, Value::from),
        "DescribeServices" => {
            let names: Vec<String> = call.texts("services").iter().map(|each| last_part(each).into()).collect();
            let services = view.services(cluster, &names).await?;
            let living = services.into_iter().map(|each| writes::with_settings(simulator, call, service(each)));
            let services: Vec<Value> =
                living.chain(names.iter().filter_map(|name| writes::inactive(simulator, call, name))).collect();
            let failures = services.is_empty().then(|| json!([{"reason": "MISSING"}]));
            Ok(json!({"services": services, "failures": failures}))
        }
        "ListServiceDeployments" => {
            let after = from_epoch(&call.input["createdAt"]["after"]);
            let name = Name { cluster, service: call.text("service") };
            listing("serviceDeployments", view.records(name, after, token).await?, record)
        }
        "DescribeServiceDeployments" => {
            let records = view.describe_records(&call.texts("serviceDeploymentArns")).await?;
            Ok(json!({"serviceDeployments": records.into_iter().map(record).collect::<Value>()}))
        }
        "ListTasks" if call.text("desiredStatus") == "STOPPED" => listing(
            "taskArns",
            view.stopped_tasks(cluster, call.input["serviceName"].as_str(), token).await?,
            Value::from,
        ),
        "DescribeTasks" => Ok(
            json!({"tasks": view.tasks(cluster, &call.texts("tasks")).await?.into_iter().map(task).collect::<Value>()}),
        ),
        "DescribeServiceRevisions" => {
            let revisions = view.revisions(&call.texts("serviceRevisionArns")).await?.into_iter().map(|each| {
                let images = each.images.iter().map(|image| json!({"containerName": image.container, "image": image.name}));
                json!({"serviceRevisionArn": each.arn, "taskDefinition": each.definition, "containerImages": images.collect::<Value>()})
            });
            Ok(json!({"serviceRevisions": revisions.collect::<Value>()}))
        }
        "DescribeTaskDefinition" => {
            let definition = view.task_definition(call.text("taskDefinition")).await?;
            let containers = definition.logs.into_iter().zip(definition.images).map(|(each, image)| {
                let options = json!({"awslogs-group": each.group, "awslogs-stream-prefix": each.stream_prefix});
                json!({"name": each.container, "image": image.name, "logConfiguration": {"logDriver": "awslogs", "options": options},
                    "environment": [{"name": "KEY", "value": "a secret in the properties"}]})
            });
            Ok(json!({"taskDefinition": {"containerDefinitions": containers.collect::<Value>()}}))
        }
        _ => Err(Refusal::unknown(call)),
    }
}
