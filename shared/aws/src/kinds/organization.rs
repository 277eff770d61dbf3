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
                id,
            }
        }))
    }
}
