//! Conformance packs, on the SDK.

use async_trait::async_trait;
use deploywatch_core::kinds::pack::{self, PackStatus};
use deploywatch_core::kinds::{Page, Read};

use super::{filled, page};
use crate::accounts::Clients;
use crate::failure::Called;
use crate::time;

fn absent(code: &str, _: &str) -> bool {
    code == "NoSuchConformancePackException"
}

#[async_trait]
impl pack::Api for Clients {
    async fn statuses(&self, name: Option<&str>, token: Option<String>) -> Read<Page<PackStatus>> {
        let client = client!(self, aws_sdk_config).await?;
        let call =
            client.describe_conformance_pack_status().set_conformance_pack_names(name.map(|name| vec![name.into()]));
        let output =
            call.limit(20).set_next_token(token).send().await.unless("config:DescribeConformancePackStatus", absent)?;
        let Some(output) = output else { return Ok(Page::default()) };
        Ok(page(output.conformance_pack_status_details, output.next_token, |pack| PackStatus {
            name: pack.conformance_pack_name,
            arn: filled(Some(pack.conformance_pack_arn)),
            state: pack.conformance_pack_state.as_str().into(),
            reason: filled(pack.conformance_pack_status_reason),
            stack_arn: filled(Some(pack.stack_arn)),
            requested: time(&pack.last_update_requested_time),
            completed: pack.last_update_completed_time.as_ref().map(time),
        }))
    }
}

#[test]
fn every_status_that_the_sdk_knows_is_listed() {
    super::assert_lists(&deploywatch_core::kinds::pack::PACK, aws_sdk_config::types::ConformancePackState::values());
}
