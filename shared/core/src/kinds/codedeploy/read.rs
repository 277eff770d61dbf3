//! The read calls behind the verdict on a CodeDeploy deployment, and the listing of deployments.

use super::answers::{Deployment, DeploymentTarget, Group};
use super::judge;
use crate::kinds::{Read, Reader, Scope, Stopwatch, latest_of_each};
use crate::model::{Fault, Kind, Operation, ReadError, State, Time, Warning};

/// CodeDeploy's limit on the ids in one call.
const AT_ONCE: usize = 25;
/// The most targets whose lifecycle events are read.
const MAX_TARGETS: usize = 100;
/// How far back an inventory reads. CodeDeploy never forgets a deployment, and 25 of them take a call.
const INVENTORY_REACH: std::time::Duration = std::time::Duration::from_secs(90 * 86_400);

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

/// The latest deployment of each group, unless it has plainly succeeded. A rollback does not make up for its failure.
pub async fn inventory(reader: &Reader<'_>) -> Read<Vec<String>> {
    let mut all = created_since(reader, None, Some(reader.now - INVENTORY_REACH)).await?;
    all.retain(|each| each.rolls_back.is_none());
    let latest = latest_of_each(all, |each| ((each.group.application.clone(), each.group.name.clone()), each.created));
    let is_good = |each: &Deployment| each.status == "Succeeded" && each.overview.is_some_and(|all| all.failed == 0);
    Ok(latest.filter(|each| !is_good(each)).map(|each| each.id).collect())
}
