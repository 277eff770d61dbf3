//! What each seed that once failed a soak had found, as a story that does not depend on the random draws.

use deploywatch_core::Place;
use deploywatch_core::waiter::CommandExit;
use deploywatch_core::waiter::command::{self, Watched};
use deploywatch_simulation::world::{HOME, Method};

use crate::commands::run;
use crate::common::*;

/// Waits under an id. Unlike those of [`Stage::wait`], each wait knows what the looks for the others have stored.
fn waits_with_one_store(stage: &Arc<Stage>) -> impl AsyncFn(&str, Ask) -> Answer + use<> {
    let client = deploywatch_engine::in_process(Arc::new(stage.connector()), Arc::new(stage.clock));
    async move |id, ask| client.wait(&Registration { id: id.into(), ask }, &|_| {}).await
}

/// Seeds 500284 and 500997. ECS gives a delete no time, so a stale read dates it after the create that followed it.
#[tokio::test(start_paused = true)]
async fn a_stale_read_of_a_delete_does_not_hide_the_create_after_it() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::EcsService, "app"));
    stage.add(-20, made.then(Verb::Delete).lasting(17));
    stage.add(-2, made.then(Verb::Create).lasting(20).failing(1));
    stage.lag(Duration::from_secs(5), at(1));
    assert_eq!(verdict(&stage.wait(since(&made, -25)).await), (Exit::Failed, State::Failed, Verb::Create));
}

/// Seed 501426.
#[tokio::test(start_paused = true)]
async fn a_delete_does_not_inherit_the_quiet_time_of_the_operation_before_it() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::ProvisionedProduct, "app"));
    stage.add(2, made.then(Verb::Update));
    stage.add(28, made.then(Verb::Delete).lasting(2));
    stage.add(39, made.then(Verb::Create).failing(1));
    stage.lag(Duration::from_secs(5), at(33));
    assert_eq!(verdict(&run(&stage, &made, 29, None).await), (Exit::Failed, State::Failed, Verb::Create));
}

/// Seed 500792.
#[tokio::test(start_paused = true)]
async fn a_failed_command_is_explained_by_its_failure_whatever_succeeded_after_it() {
    for later in [1, 2] {
        let (stage, made) = Stage::with(-600, Deploy::of(Kind::Stack, "app"));
        let failed = stage.add(2, made.then(Verb::Update).failing(1));
        (1..=later).for_each(|turn| {
            _ = stage.add(10 * turn, made.then(Verb::Update).lasting(if turn == later { 60 } else { 3 }))
        });
        let answer = run(&stage, &made, 30, Some("exit status: 1")).await;
        assert_eq!(answer.report.started_at, Some(failed.began), "{later}");
    }
}

/// Seed 503229. ACM dates a failed renewal by its end, which can come after the command's exit.
#[tokio::test(start_paused = true)]
async fn a_renewal_that_fails_just_after_the_command_exits_is_the_commands() {
    for variant in 0..12 {
        let stage = Stage::open();
        let made = stage.add(-600, Deploy { variant, method: Method::Email, ..Deploy::of(Kind::Certificate, "app") });
        stage.add(3, made.then(Verb::Update).failing(1));
        stage.add(16, made.then(Verb::Renew).lasting(5).failing(1));
        let outage = outage(&stage, at(19), at(60));
        let (answer, ()) = tokio::join!(run(&stage, &made, 20, None), outage);
        assert_eq!(verdict(&answer), (Exit::Failed, State::Failed, Verb::Renew), "{variant}");
    }
}

