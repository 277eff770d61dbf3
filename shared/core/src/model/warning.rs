//! Every warning that a report can have, and whether it may stand beside a pass.
//!
//! Nobody reads the warnings of a green job. So a warning may stand beside a pass only if it is about a detail, or about
//! something that the user asked for. If a careful operator who read it would go and check the deploy, it may not.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Kind, MESSAGE_LIMIT, Operation, Time, Verb};
use crate::text;

/// Which fact a pass lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Missing {
    Place,
    Operation,
    /// A later operation of the same deploy cannot be ruled out.
    LaterOperation,
    /// A part has no success of its own. It may get one yet.
    Parts,
    /// The accounts that must report are not known. AWS's summary may yet end, and then they need not be.
    AccountList,
    /// A read that could hide a failure was denied.
    Reads,
}

/// What the reader of a report should know besides its verdict. In JSON it is its text.
#[derive(Clone, Debug, strum::Display)]
pub enum Warning {
    // Evidence that is missing.
    #[strum(to_string = "AWS reports {0:?}, a status that this version does not know")]
    UnknownStatus(String),
    #[strum(to_string = "only {reported} reported, and the organization's accounts cannot be listed: {why}")]
    AccountsNotListed { reported: String, why: String },
    #[strum(to_string = "the service runs fewer tasks than it wants")]
    TasksNotRunning,
    #[strum(
        to_string = "a create that failed and deleted itself cannot be ruled out (give --for delete if the delete was meant): {0}"
    )]
    DeletedStacksNotListed(String),
    #[strum(to_string = "instances that the update left out may have failed too: {0}")]
    InstancesNotListed(String),
    #[strum(to_string = "{0}")]
    SetsMayBeHidden(String),
    #[strum(to_string = "nothing was deployed here, and the place that the command may deploy to cannot be read: {0}")]
    OtherPlaceUnread(String),
    #[strum(to_string = "{what} cannot be judged: {why}")]
    NotJudged { what: String, why: String },
    /// A warning from the stored report of a partial failure. Only its text is stored, so it may say that evidence is
    /// missing. A tolerance must therefore not turn that failure into a pass.
    #[strum(to_string = "{0}")]
    OfStoredFailure(String),

    // What only a failure, or a wait without a verdict, has to say.
    #[strum(to_string = "{0}")]
    CommandFailed(String),
    #[strum(to_string = "this operation ended {0} before the wait began")]
    OldOperation(String),
    #[strum(
        to_string = "{target} was taken for the name of a {kind}, as was every word after it. To wait for several kinds, list them with --file"
    )]
    KindAsName { kind: Kind, target: String },
    #[strum(to_string = "the deployment {0} is rolling this one back")]
    RollbackRunning(String),
    #[strum(to_string = "the rollback, deployment {id}, ended as {status}")]
    RollbackEnded { id: String, status: String },
    #[strum(to_string = "there is no rollback: {0}")]
    NoRollback(String),
    #[strum(to_string = "the rollback did not finish, so the group may have instances of both versions")]
    MixedInstances,
    #[strum(to_string = "{0}% of the instances were replaced, and they stay in the group")]
    InstancesStay(i32),
    #[strum(to_string = "the resource {0} may remain, since Cloud Control does not roll back")]
    ResourceMayRemain(String),

    // Details that could not be read, or that did not fit.
    #[strum(to_string = "{what} are left out: {why}")]
    LeftOut { what: &'static str, why: String },
    #[strum(to_string = "{what} could not be examined: {why}")]
    NotExamined { what: String, why: String },
    #[strum(to_string = "judged without the stack's events, so causes may be missing: {0}")]
    WithoutEvents(String),
    #[strum(to_string = "the report may lack what is in the stack {stack}: {why}")]
    NestedStackUnread { stack: String, why: String },
    #[strum(to_string = "no failure is among the stack's last {0} events, and older ones were not read")]
    OlderEventsUnread(usize),
    #[strum(to_string = "the causes name {named} of the {failed} targets that failed")]
    FewerCauses { named: usize, failed: u64 },
    /// Only moto lacks the call, and it never rolls a deployment back.
    #[strum(to_string = "only DescribeServices was read, and it does not show a past rollback: {0}")]
    EmulatorLacksDeployments(String),

    // What the user asked for, or wrote.
    #[strum(to_string = "the wait passes, because max-failed or the ignored accounts allow these failures")]
    Tolerated,
    #[strum(to_string = "the stack was deployed in express mode, so its resources may not be {0} yet")]
    ExpressMode(&'static str),
    #[strum(to_string = "the last checkpoint is at {0}%, so the other instances were not replaced")]
    LastCheckpoint(i32),
    #[strum(to_string = "{0}")]
    HookOnlyWarns(String),
    #[strum(to_string = "this deployment is the rollback of {0}, which did not succeed")]
    IsRollback(String),
    #[strum(to_string = "the account {0} has fewer than 12 digits, and was taken as {0:0>12}: write it in quotes")]
    PaddedAccount(String),
    #[strum(to_string = "since is a date without a time, and was taken as midnight UTC: {0}")]
    SinceIsDate(Time),
    #[strum(
        to_string = "this machine's clock is {skew} AWS's, so a since time that was read from it can {risk}: set the clock, give an age such as 10m, or use run"
    )]
    SkewedClock { skew: String, risk: &'static str },

    // What happened beside a deploy that is live.
    #[strum(to_string = "an earlier {verb} of the same deploy {how}")]
    EarlierFailure { verb: Verb, how: String },
    #[strum(to_string = "the latest {0}")]
    LatestWasUndone(String),
    #[strum(to_string = "{resource} was left behind: {why}")]
    LeftBehind { resource: String, why: String },
    #[strum(to_string = "{0} left behind in nested stacks did not fit")]
    MoreLeftBehind(String),
    #[strum(to_string = "the resource was already gone")]
    AlreadyGone,
    #[strum(to_string = "the operation touched no instance")]
    NoInstance,
    #[strum(to_string = "no operation has brought {0} up to date; AWS shows that as PENDING")]
    PendingInstances(String),
    #[strum(to_string = "outside this operation, the set has {count}, which must be deleted and made again: {names}")]
    InoperableInstances { count: String, names: String },
    #[strum(to_string = "the certificate's renewal has not ended: {0}")]
    RenewalRunning(String),
    #[strum(to_string = "{0}")]
    Dns(String),
    #[strum(to_string = "there has been a later deployment: {0}")]
    LaterDeployment(String),

    #[strum(to_string = "{member}: {warning}")]
    OfMember { member: String, warning: Box<Self> },
    /// A warning that was read back from JSON. The pass beside it, if there is one, was decided before it was written.
    #[strum(to_string = "{0}")]
    Stored(String),
}

