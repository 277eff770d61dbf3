//! Decodes the events about a certificate into hints.

use crate::kinds::event::{Event, EventHints};
use crate::model::{Kind, News};

pub fn hints(event: &Event<'_>) -> EventHints {
    let called =
        || event.text(&["responseElements", "certificateArn"]).or(event.text(&["requestParameters", "certificateArn"]));
    let (arn, news) = match event.name {
        "RequestCertificate" | "ImportCertificate" | "RenewCertificate" | "UpdateCertificateOptions" => {
            (called(), News::Began)
        }
        "DeleteCertificate" => (called(), News::Deleting),
        "ACM Certificate Available" | "ACM Certificate Renewal Action Required" => {
            (event.first_resource(), News::Moved)
        }
        // Neither event begins a deployment, but either one ends a renewal that is being watched.
        "ACM Certificate Expired" | "ACM Certificate Revoked" => (event.first_resource(), News::Hasten),
        _ => return Ok(Vec::new()),
    };
    event.hint(Kind::Certificate, arn, news, None)
}
