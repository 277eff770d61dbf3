//! Every status that this kind's APIs return, and the state that each one means when taken alone.

use crate::model::State::{Failed, InProgress, Succeeded};
use crate::model::status::{Vocabulary, plain};

/// The values of `status`, which are the same in all three families.
pub const TOWER_OPERATION: Vocabulary = Vocabulary {
    title: "Control Tower operation",
    note: "Operations on landing zones, controls and baselines have the same statuses.",
    statuses: &[plain("IN_PROGRESS", InProgress), plain("SUCCEEDED", Succeeded), plain("FAILED", Failed)],
};
