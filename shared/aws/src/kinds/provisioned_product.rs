//! Service Catalog's provisioned products, on the SDK.

use async_trait::async_trait;
use aws_sdk_servicecatalog::types::{
    AccessLevelFilter, AccessLevelFilterKey, ListRecordHistorySearchFilter, RecordDetail,
};
use deploywatch_core::kinds::provisioned_product::{self, Instance, Product, Record, is_id};
use deploywatch_core::kinds::{Page, Read};

use super::{at, filled, page, raw};
use crate::accounts::Clients;
use crate::failure::Called;

/// The most that Service Catalog allows.
const PAGE: i32 = 20;

fn absent(code: &str, _: &str) -> bool {
    code == "ResourceNotFoundException"
}

fn access(level: AccessLevelFilterKey) -> AccessLevelFilter {
    AccessLevelFilter::builder().key(level).value("self").build()
}

fn record(detail: RecordDetail) -> Record {
    let errors = detail.record_errors.into_iter().flatten();
    Record {
        id: detail.record_id.unwrap_or_default(),
        product_id: detail.provisioned_product_id.unwrap_or_default(),
        product_name: detail.provisioned_product_name.unwrap_or_default(),
        is_of_stack_set: detail.provisioned_product_type.as_deref() == Some("CFN_STACKSET"),
        artifact: filled(detail.provisioning_artifact_id),
        record_type: detail.record_type.unwrap_or_default(),
        status: raw(detail.status).unwrap_or_default(),
        created: at(detail.created_time).unwrap_or_default(),
        updated: at(detail.updated_time),
        errors: errors.filter_map(|error| Some((filled(error.code), filled(error.description)?))).collect(),
    }
}

#[async_trait]
impl provisioned_product::Api for Clients {
    async fn product(&self, target: &str) -> Read<Option<Product>> {
        const ACTION: &str = "servicecatalog:DescribeProvisionedProduct";
        let call = client!(self, aws_sdk_servicecatalog).await?.describe_provisioned_product();
        let mut output = None;
        if is_id(target) {
            output = call.clone().id(target).send().await.unless(ACTION, absent)?;
        }
        if output.is_none() {
            output = call.name(target).send().await.unless(ACTION, absent)?;
        }
        Ok(output.and_then(|output| output.provisioned_product_detail).map(|detail| Product {
            id: detail.id.unwrap_or_default(),
            name: detail.name.unwrap_or_default(),
            status: raw(detail.status).unwrap_or_default(),
            message: filled(detail.status_message),
            created: at(detail.created_time).unwrap_or_default(),
            last_record: filled(detail.last_provisioning_record_id),
        }))
    }

    async fn product_names(&self, token: Option<String>) -> Read<Page<String>> {
        let call = client!(self, aws_sdk_servicecatalog).await?.scan_provisioned_products();
        let output = call
            .access_level_filter(access(AccessLevelFilterKey::Account))
            .page_size(PAGE)
            .set_page_token(token)
            .send()
            .await;
        let output = output.read("servicecatalog:ScanProvisionedProducts")?;
        Ok(page(output.provisioned_products, output.next_page_token, |each| each.name.unwrap_or_default()))
    }

    async fn records(&self, product: Option<&str>, token: Option<String>) -> Read<Page<Record>> {
        let filter = product.map(|id| ListRecordHistorySearchFilter::builder().key("provisionedproduct").value(id));
        let call = client!(self, aws_sdk_servicecatalog).await?.list_record_history();
        let call = call.set_search_filter(filter.map(|filter| filter.build())).page_size(PAGE).set_page_token(token);
        let list = async |level: AccessLevelFilterKey| {
            let output = call.clone().access_level_filter(access(level)).send().await;
            output.of_owner("servicecatalog:ListRecordHistory", absent)
        };
        // AWS's policies for end users allow only the level `User`.
        let output = match list(AccessLevelFilterKey::Account).await {
            Err(error) if error.is_denial() => list(AccessLevelFilterKey::User).await?,
            output => output?,
        };
        Ok(page(output.record_details, output.next_page_token, record))
    }

    async fn record(&self, id: &str, token: Option<String>) -> Read<Option<(Record, Page<(String, String)>)>> {
        let call = client!(self, aws_sdk_servicecatalog).await?.describe_record().id(id).page_size(PAGE);
        let output = call.set_page_token(token).send().await.unless("servicecatalog:DescribeRecord", absent)?;
        let Some(output) = output else { return Ok(None) };
        let outputs = page(output.record_outputs, output.next_page_token, |each| {
            (each.output_key.unwrap_or_default(), each.output_value.unwrap_or_default())
        });
        Ok(output.record_detail.map(|detail| (record(detail), outputs)))
    }

    async fn instances(&self, product: &str, token: Option<String>) -> Read<Page<Instance>> {
        let call = client!(self, aws_sdk_servicecatalog).await?.list_stack_instances_for_provisioned_product();
        let output = call.provisioned_product_id(product).page_size(PAGE).set_page_token(token).send().await;
        let output = output.of_owner("servicecatalog:ListStackInstancesForProvisionedProduct", absent)?;
        Ok(page(output.stack_instances, output.next_page_token, |instance| Instance {
            account: instance.account.unwrap_or_default(),
            region: instance.region.unwrap_or_default(),
            status: raw(instance.stack_instance_status).unwrap_or_default(),
        }))
    }
}

#[test]
fn every_status_that_the_sdk_knows_is_listed() {
    use aws_sdk_servicecatalog::types::{ProvisionedProductStatus, RecordStatus, StackInstanceStatus};
    super::assert_lists(&provisioned_product::PRODUCT_INSTANCE, StackInstanceStatus::values());
    super::assert_lists(&provisioned_product::RECORD, RecordStatus::values());
    super::assert_lists(&provisioned_product::PRODUCT, ProvisionedProductStatus::values());
}