/// Seeds 503718 and 503818.
#[tokio::test(start_paused = true)]
async fn somebody_elses_next_operation_does_not_delay_the_verdict() {
    let stories = [(Kind::InstanceRefresh, Verb::Update, 3600), (Kind::OrgPack, Verb::Delete, 800)];
    for ((kind, verb, gap), variant) in stories.into_iter().flat_map(|story| (0..30).map(move |each| (story, each))) {
        let service = Service::start(Faults::default(), fastrand::Rng::with_seed(0));
        let (start, exit) = (service.clock.now(), service.clock.now() + Duration::from_millis(25_200));
        let made = Deploy { began: start - Duration::from_secs(600), variant, ..Deploy::of(kind, "app") };
        let made = service.world.write().unwrap().add(made);
        service.begin(Deploy { began: start + Duration::from_secs(3), ..made.then(verb).lasting(22).failing(1) });
        service.begin(Deploy { began: exit + Duration::from_millis(gap), ..made.then(Verb::Update).lasting(36) });
        let ask = Ask { allow_unchanged: true, grace: pace::RUN_GRACE, ..about(&made) };
        let command = CommandExit { at: exit, failure: None };
        service.run_command(Registration { id: "the-waiter".into(), ask }, start, command);
        tokio::time::sleep(Duration::from_secs(200)).await;
        let (answered, answer) = service.trace().answers["the-waiter"][0].clone();
        assert!(
            answer.exit != Exit::Success && answered.since(exit).as_secs() < 7 + 12,
            "{kind} {variant} at {answered}"
        );
    }
}

/// Seed 339 of the releases. While one member cannot be read, the deploy may still be on its way to the next.
#[tokio::test(start_paused = true)]
async fn a_member_that_cannot_be_read_outranks_one_that_was_not_reached() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::StackSet, "shop-net"));
    stage.add(0, made.then(Verb::Update));
    stage.fail("ListStackInstances", Fault::Refused, Time::MAX);
    let fields = serde_json::json!({"kind": "stack-set", "target": "shop-net shop-db", "release": "shop"});
    assert_eq!(stage.wait(crate::releases::ask(fields)).await.exit, Exit::CannotObserve);
}

/// Seed 243250402547938. Deleting an ECS service deletes its records, so only the stored report is left.
#[tokio::test(start_paused = true)]
async fn a_success_that_was_seen_stays_the_answer_when_somebody_else_deletes_the_service() {
    let (stage, made) = Stage::with(-8, Deploy::of(Kind::EcsService, "app").lasting(8));
    stage.add(3, made.then(Verb::Delete));
    stage.add(20, made.then(Verb::Create).failing(1));
    let answer = stage.wait(since(&made, -7)).await;
    assert_eq!((answer.exit, answer.report.started_at), (Exit::Success, Some(made.began)));
}

/// Seed 243250402549525.
#[tokio::test(start_paused = true)]
async fn one_failed_read_just_before_the_timeout_is_no_failure_to_observe() {
    for (failing_from, exit) in [(2, Exit::Unsettled), (1, Exit::CannotObserve)] {
        let (stage, deploy) = Stage::with(0, Deploy::of(Kind::Pack, "app").lasting(600));
        let failing = outage(&stage, at(failing_from) - Duration::from_millis(500), Time::MAX);
        let ask = Ask { deadline: Some(at(3) + Duration::from_millis(500)), ..about(&deploy) };
        assert_eq!(tokio::join!(stage.wait(ask), failing).0.exit, exit);
    }
}

/// Seed 243250402550980. Without its record, an ECS deployment that ended long ago awaits confirmation for a moment.
#[tokio::test(start_paused = true)]
async fn an_old_operation_that_only_awaits_confirmation_is_not_followed() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::EcsService, "app"));
    stage.add(38, made.then(Verb::Delete).lasting(6));
    // The look at the end of the outage reads the service from before the delete, and its records from after.
    stage.fail("", Fault::Transient, at(35));
    stage.lag_of("DescribeServices", Duration::from_secs(5), at(43));
    let answer = stage.wait(Ask { allow_unchanged: true, grace: pace::RUN_GRACE, ..since(&made, 0) }).await;
    assert_ne!(answer.report.started_at, Some(made.began), "{answer:?}");
}

/// Seed 243250402553222.
#[tokio::test(start_paused = true)]
async fn status_does_not_take_the_delete_of_an_earlier_stack_for_the_latest_operation() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::Stack, "app"));
    stage.add(-5, made.then(Verb::Delete).lasting(10));
    stage.add(5, made.then(Verb::Create).failing(1));
    stage.add(9, made.then(Verb::Delete));
    let wait = waits_with_one_store(&stage);
    let status = async {
        stage.clock.until(at(1)).await;
        stage.fail("", Fault::Transient, at(20));
        stage.fail("DescribeStackEvents", Fault::Refused, Time::MAX);
        stage.clock.until(at(15)).await;
        wait("status", about(&made).at_once()).await
    };
    assert_eq!(tokio::join!(wait("follower", about(&made)), status).1.exit, Exit::NotFound);
}

