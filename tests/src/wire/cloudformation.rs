//! Stacks, stack sets and the registry.

use deploywatch_core::kinds::Apis;
use deploywatch_core::kinds::stack::{STACK_TYPE, StackEvent};
use deploywatch_core::kinds::stack_set::{CallAs, Instance, SetOperation};
use deploywatch_core::{Kind, Target, Verb};
use serde_json::{Value, json};

use super::Simulator;
use super::protocol::{Call, Refusal, Served, listing};
use crate::world::Deploy;

/// Real templates are the emulator's business, so a stack is simulated only if the world has it.
pub async fn simulates(simulator: &Simulator, call: &Call) -> bool {
    let stack = call.text("StackName");
    let scripted = simulator.state().scripts.contains_key(stack);
    let exists = simulator.view(&call.place).stack().describe(stack).await.is_ok_and(|found| found.is_some());
    scripted
        || exists
        || call.input.get("StackSetName").is_some()
        || matches!(call.action.as_str(), "DescribeType" | "ListStackSets")
}

fn name_of(id: &str) -> String {
    Target::parse(Kind::Stack, id).unwrap().name
}

fn event(event: StackEvent, stack: &str) -> Value {
    let hook = event.hook.as_ref();
    json!({"StackId": stack, "StackName": name_of(stack), "EventId": event.id, "Timestamp": event.at,
        "ResourceType": event.resource_type.unwrap_or(STACK_TYPE.into()),
        "LogicalResourceId": event.resource.unwrap_or_else(|| name_of(stack)), "PhysicalResourceId": event.physical_id.unwrap_or(stack.into()),
        "ResourceStatus": event.status, "ResourceStatusReason": event.reason, "OperationId": event.operation_id, "ClientRequestToken": event.token,
        "ResourceProperties": "a secret in the properties", "HookType": hook.map(|hook| &hook.name), "HookStatus": hook.map(|hook| &hook.status),
        "HookStatusReason": hook.map(|hook| &hook.message), "HookFailureMode": hook.map(|_| "FAIL")})
}

fn operation(operation: SetOperation) -> Value {
    json!({"OperationId": operation.id, "Action": operation.action, "Status": operation.status, "CreationTimestamp": operation.created,
        "EndTimestamp": operation.ended, "StatusDetails": {"FailedStackInstancesCount": operation.failed_count}})
}

fn instance(instance: Instance, status: &str) -> Value {
    json!({"Account": instance.account, "Region": instance.region, "Status": status, "StatusReason": instance.reason,
        "OrganizationalUnitId": instance.organizational_unit, "StackInstanceStatus": {"DetailedStatus": instance.status}})
}

pub async fn serve(simulator: &Simulator, call: &Call) -> Served {
    if call.input.get("StackSetName").is_some() {
        return stack_set(simulator, call).await;
    }
    let (view, stack) = (simulator.view(&call.place), call.text("StackName"));
    let absent = || Refusal::new("ValidationError", &format!("Stack with id {stack} does not exist"));
    match call.action.as_str() {
        "DescribeStacks" => {
            let found = view.stack().describe(stack).await?.ok_or_else(absent)?;
            let outputs: Value =
                found.outputs.iter().map(|(key, value)| json!({"OutputKey": key, "OutputValue": value})).collect();
            Ok(json!({"Stacks": [{"StackId": found.id, "StackName": name_of(&found.id), "StackStatus": found.status,
                "StackStatusReason": found.reason, "CreationTime": found.created, "LastUpdatedTime": found.updated,
                "DeletionTime": found.deleted, "RootId": found.root, "Outputs": outputs}]}))
        }
        "DescribeStackEvents" => {
            let (id, events) = view.stack().events(stack, call.token()).await?.ok_or_else(absent)?;
            listing("StackEvents", events, |each| event(each, &id))
        }
        "DescribeEvents" => Ok(json!({"OperationEvents": []})),
        "ListStacks" => {
            let stacks =
                view.stack().list(call.text("StackStatusFilter.member.1") == "DELETE_COMPLETE", call.token()).await?;
            listing(
                "StackSummaries",
                stacks,
                |each| json!({"StackId": each.id, "StackStatus": each.status, "DeletionTime": each.deleted}),
            )
        }
        "ListStackSets" => {
            listing("Summaries", view.stack_set().list(call.token()).await?, |name| json!({"StackSetName": name}))
        }
        "CreateStack" | "UpdateStack" => {
            let verb = if call.action == "CreateStack" { Verb::Create } else { Verb::Update };
            Ok(
                json!({"StackId": simulator.begin(Deploy { verb, ..simulator.scripted(call, Kind::Stack, stack, stack) }).stack_id(0)}),
            )
        }
        "GetTemplate" => Ok(json!({"TemplateBody": "{}"})),
        "DescribeType" => Ok(json!({"Schema": super::cloudcontrol::schema(call.text("TypeName"))?.to_string()})),
        _ => Err(Refusal::unknown(call)),
    }
}

async fn stack_set(simulator: &Simulator, call: &Call) -> Served {
    let (view, name, id, token) =
        (simulator.view(&call.place), call.text("StackSetName"), call.text("OperationId"), call.token());
    let by = if call.text("CallAs") == "DELEGATED_ADMIN" { CallAs::DelegatedAdmin } else { CallAs::Own };
    if by == CallAs::DelegatedAdmin {
        return Err(Refusal::new("ValidationError", "Account used is not a delegated administrator"));
    }
    let set = view
        .stack_set()
        .describe(name, by)
        .await?
        .ok_or_else(|| Refusal::new("StackSetNotFoundException", "no such stack set"))?;
    match call.action.as_str() {
        "DescribeStackSet" => {
            Ok(json!({"StackSet": {"StackSetId": set.id, "Status": "ACTIVE", "PermissionModel": "SERVICE_MANAGED"}}))
        }
        "ListStackSetOperations" => {
            listing("Summaries", view.stack_set().operations(name, by, token).await?, operation)
        }
        "DescribeStackSetOperation" => {
            let found = view
                .stack_set()
                .operation(name, by, id)
                .await?
                .ok_or_else(|| Refusal::new("OperationNotFoundException", "no such operation"))?;
            Ok(json!({"StackSetOperation": operation(found)}))
        }
        "ListStackSetOperationResults" => {
            listing("Summaries", view.stack_set().results(name, by, id, token).await?, |each| {
                let status = each.status.clone();
                instance(each, &status)
            })
        }
        "ListStackInstances" => listing("Summaries", view.stack_set().instances(name, by, token).await?, |each| {
            let status = if each.status == "SUCCEEDED" { "CURRENT" } else { "OUTDATED" };
            instance(each, status)
        }),
        "ListStackSetAutoDeploymentTargets" => listing(
            "Summaries",
            view.stack_set().targets(name, by, token).await?,
            |(unit, region)| json!({"OrganizationalUnitId": unit, "Regions": [region]}),
        ),
        "DescribeStackInstance" => Ok(json!({"StackInstance": {"StackSetId": set.id, "Status": "CURRENT"}})),
        "CreateStackInstances" => {
            let deploy = simulator.begin(simulator.scripted(call, Kind::StackSet, name, name));
            Ok(json!({"OperationId": deploy.operation_id()}))
        }
        _ => Err(Refusal::unknown(call)),
    }
}
