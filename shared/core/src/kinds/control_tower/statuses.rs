//! Every status that this kind's APIs return, and the state that each one means when taken alone.

use crate::model::State::{Failed, InProgress, Succeeded};
use crate::model::status::{Vocabulary, plain};

/// The values of `status`, which are the same in all three families.
pub const TOWER_OPERATION: Vocabulary = Vocabulary {
    title: "Control Tower operation",
    note: "Operations on landing zones, controls and baselines have the same statuses.",
    statuses: &[plain("IN_PROGRESS", InProgress), plain("SUCCEEDED", Succeeded), plain("FAILED", Failed)],
};

/// The values of an enabled baseline's `statusSummary.status`.
pub const ENABLED_BASELINE: Vocabulary = Vocabulary {
    title: "Control Tower baseline of an account",
    note: "An operation on a unit's baseline can succeed although some of its accounts failed. It is then `partially_failed`.",
    statuses: &[plain("UNDER_CHANGE", InProgress), plain("SUCCEEDED", Succeeded), plain("FAILED", Failed)],
};
