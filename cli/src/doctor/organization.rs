//! `doctor --organization`: whether each watched account and region is connected to the service.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use deploywatch_aws::{Accounts, Connection};
use deploywatch_core::{Place, Time, describe_duration, pace};
use deploywatch_engine::ApiProvider;
use deploywatch_install::Site;
use deploywatch_install::stacks::Stack;
use futures::StreamExt;

use crate::checks::{Check, advice, check};
use crate::links::{self, Link};

/// After this long, a member has missed at least two heartbeats.
const SILENT_AFTER: Duration = pace::HEARTBEAT.saturating_mul(2).saturating_add(Duration::from_secs(300));
/// How many accounts and regions the service is asked about at once.
const AT_ONCE: usize = 32;

pub async fn examine(connection: &Connection, site: &Site, stack: &Stack, regions: &[String]) -> Vec<Check> {
    let heartbeats = match connection.client.table.heartbeats().await {
        Ok(heartbeats) => heartbeats,
        Err(error) => return vec![check("accounts", Err(error.to_string()), "Attach the service's WaitPolicyArn")],
    };
    let (accounts, listing) = accounts(site, stack, &heartbeats).await;
    let regions: BTreeSet<&String> = match regions {
        [] => heartbeats.keys().chain([&site.place]).map(|place| &place.region).collect(),
        given => given.iter().collect(),
    };
    let places = accounts
        .iter()
        .flat_map(|account| regions.iter().map(|region| Place { account: account.clone(), region: (*region).clone() }));
    let examine = |place: Place| examine_place(connection, site, heartbeats.get(&place).copied(), place);
    let checks: Vec<Check> = futures::stream::iter(places).map(examine).buffered(AT_ONCE).collect().await;
    [listing].into_iter().chain(checks).collect()
}

/// The accounts that the service is meant to watch, and a check that says where the list is from.
async fn accounts(site: &Site, stack: &Stack, heartbeats: &BTreeMap<Place, Time>) -> (BTreeSet<String>, Check) {
    let (others, source) = match (stack.parameter("MemberAccounts"), stack.parameter("OrganizationId")) {
        (Some(list), _) => (
            list.split(',').map(|id| id.trim().into()).collect(),
            check("accounts", Ok("from MemberAccounts".into()), ""),
        ),
        (None, Some(organization)) => {
            let apis = Accounts::new(&site.session, &site.place.account, None).apis(&site.place);
            match deploywatch_engine::organization(&*apis).await {
                Ok((active, _)) => (active, check("accounts", Ok(format!("the active ones of {organization}")), "")),
                Err(error) => (
                    heartbeats.keys().map(|place| place.account.clone()).collect(),
                    check(
                        "accounts",
                        Err(format!("an account that has never sent an event cannot be checked: {error}")),
                        "Run this with credentials that may list the organization's accounts",
                    ),
                ),
            }
        }
        (None, None) => (
            BTreeSet::new(),
            advice(
                "accounts",
                Err("the service watches only its own account".into()),
                "Run `deploywatch service deploy --organization ID --regions A,B`",
            ),
        ),
    };
    (others.into_iter().chain([site.place.account.clone()]).collect(), source)
}

async fn examine_place(connection: &Connection, site: &Site, heartbeat: Option<Time>, place: Place) -> Check {
    let name = format!("{} {}", place.account, place.region);
    let events = match heartbeat.map(|last| connection.now().since(last)) {
        Some(age) if age < SILENT_AFTER => Ok("events arrive".to_owned()),
        Some(age) => Err(format!("no event has arrived for {}", describe_duration(age))),
        None => Err("no event has arrived".into()),
    };
    let (is_hub, is_hub_account) = (place == site.place, place.account == site.place.account);
    let role = match links::round_trip(connection, place).await {
        Ok(_) => Ok(if is_hub_account { "the service can read it" } else { "its role can be assumed" }.to_owned()),
        Err(broken) if broken.link == Link::ProbeToAws => {
            Err(format!("the service cannot read it: {}", broken.problem))
        }
        Err(broken) => return broken.check(&name, site).await,
    };
    let detail = [&events, &role].map(|(Ok(part) | Err(part))| part.as_str()).join("; ");
    let remedy = match is_hub {
        true => "Check that the service's scheduled rule is enabled. A new service needs a minute",
        false => "Deploy or update the member template there. A new member stack needs up to 15 minutes",
    };
    check(&name, if events.is_ok() && role.is_ok() { Ok(detail) } else { Err(detail) }, remedy)
}
