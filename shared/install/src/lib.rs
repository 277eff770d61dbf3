//! The AWS calls behind `deploywatch service`, `selftest` and `doctor`, under the caller's credentials.
//!
//! Nothing here prints or asks. A call that starts an operation returns the [`Ask`](deploywatch_core::Ask) that waits
//! for it. Whatever finds a stack, table, bucket or stack set by its name also checks that deploywatch made it.

pub mod bucket;
pub mod bug_report;
pub mod code;
pub mod functions;
pub mod members;
pub mod parameters;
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

/// A random token, which makes the repeats of one write take effect once, and identifies its operation afterwards.
fn token() -> String {
    format!("deploywatch-{}", uuid::Uuid::new_v4())
}
