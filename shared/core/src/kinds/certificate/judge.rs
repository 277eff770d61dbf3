//! Judges ACM certificates.
//!
//! - Only `ISSUED` is a success.
//! - The first issuance or import is one deployment. Each renewal, reimport and move from email to DNS validation (an
//!   `update`) is another.
//! - The validation records are ready when every domain name has its DNS record, mail addresses or HTTP redirect.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::statuses::{CERTIFICATE, CERTIFICATE_UPDATE, RENEWAL};
use crate::model::{Cause, Details, Mail, Operation, Record, Redirect, State, Time, Verb, Warning};
use crate::text;

/// The answer of `DescribeCertificate`. Most fields are missing for the first seconds after a request.
#[derive(Clone, Debug, Default)]
pub struct Certificate {
    /// `CertificateArn`.
    pub arn: String,
    /// `Status`.
    pub status: String,
    /// `Type`, such as `AMAZON_ISSUED` or `IMPORTED`.
    pub certificate_type: Option<String>,
    /// `DomainName`.
    pub domain: Option<String>,
    /// `SubjectAlternativeNames`.
    pub alternative_names: Vec<String>,
    /// `DomainValidationOptions`.
    pub validations: Vec<Validation>,
    /// `FailureReason`.
    pub failure_reason: Option<String>,
    /// `RevocationReason`.
    pub revocation_reason: Option<String>,
    /// `Serial`. A renewal changes it.
    pub serial: Option<String>,
    /// `CreatedAt`.
    pub created: Option<Time>,
    /// `IssuedAt`.
    pub issued: Option<Time>,
    /// `ImportedAt`.
    pub imported: Option<Time>,
    /// `NotAfter`: when the certificate expires.
    pub not_after: Option<Time>,
    /// `RenewalSummary`.
    pub renewal: Option<Renewal>,
    /// `UpdateSummary`.
    pub update: Option<Update>,
}

/// A move from email to DNS validation, from the certificate's `UpdateSummary`.
#[derive(Clone, Debug, Default)]
pub struct Update {
    pub status: String,
    pub requested: Time,
    /// When the update last changed.
    pub updated: Option<Time>,
    /// From `ListCertificateDomainValidations`, which is read only while the update is pending.
    pub validations: Vec<Validation>,
}

/// How one domain name is validated.
#[derive(Clone, Debug, Default)]
pub struct Validation {
    /// `DomainName`.
    pub domain: String,
    /// `ValidationMethod`: `DNS`, `EMAIL` or `HTTP`.
    pub method: Option<String>,
    /// `ValidationStatus`.
    pub status: Option<String>,
    /// The name, type and value of the DNS record to publish.
    pub record: Option<(String, String, String)>,
    /// The addresses that ACM sent the validation mail to.
    pub emails: Vec<String>,
    /// The source and destination URLs of the HTTP redirect to set up.
    pub redirect: Option<(String, String)>,
}

/// A certificate's `RenewalSummary`.
#[derive(Clone, Debug, Default)]
pub struct Renewal {
    /// `RenewalStatus`.
    pub status: String,
    /// `RenewalStatusReason`.
    pub reason: Option<String>,
    /// `UpdatedAt`.
    pub updated: Time,
    /// `DomainValidationOptions` of the renewal.
    pub validations: Vec<Validation>,
}

/// What the looks at a certificate remember.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memo {
    first_seen: Option<Time>,
    renewal: Option<KnownRenewal>,
}

/// The renewal that was last seen. ACM gives a renewal no id and no start time, so we must remember it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct KnownRenewal {
    began: Time,
    /// While the renewal runs, the serial number that it will replace. Once it has ended, the serial number that it
    /// left.
    serial: Option<String>,
    end: Option<(State, Time)>,
}

impl Update {
    /// Whether the update still waits for its DNS records.
    pub(crate) fn is_pending(&self) -> bool {
        CERTIFICATE_UPDATE.read(&self.status).state == State::ActionRequired
    }
}

impl Validation {
    pub(super) fn succeeded(&self) -> bool {
        self.status.as_deref() == Some("SUCCESS")
    }

    fn mailed(&self) -> bool {
        !self.emails.is_empty() && self.method.as_deref().is_none_or(|method| method == "EMAIL")
    }

    fn is_ready(&self) -> bool {
        self.record.is_some() || self.mailed() || self.redirect.is_some() || self.succeeded()
    }
}

