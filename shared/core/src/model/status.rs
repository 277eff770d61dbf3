//! The types of the tables that map AWS's status strings to states. Each kind has its own tables, and
//! `docs/reference/statuses.md` is generated from them.

use super::State::{self, InProgress};
use super::Verb;

/// What one status string means without any other evidence.
#[derive(Clone, Copy, Debug)]
pub struct Status {
    pub name: &'static str,
    /// The state that it maps to.
    pub state: State,
    /// The kind of operation that it belongs to.
    pub verb: Verb,
}

/// The statuses of one API field.
#[derive(Debug)]
pub struct Vocabulary {
    /// The heading of the table in the docs.
    pub title: &'static str,
    /// A sentence that the docs print under the heading.
    pub note: &'static str,
    /// Every known status.
    pub statuses: &'static [Status],
}

impl Vocabulary {
    /// Looks up a status. Returns `None` if it is not known.
    pub fn find(&self, name: &str) -> Option<Status> {
        self.statuses.iter().find(|status| status.name == name).copied()
    }

    /// Looks up a status. AWS adds new ones, so an unknown status is taken as in progress and never ends a wait.
    pub fn read(&self, name: &str) -> Status {
        self.find(name).unwrap_or(status("", InProgress, Verb::None))
    }
}

pub(crate) const fn status(name: &'static str, state: State, verb: Verb) -> Status {
    Status { name, state, verb }
}

pub(crate) const fn plain(name: &'static str, state: State) -> Status {
    status(name, state, Verb::None)
}
