//! `deploywatch_organization_conformance_pack`. Terraform taints a resource that is in the state after a failed create, and
//! then replaces it in every account. So a failed create records no state, and one without a verdict does not fail.

use std::time::Duration;

use async_trait::async_trait;
use deploywatch_core::kinds::Target;
use deploywatch_core::waiter::{Answer, Ask, Baseline, Pick, Question};
use deploywatch_core::{Exit, Kind, Report, State, Time, Verb};
use deploywatch_live::{Error, OrgPack};
use serde_json::{Value, json};
use tf_provider::schema::AttributeType::{Bool, String as Text};

use crate::adapter::{Managed, Record};
use crate::aws::{Aws, explain};
use crate::failure::{Failure, Step};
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
const TOLERANCE: [&str; 2] = ["max_failed", "ignore_accounts"];
const VERDICT: [&str; 5] = ["deployed_at", "state", "passed", "causes", "summary"];
const BUSY_PAUSE: Duration = Duration::from_secs(5);

pub struct Pack;

async fn about(aws: &Aws, fields: &Fields) -> Step<Ask> {
    let target = Target::parse(Kind::OrgPack, &fields.text("name").unwrap_or_default())?;
    let question =
        Question::default().with(&TOLERANCE.iter().map(|name| ((*name).into(), fields.get(name))).collect())?;
    let question = Question { kind: Some(Kind::OrgPack.to_string()), target: target.name, ..question };
    let connection = aws.connection().await?;
    Ok(Ask { deadline: aws.deadline(fields).await?, ..question.ask(&connection.home, connection.now())? })
}

/// The answer on the latest deployment, as it is now.
async fn standing(aws: &Aws, ask: &Ask) -> Step<Answer> {
    let answer = aws.wait(ask.clone().at_once()).await?;
    if answer.exit == Exit::CannotObserve || answer.report.error.is_some() {
        Err(explain(&answer.report))
    } else {
        Ok(answer)
    }
}

/// Refuses to create a pack that exists, unless its last deployment failed. That may have been our own create.
async fn refuse_takeover(aws: &Aws, ask: &Ask, mut latest: Answer) -> Step<()> {
    if !latest.report.state.is_final() {
        latest = aws.wait(ask.clone()).await?;
    }
    let (name, Report { state, operation, .. }) = (&ask.resource.name, &latest.report);
    match state {
        State::Succeeded if *operation != Verb::Delete => Err(Failure {
            summary: format!("the organization conformance pack {name} exists already"),
            detail: format!("To manage it here, import it with the id {name}. A destroy then deletes it.\n"),
        }),
        state if state.is_final() => Ok(()),
        _ => Err(explain(&latest.report)),
    }
}

/// Puts the pack, and waits for its verdict. Returns that, and the time of the Put.
async fn put(aws: &Aws, ask: Ask, planned: &Fields) -> Step<(Answer, Time)> {
    let pack = OrgPack {
        name: planned.text("name").unwrap_or_default(),
        template_body: planned.text("template_body"),
        template_s3_uri: planned.text("template_s3_uri"),
        delivery_s3_bucket: planned.text("delivery_s3_bucket"),
        delivery_s3_key_prefix: planned.text("delivery_s3_key_prefix"),
        input_parameters: serde_json::from_value(planned.get("input_parameters")).unwrap_or_default(),
        excluded_accounts: planned.texts("excluded_accounts"),
    };
    let (live, baseline) = (aws.live().await?, Baseline::of(&standing(aws, &ask).await?.report));
    let started = when_idle(aws, ask.deadline, || live.put_org_pack(&pack)).await?;
    Ok((aws.wait(Ask { pick: Pick::After { started, baseline }, ..ask }).await?, started))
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

fn note(fields: &mut Fields, Answer { exit, report }: &Answer) {
    fields.set("passed", exit.is_pass());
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
                "Whether a failure fails the apply, and the next plan deploys the pack again. The default is true",
            ),
            optional("max_failed", Text, "How many accounts may fail, as N or N%"),
            optional("ignore_accounts", set_of_text(), "Accounts whose failures do not count"),
            computed(
                "passed",
                Bool,
                "Whether its latest deployment succeeded, apart from the failures that are tolerated",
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
        let answer = standing(aws, &ask).await?;
        note(&mut state, &answer);
        if state.text("deployed_at").is_none() {
            state.set("deployed_at", json!(answer.report.started_at));
        }
        Ok(Some(state))
    }

    async fn plan(_: &Aws, prior: Option<&Fields>, proposed: &mut Fields) -> Step<Vec<&'static str>> {
        let given = |name: &str| !proposed.is_known(name) || proposed.text(name).is_some();
        if given("template_body") == given("template_s3_uri") {
            return Err("give one of template_body and template_s3_uri".into());
        }
        let has_passed = proposed.get("passed") == true || proposed.get("state") == State::Succeeded.as_str();
        let unsound = proposed.get("retry") != false && !has_passed;
        if unsound || prior.is_none_or(|prior| !prior.changed(proposed, &SENT).is_empty()) {
            proposed.defer(&VERDICT);
        }
        proposed.0.extend(proposed.0.get("name").cloned().map(|name| ("id".into(), name)));
        Ok(prior.map(|prior| prior.changed(proposed, &["name"])).unwrap_or_default())
    }

    async fn apply(aws: &Aws, mut planned: Fields, record: &mut Record) -> Step<()> {
        if planned.is_known("deployed_at") {
            record.state = Some(planned);
            return Ok(());
        }
        let (ask, is_create) = (about(aws, &planned).await?, record.state.is_none());
        let is_unchanged = record.state.as_ref().is_some_and(|prior| prior.changed(&planned, &SENT).is_empty());
        let was_running = record.state.as_ref().and_then(|prior| serde_json::from_value(prior.get("state")).ok());
        if is_create {
            refuse_takeover(aws, &ask, standing(aws, &ask).await?).await?;
        }
        let (answer, started) = if is_unchanged && was_running.is_some_and(|state: State| !state.is_final()) {
            // An earlier apply has put the pack, and has stopped waiting.
            (aws.wait(ask).await?, aws.connection().await?.now())
        } else {
            put(aws, ask, &planned).await?
        };
        note(&mut planned, &answer);
        planned.set("deployed_at", json!(answer.report.started_at.unwrap_or(started)));
        let failure = (!answer.exit.is_pass()).then(|| explain(&answer.report));
        let only_warns = planned.get("retry") == false || (is_create && answer.exit == Exit::Unsettled);
        record.state = Some(planned).filter(|_| !is_create || failure.is_none() || only_warns);
        match failure {
            Some(failure) if !only_warns => return Err(failure),
            failure => record.warnings.extend(failure),
        }
        Ok(())
    }

    async fn destroy(aws: &Aws, state: Fields) -> Step<()> {
        let (ask, live) = (about(aws, &state).await?, aws.live().await?);
        let since = when_idle(aws, ask.deadline, || live.delete_org_pack(&ask.resource.name)).await?;
        aws.pass(Ask {
            pick: Pick::Since(since),
            for_delete: true,
            allow_unchanged: true,
            tolerance: Default::default(),
            ..ask
        })
        .await
        .map(drop)
    }

    fn import(id: &str) -> Step<Fields> {
        let (mut fields, name) = (Fields::default(), Target::parse(Kind::OrgPack, id)?.name);
        fields.set("id", name.as_str());
        fields.set("name", name);
        Ok(fields)
    }
}
