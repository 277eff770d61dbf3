//! The signal `Deployment Slow`, in virtual time.

use deploywatch_core::Usual;
use deploywatch_core::track::SlowAfter;

use crate::behind::{begin, crash, shop};
use crate::common::*;

fn service(slow_after: &str) -> Arc<Service> {
    let service = Service::start(Faults::default(), fastrand::Rng::with_seed(1));
    *service.slow_after.lock().unwrap() = SlowAfter::parse(slow_after).unwrap();
    service
}

async fn signals(service: &Service, until: i64) -> Vec<(Time, Report)> {
    service.clock.until(at(until)).await;
    service.trace().topic.iter().filter(|(_, report)| report.kind == Kind::Stack).cloned().collect()
}

#[tokio::test(start_paused = true)]
async fn a_hang_gets_one_slow_signal_on_time_with_its_findings() {
    let service = service("30m");
    begin(&service, 0, shop(1, 1, 7200));
    let [(when, slow), (_, last)] = &signals(&service, 7500).await[..] else { panic!("two signals were expected") };
    assert!((at(1800)..at(1803)).contains(when), "{when}");
    assert_eq!((slow.state, slow.slow.as_deref()), (State::InProgress, Some("it has run for over 30m")));
    assert_eq!((&slow.signal_id, &slow.details.findings[0].message), (&format!("{}:slow", last.id), &crash()));
    assert_eq!((last.state, &last.slow, &last.details.causes[0].message), (State::Failed, &None, &crash()));
}

#[tokio::test(start_paused = true)]
async fn there_is_none_by_default() {
    let service = service("");
    begin(&service, 0, shop(1, 1, 7200));
    assert_eq!(signals(&service, 7500).await.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_deployment_far_past_the_usual_is_slow() {
    let service = service("usual");
    let created = begin(&service, 0, Deploy::of(Kind::Stack, "shop").lasting(900));
    for (second, seconds) in [(1000, 200), (2000, 240), (3000, 900), (4000, 600), (5000, 3000)] {
        begin(&service, second, created.then(Verb::Update).lasting(seconds));
    }
    // The third update has too few before it, and the fourth is under three times the median.
    let slow: Vec<_> = signals(&service, 8200).await.into_iter().filter(|(_, report)| report.slow.is_some()).collect();
    let [(when, report)] = &slow[..] else { panic!("{slow:?}") };
    assert_eq!((report.started_at, report.details.usual), (Some(at(5000)), Some(Usual { seconds: 600, successes: 4 })));
    assert!((at(6800)..at(6803)).contains(when), "{when}");
}
