//! `deploywatch_organization_conformance_pack`. Once AWS has accepted its Put it never fails the apply, because
//! Terraform would taint it and then replace it in every account. It records the verdict, and `deploywatch_wait` fails
//! on that.

use std::time::Duration;

use async_trait::async_trait;
use deploywatch_core::track::Answer;
use deploywatch_core::{Ask, Baseline, Exit, Kind, Pick, Report, State, Target, Time};
use deploywatch_live::{Error, OrgPack};
use serde_json::{Value, json};
use tf_provider::schema::AttributeType::{Bool, String as Text};

use crate::adapter::{Managed, Record};
use crate::aws::{Aws, explain};
use crate::failure::Step;
use crate::fields::{Declared, Fields, computed, list_of_text, map_of_text, optional, required, set_of_text};

const SENT: [&str; 7] = [
    "name",
    "template_body",
    "template_s3_uri",
    "delivery_s3_bucket",
    "delivery_s3_key_prefix",
    "input_parameters",
    "excluded_accounts",
];
const VERDICT: [&str; 4] = ["deployed_at", "state", "causes", "summary"];
const BUSY_PAUSE: Duration = Duration::from_secs(5);

pub struct Pack;

async fn about(aws: &Aws, fields: &Fields) -> Step<Ask> {
    let target = Target::parse(Kind::OrgPack, &fields.text("name").unwrap_or_default())?;
    Ok(Ask { deadline: aws.deadline(fields).await?, ..Ask::new(target.at(aws.connection().await?.home.clone())) })
}

/// The report on the latest deployment.
async fn standing(aws: &Aws, ask: &Ask) -> Step<Report> {
    let Answer { exit, report } = aws.wait(ask.clone().at_once()).await?;
    if exit == Exit::CannotObserve || report.error.is_some() { Err(explain(&report)) } else { Ok(report) }
}

/// Retries a write for as long as an earlier operation runs. Returns the time of the attempt that AWS accepted.
async fn when_idle<F: Future<Output = Result<bool, Error>>>(
    aws: &Aws,
    deadline: Option<Time>,
    write: impl Fn() -> F,
) -> Step<Time> {
    loop {
        let now = aws.connection().await?.now();
        if write().await? {
            return Ok(now);
        }
        tokio::select! {
            () = tokio::time::sleep(BUSY_PAUSE), if deadline.is_none_or(|deadline| now < deadline) => {}
            () = aws.stopped(), if deadline.is_none_or(|deadline| now < deadline) => break,
            else => break,
        }
    }
    Err("an earlier operation on the pack is still running".into())
}

fn note(fields: &mut Fields, report: &Report) {
    fields.set("state", report.state.as_str());
    fields.set("summary", report.summary.as_str());
    fields.set("causes", report.details.causes.iter().map(ToString::to_string).collect::<Value>());
}

#[async_trait]
impl Managed for Pack {
    fn attributes() -> Vec<Declared> {
        vec![
            required("name", Text, "The pack's name. Changing it replaces the pack"),
            optional("template_body", Text, "The template"),
            optional("template_s3_uri", Text, "Where the template is, in place of template_body"),
            optional("delivery_s3_bucket", Text, "The bucket in which Config keeps templates"),
            optional("delivery_s3_key_prefix", Text, "The prefix in that bucket"),
            optional("input_parameters", map_of_text(), "The template's parameters"),
            optional("excluded_accounts", set_of_text(), "Accounts that do not get the pack"),
            optional("timeout", Text, "How long to wait for a verdict"),
            optional(
                "retry",
                Bool,
                "Whether the next plan deploys the pack again if its last deployment did not succeed. The default is true",
            ),
            computed("id", Text, "The pack's name"),
            computed("deployed_at", Text, "When the pack was last deployed. Give this to deploywatch_wait as since"),
            computed("state", Text, "The state of its latest deployment"),
            computed("summary", Text, "How many accounts succeeded"),
            computed("causes", list_of_text(), "Where and why it failed"),
        ]
    }

