//! Splits an operation's events into attempts. An *attempt* is one create or update of one resource. A rollback can
//! make a second attempt on the same resource.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::log::StackEvent;
use crate::model::{State, Time};

/// How an attempt has ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    Running,
    Completed(Time),
    Failed(Time),
    /// CloudFormation gave it up because of something else: another resource's failure, a timeout, or a person.
    Interrupted(Time),
}

impl Outcome {
    pub fn ended(self) -> Option<Time> {
        match self {
            Self::Running => None,
            Self::Completed(at) | Self::Failed(at) | Self::Interrupted(at) => Some(at),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    /// The resource's logical id.
    pub resource: String,
    pub resource_type: Option<String>,
    /// A create's first event has no physical id, and a later one does.
    pub physical_id: Option<String>,
    pub began: Time,
    pub outcome: Outcome,
    /// Whether it updates a resource that existed before.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_update: bool,
    /// The [`StackEvent::property`] of its events.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub property: Option<String>,
    /// The CodeDeploy deployment that it waits for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub codedeploy_id: Option<String>,
}

/// The attempts in one operation's events, in the order in which they began. `ended` is when that operation ended.
pub fn attempts(events: &[StackEvent], ended: Option<Time>) -> Vec<Attempt> {
    let mut attempts: Vec<Attempt> = Vec::new();
    // For each resource that is running: the index of its attempt, and the stack's status when that began.
    let mut open: HashMap<&str, (usize, &str)> = HashMap::new();
    let mut phase = "";
    for event in events.iter().filter(|event| event.hook.is_none() || event.state().is_final()) {
        let Some(resource) = event.resource.as_deref() else {
            phase = if event.is_own() { &event.status } else { phase };
            continue;
        };
        let is_work = event.status.starts_with("CREATE_") || event.status.starts_with("UPDATE_");
        let mut current = open.remove(resource);
        let is_over = |(_, began_in): &mut (usize, &str)| !is_work || (*began_in != phase && !event.state().is_final());
        if let Some(attempt) = current.take_if(is_over).and_then(|(index, _)| attempts.get_mut(index)) {
            attempt.outcome = Outcome::Interrupted(event.at);
        }
        if !is_work {
            continue;
        }
        let (index, began_in) = current.unwrap_or_else(|| {
            // If only the attempt's last event shows, it may have begun with the operation.
            let first = events.first().filter(|_| event.state().is_final()).unwrap_or(event);
            attempts.push(Attempt { resource: resource.into(), began: first.at, ..Attempt::default() });
            (attempts.len() - 1, phase)
        });
        let Some(attempt) = attempts.get_mut(index) else { continue };
        attempt.resource_type = event.resource_type.clone().or(attempt.resource_type.take());
        attempt.physical_id = event.physical_id.clone().or(attempt.physical_id.take());
        attempt.property = event.property.clone().or(attempt.property.take());
        attempt.codedeploy_id = event.codedeploy_id().map(Into::into).or(attempt.codedeploy_id.take());
        attempt.is_update = event.status.starts_with("UPDATE_");
        match event.state() {
            State::Succeeded => attempt.outcome = Outcome::Completed(event.at),
            State::Failed => attempt.outcome = Outcome::Failed(event.at),
            State::Cancelled => attempt.outcome = Outcome::Interrupted(event.at),
            _ => _ = open.insert(resource, (index, began_in)),
        }
    }
    for attempt in attempts.iter_mut().filter(|attempt| attempt.outcome == Outcome::Running) {
        attempt.outcome = ended.map_or(Outcome::Running, Outcome::Interrupted);
    }
    attempts
}
