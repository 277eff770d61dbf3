//! `list` without the service, and what a new service knows of the time before it.

use std::collections::BTreeSet;

use crate::common::*;

const MONTHS: u64 = 100 * 86_400;

#[test]
fn over_200_accounts_it_finds_each_broken_resource_and_names_the_place_that_it_cannot_read() {
    let (simulator, shell) = simulated();
    simulator.world.write().unwrap().organization = 200;
    let mut broken = BTreeSet::new();
    for index in 0..200 {
        let (place, kind) =
            (Place::new(&account(index), REGION).unwrap(), [Kind::Stack, Kind::EcsService][index as usize % 2]);
        let created = simulator.record(Deploy { began: ago(MONTHS), ..Deploy::at(&place, kind, "app") });
        if index % 13 == 0 {
            simulator.record(Deploy { began: ago(MONTHS / 2), ..created.then(Verb::Update).failing(1) });
            broken.insert(account(index));
        }
    }
    simulator.refuse("AccessDenied", |call| call.action == "AssumeRole" && call.mentions(&account(7)));
    let ran =
        shell.deploywatch("list --still-failing --organization --member-role audit --kind stack,ecs-service --json");
    let listing = ran.json(7);
    let found =
        listing["deployments"].as_array().unwrap().iter().map(|row| row["account"].as_str().unwrap().to_owned());
    assert_eq!(found.collect::<BTreeSet<_>>(), broken);
    assert_eq!(
        (listing["unread"].as_array().unwrap().len(), &listing["unread"][0]["account"]),
        (1, &json!(account(7)))
    );
    assert!(ran.stderr.contains("400000000007 (team-7) us-east-1 could not be read"), "{}", ran.stderr);
    assert!(ran.stderr.contains("Read 101 of 201 places"), "{}", ran.stderr);
    let calls = &simulator.state().calls;
    let reads = |index: u32| calls.iter().filter(|call| call.place.account == account(index)).count();
    assert_eq!((reads(2), reads(3)), (2, 5), "a healthy resource gets no look");
}

#[test]
fn it_reads_every_kind_in_the_regions_given_and_in_an_account_by_its_name() {
    let (simulator, shell) = simulated();
    let place = Place::new(&account(3), "eu-west-1").unwrap();
    let kinds: BTreeSet<String> = Kind::ALL.iter().map(Kind::to_string).collect();
    Kind::ALL.into_iter().for_each(|kind| {
        _ = simulator.record(Deploy { began: ago(86_400), ..Deploy::at(&place, kind, "bad").failing(3) })
    });
    simulator.begin(Deploy::at(&place, Kind::Stack, "running").lasting(600));
    let list = |flags: &str| {
        shell.deploywatch(&format!("list --account TEAM-3 --member-role audit --regions us-east-1,eu-west-1 {flags}"))
    };
    let failing = list("--still-failing --json").json(0)["deployments"].take();
    assert_eq!(
        failing
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["kind"].as_str().unwrap().into())
            .collect::<BTreeSet<String>>(),
        kinds
    );
    let active = list("--active --kind stack").ok();
    assert!(active.lines().count() == 2 && active.contains("400000000003 (team-3) eu-west-1"), "{active}");
    for refused in ["list", "list --active --follow", "list --active --organization", "list --active --account team-x"]
    {
        shell.deploywatch(refused).exits(2);
    }
}

#[test]
fn a_new_service_lists_a_stack_that_broke_before_it_and_knows_the_accounts_names() {
    let bed = Bed::start("");
    bed.simulator.state().lists_stacks = true;
    let created = bed.simulator.record(Deploy { began: ago(MONTHS), ..Deploy::of(Kind::Stack, "legacy").silent() });
    let course = deploywatch_tests::world::Course::RollbackFails;
    bed.simulator.record(Deploy { began: ago(MONTHS / 2), course, ..created.then(Verb::Update).failing(1) });
    bed.tick();
    eventually("the inventory", || {
        bed.client().deploywatch("list --still-failing").ok().contains("stack legacy").then_some(())
    });
    let later = bed.signal(&bed.simulator.begin(Deploy::of(Kind::OrgPack, "cis").failing(1)));
    assert_eq!(bed.signals(), std::slice::from_ref(&later));

    bed.simulator.refuse("AccessDeniedException", |call| call.service == "organizations");
    assert!(
        bed.client()
            .deploywatch(&format!("status {}", later["id"].as_str().unwrap()))
            .exits(3)
            .contains("400000000002 (team-2)")
    );
    bed.client().deploywatch("list --account team-2").exits(0);
    assert_eq!(bed.client().deploywatch("stats --since 80d --json").json(0)["total"]["deployments"], 1);
}
