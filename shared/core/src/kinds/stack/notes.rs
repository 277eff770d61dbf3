//! What the looks have read about one stack operation, besides its events. A rollback deletes most of it from AWS.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::attempts::{Attempt, Outcome};
use super::log::{STACK_TYPE, is_custom};
use super::read_steps::KnownChanges;
use crate::kinds::Findings;
use crate::model::{Cause, Child, Kind, Time, Warning};

/// The most operations whose notes are kept, and the most bytes of them all. They share an item with the cached logs.
const MAX_OPERATIONS: usize = 3;
const MAX_BYTES: usize = 100_000;

/// An attempt on a resource that some kind can explain, or on a nested stack.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Watched {
    /// The path of logical ids from the stack that is being judged.
    pub path: String,
    /// The id of the stack that the resource is in.
    pub stack: String,
    pub attempt: Attempt,
    pub findings: Findings,
}

/// What can say more about an attempt than the stack's events do.
pub enum Source {
    /// The events of the nested stack with this id.
    NestedStack(String),
    /// The resource of this kind with this id.
    Resource(Kind, String),
    /// The `ServiceToken` of a custom resource.
    CustomResource,
}

impl Watched {
    pub fn source(&self) -> Option<Source> {
        let Attempt { resource_type, physical_id, codedeploy_id, .. } = &self.attempt;
        match (resource_type.as_deref()?, codedeploy_id) {
            (_, Some(id)) => Some(Source::Resource(Kind::CodeDeploy, id.clone())),
            (STACK_TYPE, _) => physical_id.clone().map(Source::NestedStack),
            (name, _) if is_custom(name) => Some(Source::CustomResource),
            (name, _) => Some(Source::Resource(Kind::of_cloudformation_type(name)?, physical_id.clone()?)),
        }
    }

    /// Whether this is the resource at `path`, or is inside it.
    pub(crate) fn is_within(&self, path: &str) -> bool {
        self.path.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.attempt.outcome != Outcome::Running
    }

    /// What was found, with the resource's type and id.
    pub fn causes(&self) -> impl Iterator<Item = Cause> {
        let Attempt { resource_type, physical_id, .. } = &self.attempt;
        let causes = self.findings.found.causes.iter().cloned();
        causes.map(|cause| cause.of_resource(resource_type.as_deref(), physical_id.as_deref()))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    /// The operation's key.
    key: String,
    pub watched: Vec<Watched>,
    /// The time up to which the reads behind the stack have used their share of calls.
    pub booked_until: Time,
    /// The CDK construct path of each resource that was asked about, or why it could not be read. The key is
    /// `STACK_NAME/LOGICAL_ID`.
    pub construct_paths: BTreeMap<String, Result<Option<String>, String>>,
    /// The warnings about what was left behind in nested stacks, and the end of the operation that they were read for.
    pub leftovers: Option<(Time, Vec<Warning>)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<KnownChanges>,
    /// The children that the operation has in express mode, if nested stacks had to be read for them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub children: Option<Vec<Child>>,
    /// Whether it ran in express mode, if that decides what its children are. AWS shows only the latest operation's mode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_express: Option<bool>,
    /// The earliest time that a waiter has asked about while the stack's events could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asked_from: Option<Time>,
}

impl Notes {
    /// Takes in the attempts of the stack with the id `stack`, which is the resource `parent` if it is nested.
    pub fn update(&mut self, stack: &str, parent: Option<&str>, attempts: Vec<Attempt>) {
        for attempt in attempts {
            let path = parent.map_or(attempt.resource.clone(), |parent| format!("{parent}/{}", attempt.resource));
            if let Outcome::Completed(at) = attempt.outcome {
                self.complete(&path, at);
                continue;
            }
            let is_same = |known: &&mut Watched| known.path == path && known.attempt.began == attempt.began;
            match self.watched.iter_mut().find(is_same) {
                // A stale read can show an attempt as running after a later one has seen it end.
                Some(known) if known.has_ended() && attempt.outcome == Outcome::Running => {}
                Some(known) => known.attempt = attempt,
                None => {
                    let new = Watched { path, stack: stack.into(), attempt, findings: Findings::default() };
                    self.watched.extend(new.source().map(|_| new));
                }
            }
        }
        // A denial is still reported after a success, so that it gets corrected before the next failure.
        let is_needed = |each: &Watched| {
            !matches!(each.attempt.outcome, Outcome::Completed(_)) || !each.findings.found.warnings.is_empty()
        };
        self.watched.retain(is_needed);
    }

    /// A resource that has completed gives no cause, and nor does anything inside it.
    fn complete(&mut self, path: &str, at: Time) {
        let is_done = |each: &&mut Watched| each.is_within(path) && !each.has_ended() && each.attempt.began <= at;
        for done in self.watched.iter_mut().filter(is_done) {
            done.attempt.outcome = Outcome::Completed(at);
            done.findings.found.causes.clear();
        }
    }
}

/// The notes on the operations that were read last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Notebook(Vec<Notes>);

impl Notebook {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes out the notes on one operation.
    pub fn take(&mut self, key: &str) -> Notes {
        let known = self.0.iter().position(|notes| notes.key == key);
        known.map_or_else(|| Notes { key: key.into(), ..Notes::default() }, |position| self.0.remove(position))
    }

    /// Puts notes back, and drops what would make the stored memo too large.
    pub fn put(&mut self, notes: Notes) {
        if notes != (Notes { key: notes.key.clone(), ..Notes::default() }) {
            self.0.insert(0, notes);
        }
        self.0.truncate(MAX_OPERATIONS);
        while crate::text::json_size(self) > MAX_BYTES {
            match self.0.as_mut_slice() {
                [only] if !only.watched.is_empty() => {
                    only.watched.sort_by_key(|each| each.findings.found.causes.is_empty());
                    only.watched.truncate(only.watched.len() / 2);
                }
                _ => _ = self.0.pop(),
            }
        }
    }
}
