//! Judges a CodeDeploy deployment.
//!
//! - CodeDeploy says `Succeeded` while enough targets are healthy, and under `AllAtOnce` one is enough. So the counts of
//!   the targets are judged too.
//! - A rollback is a second deployment. The first is `rolling_back` until that one ends, and then `failed`, whichever
//!   way the rollback ended. The rollback's own verdict has a warning that names the first.
//! - An instance that is launched during a deployment gets the old revision, and then a follow-on deployment. Those are
//!   the first one's children.
//! - A deployment in which every target was skipped is `cancelled`. Counts that are missing, or still running, are
//!   disputed.

use super::answers::{Deployment, DeploymentTarget, Overview};
use super::statuses::DEPLOYMENT;
use crate::kinds::Stopwatch;
use crate::model::{
    Action, Cause, ChangeRow, Child, CliCommand, Kind, Link, Operation, State, Targets, Time, Verb, Warning, Work,
    cause, describe_duration, pace,
};

const HOOK_REMEDY: &str = "Check the script or function that the AppSpec file names for the hook. A function must report its \
                           result with PutLifecycleEventHookExecutionStatus";

impl Deployment {
    fn was_stopped_by_alarm(&self) -> bool {
        self.status == "Stopped" && self.error_code.as_deref() == Some("ALARM_ACTIVE")
    }

    fn own_reason(&self) -> Cause {
        let message = self.error_message.as_deref().unwrap_or("CodeDeploy gave no reason");
        Cause { at: self.completed, ..Cause::new(&self.id, self.error_code.as_deref(), message) }
    }

    /// Old deployments name no platform, and are of instances.
    fn is_of_instances(&self) -> bool {
        self.platform.as_deref().is_none_or(|platform| platform == "Server")
    }

    /// Whether its settings call for a rollback of which CodeDeploy has said nothing yet.
    fn expects_rollback(&self) -> bool {
        let event = match self.status.as_str() {
            "Failed" => "DEPLOYMENT_FAILURE",
            _ if self.was_stopped_by_alarm() => "DEPLOYMENT_STOP_ON_ALARM",
            _ => "DEPLOYMENT_STOP_ON_REQUEST",
        };
        self.rollback_message.is_none() && self.rollback_events.iter().any(|own| own == event)
    }
}

fn targets(Overview { running, ready, succeeded, failed, skipped }: Overview) -> Targets {
    let running = running.saturating_add(ready);
    let total = [running, succeeded, failed, skipped].into_iter().fold(0, u64::saturating_add);
    Targets { total, succeeded, failed, running, skipped, cancelled: 0 }
}

/// `rollback` is the deployment that rolls this one back, if it could be found.
pub fn judge(
    deployment: &Deployment,
    rollback: Option<&Deployment>,
    region: &str,
    stopwatch: &mut Stopwatch,
    now: Time,
) -> Operation {
    let Deployment { id, group, created, .. } = deployment;
    let mut operation = Operation::with_status(id.clone(), *created, &DEPLOYMENT, &deployment.status);
    operation.verb = Verb::Update;
    operation.names.push(id.clone());
    operation.end = deployment.completed.filter(|_| operation.state.is_final()).into();
    let details = &mut operation.details;
    let group = format!("{}/{}", group.application, group.name);
    let (from, to) = (deployment.previous_revision.as_deref(), deployment.revision.as_deref());
    // A later success under the group's own name makes up for a failure, and a rollback must not.
    let is_undoing = deployment.rolls_back.is_some() && operation.state == State::Succeeded;
    let name = if is_undoing { format!("{group}, by a rollback") } else { group.clone() };
    details.changes.push(ChangeRow::new(Action::Changed, &name, None).with_versions(from, to));
    (details.operation_id, details.identifier) = (Some(id.clone()), Some(group));
    details.targets = deployment.overview.map(targets);
    if let Some(first) = &deployment.rolls_back {
        details.warn(Warning::IsRollback(first.clone()));
    }
    match operation.state {
        State::Succeeded => judge_targets(deployment, &mut operation),
        // A later deployment has taken its place in the queue. It had deployed nothing, so it needs no rollback.
        State::Cancelled if deployment.error_code.as_deref() == Some("DEPLOYMENT_PREEMPTED") => {
            details.causes.push(deployment.own_reason());
            operation.state = State::Superseded;
        }
        State::Failed | State::Cancelled => judge_failure(deployment, rollback, &mut operation, stopwatch, now),
        State::ActionRequired => {
            let words = ["deploy", "continue-deployment", "--deployment-id", id, "--region", region];
            details.commands.extend(CliCommand::aws("Move the traffic to the new version", words));
        }
        _ => {}
    }
    let leaves_queue_by = match operation.state {
        State::Pending => *created + pace::CODEDEPLOY_QUEUE,
        _ => deployment.started.unwrap_or_default().max(*created),
    };
    operation.expires = (!operation.state.is_final()).then(|| leaves_queue_by + pace::CODEDEPLOY_EXPIRY);
    let counts = operation.details.targets.map(|targets| format!(": {}", targets.describe("target")));
    operation.summary = match operation.state {
        State::ActionRequired => "the new version is ready, and waits for somebody to move the traffic".into(),
        _ => operation.headline() + &counts.unwrap_or_default(),
    };
    if let Some(wait) = deployment.keeps_old_version_for.filter(|_| operation.state == State::InProgress) {
        let (old, wait) = (if deployment.is_of_instances() { "instances" } else { "tasks" }, describe_duration(wait));
        operation.summary +=
            &format!("; the traffic has moved, and CodeDeploy keeps the old {old} for {wait} before it ends");
    }
    let work = Work::Operations(Kind::CodeDeploy, Link::Id);
    let follow_ons = deployment.follow_ons.iter().filter(|_| operation.state == State::Succeeded);
    operation.children =
        follow_ons.map(|id| Child { path: Some(id.clone()), id: id.clone(), work: work.clone() }).collect();
    operation
}

