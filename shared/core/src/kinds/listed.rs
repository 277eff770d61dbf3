//! The listing of a kind's running operations, which the looks of a crowd share.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Page, Read, Reader};
use crate::model::{Time, pace};

/// The most entries that a listing keeps, so that it fits in one DynamoDB item. The other resources are read in full.
const MAX_LISTED: usize = 1000;

/// What a listing shows of a running operation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listed {
    pub status: String,
    /// When the operation began. It is `None` if the resource can have only one operation.
    pub began: Option<Time>,
}

impl Listed {
    /// Whether this is the operation that began at `began`, and that operation still has `status`.
    pub(crate) fn shows(&self, status: &str, began: Time) -> bool {
        self.status == status && self.began <= Some(began + pace::STACK_TIME_ERROR)
    }
}

impl Reader<'_> {
    /// Collects the rows of a list for which `entry` gives a name and a running operation.
    pub(super) async fn running<T, F: Future<Output = Read<Page<T>>>>(
        &self,
        call: impl Fn(Option<String>) -> F,
        entry: impl Fn(T) -> Option<(String, Listed)>,
    ) -> Read<BTreeMap<String, Listed>> {
        let mut running = BTreeMap::new();
        let take = |rows: Vec<T>| {
            running.extend(rows.into_iter().filter_map(&entry).take(MAX_LISTED - running.len()));
            running.len() == MAX_LISTED
        };
        self.pages(call, take).await.map(|()| running)
    }
}
