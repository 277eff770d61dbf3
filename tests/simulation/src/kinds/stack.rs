//! Stacks, the stacks nested in them, and the stacks behind packs.

use std::collections::BTreeMap;

use async_trait::async_trait;
use deploywatch_core::kinds::control_tower::CONTROL_TYPE;
use deploywatch_core::kinds::ecs_service::SERVICE_TYPE;
use deploywatch_core::kinds::provisioned_product::PRODUCT_TYPE;
use deploywatch_core::kinds::stack::{self, STACK_RESOURCE, Stack, StackEvent, StackResource};
use deploywatch_core::kinds::{Annotation, Hook, Target};
use deploywatch_core::{Cause, Kind, State, Time, Verb};
use deploywatch_engine::{Page, Read};
use fastrand::Rng;
use serde_json::{Value, json};

use super::control_tower::{CONTROL, unit_arn};
use super::{Delete, Facts, History, Model, Selection, pick};
use crate::world::{Children, Course, Deploy, Scene, View, page_of};

pub struct Stacks;

impl Model for Stacks {
    fn facts(&self) -> Facts {
        Facts {
            reason: "invoices already exists",
            evidence: &["DescribeStacks", "DescribeStackEvents", "ListStacks"],
            extras: &["ListStackResources", "DescribeEvents", "GetHookResult", "DescribeStackResource"],
            history: History::InStackLog,
            selection: Selection::ByTimeOrId,
            delete: Delete::RemovesTarget,
            ..Facts::USUAL
        }
    }

    fn events(&self, deploy: &Deploy) -> Vec<(Time, Value)> {
        (0..=deploy.depth).flat_map(|level| deploy.stack_status_events(&deploy.stack_id(level), level)).collect()
    }

    fn next_verb(&self, history: &[Deploy], rng: &mut Rng) -> Option<Verb> {
        use Verb::{Create, Delete, Import, Update};
        let Some(last) = history.last() else { return Some(Create) };
        let choices: &[Verb] = if last.removes() || last.course == Course::NotExecuted {
            &[Create]
        } else if is_usable(&final_status(last)) {
            &[Update, Update, Import, Delete, Delete]
        } else {
            // A stack whose create, delete or rollback failed can only be deleted.
            &[Delete]
        };
        Some(pick(rng, choices))
    }

    fn vary(&self, deploy: &mut Deploy, last: Option<&Deploy>, rng: &mut Rng) {
        use Course::{NoRollback, NotExecuted, Plain, RollbackFails, Stopped};
        deploy.course = match (deploy.verb, deploy.fails()) {
            (Verb::Create, false) if last.is_none_or(Deploy::removes) => pick(rng, &[Plain, Plain, NotExecuted]),
            (Verb::Create, true) => pick(rng, &[Plain, Plain, NoRollback, RollbackFails]),
            (Verb::Update, true) => pick(rng, &[Plain, Plain, NoRollback, RollbackFails, Stopped]),
            (Verb::Import, true) => pick(rng, &[Plain, RollbackFails]),
            (Verb::Delete, true) => {
                let before = last.map(final_status).unwrap_or_default();
                USABLE.into_iter().find(|status| *status == before && rng.u8(..4) > 0).map_or(Plain, Course::Refused)
            }
            _ => Plain,
        };
        // AWS shows only the latest operation's mode, so a stack keeps one mode.
        deploy.express = last.map_or(rng.u8(..4) == 0, |last| last.express);
        if deploy.course == Plain && matches!(deploy.verb, Verb::Create | Verb::Update) && rng.u8(..3) == 0 {
            let late = if deploy.express { Children::Services(rng.u32(1..=3)) } else { Children::StackSet };
            deploy.children = pick(rng, &[late, late, Children::StackSet]);
        }
        let has_services = deploy.verb == Verb::Create && deploy.course == Plain && !deploy.express;
        deploy.services = if has_services && deploy.children == Children::None { rng.u32(..3) } else { 0 };
    }

    fn omits_end_event(&self, deploy: &Deploy) -> bool {
        deploy.silent
    }

