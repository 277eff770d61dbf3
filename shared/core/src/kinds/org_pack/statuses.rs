//! Every status that this kind's APIs return, and the state that each one means when taken alone.

use crate::State::{Failed, InProgress, Succeeded};
use crate::Verb::{Create, Delete, Update};
use crate::status::{Vocabulary, status};

pub const ORG_PACK: Vocabulary = Vocabulary {
    title: "Organization conformance pack",
    note: "The summary and each account's row use these. The summary can stick, so the rows can overrule it.",
    statuses: &[
        status("CREATE_IN_PROGRESS", InProgress, Create),
        status("CREATE_SUCCESSFUL", Succeeded, Create),
        status("CREATE_FAILED", Failed, Create),
        status("UPDATE_IN_PROGRESS", InProgress, Update),
        status("UPDATE_SUCCESSFUL", Succeeded, Update),
        status("UPDATE_FAILED", Failed, Update),
        status("DELETE_IN_PROGRESS", InProgress, Delete),
        status("DELETE_SUCCESSFUL", Succeeded, Delete),
        status("DELETE_FAILED", Failed, Delete),
    ],
};
