//! One operation on a resource, in the form that all kinds share.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::status::Vocabulary;
use super::{Details, State, Time, Timeline, Verb, Warning};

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
    /// One line for people.
    pub summary: String,
    /// When it began, on AWS's clock.
    pub began: Time,
    /// When it ended, on AWS's clock. It is `None` if AWS does not say.
    pub ended: Option<Time>,
    /// When it seems to have ended, if that ending has yet to be confirmed.
    pub withheld: Option<Time>,
    /// Whether it seems to have succeeded at a time that AWS does not give. It may have ended long before this read.
    pub undated_success: bool,
    /// Whether the history just before it could not be read, so that an unseen operation may have come first.
    pub follows_gap: bool,
    /// The ids and tokens that `--operation` accepts for it.
    pub names: Vec<String>,
    /// Whether all of a certificate's validation records are known.
    pub records_ready: bool,
    /// Whether it seems finished, so that the next look should come soon to confirm that.
    pub confirming: bool,
    /// Whether it must be polled for although its kind has [events](crate::kinds::EndEvent), because the event of its
    /// end will be about another resource.
    pub ends_elsewhere: bool,
    /// If AWS's answers contradict each other, a description of how.
    pub disagreement: Option<String>,
    /// The number of failures in each account. Unlike the report's lists, this is never shortened.
    pub failed_accounts: BTreeMap<String, u64>,
    /// The state of each stack set instance, by account and region, so that a group of operations counts each once.
    pub instances: Arc<BTreeMap<(String, String), State>>,
    /// How many accounts or instances it will reach at most, if that is known before it ends.
    pub final_total: Option<u64>,
    /// Whether it also failed for a reason that belongs to no account or instance. No tolerance excuses that.
    pub own_failure: bool,
    /// When it expires, if AWS allows it longer than [`EXPIRY`](crate::model::pace::EXPIRY).
    pub expires: Option<Time>,
    /// When each of its parts ran.
    pub timeline: Timeline,
    /// The fields that go into its report.
    pub details: Details,
}

impl Operation {
    /// Whether AWS shows the operation as running, and nothing about it is being confirmed or is in dispute.
    pub(crate) fn is_plainly_running(&self) -> bool {
        let has_ended = self.state.is_final() || self.ended.or(self.withheld).is_some();
        !has_ended && !self.confirming && self.disagreement.is_none()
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
    pub(crate) fn hold(&mut self) {
        if self.summary == self.headline() {
            self.summary = "the operation seems to have ended, and a later read must confirm that".into();
        }
        self.state = State::InProgress;
        self.withheld = self.ended.take().or(self.withheld);
        self.confirming = true;
    }

    /// Keeps the operation in progress because other answers from AWS contradict its ending.
    pub(crate) fn dispute(&mut self, disagreement: String) {
        self.hold();
        self.confirming = false;
        self.disagreement = Some(disagreement);
    }

    /// The verdict that nothing new was deployed, and that the resource is healthy.
    pub(crate) fn unchanged(&self) -> Self {
        let mut standing = Self {
            key: self.unchanged_key(),
            nature: Nature::Unchanged,
            state: State::Succeeded,
            verb: Verb::None,
            summary: "nothing was deployed, and the existing resource is healthy".into(),
            ..self.clone()
        };
        standing.details.causes.clear();
        standing.details.operation_id = None;
        standing
    }

    /// The key of [`Self::unchanged`].
    pub(crate) fn unchanged_key(&self) -> String {
        format!("unchanged:{}", self.key)
    }

    /// Whether this is a delete that has succeeded.
    pub fn is_successful_delete(&self) -> bool {
        self.verb == Verb::Delete && self.state == State::Succeeded
    }
}
