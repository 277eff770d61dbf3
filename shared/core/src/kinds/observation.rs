//! What a look asks of a kind's reader, and what the reader answers.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::Listed;
use crate::model::{Link, Operation, ReadError, Resource, State, Time, Warning};

/// The result of a look whose reads succeeded.
#[derive(Clone, Debug)]
pub enum Observation {
    /// Only the [`RunningSample`](crate::kinds::RunningSample) was read, and it is still running as before.
    Unchanged,
    /// The resource was read in full.
    Seen(Box<Seen>),
}

impl From<Seen> for Observation {
    fn from(seen: Seen) -> Self {
        Self::Seen(Box::new(seen))
    }
}

impl Observation {
    /// What was seen, if the resource was read in full.
    pub fn seen(&self) -> Option<&Seen> {
        match self {
            Self::Unchanged => None,
            Self::Seen(seen) => Some(seen),
        }
    }
}

/// Everything that a full read of a resource showed.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    /// The operations that the [`Scope`] asked for, oldest first.
    pub(crate) operations: Vec<Operation>,
    pub(crate) presence: Presence,
    pub(crate) standing: Standing,
    /// Set if AWS's answers show that an operation exists which cannot be read yet. It says how they show that.
    pub(crate) lagging: Option<String>,
    /// The earliest time at which the operation that `lagging` describes can have begun, if that is known.
    pub(crate) lagging_from: Option<Time>,
    /// Set if the kind keeps a history which could not be read. Only the latest operation shows then, without its id.
    pub(crate) history_error: Option<ReadError>,
    /// The state and the summary, by key, of each followed operation that AWS no longer shows, if the kind can tell how
    /// it ended. [`Rules::when_vanished`](crate::kinds::Rules::when_vanished) covers a resource that is gone.
    pub(crate) vanished: BTreeMap<String, (State, &'static str)>,
    /// Until this time, a deleted resource of the same name may still appear, with operations before those that show.
    pub(crate) earlier_may_show: Option<Time>,
    /// Whether AWS shows that a resource of this name has existed, although none does now.
    pub(crate) has_existed: bool,
    /// Set if the deleted resources of this name could not be listed. One of them may have failed.
    pub(crate) deleted_error: Option<ReadError>,
    /// The resource that this one is a part of, such as a nested stack's root. A part gets no signal of its own.
    pub owner: Option<Resource>,
    /// How long AWS asks callers to wait before they read again.
    pub(crate) retry_after: Option<Duration>,
    /// Whether the stack that deploys the resource is running, and has been sending events.
    pub(crate) has_running_stack: bool,
    /// Whether the next looks take one call each, however many this one took.
    pub(crate) has_cheap_looks: bool,
    /// The resource's tags, if this look read them.
    pub(crate) tags: Option<BTreeMap<String, String>>,
}

/// Whether a resource of the name exists.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Presence {
    #[default]
    Present,
    Absent,
    /// None was found, but one may exist that the caller is not allowed to see. The text says why.
    AbsentOrHidden(&'static str),
}

impl Presence {
    pub(crate) fn absent_if(absent: bool) -> Self {
        if absent { Self::Absent } else { Self::Present }
    }

    pub(crate) fn warning(&self) -> Option<Warning> {
        if let Self::AbsentOrHidden(why) = self { Some(Warning::SetsMayBeHidden((*why).into())) } else { None }
    }
}

/// The verdict on the resource as it is, which `--allow-unchanged` gives when no operation has begun.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Standing {
    /// The verdict is that of the latest operation.
    #[default]
    AsLatest,
    /// The resource is better or worse than its latest operation says, as a stack is after a rollback.
    Judged(Box<Operation>),
    /// The reads that it would take have failed. This never passes.
    Unknown(ReadError),
}

impl From<Option<Operation>> for Standing {
    fn from(judged: Option<Operation>) -> Self {
        judged.map_or(Self::AsLatest, |judged| Self::Judged(Box::new(judged)))
    }
}

impl Seen {
    pub(crate) fn absent() -> Self {
        Self { presence: Presence::Absent, ..Self::default() }
    }

    pub(crate) fn lagging(why: &str) -> Self {
        Self { lagging: Some(why.into()), ..Self::default() }
    }

