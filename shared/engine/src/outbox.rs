//! Delivers signals and callbacks, at least once. The payload is stored before its first delivery, so every repeat is
//! identical.

use std::sync::Arc;
use std::time::Duration;

use deploywatch_core::track::Schedule;
use deploywatch_core::waiter::Answer;
use deploywatch_core::{Exit, Time, pace, text};

use crate::records::{Channel, OUTBOX, OutboxEntry, Payload};
use crate::{Entry, Error, Key, Sender, Stored, Table, client, each};

/// After a delivery has failed for this long, it is no longer retried until somebody runs `deploywatch redrive`.
const GIVE_UP_AFTER: Duration = Duration::from_secs(86_400);
const LONGEST_PAUSE: Duration = Duration::from_secs(900);
/// How long after a waiter's deadline a look may still answer it, before the outbox sends a timeout.
const LAST_LOOK: Duration = Duration::from_secs(10);
/// The most entries of each index shard that one sweep delivers.
const MAX_PER_SHARD: usize = 200;

/// The result of one attempt to deliver an outbox entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// The entry is not ready, or was already delivered.
    Nothing,
    /// Every channel accepted it.
    Made,
    /// It failed, and the sweep will try again.
    Postponed,
    /// It failed for too long, and is no longer retried.
    GivenUp,
    /// It is a callback that nobody can receive any more, and was dropped.
    Discarded,
}

/// Delivers the signals and callbacks that the engine has stored.
#[derive(Clone)]
pub struct Outbox {
    /// The table that holds the entries.
    pub table: Table,
    /// Sends to the channels.
    pub sender: Arc<dyn Sender>,
}

impl Outbox {
    /// Delivers the outbox entry that belongs to the item just written under `key`.
    pub async fn deliver(&self, key: &Key) -> Result<Delivery, Error> {
        match self.try_to_deliver(key.outbox_entry()).await {
            // The sweep can postpone a callback in the moment in which a look answers its waiter. The entry is read
            // again, so that the answer does not have to wait for a retry of the stream or for the next sweep.
            Err(Error::Conflict) => self.try_to_deliver(key.outbox_entry()).await,
            result => result,
        }
    }

    async fn try_to_deliver(&self, key: Key) -> Result<Delivery, Error> {
        let stored = self.table.load::<OutboxEntry>(&key).await?.filter(|stored| !stored.record.channels.is_empty());
        let Some(Stored { mut version, record: mut entry }) = stored else { return Ok(Delivery::Nothing) };
        entry.fresh = false;
        if let Payload::Callback { waiter, answer: answer @ None } = &mut entry.payload {
            let found = match self.answer_of(waiter).await {
                Err(error @ Error::Gone(_)) => return self.discard(key, version, entry, &error).await,
                found => found?,
            };
            match found.clone() {
                Ok(found) => *answer = Some(found),
                Err(later) => entry.due = Some(later),
            }
            self.table.save(key.clone(), version, &entry).await?;
            if found.is_err() {
                return Ok(Delivery::Nothing);
            }
            version += 1;
        }
        let mut failure = None;
        for channel in std::mem::take(&mut entry.channels) {
            if let Err(error) = self.send(&entry.payload, channel).await {
                tracing::warn!(key.partition, key.sort, ?channel, %error, "a delivery failed");
                entry.channels.push(channel);
                failure = Some(error);
            }
        }
        if let Some(error) = &failure
            && self.is_dead(&entry.payload, error).await?
        {
            return self.discard(key, version, entry, error).await;
        }
        let delivery = failure.map_or(Delivery::Made, |error| postpone(&mut entry, &error, self.table.now()));
        self.table.save(key, version, &entry).await?;
        Ok(delivery)
    }

    /// Whether `error` shows that a callback can never be delivered: its secret has expired, or it was refused after
    /// its caller's deadline. Retrying it would only keep the alarms and `doctor` failing.
    async fn is_dead(&self, payload: &Payload, error: &Error) -> Result<bool, Error> {
        let Payload::Callback { waiter, .. } = payload else { return Ok(false) };
        Ok(match error {
            Error::Gone(_) => true,
            Error::Refused(_) => (self.table.waiter(waiter).await?)
                .is_none_or(|waiter| waiter.ask.deadline.is_some_and(|deadline| deadline < self.table.now())),
            Error::Conflict | Error::Unavailable(_) => false,
        })
    }

    async fn discard(&self, key: Key, version: u64, entry: OutboxEntry, why: &Error) -> Result<Delivery, Error> {
        tracing::warn!(key.partition, %why, "a callback is discarded, because nobody can receive it any more");
        self.table.save(key, version, &OutboxEntry { channels: Vec::new(), ..entry }).await?;
        Ok(Delivery::Discarded)
    }

    /// Retries every entry that is due. The stream alone is not enough, because it keeps a record for only a day.
    pub async fn sweep(&self) -> Result<Vec<Result<Delivery, Error>>, Error> {
        let due = self.table.due(OUTBOX, self.table.now(), MAX_PER_SHARD).await?;
        Ok(each(due, |entry| async move { self.deliver(&entry.key).await }).await)
    }

    async fn send(&self, payload: &Payload, channel: Channel) -> Result<(), Error> {
        match (payload, channel) {
            (Payload::Signal(report), Channel::Topic) => self.sender.to_topic(report).await,
            (Payload::Signal(report), Channel::Bus) => self.sender.to_bus(report).await,
            (Payload::Callback { waiter, answer: Some(answer) }, _) => self.sender.call_back(waiter, answer).await,
            _ => Err(Error::Refused("the outbox entry has a payload that its channel cannot carry".into())),
        }
    }

