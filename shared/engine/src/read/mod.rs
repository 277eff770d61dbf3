//! One reader per kind: which calls to make, and in what order. What they mean is the judges' business.

use deploywatch_core::kinds::certificate::read as certificate;
use deploywatch_core::kinds::org_pack::read as org_pack;
use deploywatch_core::kinds::pack::read as pack;
use deploywatch_core::kinds::request::read as request;
use deploywatch_core::kinds::stack::read as stack;

use deploywatch_core::kinds::stack_set::read as stack_set;

use std::time::Duration;

use deploywatch_core::judge::Memo;
use deploywatch_core::{InstanceGroup, Kind, Observation, ReadError, Resource, Scope, Target, pace};

use crate::{Clock, Read};
use deploywatch_core::kinds::{Apis, Reader};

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

/// Reads one resource.
pub(crate) async fn read(
    reader: &Reader<'_>,
    resource: &Resource,
    scope: &Scope,
    memo: &mut Memo,
) -> Read<Observation> {
    let observation = match resource.kind {
        Kind::Pack => pack::read(reader, resource, scope).await.map(Into::into),
        Kind::OrgPack => org_pack::read(reader, resource, scope, memo).await,
        Kind::Stack => stack::read(reader, resource, scope, memo).await.map(Into::into),
        Kind::StackSet => stack_set::read(reader, resource, scope, memo).await,
        Kind::Certificate => certificate::read(reader, resource, memo).await.map(Into::into),
        Kind::Request => request::read(reader, resource, memo).await.map(Into::into),
    };
    memo.stack.bound();
    if observation.is_ok() {
        memo.watch.end_lap();
    }
    observation
}

/// A reader that pauses on tokio's clock.
pub fn reader<'a>(apis: &'a dyn Apis, clock: &'a dyn Clock) -> Reader<'a> {
    Reader::new(apis, clock, |pause| Box::pin(tokio::time::sleep(pause)))
}

pub async fn instance_groups(
    apis: &dyn Apis,
    set: &str,
    clock: &dyn Clock,
) -> Read<Option<(Vec<InstanceGroup>, bool)>> {
    stack_set::instance_groups(&reader(apis, clock), set).await
}
