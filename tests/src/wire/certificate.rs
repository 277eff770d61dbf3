//! Certificates.

use deploywatch_core::kinds::Apis;
use deploywatch_core::kinds::certificate::{Certificate, Roots, Validation};
use deploywatch_core::{Kind, Verb};
use serde_json::{Value, json};

use super::Simulator;
use super::protocol::{Call, Refusal, Served, epoch, listing};
use crate::world::Deploy;

fn validations(validations: Vec<Validation>) -> Option<Value> {
    let show = |each: Validation| {
        json!({"DomainName": each.domain, "ValidationMethod": each.method, "ValidationStatus": each.status,
            "ValidationEmails": Some(each.emails).filter(|emails| !emails.is_empty()),
            "ResourceRecord": each.record.map(|(name, kind, value)| json!({"Name": name, "Type": kind, "Value": value})),
            "HttpRedirect": each.redirect.map(|(from, to)| json!({"RedirectFrom": from, "RedirectTo": to}))})
    };
    (!validations.is_empty()).then(|| validations.into_iter().map(show).collect())
}

fn certificate(found: Certificate) -> Value {
    let renewal = found.renewal.map(|renewal| {
        json!({"RenewalStatus": renewal.status, "RenewalStatusReason": renewal.reason, "UpdatedAt": epoch(renewal.updated),
            "DomainValidationOptions": validations(renewal.validations)})
    });
    json!({"CertificateArn": found.arn, "Status": found.status, "Type": found.certificate_type, "DomainName": found.domain,
        "SubjectAlternativeNames": Some(found.alternative_names).filter(|names| !names.is_empty()),
        "DomainValidationOptions": validations(found.validations), "FailureReason": found.failure_reason, "Serial": found.serial,
        "CreatedAt": epoch(found.created), "IssuedAt": epoch(found.issued), "ImportedAt": epoch(found.imported),
        "RenewalSummary": renewal, "KeyAlgorithm": "RSA-2048", "Options": {"CertificateTransparencyLoggingPreference": "ENABLED"}})
}

pub async fn serve(simulator: &Simulator, call: &Call) -> Served {
    let (view, arn) = (simulator.view(&call.place), call.text("CertificateArn"));
    let absent = || Refusal::new("ResourceNotFoundException", "no such certificate");
    match call.action.as_str() {
        "DescribeCertificate" => {
            Ok(json!({"Certificate": certificate(view.certificate().describe(arn).await?.ok_or_else(absent)?)}))
        }
        "ListCertificates" => {
            // A certificate whose id begins with `n2-` stands for one of the Amazon N2 hierarchies.
            let mut page = view.certificate().list(Roots::Usual, call.token()).await?;
            page.items.retain(|each| each.name.contains("/n2-") == call.mentions("N2_SFG2_AMAZON_MANAGED"));
            listing(
                "CertificateSummaryList",
                page,
                |each| json!({"CertificateArn": each.name, "CreatedAt": epoch(each.at)}),
            )
        }
        "RequestCertificate" => {
            let domain = call.text("DomainName");
            let others =
                call.input["SubjectAlternativeNames"].as_array().into_iter().flatten().filter_map(Value::as_str);
            let names = [domain].into_iter().chain(others.filter(|name| *name != domain)).map(Into::into).collect();
            let deploy = Deploy {
                names,
                ..simulator.scripted(call, Kind::Certificate, domain, &uuid::Uuid::new_v4().to_string())
            };
            Ok(json!({"CertificateArn": simulator.begin(deploy).resource.name}))
        }
        "DeleteCertificate" => {
            view.certificate().describe(arn).await?.ok_or_else(absent)?;
            simulator.begin(
                Deploy::at(&call.place, Kind::Certificate, arn.rsplit('/').next().unwrap())
                    .lasting(0)
                    .then(Verb::Delete),
            );
            Ok(json!({}))
        }
        "ListTagsForCertificate" => Ok(json!({"Tags": []})),
        _ => Err(Refusal::unknown(call)),
    }
}
