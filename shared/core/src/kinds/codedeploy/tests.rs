use super::answers::{Deployment, DeploymentTarget, Overview};
use super::judge::{add_targets, judge};
use super::statuses;
use crate::kinds::Stopwatch;
use crate::kinds::testing::{UNKNOWN, assert_covers, at};
use crate::model::Operation;
use crate::model::State::{
    ActionRequired, Cancelled, Failed, InProgress, PartiallyFailed, Pending, RollingBack, Succeeded,
};

fn deployment(status: &str, succeeded: u64, failed: u64) -> Deployment {
    let overview = Some(Overview { succeeded, failed, ..Overview::default() });
    Deployment { id: "d-1".into(), status: status.into(), completed: Some(at(0)), overview, ..Deployment::default() }
}

fn judged(deployment: &Deployment, rollback: Option<&Deployment>, second: i64) -> Operation {
    judge(deployment, rollback, "eu-west-1", &mut Stopwatch::default(), at(second))
}

#[test]
fn every_status_of_a_deployment() {
    // The status, its state, and its state if one target succeeded and one failed.
    let table = [
        ("Created", Pending, Pending),
        ("Queued", Pending, Pending),
        ("InProgress", InProgress, InProgress),
        ("Baking", InProgress, InProgress),
        ("Ready", ActionRequired, ActionRequired),
        ("Succeeded", Succeeded, PartiallyFailed),
        ("Failed", Failed, PartiallyFailed),
        ("Stopped", Cancelled, Cancelled),
        (UNKNOWN, InProgress, InProgress),
    ];
    assert_covers(&statuses::DEPLOYMENT, table.map(|row| row.0));
    for (status, state, mixed) in table {
        assert_eq!(judged(&deployment(status, 0, 0), None, 1).state, state, "{status}");
        assert_eq!(judged(&deployment(status, 1, 1), None, 1).state, mixed, "{status}");
    }
}

#[test]
fn a_success_needs_every_instances_result() {
    let succeeded = deployment("Succeeded", 2, 0);
    let running = Some(Overview { running: 1, succeeded: 1, ..Overview::default() });
    for overview in [None, running] {
        let operation = judged(&Deployment { overview, ..succeeded.clone() }, None, 9999);
        assert!(operation.state == InProgress && operation.disagreement().is_some(), "{overview:?}");
    }
    let function = Deployment { overview: None, platform: Some("Lambda".into()), ..succeeded };
    assert_eq!(judged(&function, None, 1).state, Succeeded);
}

#[test]
fn a_failed_blue_green_deployment_leaves_no_target_on_the_new_version() {
    let failed = Deployment { style: Some("BLUE_GREEN".into()), ..deployment("Failed", 1, 1) };
    assert_eq!(judged(&failed, None, 1).state, Failed);
}

#[test]
fn a_rollback_makes_a_failure_however_it_ends() {
    for status in ["Failed", "Stopped"] {
        let first = Deployment { rolled_back_by: Some("d-2".into()), ..deployment(status, 1, 1) };
        assert_eq!(judged(&first, None, 1).state, RollingBack);
        for (second, state) in
            [("InProgress", RollingBack), (UNKNOWN, RollingBack), ("Succeeded", Failed), ("Stopped", Failed)]
        {
            let operation = judged(&first, Some(&deployment(second, 2, 0)), 1);
            assert!(
                operation.state == state && operation.details.warnings[0].text().contains("d-2"),
                "{status} {second}"
            );
        }
    }
}

#[test]
fn an_ending_waits_half_a_minute_for_the_rollback_that_its_settings_promise() {
    let failed = Deployment { rollback_events: vec!["DEPLOYMENT_FAILURE".into()], ..deployment("Failed", 1, 1) };
    assert_eq!([29, 30].map(|second| judged(&failed, None, second).state), [InProgress, PartiallyFailed]);
    let refused = Deployment { rollback_message: Some("no earlier revision".into()), ..failed.clone() };
    assert_eq!(judged(&refused, None, 1).state, PartiallyFailed);
    assert_eq!(judged(&Deployment { status: "Stopped".into(), ..failed }, None, 1).state, Cancelled);
}

#[test]
fn targets_that_failed_alike_are_one_cause() {
    let target = |id: &str| DeploymentTarget {
        id: id.into(),
        event: Some("ValidateService".into()),
        code: Some("ScriptFailed".into()),
        script: Some("smoke.sh".into()),
        message: Some("exit code 1".into()),
        at: None,
    };
    let mut operation = judged(&deployment("Failed", 0, 3), None, 1);
    add_targets(vec![target("i-1"), target("i-2")], &mut operation);
    let root = &operation.details.causes[0];
    assert_eq!((root.to_string().as_str(), root.count), ("i-1: ValidateService failed in smoke.sh: exit code 1", 2));
    assert!(root.remedy.is_some());
    assert_eq!(operation.details.warnings, [crate::model::Warning::FewerCauses { named: 2, failed: 3 }]);
}

#[test]
fn the_time_in_the_queue_does_not_count_towards_the_expiry() {
    let days = |count: i64| at(count * 86_400);
    let queued = Deployment { created: at(0), ..deployment("Queued", 0, 0) };
    assert!(judged(&queued, None, 1).expires > Some(days(14)));
    let begun = Deployment { status: "InProgress".into(), started: Some(days(6)), ..queued };
    assert!((Some(days(13))..Some(days(15))).contains(&judged(&begun, None, 6 * 86_400).expires));
}
