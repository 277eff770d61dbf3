//! The organization's accounts, on the SDK.

use async_trait::async_trait;
use deploywatch_core::Arn;
use deploywatch_core::kinds::rollout::{self, Account};
use deploywatch_core::kinds::{Page, Read};

use super::{page, raw};
use crate::accounts::Clients;
use crate::failure::Called;

#[async_trait]
impl rollout::OrganizationApi for Clients {
    async fn accounts(&self, token: Option<String>) -> Read<Page<Account>> {
        let client = client!(self, aws_sdk_organizations).await?;
        let output = client
            .list_accounts()
            .max_results(20)
            .set_next_token(token)
            .send()
            .await
            .read("organizations:ListAccounts")?;
        Ok(page(output.accounts, output.next_token, |account| {
            let id = account.id.unwrap_or_default();
            Account {
                active: raw(account.state).or(raw(account.status)).is_none_or(|state| state == "ACTIVE"),
                // Every account's ARN contains the management account's id.
                management: account.arn.as_deref().and_then(Arn::parse).is_some_and(|arn| arn.account == id),
                name: account.name.unwrap_or_default(),
                id,
            }
        }))
    }

    async fn management_account(&self) -> Read<Option<String>> {
        let output = client!(self, aws_sdk_organizations).await?.describe_organization().send().await;
        let is_outside = |code: &str, _: &str| code == "AWSOrganizationsNotInUseException";
        let output = output.unless("organizations:DescribeOrganization", is_outside)?;
        Ok(output.map(|output| output.organization.and_then(|own| own.master_account_id).unwrap_or_default()))
    }

    async fn stack_set_administrators(&self, token: Option<String>) -> Read<Page<String>> {
        let call = client!(self, aws_sdk_organizations).await?.list_delegated_administrators();
        let call = call.service_principal("member.org.stacksets.cloudformation.amazonaws.com").set_next_token(token);
        let output = call.send().await.read("organizations:ListDelegatedAdministrators")?;
        Ok(page(output.delegated_administrators, output.next_token, |each| each.id.unwrap_or_default()))
    }
}
