//! The events that AWS would put on the account's default bus.

use deploywatch_core::{Place, Time, Verb};
use serde_json::{Value, json};

use super::Deploy;
use crate::kinds::model;

pub fn envelope(place: &Place, at: Time, source: &str, detail_type: &str, resources: &[&str], detail: &Value) -> Value {
    // Envelopes have whole seconds.
    let time = at.whole_seconds();
    json!({
        "version": "0", "id": format!("00000000-0000-4000-8000-{:012}", at.millis() % 1_000_000_000_000),
        "source": source, "detail-type": detail_type, "account": place.account, "region": place.region,
        "time": time, "resources": resources, "detail": detail,
    })
}

/// A deploy's events, each with the time at which it is sent, oldest first.
pub fn events(deploy: &Deploy) -> Vec<(Time, Value)> {
    let mut events = if deploy.silent { Vec::new() } else { model(deploy.resource.kind).events(&deploy.own()) };
    events.sort_by_key(|(at, _)| *at);
    events
}

impl Deploy {
    /// An event that a service sends by itself.
    pub(crate) fn event(&self, at: Time, source: &str, detail_type: &str, arn: &str, detail: &Value) -> (Time, Value) {
        (at, envelope(&self.resource.place, at, source, detail_type, &[arn], detail))
    }

    /// Who began it.
    pub fn caller(&self) -> String {
        format!("arn:aws:sts::{}:assumed-role/deploy/job-{}", self.resource.place.account, self.serial)
    }

    /// CloudTrail's event for the API call that began this deploy.
    pub(crate) fn call(&self, service: &str, action: &str, request: Value, response: Value) -> (Time, Value) {
        let place = &self.resource.place;
        let detail = json!({
            "eventSource": format!("{service}.amazonaws.com"), "eventName": action, "awsRegion": place.region,
            "requestParameters": request, "responseElements": response, "userIdentity": {"arn": self.caller()},
        });
        (
            self.began,
            envelope(place, self.began, &format!("aws.{service}"), "AWS API Call via CloudTrail", &[], &detail),
        )
    }

    /// CloudTrail's event for Config's call `Put{noun}` or `Delete{noun}`.
    pub(crate) fn config_call(&self, noun: &str, request: Value) -> (Time, Value) {
        let verb = if self.verb == Verb::Delete { "Delete" } else { "Put" };
        self.call("config", &format!("{verb}{noun}"), request, Value::Null)
    }
}
