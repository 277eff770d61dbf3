//! Versioned items, with one sparse index.

use async_trait::async_trait;
use deploywatch_core::Time;

use crate::Error;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub partition: String,
    pub sort: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub key: Key,
    /// 1 for a new item, and one more with each write.
    pub version: u64,
    /// The format of `body`.
    pub format: u32,
    pub body: String,
    pub index: Option<Index>,
    /// This write makes something owed, so the stream should wake `notify`.
    pub fresh: bool,
    /// When it may be deleted. Housekeeping, never a deadline.
    pub expires: Time,
}

/// An item's place in the index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Index {
    pub lane: String,
    pub at: Time,
    /// What a listing shows without reading the item.
    pub brief: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub key: Key,
    pub index: Index,
}

/// A stretch of one lane, both ends included.
#[derive(Clone, Debug)]
pub struct Span {
    pub lane: String,
    pub from: Time,
    pub to: Time,
    pub newest_first: bool,
    /// Go on after this entry.
    pub after: Option<Entry>,
    pub limit: usize,
}

#[async_trait]
pub trait Store: Send + Sync {
    /// A consistent read.
    async fn get(&self, key: &Key) -> Result<Option<Item>, Error>;

    /// Writes all the items or none. Each must be one version after what is stored, or it is a [`Error::Conflict`].
    async fn commit(&self, items: Vec<Item>) -> Result<(), Error>;

    /// A partition's items whose sort key has this prefix, read consistently.
    async fn query(&self, partition: &str, prefix: &str) -> Result<Vec<Item>, Error>;

    /// Fewer than the limit only at the span's end. The index may lag behind the items.
    async fn entries(&self, span: &Span) -> Result<Vec<Entry>, Error>;
}
