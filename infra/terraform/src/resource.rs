//! `deploywatch_resource`: manages a resource of any Cloud Control type, using `diff` and `plan`.

use async_trait::async_trait;
use deploywatch_core::waiter::{Answer, Ask};
use deploywatch_core::{Kind, Resource};
use deploywatch_live::Live;
use deploywatch_resources::document::Document;
use deploywatch_resources::{Action, Declaration, Diff, Inputs, Plan, Schema, Update};
use serde_json::{Value, json};
use tf_provider::schema::AttributeType::String as Text;

use crate::adapter::{Managed, Record};
use crate::aws::{Aws, explain};
use crate::failure::{Failure, Step};
use crate::fields::{Declared, Fields, computed, list_of_text, optional, required, sensitive, set_of_text};

const DECLARED: [&str; 2] = ["properties", "sensitive_properties"];

pub struct Any;

fn merge(base: &mut Value, more: Value) {
    match (base, more) {
        (Value::Object(base), Value::Object(more)) => {
            more.into_iter().for_each(|(key, field)| merge(base.entry(key).or_insert(Value::Null), field))
        }
        (base, more) => *base = more,
    }
}

/// A resource's type, with the account and region that it is in.
struct Subject {
    live: Live,
    schema: Schema,
}

impl Subject {
    /// The secrets of `prior` are hidden too, because the resource still has them.
    async fn of(aws: &Aws, fields: &Fields, prior: Option<&Fields>) -> Step<Self> {
        let live = aws.live().await?;
        let mut schema = live.schema(&fields.text("type_name").unwrap_or_default()).await?;
        if let Some(table) = fields.text("rules") {
            schema.add_rules(table.as_bytes()).map_err(|error| format!("rules: {error}"))?;
        }
        fields
            .texts("ignore")
            .iter()
            .try_for_each(|path| schema.ignore(path))
            .map_err(|error| format!("ignore: {error}"))?;
        let mut subject = Self { schema, live };
        for fields in prior.into_iter().chain([fields]) {
            for (name, declaration) in subject.declarations(fields)? {
                subject.schema.hide_secrets_of(&declaration);
                if name == "sensitive_properties" {
                    subject.schema.hide(&declaration.properties);
                }
            }
        }
        Ok(subject)
    }

    /// What each attribute of [`DECLARED`] that is set declares.
    fn declarations(&self, fields: &Fields) -> Step<Vec<(&'static str, Declaration)>> {
        let inputs = Inputs { context: self.live.context(), ..Inputs::default() };
        let declare = |(name, text): (&'static str, String)| {
            let parsed = Document::parse(text.as_bytes()).map_err(|error| format!("{name}: {error}"))?;
            Ok((name, self.schema.declaration(parsed, &inputs).map_err(|error| format!("{name}: {error}"))?))
        };
        DECLARED.into_iter().filter_map(|name| Some((name, fields.text(name)?))).map(declare).collect()
    }

    /// The declared properties. There are none just after an import.
    fn declared(&self, fields: &Fields) -> Step<Option<Value>> {
        let mut all = Value::Null;
        self.declarations(fields)?.into_iter().for_each(|(_, declaration)| merge(&mut all, declaration.properties));
        Ok(Some(all).filter(|all| !all.is_null()))
    }

    async fn compare(&self, id: &str, fields: &Fields, actual: &Value) -> Step<(Value, Diff)> {
        let desired = self.declared(fields)?.unwrap_or(json!({}));
        let diff = self.live.diff(&self.schema, id, &desired, actual).await?;
        Ok((desired, diff))
    }

    async fn plan(&self, id: &str, prior: &Fields, proposed: &Fields) -> Step<Plan> {
        let actual = self.live.existing(&self.schema.type_name, id).await?;
        let (desired, diff) = self.compare(id, proposed, &actual).await?;
        let (schema, context, previous) = (&self.schema, &self.live.context(), self.declared(prior)?);
        let (desired, actual, findings) = (&desired, &actual, &diff.findings);
        Ok(Update { schema, context, desired, actual, previous: previous.as_ref(), findings }.plan())
    }

