//! What a look asks of a reader, and what a judge makes of the answer.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use crate::status::Vocabulary;
use crate::{Details, ReadError, Resource, State, Time, Timeline, Verb};

/// The start of the key of a verdict on what stands.
const UNCHANGED: &str = "unchanged:";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Nature {
    #[default]
    Deployment,
    /// A change set that nobody executed. Waiters see it; it is not tracked.
    NotBegun,
    /// The delete that undoes a create. Only `--for delete` sees it.
    Rollback,
}

/// One operation, as one read shows it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Operation {
    /// Tells it from every other operation on the resource, at every look.
    pub key: String,
    pub nature: Nature,
    pub verb: Verb,
    pub state: State,
    pub raw_status: Option<String>,
    pub summary: String,
    pub began: Time,
    /// By AWS's clock, where AWS says.
    pub ended: Option<Time>,
    /// When it seems to have ended, while that ending is not yet believed.
    pub withheld: Option<Time>,
    /// It seems to have succeeded, and AWS does not say when: its ending may lie long before the read.
    pub undated_success: bool,
    /// What `--operation` may call it.
    pub names: Vec<String>,
    pub records_ready: bool,
    /// It looks finished, and another read or two will say so.
    pub confirming: bool,
    /// How the evidence contradicts itself.
    pub disagreement: Option<String>,
    /// Failures per account, never cut.
    pub failed_accounts: BTreeMap<String, u64>,
    /// How each of a stack set's instances stands, by account and region, so that several operations count it once.
    pub instances: Arc<BTreeMap<(String, String), State>>,
    /// How many accounts or instances it will reach at most, if that is known before it ends.
    pub final_total: Option<u64>,
    /// It also failed for a reason that lies in no account or instance, which no tolerance excuses.
    pub own_failure: bool,
    /// When it expires, if AWS allows it longer than [`EXPIRY`](crate::pace::EXPIRY).
    pub expires: Option<Time>,
    pub timeline: Timeline,
    pub details: Details,
}

impl Operation {
    /// An operation in the state that its status says, taken alone.
    pub(crate) fn with_status(key: String, began: Time, vocabulary: &Vocabulary, raw: &str) -> Self {
        let status = vocabulary.read(raw);
        let mut operation = Self {
            key,
            began,
            verb: status.verb,
            state: status.state,
            raw_status: Some(raw.into()),
            ..Self::default()
        };
        if vocabulary.find(raw).is_none() {
            operation.details.warn(&format!("AWS reports {raw:?}, a status that this version does not know"));
        }
        operation
    }

    /// `update failed`.
    pub(crate) fn headline(&self) -> String {
        let verb = if self.verb == Verb::None { "operation".into() } else { self.verb.to_string() };
        format!("{verb} {}", self.state.as_str().replace('_', " "))
    }

    /// Withholds an ending until further reads bear it out.
    pub(crate) fn hold(&mut self) {
        if self.summary == self.headline() {
            self.summary = "it seems to have ended, and a later read must confirm that".into();
        }
        self.state = State::InProgress;
        self.withheld = self.ended.take().or(self.withheld);
        self.confirming = true;
    }

    /// Withholds an ending that other evidence contradicts.
    pub(crate) fn dispute(&mut self, disagreement: String) {
        self.hold();
        self.confirming = false;
        self.disagreement = Some(disagreement);
    }

    /// What stands, sound, although nothing new was deployed.
    pub(crate) fn unchanged(&self) -> Self {
        let mut standing = Self {
            key: format!("{UNCHANGED}{}", self.key),
            state: State::Succeeded,
            verb: Verb::None,
            summary: "nothing was deployed, and what stands is sound".into(),
            ..self.clone()
        };
        standing.details.causes.clear();
        standing.details.operation_id = None;
        standing
    }

    pub(crate) fn is_unchanged(&self) -> bool {
        self.key.starts_with(UNCHANGED)
    }

    pub fn is_deletion(&self) -> bool {
        self.verb == Verb::Delete && self.state == State::Succeeded
    }
}

