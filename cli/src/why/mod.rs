//! `why`: explains the running deployment, or else the last one that failed.

mod context;
mod find;
mod timeline;

use deploywatch_aws::Connection;
use deploywatch_core::prose::{self, Tone};
use deploywatch_core::waiter::{Answer, Ask};
use deploywatch_core::{AccountNames, Deployment, Exit, Kind, Report, Time, describe_duration};
use futures::StreamExt;
use serde_json::{Value, json};

use self::context::Context;
use self::find::{Choice, Found, Search};
use crate::args::{self, Global};
use crate::output::{self, Line};
use crate::stop::Stop;
use crate::subject::{self, Recorded, Resources};
use crate::{accounts, failed, history, logs, suggest, terminal};

/// How many targets are read at once.
const AT_ONCE: usize = 8;
/// The most changes that a screen lists. The riskiest come first.
const MAX_CHANGES: usize = 20;

/// A deployment, and all that `why` says about it.
struct Explained {
    deployment: Deployment,
    context: Context,
    /// The deployments in which it failed: a release's members, and a stack's services.
    inner: Vec<Explained>,
}

pub async fn why(global: &Global, args: &args::Why) -> Result<u8, Stop> {
    let format = args.failed.format(global)?;
    let choice = if args.last { Choice::Latest } else { Choice::RunningOrFailed };
    let (connection, searches, combined) = match subject::recorded(global, &args.targets).await? {
        Some((connection, recorded)) => {
            let found = match recorded {
                Recorded::Id(Some(record)) => Some(find::around(&connection, *record).await?),
                Recorded::Id(None) => None,
                Recorded::Release(release) => choice.among(connection.client.history(&release).await?),
            };
            (connection, vec![Search { found, look: None }], false)
        }
        None => {
            let Resources { connection, asks, combined } = subject::resources(global, &args.targets).await?;
            // A pattern can match hundreds of healthy resources, whose old failures nobody has asked about.
            let asks = asks.into_iter().filter(|(_, exit)| args.last || exit.is_none_or(|exit| !exit.is_pass()));
            let search = |(ask, _): (Ask, _)| find::search(&connection, ask, choice);
            let searches: Vec<Result<Search, Stop>> =
                futures::stream::iter(asks).map(search).buffered(AT_ONCE).collect().await;
            (connection.clone(), searches.into_iter().collect::<Result<_, _>>()?, combined)
        }
    };
    let unread =
        searches.iter().filter_map(|search| search.look.as_ref()).find(|look| look.exit == Exit::CannotObserve);
    let unread = unread.and_then(|look| look.report.error.clone());
    let (mut found, mut unexplained): (Vec<Found>, Vec<Answer>) = Default::default();
    for search in searches {
        unexplained.extend(search.look.filter(|look| search.found.is_none() && look.exit != Exit::CannotObserve));
        found.extend(search.found);
    }
    if let Some(why) = unread.clone().filter(|_| found.is_empty()) {
        return Err(Stop::CannotObserve(why));
    }
    let missing = unexplained.iter().filter(|look| look.exit == Exit::NotFound);
    suggest::for_missing(&connection, missing.map(|look| look.report.resource())).await;
    unexplained.iter().for_each(|look| tell_of_no_failure(&look.report));
    if found.is_empty() && unexplained.is_empty() {
        output::note(Tone::Plain, "No such deployment is running or recorded.");
    }

    let explained = futures::stream::iter(found).map(|found| explain(&connection, found)).buffered(AT_ONCE).collect();
    let names = async { if global.json { AccountNames::default() } else { accounts::names(&connection).await } };
    let (explained, names): (Vec<Explained>, _) = tokio::join!(explained, names);
    let screens: Vec<Vec<Line>> = explained.iter().map(|each| each.screen(&names, connection.now())).collect();
    let screens = screens.join(&(Tone::Plain, String::new()));
    let mut documents = explained.iter().map(Explained::document);
    match format {
        Some(_) if explained.is_empty() => {}
        Some(format) => {
            output::notes(&screens);
            failed::print(global, format, &explained.iter().map(|each| &each.deployment.report).collect::<Vec<_>>())
                .await?;
        }
        None if global.json && combined => {
            output::json(&json!({"schema_version": 1, "deployments": documents.collect::<Value>()}))
        }
        None if global.json => output::json(&documents.next().unwrap_or(json!({"schema_version": 1, "report": null}))),
        None => output::lines(&terminal::wrapped(screens)),
    }
    if args.logs.logs && !explained.is_empty() {
        // A release's own report does not say in which account a member's logs are.
        let reports = explained.iter().flat_map(Explained::with_inner).map(|each| &each.deployment.report);
        output::notes(&logs::read(&connection, reports.filter(|report| report.kind != Kind::Release)).await);
    }
    if let Some(why) = unread {
        output::error(&format!("this is only what is recorded, and there may be a later deployment: {why}"));
        return Ok(Exit::CannotObserve.code());
    }
    Ok(if explained.is_empty() { Exit::NotFound.code() } else { 0 })
}

