//! CodeDeploy deployments. A deploy that rolls back is two deployments in AWS, and ends with the second.

use std::collections::BTreeSet;

use async_trait::async_trait;
use deploywatch_core::kinds::codedeploy::{self, Deployment, DeploymentTarget, Group, Overview};
use deploywatch_core::{Kind, Place, Time, Verb};
use deploywatch_engine::{Page, Read};
use fastrand::Rng;
use serde_json::{Value, json};

use super::{Delete, Facts, History, Model, Selection, pick, sometimes_stop};
use crate::world::{Children, Course, Deploy, Scene, View, page_of};

/// What the id of a rollback has after the id of the deployment that it rolls back.
const ROLLBACK_SUFFIX: &str = "-back";

pub struct Deployments;

impl Model for Deployments {
    fn facts(&self) -> Facts {
        Facts {
            reason: "Script at specified location failed with exit code 1",
            evidence: &["GetDeployment"],
            extras: &["BatchGetDeployments", "ListDeployments", "ListDeploymentTargets", "BatchGetDeploymentTargets"],
            history: History::Kept,
            selection: Selection::ByToken,
            delete: Delete::KeepsTarget,
            ..Facts::USUAL
        }
    }

    /// The rollback's own events are left out, because the oracle knows it only as a part of its deploy.
    fn events(&self, deploy: &Deploy) -> Vec<(Time, Value)> {
        let ending = match status(deploy, Time::MAX) {
            "Succeeded" => "SUCCESS",
            "Failed" => "FAILURE",
            _ => "STOP",
        };
        let event = |(at, state): (Time, &str)| {
            let detail = json!({"deploymentId": deploy.resource.name, "state": state});
            deploy.event(at, "aws.codedeploy", "CodeDeploy Deployment State-change Notification", "", &detail)
        };
        let ready = waits_for_traffic(deploy).then(|| (deploy.after(30), "READY"));
        [(deploy.began, "START"), (completed(deploy), ending)].into_iter().chain(ready).map(event).collect()
    }

    fn name(&self, _: &Place, short: &str) -> String {
        format!("d-{short}")
    }

    fn next_verb(&self, history: &[Deploy], _: &mut Rng) -> Option<Verb> {
        history.is_empty().then_some(Verb::Update)
    }

    fn vary(&self, deploy: &mut Deploy, _: Option<&Deploy>, rng: &mut Rng) {
        match deploy.fails() {
            true => {
                deploy.course =
                    pick(rng, &[Course::Plain, Course::NoRollback, Course::NoRollback, Course::RollbackFails])
            }
            false => sometimes_stop(deploy, rng),
        }
        if deploy.course == Course::Plain && rng.u8(..3) == 0 {
            deploy.children = Children::FollowOn;
        }
    }

    fn can_fail_partly(&self, deploy: &Deploy) -> bool {
        !deploy.rolls_back()
    }

    fn omits_end_event(&self, deploy: &Deploy) -> bool {
        deploy.silent
    }
}

fn waits_for_traffic(deploy: &Deploy) -> bool {
    deploy.variant % 7 == 3 && !deploy.fails()
}

/// When the first deployment ends.
fn completed(deploy: &Deploy) -> Time {
    if deploy.rolls_back() { deploy.after(60) } else { deploy.ended() }
}

/// In some variants, CodeDeploy forgives the failed targets if any other has succeeded.
fn status(deploy: &Deploy, at: Time) -> &'static str {
    let is_forgiven = !deploy.rolls_back() && deploy.failures < deploy.size && deploy.has_extra_phase();
    match (at >= completed(deploy), deploy.course) {
        (true, Course::Stopped) => "Stopped",
        (true, _) if deploy.fails() && !is_forgiven => "Failed",
        (true, _) => "Succeeded",
        _ if waits_for_traffic(deploy) && (deploy.after(30)..deploy.after(50)).contains(&at) => "Ready",
        _ if !deploy.has_extra_phase() => "InProgress",
        _ if at < deploy.after(10) => "Created",
        _ if at < deploy.after(20) => "Queued",
        _ if at < deploy.after(50) => "InProgress",
        _ => "Baking",
    }
}

fn deployment(whole: &Deploy, at: Time) -> Deployment {
    let deploy = &whole.own();
    let follow_ons = whole.child_deploys().into_iter().filter(|child| child.began <= at);
    let (status, size, failed) = (status(deploy, at), u64::from(deploy.size), u64::from(deploy.failures));
    let overview = match status {
        "Succeeded" | "Failed" => Overview { succeeded: size - failed, failed, ..Overview::default() },
        "Stopped" => Overview { skipped: size, ..Overview::default() },
        _ => Overview { running: size, ..Overview::default() },
    };
    let id = &deploy.resource.name;
    Deployment {
        id: id.clone(),
        revision: Some(format!("s3://builds/app-{}.zip", deploy.serial)),
        previous_revision: Some("s3://builds/app-0.zip".into()),
        group: Group { application: "shop".into(), name: deploy.subject.1.clone() },
        status: status.into(),
        error_code: (status == "Failed").then(|| "HEALTH_CONSTRAINTS".into()),
        error_message: (status == "Failed").then(|| "Too many individual instances failed deployment.".into()),
        created: deploy.began,
        completed: Some(completed(deploy)).filter(|completed| *completed <= at),
        overview: (at >= deploy.after(20)).then_some(overview),
        platform: Some("Server".into()),
        rollback_events: deploy.rolls_back().then(|| "DEPLOYMENT_FAILURE".into()).into_iter().collect(),
        follow_ons: follow_ons.map(|child| child.resource.name).collect(),
        rolled_back_by: rollback(deploy, at).map(|rollback| rollback.id),
        ..Deployment::default()
    }
}

