//! `doctor`: checks the setup, and gives a remedy for each problem.

use std::time::Duration;

use deploywatch_aws::{Connection, Service};
use deploywatch_core::prose::Tone;
use deploywatch_core::text::count;
use deploywatch_core::{Ask, Exit, Fault, Kind, Place, ReadError, Resource};
use deploywatch_engine::{ApiProvider, Error};
use serde::Serialize;
use serde_json::json;

use crate::args::Global;
use crate::stop::Stop;
use crate::{connect, output};

/// No resource has this name, so reading it tests the permission and finds nothing.
const UNUSED_NAME: &str = "deploywatch-doctor";
const SERVICE_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Health {
    Ok,
    Warning,
    Failed,
}

#[derive(Serialize)]
struct Check {
    name: String,
    status: Health,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<String>,
}

fn check(name: &str, result: Result<String, String>, remedy: &str) -> Check {
    let (status, remedy) = if result.is_ok() { (Health::Ok, None) } else { (Health::Failed, Some(remedy.into())) };
    Check { name: name.into(), status, detail: result.unwrap_or_else(|problem| problem), remedy }
}

pub async fn doctor(global: &Global) -> Result<u8, Stop> {
    let checks = examine(global).await;
    let healthy = checks.iter().all(|check| check.status != Health::Failed);
    if global.json {
        output::json(&json!({"schema_version": 1, "healthy": healthy, "checks": checks}));
    } else {
        let lines = checks.iter().flat_map(|Check { name, status, detail, remedy }| {
            let (tone, mark) = match status {
                Health::Ok => (Tone::Good, '✓'),
                Health::Warning => (Tone::Warning, '!'),
                Health::Failed => (Tone::Bad, '✗'),
            };
            [(tone, format!("{mark} {name:13} {detail}"))]
                .into_iter()
                .chain(remedy.iter().map(|remedy| (Tone::Plain, format!("{:16}Next: {remedy}", ""))))
        });
        output::lines(&lines.collect::<Vec<_>>());
    }
    Ok(u8::from(!healthy))
}

async fn examine(global: &Global) -> Vec<Check> {
    let session = match connect::session(global, &[]).await {
        Ok(session) => session,
        Err(Stop::Usage(problem) | Stop::CannotObserve(problem)) => {
            return vec![check("region", Err(problem), "Set AWS_REGION, or a region in the profile")];
        }
    };
    let mut checks = vec![check("region", Ok(session.region().unwrap_or_default().into()), "")];
    let own = Connection::open(session.clone(), None, global.member_role.as_deref(), Duration::from_secs(3)).await;
    let identity = own.as_ref().map(|own| own.identity.arn.clone()).map_err(ToString::to_string);
    checks.push(check("credentials", identity, "Give --profile, run `aws sso login`, or set the AWS key variables"));
    let Ok(own) = own else { return checks };

    let place = Place { account: global.account.clone().unwrap_or(own.home.account.clone()), ..own.home.clone() };
    let apis = own.accounts.apis(&place);
    for (kind, failures) in Kind::ALL
        .into_iter()
        .zip(futures::future::join_all(Kind::ALL.map(|kind| kind.watch().check_access(&*apis, &place))).await)
    {
        checks.push(reads(kind, &failures, global.service().is_some()));
    }
    if global.service().is_some() {
        match connect::open(global, session, SERVICE_TIMEOUT).await {
            Ok(connection) => checks.extend(service(&connection, place).await),
            Err(Stop::Usage(problem) | Stop::CannotObserve(problem)) => {
                checks.push(check(
                    "service",
                    Err(problem),
                    "Check the stack's name and region, and attach its ClientPolicyArn",
                ));
            }
        }
    }
    checks
}

fn reads(kind: Kind, failures: &[ReadError], has_service: bool) -> Check {
    let Some(first) = failures.first() else { return check(kind.as_str(), Ok("can be read".into()), "") };
    let actions: Vec<&str> = failures.iter().map(|failure| failure.action.as_str()).collect();
    let remedy = match first.fault {
        Fault::OrganizationDenied => "Use the management account or the delegated administrator that deploys it".into(),
        Fault::Refused if has_service => {
            "Nothing is needed if you wait through the service, because it reads with its own role".into()
        }
        Fault::Refused => format!("Allow {}", actions.join(" and ")),
        Fault::Throttled | Fault::Transient => "Try again, and check the network".into(),
    };
    let harmless = has_service || first.fault == Fault::OrganizationDenied;
    Check {
        status: if harmless { Health::Warning } else { Health::Failed },
        ..check(kind.as_str(), Err(first.to_string()), &remedy)
    }
}

async fn service(connection: &Connection, place: Place) -> Vec<Check> {
    let start = connection.now();
    let ask = Ask {
        deadline: Some(start + SERVICE_TIMEOUT),
        ..Ask::at_once(Ask::new(Resource { place, kind: Kind::Stack, name: UNUSED_NAME.into() }))
    };
    let answer = connection.client.wait(&Connection::registration(ask), &|_| {}).await;
    let answers = match answer.exit {
        Exit::CannotObserve => Err(answer.report.error.unwrap_or_default()),
        _ => Ok(format!("answered in {:.1} s", connection.now().since(start).as_secs_f64())),
    };
    let mut checks = vec![check(
        "service",
        answers,
        "Read the logs of its ingest and probe functions, and check that their triggers are on",
    )];
    if let Some(service) = &connection.service {
        let dead = match dead_letters(connection, service).await {
            Ok((0, 0)) => Ok("none".into()),
            Ok((letters, signals)) => {
                Err(format!("{} and {} given up on", count(letters, "dead letter"), count(signals, "signal")))
            }
            Err(error) => Err(error.to_string()),
        };
        checks.push(check(
            "dead letters",
            dead,
            "Fix the cause, which the functions' logs give, then run `deploywatch redrive`",
        ));
    }
    checks
}

async fn dead_letters(connection: &Connection, service: &Service) -> Result<(u64, u64), Error> {
    let letters =
        service.queue("inbox-dead").await?.depth().await? + service.queue("timers-dead").await?.depth().await?;
    Ok((letters, connection.client.table.given_up().await?.len() as u64))
}
