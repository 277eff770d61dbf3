//! What the looks at a parent remember of its children. It is part of the stored format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::kinds;
use crate::model::{Child, Details, Operation, State, Time};
use crate::text::json_size;

/// The most operations whose children are remembered, and the most bytes of them all. They share an item with a stack's
/// cached logs and its notes.
const MAX_OPERATIONS: usize = 5;
const MAX_BYTES: usize = 80_000;

/// The entries of each parent's children, by the parent's key. The parent that was read last comes last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Memo(Vec<(String, Vec<Entry>)>);

impl Memo {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes out the entries of one parent's children.
    pub(super) fn take(&mut self, parent: &str) -> Vec<Entry> {
        self.0.extract_if(.., |(key, _)| key == parent).flat_map(|(_, entries)| entries).collect()
    }

    pub(super) fn put(&mut self, parent: &str, entries: Vec<Entry>) {
        self.0.push((parent.into(), entries));
    }

    /// Ends a look. It forgets the largest entries if the memo is too large to store. Their children are read again.
    pub(super) fn bound(&mut self) {
        self.0.drain(..self.0.len().saturating_sub(MAX_OPERATIONS));
        let mut excess = json_size(self).saturating_sub(MAX_BYTES);
        while excess > 0 && self.0.len() > 1 {
            excess = excess.saturating_sub(json_size(&self.0.remove(0)));
        }
        let mut entries: Vec<&mut Entry> = self.0.iter_mut().flat_map(|(_, entries)| entries).collect();
        entries.sort_by_cached_key(json_size);
        while let Some(largest) = entries.pop().filter(|_| excess > 0) {
            let forgotten = std::mem::replace(largest, Entry { id: largest.id.clone(), ..Entry::default() });
            excess = excess.saturating_sub(json_size(&forgotten) - json_size(largest));
        }
    }
}

/// What is remembered of one child.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Entry {
    /// The end of the child's id, which is enough to notice that the parent's list has changed.
    id: String,
    /// The name of the resource to read, once it is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The key and the start time of each operation that the parent began, once those are certain.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub own: BTreeMap<String, Time>,
    /// What the reader of the child's kind remembers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memo: Option<Box<kinds::Memo>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_at: Option<Time>,
    /// Since when its reads have been refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub denied_since: Option<Time>,
    /// Since when the reads have not shown the operations in `own`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing_since: Option<Time>,
    pub outcome: Outcome,
}

impl Entry {
    /// Makes `entries` hold one entry for each of `children`, in their order.
    pub fn align(entries: &mut Vec<Self>, children: &[Child]) {
        let short = |child: &Child| -> String { child.id.chars().rev().take(16).collect() };
        if !entries.iter().map(|entry| entry.id.clone()).eq(children.iter().map(short)) {
            *entries = children.iter().map(|child| Self { id: short(child), ..Self::default() }).collect();
        }
    }

    /// Whether the child needs no more reads.
    pub fn is_settled(&self) -> bool {
        match &self.outcome {
            Outcome::Unread => false,
            Outcome::NoOperation => true,
            Outcome::Read(summary) => summary.state.is_final(),
        }
    }

    pub fn has_result(&self) -> bool {
        self.outcome != Outcome::Unread
    }

    /// Takes the result of a read. Nothing else is kept of a child that has settled.
    pub fn note(&mut self, outcome: Outcome, now: Time) {
        (self.outcome, self.read_at) = (outcome, Some(now));
        if self.is_settled() {
            (self.own, self.memo, self.read_at) = Default::default();
        }
    }
}

/// The result of the last read of a child.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Outcome {
    /// It has not been read, or the result must not be stored.
    #[default]
    Unread,
    /// The parent changed the resource without beginning an operation.
    NoOperation,
    Read(Box<Summary>),
}

/// What a parent takes from its child's [`Operation`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Summary {
    state: State,
    summary: String,
    began: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    ended: Option<Time>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    own_failure: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    failed_accounts: BTreeMap<String, u64>,
    details: Details,
}

impl Outcome {
    pub fn of(operation: Option<&Operation>) -> Self {
        let Some(operation) = operation else { return Self::NoOperation };
        let Operation { state, began, own_failure, details, .. } = operation;
        // A stored warning no longer says that evidence is missing, and a stack set's parameters can hold secrets.
        let lacks_evidence = details.warnings.iter().any(|warning| warning.missing().is_some());
        let could_pass = matches!(state, State::Succeeded | State::PartiallyFailed);
        if (lacks_evidence && could_pass) || details.stack_instances_group.is_some() {
            return Self::Unread;
        }
        let mut details = Details { identifier: None, operation_id: None, ..details.clone() };
        (details.outputs, details.output_keys, details.changes) = Default::default();
        Self::Read(Box::new(Summary {
            state: *state,
            summary: operation.summary.clone(),
            began: *began,
            ended: operation.ended(),
            own_failure: *own_failure,
            failed_accounts: operation.failed_accounts.clone(),
            details,
        }))
    }

    /// The child as it was last read. One that has not been read counts as running.
    pub fn operation(&self) -> Option<Operation> {
        let unread = || Summary { state: State::InProgress, summary: "not read yet".into(), ..Summary::default() };
        let Summary { state, summary, began, ended, own_failure, failed_accounts, details } = match self {
            Self::Unread => unread(),
            Self::NoOperation => return None,
            Self::Read(summary) => (**summary).clone(),
        };
        let end = ended.into();
        Some(Operation { state, summary, began, end, own_failure, failed_accounts, details, ..Operation::default() })
    }
}
