//! The engine's smaller contacts with the world. The larger ones are [`Store`](crate::Store) and [`Cloud`](crate::Cloud).

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use deploywatch_core::kinds::Apis;
use deploywatch_core::track::{Answer, LookTimer};
use deploywatch_core::{Clock, Place, Report, Time};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Somebody else wrote first. Reading again helps.
    #[error("another writer changed the item first")]
    Conflict,
    /// It may or may not have taken effect. Trying again can help.
    #[error("{0}")]
    Unavailable(String),
    /// Trying again will not help until somebody mends the cause.
    #[error("{0}")]
    Refused(String),
}

/// Gives access to AWS in any account and region.
pub trait ApiProvider: Send + Sync {
    /// The calls of every kind in `place`. Missing credentials show as an error of the first call.
    fn apis(&self, place: &Place) -> Arc<dyn Apis>;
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

/// A timer message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wake {
    Look(LookTimer),
    Discover(Place),
    Sweep,
    /// Make the letters that were given up on owed again. An operator asks for this, and needs no right to write.
    Redrive,
}

/// Hands a message to [`Engine::on_wake`](crate::Engine::on_wake) after a delay. It may be lost, late or repeated.
#[async_trait]
pub trait Timer: Send + Sync {
    async fn send(&self, wake: &Wake, delay: Duration) -> Result<(), Error>;
}

/// Carries signals and answers out. `Ok` means that the channel has accepted it.
#[async_trait]
pub trait Sender: Send + Sync {
    async fn to_topic(&self, report: &Report) -> Result<(), Error>;
    async fn to_bus(&self, report: &Report) -> Result<(), Error>;
    /// Answers the callback that was left for this waiter.
    async fn call_back(&self, waiter: &str, answer: &Answer) -> Result<(), Error>;
}
