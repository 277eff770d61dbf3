use serde_json::json;

use super::memo::{Entry, Memo, Outcome};
use super::merge::{Judged, merge};
use super::property::{self, CheckedProperty};
use super::select::{Choice, choose};
use crate::kinds::Seen;
use crate::kinds::stack::StackEvent;
use crate::kinds::testing::at;
use crate::model::State::{self, *};
use crate::model::{
    Cause, Child, Declared, Kind, Link, Operation, Place, RequestTime, Resource, Targets, Verb, Warning, Work,
};

fn ran(key: &str, state: State, began: i64, ended: i64) -> Operation {
    let end = state.is_final().then(|| at(ended)).into();
    Operation { key: key.into(), state, verb: Verb::Update, began: at(began), end, ..Operation::default() }
}

/// The key of the operation that is chosen at the second `now`, or else the name of the choice.
fn chosen(link: Link, kind: Kind, seen: &Seen, now: i64) -> String {
    match choose(link, kind.rules(), seen, link.fresh_from(at(10)), at(now)) {
        Choice::Own(own) => own.key.clone(),
        other => format!("{other:?}"),
    }
}

#[test]
fn a_stacks_child_is_never_an_earlier_or_a_later_operation() {
    let (link, service) = (Link::Between(at(0), at(10)), Kind::EcsService);
    let (earlier, own, later) =
        (ran("earlier", Failed, -4, -1), ran("own", Failed, 3, 30), ran("later", Succeeded, 40, 50));
    assert_eq!(chosen(link, service, &Seen::of(vec![earlier.clone(), own, later.clone()]), 11), "own");
    let others = Seen::of(vec![earlier, later.clone()]);
    assert_eq!([16, 60].map(|now| chosen(link, service, &others, now)), ["NotYet", "NoOperation"]);
    // ECS can date a deployment's record after the call has returned.
    assert_eq!(chosen(link, service, &Seen::of(vec![ran("late", Failed, 18, 30)]), 60), "late");
    // A pack shows only its latest operation, and a deleted service none.
    assert_eq!(chosen(link, Kind::Pack, &Seen::of(vec![later]), 60), "Hidden");
    assert_eq!([16, 60].map(|now| chosen(link, service, &Seen::absent(), now)), ["NotYet", "Hidden"]);
}

#[test]
fn a_requests_child_is_found_whether_its_time_is_its_start_or_its_end() {
    let link = Link::Request(RequestTime { at: at(0), seen_end: None, is_create: false, has_succeeded: true });
    for (operations, wanted) in [
        (vec![ran("earlier", Failed, -90, -20), ran("own", Succeeded, 2, 9)], "own"),
        (vec![ran("own", Failed, -90, -20)], "own"),
        (vec![ran("own", Failed, -90, -20), ran("later", Succeeded, 30, 40)], "own"),
        (vec![ran("earlier", Failed, -900, -800)], "NoOperation"),
    ] {
        assert_eq!(chosen(link, Kind::EcsService, &Seen::of(operations), 200), wanted);
    }
}

#[test]
fn a_delete_in_express_mode_ends_only_when_the_resource_is_gone() {
    let choice = |seen: &Seen, now| chosen(Link::DeleteBetween(at(0), at(10)), Kind::Pack, seen, now);
    let with_verb = |verb, began| Seen::of(vec![Operation { verb, ..ran("shown", InProgress, began, 0) }]);
    assert_eq!(choice(&Seen::absent(), 11), "Gone");
    assert_eq!(choice(&with_verb(Verb::Delete, -900), 20), "shown");
    assert_eq!(choice(&with_verb(Verb::Create, 15), 20), "Gone");
    assert_eq!([20, 80].map(|now| choice(&with_verb(Verb::Create, -900), now)), ["NotYet", "NotDeleted"]);
}

/// A stack in state `own`, after a stack set and an ECS service in these states. The set has four instances.
fn merged(own: State, set: State, service: State) -> Operation {
    let child =
        |name: &str, kind| Child { path: Some(name.into()), id: name.into(), work: Work::Operations(kind, Link::Id) };
    let children = [child("Set", Kind::StackSet), child("Web", Kind::EcsService)];
    let mut instances = ran("set", set, 1, 20);
    let failed = u64::from(set == PartiallyFailed);
    instances.details.targets = Some(Targets { total: 4, succeeded: 4 - failed, failed, ..Targets::default() });
    instances.details.causes.extend((failed > 0).then(|| Cause::new("111122223333 us-east-1", None, "no")));
    let judged = children.iter().zip([instances, ran("web", service, 1, 30)]);
    let judged: Vec<_> = judged.map(|(child, operation)| Judged { child, target: "name".into(), operation }).collect();
    let mut parent = ran("parent", own, 0, 10);
    merge(&Resource { place: Place::unknown(), kind: Kind::Stack, name: "app".into() }, &mut parent, &judged);
    parent
}

