use aws_sdk_acm::Client;
use aws_sdk_acm::types::{CertificateKeyPairOrigin, DomainValidation, Filters, KeyAlgorithm};
use deploywatch_core::judge::certificate::{Certificate, Renewal, Validation};
use deploywatch_core::survey::Sighting;
use deploywatch_engine::{Page, Read};

use super::{filled, page, raw};
use crate::failure::Called;
use crate::time;

pub async fn describe(client: &Client, arn: &str) -> Read<Option<Certificate>> {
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
        renewal: certificate.renewal_summary.map(|renewal| Renewal {
            status: renewal.renewal_status.as_str().into(),
            reason: raw(renewal.renewal_status_reason),
            updated: time(&renewal.updated_at),
            validations: renewal.domain_validation_options.into_iter().map(validation).collect(),
        }),
    }))
}

fn validation(option: DomainValidation) -> Validation {
    let record = option.resource_record.filter(|record| !record.name.is_empty() && !record.value.is_empty());
    Validation {
        domain: option.domain_name,
        method: raw(option.validation_method),
        status: raw(option.validation_status),
        record: record.map(|record| (record.name, record.r#type.as_str().into(), record.value)),
        emails: option.validation_emails.unwrap_or_default(),
        redirect: option
            .http_redirect
            .and_then(|redirect| filled(redirect.redirect_from).zip(filled(redirect.redirect_to))),
    }
}

pub async fn list(client: &Client, token: Option<String>) -> Read<Page<Sighting>> {
    // Unless asked for, all but the smaller RSA keys are hidden, and so are ACME certificates.
    let keys = Filters::builder().set_key_types(Some(KeyAlgorithm::values().iter().map(|&key| key.into()).collect()));
    let origins = CertificateKeyPairOrigin::values().iter().map(|&origin| origin.into()).collect();
    let call = client.list_certificates().includes(keys.build()).set_certificate_key_pair_origins(Some(origins));
    let output = call.max_items(1000).set_next_token(token).send().await.read("acm:ListCertificates")?;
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
