//! Signals, on SNS and EventBridge.

use aws_sdk_eventbridge::types::PutEventsRequestEntry;
use aws_sdk_sns::types::MessageAttributeValue;
use deploywatch_core::{Report, State, prose, text};
use deploywatch_engine::Error;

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
    mail_topic: Option<String>,
    bus: String,
}

/// What SNS is sent for one signal.
pub struct Notification {
    pub subject: String,
    /// The report as JSON, for the signal topic.
    pub report: String,
    /// The report as readable text, for the mail topic.
    pub mail: String,
}

impl Notification {
    pub fn of(report: &Report) -> Self {
        // The state comes first, because SNS limits a subject to under 100 characters and the end may be cut.
        let subject =
            format!("{}: {}", report.state.as_str().replace('_', " "), prose::subject(report.kind, &report.target));
        // Subscribers may print the message as it is, so it is escaped as `--json` output is. That usually adds little,
        // but can make a report six times as long. So ever smaller limits are tried until the message fits.
        let escaped = |limit: usize| text::inert_json(&report.clone().fitted(limit).to_json());
        let fitting =
            [Report::LIMIT, MESSAGE_LIMIT / 2].into_iter().map(escaped).find(|json| json.len() <= MESSAGE_LIMIT);
        Self {
            subject: subject.chars().filter(char::is_ascii).take(99).collect(),
            report: fitting.unwrap_or_else(|| escaped(MESSAGE_LIMIT / 10)),
            mail: text::cut(&prose::plain(report), MAIL_LIMIT).into(),
        }
    }
}

impl Publisher {
    pub fn new(session: &Session, topic: &str, bus: &str) -> Self {
        let (sns, events) =
            (aws_sdk_sns::Client::new(&session.config), aws_sdk_eventbridge::Client::new(&session.config));
        Self { sns, events, topic: topic.into(), mail_topic: None, bus: bus.into() }
    }

    /// Also publishes each signal as readable text, to this topic.
    #[must_use]
    pub fn with_mail_topic(self, mail_topic: Option<String>) -> Self {
        Self { mail_topic, ..self }
    }

    pub async fn to_topic(&self, report: &Report) -> Result<(), Error> {
        let notification = Notification::of(report);
        // One message with a text for each protocol (`MessageStructure`) would lose the attributes, on which
        // subscribers filter. That is why mail has a topic of its own.
        let mut call = self.sns.publish().subject(notification.subject);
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
        let mail = self.mail_topic.as_ref().map(|topic| (topic, notification.mail));
        for (topic, message) in [(&self.topic, notification.report)].into_iter().chain(mail) {
            call.clone().topic_arn(topic).message(message).send().await.done("sns:Publish")?;
        }
        Ok(())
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
