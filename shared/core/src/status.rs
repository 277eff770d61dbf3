//! Every status that the watched services use, listed. `docs/statuses.md` is written from these tables.

use crate::State::{self, InProgress};
use crate::Verb;

pub use crate::kinds::certificate::statuses::{CERTIFICATE, CERTIFICATE_UPDATE, RENEWAL};
pub use crate::kinds::org_pack::statuses::ORG_PACK;
pub use crate::kinds::pack::statuses::PACK;
pub use crate::kinds::request::statuses::REQUEST;
pub use crate::kinds::stack::statuses::{STACK, STACK_RESOURCE};
pub use crate::kinds::stack_set::statuses::{STACK_INSTANCE, STACK_SET_OPERATION, STACK_SET_RESULT};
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

pub const ALL: [&Vocabulary; 11] = [
    &PACK,
    &ORG_PACK,
    &STACK,
    &STACK_RESOURCE,
    &STACK_SET_OPERATION,
    &STACK_SET_RESULT,
    &STACK_INSTANCE,
    &CERTIFICATE,
    &RENEWAL,
    &CERTIFICATE_UPDATE,
    &REQUEST,
];
