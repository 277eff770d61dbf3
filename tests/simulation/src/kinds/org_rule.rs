//! Organization Config rules.

use deploywatch_core::Kind;
use deploywatch_core::kinds::org_rule::{ORG_RULE, OrgRuleKind};
use deploywatch_core::status::Vocabulary;

use super::rollout::Rollout;

impl Rollout for OrgRuleKind {
    const KIND: Kind = Kind::OrgRule;
    const NOUN: &str = "OrganizationConfigRule";
    const ARN_TYPE: &str = "organization-config-rule";
    const READS: &[&str] = &[
        "DescribeOrganizationConfigRules",
        "DescribeOrganizationConfigRuleStatuses",
        "GetOrganizationConfigRuleDetailedStatus",
        "ListAccounts",
    ];
    const STATUSES: Vocabulary = ORG_RULE;
}