    /// Returns a waiter's answer, or else when to ask again. If the looks have stopped, the answer says so.
    async fn answer_of(&self, id: &str) -> Result<Result<Answer, Time>, Error> {
        let waiter = self
            .table
            .waiter(id)
            .await?
            .ok_or_else(|| Error::Gone(format!("waiter {id} is no longer in the table")))?;
        if let Some(answer) = waiter.answer {
            return Ok(Ok(answer));
        }
        let schedule = self.table.load::<Schedule>(&Key::schedule(&waiter.ask.resource)).await?;
        let now = self.table.now();
        let limit = waiter.ask.deadline.unwrap_or(Time::MAX) + LAST_LOOK;
        let overdue = client::overdue(&waiter, schedule.as_ref().map(|stored| &stored.record), now);
        if overdue < pace::OVERDUE && now < limit {
            return Ok(Err(limit.min(now + (pace::OVERDUE - overdue))));
        }
        // The last look may have answered the waiter since the first read, so it is read again.
        let late = self.table.waiter(id).await?.and_then(|waiter| waiter.answer);
        Ok(Ok(late.unwrap_or_else(|| match now >= limit {
            true => waiter.timed_out(now),
            false => waiter.unanswered(Exit::CannotObserve, client::OVERDUE, now),
        })))
    }
}

fn postpone(entry: &mut OutboxEntry, error: &Error, now: Time) -> Delivery {
    let since = entry.trouble.as_ref().map_or(now, |(since, _)| *since);
    let failing = now.since(since);
    entry.trouble = Some((since, text::cut(&error.to_string(), 1000).into()));
    entry.due = (failing < GIVE_UP_AFTER).then(|| now + (failing / 10).min(LONGEST_PAUSE));
    if entry.due.is_some() { Delivery::Postponed } else { Delivery::GivenUp }
}

impl Table {
    pub(crate) async fn revive_all(&self) -> Result<(), Error> {
        let revive = |Entry { key, .. }| async move {
            let Some(Stored { version, record }) = self.load::<OutboxEntry>(&key).await? else { return Ok(()) };
            if record.due.is_some() || record.channels.is_empty() {
                return Ok(());
            }
            self.save(key, version, &OutboxEntry { due: Some(self.now()), trouble: None, fresh: true, ..record }).await
        };
        each(self.given_up().await?, revive).await.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use async_trait::async_trait;
    use deploywatch_core::kinds::Target;
    use deploywatch_core::waiter::{Ask, Waiter};
    use deploywatch_core::{Kind, Place, Report};

    use super::*;
    use crate::records::WaiterRecord;
    use crate::{Entry, Item, MemoryStore, Span, Store, SystemClock};

    /// A store in which a rival's write lands just before the next commit. It also records the callbacks.
    #[derive(Default)]
    struct Race {
        store: MemoryStore,
        rival: Mutex<Option<Item>>,
        called_back: Mutex<Vec<Exit>>,
    }

    #[async_trait]
    impl Store for Race {
        async fn get(&self, key: &Key) -> Result<Option<Item>, Error> {
            self.store.get(key).await
        }

        async fn commit(&self, items: Vec<Item>) -> Result<(), Error> {
            let rival = self.rival.lock().unwrap().take();
            self.store.commit(rival.into_iter().collect()).await?;
            self.store.commit(items).await
        }

        async fn query(&self, partition: &str, prefix: &str) -> Result<Vec<Item>, Error> {
            self.store.query(partition, prefix).await
        }

        async fn entries(&self, span: &Span) -> Result<Vec<Entry>, Error> {
            self.store.entries(span).await
        }
    }

    #[async_trait]
    impl Sender for Race {
        async fn to_topic(&self, _: &Report) -> Result<(), Error> {
            Err(Error::Refused("the test sends no signal".into()))
        }

        async fn to_bus(&self, report: &Report) -> Result<(), Error> {
            self.to_topic(report).await
        }

        async fn call_back(&self, _: &str, answer: &Answer) -> Result<(), Error> {
            self.called_back.lock().unwrap().push(answer.exit);
            Ok(())
        }
    }

    #[tokio::test]
    async fn a_callback_is_sent_at_once_although_the_sweep_postpones_it_at_the_same_moment() {
        let race = Arc::new(Race::default());
        let table = Table::new(race.clone(), Arc::new(SystemClock::default()));
        let resource = Target::parse(Kind::Pack, "base").unwrap().at(Place::new("111122223333", "us-east-1").unwrap());
        let mut waiter = Waiter::new("one", Ask::new(resource), table.now());
        waiter.end(waiter.unanswered(Exit::Unsettled, "the time ran out", table.now()));
        let entry = OutboxEntry {
            payload: Payload::Callback { waiter: "one".into(), answer: None },
            channels: vec![Channel::Callback],
            due: Some(table.now()),
            trouble: None,
            fresh: false,
        };
        table.save(Key::waiter("one"), 0, &WaiterRecord { waiter, calls_back: true }).await.unwrap();
        table.save(Key::callback("one"), 0, &entry).await.unwrap();
        let postponed = OutboxEntry { due: Some(table.now() + LAST_LOOK), ..entry };
        *race.rival.lock().unwrap() = Some(table.item(Key::callback("one"), 1, &postponed));

        let outbox = Outbox { table, sender: race.clone() };
        assert_eq!(outbox.deliver(&Key::waiter("one")).await, Ok(Delivery::Made));
        assert_eq!(*race.called_back.lock().unwrap(), [Exit::Unsettled]);
    }
}
