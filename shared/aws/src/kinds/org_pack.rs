//! Organization conformance packs, on the SDK.

use async_trait::async_trait;
use aws_sdk_config::types::OrganizationResourceDetailedStatusFilters;
use deploywatch_core::Verb;
use deploywatch_core::kinds::org_pack::{self, ORG_PACK};
use deploywatch_core::kinds::rollout::{self, Put, Row};
use deploywatch_core::kinds::{Page, Read, Sighting};

use super::{filled, page};
use crate::accounts::Clients;
use crate::failure::Called;
use crate::time;

fn absent(code: &str, _: &str) -> bool {
    code == "NoSuchOrganizationConformancePackException"
}

#[async_trait]
impl rollout::Api<org_pack::OrgPackKind> for Clients {
    async fn puts(&self, name: Option<&str>, token: Option<String>) -> Read<Page<Put>> {
        let client = client!(self, aws_sdk_config).await?;
        let call = client.describe_organization_conformance_packs().set_next_token(token);
        let call = call.set_organization_conformance_pack_names(name.map(|name| vec![name.into()]));
        let output = call.send().await.unless("config:DescribeOrganizationConformancePacks", absent)?;
        let Some(output) = output else { return Ok(Page::default()) };
        Ok(page(output.organization_conformance_packs, output.next_token, |pack| Put {
            name: pack.organization_conformance_pack_name,
            arn: filled(Some(pack.organization_conformance_pack_arn)),
            at: time(&pack.last_update_time),
            excluded: pack.excluded_accounts.into_iter().flatten().collect(),
        }))
    }

    async fn summary(&self, name: &str) -> Read<Option<Row>> {
        let client = client!(self, aws_sdk_config).await?;
        let call = client.describe_organization_conformance_pack_statuses().organization_conformance_pack_names(name);
        let output = call.send().await.unless("config:DescribeOrganizationConformancePackStatuses", absent)?;
        let mut summaries =
            output.and_then(|output| output.organization_conformance_pack_statuses).into_iter().flatten();
        Ok(summaries.find(|summary| summary.organization_conformance_pack_name == name).map(|summary| Row {
            account: String::new(),
            status: summary.status.as_str().into(),
            code: filled(summary.error_code),
            message: filled(summary.error_message),
            updated: summary.last_update_time.as_ref().map(time),
        }))
    }

    async fn summaries(&self, token: Option<String>) -> Read<Page<Sighting>> {
        let client = client!(self, aws_sdk_config).await?;
        let call = client.describe_organization_conformance_pack_statuses().set_next_token(token);
        let output = call.send().await.read("config:DescribeOrganizationConformancePackStatuses")?;
        Ok(page(output.organization_conformance_pack_statuses, output.next_token, |summary| Sighting {
            deleting: ORG_PACK.read(summary.status.as_str()).verb == Verb::Delete,
            at: summary.last_update_time.as_ref().map(time).unwrap_or_default(),
            name: summary.organization_conformance_pack_name,
        }))
    }

    async fn rows(&self, name: &str, account: Option<&str>, token: Option<String>) -> Read<Page<Row>> {
        let client = client!(self, aws_sdk_config).await?;
        let call = client.get_organization_conformance_pack_detailed_status().organization_conformance_pack_name(name);
        let filters =
            account.map(|account| OrganizationResourceDetailedStatusFilters::builder().account_id(account).build());
        let output = call.set_filters(filters).limit(100).set_next_token(token).send().await;
        let output = output.of_owner("config:GetOrganizationConformancePackDetailedStatus", absent)?;
        Ok(page(output.organization_conformance_pack_detailed_statuses, output.next_token, |row| Row {
            account: row.account_id,
            status: row.status.as_str().into(),
            code: filled(row.error_code),
            message: filled(row.error_message),
            updated: row.last_update_time.as_ref().map(time),
        }))
    }
}

#[test]
fn every_status_that_the_sdk_knows_is_listed() {
    super::assert_lists(
        &deploywatch_core::kinds::org_pack::ORG_PACK,
        aws_sdk_config::types::OrganizationResourceStatus::values(),
    );
    super::assert_lists(
        &deploywatch_core::kinds::org_pack::ORG_PACK,
        aws_sdk_config::types::OrganizationResourceDetailedStatus::values(),
    );
}
