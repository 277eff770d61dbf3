//! The AWS calls behind `deploywatch service`, `selftest` and `doctor`, under the caller's credentials.
//!
//! Nothing here prints or asks. A call that starts an operation returns the [`Ask`](deploywatch_core::waiter::Ask) that waits
//! for it. Whatever finds a stack, table, bucket or stack set by its name also checks that deploywatch made it. Whatever
//! deletes one reads it again first, because it can change while the user is asked.

pub mod bucket;
pub mod bug_report;
pub mod code;
pub mod functions;
pub mod members;
pub mod parameters;
pub mod policies;
pub mod quotas;
pub mod samples;
pub mod stacks;
pub mod subscribers;
pub mod table;
pub mod template;

use deploywatch_aws::Session;
use deploywatch_core::Place;
pub use deploywatch_live::Error;

/// Where a service is, or is to be, deployed.
#[derive(Clone, Debug)]
pub struct Site {
    /// The caller's credentials, in the service's region.
    pub session: Session,
    pub place: Place,
    /// The name of the service's stack. Its table, queues and functions are named after it.
    pub name: String,
}

/// The error for something that is no longer as it was when its deletion was agreed to.
fn changed(what: &str, name: &str) -> Error {
    Error::Input(format!(
        "the {what} {name} has changed since it was read, so it is not deleted: run the command again"
    ))
}

/// A random token, which makes the repeats of one write take effect once, and identifies its operation afterwards.
fn token() -> String {
    format!("deploywatch-{}", uuid::Uuid::new_v4())
}
