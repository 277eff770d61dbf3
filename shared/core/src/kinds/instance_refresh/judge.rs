//! Judges an instance refresh by its status alone. Its percentage proves nothing: at 100 it can still roll back.
//!
//! Auto Scaling gives no result for each instance, so a refresh is never `partially_failed`. A warning says instead
//! that some instances were replaced. Another warns of a success whose last checkpoint is under 100%.

use super::statuses::REFRESH;
use crate::kinds::Stopwatch;
use crate::model::{Action, Cause, ChangeRow, Nature, Operation, State, Time, Verb, Warning, cause, pace};

const REFRESH_REMEDY: &str = "Check the new instances' health checks, and the alarms that the refresh watches";
pub(super) const PROTECTED_REMEDY: &str =
    "Remove the instances' scale-in protection, or start the refresh with ScaleInProtectedInstances set to Refresh";
const ACTIVITY_REMEDY: &str =
    "Check the launch template's image, instance types and permissions, and the capacity of the group's subnets";

/// One entry of `DescribeInstanceRefreshes`.
#[derive(Clone, Debug, Default)]
pub struct Refresh {
    /// `InstanceRefreshId`.
    pub id: String,
    /// `Status`.
    pub status: String,
    /// `StatusReason`.
    pub reason: Option<String>,
    /// `StartTime`. A refresh that is `Pending` may have none.
    pub started: Option<Time>,
    /// `EndTime`.
    pub ended: Option<Time>,
    /// The launch template of `DesiredConfiguration`, as `NAME:VERSION`.
    pub launch_template: Option<String>,
    /// `PercentageComplete`.
    pub percent: Option<i32>,
    /// `Preferences.CheckpointPercentages`.
    pub checkpoints: Vec<i32>,
    /// Whether `Preferences.ScaleInProtectedInstances` is `Ignore`.
    pub ignores_protected: bool,
    /// `Preferences.SkipMatching`.
    pub skips_matching: bool,
    /// `RollbackDetails.RollbackReason`.
    pub rollback_reason: Option<String>,
}

/// A scaling activity.
#[derive(Clone, Debug)]
pub struct Activity {
    /// `StartTime`.
    pub started: Time,
    /// `StatusMessage`.
    pub message: String,
}

pub fn operation(group: &str, refresh: &Refresh, stopwatch: &mut Stopwatch, now: Time) -> Operation {
    let Refresh { id, started, ended, .. } = refresh;
    let began = started.or(*ended).unwrap_or_else(|| now - stopwatch.held(format!("{id} undated"), now));
    let mut operation = Operation::with_status(id.clone(), began, &REFRESH, &refresh.status);
    // A cancelled rollback does not undo the failure that began it.
    let is_rollback_cancelled = operation.state == State::Cancelled && refresh.rollback_reason.is_some();
    if is_rollback_cancelled {
        operation.state = State::Failed;
    }
    let (state, percent) = (operation.state, refresh.percent.unwrap_or(0));
    operation.verb = Verb::Update;
    operation.names.push(id.clone());
    operation.details.operation_id = Some(id.clone());
    let change = |to: &str| ChangeRow::new(Action::Changed, "launch template", None).with_versions(None, Some(to));
    operation.details.changes.extend(refresh.launch_template.as_deref().map(change));
    operation.end = ended.filter(|_| state.is_final()).into();
    let pauses = pace::REFRESH_PAUSE.saturating_mul(refresh.checkpoints.len().min(100) as u32 + 1);
    operation.expires = (!state.is_final()).then(|| began + pace::REFRESH_EXPIRY + pauses);
    operation.summary = operation.headline();
    if state == State::InProgress {
        // A refresh that is stuck says why in its reason, for an hour before it fails.
        let reason = refresh.reason.as_ref().map(|reason| format!(". {reason}")).unwrap_or_default();
        operation.summary += &format!(": {percent}% of the instances replaced{reason}");
    }

    let details = &mut operation.details;
    let cause = |reason: &str| {
        let remedy = if meets_protected(reason) { PROTECTED_REMEDY } else { REFRESH_REMEDY };
        Cause { at: *ended, ..Cause::new(group, None, reason).or_remedy(remedy) }
    };
    if matches!(state, State::Failed | State::RollingBack) {
        let mut reasons: Vec<&str> =
            refresh.rollback_reason.iter().chain(&refresh.reason).map(String::as_str).collect();
        reasons.dedup();
        let reasons = if reasons.is_empty() { vec!["Auto Scaling gave no reason"] } else { reasons };
        details.causes = reasons.into_iter().map(cause).collect();
    } else if state == State::InProgress {
        details.findings.extend(refresh.reason.as_deref().filter(|reason| meets_protected(reason)).map(cause));
    }
    match (refresh.status.as_str(), refresh.checkpoints.last()) {
        ("Successful", Some(last)) if *last < 100 => {
            details.warn(Warning::LastCheckpoint(*last));
        }
        (status, _) if status == "RollbackFailed" || is_rollback_cancelled => details.warn(Warning::MixedInstances),
        ("Failed" | "Cancelled", _) if percent > 0 => {
            details.warn(Warning::InstancesStay(percent));
        }
        _ => {}
    }
    operation
}

/// Whether a refresh's reason says that an instance is protected from scale-in.
fn meets_protected(reason: &str) -> bool {
    reason.contains("protect")
}

/// The causes in a group's failed activities between two times, the oldest first.
pub(super) fn of_activities(place: &str, mut activities: Vec<Activity>, from: Time, to: Option<Time>) -> Vec<Cause> {
    activities.retain(|activity| (from..=to.unwrap_or(Time::MAX)).contains(&activity.started));
    activities.sort_by_key(|activity| activity.started);
    let cause = |activity: Activity| Cause {
        at: Some(activity.started),
        ..Cause::new(place, None, &activity.message).or_remedy(ACTIVITY_REMEDY)
    };
    cause::merge_alike(activities.into_iter().map(cause))
}

/// Adds the failed activities: as the first causes of a failure, and else as findings.
pub(crate) fn add_activities(group: &str, activities: Vec<Activity>, operation: &mut Operation) {
    let found = of_activities(group, activities, operation.began, operation.ended());
    let has_failed = matches!(operation.state, State::Failed | State::RollingBack);
    let list = if has_failed { &mut operation.details.causes } else { &mut operation.details.findings };
    list.splice(..0, found);
}

/// The verdict of `--allow-unchanged` on a group that has no refresh.
pub(crate) fn never_refreshed() -> Operation {
    Operation {
        key: "unchanged".into(),
        nature: Nature::Unchanged,
        state: State::Succeeded,
        summary: "the group has had no refresh in six weeks".into(),
        ..Operation::default()
    }
}