/// What `--allow-unchanged` judges when nothing has begun.
#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    /// The latest operation's verdict stands.
    AsLatest,
    /// The resource itself says more than its latest operation does.
    Judged(Box<Operation>),
    /// The evidence could not be read. This never passes.
    Unknown(ReadError),
}

/// Everything that one successful look learned.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// Oldest first.
    pub operations: Vec<Operation>,
    /// Nothing has that name now.
    pub absent: bool,
    /// Why the absence may be an illusion. A verdict that rests on the absence carries this as a warning.
    pub absence_warning: Option<String>,
    /// The verdict on what stands, where that is not the latest operation's. Read it through [`Self::what_stands`].
    pub standing: Option<Operation>,
    /// Why what stands could not be read.
    pub standing_error: Option<ReadError>,
    /// Why only the latest operation shows, and without its id, although AWS keeps a history.
    pub history_error: Option<ReadError>,
    /// Until then, a deleted stack of the same name may still turn up, with operations before those that show.
    pub earlier_may_show: Option<Time>,
    /// There are signs of an operation that cannot be read yet.
    pub lagging: Option<String>,
    /// What this is a part of. A part raises no signal of its own.
    pub owner: Option<Resource>,
    /// Only a [`RunningSample`](crate::judge::RunningSample) was read, and it says what it said before.
    pub unchanged: bool,
    /// How long AWS asks us to stay away.
    pub retry_after: Option<Duration>,
}

impl Reading {
    pub fn absent() -> Self {
        Self { absent: true, ..Self::default() }
    }

    pub fn unchanged() -> Self {
        Self { unchanged: true, ..Self::default() }
    }

    pub fn lagging(why: &str) -> Self {
        Self { lagging: Some(why.into()), ..Self::default() }
    }

    pub fn of(operations: Vec<Operation>) -> Self {
        Self { operations, ..Self::default() }
    }

    pub fn what_stands(&self) -> Standing {
        match (&self.standing_error, &self.standing) {
            (Some(error), _) => Standing::Unknown(error.clone()),
            (None, Some(judged)) => Standing::Judged(Box::new(judged.clone())),
            (None, None) => Standing::AsLatest,
        }
    }
}

/// Which operations a look must read in full. Running ones always count.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// Operations that are open or pinned, with their beginnings.
    pub followed: BTreeMap<String, Time>,
    /// Ids and tokens that waiters and hints gave.
    pub names: BTreeSet<String>,
    /// Stack ids that must be read even if the name has moved on.
    pub identities: BTreeSet<String>,
    /// A waiter wants the latest operation, however old.
    pub latest: bool,
    /// A waiter wants all that began from then on.
    pub begun_from: Option<Time>,
    /// Whatever ended from then on is news, unless it is `recorded`.
    pub news_from: Option<Time>,
    pub recorded: BTreeSet<String>,
    /// Somebody is waiting.
    pub awaited: bool,
    /// A waiter has not settled on an operation yet.
    pub selecting: bool,
    /// There are hints that no read has confirmed.
    pub hinted: bool,
    /// A waiter will not sit out a rollback, so causes are wanted early.
    pub fail_fast: bool,
}

impl Scope {
    /// Nothing is wanted but how the operations that are followed go on.
    pub fn only_follows(&self) -> bool {
        !self.followed.is_empty() && !self.selecting
    }

    /// How far back in a history the reader must go, besides the latest operation.
    pub fn reaches(&self) -> Option<Time> {
        self.followed.values().copied().chain(self.begun_from).chain(self.news_from).min()
    }

    /// Whether `operation` is one that nobody has heard the end of.
    pub fn is_news(&self, operation: &Operation) -> bool {
        let recent = self.news_from.is_some_and(|from| operation.ended.unwrap_or(operation.began) >= from);
        (recent || !operation.state.is_final()) && !self.recorded.contains(&operation.key)
    }

    pub fn wants(&self, operation: &Operation, is_latest: bool) -> bool {
        self.is_news(operation)
            || !operation.state.is_final()
            || (self.latest && is_latest)
            || self.followed.contains_key(&operation.key)
            || self.begun_from.is_some_and(|from| operation.began >= from)
            || operation.names.iter().any(|name| self.names.contains(name))
    }
}
