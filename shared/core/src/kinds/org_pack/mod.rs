//! The kind `org-pack`: an AWS Config conformance pack that is deployed to the accounts of an organization.

use async_trait::async_trait;

use super::spec::*;
use super::{Apis, Memo, Observation, Read, Reader, Scope, Sighting, Watch, rollout};
use crate::model::status::Vocabulary;
use crate::model::{Kind, Place, ReadError, Resource};

/// The statuses of an organization pack.
pub const ORG_PACK: Vocabulary = Vocabulary {
    title: "Organization conformance pack",
    note: "The summary and each account have one of these. The summary can stay in progress for good, so the accounts can overrule it.",
    statuses: rollout::STATUSES,
};

/// Stands for this kind in [`rollout::Api`].
pub struct OrgPackKind;

#[async_trait]
impl Watch for OrgPackKind {
    async fn read(
        &self,
        reader: &Reader<'_>,
        resource: &Resource,
        scope: &Scope,
        memo: &mut Memo,
    ) -> Read<Observation> {
        rollout::read(reader.apis.org_pack(), &ORG_PACK, reader, resource, scope, memo).await
    }

    async fn list(&self, reader: &Reader<'_>) -> Read<Vec<Sighting>> {
        rollout::list(reader.apis.org_pack(), reader).await
    }

    async fn check_access(&self, apis: &dyn Apis, _: &Place) -> Vec<ReadError> {
        rollout::check_access(apis.org_pack()).await
    }
}

pub(super) static SPEC: Spec = Spec {
    watch: &OrgPackKind,
    help: "A Config organization conformance pack",
    target_help: "Name or ARN",
    naming: Naming {
        arn: Some(("config", "organization-conformance-pack")),
        split: rollout::split,
        max_length: 128,
        cloudformation_types: &["AWS::Config::OrganizationConformancePack"],
        ..Naming::USUAL
    },
    rules: rollout::RULES,
    required_actions: &[
        "config:DescribeOrganizationConformancePacks",
        "config:DescribeOrganizationConformancePackStatuses",
        "config:GetOrganizationConformancePackDetailedStatus",
    ],
    optional_actions: &["organizations:ListAccounts"],
    doctor: Need::Required,
    events: &[EventPattern {
        source: "aws.config",
        detail_types: &[],
        calls: &["PutOrganizationConformancePack", "DeleteOrganizationConformancePack"],
    }],
    other_start_calls: &[],
    hints: |event| event.put_or_delete(Kind::OrgPack, "OrganizationConformancePack"),
    statuses: &[&ORG_PACK],
    // The accounts fail with Config's codes, which the kind `pack` lists.
    remedies: &[],
    console_page: |_| Some(("config", "conformance-packs".into())),
};
