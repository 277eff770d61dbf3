//! What the looks at one resource carry from one to the next. All of it is part of the stored format.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{certificate, request, rollout, stack, stack_set};
use crate::{Time, pace};

/// What judges and readers carry from one look to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memo {
    pub watch: Stopwatch,
    pub witness: Option<RunningSample>,
    pub org_pack: rollout::Memo,
    pub stack: stack::log::Memo,
    pub stack_set: stack_set::judge::Memo,
    pub certificate: certificate::judge::Memo,
    pub request: request::judge::Memo,
}

/// One thing that the last whole read saw running: an account, or an operation. While a single call shows it unchanged,
/// the deployment is not over, and the rest is read only now and then, for its progress.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunningSample {
    pub name: String,
    pub says: String,
    first_read: Time,
    last_read: Time,
}

impl RunningSample {
    pub fn after(earlier: Option<&Self>, name: &str, says: String, now: Time) -> Self {
        Self { name: name.into(), says, first_read: earlier.map_or(now, |earlier| earlier.first_read), last_read: now }
    }

    /// Whole reads are frequent at first, so that a short deployment shows its progress too.
    pub fn suffices(&self, now: Time) -> bool {
        now.since(self.last_read) < self.last_read.since(self.first_read).min(pace::PROGRESS)
    }
}

/// Times how long each condition has held, read after read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stopwatch {
    since: BTreeMap<String, Time>,
    #[serde(skip)]
    lap: BTreeMap<String, Time>,
}

impl Stopwatch {
    /// Notes that `condition` holds in this read, and says since how long.
    pub fn held(&mut self, condition: String, now: Time) -> Duration {
        let since = self.since.get(&condition).copied().unwrap_or(now);
        self.lap.insert(condition, since);
        now.since(since)
    }

    /// Ends a read: conditions that it did not note no longer hold.
    pub fn end_lap(&mut self) {
        self.since = std::mem::take(&mut self.lap);
    }
}
