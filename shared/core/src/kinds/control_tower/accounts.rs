//! Judges the accounts of a unit whose baseline was enabled, updated or reset. Each account has a baseline of its own, and
//! the unit's operation can succeed although some of those failed.

use super::judge::Family;
use super::statuses::ENABLED_BASELINE;
use super::{Baseline, Baselines};
use crate::kinds::{Read, Reader, Tally};
use crate::model::{ChildRow, Kind, Operation, Resource, State, Warning, pace};

/// The most failed accounts whose reasons are read. Each takes a call.
const MAX_REASONS: u64 = 20;

/// `parent` is the operation that `resource` names. It has succeeded by its own status.
pub(super) async fn read(reader: &Reader<'_>, resource: &Resource, parent: &Operation) -> Read<Option<Operation>> {
    let api = reader.apis.control_tower();
    let all = reader.all(|token| api.baselines(Baselines::WithAccounts, token)).await?;
    let is_fresh = parent.ended().is_none_or(|ended| reader.now >= ended + pace::FRESH_READ);
    let own = all.iter().filter(|each| each.last_operation.as_ref() == Some(&resource.name));
    // The accounts may name the unit's operation too.
    let Some(unit) = own.min_by_key(|each| each.parent.is_some()) else {
        return Ok(Some(if is_fresh { Operation::child_hidden() } else { Operation::child_not_shown() }));
    };
    if unit.status == "UNDER_CHANGE" && !is_fresh {
        return Ok(Some(Operation::child_not_shown()));
    }
    let accounts: Vec<&Baseline> = all.iter().filter(|each| each.parent.as_ref() == Some(&unit.arn)).collect();
    let is_running = accounts.iter().any(|each| !ENABLED_BASELINE.read(&each.status).state.is_final());
    let (mut judged, mut tally, region) = (Operation::default(), Tally::default(), &resource.place.region);
    for Baseline { target, status, last_operation, .. } in &accounts {
        let (account, state) = (target.rsplit('/').next().unwrap_or_default(), ENABLED_BASELINE.read(status).state);
        let needs_reason = state == State::Failed && !is_running && tally.targets.failed < MAX_REASONS;
        let mut reason = None;
        if let Some(id) = last_operation.as_ref().filter(|_| needs_reason) {
            match reader.detail(Kind::ControlTower, reader.call(|| api.operation(Family::Baseline, id))).await {
                Ok(found) => reason = found.and_then(|found| found.message),
                Err(error) => judged.details.warn(Warning::left_out("the accounts' reasons", error.in_short())),
            }
        }
        tally.add(
            account,
            region,
            state,
            None,
            [None, Some(reason.as_deref().unwrap_or("the account was not enrolled"))],
        );
        let (place, target) = (format!("{account} {region}"), last_operation.clone().unwrap_or_default());
        judged.details.children.push(ChildRow { place, kind: Kind::ControlTower, target, state });
    }
    tally.judge_accounts(&mut judged, "account", Family::Baseline.remedy());
    Ok((!accounts.is_empty()).then_some(judged))
}
