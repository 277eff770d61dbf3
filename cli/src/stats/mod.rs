//! `stats`: figures on the service's deployments.

mod cells;
mod page;
mod spreadsheet;

use std::time::Duration;

use deploywatch_aws::Connection;
use deploywatch_core::prose::{self, Tone};
use deploywatch_core::{Kind, Time, describe_duration, text};
use deploywatch_engine::Listing;
use deploywatch_engine::records::Brief;
use deploywatch_engine::stats::Stats;
use serde_json::json;

use self::cells::Shown;
use crate::args::{self, Global};
use crate::filter::Filter;
use crate::output::{self, Line};
use crate::stop::Stop;
use crate::{accounts, connect, html, terminal};

const DAY: Duration = Duration::from_secs(86_400);
const DEFAULT_PERIOD: Duration = DAY.saturating_mul(30);
/// The fewest characters that a group's name gets in a narrow terminal, and that a cause needs to be in its row.
const MIN_NAME: usize = 16;
const MIN_CAUSE: usize = 30;

pub async fn stats(global: &Global, args: &args::Stats) -> Result<u8, Stop> {
    if args.csv && global.json {
        return Err("give --csv or --json, not both".into());
    }
    let filter = Filter::new(global, &args.filter)?;
    // A release's members have records of their own, so counting both would count each twice.
    let counts_releases = filter.kinds.contains(&Kind::Release);
    if counts_releases && filter.kinds.iter().any(|kind| *kind != Kind::Release) {
        return Err("a release is made of the other kinds' deployments, so give --kind release alone".into());
    }
    let connection = connect::to_service(global, "stats").await?;
    let (until, retention) = (connection.now(), retention(&connection).await);
    let asked = filter.since(until)?.unwrap_or(until - DEFAULT_PERIOD);
    let since = retention.as_ref().map_or(asked, |retention| asked.max(until - *retention));
    let is_read =
        |brief: &Brief| filter.takes_resource(&brief.resource()) && counts_releases == (brief.kind == Kind::Release);
    let (listing, names) =
        tokio::join!(connection.client.list(since, Time::MAX, usize::MAX, &is_read), accounts::names(&connection));
    let Listing { briefs, unreadable } = listing?;
    let stats = Stats::of(&briefs, |brief| filter.takes(brief), &args.by);

    let mut notes: Vec<String> = Vec::from_iter(match &retention {
        Ok(retention) if since > asked => Some(format!(
            "The period is cut short, because the service keeps a deployment for {}.",
            describe_duration(*retention)
        )),
        Ok(_) => None,
        Err(why) => Some(format!("The service's retention may cut the period short. It cannot be read: {why}")),
    });
    let first = stats.days.first().filter(|first| first.start > since + DAY);
    notes.extend(first.map(|first| format!("Nothing that counts is recorded before {}.", cells::date(first.start))));
    if unreadable > 0 {
        notes
            .push(format!("Left out: {} that this version cannot read.", text::count(unreadable as u64, "deployment")));
    }
    let shown = Shown { stats: &stats, by: &args.by, names: &names, since, until, notes: &notes };
    if let Some(path) = &args.html {
        html::write(path, &format!("Deployments by {}", args.by.title()), &page::body(&shown))?;
    }
    if global.json {
        let Stats { total, groups, days } = &stats;
        output::json(
            &json!({"schema_version": 1, "since": since, "until": until, "by": args.by.title(), "total": total,
            "groups": groups, "days": days, "warnings": notes}),
        );
    } else if args.csv {
        output::raw(&spreadsheet::csv(&shown).map_err(|error| format!("cannot write CSV: {error}"))?);
    } else if args.html.is_none() {
        output::lines(&screen(&shown, terminal::width()));
    }
    output::notes(&terminal::wrapped(notes.into_iter().map(|note| (Tone::Warning, note)).collect()));
    Ok(0)
}

/// How long the service keeps a deployment. The error says why that is not known.
async fn retention(connection: &Connection) -> Result<Duration, String> {
    let site = connect::site_of(connection.service.as_ref().ok_or("there is no service")?);
    let stack = site.stack().await.map_err(|error| error.to_string())?.ok_or("the service has no stack")?;
    let days: Option<u32> = stack.parameter("RetentionDays").and_then(|days| days.parse().ok());
    Ok(DAY.saturating_mul(days.ok_or("its stack has no RetentionDays")?))
}

/// `width` is that of the terminal, if there is one.
fn screen(shown: &Shown<'_>, width: Option<usize>) -> Vec<Line> {
    let total = &shown.stats.total;
    let mut lines = terminal::wrapped(vec![(Tone::Plain, shown.headline())]);
    if total.deployments == 0 {
        return lines;
    }
    let table = |name_width: usize, cause_title: &str| {
        let row = |(name, figures): (String, &deploywatch_engine::stats::Figures)| {
            let [count, failed, rate, median, p95, recovery] = cells::of(figures);
            let cause =
                figures.causes.first().filter(|_| !cause_title.is_empty()).map(|cause| text::line(&cause.message));
            (
                Tone::Plain,
                [
                    terminal::fit(&name, name_width),
                    count,
                    failed,
                    rate,
                    median,
                    p95,
                    recovery,
                    cause.unwrap_or_default(),
                ],
            )
        };
        let header =
            [&shown.by.title().to_uppercase(), "DEPLOYS", "FAILED", "RATE", "MEDIAN", "P95", "RECOVERY", cause_title];
        prose::table(header, shown.rows().map(row).collect())
    };
    let widest =
        |name_width: usize| table(name_width, "").iter().map(|(_, line)| line.chars().count()).max().unwrap_or(0);
    let width = width.unwrap_or(usize::MAX);
    let name_width = (MIN_NAME + width.saturating_sub(widest(MIN_NAME) + 1)).max(MIN_NAME);
    let cause_title = if width.saturating_sub(widest(name_width)) >= MIN_CAUSE { "COMMONEST CAUSE" } else { "" };
    lines.push((Tone::Plain, String::new()));
    lines.extend(table(name_width, cause_title).into_iter().map(|(tone, line)| (tone, terminal::fit(&line, width))));
    if !total.causes.is_empty() {
        lines.extend([String::new(), "Commonest root causes".into()].map(|line| (Tone::Plain, line)));
        let causes = total
            .causes
            .iter()
            .map(|cause| (Tone::Plain, format!("  {}: {}", text::count(cause.count, "time"), cause.message)));
        lines.extend(terminal::wrapped(causes.collect()));
    }
    lines
}
