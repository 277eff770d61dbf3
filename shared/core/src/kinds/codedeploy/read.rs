//! The read calls behind the verdict on a CodeDeploy deployment, and the listing of deployments.

use super::answers::{Deployment, DeploymentTarget, Group};
use super::judge;
use crate::kinds::{Read, Reader, Scope, Stopwatch};
use crate::model::{Fault, Kind, Operation, ReadError, State, Time, Warning};

/// CodeDeploy's limit on the ids in one call.
const AT_ONCE: usize = 25;
/// The most targets whose lifecycle events are read.
const MAX_TARGETS: usize = 100;

/// Judges a deployment, together with its rollback, and with its targets that have failed or are running.
pub async fn operation(
    reader: &Reader<'_>,
    deployment: &Deployment,
    region: &str,
    scope: &Scope,
    stopwatch: &mut Stopwatch,
) -> Read<Operation> {
    let api = reader.apis.codedeploy();
    let rollback = match &deployment.rolled_back_by {
        Some(id) => reader.call(|| api.deployment(id)).await?,
        None => None,
    };
    let mut operation = judge::judge(deployment, rollback.as_ref(), region, stopwatch, reader.now);
    // CodeDeploy keeps the targets' reasons, so they are read only for a report that somebody is about to get.
    let is_reported = operation.state.is_final()
        || scope.reports_at(reader.now)
        || (scope.fail_fast && operation.state == State::RollingBack);
    if is_reported && deployment.overview.is_some_and(|overview| overview.failed > 0) {
        match reader.detail(Kind::CodeDeploy, targets(reader, &deployment.id, "Failed")).await {
            Ok(failed) => judge::add_targets(failed, &mut operation),
            Err(error) => operation.details.warn(Warning::left_out("the failed targets", error.in_short())),
        }
    }
    if operation.state == State::InProgress && (scope.reports_at(reader.now) || scope.answers_at_once) {
        match reader.detail(Kind::CodeDeploy, targets(reader, &deployment.id, "InProgress")).await {
            Ok(running) => judge::add_running_targets(&running, &mut operation),
            Err(error) => operation.details.warn(Warning::left_out("the running targets", error.in_short())),
        }
    }
    Ok(operation)
}

async fn targets(reader: &Reader<'_>, deployment: &str, status: &str) -> Read<Vec<DeploymentTarget>> {
    let (api, mut targets) = (reader.apis.codedeploy(), Vec::new());
    let ids = reader.call(|| api.target_ids(deployment, status)).await?;
    for batch in ids.chunks(AT_ONCE).take(MAX_TARGETS / AT_ONCE) {
        targets.extend(reader.call(|| api.targets(deployment, batch)).await?);
    }
    targets.sort_by_key(|target| target.at);
    Ok(targets)
}

/// The deployments of one group or of all that were created since `from`, the oldest first.
pub(crate) async fn created_since(
    reader: &Reader<'_>,
    group: Option<&Group>,
    from: Option<Time>,
) -> Read<Vec<Deployment>> {
    let (api, mut deployments) = (reader.apis.codedeploy(), Vec::new());
    let ids = reader.all(|token| api.ids(group, from, token)).await?;
    for batch in ids.chunks(AT_ONCE) {
        deployments.extend(reader.call(|| api.deployments(batch)).await?);
    }
    if deployments.len() < ids.len() {
        let message = "it does not show every listed deployment yet";
        return Err(ReadError::new(Fault::Transient, "codedeploy:BatchGetDeployments", message));
    }
    deployments.sort_by_key(|deployment| deployment.created);
    Ok(deployments)
}
