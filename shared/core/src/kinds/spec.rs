//! The facts that each kind states about itself.
//!
//! Shared code never asks which kind it has. It asks these types, which have no `Default`, so that the compiler makes
//! a new kind answer every question.

use super::Watch;
use super::event::{Event, EventHints};
use crate::model::status::Vocabulary;
use crate::model::{Details, InvalidTarget, Kind, Report, State, Targets};

/// Everything about a kind that is data. The templates' IAM actions and event patterns, the help and the reference
/// pages are generated from it.
pub struct Spec {
    /// The code that reads the kind.
    pub watch: &'static dyn Watch,
    /// What the kind is in AWS's words, as a phrase for the manual.
    pub help: &'static str,
    /// What users give as the target, as a phrase for the manual.
    pub target_help: &'static str,
    /// How names and ARNs are spelled.
    pub naming: Naming,
    /// How operations behave.
    pub rules: Rules,
    /// The IAM actions without which there may be no verdict.
    pub required_actions: &'static [&'static str],
    /// The other IAM actions of its reads, which details, discovery and patterns need.
    pub optional_actions: &'static [&'static str],
    /// Whether `doctor` fails if the kind cannot be read. It only advises on the kinds that many accounts do not use, and
    /// that some regions do not have.
    pub doctor: Need,
    /// The EventBridge events that the service subscribes to for this kind.
    pub events: &'static [EventPattern],
    /// The API calls that begin an operation and are not in `events`. `why` looks in CloudTrail for who made them.
    pub other_start_calls: &'static [&'static str],
    /// The hints in an event from one of those sources. An event about another kind has none.
    pub hints: fn(&Event<'_>) -> EventHints,
    /// The tables of every status that the kind's APIs return.
    pub statuses: &'static [&'static Vocabulary],
    /// AWS's failure codes, each with one line of advice for the report.
    pub remedies: &'static [(&'static str, &'static str)],
    /// Where AWS's console shows the deployment in a report: the console's name for the service, and the page.
    pub console_page: fn(&Report) -> Option<(&'static str, String)>,
}

/// A target as a user or an event wrote it.
#[derive(Clone, Copy, Debug)]
pub enum Written<'a> {
    /// Anything that is not an ARN.
    Name(&'a str),
    /// An ARN of the kind's own service and resource type.
    Arn {
        /// The whole ARN.
        whole: &'a str,
        /// What follows the resource type and its slash.
        path: &'a str,
    },
}

/// A resource's name, and the id that tells it from earlier resources of that name if the target had one.
pub type NameAndId<'a> = (&'a str, Option<&'a str>);

/// The [`Naming::split`] of a kind that has no ARN.
pub(super) fn name_only(written: Written<'_>) -> Option<NameAndId<'_>> {
    match written {
        Written::Name(name) => Some((name, None)),
        Written::Arn { .. } => None,
    }
}

/// The [`Naming::check_operation_id`] of a kind whose ids are like CloudFormation's, or that has none.
pub(super) fn plain_operation_id(text: &str) -> Result<(), &'static str> {
    let is_valid = text.len() <= 128
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-');
    is_valid
        .then_some(())
        .ok_or("an operation id has 1 to 128 letters, digits and hyphens, and does not begin with a hyphen")
}

/// How the resources of a kind are named.
#[derive(Debug)]
pub struct Naming {
    /// The service and the resource type in the kind's ARNs, if it has ARNs.
    pub arn: Option<(&'static str, &'static str)>,
    /// Whose account id those ARNs hold.
    pub arn_account: ArnAccount,
    /// Takes a target apart. It returns `None` for a form that the kind does not accept.
    pub split: for<'a> fn(Written<'a>) -> Option<NameAndId<'a>>,
    /// The longest name that AWS allows, in bytes.
    pub max_length: usize,
    /// The characters that a name may hold besides ASCII letters and digits. Names are printed in shell commands
    /// without quotes, so none of these may mean anything to a shell.
    pub punctuation: &'static str,
    /// Who chooses the name.
    pub named_by: NamedBy,
    /// How the name begins if AWS made the resource as a part of another one. Such a part gets no signal of its own.
    pub part_prefix: Option<&'static str>,
    /// Checks the value of `--operation`. The error says what such an id looks like.
    pub check_operation_id: fn(&str) -> Result<(), &'static str>,
    /// The types that the kind's resources have in a stack and in Cloud Control.
    pub cloudformation_types: &'static [&'static str],
    /// Makes the error for a target that is not valid, from the kind and the quoted text.
    pub invalid: fn(Kind, String) -> InvalidTarget,
}