/// `latest` is the report on the resource's latest deployment.
fn tell_of_no_failure(latest: &Report) {
    let subject = prose::subject(latest.kind, &latest.target);
    let hint = if latest.started_at.is_some() { " --last explains that deployment." } else { "" };
    output::note(
        Tone::Plain,
        &format!("{subject} is not being deployed, and no failure was found: {}.{hint}", latest.summary),
    );
    latest.details.warnings.iter().for_each(|warning| output::note(Tone::Warning, &warning.text()));
}

async fn explain(connection: &Connection, found: Found) -> Explained {
    let inner = async {
        let inner = find::inner(connection, &found.deployment).await;
        futures::future::join_all(inner.into_iter().map(|each| Box::pin(explain(connection, each)))).await
    };
    let (context, inner) = tokio::join!(Context::read(connection, &found), inner);
    let Found { mut deployment, latest, .. } = found;
    deployment.report.show_as_of(connection.now(), &latest);
    Explained { deployment, context, inner }
}

impl Explained {
    fn with_inner(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.inner.iter().flat_map(Self::with_inner)).collect()
    }

    fn document(&self) -> Value {
        let mut document = history::document(&self.deployment);
        let chain = deploywatch_core::critical_chain(&self.deployment.parts).into_iter().map(|part| &*part.name);
        let own = [("chain", chain.collect()), ("inner", self.inner.iter().map(Self::document).collect())];
        if let Value::Object(fields) = &mut document {
            fields.extend(own.into_iter().chain(self.context.fields()).map(|(name, value)| (name.into(), value)));
        }
        document
    }

    /// The causes come last, so that they are still on the screen at the end.
    fn screen(&self, names: &AccountNames, now: Time) -> Vec<Line> {
        let (report, began) = (&names.labelled(&self.deployment.report), self.deployment.began());
        let when = format!("  began {} ago, at {}", describe_duration(now.since(began)), began.whole_seconds());
        let mut lines = prose::opening(report);
        lines.extend([when, format!("  id {}", report.id)].map(|line| (Tone::Quiet, line)));
        lines.extend(self.context.lines(report, now));
        lines.extend(prose::members(report, usize::MAX));
        lines.extend(timeline::lines(&self.deployment, &self.context, names, now, terminal::width()));
        lines.extend(prose::changes(report, MAX_CHANGES));
        for Self { deployment: Deployment { report, .. }, context, .. } in self.with_inner().into_iter().skip(1) {
            let id: String = report.id.chars().take(deploywatch_engine::records::SHORTEST_ID).collect();
            lines.extend([
                (Tone::Plain, String::new()),
                (Tone::of(report.state), format!("{}, id {id}", prose::headline(report))),
            ]);
            lines.extend(context.lines(report, now));
            let changes = prose::changes(report, MAX_CHANGES).into_iter().skip(1);
            lines.extend(changes.map(|(tone, line)| (tone, format!("  {line}"))));
        }
        lines.extend(prose::explanation_in_full(report));
        lines
    }
}