/// Seed 57.
#[tokio::test(start_paused = true)]
async fn a_service_that_never_had_a_good_version_is_not_healthy_after_its_rollback() {
    let (stage, failed) = Stage::with(-600, Deploy::of(Kind::EcsService, "app").failing(1));
    assert_eq!(run(&stage, &failed, 1, None).await.exit, Exit::Failed);
}

/// Seed 44. `run` would not start its command after exit 7.
#[tokio::test(start_paused = true)]
async fn status_calls_a_stuck_rollout_unfinished_if_the_accounts_cannot_be_listed() {
    let (stage, stuck) = Stage::with(-600, Deploy { stuck: true, ..Deploy::of(Kind::OrgRule, "app") });
    stage.fail("ListAccounts", Fault::Refused, Time::MAX);
    assert_eq!(stage.wait(about(&stuck).at_once()).await.exit, Exit::Unsettled);
}

/// Seed 774 of the releases.
#[tokio::test(start_paused = true)]
async fn a_retry_that_began_after_the_release_was_awaited_does_not_mend_a_stack_set() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::StackSet, "shop-net"));
    stage.add(1, made.then(Verb::Update).failing(1));
    stage.add(10, made.then(Verb::Update));
    // The member is found only after the retry.
    stage.fail("ListStackSets", Fault::Transient, at(20));
    let ask = crate::releases::ask(serde_json::json!({"kind": "stack-set"}));
    assert_eq!(stage.wait(ask).await.exit, Exit::PartiallyFailed);
}

/// Seed 138058322023149.
#[tokio::test(start_paused = true)]
async fn a_stale_read_does_not_hide_what_followed_a_certificates_issuance() {
    let (stage, issued) = Stage::with(-20, Deploy::of(Kind::Certificate, "app").lasting(10));
    stage.add(-2, issued.then(Verb::Update).lasting(30).failing(1));
    stage.lag(Duration::from_secs(5), at(5));
    assert_eq!(stage.wait(since(&issued, -20)).await.exit, Exit::Failed);
}

/// Seed 55419805185711 of the operator's check.
#[tokio::test(start_paused = true)]
async fn a_stale_absence_does_not_hide_the_create_that_superseded_a_delete() {
    for second in 1..8 {
        let (stage, made) = Stage::with(-600, Deploy::of(Kind::Pack, "app"));
        stage.add(-20, made.then(Verb::Delete).lasting(20));
        stage.add(2, made.then(Verb::Create).lasting(30));
        let wait = waits_with_one_store(&stage);
        stage.lag(Duration::from_secs(3), at(2));
        let late = async {
            // The first waiter's look sees the create. The second's first read shows the delete, and its next the gap.
            stage.clock.until(at(2 + second) + Duration::from_millis(100)).await;
            stage.lag(Duration::from_secs(5), at(12));
            wait("late", since(&made, -20)).await
        };
        let (_, answer) = tokio::join!(wait("first", about(&made)), late);
        assert_eq!(verdict(&answer), (Exit::Success, State::Succeeded, Verb::Create), "{second}");
    }
}

/// Seed 55419805191531.
#[tokio::test(start_paused = true)]
async fn a_success_that_a_stale_read_showed_running_does_not_stand_for_the_delete_after_it() {
    let (stage, made) = Stage::with(2, Deploy::of(Kind::ProvisionedProduct, "app").lasting(15));
    stage.add(19, made.then(Verb::Delete).lasting(30));
    stage.add(58, made.then(Verb::Create).failing(1));
    // The list shows the delete, and the create's own record does not show its end yet.
    stage.lag_of("DescribeRecord", Duration::from_secs(5), at(21));
    assert_eq!(verdict(&run(&stage, &made, 20, None).await), (Exit::Failed, State::Failed, Verb::Create));
}

/// Seed 55419805197192.
#[tokio::test(start_paused = true)]
async fn a_stale_list_does_not_hide_the_failure_before_the_deployment_that_shows() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::EcsService, "app"));
    let failed = stage.add(-4, Deploy { course: Course::NoRollback, ..made.then(Verb::Update).failing(1) });
    stage.add(-1, made.then(Verb::Update).lasting(4));
    stage.lag_of("ListServiceDeployments", Duration::from_secs(5), at(1));
    assert_eq!(stage.wait(since(&made, -4)).await.report.started_at, Some(failed.began));
}

