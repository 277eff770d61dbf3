use super::answers::{Container, Entry, LogOptions, Record, Service, Task};
use super::{findings, judge, read, statuses};
use crate::kinds::testing::{UNKNOWN, assert_covers, at};
use crate::kinds::{Stopwatch, Target};
use crate::model::State::{
    self, ActionRequired, Cancelled, Failed, InProgress, Pending, RollingBack, Succeeded, Superseded,
};
use crate::model::{Cause, ErrorCode, Fault, Kind, Operation, ReadError, Time, Verb};

const ARN: &str = "arn:aws:ecs:eu-west-1:111122223333:service/prod/web";

fn service(entries: Vec<Entry>) -> Service {
    Service {
        arn: ARN.into(),
        name: "web".into(),
        status: "ACTIVE".into(),
        created: at(0),
        entries,
        ..Service::default()
    }
}

/// The deployment of revision `began`, which begins at that second and ends 50 s later.
fn record(began: i64, status: &str) -> Record {
    Record {
        arn: format!("arn:aws:ecs:eu-west-1:111122223333:service-deployment/prod/web/r{began}"),
        revision: format!("arn:aws:ecs:eu-west-1:111122223333:service-revision/prod/web/{began}"),
        status: status.into(),
        created: at(began),
        finished: Some(at(began + 50)),
        triggered: Some(false),
        ..Record::default()
    }
}

fn entry(began: i64, is_primary: bool, state: &str) -> Entry {
    let (id, rollout_state, updated) = (format!("ecs-svc/{began}"), Some(state.into()), Some(at(began + 50)));
    Entry { id, is_primary, rollout_state, created: at(began), updated, ..Entry::default() }
}

fn judged(entries: Vec<Entry>, records: &[Record], now: i64) -> Vec<Operation> {
    judge::operations(&service(entries), records, &mut Stopwatch::default(), at(now))
}

fn states(entries: Vec<Entry>, records: &[Record], now: i64) -> Vec<State> {
    judged(entries, records, now).iter().map(|operation| operation.state).collect()
}

#[test]
fn every_status_of_a_record_has_its_state() {
    let table = [
        ("PENDING", Pending),
        ("IN_PROGRESS", InProgress),
        ("STOP_REQUESTED", InProgress),
        ("STOPPED", Cancelled),
        ("ROLLBACK_REQUESTED", InProgress),
        ("ROLLBACK_IN_PROGRESS", RollingBack),
        ("ROLLBACK_SUCCESSFUL", Failed),
        ("ROLLBACK_FAILED", Failed),
        ("SUCCESSFUL", Succeeded),
        (UNKNOWN, InProgress),
    ];
    assert_covers(&statuses::SERVICE_DEPLOYMENT, table.map(|(status, _)| status));
    for (status, state) in table {
        // The entry says that all is well, and must not count.
        assert_eq!(states(vec![entry(100, true, "COMPLETED")], &[record(100, status)], 999), [state], "{status}");
    }
}

#[test]
fn every_state_of_an_entry_counts_only_once_no_record_can_be_late() {
    let table = [("IN_PROGRESS", InProgress), ("COMPLETED", Succeeded), ("FAILED", Failed), (UNKNOWN, InProgress)];
    assert_covers(&statuses::ROLLOUT_STATE, table.map(|(status, _)| status));
    for (status, state) in table {
        assert_eq!(states(vec![entry(100, true, status)], &[], 151), [InProgress], "{status}");
        assert_eq!(states(vec![entry(100, true, status)], &[], 157), [state], "{status}");
    }
    assert_eq!(states(vec![Entry { rollout_state: None, ..entry(100, true, "") }], &[], 999), [InProgress]);
}

#[test]
fn a_stopped_deployment_is_judged_by_what_stopped_it() {
    let (stopped, later) = (record(100, "STOPPED"), |began| record(began, "IN_PROGRESS"));
    let tripped = Record { triggered: Some(true), ..stopped.clone() };
    assert_eq!(states(vec![], &[tripped, later(149)], 151)[0], Failed);
    assert_eq!(states(vec![], &[stopped.clone(), later(149)], 151)[0], Superseded);
    assert_eq!(states(vec![], &[stopped.clone(), later(151)], 999)[0], Cancelled);
    assert_eq!(states(vec![], &[stopped], 151)[0], InProgress);
}

