//! The kind `org-rule`: an AWS Config rule that is deployed to the accounts of an organization.
//!
//! AWS deploys it as it does an organization conformance pack, so [`rollout`] reads and judges it.

use async_trait::async_trait;

use super::spec::*;
use super::{Apis, Memo, Observation, Read, Reader, Scope, Sighting, Watch, rollout};
use crate::model::status::Vocabulary;
use crate::model::{Kind, Place, ReadError, Resource};

/// The statuses of an organization rule.
pub const ORG_RULE: Vocabulary = Vocabulary {
    title: "Organization Config rule",
    note: "The summary and each account have one of these. As for an organization pack, the accounts can overrule the summary.",
    statuses: rollout::STATUSES,
};

/// Stands for this kind in [`rollout::Api`].
pub struct OrgRuleKind;

#[async_trait]
impl Watch for OrgRuleKind {
    async fn read(
        &self,
        reader: &Reader<'_>,
        resource: &Resource,
        scope: &Scope,
        memo: &mut Memo,
    ) -> Read<Observation> {
        rollout::read(reader.apis.org_rule(), &ORG_RULE, reader, resource, scope, memo).await
    }

    async fn list(&self, reader: &Reader<'_>) -> Read<Vec<Sighting>> {
        rollout::list(reader.apis.org_rule(), reader).await
    }

    async fn check_access(&self, apis: &dyn Apis, _: &Place) -> Vec<ReadError> {
        rollout::check_access(apis.org_rule()).await
    }
}

pub(super) static SPEC: Spec = Spec {
    watch: &OrgRuleKind,
    help: "A Config organization rule",
    target_help: "Name or ARN",
    naming: Naming {
        arn: Some(("config", "organization-config-rule")),
        split: rollout::split,
        max_length: 64,
        punctuation: "-_",
        cloudformation_types: &["AWS::Config::OrganizationConfigRule"],
        ..Naming::USUAL
    },
    rules: Rules { child_of: ChildOf::ExpressStack, ..rollout::RULES },
    required_actions: &[
        "config:DescribeOrganizationConfigRules",
        "config:DescribeOrganizationConfigRuleStatuses",
        "config:GetOrganizationConfigRuleDetailedStatus",
    ],
    optional_actions: &["organizations:ListAccounts"],
    doctor: Need::Optional,
    events: &[EventPattern {
        source: "aws.config",
        detail_types: &[],
        calls: &["PutOrganizationConfigRule", "DeleteOrganizationConfigRule"],
    }],
    other_start_calls: &[],
    hints: |event| event.put_or_delete(Kind::OrgRule, "OrganizationConfigRule"),
    statuses: &[&ORG_RULE],
    remedies: &[(
        "MaxNumberOfConfigRulesExceededException",
        "Delete Config rules that this account does not use, or exclude the account",
    )],
    console_page: |_| Some(("config", "rules".into())),
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::Target;

    #[test]
    fn every_status_is_judged() {
        rollout::tests::assert_judges_every_status(&ORG_RULE);
    }

    #[test]
    fn a_rule_is_named_by_its_name_or_its_arn() {
        let name = |text: &str| Target::parse(Kind::OrgRule, text).map(|target| target.name).ok();
        let arn = "arn:aws:config:us-east-1:111122223333:organization-config-rule/s3_public-read-k3v9x1ab";
        assert_eq!(name(arn).as_deref(), Some("s3_public-read"));
        assert_eq!([64, 65].map(|length| name(&"a".repeat(length)).is_some()), [true, false]);
    }
}
