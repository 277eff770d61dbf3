//! Many deployments at once, large ones, and the service at rest: the verdicts stay right, and the calls, the lag and
//! the cost stay within their targets. All of it is in virtual time, so the figures repeat exactly.

use deploywatch_core::Place;
use deploywatch_engine::Client;
use deploywatch_simulation::chaos::run_on_every_core;
use deploywatch_simulation::workloads::{self, Selector, alone, crowd};
use deploywatch_simulation::world::{account, envelope};
use serde_json::json;

use crate::common::*;

/// Waits for every question in one engine, as the CLI does. It returns each answer with its time.
async fn wait_for_all(stage: &Arc<Stage>, asks: Vec<Ask>) -> Vec<(Answer, Time)> {
    let client = deploywatch_engine::in_process(Arc::new(stage.connector()), Arc::new(stage.clock));
    let wait = |(ask, number): (Ask, u32)| {
        let (client, clock) = (Client { pause: Duration::from_millis(100), ..client.clone() }, stage.clock);
        tokio::spawn(async move {
            (client.wait(&Registration { id: format!("w{number}"), ask }, &|_| {}).await, clock.now())
        })
    };
    let mut answers = Vec::new();
    for waiting in asks.into_iter().zip(0..).map(wait).collect::<Vec<_>>() {
        answers.push(waiting.await.unwrap());
    }
    answers
}

fn asks(deploys: &[Deploy]) -> Vec<Ask> {
    deploys.iter().map(|deploy| Ask::new(deploy.resource.clone())).collect()
}

/// The mean lag and the calls of one wait for all the deploys.
async fn lag_and_calls(stage: &Arc<Stage>, deploys: Vec<Deploy>) -> (f64, usize) {
    let deploys: Vec<Deploy> = deploys.into_iter().map(|deploy| stage.add(0, deploy)).collect();
    let mut lag = 0.0;
    for (deploy, (answer, known)) in deploys.iter().zip(wait_for_all(stage, asks(&deploys)).await) {
        assert!(answer.report.state == deploy.truth() && deploy.is_over(known), "{answer:?}");
        lag += known.since(deploy.ended()).as_secs_f64();
    }
    (lag / deploys.len() as f64, stage.calls.lock().unwrap().len())
}

#[tokio::test(start_paused = true)]
async fn two_hundred_stacks_share_one_listing() {
    let (lag, calls) = lag_and_calls(&Stage::open(), crowd(Kind::Stack, 200, 10, 300)).await;
    assert!(lag < 2.5 && calls < 830, "{lag} s, {calls} calls");
}

#[tokio::test(start_paused = true)]
async fn throttling_at_the_start_hardly_slows_a_crowd() {
    let (fault_free, _) = lag_and_calls(&Stage::open(), crowd(Kind::Stack, 50, 10, 0)).await;
    let stage = Stage::open();
    stage.fail("DescribeStackEvents", Fault::Throttled, stage.clock.now() + Duration::from_millis(50));
    let (throttled, _) = lag_and_calls(&stage, crowd(Kind::Stack, 50, 10, 0)).await;
    assert!(throttled < fault_free * 1.2, "{throttled} s against {fault_free} s");
}

#[tokio::test(start_paused = true)]
async fn a_throttled_listing_hardly_slows_a_crowd() {
    let (fault_free, _) = lag_and_calls(&Stage::open(), crowd(Kind::Stack, 100, 10, 150)).await;
    let stage = Stage::open();
    let throttle = async {
        stage.clock.until(at(60)).await;
        stage.fail("ListStacks", Fault::Throttled, at(63));
    };
    let ((throttled, _), ()) = tokio::join!(lag_and_calls(&stage, crowd(Kind::Stack, 100, 10, 150)), throttle);
    assert!(fault_free < throttled && throttled < fault_free * 1.2, "{throttled} s against {fault_free} s");
}

