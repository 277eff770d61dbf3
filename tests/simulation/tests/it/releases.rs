//! Releases: under faults, and in the cases that a seed would seldom play.

use std::collections::BTreeMap;

use deploywatch_core::Outcome::{self, Deployed, Failed, Unchanged};
use deploywatch_core::waiter::Question;
use deploywatch_simulation::chaos::{Ending, run_on_every_core, run_release, run_release_with_bug};
use deploywatch_simulation::world::home;
use serde_json::{Value, json};

use crate::common::*;

#[test]
fn each_release_has_one_signal_and_none_passes_while_a_member_failed_or_runs() {
    let (mut played, mut violations) = (BTreeMap::<_, usize>::new(), String::new());
    run_on_every_core(0..400, run_release, |seed, outcome| {
        *played.entry((outcome.ending, outcome.state, outcome.faults > 0)).or_default() += 1;
        violations.extend(outcome.violations.iter().map(|violation| format!("seed {seed}: {violation}\n")));
    });
    assert!(violations.is_empty(), "replay one with `soak 1 SEED`:\n{violations}");
    // A service that passed nothing would break no invariant.
    for (ending, state) in [
        (Ending::AwaitedSince, State::Succeeded),
        (Ending::AwaitedSince, State::Failed),
        (Ending::CommandSucceeds, State::Succeeded),
        (Ending::CommandSucceeds, State::Failed),
        (Ending::CommandFails, State::Failed),
        (Ending::KilledDuringCommand, State::Failed),
        (Ending::KilledAfterCommand, State::Succeeded),
    ] {
        assert!(played.get(&(ending, Some(state), true)) >= Some(&10), "{ending:?} {state} under faults: {played:#?}");
    }
}

#[test]
fn the_oracle_catches_a_false_success_and_a_lost_signal() {
    let seed = (0..).find(|seed| run_release(*seed).state == Some(State::Failed)).unwrap();
    let passed = run_release_with_bug(seed, |trace| {
        let reports = trace.topic.iter_mut().map(|(_, report)| report).chain(&mut trace.bus);
        reports.filter(|report| report.kind == Kind::Release).for_each(|report| report.state = State::Succeeded);
    });
    assert!(passed.violations.iter().any(|violation| violation.contains("contradicts the story")), "{passed:?}");
    let lost = run_release_with_bug(seed, |trace| trace.bus.retain(|report| report.kind != Kind::Release));
    assert!(lost.violations.iter().any(|violation| violation.contains("on both channels")), "{lost:?}");
}

/// The question that the gate would be given, about the stacks `shop-*` unless `fields` says otherwise.
pub fn ask(fields: Value) -> Ask {
    let usual = json!({"kind": "stack", "target": "shop-*", "since": at(0), "grace": "30s"});
    let question = Question::default().with(usual.as_object().unwrap()).unwrap();
    question.with(fields.as_object().unwrap()).unwrap().ask(&home(), at(0)).unwrap()
}

fn table(answer: &Answer) -> Vec<(&str, Outcome)> {
    answer.report.details.members.iter().map(|member| (member.target.as_str(), member.outcome)).collect()
}

fn stack(stage: &Stage, name: &str, second: i64) -> Deploy {
    stage.add(second, Deploy::of(Kind::Stack, name))
}

fn calls(stage: &Stage, api: &str) -> usize {
    stage.calls.lock().unwrap().iter().filter(|call| **call == api).count()
}

#[tokio::test(start_paused = true)]
async fn finding_the_members_costs_no_call_for_each_stack_in_the_account() {
    for fields in [json!({}), json!({"target": "*", "tags": {"team": "shop"}})] {
        let stage = Stage::open();
        (0..1000).for_each(|number| _ = stack(&stage, &format!("other-{number}"), -900));
        let tags = BTreeMap::from([("team".into(), "shop".into())]);
        stage.add(0, Deploy { tags, began: at(0), ..Deploy::of(Kind::Stack, "shop-api") });
        let since = stage.clock.now();
        let answer = stage.wait(Ask { pick: deploywatch_core::waiter::Pick::Since(at(0)), ..ask(fields) }).await;
        assert_eq!(table(&answer), [("shop-api", Deployed)]);
        let seconds = stage.clock.now().since(since).as_secs() as usize;
        assert!(calls(&stage, "DescribeStackEvents") < 10 && stage.calls.lock().unwrap().len() < 4 * seconds);
    }
}

#[tokio::test(start_paused = true)]
async fn an_accounts_copy_of_an_organization_pack_is_no_member() {
    let (stage, _) = Stage::with(0, Deploy::of(Kind::Pack, "own"));
    stage.add(0, Deploy::of(Kind::Pack, "OrgConformsPack-cis").failing(1));
    assert_eq!(table(&stage.wait(ask(json!({"kind": "pack", "target": "*"}))).await), [("own", Deployed)]);
}