    /// Records the read-back in `fields`, and returns the drift.
    async fn observe(&self, id: &str, fields: &mut Fields, actual: &Value) -> Step<Vec<String>> {
        fields.set("actual", actual.to_string());
        let findings = self.compare(id, fields, actual).await?.1.findings;
        let drift = findings.into_iter().filter(|finding| finding.is_drift());
        Ok(drift.map(|finding| format!("{}: {}", finding.path, finding.reason)).collect())
    }
}

fn refusal(plan: &Plan) -> Failure {
    let detail = plan.reasons.iter().map(|reason| deploywatch_core::text::line(reason) + "\n").collect();
    Failure { summary: "no update can make this resource what is declared".into(), detail }
}

/// The resource's identifier. If the wait for a create was interrupted, the state may hold only the request's token.
async fn identify(aws: &Aws, fields: &Fields) -> Step<Option<String>> {
    let (None, Some(name)) = (fields.text("id"), fields.text("request_token")) else { return Ok(fields.text("id")) };
    let request = Resource { place: aws.connection().await?.home.clone(), kind: Kind::Request, name };
    let answer = aws.wait(Ask::new(request).at_once()).await?;
    match made(&answer) {
        None if !answer.report.state.is_final() => Err(explain(&answer.report)),
        made => Ok(made),
    }
}

/// The identifier of the resource that a create made. After `AlreadyExists`, the identifier names somebody else's
/// resource, so there is none.
fn made(answer: &Answer) -> Option<String> {
    let details = &answer.report.details;
    let theirs =
        details.causes.iter().any(|cause| cause.code.as_deref() == Some("AlreadyExists")) && details.targets.is_none();
    details.identifier.clone().filter(|_| !theirs)
}

#[async_trait]
impl Managed for Any {
    fn attributes() -> Vec<Declared> {
        vec![
            required("type_name", Text, "A Cloud Control type, such as AWS::Logs::LogGroup"),
            required("properties", Text, "The properties, as JSON or YAML"),
            sensitive(optional("sensitive_properties", Text, "More properties, merged in and never shown")),
            optional("ignore", set_of_text(), "The paths of properties that are sent in a create and never compared"),
            optional("rules", Text, "Rules of your own for what AWS respells, adds or omits, as JSON or YAML"),
            optional("timeout", Text, "How long to wait for a request"),
            computed("id", Text, "The resource's identifier"),
            computed("request_token", Text, "The token of the request that created it"),
            sensitive(computed("actual", Text, "What AWS reads back, as JSON")),
            computed("drift", list_of_text(), "What really differs from the properties"),
        ]
    }

    async fn read(aws: &Aws, mut state: Fields) -> Step<Option<Fields>> {
        let subject = Subject::of(aws, &state, None).await?;
        let Some(id) = identify(aws, &state).await? else { return Ok(None) };
        let Some(actual) = subject.live.read(&subject.schema.type_name, &id).await? else { return Ok(None) };
        let drift = subject.observe(&id, &mut state, &actual).await?;
        state.set("drift", drift);
        state.set("id", id);
        Ok(Some(state))
    }

