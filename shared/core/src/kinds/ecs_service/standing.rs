//! How services stand outside a look: which exist, which may be broken, what one runs, and what came before a deployment.

use super::answers::{Service, last_part};
use super::read::RECORDS_AT_ONCE;
use super::{Name, explain, judge};
use crate::kinds::{Read, Reader, Sighting, Stopwatch};
use crate::model::{Operation, Report};
use crate::text;

/// ECS's limit on one call.
const SERVICES_AT_ONCE: usize = 10;

/// What `take` gives for each service that exists. It gets the service's target, and the service.
async fn each_service<T>(reader: &Reader<'_>, take: impl Fn(String, Service) -> Option<T>) -> Read<Vec<T>> {
    let (api, mut taken) = (reader.apis.ecs_service(), Vec::new());
    for cluster in reader.all(|token| api.clusters(token)).await? {
        for arns in reader.all(|token| api.service_arns(&cluster, token)).await?.chunks(SERVICES_AT_ONCE) {
            let services =
                reader.call(|| api.services(&cluster, arns)).await?.into_iter().filter(|each| !each.is_gone());
            taken.extend(services.filter_map(|each| take(format!("{}/{}", last_part(&cluster), each.name), each)));
        }
    }
    Ok(taken)
}

/// Every service, with the time at which its latest deployment began. ECS cannot list an account's deployments.
pub async fn list(reader: &Reader<'_>) -> Read<Vec<Sighting>> {
    let sighting = |name: String, service: Service| {
        let at = service.entries.iter().map(|entry| entry.created).max().unwrap_or_default();
        Some(Sighting { name, at, deleting: service.is_draining() })
    };
    each_service(reader, sighting).await
}

/// A service that has rolled back looks healthy, so only its latest record can clear it. The kind `codedeploy` has the
/// deployments of a service that CodeDeploy deploys.
pub async fn inventory(reader: &Reader<'_>) -> Read<Vec<String>> {
    let with_record = |name: String, service: Service| {
        let is_settled =
            matches!(service.entries.as_slice(), [only] if only.running >= only.desired) && !service.is_draining();
        service.other_controller().is_none().then(|| (name, service.current_record.clone().filter(|_| is_settled)))
    };
    let services = each_service(reader, with_record).await?;
    let (arns, mut good): (Vec<String>, Vec<String>) =
        (services.iter().filter_map(|(_, arn)| arn.clone()).collect(), Vec::new());
    for arns in arns.chunks(RECORDS_AT_ONCE) {
        let records = reader.call(|| reader.apis.ecs_service().describe_records(arns)).await?;
        good.extend(records.into_iter().filter(|record| record.status == "SUCCESSFUL").map(|record| record.arn));
    }
    let suspects = services.into_iter().filter(|(_, arn)| arn.as_ref().is_none_or(|arn| !good.contains(arn)));
    Ok(suspects.map(|(name, _)| name).collect())
}

/// One line for each task definition that has running tasks.
pub async fn serving(reader: &Reader<'_>, target: &str) -> Read<Vec<String>> {
    let Some(name) = Name::parse(target) else { return Ok(Vec::new()) };
    let Some(service) = explain::describe(reader, name).await? else {
        return Ok(vec!["nothing, because the service has been deleted".into()]);
    };
    let entries = service.entries.iter().map(|entry| (&entry.definition, entry.running));
    let sets = service.task_sets.iter().map(|set| (&set.definition, set.tasks.running));
    let mut lines = Vec::new();
    for (definition, running) in entries.chain(sets).filter(|(_, running)| *running > 0).collect::<Vec<_>>() {
        let images = reader.call(|| reader.apis.ecs_service().task_definition(definition)).await?.images;
        let images: Vec<&str> = images.iter().map(|image| image.name.as_str()).collect();
        lines.push(format!(
            "{}, in {} of {}",
            text::list(&images, "and"),
            text::count(running, "task"),
            last_part(definition)
        ));
    }
    Ok(if lines.is_empty() { vec!["nothing, because no task is running".into()] } else { lines })
}

/// The first page of records has up to 100, which is enough.
pub async fn earlier(reader: &Reader<'_>, report: &Report) -> Read<Vec<Operation>> {
    let Some(name) = Name::parse(&report.target) else { return Ok(Vec::new()) };
    let Some(service) = explain::describe(reader, name).await? else { return Ok(Vec::new()) };
    let records = reader.call(|| reader.apis.ecs_service().records(name, None, None)).await?.items;
    let all = judge::operations(&service, &records, &mut Stopwatch::default(), reader.now);
    Ok(all.into_iter().filter(|each| Some(each.began) < report.started_at).collect())
}
