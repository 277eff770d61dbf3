//! Accepts hints and waiters. Neither reads AWS: each only schedules a look.

use std::collections::BTreeMap;

use deploywatch_core::kinds::stack::Sample;
use deploywatch_core::track::{LookTimer, Schedule};
use deploywatch_core::waiter::{Ask, Registration, Waiter};
use deploywatch_core::{Exit, Hint, Resource, Time, pace};

use crate::records::{Channel, OutboxEntry, Payload, WaiterRecord};
use crate::{Engine, Error, Key, Wake};

impl Engine {
    /// Takes hints, with one write for each resource. Returns the resources for which that failed.
    pub async fn hint(&self, hints: Vec<Hint>) -> BTreeMap<Resource, Error> {
        let mut merged: BTreeMap<Resource, Vec<Hint>> = BTreeMap::new();
        for hint in hints.into_iter().filter_map(|hint| self.policy.admit(hint)) {
            merged.entry(hint.resource.clone()).or_default().push(hint);
        }
        let take = |(resource, hints): (Resource, Vec<Hint>)| async move {
            let taken = self.reschedule(&resource, |schedule, now| schedule.hint(&hints, now)).await;
            taken.err().map(|error| (resource, error))
        };
        crate::each(merged, take).await.into_iter().flatten().collect()
    }

    /// Takes a waiter. One that cannot be served is answered at once, with the reason.
    pub async fn register(&self, registration: &Registration, calls_back: bool) -> Result<(), Error> {
        let Registration { id, ask } = registration;
        let (key, now) = (Key::waiter(id), self.table.now());
        let stored = match self.table.load::<WaiterRecord>(&key).await? {
            Some(stored) => stored.record,
            None => {
                let refusal = self.refusal(ask).await?;
                // An invalid question is not stored, because it may be too large for an item.
                let kept = if ask.validate().is_ok() { ask.clone() } else { Ask::new(ask.resource.clone()) };
                let mut waiter = Waiter::new(id, kept, now);
                if let Some(refusal) = refusal {
                    waiter.end(waiter.unanswered(Exit::CannotObserve, &refusal, now));
                }
                let stored = WaiterRecord { waiter, calls_back };
                let mut items = vec![self.table.item(key, 0, &stored)];
                if calls_back {
                    items.push(self.table.item(Key::callback(id), 0, &callback_entry(id, ask, now)));
                }
                self.table.store.commit(items).await?;
                stored
            }
        };
        if stored.waiter.answer.is_some() {
            return Ok(());
        }
        if stored.waiter.ask.has_runner() {
            self.hear_runner(&stored.waiter, ask).await?;
        }
        self.reschedule(&stored.waiter.ask.resource, |schedule, now| schedule.admit(id, now)).await
    }

    /// Stores the sample of `deploywatch signal test` for delivery, as a signal is stored.
    pub async fn send_sample(&self, sample: &Sample) -> Result<(), Error> {
        let (now, resource) = (self.table.now(), sample.resource());
        let report = sample.report(now);
        match self.table.save(Key::signals(&resource, &report.signal_id), 0, &OutboxEntry::signal(report, now)).await {
            // The request was delivered twice.
            Err(Error::Conflict) => Ok(()),
            saved => saved,
        }
    }

    async fn refusal(&self, ask: &Ask) -> Result<Option<String>, Error> {
        if let Err(problem) = ask.validate() {
            return Ok(Some(problem));
        }
        if let Some(account) = ask.accounts().into_iter().find(|account| !self.policy.serves(account)) {
            return Ok(Some(unserved(account)));
        }
        let schedule = self.table.load::<Schedule>(&Key::schedule(&ask.resource)).await?;
        Ok(schedule
            .filter(|stored| !stored.record.has_room())
            .map(|_| "this resource already has 2,000 waiters, which is the limit".into()))
    }

    /// Stores a change to a resource's schedule, and then sends the timer that the change needs.
    pub(crate) async fn reschedule(
        &self,
        resource: &Resource,
        change: impl FnMut(&mut Schedule, Time) -> Option<LookTimer>,
    ) -> Result<(), Error> {
        match self.table.update(&Key::schedule(resource), &Schedule::new(resource.clone()), change).await? {
            Some(timer) => self.send_timer(timer).await,
            None => Ok(()),
        }
    }

    pub(crate) async fn send_timer(&self, timer: LookTimer) -> Result<(), Error> {
        let delay = timer.due.since(self.table.now());
        self.timer.send(&Wake::Look(timer), delay).await
    }
}

pub(crate) fn unserved(account: &str) -> String {
    format!("the service does not watch account {account}: add it to MemberAccounts")
}

fn callback_entry(waiter: &str, ask: &Ask, now: Time) -> OutboxEntry {
    OutboxEntry {
        payload: Payload::Callback { waiter: waiter.into(), answer: None },
        channels: vec![Channel::Callback],
        due: Some(ask.deadline.unwrap_or(Time::MAX).min(now + pace::OVERDUE)),
        trouble: None,
        fresh: false,
    }
}
