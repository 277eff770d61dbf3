//! Heartbeats: the scheduled events that each watched account and region sends. One starts discovery there, and its
//! time is stored, so that `doctor` can tell whose events arrive.

use std::collections::BTreeMap;
use std::time::Duration;

use deploywatch_core::{Place, Time};

use crate::records::{HEARTBEATS, Heartbeat};
use crate::{Engine, Entry, Error, Key, Table, Wake, each};

impl Engine {
    /// Accepts an account's scheduled heartbeat event, and schedules discovery in that account and region.
    pub async fn heartbeat(&self, place: Place) -> Result<(), Error> {
        if !self.policy.serves(&place.account) {
            return Ok(());
        }
        self.timer.send(&Wake::Discover(place.clone()), Duration::ZERO).await?;
        let (key, initial) = (Key::heartbeat(&place), Heartbeat { place, last: Time::EPOCH });
        self.table.update(&key, &initial, |heartbeat, now| heartbeat.last = now).await
    }
}

impl Table {
    /// When the last heartbeat arrived, for each account and region that has sent one.
    pub async fn heartbeats(&self) -> Result<BTreeMap<Place, Time>, Error> {
        let load = |Entry { key, .. }| async move { self.load::<Heartbeat>(&key).await };
        let loaded = each(self.due(HEARTBEATS, Time::MAX, usize::MAX).await?, load).await;
        let stored = loaded.into_iter().filter_map(Result::transpose);
        stored.map(|stored| stored.map(|stored| (stored.record.place, stored.record.last))).collect()
    }
}
