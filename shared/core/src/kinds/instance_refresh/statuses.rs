//! Every status that this kind's APIs return, and the state that each one means when taken alone.

use crate::model::State::{Cancelled, Failed, InProgress, Pending, RollingBack, Succeeded};
use crate::model::status::{Vocabulary, plain};

/// The values of `Status`.
pub const REFRESH: Vocabulary = Vocabulary {
    title: "Instance refresh",
    note: "A refresh that is `Baking` has replaced every instance, and can still roll back.",
    statuses: &[
        plain("Pending", Pending),
        plain("InProgress", InProgress),
        plain("Baking", InProgress),
        plain("Cancelling", InProgress),
        plain("RollbackInProgress", RollingBack),
        plain("Successful", Succeeded),
        plain("Failed", Failed),
        plain("RollbackSuccessful", Failed),
        plain("RollbackFailed", Failed),
        plain("Cancelled", Cancelled),
    ],
};
