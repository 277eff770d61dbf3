//! The engine that schedules looks, stores their results and delivers signals. It reaches the outside only through a
//! few small traits, so the Lambda functions and the CLI run the same code.
//!
//! [`Engine`] takes hints and waiters, [looks](Engine::on_wake) at AWS through an [`ApiProvider`], and keeps what it
//! learns in a [`Store`]. [`Outbox`] delivers the signals and callbacks that result. [`Client`] waits.
//!
//! Any call may be interrupted at any point and repeated. Every write is conditional, and is committed before the
//! message that follows from it is sent.

mod backlog;
mod brief;
mod client;
mod crowd;
mod discover;
mod heartbeat;
mod history;
mod inventory;
mod local;
mod look;
mod memory;
mod outbox;
mod outputs;
mod ports;
mod read;
pub mod records;
mod register;
mod release;
mod release_client;
mod retry;
pub mod stats;
mod store;
mod sweep;
mod table;
mod turn;

use std::sync::Arc;

pub use backlog::Backlog;
pub use client::{Client, Registrar};
pub use deploywatch_core::Clock;
pub use deploywatch_core::kinds::{Page, Read};
use deploywatch_core::track::Policy;
pub use history::Listing;
pub use inventory::Inventory;
pub use local::in_process;
pub use memory::MemoryStore;
pub use outbox::{Delivery, Outbox};
pub use outputs::read_outputs;
pub use ports::{ApiProvider, Error, Sender, SystemClock, Timer, Wake};
pub use read::{earlier, failed_places, first_names, instance_groups, organization, serving};
pub use retry::{persist, persist_and_tell, persist_service};
pub use store::{Entry, Index, Item, Key, Span, Store};
pub use table::{Record, Stored, Table};

/// Takes hints and waiters, and makes the looks that they need.
#[derive(Clone)]
pub struct Engine {
    /// Where its state is stored.
    pub table: Table,
    /// Sends the messages that start later looks.
    pub timer: Arc<dyn Timer>,
    /// What it tracks without being asked.
    pub policy: Policy,
    /// The table for the outputs of the gate's waiters. If it is set, no stored report and no signal has outputs.
    pub outputs_vault: Option<Table>,
}

/// Counts of the work that one timer message caused, for metrics.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    /// The looks that were made.
    pub looks: u32,
    /// The looks that failed, in a read of AWS or in storing their result.
    pub failed_looks: u32,
    /// The failed looks that could not store their result.
    pub unstored_looks: u32,
    /// The listings of discovery that were throttled, or that had no credentials for their account.
    pub failed_listings: u32,
    /// The calls that the looks made.
    pub calls: u32,
    /// The schedules that the sweep found overdue.
    pub overdue: u32,
    /// The schedules that the sweep skipped, because this version cannot read them.
    pub unreadable: u32,
}

impl std::ops::Add for Work {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            looks: self.looks + other.looks,
            failed_looks: self.failed_looks + other.failed_looks,
            unstored_looks: self.unstored_looks + other.unstored_looks,
            failed_listings: self.failed_listings + other.failed_listings,
            calls: self.calls + other.calls,
            overdue: self.overdue + other.overdue,
            unreadable: self.unreadable + other.unreadable,
        }
    }
}

impl Engine {
    /// Does what a timer message asks. After an error the message should be delivered again.
    pub async fn on_wake(&self, wake: &Wake, provider: &dyn ApiProvider) -> Result<Work, Error> {
        match wake {
            Wake::Look(timer) => self.look(timer, provider).await,
            Wake::Discover(place) => self.discover(place, provider).await,
            Wake::Sweep => Ok(self.sweep().await? + self.discover_between_heartbeats(provider).await?),
            Wake::Redrive => self.table.revive_all().await.map(|()| Work::default()),
        }
    }
}

/// Runs `work` on every input, a few at a time, and returns the results in the same order.
async fn each<I, F: Future>(inputs: impl IntoIterator<Item = I>, work: impl FnMut(I) -> F) -> Vec<F::Output> {
    const AT_ONCE: usize = 16;
    let pending: Vec<F> = inputs.into_iter().map(work).collect();
    futures::StreamExt::collect(futures::StreamExt::buffered(futures::stream::iter(pending), AT_ONCE)).await
}
