//! Every status that the watched services use, listed. `docs/statuses.md` is written from these tables.

use crate::State::{self, InProgress};
#[allow(deprecated)]
pub use crate::compat::status::*;
use crate::{Kind, Verb};

/// What one status says, taken alone.
#[derive(Clone, Copy, Debug)]
pub struct Status {
    pub name: &'static str,
    pub state: State,
    pub verb: Verb,
}

/// The statuses of one API field.
#[derive(Debug)]
pub struct Vocabulary {
    pub title: &'static str,
    pub note: &'static str,
    pub statuses: &'static [Status],
}

impl Vocabulary {
    pub fn find(&self, name: &str) -> Option<Status> {
        self.statuses.iter().find(|status| status.name == name).copied()
    }

    /// These lists grow, so a status that we do not know is never an ending.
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

/// The status tables of every kind.
pub fn vocabularies() -> impl Iterator<Item = &'static Vocabulary> {
    Kind::ALL.into_iter().flat_map(|kind| kind.spec().statuses).copied()
}
