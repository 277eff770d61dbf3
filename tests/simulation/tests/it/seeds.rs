//! What each seed that once failed a soak had found, as a story that does not depend on the random draws.

use std::time::Duration;

use deploywatch_core::track::Answer;
use deploywatch_core::{Ask, CommandExit, Exit, Fault, Kind, Registration, State, Time, Verb, pace};
use deploywatch_simulation::chaos::{Faults, Service};
use deploywatch_simulation::stage::{Stage, at};
use deploywatch_simulation::world::Deploy;

use crate::commands::run;
use crate::stories::{about, since, verdict};

/// Seeds 500284 and 500997. ECS gives a delete no time, so a stale read dates it after the create that followed it.
#[tokio::test(start_paused = true)]
async fn a_stale_read_of_a_delete_does_not_hide_the_create_after_it() {
    let stage = Stage::open();
    let made = stage.add(-600, Deploy::of(Kind::EcsService, "app"));
    stage.add(-20, made.then(Verb::Delete).lasting(17));
    stage.add(-2, made.then(Verb::Create).lasting(20).failing(1));
    stage.lag(Duration::from_secs(5), at(1));
    assert_eq!(verdict(&stage.wait(since(&made, -25)).await), (Exit::Failed, State::Failed, Verb::Create));
}

/// Seed 501426.
#[tokio::test(start_paused = true)]
async fn a_delete_does_not_inherit_the_quiet_time_of_the_operation_before_it() {
    let stage = Stage::open();
    let made = stage.add(-600, Deploy::of(Kind::ProvisionedProduct, "app"));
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
        let stage = Stage::open();
        let made = stage.add(-600, Deploy::of(Kind::Stack, "app"));
        let failed = stage.add(2, made.then(Verb::Update).failing(1));
        (1..=later).for_each(|turn| _ = stage.add(10 * turn, made.then(Verb::Update)));
        let answer = run(&stage, &made, 30, Some("exit status: 1")).await;
        assert_eq!(answer.report.started_at, Some(failed.began), "{later}");
    }
}

/// Seed 503229. ACM dates a failed renewal by its end, which can come after the command's exit.
#[tokio::test(start_paused = true)]
async fn a_renewal_that_fails_just_after_the_command_exits_is_the_commands() {
    let (answer, _) = run_through_service(Kind::Certificate, 20, |made| {
        [(3, made.then(Verb::Update).failing(1)), (16, made.then(Verb::Renew).lasting(5).failing(1))].into()
    })
    .await;
    assert_eq!(verdict(&answer), (Exit::Failed, State::Failed, Verb::Renew));
}

/// Seeds 503718 and 503818.
#[tokio::test(start_paused = true)]
async fn somebody_elses_next_operation_does_not_delay_the_verdict() {
    for (kind, verb, next) in [(Kind::InstanceRefresh, Verb::Update, 24), (Kind::OrgPack, Verb::Delete, 21)] {
        let (answer, answered) = run_through_service(kind, 20, |made| {
            [(3, made.then(verb).lasting(16).failing(1)), (next, made.then(Verb::Update).lasting(90))].into()
        })
        .await;
        assert!(answer.exit.is_failure() && answer.report.operation == verb, "{answer:?}");
        assert!(answered <= at(20 + 7 + 6), "{kind} at {answered}");
    }
}

/// Plays `run` through a service without faults. Its command lasts until second `exits`. `deploys` gives the operations
/// that follow the resource's create, each with its first second.
async fn run_through_service(
    kind: Kind,
    exits: i64,
    deploys: impl Fn(&Deploy) -> Vec<(i64, Deploy)>,
) -> (Answer, Time) {
    let service = Service::start(Faults::default(), fastrand::Rng::with_seed(0));
    let made = service.world.write().unwrap().add(Deploy { began: at(-600), ..Deploy::of(kind, "app") });
    deploys(&made).into_iter().for_each(|(second, deploy)| _ = service.begin(Deploy { began: at(second), ..deploy }));
    let ask = Ask { allow_unchanged: true, grace: pace::RUN_GRACE, ..about(&made) };
    service.run_command(
        Registration { id: "the-waiter".into(), ask },
        at(0),
        CommandExit { at: at(exits), failure: None },
    );
    service.clock.until(at(600)).await;
    let (answered, answer) = service.trace().answers["the-waiter"][0].clone();
    (answer, answered)
}

/// Seed 339 of the releases. While one member cannot be read, the deploy may still be on its way to the next.
#[tokio::test(start_paused = true)]
async fn a_member_that_cannot_be_read_outranks_one_that_was_not_reached() {
    let stage = Stage::open();
    stage.add(0, Deploy::of(Kind::Stack, "shop-api").lasting(600));
    stage.fail("DescribeStackEvents", Fault::Refused, Time::MAX);
    let failing = async {
        stage.clock.until(at(20)).await;
        stage.fail("DescribeStacks", Fault::Refused, Time::MAX);
    };
    let ask = crate::releases::ask(serde_json::json!({"target": "shop-api shop-db", "release": "shop", "grace": "5s"}));
    assert_eq!(tokio::join!(stage.wait(ask), failing).0.exit, Exit::CannotObserve);
}
