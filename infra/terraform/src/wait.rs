//! `deploywatch_wait`. Only an apply waits. One that fails records nothing, so the next apply waits again.

use std::collections::BTreeSet;

use async_trait::async_trait;
use deploywatch_core::waiter::{Question, Setting};
use deploywatch_core::{Kind, Place, Report, Time, Warning, labels};
use serde_json::{Map, Value, json};
use tf_provider::schema::AttributeType::{self, Bool, String as Text};
use tf_provider::value::ValueAny;

use crate::adapter::{Managed, Record};
use crate::aws::Aws;
use crate::failure::Step;
use crate::fields::{
    Declared, Fields, computed, is_known, list_of_text, map_of_text, optional, required, sensitive, set_of_text,
};

const RECORD: [&str; 3] = ["name", "type", "value"];
const GROUP: [&str; 3] = ["accounts", "organizational_unit_ids", "regions"];

pub struct Wait;

fn question(fields: &Fields) -> Step<Question> {
    // An empty selector is usually a variable that was not set. Without a selector, an earlier deploy could pass.
    if let Some(empty) =
        [Setting::Since, Setting::Operation].map(Setting::key).into_iter().find(|key| fields.get(key) == "")
    {
        return Err(format!("{empty} is empty: give it a value, or null to wait for the latest operation").into());
    }
    let settings = Setting::ALL.iter().map(|setting| (setting.key().into(), fields.get(setting.key())));
    Ok(Question::default().with(&settings.collect())?)
}

/// The domain name without a leading `*.`. A wildcard name shares that name's record, so the two have one key.
fn apex(domain: &str) -> String {
    domain.trim_start_matches("*.").trim_end_matches('.').to_lowercase()
}

fn keys(fields: &Fields) -> BTreeSet<String> {
    fields.texts("domains").iter().map(|domain| apex(domain)).collect()
}

/// The validation records as far as a plan can know them. Their keys are known, so `for_each` can use them. ACM gives a
/// domain name the same record in every certificate of an account, so known records keep their values and are not
/// replaced with the certificate.
fn foreseen(prior: Option<&Fields>, proposed: &Fields) -> ValueAny {
    let same_account = prior.filter(|prior| proposed.changed(prior, &["account"]).is_empty());
    let record = |key: String| {
        let published = match same_account.and_then(|prior| prior.0.get("validation_records")) {
            Some(ValueAny::Map(records)) => records.get(&key).cloned(),
            _ => None,
        };
        (key, published.unwrap_or_else(|| ValueAny::Map(RECORD.map(|name| (name.into(), ValueAny::Unknown)).into())))
    };
    ValueAny::Map(keys(proposed).into_iter().map(record).collect())
}

/// A domain name whose real record differs from the one in the plan.
fn unforeseen(planned: &Fields, records: &Map<String, Value>) -> Option<String> {
    let Some(ValueAny::Map(foreseen)) = planned.0.get("validation_records") else { return None };
    let differs = |(key, record): &(&String, &ValueAny)| {
        is_known(record) && serde_json::to_value(record).ok().as_ref() != records.get(*key)
    };
    foreseen.iter().find(differs).map(|(key, _)| key.clone())
}

fn records(fields: &Fields, report: &Report) -> Step<Map<String, Value>> {
    let record = |key: String| {
        let found =
            report.details.records.iter().find(|record| record.domains.iter().any(|domain| apex(domain) == key));
        let found = found.ok_or_else(|| format!("the certificate has no DNS record for {key}"))?;
        Ok((key, json!({"name": found.name, "type": found.record_type, "value": found.value})))
    };
    keys(fields).into_iter().map(record).collect()
}

