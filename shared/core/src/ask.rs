//! What a waiter asks, and which operations that selects.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::kinds::{Delete, HintId, Pending, Rules, Select};
use crate::{Nature, Operation, Report, Resource, SKEW, State, Target, Time, Tolerance, Verb, pace};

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

    /// A request's token that is unknown says nothing about its resource.
    pub(crate) fn awaits_absence(&self) -> bool {
        self.for_delete && self.rules().delete != Delete::OfAnother
    }

    /// It was there before `run`'s command, so if it is gone, the command deleted it. A request is never deleted.
    pub(crate) fn saw_it_before(&self) -> bool {
        let Pick::After { baseline: Some(baseline), .. } = &self.pick else { return false };
        // A stack set's delete takes only its instances.
        self.rules().delete == Delete::Stepwise || (!baseline.deleting && self.rules().delete.removes_target())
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

    /// One apply can be several stack set operations, which are then judged together.
    pub(crate) fn is_for_group(&self) -> bool {
        self.rules().select == Select::Grouped && self.start().is_some() && !self.for_delete
    }

    /// The operations that could be meant at all, oldest first.
    pub(crate) fn candidates<'a>(&self, operations: &'a [Operation]) -> Vec<&'a Operation> {
        let candidate = |operation: &&Operation| {
            (operation.nature != Nature::Rollback || self.for_delete)
                // `run`'s command has exited, so it will not execute a change set that it only made.
                && (operation.nature != Nature::NotBegun || self.command.is_none())
                && (self.identity.is_none() || operation.details.identifier == self.identity)
        };
        operations.iter().filter(candidate).collect()
    }

    /// What was over by then is not meant, although it began within the skew.
    pub(crate) fn threshold(&self) -> Option<Time> {
        match self.pick {
            _ if self.rules().select == Select::Always => None,
            Pick::Since(start) => Some(start),
            Pick::After { started, .. } => Some(started - pace::CLOCK_ERROR),
            Pick::Current | Pick::Operation(_) => None,
        }
    }

    /// An earlier operation does not become ours because its ending is still being confirmed.
    pub(crate) fn ended_before(&self, operation: &Operation) -> bool {
        operation.ended.or(operation.withheld).zip(self.threshold()).is_some_and(|(end, threshold)| end < threshold)
    }

    pub(crate) fn may_have_ended_before(&self, operation: &Operation) -> bool {
        operation.undated_success && !self.for_delete && Some(operation.began) < self.threshold()
    }

    /// A pack that is being deleted may still show the times of its last Put.
    pub(crate) fn is_untimed(&self, operation: &Operation) -> bool {
        self.rules().delete == Delete::UntimedAbsence && operation.verb == Verb::Delete
    }

    pub(crate) fn matches(&self, operation: &Operation) -> bool {
        let began_by = |start: Time| operation.began >= start - SKEW;
        let untimed = self.is_untimed(operation);
        let deleting = untimed && !operation.state.is_final();
        match &self.pick {
            // A token names one operation, whose times say little.
            _ if self.rules().select == Select::Always => true,
            Pick::Current => true,
            Pick::Operation(id) => operation.names.contains(id),
            Pick::Since(start) => {
                let reaches = deleting || (untimed && operation.ended.is_some());
                (began_by(*start) || (reaches && self.for_delete)) && !self.ended_before(operation)
            }
            Pick::After { started, baseline } => {
                let is_later = |baseline: &Baseline| {
                    operation.began >= baseline.began && self.resource.deployment_id(&operation.key) != baseline.id
                };
                (began_by(*started) || deleting || operation.verb == Verb::Delete && operation.ended >= Some(*started))
                    && !self.ended_before(operation)
                    && (baseline.as_ref().is_none_or(is_later) || (deleting && self.for_delete))
            }
        }
    }

    /// The first operation that is meant, if it shows yet. A later one may take its [place](Self::gives_way).
    pub(crate) fn choose<'a>(&self, candidates: &[&'a Operation], absent: bool) -> Option<&'a Operation> {
        let latest = *candidates.last()?;
        let fits = |operation: &&Operation| !self.for_delete || operation.verb == Verb::Delete;
        let mut matching = candidates.iter().copied().filter(|operation| self.matches(operation)).filter(fits);
        match self.pick {
            Pick::Current => {
                let is_running = |operation: &&Operation| {
                    !operation.state.is_final() && (!operation.confirming || operation.key == latest.key)
                };
                let running = candidates.iter().copied().rfind(is_running);
                // The history of a deleted namesake says nothing about the stack that is about to be made.
                let finished = (!absent || self.for_delete || self.identity.is_some()).then_some(latest);
                running.or(finished).filter(fits)
            }
            Pick::Operation(_) => matching.next_back(),
            // Without the time of the command's exit, nothing shows that a later success is the command's too.
            Pick::After { .. } if self.command.is_none() => {
                matching.clone().find(|op| op.state != State::Succeeded).or(matching.next_back())
            }
            Pick::Since(_) | Pick::After { .. } => matching.next(),
        }
    }

    pub(crate) fn command_failed(&self) -> bool {
        self.command.as_ref().is_some_and(|command| command.failure.is_some())
    }

    /// Whether this is a delete that may have only made room for a create.
    pub(crate) fn may_be_replaced(&self, operation: &Operation) -> bool {
        let ended = operation.verb == Verb::Delete && matches!(operation.state, State::Succeeded | State::Superseded);
        self.rules().delete.removes_target()
            && ended
            && self.start().is_some()
            && !self.for_delete
            && !self.command_failed()
    }

    /// Whether `later`, the next operation that is meant, is judged in place of `earlier`.
    ///
    /// The last operation of `run`'s command decides. One that began just after the command's exit may be the
    /// command's, by a skewed clock, or somebody else's, so it can spoil a success and cannot mend a failure.
    pub(crate) fn gives_way(&self, earlier: &Operation, later: &Operation) -> bool {
        // A delete whose end was hidden may have failed, unless what follows it is a new resource.
        let is_new = later.raw_status.as_deref().is_some_and(|status| status.starts_with("CREATE_"))
            || later.details.identifier != earlier.details.identifier;
        let replaces = self.may_be_replaced(earlier) && (earlier.state == State::Succeeded || is_new);
        let is_commands = self.command.as_ref().is_some_and(|exit| match earlier.state {
            // AWS gives no beginning for these, so they may have begun long before the time that they carry.
            State::Succeeded if later.verb == Verb::Renew || self.is_untimed(later) => true,
            State::Succeeded => later.began <= exit.at + SKEW,
            // The delete may be the rollback of a create whose failure cannot be read.
            State::Superseded if earlier.verb == Verb::Create && later.verb == Verb::Delete => false,
            _ => later.began <= exit.at,
        });
        replaces || is_commands
    }
}
