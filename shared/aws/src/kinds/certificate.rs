//! Certificates, on the SDK.

use async_trait::async_trait;
use aws_sdk_acm::types::{
    CertificateKeyPairOrigin, DomainValidation, Filters, KeyAlgorithm, ResourceRecord, ValidationChallenge,
};
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;
use deploywatch_core::kinds::certificate::{self, Certificate, Renewal, Roots, Update, Validation};
use deploywatch_core::kinds::{Page, Read, Sighting};

use super::{filled, page, raw};
use crate::accounts::Clients;
use crate::failure::Called;
use crate::time;

fn record(record: ResourceRecord) -> Option<(String, String, String)> {
    (!record.name.is_empty() && !record.value.is_empty())
        .then(|| (record.name, record.r#type.as_str().into(), record.value))
}

fn validation(option: DomainValidation) -> Validation {
    Validation {
        domain: option.domain_name,
        method: raw(option.validation_method),
        status: raw(option.validation_status),
        record: option.resource_record.and_then(record),
        emails: option.validation_emails.unwrap_or_default(),
        redirect: option
            .http_redirect
            .and_then(|redirect| filled(redirect.redirect_from).zip(filled(redirect.redirect_to))),
    }
}

/// Adds the field `RootHierarchyTypes` to a `ListCertificates` request. The SDK has no setter for it yet.
fn with_n2_filter(mut request: HttpRequest) -> serde_json::Result<HttpRequest> {
    let mut input: serde_json::Map<_, _> = serde_json::from_slice(request.body().bytes().unwrap_or_default())?;
    input.insert("RootHierarchyTypes".into(), serde_json::json!(["N2_AMAZON_MANAGED", "N2_SFG2_AMAZON_MANAGED"]));
    let body = serde_json::to_vec(&input)?;
    request.headers_mut().insert("content-length", body.len().to_string());
    *request.body_mut() = body.into();
    Ok(request)
}

#[async_trait]
impl certificate::Api for Clients {
    async fn describe(&self, arn: &str) -> Read<Option<Certificate>> {
        let client = client!(self, aws_sdk_acm).await?;
        let output = client.describe_certificate().certificate_arn(arn).send().await;
        let output = output.unless("acm:DescribeCertificate", |code, _| code == "ResourceNotFoundException")?;
        Ok(output.and_then(|output| output.certificate).map(|certificate| Certificate {
            arn: arn.into(),
            status: raw(certificate.status).unwrap_or_default(),
            certificate_type: raw(certificate.r#type),
            domain: filled(certificate.domain_name),
            alternative_names: certificate.subject_alternative_names.unwrap_or_default(),
            validations: certificate.domain_validation_options.into_iter().flatten().map(validation).collect(),
            failure_reason: raw(certificate.failure_reason),
            revocation_reason: raw(certificate.revocation_reason),
            serial: filled(certificate.serial),
            created: certificate.created_at.as_ref().map(time),
            issued: certificate.issued_at.as_ref().map(time),
            imported: certificate.imported_at.as_ref().map(time),
            not_after: certificate.not_after.as_ref().map(time),
            update: certificate.update_summary.and_then(|update| {
                Some(Update {
                    requested: update.requested_at.or(update.updated_at).as_ref().map(time)?,
                    updated: update.updated_at.as_ref().map(time),
                    status: raw(update.status).unwrap_or_default(),
                    validations: Vec::new(),
                })
            }),
            renewal: certificate.renewal_summary.map(|renewal| Renewal {
                status: renewal.renewal_status.as_str().into(),
                reason: raw(renewal.renewal_status_reason),
                updated: time(&renewal.updated_at),
                validations: renewal.domain_validation_options.into_iter().map(validation).collect(),
            }),
        }))
    }

    async fn requested_validations(&self, arn: &str, token: Option<String>) -> Read<Page<Validation>> {
        let client = client!(self, aws_sdk_acm).await?;
        let output =
            client.list_certificate_domain_validations().certificate_arn(arn).set_next_token(token).send().await;
        let output =
            output.of_owner("acm:ListCertificateDomainValidations", |code, _| code == "ResourceNotFoundException")?;
        Ok(page(output.domain_validation_summary_list, output.next_token, |summary| {
            // A name that has already moved has DNS as its active method. Its old email validation must not be
            // reported.
            let moved = summary
                .active_validation_configuration
                .filter(|active| raw(active.validation_method.as_ref()).as_deref() == Some("DNS"));
            let Some(wanted) = summary.requested_validation_configuration.or(moved) else {
                return Validation { domain: summary.domain_name, ..Validation::default() };
            };
            Validation {
                domain: summary.domain_name,
                method: raw(wanted.validation_method),
                status: raw(wanted.validation_status),
                record: match wanted.validation_challenge {
                    Some(ValidationChallenge::DnsValidationChallenge(challenge)) => {
                        challenge.resource_record.and_then(record)
                    }
                    _ => None,
                },
                ..Validation::default()
            }
        }))
    }

    async fn list(&self, roots: Roots, token: Option<String>) -> Read<Page<Sighting>> {
        let client = client!(self, aws_sdk_acm).await?;
        // By default AWS lists only certificates with the smaller RSA keys, and no ACME certificates, so ask for all.
        let keys =
            Filters::builder().set_key_types(Some(KeyAlgorithm::values().iter().map(|&key| key.into()).collect()));
        let origins = CertificateKeyPairOrigin::values().iter().map(|&origin| origin.into()).collect();
        let call = client.list_certificates().includes(keys.build()).set_certificate_key_pair_origins(Some(origins));
        let mut call = call.max_items(1000).set_next_token(token).customize();
        if roots == Roots::AmazonN2 {
            call = call.map_request(with_n2_filter);
        }
        let output = call.send().await.read("acm:ListCertificates")?;
        Ok(page(output.certificate_summary_list, output.next_token, |summary| Sighting {
            name: summary.certificate_arn.unwrap_or_default(),
            at: [summary.created_at, summary.issued_at, summary.imported_at]
                .iter()
                .flatten()
                .map(time)
                .max()
                .unwrap_or_default(),
            deleting: false,
        }))
    }
}

#[test]
fn every_status_that_the_sdk_knows_is_listed() {
    super::assert_lists(
        &deploywatch_core::kinds::certificate::CERTIFICATE,
        aws_sdk_acm::types::CertificateStatus::values(),
    );
    super::assert_lists(&deploywatch_core::kinds::certificate::RENEWAL, aws_sdk_acm::types::RenewalStatus::values());
    super::assert_lists(
        &deploywatch_core::kinds::certificate::CERTIFICATE_UPDATE,
        aws_sdk_acm::types::UpdateStatus::values(),
    );
}