/// The certificate's operations, oldest first.
pub fn judge(certificate: &Certificate, memo: &mut Memo, now: Time) -> Vec<Operation> {
    let first_seen = *memo.first_seen.get_or_insert(now);
    let issuance = issuance(certificate, first_seen);
    let renewal = certificate.renewal.as_ref().map(|renewal| judge_renewal(certificate, renewal, memo, now));
    let update = certificate.update.as_ref().map(|update| judge_update(certificate, update));
    let mut later: Vec<Operation> = renewal.into_iter().chain(update).filter(|_| issuance.state.is_final()).collect();
    later.sort_by_key(|operation| operation.began);
    // Whatever a renewal or an update says, only an issued certificate is a success.
    for operation in later.iter_mut().filter(|later| issuance.state == State::Failed && later.state != State::Failed) {
        operation.state = State::Failed;
        operation.raw_status.clone_from(&issuance.raw_status);
        operation.summary.clone_from(&issuance.summary);
        operation.details.causes.clone_from(&issuance.details.causes);
    }
    [issuance].into_iter().chain(later).collect()
}

/// The verdict of `--allow-unchanged` while a renewal runs. ACM begins a renewal 45 days or more before expiry, and it
/// can wait for a person all that time. The certificate stays valid meanwhile, so it passes.
pub(crate) fn standing_during_renewal(operations: &[Operation]) -> Option<Operation> {
    let [.., before, renewal] = operations else { return None };
    if renewal.verb != Verb::Renew || renewal.state.is_final() {
        return None;
    }
    let mut standing = if before.state == State::Succeeded { before.unchanged() } else { before.clone() };
    standing.details.warn(Warning::RenewalRunning(renewal.summary.clone()));
    Some(standing)
}

fn judge_update(certificate: &Certificate, update: &Update) -> Operation {
    let key = format!("update:{}", update.requested.millis());
    let mut operation = Operation::with_status(key, update.requested, &CERTIFICATE_UPDATE, &update.status);
    operation.verb = Verb::Update;
    // Once the move has succeeded, the certificate's own validations are the new ones.
    let validations = if operation.state == State::Succeeded { &certificate.validations } else { &update.validations };
    describe_validation(&mut operation, certificate, validations);
    match operation.state {
        State::Succeeded => operation.summary = "the certificate is now validated by DNS".into(),
        State::Failed => {
            operation.summary = "the move from email to DNS validation failed, and ACM gives no reason".into();
            operation.details.causes.push(cause(
                certificate,
                validations,
                "VALIDATION_UPDATE_FAILED",
                &operation.summary,
            ));
        }
        State::InProgress if operation.records_ready => {
            operation.summary = "ACM has not finished the move to DNS validation yet".into()
        }
        _ => {}
    }
    operation.end = update.updated.filter(|_| operation.state.is_final()).into();
    operation
}

fn issuance(certificate: &Certificate, first_seen: Time) -> Operation {
    let (key, verb, began) = match certificate.imported {
        Some(imported) => (format!("import:{}", imported.millis()), Verb::Import, imported),
        None => ("issue".into(), Verb::Create, certificate.created.unwrap_or(first_seen)),
    };
    let mut operation = Operation::with_status(key, began, &CERTIFICATE, &certificate.status);
    operation.verb = verb;
    describe_validation(&mut operation, certificate, &certificate.validations);
    match operation.state {
        State::Succeeded => {
            // A renewal can overwrite `IssuedAt`, so it is the end of the first issuance only if there has been none.
            let issued = certificate.issued.filter(|_| certificate.renewal.is_none());
            operation.end = certificate.imported.or(issued).into();
            operation.undated_success = operation.ended().is_none() && certificate.renewal.is_some();
            operation.summary = if verb == Verb::Import { "imported" } else { "issued" }.into();
        }
        State::Failed => {
            let reason = certificate.failure_reason.as_ref().or(certificate.revocation_reason.as_ref());
            let code = certificate.failure_reason.as_ref().unwrap_or(&certificate.status);
            let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
            operation.summary = format!("the certificate is {}{reason}", certificate.status);
            operation.details.causes.push(cause(certificate, &certificate.validations, code, &operation.summary));
        }
        _ => {}
    }
    operation
}

