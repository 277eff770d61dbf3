//! Says why a provisioned product has failed: for a stack that owns it, and from the stack that it owns.

use super::judge::{REMEDY, Record};
use super::records;
use crate::kinds::{Explanation, OwnedResource, Read, Reader};
use crate::model::{Fault, Kind, ReadError, SKEW};

/// A record has errors only once it has failed, and outlives its product, so nothing is read before that.
pub(crate) async fn of_owned(reader: &Reader<'_>, owned: OwnedResource<'_>) -> Read<Explanation> {
    let Some(ended) = owned.ended else { return Ok(Explanation::default()) };
    // The stack's rollback makes a further record, which is no cause.
    let is_own =
        |record: &Record| record.is_about(owned.physical_id) && (owned.began - SKEW..=ended).contains(&record.created);
    let own = records::of_account(reader, owned.began, is_own).await?;
    if own.iter().any(|record| record.errors.is_empty() && !record.state().is_final()) {
        let message = "it does not show the end of the product's record yet";
        return Err(ReadError::new(Fault::Transient, "servicecatalog:ListRecordHistory", message));
    }
    let mut found = Explanation::default();
    for record in own.iter().rev() {
        let Explanation { causes, warnings } = of_record(reader, record, owned.place).await;
        found.causes.extend(causes);
        found.warnings.extend(warnings);
    }
    Ok(found)
}

/// The name of the product's stack, `SC-ACCOUNT-ID`, if `message` is the one line into which Service Catalog joins that
/// stack's events.
fn stack_in<'a>(message: &'a str, product_id: &str) -> Option<&'a str> {
    let mut words = message.strip_prefix("Errors from CloudFormation")?.split([' ', ',', '}']);
    words.find(|word| word.starts_with("SC-") && word.ends_with(product_id))
}

/// The causes of a record that has failed. The failed resources of the product's stack take the place of that line.
pub(super) async fn of_record(reader: &Reader<'_>, record: &Record, place: &str) -> Explanation {
    let mut found = Explanation::default();
    for (cause, (_, message)) in record.causes(place).into_iter().zip(&record.errors) {
        let mut inner = Explanation::default();
        if let Some(stack) = stack_in(message, &record.product_id) {
            let owned =
                OwnedResource { place, physical_id: stack, began: record.created, ended: record.updated, earlier: &[] };
            inner = Kind::Stack.watch().explain(reader, owned).await.unwrap_or_default();
        }
        found.causes.extend(inner.causes.is_empty().then_some(cause));
        found.causes.extend(inner.causes.into_iter().map(|cause| cause.or_remedy(REMEDY)));
        found.warnings.extend(inner.warnings);
    }
    found
}
