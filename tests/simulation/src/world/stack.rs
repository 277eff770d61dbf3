//! Stacks, the stacks nested in them, and the stacks behind packs.

use deploywatch_core::judge::request::Hook;
use deploywatch_core::judge::stack::Stack;
use deploywatch_core::judge::stack_log::StackEvent;
use deploywatch_core::{Kind, Time, Verb};

use super::Deploy;

impl Deploy {
    /// The id of its stack, or of the one so many levels down. Each deploy has nested stacks of its own.
    pub fn stack_id(&self, level: u32) -> String {
        let name = &self.resource.name;
        match level {
            0 => self.arn("cloudformation", &format!("stack/{name}/{}", self.incarnation)),
            _ => self.arn("cloudformation", &format!("stack/{name}-Inner{level}/{}", self.serial)),
        }
    }

    pub fn backing_stack(&self) -> String {
        let name = format!("awsconfigconforms-{}-conformance-pack-{}", self.resource.name, self.incarnation);
        self.arn("cloudformation", &format!("stack/{name}/{}", self.serial))
    }

    /// All its events at one level of nesting, oldest first.
    pub fn stack_events(&self, level: u32) -> Vec<StackEvent> {
        let verb = if level > 0 { "CREATE" } else { self.action() };
        let mut events = Vec::new();
        let mut add = |at: Time, resource: Option<&str>, status: &str, reason: Option<&str>| {
            events.push(StackEvent {
                id: format!("{}-{level}-{}", self.serial, events.len()),
                at,
                status: status.into(),
                resource: resource.map(Into::into),
                physical_id: resource
                    .map(|name| if name == "Inner" { self.stack_id(level + 1) } else { name.to_lowercase() }),
                reason: reason.map(Into::into),
                operation_id: Some(self.operation_id()),
                token: Some(format!("token-{}", self.serial)),
                hook: (resource == Some("Guarded")).then(|| Hook {
                    name: "Corp::Guard".into(),
                    status: "HOOK_COMPLETE_FAILED".into(),
                    message: Some(self.reason.clone()),
                    only_warns: false,
                }),
            });
        };
        let [running, complete, failed] = ["IN_PROGRESS", "COMPLETE", "FAILED"].map(|phase| format!("{verb}_{phase}"));
        add(self.after(level), None, &running, Some("User Initiated"));
        for index in 0..self.size.saturating_sub(self.failures) {
            let (name, step) = (format!("Part{index}"), 30 * index / self.size);
            add(self.after(10 + step), Some(&name), &running, None);
            add(self.after(10 + 30 * (index + 1) / self.size), Some(&name), &complete, None);
        }
        if !self.fails() {
            add(self.ended(), None, &complete, None);
            return events;
        }
        let failure = self.after(60 - level);
        match self.resource.kind {
            Kind::Stack if level < self.depth => {
                add(failure, Some("Inner"), &failed, Some("Embedded stack was not successfully created"))
            }
            _ if self.hooked => add(failure, Some("Guarded"), &running, None),
            _ => add(failure, Some("Queue"), &failed, Some(&self.reason)),
        }
        add(failure, Some("Archive"), &failed, Some("Resource creation cancelled"));
        let summary = Some("The following resource(s) failed");
        match self.verb {
            _ if level > 0 => {
                add(failure, None, &failed, summary);
                add(self.after(70), None, "DELETE_IN_PROGRESS", Some("User Initiated"));
                add(self.after(90), None, "DELETE_COMPLETE", None);
            }
            Verb::Delete => add(self.ended(), None, &failed, summary),
            verb => {
                let prefix = if verb == Verb::Create { "ROLLBACK" } else { "UPDATE_ROLLBACK" };
                add(self.after(65), None, &format!("{prefix}_IN_PROGRESS"), summary);
                add(self.ended(), None, &format!("{prefix}_COMPLETE"), None);
            }
        }
        events
    }
}

/// One stack, as far as it has come.
pub struct Found {
    pub id: String,
    pub root: Option<String>,
    /// Oldest first.
    pub events: Vec<StackEvent>,
}

impl Found {
    pub fn new(id: String, deploys: &[Deploy], level: u32, at: Time) -> Option<Self> {
        let events: Vec<StackEvent> =
            deploys.iter().flat_map(|d| d.stack_events(level)).filter(|event| event.at <= at).collect();
        let root = deploys.first().filter(|_| level > 0).map(|deploy| deploy.stack_id(0));
        (!events.is_empty()).then_some(Self { id, root, events })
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
            updated: began("UPDATE_IN_PROGRESS"),
            deleted: began("DELETE_IN_PROGRESS"),
            root: self.root.clone(),
            outputs: deployed.iter().map(|event| ("Release".into(), event.operation_id.clone().unwrap())).collect(),
        }
    }
}
