//! One operation on a resource, in the form that all kinds share.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::status::Vocabulary;
use super::{Child, Details, Missing, State, Time, Timeline, Verb, Warning};

/// Whether an operation counts as a deployment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Nature {
    /// An ordinary deployment, which is recorded and signalled.
    #[default]
    Deployment,
    /// A change set that nobody has executed. Waiters see it, but it is not recorded.
    NotBegun,
    /// The delete that undoes a create. Only `--for delete` sees it.
    Rollback,
    /// No operation at all, but a verdict on the resource as it is, which `--allow-unchanged` asks for.
    Unchanged,
}

/// What one look knows of an operation's end. Its times are on AWS's clock.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum End {
    /// The operation is running, or AWS does not say when it ended.
    #[default]
    Unknown,
    /// It seems to have ended. It stays in progress, and the next look comes soon to confirm that.
    Unconfirmed {
        /// When it seems to have ended.
        at: Option<Time>,
        /// What the look waits for, as progress shows it.
        reason: &'static str,
    },
    /// One answer from AWS says that it has ended, and another contradicts that. It stays in progress.
    Disputed {
        /// When the first answer says that it ended.
        at: Option<Time>,
        /// How the answers contradict each other.
        disagreement: String,
    },
    /// It ended at this time.
    At(Time),
}

impl From<Option<Time>> for End {
    fn from(at: Option<Time>) -> Self {
        at.map_or(Self::Unknown, Self::At)
    }
}

/// One operation on a resource, as one look shows it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Operation {
    /// Identifies the operation among those on its resource. It must be the same at every look.
    pub key: String,
    /// Whether it counts as a deployment.
    pub nature: Nature,
    /// What it set out to do.
    pub verb: Verb,
    /// The state that the judge gave it.
    pub state: State,
    /// AWS's own status string.
    pub raw_status: Option<String>,
    /// One line for people. If nothing was deployed, it says how the resource stands.
    pub summary: String,
    /// When it began, on AWS's clock.
    pub began: Time,
    /// When it ended, and how certain that is.
    pub end: End,
    /// Whether it seems to have succeeded at a time that AWS does not give. It may have ended long before this read.
    pub undated_success: bool,
    /// Whether the history just before it could not be read, so that an unseen operation may have come first.
    pub follows_gap: bool,
    /// The ids and tokens that `--operation` accepts for it.
    pub names: Vec<String>,
    /// Whether all of a certificate's validation records are known.
    pub records_ready: bool,
    /// Whether it must be polled for although its kind has [events](crate::kinds::EndEvent), because the event of its
    /// end will be about another resource.
    pub ends_elsewhere: bool,
    /// The number of failures in each account. Unlike the report's lists, this is never shortened.
    pub failed_accounts: BTreeMap<String, u64>,
    /// The state of each stack set instance, by account and region, so that a group of operations counts each once.
    pub instances: Arc<BTreeMap<(String, String), State>>,
    /// How many accounts or instances it will reach at most, if that is known before it ends.
    pub final_total: Option<u64>,
    /// Whether it also failed for a reason that belongs to no account or instance. No tolerance excuses that.
    pub own_failure: bool,
    /// The deployments that it began. A kind names them once the operation itself has ended.
    pub children: Vec<Child>,
    /// When it ended by its own status, if it has children. `end` is then the end of the last of them.
    pub own_end: Option<Time>,
    /// The ids of the children that ended without a success.
    pub failed_children: Vec<String>,
    /// When it expires, if AWS allows it longer than [`EXPIRY`](crate::model::pace::EXPIRY).
    pub expires: Option<Time>,
    /// When each of its parts ran.
    pub timeline: Timeline,
    /// The fields that go into its report.
    pub details: Details,
}

impl Operation {
    /// When the operation ended, if that is certain.
    pub fn ended(&self) -> Option<Time> {
        if let End::At(at) = self.end { Some(at) } else { None }
    }

    /// When the operation ended, or seems to have.
    pub(crate) fn apparent_end(&self) -> Option<Time> {
        match self.end {
            End::Unknown => None,
            End::Unconfirmed { at, .. } | End::Disputed { at, .. } => at,
            End::At(at) => Some(at),
        }
    }

    /// Whether it has ended by its own status, and only its children keep it from being final.
    pub(crate) fn awaits_children(&self) -> bool {
        self.own_end.is_some() && !self.state.is_final()
    }

    /// Whether a read that its verdict needs was denied.
    pub(crate) fn lacks_reads(&self) -> bool {
        self.details.warnings.iter().any(|warning| warning.missing() == Some(Missing::Reads))
    }

    pub(crate) fn is_unconfirmed(&self) -> bool {
        matches!(self.end, End::Unconfirmed { .. })
    }

    pub(crate) fn disagreement(&self) -> Option<String> {
        if let End::Disputed { disagreement, .. } = &self.end { Some(disagreement.clone()) } else { None }
    }

    /// Whether AWS shows the operation as running, and nothing about it is being confirmed or is in dispute.
    pub(crate) fn is_plainly_running(&self) -> bool {
        !self.state.is_final() && self.end == End::Unknown
    }

    /// Makes an operation whose state and verb come from its status alone.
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
            operation.details.warn(Warning::UnknownStatus(raw.into()));
        }
        operation
    }

    /// The verb and the state in words, such as `update failed`.
    pub(crate) fn headline(&self) -> String {
        let verb = if self.verb == Verb::None { "operation".into() } else { self.verb.to_string() };
        format!("{verb} {}", self.state.in_words())
    }

    /// Keeps the operation in progress although it seems to have ended, until further reads confirm that.
    pub(crate) fn hold(&mut self, reason: &'static str) {
        (self.state, self.end) = (State::InProgress, End::Unconfirmed { at: self.apparent_end(), reason });
    }

    /// Keeps an operation that has ended in progress until its children are known. It ends only when they have.
    pub(crate) fn hold_for_children(&mut self, reason: &'static str) {
        self.own_end = self.own_end.or(self.ended());
        (self.state, self.end) = (State::InProgress, End::Unconfirmed { at: None, reason });
    }

    /// Keeps the operation in progress because other answers from AWS contradict its ending.
    pub(crate) fn dispute(&mut self, disagreement: String) {
        self.summary.clone_from(&disagreement);
        (self.state, self.end) = (State::InProgress, End::Disputed { at: self.apparent_end(), disagreement });
    }

    /// The verdict that nothing new was deployed, and that the resource is healthy.
    pub(crate) fn unchanged(&self) -> Self {
        let mut standing = Self {
            key: self.unchanged_key(),
            nature: Nature::Unchanged,
            state: State::Succeeded,
            verb: Verb::None,
            summary: "the existing resource is healthy".into(),
            ..self.clone()
        };
        standing.details.causes.clear();
        standing.details.children.clear();
        standing.details.set_changes(Vec::new(), 0);
        standing.details.operation_id = None;
        standing
    }

    /// The key of [`Self::unchanged`].
    pub(crate) fn unchanged_key(&self) -> String {
        format!("unchanged:{}", self.key)
    }

    pub fn is_successful_delete(&self) -> bool {
        self.verb == Verb::Delete && self.state == State::Succeeded
    }
}
