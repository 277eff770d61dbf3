//! A deployment's timeline as text: its changes of state, and a bar for each resource or account.

use deploywatch_core::prose::{self, Tone};
use deploywatch_core::{Deployment, Part, Time, describe_duration, text};

use crate::output::Line;

/// The most parts that are shown. The record has the failed ones first, then the running ones, then the slowest.
const MAX_PARTS: usize = 15;
const MAX_NAME: usize = 30;
/// A narrower bar would show nothing, and a wider one is hard to follow along its row.
const BAR_WIDTHS: (usize, usize) = (10, 60);

/// `width` is that of the terminal, if there is one.
pub fn lines(deployment: &Deployment, now: Time, width: Option<usize>) -> Vec<Line> {
    let Deployment { report, transitions, parts, .. } = deployment;
    let began = report.started_at.unwrap_or(deployment.opened);
    let whole = (began, report.settled_at.unwrap_or(now));
    let after = |at: Time| format!("+{}", describe_duration(at.since(began)));

    let mut lines = vec![(Tone::Plain, String::new()), (Tone::Plain, "Timeline".into())];
    // A transition has the time of the look that saw it, which can be long after the deployment's end.
    let seen = transitions.iter().filter(|each| !each.state.is_final()).map(|each| (each.at, each.state.in_words()));
    let slow = deployment.slow_at.map(|at| (at, "signalled as slow".into()));
    let end = report.settled_at.map(|at| (at, report.state.in_words()));
    let mut moments: Vec<(Time, String)> =
        [(began, "began".into())].into_iter().chain(seen).chain(slow).chain(end).collect();
    moments.sort_by_key(|(at, _)| *at);
    let moments: Vec<String> = moments.into_iter().map(|(at, what)| format!("{} {what}", after(at))).collect();
    lines.push((Tone::Plain, format!("  {}", moments.join(", "))));

    let mut shown: Vec<&Part> = parts.iter().take(MAX_PARTS).collect();
    shown.sort_by_key(|part| part.began);
    let span =
        |part: &Part| Some((part.began.unwrap_or(began), part.ended.or((!part.state.is_final()).then_some(whole.1))?));
    let row = |part: &&Part| {
        let took = span(part).map_or("-".into(), |(from, to)| describe_duration(to.since(from)));
        let name = text::cut(&text::line(&part.name), MAX_NAME).into_owned();
        (Tone::of(part.state), [name, part.state.in_words(), part.began.map_or("-".into(), after), took])
    };
    let table = prose::table(["NAME", "STATE", "BEGAN", "TOOK"], shown.iter().map(row).collect());
    let text_width = table.iter().map(|(_, row)| row.chars().count()).max().unwrap_or(0);
    let room = width.unwrap_or(usize::MAX).saturating_sub(text_width + 5).min(BAR_WIDTHS.1);
    let bars = shown.iter().map(|part| span(part).filter(|_| room >= BAR_WIDTHS.0).map(|span| bar(span, whole, room)));
    for ((tone, row), bar) in table.into_iter().zip([None].into_iter().chain(bars)).filter(|_| !shown.is_empty()) {
        lines.push((tone, format!("  {row:text_width$}  {}", bar.unwrap_or_default()).trim_end().into()));
    }
    let total = report.details.targets.map_or(0, |targets| targets.total.saturating_sub(targets.skipped));
    if let more @ 1.. = total.saturating_sub(shown.len() as u64) {
        lines.push((Tone::Quiet, format!("  and {more} more; `deploywatch history --html` draws up to 200")));
    }
    lines
}

/// Draws where `span` lies in `whole`. Even the briefest span gets one cell.
fn bar((from, to): (Time, Time), (first, last): (Time, Time), width: usize) -> String {
    let cell = |at: Time| {
        (at.min(last).since(first).as_millis() * width as u128 / last.since(first).as_millis().max(1)) as usize
    };
    let start = cell(from).min(width - 1);
    let end = cell(to).max(start + 1);
    format!("{}{}{}", "·".repeat(start), "█".repeat(end - start), "·".repeat(width - end))
}
