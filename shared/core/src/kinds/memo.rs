//! What the looks at one resource carry from one to the next. All of it is part of the stored format.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{certificate, children, control_tower, ecs_service, progress, request, rollout, stack, stack_set};
use crate::model::{Time, pace};

/// What a kind's reader remembers from one look to the next. It is stored in the ledger, so the names of its fields are
/// part of the stored format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memo {
    /// How long each condition that a judge is timing has held.
    #[serde(rename = "watch")]
    pub stopwatch: Stopwatch,
    /// One part that the last full read saw running.
    #[serde(rename = "witness")]
    pub sample: Option<RunningSample>,
    /// The memo of an organization-wide rollout.
    #[serde(rename = "org_pack")]
    pub rollout: rollout::Memo,
    /// The key of a pack's operation whose stack was running when it last sent an event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) pack_with_running_stack: Option<String>,
    pub stack: stack::log::Memo,
    pub stack_set: stack_set::judge::Memo,
    pub certificate: certificate::judge::Memo,
    /// The memo of a Cloud Control request.
    pub request: request::judge::Memo,
    #[serde(skip_serializing_if = "stack::Notebook::is_empty")]
    pub(super) notebook: stack::Notebook,
    #[serde(skip_serializing_if = "ecs_service::Memo::is_empty")]
    pub(super) ecs_service: ecs_service::Memo,
    /// The family that knows a Control Tower operation, once one has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) control_tower: Option<control_tower::Family>,
    #[serde(skip_serializing_if = "progress::Memo::is_empty")]
    pub(super) progress: progress::Memo,
    #[serde(skip_serializing_if = "children::Memo::is_empty")]
    pub(super) children: children::Memo,
}

/// One account or operation that the last full read saw running. A full read can take hundreds of calls. While one call
/// shows this part unchanged, the deployment cannot be over, so the full read is only repeated now and then, to update
/// the progress.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunningSample {
    /// The account id or operation id.
    pub name: String,
    /// Its status and times as one string. Any change to it calls for a full read.
    pub says: String,
    first_read: Time,
    last_read: Time,
}

impl RunningSample {
    /// Makes the sample at the end of a full read. `earlier` is the sample of the full read before.
    pub fn after(earlier: Option<&Self>, name: &str, says: String, now: Time) -> Self {
        Self { name: name.into(), says, first_read: earlier.map_or(now, |earlier| earlier.first_read), last_read: now }
    }

    /// Whether reading the sample alone is enough at `now`. Full reads are frequent at first, so that a short
    /// deployment shows its progress too.
    pub(crate) fn suffices(&self, now: Time) -> bool {
        now.since(self.last_read) < self.last_read.since(self.first_read).min(pace::PROGRESS)
    }
}

/// Measures how long each named condition has held over consecutive reads.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stopwatch {
    since: BTreeMap<String, Time>,
    #[serde(skip)]
    lap: BTreeMap<String, Time>,
}

impl Stopwatch {
    /// Records that `condition` holds in this read, and returns how long it has held.
    pub fn held(&mut self, condition: String, now: Time) -> Duration {
        let since = self.since.get(&condition).copied().unwrap_or(now);
        self.lap.insert(condition, since);
        now.since(since)
    }

    /// Ends a read. Conditions that the read did not record are forgotten, so their time starts again.
    pub(crate) fn end_lap(&mut self) {
        self.since = std::mem::take(&mut self.lap);
    }
}
