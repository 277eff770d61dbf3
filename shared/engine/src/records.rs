//! What the table holds, and under which keys. All of this is the stored format.

use std::time::Duration;

use deploywatch_core::release::{Runner, Tracker};
use deploywatch_core::track::discovery::{ListingPauses, Watermark};
use deploywatch_core::track::{Budget, Ledger, Schedule, SharedListing};
use deploywatch_core::waiter::{Answer, Waiter};
use deploywatch_core::{AccountNames, Deployment, Kind, Place, Report, Resource, Time};
use serde::{Deserialize, Serialize};

pub use crate::brief::{Brief, Outline};
use crate::{Key, Record};

/// The index lane of schedules, by the time of their next look.
pub(crate) const LOOKS: &str = "look";
/// The index lane of outbox entries, by the time of their next attempt.
pub const OUTBOX: &str = "owed";
/// The index lane of outbox entries that are no longer retried.
pub(crate) const GIVEN_UP: &str = "given-up";
/// The index lane of deployments, by their start time.
pub const DEPLOYMENTS: &str = "deployment";
/// How the index lane of one resource's outlines begins. It lists them by their start time, and has no shards.
pub const OUTLINES: &str = "outline";
/// The index lane of heartbeats, by the time at which each last arrived.
pub(crate) const HEARTBEATS: &str = "heartbeat";

/// How many characters of a deployment's id find it. `list` and `history` show so many.
pub const SHORTEST_ID: usize = 8;

const WAITER: &str = "waiter";
/// How long the table's stream has to deliver a signal before the sweep does it.
pub const STREAM_LAG: Duration = Duration::from_secs(30);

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

    /// The key of a deployment. With an empty id, it is the prefix of all the resource's deployments.
    pub fn deployment(resource: &Resource, id: &str) -> Self {
        Self::of(resource, format!("deployment#{id}"))
    }

    /// The prefix of the keys of the outlines of the deployments whose id begins with `id`.
    pub(crate) fn outlines(id: &str) -> Self {
        Self { partition: format!("id#{}", id.get(..SHORTEST_ID).unwrap_or(id)), sort: id.into() }
    }

    /// The key of the names of the organization's accounts.
    pub fn account_names() -> Self {
        Self { partition: "organization".into(), sort: "names".into() }
    }

    /// The key of a signal. It includes the time at which the deployment's record was opened, so that a record that
    /// expired and was opened again gets a new signal.
    pub(crate) fn signal(resource: &Resource, deployment: &Deployment, signal_id: &str) -> Self {
        let prefix = Self::signals(resource, signal_id);
        Self { sort: format!("{}{}", prefix.sort, deployment.opened.millis()), ..prefix }
    }

    /// The prefix of the keys of the signals with this id.
    pub(crate) fn signals(resource: &Resource, signal_id: &str) -> Self {
        Self::of(resource, format!("signal#{signal_id}#"))
    }

    pub fn waiter(id: &str) -> Self {
        Self { partition: format!("{WAITER}#{id}"), sort: WAITER.into() }
    }

    /// The key of the outbox entry for a waiter's callback.
    pub fn callback(waiter: &str) -> Self {
        Self { sort: "callback".into(), ..Self::waiter(waiter) }
    }

    /// The key, in the vault, of the outputs of a waiter's answer. The template lets the probe write only such keys.
    pub(crate) fn outputs(waiter: &str) -> Self {
        Self { partition: format!("outputs#{waiter}"), sort: "outputs".into() }
    }

    /// The key of what the looks remember about the release that has this waiter.
    pub fn tracker(waiter: &str) -> Self {
        Self { sort: "tracker".into(), ..Self::waiter(waiter) }
    }

    /// The key of what that release's runner has said.
    pub fn runner(waiter: &str) -> Self {
        Self { sort: "runner".into(), ..Self::waiter(waiter) }
    }

    /// The key of discovery's watermark for one kind in one account and region.
    pub(crate) fn watermark(place: &Place, kind: Kind) -> Self {
        Self { partition: format!("survey#{}/{}", place.account, place.region), sort: kind.to_string() }
    }

    /// The key of discovery's pauses in one account and region.
    pub fn listing_pauses(place: &Place) -> Self {
        Self { partition: format!("survey#{}/{}", place.account, place.region), sort: "pauses".into() }
    }

    /// The key of the heartbeat of one account and region.
    pub fn heartbeat(place: &Place) -> Self {
        Self { partition: format!("heartbeat#{}/{}", place.account, place.region), sort: "heartbeat".into() }
    }

    /// The account and region in a key that [`Self::heartbeat`] made.
    pub(crate) fn heartbeat_place(&self) -> Option<Place> {
        let (account, region) = self.partition.strip_prefix("heartbeat#")?.split_once('/')?;
        Place::new(account, region).ok()
    }

    /// The key of the rate limit that a resource's looks share.
    pub fn budget(Resource { place, kind, .. }: &Resource) -> Self {
        Self { partition: format!("budget#{}/{}", place.account, place.region), sort: kind.to_string() }
    }

    /// The key of the listing that a resource's looks share with the others of a crowd.
    pub fn shared_listing(Resource { place, kind, .. }: &Resource) -> Self {
        Self { partition: format!("crowd#{}/{}", place.account, place.region), sort: kind.to_string() }
    }

    /// The key of the outbox entry that a write under this key makes ready.
    pub(crate) fn outbox_entry(&self) -> Self {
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
    /// Whether its answer must be sent to a callback.
    pub calls_back: bool,
}

