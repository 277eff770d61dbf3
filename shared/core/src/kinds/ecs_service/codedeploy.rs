//! Follows a service whose deployment controller is CodeDeploy. ECS does not know how its deployments end.
//!
//! A task set names the deployment that made it, but the task set of a failed deployment is deleted. So a task set only
//! shows which deployment group to read, and the service's operations are all the deployments of that group. If no task
//! set names a deployment, the group is searched for.

use super::answers::Service;
use super::read::Look;
use super::{Name, judge};
use crate::kinds::codedeploy::{self, Deployment, Group, is_id};
use crate::kinds::{Memo, Read, Reader, Scope, Seen};
use crate::model::{Fault, Operation, Place, ReadError, SKEW};

/// CodeDeploy's limit on the names in one `BatchGetDeploymentGroups`.
const GROUPS_AT_ONCE: usize = 100;

/// Also returns the key of the latest operation, which the look may not want.
pub async fn read(look: Look<'_>, place: &Place, memo: &mut Memo) -> Read<(Seen, Option<String>)> {
    let Look { reader, name, service, scope } = look;
    let id = service.external_id().into_iter().chain(scope.followed.keys()).chain(&scope.names).find(|id| is_id(id));
    let read = async {
        let deployments = match id {
            Some(id) => deployments_beside(reader, id, scope).await?,
            None => deployments_of(reader, name, &mut memo.ecs_service.group).await?,
        };
        judge_deployments(reader, service, &deployments, place, scope, memo).await.map(|(mut seen, latest)| {
            let unlisted = id.filter(|id| deployments.iter().all(|each| each.id != **id));
            seen.lagging = unlisted
                .map(|id| format!("the service names the deployment {id}, which ListDeployments does not show yet"));
            (seen, latest)
        })
    };
    read.await.map_err(|error| {
        let example = id.map(|id| format!(", as in {id}")).unwrap_or_default();
        let message = format!("{}. CodeDeploy deploys the service{example}", error.message.trim_end_matches('.'));
        ReadError { message, ..error }
    })
}

/// The deployments that the look needs, of the group that the deployment `id` is in.
async fn deployments_beside(reader: &Reader<'_>, id: &str, scope: &Scope) -> Read<Vec<Deployment>> {
    let api = reader.apis.codedeploy();
    let missing = || ReadError::new(Fault::Refused, "codedeploy:GetDeployment", "the deployment does not exist");
    let known = reader.call(|| api.deployment(id)).await?.ok_or_else(missing)?;
    let reach = scope.reaches().map_or(known.created, |reach| reach.min(known.created));
    let from = (scope.names.is_empty() && !scope.last_failure).then(|| reach - SKEW);
    codedeploy::read::created_since(reader, Some(&known.group), from).await
}

/// The deployments of a service whose task sets name none. `group` keeps the result of the search.
async fn deployments_of(reader: &Reader<'_>, name: Name<'_>, group: &mut Option<Group>) -> Read<Vec<Deployment>> {
    if group.is_none() {
        *group = find_group(reader, name).await?;
    }
    let Some(known) = group.as_ref() else { return Ok(Vec::new()) };
    // The group may have been deleted, so the next look searches again.
    codedeploy::read::created_since(reader, Some(known), None).await.inspect_err(|_| *group = None)
}

/// A service has at most one deployment group, and only the group says so.
async fn find_group(reader: &Reader<'_>, name: Name<'_>) -> Read<Option<Group>> {
    let (api, wanted) = (reader.apis.codedeploy(), format!("{}/{}", name.cluster, name.service));
    for application in reader.all(|token| api.applications(token)).await? {
        for names in reader.all(|token| api.group_names(&application, token)).await?.chunks(GROUPS_AT_ONCE) {
            let groups = reader.call(|| api.ecs_services(&application, names)).await?;
            if let Some((group, _)) = groups.into_iter().find(|(_, service)| *service == wanted) {
                return Ok(Some(group));
            }
        }
    }
    Ok(None)
}

async fn judge_deployments(
    reader: &Reader<'_>,
    service: &Service,
    deployments: &[Deployment],
    place: &Place,
    scope: &Scope,
    memo: &mut Memo,
) -> Read<(Seen, Option<String>)> {
    let (mut seen, stopwatch) = (Seen::default(), &mut memo.stopwatch);
    // A rollback is a part of the deployment that it rolls back. Its success must not pass for the service's.
    let own: Vec<&Deployment> =
        deployments.iter().filter(|each| each.rolls_back.is_none() && each.created >= service.created - SKEW).collect();
    let outline = |each: &&Deployment| {
        let rollback = deployments.iter().find(|other| Some(&other.id) == each.rolled_back_by.as_ref());
        codedeploy::judge::judge(each, rollback, &place.region, stopwatch, reader.now)
    };
    let first_set = service.task_sets.iter().find(|set| set.external_id.is_none());
    let create = first_set.map(|first| judge::create_for_codedeploy(service, first, !own.is_empty()));
    let history: Vec<Operation> = create.into_iter().chain(own.iter().map(outline)).collect();
    let latest = history.last().map(|latest| latest.key.clone());
    for wanted in scope.keep_wanted(history) {
        let Some(deployment) = own.iter().find(|each| each.id == wanted.key) else {
            seen.operations.push(wanted);
            continue;
        };
        let mut operation = codedeploy::read::operation(reader, deployment, &place.region, scope, stopwatch).await?;
        operation.details.identifier = Some(service.arn.clone());
        seen.operations.push(Operation { ends_elsewhere: true, ..operation });
    }
    Ok((seen, latest))
}
