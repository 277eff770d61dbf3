//! Says why a provisioned product that a stack owns has failed.

use super::judge::Record;
use super::read;
use crate::kinds::{Child, Explanation, Read, Reader};
use crate::model::{Fault, ReadError, SKEW};

/// A record has errors only once it has failed, and outlives its product, so nothing is read before that.
pub(crate) async fn of_child(reader: &Reader<'_>, child: Child<'_>) -> Read<Explanation> {
    let Some(ended) = child.ended else { return Ok(Explanation::default()) };
    // The stack's rollback makes a further record, which is no cause.
    let is_own =
        |record: &Record| record.is_about(child.physical_id) && (child.began - SKEW..=ended).contains(&record.created);
    let own = read::account_records(reader, child.began, is_own).await?;
    if own.iter().any(|record| record.errors.is_empty() && !record.state().is_final()) {
        let message = "it does not show the end of the product's record yet";
        return Err(ReadError::new(Fault::Transient, "servicecatalog:ListRecordHistory", message));
    }
    let causes = own.iter().rev().flat_map(|record| record.causes(child.place));
    Ok(Explanation { causes: causes.collect(), ..Explanation::default() })
}
