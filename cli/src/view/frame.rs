//! One frame of the live view.

use std::time::Duration;

use deploywatch_core::prose::{self, Tone};
use deploywatch_core::waiter::Waiter;
use deploywatch_core::{Report, State, Targets, Time, Verb};

use super::report_of;
use crate::output::Line;
use crate::terminal::fit;

const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
const MAX_CAUSES: usize = 5;

/// `7:12`, or `1:07:12`.
pub fn clock(elapsed: Duration) -> String {
    match elapsed.as_secs() {
        seconds @ 0..3600 => format!("{}:{:02}", seconds / 60, seconds % 60),
        seconds => format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60),
    }
}

/// Draws a frame. It must not wrap or scroll, because it could then not be erased.
pub fn draw(rows: &[Waiter], elapsed: Duration, now: Time, width: usize, height: usize) -> Vec<Line> {
    let room = height.saturating_sub(1).max(1);
    let mut rows: Vec<&Waiter> = rows.iter().collect();
    if rows.len() > room {
        rows.sort_by_key(|row| row.answer.as_ref().is_some_and(|answer| answer.exit.is_pass()));
    }
    let each = (room / rows.len().max(1)).max(1);
    let mut lines: Vec<Line> =
        rows.iter().flat_map(|row| block(row, elapsed, now, width).into_iter().take(each)).collect();
    if lines.len() > room {
        lines.truncate(room - 1);
        lines.push((Tone::Quiet, format!("and {} more", rows.len() - lines.len())));
    }
    lines.into_iter().map(|(tone, line)| (tone, fit(&line, width))).collect()
}

/// The one line that is shown beside a running command. There is none until an operation has begun.
pub fn status(rows: &[Waiter], elapsed: Duration, now: Time, width: usize) -> Option<Line> {
    let reports = rows.iter().filter_map(report_of).filter(|report| report.operation != Verb::None);
    let report = reports.min_by_key(|report| (report.details.first_problem().is_none(), report.state.is_final()))?;
    let Report { kind, target, details, .. } = report;
    let (tone, detail) = match details.first_problem() {
        Some(cause) => {
            let tone = if details.causes.is_empty() { Tone::Warning } else { Tone::Bad };
            (tone, format!("; {cause}"))
        }
        None => (Tone::Plain, prose::running(details, now).map(|all| format!("; now: {all}")).unwrap_or_default()),
    };
    let line =
        format!("[{}] {}: {}{detail}", clock(elapsed), prose::subject(*kind, target), report.summary_without_cause());
    Some((tone, fit(&line, width)))
}

fn block(row: &Waiter, elapsed: Duration, now: Time, width: usize) -> Vec<Line> {
    let (resource, report) = (&row.ask.resource, report_of(row));
    let state = report.map_or(State::Pending, |report| report.state);
    let mark = match &row.answer {
        Some(answer) if answer.exit.is_pass() => '✓',
        Some(_) => '✗',
        None => SPINNER.into_iter().cycle().nth((elapsed.as_millis() / 125 % 10) as usize).unwrap_or(' '),
    };
    let time = if row.answer.is_none() { format!("  {}", clock(elapsed)) } else { String::new() };
    let (subject, place) = (prose::subject(resource.kind, &resource.name), &resource.place);
    let title = format!("{mark} {}{time}  {subject}  {} {}", state.in_words(), place.region, place.account);
    let mut lines = vec![(Tone::of(state), title)];
    lines.extend(
        row.trouble().filter(|_| row.answer.is_none()).map(|error| (Tone::Warning, format!("  trying again: {error}"))),
    );
    let Some(report) = report else { return lines };
    let details = &report.details;
    let bar = details.targets.filter(|targets| targets.total > 0).map(|targets| bar(targets, (width / 4).min(40)));
    lines.push((Tone::Plain, format!("  {}{}", bar.unwrap_or_default(), report.summary_without_cause())));
    lines.extend(prose::running(details, now).map(|running| (Tone::Quiet, format!("  now: {running}"))));
    lines.extend(details.usual.map(prose::usual).map(|usual| (Tone::Quiet, format!("  {usual}"))));
    let causes = details.causes.iter().take(MAX_CAUSES);
    lines.extend(causes.map(|cause| (Tone::Bad, format!("  ✗ {cause}"))));
    let findings = details.findings.iter().take(MAX_CAUSES);
    lines.extend(findings.map(|finding| (Tone::Warning, format!("  ! {finding}"))));
    let records = details.records.iter().filter(|_| state == State::ActionRequired);
    // A DNS record must not be shortened, so one that does not fit takes two lines.
    for record in records {
        let (name, value) = (format!("  {} {}", record.name, record.record_type), &record.value);
        let parts = if name.len() + value.len() + 2 < width {
            vec![format!("{name} {value}")]
        } else {
            vec![name, format!("    {value}")]
        };
        lines.extend(parts.into_iter().map(|part| (Tone::Warning, part)));
    }
    lines
}

fn bar(targets: Targets, width: usize) -> String {
    let share = |part: u64| (part.min(targets.total) * width as u64 / targets.total) as usize;
    // The bar gives failures at least one cell, so that one failure in a thousand still shows.
    let failed = share(targets.failed).max(usize::from(targets.failed > 0)).min(width);
    let done = share(targets.total.saturating_sub(targets.running)).max(failed);
    format!("{}{}{} ", "█".repeat(done - failed), "▓".repeat(failed), "░".repeat(width - done))
}
