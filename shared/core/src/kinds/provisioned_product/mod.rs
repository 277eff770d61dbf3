//! The kind `provisioned-product`: the deployments of a Service Catalog provisioned product, such as an account from
//! Account Factory.

mod events;
mod explain;
mod instances;
mod judge;
mod read;
mod records;
mod statuses;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use async_trait::async_trait;
pub use instances::Instance;
pub use judge::{Product, Record};
pub use statuses::{PRODUCT, PRODUCT_INSTANCE, RECORD};

use super::spec::*;
use super::{
    Apis, Explanation, Memo, Observation, OwnedResource, Page, Read, Reader, Scope, Sighting, UNUSED_NAME, Watch,
};
use crate::model::{InvalidTarget, Link, Operation, Place, ReadError, Report, Resource, State, Time};

/// The type of a provisioned product in a stack.
pub const PRODUCT_TYPE: &str = "AWS::ServiceCatalog::CloudFormationProvisionedProduct";

/// The AWS calls of this kind. [`Apis`](super::Apis) says what every implementation must do. Listings must cover the
/// whole account, because by default Service Catalog shows only what the caller provisioned. An end user may list only
/// their own records, and gets those.
#[async_trait]
pub trait Api: Send + Sync {
    /// `DescribeProvisionedProduct`, of a name or an [id](is_id).
    async fn product(&self, target: &str) -> Read<Option<Product>>;
    /// `ScanProvisionedProducts`. It returns names.
    async fn product_names(&self, token: Option<String>) -> Read<Page<String>>;
    /// `ListRecordHistory`, of one product's id or of all products, the newest first.
    async fn records(&self, product: Option<&str>, token: Option<String>) -> Read<Page<Record>>;
    /// `DescribeRecord`: the record, and one page of its outputs.
    async fn record(&self, id: &str, token: Option<String>) -> Read<Option<(Record, Page<(String, String)>)>>;
    /// `ListStackInstancesForProvisionedProduct`, of one product's id.
    async fn instances(&self, product: &str, token: Option<String>) -> Read<Page<Instance>>;
}

/// Whether a target has the form of a provisioned product's id. A name can have that form too.
pub fn is_id(target: &str) -> bool {
    let is_random = |rest: &str| rest.len() >= 12 && rest.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit());
    target.strip_prefix("pp-").is_some_and(is_random)
}

pub(super) struct ProvisionedProductKind;

#[async_trait]
impl Watch for ProvisionedProductKind {
    async fn read(&self, reader: &Reader<'_>, resource: &Resource, scope: &Scope, _: &mut Memo) -> Read<Observation> {
        read::read(reader, &resource.name, scope).await.map(Into::into)
    }

    async fn list(&self, reader: &Reader<'_>) -> Read<Vec<Sighting>> {
        let api = reader.apis.provisioned_product();
        Ok(reader.all(|token| api.product_names(token)).await?.into_iter().map(Sighting::named).collect())
    }

    async fn discover(&self, reader: &Reader<'_>, from: Time) -> Read<Vec<Sighting>> {
        read::discover(reader, from).await
    }

    async fn explain(&self, reader: &Reader<'_>, owned: OwnedResource<'_>) -> Read<Explanation> {
        explain::of_owned(reader, owned).await
    }

    /// A stack gives the product's id, and the service tracks a product by its name.
    async fn child_target(&self, reader: &Reader<'_>, id: &str, _: Link) -> Read<Option<String>> {
        let product = reader.call(|| reader.apis.provisioned_product().product(id)).await?;
        Ok(Some(product.map_or_else(|| id.into(), |product| product.name)))
    }

    async fn read_accounts(
        &self,
        reader: &Reader<'_>,
        _: &Resource,
        parent: &Operation,
        id: &str,
    ) -> Read<Option<Operation>> {
        instances::read(reader, id, parent).await
    }

    async fn outputs(&self, reader: &Reader<'_>, report: &Report) -> Read<Option<BTreeMap<String, String>>> {
        // The report on an unchanged product names no record.
        let api = reader.apis.provisioned_product();
        let record = match &report.details.operation_id {
            Some(id) => Some(id.clone()),
            None => reader.call(|| api.product(&report.target)).await?.and_then(|product| product.last_record),
        };
        let Some(record) = record else { return Ok(None) };
        read::outputs(reader, &record).await
    }

    async fn check_access(&self, apis: &dyn Apis, _: &Place) -> Vec<ReadError> {
        let product = apis.provisioned_product().product(UNUSED_NAME);
        let records = apis.provisioned_product().records(None, None);
        // The product does not exist, so any answer but a denial shows that the call is allowed.
        let instances = apis.provisioned_product().instances("pp-0000000000000", None);
        [product.await.err(), records.await.err(), instances.await.err().filter(ReadError::is_denial)]
            .into_iter()
            .flatten()
            .collect()
    }
}

pub(super) static SPEC: Spec = Spec {
    watch: &ProvisionedProductKind,
    help: "A Service Catalog provisioned product, such as an account from Account Factory",
    target_help: "Name, or id (`pp-…`)",
    naming: Naming {
        max_length: 128,
        punctuation: "-_.",
        check_operation_id,
        cloudformation_types: &[PRODUCT_TYPE],
        invalid: |kind, text| InvalidTarget::Form(kind, text, "the provisioned product's name, or its id"),
        ..Naming::USUAL
    },
    rules: Rules {
        history: History::Kept,
        select: Select::ByTimeOrId,
        delete: Delete::Logged,
        end_event: EndEvent::Never,
        hint_id: HintId::Operation,
        discovery: Discovery::Listing,
        pending: Pending::Queued,
        when_vanished: State::Superseded,
        accounts: Accounts::InTargets,
        child_of: ChildOf::ExpressStack,
        has_records: false,
        has_tags: false,
        reads_by_identifier: false,
        slow_polls: true,
        lists_running: false,
    },
    required_actions: &[
        "servicecatalog:DescribeProvisionedProduct",
        "servicecatalog:ListRecordHistory",
        "servicecatalog:DescribeRecord",
        "servicecatalog:ListStackInstancesForProvisionedProduct",
    ],
    optional_actions: &["servicecatalog:ScanProvisionedProducts", "cloudformation:DescribeStackEvents"],
    doctor: Need::Optional,
    events: &[EventPattern { source: "aws.servicecatalog", detail_types: &[], calls: events::CALLS }],
    other_start_calls: &[],
    hints: events::hints,
    statuses: &[&RECORD, &PRODUCT, &PRODUCT_INSTANCE],
    // AWS documents no codes for a record's errors, so the judge gives the advice.
    remedies: &[],
    console_page: |_| None,
};

fn check_operation_id(text: &str) -> Result<(), &'static str> {
    let is_valid = text.len() <= 100 && text.starts_with("rec-") && plain_operation_id(text).is_ok();
    is_valid.then_some(()).ok_or("a provisioned product's operation is named by its record id, which begins with rec-")
}