#[tokio::test(start_paused = true)]
async fn a_crowd_that_may_not_list_reads_each_resource() {
    let stage = Stage::open();
    stage.fail("ListStacks", Fault::Refused, Time::MAX);
    let (lag, _) = lag_and_calls(&stage, crowd(Kind::Stack, 20, 30, 60)).await;
    let listings = stage.calls.lock().unwrap().iter().filter(|api| **api == "ListStacks").count();
    assert!(lag < 3.0 && listings == 1, "{lag} s, {listings} listings");
}

#[tokio::test(start_paused = true)]
async fn a_crowd_notices_an_end_that_the_next_operation_hides() {
    for kind in [Kind::Stack, Kind::Pack] {
        let stage = Stage::open();
        let mut deploys: Vec<Deploy> = crowd(kind, 40, 200, 0).into_iter().map(|deploy| stage.add(0, deploy)).collect();
        let create = stage.add(-500, Deploy::of(kind, "busy"));
        let first = stage.add(0, create.then(Verb::Update).lasting(50));
        stage.add(50, first.then(Verb::Update).lasting(500));
        deploys.push(first);
        let (Answer { report, .. }, known) = wait_for_all(&stage, asks(&deploys)).await.pop().unwrap();
        let state = if kind == Kind::Stack { State::Succeeded } else { State::Superseded };
        assert_eq!((report.state, report.started_at), (state, Some(at(0))));
        assert!(known < at(55), "{known}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_timeout_in_a_crowd_reports_the_present_progress() {
    let stage = Stage::open();
    let deploys: Vec<Deploy> = crowd(Kind::Stack, 100, 100, 0).into_iter().map(|deploy| stage.add(0, deploy)).collect();
    let mut asks = asks(&deploys);
    asks[99].deadline = Some(at(60));
    let (answer, known) = wait_for_all(&stage, asks).await.pop().unwrap();
    assert_eq!((answer.exit, answer.report.details.targets.unwrap().succeeded), (Exit::Unsettled, 3));
    assert!(known < at(61), "{known}");
}

#[test]
fn crowds_get_their_true_verdicts_despite_faults() {
    let mut listed = 0;
    run_on_every_core(0..8, workloads::crowd_with_faults, |seed, figures| {
        assert!(figures.unanswered <= 9, "{} waits of seed {seed} ended without a verdict", figures.unanswered);
        listed += u32::from((figures.calls as usize) < 20 * figures.lags.len());
    });
    assert!(listed >= 4, "only {listed} crowds seem to have shared a listing");
}

#[test]
fn lasting_throttling_leaves_half_of_the_quota_to_others() {
    let figures = workloads::throttled_thousand();
    assert!(figures.busiest_rate <= 2.5, "{} calls a second", figures.busiest_rate);
}

#[test]
fn a_pack_is_known_from_the_events_of_its_stack() {
    for failures in [0, 1] {
        let figures = alone(Deploy { depth: 1, ..Deploy::of(Kind::Pack, "app").lasting(600).failing(failures) }, 1);
        assert!(figures.worst_lag() < 1.0 && figures.calls <= 32, "{:?} s, {} calls", figures.lags, figures.calls);
    }
}

#[test]
fn a_deployment_without_a_waiter_is_cheap_and_is_signalled_within_15_seconds() {
    for (kind, seconds) in [Kind::Pack, Kind::Request].into_iter().flat_map(|kind| [595, 600].map(|s| (kind, s))) {
        let figures = alone(Deploy::of(kind, "app").lasting(seconds), 0);
        // The cost of 1,000, in whole cents. The random length of each simulated call moves it by tenths of a cent.
        let cents = (figures.dollars() * 100_000.0).round();
        assert!(figures.worst_lag() < 15.0 && cents <= 40.0, "{kind}: {:?} s, {cents} cents", figures.lags);
    }
}

#[test]
fn a_rollout_is_polled_less_long_before_its_usual_end() {
    let (first, usual) =
        (alone(Deploy::of(Kind::OrgPack, "app").lasting(600), 1), workloads::usual_length(Kind::OrgPack));
    assert!(first.calls <= 240 && usual.calls <= 150, "{} and {} calls", first.calls, usual.calls);
    assert!(first.worst_lag().max(usual.worst_lag()) < 5.0);
}

#[test]
fn a_large_stack_set_is_read_in_one_pass_if_aws_gives_its_total() {
    let [with_total, without] = [true, false].map(|has_total| workloads::large_stack_set(10, has_total));
    assert!(with_total.calls <= 155 && without.calls <= 230, "{} and {} calls", with_total.calls, without.calls);
    assert!(with_total.worst_lag().max(without.worst_lag()) < 9.0);
}

#[tokio::test(start_paused = true)]
async fn a_large_stack_set_gets_the_same_report_from_one_pass_as_from_two() {
    let mut reports = Vec::new();
    for variant in [0, 16] {
        let stage = Stage::open();
        let deploy = Deploy { size: 1500, variant, ..Deploy::of(Kind::StackSet, "app").failing(120) };
        let answer = stage.wait(Ask::new(stage.add(-100, deploy).resource).at_once()).await;
        let pages = stage.calls.lock().unwrap().iter().filter(|api| **api == "ListStackSetOperationResults").count();
        assert_eq!((answer.exit, pages), (Exit::PartiallyFailed, if variant == 0 { 15 } else { 5 }));
        reports.push(answer.report.details);
    }
    assert_eq!(reports[0], reports[1]);
}

#[tokio::test(start_paused = true)]
async fn status_counts_a_large_operation_that_a_wait_counts_later() {
    let (stage, deploy) = Stage::with(-300, Deploy { size: 2000, ..Deploy::of(Kind::StackSet, "app").lasting(600) });
    let ask = Ask::new(deploy.resource);
    assert_eq!(stage.wait(ask.clone().at_once()).await.report.details.targets.unwrap().succeeded, 1000);
    let timed_out = stage.wait(Ask { deadline: Some(at(30)), ..ask }).await;
    assert_eq!(timed_out.report.details.targets.unwrap().succeeded, 1100);
}

#[test]
fn each_page_of_a_large_rollback_is_read_once() {
    let (figures, pages) = workloads::large_rollback();
    // Each of the minute's looks reads the newest page again.
    assert!(pages == 20 && figures.calls <= 20 + 25, "{} calls for {pages} pages", figures.calls);
}

#[test]
fn a_new_stack_is_known_as_soon_as_an_update() {
    for (selector, seconds) in [(Selector::Run, 3), (Selector::Run, 30), (Selector::Since, 30)] {
        let [create, update] =
            [Verb::Create, Verb::Update].map(|verb| workloads::selected(selector, verb, seconds).worst_lag());
        assert!(create < update + 0.5, "{selector:?}, {seconds} s: {create} s against {update} s");
    }
}

#[test]
fn a_killed_look_is_made_again_by_the_next_sweep_at_the_latest() {
    let figures = workloads::killed_probe();
    assert!(figures.lags.iter().all(|lag| (45.0..61.0).contains(lag)), "{:?}", figures.lags);
}

#[tokio::test(start_paused = true)]
async fn a_member_is_listed_every_five_minutes_until_its_heartbeats_stop() {
    let service = Service::start(Faults::default(), fastrand::Rng::with_seed(0));
    let member = Place::new(&account(7), "eu-west-1").unwrap();
    let heartbeat = envelope(&member, at(30), "aws.events", "Scheduled Event", &[], &json!({}));
    service.post(heartbeat.to_string(), Duration::from_secs(30));
    for (name, began) in [("first", 100), ("second", 400), ("third", 700)] {
        service.begin(Deploy { began: at(began), ..Deploy::at(&member, Kind::Pack, name).silent() });
    }
    service.clock.until(at(0) + pace::HEARTBEAT * 3).await;
    let signal =
        |(sent, report): &(Time, deploywatch_core::Report)| (report.target.clone(), sent.since(at(0)).as_secs());
    let signals: Vec<_> = service.trace().topic.iter().map(signal).collect();
    assert_eq!(signals, [("first".into(), 360), ("second".into(), 660)]);
}
