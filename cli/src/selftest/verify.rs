//! Checks each sample's verdict in process and through the service, and then its signal.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use deploywatch_aws::Connection;
use deploywatch_core::waiter::{Answer, Ask};
use deploywatch_core::{Exit, Report, State, Time, prose};
use deploywatch_engine::records::STREAM_LAG;
use deploywatch_install::Site;
use deploywatch_install::samples::{FAILING_REASON, FAILING_RESOURCE, Subscription};
use futures::FutureExt;

use crate::checks::{Check, Health, advice, check};
use crate::links::{self, Broken, Link};

/// How long a sample may take to deploy.
const DEPLOY_TIME: Duration = Duration::from_secs(600);
/// How long after the verdict in process the service may take. Without an event, its looks can be two minutes apart.
const SERVICE_TIME: Duration = Duration::from_secs(150);
/// A signal that comes this long after the service's verdict was sent by the sweep, and not from the table's stream. The
/// verdict itself takes a few seconds to reach this process.
const SWEPT_AFTER: Duration = STREAM_LAG.saturating_sub(Duration::from_secs(5));
const REPORT_IT: &str = "If your account's policies do not explain it, run selftest with --report and file a bug";

#[derive(Clone, Copy)]
pub enum Expected {
    Success,
    /// A failure whose first cause is the resource inside the nested stack.
    NestedFailure,
}

pub struct Sample {
    pub name: &'static str,
    pub expected: Expected,
    pub ask: Ask,
}

/// The way through the service.
#[derive(Clone, Copy)]
pub struct Route<'a> {
    pub site: &'a Site,
    pub service: &'a Connection,
    pub subscription: &'a Subscription,
}

/// What the subscription has received.
#[derive(Default)]
struct Received {
    /// Each signal by its id, with the time at which it first arrived.
    signals: BTreeMap<String, (Report, Time)>,
    /// Why the queue could not be read, if the last attempt failed.
    error: Option<String>,
}

impl Expected {
    /// Checks a report that arrived at `arrived`. A signal has no `exit`.
    fn check(self, name: &str, report: &Report, exit: Option<Exit>, arrived: Time) -> Check {
        let state = match self {
            Self::Success => State::Succeeded,
            Self::NestedFailure => State::Failed,
        };
        let is_right = report.state == state
            && exit.is_none_or(|exit| state.failure_exit().map_or(exit.is_pass(), |failure| exit == failure));
        let checked = match (self, report.details.causes.first()) {
            (Self::Success, None) if is_right => check(name, Ok("succeeded".into()), ""),
            (Self::NestedFailure, Some(cause)) if is_right && cause.place == FAILING_RESOURCE => {
                check(name, Ok(format!("failed at {FAILING_RESOURCE}")), "")
            }
            // The emulator ministack copies the inner resource's reason to the parent's event, and does not say which
            // stack is nested. AWS's event has a reason of its own, so a cause that stops there still fails this check.
            (Self::NestedFailure, Some(cause)) if is_right && cause.message.starts_with(FAILING_REASON) => advice(
                name,
                Err(format!("failed at {} for the right reason, but no event names the nested stack", cause.place)),
                "Nothing, on an emulator. On AWS, run selftest with --report and file a bug",
            ),
            _ => {
                return check(
                    name,
                    Err(format!("this is not the right verdict: {}", prose::sentence(report))),
                    REPORT_IT,
                );
            }
        };
        // `as_secs_f64` is not used, because it turns 1,390 milliseconds into 1.3900000000000001 in the JSON.
        let lag_seconds = report.settled_at.map(|settled| arrived.since(settled).as_millis() as f64 / 1000.0);
        Check { lag_seconds, ..checked }
    }
}

pub async fn all(own: &Connection, route: Option<Route<'_>>, samples: Vec<Sample>) -> Vec<Check> {
    let received = RefCell::default();
    let checks = futures::future::join_all(samples.iter().map(|sample| one(own, route, sample, &received)));
    tokio::select! {
        checks = checks => checks.into_iter().flatten().collect(),
        never = receive(route, &received) => never,
    }
}

async fn receive<T>(route: Option<Route<'_>>, received: &RefCell<Received>) -> T {
    let Some(route) = route else { return std::future::pending().await };
    loop {
        let result = route.subscription.receive().await;
        received.borrow_mut().error = result.as_ref().err().map(ToString::to_string);
        let Ok(reports) = result else {
            tokio::time::sleep(Duration::from_secs(1)).await;
            continue;
        };
        for report in reports {
            received.borrow_mut().signals.entry(report.signal_id.clone()).or_insert((report, route.service.now()));
        }
    }
}

