//! The kind `certificate`: an ACM certificate.

mod events;
mod explain;
pub(crate) mod judge;
mod read;
mod statuses;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use async_trait::async_trait;
pub use judge::{Certificate, Renewal, Update, Validation};
pub use statuses::{CERTIFICATE, CERTIFICATE_UPDATE, RENEWAL};

use super::spec::*;
use super::{
    Apis, Explanation, Memo, Observation, OwnedResource, Page, Read, Reader, Scope, Sighting, UNUSED_ID, Watch, links,
};
use crate::model::{InvalidTarget, Place, ReadError, Resource, State};
use crate::text;

/// The AWS calls of this kind. [`Apis`](super::Apis) says what every implementation must do.
#[async_trait]
pub trait Api: Send + Sync {
    /// `DescribeCertificate`.
    async fn describe(&self, arn: &str) -> Read<Option<Certificate>>;
    /// The validations that a move from email to DNS asks for, from `ListCertificateDomainValidations`.
    async fn requested_validations(&self, arn: &str, token: Option<String>) -> Read<Page<Validation>>;
    /// `ListCertificates`.
    async fn list(&self, roots: Roots, token: Option<String>) -> Read<Page<Sighting>>;
}

/// Which certificates a listing shows. No one listing shows both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Roots {
    /// All but those of the Amazon N2 hierarchies.
    Usual,
    /// Those of the Amazon N2 hierarchies.
    AmazonN2,
}

pub(super) struct CertificateKind;

#[async_trait]
impl Watch for CertificateKind {
    async fn read(&self, reader: &Reader<'_>, resource: &Resource, _: &Scope, memo: &mut Memo) -> Read<Observation> {
        read::read(reader, resource, memo).await.map(Into::into)
    }

    async fn list(&self, reader: &Reader<'_>) -> Read<Vec<Sighting>> {
        let list = |roots: Roots| reader.all(move |token| reader.apis.certificate().list(roots, token));
        let (usual, n2) = futures::try_join!(list(Roots::Usual), list(Roots::AmazonN2))?;
        // An endpoint that does not know the filter for N2 lists the usual certificates twice.
        let by_arn: BTreeMap<String, Sighting> =
            usual.into_iter().chain(n2).map(|each| (each.name.clone(), each)).collect();
        Ok(by_arn.into_values().collect())
    }

    async fn explain(&self, reader: &Reader<'_>, owned: OwnedResource<'_>) -> Read<Explanation> {
        explain::of_owned(reader, owned).await
    }

    async fn check_access(&self, apis: &dyn Apis, place: &Place) -> Vec<ReadError> {
        let Place { account, region } = place;
        let arn = format!("arn:{}:acm:{region}:{account}:certificate/{UNUSED_ID}", place.partition());
        apis.certificate().describe(&arn).await.err().into_iter().collect()
    }
}

pub(super) static SPEC: Spec = Spec {
    watch: &CertificateKind,
    help: "An ACM certificate",
    target_help: "ARN",
    naming: Naming {
        arn: Some(("acm", "certificate")),
        split,
        max_length: 256,
        punctuation: "-:/",
        named_by: NamedBy::Aws,
        cloudformation_types: &["AWS::CertificateManager::Certificate"],
        invalid: |_, text| InvalidTarget::Certificate(text),
        ..Naming::USUAL
    },
    rules: Rules {
        history: History::LatestOnly,
        select: Select::ByTime,
        delete: Delete::Absence,
        end_event: EndEvent::OnceRecordsReady,
        hint_id: HintId::Operation,
        discovery: Discovery::Listing,
        pending: Pending::Queued,
        when_vanished: State::Cancelled,
        accounts: Accounts::Never,
        child_of: ChildOf::ExpressStack,
        has_records: true,
        has_tags: false,
        reads_by_identifier: false,
        slow_polls: false,
        lists_running: false,
    },
    required_actions: &["acm:DescribeCertificate", "acm:ListCertificateDomainValidations"],
    optional_actions: &["acm:ListCertificates"],
    doctor: Need::Required,
    events: &[EventPattern {
        source: "aws.acm",
        detail_types: &[
            "ACM Certificate Available",
            "ACM Certificate Renewal Action Required",
            "ACM Certificate Expired",
            "ACM Certificate Revoked",
        ],
        calls: &[
            "RequestCertificate",
            "ImportCertificate",
            "RenewCertificate",
            "UpdateCertificateOptions",
            "DeleteCertificate",
        ],
    }],
    other_start_calls: &[],
    hints: events::hints,
    statuses: &[&CERTIFICATE, &RENEWAL, &CERTIFICATE_UPDATE],
    remedies: REMEDIES,
    console_page: |report| Some(("acm", format!("certificates/{}", links::encoded(text::short_name(&report.target))))),
};

/// A certificate has no name but its ARN.
fn split(written: Written<'_>) -> Option<NameAndId<'_>> {
    match written {
        Written::Arn { whole, path } if !path.is_empty() => Some((whole, None)),
        _ => None,
    }
}

const REMEDIES: &[(&str, &str)] = &[
    ("NO_AVAILABLE_CONTACTS", "No mailbox answered: fix the domain's MX records, or validate by DNS"),
    ("ADDITIONAL_VERIFICATION_REQUIRED", "ACM's fraud check stopped the request: open a support case"),
    ("DOMAIN_NOT_ALLOWED", "A name is listed as unsafe on VirusTotal: have it cleared, then request again"),
    ("INVALID_PUBLIC_DOMAIN", "Check each name's top-level domain, then request again"),
    (
        "CAA_ERROR",
        "Allow amazon.com in the domain's CAA records (issuewild for wildcards), then request or renew again",
    ),
    ("DOMAIN_VALIDATION_DENIED", "Agree the request with whoever receives the validation mail, then request again"),
    ("PCA_LIMIT_EXCEEDED", "Raise the private CA's quota, then request again"),
    ("PCA_INVALID_ARN", "Correct the private CA's ARN"),
    ("PCA_INVALID_STATE", "Make the private CA active, then request again"),
    ("PCA_REQUEST_FAILED", "Look up the private CA's IssueCertificate call in CloudTrail"),
    ("PCA_NAME_CONSTRAINTS_VALIDATION", "Ask only for names that the private CA's constraints allow"),
    ("PCA_RESOURCE_NOT_FOUND", "Check that the private CA exists and is shared with this account"),
    ("PCA_INVALID_ARGS", "Check the key algorithm and the names against the private CA's settings"),
    ("PCA_INVALID_DURATION", "Renew the private CA's own certificate, which expires too soon"),
    ("PCA_ACCESS_DENIED", "Give ACM permission to issue from the private CA"),
    ("SLR_NOT_FOUND", "Create ACM's service-linked role"),
    ("OTHER", "Check the names for typing errors, then request again"),
    ("VALIDATION_TIMED_OUT", "Request again, and publish the validation records within 72 hours"),
    ("VALIDATION_UPDATE_FAILED", "Ask for DNS validation again, and publish the new records"),
    ("REVOKED", "Request a new certificate"),
    ("EXPIRED", "Request or import a new certificate"),
    ("INACTIVE", "Request a new certificate"),
];
