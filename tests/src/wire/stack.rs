//! Stacks and the registry.

use deploywatch_core::kinds::stack::{STACK_TYPE, Stack, StackEvent, StatusFilter};
use deploywatch_core::kinds::{Annotation, Apis, Target};
use deploywatch_core::{Kind, Verb};
use serde_json::{Value, json};

use super::Simulator;
use super::protocol::{Call, Refusal, Served, listing};
use crate::world::Deploy;

/// Whether the simulator answers this call. It does for stacks in the simulated world; the others go to the emulator,
/// which runs real templates.
pub async fn simulates(simulator: &Simulator, call: &Call) -> bool {
    let stack = call.text("StackName");
    let scripted = simulator.state().scripts.contains_key(stack);
    let exists = simulator.view(&call.place).stack().describe(stack).await.is_ok_and(|found| found.is_some());
    let is_listing = stack.is_empty() && matches!(call.action.as_str(), "ListStacks" | "DescribeStacks");
    scripted
        || (is_listing && simulator.state().lists_stacks)
        || exists
        || call.text("HookResultId").starts_with("hook-")
        || call.input.get("StackSetName").is_some()
        || matches!(call.action.as_str(), "DescribeType" | "ListStackSets" | "DescribeOrganizationsAccess")
        || call.input.get("PhysicalResourceId").is_some()
}

fn name_of(id: &str) -> String {
    Target::parse(Kind::Stack, id).unwrap().name
}

fn event(event: StackEvent, stack: &str) -> Value {
    let (hook, is_own) = (event.hook.as_ref(), event.resource.is_none());
    json!({"StackId": stack, "StackName": name_of(stack), "EventId": event.id, "Timestamp": event.at,
        "ResourceType": event.resource_type.unwrap_or(STACK_TYPE.into()),
        "LogicalResourceId": event.resource.unwrap_or_else(|| name_of(stack)), "PhysicalResourceId": event.physical_id.or(is_own.then(|| stack.into())),
        "ResourceStatus": event.status, "ResourceStatusReason": event.reason, "OperationId": event.operation_id, "ClientRequestToken": event.token,
        "ResourceProperties": "a secret in the properties", "HookType": hook.map(|hook| &hook.name), "HookStatus": hook.map(|hook| &hook.status),
        "HookStatusReason": hook.map(|hook| &hook.message), "HookFailureMode": hook.map(|_| "FAIL"),
        "HookInvocationId": hook.map(|hook| &hook.invocation_id)})
}

fn summary(stack: Stack) -> Value {
    json!({"StackId": stack.id, "StackName": name_of(&stack.id), "StackStatus": stack.status,
        "StackStatusReason": stack.reason, "CreationTime": stack.created, "LastUpdatedTime": stack.updated,
        "DeletionTime": stack.deleted, "RootId": stack.root})
}

fn described(stack: Stack) -> Value {
    let outputs = stack.outputs.iter().map(|(key, value)| json!({"OutputKey": key, "OutputValue": value})).collect();
    let tags = stack.tags.iter().map(|(key, value)| json!({"Key": key, "Value": value})).collect();
    let mode = stack.express.then(|| json!({"Mode": "EXPRESS"}));
    let mut described = summary(stack);
    described["DeploymentConfig"] = mode.into();
    (described["Outputs"], described["Tags"]) = (outputs, tags);
    described
}

fn lists_only_running(call: &Call) -> bool {
    let mut filters = call.input.as_object().unwrap().iter().filter(|(name, _)| name.starts_with("StackStatusFilter"));
    filters.all(|(_, status)| status.as_str().unwrap().ends_with("_IN_PROGRESS"))
}

pub async fn serve(simulator: &Simulator, call: &Call) -> Served {
    let (view, stack) = (simulator.view(&call.place), call.text("StackName"));
    let absent = || Refusal::new("ValidationError", &format!("Stack with id {stack} does not exist"));
    match call.action.as_str() {
        "DescribeOrganizationsAccess" => {
            Ok(json!({"Status": if simulator.state().lacks_trusted_access { "DISABLED" } else { "ENABLED" }}))
        }
        "DescribeStacks" if stack.is_empty() => {
            listing("Stacks", view.stack().describe_all(call.token()).await?, described)
        }
        "DescribeStacks" => Ok(json!({"Stacks": [described(view.stack().describe(stack).await?.ok_or_else(absent)?)]})),
        "DescribeStackEvents" => {
            let (id, events) = view.stack().events(stack, call.token()).await?.ok_or_else(absent)?;
            listing("StackEvents", events, |each| event(each, &id))
        }
        "ListStackResources" => {
            listing("StackResourceSummaries", view.stack().resources(stack, call.token()).await?, |each| {
                json!({"LogicalResourceId": each.name, "PhysicalResourceId": each.physical_id, "ResourceType": each.resource_type,
                "ResourceStatus": each.status, "LastUpdatedTimestamp": each.updated})
            })
        }
        "DescribeEvents" => Ok(json!({"OperationEvents": []})),
        "GetHookResult" => {
            let annotations = view.stack().hook_annotations(call.text("HookResultId")).await?.into_iter();
            let show = |each: Annotation| json!({"AnnotationName": each.name, "Status": each.status, "StatusMessage": each.message});
            Ok(json!({"Annotations": annotations.map(show).collect::<Value>()}))
        }
        "DescribeStackResource" => {
            let path = view.stack().construct_path(stack, call.text("LogicalResourceId")).await?;
            let metadata = json!({"aws:cdk:path": path, "Key": "a secret in the properties"});
            Ok(json!({"StackResourceDetail": {"Metadata": metadata.to_string()}}))
        }
        "DescribeStackResources" => {
            let id = call.text("PhysicalResourceId");
            let owners = simulator.state().owners.clone();
            let found = owners.into_iter().find(|((_, identifier), _)| identifier == id);
            let ((type_name, _), stack) =
                found.ok_or_else(|| Refusal::new("ValidationError", &format!("Stack for {id} does not exist")))?;
            Ok(json!({"StackResources": [{"StackName": stack, "PhysicalResourceId": id, "ResourceType": type_name}]}))
        }
        "ListStacks" => {
            let filter = match call.text("StackStatusFilter.member.1") {
                "" => StatusFilter::All,
                "DELETE_COMPLETE" => StatusFilter::Deleted,
                _ if lists_only_running(call) => StatusFilter::Running,
                _ => StatusFilter::Existing,
            };
            listing("StackSummaries", view.stack().list(filter, call.token()).await?, summary)
        }
        "CreateStack" | "UpdateStack" => {
            let verb = if call.action == "CreateStack" { Verb::Create } else { Verb::Update };
            Ok(
                json!({"StackId": simulator.begin(Deploy { verb, ..simulator.scripted(call, Kind::Stack, stack, stack) }).stack_id(0)}),
            )
        }
        "GetTemplate" => Ok(json!({"TemplateBody": "{}"})),
        "DescribeType" => Ok(json!({"Schema": super::request::schema(call.text("TypeName"))?.to_string()})),
        _ => Err(Refusal::unknown(call)),
    }
}
