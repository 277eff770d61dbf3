//! Organization Config rules, on the SDK.

use async_trait::async_trait;
use aws_sdk_config::types::{OrganizationConfigRule, StatusDetailFilters};
use deploywatch_core::kinds::org_rule::{ORG_RULE, OrgRuleKind};
use deploywatch_core::kinds::rollout::{self, Put, Row};
use deploywatch_core::kinds::{Page, Read, Sighting};
use deploywatch_core::{Fault, ReadError, Verb};

use super::{filled, page};
use crate::accounts::Clients;
use crate::failure::Called;
use crate::time;

const DESCRIBE_RULES: &str = "config:DescribeOrganizationConfigRules";
const DESCRIBE_STATUSES: &str = "config:DescribeOrganizationConfigRuleStatuses";

fn absent(code: &str, _: &str) -> bool {
    code == "NoSuchOrganizationConfigRuleException"
}

/// Fails if the rule that is being judged has no `LastUpdateTime`, which the API allows. Without the time of the Put,
/// the previous deploy's successes would pass for this one's.
fn require_time(rules: &[OrganizationConfigRule], judged: Option<&str>) -> Read<()> {
    let is_judged = |rule: &&OrganizationConfigRule| Some(rule.organization_config_rule_name()) == judged;
    match rules.iter().filter(is_judged).all(|rule| rule.last_update_time.is_some()) {
        true => Ok(()),
        false => Err(ReadError::new(Fault::Transient, DESCRIBE_RULES, "the rule has no LastUpdateTime")),
    }
}

#[async_trait]
impl rollout::Api<OrgRuleKind> for Clients {
    async fn puts(&self, name: Option<&str>, token: Option<String>) -> Read<Page<Put>> {
        let client = client!(self, aws_sdk_config).await?;
        let call = client.describe_organization_config_rules().set_next_token(token);
        let call = call.set_organization_config_rule_names(name.map(|name| vec![name.into()]));
        let Some(output) = call.send().await.unless(DESCRIBE_RULES, absent)? else { return Ok(Page::default()) };
        require_time(output.organization_config_rules(), name)?;
        Ok(page(output.organization_config_rules, output.next_token, |rule| Put {
            name: rule.organization_config_rule_name,
            arn: filled(Some(rule.organization_config_rule_arn)),
            at: rule.last_update_time.as_ref().map(time).unwrap_or_default(),
            excluded: rule.excluded_accounts.into_iter().flatten().collect(),
        }))
    }

    async fn summary(&self, name: &str) -> Read<Option<Row>> {
        let client = client!(self, aws_sdk_config).await?;
        let call = client.describe_organization_config_rule_statuses().organization_config_rule_names(name);
        let output = call.send().await.unless(DESCRIBE_STATUSES, absent)?;
        let mut summaries = output.and_then(|output| output.organization_config_rule_statuses).into_iter().flatten();
        Ok(summaries.find(|summary| summary.organization_config_rule_name == name).map(|summary| Row {
            account: String::new(),
            status: summary.organization_rule_status.as_str().into(),
            code: filled(summary.error_code),
            message: filled(summary.error_message),
            updated: summary.last_update_time.as_ref().map(time),
        }))
    }

    async fn summaries(&self, token: Option<String>) -> Read<Page<Sighting>> {
        let client = client!(self, aws_sdk_config).await?;
        let call = client.describe_organization_config_rule_statuses().set_next_token(token);
        let output = call.send().await.read(DESCRIBE_STATUSES)?;
        Ok(page(output.organization_config_rule_statuses, output.next_token, |summary| Sighting {
            deleting: ORG_RULE.read(summary.organization_rule_status.as_str()).verb == Verb::Delete,
            at: summary.last_update_time.as_ref().map(time).unwrap_or_default(),
            name: summary.organization_config_rule_name,
        }))
    }

    async fn rows(&self, name: &str, account: Option<&str>, token: Option<String>) -> Read<Page<Row>> {
        let client = client!(self, aws_sdk_config).await?;
        let call = client.get_organization_config_rule_detailed_status().organization_config_rule_name(name);
        let filters = account.map(|account| StatusDetailFilters::builder().account_id(account).build());
        let output = call.set_filters(filters).limit(100).set_next_token(token).send().await;
        let output = output.of_owner("config:GetOrganizationConfigRuleDetailedStatus", absent)?;
        Ok(page(output.organization_config_rule_detailed_status, output.next_token, |row| Row {
            account: row.account_id,
            status: row.member_account_rule_status.as_str().into(),
            code: filled(row.error_code),
            message: filled(row.error_message),
            updated: row.last_update_time.as_ref().map(time),
        }))
    }
}

#[test]
fn every_status_that_the_sdk_knows_is_listed() {
    super::assert_lists(&ORG_RULE, aws_sdk_config::types::OrganizationRuleStatus::values());
    super::assert_lists(&ORG_RULE, aws_sdk_config::types::MemberAccountRuleStatus::values());
}

#[test]
fn a_rule_without_the_time_of_its_put_is_listed_but_not_judged() {
    let rule = OrganizationConfigRule::builder().organization_config_rule_name("a").organization_config_rule_arn("");
    let rules = [rule.build().unwrap()];
    assert_eq!([None, Some("a")].map(|judged| require_time(&rules, judged).is_ok()), [true, false]);
}
