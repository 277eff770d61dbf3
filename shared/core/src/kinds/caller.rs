//! Finds in CloudTrail's records who began an operation. It is a detail for people, and no verdict rests on it.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde_json::Value;

use super::event::text;
use crate::model::{Kind, Report, SKEW, Time};

/// CloudTrail dates a call by its start, and AWS may validate a large template before it begins the operation.
const LONGEST_CALL: Duration = Duration::from_secs(30);
const MAX_CALLER: usize = 500;

impl Kind {
    /// The names of the API calls that begin an operation.
    pub(super) fn start_calls(self) -> impl Iterator<Item = &'static str> {
        let subscribed = self.spec().events.iter().flat_map(|pattern| pattern.calls);
        let begins = |call: &&str| !call.starts_with("Stop") && !call.starts_with("Cancel");
        subscribed.chain(self.spec().other_start_calls).copied().filter(begins)
    }
}

/// The times that CloudTrail can give to the call which began an operation at `began`.
pub fn window(began: Time) -> RangeInclusive<Time> {
    began - LONGEST_CALL..=began + SKEW
}

/// Who made the call in a CloudTrail record: the ARN, the source identity, and the AWS service that acted for it.
pub(super) fn of(record: &Value) -> Option<String> {
    let field = |path: &[&str]| text(record, &[&["userIdentity"], path].concat());
    let (arn, service) = (field(&["arn"]), field(&["invokedBy"]));
    let source = field(&["sessionContext", "sourceIdentity"]).map(|source| format!(" as {source}"));
    let through = service.filter(|_| arn.is_some()).map(|service| format!(" through {service}"));
    let caller = format!("{}{}{}", arn.or(service)?, source.unwrap_or_default(), through.unwrap_or_default());
    Some(crate::text::excerpt(&caller, MAX_CALLER))
}

/// Of several calls, each with its time and its caller, the caller of the one that began an operation at `began`.
pub fn nearest(calls: impl Iterator<Item = (Time, String)>, began: Time) -> Option<String> {
    let possible = calls.filter(|(at, _)| window(began).contains(at));
    possible.min_by_key(|(at, _)| at.since(began).max(began.since(*at))).map(|(_, caller)| caller)
}

/// The time and the caller of a CloudTrail record, if its call can have begun the deployment of `report`.
pub fn of_start(record: &Value, report: &Report) -> Option<(Time, String)> {
    let (name, source) = (text(record, &["eventName"])?, text(record, &["eventSource"])?);
    let service = format!("aws.{}", source.split('.').next()?);
    // Autoscaling calls `UpdateService` all day, and deploys nothing.
    let is_scaling =
        text(record, &["userIdentity", "invokedBy"]).is_some_and(|by| by.contains("application-autoscaling"));
    let is_start = report.kind.start_calls().any(|call| call == name)
        && report.kind.spec().events.iter().any(|pattern| pattern.source == service)
        && text(record, &["errorCode"]).is_none()
        && !is_scaling;
    let values = ["requestParameters", "responseElements", "resources"].map(|field| record.get(field));
    let names_it = values.into_iter().flatten().any(|value| names(value, &report.target));
    text(record, &["eventTime"])?.parse().ok().zip(of(record)).filter(|_| is_start && names_it)
}

/// Whether `value` holds `target`, or an ARN with `target` in its path. A change set's name is not that of its stack.
fn names(value: &Value, target: &str) -> bool {
    match value {
        Value::String(arn) if arn.starts_with("arn:") && !arn.contains(":changeSet/") => {
            arn == target || format!("{arn}/").contains(&format!("/{target}/"))
        }
        Value::String(name) => name == target,
        Value::Array(items) => items.iter().any(|item| names(item, target)),
        // Another resource's call can have the name in a parameter or a tag.
        Value::Object(fields) => {
            fields.iter().any(|(key, value)| !matches!(key.as_str(), "parameters" | "tags") && names(value, target))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::kinds::Target;
    use crate::kinds::testing::at;
    use crate::model::{Place, State};

    #[test]
    fn only_a_call_that_begins_a_deployment_of_this_resource_gives_its_caller() {
        let resource = Target::parse(Kind::EcsService, "prod/web").unwrap().at(Place::unknown());
        let report = Report::without_operation(&resource, State::Failed, "", at(0));
        let record = |change: Value| {
            let mut record = json!({"eventName": "UpdateService", "eventSource": "ecs.amazonaws.com", "eventTime": at(0),
                "userIdentity": {"arn": "arn:role", "invokedBy": "cloudformation.amazonaws.com"},
                "responseElements": {"service": {"serviceArn": "arn:aws:ecs:::service/prod/web"}}});
            record.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
            of_start(&record, &report)
        };
        assert_eq!(record(json!({})), Some((at(0), "arn:role through cloudformation.amazonaws.com".into())));
        for change in [
            json!({"eventName": "TagResource"}),
            json!({"eventSource": "apprunner.amazonaws.com"}),
            json!({"errorCode": "AccessDenied"}),
            json!({"userIdentity": {"arn": "arn:role", "invokedBy": "ecs.application-autoscaling.amazonaws.com"}}),
            json!({"responseElements": {"serviceArn": "arn:aws:ecs:::service/prod/web2", "tags": [{"value": "prod/web"}]}}),
        ] {
            assert_eq!(record(change.clone()), None, "{change}");
        }
    }

    #[test]
    fn the_nearest_call_in_time_counts_and_no_distant_one() {
        let calls =
            || [(-20, "early"), (-1, "own"), (4, "late")].map(|(second, who)| (at(second), who.into())).into_iter();
        assert_eq!([0, 600].map(|began| nearest(calls(), at(began))), [Some("own".into()), None]);
    }
}
