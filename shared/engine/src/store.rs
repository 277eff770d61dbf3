//! The storage trait: items with version numbers, and one sparse index.

use async_trait::async_trait;
use deploywatch_core::Time;

use crate::Error;

/// An item's primary key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub partition: String,
    pub sort: String,
}

/// One stored item.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub key: Key,
    /// 1 for a new item, and one more with each write.
    pub version: u64,
    /// The format of `body`.
    pub format: u32,
    /// The record, as JSON.
    pub body: String,
    /// Its entry in the index, if it has one.
    pub index: Option<Index>,
    /// Whether this write makes a delivery ready, so that the table's stream should invoke the `notify` function.
    pub fresh: bool,
    /// When DynamoDB may delete it. No logic depends on that happening on time.
    pub expires: Time,
}

/// An item's place in the index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Index {
    /// The index's partition key: the name of a list of items, called a lane, with a shard number.
    pub lane: String,
    /// The index's sort key.
    pub at: Time,
    /// What a listing shows without reading the item.
    pub brief: Option<String>,
}

/// One result of a query on the index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The item's primary key.
    pub key: Key,
    /// The item's place in the index.
    pub index: Index,
}

/// A query on the index: a time range of one lane, both ends included.
#[derive(Clone, Debug)]
pub struct Span {
    /// The lane, with its shard number.
    pub lane: String,
    pub from: Time,
    pub to: Time,
    /// Whether to return the newest entries first.
    pub newest_first: bool,
    /// The last entry of the previous page.
    pub after: Option<Entry>,
    /// The most entries to return.
    pub limit: usize,
}

/// Where the engine keeps its state: DynamoDB in the service, and memory in the CLI.
#[async_trait]
pub trait Store: Send + Sync {
    /// Reads one item, with strong consistency.
    async fn get(&self, key: &Key) -> Result<Option<Item>, Error>;

    /// Writes all the items or none. Each must be one version after what is stored, or it is a [`Error::Conflict`].
    async fn commit(&self, items: Vec<Item>) -> Result<(), Error>;

    /// A partition's items whose sort key has this prefix, read consistently.
    async fn query(&self, partition: &str, prefix: &str) -> Result<Vec<Item>, Error>;

    /// Queries the index. Fewer entries than the limit means that the span has no more. The index may lag behind the
    /// items.
    async fn entries(&self, span: &Span) -> Result<Vec<Entry>, Error>;
}
