use super::causes::{failures, own_reason};
use super::judge::{Stack, episodes, rolled_back_to_good};
use super::log::{Log, StackEvent};
use super::statuses;
use super::without_log::extend_log;
use crate::kinds::Hook;
use crate::kinds::testing::{UNKNOWN, assert_covers, at};
use crate::model::State::{self, Cancelled, Failed, InProgress, Pending, RollingBack, Succeeded, Superseded};
use crate::model::Verb::{self, Create, Delete, Import, Update};
use crate::model::{Nature, Operation};

/// The stack's own events, a second apart. A status that ends in `!` is one that a person asked for.
fn log(statuses: &[&str]) -> Log {
    let event = |(status, second): (&&str, i64)| StackEvent {
        id: second.to_string(),
        at: at(second),
        status: status.trim_end_matches('!').into(),
        reason: status.ends_with('!').then(|| "User Initiated".into()),
        ..StackEvent::default()
    };
    Log { events: statuses.iter().zip(0..).map(event).collect(), whole: true, ..Log::default() }
}

fn deployments(log: &Log) -> Vec<Operation> {
    episodes("id", log, &[])
        .into_iter()
        .map(|episode| episode.operation)
        .filter(|op| op.nature != Nature::Rollback)
        .collect()
}

fn latest(log: &Log) -> Operation {
    deployments(log).pop().unwrap()
}

const CREATE: &str = "CREATE_IN_PROGRESS!";
const UPDATE: &str = "UPDATE_IN_PROGRESS!";
const IMPORT: &str = "IMPORT_IN_PROGRESS!";
const DELETE: &str = "DELETE_IN_PROGRESS!";

/// The events of an operation up to each status, and what the last one means.
const TABLE: [(&[&str], Verb, State); 24] = [
    (&["REVIEW_IN_PROGRESS!"], Create, Pending),
    (&["REVIEW_IN_PROGRESS!", CREATE], Create, InProgress),
    (&[CREATE, "CREATE_COMPLETE"], Create, Succeeded),
    (&[CREATE, "CREATE_FAILED"], Create, Failed),
    (&[CREATE, "ROLLBACK_IN_PROGRESS"], Create, RollingBack),
    (&[CREATE, "CREATE_FAILED", "ROLLBACK_IN_PROGRESS", "ROLLBACK_COMPLETE"], Create, Failed),
    (&[CREATE, "ROLLBACK_IN_PROGRESS", "ROLLBACK_FAILED"], Create, Failed),
    (&[UPDATE], Update, InProgress),
    (&[UPDATE, "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS"], Update, InProgress),
    (&[UPDATE, "UPDATE_COMPLETE"], Update, Succeeded),
    (&[UPDATE, "UPDATE_FAILED"], Update, Failed),
    (&[UPDATE, "UPDATE_ROLLBACK_IN_PROGRESS"], Update, RollingBack),
    (&[UPDATE, "UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS"], Update, RollingBack),
    (&[UPDATE, "UPDATE_ROLLBACK_IN_PROGRESS", "UPDATE_ROLLBACK_COMPLETE"], Update, Failed),
    (&[UPDATE, "UPDATE_ROLLBACK_IN_PROGRESS", "UPDATE_ROLLBACK_FAILED"], Update, Failed),
    (&[IMPORT], Import, InProgress),
    (&[IMPORT, "IMPORT_COMPLETE"], Import, Succeeded),
    (&[IMPORT, "IMPORT_ROLLBACK_IN_PROGRESS"], Import, RollingBack),
    (&[IMPORT, "IMPORT_ROLLBACK_IN_PROGRESS", "IMPORT_ROLLBACK_COMPLETE"], Import, Failed),
    (&[IMPORT, "IMPORT_ROLLBACK_IN_PROGRESS", "IMPORT_ROLLBACK_FAILED"], Import, Failed),
    (&[DELETE], Delete, InProgress),
    (&[DELETE, "DELETE_COMPLETE"], Delete, Succeeded),
    (&[DELETE, "DELETE_FAILED"], Delete, Failed),
    (&[UPDATE, UNKNOWN], Update, InProgress),
];