/// The list of deleted stacks can be stale at the only look that a wait gets within its grace.
#[tokio::test(start_paused = true)]
async fn one_late_look_does_not_miss_a_failure_that_has_just_been_deleted() {
    for deleted in 55..75 {
        let (stage, failed) = Stage::with(0, Deploy::of(Kind::Stack, "app").failing(1));
        stage.add(deleted - 1, failed.then(Verb::Delete).lasting(1));
        stage.fail("", Fault::Transient, at(60));
        stage.lag_of("ListStacks", Duration::from_secs(5), Time::MAX);
        let ask = Ask { grace: Duration::from_secs(30), ..since(&failed, 0) };
        assert_eq!(verdict(&stage.wait(ask).await), (Exit::Failed, State::Failed, Verb::Create), "{deleted}");
    }
}

/// Seed 117153569796566.
#[tokio::test(start_paused = true)]
async fn a_resource_that_an_earlier_delete_is_removing_does_not_pass_as_unchanged() {
    for kind in [Kind::Stack, Kind::ProvisionedProduct] {
        let (stage, made) = Stage::with(-600, Deploy::of(kind, "app"));
        stage.add(-20, made.then(Verb::Delete).lasting(60));
        let ask = Ask { allow_unchanged: true, grace: pace::RUN_GRACE, ..since(&made, 0) };
        assert_eq!(stage.wait(ask).await.exit, Exit::NotFound, "{kind}");
    }
}

/// Seed 117153569794225.
#[tokio::test(start_paused = true)]
async fn a_stale_look_on_each_side_of_a_long_gap_does_not_miss_a_failure() {
    for deleted in 55..75 {
        let (stage, failed) = Stage::with(-1, Deploy::of(Kind::Stack, "app").failing(1));
        stage.add(deleted - 1, failed.then(Verb::Delete).lasting(1));
        stage.lag(Duration::from_secs(5), at(1));
        let gap = async {
            stage.clock.until(at(0) + Duration::from_millis(500)).await;
            stage.fail("", Fault::Transient, at(60));
            stage.lag_of("ListStacks", Duration::from_secs(5), Time::MAX);
        };
        let (answer, ()) = tokio::join!(stage.wait(Ask { grace: Duration::from_secs(30), ..since(&failed, -1) }), gap);
        assert_eq!(verdict(&answer), (Exit::Failed, State::Failed, Verb::Create), "{deleted}");
    }
}

/// Seeds 117153569794446 and 117153569798885.
#[tokio::test(start_paused = true)]
async fn a_stale_put_does_not_date_the_rollout_that_the_summary_shows() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::OrgPack, "app"));
    stage.add(-300, made.then(Verb::Delete).failing(1));
    let update = stage.add(8, made.then(Verb::Update).lasting(10));
    stage.lag_of("DescribeOrganizationConformancePacks", Duration::from_secs(5), at(13));
    let answer = stage.wait(Ask { allow_unchanged: true, grace: pace::RUN_GRACE, ..since(&made, 0) }).await;
    assert_eq!((answer.exit, answer.report.started_at), (Exit::Success, Some(update.began)));
}

/// Seed 127348924473810. ACM dates a renewal by its end, which here is also the start of the update.
#[tokio::test(start_paused = true)]
async fn an_operation_with_the_start_time_of_the_baseline_is_not_the_commands() {
    let (stage, made) = Stage::with(-600, Deploy { method: Method::Email, ..Deploy::of(Kind::Certificate, "app") });
    stage.add(-11, made.then(Verb::Renew).lasting(10).failing(1));
    stage.add(-1, made.then(Verb::Update).lasting(30));
    assert_eq!(verdict(&run(&stage, &made, 1, None).await), (Exit::Success, State::Succeeded, Verb::Update));
}

