//! `doctor`: checks the setup, and gives a remedy for each problem.

mod organization;
mod service;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use deploywatch_aws::{Connection, Route};
use deploywatch_core::kinds::{Need, stack};
use deploywatch_core::{Fault, Kind, Place, ReadError};
use deploywatch_engine::ApiProvider;
use deploywatch_install::Site;

pub use self::service::delivery;
use crate::args::Global;
use crate::args::service::Doctor;
use crate::checks::{self, Check, advice, check};
use crate::stop::Stop;
use crate::{connect, leftovers, links};

pub async fn doctor(global: &Global, args: &Doctor) -> Result<u8, Stop> {
    if args.organization && global.service().is_none() {
        return Err("doctor --organization needs a service: give --service, or set DEPLOYWATCH_SERVICE".into());
    }
    Ok(checks::deliver(&examine(global, args).await, global.json))
}

async fn examine(global: &Global, args: &Doctor) -> Vec<Check> {
    let session = match connect::session(global, &[]).await {
        Ok(session) => session,
        Err(stop) => {
            return vec![check("region", Err(stop.to_string()), "Set AWS_REGION, or a region in the profile")];
        }
    };
    let mut checks = vec![check("region", Ok(session.region().unwrap_or_default().into()), "")];
    let route = Route { member_role: global.member_role.as_deref(), ..Route::default() };
    let own = Connection::open(session.clone(), route, Duration::from_secs(3)).await;
    let identity = own.as_ref().map(|own| own.identity.arn.clone()).map_err(ToString::to_string);
    let remedy = match &identity {
        Err(problem) if problem.contains("UnknownIssuer") => {
            "Set AWS_CA_BUNDLE to the certificate of your network's authority"
        }
        _ => "Give --profile, run `aws sso login`, or set the AWS key variables",
    };
    checks.push(check("credentials", identity, remedy));
    let Ok(own) = own.map(Arc::new) else { return checks };

    let place = Place { account: global.account.clone().unwrap_or(own.home.account.clone()), ..own.home.clone() };
    let apis = own.accounts.apis(&place);
    for (kind, failures) in Kind::ALL
        .into_iter()
        .zip(futures::future::join_all(Kind::ALL.map(|kind| kind.watch().check_access(&*apis, &place))).await)
    {
        checks.push(reads(kind.as_str(), kind.spec().doctor, &failures, global.service().is_some()));
    }
    let failures = stack::check_access_to_children(&*apis).await;
    checks.push(reads("a stack's children", Need::Optional, &failures, global.service().is_some()));
    let site = Site { session: session.clone(), place: own.home.clone(), name: String::new() };
    for left in leftovers::find(&site, &own).await {
        checks.push(advice(
            "leftovers",
            Err(left.to_string()),
            "Run `deploywatch selftest`, which offers to remove them",
        ));
    }
    if global.service().is_some() {
        match connect::open(global, session, links::ANSWER_TIME).await {
            Ok(connection) => checks.extend(service::examine(&connection, place, args).await),
            Err(stop) => {
                checks.push(check(
                    "service",
                    Err(stop.to_string()),
                    "Check the stack's name and region, and attach its WaitPolicyArn",
                ));
            }
        }
    }
    checks
}

fn reads(name: &str, need: Need, failures: &[ReadError], has_service: bool) -> Check {
    let Some(first) = failures.first() else { return check(name, Ok("can be read".into()), "") };
    let actions: BTreeSet<&str> = failures.iter().flat_map(|failure| failure.action.split(", ")).collect();
    let remedy = match first.fault {
        Fault::OrganizationDenied => "Use the management account or the delegated administrator that deploys it".into(),
        Fault::Refused if has_service => {
            "Nothing is needed if you wait through the service, because it reads with its own role".into()
        }
        Fault::Refused if first.is_denial() => format!("Allow {}", Vec::from_iter(actions).join(", ")),
        Fault::Refused => "AWS's message says why. The service may not be offered in this region".into(),
        Fault::Throttled | Fault::Transient => "Try again, and check the network".into(),
    };
    let harmless = has_service || first.fault == Fault::OrganizationDenied || need == Need::Optional;
    (if harmless { advice } else { check })(name, Err(first.to_string()), &remedy)
}
