//! Makes the AWS calls of one look: it counts them, retries them and follows their pages.

use std::collections::{BTreeMap, BTreeSet};
use std::pin::{Pin, pin};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::future::{Either, select};

use super::{Apis, Memo, Observation, Page, Read, Records, Scope, children};
use crate::model::{Clock, Fault, Kind, ReadError, Resource, Time, describe_duration, pace};

/// The pauses before each retry of one call, in milliseconds.
const PAUSES: [u64; 6] = [200, 500, 1000, 2000, 4000, 8000];
/// A look that has made this many calls gets every retry, because starting it again would repeat them all.
const LONG_LOOK: u32 = 10;
/// A look that has made fewer calls gets only this many retries, so that its waiters soon learn that reads fail.
const SHORT_LOOK_RETRIES: usize = 3;
/// The most pages of one list. This is twice what AWS's quotas allow, and it stops a list that never ends.
pub(super) const MAX_PAGES: u32 = 2000;

/// Pauses for a while. The engine supplies this, so that this crate needs no async runtime.
pub type Sleep = fn(Duration) -> Pin<Box<dyn Future<Output = ()> + Send>>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Paging {
    All,
    FirstPage,
}

/// Makes, retries and counts the AWS calls of one look.
pub struct Reader<'a> {
    pub(super) apis: &'a dyn Apis,
    pub(super) clock: &'a dyn Clock,
    /// When the look began.
    pub now: Time,
    pub(super) sleep: Sleep,
    /// The engine's records of other resources, if the look has an engine.
    pub(super) records: Option<&'a dyn Records>,
    paging: Paging,
    /// The calls so far, by the type of their answer, which tells the APIs apart. Two APIs that answer with the same
    /// type are counted together, so the budget errs towards fewer calls.
    calls: Mutex<BTreeMap<&'static str, u32>>,
    answered: AtomicU32,
    throttled: AtomicBool,
    /// The kinds whose service has not answered a read for a detail in time.
    silent: Mutex<BTreeSet<Kind>>,
}

impl<'a> Reader<'a> {
    /// Starts a look.
    pub fn new(apis: &'a dyn Apis, clock: &'a dyn Clock, sleep: Sleep) -> Self {
        let (calls, answered, throttled, silent) = Default::default();
        let (records, paging) = (None, Paging::All);
        Self { apis, clock, sleep, records, paging, now: clock.now(), calls, answered, throttled, silent }
    }

    /// Makes the look take a child from `records` if that child is tracked by itself.
    #[must_use]
    pub fn with_records(self, records: &'a dyn Records) -> Self {
        Self { records: Some(records), ..self }
    }

    /// How many calls the look has made, retries included.
    pub fn calls(&self) -> u32 {
        self.calls_by_api().values().sum()
    }

    /// How many calls the look has made to the API that it has called most.
    pub fn calls_to_busiest_api(&self) -> u32 {
        self.calls_by_api().values().copied().max().unwrap_or(0)
    }

    fn calls_by_api(&self) -> MutexGuard<'_, BTreeMap<&'static str, u32>> {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether AWS throttled any of the calls.
    pub fn was_throttled(&self) -> bool {
        self.throttled.load(Relaxed)
    }

    /// Makes every listing stop after its first page. That suits suggestions, and must never be used for a verdict.
    #[must_use]
    pub fn first_pages_only(self) -> Self {
        Self { paging: Paging::FirstPage, ..self }
    }

    /// Reads one resource with the reader of its kind, and the children of its operations with the readers of theirs.
    pub async fn observe(&self, resource: &Resource, scope: &Scope, memo: &mut Memo) -> Read<Observation> {
        let mut observation = resource.kind.watch().read(self, resource, scope, memo).await?;
        memo.stopwatch.end_lap();
        if let Observation::Seen(seen) = &mut observation {
            Box::pin(children::judge(self, resource, scope, seen, &mut memo.children)).await?;
            memo.progress.complete(&mut seen.operations, self.now);
        }
        Ok(observation)
    }

    /// Makes one call. A look's first call is not retried, because the next look is its retry. Later calls are, so that
    /// the earlier ones are not wasted.
    pub(super) async fn call<T, F: Future<Output = Read<T>>>(&self, call: impl Fn() -> F) -> Read<T> {
        let patience = match self.answered.load(Relaxed) {
            0 => 0,
            1..LONG_LOOK => SHORT_LOOK_RETRIES,
            _ => PAUSES.len(),
        };
        let mut pauses = PAUSES.into_iter().take(patience);
        loop {
            *self.calls_by_api().entry(std::any::type_name::<T>()).or_default() += 1;
            let result = call().await;
            self.throttled.fetch_or(result.as_ref().is_err_and(|error| error.fault == Fault::Throttled), Relaxed);
            match (result, pauses.next()) {
                (Err(error), Some(pause)) if error.fault.is_temporary() => {
                    (self.sleep)(Duration::from_millis(pause)).await
                }
                (result, _) => return result.inspect(|_| _ = self.answered.fetch_add(1, Relaxed)),
            }
        }
    }

    /// Makes the reads for one detail, from the service of `kind`. No verdict rests on a detail, so they get only a few
    /// seconds. Once a service has taken longer, the look asks it for no more details.
    pub(super) async fn detail<T>(&self, kind: Kind, read: impl Future<Output = Read<T>>) -> Read<T> {
        let silent = || self.silent.lock().unwrap_or_else(PoisonError::into_inner);
        let is_silent = silent().contains(&kind);
        if !is_silent && let Either::Left((result, _)) = select(pin!(read), (self.sleep)(pace::DETAIL)).await {
            return result;
        }
        silent().insert(kind);
        let message = format!("AWS did not answer within {}", describe_duration(pace::DETAIL));
        Err(ReadError::new(Fault::Transient, "a read", &message))
    }

    /// Passes each page of a list to `take`, until `take` says that it has enough or the list ends.
    pub(super) async fn pages<T, F: Future<Output = Read<Page<T>>>>(
        &self,
        call: impl Fn(Option<String>) -> F,
        mut take: impl FnMut(Vec<T>) -> bool,
    ) -> Read<()> {
        let mut token: Option<String> = None;
        for _ in 0..MAX_PAGES {
            let Page { items, next } = self.call(|| call(token.clone())).await?;
            if take(items) || next.is_none() || self.paging == Paging::FirstPage {
                return Ok(());
            }
            if std::mem::replace(&mut token, next) == token {
                break;
            }
        }
        Err(endless())
    }

    /// Passes every item of a list to `take`. No page is kept, so a long list needs little memory.
    pub(super) async fn fold<T, F: Future<Output = Read<Page<T>>>>(
        &self,
        call: impl Fn(Option<String>) -> F,
        mut take: impl FnMut(T),
    ) -> Read<()> {
        self.pages(call, |items| {
            items.into_iter().for_each(&mut take);
            false
        })
        .await
    }

    pub(super) async fn all<T, F: Future<Output = Read<Page<T>>>>(
        &self,
        call: impl Fn(Option<String>) -> F,
    ) -> Read<Vec<T>> {
        let mut all = Vec::new();
        self.fold(call, |item| all.push(item)).await.map(|()| all)
    }
}

pub(super) fn endless() -> ReadError {
    ReadError::new(Fault::Transient, "a listing", "AWS keeps returning another page")
}
