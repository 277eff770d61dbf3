//! Typed records over a [`Store`].

use std::sync::Arc;
use std::time::Duration;

use deploywatch_core::{Time, pace};
use futures::future::try_join_all;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Clock, Entry, Error, Index, Item, Key, Span, Store};

/// The format that this version writes. Fields may be added to a body, with defaults, under the same number.
const FORMAT: u32 = 1;
/// Each lane of the index is spread over this many partitions. Part of the format.
const SHARDS: u32 = 8;
const MAX_CONFLICTS: u32 = 10;
const PAGE: usize = 200;

/// Something that is stored as one item.
pub trait Record: Serialize + DeserializeOwned + Clone + PartialEq {
    /// The record's entry in the index: its lane, its time, and the text that listings show.
    fn listed(&self) -> Option<(&'static str, Time, Option<String>)> {
        None
    }

    /// See [`Item::fresh`].
    fn is_fresh(&self) -> bool {
        false
    }
}

/// A record, and the version that it was read at.
#[derive(Clone, Debug)]
pub struct Stored<R> {
    pub version: u64,
    pub record: R,
}

/// Reads and writes typed records in a [`Store`].
#[derive(Clone)]
pub struct Table {
    pub store: Arc<dyn Store>,
    /// The clock for expiry times.
    pub clock: Arc<dyn Clock>,
    /// How long a record is kept after its last change.
    pub retention: Duration,
}

fn decode<R: Record>(item: &Item) -> Result<Stored<R>, Error> {
    let unreadable =
        |why: String| Error::Refused(format!("cannot read {} of {}: {why}", item.key.sort, item.key.partition));
    if item.format > FORMAT {
        return Err(unreadable(format!("the item has format {}, so this deploywatch needs an upgrade", item.format)));
    }
    // The parser's message is not passed on, because it can quote the body, and a callback's body holds a secret.
    let record = serde_json::from_str(&item.body)
        .map_err(|error| unreadable(format!("its JSON is not valid at column {}", error.column())))?;
    Ok(Stored { version: item.version, record })
}

impl Table {
    /// A table with the default retention.
    pub fn new(store: Arc<dyn Store>, clock: Arc<dyn Clock>) -> Self {
        Self { store, clock, retention: Duration::from_secs(90 * 86_400) }
    }

    pub fn now(&self) -> Time {
        self.clock.now()
    }

    pub async fn load<R: Record>(&self, key: &Key) -> Result<Option<Stored<R>>, Error> {
        self.store.get(key).await?.as_ref().map(decode).transpose()
    }

    /// Reads the records of a partition whose sort key has this prefix.
    pub async fn load_all<R: Record>(&self, partition: &str, prefix: &str) -> Result<Vec<R>, Error> {
        self.store.query(partition, prefix).await?.into_iter().map(|item| Ok(decode(&item)?.record)).collect()
    }

    /// Makes the item that replaces version `read` of a record. `read` is 0 for a new record.
    pub fn item<R: Record>(&self, key: Key, read: u64, record: &R) -> Item {
        let shard = key.partition.bytes().fold(0u32, |sum, byte| (sum * 31 + u32::from(byte)) % 65_521) % SHARDS;
        Item {
            key,
            version: read + 1,
            format: FORMAT,
            body: serde_json::to_string(record).unwrap_or_default(),
            index: record.listed().map(|(lane, at, brief)| Index { lane: format!("{lane}#{shard}"), at, brief }),
            fresh: record.is_fresh(),
            // Even with a short retention, an item must not expire while its deployment can still be running.
            expires: self.now() + self.retention.max(pace::EXPIRY * 2),
        }
    }

    /// Writes a record, unless somebody has written it since version `read`.
    pub async fn save<R: Record>(&self, key: Key, read: u64, record: &R) -> Result<(), Error> {
        self.store.commit(vec![self.item(key, read, record)]).await
    }

    /// Reads, changes and writes a record, and starts again if somebody else wrote first. An unchanged record is not
    /// written.
    pub async fn update<R: Record, T>(
        &self,
        key: &Key,
        initial: &R,
        mut change: impl FnMut(&mut R, Time) -> T,
    ) -> Result<T, Error> {
        for _ in 0..MAX_CONFLICTS {
            let stored = self.load::<R>(key).await?;
            let (version, before) = stored.as_ref().map_or((0, initial), |stored| (stored.version, &stored.record));
            let mut record = before.clone();
            let result = change(&mut record, self.now());
            if record == *before {
                return Ok(result);
            }
            match self.save(key.clone(), version, &record).await {
                Err(Error::Conflict) => {}
                saved => return saved.map(|()| result),
            }
        }
        Err(Error::Conflict)
    }

    /// The query for the first page of each of a lane's shards.
    pub(crate) fn spans(lane: &str, from: Time, to: Time, newest_first: bool) -> impl Iterator<Item = Span> {
        let span =
            move |shard| Span { lane: format!("{lane}#{shard}"), from, to, newest_first, after: None, limit: PAGE };
        (0..SHARDS).map(span)
    }

    /// A lane's entries up to the time `to`: at most `most` of each shard, oldest first.
    pub async fn due(&self, lane: &str, to: Time, most: usize) -> Result<Vec<Entry>, Error> {
        self.between(lane, Time::EPOCH, to, most).await
    }

    /// Like [`Self::due`], from the time `from`.
    pub(crate) async fn between(&self, lane: &str, from: Time, to: Time, most: usize) -> Result<Vec<Entry>, Error> {
        let spans: Vec<Span> = Self::spans(lane, from, to, false).map(|s| Span { limit: most, ..s }).collect();
        Ok(try_join_all(spans.iter().map(|span| self.store.entries(span))).await?.concat())
    }
}
