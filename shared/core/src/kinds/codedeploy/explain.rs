//! Says what holds a deployment up or made it fail: from its ECS service, and for a stack that waits for it.

use super::answers::Deployment;
use super::read;
use crate::kinds::{Explanation, OwnedResource, Read, Reader, Scope, Stopwatch};
use crate::model::{Cause, Kind, Operation, State, Time, Warning};

/// Adds the stopped tasks of a deployment to ECS. They come first, because they say why a lifecycle event hangs or failed.
pub(super) async fn add_stopped_tasks(reader: &Reader<'_>, deployment: &Deployment, operation: &mut Operation) {
    let (details, has_failed) = (&mut operation.details, matches!(operation.state, State::Failed | State::RollingBack));
    // The targets have been read only if the look gives a report. That of an ECS deployment is `CLUSTER:SERVICE`.
    let mut places = details.causes.iter().chain(&details.findings).map(|each| each.place.clone());
    let is_on_ecs = deployment.platform.as_deref() == Some("ECS");
    let Some(place) = places.find(|place| is_on_ecs && place.contains(':')) else { return };
    let (began, ended, service) = (deployment.created, deployment.completed, place.replace(':', "/"));
    let owned = OwnedResource { place: &place, physical_id: &service, began, ended, earlier: &[] };
    match reader.detail(Kind::EcsService, Kind::EcsService.watch().explain(reader, owned)).await {
        Ok(Explanation { causes, warnings }) => {
            (if has_failed { &mut details.causes } else { &mut details.findings }).splice(..0, causes);
            details.warn_of(&warnings);
        }
        Err(error) => details.warn(Warning::left_out("the service's stopped tasks", error.in_short())),
    }
}

/// Explains the deployment with which a stack shifts a Lambda alias.
pub(super) async fn of_owned(reader: &Reader<'_>, owned: OwnedResource<'_>) -> Read<Explanation> {
    let Some(found) = reader.call(|| reader.apis.codedeploy().deployment(owned.physical_id)).await? else {
        return Ok(Explanation { causes: owned.earlier.to_vec(), ..Explanation::default() });
    };
    let scope = Scope { report_due: Some(Time::EPOCH), ..Scope::default() };
    let Operation { state, summary, details, .. } =
        read::operation(reader, &found, "", &scope, &mut Stopwatch::default()).await?;
    let mut causes = [details.causes, details.findings].concat();
    causes.extend((causes.is_empty() && state != State::Succeeded).then(|| Cause::new("", None, &summary)));
    let placed = |cause: Cause| Cause {
        place: owned.place.into(),
        message: format!("in the CodeDeploy deployment {}: {}", found.id, cause.message),
        ..cause
    };
    // The other warnings are about the deployment's own verdict, which the stack does not rest on.
    let warnings = details.warnings.into_iter().filter(|warning| matches!(warning, Warning::LeftOut { .. }));
    Ok(Explanation { causes: causes.into_iter().map(placed).collect(), warnings: warnings.collect() })
}
