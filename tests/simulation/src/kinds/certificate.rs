//! Certificates. ACM fills one in by stages: nothing, then its names, then one record after another.

use std::time::Duration;

use async_trait::async_trait;
use deploywatch_core::kinds::Sighting;
use deploywatch_core::kinds::certificate::{self, Certificate, Renewal, Roots, Update, Validation};
use deploywatch_core::{Kind, Place, Time, Verb};
use deploywatch_engine::{Page, Read};
use fastrand::Rng;
use serde_json::{Value, json};

use super::{Delete, Facts, History, Model, Selection, pick};
use crate::world::{Deploy, Method, Scene, View, page_of};

pub struct Certificates;

impl Model for Certificates {
    fn facts(&self) -> Facts {
        Facts {
            reason: "CAA_ERROR",
            evidence: &["DescribeCertificate", "ListCertificateDomainValidations"],
            extras: &["ListCertificates"],
            history: History::LatestOnly,
            selection: Selection::ByTime,
            delete: Delete::RemovesTarget,
            has_records: true,
            dates_failures: false,
            ..Facts::USUAL
        }
    }

    fn events(&self, deploy: &Deploy) -> Vec<(Time, Value)> {
        let (name, null) = (&deploy.resource.name, Value::Null);
        let arn = json!({"certificateArn": name});
        let asked = match deploy.verb {
            Verb::Create => deploy.call("acm", "RequestCertificate", null, arn),
            Verb::Import => deploy.call("acm", "ImportCertificate", null, arn),
            Verb::Update => deploy.call("acm", "UpdateCertificateOptions", arn, null),
            verb => deploy.call("acm", &format!("{verb:?}Certificate"), arn, null),
        };
        let available =
            deploy.event(deploy.ended(), "aws.acm", "ACM Certificate Available", name, &json!({"Action": "ISSUANCE"}));
        if self.omits_end_event(deploy) || deploy.verb == Verb::Delete { vec![asked] } else { vec![asked, available] }
    }

    fn name(&self, Place { account, region }: &Place, short: &str) -> String {
        format!("arn:aws:acm:{region}:{account}:certificate/{short}")
    }

    fn next_verb(&self, history: &[Deploy], rng: &mut Rng) -> Option<Verb> {
        let Some(last) = history.last() else { return Some(Verb::Create) };
        if history[0].fails() || last.removes() {
            return None;
        }
        // A certificate shows only its latest renewal and its latest update, which in real life lie months apart.
        let verbs = [Verb::Renew, Verb::Renew, Verb::Update, Verb::Delete].into_iter();
        Some(pick(rng, &verbs.filter(|verb| history.iter().all(|d| d.verb != *verb)).collect::<Vec<_>>()))
    }

    fn is_instant(&self, verb: Verb) -> bool {
        verb == Verb::Delete
    }

    fn visible_from(&self, deploy: &Deploy) -> Time {
        deploy.after(5)
    }

    /// A failure has no event, and neither has the end of a move to DNS validation.
    fn omits_end_event(&self, deploy: &Deploy) -> bool {
        deploy.silent || deploy.fails() || deploy.verb == Verb::Update
    }

    fn forgets_end_times(&self, history: &[&Deploy]) -> bool {
        history.iter().any(|later| later.verb == Verb::Renew || later.removes())
    }
}

/// The stages take seconds, however long the validation then takes.
fn stage(deploy: &Deploy, hundredths: u32) -> Time {
    deploy.began + deploy.lasts.min(Duration::from_secs(20)) * hundredths / 100
}

impl Deploy {
    /// When the last of a certificate's names gets its record.
    pub fn records_ready(&self) -> Time {
        stage(self, 40)
    }
}

/// The validations of a move from email to DNS that is under way.
fn requested_validations(living: &[Deploy], at: Time) -> Vec<Validation> {
    let pending = living.last().filter(|last| last.verb == Verb::Update && !last.is_over(at));
    pending.map(|update| validations(update, at)).unwrap_or_default()
}

fn validations(deploy: &Deploy, at: Time) -> Vec<Validation> {
    let validation = |(name, position): (&String, u32)| {
        let ready = |method: Method| {
            deploy.method == method && at >= stage(deploy, 20 + 20 * position / deploy.names.len() as u32)
        };
        let apex = name.trim_start_matches("*.");
        let label = apex.replace('.', "");
        Validation {
            domain: name.clone(),
            method: Some(format!("{:?}", deploy.method).to_uppercase()),
            status: Some(if at >= deploy.after(90) { "SUCCESS" } else { "PENDING_VALIDATION" }.into()),
            record: ready(Method::Dns)
                .then(|| (format!("_3f{label}.{apex}."), "CNAME".into(), format!("_9c{label}.acm-validations.aws."))),
            emails: ready(Method::Email).then(|| format!("admin@{apex}")).into_iter().collect(),
            redirect: ready(Method::Http).then(|| {
                (format!("http://{apex}/.well-known/pki-validation/1.txt"), "https://acm.example/1.txt".into())
            }),
        }
    };
    deploy.names.iter().zip(1..).filter(|_| deploy.method != Method::Private).map(validation).collect()
}

