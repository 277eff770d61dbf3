//! A rollout: one Put or Delete with which AWS Config deploys something to every account of an organization. The kinds
//! `org-pack` and `org-rule` share this code.

mod judge;
mod memo;
mod read;
#[cfg(test)]
pub(super) mod tests;
mod unchanged;

use std::collections::BTreeSet;

use async_trait::async_trait;
pub use judge::Case;
pub use memo::Memo;
pub(super) use read::{check_access, list, read};

use super::spec::*;
use super::{Page, Read, Sighting};
use crate::model::status::{Status, status};
use crate::model::{State, Time, Verb};

/// The statuses of a summary and of a row.
pub(super) const STATUSES: &[Status] = &[
    status("CREATE_IN_PROGRESS", State::InProgress, Verb::Create),
    status("CREATE_SUCCESSFUL", State::Succeeded, Verb::Create),
    status("CREATE_FAILED", State::Failed, Verb::Create),
    status("UPDATE_IN_PROGRESS", State::InProgress, Verb::Update),
    status("UPDATE_SUCCESSFUL", State::Succeeded, Verb::Update),
    status("UPDATE_FAILED", State::Failed, Verb::Update),
    status("DELETE_IN_PROGRESS", State::InProgress, Verb::Delete),
    status("DELETE_SUCCESSFUL", State::Succeeded, Verb::Delete),
    status("DELETE_FAILED", State::Failed, Verb::Delete),
];

/// How the shared code treats every kind of rollout.
pub(super) const RULES: Rules = Rules {
    history: History::LatestOnly,
    select: Select::ByTime,
    delete: Delete::UntimedAbsence,
    end_event: EndEvent::Never,
    hint_id: HintId::Operation,
    discovery: Discovery::Listing,
    pending: Pending::Queued,
    when_vanished: State::Superseded,
    accounts: Accounts::InTargets,
    child_of: ChildOf::Request,
    has_records: false,
    has_tags: false,
    reads_by_identifier: false,
    slow_polls: false,
    lists_running: false,
};

/// Takes the name from a target. An ARN ends in `TYPE/NAME-SUFFIX`, where AWS chooses the suffix.
pub(super) fn split(written: Written<'_>) -> Option<NameAndId<'_>> {
    Some(match written {
        Written::Name(name) => (name, None),
        Written::Arn { path, .. } => (path.rsplit_once('-').map_or(path, |(name, _)| name), None),
    })
}

/// The AWS calls of the rollouts of kind `K`. [`Apis`](super::Apis) says what every implementation must do.
#[async_trait]
pub trait Api<K>: Send + Sync {
    /// The last Put of the named resource, or of every one.
    async fn puts(&self, name: Option<&str>, token: Option<String>) -> Read<Page<Put>>;
    /// The summary status of one resource.
    async fn summary(&self, name: &str) -> Read<Option<Row>>;
    /// The summary status of every resource. Discovery needs it to notice a delete that fails.
    async fn summaries(&self, token: Option<String>) -> Read<Page<Sighting>>;
    /// The status in each account, or only in the given one.
    async fn rows(&self, name: &str, account: Option<&str>, token: Option<String>) -> Read<Page<Row>>;
}

/// The calls to AWS Organizations that rollouts and stack sets need.
#[async_trait]
pub trait OrganizationApi: Send + Sync {
    /// `organizations:ListAccounts`.
    async fn accounts(&self, token: Option<String>) -> Read<Page<Account>>;
    /// The id of the management account, from `organizations:DescribeOrganization`. It is `None` outside an organization.
    async fn management_account(&self) -> Read<Option<String>>;
    /// The ids of the delegated administrators of StackSets, from `organizations:ListDelegatedAdministrators`.
    async fn stack_set_administrators(&self, token: Option<String>) -> Read<Page<String>>;
}

/// The latest Put call, from a row of `DescribeOrganizationConformancePacks` or its like.
#[derive(Clone, Debug, Default)]
pub struct Put {
    pub name: String,
    pub arn: Option<String>,
    /// `LastUpdateTime`: when the Put was made.
    pub at: Time,
    /// `ExcludedAccounts`.
    pub excluded: BTreeSet<String>,
}

/// A status: either the summary for the whole organization, or the row of one account.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Row {
    /// The account id. It is empty in the summary.
    pub account: String,
    pub status: String,
    /// `ErrorCode`.
    pub code: Option<String>,
    /// `ErrorMessage`.
    pub message: Option<String>,
    /// `LastUpdateTime`.
    pub updated: Option<Time>,
}

impl Row {
    /// The row as the text that a [`RunningSample`](crate::kinds::RunningSample) compares.
    pub(crate) fn snapshot(&self) -> String {
        format!("{} {}", self.status, self.updated.unwrap_or_default())
    }
}

/// A row of `organizations:ListAccounts`.
#[derive(Clone, Debug)]
pub struct Account {
    pub id: String,
    pub name: String,
    /// Whether the account is active, and not suspended or closing.
    pub active: bool,
    /// Whether this is the organization's management account.
    pub management: bool,
}

/// The organization's accounts, which say who should have a row.
#[derive(Clone, Debug)]
pub enum AccountList {
    /// This look has not read the list.
    NotRead,
    /// The whole list.
    Read(Vec<Account>),
    /// The list cannot be read, for this reason.
    Denied(String),
}

/// What one look read about a rollout.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// The region that was read.
    pub region: String,
    /// The latest Put.
    pub put: Put,
    /// The status for the whole organization.
    pub summary: Row,
    /// The status of each account.
    pub rows: Vec<Row>,
}