/// Seeds 255244229808441, 255244229812338 and 108426426729458.
#[tokio::test(start_paused = true)]
async fn an_undated_delete_passes_only_if_a_look_saw_the_resource_before_it() {
    for (began, allow_unchanged, exit) in [
        (-20, false, Exit::NotFound),
        (-20, true, Exit::NotFound),
        (0, false, Exit::NotFound),
        (4, false, Exit::Success),
    ] {
        let (stage, made) = Stage::with(-600, Deploy::of(Kind::EcsService, "app"));
        stage.add(stage.clock.now().since(at(0)).as_secs() as i64 + began, made.then(Verb::Delete).lasting(60));
        let since = Ask { pick: Pick::Since(stage.clock.now()), allow_unchanged, ..since(&made, 0) };
        let answer = stage.wait(since).await;
        assert_eq!((answer.exit, answer.report.operation), (exit, Verb::Delete), "{began}");
    }
}

/// Seed 255244229803402.
#[tokio::test(start_paused = true)]
async fn without_its_events_a_delete_does_not_take_the_id_of_the_one_just_before_it() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::Stack, "app"));
    stage.add(-2, made.then(Verb::Delete).lasting(2).failing(1));
    let retry = stage.add(0, made.then(Verb::Delete).lasting(20).failing(1));
    stage.fail("DescribeStackEvents", Fault::Refused, Time::MAX);
    let stale = async {
        stage.clock.until(at(0) + Duration::from_millis(500)).await;
        stage.lag(Duration::from_secs(2), at(2));
    };
    let (answer, ()) = tokio::join!(stage.wait(since(&made, -10)), stale);
    assert_eq!((answer.exit, answer.report.started_at), (Exit::Failed, Some(retry.began)));
}

/// Seed 255244229809061 of the operator's check.
#[tokio::test(start_paused = true)]
async fn nothing_deployed_is_no_pass_if_a_namesake_may_have_failed_and_been_deleted() {
    let (stage, target) = Stage::with(-600, Deploy::of(Kind::Stack, "app"));
    let namesake = stage.add(2, Deploy::at(&Place::new(HOME, "eu-west-1").unwrap(), Kind::Stack, "app").failing(1));
    stage.add(20, namesake.then(Verb::Delete));
    stage.fail("ListStacks", Fault::Refused, Time::MAX);
    let exit = CommandExit { at: at(60), failure: None };
    let watch = async |ask: Ask| {
        let before = stage.wait(command::before(&ask)).await;
        stage.clock.until(exit.at).await;
        let after = stage.wait(command::after(ask, &before.report, at(1), &exit)).await;
        Watched { before, after }
    };
    let ask = |deploy| Ask { allow_unchanged: true, grace: pace::RUN_GRACE, ..about(deploy) };
    let (target, namesake) = tokio::join!(watch(ask(&target)), watch(command::about_namesake(ask(&namesake))));
    assert_eq!((target.after.exit, namesake.after.exit), (Exit::Success, Exit::NotFound));
    assert_eq!(command::conclude(target, Some(namesake), at(1), &exit).exit, Exit::CannotObserve);
}

/// Seed 263151543373594.
#[tokio::test(start_paused = true)]
async fn an_outage_of_the_events_does_not_turn_a_deploy_into_no_change() {
    let (stage, made) = Stage::with(-1, Deploy::of(Kind::Stack, "app").lasting(10));
    stage.fail("DescribeStackEvents", Fault::Transient, at(90));
    let answer = stage.wait(Ask { allow_unchanged: true, grace: pace::RUN_GRACE, ..since(&made, 0) }).await;
    assert_eq!(verdict(&answer), (Exit::Success, State::Succeeded, Verb::Create));
}

/// Seed 263151543364427. ACM gives a renewal no start time.
#[tokio::test(start_paused = true)]
async fn a_renewal_that_failed_after_the_given_time_is_meant() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::Certificate, "app"));
    stage.add(-60, made.then(Verb::Renew).lasting(58).failing(1));
    assert_eq!(verdict(&stage.wait(since(&made, -3)).await), (Exit::Failed, State::Failed, Verb::Renew));
}

/// Seed 117153569797576.
#[tokio::test(start_paused = true)]
async fn a_failed_create_is_reported_if_the_delete_after_it_cannot_be_seen() {
    let (stage, failed) = Stage::with(2, Deploy::of(Kind::Stack, "app").failing(1));
    stage.add(29, failed.then(Verb::Delete).lasting(5).failing(1));
    stage.add(60, failed.then(Verb::Delete).lasting(5).failing(1));
    stage.lag(Duration::from_secs(5), at(35));
    let outage = outage_with_denied_events(&stage, at(31), at(100));
    let (answer, ()) = tokio::join!(run(&stage, &failed, 30, None), outage);
    assert_eq!(verdict(&answer), (Exit::Failed, State::Failed, Verb::Create));
}

