//! Every status that this kind's APIs return, and the state that each one means when taken alone.

use crate::model::State::{Failed, InProgress, Succeeded};
use crate::model::Verb::{Create, Delete, Update};
use crate::model::status::{Vocabulary, status};

/// The values of `ConformancePackState`.
pub const PACK: Vocabulary = Vocabulary {
    title: "Conformance pack",
    note: "`PutConformancePack` can lead to a `CREATE_` or an `UPDATE_` status. A finished delete has no status, because the pack is gone.",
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
