//! The watcher itself, over a few small traits. The Lambdas and the CLI run this same code.
//!
//! [`Engine`] takes hints and waiters, [looks](Engine::on_wake) at AWS through an [`ApiProvider`], and keeps what it learns
//! in a [`Store`]. [`Outbox`] delivers what that made owed. [`Client`] waits.
//!
//! Any call may be cut off at any point and repeated: every write is conditional, and is committed before the
//! message that follows from it is sent.

mod client;
mod compat;
mod discover;
mod local;
mod look;
mod memory;
mod outbox;
mod ports;
mod read;
pub mod records;
mod register;
mod retry;
mod store;
mod sweep;
mod table;
mod turn;

use std::sync::Arc;

pub use client::{Client, Registrar};
#[allow(deprecated)]
pub use compat::{Cloud, Clouds, Courier, Desk, instances_of, local, names};
pub use deploywatch_core::Clock;
use deploywatch_core::Policy;
pub use deploywatch_core::kinds::{Page, Read};
pub use local::in_process;
pub use memory::MemoryStore;
pub use outbox::{Delivery, Outbox};
pub use ports::{ApiProvider, Error, Sender, SystemClock, Timer, Wake};
pub use read::{first_names, instance_groups};
pub use retry::{persist, persist_and_tell};
pub use store::{Entry, Index, Item, Key, Span, Store};
pub use table::{Record, Stored, Table};

#[derive(Clone)]
pub struct Engine {
    pub table: Table,
    pub timer: Arc<dyn Timer>,
    pub policy: Policy,
}

/// What a timer message led to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub looks: u32,
    pub failed_looks: u32,
    pub calls: u32,
    /// Chains of looks that the sweep found overdue.
    pub overdue: u32,
}

impl Engine {
    /// Does what a timer message asks. After an error the message should be delivered again.
    pub async fn on_wake(&self, wake: &Wake, provider: &dyn ApiProvider) -> Result<Work, Error> {
        match wake {
            Wake::Look(timer) => self.look(timer, provider).await,
            Wake::Discover(place) => self.discover(place, provider).await,
            Wake::Sweep => self.sweep().await,
            Wake::Redrive => self.table.revive_all().await.map(|()| Work::default()),
        }
    }
}

/// Does `work` on every input, a few at a time, and keeps the order.
async fn each<I, F: Future>(inputs: impl IntoIterator<Item = I>, work: impl FnMut(I) -> F) -> Vec<F::Output> {
    const AT_ONCE: usize = 16;
    let pending: Vec<F> = inputs.into_iter().map(work).collect();
    futures::StreamExt::collect(futures::StreamExt::buffered(futures::stream::iter(pending), AT_ONCE)).await
}