/// Seed 255244229806031. The delete has removed the record that says whether the update ended before the given time.
#[tokio::test(start_paused = true)]
async fn fail_fast_reports_a_rollback_whose_end_a_delete_has_hidden() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::EcsService, "app"));
    stage.add(-4, made.then(Verb::Update).lasting(4).failing(1));
    stage.add(0, made.then(Verb::Delete).lasting(30));
    stage.lag(Duration::from_millis(500), at(1));
    let answer = stage.wait(Ask { fail_fast: true, ..since(&made, 0) }).await;
    assert_eq!(verdict(&answer), (Exit::Failed, State::RollingBack, Verb::Update));
}

/// Seed 263151543375339.
#[tokio::test(start_paused = true)]
async fn a_change_set_that_was_read_before_the_events_were_denied_dates_and_names_no_later_operation() {
    let stage = Stage::open();
    let change_set = stage.add(-60, Deploy { course: Course::NotExecuted, ..Deploy::of(Kind::Stack, "app") });
    let made = stage.add(5, Deploy { course: Course::Plain, ..change_set.then(Verb::Create) });
    stage.add(200, made.then(Verb::Import).failing(1));
    let wait_as = waits_with_one_store(&stage);
    let wait = async |second: i64, ask: Ask| {
        stage.clock.until(at(second)).await;
        wait_as(&format!("waiter-{second}"), ask).await
    };
    assert_eq!(wait(0, about(&made).at_once()).await.report.state, State::Pending);
    stage.fail("DescribeStackEvents", Fault::Refused, Time::MAX);
    assert_eq!(wait(100, Ask { grace: pace::RUN_GRACE, ..since(&made, 100) }).await.exit, Exit::NotFound);
    let (create, import) = (wait(150, about(&made)).await, wait(250, about(&made)).await);
    assert_eq!((create.exit, import.exit), (Exit::Success, Exit::Failed));
    assert_ne!(create.report.id, import.report.id);
}

/// Seed 263151543374521. A rule's delete has no id, so its retry may count as the same deployment.
#[tokio::test(start_paused = true)]
async fn a_failed_command_ends_with_the_retry_of_its_delete() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::OrgRule, "app"));
    stage.add(2, made.then(Verb::Delete).lasting(30).failing(1));
    let retry = stage.add(32, made.then(Verb::Delete).lasting(20));
    assert_eq!(run(&stage, &made, 3, Some("exit status: 1")).await.exit, Exit::Failed);
    assert!(stage.clock.now() < retry.ended() + Duration::from_secs(12));
}

/// Seed 127539011751350.
#[tokio::test(start_paused = true)]
async fn events_that_become_unreadable_after_the_next_operation_began_hide_nothing() {
    let (stage, made) = Stage::with(2, Deploy::of(Kind::Stack, "app").lasting(5));
    stage.add(30, made.then(Verb::Update).lasting(600));
    let wait = waits_with_one_store(&stage);
    let late = async {
        // The other waiter's looks have read the log up to the update.
        stage.clock.until(at(40)).await;
        stage.fail("DescribeStackEvents", Fault::Refused, Time::MAX);
        let nothing = deploywatch_core::Report::without_operation(&made.resource, State::NotFound, "", at(0));
        wait("run", command::after(about(&made), &nothing, at(0), &CommandExit { at: at(8), failure: None })).await
    };
    let other = Ask { for_delete: true, deadline: Some(at(60)), ..since(&made, 0) };
    let (_, answer) = tokio::join!(wait("other", other), late);
    assert_eq!(verdict(&answer), (Exit::Success, State::Succeeded, Verb::Create));
}

/// Seed 247078460910113. The first look reads the service from before its delete, and its records from after.
#[tokio::test(start_paused = true)]
async fn a_wait_without_a_selector_does_not_follow_an_old_operation_that_only_awaits_confirmation() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::EcsService, "app"));
    stage.add(-1, made.then(Verb::Delete).lasting(60));
    stage.lag_of("DescribeServices", Duration::from_secs(5), at(1));
    let gap = outage(&stage, at(0) + Duration::from_millis(500), at(20));
    assert_eq!(
        verdict(&tokio::join!(stage.wait(about(&made)), gap).0),
        (Exit::Success, State::Succeeded, Verb::Delete)
    );
}

