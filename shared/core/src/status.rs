//! Every status that the watched services use, listed. `docs/statuses.md` is written from these tables.

use crate::State::{self, ActionRequired, Cancelled, Failed, InProgress, Pending, RollingBack, Succeeded};
use crate::Verb::{self, Create, Delete, Import, Renew, Update};

pub use crate::kinds::certificate::statuses::{CERTIFICATE, CERTIFICATE_UPDATE, RENEWAL};
pub use crate::kinds::org_pack::statuses::ORG_PACK;
pub use crate::kinds::request::statuses::REQUEST;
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

pub const PACK: Vocabulary = Vocabulary {
    title: "Conformance pack",
    note: "A Put may report either verb. A finished delete has no status: the pack is absent.",
    statuses: &[
        status("CREATE_IN_PROGRESS", InProgress, Create),
        status("CREATE_COMPLETE", Succeeded, Create),
        status("CREATE_FAILED", Failed, Create),
        status("UPDATE_IN_PROGRESS", InProgress, Update),
        status("UPDATE_COMPLETE", Succeeded, Update),
        status("UPDATE_FAILED", Failed, Update),
        status("DELETE_IN_PROGRESS", InProgress, Delete),
        status("DELETE_FAILED", Failed, Delete),
    ],
};

pub const STACK: Vocabulary = Vocabulary {
    title: "Stack",
    note: "A delete that begins before a create has ended is its rollback: `rolling_back`, then `failed`.",
    statuses: &[
        status("REVIEW_IN_PROGRESS", Pending, Create),
        status("CREATE_IN_PROGRESS", InProgress, Create),
        status("CREATE_COMPLETE", Succeeded, Create),
        status("CREATE_FAILED", Failed, Create),
        status("ROLLBACK_IN_PROGRESS", RollingBack, Create),
        status("ROLLBACK_COMPLETE", Failed, Create),
        status("ROLLBACK_FAILED", Failed, Create),
        status("UPDATE_IN_PROGRESS", InProgress, Update),
        status("UPDATE_COMPLETE_CLEANUP_IN_PROGRESS", InProgress, Update),
        status("UPDATE_COMPLETE", Succeeded, Update),
        status("UPDATE_FAILED", Failed, Update),
        status("UPDATE_ROLLBACK_IN_PROGRESS", RollingBack, Update),
        status("UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS", RollingBack, Update),
        status("UPDATE_ROLLBACK_COMPLETE", Failed, Update),
        status("UPDATE_ROLLBACK_FAILED", Failed, Update),
        status("IMPORT_IN_PROGRESS", InProgress, Import),
        status("IMPORT_COMPLETE", Succeeded, Import),
        status("IMPORT_ROLLBACK_IN_PROGRESS", RollingBack, Import),
        status("IMPORT_ROLLBACK_COMPLETE", Failed, Import),
        status("IMPORT_ROLLBACK_FAILED", Failed, Import),
        status("DELETE_IN_PROGRESS", InProgress, Delete),
        status("DELETE_COMPLETE", Succeeded, Delete),
        status("DELETE_FAILED", Failed, Delete),
    ],
};

pub const STACK_RESOURCE: Vocabulary = Vocabulary {
    title: "Resource of a stack",
    note: "These give causes, warnings and counts. They never decide the stack's state.",
    statuses: &[
        plain("CREATE_IN_PROGRESS", InProgress),
        plain("CREATE_COMPLETE", Succeeded),
        plain("CREATE_FAILED", Failed),
        plain("UPDATE_IN_PROGRESS", InProgress),
        plain("UPDATE_COMPLETE", Succeeded),
        plain("UPDATE_FAILED", Failed),
        status("DELETE_IN_PROGRESS", InProgress, Delete),
        status("DELETE_COMPLETE", Succeeded, Delete),
        status("DELETE_FAILED", Failed, Delete),
        status("DELETE_SKIPPED", Cancelled, Delete),
        plain("IMPORT_IN_PROGRESS", InProgress),
        plain("IMPORT_COMPLETE", Succeeded),
        plain("IMPORT_FAILED", Failed),
        plain("IMPORT_ROLLBACK_IN_PROGRESS", RollingBack),
        plain("IMPORT_ROLLBACK_COMPLETE", Cancelled),
        plain("IMPORT_ROLLBACK_FAILED", Failed),
        plain("EXPORT_IN_PROGRESS", InProgress),
        plain("EXPORT_COMPLETE", Succeeded),
        plain("EXPORT_FAILED", Failed),
        plain("EXPORT_ROLLBACK_IN_PROGRESS", RollingBack),
        plain("EXPORT_ROLLBACK_COMPLETE", Cancelled),
        plain("EXPORT_ROLLBACK_FAILED", Failed),
        plain("UPDATE_ROLLBACK_IN_PROGRESS", RollingBack),
        plain("UPDATE_ROLLBACK_COMPLETE", Cancelled),
        plain("UPDATE_ROLLBACK_FAILED", Failed),
        plain("ROLLBACK_IN_PROGRESS", RollingBack),
        plain("ROLLBACK_COMPLETE", Cancelled),
        plain("ROLLBACK_FAILED", Failed),
    ],
};
