//! Decodes what arrives in the service's inbox. An event is only a hint, so a wrong one costs a look and no more.
//!
//! Events can hold templates and parameters, so no error quotes them.

pub use deploywatch_core::kinds::event::Malformed;
use deploywatch_core::kinds::event::{Event, malformed};
use deploywatch_core::kinds::stack::{Sample, notification_hints};
use deploywatch_core::waiter::Registration;
use deploywatch_core::{Hint, Kind, Place, labels};
use serde_json::{Value, json};

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// The hints that an event gives. The list is empty if the event is of no interest.
    Hints(Vec<Hint>),
    /// An account's scheduled heartbeat event, which starts discovery there.
    Heartbeat(Place),
    Register(Box<Registration>),
    /// The request of `deploywatch signal test`.
    SignalTest(Sample),
}

/// The source of the events of scheduled rules.
const SCHEDULER: &str = "aws.events";
const REGISTER: &str = "deploywatch_register";
const SIGNAL_TEST: &str = "deploywatch_signal_test";

/// The message with which a client registers.
pub fn encode(registration: &Registration) -> String {
    json!({ REGISTER: registration }).to_string()
}

/// The message with which a client asks for a sample signal.
pub fn encode_sample(sample: &Sample) -> String {
    json!({ SIGNAL_TEST: sample }).to_string()
}

/// Decodes one message. `home` is where the service runs. If a stack in another account belongs to a pack or stack set,
/// that owner is looked for in `home`.
pub fn decode(body: &str, home: &Place) -> Result<Message, Malformed> {
    if !body.trim_start().starts_with('{') {
        return notification_hints(body, home).map(Message::Hints);
    }
    let document: Value = serde_json::from_str(body).map_err(|_| malformed("the message is not valid JSON"))?;
    if let Some(registration) = document.get(REGISTER) {
        return register(registration);
    }
    if let Some(sample) = document.get(SIGNAL_TEST) {
        return signal_test(sample);
    }
    // A subscription without raw delivery wraps the notification.
    if let Some(text) = document.get("Message").and_then(Value::as_str).filter(|_| document.get("TopicArn").is_some()) {
        return notification_hints(text, home).map(Message::Hints);
    }
    let source = document.get("source").and_then(Value::as_str).ok_or_else(|| malformed("the event has no source"))?;
    let is_source_of = |kind: &Kind| kind.spec().events.iter().any(|pattern| pattern.source == source);
    let kinds: Vec<Kind> = Kind::ALL.into_iter().filter(is_source_of).collect();
    if kinds.is_empty() && source != SCHEDULER {
        return Ok(Message::Hints(Vec::new()));
    }
    let event = Event::open(&document, home)?;
    if (source, event.name) == (SCHEDULER, "Scheduled Event") {
        return Ok(Message::Heartbeat(event.place));
    }
    // CloudTrail also logs calls that AWS refused, and those begin no deployment.
    if event.text(&["errorCode"]).is_some() {
        return Ok(Message::Hints(Vec::new()));
    }
    let hints = kinds.into_iter().map(|kind| (kind.spec().hints)(&event)).collect::<Result<Vec<_>, _>>()?;
    Ok(Message::Hints(hints.concat()))
}

fn register(registration: &Value) -> Result<Message, Malformed> {
    let registration: Registration = serde_json::from_value(registration.clone())
        .map_err(|_| malformed("this version cannot read the registration"))?;
    let id = &registration.id;
    // The waiters of a release's members have a dot in their ids, so this also keeps a client from answering for one.
    if !(8..=64).contains(&id.len()) || !id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        return Err(malformed("a waiter's id has 8 to 64 letters, digits and hyphens"));
    }
    registration.ask.resource.validate().map_err(|_| malformed("the registration's resource is not valid"))?;
    Ok(Message::Register(Box::new(registration)))
}

fn signal_test(sample: &Value) -> Result<Message, Malformed> {
    let is_valid = |sample: &Sample| sample.resource().validate().is_ok() && labels::validate(&sample.labels).is_ok();
    let sample = serde_json::from_value(sample.clone()).ok().filter(is_valid);
    sample.map(Message::SignalTest).ok_or_else(|| malformed("the request for a sample signal is not valid"))
}

#[cfg(test)]
mod tests;
