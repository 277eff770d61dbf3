//! Every status that this kind's APIs return, and the state that each one means when taken alone.

use crate::model::State::{Cancelled, Failed, InProgress, Pending, RollingBack, Succeeded};
use crate::model::Verb::{Create, Delete, Import, Update};
use crate::model::status::{Vocabulary, plain, status};

/// The values of `StackStatus`.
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

/// The values of `ResourceStatus`.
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