    fn is_healthy_after(&self, deploy: &Deploy) -> bool {
        !deploy.fails() || (is_usable(&final_status(deploy)) && !deploy.fails_in_child())
    }
}

/// The stack's status once this deploy has ended.
fn final_status(deploy: &Deploy) -> String {
    deploy.stack_events(0).pop().unwrap().status
}

/// A stack with this many resources has the long logical ids of the CDK, and its rollback logs each resource.
const LARGE: u32 = 400;

const INITIATED: &str = "Resource creation Initiated";

const USABLE: [&str; 5] =
    ["CREATE_COMPLETE", "UPDATE_COMPLETE", "IMPORT_COMPLETE", "UPDATE_ROLLBACK_COMPLETE", "IMPORT_ROLLBACK_COMPLETE"];

/// Whether a stack in this status runs a good version.
fn is_usable(status: &str) -> bool {
    USABLE.contains(&status)
}

impl Deploy {
    /// The id of its stack, or of the one so many levels down. Each deploy has nested stacks of its own.
    pub fn stack_id(&self, level: u32) -> String {
        let name = &self.resource.name;
        match level {
            0 => self.arn("cloudformation", &format!("stack/{name}/{}", self.incarnation)),
            _ => self.arn("cloudformation", &format!("stack/{name}-Inner{level}/{}", self.serial)),
        }
    }

    /// The short name of one of the stack's services, and its type and physical id.
    fn service(&self, index: u32) -> (String, (String, String)) {
        let stack = &self.resource.name;
        let (name, resource_type, id) = match self.service_kind {
            Kind::ProvisionedProduct => (format!("{stack}-{index}"), PRODUCT_TYPE, format!("pp-ofastack{index:05}")),
            Kind::ControlTower => (format!("{stack}-{index}"), CONTROL_TYPE, format!("{}|{CONTROL}", unit_arn())),
            _ => (format!("{stack}/web{index}"), SERVICE_TYPE, self.arn("ecs", &format!("service/{stack}/web{index}"))),
        };
        (name, (resource_type.into(), id))
    }

    /// What happens to the stack's ECS services, in the order of time. A rollback deletes them, and their cluster.
    pub fn service_deploys(&self) -> Vec<Self> {
        let of = |index: u32| {
            let (name, subject) = self.service(index);
            let service = Self { subject, ..Self::at(&self.resource.place, self.service_kind, &name) };
            let between = |from: u32, to: u32| (self.after(from), self.after(to).since(self.after(from)));
            let ((began, lasts), failures) = (between(6, 59), self.failures.min(1));
            let course = if self.fails() { Course::NoRollback } else { Course::Plain };
            let create = Self { began, lasts, failures, course, silent: true, ..service };
            let (began, lasts) = between(66, 70);
            let delete = (self.fails() && self.service_kind != Kind::ControlTower).then(|| Self {
                began,
                lasts,
                ..create.then(Verb::Delete)
            });
            [create].into_iter().chain(delete)
        };
        (0..self.services).flat_map(of).collect()
    }

    /// The events of the stack's ECS services: when, of which service, its status and its reason.
    fn service_events(&self) -> Vec<(Time, u32, &'static str, Option<&'static str>)> {
        let of = |index: u32| {
            let failure =
                if index == 0 { "ECS Deployment Circuit Breaker was triggered" } else { "Resource creation cancelled" };
            let mut steps = vec![(5, "CREATE_IN_PROGRESS", None), (6, "CREATE_IN_PROGRESS", Some(INITIATED))];
            match self.fails() {
                true => steps.extend([
                    (60, "CREATE_FAILED", Some(failure)),
                    (66, "DELETE_IN_PROGRESS", None),
                    (75, "DELETE_COMPLETE", None),
                ]),
                false => steps.push((60, "CREATE_COMPLETE", None)),
            }
            steps.into_iter().map(move |(moment, status, reason)| (self.after(moment), index, status, reason))
        };
        (0..self.services).flat_map(of).collect()
    }