#[test]
fn the_worst_child_gives_the_state_and_only_failed_accounts_can_be_tolerated() {
    for (set, service, state, own_failure) in [
        (Succeeded, Succeeded, Succeeded, false),
        (Succeeded, InProgress, InProgress, false),
        (Succeeded, ActionRequired, ActionRequired, false),
        (Succeeded, Superseded, Superseded, true),
        (PartiallyFailed, InProgress, InProgress, false),
        (PartiallyFailed, Succeeded, PartiallyFailed, false),
        (PartiallyFailed, Cancelled, PartiallyFailed, true),
        (PartiallyFailed, Failed, Failed, true),
        (Succeeded, RollingBack, RollingBack, true),
        (InProgress, Failed, RollingBack, true),
    ] {
        let parent = merged(Succeeded, set, service);
        assert_eq!((parent.state, parent.own_failure), (state, own_failure), "{set} {service}");
        assert_eq!(parent.ended(), state.is_final().then(|| at(30)), "{set} {service}");
    }
    assert_eq!(merged(Failed, Succeeded, Succeeded).state, Failed);
    let details = merged(Succeeded, PartiallyFailed, Succeeded).details;
    assert_eq!(details.causes.iter().map(|cause| &cause.place).collect::<Vec<_>>(), ["Set/111122223333 us-east-1"]);
    assert_eq!((details.child_targets.map(|all| all.failed), details.targets), (Some(1), None));
}

#[test]
fn a_result_whose_evidence_is_missing_is_not_remembered() {
    let mut success = ran("web", Succeeded, 0, 5);
    success.details.outputs.insert("Password".into(), "hunter2".into());
    assert!(!serde_json::to_string(&Outcome::of(Some(&success))).unwrap().contains("hunter2"));
    success.details.warn(Warning::TasksNotRunning);
    assert_eq!(Outcome::of(Some(&success)), Outcome::Unread);
}

#[test]
fn the_memo_holds_the_most_children_that_are_allowed_and_forgets_only_what_is_too_large() {
    let child = |number| Child {
        path: None,
        id: format!("arn:aws:ecs:::service/production/web-{number}"),
        work: Work::Accounts,
    };
    let (mut entries, mut memo) = (Vec::new(), Memo::default());
    Entry::align(&mut entries, &(0..super::MAX_CHILDREN).map(child).collect::<Vec<_>>());
    for (number, entry) in entries.iter_mut().enumerate() {
        let mut operation = Operation { summary: "update succeeded".into(), ..ran("", Succeeded, 0, 5) };
        operation.details.skipped = vec!["111122223333 us-east-1".into(); if number == 7 { 10_000 } else { 0 }];
        entry.target = Some(format!("production/web-{number}"));
        entry.note(Outcome::of(Some(&operation)), at(9));
    }
    memo.put("parent", entries);
    memo.bound();
    assert!(serde_json::to_vec(&memo).unwrap().len() <= 80_000);
    let unsettled = memo.take("parent").into_iter().enumerate().filter(|(_, entry)| !entry.is_settled());
    assert_eq!(unsettled.map(|(number, _)| number).collect::<Vec<_>>(), [7]);
}

#[test]
fn a_property_is_compared_once_the_read_is_fresh_and_the_service_is_idle() {
    assert!(CheckedProperty::all().iter().filter(|row| row.source.starts_with("https://")).count() >= 2);
    let service = |image: &str, status: &str| json!({"SourceConfiguration": {"ImageRepository": {"ImageIdentifier": image}}, "Status": status, "Token": "hunter2"});
    let resource_type = "AWS::AppRunner::Service";
    let declare = |image: &str| StackEvent::needed_property(resource_type, &service(image, "").to_string());
    assert_eq!([declare("****"), declare("{{resolve:ssm:image}}")], [None, None]);
    for (running, is_fresh, is_outdated, state) in [
        (Some(service("v2", "RUNNING")), false, false, Succeeded),
        (Some(service("v2", "OPERATION_IN_PROGRESS")), true, false, InProgress),
        (Some(service("v1", "RUNNING")), false, false, InProgress),
        (Some(service("v1", "RUNNING")), true, false, Failed),
        (Some(service("v3", "RUNNING")), true, true, Superseded),
        (None, true, false, Superseded),
    ] {
        let declared =
            Declared { resource_type: resource_type.into(), value: declare("v2").unwrap(), at: at(0), is_outdated };
        assert_eq!(property::judge("site", &declared, running.as_ref(), is_fresh).state, state, "{running:?}");
    }
}
