//! Signals, on SNS and EventBridge.

use std::collections::BTreeSet;

use aws_sdk_eventbridge::types::PutEventsRequestEntry;
use aws_sdk_sns::types::MessageAttributeValue;
use deploywatch_core::prose::notice;
use deploywatch_core::{Kind, Report, State, text};
use deploywatch_engine::Error;
use serde_json::json;

use crate::Session;
use crate::failure::Called;

/// SNS allows 262,144 bytes. This leaves room for the attributes, of which the labels and the failed accounts can take
/// 27,000.
const MESSAGE_LIMIT: usize = 233_000;

#[derive(Clone, Debug)]
pub struct Publisher {
    sns: aws_sdk_sns::Client,
    events: aws_sdk_eventbridge::Client,
    topic: String,
    mail_topic: Option<String>,
    chat_topic: Option<String>,
    /// The states of the signals that also go to the mail and chat topics.
    message_states: BTreeSet<State>,
    bus: String,
}

/// What SNS is sent for one signal.
pub struct Notification {
    pub subject: String,
    /// The report as JSON, for the signal topic.
    pub report: String,
    /// The report as readable text, for the mail topic.
    pub mail: String,
    /// The report as a custom notification of Amazon Q Developer, for the chat topic.
    pub chat: String,
}

impl Notification {
    pub fn of(report: &Report, context: &notice::Context) -> Self {
        // Subscribers may print the message as it is, so it is escaped as `--json` output is. That usually adds little,
        // but can make a report six times as long. So ever smaller limits are tried until the message fits.
        let escaped = |limit: usize| text::inert_json(&report.clone().fitted(limit).to_json());
        let fitting =
            [Report::LIMIT, MESSAGE_LIMIT / 2].into_iter().map(escaped).find(|json| json.len() <= MESSAGE_LIMIT);
        Self {
            // SNS limits a subject to under 100 ASCII characters. A mail program does not format a subject.
            subject: notice::subject(report, context).replace('∗', "*").replace('＿', "_").chars().take(99).collect(),
            report: fitting.unwrap_or_else(|| escaped(MESSAGE_LIMIT / 10)),
            mail: notice::mail(report, context),
            chat: notice::chat(report, context).to_string(),
        }
    }
}

/// The name, type and value of each attribute that subscribers can filter on. SNS discards a message with more than ten
/// attributes on its way to a queue with raw delivery, so all the labels share one.
fn attributes(report: &Report) -> Vec<(&'static str, &'static str, String)> {
    let operation = report.operation.to_string();
    let texts = [
        ("kind", report.kind.as_str()),
        ("state", report.state.as_str()),
        ("operation", &operation),
        ("target", &report.target),
        ("account", &report.account),
        ("region", &report.region),
    ];
    let labels = report.filter_labels();
    let lists = [("labels", &labels), ("failed_accounts", &report.details.failed_accounts)];
    let texts = texts.into_iter().chain(report.test.then_some(("test", "true")));
    let texts = texts.chain(report.slow.as_ref().map(|_| ("slow", "true")));
    let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
    (texts.map(|(name, text)| (name, "String", text.into())))
        .chain(lists.map(|(name, list)| (name, "String.Array", json!(list).to_string())))
        .collect()
}

impl Publisher {
    pub fn new(session: &Session, topic: &str, bus: &str) -> Self {
        let (sns, events) =
            (aws_sdk_sns::Client::new(&session.config), aws_sdk_eventbridge::Client::new(&session.config));
        let (topic, bus, message_states) = (topic.into(), bus.into(), State::ALL.into());
        Self { sns, events, topic, mail_topic: None, chat_topic: None, message_states, bus }
    }

    /// Also publishes each signal as readable text, to this topic.
    #[must_use]
    pub fn with_mail_topic(self, mail_topic: Option<String>) -> Self {
        Self { mail_topic, ..self }
    }

    /// Also publishes each signal as a chat notification, to this topic.
    #[must_use]
    pub fn with_chat_topic(self, chat_topic: Option<String>) -> Self {
        Self { chat_topic, ..self }
    }

    /// Limits the mail and chat topics to the states in the list of the parameter `MessageStates`.
    #[must_use]
    pub fn with_message_states(self, list: &str) -> Self {
        Self { message_states: notice::states(list), ..self }
    }

    pub async fn to_topic(&self, report: &Report, context: &notice::Context) -> Result<(), Error> {
        let notification = Notification::of(report, context);
        // One message with a text for each protocol (`MessageStructure`) would lose the attributes, on which
        // subscribers filter. That is why mail and chat have topics of their own.
        let mut call = self.sns.publish().subject(notification.subject);
        for (name, data_type, value) in attributes(report) {
            let value = MessageAttributeValue::builder().data_type(data_type).string_value(value).build();
            call = call.message_attributes(name, value.map_err(|error| Error::Refused(error.to_string()))?);
        }
        let for_people = [(&self.mail_topic, notification.mail), (&self.chat_topic, notification.chat)];
        let is_wanted = report.test || report.slow.is_some() || self.message_states.contains(&report.state);
        let for_people = for_people.into_iter().filter(|_| is_wanted);
        let for_people: Vec<_> = for_people.filter_map(|(topic, message)| Some((topic.as_ref()?, message))).collect();
        for (topic, message) in [(&self.topic, notification.report)].into_iter().chain(for_people) {
            call.clone().topic_arn(topic).message(message).send().await.done("sns:Publish")?;
        }
        Ok(())
    }

    pub async fn to_bus(&self, report: &Report) -> Result<(), Error> {
        let detail_type = match (report.kind, report.state) {
            _ if report.slow.is_some() => "Deployment Slow",
            (Kind::Release, _) => "Release Settled",
            (_, State::ActionRequired) => "Deployment Action Required",
            _ => "Deployment Settled",
        };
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
