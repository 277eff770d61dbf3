//! The release of a Terraform plan: what its runner can and cannot do to its verdict.

use deploywatch_core::Outcome::{self, Deployed, Failed, NotReached, Unchanged};
use deploywatch_core::waiter::{CommandExit, Definition, Origin, Pick, Question, Registration, StateCheck, command};
use deploywatch_simulation::plans::{caller, change, create, delete, no_op, plan, stack, state};
use deploywatch_simulation::world::home;
use deploywatch_terraform::Ending;
use serde_json::{Value, json};

use crate::common::*;
use crate::plans::read;

const APP: &str = "aws_cloudformation_stack.app";

/// As `run`, with a command that exits 0 at second 20.
async fn run(stage: &Arc<Stage>, before: Definition, after: Definition) -> Answer {
    let ask = command::with_defaults(Question::default()).release_of(before, &home(), at(0)).unwrap();
    let mut registration = Registration {
        id: "the-release".into(),
        ask: Ask { pick: Pick::After { started: at(0), baseline: None }, ..ask },
    };
    let client = stage.client();
    client.prepare_release(&registration, &|_| {}).await.unwrap();
    stage.clock.until(at(20)).await;
    (registration.ask.release, registration.ask.command) =
        (Some(after.into()), Some(CommandExit { at: at(20), failure: None }));
    client.wait_as_runner(&registration, &|_| {}).await
}

async fn apply(stage: &Arc<Stage>, changes: &[Value], state: Option<Value>) -> Answer {
    let error = state.is_none().then(|| "the backend did not answer".into());
    let after = read(&plan(changes), state.as_ref()).release_after(&caller(), Ending::Succeeded, error);
    run(stage, read(&plan(changes), None).release_before(&caller()), after).await
}

fn table(answer: &Answer) -> Vec<(&str, Outcome)> {
    answer.report.details.members.iter().map(|member| (member.target.as_str(), member.outcome)).collect()
}

#[tokio::test(start_paused = true)]
async fn a_member_that_the_state_renames_is_withdrawn_unless_it_was_deployed() {
    for (is_mock_deployed, exit, wanted) in [
        (false, Exit::Success, vec![("real", Deployed)]),
        (true, Exit::Failed, vec![("mock", Failed), ("real", Deployed)]),
    ] {
        let (stage, _) = Stage::with(5, Deploy::of(Kind::Stack, "real"));
        stage.add(if is_mock_deployed { 5 } else { -900 }, Deploy::of(Kind::Stack, "mock").failing(1));
        let answer = apply(&stage, &[create(APP, json!({"name": "mock"}))], Some(state([(APP, stack("real"))]))).await;
        assert_eq!((answer.exit, table(&answer)), (exit, wanted));
    }
}

#[tokio::test(start_paused = true)]
async fn the_runner_of_named_targets_cannot_withdraw_one() {
    let stage = Stage::open();
    let named = Question { kind: Some("stack".into()), target: "app".into(), ..Question::default() };
    let nothing = Definition { origin: Origin::Plan(StateCheck::default()), ..Definition::default() };
    assert_eq!(run(&stage, Definition::of(&[named], &home()).unwrap(), nothing).await.exit, Exit::NotFound);
}

#[tokio::test(start_paused = true)]
async fn a_delete_passes_only_for_a_member_that_the_plan_deletes() {
    let replaced = change(APP, "delete create", stack("app"), json!({"name": "app"}));
    for (change, exit, outcome) in
        [(delete(APP, stack("app")), Exit::Success, Deployed), (replaced, Exit::NotFound, NotReached)]
    {
        let (stage, made) = Stage::with(-900, Deploy::of(Kind::Stack, "app"));
        stage.add(5, made.then(Verb::Delete));
        let answer = apply(&stage, &[change], Some(state::<&str>([]))).await;
        assert_eq!((answer.exit, table(&answer)), (exit, vec![("app", outcome)]));
    }
}

#[tokio::test(start_paused = true)]
async fn deleting_a_stack_sets_instances_passes_and_leaves_the_set() {
    let (stage, made) = Stage::with(-900, Deploy::of(Kind::StackSet, "network"));
    stage.add(5, made.then(Verb::Delete));
    let instance = delete("aws_cloudformation_stack_set_instance.a", json!({"stack_set_name": "network"}));
    let answer = apply(&stage, &[instance], Some(state::<&str>([]))).await;
    assert_eq!((answer.exit, table(&answer)), (Exit::Success, vec![("network", Deployed)]));
}

#[tokio::test(start_paused = true)]
async fn without_the_state_only_a_failure_is_a_verdict() {
    for (deploy, exit) in [(None, Exit::CannotObserve), (Some(0), Exit::CannotObserve), (Some(1), Exit::Failed)] {
        let stage = Stage::open();
        deploy.map(|failures| stage.add(5, Deploy::of(Kind::Stack, "app").failing(failures)));
        assert_eq!(apply(&stage, &[create(APP, json!({"name": "app"}))], None).await.exit, exit, "{deploy:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_change_that_did_not_take_effect_fails_even_beside_a_member_that_cannot_be_read() {
    let endpoint = |name: &str| json!({"endpoint_config_name": name});
    let changes =
        [no_op(APP, stack("app")), change("aws_sagemaker_endpoint.a", "update", endpoint("1"), endpoint("2"))];
    for (is_denied, applied, exit, state_of_release) in [
        (false, "2", Exit::Success, State::Succeeded),
        (true, "2", Exit::CannotObserve, State::InProgress),
        (true, "1", Exit::Drifted, State::Failed),
    ] {
        let (stage, _) = Stage::with(-900, Deploy::of(Kind::Stack, "app"));
        stage.fail("DescribeStack", Fault::Refused, if is_denied { Time::MAX } else { Time::EPOCH });
        let answer = apply(
            &stage,
            &changes,
            Some(state([(APP, stack("app")), ("aws_sagemaker_endpoint.a", endpoint(applied))])),
        )
        .await;
        assert_eq!((answer.exit, answer.report.state), (exit, state_of_release));
        assert_eq!(table(&answer) == [("app", Unchanged)], !is_denied);
        assert_eq!(answer.report.summary.contains("root cause: aws_sagemaker_endpoint.a"), applied == "1");
    }
}