impl Naming {
    /// A plain name that the user chooses.
    pub(super) const USUAL: Self = Self {
        arn: None,
        arn_account: ArnAccount::Owner,
        split: name_only,
        max_length: 128,
        punctuation: "-",
        named_by: NamedBy::User,
        part_prefix: None,
        check_operation_id: plain_operation_id,
        cloudformation_types: &[],
        invalid: InvalidTarget::Name,
    };

    /// Whether a resource with this name is a part of another, and so no deployment of its own.
    pub fn is_part(&self, name: &str) -> bool {
        self.part_prefix.is_some_and(|prefix| name.starts_with(prefix))
    }
}

/// Whose account id an ARN holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArnAccount {
    /// The account in which the resource must be read.
    Owner,
    /// The organization's management account, even if a delegated administrator deploys the resource.
    Management,
}

/// Who chooses a resource's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NamedBy {
    /// The user does, so the service's `TrackedNames` patterns apply.
    User,
    /// AWS generates it, so no pattern could match it on purpose, and `TrackedNames` does not apply.
    Aws,
}

/// How the operations of a kind behave, as far as selecting and tracking them is concerned.
#[derive(Debug)]
pub struct Rules {
    /// Which past operations AWS can still show.
    pub history: History,
    /// How a waiter can say which operation it means.
    pub select: Select,
    /// How AWS shows that a delete has succeeded.
    pub delete: Delete,
    /// Whether AWS sends an event when an operation ends. If it does, looks are only a safety net, and can be rare.
    pub end_event: EndEvent,
    /// What the id in the kind's hints stands for.
    pub hint_id: HintId,
    /// How the service learns of a deployment that nobody waits for.
    pub discovery: Discovery,
    /// What the state `pending` means for an operation.
    pub pending: Pending,
    /// The state of an operation whose resource was deleted before the operation's end could be read.
    pub when_vanished: State,
    /// Whether an operation can fail in some accounts and succeed in others, and where a report counts them.
    pub accounts: Accounts,
    /// Which stacks and requests can end before the operation that they began on such a resource has succeeded.
    pub child_of: ChildOf,
    /// Whether an operation has validation records, so that `--until records-ready` applies.
    pub has_records: bool,
    /// Whether a listing gives the resources' tags, so that `--tag` applies.
    pub has_tags: bool,
    /// Whether a look passes a report's `identifier` back to AWS, to tell the resource from others that had its name.
    /// The identifier must then be a valid target with that name.
    pub reads_by_identifier: bool,
    /// Whether to poll less often. That suits a kind whose looks cost many calls, and whose history is kept, so that
    /// a slower look misses nothing.
    pub slow_polls: bool,
    /// Whether the kind implements [`Watch::list_running`](super::Watch::list_running).
    pub lists_running: bool,
}

impl Rules {
    /// Whether a waiter can select an operation by its id.
    pub(crate) fn has_ids(&self) -> bool {
        matches!(self.select, Select::ByTimeOrId | Select::Grouped)
    }

    /// Whether `--max-failed` and `--ignore-account` apply.
    pub fn has_accounts(&self) -> bool {
        self.accounts != Accounts::Never
    }

