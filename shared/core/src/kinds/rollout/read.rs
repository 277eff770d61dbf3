//! The calls that a look at a rollout makes, and their order.

use super::unchanged::{self, SmallRollout};
use super::{AccountList, Api, Case, Evidence, Put};
use crate::kinds::{Memo, Observation, Presence, Read, Reader, RunningSample, Scope, Seen, Sighting, UNUSED_NAME};
use crate::model::status::Vocabulary;
use crate::model::{ReadError, Resource, State, Verb};

pub async fn read<K>(
    api: &dyn Api<K>,
    statuses: &'static Vocabulary,
    reader: &Reader<'_>,
    resource: &Resource,
    scope: &Scope,
    memo: &mut Memo,
) -> Read<Observation> {
    let (name, now) = (resource.name.as_str(), reader.now);
    let routine = scope.only_follows() && !scope.hinted && !scope.fail_fast;
    let is_unchanged = if routine { unchanged::check(api, reader, name, memo).await } else { Ok(false) };
    if matches!(is_unchanged, Ok(true)) {
        return Ok(Observation::Unchanged);
    }
    // The cheap check fails once a delete has removed the rows, so after a failure the next look reads in full.
    let earlier = memo.sample.take();
    memo.rollout.small = None;
    is_unchanged?;
    let read_put = || async {
        Ok(reader.all(|token| api.puts(Some(name), token)).await?.into_iter().find(|put| put.name == name))
    };
    let put = read_put().await?;
    let summary = reader.call(|| api.summary(name)).await?;
    let status = summary.as_ref().map(|summary| statuses.read(&summary.status)).filter(|s| s.verb == Verb::Delete);
    let deleted = status.is_some_and(|status| status.state == State::Succeeded);
    let (put, summary) = match (put, summary) {
        (None, None) => return Ok(Seen::absent().into()),
        (Some(put), Some(summary)) => (put, summary),
        (None, Some(summary)) if status.is_some() => (Put { name: name.into(), ..Put::default() }, summary),
        _ => return Ok(Seen::lagging("AWS Config shows only one of the resource and its summary status").into()),
    };
    let rows = match reader.all(|token| api.rows(name, None, token)).await {
        // When a delete ends, the rows disappear with the resource.
        Err(error) if deleted && error.fault.is_temporary() => Vec::new(),
        rows => rows?,
    };
    let evidence = Evidence { region: resource.place.region.clone(), put, summary, rows };
    let case = Case::new(statuses, &evidence, &mut memo.rollout, now);
    let account_list =
        if case.needs_account_list(&memo.rollout, now) || (scope.fail_fast && case.needs_count(&memo.rollout)) {
            match reader.organization_accounts().await {
                Ok(accounts) => AccountList::Read(accounts),
                // A final summary needs no list.
                Err(error) if error.fault.is_temporary() && !case.summary_is_final() => return Err(error),
                Err(error) => AccountList::Denied(error.to_string()),
            }
        } else {
            AccountList::NotRead
        };
    let operation = case.judge(&account_list, &mut memo.rollout, &mut memo.stopwatch, now);
    let sample = case.running_sample().filter(|_| !operation.state.is_final() && !operation.is_unconfirmed());
    memo.sample = sample.map(|row| RunningSample::after(earlier.as_ref(), &row.account, row.snapshot(), now));
    memo.rollout.small = SmallRollout::of(&evidence, &operation, now);
    // The rows do not say which operation they belong to. So before a verdict, check that no other operation began
    // while they were being read.
    if operation.state.is_final() && !operation.is_successful_delete() {
        let summary = reader.call(|| api.summary(name)).await?;
        let put = read_put().await?.map(|put| put.at).unwrap_or_default();
        if summary.as_ref() != Some(&evidence.summary) || put != evidence.put.at {
            return Ok(Seen::lagging("the resource changed while it was being read").into());
        }
    }
    Ok(Seen { presence: Presence::absent_if(operation.is_successful_delete()), ..Seen::of(vec![operation]) }.into())
}

/// Each resource with the time of its last Put, or of its delete if that is later.
pub async fn list<K>(api: &dyn Api<K>, reader: &Reader<'_>) -> Read<Vec<Sighting>> {
    let puts = reader.all(|token| api.puts(None, token)).await?;
    // A delete does not change the Put's time, so only the summary can reveal a delete that failed.
    let mut deletes = match puts.is_empty() {
        true => Vec::new(),
        false => reader.all(|token| api.summaries(token)).await?,
    };
    deletes.retain(|summary| summary.deleting);
    let sighting = |put: Put| {
        let delete = deletes.iter().find(|delete| delete.name == put.name && delete.at >= put.at);
        delete.cloned().unwrap_or(Sighting { name: put.name, at: put.at, deleting: false })
    };
    Ok(puts.into_iter().map(sighting).collect())
}

pub async fn check_access<K>(api: &dyn Api<K>) -> Vec<ReadError> {
    [api.puts(Some(UNUSED_NAME), None).await.err(), api.summary(UNUSED_NAME).await.err()]
        .into_iter()
        .flatten()
        .collect()
}

impl Reader<'_> {
    /// Every account of the organization.
    pub async fn organization_accounts(&self) -> Read<Vec<super::Account>> {
        self.all(|token| self.apis.organization().accounts(token)).await
    }
}
