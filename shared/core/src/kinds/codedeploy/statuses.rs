//! Every status that this kind's APIs return, and the state that each one means when taken alone.

use crate::model::State::{ActionRequired, Cancelled, Failed, InProgress, Pending, Succeeded};
use crate::model::status::{Vocabulary, plain};

/// The values of `status`.
pub const DEPLOYMENT: Vocabulary = Vocabulary {
    title: "CodeDeploy deployment",
    note: "`Succeeded` with a failed target is `partially_failed`, and with only skipped targets `cancelled`. `Stopped` by \
        an alarm, or with a rollback, is `failed`, and by a later deployment `superseded`.",
    statuses: &[
        plain("Created", Pending),
        plain("Queued", Pending),
        plain("InProgress", InProgress),
        plain("Baking", InProgress),
        plain("Ready", ActionRequired),
        plain("Succeeded", Succeeded),
        plain("Failed", Failed),
        plain("Stopped", Cancelled),
    ],
};
