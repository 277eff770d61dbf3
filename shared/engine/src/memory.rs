//! The store of an engine that runs in process.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;

use crate::{Entry, Error, Item, Key, Span, Store};

#[derive(Debug, Default)]
pub struct MemoryStore(Mutex<BTreeMap<Key, Item>>);

impl MemoryStore {
    pub fn items(&self) -> MutexGuard<'_, BTreeMap<Key, Item>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn get(&self, key: &Key) -> Result<Option<Item>, Error> {
        Ok(self.items().get(key).cloned())
    }

    async fn commit(&self, items: Vec<Item>) -> Result<(), Error> {
        let mut stored = self.items();
        if items.iter().any(|item| stored.get(&item.key).map_or(0, |old| old.version) + 1 != item.version) {
            return Err(Error::Conflict);
        }
        stored.extend(items.into_iter().map(|item| (item.key.clone(), item)));
        Ok(())
    }

    async fn query(&self, partition: &str, prefix: &str) -> Result<Vec<Item>, Error> {
        let stored = self.items();
        let later = stored.range(Key { partition: partition.into(), sort: prefix.into() }..);
        let within = later.take_while(|(key, _)| key.partition == partition && key.sort.starts_with(prefix));
        Ok(within.map(|(_, item)| item.clone()).collect())
    }

    async fn entries(&self, span: &Span) -> Result<Vec<Entry>, Error> {
        let entry = |item: &Item| {
            let index = item.index.as_ref().filter(|i| i.lane == span.lane && (span.from..=span.to).contains(&i.at))?;
            Some(Entry { key: item.key.clone(), index: index.clone() })
        };
        let order = |one: &Entry, other: &Entry| {
            let order = (one.index.at, &one.key).cmp(&(other.index.at, &other.key));
            if span.newest_first { order.reverse() } else { order }
        };
        let mut entries: Vec<Entry> = self.items().values().filter_map(entry).collect();
        entries.retain(|entry| span.after.as_ref().is_none_or(|after| order(entry, after).is_gt()));
        entries.sort_by(order);
        entries.truncate(span.limit);
        Ok(entries)
    }
}
