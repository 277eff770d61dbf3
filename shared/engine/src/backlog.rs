//! The work that the service has not finished, for alarms and diagnoses.

use std::time::Duration;

use deploywatch_core::track::Schedule;
use deploywatch_core::{Resource, Time};

use crate::records::{GIVEN_UP, LOOKS, OUTBOX, OutboxEntry};
use crate::{Entry, Error, Key, Table, each};

/// The signals and callbacks that have not been delivered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Backlog {
    /// How long the oldest one that is still retried has been failing or overdue.
    pub oldest: Duration,
    /// How many are no longer retried.
    pub given_up: usize,
}

impl Table {
    /// The entries that are no longer retried.
    pub async fn given_up(&self) -> Result<Vec<Entry>, Error> {
        self.due(GIVEN_UP, Time::MAX, usize::MAX).await
    }

    /// Measures the backlog, from the index alone.
    pub async fn backlog(&self) -> Result<Backlog, Error> {
        let waiting_since = |Entry { index, .. }| index.brief.and_then(|since| since.parse().ok()).unwrap_or(index.at);
        let earliest = self.due(OUTBOX, Time::MAX, usize::MAX).await?.into_iter().map(waiting_since).min();
        let oldest = earliest.map(|earliest| self.now().since(earliest)).unwrap_or_default();
        Ok(Backlog { oldest, given_up: self.given_up().await?.len() })
    }

    /// How many waiters have no answer yet. The waiters that a release keeps on its members count too.
    pub async fn waiters_in_flight(&self) -> Result<usize, Error> {
        let load = |Entry { key, .. }| async move { self.load::<Schedule>(&key).await };
        let schedules = each(self.due(LOOKS, Time::MAX, usize::MAX).await?, load).await;
        schedules.into_iter().map(|loaded| Ok(loaded?.map_or(0, |stored| stored.record.waiters.len()))).sum()
    }

    /// The outbox entry of the signal with this id, if one was stored.
    pub async fn signal(&self, resource: &Resource, signal_id: &str) -> Result<Option<OutboxEntry>, Error> {
        let Key { partition, sort } = Key::signals(resource, signal_id);
        Ok(self.load_all(&partition, &sort).await?.pop())
    }
}
