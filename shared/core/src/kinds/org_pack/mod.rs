//! The kind `org-pack`: an AWS Config conformance pack that is deployed to the accounts of an organization.

mod statuses;

use async_trait::async_trait;
pub use statuses::ORG_PACK;

use super::rollout::{Account, Put, Row, read};
use super::spec::*;
use super::{Apis, Memo, Page, Read, Reader, UNUSED_NAME, Watch};
use crate::event::{Event, Hints};
use crate::survey::Sighting;
use crate::{InvalidTarget, Kind, Observation, Place, ReadError, Resource, Scope, State};

/// The AWS calls of this kind. [`Apis`](super::Apis) says what every implementation must do.
#[async_trait]
pub trait Api: Send + Sync {
    /// The last Put of the named resource, or of every one.
    async fn puts(&self, name: Option<&str>, token: Option<String>) -> Read<Page<Put>>;
    /// The summary status of one resource.
    async fn summary(&self, name: &str) -> Read<Option<Row>>;
    /// The summary status of every resource. Discovery needs it to notice a delete that fails.
    async fn summaries(&self, token: Option<String>) -> Read<Page<Sighting>>;
    /// The status in each account, or only in the given one.
    async fn rows(&self, name: &str, account: Option<&str>, token: Option<String>) -> Read<Page<Row>>;
    /// `organizations:ListAccounts`.
    async fn accounts(&self, token: Option<String>) -> Read<Page<Account>>;
}

pub(super) struct OrgPackKind;

#[async_trait]
impl Watch for OrgPackKind {
    fn spec(&self) -> &'static Spec {
        &SPEC
    }

    fn hints(&self, event: &Event<'_>) -> Hints {
        event.put_or_delete(Kind::OrgPack, "OrganizationConformancePack")
    }

    async fn read(
        &self,
        reader: &Reader<'_>,
        resource: &Resource,
        scope: &Scope,
        memo: &mut Memo,
    ) -> Read<Observation> {
        read::read(reader, resource, scope, memo).await
    }

    async fn list(&self, reader: &Reader<'_>) -> Read<Vec<Sighting>> {
        let puts = reader.all(|token| reader.apis.org_pack().puts(None, token)).await?;
        // A delete leaves the time of the last Put as it is, so only the status shows one that fails.
        let mut deletes = match puts.is_empty() {
            true => Vec::new(),
            false => reader.all(|token| reader.apis.org_pack().summaries(token)).await?,
        };
        deletes.retain(|summary| summary.deleting);
        let sighting = |put: Put| {
            let delete = deletes.iter().find(|delete| delete.name == put.name && delete.at >= put.at);
            delete.cloned().unwrap_or(Sighting { name: put.name, at: put.at, deleting: false })
        };
        Ok(puts.into_iter().map(sighting).collect())
    }

    async fn check_access(&self, apis: &dyn Apis, _: &Place) -> Vec<ReadError> {
        let api = apis.org_pack();
        [api.puts(Some(UNUSED_NAME), None).await.err(), api.summary(UNUSED_NAME).await.err()]
            .into_iter()
            .flatten()
            .collect()
    }
}

static SPEC: Spec = Spec {
    name: "org-pack",
    help: "A Config organization conformance pack",
    target_help: "Name or ARN",
    naming: Naming {
        arn: Some(("config", "organization-conformance-pack")),
        arn_account: ArnAccount::Owner,
        split,
        max_length: 128,
        punctuation: "-",
        named_by: NamedBy::User,
        part_prefix: None,
        invalid: InvalidTarget::Name,
    },
    rules: Rules {
        history: History::LatestOnly,
        select: Select::ByTime,
        delete: Delete::UntimedAbsence,
        end_event: EndEvent::Never,
        hint_id: HintId::Operation,
        discovery: Discovery::Listing,
        pending: Pending::Queued,
        when_vanished: State::Superseded,
        has_accounts: true,
        has_records: false,
        slow_polls: false,
    },
    iam: &[
        Action::required("config:DescribeOrganizationConformancePacks"),
        Action::required("config:DescribeOrganizationConformancePackStatuses"),
        Action::required("config:GetOrganizationConformancePackDetailedStatus"),
        Action::optional("organizations:ListAccounts"),
    ],
    events: &[EventPattern {
        source: "aws.config",
        detail_types: &[],
        calls: &["PutOrganizationConformancePack", "DeleteOrganizationConformancePack"],
    }],
    statuses: &[&ORG_PACK],
    // The accounts fail with Config's codes, which the kind `pack` lists.
    remedies: &[],
    console_page: |_| Some(("config", "conformance-packs".into())),
};

/// An ARN ends in `organization-conformance-pack/NAME-SUFFIX`.
fn split(written: Written<'_>) -> Option<NameAndId<'_>> {
    Some(match written {
        Written::Name(name) => (name, None),
        Written::Arn { path, .. } => (path.rsplit_once('-').map_or(path, |(name, _)| name), None),
    })
}
