//! What a release asks of a kind's listing, and what that answers.

use std::collections::BTreeMap;

use crate::Time;
use crate::survey::Sighting;

/// Which resources of a kind to find.
pub struct Search<'a> {
    /// Whether a name is wanted.
    pub wants: &'a (dyn Fn(&str) -> bool + Sync),
    /// The tags that a resource must have. It is empty unless [`Rules::has_tags`](super::Rules::has_tags).
    pub tags: &'a BTreeMap<String, String>,
    /// Also finds the resources that were deleted at or after this time, if AWS still lists those.
    pub deleted_since: Option<Time>,
}

/// The result of a [`Search`].
#[derive(Debug, Default)]
pub struct SearchResult {
    /// The resources that match.
    pub found: Vec<Found>,
    /// Says why AWS may have hidden other resources that match, if it may have.
    pub warning: Option<&'static str>,
}

impl FromIterator<Found> for SearchResult {
    fn from_iter<I: IntoIterator<Item = Found>>(found: I) -> Self {
        Self { found: found.into_iter().collect(), warning: None }
    }
}

/// A resource that a [`Search`] found. A listing is no evidence for a verdict: it only says when a look is worthwhile.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    /// The resource's name.
    pub name: String,
    /// When its latest operation began, if the listing says.
    pub changed: Option<Time>,
    /// Whether the listing shows an operation that is running.
    pub is_running: bool,
}

impl From<Sighting> for Found {
    fn from(Sighting { name, at, deleting }: Sighting) -> Self {
        Self { name, changed: Some(at).filter(|at| *at != Time::EPOCH), is_running: deleting }
    }
}
