//! Merges the hints on one resource, until a read confirms them.

use serde::{Deserialize, Serialize};

use crate::kinds::caller;
use crate::model::{Hint, News, SKEW, Time};

/// The most ids that the merged hints keep. A look finds the operations of the others by their time.
const MAX_IDS: usize = 20;
const MAX_CALLERS: usize = 5;

/// The hints on one resource that no read has confirmed yet, merged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hints {
    /// When the earliest of them happened, on AWS's clock.
    pub earliest: Time,
    /// When the latest of them happened, on AWS's clock.
    pub latest: Time,
    /// The time of the latest hint that said an operation began.
    pub latest_beginning: Option<Time>,
    /// The time of the latest hint that said a delete was requested.
    pub latest_delete: Option<Time>,
    /// The values of [`Hint::id`].
    pub ids: Vec<String>,
    /// Whether any of them came from an event.
    pub pushed: bool,
    /// When the service received the last of them.
    pub received: Time,
    /// The time and the [`Hint::caller`] of those that have one, the latest to arrive first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    callers: Vec<(Time, String)>,
}

impl Hints {
    /// The time until which looks must go on. Before it, a stale read of the previous operation could seem to confirm
    /// the hints.
    pub(crate) fn last_look(&self) -> Time {
        self.latest + SKEW
    }

    /// Who began the operation that began at `began`.
    pub(super) fn caller(&self, began: Time) -> Option<String> {
        caller::nearest(self.callers.iter().cloned(), began)
    }

    /// Adds `hint`, received at `now`, to the hints that are already waiting.
    pub fn merge(earlier: Option<Self>, hint: &Hint, now: Time) -> Self {
        // No read could confirm a time in the future, so it is taken as now.
        let at = hint.at.min(now);
        let mut hints = earlier.unwrap_or(Self {
            earliest: at,
            latest: at,
            latest_beginning: None,
            latest_delete: None,
            ids: Vec::new(),
            pushed: false,
            received: now,
            callers: Vec::new(),
        });
        hints.earliest = hints.earliest.min(at);
        hints.latest = hints.latest.max(at);
        if matches!(hint.news, News::Began | News::Deleting) {
            hints.latest_beginning = hints.latest_beginning.max(Some(at));
        }
        hints.latest_delete = hints.latest_delete.max((hint.news == News::Deleting).then_some(at));
        hints.pushed |= hint.pushed;
        hints.received = now;
        hints.callers.splice(..0, hint.caller.clone().map(|caller| (at, caller)));
        hints.callers.truncate(MAX_CALLERS);
        if let Some(id) = hint.id.as_ref().filter(|id| !hints.ids.contains(id)) {
            hints.ids.insert(0, id.clone());
            hints.ids.truncate(MAX_IDS);
        }
        hints
    }
}
