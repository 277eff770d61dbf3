//! Service-managed stack sets, whose failure tolerance holds unless every instance fails.

use async_trait::async_trait;
use deploywatch_core::kinds::stack_set::{self, CallAs, Instance, Pair, SetOperation, StackSet};
use deploywatch_core::{Kind, Override, State, Time, Verb};
use deploywatch_engine::{Page, Read};
use fastrand::Rng;
use serde_json::{Value, json};

use super::{Delete, Facts, History, Model, Selection, pick, sometimes_stop};
use crate::world::{Course, Deploy, Scene, View, account, page, page_of};

pub struct StackSets;

impl Model for StackSets {
    fn facts(&self) -> Facts {
        Facts {
            reason: "ResourceLogicalId:Vpc, ResourceType:AWS::EC2::VPC, ResourceStatusReason:VPC limit reached.",
            evidence: &[
                "DescribeStackSet",
                "ListStackSetOperations",
                "DescribeStackSetOperation",
                "ListStackSetOperationResults",
                "ListStackInstances",
            ],
            extras: &["ListStackSetAutoDeploymentTargets", "DescribeStackInstance"],
            history: History::Kept,
            selection: Selection::Grouped,
            delete: Delete::KeepsTarget,
            has_accounts: true,
            ..Facts::USUAL
        }
    }

    fn events(&self, deploy: &Deploy) -> Vec<(Time, Value)> {
        let (arn, id) = (deploy.arn("cloudformation", &format!("stackset/{}", deploy.set_id())), deploy.operation_id());
        let status = |at: Time| {
            let detail = json!({"stack-set-arn": arn, "stack-set-operation-id": id, "action": deploy.action(),
                "status-details": {"status": deploy.set_operation(at).status}});
            deploy.event(at, "aws.cloudformation", "CloudFormation StackSet Operation Status Change", &arn, &detail)
        };
        let (action, request) =
            (format!("{:?}StackInstances", deploy.verb), json!({"stackSetName": deploy.resource.name}));
        let asked = deploy.call("cloudformation", &action, request, json!({"operationId": id}));
        vec![asked, status(deploy.began), status(deploy.ended())]
    }

    fn vary(&self, deploy: &mut Deploy, last: Option<&Deploy>, rng: &mut Rng) {
        sometimes_stop(deploy, rng);
        deploy.untouched = untouched(deploy, last, rng);
    }

    fn omits_end_event(&self, deploy: &Deploy) -> bool {
        deploy.silent
    }
}

/// What earlier operations left, or for a new set an instance that none of its operations reaches.
fn untouched(deploy: &Deploy, last: Option<&Deploy>, rng: &mut Rng) -> Vec<Instance> {
    let Some(last) = last else {
        let status = pick(rng, &["PENDING", "SKIPPED_SUSPENDED_ACCOUNT", "INOPERABLE", "FAILED_IMPORT"]).into();
        let other = Instance {
            account: account(99),
            status,
            reason: None,
            last_operation: None,
            ..deploy.instance(0, deploy.began)
        };
        return rng.bool().then_some(other).into_iter().collect();
    };
    let touched: Vec<String> = (0..deploy.size).map(|index| account(deploy.first + index)).collect();
    last.instances(last.ended(), None).items.into_iter().filter(|other| !touched.contains(&other.account)).collect()
}

impl Deploy {
    pub fn set_id(&self) -> String {
        format!("{}:set-{}", self.resource.name, self.incarnation)
    }

    pub fn set_operation(&self, at: Time) -> SetOperation {
        let over = self.is_over(at);
        let status = match self.truth() {
            State::Cancelled if over => "STOPPED",
            State::Failed if over => "FAILED",
            _ if over => "SUCCEEDED",
            State::Cancelled if at >= self.after(50) => "STOPPING",
            _ if self.has_extra_phase() && at < self.after(20) => "QUEUED",
            _ => "RUNNING",
        };
        let has_counts = self.variant % 5 == 1 && status != "QUEUED";
        let has_succeeded = |index: &u32| self.instance(*index, at).status == "SUCCEEDED";
        SetOperation {
            retains_stacks: (self.verb == Verb::Delete).then_some(false),
            id: self.operation_id(),
            action: self.action().into(),
            status: status.into(),
            reason: None,
            created: self.began,
            ended: over.then(|| self.ended()),
            failed_count: Some(if over { self.failures.into() } else { 0 }),
            skipped_count: None,
            total_count: has_counts.then_some(self.size.into()),
            succeeded_count: has_counts.then(|| (0..self.size).filter(has_succeeded).count() as u64),
            // An operation on a few accounts names them, and one on many names their units.
            accounts: (0..self.size).filter(|_| self.size <= 10).map(|index| account(self.first + index)).collect(),
        }
    }

    /// The instance with this index among those that it touches.
    pub fn instance(&self, index: u32, at: Time) -> Instance {
        let (unit, region) = self.pairs[index as usize % self.pairs.len()].clone();
        let (ended, reason) = self.part(index);
        let status = if self.course == Course::Stopped && ended > self.after(50) && at >= self.after(50) {
            "CANCELLED"
        } else if at >= ended {
            if reason.is_some() { "FAILED" } else { "SUCCEEDED" }
        } else if self.has_extra_phase() && index > 0 && at < self.part(index - 1).0 {
            "PENDING"
        } else {
            "RUNNING"
        };
        Instance {
            account: account(self.first + index),
            region,
            status: status.into(),
            reason: reason.filter(|_| at >= ended),
            organizational_unit: Some(unit),
            last_operation: Some(self.operation_id()),
        }
    }