async fn one(own: &Connection, route: Option<Route<'_>>, sample: &Sample, received: &RefCell<Received>) -> Vec<Check> {
    let ask = Ask { deadline: Some(own.now() + DEPLOY_TIME), ..sample.ask.clone() };
    let named = |part: &str| format!("{}, {part}", sample.name);
    let judge = |part: &str, (Answer { exit, report }, arrived): &(Answer, Time)| {
        sample.expected.check(&named(part), report, Some(*exit), *arrived)
    };
    let registration = Connection::registration(ask);
    let in_process = async { (own.client.wait(&registration, &|_| {}).await, own.now()) }.shared();
    let Some(route) = route else { return vec![judge("in process", &in_process.await)] };

    let give_up = in_process.clone().then(|_| tokio::time::sleep(SERVICE_TIME));
    let through_service = async {
        let answer = match links::answer(route.service, &registration, give_up).await {
            Ok(answer) => (answer, own.now()),
            Err(broken) => return vec![broken.check(&named("service"), route.site).await],
        };
        let verdict = judge("service", &answer);
        if verdict.status == Health::Failed {
            return vec![verdict];
        }
        let signal = match signal(route, &sample.ask, &answer.0.report.signal_id, received).await {
            Ok((report, arrived)) => {
                warn_if_swept(sample.expected.check(&named("signal"), &report, None, arrived), arrived.since(answer.1))
            }
            Err(broken) => broken.check(&named("signal"), route.site).await,
        };
        vec![verdict, signal]
    };
    let (in_process, others) = tokio::join!(in_process, through_service);
    [judge("in process", &in_process)].into_iter().chain(others).collect()
}

/// Turns the passed check of a signal that came `delay` after its verdict into a warning, if the stream did not deliver it.
fn warn_if_swept(checked: Check, delay: Duration) -> Check {
    if checked.status != Health::Ok || delay < SWEPT_AFTER {
        return checked;
    }
    let problem = format!("{}, but the sweep delivered it, and not the table's stream", checked.detail);
    let remedy = "A new trigger can take minutes to begin reading the stream. Run selftest again";
    Check { lag_seconds: checked.lag_seconds, ..advice(&checked.name, Err(problem), remedy) }
}

/// Waits until a signal has reached the subscription, and every other channel has accepted it too.
async fn signal(route: Route<'_>, ask: &Ask, id: &str, received: &RefCell<Received>) -> Result<(Report, Time), Broken> {
    let (table, start) = (&route.service.client.table, tokio::time::Instant::now());
    let unreachable = |problem: String| Broken { link: Link::ClientToService, problem };
    loop {
        let entry = table.signal(&ask.resource, id).await.map_err(|error| unreachable(error.to_string()))?;
        if let Some(broken) = entry.as_ref().and_then(links::refusal) {
            return Err(broken);
        }
        let is_delivered = entry.as_ref().is_some_and(|entry| entry.channels.is_empty());
        if let Some(signal) = received.borrow().signals.get(id).filter(|_| is_delivered) {
            return Ok(signal.clone());
        }
        if start.elapsed() > links::SIGNAL_TIME {
            return Err(received.borrow().error.clone().map_or_else(|| links::delay(entry.as_ref()), unreachable));
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
}

#[cfg(test)]
mod tests {
    use deploywatch_core::kinds::Target;
    use deploywatch_core::{Cause, Kind, Place};

    use super::*;

    #[test]
    fn only_the_expected_verdict_and_cause_pass() {
        let resource = Target::parse(Kind::Stack, "app").unwrap().at(Place::unknown());
        let status = |expected: Expected, state: State, cause: &[(&str, &str)], exit: Exit| {
            let mut report = Report::without_operation(&resource, state, "", Time::EPOCH);
            report.details.causes = cause.iter().map(|(place, message)| Cause::new(place, None, message)).collect();
            expected.check("", &report, Some(exit), Time::EPOCH).status
        };
        let (success, failure) = (Expected::Success, Expected::NestedFailure);
        assert_eq!(status(success, State::Succeeded, &[], Exit::Success), Health::Ok);
        assert_eq!(status(success, State::Succeeded, &[], Exit::CannotObserve), Health::Failed);
        assert_eq!(status(success, State::InProgress, &[], Exit::Unsettled), Health::Failed);
        assert_eq!(status(failure, State::Succeeded, &[], Exit::Success), Health::Failed);
        assert_eq!(status(failure, State::Failed, &[(FAILING_RESOURCE, FAILING_REASON)], Exit::Failed), Health::Ok);
        assert_eq!(status(failure, State::Failed, &[("Nested", FAILING_REASON)], Exit::Failed), Health::Warning);
        assert_eq!(
            status(failure, State::Failed, &[("Nested", "Embedded stack failed")], Exit::Failed),
            Health::Failed
        );
    }

    #[test]
    fn a_signal_that_the_sweep_delivered_draws_a_warning() {
        let status = |seconds| warn_if_swept(check("", Ok(String::new()), ""), Duration::from_secs(seconds)).status;
        assert_eq!([2, 30, 90].map(status), [Health::Ok, Health::Warning, Health::Warning]);
    }

    #[test]
    fn a_lag_is_written_without_rounding_noise() {
        let resource = Target::parse(Kind::Stack, "app").unwrap().at(Place::unknown());
        let mut report = Report::without_operation(&resource, State::Succeeded, "", Time::EPOCH);
        report.settled_at = Some(Time::EPOCH);
        for (millis, written) in [(1390, "1.39"), (1368, "1.368")] {
            let checked = Expected::Success.check("", &report, None, Time::from_millis(millis));
            assert_eq!(serde_json::to_string(&checked.lag_seconds).unwrap(), written);
        }
    }
}
