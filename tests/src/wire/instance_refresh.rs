//! EC2 Auto Scaling.

use deploywatch_core::Time;
use deploywatch_core::kinds::instance_refresh::{Api, Refresh};
use serde_json::{Value, json};

use super::Simulator;
use super::protocol::{Call, Refusal, Served, listing};

fn refresh(refresh: Refresh) -> Value {
    let template = refresh.launch_template.as_ref().and_then(|template| template.split_once(':'));
    let desired =
        template.map(|(name, version)| json!({"LaunchTemplate": {"LaunchTemplateName": name, "Version": version}}));
    json!({"InstanceRefreshId": refresh.id, "DesiredConfiguration": desired,
        "Status": refresh.status, "StatusReason": refresh.reason,
        "StartTime": refresh.started, "EndTime": refresh.ended, "PercentageComplete": refresh.percent,
        "RollbackDetails": refresh.rollback_reason.map(|reason| json!({"RollbackReason": reason}))})
}

/// The time in the filter of this name.
fn bound(call: &Call, name: &str) -> Option<Time> {
    let filter =
        (1..=3).map(|n| format!("Filters.member.{n}")).find(|key| call.text(&format!("{key}.Name")) == name)?;
    call.text(&format!("{filter}.Values.member.1")).parse().ok()
}

pub async fn serve(simulator: &Simulator, call: &Call) -> Served {
    let (view, group) = (simulator.view(&call.place), call.text("AutoScalingGroupName"));
    match call.action.as_str() {
        "DescribeAutoScalingGroups" => {
            let page = view.groups(call.input["AutoScalingGroupNames.member.1"].as_str(), call.token()).await?;
            listing("AutoScalingGroups", page, |name| json!({"AutoScalingGroupName": name}))
        }
        "DescribeInstanceRefreshes" => match view.refreshes(group, call.token()).await? {
            page if page.items.is_empty() => Err(Refusal::new("ValidationError", "AutoScalingGroup name not found")),
            page => listing("InstanceRefreshes", page, refresh),
        },
        "DescribeScalingActivities" => {
            let (from, to) = (bound(call, "StartTimeLowerBound").unwrap(), bound(call, "StartTimeUpperBound"));
            let activities = view.activities(group, &["Failed"], from, to).await?.into_iter();
            let shown = activities
                .map(|each| json!({"StartTime": each.started, "StatusCode": "Failed", "StatusMessage": each.message}));
            Ok(json!({"Activities": shown.collect::<Value>()}))
        }
        _ => Err(Refusal::unknown(call)),
    }
}