    pub fn backing_stack(&self) -> String {
        let name = format!("awsconfigconforms-{}-conformance-pack-{}", self.resource.name, self.incarnation);
        self.arn("cloudformation", &format!("stack/{name}/{}", self.serial))
    }

    /// The EventBridge events for the stack's own changes of status, at one level of nesting.
    pub(super) fn stack_status_events(&self, id: &str, level: u32) -> Vec<(Time, Value)> {
        let announce = |event: StackEvent| {
            let detail =
                json!({"stack-id": id, "status-details": {"status": event.status, "status-reason": event.reason}});
            self.event(event.at, "aws.cloudformation", "CloudFormation Stack Status Change", id, &detail)
        };
        self.stack_events(level).into_iter().filter(|event| event.resource.is_none()).map(announce).collect()
    }

    /// Its databases, or the resources that begin its children, which are in its innermost stack, or else the nested stack that leads there.
    /// Each has its name, its type, its id, and the percentages of the deploy between which it is created.
    fn resources_with_children(&self, level: u32) -> Vec<(String, &'static str, String, (u32, u32))> {
        let end = if self.children == Children::StackSet || self.databases > 0 { 75 } else { 30 };
        if (self.children != Children::None || self.databases > 0) && level < self.depth {
            return vec![(format!("Inner{}", self.serial), stack::STACK_TYPE, self.stack_id(level + 1), (1, end + 15))];
        } else if self.databases > 0 {
            let after = |count: u32| 5 + (end - 5) * count / self.databases;
            let database =
                |n: u32| (format!("Database{n}"), "AWS::RDS::DBInstance", format!("db-{n}"), (after(n - 1), after(n)));
            return (1..=self.databases).map(database).collect();
        }
        // The world numbers a deploy's children right after the deploy.
        let resource = |(incarnation, child): (u64, Self)| {
            let (name, child) = (format!("Child{incarnation}"), Self { incarnation, ..child });
            match child.resource.kind {
                Kind::StackSet => (name, "AWS::CloudFormation::StackSet", child.set_id(), (10, end)),
                _ => (name, SERVICE_TYPE, child.service_arn(), (10, end)),
            }
        };
        (self.serial + 1..).zip(self.child_deploys()).map(resource).collect()
    }

    /// All its events at one level of nesting, oldest first.
    pub fn stack_events(&self, level: u32) -> Vec<StackEvent> {
        let mut events = self.own().events_without_services(level);
        for (name, resource_type, id, (from, to)) in self.resources_with_children(level) {
            for (at, status) in [(self.after(from), "CREATE_IN_PROGRESS"), (self.after(to), "CREATE_COMPLETE")] {
                let event = StackEvent {
                    id: format!("{}-{level}-child-{}", self.serial, events.len()),
                    at,
                    status: status.into(),
                    resource: Some(name.clone()),
                    physical_id: Some(id.clone()),
                    resource_type: Some(resource_type.into()),
                    reason: None,
                    ..events[0].clone()
                };
                events.insert(events.partition_point(|earlier| earlier.at <= at), event);
            }
        }
        for (at, index, status, reason) in self.service_events().into_iter().filter(|_| level == 0) {
            // A create's first event has no physical id yet.
            let has_id = status != "CREATE_IN_PROGRESS" || reason.is_some();
            let (name, (_, (resource_type, id))) = (format!("Web{index}"), self.service(index));
            let event = StackEvent {
                id: format!("{}-{name}-{}", self.serial, events.len()),
                at,
                status: status.into(),
                resource: Some(name),
                physical_id: has_id.then_some(id),
                resource_type: Some(resource_type),
                reason: reason.map(Into::into),
                ..events[0].clone()
            };
            events.insert(events.partition_point(|earlier| earlier.at <= at), event);
        }
        events
    }

    fn part_name(&self, index: u32) -> String {
        let suffix = "OfARestApiWithManyResourcesAndMethodsInANestedConstructInvokePermission9A1B2C3D";
        format!("Part{index}{}", if self.size >= LARGE { suffix } else { "" })
    }

