//! What the table holds, and under which keys. All of this is the stored format.

use deploywatch_core::survey::Watermark;
use deploywatch_core::track::{Answer, Budget, Deployment, Ledger, Schedule, Waiter};
use deploywatch_core::{Kind, Place, Report, Resource, State, Time, Verb, text};
use serde::{Deserialize, Serialize};

#[allow(deprecated)]
pub use crate::compat::{Letter, Owed, Seat};
use crate::{Key, Record};

/// The lanes of the index.
pub const LOOKS: &str = "look";
pub const OWED: &str = "owed";
pub const GIVEN_UP: &str = "given-up";
pub const DEPLOYMENTS: &str = "deployment";

const WAITER: &str = "waiter";

impl Key {
    fn of(resource: &Resource, sort: String) -> Self {
        Self { partition: resource.to_string(), sort }
    }

    pub fn schedule(resource: &Resource) -> Self {
        Self::of(resource, "schedule".into())
    }

    pub fn ledger(resource: &Resource) -> Self {
        Self::of(resource, "ledger".into())
    }

    /// With an empty id, the prefix of all the resource's deployments.
    pub fn deployment(resource: &Resource, id: &str) -> Self {
        Self::of(resource, format!("deployment#{id}"))
    }

    /// The time keeps it apart from the signal of a record that has expired and been opened again.
    pub fn signal(resource: &Resource, deployment: &Deployment) -> Self {
        Self::of(resource, format!("signal#{}#{}", deployment.report.signal_id, deployment.opened.millis()))
    }

    pub fn waiter(id: &str) -> Self {
        Self { partition: format!("{WAITER}#{id}"), sort: WAITER.into() }
    }

    pub fn callback(waiter: &str) -> Self {
        Self { sort: "callback".into(), ..Self::waiter(waiter) }
    }

    pub fn watermark(place: &Place, kind: Kind) -> Self {
        Self { partition: format!("survey#{}/{}", place.account, place.region), sort: kind.to_string() }
    }

    pub fn budget(Resource { place, kind, .. }: &Resource) -> Self {
        Self { partition: format!("budget#{}/{}", place.account, place.region), sort: kind.to_string() }
    }

    /// What a fresh write under this key made owed.
    pub(crate) fn owed(&self) -> Self {
        match self.partition.split_once('#') {
            Some((WAITER, id)) => Self::callback(id),
            _ => self.clone(),
        }
    }
}

/// A waiter, as it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaiterRecord {
    pub waiter: Waiter,
    /// Its answer is owed to a callback.
    pub calls_back: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Channel {
    Topic,
    Bus,
    Callback,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Payload {
    Signal(Report),
    /// OutboxEntry from the moment of registration, so that it is answered even if no look ever happens.
    Callback {
        waiter: String,
        answer: Option<Answer>,
    },
}

/// A signal or a callback, and the channels that have not accepted it yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutboxEntry {
    pub letter: Payload,
    pub channels: Vec<Channel>,
    /// When the sweep should try next. `None` with channels left: it was given up on.
    pub due: Option<Time>,
    /// Since when deliveries have failed, and the last error.
    pub trouble: Option<(Time, String)>,
    /// Nobody has tried to deliver it.
    pub fresh: bool,
}

/// One row of `deploywatch list`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Brief {
    pub id: String,
    pub kind: Kind,
    pub target: String,
    pub account: String,
    pub region: String,
    pub state: State,
    pub operation: Verb,
    pub started_at: Option<Time>,
    pub settled_at: Option<Time>,
    pub summary: String,
}

impl Brief {
    pub fn of(report: &Report) -> Self {
        Self {
            id: report.id.clone(),
            kind: report.kind,
            target: report.target.clone(),
            account: report.account.clone(),
            region: report.region.clone(),
            state: report.state,
            operation: report.operation,
            started_at: report.started_at,
            settled_at: report.settled_at,
            summary: text::cut(&report.summary, 200).into(),
        }
    }
}

impl Record for Budget {}
impl Record for Ledger {}
impl Record for Watermark {}

impl Record for Schedule {
    fn listed(&self) -> Option<(&'static str, Time, Option<String>)> {
        self.expected().map(|at| (LOOKS, at, None))
    }
}

impl Record for Deployment {
    fn listed(&self) -> Option<(&'static str, Time, Option<String>)> {
        let began = self.report.started_at.unwrap_or(self.opened);
        Some((DEPLOYMENTS, began, serde_json::to_string(&Brief::of(&self.report)).ok()))
    }
}

impl Record for WaiterRecord {
    fn is_fresh(&self) -> bool {
        self.calls_back && self.waiter.answer.is_some()
    }
}

impl Record for OutboxEntry {
    fn listed(&self) -> Option<(&'static str, Time, Option<String>)> {
        match (self.due, &self.trouble) {
            _ if self.channels.is_empty() => None,
            (Some(due), _) => Some((OWED, due, None)),
            (None, trouble) => Some((GIVEN_UP, trouble.as_ref().map_or(Time::EPOCH, |(since, _)| *since), None)),
        }
    }

    fn is_fresh(&self) -> bool {
        self.fresh
    }
}