pub fn describe(living: &[Deploy], at: Time) -> Option<Certificate> {
    let first = living.first().filter(|first| at >= stage(first, 5))?;
    let (named, over) = (at >= stage(first, 10), first.is_over(at));
    let imported = living.iter().rfind(|deploy| deploy.verb == Verb::Import).map(|deploy| deploy.began);
    let status = if imported.is_some() || (over && !first.fails()) {
        "ISSUED"
    } else if over {
        ["FAILED", "VALIDATION_TIMED_OUT", "REVOKED", "EXPIRED", "INACTIVE"][first.variant as usize % 5]
    } else {
        "PENDING_VALIDATION"
    };
    let issued = living.iter().rfind(|deploy| deploy.is_over(at) && !deploy.fails() && deploy.verb != Verb::Update);
    let kind = if imported.is_some() {
        "IMPORTED"
    } else if first.method == Method::Private {
        "PRIVATE"
    } else {
        "AMAZON_ISSUED"
    };
    Some(Certificate {
        arn: first.resource.name.clone(),
        status: status.into(),
        certificate_type: Some(kind.into()),
        domain: named.then(|| first.names[0].clone()),
        alternative_names: if named { first.names.clone() } else { Vec::new() },
        validations: if named && imported.is_none() { validations(first, at) } else { Vec::new() },
        failure_reason: (status == "FAILED").then(|| first.reason.clone()),
        revocation_reason: None,
        serial: issued.map(|deploy| format!("0a:{}", deploy.serial)),
        created: Some(first.began),
        issued: issued.filter(|_| imported.is_none()).map(Deploy::ended),
        imported,
        not_after: issued.map(|deploy| deploy.ended() + Duration::from_secs(198 * 86_400)),
        update: living.iter().rfind(|deploy| deploy.verb == Verb::Update).map(|update| {
            let ending = if update.fails() { "FAILED" } else { "SUCCESS" };
            Update {
                status: if update.is_over(at) { ending } else { "PENDING_DOMAIN_VALIDATION" }.into(),
                requested: update.began,
                updated: Some(if update.is_over(at) { update.ended() } else { update.began }),
                validations: Vec::new(),
            }
        }),
        renewal: living.iter().rfind(|deploy| deploy.verb == Verb::Renew).map(|renewal| {
            let over = renewal.is_over(at);
            Renewal {
                status: if !over && renewal.has_extra_phase() {
                    "PENDING_VALIDATION"
                } else if !over {
                    "PENDING_AUTO_RENEWAL"
                } else if renewal.fails() {
                    "FAILED"
                } else {
                    "SUCCESS"
                }
                .into(),
                reason: (over && renewal.fails()).then(|| renewal.reason.clone()),
                updated: if over { renewal.ended() } else { renewal.began },
                validations: validations(first, at),
            }
        }),
    })
}

#[async_trait]
impl certificate::Api for View {
    async fn describe(&self, arn: &str) -> Read<Option<Certificate>> {
        let describe = |s: &Scene<'_>| describe(s.living(Kind::Certificate, arn), s.at);
        let found = self.see("DescribeCertificate", true, describe).await?;
        if let Some(found) = &found {
            self.served(&certificate::CERTIFICATE, [&found.status]);
            self.served(&certificate::RENEWAL, found.renewal.iter().map(|renewal| &renewal.status));
            self.served(&certificate::CERTIFICATE_UPDATE, found.update.iter().map(|update| &update.status));
        }
        Ok(found)
    }

    async fn requested_validations(&self, arn: &str, token: Option<String>) -> Read<Page<Validation>> {
        let all = |s: &Scene<'_>| requested_validations(s.living(Kind::Certificate, arn), s.at);
        self.see("ListCertificateDomainValidations", true, |s| page_of(&all(s), 2, token.as_deref())).await
    }

    async fn list(&self, roots: Roots, token: Option<String>) -> Read<Page<Sighting>> {
        if roots == Roots::AmazonN2 {
            return self.see("ListCertificates", true, |_| Page::default()).await;
        }
        let sighting = |found: Certificate| Sighting {
            at: found.created.max(found.issued).max(found.imported).unwrap(),
            name: found.arn,
            deleting: false,
        };
        let all = |s: &Scene<'_>| {
            s.all(Kind::Certificate, None)
                .into_iter()
                .filter_map(|l| describe(l, s.at))
                .map(sighting)
                .collect::<Vec<_>>()
        };
        self.see("ListCertificates", true, |s| page_of(&all(s), 1000, token.as_deref())).await
    }
}
