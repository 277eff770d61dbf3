//! ECS services. Each is alone in a cluster of its own, unless a stack makes several.

use std::time::Duration;

use async_trait::async_trait;
use deploywatch_core::kinds::ecs_service::{
    self, Container, Entry, Image, LogOptions, Name, Record, Revision, Service, Task, TaskCounts, TaskDefinition,
    TaskSet,
};
use deploywatch_core::{Fault, Kind, Place, ReadError, Resource, State, Time, Verb};
use deploywatch_engine::{Page, Read};
use fastrand::Rng;
use serde_json::{Value, json};

use super::{Delete, Facts, History, Model, Selection, pick};
use crate::world::{Course, Deploy, Scene, View, page_of};

/// The exit code of the container that crashes in a failing deploy.
const EXIT_CODE: i32 = 78;
const TASKS_KEPT: Duration = Duration::from_secs(3600);

pub struct Services;

impl Model for Services {
    fn facts(&self) -> Facts {
        Facts {
            reason: "Essential container in task exited",
            evidence: &["DescribeServices", "ListServiceDeployments", "DescribeServiceDeployments"],
            extras: &[
                "DescribeServiceRevisions",
                "ListTasks",
                "DescribeTasks",
                "DescribeTaskDefinition",
                "ListClusters",
                "ListServices",
            ],
            history: History::UntilDelete,
            selection: Selection::ByTimeOrId,
            delete: Delete::RemovesTargetUntimed,
            ..Facts::USUAL
        }
    }

    fn events(&self, deploy: &Deploy) -> Vec<(Time, Value)> {
        let arn = deploy.service_arn();
        if deploy.verb == Verb::Delete {
            return vec![deploy.call("ecs", "DeleteService", Value::Null, json!({"service": {"serviceArn": arn}}))];
        }
        let ending = if deploy.fails() && !deploy.rolls_back() { "FAILED" } else { "COMPLETED" };
        let event = |(at, name): (Time, &str)| {
            let detail =
                json!({"eventName": format!("SERVICE_DEPLOYMENT_{name}"), "deploymentId": deploy.operation_id()});
            deploy.event(at, "aws.ecs", "ECS Deployment State Change", &arn, &detail)
        };
        // A rollback sends the same two events as a deployment.
        let rollback = deploy.rolls_back().then(|| [(deploy.after(60), "FAILED"), (deploy.after(70), "IN_PROGRESS")]);
        let end = (deploy.course != Course::Stopped).then_some((deploy.ended(), ending));
        [(deploy.began, "IN_PROGRESS")]
            .into_iter()
            .chain(rollback.into_iter().flatten())
            .chain(end)
            .map(event)
            .collect()
    }

    fn name(&self, _: &Place, short: &str) -> String {
        if short.contains('/') { short.into() } else { format!("{short}/web") }
    }

    fn operation_id(&self, deploy: &Deploy) -> String {
        format!("ecs-svc/{}", deploy.serial)
    }

    fn vary(&self, deploy: &mut Deploy, last: Option<&Deploy>, rng: &mut Rng) {
        match (deploy.verb, deploy.fails()) {
            (Verb::Delete, _) => deploy.failures = 0,
            (_, true) => deploy.course = pick(rng, &[Course::Plain, Course::NoRollback, Course::RollbackFails]),
            (_, false) => super::sometimes_stop(deploy, rng),
        }
        // A deployment that begins at the very moment at which another stops is what stopped that one.
        if last.is_some_and(|last| last.course == Course::Stopped) {
            deploy.began = deploy.began + Duration::from_millis(1);
        }
    }

    fn omits_end_event(&self, deploy: &Deploy) -> bool {
        deploy.silent || deploy.course == Course::Stopped
    }

    fn is_healthy_after(&self, deploy: &Deploy) -> bool {
        matches!(deploy.record_status(Time::MAX), "SUCCESSFUL" | "ROLLBACK_SUCCESSFUL")
    }
}

impl Deploy {
    pub fn service_arn(&self) -> String {
        self.arn("ecs", &format!("service/{}", self.resource.name))
    }

