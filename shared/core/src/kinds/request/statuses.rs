//! Every status that this kind's APIs return, and the state that each one means when taken alone.

use crate::model::State::{Cancelled, Failed, InProgress, Pending, Succeeded};
use crate::model::status::{Vocabulary, plain};

/// The values of `OperationStatus`.
pub const REQUEST: Vocabulary = Vocabulary {
    title: "Cloud Control request",
    note: "A delete that is `FAILED` with `NotFound` succeeded.",
    statuses: &[
        plain("PENDING", Pending),
        plain("IN_PROGRESS", InProgress),
        plain("CANCEL_IN_PROGRESS", InProgress),
        plain("SUCCESS", Succeeded),
        plain("FAILED", Failed),
        plain("CANCEL_COMPLETE", Cancelled),
    ],
};
