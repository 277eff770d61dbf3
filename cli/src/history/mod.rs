//! `history`: a resource's deployments, or one deployment's transitions.

mod html;

use deploywatch_core::prose::{self, Tone};
use deploywatch_core::track::Deployment;
use deploywatch_core::{Ask, Exit, Question, describe_duration};
use serde_json::{Value, json};

use crate::args::{self, Global};
use crate::output::{self, Line};
use crate::stop::Stop;
use crate::wait::{self, Prepared};
use crate::{connect, list, targets};

pub async fn history(global: &Global, args: &args::History) -> Result<u8, Stop> {
    let common = Question { account: global.account.clone(), region: global.region.clone(), ..Question::default() };
    let questions = targets::named(&common, &args.words)?;
    let [question] = questions.as_slice() else { return Err("history takes one target".into()) };
    question.parse_target()?;
    let Prepared { connection, mut asks } = match wait::prepare(global, &questions, connect::RETRY_FOR).await? {
        Ok(prepared) => prepared,
        Err(verdict) => return Ok(verdict.deliver(global.json, false)),
    };
    let ask = asks.pop().ok_or("history takes one target")?;
    if connection.service.is_none() {
        output::note(
            Tone::Quiet,
            "Without --service there is no record, so this is only the latest deployment, as it stands now.",
        );
        let answer = connection
            .client
            .wait(&deploywatch_aws::Connection::registration(Ask::at_once(ask.clone())), &|_| {})
            .await;
        if let Some(error) = answer.report.error.filter(|_| answer.exit == Exit::CannotObserve) {
            return Err(Stop::CannotObserve(error));
        }
    }
    let mut deployments = connection.client.history(&ask.resource).await?;
    deployments.retain(|deployment| args.id.as_ref().is_none_or(|id| deployment.report.id.starts_with(id)));

    if global.json {
        let document =
            |each: &Deployment| json!({"report": each.report, "transitions": each.transitions, "parts": each.parts});
        output::json(&json!({"schema_version": 1, "deployments": deployments.iter().map(document).collect::<Value>()}));
    }
    match (deployments.as_slice(), &args.html) {
        ([], _) => {
            output::note(
                Tone::Plain,
                &format!(
                    "No such deployment of {} is recorded.",
                    prose::subject(ask.resource.kind, &ask.resource.name)
                ),
            );
            return Ok(Exit::NotFound.code());
        }
        (_, Some(path)) => {
            std::fs::write(path, html::page(&deployments, connection.now()))
                .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
            output::note(Tone::Plain, &format!("Wrote {}", path.display()));
        }
        _ if global.json => {}
        ([only], _) if args.id.is_some() => output::lines(&transitions(only)),
        _ => output::lines(&overview(&deployments)),
    }
    Ok(0)
}

fn overview(deployments: &[Deployment]) -> Vec<Line> {
    let row = |Deployment { report, .. }: &Deployment| {
        let began = report.started_at.map(|began| began.whole_seconds().to_string()).unwrap_or_default();
        let (id, took) = (report.id.chars().take(8).collect(), list::took(report.started_at, report.settled_at));
        (
            Tone::of(report.state),
            [id, report.state.to_string(), report.operation.to_string(), began, took, report.summary.clone()],
        )
    };
    output::table(["ID", "STATE", "OPERATION", "BEGAN", "TOOK", "SUMMARY"], deployments.iter().map(row).collect())
}

fn transitions(deployment: &Deployment) -> Vec<Line> {
    let began = deployment.report.started_at.unwrap_or(deployment.opened);
    let rows = deployment.transitions.iter().map(|transition| {
        let after = format!("+{}", describe_duration(transition.at.since(began)));
        (Tone::of(transition.state), [transition.at.whole_seconds().to_string(), after, transition.state.to_string()])
    });
    [output::table(["SEEN", "AFTER", "STATE"], rows.collect()), prose::lines(&deployment.report)]
        .join(&(Tone::Plain, String::new()))
}