    pub(crate) fn of(operations: Vec<Operation>) -> Self {
        Self { operations, ..Self::default() }
    }

    pub(crate) fn is_absent(&self) -> bool {
        self.presence != Presence::Present
    }
}

/// Which operations a look must read in full. Running operations are always read.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The keys and start times of the operations that are open, or that a waiter has selected.
    pub followed: BTreeMap<String, Time>,
    /// Ids and tokens that waiters and hints gave.
    pub names: BTreeSet<String>,
    /// Stack ids that must be read even if another stack has the name now.
    pub identities: BTreeSet<String>,
    /// Whether a waiter wants the latest operation, however old.
    pub latest: bool,
    /// Whether a waiter will take the verdict on the resource as it is, if no operation begins.
    pub needs_standing: bool,
    /// A waiter wants every operation that began at or after this time.
    pub begun_from: Option<Time>,
    /// An operation that ended at or after this time must be recorded, unless it is in `recorded`.
    pub news_from: Option<Time>,
    /// The keys of finished operations that are already recorded.
    pub recorded: BTreeSet<String>,
    /// Whether anybody is waiting.
    pub awaited: bool,
    /// Whether a waiter has yet to select its operation, or may yet select a later one.
    pub selecting: bool,
    /// Whether a waiter for a delete needs evidence that the resource has existed.
    pub seeks_deleted: bool,
    /// Whether there are hints that no read has confirmed.
    pub hinted: bool,
    /// Whether a waiter will answer before a rollback ends, and so needs the causes early.
    pub fail_fast: bool,
    /// The keys of the tags that become labels.
    pub label_tags: Vec<String>,
    /// Whether a waiter wants the latest operation that failed, however old.
    pub last_failure: bool,
    /// The earliest time at which a report will be given even if the deployment has not ended. That is a timeout, a
    /// slow signal, or at once for `why`. A look from then on reads the findings afresh.
    pub report_due: Option<Time>,
    /// Whether a waiter is answered with what this look reads, as that of `status` is.
    pub answers_at_once: bool,
    /// What a crowd's shared listing shows of the resource.
    pub listed: Option<Listed>,
    /// Set if the resource is read as a child. It says which operations the parent began.
    pub link: Option<Link>,
    /// How many parents lie between the resource and the one that the look is at.
    pub depth: u8,
}

impl Scope {
    /// Whether the look only needs the progress of the operations that are being followed.
    pub(crate) fn only_follows(&self) -> bool {
        !self.followed.is_empty() && !self.selecting
    }

    /// How far back in the resource's history the look must read. The latest operation is read in any case.
    pub fn reaches(&self) -> Option<Time> {
        self.followed.values().copied().chain(self.begun_from).chain(self.news_from).min()
    }

    /// Whether the look at `now` gives a report even if the deployment has not ended.
    pub(crate) fn reports_at(&self, now: Time) -> bool {
        self.report_due.is_some_and(|due| due <= now)
    }

    /// Whether the end of `operation` has yet to be recorded.
    pub fn is_news(&self, operation: &Operation) -> bool {
        let recent = self.news_from.is_some_and(|from| operation.ended().unwrap_or(operation.began) >= from);
        (recent || !operation.state.is_final()) && !self.recorded.contains(&operation.key)
    }

    /// Drops the operations that the look does not need from a history, which is oldest first.
    pub(crate) fn keep_wanted(&self, history: Vec<Operation>) -> Vec<Operation> {
        let failure = history.iter().rposition(|operation| self.last_failure && operation.state.is_failure());
        let count = history.len();
        let is_wanted = |(position, operation): &(usize, Operation)| {
            self.wants(operation, position + 1 == count) || Some(*position) == failure
        };
        history.into_iter().enumerate().filter(is_wanted).map(|(_, operation)| operation).collect()
    }

    /// Whether the look must read `operation` in full.
    pub fn wants(&self, operation: &Operation, is_latest: bool) -> bool {
        self.is_news(operation)
            || !operation.state.is_final()
            || (self.latest && is_latest)
            || self.followed.contains_key(&operation.key)
            || self.begun_from.is_some_and(|from| operation.began >= from)
            || operation.names.iter().any(|name| self.names.contains(name))
    }
}
