//! `run`, and deploys of several operations.

use deploywatch_core::waiter::{CommandExit, MaxFailed, Tolerance, command};
use deploywatch_simulation::stage::warnings;

use crate::common::*;

/// As `deploywatch run`, with a command that lasts from now until second `exits`.
pub async fn run(stage: &std::sync::Arc<Stage>, deploy: &Deploy, exits: i64, failure: Option<&str>) -> Answer {
    run_with(stage, about(deploy), exits, failure).await
}

async fn run_with(stage: &std::sync::Arc<Stage>, ask: Ask, exits: i64, failure: Option<&str>) -> Answer {
    let ask = Ask { allow_unchanged: true, grace: pace::RUN_GRACE, ..ask };
    let (before, started) = (stage.wait(command::before(&ask)).await, stage.clock.now());
    stage.clock.until(at(exits)).await;
    let exit = CommandExit { at: at(exits), failure: failure.map(Into::into) };
    let mut answer = stage.wait(command::after(ask, &before.report, started, &exit)).await;
    command::apply_exit(&mut answer, &exit);
    answer
}

#[tokio::test(start_paused = true)]
async fn a_stale_read_does_not_hide_the_commands_last_operation() {
    for kind in [Kind::Pack, Kind::Stack, Kind::StackSet] {
        let (stage, first) = Stage::with(5, Deploy::of(kind, "app").lasting(10));
        stage.add(29, first.then(Verb::Update).lasting(60).failing(3));
        stage.lag(Duration::from_secs(5), at(35));
        assert_eq!(run(&stage, &first, 30, None).await.exit, Exit::Failed, "{kind}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_success_that_was_replaced_before_a_fresh_read_does_not_pass() {
    let (stage, first) = Stage::with(5, Deploy::of(Kind::Pack, "app").lasting(10));
    // A stale read hides the command's last Put. Reads then fail until somebody else's Put has replaced it.
    stage.add(29, first.then(Verb::Update).lasting(10).failing(1));
    stage.add(60, first.then(Verb::Update).lasting(5));
    stage.lag(Duration::from_secs(5), at(35));
    let outage = outage(&stage, at(31), at(100));
    let (answer, ()) = tokio::join!(run(&stage, &first, 30, None), outage);
    assert_eq!(verdict(&answer), (Exit::Cancelled, State::Superseded, Verb::Create));
    assert!(answer.report.summary.contains("whether the same deploy began a later operation"), "{answer:?}");
}

#[tokio::test(start_paused = true)]
async fn without_its_events_a_stacks_success_that_was_replaced_before_a_fresh_read_does_not_pass() {
    let (stage, first) = Stage::with(5, Deploy::of(Kind::Stack, "app").lasting(10));
    stage.add(29, first.then(Verb::Update).lasting(10).failing(1));
    stage.add(60, first.then(Verb::Update).lasting(5));
    stage.lag(Duration::from_secs(5), at(35));
    let outage = outage_with_denied_events(&stage, at(31), at(100));
    let (answer, ()) = tokio::join!(run(&stage, &first, 30, None), outage);
    assert_eq!(verdict(&answer), (Exit::Cancelled, State::Superseded, Verb::Create));
}

#[tokio::test(start_paused = true)]
async fn a_tolerance_does_not_pass_a_stored_failure_whose_accounts_were_never_listed() {
    let stage = Stage::open();
    let stuck =
        stage.add(0, Deploy { stuck: true, size: 4, ..Deploy::of(Kind::OrgPack, "app").lasting(10).failing(1) });
    stage.add(30, stuck.then(Verb::Update).lasting(60));
    stage.fail("ListAccounts", Fault::Refused, Time::MAX);
    let tolerance = Tolerance { max_failed: Some(MaxFailed::Count(1)), ..Tolerance::default() };
    let answer = stage.wait(Ask { tolerance, ..since(&stuck, 0) }).await;
    assert_eq!(answer.exit, Exit::CannotObserve, "{answer:?}");
}

#[tokio::test(start_paused = true)]
async fn the_commands_last_operation_decides_and_a_strangers_cannot_mend_it() {
    for (exits, exit) in [(25, Exit::Success), (18, Exit::Failed)] {
        let (stage, made) = Stage::with(-600, Deploy::of(Kind::Stack, "app"));
        stage.add(5, made.then(Verb::Update).lasting(10).failing(1));
        stage.add(20, made.then(Verb::Update).lasting(2));
        let answer = run(&stage, &made, exits, None).await;
        assert_eq!(answer.exit, exit);
        let warned = warnings(&answer.report).contains("an earlier update of the same deploy failed: Queue");
        assert_eq!(warned, exit == Exit::Success);
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_command_is_explained_by_its_failure_and_not_by_its_cleanup() {
    let (stage, failed) = Stage::with(5, Deploy::of(Kind::Stack, "app").lasting(10).failing(1));
    stage.add(20, failed.then(Verb::Delete).lasting(60));
    let answer = run(&stage, &failed, 21, Some("exit status: 1")).await;
    assert_eq!(verdict(&answer), (Exit::Failed, State::Failed, Verb::Create));
    assert_eq!(answer.report.details.causes[0].message, failed.reason);
}

#[tokio::test(start_paused = true)]
async fn a_tolerated_failure_of_a_delete_does_not_hide_the_failure_before_it() {
    let tolerance = Tolerance { max_failed: Some(MaxFailed::Count(1)), ..Tolerance::default() };
    for kind in [Kind::OrgPack, Kind::OrgRule] {
        for (failures, expected) in [
            (3, (Exit::Failed, State::Failed, Verb::Update)),
            (2, (Exit::PartiallyFailed, State::PartiallyFailed, Verb::Update)),
            (1, (Exit::Success, State::PartiallyFailed, Verb::Update)),
            (0, (Exit::Success, State::PartiallyFailed, Verb::Delete)),
        ] {
            let (stage, made) = Stage::with(-600, Deploy::of(kind, "app"));
            stage.add(5, made.then(Verb::Update).lasting(10).failing(failures));
            stage.add(19, made.then(Verb::Delete).lasting(30).failing(1));
            // The first looks are stale, and so still show the update, which AWS forgets once the delete has begun.
            stage.lag(Duration::from_secs(3), at(23));
            let answer = run_with(&stage, Ask { tolerance: tolerance.clone(), ..about(&made) }, 20, None).await;
            assert_eq!(verdict(&answer), expected, "{kind}, {failures} failures");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn run_does_not_wait_for_what_is_not_moving() {
    let change_set = Deploy { course: Course::NotExecuted, ..Deploy::of(Kind::Stack, "app") };
    let unvalidated = Deploy::of(Kind::Certificate, "app").lasting(86_400);
    for (deploy, failure, exit) in [
        (&change_set, None, Exit::NotFound),
        (&change_set, Some("exit status: 1"), Exit::Failed),
        (&unvalidated, Some("exit status: 1"), Exit::Failed),
    ] {
        let (stage, deploy) = Stage::with(5, deploy.clone());
        assert_eq!(run(&stage, &deploy, 20, failure).await.exit, exit);
        assert!(stage.clock.now() < at(35));
    }
}

#[tokio::test(start_paused = true)]
async fn a_delete_that_was_running_before_the_command_is_not_its_success() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::Stack, "app"));
    stage.add(-20, made.then(Verb::Delete).lasting(25));
    assert_eq!(run(&stage, &made, 10, None).await.exit, Exit::NotFound);
}

#[tokio::test(start_paused = true)]
async fn a_delete_that_a_create_follows_is_a_replacement() {
    for kind in [Kind::Pack, Kind::OrgPack, Kind::Stack] {
        for (gap, wanted) in [(0, Verb::Create), (10, Verb::Create), (60, Verb::Create), (200, Verb::Delete)] {
            let (stage, made) = Stage::with(-600, Deploy::of(kind, "app"));
            stage.add(2, made.then(Verb::Delete).lasting(18));
            stage.add(20 + gap, made.then(Verb::Create).lasting(20).failing(3));
            let answer = stage.wait(since(&made, 0)).await;
            assert_eq!(
                (answer.report.operation, answer.exit == Exit::Success),
                (wanted, wanted == Verb::Delete),
                "{kind} {gap}"
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_stack_sets_quiet_grows_with_its_operation_unless_the_caller_shortens_it() {
    for (quiet_for, exit, by) in [(None, Exit::Failed, 3800), (Some(Duration::from_secs(2)), Exit::Success, 3625)] {
        let (stage, first) = Stage::with(0, Deploy::of(Kind::StackSet, "app").lasting(3615));
        stage.add(3786, first.then(Verb::Update).lasting(3).failing(3));
        assert_eq!(stage.wait(Ask { quiet_for, ..since(&first, 0) }).await.exit, exit);
        assert!(stage.clock.now() < at(by + 10));
    }
}

#[tokio::test(start_paused = true)]
async fn progress_never_says_that_a_verdict_which_is_held_back_succeeded() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::Stack, "app"));
    stage.add(0, made.then(Verb::Delete));
    let held = stage.wait(Ask { deadline: Some(at(12)), ..since(&made, 0) }).await;
    assert_eq!(held.report.summary, "the delete has ended; waiting to see whether the resource is created again");

    stage.fail("DescribeStackEvents", deploywatch_core::Fault::Refused, at(3600));
    let made = stage.add(-600, Deploy::of(Kind::Stack, "other"));
    let held = stage.wait(Ask { deadline: Some(stage.clock.now()), ..about(&made) }).await;
    assert_eq!((held.report.state, held.report.summary.contains("succeeded")), (State::InProgress, false));
}

#[tokio::test(start_paused = true)]
async fn a_refresh_that_has_no_start_time_yet_may_be_the_commands_last() {
    let (stage, first) = Stage::with(5, Deploy::of(Kind::InstanceRefresh, "app").lasting(10));
    // It is pending for 20 s, and no read works until the command has long exited.
    let second = first.then(Verb::Update).lasting(100).failing(1);
    stage.add(29, (0..).map(|variant| Deploy { variant, ..second.clone() }).find(Deploy::has_extra_phase).unwrap());
    let outage = async {
        stage.clock.until(at(29)).await;
        stage.fail("Describe", Fault::Transient, at(38));
    };
    assert_eq!(tokio::join!(run(&stage, &first, 30, None), outage).0.exit, Exit::Failed);
}

#[tokio::test(start_paused = true)]
async fn without_the_log_a_delete_has_ended_once_another_stack_has_the_name() {
    let (stage, old) = Stage::with(-100, Deploy::of(Kind::Stack, "app").lasting(30));
    stage.fail("DescribeStackEvents", Fault::Refused, at(3600));
    let ask = Ask { for_delete: true, ..about(&old) };
    let before = stage.wait(command::before(&ask)).await;
    stage.add(20, old.then(Verb::Delete).lasting(2));
    stage.add(23, Deploy::of(Kind::Stack, "app").lasting(600));

    stage.clock.until(at(26)).await;
    let ask = command::after(ask, &before.report, at(26), &CommandExit { at: at(26), failure: None });
    assert_eq!(stage.wait(ask).await.exit, Exit::NotFound);
}
