//! What the deployed service does after a fault.

use std::sync::Arc;

use deploywatch_aws::{DynamoStore, Publisher};
use deploywatch_core::{Report, State};
use deploywatch_engine::records::{OUTBOX, OutboxEntry};
use deploywatch_engine::{SystemClock, Table};
use deploywatch_tests::bed::SERVICE;
use deploywatch_tests::world::events;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::common::*;
use crate::store::{block_on, session};

#[test]
fn redrive_replays_dead_letters_and_signals_that_were_given_up_on() {
    let bed = Bed::start("");
    let operator = crate::organization::user(&bed, "operator", &["ClientPolicyArn", "RedrivePolicyArn"]);
    bed.simulator.refuse("AuthorizationError", |call| call.action == "Publish");
    let refused = bed.simulator.begin(Deploy::of(Kind::Pack, "refused").lasting(1));
    // The record is edited to show a day of failures, so that the next failure ends the retries.
    let aged = || {
        block_on(async {
            let table =
                Table::new(Arc::new(DynamoStore::new(&session(&bed.api.url), SERVICE)), Arc::new(SystemClock(0)));
            let key = table.due(OUTBOX, now(), 1).await.unwrap().pop()?.key;
            let stored =
                table.load::<OutboxEntry>(&key).await.unwrap().filter(|stored| stored.record.trouble.is_some())?;
            table
                .save(
                    key,
                    stored.version,
                    &OutboxEntry { trouble: Some((ago(90_000), String::new())), ..stored.record },
                )
                .await
                .ok()
        })
    };
    eventually("a failed delivery", aged);
    bed.tick();
    let buried = bed.simulator.record(Deploy { began: ago(3600), ..Deploy::of(Kind::Stack, "buried").silent() });
    bed.post("inbox-dead", &events(&Deploy { silent: false, ..buried.clone() })[0].1.to_string());
    bed.post("inbox-dead", "garbage");
    bed.post("timers-dead", "\"sweep\"");
    let diagnosis = operator.deploywatch("doctor");
    assert!(diagnosis.exits(1).contains("3 dead letters and 1 signal given up on"), "{diagnosis:?}");

    // The alarm stays on for as long as the delivery stays given up.
    let before = bed.metric("GivenUpDeliveries").len();
    bed.tick();
    let gauges = eventually("a gauge", || Some(bed.metric("GivenUpDeliveries")).filter(|all| all.len() > before));
    assert!(gauges.iter().filter(|count| **count == 1).count() >= 2, "{gauges:?}");

    bed.simulator.state().outages.clear();
    assert_eq!(
        operator.deploywatch("redrive --json").json(0),
        json!({"schema_version": 1, "replayed": 2, "malformed": 1, "revived": 1})
    );
    assert_eq!(
        (&bed.signal(&refused)["state"], &bed.signal(&buried)["state"]),
        (&json!("succeeded"), &json!("succeeded"))
    );
    assert_eq!(bed.api.drain(&bed.queue("inbox-dead")), ["garbage"]);
}

#[test]
fn an_entry_that_fails_inside_a_successful_put_is_a_failed_delivery() {
    let simulator = Simulator::start();
    let report = Report::without_operation(&Deploy::of(Kind::Pack, "a").resource, State::Failed, "", now());
    let sent = block_on(async { Publisher::new(&session(&simulator.url), "", "default").to_bus(&report).await });
    assert!(sent.unwrap_err().to_string().contains("InternalFailure"));
}

/// Kills one of the function processes of this bed's own emulator.
fn kill_a_function(bed: &Bed, rng: &mut fastrand::Rng) -> bool {
    let listed =
        Shell::default().run("pgrep", &["--pgroup", &bed.ministack.group().to_string(), "--exact", "bootstrap"]).stdout;
    let ids: Vec<i32> = listed.lines().map(|id| id.parse().unwrap()).collect();
    rng.choice(ids).is_some_and(|id| kill(Pid::from_raw(id), Signal::SIGKILL).is_ok())
}

#[test]
#[ignore = "it takes minutes: make soak runs it"]
fn five_hundred_deployments_survive_killed_functions_and_a_denied_topic() {
    let (bed, mut rng) = (Bed::start(""), fastrand::Rng::with_seed(1));
    bed.simulator.world.write().unwrap().organization = 3;
    let start = now();
    let denied = start + Duration::from_secs(30)..start + Duration::from_secs(90);
    bed.simulator.refuse("AuthorizationError", move |call| call.action == "Publish" && denied.contains(&call.at));
    let deploy = |number: usize| {
        Deploy::of(Kind::ALL[number % Kind::ALL.len()], &format!("storm-{number}"))
            .lasting(rng.u64(20..80))
            .failing(rng.u32(..=3))
    };
    let deploys: Vec<Deploy> = (0..500).map(deploy).map(|deploy| bed.simulator.begin(deploy)).collect();

    let settled = || bed.signals().into_iter().filter(|signal| !signal["settled_at"].is_null()).collect::<Vec<_>>();
    let mut kills = 0;
    for turn in 1..=600 {
        std::thread::sleep(Duration::from_secs(2));
        kills += usize::from(turn <= 60 && kill_a_function(&bed, &mut rng));
        if turn % 30 == 0 {
            bed.tick();
        }
        if turn > 60 && settled().len() >= deploys.len() {
            break;
        }
    }
    let (signals, refusals) = (settled(), bed.logs().iter().filter(|line| line.contains("AuthorizationError")).count());
    println!(
        "{} signals after {:?}, {kills} kills and {refusals} refused publishes",
        signals.len(),
        now().since(start)
    );
    assert!(signals.len() == 500 && kills > 30 && refusals > 0);
    for deploy in deploys {
        let signal = signals.iter().find(|signal| signal["target"] == deploy.resource.name).unwrap();
        assert_eq!(signal["state"], deploy.truth().as_str(), "{signal}");
    }
}
