//! Conformance packs of one account.

use deploywatch_core::kinds::Apis;
use serde_json::json;

use super::Simulator;
use super::protocol::{Call, Refusal, Served, epoch, listing};

pub async fn serve(simulator: &Simulator, call: &Call) -> Served {
    let (view, name) = (simulator.view(&call.place), call.input["ConformancePackNames"][0].as_str());
    match call.action.as_str() {
        "DescribeConformancePackStatus" => {
            listing("ConformancePackStatusDetails", view.pack().statuses(name, call.token()).await?, |pack| {
                json!({"ConformancePackName": pack.name, "ConformancePackId": "conformance-pack-1", "ConformancePackArn": pack.arn,
                "ConformancePackState": pack.state, "ConformancePackStatusReason": pack.reason, "StackArn": pack.stack_arn,
                "LastUpdateRequestedTime": epoch(pack.requested), "LastUpdateCompletedTime": epoch(pack.completed)})
            })
        }
        _ => Err(Refusal::unknown(call)),
    }
}
