//! Every status that this kind's APIs return, and the state that each one means when taken alone.

use crate::model::State::{Cancelled, Failed, InProgress, Pending, Succeeded};
use crate::model::status::{Vocabulary, plain};

/// The values of a stack set operation's `Status`.
pub const STACK_SET_OPERATION: Vocabulary = Vocabulary {
    title: "Stack set operation",
    note: "`SUCCEEDED` means only that the failure tolerance held. The results can make it `partially_failed` or `failed`.",
    statuses: &[
        plain("QUEUED", Pending),
        plain("RUNNING", InProgress),
        plain("STOPPING", InProgress),
        plain("SUCCEEDED", Succeeded),
        plain("FAILED", Failed),
        plain("STOPPED", Cancelled),
    ],
};

/// The values of `Status` in an operation's results.
pub const STACK_SET_RESULT: Vocabulary = Vocabulary {
    title: "Result of a stack set operation",
    note: "An operation has one result for each account and region. A cancelled result is counted, but is not listed as a cause of the failure.",
    statuses: &[
        plain("PENDING", Pending),
        plain("RUNNING", InProgress),
        plain("SUCCEEDED", Succeeded),
        plain("FAILED", Failed),
        plain("CANCELLED", Cancelled),
    ],
};

/// The values of an instance's `DetailedStatus`.
pub const STACK_INSTANCE: Vocabulary = Vocabulary {
    title: "Stack instance",
    note: "`--allow-unchanged` judges a stack set by these. A suspended account is listed as skipped and fails nothing.",
    statuses: &[
        plain("PENDING", Pending),
        plain("RUNNING", InProgress),
        plain("SUCCEEDED", Succeeded),
        plain("FAILED", Failed),
        plain("FAILED_IMPORT", Failed),
        plain("INOPERABLE", Failed),
        plain("CANCELLED", Cancelled),
        plain("SKIPPED_SUSPENDED_ACCOUNT", Cancelled),
    ],
};