/// It begins a moment after the first deployment has failed.
fn rollback(deploy: &Deploy, at: Time) -> Option<Deployment> {
    let status = match (deploy.is_over(at), deploy.course) {
        (false, _) => "InProgress",
        (true, Course::RollbackFails) => "Failed",
        (true, _) => "Succeeded",
    };
    (deploy.rolls_back() && at >= deploy.after(65)).then(|| Deployment {
        id: format!("{}{ROLLBACK_SUFFIX}", deploy.resource.name),
        group: Group { application: "shop".into(), name: deploy.subject.1.clone() },
        status: status.into(),
        created: deploy.after(65),
        completed: deploy.is_over(at).then(|| deploy.ended()),
        overview: Some(Overview::default()),
        rolls_back: Some(deploy.resource.name.clone()),
        ..Deployment::default()
    })
}

impl Scene<'_> {
    fn deployment(&self, id: &str) -> Option<Deployment> {
        match id.strip_suffix(ROLLBACK_SUFFIX) {
            Some(first) => rollback(self.living(Kind::CodeDeploy, first).last()?, self.at),
            None => Some(deployment(self.living(Kind::CodeDeploy, id).last()?, self.at)),
        }
    }

    fn failed_targets(&self, id: &str) -> Vec<DeploymentTarget> {
        let ended =
            self.living(Kind::CodeDeploy, id).iter().map(Deploy::own).filter(|deploy| completed(deploy) <= self.at);
        let target = |deploy: &Deploy, index: u32| DeploymentTarget {
            id: format!("i-{index:017}"),
            event: Some("ValidateService".into()),
            code: Some("ScriptFailed".into()),
            script: Some("smoke.sh".into()),
            message: Some(deploy.reason.clone()),
            at: Some(completed(deploy)),
        };
        ended.flat_map(|deploy| (0..deploy.failures).map(move |index| target(&deploy, index))).collect()
    }
}

#[async_trait]
impl codedeploy::Api for View {
    async fn deployment(&self, id: &str) -> Read<Option<Deployment>> {
        let found = self.see("GetDeployment", true, |s| s.deployment(id)).await?;
        self.served(&codedeploy::DEPLOYMENT, found.iter().map(|deployment| &deployment.status));
        Ok(found)
    }

    async fn deployments(&self, ids: &[String]) -> Read<Vec<Deployment>> {
        assert!((1..=25).contains(&ids.len()), "BatchGetDeployments takes 1 to 25 ids");
        self.see("BatchGetDeployments", true, |s| ids.iter().filter_map(|id| s.deployment(id)).collect()).await
    }

    async fn ids(&self, group: Option<&Group>, from: Option<Time>, token: Option<String>) -> Read<Page<String>> {
        let list = |s: &Scene<'_>| {
            let deploys = s.all(Kind::CodeDeploy, None).into_iter().flatten();
            // As with the events, the listing for discovery leaves the rollbacks out.
            let both = |deploy| [Some(deployment(deploy, s.at)), group.and(rollback(&Deploy::own(deploy), s.at))];
            let is_listed =
                |each: &Deployment| group.is_none_or(|own| *own == each.group) && Some(each.created) >= from;
            let ids: Vec<String> = deploys.flat_map(both).flatten().filter(is_listed).map(|each| each.id).collect();
            page_of(&ids, 100, token.as_deref())
        };
        self.see("ListDeployments", true, list).await
    }

    async fn applications(&self, _: Option<String>) -> Read<Page<String>> {
        self.see("ListApplications", false, |_| Page { items: vec!["shop".into()], next: None }).await
    }

    /// A group has the name of what it deploys, which for an ECS service is `CLUSTER/SERVICE`.
    async fn group_names(&self, _: &str, token: Option<String>) -> Read<Page<String>> {
        let list = |s: &Scene<'_>| {
            let deploys = s.all(Kind::CodeDeploy, None).into_iter().flatten();
            let names: BTreeSet<String> = deploys.map(|deploy| deploy.subject.1.clone()).collect();
            page_of(&Vec::from_iter(names), 100, token.as_deref())
        };
        self.see("ListDeploymentGroups", false, list).await
    }

    async fn ecs_services(&self, application: &str, groups: &[String]) -> Read<Vec<(Group, String)>> {
        assert!((1..=100).contains(&groups.len()), "BatchGetDeploymentGroups takes 1 to 100 names");
        let with_service =
            |name: &String| (Group { application: application.into(), name: name.clone() }, name.clone());
        let get = |_: &Scene<'_>| groups.iter().filter(|name| name.contains('/')).map(with_service).collect();
        self.see("BatchGetDeploymentGroups", false, get).await
    }

    /// The world names only the targets that have failed.
    async fn target_ids(&self, deployment: &str, status: &str) -> Read<Vec<String>> {
        let wanted = |s: &Scene<'_>| s.failed_targets(deployment).into_iter().filter(|_| status == "Failed");
        let list = |s: &Scene<'_>| wanted(s).map(|target| target.id).collect();
        self.see("ListDeploymentTargets", true, list).await
    }

    async fn targets(&self, deployment: &str, ids: &[String]) -> Read<Vec<DeploymentTarget>> {
        assert!((1..=25).contains(&ids.len()), "BatchGetDeploymentTargets takes 1 to 25 ids");
        let get = |s: &Scene<'_>| s.failed_targets(deployment).into_iter().filter(|t| ids.contains(&t.id)).collect();
        self.see("BatchGetDeploymentTargets", true, get).await
    }
}
