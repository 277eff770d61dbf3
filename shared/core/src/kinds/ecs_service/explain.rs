//! Reads why a service's tasks do not stay up. None of these reads can change a verdict.

use super::answers::{Service, Task};
use super::{Name, SERVICE_TYPE, findings, judge};
use crate::kinds::{Explanation, OwnedResource, Read, Reader, Target, instance_refresh};
use crate::model::{Cause, Kind, SKEW, Time, Warning, pace};

/// The most pages of stopped tasks that are read. Each has 100 tasks, and takes two calls.
const MAX_TASK_PAGES: usize = 3;

/// Explains a service on which a stack is working. The tasks that were created meanwhile are the stack's doing.
pub(crate) async fn of_owned(reader: &Reader<'_>, owned: OwnedResource<'_>) -> Read<Explanation> {
    let target = Target::parse(Kind::EcsService, owned.physical_id).map(|target| target.name).unwrap_or_default();
    let Some(name) = Name::parse(&target) else {
        let warning =
            Warning::NotExamined { what: owned.place.into(), why: "its ARN does not name its cluster".into() };
        return Ok(Explanation { warnings: vec![warning], ..Explanation::default() });
    };
    let service = describe(reader, name).await?;
    let group = format!("service:{}", name.service);
    let created = owned.began..=owned.ended.unwrap_or(Time::MAX);
    let is_own = |task: &Task| task.group.as_ref() == Some(&group) && created.contains(&task.created);
    let mut found = of_tasks(reader, name, service.as_ref(), owned, &is_own).await?;
    if let Some(ended) = owned
        .ended
        .filter(|_| service.is_some_and(|service| !service.is_draining() && service.other_controller().is_none()))
    {
        let error = add_alarms(reader, name, owned, ended, &mut found).await.err();
        found.warnings.extend(error.map(|error| Warning::left_out("an ECS service's alarms", error.in_short())));
    }
    Ok(found)
}

/// Returns `None` if the service does not exist, or has been deleted.
pub async fn describe(reader: &Reader<'_>, name: Name<'_>) -> Read<Option<Service>> {
    let (api, names) = (reader.apis.ecs_service(), [name.service.into()]);
    Ok(reader.call(|| api.services(name.cluster, &names)).await?.into_iter().find(|service| !service.is_gone()))
}

/// The failures of the stopped tasks that `is_own` accepts. If there are none, the service's events stand in.
pub(crate) async fn of_tasks(
    reader: &Reader<'_>,
    name: Name<'_>,
    service: Option<&Service>,
    owned: OwnedResource<'_>,
    is_own: &(dyn Fn(&Task) -> bool + Sync),
) -> Read<Explanation> {
    // A deleted service's tasks can be found only among those of its whole cluster.
    let tasks = match owned.ended.is_some_and(|ended| reader.now.since(ended) > pace::ECS_TASKS_GONE) {
        true => Vec::new(),
        false => stopped_tasks(reader, name.cluster, service.map(|_| name.service)).await?,
    };
    let mut found = Explanation::default();
    for findings::Alike { mut cause, first } in findings::of_tasks(owned.place, tasks.iter().filter(|t| is_own(t))) {
        let is_linked = owned.earlier.iter().any(|old| old.logs.is_some() && old.is_like(&cause));
        if findings::has_logs(first) && !is_linked && found.warnings.is_empty() {
            let api = reader.apis.ecs_service();
            match reader.call(|| api.task_definition(&first.definition)).await {
                Ok(definition) => cause.logs = findings::logs_of(first, &definition.logs),
                Err(error) => {
                    found.warnings.push(Warning::left_out("the names of a container's logs", error.in_short()))
                }
            }
        }
        found.causes.push(cause);
    }
    let mut causes = findings::with_earlier(found.causes, owned.earlier);
    if let Some(service) = service.filter(|_| causes.iter().all(|cause| cause.code.is_none())) {
        let until = owned.ended.map_or(Time::MAX, |ended| ended + SKEW);
        causes = findings::with_earlier(findings::of_events(owned.place, service, owned.began, until), &causes);
        match failed_launches(reader, service, owned, !causes.is_empty()).await {
            Ok(launches) => causes = findings::with_earlier(launches, &causes),
            Err(error) => found.warnings.push(Warning::left_out("the capacity provider's launches", error.in_short())),
        }
    }
    found.causes =
        causes.into_iter().map(|each| each.of_resource(Some(SERVICE_TYPE), Some(owned.physical_id))).collect();
    Ok(found)
}

/// Why the groups of the service's capacity providers launch no instances. A task that waits for an instance may cause no
/// event, so they are also asked about a service that has lacked tasks for a while.
async fn failed_launches(
    reader: &Reader<'_>,
    service: &Service,
    owned: OwnedResource<'_>,
    has_trouble: bool,
) -> Read<Vec<Cause>> {
    let mut providers = service.capacity_providers.clone();
    providers.retain(|name| !matches!(name.as_str(), "FARGATE" | "FARGATE_SPOT"));
    let lacks_tasks = service.primary_tasks().is_some_and(|tasks| tasks.running < tasks.desired);
    let is_late = lacks_tasks && reader.now.since(owned.began) >= pace::ECS_CAPACITY;
    let mut causes = Vec::new();
    if !providers.is_empty() && (has_trouble || is_late) {
        for group in reader.call(|| reader.apis.ecs_service().capacity_groups(&providers)).await? {
            let name = group.split_once(":autoScalingGroupName/").map_or(group.as_str(), |(_, name)| name);
            causes.extend(instance_refresh::failed_launches(reader, name, owned).await?);
        }
    }
    Ok(causes)
}

async fn stopped_tasks(reader: &Reader<'_>, cluster: &str, service: Option<&str>) -> Read<Vec<Task>> {
    let (api, mut pages) = (reader.apis.ecs_service(), Vec::new());
    let take = |arns: Vec<String>| {
        pages.push(arns);
        pages.len() == MAX_TASK_PAGES
    };
    reader.pages(|token| api.stopped_tasks(cluster, service, token), take).await?;
    let mut tasks = Vec::new();
    for arns in pages.iter().filter(|arns| !arns.is_empty()) {
        tasks.extend(reader.call(|| api.tasks(cluster, arns)).await?);
    }
    Ok(tasks)
}

/// Adds the alarms that ended the deployment which the stack began.
async fn add_alarms(
    reader: &Reader<'_>,
    name: Name<'_>,
    owned: OwnedResource<'_>,
    ended: Time,
    found: &mut Explanation,
) -> Read<()> {
    let api = reader.apis.ecs_service();
    let listed = reader.all(|token| api.records(name, Some(owned.began - SKEW), token)).await?;
    // The stack's rollback can begin a further deployment, of the old revision.
    let Some(own) = listed.into_iter().filter(|each| each.created <= ended).max_by_key(|each| each.created) else {
        return Ok(());
    };
    let arns = [own.arn];
    let described = reader.call(|| api.describe_records(&arns)).await?;
    let alarms = described.iter().filter_map(|record| judge::alarm_cause(owned.place, record));
    let alarms: Vec<_> = alarms.map(|cause| cause.of_resource(Some(SERVICE_TYPE), Some(owned.physical_id))).collect();
    found.causes.retain(|cause| !alarms.contains(cause));
    found.causes.extend(alarms);
    Ok(())
}
