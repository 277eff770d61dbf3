//! What deploys leave in CloudTrail and in CloudWatch Logs.

use deploywatch_core::{Kind, Time};
use serde_json::{Value, json};

use super::Simulator;
use super::protocol::{Call, Refusal, Served, from_epoch};
use crate::world::Deploy;

/// The last line of every simulated container, after 40 others.
pub const LAST_LOG_LINE: &str = "FATAL: DATABASE_URL is not set";

/// The write calls around the start of a stack's or an ECS service's deploy. Only the last began it.
fn records(deploy: &Deploy) -> Vec<Value> {
    let (service, action, response) = match deploy.resource.kind {
        Kind::Stack => ("cloudformation", "UpdateStack", json!({"stackId": deploy.stack_id(0)})),
        Kind::EcsService => ("ecs", "UpdateService", json!({"service": {"serviceArn": deploy.service_arn()}})),
        _ => return Vec::new(),
    };
    let record = |action: &str, caller: &str| {
        json!({"eventSource": format!("{service}.amazonaws.com"), "eventName": action, "eventTime": deploy.began.whole_seconds(),
            "userIdentity": {"arn": caller}, "requestParameters": {"key": "a secret in the properties"}, "responseElements": response})
    };
    vec![record("TagResource", "somebody else"), record(action, &deploy.caller())]
}

pub fn serve(simulator: &Simulator, call: &Call) -> Served {
    match call.action.as_str() {
        "LookupEvents" => {
            let window = from_epoch(&call.input["StartTime"])..=from_epoch(&call.input["EndTime"]);
            let is_within =
                |deploy: &&Deploy| deploy.resource.place == call.place && window.contains(&Some(deploy.began));
            let records: Vec<Value> = simulator.state().begun.iter().filter(is_within).flat_map(records).collect();
            Ok(
                json!({"Events": records.iter().map(|record| json!({"CloudTrailEvent": record.to_string()})).collect::<Value>()}),
            )
        }
        // AWS can answer with an empty page although there are more.
        "FilterLogEvents" if call.token().is_none() => Ok(json!({"events": [], "nextToken": "more"})),
        "FilterLogEvents" => {
            let start = Time::from_millis(call.input["startTime"].as_i64().unwrap_or_default());
            let lines =
                (1..=40).map(|number| format!("applying migration {number} of 40")).chain([LAST_LOG_LINE.into()]);
            let event =
                |(number, line): (i64, String)| json!({"timestamp": start.millis() + number, "message": line + "\n"});
            let mut events: Vec<Value> = (0..).zip(lines).map(event).collect();
            if call.input["startFromHead"] == false {
                events.reverse();
            }
            Ok(json!({"events": events}))
        }
        _ => Err(Refusal::unknown(call)),
    }
}
