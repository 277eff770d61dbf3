//! Delivers AWS's own events, which no emulator sends or accepts. An event goes to the targets of each deployed rule
//! whose pattern it matches.

use std::collections::BTreeMap;
use std::time::Duration;

use deploywatch_core::{Arn, Time};
use serde_json::{Value, json};
use tokio::sync::mpsc::error::TryRecvError;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::Api;
use crate::wire::now;
use crate::world::{envelope, home};

/// Each event that is sent here is put on its own account's default bus when its time comes.
pub fn start(api: &Api) -> UnboundedSender<(Time, Value)> {
    let (sender, mut receiver) = unbounded_channel::<(Time, Value)>();
    let url = api.url.clone();
    std::thread::spawn(move || {
        let mut waiting: BTreeMap<Time, Vec<Value>> = BTreeMap::new();
        loop {
            match receiver.try_recv() {
                Ok((at, event)) => waiting.entry(at).or_default().push(event),
                Err(TryRecvError::Disconnected) => return,
                Err(TryRecvError::Empty) => match waiting.first_entry().filter(|first| *first.key() <= now()) {
                    Some(due) => deliver(&url, due.remove_entry()),
                    None => std::thread::sleep(Duration::from_millis(5)),
                },
            }
        }
    });
    sender
}

/// Events are delivered one at a time, and each takes several calls to the emulator. So they queue up when the emulator
/// is overloaded, which would look like a lag of the service if it were not reported.
fn deliver(url: &str, (due, events): (Time, Vec<Value>)) {
    events.iter().for_each(|event| route(&Api::new(url, event["account"].as_str().unwrap()), "default", event));
    let late = now().since(due);
    if late > Duration::from_secs(1) {
        eprintln!("the test bed delivered the events of {due} after {late:.1?}");
    }
}

fn rules(api: &Api, bus: &str) -> Vec<Value> {
    api.json("events", "ListRules", json!({"EventBusName": bus}))["Rules"].as_array().cloned().unwrap_or_default()
}

pub fn route(api: &Api, bus: &str, event: &Value) {
    for rule in
        rules(api, bus).iter().filter(|rule| rule["EventPattern"].as_str().is_some_and(|pattern| !pattern.is_empty()))
    {
        if api.json(
            "events",
            "TestEventPattern",
            json!({"EventPattern": rule["EventPattern"], "Event": event.to_string()}),
        )["Result"]
            == true
        {
            fire(api, bus, &rule["Name"], event);
        }
    }
}

fn fire(api: &Api, bus: &str, rule: &Value, event: &Value) {
    for target in api.json("events", "ListTargetsByRule", json!({"Rule": rule, "EventBusName": bus}))["Targets"]
        .as_array()
        .unwrap()
    {
        let arn = Arn::parse(target["Arn"].as_str().unwrap()).unwrap();
        let (owner, name) = (Api::new(&api.url, arn.account), arn.resource.rsplit(['/', ':']).next().unwrap());
        let body = target["Input"].as_str().map_or_else(|| event.to_string(), Into::into);
        match arn.service {
            "sqs" => {
                _ = owner.json("sqs", "SendMessage", json!({"QueueUrl": owner.queue_url(name), "MessageBody": body}))
            }
            "lambda" => _ = owner.invoke(name, event),
            _ => route(&owner, name, event),
        }
    }
}

pub fn minute_rule(api: &Api) -> Value {
    let scheduled = |rule: &Value| rule["ScheduleExpression"].as_str().is_some_and(|schedule| !schedule.is_empty());
    rules(api, "default").into_iter().find(scheduled).unwrap()["Name"].clone()
}

/// Fires an account's scheduled rule.
pub fn tick(api: &Api) {
    let place = deploywatch_core::Place { account: api.account.clone(), ..home() };
    fire(api, "default", &minute_rule(api), &envelope(&place, now(), "aws.events", "Scheduled Event", &[], &json!({})));
}