    fn record_arn(&self) -> String {
        self.arn("ecs", &format!("service-deployment/{}/r{}", self.resource.name, self.serial))
    }

    fn revision_arn(&self) -> String {
        self.arn("ecs", &format!("service-revision/{}/{}", self.resource.name, self.serial))
    }

    /// Each deploy has a task definition of its own, whose image has the same number.
    fn task_definition(&self) -> String {
        self.arn("ecs", &format!("task-definition/{}:{}", last_part(&self.resource.name), self.serial))
    }

    fn record_status(&self, at: Time) -> &'static str {
        match (self.is_over(at), self.course) {
            (true, Course::Stopped | Course::NoRollback) => "STOPPED",
            (true, _) if !self.fails() => "SUCCESSFUL",
            // A service's first deployment has nothing to go back to.
            (true, course) if course == Course::RollbackFails || self.verb == Verb::Create => "ROLLBACK_FAILED",
            (true, _) => "ROLLBACK_SUCCESSFUL",
            (false, Course::Stopped) if at >= self.after(70) => "STOP_REQUESTED",
            _ if self.rolls_back() && at >= self.after(70) => "ROLLBACK_IN_PROGRESS",
            _ if self.rolls_back() && at >= self.after(60) => "ROLLBACK_REQUESTED",
            _ if self.has_extra_phase() && at < self.after(10) => "PENDING",
            _ => "IN_PROGRESS",
        }
    }

    fn has_given_up(&self, at: Time) -> bool {
        self.fails() && at >= if self.rolls_back() { self.after(60) } else { self.ended() }
    }

    /// In some variants the record appears later than the entry.
    fn record(&self, at: Time) -> Option<Record> {
        let is_paused = self.variant % 7 == 3 && (self.after(30)..self.after(50)).contains(&at);
        (self.variant % 5 != 1 || at >= self.after(25)).then(|| Record {
            arn: self.record_arn(),
            revision: self.revision_arn(),
            status: self.record_status(at).into(),
            reason: self.has_given_up(at).then(|| "The circuit breaker threshold was exceeded.".into()),
            created: self.began,
            finished: self.is_over(at).then(|| self.ended()),
            triggered: Some(self.has_given_up(at)),
            paused_hooks: is_paused.then(|| ("ecs-pause-1".into(), None)).into_iter().collect(),
            ..Record::default()
        })
    }

    fn entry(&self, is_primary: bool, state: &str) -> Entry {
        let running = if state == "COMPLETED" { 2 } else { 0 };
        let (id, rollout_state) = (self.operation_id(), Some(state.into()));
        Entry {
            id,
            is_primary,
            rollout_state,
            definition: self.task_definition(),
            created: self.began,
            desired: 2,
            running,
            ..Entry::default()
        }
    }

    /// A failing deploy crashes three tasks. One that succeeds drains a task, which is no failure.
    fn stopped_tasks(&self) -> Vec<Task> {
        let Name { cluster, service } = Name::parse(&self.resource.name).unwrap();
        let container = |name: &str, code: i32| Container { name: name.into(), exit_code: Some(code), reason: None };
        let (moments, code, reason, exit): (&[u32], _, _, _) = match self.fails() {
            true => (&[15, 35, 55], "EssentialContainerExited", self.reason.as_str(), EXIT_CODE),
            false => (&[55], "ServiceSchedulerInitiated", "Scaling activity initiated by (deployment ecs-svc/0)", 143),
        };
        let task = |moment: &u32| Task {
            arn: self.arn("ecs", &format!("task/{cluster}/{:030x}{moment}", self.serial)),
            definition: self.task_definition(),
            started_by: Some(self.operation_id()),
            group: Some(format!("service:{service}")),
            created: self.after(moment - 10),
            stopped: Some(self.after(*moment)),
            stop_code: Some(code.into()),
            reason: Some(reason.into()),
            containers: vec![container("logs", 0), container("app", exit)],
        };
        moments.iter().filter(|_| self.verb != Verb::Delete).map(task).collect()
    }
}

