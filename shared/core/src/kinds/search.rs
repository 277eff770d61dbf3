//! What discovery and a release ask of a kind's listing, and what that answers.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::model::Time;

/// One entry of a listing.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub name: String,
    /// The latest time that the listing gives.
    pub at: Time,
    /// Whether the resource is being deleted.
    pub deleting: bool,
}

impl Sighting {
    /// An entry of a kind that is listed only for its names.
    pub(crate) fn named(name: String) -> Self {
        Self { name, at: Time::EPOCH, deleting: false }
    }
}

/// Which stack sets a pattern means, and which must be absent after a delete.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StackSets {
    /// The account's own, and its organization's if the account is a delegated administrator.
    #[default]
    All,
    /// Only the account's own. This is `--call-as self`.
    Own,
    /// Those that AWS shows. `run`'s command has the same credentials, so it cannot have deployed any other.
    Visible,
}

/// Which resources of a kind to find.
pub struct Search<'a> {
    /// The account that is being read.
    pub account: &'a str,
    /// Whether a name is wanted.
    pub wants: &'a (dyn Fn(&str) -> bool + Sync),
    /// The tags to look for. It is empty unless [`Rules::has_tags`](super::Rules::has_tags).
    pub tags: &'a BTreeMap<String, String>,
    /// Also finds the resources that were deleted, if AWS still lists those. Any that was deleted before this time is
    /// [`Condition::LongDeleted`].
    pub deleted_since: Option<Time>,
    pub stack_sets: StackSets,
}

/// The result of a [`Search`].
#[derive(Debug, Default)]
pub struct SearchResult {
    /// The resources whose names match.
    pub found: Vec<Found>,
    /// Says why AWS may have hidden other resources that match, if it may have.
    pub hidden: Option<&'static str>,
}

impl FromIterator<Found> for SearchResult {
    fn from_iter<I: IntoIterator<Item = Found>>(found: I) -> Self {
        Self { found: found.into_iter().collect(), hidden: None }
    }
}

/// What a listing shows of a resource's latest operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// The listing does not say.
    Unknown,
    Ended,
    Running,
    /// It is an update that is being rolled back, or was. That also takes back the tags that it set.
    RolledBack {
        /// Whether the rollback is running.
        is_running: bool,
    },
    /// It is a change set that nobody has executed.
    Proposed,
    /// It deleted the resource, before the release began.
    LongDeleted,
}

/// A resource that a [`Search`] found. A listing gives no verdict: it says when a look is worthwhile.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub name: String,
    /// When its latest operation began, if the listing says.
    pub changed: Option<Time>,
    /// How that operation stands.
    pub condition: Condition,
    /// The keys of the tags that were looked for, and that it lacks.
    pub missing_tags: BTreeSet<String>,
}

impl Found {
    /// Whether the listing shows an operation that is running.
    pub(crate) fn is_running(&self) -> bool {
        matches!(self.condition, Condition::Running | Condition::RolledBack { is_running: true })
    }

    /// Whether the listing shows that nothing is running, and that no operation began after `time`.
    pub(crate) fn is_idle_since(&self, time: Time) -> bool {
        let has_ended = matches!(self.condition, Condition::Ended | Condition::RolledBack { is_running: false });
        has_ended && self.changed.is_some_and(|changed| changed <= time)
    }
}

impl From<Sighting> for Found {
    fn from(Sighting { name, at, deleting }: Sighting) -> Self {
        Self {
            name,
            changed: Some(at).filter(|at| *at != Time::EPOCH),
            condition: if deleting { Condition::Running } else { Condition::Unknown },
            missing_tags: BTreeSet::new(),
        }
    }
}
