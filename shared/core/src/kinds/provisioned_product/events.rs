//! Decodes the events about a provisioned product into hints.

use crate::kinds::event::{Event, EventHints};
use crate::model::{Kind, News};

/// The calls that begin a deployment. Each answers with the new record.
pub const CALLS: &[&str] = &[
    "ProvisionProduct",
    "UpdateProvisionedProduct",
    "TerminateProvisionedProduct",
    "ExecuteProvisionedProductPlan",
    "ImportAsProvisionedProduct",
];

pub fn hints(event: &Event<'_>) -> EventHints {
    // A request can give an id or an ARN. Only the name is used, so that a deployment has one record in the table. If
    // the event has no name, discovery finds the deployment.
    let name = event.text(&["responseElements", "recordDetail", "provisionedProductName"]);
    match name.filter(|_| CALLS.contains(&event.name)) {
        Some(name) => event.hint(Kind::ProvisionedProduct, Some(name), News::Began, None),
        None => Ok(Vec::new()),
    }
}