#[tokio::test(start_paused = true)]
async fn a_stack_that_was_made_and_deleted_between_two_listings_is_a_member() {
    for fields in [json!({}), json!({"tags": ["team=shop"]})] {
        let stage = Stage::open();
        let tags = BTreeMap::from([("team".into(), "shop".into())]);
        let made = stage.add(1, Deploy { tags, ..Deploy::of(Kind::Stack, "shop-tmp").lasting(1).failing(1) });
        stage.add(2, made.then(Verb::Delete));
        let answer = stage.wait(ask(fields)).await;
        assert_eq!((answer.exit, table(&answer)), (Exit::Failed, vec![("shop-tmp", Failed)]));
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_matching_and_nothing_begun_are_not_found() {
    let stage = Stage::open();
    stack(&stage, "shop-api", -900);
    for (fields, exit, summary) in [
        (json!({"target": "shpo-*"}), Exit::NotFound, "nothing matches stack shpo-* in 000000000000 us-east-1"),
        (json!({}), Exit::NotFound, "no operation has begun on any member: 1 unchanged"),
        (json!({"allow_unchanged": true}), Exit::Success, "1 unchanged"),
    ] {
        let answer = stage.wait(ask(fields)).await;
        assert_eq!((answer.exit, answer.report.summary.as_str()), (exit, summary));
    }
}

#[tokio::test(start_paused = true)]
async fn a_listing_that_fails_never_passes_and_one_that_is_not_needed_may_fail() {
    let stage = Stage::open();
    stack(&stage, "shop-api", 0);
    stack(&stage, "shop-db", -900);
    stage.fail("ListStacks", Fault::Refused, at(9999));
    let denied = stage.wait(ask(json!({}))).await;
    assert!(denied.exit == Exit::CannotObserve && denied.report.error.unwrap().contains("ListStacks"));
    let named = stage.wait(ask(json!({"target": "shop-api shop-db", "release": "shop"}))).await;
    assert_eq!((named.exit, table(&named)), (Exit::Success, vec![("shop-api", Deployed), ("shop-db", Unchanged)]));
}

#[tokio::test(start_paused = true)]
async fn a_pattern_finds_every_kind_that_users_name() {
    for kind in [Kind::Pack, Kind::OrgPack, Kind::Stack, Kind::StackSet, Kind::OrgRule] {
        let stage = Stage::open();
        stage.add(1, Deploy::of(kind, "shop-good").lasting(8));
        stage.add(20, Deploy::of(kind, "shop-bad").lasting(8).failing(3));
        stage.add(1, Deploy::of(kind, "other").lasting(8).failing(3));
        let answer = stage.wait(ask(json!({"kind": kind}))).await;
        assert_eq!(table(&answer), [("shop-bad", Failed), ("shop-good", Deployed)], "{kind}");
        assert!(answer.exit == Exit::Failed && answer.report.summary.contains("root cause: shop-bad in us-east-1"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_timeout_and_fail_fast_end_the_release_early() {
    for (fields, exit) in [(json!({"timeout": "2m"}), Exit::Unsettled), (json!({"fail_fast": true}), Exit::Failed)] {
        let stage = Stage::open();
        stage.add(0, Deploy::of(Kind::Stack, "shop-slow").lasting(3000));
        stage.add(0, Deploy::of(Kind::Stack, "shop-bad").lasting(1000).failing(1));
        let answer = stage.wait(ask(fields)).await;
        assert!(answer.exit == exit && stage.clock.now() < at(700), "{answer:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_release_waits_for_deletes() {
    let stage = Stage::open();
    for (name, second) in [("shop-api", 5), ("shop-db", 50)] {
        let made = stack(&stage, name, -900);
        stage.add(second, made.then(Verb::Delete).lasting(40));
    }
    let answer = stage.wait(ask(json!({"for": "delete"}))).await;
    assert_eq!((answer.exit, answer.report.operation, table(&answer).len()), (Exit::Success, Verb::Delete, 2));
}

#[tokio::test(start_paused = true)]
async fn the_largest_release_fits_its_items_and_a_larger_one_is_refused() {
    for (stacks, exit) in [(500, Exit::Success), (501, Exit::CannotObserve)] {
        let stage = Stage::open();
        (0..stacks).for_each(|number| _ = stack(&stage, &format!("shop-{number:0>123}"), 0));
        let client = deploywatch_engine::in_process(Arc::new(stage.connector()), Arc::new(stage.clock));
        let client = deploywatch_engine::Client { pause: Duration::from_secs(20), ..client };
        let registration = Registration { id: "waiter".into(), ask: ask(json!({"release": "shop"})) };
        let answer = client.wait(&registration, &|_| {}).await;
        assert_eq!((answer.exit, client.members("waiter").await.unwrap().len()), (exit, 500));
        let items = client.table.store.query("waiter#waiter", "").await.unwrap();
        assert!(items.len() == 2 && items.iter().all(|item| item.body.len() < 350_000));
    }
}

#[tokio::test(start_paused = true)]
async fn a_failure_stands_and_the_members_later_operations_keep_the_release_open() {
    let stage = Stage::open();
    let failed = stage.add(0, stack(&stage, "shop-api", -900).then(Verb::Update).failing(1));
    stage.add(20, failed.then(Verb::Update).lasting(60));
    stack(&stage, "shop-web", 90);
    assert_eq!(table(&stage.wait(ask(json!({}))).await), [("shop-api", Failed), ("shop-web", Deployed)]);
}
