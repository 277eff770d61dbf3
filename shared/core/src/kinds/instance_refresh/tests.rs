use super::judge::{Activity, Refresh, add_activities, operation};
use super::statuses;
use crate::kinds::Stopwatch;
use crate::kinds::testing::{UNKNOWN, assert_covers, at};
use crate::model::Operation;
use crate::model::State::{Cancelled, Failed, InProgress, Pending, RollingBack, Succeeded};

fn refresh(status: &str) -> Refresh {
    Refresh {
        status: status.into(),
        started: Some(at(0)),
        ended: Some(at(50)),
        percent: Some(100),
        ..Refresh::default()
    }
}

fn judged(refresh: &Refresh) -> Operation {
    operation("workers", refresh, &mut Stopwatch::default(), at(99))
}

#[test]
fn every_status_of_a_refresh_at_100_percent() {
    // The status, its state, and whether it warns.
    let table = [
        ("Pending", Pending, false),
        ("InProgress", InProgress, false),
        ("Baking", InProgress, false),
        ("Cancelling", InProgress, false),
        ("RollbackInProgress", RollingBack, false),
        ("Successful", Succeeded, false),
        ("Failed", Failed, true),
        ("RollbackSuccessful", Failed, false),
        ("RollbackFailed", Failed, true),
        ("Cancelled", Cancelled, true),
        (UNKNOWN, InProgress, true),
    ];
    assert_covers(&statuses::REFRESH, table.map(|row| row.0));
    for (status, state, warns) in table {
        let judged = judged(&refresh(status));
        assert_eq!((judged.state, !judged.details.warnings.is_empty()), (state, warns), "{status}");
    }
}

#[test]
fn a_success_that_stopped_at_a_checkpoint_warns() {
    let warnings = |checkpoints| judged(&Refresh { checkpoints, ..refresh("Successful") }).details.warnings;
    assert!(warnings(vec![20, 50])[0].text().contains("50%") && warnings(vec![50, 100]).is_empty());
}

#[test]
fn a_refresh_without_a_start_time_began_when_it_was_first_seen() {
    let (pending, mut stopwatch) = (Refresh { started: None, ended: None, ..refresh("Pending") }, Stopwatch::default());
    for now in [10, 20] {
        assert_eq!(operation("workers", &pending, &mut stopwatch, at(now)).began, at(10));
        stopwatch.end_lap();
    }
}

#[test]
fn only_the_activities_during_a_refresh_explain_it() {
    let activities = [(60, "later"), (30, "no image"), (10, "no image"), (-5, "earlier")]
        .map(|(second, message)| Activity { started: at(second), message: message.into() });
    let [mut failed, mut running] = ["Failed", "InProgress"].map(|status| judged(&refresh(status)));
    add_activities("workers", activities.to_vec(), &mut failed);
    let causes: Vec<_> = failed.details.causes.iter().map(|cause| (cause.message.as_str(), cause.times)).collect();
    assert_eq!(causes, [("no image", Some(2)), ("Auto Scaling gave no reason", None)]);
    add_activities("workers", activities.to_vec(), &mut running);
    assert_eq!((running.details.causes.len(), running.details.findings.len()), (0, 2));
}
