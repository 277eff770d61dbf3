//! Conformance packs of one account.

use deploywatch_core::Kind;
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
        "PutConformancePack" => {
            let name = call.text("ConformancePackName");
            simulator.begin(simulator.scripted(call, Kind::Pack, name, name));
            Ok(json!({"ConformancePackArn": view.pack().statuses(Some(name), None).await?.items[0].arn}))
        }
        _ => Err(Refusal::unknown(call)),
    }
}
