//! What a release left in the table must mean the same to this version.

use deploywatch_core::waiter::Baseline;
use deploywatch_engine::{Item, Key, MemoryStore, Store};
use serde_json::Value;

use crate::common::*;
use crate::races::{answer, engine, look_when_due};

/// Deployment ids and signal ids are hashed from these keys. If one changed, an upgrade would signal a running
/// deployment twice.
#[tokio::test(start_paused = true)]
async fn operation_keys_and_ids_are_those_of_the_release() {
    const STACK: &str = "arn:aws:cloudformation:us-east-1:000000000000:stack/app/1";
    for (kind, verb, key) in [
        (Kind::Pack, Verb::Update, "put:1772449200000".to_owned()),
        (Kind::Pack, Verb::Delete, "delete:1772449200000".into()),
        (Kind::OrgPack, Verb::Update, "put:1772449200000".into()),
        (Kind::OrgPack, Verb::Delete, "delete:1772449200000".into()),
        (Kind::Stack, Verb::None, format!("{STACK}@create")),
        (Kind::Stack, Verb::Update, format!("{STACK}@1772449200000")),
        (Kind::Stack, Verb::Delete, format!("{STACK}@1772449200000")),
        (Kind::StackSet, Verb::Update, "app:set-1/op-2".into()),
        (Kind::Certificate, Verb::None, "issue".into()),
        (Kind::Certificate, Verb::Import, "import:1772449200000".into()),
        (Kind::Certificate, Verb::Renew, "renew:1772449200000".into()),
        (Kind::Request, Verb::None, "request".into()),
        (Kind::OrgRule, Verb::Update, "put:1772449200000".into()),
        (Kind::OrgRule, Verb::Delete, "delete:1772449200000".into()),
        (Kind::EcsService, Verb::Update, "ecs-svc/2".into()),
        (Kind::EcsService, Verb::Delete, "delete@1772448600000".into()),
        (Kind::ControlTower, Verb::None, "operation".into()),
        (Kind::ProvisionedProduct, Verb::Update, "rec-0000000000002".into()),
        (Kind::InstanceRefresh, Verb::Update, "op-2".into()),
        (Kind::CodeDeploy, Verb::None, "d-app".into()),
    ] {
        let (stage, created) = Stage::with(-600, Deploy::of(kind, "app"));
        if verb != Verb::None {
            stage.add(0, created.then(verb).lasting(20));
        }
        let report = stage.wait(about(&created)).await.report;
        assert_eq!(report.id, created.resource.deployment_id(&key), "{kind} {verb}");
        assert_eq!(report.signal_id, format!("{}:succeeded", report.id));
    }
    assert_eq!(
        Deploy::of(Kind::Pack, "app").resource.deployment_id("put:1772449200000"),
        "f3d31394bdfb440f140a2921cdd00da0"
    );
}

/// The second at which the release stored each waiter.
const STORED_AT: i64 = 6;

/// The deploys and the question behind each phase in the fixture, and the exit that the wait must end with.
fn story(phase: &str, stage: &Stage) -> (Ask, Exit) {
    let old = |kind| stage.add(-600, Deploy::of(kind, "app"));
    let update = |kind, second, lasts, failures| {
        stage.add(second, old(kind).then(Verb::Update).lasting(lasts).failing(failures))
    };
    match phase {
        "selecting" => (since(&update(Kind::Stack, 30, 20, 1), 0), Exit::Failed),
        "selecting what stands" => (Ask { allow_unchanged: true, ..since(&old(Kind::OrgPack), 0) }, Exit::Success),
        "following" => (about(&update(Kind::Pack, 0, 60, 0)), Exit::Success),
        "following a rollback" => (since(&update(Kind::Stack, -60, 80, 1), -60), Exit::Failed),
        "following a command" => {
            let ours = update(Kind::Stack, -1, 60, 1);
            let baseline =
                Baseline { id: "earlier".into(), began: at(-600), identifier: Some(ours.stack_id(0)), deleting: false };
            (Ask { pick: Pick::After { started: at(-2), baseline: Some(baseline) }, ..about(&ours) }, Exit::Failed)
        }
        "following a delete" => {
            let delete = stage.add(0, old(Kind::Pack).then(Verb::Delete).lasting(30));
            (Ask { for_delete: true, ..about(&delete) }, Exit::Success)
        }
        "quiet" => {
            let first = update(Kind::StackSet, 0, 2, 0);
            stage.add(9, first.then(Verb::Update).failing(1));
            (since(&first, 0), Exit::PartiallyFailed)
        }
        "failing to read" => {
            stage.fail("", Fault::Throttled, at(20));
            (about(&update(Kind::StackSet, 0, 30, 0)), Exit::Success)
        }
        "disagreeing" => {
            (about(&stage.add(0, Deploy { size: 0, ..Deploy::of(Kind::OrgPack, "app") })), Exit::Unsettled)
        }
        "answered" => (about(&old(Kind::Certificate)), Exit::Success),
        other => panic!("no phase is called {other}"),
    }
}

#[tokio::test(start_paused = true)]
async fn a_waiter_that_the_release_stored_in_any_phase_gets_its_verdict() {
    let phases = include_str!("../../../fixtures/formats/1-waiters.jsonl").lines();
    assert_eq!(phases.clone().count(), 10);
    for stored in phases.map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let (phase, stage, store) =
            (stored["phase"].as_str().unwrap(), Stage::open(), Arc::new(MemoryStore::default()));
        let (ask, exit) = story(phase, &stage);
        let item = |item: &Value| Item {
            key: Key { partition: item["pk"].as_str().unwrap().into(), sort: item["sk"].as_str().unwrap().into() },
            version: 1,
            format: 1,
            body: item["body"].to_string(),
            index: None,
            fresh: false,
            expires: Time::MAX,
        };
        store.commit(stored["items"].as_array().unwrap().iter().map(item).collect()).await.unwrap();
        stage.clock.until(at(STORED_AT)).await;
        let engine = engine(store, stage.clock);
        look_when_due(&engine, &ask.resource, &stage, at(3600)).await;
        assert_eq!(answer(&engine).await.map(|answer| answer.exit), Some(exit), "{phase}");
    }
}
