//! Finds the CloudFormation types behind the types of Terraform's `awscc` provider.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_cloudformation::types::{Category, ProvisioningType, RegistryType, TypeFilters, Visibility};
use deploywatch_aws::failure::Called;
use deploywatch_aws::retry::persist;
use deploywatch_resources::{Schema, awscc};

use crate::{Error, Live, RETRY_FOR};

impl Live {
    /// The schema for each of these types that the registry has. Terraform's name has lost the capitals of CloudFormation's,
    /// so only a listing gives that.
    pub async fn schemas_of_awscc(&self, types: &BTreeSet<&str>) -> Result<BTreeMap<String, Schema>, Error> {
        let mut schemas = BTreeMap::new();
        // Without a provisioning type, AWS lists only the types that can be updated.
        for provisioning in [ProvisioningType::FullyMutable, ProvisioningType::Immutable] {
            let call = self.registry.list_types().r#type(RegistryType::Resource).visibility(Visibility::Public);
            let call = call
                .provisioning_type(provisioning)
                .filters(TypeFilters::builder().category(Category::AwsTypes).build());
            let mut token = None;
            while schemas.len() < types.len() {
                let list = || async {
                    call.clone()
                        .max_results(100)
                        .set_next_token(token.clone())
                        .send()
                        .await
                        .read("cloudformation:ListTypes")
                };
                let page = persist(RETRY_FOR, list).await?;
                for name in page.type_summaries().iter().filter_map(|summary| summary.type_name()) {
                    if let Some(own) = types.iter().find(|own| awscc::is_type(own, name)) {
                        schemas.insert((*own).to_owned(), self.schema(name).await?);
                    }
                }
                match page.next_token.filter(|next| !next.is_empty() && Some(next) != token.as_ref()) {
                    Some(next) => token = Some(next),
                    None => break,
                }
            }
        }
        Ok(schemas)
    }
}
