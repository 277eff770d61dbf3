//! Follows a service whose deployment controller is CodeDeploy. ECS does not know how its deployments end.
//!
//! A task set names the deployment that made it, but the task set of a failed deployment is deleted. So a task set only
//! shows which deployment group to read, and the service's operations are all the deployments of that group.

use super::answers::Service;
use crate::kinds::codedeploy::{self, Deployment, is_id};
use crate::kinds::{Read, Reader, Stopwatch};
use crate::{Fault, Operation, Place, ReadError, SKEW, Scope, Seen, Standing};

pub async fn read(
    reader: &Reader<'_>,
    service: &Service,
    place: &Place,
    scope: &Scope,
    watch: &mut Stopwatch,
) -> Read<Seen> {
    let Some(id) = service.external_id.iter().chain(scope.followed.keys()).chain(&scope.names).find(|id| is_id(id))
    else {
        let message = "CodeDeploy deploys the service, and none of its task sets names a deployment there yet";
        let unknown = ReadError::new(Fault::Refused, "judging the service", message);
        return Ok(Seen { standing: Standing::Unknown(unknown), ..Seen::default() });
    };
    read_group(reader, service, id, place, scope, watch).await.map_err(|error| {
        let message = format!("{}. CodeDeploy deploys the service, as in {id}", error.message.trim_end_matches('.'));
        ReadError { message, ..error }
    })
}

/// Reads the deployment group of the deployment `id`.
async fn read_group(
    reader: &Reader<'_>,
    service: &Service,
    id: &str,
    place: &Place,
    scope: &Scope,
    watch: &mut Stopwatch,
) -> Read<Seen> {
    let api = reader.apis.codedeploy()?;
    let missing = || ReadError::new(Fault::Refused, "codedeploy:GetDeployment", "the deployment does not exist");
    let known = reader.call(|| api.deployment(id)).await?.ok_or_else(missing)?;
    let reach = scope.reaches().map_or(known.created, |reach| reach.min(known.created));
    let from = (scope.names.is_empty() && !scope.last_failure).then(|| reach - SKEW);
    let deployments = codedeploy::read::created_since(reader, Some(&known.group), from).await?;

    let mut seen = Seen::default();
    if deployments.iter().all(|each| each.id != id) {
        seen.lagging = Some(format!("the service names the deployment {id}, which ListDeployments does not show yet"));
    }
    // A rollback is a part of the deployment that it rolls back. Its success must not pass for the service's.
    let own: Vec<&Deployment> =
        deployments.iter().filter(|each| each.rolls_back.is_none() && each.created >= service.created - SKEW).collect();
    let outline = |each: &&Deployment| {
        let rollback = deployments.iter().find(|other| Some(&other.id) == each.rolled_back_by.as_ref());
        codedeploy::judge::judge(each, rollback, &place.region, watch, reader.now)
    };
    for wanted in scope.keep_wanted(own.iter().map(outline).collect()) {
        let Some(deployment) = own.iter().find(|each| each.id == wanted.key) else { continue };
        let mut operation = codedeploy::read::operation(reader, deployment, place, scope, watch).await?;
        operation.details.identifier = Some(service.arn.clone());
        seen.operations.push(Operation { ends_elsewhere: true, ..operation });
    }
    Ok(seen)
}
