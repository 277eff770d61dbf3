//! Checks with one call that a running rollout is as the last full read saw it. A full read takes three calls or more.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::{Api, Evidence, Row};
use crate::kinds::{Memo, Read, Reader};
use crate::model::{Operation, Time, pace};

/// The most rows on one page.
const PAGE: usize = 100;

/// What the last full read saw of a rollout whose rows fit on one page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct SmallRollout {
    rows: u64,
    summary: String,
    /// When the summary is next read in place of the rows. It can end while a row is stuck.
    summary_due: Time,
    /// When everything is next read. A row that has not changed for long enough counts as stuck.
    read_due: Time,
}

/// A hash of the rows, in any order. It is stored, but a version that hashes otherwise only makes one more full read.
fn digest(rows: &[Row]) -> u64 {
    let mut snapshots: Vec<(&str, String)> = rows.iter().map(|row| (row.account.as_str(), row.snapshot())).collect();
    snapshots.sort_unstable();
    let mut hasher = DefaultHasher::new();
    snapshots.hash(&mut hasher);
    hasher.finish()
}

impl SmallRollout {
    /// It is `None` if the rollout is large, or if the verdict on `operation` waits only for time to pass.
    pub fn of(Evidence { summary, rows, .. }: &Evidence, operation: &Operation, now: Time) -> Option<Self> {
        let last_change = rows.iter().filter_map(|row| row.updated).fold(operation.began, Ord::max);
        let still = now.since(last_change);
        (operation.is_plainly_running() && rows.len() <= PAGE).then(|| Self {
            rows: digest(rows),
            summary: summary.snapshot(),
            // The summary usually follows the last change of a row closely.
            summary_due: now + still.clamp(pace::SPACING, pace::PROGRESS),
            read_due: now + still.clamp(pace::STALENESS, pace::SLOWEST_PROGRESS),
        })
    }
}

/// Whether the look can end without a full read.
pub(super) async fn check<K>(api: &dyn Api<K>, reader: &Reader<'_>, name: &str, memo: &mut Memo) -> Read<bool> {
    let now = reader.now;
    let sample = memo.sample.as_ref().filter(|sample| sample.suffices(now));
    let has_sample = |rows: &[Row]| {
        sample.is_some_and(|sample| rows.iter().any(|row| row.account == sample.name && row.snapshot() == sample.says))
    };
    Ok(match (&mut memo.rollout.small, sample) {
        (Some(small), _) if now >= small.read_due => false,
        (Some(small), _) if now >= small.summary_due => {
            small.summary_due = now + pace::PROGRESS;
            reader.call(|| api.summary(name)).await?.is_some_and(|summary| summary.snapshot() == small.summary)
        }
        (Some(small), _) => {
            let page = reader.call(|| api.rows(name, None, None)).await?;
            has_sample(&page.items) || (page.next.is_none() && digest(&page.items) == small.rows)
        }
        (None, Some(sample)) => has_sample(&reader.call(|| api.rows(name, Some(&sample.name), None)).await?.items),
        (None, None) => false,
    })
}