    async fn read(aws: &Aws, mut state: Fields) -> Step<Option<Fields>> {
        let ask = about(aws, &state).await?;
        let Some(pack) = aws.live().await?.org_pack(&ask.resource.name).await? else { return Ok(None) };
        for (name, read) in
            [("input_parameters", json!(pack.input_parameters)), ("excluded_accounts", json!(pack.excluded_accounts))]
        {
            // AWS does not distinguish an unset attribute from an empty one, so an unset one stays unset.
            if !state.get(name).is_null() || (read != json!({}) && read != json!([])) {
                state.set(name, read);
            }
        }
        state.set("delivery_s3_bucket", pack.delivery_s3_bucket);
        state.set("delivery_s3_key_prefix", pack.delivery_s3_key_prefix);
        let report = standing(aws, &ask).await?;
        note(&mut state, &report);
        if state.text("deployed_at").is_none() {
            state.set("deployed_at", json!(report.started_at));
        }
        Ok(Some(state))
    }

    async fn plan(_: &Aws, prior: Option<&Fields>, proposed: &mut Fields) -> Step<Vec<&'static str>> {
        let given = |name: &str| !proposed.is_known(name) || proposed.text(name).is_some();
        if given("template_body") == given("template_s3_uri") {
            return Err("give one of template_body and template_s3_uri".into());
        }
        let unsound = proposed.get("retry") != false && proposed.get("state") != State::Succeeded.as_str();
        if unsound || prior.is_none_or(|prior| !prior.changed(proposed, &SENT).is_empty()) {
            proposed.defer(&VERDICT);
        }
        proposed.0.extend(proposed.0.get("name").cloned().map(|name| ("id".into(), name)));
        Ok(prior.map(|prior| prior.changed(proposed, &["name"])).unwrap_or_default())
    }

    async fn apply(aws: &Aws, mut planned: Fields, record: &mut Record) -> Step<()> {
        if !planned.is_known("deployed_at") {
            let pack = OrgPack {
                name: planned.text("name").unwrap_or_default(),
                template_body: planned.text("template_body"),
                template_s3_uri: planned.text("template_s3_uri"),
                delivery_s3_bucket: planned.text("delivery_s3_bucket"),
                delivery_s3_key_prefix: planned.text("delivery_s3_key_prefix"),
                input_parameters: serde_json::from_value(planned.get("input_parameters")).unwrap_or_default(),
                excluded_accounts: planned.texts("excluded_accounts"),
            };
            let (ask, live) = (about(aws, &planned).await?, aws.live().await?);
            let baseline = Baseline::of(&standing(aws, &ask).await?);
            let started = when_idle(aws, ask.deadline, || live.put_org_pack(&pack)).await?;
            let Answer { exit, report } = aws.wait(Ask { pick: Pick::After { started, baseline }, ..ask }).await?;
            note(&mut planned, &report);
            planned.set("deployed_at", json!(report.started_at.unwrap_or(started)));
            record.warnings.extend((!exit.is_pass()).then(|| explain(&report)));
        }
        record.state = Some(planned);
        Ok(())
    }

    async fn destroy(aws: &Aws, state: Fields) -> Step<()> {
        let (ask, live) = (about(aws, &state).await?, aws.live().await?);
        let since = when_idle(aws, ask.deadline, || live.delete_org_pack(&ask.resource.name)).await?;
        aws.pass(Ask { pick: Pick::Since(since), for_delete: true, allow_unchanged: true, ..ask }).await.map(drop)
    }

    fn import(id: &str) -> Step<Fields> {
        let (mut fields, name) = (Fields::default(), Target::parse(Kind::OrgPack, id)?.name);
        fields.set("id", name.as_str());
        fields.set("name", name);
        Ok(fields)
    }
}
