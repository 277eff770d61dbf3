//! What discovery costs, and how the kinds are kept from hindering each other.

use std::collections::BTreeMap;

use deploywatch_core::kinds::Discovery;
use deploywatch_engine::{Engine, MemoryStore, Wake};
use deploywatch_simulation::world::home;

use crate::common::*;
use crate::evidence::recorded;
use crate::races::{engine, look_when_due};

/// Runs discovery at the start of each of these minutes, and returns how many listings counted towards the alarm.
async fn discover(engine: &Engine, stage: &Arc<Stage>, minutes: std::ops::Range<i64>) -> u32 {
    let mut failed = 0;
    for minute in minutes {
        stage.clock.until(at(60 * minute)).await;
        failed += engine.on_wake(&Wake::Discover(home()), &stage.connector()).await.unwrap().failed_listings;
    }
    failed
}

fn calls(stage: &Stage) -> BTreeMap<&'static str, usize> {
    let mut counts = BTreeMap::new();
    stage.calls.lock().unwrap().iter().for_each(|api| *counts.entry(*api).or_default() += 1);
    counts
}

#[tokio::test(start_paused = true)]
async fn an_hour_in_an_empty_account_takes_few_calls_and_writes() {
    let (stage, store) = (Stage::open(), Arc::new(MemoryStore::default()));
    let engine = engine(store.clone(), stage.clock);
    // The first hour also has the inventory, which is taken once.
    discover(&engine, &stage, 0..60).await;
    let first_hour = std::mem::take(&mut *stage.calls.lock().unwrap()).len();
    let writes = || store.items().values().map(|item| item.version).sum::<u64>();
    let first_writes = writes();
    discover(&engine, &stage, 60..120).await;
    let every_minute = [
        "DescribeConformancePackStatus",
        "DescribeOrganizationConfigRules",
        "DescribeOrganizationConformancePacks",
        "ListCertificates",
    ];
    let calls = calls(&stage);
    assert!(calls.len() > every_minute.len(), "{calls:?}");
    for (api, count) in calls {
        // No one listing shows every certificate.
        let listings = if api == "ListCertificates" { 2 } else { 1 };
        assert_eq!(count, listings * if every_minute.contains(&api) { 60 } else { 4 }, "{api}");
    }
    // The inventory takes 16 calls, and the names of 301 accounts take 16.
    assert_eq!(first_hour - stage.calls.lock().unwrap().len(), 16 + 16);
    // Each kind's watermark is written once, and so are the names. The pauses are written four times an hour.
    let listed = Kind::ALL.iter().filter(|kind| kind.rules().discovery != Discovery::Events).count() as u64;
    assert_eq!((first_writes, writes() - first_writes), (listed + 1 + 4, 4));
}

#[tokio::test(start_paused = true)]
async fn a_denied_or_missing_service_neither_alarms_nor_hinders_the_other_kinds() {
    for fault in [Fault::Refused, Fault::Transient] {
        let stage = Stage::open();
        let engine = engine(Arc::new(MemoryStore::default()), stage.clock);
        stage.fail("ListCertificates", fault, Time::MAX);
        let rule = stage.add(70, Deploy::of(Kind::OrgRule, "cis"));
        assert_eq!(discover(&engine, &stage, 0..30).await, 0);
        // The inventory tries again as often as discovery does, unless it was refused.
        assert_eq!(calls(&stage)["ListCertificates"], 2 + if fault == Fault::Refused { 1 } else { 2 });
        look_when_due(&engine, &rule.resource, &stage, Time::MAX).await;
        assert_eq!(recorded(&engine).await, [(Verb::Create, State::Succeeded)]);
    }
}

#[tokio::test(start_paused = true)]
async fn throttling_counts_towards_the_alarm_at_every_discovery() {
    let stage = Stage::open();
    stage.fail("ListCertificates", Fault::Throttled, Time::MAX);
    assert_eq!(discover(&engine(Arc::new(MemoryStore::default()), stage.clock), &stage, 0..30).await, 30);
}

#[tokio::test(start_paused = true)]
async fn a_deployment_that_ends_during_a_pause_is_found_after_it() {
    for kind in Kind::ALL.into_iter().filter(|kind| kind.rules().discovery != Discovery::Events) {
        let stage = Stage::open();
        let engine = engine(Arc::new(MemoryStore::default()), stage.clock);
        let deploy = stage.add(70, Deploy::of(kind, "app").failing(3));
        discover(&engine, &stage, 0..16).await;
        look_when_due(&engine, &deploy.resource, &stage, Time::MAX).await;
        let states: Vec<State> = recorded(&engine).await.into_iter().map(|(_, state)| state).collect();
        assert_eq!(states, [State::Failed], "{kind}");
    }
}
