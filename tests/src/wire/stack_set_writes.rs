//! The life of a service-managed stack set that is made with `CreateStackSet`. Its operations are deploys of the
//! simulated world.

use deploywatch_core::{Kind, Verb};
use serde_json::{Value, json};

use super::Simulator;
use super::protocol::{Call, Refusal, Served};
use crate::world::Deploy;

/// The values of a list in the query protocol. `field` is empty for a list of strings.
fn members<'a>(call: &'a Call, list: &str, field: &str) -> Vec<&'a str> {
    (1..).map_while(|number| call.input[format!("{list}.member.{number}{field}")].as_str()).collect()
}

fn parameters(call: &Call) -> Value {
    let pairs =
        members(call, "Parameters", ".ParameterKey").into_iter().zip(members(call, "Parameters", ".ParameterValue"));
    pairs.map(|(key, value)| json!({"ParameterKey": key, "ParameterValue": value})).collect()
}

/// Returns `None` for a call that is not about such a stack set, or that only reads its operations.
pub fn serve(simulator: &Simulator, call: &Call) -> Option<Served> {
    let name = call.text("StackSetName");
    if call.action == "CreateStackSet" {
        let set = json!({"StackSetName": name, "Status": "ACTIVE", "PermissionModel": call.text("PermissionModel"), "Regions": [],
            "Description": call.text("Description"), "Parameters": parameters(call)});
        simulator.state().stack_sets.insert(name.into(), set);
        simulator.state().deleted_stack_sets.remove(name);
        return Some(Ok(json!({})));
    }
    if simulator.state().deleted_stack_sets.contains(name) {
        return Some(Err(Refusal::new("StackSetNotFoundException", "no such stack set")));
    }
    let mut set = simulator.state().stack_sets.get(name)?.clone();
    let mut regions: Vec<String> = serde_json::from_value(set["Regions"].clone()).unwrap();
    let given = members(call, "Regions", "");
    let verb = match call.action.as_str() {
        "DescribeStackSet" => return Some(Ok(json!({"StackSet": set}))),
        // The simulated world knows a set only from its first operation on.
        "ListStackSetOperations" | "ListStackInstances" | "ListStackSetAutoDeploymentTargets"
            if set["StackSetId"].is_null() =>
        {
            return Some(Ok(json!({"Summaries": []})));
        }
        "DeleteStackSet" if !regions.is_empty() => {
            return Some(Err(Refusal::new("StackSetNotEmptyException", "the stack set has instances")));
        }
        "DeleteStackSet" => {
            simulator.state().deleted_stack_sets.insert(name.into());
            return simulator.state().stack_sets.remove(name).map(|_| Ok(json!({})));
        }
        "UpdateStackSet" => {
            set["Parameters"] = parameters(call);
            Verb::Update
        }
        "CreateStackInstances" => {
            regions.extend(given.iter().map(|region| (*region).into()));
            Verb::Create
        }
        "DeleteStackInstances" => {
            regions.retain(|region| !given.contains(&region.as_str()));
            // In the simulated world a delete would remove the set too.
            Verb::Update
        }
        _ => return None,
    };
    let deploy = simulator.begin(Deploy { verb, ..simulator.scripted(call, Kind::StackSet, name, name) });
    (set["StackSetId"], set["Regions"]) = (json!(deploy.set_id()), json!(regions));
    simulator.state().stack_sets.insert(name.into(), set);
    Some(Ok(json!({"OperationId": deploy.operation_id()})))
}