    async fn plan(aws: &Aws, prior: Option<&Fields>, proposed: &mut Fields) -> Step<Vec<&'static str>> {
        let known = DECLARED.iter().chain(&["type_name", "ignore", "rules"]).all(|name| proposed.is_known(name));
        let Some((prior, id)) = prior.and_then(|prior| Some((prior, prior.text("id")?))) else {
            if known {
                let subject = Subject::of(aws, proposed, None).await?;
                deploywatch_resources::creation(&subject.schema, &subject.declared(proposed)?.unwrap_or_default())?;
            }
            proposed.defer(&["id", "request_token", "actual", "drift"]);
            return Ok(Vec::new());
        };
        let retyped = prior.changed(proposed, &["type_name"]);
        let plan = if known && retyped.is_empty() {
            Some(Subject::of(aws, proposed, Some(prior)).await?.plan(&id, prior, proposed).await?)
        } else {
            None
        };
        if plan.as_ref().is_some_and(|plan| plan.action == Action::None) {
            proposed.set("drift", json!([]));
            return Ok(Vec::new());
        }
        proposed.defer(&["actual", "drift"]);
        match plan {
            Some(plan) if plan.action == Action::Impossible => Err(refusal(&plan)),
            Some(plan) if plan.action == Action::Replace => {
                Ok(prior.changed(proposed, &["properties", "sensitive_properties", "ignore", "rules", "drift"]))
            }
            _ => Ok(retyped),
        }
    }

    async fn apply(aws: &Aws, mut planned: Fields, record: &mut Record) -> Step<()> {
        // Only the spelling of the properties changed.
        if planned.is_known("actual") {
            record.state = Some(planned);
            return Ok(());
        }
        let (subject, deadline) =
            (Subject::of(aws, &planned, record.state.as_ref()).await?, aws.deadline(&planned).await?);
        let (Subject { live, schema }, is_update) = (&subject, record.state.is_some());
        let desired = subject.declared(&planned)?.unwrap_or_default();
        let secrets = schema.secrets_in(&desired);
        if let Some((prior, id)) = record.state.as_ref().zip(planned.text("id")) {
            let plan = subject.plan(&id, prior, &planned).await?;
            match plan.action {
                Action::None => {}
                Action::Update => {
                    _ = aws.pass(Ask { deadline, ..live.update(&schema.type_name, &id, &plan, secrets).await? }).await?
                }
                Action::Replace | Action::Impossible | Action::Create => return Err(refusal(&plan)),
            }
        } else {
            let state = deploywatch_resources::creation(schema, &desired)?;
            let ask = Ask { deadline, ..live.create(&schema.type_name, &state, secrets).await? };
            planned.set("request_token", ask.resource.name.as_str());
            let answer = aws.wait(ask).await?;
            planned.set("id", made(&answer));
            // Whatever AWS has created, or may still create, is saved in the state, so that it is not orphaned.
            record.state = Some(planned.clone()).filter(|_| made(&answer).is_some() || !answer.report.state.is_final());
            if !answer.exit.is_pass() {
                return Err(explain(&answer.report));
            }
        }
        let id = planned.text("id").unwrap_or_default();
        let drift = subject.observe(&id, &mut planned, &live.just_written(&schema.type_name, &id).await?).await?;
        let detail: String = drift.iter().map(|drift| deploywatch_core::text::line(drift) + "\n").collect();
        let failure =
            (!drift.is_empty()).then(|| Failure { summary: "it still differs after the apply".into(), detail });
        planned.set("drift", drift);
        record.state = Some(planned);
        match failure {
            Some(failure) if is_update => return Err(failure),
            // After a create, an error would taint the resource.
            failure => record.warnings.extend(failure),
        }
        Ok(())
    }

    async fn destroy(aws: &Aws, state: Fields) -> Step<()> {
        let Some(id) = identify(aws, &state).await? else { return Ok(()) };
        let ask = aws.live().await?.delete(&state.text("type_name").unwrap_or_default(), &id).await?;
        aws.pass(Ask { deadline: aws.deadline(&state).await?, ..ask }).await.map(drop)
    }

    fn import(id: &str) -> Step<Fields> {
        let (type_name, id) =
            id.split_once('/').ok_or("give the type and the identifier, as in AWS::Logs::LogGroup/app-logs")?;
        let mut fields = Fields::default();
        fields.set("type_name", type_name);
        fields.set("id", id);
        Ok(fields)
    }
}
