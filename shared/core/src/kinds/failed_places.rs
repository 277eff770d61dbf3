//! Every account and region in which a deployment failed, for `--failed`.

use std::collections::BTreeSet;

use super::{Memo, Read, Reader, Scope, Select};
use crate::model::{Cause, Kind, Operation, Place, Report, Resource, State, Time};

/// The places that the report names. It returns `None` if the report was cut, and so may lack some.
pub fn in_report(report: &Report) -> Option<BTreeSet<Place>> {
    let details = &report.details;
    if report.kind == Kind::Release {
        return None;
    }
    let counted = report.kind.rules().accounts_in(details);
    // A child that has no accounts fails in its parent's place.
    if counted.is_none_or(|counted| counted.failed == 0 && !details.children.is_empty()) {
        let has_failed = report.state.is_failure() || report.state == State::RollingBack;
        return Some(has_failed.then(|| report.resource().place).into_iter().collect());
    }
    let is_cut = ["causes", "places"].iter().any(|list| details.omitted.contains_key(*list));
    let place = |text: &String| {
        // The place of a child's cause begins with the path of the resource that began the child.
        let (account, region) = text.rsplit('/').next()?.split_once(' ')?;
        Place::new(account, region).ok()
    };
    (!is_cut).then(|| details.causes.iter().flat_map(Cause::places).filter_map(place).collect())
}

/// Reads the places from AWS again. It returns `None` if AWS no longer shows the deployment.
pub async fn read(reader: &Reader<'_>, report: &Report) -> Read<Option<BTreeSet<Place>>> {
    let (Some(began), false) = (report.started_at, report.kind == Kind::Release) else { return Ok(None) };
    let (resource, details) = (report.resource(), &report.details);
    let identities = details.identifier.iter().cloned().collect();
    let scope = Scope { begun_from: Some(began), identities, awaited: true, selecting: true, ..Scope::default() };
    let observation = reader.observe(&resource, &scope, &mut Memo::default()).await?;
    let is_own = |operation: &&Operation| match &details.operation_id {
        _ if report.kind.rules().select == Select::Always => true,
        Some(id) => operation.names.contains(id),
        None => (began..=report.settled_at.unwrap_or(Time::MAX)).contains(&operation.began),
    };
    let operations = observation.seen().into_iter().flat_map(|seen| &seen.operations).filter(is_own);
    let places: BTreeSet<Place> = operations.flat_map(|operation| of_operation(&resource, operation)).collect();
    Ok(Some(places).filter(|places| !places.is_empty()))
}

fn of_operation(resource: &Resource, operation: &Operation) -> Vec<Place> {
    let place = |account: &String, region: &String| Place { account: account.clone(), region: region.clone() };
    if operation.instances.is_empty() {
        return operation.failed_accounts.keys().map(|account| place(account, &resource.place.region)).collect();
    }
    let failed = operation.instances.iter().filter(|(_, state)| **state == State::Failed);
    failed.map(|((account, region), _)| place(account, region)).collect()
}
