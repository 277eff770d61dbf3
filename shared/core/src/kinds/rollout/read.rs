use super::{AccountList, Case, Evidence, Put};
use crate::kinds::org_pack::ORG_PACK;
use crate::kinds::{Memo, Read, Reader, RunningSample};
use crate::{Observation, Presence, Resource, Scope, Seen, State, Verb};

pub async fn read(reader: &Reader<'_>, resource: &Resource, scope: &Scope, memo: &mut Memo) -> Read<Observation> {
    let (apis, name, now) = (reader.apis, resource.name.as_str(), reader.now);
    let earlier = memo.witness.take();
    let routine = scope.only_follows() && !scope.hinted && !scope.fail_fast;
    if let Some(sample) = earlier.as_ref().filter(|sample| routine && sample.suffices(now)) {
        let rows = reader.call(|| apis.org_pack().rows(name, Some(&sample.name), None)).await?.items;
        if rows.iter().any(|row| row.account == sample.name && row.snapshot() == sample.says) {
            memo.witness = earlier;
            return Ok(Observation::Unchanged);
        }
    }
    let read_put = || async {
        Ok(reader.all(|token| apis.org_pack().puts(Some(name), token)).await?.into_iter().find(|put| put.name == name))
    };
    let put = read_put().await?;
    let summary = reader.call(|| apis.org_pack().summary(name)).await?;
    let status = summary.as_ref().map(|summary| ORG_PACK.read(&summary.status)).filter(|s| s.verb == Verb::Delete);
    let deleted = status.is_some_and(|status| status.state == State::Succeeded);
    let (put, summary) = match (put, summary) {
        (None, None) => return Ok(Seen::absent().into()),
        (Some(put), Some(summary)) => (put, summary),
        (None, Some(summary)) if status.is_some() => (Put { name: name.into(), ..Put::default() }, summary),
        _ => return Ok(Seen::lagging("only one of the pack and its status shows").into()),
    };
    let rows = match reader.all(|token| apis.org_pack().rows(name, None, token)).await {
        // The rows go with the pack.
        Err(error) if deleted && error.fault.passes() => Vec::new(),
        rows => rows?,
    };
    let evidence = Evidence { region: resource.place.region.clone(), put, summary, rows };
    let case = Case::open(&evidence, &mut memo.org_pack, now);
    let account_list =
        if case.needs_account_list(&memo.org_pack, now) || (scope.fail_fast && case.needs_count(&memo.org_pack)) {
            match reader.all(|token| apis.org_pack().accounts(token)).await {
                Ok(accounts) => AccountList::Read(accounts),
                Err(error) if error.fault.passes() => return Err(error),
                Err(error) => AccountList::Denied(error.to_string()),
            }
        } else {
            AccountList::NotRead
        };
    let operation = case.judge(&account_list, &mut memo.org_pack, &mut memo.watch, now);
    let sample = case.running_sample().filter(|_| !operation.state.is_final() && !operation.confirming);
    memo.witness = sample.map(|row| RunningSample::after(earlier.as_ref(), &row.account, row.snapshot(), now));
    // The rows name no operation, so they are this one's only if no other has come while they were read.
    if operation.state.is_final() && !operation.is_deletion() {
        let summary = reader.call(|| apis.org_pack().summary(name)).await?;
        let put = read_put().await?.map(|put| put.at).unwrap_or_default();
        if summary.as_ref() != Some(&evidence.summary) || put != evidence.put.at {
            return Ok(Seen::lagging("the pack changed while it was being read").into());
        }
    }
    Ok(Seen { presence: Presence::absent_if(operation.is_deletion()), ..Seen::of(vec![operation]) }.into())
}