    /// The counts of the accounts or instances in a report of this kind.
    pub fn accounts_in(&self, details: &Details) -> Option<Targets> {
        match self.accounts {
            Accounts::Never => None,
            Accounts::InTargets => details.targets,
            Accounts::InChildTargets => details.child_targets,
        }
    }
}

/// Where a report counts the accounts or instances of its operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accounts {
    /// The operation has none.
    Never,
    /// In `targets`.
    InTargets,
    /// In `child_targets`, because only its children have any, and `targets` counts something else.
    InChildTargets,
}

/// Which stacks and requests have a resource's operation as a child. The others end only when that operation has, and
/// fail if it does. Each variant includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChildOf {
    Nothing,
    /// A stack in express mode, which waits for no resource.
    ExpressStack,
    /// A Cloud Control request too.
    Request,
    /// Any stack too.
    Stack,
}

/// Which past operations AWS can still show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum History {
    /// All of them, so a later operation cannot hide how an earlier one ended.
    Kept,
    /// Only the latest. An operation that is replaced before its end was read is `superseded`.
    LatestOnly,
    /// The target is the token of a single operation, so there is never another.
    Token,
}

/// How a waiter can say which operation it means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Select {
    /// Only by the time at which it began.
    ByTime,
    /// By time, or by its id with `--operation`.
    ByTimeOrId,
    /// By time or by id. One deploy can be several operations, so those selected by time are judged together.
    Grouped,
    /// The target names one operation, which is always the one meant, whatever the selector says.
    Always,
}

/// How AWS shows that a delete has succeeded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delete {
    /// The delete stays in a history that can be read after the resource has gone.
    Logged,
    /// The resource disappears at once, and leaves no trace of the delete.
    Absence,
    /// The resource shows the delete for a while, possibly with the times of its last update, and then disappears.
    UntimedAbsence,
    /// A delete operation removes only parts of the resource. The resource itself is deleted separately.
    Stepwise,
    /// A delete operation removes some other resource. The target stays, and its absence proves nothing.
    OfAnother,
}

impl Delete {
    /// Whether the target is gone once a delete operation has succeeded.
    pub(crate) fn removes_target(self) -> bool {
        match self {
            Self::Logged | Self::Absence | Self::UntimedAbsence => true,
            Self::Stepwise | Self::OfAnother => false,
        }
    }
}

/// Whether AWS sends an event when an operation ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EndEvent {
    /// It does, for every ending.
    Always,
    /// It does for the ending, but not when the validation records appear, so those must be polled for.
    OnceRecordsReady,
    /// It does, except for a delete.
    UnlessDelete,
    /// It does not, but the stack that deploys the resource does, if there is one.
    FromItsStack,
    /// It does not, so only polling finds the ending.
    Never,
}

/// What the id in a kind's hints stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HintId {
    /// One of the resources that have had the name. A report's `identifier` is such an id too.
    Identity,
    /// One operation, if the hints carry an id at all.
    Operation,
}

/// How the service learns of a deployment that nobody waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Discovery {
    /// From AWS's own events, which every account sends.
    Events,
    /// From a listing every few minutes too, because the events can be missing. For example, an account may have no
    /// CloudTrail trail.
    Listing,
    /// From AWS's own events, and from a listing every 15 minutes, because AWS does not promise to send them.
    RareListing,
}

/// What the state `pending` means for an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pending {
    /// It was accepted, and will run without anybody's help.
    Queued,
    /// It is only proposed, as a change set is, and a later command may still start it.
    Proposed,
}

/// Whether `doctor` needs a kind to be readable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Required,
    Optional,
}

/// EventBridge events of one source that the service subscribes to.
#[derive(Clone, Copy, Debug)]
pub struct EventPattern {
    /// The events' `source`, such as `aws.acm`.
    pub source: &'static str,
    /// The values of `detail-type`, for the events that the service sends itself.
    pub detail_types: &'static [&'static str],
    /// The values of `detail.eventName`, for the API calls that CloudTrail reports.
    pub calls: &'static [&'static str],
}
