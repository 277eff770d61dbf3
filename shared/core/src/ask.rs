//! The question that a waiter asks: which resource, which of its operations, and until when to wait.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::kinds::{HintId, Pending, Rules, Select};
use crate::{Kind, Report, Resource, State, Target, Time, Tolerance, Verb, pace};

const MAX_WARNINGS: usize = 50;

/// Which of the resource's operations a waiter means.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pick {
    /// The operation that is running, or the latest one if none is.
    #[default]
    Current,
    /// The first operation that began at or after this time.
    Since(Time),
    /// The operation with this id or client request token.
    Operation(String),
    /// Whatever the command of `deploywatch run` began. The command has exited by now.
    After {
        /// When the command was started, on AWS's clock.
        started: Time,
        /// The latest operation before then, if there was one.
        baseline: Option<Baseline>,
    },
}

/// The resource's latest operation before `run` started its command. It is never taken for the command's work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    /// The id of that deployment, as in [`Report::id`].
    pub id: String,
    /// When that operation began.
    pub began: Time,
    /// AWS's id of the resource at that time.
    pub identifier: Option<String>,
    /// Whether that operation was a delete that had not failed. If so, the resource may disappear without the command
    /// having deleted it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deleting: bool,
}

impl Baseline {
    /// Takes the baseline from a report. Returns `None` if the report shows no operation, or only a change set that the
    /// command may still execute.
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
    /// When the command exited, on AWS's clock.
    pub at: Time,
    /// The command's exit status in words, or `None` if it succeeded.
    pub failure: Option<String>,
}

/// What ends a wait.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Until {
    /// The deployment reaches a final state.
    #[default]
    Settled,
    /// A certificate's validation records are all known.
    RecordsReady,
    /// The first look ends it, whatever the state. This is `deploywatch status`.
    Now,
}

/// A waiter's question, parsed and checked. [`Question`](crate::question::Question) is the form that people write.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ask {
    /// The resource to watch.
    pub resource: Resource,
    /// The id of one stack or stack set. If set, other resources that had the same name are ignored.
    pub identity: Option<String>,
    /// Which operation is meant.
    pub pick: Pick,
    /// Whether the waiter wants the resource deleted (`--for delete`).
    pub for_delete: bool,
    /// Whether a healthy resource passes when no operation began (`--allow-unchanged`).
    pub allow_unchanged: bool,
    /// What ends the wait.
    pub until: Until,
    /// How long to wait for a matching operation to appear before the answer is `not_found`.
    pub grace: Duration,
    /// When the wait times out.
    pub deadline: Option<Time>,
    /// Whether to answer as soon as failure is certain, without waiting for the rollback.
    pub fail_fast: bool,
    /// Which failed accounts or instances the waiter accepts.
    pub tolerance: Tolerance,
    /// Whether to publish a signal for the deployment even if it ended long ago.
    pub announce: bool,
    /// How long no new stack set operation must begin before a success is final. It replaces the computed time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quiet_for: Option<Duration>,
    /// How the command of [`Pick::After`] ended. Clients of the first release do not send it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<CommandExit>,
    /// Warnings about the question itself, such as a skewed clock. The answer's report repeats them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// The message that registers a waiter with the engine. It is idempotent, so a client may send it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Registration {
    /// The waiter's id, which the client chooses.
    pub id: String,
    /// The waiter's question.
    pub ask: Ask,
}

impl Ask {
    /// Asks about the running or latest operation on `resource`, with the default settings.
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

    /// Turns the question into one that the first look answers, as `deploywatch status` does.
    #[must_use]
    pub fn at_once(self) -> Self {
        Self { until: Until::Now, grace: Duration::ZERO, deadline: None, fail_fast: false, ..self }
    }

    /// Checks that the settings fit each other and the resource's kind. The error says what to change.
    pub fn validate(&self) -> Result<(), String> {
        self.resource.validate().map_err(|error| error.to_string())?;
        let (kind, rules) = (self.resource.kind, self.rules());
        let baseline = if let Pick::After { baseline, .. } = &self.pick { baseline.as_ref() } else { None };
        let earlier_id =
            baseline.and_then(|baseline| baseline.identifier.as_ref()).filter(|_| rules.hint_id == HintId::Identity);
        for identity in self.identity.iter().chain(earlier_id) {
            if !Target::parse(kind, identity).is_ok_and(|target| target.name == self.resource.name) {
                return Err("the given id belongs to a resource with another name than the target".into());
            }
        }
        let only_for = |setting: &str, applies: fn(&Rules) -> bool| {
            let kinds = || Kind::names("or", |spec| applies(&spec.rules));
            applies(rules).then_some(()).ok_or_else(|| format!("{setting} applies only to {}, not to {kind}", kinds()))
        };
        if let Pick::Operation(id) = &self.pick {
            only_for("selecting by operation id", |rules| {
                matches!(rules.select, Select::ByTimeOrId | Select::Grouped)
            })?;
            if id.is_empty() || id.len() > 128 {
                return Err("an operation id has 1 to 128 characters".into());
            }
        }
        if self.until == Until::RecordsReady {
            only_for("waiting until records-ready", |rules| rules.has_records)?;
        }
        if self.tolerance != Tolerance::default() {
            only_for("tolerating failed accounts", |rules| rules.has_accounts)?;
        }
        if self.until == Until::RecordsReady && self.for_delete {
            Err("records-ready cannot be combined with a wait for a delete, because a deleted certificate has no records".into())
        } else if self.tolerance.ignored_accounts.len() > 1000 {
            Err("at most 1,000 accounts can be ignored".into())
        } else if self.warnings.len() > MAX_WARNINGS {
            Err("a question carries at most 50 warnings".into())
        } else {
            Ok(())
        }
    }

    pub(crate) fn rules(&self) -> &'static Rules {
        self.resource.kind.rules()
    }

    /// The start of the question: the `--since` time, or when `run` started its command.
    pub fn start(&self) -> Option<Time> {
        match self.pick {
            Pick::Since(start) | Pick::After { started: start, .. } => Some(start),
            Pick::Current | Pick::Operation(_) => None,
        }
    }
}
