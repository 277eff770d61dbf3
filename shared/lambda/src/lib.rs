//! What the four functions share: settings, logs, metrics and batches.

mod batch;
mod settings;
mod telemetry;

pub use batch::{failures, messages};
pub use settings::{Context, optional, required};
pub use telemetry::{count, measure};