/// The entries of a service with these deploys. A failed one goes once its rollback is over.
fn entries(deploys: &[&Deploy], at: Time) -> Vec<Entry> {
    let Some((latest, earlier)) = deploys.split_last() else { return Vec::new() };
    let good = earlier.iter().rfind(|each| each.record_status(at) == "SUCCESSFUL");
    match (latest.record_status(at), good) {
        ("SUCCESSFUL", _) => vec![latest.entry(true, "COMPLETED")],
        ("ROLLBACK_SUCCESSFUL", Some(good)) => vec![good.entry(true, "COMPLETED")],
        (status, Some(good)) if status.starts_with("ROLLBACK") => {
            vec![good.entry(true, "IN_PROGRESS"), latest.entry(false, "FAILED")]
        }
        (status, good) => {
            let state = if latest.has_given_up(at) || status == "STOPPED" { "FAILED" } else { "IN_PROGRESS" };
            [latest.entry(true, state)].into_iter().chain(good.map(|good| good.entry(false, "COMPLETED"))).collect()
        }
    }
}

fn last_part(arn: &str) -> &str {
    arn.rsplit('/').next().unwrap()
}

impl Scene<'_> {
    /// The deploys of each service in a cluster. In the plainest variant, a cluster is deleted with its last service.
    fn cluster(&self, cluster: &str) -> Vec<&[Deploy]> {
        let prefix = format!("{}/", last_part(cluster));
        let own = self.world.resources(self.place, Kind::EcsService).filter(|each| each.name.starts_with(&prefix));
        let histories: Vec<&[Deploy]> = own.map(|each| self.world.history(each, self.at)).collect();
        let keeps_it = |last: &Deploy| !(last.removes() && last.is_over(self.at) && last.variant.is_multiple_of(2));
        if histories.iter().any(|history| history.last().is_some_and(keeps_it)) { histories } else { Vec::new() }
    }

    fn service(&self, history: &[Deploy]) -> Option<Service> {
        let last = history.last()?;
        let own: Vec<&Deploy> = history.iter().filter(|each| each.incarnation == last.incarnation).collect();
        let deploys: Vec<&Deploy> = own.iter().copied().filter(|each| each.verb != Verb::Delete).collect();
        let status = match last.verb {
            Verb::Delete if last.is_over(self.at) => "INACTIVE",
            Verb::Delete => "DRAINING",
            _ => "ACTIVE",
        };
        let external = self.external_deploys(&last.resource);
        // A deployment makes its task set soon after it begins. If it does not succeed, the task set is deleted.
        let has_task_set = |each: &&Deploy| match each.is_over(self.at) {
            true => each.truth() == State::Succeeded,
            false => self.at >= each.after(10),
        };
        let task_set = |deploy: &Deploy| TaskSet {
            id: format!("ecs-svc/{}", deploy.serial),
            definition: deploy.task_definition(),
            external_id: (deploy.resource.kind == Kind::CodeDeploy).then(|| deploy.resource.name.clone()),
            is_primary: deploy.is_over(self.at) || deploy.resource.kind != Kind::CodeDeploy,
            created: deploy.began,
            steady_since: deploy.is_over(self.at).then(|| deploy.ended()),
            tasks: TaskCounts { desired: 2, running: 2 },
        };
        // A deployment that succeeds deletes the task set before it. The service's create made the first.
        let mut sets: Vec<&Deploy> = external.first().map(|_| own[0]).into_iter().collect();
        for deploy in external.iter().copied().filter(has_task_set) {
            sets.retain(|_| !deploy.is_over(self.at));
            sets.push(deploy);
        }
        let task_sets = sets.into_iter().map(task_set).collect();
        Some(Service {
            arn: last.service_arn(),
            name: last_part(&last.resource.name).into(),
            status: status.into(),
            created: own[0].began,
            controller: Some(if external.is_empty() { "ECS" } else { "CODE_DEPLOY" }.into()),
            task_sets,
            current_record: self.records(&last.resource.name).pop().map(|record| record.arn),
            entries: if status == "INACTIVE" { Vec::new() } else { entries(&deploys, self.at) },
            ..Service::default()
        })
    }

    /// The CodeDeploy deployments to a service that have begun, oldest first.
    fn external_deploys(&self, service: &Resource) -> Vec<&Deploy> {
        let mut deploys: Vec<&Deploy> = self.all(Kind::CodeDeploy, None).into_iter().flatten().collect();
        deploys.retain(|deploy| deploy.subject.1 == service.name);
        deploys.sort_by_key(|deploy| deploy.began);
        deploys
    }

    /// A service's records, oldest first. They go as soon as its delete begins.
    fn records(&self, name: &str) -> Vec<Record> {
        let living = self.living(Kind::EcsService, name);
        let is_deleted = living.last().is_some_and(Deploy::removes);
        let record = |(position, deploy): (usize, &Deploy)| {
            let serving = living[..position].iter().rfind(|earlier| earlier.truth() == State::Succeeded);
            Some(Record { source_revision: serving.map(Deploy::revision_arn), ..deploy.record(self.at)? })
        };
        living.iter().enumerate().filter(|_| !is_deleted).filter_map(record).collect()
    }

    fn stopped_tasks(&self, cluster: &str) -> Vec<Task> {
        let with_external = |history: &[Deploy]| {
            let Some(resource) = history.first().map(|first| &first.resource) else { return Vec::new() };
            let on_service = |deploy: &Deploy| Deploy { resource: resource.clone(), ..deploy.clone() };
            history.iter().cloned().chain(self.external_deploys(resource).into_iter().map(on_service)).collect()
        };
        let tasks = self.cluster(cluster).into_iter().flat_map(with_external).flat_map(|each| each.stopped_tasks());
        tasks.filter(|task| task.stopped.is_some_and(|at| (at..at + TASKS_KEPT).contains(&self.at))).collect()
    }
}

