//! Judges the instances of a product that is a stack set. Its record succeeds as long as the failure tolerance holds.

use super::statuses::PRODUCT_INSTANCE;
use crate::kinds::{Read, Reader, Tally};
use crate::model::{ChildRow, Kind, Operation, State, pace};

const REMEDY: &str =
    "Read the instance's reason in the product's stack set, remove the cause, and update the product again";

/// A row of `ListStackInstancesForProvisionedProduct`.
#[derive(Clone, Debug, Default)]
pub struct Instance {
    pub account: String,
    pub region: String,
    /// `StackInstanceStatus`.
    pub status: String,
}

/// `parent` is a record of the product with this `id`, and has succeeded by its own status.
pub(super) async fn read(reader: &Reader<'_>, id: &str, parent: &Operation) -> Read<Option<Operation>> {
    let api = reader.apis.provisioned_product();
    let is_fresh = reader.now >= parent.ended().unwrap_or(parent.began) + pace::FRESH_READ;
    // AWS shows only the present instances, which are those that the product's last record left.
    let product = reader.call(|| api.product(id)).await?;
    let Some(product) = product.filter(|product| product.last_record.as_ref() == Some(&parent.key)) else {
        return Ok(Some(if is_fresh { Operation::child_hidden() } else { Operation::child_not_shown() }));
    };
    let (mut judged, mut tally) = (Operation::default(), Tally::default());
    let add = |Instance { account, region, status }: Instance| {
        let (state, message) = (PRODUCT_INSTANCE.read(&status).state, format!("the stack instance is {status}"));
        tally.add(&account, &region, state, None, [None, Some(&message)]);
        let (place, target) = (format!("{account} {region}"), product.name.clone());
        judged.details.children.push(ChildRow { place, kind: Kind::ProvisionedProduct, target, state });
    };
    reader.fold(|token| api.instances(id, token), add).await?;
    tally.judge_accounts(&mut judged, "instance", REMEDY);
    // A stale read can show an instance that was still being updated, or the instances from before the record.
    let may_be_stale = reader.now < parent.began + pace::FRESH_READ || (judged.state != State::Succeeded && !is_fresh);
    Ok(Some(if may_be_stale { Operation::child_not_shown() } else { judged }))
}