/// Seed 234878947118922.
#[tokio::test(start_paused = true)]
async fn an_import_is_not_taken_for_a_change_set_that_nobody_follows() {
    let stage = Stage::open();
    let change_set = stage.add(-60, Deploy { course: Course::NotExecuted, ..Deploy::of(Kind::Stack, "app") });
    let made = stage.add(5, Deploy { course: Course::Plain, ..change_set.then(Verb::Create) });
    let import = stage.add(90, made.then(Verb::Import).lasting(20).failing(1));
    let wait = waits_with_one_store(&stage);
    let pending = wait("status", about(&made).at_once()).await;
    stage.fail("DescribeStackEvents", Fault::Refused, Time::MAX);
    stage.clock.until(at(100)).await;
    let answer = wait("wait", about(&made)).await;
    assert_eq!((answer.exit, answer.report.started_at), (Exit::Failed, Some(import.began)));
    assert_ne!(answer.report.id, pending.report.id);
}

/// Seed 39881100714528. The read before the command is stale, and dates an ended delete after the command's create.
#[tokio::test(start_paused = true)]
async fn a_misdated_delete_before_the_command_does_not_hide_its_create() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::EcsService, "app"));
    stage.add(-21, made.then(Verb::Delete).lasting(20));
    stage.add(-1, made.then(Verb::Create).lasting(10));
    stage.lag(Duration::from_secs(5), at(1));
    assert_eq!(verdict(&run(&stage, &made, 1, None).await), (Exit::Success, State::Succeeded, Verb::Create));
}

/// Seed 39881100714925.
#[tokio::test(start_paused = true)]
async fn a_renewal_after_an_update_that_began_after_the_exit_is_not_the_commands() {
    let (stage, made) = Stage::with(-600, Deploy { method: Method::Email, ..Deploy::of(Kind::Certificate, "app") });
    stage.add(2, made.then(Verb::Update).lasting(12).failing(1));
    stage.add(25, made.then(Verb::Renew).lasting(5).failing(1));
    let gap = outage(&stage, at(8), at(40));
    assert_eq!(verdict(&tokio::join!(run(&stage, &made, 1, None), gap).0), (Exit::Failed, State::Failed, Verb::Update));
}

/// Seed 2377281960400.
#[tokio::test(start_paused = true)]
async fn the_rows_of_a_delete_do_not_fail_the_put_that_a_stale_summary_shows() {
    let (stage, made) = Stage::with(-60, Deploy { stuck: true, size: 4, ..Deploy::of(Kind::OrgPack, "app") });
    stage.add(-4, Deploy { stuck: false, ..made.then(Verb::Delete).lasting(6).failing(4) });
    stage.lag_of("DescribeOrganizationConformancePackStatuses", Duration::from_secs(5), at(1));
    let answer = stage.wait(Ask { fail_fast: true, ..since(&made, -60) }).await;
    assert_eq!((answer.exit, answer.report.started_at), (Exit::Cancelled, Some(made.began)));
}

/// Seed 278157222354552. A pack's delete has no time, and clock skew leaves in doubt whose the update before it is.
#[tokio::test(start_paused = true)]
async fn an_undated_delete_is_the_commands_only_if_the_update_before_it_may_be() {
    for (began, reported) in [(3, Verb::Delete), (8, Verb::Update)] {
        let (stage, made) = Stage::with(-600, Deploy::of(Kind::Pack, "app"));
        stage.add(began, made.then(Verb::Update).lasting(1));
        stage.add(began + 2, made.then(Verb::Delete).lasting(2).failing(1));
        let ask = Ask { quiet_for: Some(Duration::from_secs(20)), ..about(&made) };
        let (before, exit) = (stage.wait(command::before(&ask)).await, CommandExit { at: at(1), failure: None });
        stage.clock.until(at(began + 1)).await;
        let answer = stage.wait(command::after(ask, &before.report, at(0), &exit)).await;
        assert_eq!(answer.report.operation, reported);
    }
}

