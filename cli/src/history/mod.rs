//! `history`: a resource's deployments, or one deployment's transitions.

mod html;

use std::sync::Arc;

use deploywatch_aws::Connection;
use deploywatch_core::kinds::Target;
use deploywatch_core::prose::{self, Tone};
use deploywatch_core::waiter::{Ask, Question};
use deploywatch_core::{Deployment, Exit, Kind, Resource, describe_duration};
use serde_json::{Value, json};

use crate::args::{self, Global};
use crate::output::{self, Line};
use crate::stop::Stop;
use crate::verdict::Verdict;
use crate::wait::{self, Prepared};
use crate::{connect, targets, terminal};

/// The one resource that a command's arguments name.
pub struct Subject {
    pub connection: Arc<Connection>,
    pub resource: Resource,
    /// The question with which to look at it. A release has none, because it is only a record.
    pub ask: Option<Ask>,
}

/// Connects, and finds the resource. The inner error is the verdict of a connection that failed.
pub async fn subject(global: &Global, command: &str, words: &[String]) -> Result<Result<Subject, Verdict>, Stop> {
    if let [kind, name] = words
        && kind == Kind::Release.as_str()
    {
        let target = Target::parse(Kind::Release, name).map_err(|error| error.to_string())?;
        let connection = connect::to_service(global, "the history of a release").await?;
        let resource = target.at(connect::place(global, &connection.home)?);
        return Ok(Ok(Subject { connection, resource, ask: None }));
    }
    let common = Question { account: global.account.clone(), region: global.region.clone(), ..Question::default() };
    let questions = targets::named(&common, words)?;
    match questions.as_slice() {
        [question] if !question.is_release() => question.parse_target()?,
        _ => return Err(format!("{command} takes one target, and no pattern").into()),
    };
    let Prepared { connection, mut asks } = match wait::prepare(global, &questions, connect::RETRY_FOR).await? {
        Ok(prepared) => prepared,
        Err(verdict) => return Ok(Err(verdict)),
    };
    let ask = asks.pop().ok_or_else(|| format!("{command} takes one target"))?;
    Ok(Ok(Subject { connection, resource: ask.resource.clone(), ask: Some(ask) }))
}

/// One deployment, as `--json` shows it.
pub fn document(Deployment { report, transitions, parts, .. }: &Deployment) -> Value {
    json!({"schema_version": 1, "report": report, "transitions": transitions, "parts": parts})
}

pub async fn history(global: &Global, args: &args::History) -> Result<u8, Stop> {
    let Subject { connection, resource, ask } = match subject(global, "history", &args.words).await? {
        Ok(found) => found,
        Err(verdict) => return Ok(verdict.deliver(global.json, false)),
    };
    if let Some(ask) = ask.filter(|_| connection.service.is_none()) {
        output::note(
            Tone::Quiet,
            "Without --service there is no record, so this is only the latest deployment, as it stands now.",
        );
        let answer = connection.client.wait(&Connection::registration(ask.at_once()), &|_| {}).await;
        if let Some(error) = answer.report.error.filter(|_| answer.exit == Exit::CannotObserve) {
            return Err(Stop::CannotObserve(error));
        }
    }
    let mut deployments = connection.client.history(&resource).await?;
    deployments.retain(|deployment| args.id.as_ref().is_none_or(|id| deployment.report.id.starts_with(id)));

    if global.json {
        output::json(&json!({"schema_version": 1, "deployments": deployments.iter().map(document).collect::<Value>()}));
    }
    match (deployments.as_slice(), &args.html) {
        ([], _) => {
            output::note(
                Tone::Plain,
                &format!("No such deployment of {} is recorded.", prose::subject(resource.kind, &resource.name)),
            );
            return Ok(Exit::NotFound.code());
        }
        (_, Some(path)) => {
            std::fs::write(path, html::page(&deployments, connection.now()))
                .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
            output::note(Tone::Plain, &format!("Wrote {}", path.display()));
        }
        _ if global.json => {}
        ([only], _) if args.id.is_some() => output::lines(&terminal::wrapped(transitions(only))),
        _ => output::lines(&terminal::wrapped(overview(&deployments))),
    }
    Ok(0)
}

fn overview(deployments: &[Deployment]) -> Vec<Line> {
    let row = |Deployment { report, .. }: &Deployment| {
        let began = report.started_at.map(|began| began.whole_seconds().to_string()).unwrap_or_default();
        let (id, took) = (report.id.chars().take(8).collect(), prose::took(report.started_at, report.settled_at));
        (
            Tone::of(report.state),
            [id, report.state.to_string(), report.operation.to_string(), began, took, report.summary.clone()],
        )
    };
    prose::table(["ID", "STATE", "OPERATION", "BEGAN", "TOOK", "SUMMARY"], deployments.iter().map(row).collect())
}

fn transitions(deployment: &Deployment) -> Vec<Line> {
    let began = deployment.report.started_at.unwrap_or(deployment.opened);
    let rows = deployment.transitions.iter().map(|transition| {
        let after = format!("+{}", describe_duration(transition.at.since(began)));
        (Tone::of(transition.state), [transition.at.whole_seconds().to_string(), after, transition.state.to_string()])
    });
    [prose::table(["SEEN", "AFTER", "STATE"], rows.collect()), prose::lines(&deployment.report)]
        .join(&(Tone::Plain, String::new()))
}
