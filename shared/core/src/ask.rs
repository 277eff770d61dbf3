//! What a waiter asks, and which operations that selects.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::kinds::{HintId, Pending, Rules, Select};
use crate::{Report, Resource, State, Target, Time, Tolerance, Verb, pace};

const MAX_WARNINGS: usize = 50;

/// Which operation is meant.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pick {
    /// The running one, else the latest.
    #[default]
    Current,
    /// The first begun at or after this time.
    Since(Time),
    /// The one with this id or client request token.
    Operation(String),
    /// Whatever a command, which has now exited, began.
    After { started: Time, baseline: Option<Baseline> },
}

/// The latest operation before a command ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    pub id: String,
    pub began: Time,
    pub identifier: Option<String>,
    /// It was a delete that had not failed, so the resource may go without any help from the command.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deleting: bool,
}

impl Baseline {
    /// `None` if the report shows no operation, or a change set that the command may yet execute.
    pub fn of(report: &Report) -> Option<Self> {
        let is_proposed = report.state == State::Pending && report.kind.rules().pending == Pending::Proposed;
        let began = report.started_at.filter(|_| !is_proposed)?;
        let deleting =
            report.operation == Verb::Delete && !matches!(report.state, State::Failed | State::PartiallyFailed);
        Some(Self { id: report.id.clone(), began, identifier: report.details.identifier.clone(), deleting })
    }
}

/// When and how `run`'s command ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandExit {
    pub at: Time,
    /// Its exit status in words, if it failed.
    pub failure: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Until {
    #[default]
    Settled,
    RecordsReady,
    /// Only say how things stand.
    Now,
}

/// A waiter's question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ask {
    pub resource: Resource,
    /// Only this stack, or stack set, and none of its namesakes.
    pub identity: Option<String>,
    pub pick: Pick,
    pub for_delete: bool,
    pub allow_unchanged: bool,
    pub until: Until,
    /// How long to look for something that matches.
    pub grace: Duration,
    pub deadline: Option<Time>,
    pub fail_fast: bool,
    pub tolerance: Tolerance,
    /// Signal the deployment even if it ended long ago.
    pub announce: bool,
    /// Replaces the time for which nothing new must begin before a success is final.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quiet_for: Option<Duration>,
    /// How the command of [`Pick::After`] ended. Clients of the first release do not send it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<CommandExit>,
    /// Doubts about the question itself, such as a skewed clock. The answer's report repeats them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// A waiter on its way to the engine. Sending it twice does no harm.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Registration {
    pub id: String,
    pub ask: Ask,
}

impl Ask {
    pub fn new(resource: Resource) -> Self {
        Self {
            resource,
            identity: None,
            pick: Pick::Current,
            for_delete: false,
            allow_unchanged: false,
            until: Until::Settled,
            grace: pace::GRACE,
            deadline: None,
            fail_fast: false,
            tolerance: Tolerance::default(),
            announce: false,
            quiet_for: None,
            command: None,
            warnings: Vec::new(),
        }
    }

    /// The same question, answered by one look.
    #[must_use]
    pub fn at_once(self) -> Self {
        Self { until: Until::Now, grace: Duration::ZERO, deadline: None, fail_fast: false, ..self }
    }

    /// Says what is wrong with a question that could never be answered as meant.
    pub fn validate(&self) -> Result<(), String> {
        self.resource.validate().map_err(|error| error.to_string())?;
        let (kind, rules) = (self.resource.kind, self.rules());
        let baseline = if let Pick::After { baseline, .. } = &self.pick { baseline.as_ref() } else { None };
        let earlier_id =
            baseline.and_then(|baseline| baseline.identifier.as_ref()).filter(|_| rules.hint_id == HintId::Identity);
        for identity in self.identity.iter().chain(earlier_id) {
            if !Target::parse(kind, identity).is_ok_and(|target| target.name == self.resource.name) {
                return Err("the id does not belong to the target".into());
            }
        }
        let problem = match &self.pick {
            Pick::Operation(_) if !matches!(rules.select, Select::ByTimeOrId | Select::Grouped) => {
                "only stacks and stack sets have operation ids; select by time instead"
            }
            Pick::Operation(id) if id.is_empty() || id.len() > 128 => "an operation id has 1 to 128 characters",
            _ if self.until == Until::RecordsReady && !rules.has_records => "only certificates have records",
            _ if self.until == Until::RecordsReady && self.for_delete => "a deleted certificate has no records",
            _ if self.tolerance != Tolerance::default() && !rules.has_accounts => {
                "only organization packs, stack sets and requests on stack sets can fail in some accounts"
            }
            _ if self.tolerance.ignored_accounts.len() > 1000 => "at most 1,000 accounts can be ignored",
            _ if self.warnings.len() > MAX_WARNINGS => "a question carries at most 50 warnings",
            _ => return Ok(()),
        };
        Err(problem.into())
    }

    pub(crate) fn rules(&self) -> &'static Rules {
        self.resource.kind.rules()
    }

    /// The time from which operations count, if the question has one.
    pub fn start(&self) -> Option<Time> {
        match self.pick {
            Pick::Since(start) | Pick::After { started: start, .. } => Some(start),
            Pick::Current | Pick::Operation(_) => None,
        }
    }
}