/// Seed 249921431134512 of a soak with five kinds. Without its events, nothing says when the rollback ended.
#[tokio::test(start_paused = true)]
async fn a_rollback_from_just_before_the_given_time_is_a_failure_if_its_end_is_hidden() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::Stack, "app"));
    let failed = stage.add(-3, made.then(Verb::Update).lasting(4).failing(1));
    stage.add(3, made.then(Verb::Update).lasting(30));
    let gap = outage_with_denied_events(&stage, at(0) + Duration::from_millis(500), at(10));
    let (answer, ()) = tokio::join!(stage.wait(since(&made, 2)), gap);
    assert_eq!((answer.exit, answer.report.started_at), (Exit::Failed, Some(failed.began)));
}

/// Seed 230821260468339 of a soak with five kinds.
#[tokio::test(start_paused = true)]
async fn a_delete_whose_end_a_create_has_hidden_is_superseded() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::Pack, "app"));
    stage.add(-12, made.then(Verb::Delete).lasting(9));
    stage.add(10, made.then(Verb::Create));
    stage.lag(Duration::from_secs(5), at(2));
    let gap = outage(&stage, at(1) + Duration::from_millis(500), at(30));
    let ask = Ask { for_delete: true, ..about(&made) };
    let (before, exit) = (stage.wait(command::before(&ask)).await, CommandExit { at: at(0), failure: None });
    let (answer, ()) = tokio::join!(stage.wait(command::after(ask, &before.report, at(0), &exit)), gap);
    assert_eq!(verdict(&answer), (Exit::Cancelled, State::Superseded, Verb::Delete));
}

/// Seed 78920061908779. ECS gives a delete no time, so it has that of the look, even if that read was stale.
#[tokio::test(start_paused = true)]
async fn a_delete_that_only_a_stale_read_showed_ends_with_the_next_create() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::EcsService, "app"));
    stage.add(-12, made.then(Verb::Delete).lasting(8));
    stage.add(-4, made.then(Verb::Create).lasting(2));
    stage.lag(Duration::from_secs(5), at(1));
    let answer = stage.wait(Ask { for_delete: true, ..about(&made) }).await;
    assert_eq!((answer.report.operation, answer.report.started_at), (Verb::Delete, Some(at(0))), "{answer:?}");
}

/// Seed 36717559886980. An operation that began within the clock skew is meant unless it had ended, children included.
#[tokio::test(start_paused = true)]
async fn an_operation_whose_child_ran_on_after_the_since_time_is_meant() {
    let stack = deploywatch_simulation::workloads::express_stack(1).lasting(4).failing(1);
    let (stage, stack) = Stage::with(-3, stack);
    stage.add(3, stack.then(Verb::Update));
    assert_eq!(verdict(&stage.wait(since(&stack, 0)).await), (Exit::Failed, State::Failed, Verb::Create));
}

/// Seed 268927172735166. The cheap looks at a running delete leave a gap between two full reads, and a gap restarts the
/// count of an absence. The waiter must still know that its first look came before the delete.
#[tokio::test(start_paused = true)]
async fn a_delete_that_began_after_the_first_look_passes_however_long_it_runs() {
    for seconds in 20..40 {
        let (stage, made) = Stage::with(-600, Deploy::of(Kind::OrgPack, "app"));
        stage.add(7, made.then(Verb::Delete).lasting(seconds));
        let answer = stage.wait(Ask { grace: Duration::from_secs(10), ..since(&made, 0) }).await;
        assert_eq!(verdict(&answer), (Exit::Success, State::Succeeded, Verb::Delete), "{seconds}");
    }
}

/// Seed 149536471133356. ECS gives a delete no time, so a stale read dates an old one after the first look.
#[tokio::test(start_paused = true)]
async fn a_stale_read_of_a_delete_that_had_ended_is_no_pass() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::EcsService, "app"));
    stage.add(-23, made.then(Verb::Delete).lasting(22));
    let stale_from_the_second_look = async {
        tokio::time::sleep(Duration::from_millis(500)).await;
        stage.lag(Duration::from_secs(5), at(3));
    };
    let (answer, ()) = tokio::join!(stage.wait(since(&made, 0)), stale_from_the_second_look);
    assert_eq!(answer.exit, Exit::NotFound);
}
