//! `why`: explains the running deployment, or else the last one that failed.

mod timeline;

use std::time::Duration;

use deploywatch_aws::Connection;
use deploywatch_core::prose::{self, Tone};
use deploywatch_core::waiter::{Answer, Ask};
use deploywatch_core::{Deployment, Exit, Report, Time, Warning, describe_duration};
use deploywatch_engine::records::Brief;

use crate::args::{self, Global};
use crate::output::{self, Line};
use crate::stop::Stop;
use crate::{connect, failed, history, suggest, terminal};

/// The fewest characters of an id that are accepted. `list` and `history` show this many.
const SHORTEST_ID: usize = 8;
/// The table has no index by id. So the last day is searched first, and then ever longer times.
const SEARCHED: [Duration; 3] = [Duration::from_secs(86_400), Duration::from_secs(10 * 86_400), Duration::MAX];

/// What a search has found.
#[derive(Default)]
struct Found {
    /// The resource's recorded deployments, the newest first.
    recorded: Vec<Deployment>,
    /// The position of the one to explain.
    chosen: Option<usize>,
    /// What the search of AWS's own history gave, if there was one.
    look: Option<Answer>,
    now: Time,
}

pub async fn why(global: &Global, args: &args::Why) -> Result<u8, Stop> {
    let format = args.failed.format(global)?;
    let Found { recorded, chosen, look, now } = match args.words.as_slice() {
        [word] if !word.starts_with("arn:") => {
            let usage = || format!("give a kind and a target, an ARN, or a deployment's id, not just {word:?}");
            by_id(global, as_id(word).ok_or_else(usage)?).await?
        }
        words => by_target(global, words).await?,
    };
    let unread =
        look.as_ref().filter(|look| look.exit == Exit::CannotObserve).and_then(|look| look.report.error.clone());
    let Some(mut deployment) = chosen.and_then(|position| recorded.get(position)).cloned() else {
        return match unread {
            Some(why) => Err(Stop::CannotObserve(why)),
            None => Ok(nothing_found(global, look.map(|look| look.report))),
        };
    };
    let report = &mut deployment.report;
    report.set_as_of(now);
    if let Some(Deployment { report: later, .. }) = recorded.first().filter(|_| chosen != Some(0)) {
        let (operation, state) = (later.operation, later.state.in_words());
        report.details.warn(Warning::LaterDeployment(format!("{operation} {state}")));
        // The commands were for the resource as it was then, and could undo the later deployment.
        report.details.commands.clear();
    }
    match format {
        Some(format) => {
            output::notes(&screen(&deployment, now));
            failed::print(global, format, &[&deployment.report]).await?;
        }
        None if global.json => output::json(&history::document(&deployment)),
        None => output::lines(&terminal::wrapped(screen(&deployment, now))),
    }
    let Some(why) = unread else { return Ok(0) };
    output::error(&format!("this is the last record, and there may be a later deployment: {why}"));
    Ok(Exit::CannotObserve.code())
}

/// The deployment's id in a word that is one, begins one, or is a `signal_id`.
fn as_id(word: &str) -> Option<&str> {
    let id = word.split_once(':').map_or(word, |(id, _)| id);
    (id.len() >= SHORTEST_ID && id.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))).then_some(id)
}

async fn by_id(global: &Global, id: &str) -> Result<Found, Stop> {
    let connection = connect::to_service(global, "finding a deployment by its id").await?;
    let (now, has_id) = (connection.now(), |brief: &Brief| brief.id.starts_with(id));
    for age in SEARCHED {
        match connection.client.list(now - age, Time::MAX, 2, &has_id).await?.briefs.as_slice() {
            [] => {}
            [brief] => {
                let recorded = connection.client.history(&brief.resource()).await?;
                let chosen = recorded.iter().position(|each| each.report.id == brief.id);
                return Ok(Found { recorded, chosen, look: None, now });
            }
            _ => return Err(format!("several deployments have an id that begins with {id}: give more of it").into()),
        }
    }
    Ok(Found::default())
}

/// Has the latest deployment and the latest failure read from AWS, which records them. The records are then searched,
/// because they also have what AWS has since deleted or replaced.
async fn by_target(global: &Global, words: &[String]) -> Result<Found, Stop> {
    let history::Subject { connection, resource, ask } = match history::subject(global, "why", words).await? {
        Ok(subject) => subject,
        Err(verdict) => return Ok(Found { look: verdict.answers.into_iter().next(), ..Found::default() }),
    };
    let look = async |prefers_failure: bool| {
        let registration = Connection::registration(Ask { prefers_failure, ..ask.clone()?.at_once() });
        Some(connection.client.wait(&registration, &|_| {}).await)
    };
    let (look, _) = tokio::join!(look(true), look(false));
    let mut recorded = connection.client.history(&resource).await?;
    let identity = ask.and_then(|ask| ask.identity);
    recorded.retain(|each| identity.is_none() || each.report.details.identifier == identity);
    if recorded.is_empty() && look.as_ref().is_some_and(|look| look.exit == Exit::NotFound) {
        suggest::for_missing(&connection, std::iter::once(resource)).await;
    }
    let running = recorded.iter().position(|each| !each.report.state.is_final());
    let chosen = running.or_else(|| recorded.iter().position(|each| each.report.state.is_failure()));
    Ok(Found { recorded, chosen, look, now: connection.now() })
}

/// `latest` is the report on the resource's latest deployment, if the look gave one.
fn nothing_found(global: &Global, latest: Option<Report>) -> u8 {
    if global.json {
        output::json(&serde_json::json!({"schema_version": 1, "report": null}));
    }
    match latest {
        None => output::note(Tone::Plain, "No such deployment is running or recorded."),
        Some(latest) => {
            let subject = prose::subject(latest.kind, &latest.target);
            output::note(
                Tone::Plain,
                &format!("{subject} is not being deployed, and no failure was found: {}.", latest.summary),
            );
            latest.details.warnings.iter().for_each(|warning| output::note(Tone::Warning, &warning.text()));
        }
    }
    Exit::NotFound.code()
}

/// The timeline comes before the causes, so that the causes are still on the screen at the end.
fn screen(deployment: &Deployment, now: Time) -> Vec<Line> {
    let report = &deployment.report;
    let began = report.started_at.unwrap_or(deployment.opened);
    let when = format!("  began {} ago, at {}", describe_duration(now.since(began)), began.whole_seconds());
    let mut lines = prose::opening(report);
    lines.extend([when, format!("  id {}", report.id)].map(|line| (Tone::Quiet, line)));
    lines.extend(prose::members(report, usize::MAX));
    lines.extend(timeline::lines(deployment, now, terminal::width()));
    lines.extend(prose::explanation_in_full(report));
    lines
}
