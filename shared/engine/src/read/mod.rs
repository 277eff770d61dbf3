//! One reader per kind: which calls to make, and in what order. What they mean is the judges' business.

mod certificate;
mod org_pack;
mod pack;
mod request;
mod stack;
mod stack_causes;
mod stack_log;
mod stack_set;

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use deploywatch_core::judge::Memo;
use deploywatch_core::{Fault, Kind, Observation, ReadError, Resource, Scope, Target, Time, pace};

pub use stack_set::instance_groups;

use crate::{Clock, Page, Read};
use deploywatch_core::kinds::Apis;

/// The pauses before each retry of one call, in milliseconds.
const PAUSES: [u64; 6] = [200, 500, 1000, 2000, 4000, 8000];
/// A look that has made this many calls has too much to lose by starting again.
const LONG_LOOK: u32 = 10;
/// A short look gives up sooner, so that its waiters hear of the trouble.
const SHORT_LOOK_RETRIES: usize = 3;
/// Twice the largest list that AWS's quotas allow.
const MAX_PAGES: u32 = 2000;

/// The calls of one look.
pub(crate) struct Reader<'a> {
    pub apis: &'a dyn Apis,
    clock: &'a dyn Clock,
    /// When the look began.
    pub now: Time,
    calls: AtomicU32,
    answered: AtomicU32,
    throttled: AtomicBool,
}

impl<'a> Reader<'a> {
    pub fn new(apis: &'a dyn Apis, clock: &'a dyn Clock) -> Self {
        let (calls, answered, throttled) = Default::default();
        Self { apis, clock, now: clock.now(), calls, answered, throttled }
    }

    pub fn calls(&self) -> u32 {
        self.calls.load(Relaxed)
    }

    pub fn was_throttled(&self) -> bool {
        self.throttled.load(Relaxed)
    }

    pub async fn read(&self, resource: &Resource, scope: &Scope, memo: &mut Memo) -> Read<Observation> {
        let observation = match resource.kind {
            Kind::Pack => pack::read(self, resource, scope).await.map(Into::into),
            Kind::OrgPack => org_pack::read(self, resource, scope, memo).await,
            Kind::Stack => stack::read(self, resource, scope, memo).await.map(Into::into),
            Kind::StackSet => stack_set::read(self, resource, scope, memo).await,
            Kind::Certificate => certificate::read(self, resource, memo).await.map(Into::into),
            Kind::Request => request::read(self, resource, memo).await.map(Into::into),
        };
        memo.stack.bound();
        if observation.is_ok() {
            memo.watch.end_lap();
        }
        observation
    }

    /// Makes a call. It is retried only when that saves earlier calls; otherwise the next look is the retry.
    async fn call<T, F: Future<Output = Read<T>>>(&self, call: impl Fn() -> F) -> Read<T> {
        let patience = match self.answered.load(Relaxed) {
            0 => 0,
            1..LONG_LOOK => SHORT_LOOK_RETRIES,
            _ => PAUSES.len(),
        };
        let mut pauses = PAUSES.into_iter().take(patience);
        loop {
            self.calls.fetch_add(1, Relaxed);
            let result = call().await;
            self.throttled.fetch_or(result.as_ref().is_err_and(|error| error.fault == Fault::Throttled), Relaxed);
            match (result, pauses.next()) {
                (Err(error), Some(pause)) if error.fault.passes() => {
                    tokio::time::sleep(Duration::from_millis(pause)).await
                }
                (result, _) => return result.inspect(|_| _ = self.answered.fetch_add(1, Relaxed)),
            }
        }
    }

    /// Hands each page to `take`, until that says it has enough or there is no more.
    async fn pages<T, F: Future<Output = Read<Page<T>>>>(
        &self,
        call: impl Fn(Option<String>) -> F,
        mut take: impl FnMut(Vec<T>) -> bool,
    ) -> Read<()> {
        let mut token: Option<String> = None;
        for _ in 0..MAX_PAGES {
            let Page { items, next } = self.call(|| call(token.clone())).await?;
            if take(items) || next.is_none() {
                return Ok(());
            }
            if std::mem::replace(&mut token, next) == token {
                break;
            }
        }
        Err(endless())
    }

    /// Hands every item to `take`, and keeps none.
    async fn fold<T, F: Future<Output = Read<Page<T>>>>(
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

    pub async fn all<T, F: Future<Output = Read<Page<T>>>>(&self, call: impl Fn(Option<String>) -> F) -> Read<Vec<T>> {
        let mut all = Vec::new();
        self.fold(call, |item| all.push(item)).await.map(|()| all)
    }
}

/// Repeats a call outside any look, for as long as its fault passes and `patience` lasts.
pub async fn persist<T, F: Future<Output = Read<T>>>(patience: Duration, call: impl Fn() -> F) -> Read<T> {
    persist_and_tell(patience, &|_| {}, call).await
}

/// As [`persist`], and `on_retry` hears of each failure that will be retried.
pub async fn persist_and_tell<T, F: Future<Output = Read<T>>>(
    patience: Duration,
    on_retry: &(dyn Fn(&ReadError) + Sync),
    call: impl Fn() -> F,
) -> Read<T> {
    let start = tokio::time::Instant::now();
    loop {
        match call().await {
            Err(error) if error.fault.passes() && start.elapsed() < patience => {
                on_retry(&error);
                let left = patience.saturating_sub(start.elapsed());
                tokio::time::sleep(pace::backoff(start.elapsed(), true).min(left)).await;
            }
            result => return result,
        }
    }
}

/// The names on the first page of a kind's listing, to suggest from.
pub async fn first_names(apis: &dyn Apis, kind: Kind) -> Read<Vec<String>> {
    Ok(match kind {
        Kind::Pack => apis.pack().statuses(None, None).await?.items.into_iter().map(|pack| pack.name).collect(),
        Kind::OrgPack => apis.org_pack().puts(None, None).await?.items.into_iter().map(|put| put.name).collect(),
        Kind::Stack => {
            let stacks = apis.stack().list(false, None).await?.items;
            stacks.iter().filter_map(|stack| Some(Target::parse(kind, &stack.id).ok()?.name)).collect()
        }
        Kind::StackSet => apis.stack_set().list(None).await?.items,
        Kind::Certificate => apis.certificate().list(None).await?.items.into_iter().map(|entry| entry.name).collect(),
        Kind::Request => apis.request().list(None).await?.items.into_iter().map(|entry| entry.name).collect(),
    })
}

fn endless() -> ReadError {
    ReadError::new(Fault::Transient, "a listing", "its pages do not end")
}
