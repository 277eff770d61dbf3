//! `--logs`: the last lines of the container or custom resource that failed. They can hold secrets, so they are only ever
//! printed, and no report has them.

use std::time::Duration;

use deploywatch_aws::Connection;
use deploywatch_core::prose::Tone;
use deploywatch_core::{Cause, Logs, Place, Report, text};

use crate::output::Line;
use crate::sensitive;

const MAX_LINES: usize = 30;
/// The most bytes of one line.
const MAX_LINE: usize = 2000;
/// The most logs that one command reads.
const MAX_LOGS: usize = 3;
/// How long reading one log may take.
const READ_WITHIN: Duration = Duration::from_secs(15);
/// A line can be dated a little after the failure that it explains.
const AFTER_FAILURE: Duration = Duration::from_secs(10);

/// The lines to print for the causes and findings of `reports`. A log that cannot be read gives a line that says so.
pub async fn read(connection: &Connection, reports: impl Iterator<Item = &Report>) -> Vec<Line> {
    let mut wanted: Vec<(&Report, &Cause, &Logs)> = Vec::new();
    for report in reports {
        for cause in report.details.causes.iter().chain(&report.details.findings) {
            let is_new = |logs: &&Logs| {
                wanted.iter().all(|(_, _, known)| (&known.group, &known.stream) != (&logs.group, &logs.stream))
            };
            wanted.extend(cause.logs.as_ref().filter(is_new).map(|logs| (report, cause, logs)));
        }
    }
    if wanted.is_empty() {
        return vec![(Tone::Quiet, "There are no logs to show: no cause names a log group.".into())];
    }
    let sections = wanted.iter().take(MAX_LOGS).map(|(report, cause, logs)| section(connection, report, cause, logs));
    futures::future::join_all(sections).await.concat()
}

async fn section(connection: &Connection, report: &Report, cause: &Cause, logs: &Logs) -> Vec<Line> {
    let place = Place { account: report.account.clone(), region: logs.region.clone().unwrap_or(report.region.clone()) };
    // A task's stream ends with the task. A whole group goes on, for example with the lines of a rollback.
    let failed = cause.at.or(report.settled_at).filter(|_| logs.stream.is_none());
    let span = (report.started_at.unwrap_or_default(), failed.unwrap_or(connection.now()) + AFTER_FAILURE);
    let read = async {
        deploywatch_inspect::last_messages(&connection.accounts.session(&place).await?, logs, span, MAX_LINES).await
    };
    let body: Vec<Line> = match tokio::time::timeout(READ_WITHIN, read).await {
        Ok(Ok(messages)) if messages.is_empty() => {
            vec![(Tone::Quiet, "  Nothing was logged, or it has not arrived yet.".into())]
        }
        Ok(Ok(messages)) => {
            // A secret is hidden before its message is split or cut, which could leave a part of it.
            let hidden: Vec<String> = messages.iter().map(|message| sensitive::hide(message)).collect();
            let lines: Vec<&str> = hidden.iter().flat_map(|message| message.lines()).collect();
            let shown = |line: &&str| (Tone::Plain, format!("  | {}", text::cut(&text::line(line), MAX_LINE)));
            lines.iter().skip(lines.len().saturating_sub(MAX_LINES)).map(shown).collect()
        }
        Ok(Err(error)) => vec![(Tone::Warning, format!("  It cannot be read: {}", error.in_short()))],
        Err(_) => vec![(Tone::Warning, "  It cannot be read: AWS did not answer in time".into())],
    };
    let title = format!("The last lines of {}, in {}", cause.place, logs.group);
    [vec![(Tone::Plain, String::new()), (Tone::Plain, title)], body].concat()
}
