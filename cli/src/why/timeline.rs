//! A deployment's timeline as text: its changes of state, and a bar for each resource or account. The chain of those
//! that set its duration comes first.

use std::time::Duration;

use deploywatch_core::prose::{self, Tone};
use deploywatch_core::{AccountNames, Deployment, Part, Time, critical_chain, describe_duration, text};

use super::context::Context;
use crate::output::Line;

/// The most parts that are shown of the chain, which loses its briefest, and of the others. The record has the failed ones
/// first, then the running ones, then the slowest.
const MAX_IN_CHAIN: usize = 20;
const MAX_OTHERS: usize = 12;
/// The fewest and the most characters that a name gets. It gets a third of the terminal.
const NAME_WIDTHS: (usize, usize) = (24, 60);
/// A narrower bar would show nothing, and a wider one is hard to follow along its row.
const BAR_WIDTHS: (usize, usize) = (10, 60);

/// `width` is that of the terminal, if there is one.
pub fn lines(
    deployment: &Deployment,
    context: &Context,
    names: &AccountNames,
    now: Time,
    width: Option<usize>,
) -> Vec<Line> {
    let (parts, whole) = (&deployment.parts, (deployment.began(), deployment.report.settled_at.unwrap_or(now)));
    let mut lines = vec![(Tone::Plain, String::new()), (Tone::Plain, "Timeline".into())];
    lines.push((Tone::Plain, format!("  {}", moments(deployment))));
    // The report of a running deployment has its own usual duration.
    if let Some(usual) = context.usual.filter(|_| deployment.report.details.usual.is_none()) {
        let ratio = whole.1.since(whole.0).as_secs_f64() / usual.duration().as_secs_f64().max(1.0);
        lines.push((
            Tone::Plain,
            format!("  such a deployment {}; this one took {ratio:.1} times as long", prose::usual(usual)),
        ));
    }

    let span = |part: &Part| {
        Some((part.began.unwrap_or(whole.0), part.ended.or((!part.state.is_final()).then_some(whole.1))?))
    };
    let took = |part: &Part| span(part).map(|(from, to)| to.since(from));
    let mut chain = critical_chain(parts);
    let mut durations: Vec<Option<Duration>> = chain.iter().map(|part| took(part)).collect();
    durations.sort_unstable();
    chain.retain(|part| Some(&took(part)) > durations.iter().nth_back(MAX_IN_CHAIN));
    let mut others: Vec<&Part> = parts.iter().filter(|part| !chain.contains(part)).take(MAX_OTHERS).collect();
    others.sort_by_key(|part| part.began);

    let name_width = (width.unwrap_or(usize::MAX) / 3).clamp(NAME_WIDTHS.0, NAME_WIDTHS.1);
    let before = |part: &Part| {
        let same = context.last_good_parts.iter().find(|good| good.name == part.name)?;
        Some(describe_duration(same.ended?.since(same.began?)))
    };
    let shown: Vec<&Part> = [chain.as_slice(), &others].concat();
    let row = |part: &&Part| {
        let name = if chain.contains(part) { indented(part, parts) } else { part.name.clone() };
        let began = part.began.map_or("-".into(), |at| after(whole.0, at));
        let cells = [
            shortened(&names.label(&name), name_width),
            part.state.in_words(),
            began,
            took(part).map_or("-".into(), describe_duration),
            before(part).unwrap_or_default(),
        ];
        (Tone::of(part.state), cells)
    };
    let before_title = if shown.iter().any(|part| before(part).is_some()) { "BEFORE" } else { "" };
    let table = prose::table(["NAME", "STATE", "BEGAN", "TOOK", before_title], shown.iter().map(row).collect());
    let text_width = table.iter().map(|(_, row)| row.chars().count()).max().unwrap_or(0);
    let room = width.unwrap_or(usize::MAX).saturating_sub(text_width + 5).min(BAR_WIDTHS.1);
    let bars = shown.iter().map(|part| span(part).filter(|_| room >= BAR_WIDTHS.0).map(|span| bar(span, whole, room)));
    let rows = table.into_iter().zip([None].into_iter().chain(bars)).filter(|_| !shown.is_empty());
    for (position, ((tone, row), bar)) in rows.enumerate() {
        match position {
            _ if chain.is_empty() || others.is_empty() => {}
            1 => lines.push((Tone::Quiet, "  These set the duration:".into())),
            _ if position == chain.len() + 1 => lines.push((Tone::Quiet, "  The others:".into())),
            _ => {}
        }
        lines.push((tone, format!("  {row:text_width$}  {}", bar.unwrap_or_default()).trim_end().into()));
    }
    let counted = deployment.report.details.targets.map_or(0, |targets| targets.total.saturating_sub(targets.skipped));
    if let more @ 1.. = counted.max(parts.len() as u64).saturating_sub(shown.len() as u64) {
        lines.push((Tone::Quiet, format!("  and {more} more; `deploywatch history --html` draws up to 200")));
    }
    lines
}

fn after(began: Time, at: Time) -> String {
    format!("+{}", describe_duration(at.since(began)))
}

/// The deployment's changes of state, on one line.
fn moments(deployment: &Deployment) -> String {
    let (Deployment { report, transitions, .. }, began) = (deployment, deployment.began());
    // A transition has the time of the look that saw it, which can be long after the deployment's end.
    let seen = transitions.iter().filter(|each| !each.state.is_final()).map(|each| (each.at, each.state.in_words()));
    let slow = deployment.slow_at.map(|at| (at, "signalled as slow".into()));
    let end = report.settled_at.map(|at| (at, report.state.in_words()));
    let mut moments: Vec<(Time, String)> =
        [(began, "began".into())].into_iter().chain(seen).chain(slow).chain(end).collect();
    moments.sort_by_key(|(at, _)| began.max(*at));
    moments.into_iter().map(|(at, what)| format!("{} {what}", after(began, at))).collect::<Vec<_>>().join(", ")
}

/// A part's own name, indented under those that it lies in.
fn indented(part: &Part, parts: &[Part]) -> String {
    let parents: Vec<&Part> = std::iter::successors(part.parent(parts), |parent| parent.parent(parts)).collect();
    let own = parents.first().and_then(|parent| part.name.get(parent.name.len() + 1..)).unwrap_or(&part.name);
    format!("{}{own}", "  ".repeat(parents.len()))
}

/// A long name loses its path, and then its middle, because logical ids often differ only at one of their ends.
fn shortened(name: &str, width: usize) -> String {
    let own = name.rsplit_once('/').filter(|_| name.chars().count() > width && !name.starts_with(' '));
    let letters: Vec<char> = text::line(&own.map_or(name.into(), |(_, own)| format!("…/{own}"))).chars().collect();
    match letters.len().checked_sub(width + 1) {
        Some(excess) => {
            letters.iter().take(width / 2).chain(&['…']).chain(letters.iter().skip(width / 2 + excess + 2)).collect()
        }
        None => letters.into_iter().collect(),
    }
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
