//! What a stack's events say beyond its state: attempts, interruptions, leftovers and the commands that free it.

use super::attempts::{Outcome, attempts};
use super::causes::{self, Failure};
use super::log::{Log, StackEvent};
use super::notes::{Notebook, Notes};
use super::{leftovers, unblock};
use crate::kinds::ecs_service::SERVICE_TYPE;
use crate::kinds::testing::at;
use crate::model::Cause;

const ROOT: &str = "arn:aws:cloudformation:eu-west-1:111122223333:stack/shop/5b7e";
const NESTED: &str = "arn:aws:cloudformation:eu-west-1:111122223333:stack/shop-Inner-1A/6c8f";

/// One event a minute, each written as `RESOURCE STATUS [REASON]`. The resource `-` is the stack itself.
fn events(lines: &[&str]) -> Vec<StackEvent> {
    let event = |(line, minute): (&&str, i64)| {
        let mut words = line.splitn(3, ' ');
        let resource = words.next().filter(|name| *name != "-");
        StackEvent {
            id: minute.to_string(),
            at: at(minute * 60),
            status: words.next().unwrap().into(),
            reason: words.next().map(Into::into),
            physical_id: resource.filter(|name| *name != "Unmade").map(str::to_lowercase),
            resource_type: resource.map(|_| SERVICE_TYPE.into()),
            resource: resource.map(Into::into),
            ..StackEvent::default()
        }
    };
    lines.iter().zip(0..).map(event).collect()
}

const ROLLED_BACK: [&str; 9] = [
    "- UPDATE_IN_PROGRESS",
    "Web UPDATE_IN_PROGRESS",
    "Api UPDATE_IN_PROGRESS",
    "Web UPDATE_IN_PROGRESS still going",
    "Web UPDATE_FAILED broken",
    "- UPDATE_ROLLBACK_IN_PROGRESS",
    "Web UPDATE_IN_PROGRESS",
    "Api UPDATE_IN_PROGRESS",
    "Web UPDATE_COMPLETE",
];

#[test]
fn a_rollback_makes_a_second_attempt_also_after_the_log_was_compacted() {
    let mut log = Log { events: events(&ROLLED_BACK), ..Log::default() };
    let outcomes =
        |log: &Log| attempts(&log.events, None).into_iter().map(|each| (each.resource, each.began, each.outcome));
    let unfinished =
        |log: &Log| outcomes(log).filter(|(.., outcome)| !matches!(outcome, Outcome::Completed(_))).collect::<Vec<_>>();
    let wanted = [
        ("Web".to_owned(), at(60), Outcome::Failed(at(240))),
        ("Api".to_owned(), at(120), Outcome::Interrupted(at(420))),
        ("Api".to_owned(), at(420), Outcome::Running),
    ];
    assert_eq!(unfinished(&log), wanted);
    log.compact(None, &[].into());
    assert_eq!(unfinished(&log), wanted);
}

#[test]
fn findings_go_when_their_own_attempt_completes_and_not_when_its_rollback_does() {
    let kept_after = |lines: &[&str]| {
        let mut notes = Notes::default();
        notes.update(ROOT, None, attempts(&events(&lines[..2]), None));
        notes.watched[0].findings.found.causes.push(Cause::new("Web", None, "it crashes"));
        notes.update(ROOT, None, attempts(&events(lines), None));
        notes.watched.iter().flat_map(|each| each.causes()).count()
    };
    assert_eq!(kept_after(&ROLLED_BACK), 1);
    assert_eq!(kept_after(&["- UPDATE_IN_PROGRESS", "Web UPDATE_IN_PROGRESS", "Web UPDATE_COMPLETE"]), 0);
}

#[test]
fn the_notes_stay_within_their_size_and_keep_findings_first() {
    let lines: Vec<String> = (0..2000).map(|number| format!("Web{number} CREATE_IN_PROGRESS")).collect();
    let mut notebook = Notebook::default();
    let mut notes = notebook.take("key");
    notes.update(ROOT, None, attempts(&events(&lines.iter().map(String::as_str).collect::<Vec<_>>()), None));
    notes.watched[1999].findings.found.causes.push(Cause::new("Web1999", None, "it crashes"));
    notebook.put(notes);
    assert!(serde_json::to_vec(&notebook).unwrap().len() <= 100_000);
    assert_eq!(notebook.take("key").watched[0].path, "Web1999");
}