impl Warning {
    /// The evidence that the warning says is missing, or `None` if it may stand beside a pass.
    pub(crate) fn missing(&self) -> Option<Missing> {
        use Warning::*;
        match self {
            UnknownStatus(_) | TasksNotRunning => Some(Missing::Parts),
            AccountsNotListed { .. } => Some(Missing::AccountList),
            DeletedStacksNotListed(_)
            | InstancesNotListed(_)
            | SetsMayBeHidden(_)
            | OtherPlaceUnread(_)
            | OfStoredFailure(_)
            | NotJudged { .. } => Some(Missing::Reads),
            KindAsName { .. } => Some(Missing::Place),
            OldOperation(_) => Some(Missing::Operation),
            CommandFailed(_)
            | RollbackRunning(_)
            | RollbackEnded { .. }
            | NoRollback(_)
            | MixedInstances
            | InstancesStay(_)
            | ResourceMayRemain(_) => Some(Missing::Parts),
            OfMember { warning, .. } => warning.missing(),
            LeftOut { .. }
            | NotExamined { .. }
            | WithoutEvents(_)
            | NestedStackUnread { .. }
            | OlderEventsUnread(_)
            | FewerCauses { .. }
            | EmulatorLacksDeployments(_) => None,
            Tolerated
            | ExpressMode(_)
            | LastCheckpoint(_)
            | HookOnlyWarns(_)
            | IsRollback(_)
            | PaddedAccount(_)
            | SinceIsDate(_)
            | SkewedClock { .. } => None,
            EarlierFailure { .. }
            | LatestWasUndone(_)
            | LeftBehind { .. }
            | MoreLeftBehind(_)
            | AlreadyGone
            | NoInstance
            | PendingInstances(_)
            | InoperableInstances { .. }
            | RenewalRunning(_)
            | Dns(_)
            | LaterDeployment(_)
            | Stored(_) => None,
        }
    }

    /// The warning that a detail of the report is missing.
    pub fn left_out(what: &'static str, why: impl ToString) -> Self {
        Self::LeftOut { what, why: why.to_string() }
    }

    /// The warning that a part of the verdict, such as a child, could not be read.
    pub(crate) fn not_judged(what: &str, why: impl ToString) -> Self {
        Self::NotJudged { what: what.into(), why: why.to_string() }
    }

    /// The warning that `operation` did not succeed, and that a later one made up for it.
    pub(crate) fn earlier_failure(operation: &Operation) -> Self {
        let cause = operation.details.causes.first().map(|cause| format!(": {cause}")).unwrap_or_default();
        let how = if operation.state.is_failure() { "failed" } else { "was not seen to succeed" };
        Self::EarlierFailure { verb: operation.verb, how: format!("{how}{cause}") }
    }

    /// The warning in words, as a report has it.
    pub fn text(&self) -> String {
        text::excerpt(&self.to_string(), MESSAGE_LIMIT)
    }
}

/// A warning equals its stored form, so that a report which has not changed is not written again.
impl PartialEq for Warning {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

impl Serialize for Warning {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text())
    }
}

impl<'de> Deserialize<'de> for Warning {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::Stored)
    }
}
