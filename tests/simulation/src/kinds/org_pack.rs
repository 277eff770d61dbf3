//! Organization conformance packs.

use deploywatch_core::Kind;
use deploywatch_core::kinds::org_pack::{ORG_PACK, OrgPackKind};
use deploywatch_core::status::Vocabulary;

use super::rollout::Rollout;

impl Rollout for OrgPackKind {
    const KIND: Kind = Kind::OrgPack;
    const NOUN: &str = "OrganizationConformancePack";
    const ARN_TYPE: &str = "organization-conformance-pack";
    const READS: &[&str] = &[
        "DescribeOrganizationConformancePacks",
        "DescribeOrganizationConformancePackStatuses",
        "GetOrganizationConformancePackDetailedStatus",
        "ListAccounts",
    ];
    const STATUSES: Vocabulary = ORG_PACK;
}