#[async_trait]
impl Managed for Wait {
    fn attributes() -> Vec<Declared> {
        let object = |names: [&str; 3], kind: AttributeType| {
            Box::new(AttributeType::Object(names.map(|name| (name.into(), kind.clone())).into()))
        };
        vec![
            required("target", Text, "A name, an ARN, or patterns with * and !, separated by spaces"),
            optional("kind", Text, &format!("{}. An ARN needs none", Kind::names("or", |_| true))),
            optional("account", Text, "The target's account"),
            optional("region", Text, "The target's region"),
            optional("since", Text, "The operations begun at or after this time, or within this age"),
            optional("operation", Text, "The operation with this id or client request token"),
            optional("for", Text, "Set to delete to wait until the resource has been deleted"),
            optional(
                "allow_unchanged",
                Bool,
                "If no operation begins within the grace, pass if the existing resource is healthy",
            ),
            optional("require_change", Bool, "Fail if no operation has begun, also without since or operation"),
            optional("call_as", Text, "Set to self if only the account's own stack sets are meant"),
            optional(
                "until",
                Text,
                "Set to records-ready to stop once all of a certificate's validation records are known",
            ),
            optional("timeout", Text, "Fail after this long"),
            optional("grace", Text, "How long to wait for a matching operation to appear"),
            optional("quiet_for", Text, "How long to wait for a further operation before a success is final"),
            optional("fail_fast", Bool, "Fail as soon as failure is certain"),
            optional("max_failed", Text, "How many accounts or instances may fail, as N or N%"),
            optional("ignore_accounts", set_of_text(), "Accounts whose failures do not count"),
            optional("tags", map_of_text(), "Wait only for the stacks that have these tags"),
            optional("release", Text, "A name under which the service records and signals the verdict on all targets"),
            optional("labels", map_of_text(), "Labels for the report and the signals, such as a commit or a team"),
            optional("triggers", map_of_text(), "Any values. The wait runs again when one of them changes"),
            optional("domains", set_of_text(), "The certificate's names, which give validation_records its keys"),
            computed("id", Text, "The deployment's id"),
            computed("state", Text, "The deployment's state"),
            sensitive(computed("report", Text, "The whole report, as JSON")),
            sensitive(computed("outputs", map_of_text(), "A stack's outputs")),
            computed(
                "stack_instances_group",
                AttributeType::List(object(GROUP, list_of_text())),
                "A stack set's instances, as groups",
            ),
            computed(
                "validation_records",
                AttributeType::Map(object(RECORD, Text)),
                "The DNS record for each of domains. A key is the domain without any leading *.",
            ),
        ]
    }

    async fn read(_: &Aws, state: Fields) -> Step<Option<Fields>> {
        Ok(Some(state))
    }

    async fn plan(_: &Aws, prior: Option<&Fields>, proposed: &mut Fields) -> Step<Vec<&'static str>> {
        if prior == Some(proposed) {
            return Ok(Vec::new());
        }
        if Setting::ALL.iter().all(|setting| proposed.is_known(setting.key())) {
            question(proposed)?.ask(&Place::unknown(), Time::MAX)?;
        }
        proposed.defer(&["id", "state", "report", "outputs", "stack_instances_group", "validation_records"]);
        if proposed.is_known("domains") {
            proposed.0.insert("validation_records".into(), foreseen(prior, proposed));
        }
        Ok(Vec::new())
    }

    async fn apply(aws: &Aws, mut planned: Fields, record: &mut Record) -> Step<()> {
        let connection = aws.connection().await?;
        let mut ask = connection.ask(&question(&planned)?, connection.now())?;
        // New triggers mean that a new deployment is expected, and the one in the state is not that.
        let triggered = record.state.as_ref().filter(|prior| !prior.changed(&planned, &["triggers"]).is_empty());
        ask.previous = triggered.and_then(|prior| prior.text("id"));
        labels::fill(&mut ask.labels, &labels::of_ci(|name| std::env::var(name).ok()));
        let mut report = aws.pass(ask).await?;
        connection.read_outputs(&mut report).await;
        let groups = report.details.stack_instances_group.iter().flatten().map(|group| {
            let targets = &group.deployment_targets;
            json!({"accounts": targets.accounts, "organizational_unit_ids": targets.organizational_unit_ids, "regions": group.regions})
        });
        planned.set("stack_instances_group", groups.collect::<Value>());
        let records = records(&planned, &report)?;
        let changed = unforeseen(&planned, &records);
        planned.set("validation_records", records);
        planned.set("outputs", json!(report.details.outputs));
        planned.set("state", report.state.as_str());
        planned.set("report", report.to_json());
        planned.set("id", report.id);
        record.warnings.extend(report.details.warnings.iter().map(Warning::text).map(Into::into));
        record.state = Some(planned);
        changed
            .map_or(Ok(()), |name| Err(format!("the record for {name} has changed. Apply again to publish it").into()))
    }

    async fn destroy(_: &Aws, _: Fields) -> Step<()> {
        Ok(())
    }

    fn import(_: &str) -> Step<Fields> {
        Err("a wait has nothing to import: apply it".into())
    }
}
