//! An account without a trail, and what is tracked unasked.

use deploywatch_core::kinds::Discovery;
use deploywatch_engine::Key;
use deploywatch_tests::bed::{SERVICE, sleep_until};
use deploywatch_tests::world::home;

use crate::common::*;

/// The kinds that the service finds by listing them.
fn listed_kinds() -> Vec<Kind> {
    Kind::ALL.into_iter().filter(|kind| kind.rules().discovery != Discovery::Events).collect()
}

/// Ends the pauses between listings, fires the rule that runs every minute, and waits until discovery has stored new
/// pauses, which it does last.
fn discover(bed: &Bed) {
    let key = Key::listing_pauses(&home());
    let item = json!({"TableName": SERVICE, "Key": {"pk": {"S": key.partition}, "sk": {"S": key.sort}}});
    bed.api.json("dynamodb", "DeleteItem", item.clone());
    bed.tick();
    eventually("discovery", || bed.api.json("dynamodb", "GetItem", item.clone()).get("Item").map(drop));
}

#[test]
fn without_events_each_new_deployment_is_signalled_once_and_no_old_one() {
    let kinds = listed_kinds();
    assert!(kinds.contains(&Kind::Pack) && kinds.contains(&Kind::Certificate), "{kinds:?}");
    let tracked: Vec<&str> = kinds.iter().map(|kind| kind.as_str()).collect();
    let bed = Bed::start(&format!("TrackedKinds={},stack TrackedNames=*,!dev-*", tracked.join(",")));
    for &kind in &kinds {
        bed.simulator.record(Deploy { began: now() - Duration::from_secs(30), ..Deploy::of(kind, "old").silent() });
    }
    discover(&bed);
    let untracked =
        [Deploy::of(Kind::Pack, "dev-pack"), Deploy::of(Kind::Stack, "dev-stack"), Deploy::of(Kind::StackSet, "set")];
    let untracked = untracked.map(|deploy| bed.simulator.begin(deploy));
    let begin = |deploy: fn(Kind) -> Deploy| -> Vec<Deploy> {
        kinds.iter().map(|kind| bed.simulator.begin(deploy(*kind).silent())).collect()
    };
    let finished = begin(|kind| Deploy::of(kind, "finished").lasting(1).failing(1));
    let mut running = begin(|kind| Deploy::of(kind, "running").lasting(9));
    // ACM lists a certificate of the Amazon N2 hierarchies only if it is asked for those.
    running.push(bed.simulator.begin(Deploy::of(Kind::Certificate, "n2-running").lasting(9).silent()));
    sleep_until(finished.last().unwrap().ended());
    discover(&bed);
    for deploy in finished.iter().chain(&running) {
        assert_eq!(bed.signal(deploy)["state"], deploy.truth().as_str());
    }

    discover(&bed);
    // An untracked name is still served when a waiter asks. That wait also outlasts any look that discovery began.
    let asked = bed.simulator.begin(Deploy::of(Kind::Stack, "dev-asked"));
    bed.client().deploywatch("wait stack dev-asked").exits(0);
    bed.signal(&asked);
    let settled = bed
        .notifications()
        .iter()
        .filter(|each| !each["Subject"].as_str().unwrap().starts_with("action required"))
        .count();
    assert_eq!(settled, kinds.len() * 2 + 2, "{:#?}", bed.signals());
    assert!(untracked.iter().all(|deploy| bed.signals_on(&deploy.resource.name).is_empty()));
}