/// A deployment to ECS or Lambda has a single target, so its status is enough if the counts are missing.
fn judge_targets(deployment: &Deployment, operation: &mut Operation) {
    match deployment.overview {
        Some(Overview { running: 1.., .. }) => {
            operation.dispute("the deployment has succeeded, but some of its targets have not ended".into());
        }
        Some(overview @ Overview { failed: 1.., .. }) => {
            operation.state = targets(overview).failure();
            let message = "CodeDeploy counts the deployment as a success, although targets failed";
            operation.details.causes.push(Cause::new(&deployment.id, None, message));
        }
        Some(Overview { succeeded: 0, ready: 0, skipped: 1.., .. }) => {
            operation.state = State::Cancelled;
            let message = "CodeDeploy counts the deployment as a success, although it skipped every target";
            operation.details.causes.push(Cause::new(&deployment.id, None, message));
        }
        None if deployment.is_of_instances() => {
            operation.dispute("the deployment has succeeded, but has no counts of its targets".into());
        }
        _ => {}
    }
}

fn judge_failure(
    deployment: &Deployment,
    rollback: Option<&Deployment>,
    operation: &mut Operation,
    stopwatch: &mut Stopwatch,
    now: Time,
) {
    let Deployment { id, completed, .. } = deployment;
    let details = &mut operation.details;
    details.causes.push(deployment.own_reason());
    if let Some(second) = &deployment.rolled_back_by {
        let ended = rollback.filter(|rollback| DEPLOYMENT.read(&rollback.status).state.is_final());
        details.warn(match ended {
            Some(ended) => Warning::RollbackEnded { id: second.clone(), status: ended.status.clone() },
            None => Warning::RollbackRunning(second.clone()),
        });
        operation.state = if ended.is_some() { State::Failed } else { State::RollingBack };
        operation.end = ended.and_then(|ended| ended.completed).into();
        operation.ends_elsewhere = true;
        return;
    }
    if let Some(why) = deployment.rollback_message.as_ref().filter(|_| deployment.rolls_back.is_none()) {
        details.warn(Warning::NoRollback(why.clone()));
    }
    let is_in_place = deployment.is_of_instances() && deployment.style.as_deref() != Some("BLUE_GREEN");
    operation.state = match (operation.state, details.targets) {
        (State::Failed, Some(targets)) if is_in_place => targets.failure(),
        _ if deployment.was_stopped_by_alarm() => State::Failed,
        (state, _) => state,
    };
    let held = stopwatch.held(format!("{id} ended"), now);
    if deployment.expects_rollback() && completed.map_or(held, |at| now.since(at).max(held)) < pace::CODEDEPLOY_ROLLBACK
    {
        operation.hold("the deployment has failed; waiting for its rollback to appear");
    }
}

/// Puts the failed targets before the deployment's own reason, which usually says only that too many failed. A stop
/// marks the running targets as failed, so there the deployment's reason stays first.
pub(crate) fn add_targets(failed: Vec<DeploymentTarget>, operation: &mut Operation) {
    let cause = |DeploymentTarget { id, event, code, script, message, at }: DeploymentTarget| {
        let step = format!("{} failed", event.as_deref().unwrap_or("the target"));
        let script = script.map(|script| format!(" in {script}")).unwrap_or_default();
        let message = format!("{step}{script}: {}", message.as_deref().unwrap_or("CodeDeploy gave no reason"));
        Cause { at, ..Cause::new(&id, code.as_deref(), &message) }
    };
    let counted = operation.details.targets.map_or(0, |targets| targets.failed);
    if counted > failed.len() as u64 {
        operation.details.warn(Warning::FewerCauses { named: failed.len(), failed: counted });
    }
    let causes = &mut operation.details.causes;
    let position = if operation.raw_status.as_deref() == Some("Stopped") { causes.len() } else { 0 };
    causes.splice(position..position, cause::merge_alike(failed.into_iter().map(cause)));
}

/// Adds the lifecycle event in which each running target is, as findings.
pub(crate) fn add_running_targets(running: &[DeploymentTarget], operation: &mut Operation) {
    let finding = |DeploymentTarget { id, event, .. }: &DeploymentTarget| {
        let event = event.as_deref()?;
        let finding = Cause::new(id, None, &format!("the lifecycle event {event} is running"));
        // The other events are CodeDeploy's own steps.
        let is_hook = ["Before", "After", "Application", "Validate"].iter().any(|start| event.starts_with(start));
        Some(if is_hook { finding.or_remedy(HOOK_REMEDY) } else { finding })
    };
    operation.details.findings.extend(cause::merge_alike(running.iter().filter_map(finding)));
}
