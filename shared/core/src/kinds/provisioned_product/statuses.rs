//! Every status that this kind's APIs return, and the state that each one means when taken alone.

use crate::model::State::{Failed, InProgress, Pending, RollingBack, Succeeded};
use crate::model::status::{Vocabulary, plain};

/// The values of a record's `Status`.
pub const RECORD: Vocabulary = Vocabulary {
    title: "Service Catalog record",
    note: "A record is one operation on a provisioned product.",
    statuses: &[
        plain("CREATED", Pending),
        plain("IN_PROGRESS", InProgress),
        plain("IN_PROGRESS_IN_ERROR", RollingBack),
        plain("SUCCEEDED", Succeeded),
        plain("FAILED", Failed),
    ],
};

/// The values of a provisioned product's `Status`.
pub const PRODUCT: Vocabulary = Vocabulary {
    title: "Service Catalog provisioned product",
    note: "These count only if nothing was deployed, under `--allow-unchanged`.",
    statuses: &[
        plain("PLAN_IN_PROGRESS", Pending),
        plain("UNDER_CHANGE", InProgress),
        plain("AVAILABLE", Succeeded),
        plain("TAINTED", Failed),
        plain("ERROR", Failed),
    ],
};

/// The values of `StackInstanceStatus`.
pub const PRODUCT_INSTANCE: Vocabulary = Vocabulary {
    title: "Stack instance of a provisioned product",
    note: "The record of a product that is a stack set succeeds within a failure tolerance, so its instances are judged too.",
    statuses: &[plain("CURRENT", Succeeded), plain("OUTDATED", Failed), plain("INOPERABLE", Failed)],
};
