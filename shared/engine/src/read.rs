//! Lends tokio's clock to the readers in the core, and offers the reads that callers make outside a look.

use std::collections::BTreeSet;

use deploywatch_core::kinds::{Apis, Reader, failed_places, stack_set};
use deploywatch_core::{AccountNames, InstanceGroup, Kind, Place, Report};

use crate::records::Outline;
use crate::{Clock, Read, SystemClock};

pub(crate) fn reader<'a>(apis: &'a dyn Apis, clock: &'a dyn Clock) -> Reader<'a> {
    Reader::new(apis, clock, |pause| Box::pin(tokio::time::sleep(pause)))
}

/// The names on the first page of a kind's listing, from which the CLI suggests what a mistyped name may have meant.
pub async fn first_names(apis: &dyn Apis, kind: Kind) -> Read<Vec<String>> {
    let listing = kind.watch().list(&reader(apis, &SystemClock(0)).first_pages_only()).await?;
    Ok(listing.into_iter().map(|sighting| sighting.name).collect())
}

/// The ids of the organization's active accounts, and the names of all.
pub async fn organization(apis: &dyn Apis) -> Read<(BTreeSet<String>, AccountNames)> {
    let accounts = reader(apis, &SystemClock(0)).organization_accounts().await?;
    let active = accounts.iter().filter(|account| account.active).map(|account| account.id.clone()).collect();
    Ok((active, accounts.into_iter().map(|account| (account.id, account.name)).collect()))
}

/// What a resource runs now, in words. `latest` is the report on its latest operation.
pub async fn serving(apis: &dyn Apis, clock: &dyn Clock, latest: &Report) -> Read<Vec<String>> {
    latest.kind.watch().serving(&reader(apis, clock), latest).await
}

/// The latest few deployments before that of `report`, from AWS's own history, the newest first.
pub async fn earlier(apis: &dyn Apis, clock: &dyn Clock, report: &Report) -> Read<Vec<Outline>> {
    let (operations, resource) = (report.kind.watch().earlier(&reader(apis, clock), report).await?, report.resource());
    let ended = operations.iter().rev().filter(|operation| operation.ended().is_some());
    Ok(ended.map(|operation| Outline::of(&Report::of(&resource, operation, clock.now()))).collect())
}

/// Every account and region in which the deployment of `report` failed. It returns `None` if AWS no longer shows them.
pub async fn failed_places(apis: &dyn Apis, report: &Report) -> Read<Option<BTreeSet<Place>>> {
    failed_places::read(&reader(apis, &SystemClock(0)), report).await
}

/// A stack set's present `StackInstancesGroup`, and whether its parameter overrides could be read. It returns `None`
/// if there is no such stack set.
pub async fn instance_groups(
    apis: &dyn Apis,
    set: &str,
    clock: &dyn Clock,
) -> Read<Option<(Vec<InstanceGroup>, bool)>> {
    stack_set::instance_groups(&reader(apis, clock), set).await
}
