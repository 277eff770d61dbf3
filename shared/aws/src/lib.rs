//! The engine's traits on the AWS SDK: readers, store, timer and publishers.

mod accounts;
pub mod answers;
mod connection;
mod credentials;
pub mod failure;
mod http;
mod instance_counts;
mod kinds;
mod publish;
mod queue;
pub mod retry;
mod service;
mod session;
mod store;
mod whole_answer;

pub use accounts::Accounts;
pub use connection::{Connection, Route};
pub use publish::{Notification, Publisher};
pub use queue::Queue;
pub use service::Service;
pub use session::{Identity, Login, Session};
pub use store::DynamoStore;

/// Converts the SDK's time to ours.
pub fn time(instant: &aws_smithy_types::DateTime) -> deploywatch_core::Time {
    // JSON times are floats, so 0.123 can arrive as 0.122999. It is rounded, because operation keys are made from these
    // times.
    let millis = (i64::from(instant.subsec_nanos()) + 500_000) / 1_000_000;
    deploywatch_core::Time::from_millis(instant.secs().saturating_mul(1000).saturating_add(millis))
}
