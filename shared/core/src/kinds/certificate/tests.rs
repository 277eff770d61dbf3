use super::judge::{Certificate, Memo, Renewal, Update, Validation, judge, standing_during_renewal};
use super::statuses;
use crate::kinds::testing::{UNKNOWN, assert_covers, at};
use crate::model::State::{ActionRequired, Failed, InProgress, Succeeded};
use crate::model::{Operation, Verb};

fn validations(status: &str) -> Vec<Validation> {
    let record = Some(("_3f.example.com.".into(), "CNAME".into(), "_9c.acm-validations.aws.".into()));
    vec![Validation { domain: "example.com".into(), status: Some(status.into()), record, ..Validation::default() }]
}

fn certificate(status: &str) -> Certificate {
    Certificate {
        status: status.into(),
        alternative_names: vec!["example.com".into()],
        validations: validations("PENDING_VALIDATION"),
        created: Some(at(0)),
        not_after: Some(at(9_000_000)),
        ..Certificate::default()
    }
}

fn renewing(status: &str, reason: Option<&str>) -> Certificate {
    let validations = validations("PENDING_VALIDATION");
    let renewal = Renewal { status: status.into(), reason: reason.map(Into::into), updated: at(100), validations };
    Certificate { renewal: Some(renewal), ..certificate("ISSUED") }
}

fn operations(certificate: &Certificate) -> Vec<Operation> {
    judge(certificate, &mut Memo::default(), at(600))
}

fn latest(certificate: &Certificate) -> Operation {
    operations(certificate).pop().unwrap()
}

#[test]
fn every_status_of_a_certificate() {
    let table = [
        ("PENDING_VALIDATION", ActionRequired),
        ("ISSUED", Succeeded),
        ("FAILED", Failed),
        ("VALIDATION_TIMED_OUT", Failed),
        ("REVOKED", Failed),
        ("EXPIRED", Failed),
        ("INACTIVE", Failed),
        (UNKNOWN, InProgress),
    ];
    assert_covers(&statuses::CERTIFICATE, table.map(|row| row.0));
    for (status, state) in table {
        assert_eq!(latest(&certificate(status)).state, state, "{status}");
        // A certificate that is not issued does not succeed, whatever its renewal says.
        let renewed = Certificate { status: status.into(), ..renewing("SUCCESS", None) };
        assert_eq!(latest(&renewed).state == Succeeded, status == "ISSUED", "{status}");
    }
}

#[test]
fn every_status_of_a_renewal() {
    let table = [
        ("PENDING_AUTO_RENEWAL", InProgress),
        ("PENDING_VALIDATION", ActionRequired),
        ("SUCCESS", Succeeded),
        ("FAILED", Failed),
        (UNKNOWN, InProgress),
    ];
    assert_covers(&statuses::RENEWAL, table.map(|row| row.0));
    for (status, state) in table {
        let certificate = renewing(status, Some("CAA_ERROR"));
        let renewal = latest(&certificate);
        assert_eq!((renewal.verb, renewal.state), (Verb::Renew, state), "{status}");
        assert_eq!(renewal.expires, certificate.not_after.filter(|_| !state.is_final()), "{status}");
        assert_eq!(renewal.details.causes.iter().any(|cause| cause.remedy.is_some()), state != Succeeded, "{status}");
        let standing = standing_during_renewal(&operations(&certificate)).map(|standing| standing.state);
        assert_eq!(standing, (!state.is_final()).then_some(Succeeded), "{status}");
    }
}

#[test]
fn every_status_of_a_move_to_dns_validation() {
    let table = [
        ("PENDING_DOMAIN_VALIDATION", ActionRequired),
        ("SUCCESS", Succeeded),
        ("FAILED", Failed),
        (UNKNOWN, InProgress),
    ];
    assert_covers(&statuses::CERTIFICATE_UPDATE, table.map(|row| row.0));
    let moving = |status: &str, validations| Certificate {
        update: Some(Update { status: status.into(), requested: at(100), updated: Some(at(200)), validations }),
        ..certificate("ISSUED")
    };
    for (status, state) in table {
        let update = latest(&moving(status, validations("PENDING_VALIDATION")));
        assert_eq!((update.verb, update.state, update.began), (Verb::Update, state, at(100)), "{status}");
    }
    // The certificate still lists its old email validations, which must not count as the new DNS records.
    assert!(!latest(&moving("PENDING_DOMAIN_VALIDATION", Vec::new())).records_ready);
}
