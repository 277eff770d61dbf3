//! A deployment and the deployments that it began, in virtual time.

use deploywatch_core::kinds::failed_places;
use deploywatch_core::waiter::{MaxFailed, Tolerance};
use deploywatch_simulation::stage::warnings;
use deploywatch_simulation::workloads;
use deploywatch_simulation::world::{Children, account};

use crate::commands::run;
use crate::common::*;

/// A stack whose stack set has four instances, of which so many fail.
fn with_set(failures: u32) -> Deploy {
    Deploy { children: Children::StackSet, size: 4, ..Deploy::of(Kind::Stack, "app").lasting(60).failing(failures) }
}

fn calls_to(stage: &Stage, api: &str) -> usize {
    stage.calls.lock().unwrap().iter().filter(|called| **called == api).count()
}

#[tokio::test(start_paused = true)]
async fn a_failed_account_of_a_child_is_named_and_can_be_tolerated() {
    let (stage, stack) = Stage::with(0, with_set(1));
    let report = stage.wait(about(&stack)).await.report;
    assert_eq!((report.state, report.raw_status.as_deref()), (State::PartiallyFailed, Some("CREATE_COMPLETE")));
    assert_eq!(report.details.failed_accounts, [account(3)]);
    assert_eq!(failed_places::in_report(&report).unwrap().pop_first().unwrap().account, account(3));
    assert!(report.details.commands[0].command.contains("create-stack-instances"));
    for (ignored, max_failed, exit) in [
        (3, None, Exit::Success),
        (2, None, Exit::PartiallyFailed),
        (2, Some(MaxFailed::Percent(25.0)), Exit::Success),
        // The percentage is of the set's instances, and not of the stack's resources.
        (2, Some(MaxFailed::Percent(21.0)), Exit::PartiallyFailed),
    ] {
        let tolerance = Tolerance { max_failed, ignored_accounts: [account(ignored)].into() };
        assert_eq!(stage.wait(Ask { tolerance, ..about(&stack) }).await.exit, exit, "{ignored} {max_failed:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_child_in_a_nested_stack_has_its_whole_path_and_needs_that_stacks_events() {
    let (stage, stack) = Stage::with(0, Deploy { depth: 2, ..with_set(1) });
    let details = stage.wait(about(&stack)).await.report.details;
    assert_eq!(details.children[0].place, "Inner1/Inner1/Child2");
    assert_eq!(details.causes[0].place, format!("Inner1/Inner1/Child2/{} us-east-1", account(3)));
    stage.fail("DescribeStackEvents", Fault::Refused, Time::MAX);
    assert!(stage.wait(about(&stack)).await.report.error.unwrap().contains("Child2 of the stack app-Inner2"));
}

#[tokio::test(start_paused = true)]
async fn a_rerun_without_a_change_fails_until_the_failed_instance_is_retried() {
    let (stage, stack) = Stage::with(-900, with_set(1));
    assert_eq!(run(&stage, &stack, 3, None).await.exit, Exit::PartiallyFailed);
    let set = stage.world.read().unwrap().children(&stack).remove(0);
    stage.add(-300, set.then(Verb::Update));
    let answer = run(&stage, &stack, 60, None).await;
    assert_eq!(verdict(&answer), (Exit::Success, State::Succeeded, Verb::None));
    assert!(warnings(&answer.report).contains("VPC limit reached"));
}

#[tokio::test(start_paused = true)]
async fn the_commands_next_update_does_not_hide_a_child_that_is_still_running() {
    for (failures, exit) in [(1, Exit::Failed), (0, Exit::Success)] {
        let (stage, made) = Stage::with(-900, Deploy { express: true, ..Deploy::of(Kind::Stack, "app") });
        let first =
            Deploy { children: Children::Services(1), ..made.then(Verb::Update).lasting(100).failing(failures) };
        let first = stage.add(5, first);
        stage.add(60, made.then(Verb::Update));
        assert_eq!(run(&stage, &made, 65, None).await.exit, exit);
        assert!(stage.clock.now() >= first.ended());
    }
}

#[tokio::test(start_paused = true)]
async fn the_commands_next_update_does_not_hide_a_child_whose_mode_is_not_known_yet() {
    let (stage, made) = Stage::with(-900, Deploy { express: true, ..Deploy::of(Kind::Stack, "app") });
    stage.add(5, Deploy { children: Children::Services(1), ..made.then(Verb::Update).lasting(2).failing(1) });
    stage.add(7, made.then(Verb::Update).lasting(1));
    stage.lag_of("DescribeStacks", Duration::from_secs(8), at(12));
    assert_eq!(run(&stage, &made, 9, None).await.exit, Exit::Failed);
}

#[tokio::test(start_paused = true)]
async fn without_a_selector_the_latest_operation_is_meant_although_an_earlier_ones_child_runs() {
    let (stage, first) = Stage::with(-400, workloads::express_stack(1));
    stage.add(-20, first.then(Verb::Update).lasting(5).failing(1));
    assert_eq!(verdict(&stage.wait(about(&first)).await), (Exit::Failed, State::Failed, Verb::Update));
    assert!(stage.clock.now() < at(15));
}

#[tokio::test(start_paused = true)]
async fn without_events_a_stack_passes_only_if_its_resources_show_no_child() {
    for (stack, denied, exit) in [
        (with_set(0), "DescribeStackEvents", Exit::CannotObserve),
        (Deploy { children: Children::None, ..with_set(0) }, "DescribeStackEvents", Exit::Success),
        (Deploy { children: Children::None, ..with_set(0) }, "ListStackResources", Exit::CannotObserve),
    ] {
        let (stage, stack) = Stage::with(0, stack);
        stage.fail("DescribeStackEvents", Fault::Refused, Time::MAX);
        stage.fail(denied, Fault::Refused, Time::MAX);
        let answer = stage.wait(about(&stack)).await;
        assert_eq!(answer.exit, exit, "{denied}");
        assert!(answer.report.error.is_none_or(|error| error.contains(denied)));
    }
}

#[tokio::test(start_paused = true)]
async fn without_events_the_commands_last_update_does_not_hide_the_child_of_its_first() {
    let (stage, made) = Stage::with(-900, Deploy::of(Kind::Stack, "app"));
    stage.add(5, Deploy { verb: Verb::Update, ..with_set(1) });
    stage.add(70, made.then(Verb::Update).lasting(60));
    stage.fail("DescribeStackEvents", Fault::Refused, Time::MAX);
    assert_eq!(run(&stage, &made, 71, None).await.exit, Exit::CannotObserve);
}

#[tokio::test(start_paused = true)]
async fn a_child_that_is_tracked_by_itself_is_not_read_twice() {
    for (parent, api) in [(with_set(1), "ListStackInstances"), (workloads::express_stack(1), "DescribeServices")] {
        let calls = async |with_parent: bool| {
            let (stage, parent) = Stage::with(0, parent.clone());
            let child = stage.world.read().unwrap().children(&parent).remove(0);
            let client = deploywatch_engine::in_process(Arc::new(stage.connector()), Arc::new(stage.clock));
            let wait = async |id: &str, ask: Ask| client.wait(&Registration { id: id.into(), ask }, &|_| {}).await.exit;
            let of_child = wait("child", Ask { pick: Pick::Operation(child.operation_id()), ..about(&child) });
            let of_parent = async {
                // From now on the parent has ended by its own status, and is not read behind.
                stage.clock.until(parent.own().ended()).await;
                assert!(!with_parent || wait("parent", about(&parent)).await == parent.exit());
            };
            assert_eq!(tokio::join!(of_child, of_parent).0, child.exit());
            calls_to(&stage, api)
        };
        assert_eq!(calls(true).await, calls(false).await, "{api}");
    }
}

/// The call budget is 10 a second for each API. Services that send events have looks of their own too.
#[test]
fn twenty_children_stay_within_the_call_budget() {
    for stack in [workloads::express_stack(20), workloads::express_stack(20).silent()] {
        let figures = workloads::alone(stack, 1);
        assert!(
            figures.peak_rate <= 10.0 && figures.worst_lag() < 12.0,
            "{} {}",
            figures.peak_rate,
            figures.worst_lag()
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_products_instances_are_not_judged_once_a_later_record_has_changed_them() {
    let product = Deploy { children: Children::Accounts, ..Deploy::of(Kind::ProvisionedProduct, "app").failing(1) };
    let (stage, product) = Stage::with(-300, product);
    stage.add(-100, Deploy { children: Children::Accounts, ..product.then(Verb::Update) });
    let answer = stage.wait(Ask { pick: Pick::Operation(product.operation_id()), ..about(&product) }).await;
    assert_eq!(answer.report.state, State::Superseded);
}