#[test]
fn the_entry_that_a_rollback_restores_is_no_operation() {
    let during = vec![entry(0, true, "IN_PROGRESS"), entry(100, false, "FAILED")];
    assert_eq!(states(during, &[], 999), [Failed]);
    let rolled_back = [record(100, "ROLLBACK_SUCCESSFUL")];
    for began in [0, 130] {
        assert_eq!(states(vec![entry(began, true, "COMPLETED")], &rolled_back, 999), [Failed], "{began}");
    }
    assert_eq!(states(vec![entry(200, true, "IN_PROGRESS")], &rolled_back, 999), [Failed, InProgress]);
}

#[test]
fn a_deployment_soon_after_the_create_is_an_update_although_the_first_entry_has_gone() {
    assert_eq!(judged(vec![entry(8, true, "COMPLETED")], &[], 99)[0].verb, Verb::Update);
    assert_eq!(judged(vec![], &[record(8, "SUCCESSFUL")], 99)[0].verb, Verb::Create);
}

#[test]
fn a_failed_listing_of_records_is_passed_over_only_on_an_emulator() {
    let is_passed_over = |code: &str, service: &Service| {
        let error = ReadError::from_aws(Fault::Transient, "any", ErrorCode::OfCall(code.into()), None);
        read::is_missing_in_emulator(&error, service)
    };
    let (real, emulated) = (service(vec![]), Service { created: Time::default(), ..service(vec![]) });
    assert!(is_passed_over("HTTP 500", &emulated));
    assert!(!is_passed_over("HTTP 500", &real));
    assert!(!is_passed_over("AccessDeniedException: no", &emulated));
}

#[test]
fn an_operation_keeps_its_key_when_its_record_appears() {
    let (before, after) =
        (judged(vec![entry(0, true, "IN_PROGRESS")], &[], 1), judged(vec![], &[record(0, "PENDING")], 2));
    assert_eq!((&before[0].key, before[0].verb), (&after[0].key, Verb::Create));
    assert_eq!(before[0].key, "ecs-svc/0");
}

#[test]
fn a_paused_deployment_gives_the_command_that_continues_it() {
    let paused = Record { paused_hooks: vec![("ecs-pause-1".into(), None)], ..record(100, "IN_PROGRESS") };
    let operation = judged(vec![], std::slice::from_ref(&paused), 120).remove(0);
    assert_eq!(operation.state, ActionRequired);
    assert_eq!(
        operation.details.commands[0].command,
        format!(
            "aws ecs continue-service-deployment --service-deployment-arn {} --hook-id ecs-pause-1 --region eu-west-1",
            paused.arn
        )
    );
}

#[test]
fn a_deployment_that_no_longer_shows_never_succeeds() {
    let key = judged(vec![entry(100, true, "IN_PROGRESS")], &[], 101).remove(0).key;
    let after = |service: Service| {
        let (mut stopwatch, mut state) = (Stopwatch::default(), Vec::new());
        for now in [at(900), at(907)] {
            let shown = judge::operations(&service, &[], &mut stopwatch, now);
            state.push(judge::vanished(&service, &shown, (&key, at(100)), &mut stopwatch, now).map(|(state, _)| state));
            stopwatch.end_lap();
        }
        state
    };
    assert_eq!(after(service(vec![entry(200, true, "COMPLETED")])), [None, Some(Superseded)]);
    assert_eq!(after(service(vec![entry(0, true, "COMPLETED")])), [None, Some(Failed)]);
    assert_eq!(after(Service { created: at(800), ..service(vec![]) }), [Some(Cancelled); 2]);
    let draining = |began| Service { status: "DRAINING".into(), ..service(vec![entry(began, true, "COMPLETED")]) };
    assert_eq!(after(draining(100)), [Some(Cancelled); 2]);
    // This could be a stale read of an earlier service with the same name.
    assert_eq!(after(draining(0)), [None, Some(Cancelled)]);
}

fn task(id: i64, reason: &str, containers: &[(&str, Option<i32>)]) -> Task {
    let container = |&(name, exit_code): &(&str, _)| Container { name: name.into(), exit_code, reason: None };
    Task {
        arn: format!("arn:aws:ecs:eu-west-1:111122223333:task/prod/0a1b{id}"),
        stopped: Some(at(id)),
        stop_code: Some("EssentialContainerExited".into()),
        reason: Some(reason.into()),
        containers: containers.iter().map(container).collect(),
        ..Task::default()
    }
}