#[test]
fn a_timeout_names_what_was_running_and_for_how_long() {
    let timed_out = events(&[
        "- CREATE_IN_PROGRESS",
        "Slow CREATE_IN_PROGRESS",
        "Quick CREATE_IN_PROGRESS",
        "Quick CREATE_COMPLETE",
        "Slow CREATE_FAILED Resource creation cancelled",
        "- ROLLBACK_IN_PROGRESS Stack creation time exceeded the specified timeout.",
        "Slow DELETE_IN_PROGRESS",
    ]);
    let [Failure { cause, .. }] = &causes::interrupted(&timed_out)[..] else { panic!("one was running") };
    assert_eq!((&*cause.place, &*cause.message), ("Slow", "it had been running for 3m when the operation was stopped"));
}

#[test]
fn a_retried_failure_is_one_cause() {
    let retried =
        events(&["A DELETE_FAILED no (Request ID: 1a)", "A DELETE_FAILED no (Request ID: 2b)", "B DELETE_FAILED no"]);
    let places: Vec<String> = causes::failures(&retried, "shop").into_iter().map(|each| each.cause.place).collect();
    assert_eq!(places, ["A", "B"]);
}

#[test]
fn only_what_the_stack_made_is_left_behind() {
    for (resource, reason, is_left) in [
        ("Made", "did not stabilize", true),
        ("Unmade", "refused", false),
        ("Taken", "(HandlerErrorCode: AlreadyExists)", false),
    ] {
        let skipped = events(&[&format!("{resource} CREATE_FAILED {reason}"), &format!("{resource} DELETE_SKIPPED")]);
        assert_eq!(leftovers::warnings(&skipped, "").len(), usize::from(is_left), "{resource}");
    }
}

#[test]
fn a_blocked_stack_gets_the_command_that_frees_it() {
    let own = events(&[
        "A UPDATE_FAILED first",
        "- UPDATE_ROLLBACK_IN_PROGRESS",
        "B UPDATE_FAILED second",
        "C DELETE_FAILED full",
    ]);
    let inner = causes::failures(&own[2..], "")
        .into_iter()
        .map(|each| Failure { stack: Some(NESTED.into()), ..each.under("Inner") });
    let failures: Vec<Failure> = causes::failures(&own, "shop").into_iter().chain(inner).collect();
    let commands = |stack: &str, root: Option<&str>, status: &str| -> Vec<String> {
        let all = unblock::commands(stack, root, status, &failures, causes::rollback_start(&own)).into_iter();
        all.map(|each| {
            each.command
                .replace(&format!(" --stack-name {ROOT}"), "")
                .replace(" --region eu-west-1", "")
                .replace("aws cloudformation ", "")
        })
        .collect()
    };
    for (status, wanted) in [
        (
            "UPDATE_ROLLBACK_FAILED",
            &["continue-update-rollback", "continue-update-rollback --resources-to-skip B shop-Inner-1A.B"][..],
        ),
        ("DELETE_FAILED", &["delete-stack", "delete-stack --retain-resources C Inner"]),
        ("ROLLBACK_COMPLETE", &["delete-stack"]),
        ("ROLLBACK_FAILED", &["delete-stack"]),
        ("UPDATE_FAILED", &["rollback-stack"]),
        ("UPDATE_ROLLBACK_COMPLETE", &[]),
    ] {
        assert_eq!(commands(ROOT, None, status), wanted, "{status}");
    }
    // A nested stack's rollback is continued through its root, and its failure is no reason to delete that.
    assert_eq!(
        commands(NESTED, Some(ROOT), "UPDATE_ROLLBACK_FAILED")[1],
        "continue-update-rollback --resources-to-skip shop-Inner-1A.B"
    );
    assert_eq!(commands(NESTED, Some(ROOT), "DELETE_FAILED"), [""; 0]);
}
