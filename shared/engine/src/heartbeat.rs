//! Heartbeats: the scheduled events that each watched account and region sends. One starts discovery there, and its
//! time is stored, so that `doctor` can tell whose events arrive.
//!
//! A member is listed more often than it sends a heartbeat. The sweep runs the rounds in between, for many members in
//! one invocation, which costs a fraction of an event and two queued messages for each.

use std::collections::BTreeMap;
use std::time::Duration;

use deploywatch_core::{Place, Time, pace};

use crate::records::{HEARTBEATS, Heartbeat};
use crate::{ApiProvider, Engine, Entry, Error, Key, Table, Wake, Work, each};

/// The time between two sweeps.
const MINUTE: Duration = Duration::from_secs(60);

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

    /// Runs discovery in the places whose last heartbeat arrived 5 or 10 whole minutes ago. A place that has stopped
    /// sending heartbeats is no longer listed.
    pub(crate) async fn discover_between_heartbeats(&self, provider: &dyn ApiProvider) -> Result<Work, Error> {
        let now = self.table.now();
        let minute = now - Duration::from_millis(now.millis().unsigned_abs() % (MINUTE.as_secs() * 1000));
        let mut entries = Vec::new();
        for age in (1..).map(|rounds| pace::MEMBER_DISCOVERY * rounds).take_while(|age| *age < pace::HEARTBEAT) {
            let (from, to) = (minute - age - MINUTE, minute - age - Duration::from_millis(1));
            entries.extend(self.table.between(HEARTBEATS, from, to, usize::MAX).await?);
        }
        let places = entries.iter().filter_map(|entry| entry.key.heartbeat_place());
        let places: Vec<Place> = places.filter(|place| self.policy.serves(&place.account)).collect();
        let discovered = each(&places, |place| self.discover(place, provider)).await;
        let mut work = Work::default();
        for (place, result) in places.iter().zip(discovered) {
            match result {
                Ok(done) => work = work + done,
                // The next round finds what this one missed, so the sweep does not fail.
                Err(error) => tracing::warn!(place.account, place.region, %error, "a round of discovery failed"),
            }
        }
        Ok(work)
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