#[test]
fn every_status_of_a_stack_in_its_log_and_without_it() {
    let last = |statuses: &[&'static str]| statuses.last().unwrap().trim_end_matches('!');
    assert_covers(&statuses::STACK, TABLE.map(|row| last(row.0)));
    for (statuses, verb, state) in TABLE {
        let judged = latest(&log(statuses));
        assert_eq!((judged.verb, judged.state), (verb, state), "{statuses:?}");

        let stack = Stack {
            status: last(statuses).into(),
            created: at(0),
            updated: matches!(verb, Update | Import).then(|| at(50)),
            deleted: (verb == Delete || last(statuses).starts_with("ROLLBACK")).then(|| at(50)),
            ..Stack::default()
        };
        let judged = latest(&extend_log(&Log::default(), &stack, None, at(60)).0);
        assert_eq!((judged.verb, judged.state), (verb, state), "{statuses:?} without the log");
    }
}

#[test]
fn only_delete_complete_ends_a_delete_well() {
    for (before, is_good) in [
        ("CREATE_COMPLETE", true),
        ("UPDATE_COMPLETE", true),
        ("IMPORT_COMPLETE", true),
        ("UPDATE_ROLLBACK_COMPLETE", true),
        ("UPDATE_ROLLBACK_FAILED", false),
    ] {
        let refused = latest(&log(&[DELETE, before]));
        assert_eq!((refused.verb, refused.state, rolled_back_to_good(&refused)), (Delete, Failed, is_good), "{before}");
    }
    let undone = episodes("id", &log(&[CREATE, DELETE, "CREATE_COMPLETE"]), &[]);
    let verdicts: Vec<_> = undone.iter().map(|episode| (episode.operation.verb, episode.operation.state)).collect();
    assert_eq!(verdicts, [(Create, Failed), (Delete, Failed)]);
}

#[test]
fn without_the_log_a_delete_is_a_rollback_only_if_its_reason_says_so() {
    let verdicts = |reason: &str| {
        let (status, reason) = ("DELETE_IN_PROGRESS".into(), Some(reason.into()));
        let stack = Stack { status, reason, created: at(0), deleted: Some(at(50)), ..Stack::default() };
        let judged = deployments(&extend_log(&Log::default(), &stack, Some(at(0)), at(60)).0);
        judged.iter().map(|operation| (operation.verb, operation.state)).collect::<Vec<_>>()
    };
    assert_eq!(verdicts("User Initiated"), [(Create, Superseded), (Delete, InProgress)]);
    assert_eq!(verdicts("The following resource(s) failed to create: [Queue]."), [(Create, RollingBack)]);
}

fn resource_event(status: &str) -> StackEvent {
    StackEvent {
        id: "r".into(),
        at: at(0),
        status: status.into(),
        resource: Some("Queue".into()),
        ..StackEvent::default()
    }
}

#[test]
fn every_status_of_a_resource() {
    let table: [(State, &[&str]); 4] = [
        (Succeeded, &["CREATE_COMPLETE", "UPDATE_COMPLETE", "DELETE_COMPLETE", "IMPORT_COMPLETE", "EXPORT_COMPLETE"]),
        (
            Cancelled,
            &[
                "DELETE_SKIPPED",
                "IMPORT_ROLLBACK_COMPLETE",
                "EXPORT_ROLLBACK_COMPLETE",
                "UPDATE_ROLLBACK_COMPLETE",
                "ROLLBACK_COMPLETE",
            ],
        ),
        (
            Failed,
            &[
                "CREATE_FAILED",
                "UPDATE_FAILED",
                "DELETE_FAILED",
                "IMPORT_FAILED",
                "EXPORT_FAILED",
                "IMPORT_ROLLBACK_FAILED",
                "EXPORT_ROLLBACK_FAILED",
                "UPDATE_ROLLBACK_FAILED",
                "ROLLBACK_FAILED",
            ],
        ),
        (
            InProgress,
            &[
                "CREATE_IN_PROGRESS",
                "UPDATE_IN_PROGRESS",
                "DELETE_IN_PROGRESS",
                "IMPORT_IN_PROGRESS",
                "EXPORT_IN_PROGRESS",
                "IMPORT_ROLLBACK_IN_PROGRESS",
                "EXPORT_ROLLBACK_IN_PROGRESS",
                "UPDATE_ROLLBACK_IN_PROGRESS",
                "ROLLBACK_IN_PROGRESS",
                UNKNOWN,
            ],
        ),
    ];
    assert_covers(&statuses::STACK_RESOURCE, table.iter().flat_map(|row| row.1).copied());
    for (state, status) in
        table.into_iter().flat_map(|(state, statuses)| statuses.iter().map(move |status| (state, *status)))
    {
        let mut log = log(&[UPDATE]);
        log.events.push(resource_event(status));
        let (judged, mut counted) = (latest(&log), crate::model::Targets::default());
        counted.count(state);
        assert_eq!((judged.state, judged.details.targets), (InProgress, Some(counted)), "{status}");
        assert_eq!(failures(&log.events, "app").len(), usize::from(state == Failed), "{status}");
        let left_behind = matches!(status, "DELETE_FAILED" | "DELETE_SKIPPED");
        assert_eq!(judged.details.warnings.len(), usize::from(left_behind), "{status}");
    }
}

#[test]
fn what_a_person_did_is_said_in_words() {
    for (statuses, words) in [
        (&[UPDATE, "UPDATE_ROLLBACK_IN_PROGRESS!", "UPDATE_ROLLBACK_COMPLETE"][..], "somebody cancelled"),
        (&[CREATE, DELETE, "DELETE_COMPLETE"], "somebody deleted the stack"),
        (&["UPDATE_ROLLBACK_IN_PROGRESS!", "UPDATE_ROLLBACK_COMPLETE"], "somebody asked for the rollback"),
        (&[DELETE, "DELETE_FAILED"], "AWS gave no reason"),
    ] {
        assert!(own_reason(&log(statuses).events, "app").message.starts_with(words), "{statuses:?}");
    }
}

#[test]
fn only_a_nested_stack_is_followed_by_its_physical_id() {
    for (resource_type, followed) in [("AWS::CloudFormation::Stack", true), ("Custom::Seed", false)] {
        let event = StackEvent {
            physical_id: Some("arn:aws:cloudformation:us-east-1:111122223333:stack/other/5b7e".into()),
            resource_type: Some(resource_type.into()),
            ..resource_event("CREATE_FAILED")
        };
        assert_eq!(failures(&[event], "app")[0].nested.is_some(), followed, "{resource_type}");
    }
}

#[test]
fn a_hooks_two_events_are_both_kept_though_they_share_an_id() {
    let hook = |status: &str| StackEvent {
        hook: Some(Hook { status: status.into(), ..Hook::default() }),
        ..resource_event("CREATE_IN_PROGRESS")
    };
    let known = Log { events: vec![hook("HOOK_IN_PROGRESS"), hook("HOOK_COMPLETE_FAILED")], ..Log::default() };
    for fresh in &known.events {
        let mut joined = Log { events: vec![fresh.clone()], ..Log::default() };
        assert!(joined.join(&known));
        assert_eq!(joined.events, known.events);
    }
}

/// Seed 55419805196383 of the simulation. The update that follows within 2 s would take that time for its own.
#[test]
fn no_start_is_guessed_for_a_create() {
    let stack = Stack { status: "CREATE_COMPLETE".into(), created: at(0), ..Stack::default() };
    assert_eq!(extend_log(&Log::default(), &stack, None, at(9)).1, None);
    let updated = Stack { status: "UPDATE_COMPLETE".into(), updated: Some(at(5)), ..stack };
    assert_eq!(extend_log(&Log::default(), &updated, None, at(9)).1, Some(at(5)));
}

/// Seed 138058322022078 of the simulation.
#[test]
fn the_start_of_the_next_stack_does_not_change_the_key_of_a_delete() {
    let log = log(&[CREATE, "CREATE_COMPLETE", DELETE, "DELETE_COMPLETE"]);
    let key = |guessed: &[crate::model::Time]| episodes("id", &log, guessed).pop().unwrap().operation.key;
    assert_eq!(key(&[at(3)]), key(&[]));
    assert_ne!(key(&[at(2) - std::time::Duration::from_millis(300)]), key(&[]));
}