#[async_trait]
impl ecs_service::Api for View {
    async fn clusters(&self, token: Option<String>) -> Read<Page<String>> {
        let clusters = |s: &Scene<'_>| {
            let latest = s.all(Kind::EcsService, None).into_iter().filter_map(<[Deploy]>::last);
            let arn = |d: &Deploy| d.arn("ecs", &format!("cluster/{}", Name::parse(&d.resource.name).unwrap().cluster));
            let mut arns: Vec<String> = latest.map(arn).collect();
            arns.dedup();
            page_of(&arns, 100, token.as_deref())
        };
        self.see("ListClusters", true, clusters).await
    }

    async fn service_arns(&self, cluster: &str, token: Option<String>) -> Read<Page<String>> {
        let arns = |s: &Scene<'_>| {
            let services = s.cluster(cluster).into_iter().filter_map(|history| s.service(history));
            let arns: Vec<String> = services.filter(|each| each.status != "INACTIVE").map(|each| each.arn).collect();
            page_of(&arns, 100, token.as_deref())
        };
        self.see("ListServices", true, arns).await
    }

    async fn services(&self, cluster: &str, names: &[String]) -> Read<Vec<Service>> {
        assert!((1..=10).contains(&names.len()), "DescribeServices takes 1 to 10 services");
        let describe = |s: &Scene<'_>| {
            let services = s.cluster(cluster).into_iter().filter_map(|history| s.service(history));
            services.filter(|each| names.iter().any(|name| last_part(name) == each.name)).collect::<Vec<_>>()
        };
        let services = self.see("DescribeServices", true, describe).await?;
        let entries = services.iter().flat_map(|service| &service.entries);
        self.served(&ecs_service::ROLLOUT_STATE, entries.filter_map(|entry| entry.rollout_state.as_ref()));
        Ok(services)
    }

    async fn records(&self, name: Name<'_>, after: Option<Time>, token: Option<String>) -> Read<Page<Record>> {
        let name = format!("{}/{}", name.cluster, name.service);
        let list = |s: &Scene<'_>| {
            let listed =
                |record: Record| Record { triggered: None, source_revision: None, paused_hooks: Vec::new(), ..record };
            let records = s.records(&name).into_iter().rev().filter(|record| Some(record.created) >= after);
            let page = page_of(&records.map(listed).collect::<Vec<_>>(), 100, token.as_deref());
            Some(page).filter(|_| !s.living(Kind::EcsService, &name).is_empty())
        };
        let gone = ReadError::new(Fault::Transient, "ListServiceDeployments", "ServiceNotFoundException");
        let page = self.see("ListServiceDeployments", true, list).await?.ok_or(gone)?;
        self.served(&ecs_service::SERVICE_DEPLOYMENT, page.items.iter().map(|record| &record.status));
        Ok(page)
    }

    async fn describe_records(&self, arns: &[String]) -> Read<Vec<Record>> {
        assert!((1..=20).contains(&arns.len()), "DescribeServiceDeployments takes 1 to 20 ARNs");
        let describe = |s: &Scene<'_>| {
            arns.iter()
                .filter_map(|arn| s.records(service_in(arn)).into_iter().find(|record| record.arn == *arn))
                .collect()
        };
        self.see("DescribeServiceDeployments", true, describe).await
    }

    async fn stopped_tasks(&self, cluster: &str, service: Option<&str>, token: Option<String>) -> Read<Page<String>> {
        let list = |s: &Scene<'_>| {
            // The name of a deleted service finds no tasks.
            let is_own = |task: &Task| {
                service.is_none_or(|service| {
                    task.group == Some(format!("service:{service}"))
                        && !s.living(Kind::EcsService, &format!("{cluster}/{service}")).is_empty()
                })
            };
            let arns: Vec<String> = s.stopped_tasks(cluster).into_iter().filter(is_own).map(|task| task.arn).collect();
            page_of(&arns, 100, token.as_deref())
        };
        self.see("ListTasks", true, list).await
    }

    async fn tasks(&self, cluster: &str, arns: &[String]) -> Read<Vec<Task>> {
        assert!((1..=100).contains(&arns.len()), "DescribeTasks takes 1 to 100 tasks");
        let describe = |s: &Scene<'_>| s.stopped_tasks(cluster).into_iter().filter(|t| arns.contains(&t.arn)).collect();
        self.see("DescribeTasks", true, describe).await
    }

    /// Every service runs on Fargate.
    async fn capacity_groups(&self, _: &[String]) -> Read<Vec<String>> {
        self.see("DescribeCapacityProviders", false, |_| Vec::new()).await
    }

    async fn revisions(&self, arns: &[String]) -> Read<Vec<Revision>> {
        assert!((1..=20).contains(&arns.len()), "DescribeServiceRevisions takes 1 to 20 ARNs");
        let revision = |s: &Scene<'_>, arn: &String| {
            let deploy = s.living(Kind::EcsService, service_in(arn)).iter().find(|each| each.revision_arn() == *arn)?;
            // In some variants ECS has not resolved the images.
            let images = if deploy.variant % 3 == 2 { Vec::new() } else { images(&deploy.task_definition()) };
            Some(Revision { arn: arn.clone(), definition: deploy.task_definition(), images })
        };
        self.see("DescribeServiceRevisions", true, |s| arns.iter().filter_map(|arn| revision(s, arn)).collect()).await
    }

    async fn task_definition(&self, arn: &str) -> Read<TaskDefinition> {
        let group = format!("/ecs/{}", last_part(arn).split(':').next().unwrap());
        let options = LogOptions { container: "app".into(), group, region: None, stream_prefix: Some("ecs".into()) };
        self.see("DescribeTaskDefinition", false, |_| TaskDefinition { images: images(arn), logs: vec![options] }).await
    }
}

/// `CLUSTER/SERVICE` in the ARN of a record or a revision.
fn service_in(arn: &str) -> &str {
    arn.split_once('/').unwrap().1.rsplit_once('/').unwrap().0
}

fn images(task_definition: &str) -> Vec<Image> {
    vec![Image { container: "app".into(), name: format!("example.com/{}", last_part(task_definition)), digest: None }]
}
