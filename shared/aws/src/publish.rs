//! Signals, on SNS and EventBridge.

use aws_sdk_eventbridge::types::PutEventsRequestEntry;
use aws_sdk_sns::types::MessageAttributeValue;
use deploywatch_core::{Report, State, prose, text};
use deploywatch_engine::Error;
use serde_json::json;

use crate::Session;
use crate::failure::Called;

/// SNS allows 262,144 bytes, attributes included.
const MESSAGE_LIMIT: usize = 260_000;
const MAIL_LIMIT: usize = 20_000;

#[derive(Clone, Debug)]
pub struct Publisher {
    sns: aws_sdk_sns::Client,
    events: aws_sdk_eventbridge::Client,
    topic: String,
    bus: String,
}

/// The SNS subject and message. The message gives readable text to email, and the JSON report to every other protocol.
pub fn envelope(report: &Report) -> (String, String) {
    // The state comes first, because SNS limits a subject to under 100 characters and the end may be cut.
    let subject =
        format!("{}: {}", report.state.as_str().replace('_', " "), prose::subject(report.kind, &report.target));
    let mail = prose::plain(report);
    // Subscribers may print the message as it is, so it is escaped as `--json` output is.
    let wrap = |report: Report| {
        json!({"default": text::inert_json(&report.to_json()), "email": text::cut(&mail, MAIL_LIMIT)}).to_string()
    };
    // Escaping usually adds little, but can make a report seven times as long. So ever smaller limits are tried until
    // the message fits.
    let limits = [Report::LIMIT, MESSAGE_LIMIT / 2 - MAIL_LIMIT - 100];
    let fitting = limits.into_iter().map(|limit| wrap(report.clone().fitted(limit))).find(|m| m.len() <= MESSAGE_LIMIT);
    let message = fitting.unwrap_or_else(|| wrap(report.clone().fitted(MESSAGE_LIMIT / 10)));
    (subject.chars().filter(char::is_ascii).take(99).collect(), message)
}

impl Publisher {
    pub fn new(session: &Session, topic: &str, bus: &str) -> Self {
        let (sns, events) =
            (aws_sdk_sns::Client::new(&session.config), aws_sdk_eventbridge::Client::new(&session.config));
        Self { sns, events, topic: topic.into(), bus: bus.into() }
    }

    pub async fn to_topic(&self, report: &Report) -> Result<(), Error> {
        let (subject, message) = envelope(report);
        let mut call =
            self.sns.publish().topic_arn(&self.topic).subject(subject).message(message).message_structure("json");
        let attributes = [
            ("kind", report.kind.as_str()),
            ("state", report.state.as_str()),
            ("target", &report.target),
            ("account", &report.account),
            ("region", &report.region),
        ];
        for (name, value) in attributes {
            let value = MessageAttributeValue::builder().data_type("String").string_value(value).build();
            call = call.message_attributes(name, value.map_err(|error| Error::Refused(error.to_string()))?);
        }
        call.send().await.done("sns:Publish").map(drop)
    }

    pub async fn to_bus(&self, report: &Report) -> Result<(), Error> {
        let detail_type =
            if report.state == State::ActionRequired { "Deployment Action Required" } else { "Deployment Settled" };
        let entry =
            PutEventsRequestEntry::builder().event_bus_name(&self.bus).source("deploywatch").detail_type(detail_type);
        let call = self.events.put_events().entries(entry.detail(report.to_json()).build());
        // `PutEvents` succeeds even when its entry fails, so the entry is checked too.
        let output = call.send().await.done("events:PutEvents")?;
        match output.entries().first() {
            Some(entry) if entry.error_code.is_none() && output.failed_entry_count == 0 => Ok(()),
            entry => {
                let code = entry.and_then(|entry| entry.error_code()).unwrap_or("EventBridge accepted no entry");
                Err(Error::Unavailable(format!("events:PutEvents failed: {code}")))
            }
        }
    }
}
