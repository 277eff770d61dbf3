//! Evidence that is missing, late or about something else never passes, and never makes a wait endless.

use deploywatch_core::waiter::{MaxFailed, Tolerance};
use deploywatch_core::{Hint, News};
use deploywatch_engine::records::Brief;
use deploywatch_engine::{MemoryStore, Wake};
use deploywatch_simulation::world::home;

use crate::common::*;
use crate::races::{engine, look_when_due};

fn unchanged(deploy: &Deploy) -> Ask {
    Ask { allow_unchanged: true, grace: Duration::from_secs(2), ..since(deploy, 0) }
}

/// A stack set of which three instances failed long ago, and a later operation on three others.
fn with_old_failures(stage: &Stage, second: i64, later: Deploy) -> Deploy {
    let old = stage.add(-900, Deploy::of(Kind::StackSet, "app").failing(3));
    stage.add(second, Deploy { first: 3, untouched: old.instances(at(0), None).items, ..later })
}

#[tokio::test(start_paused = true)]
async fn a_stack_set_whose_instances_are_denied_cannot_be_judged_unchanged() {
    let stage = Stage::open();
    let set = with_old_failures(&stage, -600, Deploy::of(Kind::StackSet, "app"));
    stage.fail("ListStackInstances", Fault::Refused, Time::MAX);
    let answer = stage.wait(unchanged(&set)).await;
    assert!(answer.exit == Exit::CannotObserve && answer.report.error.unwrap().contains("ListStackInstances"));
}

#[tokio::test(start_paused = true)]
async fn old_failures_count_when_the_latest_operation_is_running_or_tolerated() {
    let tolerance = Tolerance { max_failed: Some(MaxFailed::Count(1)), ..Tolerance::default() };
    let set = || Deploy::of(Kind::StackSet, "app");
    for (second, later) in [(-60, set().lasting(120)), (-600, set().failing(1))] {
        let stage = Stage::open();
        let set = with_old_failures(&stage, second, later);
        assert_eq!(
            stage.wait(Ask { tolerance: tolerance.clone(), ..unchanged(&set) }).await.exit,
            Exit::PartiallyFailed
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_request_whose_stack_set_does_not_show_is_no_success() {
    let stage = Stage::open();
    let subject = ("AWS::CloudFormation::StackSet".into(), "network:8d2c".into());
    let request = stage.add(-60, Deploy { subject, ..Deploy::of(Kind::Request, "token") });
    assert_eq!(stage.wait(about(&request)).await.exit, Exit::CannotObserve);
}

#[tokio::test(start_paused = true)]
async fn without_the_log_an_id_cannot_be_observed_and_a_hidden_ending_is_superseded() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::Stack, "app"));
    stage.fail("DescribeStackEvents", Fault::Refused, Time::MAX);
    let ours = stage.add(0, made.then(Verb::Update).lasting(30).failing(1));
    stage.add(30, made.then(Verb::Update).lasting(30));
    assert_eq!(
        stage.wait(Ask { pick: Pick::Operation(ours.operation_id()), ..about(&made) }).await.exit,
        Exit::CannotObserve
    );
    assert_eq!(verdict(&stage.wait(about(&made)).await), (Exit::Cancelled, State::Superseded, Verb::Update));
}

#[tokio::test(start_paused = true)]
async fn a_log_that_fails_for_good_leaves_the_verdict_to_describe_stacks() {
    for fault in [Fault::Transient, Fault::Throttled] {
        let (stage, made) = Stage::with(-600, Deploy::of(Kind::Stack, "app"));
        stage.fail("DescribeStackEvents", fault, Time::MAX);
        stage.add(-1, Deploy { course: Course::Refused("CREATE_COMPLETE"), ..made.then(Verb::Delete).failing(1) });
        let answer = stage.wait(Ask { deadline: Some(at(60)), ..about(&made) }).await;
        assert_eq!(verdict(&answer), (Exit::Failed, State::Failed, Verb::Delete), "{fault:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_stack_shows_its_progress_at_once() {
    let (stage, made) = Stage::with(0, Deploy::of(Kind::Stack, "app").lasting(60));
    let report = stage.wait(Ask { deadline: Some(at(2)), ..since(&made, -60) }).await.report;
    assert_eq!((report.state, report.started_at), (State::InProgress, Some(made.began)));
}

#[tokio::test(start_paused = true)]
async fn the_limit_on_nested_stacks_is_told() {
    let stage = Stage::open();
    let deep = stage.add(-9000, Deploy { depth: 101, ..Deploy::of(Kind::Stack, "app").lasting(600).failing(1) });
    let warnings = stage.wait(about(&deep)).await.report.details.warnings;
    assert!(warnings.iter().any(|warning| warning.text().contains("only 100 are read")), "{warnings:?}");
}

#[tokio::test(start_paused = true)]
async fn a_renewal_lasts_beyond_four_days_and_its_success_is_recorded() {
    let (stage, issued) = Stage::with(-9000, Deploy::of(Kind::Certificate, "app"));
    let renewal = stage.add(0, Deploy { variant: 1, ..issued.then(Verb::Renew).lasting(5 * 86_400) });
    assert!(renewal.lasts > pace::EXPIRY);
    let engine = engine(Arc::new(MemoryStore::default()), stage.clock);
    engine.hint(vec![Hint::new(issued.resource.clone(), News::Moved, at(0), true)]).await;
    look_when_due(&engine, &issued.resource, &stage, Time::MAX).await;
    assert!(stage.clock.now() >= renewal.ended());
    assert_eq!(recorded(&engine).await, [(Verb::Renew, State::Succeeded)]);
}

#[tokio::test(start_paused = true)]
async fn an_organization_packs_failed_delete_is_discovered() {
    let (stage, store) = (Stage::open(), Arc::new(MemoryStore::default()));
    let made = stage.add(-9000, Deploy::of(Kind::OrgPack, "cis"));
    stage.add(70, made.then(Verb::Delete).lasting(20).failing(1));
    let engine = engine(store, stage.clock);
    for second in [0, 60, 120] {
        stage.clock.until(at(second)).await;
        engine.on_wake(&Wake::Discover(home()), &stage.connector()).await.unwrap();
    }
    look_when_due(&engine, &made.resource, &stage, Time::MAX).await;
    assert_eq!(recorded(&engine).await, [(Verb::Delete, State::PartiallyFailed)]);
}

pub async fn recorded(engine: &deploywatch_engine::Engine) -> Vec<(Verb, State)> {
    let client = deploywatch_engine::Client::new(engine.table.clone(), Arc::new(engine.clone()));
    let briefs: Vec<Brief> = client.list(Time::EPOCH, Time::MAX, 10, &|_| true).await.unwrap().briefs;
    briefs.iter().map(|brief| (brief.operation, brief.state)).collect()
}
