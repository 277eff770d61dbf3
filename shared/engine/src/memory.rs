//! The store of an engine that runs in process.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;

use crate::{Entry, Error, Index, Item, Key, Span, Store};

/// A [`Store`] in memory.
#[derive(Debug, Default)]
pub struct MemoryStore(Mutex<BTreeMap<Key, Item>>);

impl MemoryStore {
    /// Locks and returns all the items.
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
        let stored = self.items();
        let within = |index: &&Index| index.lane == span.lane && (span.from..=span.to).contains(&index.at);
        let order = |one: &(&Key, &Index), other: &(&Key, &Index)| {
            let order = (one.1.at, one.0).cmp(&(other.1.at, other.0));
            if span.newest_first { order.reverse() } else { order }
        };
        let mut listed: Vec<(&Key, &Index)> =
            stored.iter().filter_map(|(key, item)| Some((key, item.index.as_ref().filter(within)?))).collect();
        listed.retain(|one| span.after.as_ref().is_none_or(|after| order(one, &(&after.key, &after.index)).is_gt()));
        listed.sort_by(order);
        let page = listed.into_iter().take(span.limit);
        Ok(page.map(|(key, index)| Entry { key: key.clone(), index: index.clone() }).collect())
    }
}