    fn events_without_services(&self, level: u32) -> Vec<StackEvent> {
        let verb = match self.verb {
            _ if level > 0 => "CREATE",
            Verb::Import => "IMPORT",
            _ => self.action(),
        };
        let mut events = Vec::new();
        let mut add = |at: Time, resource: Option<&str>, status: &str, reason: Option<&str>| {
            events.push(StackEvent {
                id: format!("{}-{level}-{}", self.serial, events.len()),
                at,
                status: status.into(),
                resource: resource.map(Into::into),
                physical_id: resource
                    .map(|name| if name == "Inner" { self.stack_id(level + 1) } else { name.to_lowercase() }),
                resource_type: resource
                    .map(|name| if name == "Inner" { "AWS::CloudFormation::Stack" } else { "AWS::SQS::Queue" }.into()),
                reason: reason.map(Into::into),
                operation_id: Some(self.operation_id()),
                property: None,
                token: Some(format!("token-{}", self.serial)),
                hook: (resource == Some("Guarded")).then(|| Hook {
                    name: "Corp::Guard".into(),
                    status: "HOOK_COMPLETE_FAILED".into(),
                    message: Some(self.reason.clone()),
                    only_warns: false,
                    invocation_id: Some(format!("hook-{}", self.serial)),
                }),
            });
        };
        let [running, complete, failed] = ["IN_PROGRESS", "COMPLETE", "FAILED"].map(|phase| format!("{verb}_{phase}"));
        if self.course == Course::NotExecuted {
            add(self.began, None, "REVIEW_IN_PROGRESS", Some("User Initiated"));
            return events;
        }
        add(self.after(level.min(5)), None, &running, Some("User Initiated"));
        if let Course::Refused(status) = self.course {
            add(
                self.ended(),
                None,
                status,
                Some("Delete canceled. Cannot delete export queue as it is in use by shop."),
            );
            return events;
        }
        if self.variant > 0 {
            let fitting = STACK_RESOURCE.statuses.iter().filter(|status| self.fails() || status.state != State::Failed);
            add(self.after(8), Some("Other"), fitting.cycle().nth(self.variant as usize).unwrap().name, None);
        }
        let cleans_up = verb == "UPDATE" && self.has_extra_phase();
        for index in 0..self.size.saturating_sub(self.failures) {
            let (name, step) = (self.part_name(index), 30 * index / self.size);
            add(self.after(10 + step), Some(&name), &running, None);
            add(self.after(10 + 30 * (index + 1) / self.size), Some(&name), &complete, None);
        }
        if !self.fails() {
            if cleans_up {
                add(self.after(80), None, "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS", None);
            }
            add(self.ended(), None, &complete, None);
            return events;
        }
        let failure = self.after(60 - level.min(15));
        match self.resource.kind {
            Kind::Stack if level < self.depth => {
                add(failure, Some("Inner"), &failed, Some("Embedded stack was not successfully created"))
            }
            _ if self.course == Course::Stopped || (level == 0 && self.services > 0) => {}
            _ if self.hooked => add(failure, Some("Guarded"), &running, None),
            _ => add(failure, Some("Queue"), &failed, Some(&self.reason)),
        }
        add(failure, Some("Archive"), &failed, Some("Resource creation cancelled"));
        let summary =
            Some(if self.course == Course::Stopped { "User Initiated" } else { "The following resource(s) failed" });
        match self.verb {
            _ if level > 0 => {
                add(failure, None, &failed, summary);
                add(self.after(70), None, "DELETE_IN_PROGRESS", Some("User Initiated"));
                add(self.after(90), None, "DELETE_COMPLETE", None);
            }
            Verb::Delete => add(self.ended(), None, &failed, summary),
            _ if self.course == Course::NoRollback => add(self.ended(), None, &failed, summary),
            _ => {
                let prefix = if verb == "CREATE" { "ROLLBACK".into() } else { format!("{verb}_ROLLBACK") };
                add(self.after(65), None, &format!("{prefix}_IN_PROGRESS"), summary);
                for index in (0..self.size - self.failures).filter(|_| self.size >= LARGE) {
                    add(self.after(66), Some(&self.part_name(index)), &running, None);
                    add(self.after(66), Some(&self.part_name(index)), &complete, None);
                }
                if cleans_up {
                    add(self.after(80), None, "UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS", None);
                }
                let ending = if self.course == Course::RollbackFails { "FAILED" } else { "COMPLETE" };
                add(self.ended(), None, &format!("{prefix}_{ending}"), None);
            }
        }
        events
    }
}

