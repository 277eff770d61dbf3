//! The small traits through which the engine reaches the outside. The large ones are [`Store`](crate::Store) and
//! [`ApiProvider`](crate::ApiProvider).

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use deploywatch_core::kinds::Apis;
use deploywatch_core::track::LookTimer;
use deploywatch_core::waiter::Answer;
use deploywatch_core::{Clock, Place, Report, Time};
use serde::{Deserialize, Serialize};

/// A failure of the store, a queue or a channel.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Somebody else wrote the item first. Read it again and retry.
    #[error("another writer changed the item first")]
    Conflict,
    /// The call may or may not have taken effect. Trying again can help.
    #[error("{0}")]
    Unavailable(String),
    /// Trying again will not help until somebody fixes the cause.
    #[error("{0}")]
    Refused(String),
    /// What the call needs no longer exists, so it can never succeed.
    #[error("{0}")]
    Gone(String),
}

/// Gives access to AWS in any account and region.
pub trait ApiProvider: Send + Sync {
    /// The calls of every kind in `place`. Missing credentials show as an error of the first call.
    fn apis(&self, place: &Place) -> Arc<dyn Apis>;

    /// What to do about a denied read in `place`, if there is more to say than AWS's message does.
    fn denial_remedy(&self, _place: &Place) -> Option<&'static str> {
        None
    }
}

/// This machine's clock, corrected by so many milliseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct SystemClock(pub i64);

impl Clock for SystemClock {
    fn now(&self) -> Time {
        let now = Time::EPOCH + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Time::from_millis(now.millis().saturating_add(self.0))
    }
}

/// A message on the timer queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wake {
    /// Look at a resource.
    Look(LookTimer),
    /// List the resources in an account and region, to find deployments that sent no event.
    Discover(Place),
    /// Send the timers of overdue schedules again, and run discovery in the member accounts whose turn it is.
    Sweep,
    /// Retry the deliveries that were given up on. It is a message so that the operator needs no permission to write to
    /// the table.
    Redrive,
}

/// Hands a message to [`Engine::on_wake`](crate::Engine::on_wake) after a delay. It may be lost, late or repeated.
#[async_trait]
pub trait Timer: Send + Sync {
    /// Has `wake` passed to the engine after `delay`, at least once.
    async fn send(&self, wake: &Wake, delay: Duration) -> Result<(), Error>;
}

/// Sends signals and callbacks. `Ok` means that the channel has accepted the message.
#[async_trait]
pub trait Sender: Send + Sync {
    /// Publishes a signal to the SNS topic.
    async fn to_topic(&self, report: &Report) -> Result<(), Error>;
    /// Puts a signal on the EventBridge bus.
    async fn to_bus(&self, report: &Report) -> Result<(), Error>;
    /// Sends the answer to the callback that was stored for this waiter.
    async fn call_back(&self, waiter: &str, answer: &Answer) -> Result<(), Error>;
}
