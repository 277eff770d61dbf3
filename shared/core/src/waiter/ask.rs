//! The question that a waiter asks: which resource, which of its operations, and until when to wait.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Definition, Tolerance};
use crate::kinds::{Pending, Rules, StackSets, Target};
use crate::model::{Kind, Labels, Place, Report, Resource, Secrets, State, Time, Verb, Warning, labels, pace};

// A waiter is stored in one DynamoDB item of at most 400 KB, together with a report of up to `Report::LIMIT` bytes. These
// limits keep a question well within the rest.
const MAX_WARNINGS: usize = 50;
const MAX_IGNORED_ACCOUNTS: usize = 1000;
/// The most bytes of a question's text fields, in JSON. A Cloud Control identifier, the longest, has up to 1,024.
const MAX_TEXT: usize = 2048;

/// Which of the resource's operations a waiter means.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pick {
    /// The operation that is running, or the latest one if none is.
    #[default]
    Current,
    /// The operations that began at or after this time. [`Deciding`] says which of them gives the verdict.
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

/// Which operation gives the verdict, if several began between the time of [`Pick::Since`] and the start of the wait.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Deciding {
    /// The first that does not succeed. An exact time is the start of one deploy, so all of them belong to it.
    #[default]
    FirstFailure,
    /// The last. An age or a date can also hold earlier deploys.
    Last,
    /// The first. A release follows each member's operations one after another.
    First,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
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
    pub resource: Resource,
    /// The id of one stack or stack set. If set, other resources that had the same name are ignored.
    pub identity: Option<String>,
    /// Which operation is meant.
    pub pick: Pick,
    /// Whether the waiter wants the resource deleted (`--for delete`).
    pub for_delete: bool,
    /// Whether a healthy resource passes when no operation began (`--allow-unchanged`).
    pub allow_unchanged: bool,
    /// Whether an operation must have begun, even where the default lets a resource pass without one
    /// (`--require-change`).
    #[serde(default, skip_serializing_if = "is_default")]
    pub require_change: bool,
    /// When the wait began, on AWS's clock. The engine can get the question later than that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asked: Option<Time>,
    /// Which of several operations gives the verdict.
    #[serde(default, skip_serializing_if = "is_default")]
    pub deciding: Deciding,
    /// The id of a deployment that the caller has had its verdict on. It counts only if no other begins within the grace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous: Option<String>,
    /// Whether the resource is known to have existed, because the target is its ARN or a listing has shown it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_existed: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stack_sets: StackSets,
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
    /// Whether to publish a signal for the deployment even if it ended long ago. A release is signalled only with this.
    pub announce: bool,
    /// How long no new stack set operation must begin before a success is final. It replaces the computed time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quiet_for: Option<Duration>,
    /// How the command of [`Pick::After`] ended. The provider sends none, because it makes the call itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<CommandExit>,
    /// Warnings about the question itself, such as a skewed clock. The answer's report repeats them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
    /// Labels for the answer's report, and for the deployment that the waiter selects.
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub labels: Labels,
    /// Whether [`Pick::Current`] takes the latest failure, and not the latest operation, if none is running. This is
    /// `deploywatch why`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub prefers_failure: bool,
    /// Whether the service itself asks, to record what was running or broken before it was installed. That is not signalled.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_inventory: bool,
    /// The members, if `resource` is a release.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub release: Option<Box<Definition>>,
    /// Whether the caller reads outputs with its own credentials, so that the service need not keep them for it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reads_own_outputs: bool,
    /// The values that the client removes from each report. They are never sent to the service.
    #[serde(skip)]
    pub secrets: Secrets,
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
            require_change: false,
            asked: None,
            deciding: Deciding::default(),
            previous: None,
            has_existed: false,
            stack_sets: StackSets::default(),
            until: Until::Settled,
            grace: pace::GRACE,
            deadline: None,
            fail_fast: false,
            tolerance: Tolerance::default(),
            announce: false,
            quiet_for: None,
            command: None,
            warnings: Vec::new(),
            labels: Labels::new(),
            prefers_failure: false,
            is_inventory: false,
            release: None,
            reads_own_outputs: false,
            secrets: Secrets::default(),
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
        self.check_sizes()?;
        self.check_identities()?;
        self.check_release()?;
        labels::validate(&self.labels)?;
        let only_for = |setting: &str, applies: fn(&Rules) -> bool| {
            let kinds = || Kind::names("or", |spec| applies(&spec.rules));
            applies(rules).then_some(()).ok_or_else(|| format!("{setting} applies only to {}, not to {kind}", kinds()))
        };
        if let Pick::Operation(id) = &self.pick {
            only_for("selecting by operation id", Rules::has_ids)?;
            (kind.spec().naming.check_operation_id)(id)?;
        }
        if self.until == Until::RecordsReady {
            only_for("waiting until records-ready", |rules| rules.has_records)?;
        }
        if self.tolerance != Tolerance::default() {
            only_for("tolerating failed accounts", Rules::has_accounts)?;
        }
        if self.until == Until::RecordsReady && self.for_delete {
            return Err("records-ready cannot be combined with a wait for a delete, because a deleted certificate has no records".into());
        }
        Ok(())
    }

    fn check_release(&self) -> Result<(), String> {
        let definition = match (&self.release, self.resource.kind == Kind::Release) {
            (None, false) => return Ok(()),
            (Some(definition), true) => definition,
            _ => return Err("a release needs targets, and cannot be the target of another wait".into()),
        };
        if matches!(self.pick, Pick::Operation(_)) || self.until == Until::RecordsReady {
            return Err("a release judges whole deploys, so it takes neither an operation id nor records-ready".into());
        }
        let has_accounts = definition.patterns.iter().any(|pattern| pattern.resource.kind.rules().has_accounts());
        if self.tolerance != Tolerance::default() && !has_accounts && definition.origin.is_certain() {
            let kinds = Kind::names("or", |spec| spec.rules.has_accounts());
            return Err(format!(
                "tolerating failed accounts applies only to {kinds}, and the release has none of those"
            ));
        }
        definition.validate()
    }

    /// The accounts that must be readable for the question to be accepted.
    pub fn accounts(&self) -> Vec<&str> {
        match &self.release {
            // Each member's own waiter is refused instead.
            Some(release) if !release.origin.is_certain() => Vec::new(),
            Some(release) => release.patterns.iter().map(|pattern| pattern.resource.place.account.as_str()).collect(),
            None => vec![&self.resource.place.account],
        }
    }

    /// Whether this registers a release before its command, so that a [`Runner`](crate::release::Runner) follows.
    pub fn has_runner(&self) -> bool {
        self.release.is_some() && matches!(self.pick, Pick::After { .. }) && self.command.is_none()
    }

    fn baseline(&self) -> Option<&Baseline> {
        if let Pick::After { baseline, .. } = &self.pick { baseline.as_ref() } else { None }
    }

    fn check_sizes(&self) -> Result<(), String> {
        let accounts = &self.tolerance.ignored_accounts;
        if accounts.len() > MAX_IGNORED_ACCOUNTS {
            return Err("at most 1,000 accounts can be ignored".into());
        }
        accounts.iter().try_for_each(|account| Place::account(account).map(drop)).map_err(|error| error.to_string())?;
        if self.warnings.len() > MAX_WARNINGS {
            return Err("a question carries at most 50 warnings".into());
        }
        let baseline =
            self.baseline().into_iter().flat_map(|baseline| baseline.identifier.iter().chain([&baseline.id]));
        let failure = self.command.iter().flat_map(|command| &command.failure);
        let warnings: Vec<String> = self.warnings.iter().map(Warning::to_string).collect();
        let mut texts = baseline.chain(failure).chain(&self.identity).chain(&self.previous).chain(&warnings);
        match texts.all(|text| serde_json::to_string(text).is_ok_and(|json| json.len() <= MAX_TEXT)) {
            true => Ok(()),
            false => Err("each id, warning and exit status in a question has at most 2,048 bytes".into()),
        }
    }

    /// Checks the ids that a look passes to AWS. One look serves all of a resource's waiters, so an id that AWS refuses
    /// would fail the others too.
    fn check_identities(&self) -> Result<(), String> {
        let Resource { place, kind, name } = &self.resource;
        let earlier = self
            .baseline()
            .and_then(|baseline| baseline.identifier.as_ref())
            .filter(|_| self.rules().reads_by_identifier);
        let is_own = |target: Target| {
            target.name == *name
                && target.account.is_none_or(|account| account == place.account)
                && target.region.is_none_or(|region| region == place.region)
        };
        match self.identity.iter().chain(earlier).all(|identity| Target::parse(*kind, identity).is_ok_and(is_own)) {
            true => Ok(()),
            false => {
                Err("the given id belongs to a resource with another name, account or region than the target".into())
            }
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
