//! Operations so short that they fit within the clock skew, or are hidden by a stale read.

use crate::common::*;

#[tokio::test(start_paused = true)]
async fn a_stack_that_is_made_again_at_once_does_not_hide_its_forerunners_failure() {
    let (stage, failed) = Stage::with(-60, Deploy::of(Kind::Stack, "app").lasting(2).failing(1));
    stage.add(-58, failed.then(Verb::Delete).lasting(1));
    stage.add(-57, failed.then(Verb::Create).lasting(30));
    let answer = stage.wait(since(&failed, -60)).await;
    assert_eq!((answer.exit, answer.report.started_at), (Exit::Failed, Some(failed.began)));
}

#[tokio::test(start_paused = true)]
async fn a_throttled_log_is_waited_for_if_an_operation_could_lie_before_the_one_that_shows() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::Stack, "app"));
    stage.fail("DescribeStackEvents", Fault::Throttled, at(5));
    let failed = stage.add(-10, made.then(Verb::Update).lasting(1).failing(1));
    stage.add(-9, made.then(Verb::Update).lasting(30));
    let answer = stage.wait(since(&made, -10)).await;
    assert_eq!((answer.exit, answer.report.started_at), (Exit::Failed, Some(failed.began)));
}

#[tokio::test(start_paused = true)]
async fn a_throttled_log_does_not_make_a_delete_the_rollback_of_a_create() {
    let (stage, made) = Stage::with(-2, Deploy::of(Kind::Stack, "app").lasting(1));
    stage.fail("DescribeStackEvents", Fault::Throttled, at(5));
    stage.add(-1, made.then(Verb::Delete).lasting(30));
    let answer = stage.wait(since(&made, -2)).await;
    assert_eq!(verdict(&answer), (Exit::Success, State::Succeeded, Verb::Create));
}

#[tokio::test(start_paused = true)]
async fn a_throttled_log_does_not_give_an_update_the_ending_of_the_next() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::Stack, "app"));
    let failed = stage.add(0, made.then(Verb::Update).lasting(1).failing(1));
    stage.add(1, made.then(Verb::Update).lasting(10));
    let throttle = async {
        tokio::time::sleep(Duration::from_millis(500)).await;
        stage.fail("DescribeStackEvents", Fault::Throttled, at(60));
    };
    let ask = Ask { pick: Pick::Operation(failed.operation_id()), ..about(&made) };
    assert_eq!(tokio::join!(stage.wait(ask), throttle).0.exit, Exit::Failed);
}

#[tokio::test(start_paused = true)]
async fn reads_from_before_the_create_do_not_pass_for_its_delete() {
    for kind in [Kind::Pack, Kind::Stack] {
        // Whether every read is stale, or only those after the first.
        for fresh_first in [false, true] {
            let (stage, made) = Stage::with(-1, Deploy::of(kind, "app").lasting(1));
            stage.add(0, made.then(Verb::Delete).lasting(30).failing(1));
            let go_stale = async {
                if fresh_first {
                    tokio::time::sleep(Duration::from_millis(500)).await;
                }
                stage.lag(Duration::from_secs(5), at(4));
            };
            let answer = tokio::join!(go_stale, stage.wait(Ask { for_delete: true, ..since(&made, 0) })).1;
            assert_eq!(verdict(&answer), (Exit::Failed, State::Failed, Verb::Delete), "{kind} {fresh_first}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_wait_with_no_time_does_not_take_a_new_stack_for_deleted() {
    for by_id in [false, true] {
        let (stage, made) = Stage::with(-1, Deploy::of(Kind::Stack, "app").lasting(1));
        stage.lag(Duration::from_secs(5), at(4));
        let delete = stage.add(0, made.then(Verb::Delete).lasting(30).failing(1));
        let pick = if by_id { Pick::Operation(delete.operation_id()) } else { Pick::Current };
        assert_eq!(stage.wait(Ask { pick, for_delete: true, ..about(&made) }).await.exit, Exit::Failed, "{by_id}");
    }
}

#[tokio::test(start_paused = true)]
async fn since_passes_over_a_packs_delete_that_a_stale_read_shows_as_running() {
    for failures in [0, 1] {
        let (stage, made) = Stage::with(-600, Deploy::of(Kind::Pack, "app"));
        stage.lag(Duration::from_secs(3), at(1));
        stage.add(-4, made.then(Verb::Delete).lasting(3).failing(failures));
        let ours = stage.add(20, made.then([Verb::Create, Verb::Update][failures as usize]).lasting(30).failing(1));
        let answer = stage.wait(since(&made, 0)).await;
        assert_eq!((answer.exit, answer.report.started_at), (Exit::Failed, Some(ours.began)), "{failures}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_outage_does_not_count_as_seeing_an_earlier_delete_run_on() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::Pack, "app"));
    stage.lag(Duration::from_secs(3), at(1));
    stage.add(-4, made.then(Verb::Delete).lasting(3));
    stage.add(100, made.then(Verb::Create).lasting(10).failing(1));
    let outage = async {
        tokio::time::sleep(Duration::from_millis(500)).await;
        stage.fail("", Fault::Throttled, at(65));
    };
    let answer = tokio::join!(stage.wait(since(&made, 0)), outage).0;
    assert_eq!(verdict(&answer), (Exit::Failed, State::Failed, Verb::Create));
}

#[tokio::test(start_paused = true)]
async fn for_delete_passes_over_the_delete_of_an_earlier_namesake() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::Pack, "app"));
    stage.lag(Duration::from_secs(4), at(1));
    stage.add(-30, made.then(Verb::Delete).lasting(28));
    stage.add(-2, made.then(Verb::Create).lasting(1));
    let ours = stage.add(0, made.then(Verb::Delete).lasting(30).failing(1));
    let answer = stage.wait(Ask { for_delete: true, ..since(&made, 0) }).await;
    assert_eq!((answer.exit, answer.report.started_at), (Exit::Failed, Some(ours.began)));
}
