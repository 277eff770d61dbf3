//! `selftest`: deploys throwaway resources whose verdicts are known, and checks what deploywatch says of them.

mod report;
mod verify;

use deploywatch_aws::Connection;
use deploywatch_core::Exit;
use deploywatch_core::prose::Tone;
use deploywatch_install::Site;
use deploywatch_install::samples::{Samples, Subscription};
use deploywatch_install::stacks::Stack;
use nix::sys::signal::Signal;

use self::report::BugReport;
use self::verify::{Expected, Route, Sample};
use crate::args::Global;
use crate::args::service::Selftest;
use crate::checks::{self, Check, Health, advice, check};
use crate::confirm::confirm;
use crate::signals::{self, Signals};
use crate::stop::Stop;
use crate::{connect, doctor, leftovers, links, output};

const ALLOW: &str = "Allow the action that is named, or run selftest with other credentials";

/// The service under test.
struct Service {
    connection: Connection,
    stack: Stack,
    topic: String,
}

pub async fn selftest(global: &Global, args: &Selftest) -> Result<u8, Stop> {
    let (site, own) = connect::to_site(global).await?;
    let service = if args.no_service { None } else { Some(find_service(&site).await?) };
    let mut samples = Samples::new(&site, &own);
    announce(&site, &samples, service.as_ref());
    // Nobody looks at the list under --yes, and another pipeline's test may be running.
    let (kept, removed): (Vec<_>, Vec<_>) =
        leftovers::find(&site, &own).await.into_iter().partition(|left| args.yes && left.may_be_in_use());
    removed.iter().for_each(|left| output::note(Tone::Warning, &format!("It also removes {left}.")));
    kept.iter().for_each(|left| {
        output::note(
            Tone::Warning,
            &format!("It keeps {left}. That test may still be running. Without --yes, selftest offers to remove them."),
        )
    });
    if !confirm("Run the test?", args.yes, global.json)? {
        return Ok(Exit::Cancelled.code());
    }
    let report = args.report.as_deref().map(BugReport::start).transpose()?;
    let mut signals = Signals::catch();

    // Making things is not cancelled by an interrupt. A call that was cancelled halfway could still take effect after
    // the clean-up had looked for its resource.
    let mut checks = Vec::new();
    if let Err(error) = samples.bucket().await {
        checks.push(check("bucket", Err(format!("it cannot be created: {error}")), ALLOW));
    }
    let route = match &service {
        Some(service) => connect_to(service, &site, &mut samples, &mut checks).await,
        None => None,
    };
    let deployed = deploy(&mut samples, &mut checks).await;
    output::note(Tone::Plain, "Waiting for the verdicts.");
    let route = route.as_ref().map(|(service, subscription)| Route { site: &site, service, subscription });
    let mut interrupt = tokio::select! {
        biased;
        signal = signals.next() => Some(signal),
        verified = verify::all(&own, route, deployed) => {
            checks.extend(verified);
            None
        }
    };
    if interrupt.is_some() {
        checks.push(check("verdicts", Err("the test was interrupted".into()), "Run selftest again"));
    }
    checks.push(clean_up(&samples, &mut signals, &mut interrupt).await);
    for left in &removed {
        if interrupt.is_none() {
            tokio::select! {
                signal = signals.next() => interrupt = Some(signal),
                result = left.remove() => checks.push(advice("leftovers", result, "Delete these by hand")),
            }
        }
    }

    let code = checks::deliver(&checks, global.json);
    report.map(|report| report.save(&site, &checks)).transpose()?;
    Ok(interrupt.map_or(code, signals::exit_code))
}

async fn find_service(site: &Site) -> Result<Service, Stop> {
    let with_topic = |stack: Stack| Some((stack.outputs.get("SignalTopic")?.clone(), stack));
    let (topic, stack) = site.stack().await?.and_then(with_topic).ok_or_else(|| {
        let Site { name, place, .. } = site;
        format!(
            "there is no service {name} in {} {}: run `deploywatch service deploy`, or give --no-service",
            place.account, place.region
        )
    })?;
    let route = deploywatch_aws::Route { service: Some(&site.name), ..Default::default() };
    let connection = Connection::open(site.session.clone(), route, connect::RETRY_FOR).await?;
    Ok(Service { connection, stack, topic })
}

fn announce(site: &Site, samples: &Samples, service: Option<&Service>) {
    let (place, name) = (&site.place, &samples.name);
    let mut lines = vec![
        format!(
            "In account {}, region {}, this creates and then removes, under the name {name}:",
            place.account, place.region
        ),
        "  a stack that succeeds".into(),
        "  a stack that fails inside a nested stack, and a bucket for the nested template".into(),
        "  an empty log group, through Cloud Control".into(),
    ];
    if service.is_some() {
        lines.push(format!("  a queue that is subscribed to the signals of the service {}", site.name));
        lines.push("The service's other subscribers get these signals too, including the failure.".into());
    }
    lines.iter().for_each(|line| output::note(Tone::Plain, line));
}

/// Checks that the service answers and can deliver, and subscribes to its signals. Returns `None` if any of that fails.
async fn connect_to<'a>(
    service: &'a Service,
    site: &Site,
    samples: &mut Samples,
    checks: &mut Vec<Check>,
) -> Option<(&'a Connection, Subscription)> {
    if let Err(broken) = links::round_trip(&service.connection, site.place.clone()).await {
        checks.push(broken.check("service", site).await);
        return None;
    }
    // The sweep hides a trigger that is off, and EventBridge a bus that is missing.
    checks.extend(doctor::delivery(site, &service.stack).await.into_iter().filter(|check| check.status != Health::Ok));
    if checks.iter().any(|check| check.status == Health::Failed) {
        return None;
    }
    let subscribed = samples.subscribe(&service.topic).await;
    let subscription = subscribed.map_err(|error| checks.push(check("subscription", Err(error.to_string()), ALLOW)));
    Some((&service.connection, subscription.ok()?))
}

async fn deploy(samples: &mut Samples, checks: &mut Vec<Check>) -> Vec<Sample> {
    let started = [
        ("failing stack", Expected::NestedFailure, samples.failing_stack().await),
        ("good stack", Expected::Success, samples.good_stack().await),
        ("log group", Expected::Success, samples.log_group().await),
    ];
    let mut deployed = Vec::new();
    for (name, expected, ask) in started {
        match ask {
            Ok(ask) => deployed.push(Sample { name, expected, ask }),
            Err(error) => checks.push(check(name, Err(format!("it cannot be created: {error}")), ALLOW)),
        }
    }
    deployed
}

/// Removes the samples. The first interrupt is only noted, so that it leaves nothing behind. A second one ends this.
async fn clean_up(samples: &Samples, signals: &mut Signals, interrupt: &mut Option<Signal>) -> Check {
    output::note(Tone::Plain, "Removing what the test made.");
    let second_interrupt = async {
        while interrupt.replace(signals.next().await).is_none() {
            output::note(Tone::Warning, "Still removing what the test made. Interrupt again to leave it behind.");
        }
    };
    let left = tokio::select! {
        left = samples.remove() => left,
        () = second_interrupt => samples.inventory().into_iter().map(|thing| format!("{thing} may be left")).collect(),
    };
    let result = if left.is_empty() { Ok("everything is removed".into()) } else { Err(left.join("; ")) };
    check("clean-up", result, "Delete these by hand")
}
