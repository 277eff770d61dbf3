//! Stack sets.

use deploywatch_core::Kind;
use deploywatch_core::kinds::Apis;
use deploywatch_core::kinds::stack_set::{CallAs, Instance, SetOperation};
use serde_json::{Value, json};

use super::Simulator;
use super::protocol::{Call, Refusal, Served, listing};

fn operation(operation: SetOperation) -> Value {
    json!({"OperationId": operation.id, "Action": operation.action, "Status": operation.status, "CreationTimestamp": operation.created,
        "EndTimestamp": operation.ended, "StatusDetails": {"FailedStackInstancesCount": operation.failed_count,
            "TotalStackInstancesCount": operation.total_count,
            "Stages": {"StackInstancesDeployment": {"SucceededStackInstancesCount": operation.succeeded_count}}},
        "DeploymentTargets": {"Accounts": operation.accounts}})
}

fn instance(instance: Instance, status: &str) -> Value {
    json!({"Account": instance.account, "Region": instance.region, "Status": status, "StatusReason": instance.reason,
        "OrganizationalUnitId": instance.organizational_unit, "StackInstanceStatus": {"DetailedStatus": instance.status},
        "LastOperationId": instance.last_operation})
}

pub async fn serve(simulator: &Simulator, call: &Call) -> Served {
    let (view, name, id, token) =
        (simulator.view(&call.place), call.text("StackSetName"), call.text("OperationId"), call.token());
    let by = if call.text("CallAs") == "DELEGATED_ADMIN" { CallAs::DelegatedAdmin } else { CallAs::Own };
    if by == CallAs::DelegatedAdmin && !simulator.state().is_delegated_admin {
        return Err(Refusal::new("ValidationError", "Account used is not a delegated administrator"));
    }
    if call.action == "ListStackSets" {
        return listing(
            "Summaries",
            view.stack_set().list(CallAs::Own, token).await?,
            |name| json!({"StackSetName": name}),
        );
    }
    if let Some(served) = super::stack_set_writes::serve(simulator, call) {
        return served;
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
            let is_filtered = call.text("Filters.member.1.Name") == "OPERATION_RESULT_STATUS";
            let status = is_filtered.then(|| call.text("Filters.member.1.Values"));
            let results = view.stack_set().results(name, by, id, status, token);
            listing("Summaries", results.await?, |each| {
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
