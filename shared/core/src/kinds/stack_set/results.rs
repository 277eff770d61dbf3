//! Reads the results of a stack set operation, with few calls if the operation is large.

use std::collections::BTreeSet;
use std::time::Duration;

use super::judge::{Instance, Memo, Results, SetOperation};
use super::set::Set;
use crate::kinds::Read;
use crate::model::pace;

/// An operation with more pages of results than this is large.
const FEW_PAGES: u32 = 10;
/// The fewest successful instances for which [`Set::results_from_instances`] is worth its own calls.
const MANY_INSTANCES: usize = 1000;
/// While a large operation runs, its results are counted again after this long for each page.
const RECOUNT_PER_PAGE: Duration = Duration::from_secs(3);
/// The statuses of a result other than `SUCCEEDED`.
const OTHER_STATUSES: [&str; 4] = ["FAILED", "CANCELLED", "PENDING", "RUNNING"];

/// The instances whose last operation is a given one, gathered from the pages of `ListStackInstances`.
#[derive(Default)]
pub(super) struct Touched {
    results: Results,
    succeeded: BTreeSet<(String, String)>,
    others: BTreeSet<(String, String)>,
}

impl Touched {
    pub fn add(&mut self, instance: &Instance) {
        let place = (instance.account.clone(), instance.region.clone());
        if instance.status != "SUCCEEDED" {
            self.others.insert(place);
        } else if self.succeeded.insert(place) {
            self.results.add(instance);
        }
    }
}

impl Set<'_> {
    /// Reads every result.
    pub(super) async fn results(&self, id: &str) -> Read<Results> {
        Ok(self.first_results(id, u32::MAX).await?.map(|(results, _)| results).unwrap_or_default())
    }

    /// Reads every result and counts their pages, or returns `None` after `most` pages if there are more.
    async fn first_results(&self, id: &str, most: u32) -> Read<Option<(Results, u32)>> {
        let (Self { reader, set, by, .. }, mut results, mut pages) = (self, Results::default(), 0);
        let take = |rows: Vec<Instance>| {
            rows.iter().for_each(|row| results.add(row));
            pages += 1;
            pages > most
        };
        reader.pages(|token| reader.apis.stack_set().results(&set.id, *by, id, None, token), take).await?;
        Ok((pages <= most).then_some((results, pages)))
    }

    /// The results of a running operation, which only show its progress. It returns `None` for a large operation that
    /// is not due to be counted, because counting takes a call for every hundred instances.
    pub(super) async fn progress(&self, id: &str, memo: &mut Memo) -> Read<Option<Results>> {
        let now = self.reader.now;
        let due = memo.count_due(id);
        if !self.needs_counts && due > Some(now) {
            return Ok(None);
        }
        let read =
            self.first_results(id, if self.needs_counts || due.is_some() { u32::MAX } else { FEW_PAGES }).await?;
        let pause = match &read {
            Some((_, pages)) if *pages <= FEW_PAGES => return Ok(read.map(|(results, _)| results)),
            Some((_, pages)) => RECOUNT_PER_PAGE * *pages,
            None => pace::FIRST_COUNT,
        };
        memo.next_count = Some((id.into(), now + pause));
        Ok(read.map(|(results, _)| results))
    }

    /// The results of a large operation that has ended, without reading the successful ones. The set's instances were
    /// read anyway, and show which of them this operation brought up to date.
    ///
    /// It returns `None` unless the two lists agree, and match the operation's own counts of all its instances and of the
    /// successful ones. So a result with a status that we do not know cannot hide.
    pub(super) async fn results_from_instances(
        &self,
        source: &SetOperation,
        touched: Touched,
    ) -> Read<Option<Results>> {
        let (Self { reader, set, by, .. }, Touched { mut results, succeeded, others }) = (self, touched);
        let counts = (Some(succeeded.len() as u64), Some((succeeded.len() + others.len()) as u64));
        if succeeded.len() < MANY_INSTANCES || (source.succeeded_count, source.total_count) != counts {
            return Ok(None);
        }
        let (mut unexplained, mut agree) = (others, true);
        for status in OTHER_STATUSES {
            let take = |rows: Vec<Instance>| {
                for row in rows {
                    agree &= row.status == status && unexplained.remove(&(row.account.clone(), row.region.clone()));
                    results.add(&row);
                }
                !agree
            };
            let call = |token| reader.apis.stack_set().results(&set.id, *by, &source.id, Some(status), token);
            match reader.pages(call, take).await {
                Err(error) if !error.fault.is_temporary() => return Ok(None),
                read => read?,
            }
        }
        Ok((agree && unexplained.is_empty()).then_some(results))
    }
}