    /// In some variants, an instance has no row until it starts.
    pub fn results(&self, at: Time, token: Option<&str>) -> Page<Instance> {
        let mut results = page(self.size as usize, 100, token, |index| self.instance(index as u32, at));
        results.items.retain(|row| self.variant.is_multiple_of(3) || row.status != "PENDING");
        results
    }

    /// Every instance of the set, while this is its latest operation.
    pub fn instances(&self, at: Time, token: Option<&str>) -> Page<Instance> {
        let removed = self.verb == Verb::Delete && self.truth() == State::Succeeded && self.is_over(at);
        let own = if removed { 0 } else { self.size as usize };
        page(own + self.untouched.len(), 100, token, |index| match index.checked_sub(own) {
            Some(other) => self.untouched[other].clone(),
            None => self.instance(index as u32, at),
        })
    }
}

impl<'a> Scene<'a> {
    fn set(&self, set: &str) -> &'a [Deploy] {
        self.living(Kind::StackSet, set.split(':').next().unwrap_or(set))
    }

    fn set_deploy(&self, set: &str, id: &str) -> Option<&'a Deploy> {
        self.set(set).iter().find(|deploy| deploy.operation_id() == id)
    }

    /// The deploy that left the set's present instances.
    fn layout(&self, set: &str) -> Option<&'a Deploy> {
        self.set(set).last().filter(|last| last.verb != Verb::Delete || last.fails() || !last.is_over(self.at))
    }
}

#[async_trait]
impl stack_set::Api for View {
    async fn describe(&self, set: &str, by: CallAs) -> Read<Option<StackSet>> {
        let describe = |first: &Deploy| StackSet { id: first.set_id(), deleted: false, service_managed: true };
        self.see("DescribeStackSet", false, |s| s.set(set).first().filter(|_| by == CallAs::Own).map(describe)).await
    }

    async fn list(&self, by: CallAs, token: Option<String>) -> Read<Page<String>> {
        let all = |s: &Scene<'_>| {
            let sets = s.world.resources(s.place, Kind::StackSet).filter(|_| by == CallAs::Own);
            sets.map(|set| set.name.clone()).collect::<Vec<_>>()
        };
        self.see("ListStackSets", true, |s| page_of(&all(s), 100, token.as_deref())).await
    }

    async fn operations(&self, set: &str, _: CallAs, token: Option<String>) -> Read<Page<SetOperation>> {
        let all = |s: &Scene<'_>| s.set(set).iter().rev().map(|deploy| deploy.set_operation(s.at)).collect::<Vec<_>>();
        self.see("ListStackSetOperations", true, |s| page_of(&all(s), 100, token.as_deref())).await
    }

    async fn operation(&self, set: &str, _: CallAs, id: &str) -> Read<Option<SetOperation>> {
        let describe = |s: &Scene<'_>| s.set_deploy(set, id).map(|deploy| deploy.set_operation(s.at));
        let found = self.see("DescribeStackSetOperation", false, describe).await?;
        self.served(&stack_set::STACK_SET_OPERATION, found.iter().map(|operation| &operation.status));
        Ok(found)
    }

    async fn results(
        &self,
        set: &str,
        _: CallAs,
        id: &str,
        status: Option<&str>,
        token: Option<String>,
    ) -> Read<Page<Instance>> {
        let results = |s: &Scene<'_>| {
            let deploy = s.set_deploy(set, id)?;
            let Some(status) = status else { return Some(deploy.results(s.at, token.as_deref())) };
            let all = (0..deploy.size).map(|index| deploy.instance(index, s.at));
            Some(page_of(&all.filter(|row| row.status == status).collect::<Vec<_>>(), 100, token.as_deref()))
        };
        let page = self.see("ListStackSetOperationResults", true, results).await?.unwrap_or_default();
        self.served(&stack_set::STACK_SET_RESULT, page.items.iter().map(|row| &row.status));
        Ok(page)
    }

    async fn instances(&self, set: &str, _: CallAs, token: Option<String>) -> Read<Page<Instance>> {
        let instances = |s: &Scene<'_>| s.set(set).last().map(|deploy| deploy.instances(s.at, token.as_deref()));
        let page = self.see("ListStackInstances", true, instances).await?.unwrap_or_default();
        self.served(&stack_set::STACK_INSTANCE, page.items.iter().map(|row| &row.status));
        Ok(page)
    }

    async fn targets(&self, set: &str, _: CallAs, _: Option<String>) -> Read<Page<Pair>> {
        let pairs = |s: &Scene<'_>| s.layout(set).map(|deploy| deploy.pairs.clone()).unwrap_or_default();
        Ok(Page { items: self.see("ListStackSetAutoDeploymentTargets", true, pairs).await?, next: None })
    }

    async fn overrides(&self, _: &str, _: CallAs, _: &str, _: &str) -> Read<Vec<Override>> {
        self.see("DescribeStackInstance", false, |_| Vec::new()).await
    }
}
