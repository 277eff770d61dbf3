//! What an event suggests. A hint only brings the next look forward; it is never evidence.

use serde::{Deserialize, Serialize};

use crate::{Resource, SKEW, Time};

/// Ids beyond this many are dropped: a look finds their operations by time anyway.
const MAX_IDS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum News {
    Began,
    /// A delete was asked for.
    Deleting,
    /// Something moved or ended.
    Moved,
    /// Worth a look only if the resource is being watched already.
    Hasten,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint {
    pub resource: Resource,
    pub news: News,
    /// When it happened, by AWS's clock.
    pub at: Time,
    /// A stack's id, which outlives its name, or a stack set operation's, which lists can lag behind.
    pub id: Option<String>,
    /// From an event, so more events can be expected; otherwise from a listing.
    pub pushed: bool,
}

impl Hint {
    /// A member account's copy of an organization pack is a part of that pack, and no deployment of its own.
    #[must_use]
    pub fn unless_part(mut self) -> Self {
        if self.resource.kind.spec().naming.part_prefix.is_some_and(|prefix| self.resource.name.starts_with(prefix)) {
            self.news = News::Hasten;
        }
        self
    }
}

/// The hints on one resource that no read has confirmed yet, merged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hints {
    pub earliest: Time,
    pub latest: Time,
    pub latest_beginning: Option<Time>,
    pub latest_delete: Option<Time>,
    pub ids: Vec<String>,
    pub pushed: bool,
    /// When the last one reached us.
    pub received: Time,
}

impl Hints {
    /// Until then, what seems to confirm them could be the previous operation.
    pub fn last_look(&self) -> Time {
        self.latest + SKEW
    }

    pub fn merge(earlier: Option<Self>, hint: &Hint, now: Time) -> Self {
        // A time in the future could never be confirmed.
        let at = hint.at.min(now);
        let mut hints = earlier.unwrap_or(Self {
            earliest: at,
            latest: at,
            latest_beginning: None,
            latest_delete: None,
            ids: Vec::new(),
            pushed: false,
            received: now,
        });
        hints.earliest = hints.earliest.min(at);
        hints.latest = hints.latest.max(at);
        if matches!(hint.news, News::Began | News::Deleting) {
            hints.latest_beginning = hints.latest_beginning.max(Some(at));
        }
        hints.latest_delete = hints.latest_delete.max((hint.news == News::Deleting).then_some(at));
        hints.pushed |= hint.pushed;
        hints.received = now;
        if let Some(id) = hint.id.as_ref().filter(|id| !hints.ids.contains(id)) {
            hints.ids.insert(0, id.clone());
            hints.ids.truncate(MAX_IDS);
        }
        hints
    }
}
