//! `history`: a resource's deployments, or one deployment's transitions.

mod page;

use std::sync::Arc;

use deploywatch_aws::Connection;
use deploywatch_core::prose::{self, Tone};
use deploywatch_core::{AccountNames, Deployment, Exit, describe_duration, text};
use deploywatch_engine::records::SHORTEST_ID;
use serde_json::{Value, json};

use crate::args::{self, Global};
use crate::output::{self, Line};
use crate::stop::Stop;
use crate::subject::{self, Recorded, Resources};
use crate::{accounts, html, terminal};

/// The most bytes of a page's title.
const MAX_TITLE: usize = 100;

/// One deployment, as `--json` shows it.
pub fn document(Deployment { report, transitions, parts, .. }: &Deployment) -> Value {
    json!({"schema_version": 1, "report": report, "transitions": transitions, "parts": parts})
}

pub async fn history(global: &Global, args: &args::History) -> Result<u8, Stop> {
    let recorded = subject::recorded(global, &args.targets).await?;
    let is_by_id = args.id.is_some() || matches!(recorded, Some((_, Recorded::Id(_))));
    let mut has_titles = false;
    let (connection, mut deployments) = match recorded {
        Some((connection, Recorded::Id(record))) => (connection, record.into_iter().map(|record| *record).collect()),
        Some((connection, Recorded::Release(release))) => {
            (connection.clone(), connection.client.history(&release).await?)
        }
        None => {
            let resources = subject::resources(global, &args.targets).await?;
            has_titles = resources.combined;
            of_resources(resources).await?
        }
    };
    deployments.retain(|deployment| args.id.as_ref().is_none_or(|id| deployment.report.id.starts_with(id)));

    if global.json {
        output::json(&json!({"schema_version": 1, "deployments": deployments.iter().map(document).collect::<Value>()}));
    }
    let by_resource = || deployments.chunk_by(|one, other| one.report.resource() == other.report.resource());
    let name = |own: &[Deployment]| own.first().map(|first| prose::subject(first.report.kind, &first.report.target));
    match (deployments.as_slice(), &args.html) {
        ([], _) => {
            output::note(Tone::Plain, "No such deployment is recorded.");
            return Ok(Exit::NotFound.code());
        }
        (_, Some(path)) => {
            let title: Vec<String> = by_resource().filter_map(name).collect();
            let body = page::body(&deployments, &accounts::names(&connection).await, connection.now());
            html::write(path, &text::cut(&title.join(", "), MAX_TITLE), &body)?;
        }
        _ if global.json => {}
        ([only], _) if is_by_id => {
            output::lines(&terminal::wrapped(transitions(only, &accounts::names(&connection).await)))
        }
        _ if !has_titles => output::lines(&terminal::wrapped(overview(&deployments))),
        _ => {
            let names = accounts::names(&connection).await;
            let titled = |own: &[Deployment]| {
                let place =
                    own.first().map(|first| names.label(&format!("{} {}", first.report.account, first.report.region)));
                let title = format!("{} in {}", name(own).unwrap_or_default(), place.unwrap_or_default());
                [vec![(Tone::Plain, title)], overview(own)].concat()
            };
            output::lines(&terminal::wrapped(
                by_resource().map(titled).collect::<Vec<_>>().join(&(Tone::Plain, String::new())),
            ));
        }
    }
    Ok(0)
}

async fn of_resources(
    Resources { connection, asks, .. }: Resources,
) -> Result<(Arc<Connection>, Vec<Deployment>), Stop> {
    if connection.service.is_none() {
        output::note(
            Tone::Quiet,
            "Without --service there is no record, so this is only the latest deployment, as it stands now.",
        );
    }
    let mut deployments = Vec::new();
    for (ask, looked) in asks {
        if connection.service.is_none() && looked.is_none() {
            let answer = connection.client.wait(&Connection::registration(ask.clone()), &|_| {}).await;
            if let Some(error) = answer.report.error.filter(|_| answer.exit == Exit::CannotObserve) {
                return Err(Stop::CannotObserve(error));
            }
        }
        deployments.extend(connection.client.history(&ask.resource).await?);
    }
    Ok((connection, deployments))
}

fn overview(deployments: &[Deployment]) -> Vec<Line> {
    let row = |Deployment { report, .. }: &Deployment| {
        let began = report.started_at.map(|began| began.whole_seconds().to_string()).unwrap_or_default();
        let (id, took) =
            (report.id.chars().take(SHORTEST_ID).collect(), prose::took(report.started_at, report.settled_at));
        (
            Tone::of(report.state),
            [id, report.state.to_string(), report.operation.to_string(), began, took, report.summary.clone()],
        )
    };
    prose::table(["ID", "STATE", "OPERATION", "BEGAN", "TOOK", "SUMMARY"], deployments.iter().map(row).collect())
}

fn transitions(deployment: &Deployment, names: &AccountNames) -> Vec<Line> {
    let began = deployment.began();
    let rows = deployment.transitions.iter().map(|transition| {
        let after = format!("+{}", describe_duration(transition.at.since(began)));
        (Tone::of(transition.state), [transition.at.whole_seconds().to_string(), after, transition.state.to_string()])
    });
    [prose::table(["SEEN", "AFTER", "STATE"], rows.collect()), prose::lines(&names.labelled(&deployment.report))]
        .join(&(Tone::Plain, String::new()))
}