fn causes(tasks: &[Task]) -> Vec<Cause> {
    findings::of_tasks("web", tasks).into_iter().map(|alike| alike.cause).collect()
}

#[test]
fn tasks_that_stopped_alike_are_one_cause_and_drained_ones_none() {
    let pull = |id| task(id, &format!("CannotPullContainerError: task 0a1b{id} (RequestID: {id}f)"), &[("app", None)]);
    let crash =
        task(1, "Essential container in task exited", &[("agent", Some(143)), ("app", Some(2)), ("init", Some(0))]);
    let drained = task(2, "Scaling activity initiated by (deployment ecs-svc/1)", &[("app", Some(143))]);
    let found = causes(&[pull(4), crash, drained, pull(3)]);
    let facts: Vec<_> = found.iter().map(|cause| (cause.code.as_deref().unwrap(), cause.times, cause.at)).collect();
    assert_eq!(
        facts,
        [("CannotPullContainerError", Some(2), Some(at(3))), ("EssentialContainerExited", None, Some(at(1)))]
    );
    assert_eq!(
        found[1].message,
        "container app exited with code 2; container agent exited with code 143; Essential container in task exited"
    );
}

#[test]
fn the_logs_are_those_of_the_container_that_failed() {
    let options = |container: &str| LogOptions {
        container: container.into(),
        group: format!("/ecs/{container}"),
        region: None,
        stream_prefix: Some("ecs".into()),
    };
    let crash = task(1, "", &[("agent", Some(143)), ("app", Some(2))]);
    let logs = findings::logs_of(&crash, &[options("agent"), options("app")]).unwrap();
    assert_eq!((logs.group.as_str(), logs.stream.as_deref()), ("/ecs/app", Some("ecs/app/0a1b1")));
    assert_eq!(findings::logs_of(&crash, &[options("agent")]), None);
}

#[test]
fn a_cause_outlives_its_tasks() {
    let crash = |id| task(id, "Essential container in task exited", &[("app", Some(2))]);
    let earlier = causes(&[crash(1), crash(2), crash(3)]);
    assert_eq!(findings::with_earlier(Vec::new(), &earlier), earlier);
    assert_eq!(findings::with_earlier(causes(&[crash(3)]), &earlier), earlier);
}

#[test]
fn only_events_of_trouble_since_the_beginning_are_causes() {
    let events = [
        (5, "was unable to place a task: old"),
        (20, "has started 1 tasks"),
        (30, "was unable to place a task"),
        (25, "was unable to place a task"),
    ];
    let service = Service { events: events.map(|(second, text)| (at(second), text.into())).into(), ..service(vec![]) };
    let found = findings::of_events("web", &service, at(10), at(99));
    assert_eq!(found, [Cause { at: Some(at(25)), ..Cause::new("web", None, "was unable to place a task") }]);
}

#[test]
fn a_target_must_name_its_cluster() {
    assert_eq!(Target::parse(Kind::EcsService, ARN).unwrap().name, "prod/web");
    for text in ["web", "prod/", "/web", "a/b/c", "arn:aws:ecs:eu-west-1:111122223333:service/web"] {
        assert!(Target::parse(Kind::EcsService, text).unwrap_err().to_string().contains("CLUSTER/SERVICE"), "{text}");
    }
}

#[test]
fn a_paused_deployment_does_not_expire_before_its_hook() {
    let hook_expires = at(40 * 86_400);
    let paused =
        Record { paused_hooks: vec![("ecs-pause-3".into(), Some(hook_expires))], ..record(100, "IN_PROGRESS") };
    assert!(judged(vec![], &[paused], 28 * 86_400)[0].expires > Some(hook_expires));
}

/// Seeds 117153569798811 and 117153569800980 of the simulation.
#[test]
fn a_stopped_deployment_does_not_fail_by_its_entry_when_its_record_has_just_gone() {
    let (mut stopwatch, failed) =
        (Stopwatch::default(), service(vec![Entry { updated: None, ..entry(100, true, "FAILED") }]));
    judge::operations(&failed, &[record(100, "STOPPED")], &mut stopwatch, at(151));
    assert_eq!(judge::operations(&failed, &[], &mut stopwatch, at(165))[0].state, InProgress);
}
