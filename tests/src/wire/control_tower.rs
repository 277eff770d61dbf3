//! Control Tower. Its calls are named by their paths, and its times are in ISO 8601.

use deploywatch_core::kinds::control_tower::{Api, Baseline, Baselines, Control, Family, TowerOperation};
use serde_json::{Value, json};

use super::Simulator;
use super::protocol::{Call, Refusal, Served, camel_case_listing};

fn operation(found: TowerOperation) -> Value {
    json!({"operationIdentifier": found.id, "operationType": found.operation_type, "status": found.status,
        "statusMessage": found.message, "startTime": found.started, "endTime": found.ended,
        "controlIdentifier": found.control, "targetIdentifier": found.target})
}

fn baseline(found: Baseline) -> Value {
    json!({"arn": found.arn, "parentIdentifier": found.parent, "targetIdentifier": found.target,
        "statusSummary": {"status": found.status, "lastOperationIdentifier": found.last_operation}})
}

pub async fn serve(simulator: &Simulator, call: &Call) -> Served {
    let (view, token) = (simulator.view(&call.place), call.token());
    let get = async |family: Family, field: &str, unknown: &str| {
        let found = view.operation(family, call.text("operationIdentifier")).await?;
        Ok(json!({field: operation(found.ok_or_else(|| Refusal::new(unknown, "There is no such operation."))?)}))
    };
    match call.action.as_str() {
        "get-control-operation" => get(Family::Control, "controlOperation", "ResourceNotFoundException").await,
        "get-landingzone-operation" => get(Family::LandingZone, "operationDetails", "ValidationException").await,
        "get-baseline-operation" => get(Family::Baseline, "baselineOperation", "ResourceNotFoundException").await,
        "list-control-operations" => {
            let first = |field: &str| call.input["filter"][field][0].as_str();
            let of = first("controlIdentifiers").zip(first("targetIdentifiers"));
            let page = view.control_operations(of.map(|(control, target)| Control { control, target }), token).await?;
            camel_case_listing("controlOperations", page, operation)
        }
        "list-landingzone-operations" => {
            let page = view.landing_zone_operations(token).await?;
            camel_case_listing("landingZoneOperations", page, |id| json!({"operationIdentifier": id}))
        }
        "list-enabled-baselines" => {
            let which =
                if call.input["includeChildren"] == true { Baselines::WithAccounts } else { Baselines::OfUnits };
            camel_case_listing("enabledBaselines", view.baselines(which, token).await?, baseline)
        }
        _ => Err(Refusal::unknown(call)),
    }
}