/// Where an outbox entry is delivered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Channel {
    /// The SNS topics: the one for reports, and those for mail and chat.
    Topic,
    Bus,
    /// The Step Functions task, pipeline job or custom resource that is waiting.
    Callback,
}

/// What an outbox entry delivers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Payload {
    Signal(Report),
    /// A waiter's answer. The entry is written when the waiter registers, so that the caller is answered even if no
    /// look ever happens.
    Callback {
        /// The waiter's id.
        waiter: String,
        /// The answer, once there is one.
        answer: Option<Answer>,
    },
}

/// A signal or a callback, and the channels that have not accepted it yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutboxEntry {
    #[serde(rename = "letter")]
    pub payload: Payload,
    /// The channels that have not accepted it.
    pub channels: Vec<Channel>,
    /// When the sweep should try next. If this is `None` and channels are left, the entry is no longer retried.
    pub due: Option<Time>,
    /// Since when deliveries have failed, and the last error.
    pub trouble: Option<(Time, String)>,
    /// Whether nobody has tried to deliver it yet.
    pub fresh: bool,
}

impl OutboxEntry {
    /// The entry of a signal that is written at `now`.
    pub(crate) fn signal(report: Report, now: Time) -> Self {
        Self {
            payload: Payload::Signal(report),
            channels: vec![Channel::Topic, Channel::Bus],
            due: Some(now + STREAM_LAG),
            trouble: None,
            fresh: true,
        }
    }
}

/// When an account and region last sent its scheduled event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heartbeat {
    /// The account and region.
    pub place: Place,
    /// When the service received the event.
    pub last: Time,
}

/// The names of the organization's accounts, and when they were read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoredNames {
    pub names: AccountNames,
    pub read_at: Time,
}

impl Record for Budget {}
impl Record for Outline {}
impl Record for StoredNames {}
impl Record for Ledger {}
impl Record for ListingPauses {}
impl Record for Runner {}
impl Record for SharedListing {}
impl Record for Tracker {}
impl Record for Watermark {}

impl Record for Heartbeat {
    fn listed(&self) -> Option<(&'static str, Time, Option<String>)> {
        Some((HEARTBEATS, self.last, None))
    }
}

impl Record for Schedule {
    /// Taking the lease leaves the index entry as it is, because DynamoDB would charge for a change.
    fn listed(&self) -> Option<(&'static str, Time, Option<String>)> {
        self.timer().map(|timer| (LOOKS, timer.due, None))
    }
}

impl Record for Deployment {
    fn listed(&self) -> Option<(&'static str, Time, Option<String>)> {
        let brief = Brief { unsignalled: !self.announced, ..Brief::of(&self.report) };
        Some((DEPLOYMENTS, self.began(), serde_json::to_string(&brief).ok()))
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
            // The index also holds since when deliveries have failed, so that the backlog's age needs no read of the items.
            (Some(due), trouble) => Some((OUTBOX, due, trouble.as_ref().map(|(since, _)| since.to_string()))),
            (None, trouble) => Some((GIVEN_UP, trouble.as_ref().map_or(Time::EPOCH, |(since, _)| *since), None)),
        }
    }

    fn is_fresh(&self) -> bool {
        self.fresh
    }
}