fn judge_renewal(certificate: &Certificate, renewal: &Renewal, memo: &mut Memo, now: Time) -> Operation {
    let said = RENEWAL.read(&renewal.status).state;
    let is_same = |known: &KnownRenewal| match known.end {
        None => true,
        Some((state, ended)) => renewal.updated <= ended || (said == state && known.serial == certificate.serial),
    };
    let seen_before = memo.renewal.take().filter(is_same);
    let running_serial =
        seen_before.as_ref().filter(|known| known.end.is_none()).and_then(|known| known.serial.clone());
    let mut known =
        seen_before.unwrap_or(KnownRenewal { began: renewal.updated, serial: certificate.serial.clone(), end: None });
    let key = format!("renew:{}", known.began.millis());
    let mut operation = Operation::with_status(key, known.began, &RENEWAL, &renewal.status);
    operation.verb = Verb::Renew;

    let replaced = running_serial.zip(certificate.serial.as_ref()).map(|(old, new)| old != *new);
    match (known.end, said, replaced) {
        (Some(_), ..) => {}
        (_, State::Succeeded, Some(false)) => {
            operation.dispute("the renewal is SUCCESS, but the serial number is unchanged".into());
        }
        (_, said, _) if said.is_final() => known.end = Some((said, renewal.updated)),
        (.., Some(true)) => known.end = Some((State::Succeeded, now)),
        _ => {}
    }
    if let Some((state, ended)) = known.end {
        (operation.state, operation.end) = (state, Some(ended).into());
        known.serial.clone_from(&certificate.serial);
    }
    memo.renewal = Some(known);

    let needs_person = operation.state == State::ActionRequired;
    describe_validation(&mut operation, certificate, &renewal.validations);
    if needs_person {
        // Unlike a first issuance, a renewal has this status only when ACM cannot go on alone.
        operation.state = State::ActionRequired;
    } else {
        operation.summary = operation.headline();
        operation.records_ready &= operation.state.is_final();
    }
    match (operation.state, renewal.reason.as_deref()) {
        (State::Failed, reason) => {
            let code = reason.unwrap_or("FAILED");
            operation.details.causes.push(cause(
                certificate,
                &renewal.validations,
                code,
                &format!("renewal failed: {code}"),
            ));
        }
        (State::Succeeded, _) | (_, None) => {}
        // A renewal can be blocked although all its names are validated, for example by a CAA record.
        (_, Some(code)) => {
            operation.summary = format!("the renewal is held up by {code}");
            operation.details.causes.push(cause(certificate, &renewal.validations, code, &operation.summary));
        }
    }
    operation.expires = certificate.not_after.filter(|_| !operation.state.is_final());
    operation
}

fn cause(certificate: &Certificate, validations: &[Validation], code: &str, message: &str) -> Cause {
    let failed = validations.iter().find(|validation| validation.status.as_deref() == Some("FAILED"));
    let place = failed.map(|validation| &validation.domain).or(certificate.domain.as_ref()).unwrap_or(&certificate.arn);
    Cause::new(place, Some(code), message)
}

/// Lists the records, mails or redirects that a person must act on, and decides whether ACM has given them all.
fn describe_validation(operation: &mut Operation, certificate: &Certificate, validations: &[Validation]) {
    operation.details.identifier = Some(certificate.arn.clone());
    if certificate.certificate_type.as_deref() == Some("PRIVATE") {
        if operation.state == State::ActionRequired {
            operation.state = State::InProgress;
        }
        operation.summary = "the private CA is issuing the certificate".into();
        return;
    }
    list_challenges(&mut operation.details, validations);
    let covered = |name: &String| validations.iter().any(|v| v.domain.eq_ignore_ascii_case(name));
    // ACM adds the main name to the alternative ones, so an empty list has not been filled in yet.
    operation.records_ready = !certificate.alternative_names.is_empty()
        && certificate.domain.iter().chain(&certificate.alternative_names).all(covered)
        && validations.iter().all(Validation::is_ready);
    let waiting = validations.iter().filter(|validation| !validation.succeeded()).count() as u64;
    let Details { records, mails, .. } = &operation.details;
    operation.summary = match (operation.records_ready, text::count(waiting, "name")) {
        (false, _) if validations.is_empty() => "ACM is preparing the validation".into(),
        (false, _) => {
            let ready = validations.iter().filter(|validation| validation.is_ready()).count();
            let names = certificate.alternative_names.len().max(validations.len());
            format!("ACM is preparing the validation: {ready} of {} ready", text::count(names as u64, "name"))
        }
        _ if waiting == 0 => "every name is validated; ACM has not issued the certificate yet".into(),
        (_, names) if !records.is_empty() => format!("publish the DNS records to validate {names}"),
        (_, names) if !mails.is_empty() => format!("answer ACM's mail to validate {names}"),
        (_, names) => format!("serve the HTTP redirects to validate {names}"),
    };
    if operation.state == State::ActionRequired && !(operation.records_ready && waiting > 0) {
        operation.state = State::InProgress;
    }
}

fn list_challenges(details: &mut Details, validations: &[Validation]) {
    let mut sorted: Vec<&Validation> = validations.iter().collect();
    sorted.sort_by_key(|validation| &validation.domain);
    // `*.example.com` and `example.com` share one record, which is listed once.
    let mut records: BTreeMap<&(String, String, String), Vec<String>> = BTreeMap::new();
    for validation in sorted {
        let domain = validation.domain.clone();
        if let Some(record) = &validation.record {
            records.entry(record).or_default().push(domain);
        } else if let Some((from, to)) = validation.redirect.clone() {
            details.redirects.push(Redirect { domain, from, to });
        } else if validation.mailed() {
            details.mails.push(Mail { domain, addresses: validation.emails.clone() });
        }
    }
    for (record, domains) in records {
        let (name, record_type, value) = record.clone();
        details.records.push(Record { name, record_type, value, domains });
    }
}
