//! An account without a trail, and what is tracked unasked.

use std::time::Duration;

use deploywatch_core::Kind;
use deploywatch_tests::bed::{Bed, eventually, sleep_until};
use deploywatch_tests::wire::now;
use deploywatch_tests::world::Deploy;

/// Fires the rule that runs every minute, and waits for discovery's last listing.
fn survey(bed: &Bed) {
    let listings = || bed.simulator.state().calls.iter().filter(|call| call.action == "ListResourceRequests").count();
    let before = listings();
    bed.tick();
    eventually("a survey", || (listings() > before).then_some(()));
}

#[test]
fn without_events_each_new_deployment_is_signalled_once_and_no_old_one() {
    let bed = Bed::start("TrackedKinds=pack,org-pack,certificate,request,stack TrackedNames=*,!dev-*");
    let kinds = [Kind::Pack, Kind::OrgPack, Kind::Certificate, Kind::Request];
    for kind in kinds {
        bed.simulator.record(Deploy { began: now() - Duration::from_secs(30), ..Deploy::of(kind, "old").silent() });
    }
    survey(&bed);
    let untracked =
        [Deploy::of(Kind::Pack, "dev-pack"), Deploy::of(Kind::Stack, "dev-stack"), Deploy::of(Kind::StackSet, "set")];
    let untracked = untracked.map(|deploy| bed.simulator.begin(deploy));
    let finished = kinds.map(|kind| bed.simulator.begin(Deploy::of(kind, "finished").lasting(1).failing(1).silent()));
    let running = kinds.map(|kind| bed.simulator.begin(Deploy::of(kind, "running").lasting(9).silent()));
    sleep_until(finished[3].ended());
    survey(&bed);
    for deploy in finished.iter().chain(&running) {
        assert_eq!(bed.signal(deploy)["state"], deploy.truth().as_str());
    }

    survey(&bed);
    // An untracked name is still served when a waiter asks. That wait also outlasts any look that discovery began.
    let asked = bed.simulator.begin(Deploy::of(Kind::Stack, "dev-asked"));
    bed.client().deploywatch("wait stack dev-asked").exits(0);
    bed.signal(&asked);
    let settled = bed
        .notifications()
        .iter()
        .filter(|each| !each["Subject"].as_str().unwrap().starts_with("action required"))
        .count();
    assert_eq!(settled, 9, "{:#?}", bed.signals());
    assert!(untracked.iter().all(|deploy| bed.signals_on(&deploy.resource.name).is_empty()));
}
