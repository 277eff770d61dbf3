//! Organization Config rules.

use deploywatch_core::Kind;
use deploywatch_core::kinds::org_rule::{ORG_RULE, OrgRuleKind};
use deploywatch_core::status::Vocabulary;

use super::Need;
use super::rollout::Rollout;

impl Rollout for OrgRuleKind {
    const KIND: Kind = Kind::OrgRule;
    const NOUN: &str = "OrganizationConfigRule";
    const ARN_TYPE: &str = "organization-config-rule";
    const READS: &[(&str, Need)] = &[
        ("DescribeOrganizationConfigRules", Need::Evidence),
        ("DescribeOrganizationConfigRuleStatuses", Need::Evidence),
        ("GetOrganizationConfigRuleDetailedStatus", Need::Evidence),
        ("ListAccounts", Need::Evidence),
    ];
    const STATUSES: Vocabulary = ORG_RULE;
}
