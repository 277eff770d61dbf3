//! The life of an ECS service that a deploy tool creates, updates and deletes. Its deployments are deploys of the simulated
//! world.

use deploywatch_core::{Kind, Resource, Verb};
use serde_json::{Value, json};

use super::Simulator;
use super::protocol::{Call, epoch};
use crate::world::Deploy;

/// ECS takes an ARN wherever it takes a name.
pub fn last_part(name_or_arn: &str) -> &str {
    name_or_arn.rsplit('/').next().unwrap()
}

fn name(call: &Call, service: &str) -> String {
    format!("{}/{}", last_part(call.text("cluster")), last_part(service))
}

/// Returns `None` for a call that only reads.
pub fn serve(simulator: &Simulator, call: &Call) -> Option<Value> {
    let (verb, name) = match call.action.as_str() {
        "CreateService" => (Verb::Create, name(call, call.text("serviceName"))),
        "UpdateService" => (Verb::Update, name(call, call.text("service"))),
        "DeleteService" => (Verb::Delete, name(call, call.text("service"))),
        _ => return None,
    };
    let deploy = Deploy { verb, ..simulator.scripted(call, Kind::EcsService, &name, &name) };
    let answer = json!({"service": {"serviceArn": deploy.service_arn()}});
    // A change of the desired count alone begins no deployment.
    if verb != Verb::Update || !call.text("taskDefinition").is_empty() {
        let serial = simulator.begin(deploy).serial;
        simulator.state().task_definitions.insert(serial, call.text("taskDefinition").into());
    }
    Some(answer)
}

/// Adds to a service's description what a deploy tool reads back. After a rollback it has the earlier task definition.
pub fn with_settings(simulator: &Simulator, call: &Call, mut service: Value) -> Value {
    let name = name(call, service["serviceName"].as_str().unwrap());
    let deploys = simulator
        .world
        .read()
        .unwrap()
        .living(&Resource { place: call.place.clone(), kind: Kind::EcsService, name }, call.at)
        .to_vec();
    let is_serving = |deploy: &&Deploy| deploy.verb != Verb::Delete && !(deploy.fails() && deploy.is_over(call.at));
    if let Some(deploy) = deploys.iter().rfind(is_serving) {
        let definition = simulator.state().task_definitions.get(&deploy.serial).cloned().unwrap_or_default();
        service["taskDefinition"] = json!(deploy.arn("ecs", &format!("task-definition/{}", last_part(&definition))));
        service["clusterArn"] = json!(deploy.arn("ecs", &format!("cluster/{}", last_part(call.text("cluster")))));
        service["schedulingStrategy"] = json!("REPLICA");
        service["propagateTags"] = json!("NONE");
        service["networkConfiguration"] =
            json!({"awsvpcConfiguration": {"subnets": ["subnet-1"], "assignPublicIp": "DISABLED"}});
    }
    service
}

/// ECS goes on describing a deleted service for a while, and deploy tools wait for that description.
pub fn inactive(simulator: &Simulator, call: &Call, service: &str) -> Option<Value> {
    let resource = Resource { place: call.place.clone(), kind: Kind::EcsService, name: name(call, service) };
    let last = simulator.world.read().unwrap().history(&resource, call.at).last()?.clone();
    let is_written = simulator.state().task_definitions.contains_key(&last.serial);
    (is_written && last.removes() && last.is_over(call.at))
        .then(|| json!({"serviceArn": last.service_arn(), "serviceName": service, "status": "INACTIVE", "createdAt": epoch(last.began)}))
}
