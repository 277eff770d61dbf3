//! What is running or broken today: as `list` reads it without the service, and as a new service records it.

use std::collections::BTreeSet;
use std::sync::Mutex;

use async_trait::async_trait;
use deploywatch_core::{Hint, News, Resource};
use deploywatch_engine::records::OUTBOX;
use deploywatch_engine::{Engine, MemoryStore, Read, Wake};
use deploywatch_simulation::stage::{Connector, Paused};
use deploywatch_simulation::world::{CallModel, home};

use crate::common::*;
use crate::evidence::recorded;
use crate::races::{engine, look_when_due};

const DAY: i64 = 86_400;

#[tokio::test(start_paused = true)]
async fn it_finds_each_kinds_failure_and_nothing_that_is_healthy_or_was_mended() {
    let stage = Stage::open();
    let mut broken = BTreeSet::new();
    for kind in Kind::ALL {
        let subject =
            |name: &str| Deploy { subject: ("AWS::Logs::LogGroup".into(), name.into()), ..Deploy::of(kind, name) };
        stage.add(-3 * DAY, subject("good"));
        broken.insert(stage.add(-2 * DAY, subject("bad").failing(3)).resource);
    }
    for kind in [Kind::Stack, Kind::EcsService] {
        let (mended, rolled_back) =
            (stage.add(-90 * DAY, Deploy::of(kind, "mended")), stage.add(-90 * DAY, Deploy::of(kind, "undone")));
        stage.add(-80 * DAY, mended.then(Verb::Update).failing(1));
        stage.add(-70 * DAY, mended.then(Verb::Update));
        broken.insert(stage.add(-60 * DAY, rolled_back.then(Verb::Update).failing(1)).resource);
    }
    // A later request on the same resource has another token, and makes up for the failure all the same.
    stage.add(-DAY, Deploy::of(Kind::Request, "first-try").failing(1));
    stage.add(-DAY + 60, Deploy::of(Kind::Request, "second-try"));
    let inventory = stage.client().inventory(&stage.connector(), &home(), &Kind::ALL, &|_| true).await;
    let failing = inventory.briefs.iter().filter(|brief| brief.state.is_failure()).map(|brief| brief.resource());
    assert_eq!((failing.collect::<BTreeSet<Resource>>(), inventory.unread), (broken, BTreeSet::new()));
}

#[tokio::test(start_paused = true)]
async fn a_listing_or_a_look_that_fails_is_named_and_hides_no_other_kind() {
    let (stage, _) = Stage::with(-DAY, Deploy::of(Kind::Stack, "bad").failing(1));
    stage.add(-DAY, Deploy::of(Kind::Certificate, "unread"));
    stage.fail("ListClusters", Fault::Refused, Time::MAX);
    stage.fail("DescribeCertificate", Fault::Refused, Time::MAX);
    stage.fail("DescribeOrganizationConf", Fault::OrganizationDenied, Time::MAX);
    stage.fail("ListStacks", Fault::Throttled, at(5));
    let inventory = stage.client().inventory(&stage.connector(), &home(), &Kind::ALL, &|_| true).await;
    let unread: Vec<&str> = inventory.unread.iter().map(|error| error.split(':').next().unwrap()).collect();
    assert_eq!((inventory.briefs.len(), unread), (1, vec!["certificate unread", "ecs-service"]));
}

/// Notes the time of each call.
struct Timed(Paused, Mutex<Vec<(&'static str, Time)>>);

#[async_trait]
impl CallModel for Timed {
    async fn moment(&self, api: &'static str, _: bool) -> Read<Time> {
        self.1.lock().unwrap().push((api, self.0.now()));
        Ok(self.0.now())
    }
}

#[tokio::test(start_paused = true)]
async fn hundreds_of_broken_stacks_are_read_within_the_call_budget_and_healthy_ones_not_at_all() {
    let stage = Stage::open();
    (0..500).for_each(|number| {
        _ = stage.add(-DAY, Deploy::of(Kind::Stack, &format!("app{number}")).failing(u32::from(number < 200)))
    });
    let timed = Arc::new(Timed(stage.clock, Mutex::default()));
    let provider = Arc::new(Connector { world: stage.world.clone(), call_model: timed.clone() });
    let client = deploywatch_engine::in_process(provider.clone(), Arc::new(stage.clock));
    assert_eq!(client.inventory(&*provider, &home(), &[Kind::Stack], &|_| true).await.briefs.len(), 200);
    let calls = timed.1.lock().unwrap();
    let times: Vec<Time> = calls.iter().filter(|(api, _)| *api == "DescribeStackEvents").map(|(_, at)| *at).collect();
    // The budget is 10 calls a second, of which 2 s can be spent in advance.
    assert_eq!(times.len(), 200);
    assert!(times.windows(122).all(|window| window[121].since(window[0]) > Duration::from_secs(10)), "{times:?}");
}

async fn signals(engine: &Engine) -> usize {
    engine.table.due(OUTBOX, Time::MAX, 100).await.unwrap().len()
}

#[tokio::test(start_paused = true)]
async fn a_new_service_records_what_was_broken_or_running_once_and_signals_none_of_it() {
    let (stage, first) = Stage::with(-200 * DAY, Deploy::of(Kind::Stack, "old"));
    let all = [
        stage.add(-100 * DAY, Deploy { course: Course::RollbackFails, ..first.then(Verb::Update).failing(1) }),
        stage.add(-60, Deploy::of(Kind::Pack, "recent").failing(1)),
        stage.add(-50, Deploy::of(Kind::Certificate, "waiting").lasting(100)),
    ];
    let engine = engine(Arc::new(MemoryStore::default()), stage.clock);
    let discover = async || engine.on_wake(&Wake::Discover(home()), &stage.connector()).await.unwrap();
    discover().await;
    for deploy in &all {
        look_when_due(&engine, &deploy.resource, &stage, Time::MAX).await;
    }
    let states: Vec<State> = recorded(&engine).await.into_iter().map(|(_, state)| state).collect();
    assert_eq!((states, signals(&engine).await), (vec![State::Succeeded, State::Failed, State::Failed], 0));
    stage.clock.until(at(3 * DAY)).await;
    discover().await;
    assert_eq!(stage.calls.lock().unwrap().iter().filter(|api| **api == "ListStacks").count(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_deployment_that_the_inventory_found_before_its_event_is_signalled_all_the_same() {
    for lasts in [3, 60] {
        let (stage, deploy) = Stage::with(-5, Deploy::of(Kind::Stack, "new").lasting(lasts).failing(1));
        let engine = engine(Arc::new(MemoryStore::default()), stage.clock);
        engine.on_wake(&Wake::Discover(home()), &stage.connector()).await.unwrap();
        look_when_due(&engine, &deploy.resource, &stage, Time::MAX).await;
        assert_eq!((recorded(&engine).await.len(), signals(&engine).await), (1, 0));
        for _ in 0..2 {
            engine.hint(vec![Hint::new(deploy.resource.clone(), News::Moved, deploy.ended(), true)]).await;
            look_when_due(&engine, &deploy.resource, &stage, Time::MAX).await;
            assert_eq!(signals(&engine).await, 1);
        }
    }
}
