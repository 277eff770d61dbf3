//! One operation on a resource, in the form that all kinds share.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::status::Vocabulary;
use crate::{Details, State, Time, Timeline, Verb};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Nature {
    #[default]
    Deployment,
    /// A change set that nobody executed. Waiters see it; it is not tracked.
    NotBegun,
    /// The delete that undoes a create. Only `--for delete` sees it.
    Rollback,
    /// No operation at all, but a verdict on the resource as it is, which `--allow-unchanged` asks for.
    Unchanged,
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
            key: format!("unchanged:{}", self.key),
            nature: Nature::Unchanged,
            state: State::Succeeded,
            verb: Verb::None,
            summary: "nothing was deployed, and what stands is sound".into(),
            ..self.clone()
        };
        standing.details.causes.clear();
        standing.details.operation_id = None;
        standing
    }

    pub fn is_deletion(&self) -> bool {
        self.verb == Verb::Delete && self.state == State::Succeeded
    }
}
