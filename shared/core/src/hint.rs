//! Hints: what an event or a listing suggests has happened. A hint only makes the next look happen sooner. Verdicts
//! come from reads alone, so a forged or wrong event cannot cause one.

use serde::{Deserialize, Serialize};

use crate::{Resource, SKEW, Time};

/// The most ids that the merged hints keep. A look finds the operations of the others by their time.
const MAX_IDS: usize = 20;

/// What a hint says has happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum News {
    /// An operation began.
    Began,
    /// A delete was requested.
    Deleting,
    /// An operation made progress or ended.
    Moved,
    /// Something happened that is worth a look only if the resource is already being watched.
    Hasten,
}

/// A reason to look at a resource soon.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint {
    /// The resource to look at.
    pub resource: Resource,
    /// What is said to have happened.
    pub news: News,
    /// When it happened, by AWS's clock.
    pub at: Time,
    /// A stack's id, which still finds it after a delete, or a stack set operation's id, which finds it before it is
    /// listed. For a pack, it is the id of the stack that sent the event.
    pub id: Option<String>,
    /// True if the hint came from an event, so that more events can be expected. False if it came from discovery.
    pub pushed: bool,
}

impl Hint {
    /// Weakens a hint about a member account's copy of an organization pack, which is not a deployment of its own.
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
}

impl Hints {
    /// The time until which looks must go on. Before it, a stale read of the previous operation could seem to confirm
    /// the hints.
    pub fn last_look(&self) -> Time {
        self.latest + SKEW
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