/// One stack, as it is at the moment of a read.
pub struct Found {
    pub id: String,
    pub root: Option<String>,
    pub tags: BTreeMap<String, String>,
    pub express: bool,
    /// Oldest first.
    pub events: Vec<StackEvent>,
}

impl Found {
    pub fn new(id: String, deploys: &[Deploy], level: u32, at: Time) -> Option<Self> {
        let events: Vec<StackEvent> =
            deploys.iter().flat_map(|d| d.stack_events(level)).filter(|event| event.at <= at).collect();
        let root = deploys.first().filter(|_| level > 0).map(|deploy| deploy.stack_id(0));
        let tags = deploys.last().map(|deploy| deploy.tags.clone()).unwrap_or_default();
        let express = deploys.last().is_some_and(|deploy| deploy.express);
        (!events.is_empty()).then_some(Self { id, root, tags, express, events })
    }

    pub fn describe(&self) -> Stack {
        let own = || self.events.iter().filter(|event| event.resource.is_none());
        let began = |status: &str| own().rfind(|event| event.status == status).map(|event| event.at);
        let last = own().next_back().unwrap();
        let deployed = own().rfind(|event| matches!(event.status.as_str(), "CREATE_COMPLETE" | "UPDATE_COMPLETE"));
        Stack {
            id: self.id.clone(),
            status: last.status.clone(),
            reason: last.reason.clone(),
            created: self.events[0].at,
            updated: began("UPDATE_IN_PROGRESS")
                .max(began("IMPORT_IN_PROGRESS"))
                .max(began("REVIEW_IN_PROGRESS").and(began("CREATE_IN_PROGRESS"))),
            deleted: began("DELETE_IN_PROGRESS"),
            root: self.root.clone(),
            outputs: deployed.iter().map(|event| ("Release".into(), event.operation_id.clone().unwrap())).collect(),
            tags: self.tags.clone(),
            express: self.express,
        }
    }
}

impl Scene<'_> {
    fn stack(&self, stack: &str) -> Option<Found> {
        let Target { name, identity, .. } = Target::parse(Kind::Stack, stack).ok()?;
        let Some(id) = identity else {
            let living = self.living(Kind::Stack, &name);
            return Found::new(living.first()?.stack_id(0), living, 0, self.at);
        };
        let nested =
            name.rsplit_once("-Inner").and_then(|(root, level)| Some((Kind::Stack, root, level.parse().ok()?)));
        let backing = name.strip_prefix("awsconfigconforms-").and_then(|rest| rest.rsplit_once("-conformance-pack-"));
        let (kind, owner, level) =
            nested.or(backing.map(|(pack, _)| (Kind::Pack, pack, 0))).unwrap_or((Kind::Stack, &name, 0));
        let owns =
            |deploy: &&Deploy| id == if kind == Kind::Pack { deploy.backing_stack() } else { deploy.stack_id(level) };
        let deploys: Vec<Deploy> =
            self.world.history(&self.resource(kind, owner), self.at).iter().filter(owns).cloned().collect();
        Found::new(id, &deploys, level, self.at)
    }

    /// A page of the stacks whose status is wanted, nested ones included.
    fn listing(
        &self,
        is_wanted: impl Fn(&str) -> bool,
        token: Option<String>,
        show: fn(Stack) -> Stack,
    ) -> Page<Stack> {
        let histories = self.world.resources(self.place, Kind::Stack).map(|each| self.world.history(each, self.at));
        let ids = |deploy: &Deploy| {
            let levels = u32::from(deploy.serial != deploy.incarnation)..=deploy.depth;
            levels.map(|level| deploy.stack_id(level)).collect::<Vec<_>>()
        };
        let stacks = histories.flatten().flat_map(ids).filter_map(|id| Some(show(self.stack(&id)?.describe())));
        page_of(&stacks.filter(|stack| is_wanted(&stack.status)).collect::<Vec<_>>(), 100, token.as_deref())
    }
}

