//! Judges the deployments of a provisioned product. Service Catalog keeps a *record* of each request, also after the
//! product has been terminated.
//!
//! The product's own status may belong to an earlier or a later request, so it counts only if nothing was deployed.
//! If neither the account's records nor the caller's own can be listed, there is no verdict.

use super::statuses::{PRODUCT, RECORD};
use crate::kinds::Standing;
use crate::model::{Cause, ChangeRow, Child, Nature, Operation, State, Time, Verb, Work};

pub(super) const REMEDY: &str = "Remove the cause, and then update or terminate the provisioned product";
/// For a cause that is not from the product's stack already.
const REMEDY_WITH_STACK: &str = "Remove the cause, and then update or terminate the provisioned product. A product from a template \
                                 has a stack named SC-ACCOUNT-ID, whose events say more";

/// A provisioned product, from `DescribeProvisionedProduct`.
#[derive(Clone, Debug, Default)]
pub struct Product {
    /// `Id`.
    pub id: String,
    /// `Name`.
    pub name: String,
    /// `Status`.
    pub status: String,
    /// `StatusMessage`.
    pub message: Option<String>,
    /// `CreatedTime`.
    pub created: Time,
    /// `LastProvisioningRecordId`.
    pub last_record: Option<String>,
}

/// One request on a provisioned product.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// `RecordId`.
    pub id: String,
    /// `ProvisionedProductId`.
    pub product_id: String,
    /// `ProvisionedProductName`.
    pub product_name: String,
    /// Whether `ProvisionedProductType` is `CFN_STACKSET`.
    pub is_of_stack_set: bool,
    /// `ProvisioningArtifactId`: the product's version.
    pub artifact: Option<String>,
    /// `RecordType`.
    pub record_type: String,
    /// `Status`.
    pub status: String,
    /// `CreatedTime`.
    pub created: Time,
    /// `UpdatedTime`.
    pub updated: Option<Time>,
    /// `RecordErrors`: each code and description.
    pub errors: Vec<(Option<String>, String)>,
}

impl Record {
    /// Whether it is about the product with this name or id.
    pub(super) fn is_about(&self, target: &str) -> bool {
        self.product_name == target || self.product_id == target
    }

    /// It returns `None` for a request that deploys nothing, such as a service action.
    pub(super) fn verb(&self) -> Option<Verb> {
        match self.record_type.as_str() {
            "PROVISION_PRODUCT" => Some(Verb::Create),
            "UPDATE_PROVISIONED_PRODUCT" => Some(Verb::Update),
            "TERMINATE_PROVISIONED_PRODUCT" => Some(Verb::Delete),
            _ => None,
        }
    }

    pub(super) fn state(&self) -> State {
        RECORD.read(&self.status).state
    }

    pub(super) fn causes(&self, place: &str) -> Vec<Cause> {
        let cause = |(code, message): &(Option<String>, String)| Cause {
            at: self.updated,
            ..Cause::new(place, code.as_deref(), message).or_remedy(REMEDY_WITH_STACK)
        };
        self.errors.iter().map(cause).collect()
    }
}

fn reason_of(name: &str, product: Option<&Product>) -> Cause {
    let message = product.and_then(|product| product.message.as_deref());
    Cause::new(name, None, message.unwrap_or("Service Catalog gave no reason")).or_remedy(REMEDY_WITH_STACK)
}

pub fn operation(record: &Record, product: Option<&Product>) -> Operation {
    let mut operation = Operation::with_status(record.id.clone(), record.created, &RECORD, &record.status);
    operation.verb = record.verb().unwrap_or(Verb::Update);
    operation.end = record.updated.filter(|_| operation.state.is_final()).into();
    operation.names.push(record.id.clone());
    let change =
        |to: &str| ChangeRow::new(operation.verb.into(), "product version", None).with_versions(None, Some(to));
    operation.details.changes.extend(record.artifact.as_deref().filter(|_| operation.verb != Verb::Delete).map(change));
    operation.summary = operation.headline();
    let details = &mut operation.details;
    (details.operation_id, details.identifier) = (Some(record.id.clone()), Some(record.product_id.clone()));
    if matches!(operation.state, State::Failed | State::RollingBack) {
        details.causes = record.causes(&record.product_name);
    }
    if operation.state == State::Failed && details.causes.is_empty() {
        let own = product.filter(|product| product.last_record.as_ref() == Some(&record.id));
        details.causes.push(reason_of(&record.product_name, own));
    }
    if record.is_of_stack_set && operation.state == State::Succeeded && operation.verb != Verb::Delete {
        operation.children.push(Child { path: None, id: record.product_id.clone(), work: Work::Accounts });
    }
    operation
}

/// The verdict of `--allow-unchanged`. Only `AVAILABLE` is healthy, because Terraform passes a `TAINTED` product whose
/// update has failed.
pub fn standing(product: &Product, latest: Option<&Operation>) -> Standing {
    let mut standing = Operation::with_status("standing".into(), product.created, &PRODUCT, &product.status);
    if latest.is_some_and(|latest| latest.state != State::Succeeded || standing.state == State::Succeeded) {
        return Standing::AsLatest;
    }
    standing.nature = Nature::Unchanged;
    standing.summary = format!("the provisioned product is {}", product.status);
    standing.details.identifier = Some(product.id.clone());
    if standing.state == State::Failed {
        standing.details.causes.push(reason_of(&product.name, Some(product)));
    }
    // The product's status is then stale, and belongs to an earlier record than the latest.
    if latest.is_some_and(|latest| Some(&latest.key) != product.last_record.as_ref()) {
        standing.dispute(format!("the product is {}, but its latest record has succeeded", product.status));
    }
    Some(standing).into()
}
