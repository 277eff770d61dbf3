//! What is remembered of a stack's event log, so that a look reads only what is new.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::statuses::{STACK, STACK_RESOURCE};
use crate::kinds::Hook;
use crate::{SKEW, Scope, State, Time, text};

/// The type of a stack's own events, and of a nested stack as its parent's resource.
pub const STACK_TYPE: &str = "AWS::CloudFormation::Stack";

/// The log is only a cache: past this many bytes it is dropped and read again.
const MAX_BYTES: usize = 150_000;

/// From `DescribeStackEvents`. The resource's properties are left out: they can hold secrets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StackEvent {
    pub id: String,
    pub at: Time,
    pub status: String,
    /// The logical id. `None`: the event is about the stack itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub physical_id: Option<String>,
    /// `None` for the stack itself, and in logs that the first release stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hook: Option<Hook>,
}

impl StackEvent {
    pub(crate) fn is_own(&self) -> bool {
        self.resource.is_none() && !self.status.is_empty()
    }

    /// The stack's own status is one that operations begin with.
    pub(crate) fn can_begin(&self) -> bool {
        self.is_own()
            && matches!(
                self.status.as_str(),
                "REVIEW_IN_PROGRESS"
                    | "CREATE_IN_PROGRESS"
                    | "UPDATE_IN_PROGRESS"
                    | "IMPORT_IN_PROGRESS"
                    | "DELETE_IN_PROGRESS"
            )
    }

    pub(crate) fn ends(&self) -> bool {
        self.is_own() && STACK.read(&self.status).state.is_final()
    }

    pub(crate) fn is_called(&self, name: &str) -> bool {
        self.operation_id.as_deref() == Some(name) || self.token.as_deref() == Some(name)
    }

    /// Whether it stands for a beginning that `DescribeStacks` showed, with nothing to say what came just before.
    pub(crate) fn is_guess(&self) -> bool {
        self.id.is_empty() && self.reason.as_deref() == Some("User Initiated")
    }

    /// Tells it from every other event. The id alone does not: the two events of one hook's run can share theirs.
    fn identity(&self) -> (&str, Option<&str>) {
        (&self.id, self.hook.as_ref().map(|hook| hook.status.as_str()))
    }

    /// It could explain a failure, or tell of something left behind.
    fn is_notable(&self) -> bool {
        self.is_own()
            || self.hook.as_ref().is_some_and(Hook::failed)
            || matches!(STACK_RESOURCE.read(&self.status).state, State::Failed | State::Cancelled)
    }
}

/// An unbroken stretch of one stack's log, oldest first, up to the newest event read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Log {
    pub events: Vec<StackEvent>,
    /// It goes back to the stack's first event.
    pub whole: bool,
    /// Operation names that the older part of the log is known to lack.
    pub searched: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memo {
    /// By stack id: a name can outlive several stacks.
    pub logs: BTreeMap<String, Log>,
    /// The stack that had the name at the last look.
    pub current: Option<String>,
    /// The root stack's id, if that one is nested.
    pub root: Option<String>,
    /// Beginnings that were taken from `DescribeStacks` while the log could not be read.
    pub guessed: Vec<Time>,
    /// Since when every read of the log has failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_failing_since: Option<Time>,
    /// The stack's id and the beginning of the last delete that was seen running.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_delete: Option<(String, Time)>,
}

impl Memo {
    pub fn bound(&mut self) {
        if serde_json::to_vec(&self.logs).map_or(0, |json| json.len()) > MAX_BYTES {
            self.logs.values_mut().for_each(|log| *log = Log::default());
        }
    }
}

impl Log {
    /// Where the part that matters begins: at the end of an operation that is over before `reach`, is not
    /// the latest, and is earlier than every one of `names`.
    fn boundary(&self, reach: Option<Time>, names: &BTreeSet<String>) -> Option<usize> {
        let latest = self.events.iter().rposition(StackEvent::can_begin)?;
        let named = self.events.iter().position(|event| names.iter().any(|name| event.is_called(name)));
        let before = self.events.get(..named.map_or(latest, |named| named.min(latest)))?;
        // A failure may yet be followed by its rollback; only a new beginning shows that it was the end.
        let mut begun = true;
        before.iter().rposition(|event| {
            let is_boundary = begun && event.ends() && reach.is_none_or(|reach| event.at < reach);
            begun = if event.is_own() { event.can_begin() } else { begun };
            is_boundary
        })
    }

    /// Whether it holds the latest operation, all that reach past `reach`, and those with one of `names`.
    pub fn suffices(&self, reach: Option<Time>, names: &BTreeSet<String>) -> bool {
        let known = |name: &String| self.searched.contains(name) || self.events.iter().any(|e| e.is_called(name));
        self.whole || (self.boundary(reach, names).is_some() && names.iter().all(known))
    }

    /// When the stack was made, if an earlier one of the same name could have outlived the start of `scope`.
    pub fn made_late(&self, scope: &Scope) -> Option<Time> {
        let created = self.events.first().filter(|_| self.whole)?.at;
        (created > scope.begun_from? + SKEW).then_some(created)
    }

    /// Whether an earlier stack of the same name could hold what `scope` asks about.
    pub fn leaves_room(&self, scope: &Scope) -> bool {
        let lacks = |name: &String| !self.events.iter().any(|event| event.is_called(name));
        self.made_late(scope).is_some() || scope.names.iter().any(lacks)
    }

    /// Puts a page, newest first as AWS sends it, before what has been read so far.
    pub fn prepend(&mut self, page: Vec<StackEvent>) {
        let cut = |mut event: StackEvent| {
            event.reason = event.reason.map(|reason| text::cut(&reason, 2048).into());
            event
        };
        self.events.splice(..0, page.into_iter().rev().map(cut));
    }

    /// Joins freshly read events to `known`, if they reach back to it. Says whether they did.
    pub fn join(&mut self, known: &Self) -> bool {
        let fresh: HashSet<_> = self.events.iter().map(StackEvent::identity).collect();
        let Some(overlap) = known.events.iter().position(|event| fresh.contains(&event.identity())) else {
            return false;
        };
        // A stale read can end before what is known.
        let after = known.events.iter().rposition(|event| fresh.contains(&event.identity())).unwrap_or(overlap);
        self.events.extend(known.events.iter().skip(after + 1).cloned());
        self.events.splice(..0, known.events.iter().take(overlap).cloned());
        self.whole |= known.whole;
        self.searched.extend(known.searched.iter().cloned());
        true
    }

    /// Keeps what a later look could need: notable events, and each resource's last word in each phase.
    pub fn compact(&mut self, reach: Option<Time>, names: &BTreeSet<String>) {
        if let Some(boundary) = self.boundary(reach, names) {
            self.events.drain(..boundary);
            self.whole = false;
        }
        self.searched.clone_from(names);
        let mut spoken = HashSet::new();
        let mut kept = Vec::new();
        for event in std::mem::take(&mut self.events).into_iter().rev() {
            if event.is_own() {
                spoken.clear();
            }
            let is_last = event.hook.is_none() && spoken.insert(event.resource.clone());
            if event.is_notable() {
                kept.push(event);
            } else if is_last || kept.is_empty() {
                let StackEvent { id, at, status, resource, hook, .. } = event;
                kept.push(StackEvent { id, at, status, resource, hook, ..StackEvent::default() });
            }
        }
        kept.reverse();
        self.events = kept;
    }
}
