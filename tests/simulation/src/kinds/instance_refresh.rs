//! Instance refreshes. A group exists from the moment of its first refresh.

use async_trait::async_trait;
use deploywatch_core::kinds::instance_refresh::{self, Activity, GroupInstance, Refresh};
use deploywatch_core::{Kind, Time, Verb};
use deploywatch_engine::{Page, Read};
use fastrand::Rng;
use serde_json::{Value, json};

use super::{Delete, Facts, History, Model, Selection, pick, sometimes_stop};
use crate::world::{Course, Deploy, Scene, View, page_of};

pub struct Refreshes;

impl Model for Refreshes {
    fn facts(&self) -> Facts {
        Facts {
            reason: "The image id does not exist. Launching EC2 instance failed.",
            evidence: &["DescribeInstanceRefreshes", "DescribeAutoScalingGroups"],
            extras: &["DescribeScalingActivities"],
            history: History::Kept,
            selection: Selection::ByTimeOrId,
            delete: Delete::KeepsTarget,
            ..Facts::USUAL
        }
    }

    fn events(&self, deploy: &Deploy) -> Vec<(Time, Value)> {
        let ending = match status(deploy, Time::MAX) {
            "Successful" => "Succeeded",
            "RollbackSuccessful" => "Rollback Succeeded",
            "RollbackFailed" => "Rollback Failed",
            other => other,
        };
        let detail = json!({"InstanceRefreshId": deploy.operation_id(), "AutoScalingGroupName": deploy.resource.name});
        let event = |(at, what): (Time, &str)| {
            deploy.event(at, "aws.autoscaling", &format!("EC2 Auto Scaling Instance Refresh {what}"), "", &detail)
        };
        let rollback = deploy.rolls_back().then(|| (deploy.after(70), "Rollback Started"));
        [(deploy.began, "Started"), (deploy.ended(), ending)].into_iter().chain(rollback).map(event).collect()
    }

    fn next_verb(&self, _: &[Deploy], _: &mut Rng) -> Option<Verb> {
        Some(Verb::Update)
    }

    fn vary(&self, deploy: &mut Deploy, _: Option<&Deploy>, rng: &mut Rng) {
        match deploy.fails() {
            true => deploy.course = pick(rng, &[Course::Plain, Course::NoRollback, Course::RollbackFails]),
            false => sometimes_stop(deploy, rng),
        }
    }

    fn omits_end_event(&self, deploy: &Deploy) -> bool {
        deploy.silent
    }

    fn is_healthy_after(&self, deploy: &Deploy) -> bool {
        status(deploy, Time::MAX) == "Successful"
    }
}

fn status(deploy: &Deploy, at: Time) -> &'static str {
    match (deploy.is_over(at), deploy.course) {
        (true, Course::Stopped) => "Cancelled",
        (true, _) if !deploy.fails() => "Successful",
        (true, Course::NoRollback) => "Failed",
        (true, Course::RollbackFails) => "RollbackFailed",
        (true, _) => "RollbackSuccessful",
        (false, Course::Stopped) if at >= deploy.after(70) => "Cancelling",
        _ if deploy.rolls_back() && at >= deploy.after(70) => "RollbackInProgress",
        _ if deploy.has_extra_phase() && at >= deploy.after(50) => "Baking",
        _ if deploy.has_extra_phase() && at < deploy.after(20) => "Pending",
        _ => "InProgress",
    }
}

fn refresh(deploy: &Deploy, at: Time) -> Refresh {
    let status = status(deploy, at);
    Refresh {
        launch_template: Some(format!("web:{}", deploy.serial)),
        id: deploy.operation_id(),
        status: status.into(),
        reason: (status == "Failed").then(|| "The group did not regain its capacity in time.".into()),
        started: (status != "Pending").then_some(deploy.began),
        ended: deploy.is_over(at).then(|| deploy.ended()),
        percent: Some(if matches!(status, "Baking" | "Successful") { 100 } else { 0 }),
        checkpoints: Vec::new(),
        ignores_protected: deploy.variant % 3 == 2,
        skips_matching: false,
        rollback_reason: status.starts_with("Rollback").then(|| "The refresh failed.".into()),
    }
}

#[async_trait]
impl instance_refresh::Api for View {
    async fn groups(&self, name: Option<&str>, token: Option<String>) -> Read<Page<String>> {
        let list = |s: &Scene<'_>| {
            let latest = s.all(Kind::InstanceRefresh, name).into_iter().filter_map(<[Deploy]>::last);
            page_of(&latest.map(|deploy| deploy.resource.name.clone()).collect::<Vec<_>>(), 100, token.as_deref())
        };
        self.see("DescribeAutoScalingGroups", true, list).await
    }

    async fn refreshes(&self, group: &str, token: Option<String>) -> Read<Page<Refresh>> {
        let list = |s: &Scene<'_>| {
            let refreshes = s.living(Kind::InstanceRefresh, group).iter().rev().map(|deploy| refresh(deploy, s.at));
            page_of(&refreshes.collect::<Vec<_>>(), 100, token.as_deref())
        };
        let page = self.see("DescribeInstanceRefreshes", true, list).await?;
        self.served(&instance_refresh::REFRESH, page.items.iter().map(|refresh| &refresh.status));
        Ok(page)
    }

    /// One of the two instances is protected, so a refresh that ignores such instances still replaces the other.
    async fn instances(&self, _: &str) -> Read<Vec<GroupInstance>> {
        let instance = |is_protected| GroupInstance { is_protected, is_current: !is_protected };
        self.see("DescribeAutoScalingGroups", true, |_| vec![instance(true), instance(false)]).await
    }

    async fn activities(&self, group: &str, statuses: &[&str], from: Time, to: Option<Time>) -> Read<Vec<Activity>> {
        let list = |s: &Scene<'_>| {
            let is_wanted =
                |deploy: &&Deploy| statuses.contains(if deploy.fails() { &"Failed" } else { &"Successful" });
            let wanted = s.living(Kind::InstanceRefresh, group).iter().rev().filter(is_wanted);
            let launches = wanted.map(|deploy| Activity { started: deploy.after(30), message: deploy.reason.clone() });
            launches.filter(|each| (from..=to.unwrap_or(Time::MAX).min(s.at)).contains(&each.started)).collect()
        };
        self.see("DescribeScalingActivities", true, list).await
    }
}
