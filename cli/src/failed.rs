//! `--failed`: prints every account and region in which a deployment failed, for a script that retries them.

use std::collections::BTreeSet;

use deploywatch_aws::{Connection, Route};
use deploywatch_core::kinds::failed_places;
use deploywatch_core::prose::{self, Tone};
use deploywatch_core::{Exit, Place, Report, text};
use deploywatch_engine::{ApiProvider, persist};

use crate::args::{FailedFormat, Global};
use crate::stop::Stop;
use crate::verdict::Verdict;
use crate::{connect, output};

/// Prints the list on standard output, and the verdict on standard error. Returns the exit code.
pub async fn deliver(global: &Global, format: FailedFormat, verdict: &Verdict, combined: bool) -> Result<u8, Stop> {
    output::notes(&verdict.lines(combined));
    let reports: Vec<&Report> = verdict.answers.iter().map(|answer| &answer.report).collect();
    let lacks_members = verdict.release.as_ref().is_some_and(|all| all.report.details.members.len() > reports.len());
    // A script would take a short list for the whole, so there is none unless every target was read.
    if lacks_members || verdict.answers.iter().chain(&verdict.release).any(|answer| answer.exit == Exit::CannotObserve)
    {
        return Err(Stop::CannotObserve(
            "the failed accounts are not listed, because not every target was read".into(),
        ));
    }
    print(global, format, &reports).await?;
    Ok(verdict.code())
}

pub async fn print(global: &Global, format: FailedFormat, reports: &[&Report]) -> Result<(), Stop> {
    let mut all: BTreeSet<Place> = BTreeSet::new();
    for report in reports {
        let places = match failed_places::in_report(report) {
            Some(places) => places,
            None => read_again(global, report).await?,
        };
        let counted = report.kind.rules().accounts_in(&report.details).map_or(0, |all| all.failed);
        if let unnamed @ 1.. = counted.saturating_sub(places.len() as u64) {
            let subject = prose::subject(report.kind, &report.target);
            output::note(
                Tone::Warning,
                &format!("{subject}: AWS does not name {}", text::count(unnamed, "failed instance")),
            );
        }
        all.extend(places);
    }
    let mut lines: Vec<String> = match format {
        FailedFormat::Accounts => all.into_iter().map(|place| place.account).collect(),
        FailedFormat::Csv => {
            let rows = all.iter().map(|Place { account, region }| format!("{account},{region}"));
            ["account,region".into()].into_iter().chain(rows).collect()
        }
    };
    lines.dedup();
    output::raw(&lines.iter().map(|line| text::line(line) + "\n").collect::<String>());
    Ok(())
}

/// Reads the places of a report that was cut to fit a message. The service does not store them, so this takes the
/// caller's own credentials.
async fn read_again(global: &Global, report: &Report) -> Result<BTreeSet<Place>, Stop> {
    let cannot = |why: &str| {
        let subject = prose::subject(report.kind, &report.target);
        Stop::CannotObserve(format!("the report on {subject} does not name every failed account, and {why}"))
    };
    let session = connect::session_in(global, &report.region).await?;
    let route = Route { member_role: global.member_role(), ..Route::default() };
    let own = Connection::open(session, route, connect::RETRY_FOR).await?;
    let apis = own.accounts.apis(&report.resource().place);
    let read = persist(connect::RETRY_FOR, || deploywatch_engine::failed_places(&*apis, report)).await;
    read.map_err(|error| cannot(&error.to_string()))?.ok_or_else(|| cannot("AWS no longer shows them"))
}
