//! The question of `deploywatch why`, which searches AWS's own history.

use crate::common::*;

const WITH_HISTORY: [Kind; 3] = [Kind::Stack, Kind::StackSet, Kind::EcsService];

async fn why(stage: &std::sync::Arc<Stage>, deploy: &Deploy) -> (State, Option<Time>) {
    let report = stage.wait(Ask { prefers_failure: true, ..about(deploy).at_once() }).await.report;
    (report.state, report.started_at)
}

#[tokio::test(start_paused = true)]
async fn it_finds_the_last_failure_behind_many_successes_unless_something_runs() {
    for kind in WITH_HISTORY {
        let (stage, first) = Stage::with(-90_000, Deploy::of(kind, "app"));
        stage.add(-80_000, first.then(Verb::Update).failing(3));
        let last_failure = stage.add(-70_000, first.then(Verb::Update).failing(1));
        (1..150).for_each(|number| _ = stage.add(-70_000 + number * 100, first.then(Verb::Update)));
        assert_eq!(why(&stage, &first).await, (last_failure.truth(), Some(last_failure.began)), "{kind}");

        let running = stage.add(-10, first.then(Verb::Update).lasting(600));
        assert_eq!(why(&stage, &first).await, (State::InProgress, Some(running.began)), "{kind}");
    }
}

#[tokio::test(start_paused = true)]
async fn without_a_failure_it_gives_the_latest_deployment() {
    for kind in WITH_HISTORY {
        let (stage, first) = Stage::with(-900, Deploy::of(kind, "app"));
        stage.add(-500, first.then(Verb::Update));
        assert_eq!(why(&stage, &first).await, (State::Succeeded, Some(at(-500))), "{kind}");
    }
}

#[tokio::test(start_paused = true)]
async fn it_finds_the_failed_create_of_a_stack_that_was_deleted() {
    let (stage, failed) = Stage::with(-900, Deploy::of(Kind::Stack, "app").failing(1));
    stage.add(-800, failed.then(Verb::Delete));
    assert_eq!(why(&stage, &failed).await, (State::Failed, Some(failed.began)));
    stage.add(-700, failed.then(Verb::Create));
    assert_eq!(why(&stage, &failed).await, (State::Failed, Some(failed.began)));
}

#[tokio::test(start_paused = true)]
async fn it_tells_a_stopped_ecs_deployment_that_failed_from_one_that_was_cancelled() {
    let (stage, first) = Stage::with(-900, Deploy::of(Kind::EcsService, "app"));
    let failed = stage.add(-800, Deploy { course: Course::NoRollback, ..first.then(Verb::Update).failing(1) });
    stage.add(-700, Deploy { course: Course::Stopped, ..first.then(Verb::Update) });
    stage.add(-600, first.then(Verb::Update));
    assert_eq!(why(&stage, &first).await, (State::Failed, Some(failed.began)));
}

#[tokio::test(start_paused = true)]
async fn the_search_of_a_long_log_ends_and_says_so() {
    let (stage, first) = Stage::with(-90_000, Deploy::of(Kind::Stack, "app"));
    stage.add(-80_000, first.then(Verb::Update).failing(1));
    (1..8).for_each(|number| _ = stage.add(-70_000 + number * 100, Deploy { size: 500, ..first.then(Verb::Update) }));
    let report = stage.wait(Ask { prefers_failure: true, ..about(&first).at_once() }).await.report;
    assert!(report.state == State::Succeeded && report.details.warnings[0].text().contains("older ones were not read"));
}