fn without_tags(stack: Stack) -> Stack {
    Stack { tags: BTreeMap::new(), ..stack }
}

#[async_trait]
impl stack::Api for View {
    async fn describe(&self, stack: &str) -> Read<Option<Stack>> {
        self.see("DescribeStacks", true, |s| s.stack(stack).map(|found| found.describe())).await
    }

    async fn events(&self, stack: &str, token: Option<String>) -> Read<Option<(String, Page<StackEvent>)>> {
        let events = |Found { id, mut events, .. }| {
            // The token counts from the oldest, so that new events do not shift the pages.
            events.truncate(token.map_or(usize::MAX, |token| token.parse().unwrap()));
            let older = events.len().saturating_sub(100);
            (id, Page { items: events.drain(older..).rev().collect(), next: (older > 0).then(|| older.to_string()) })
        };
        let found = self.see("DescribeStackEvents", true, |s| s.stack(stack).map(events)).await?;
        for event in found.iter().flat_map(|(_, page)| &page.items) {
            let vocabulary = if event.resource.is_none() { &stack::STACK } else { &stack::STACK_RESOURCE };
            self.served(vocabulary, [&event.status]);
        }
        Ok(found)
    }

    async fn list(&self, filter: stack::StatusFilter, token: Option<String>) -> Read<Page<Stack>> {
        self.see("ListStacks", true, |s| s.listing(|status| filter.admits(status), token, without_tags)).await
    }

    async fn describe_all(&self, token: Option<String>) -> Read<Page<Stack>> {
        self.see("DescribeStacks", true, |s| s.listing(|status| status != "DELETE_COMPLETE", token, |stack| stack))
            .await
    }

    async fn resources(&self, stack: &str, token: Option<String>) -> Read<Page<StackResource>> {
        let resource = |event: StackEvent| {
            let (name, resource_type) = event.resource.zip(event.resource_type)?;
            let (physical_id, status, updated) = (event.physical_id, event.status, event.at);
            Some((name.clone(), StackResource { name, resource_type, physical_id, status, updated }))
        };
        let list = |s: &Scene<'_>| {
            let events = s.stack(stack).into_iter().flat_map(|found| found.events);
            let latest: BTreeMap<String, StackResource> = events.filter_map(resource).collect();
            page_of(&Vec::from_iter(latest.into_values()), 100, token.as_deref())
        };
        self.see("ListStackResources", true, list).await
    }

    async fn validation_failures(&self, _: &str, _: &str) -> Read<Vec<Cause>> {
        self.see("DescribeEvents", true, |_| Vec::new()).await
    }

    async fn hook_annotations(&self, _: &str) -> Read<Vec<Annotation>> {
        let rule = |name: &str, status: &str| Annotation {
            name: name.into(),
            status: status.into(),
            message: Some(format!("the check of {name} has {}", status.to_lowercase())),
            remediation: None,
        };
        self.see("GetHookResult", false, |_| vec![rule("Tags", "PASSED"), rule("Encryption", "FAILED")]).await
    }

    /// Only the stacks with ECS services come from the CDK. A rollback takes a resource's metadata with it.
    async fn construct_path(&self, stack: &str, resource: &str) -> Read<Option<String>> {
        let path = |s: &Scene<'_>| {
            let last = s.stack(stack)?.events.into_iter().rfind(|event| event.resource.as_deref() == Some(resource))?;
            let has_path = last.resource_type.as_deref() == Some(SERVICE_TYPE) && last.status != "DELETE_COMPLETE";
            has_path.then(|| format!("Shop/{resource}/Service"))
        };
        self.see("DescribeStackResource", true, path).await
    }
}
