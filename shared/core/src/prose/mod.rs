//! Writes a report as text: what happened, where, why, and what to do next. Control characters are removed from every
//! line.

pub mod notice;
mod screen;

pub use screen::{changes, explanation, explanation_in_full, lines, members, opening};

use crate::model::{Cause, Details, Kind, MemberRow, Outcome, Report, State, Time, Usual, Verb, describe_duration};
use crate::text;

/// How a line should be coloured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// Ordinary text.
    Plain,
    /// A detail of little importance.
    Quiet,
    Good,
    /// Something that needs attention.
    Warning,
    Bad,
    /// A command or a DNS record that people copy, so it must stay on one line.
    Verbatim,
}

impl Tone {
    /// The tone in which `state` is shown.
    pub fn of(state: State) -> Self {
        match state {
            State::Succeeded => Self::Good,
            State::Pending | State::InProgress => Self::Plain,
            State::ActionRequired | State::Cancelled | State::Superseded | State::RollingBack => Self::Warning,
            State::Failed | State::PartiallyFailed | State::NotFound | State::Expired => Self::Bad,
        }
    }
}

/// Names a resource, as in `org-pack cis`.
pub fn subject(kind: Kind, target: &str) -> String {
    text::line(&format!("{kind} {}", text::short_name(target)))
}

/// Names a resource and its state, as in `org-pack cis: partially failed`.
pub fn headline(report: &Report) -> String {
    let headline = format!("{}: {}", subject(report.kind, &report.target), report.state.in_words());
    match (report.state, report.operation) {
        // A release's table says where each member is.
        (State::Succeeded, Verb::None) if report.kind == Kind::Release => format!("{headline}, with no change"),
        // A command that deployed to another account or region also ends as unchanged, so the headline says where we
        // looked.
        (State::Succeeded, Verb::None) => format!("{headline}, with no change in {} {}", report.account, report.region),
        _ => headline,
    }
}

/// The verdict and its root cause, on one line.
pub fn sentence(report: &Report) -> String {
    let cause = report.details.first_problem().map(|cause| {
        let remedy = cause.remedy.as_ref().map(|remedy| format!(" ({remedy})")).unwrap_or_default();
        format!("{}: {}{remedy}", places(cause), cause.message)
    });
    let parts = [Some(headline(report)), report.error.clone(), cause, Some(report.summary_without_cause().into())];
    text::line(&parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
}

pub(crate) fn places(cause: &Cause) -> String {
    let code = cause.code.as_ref().filter(|code| !cause.message.contains(*code));
    let more = if cause.count > 1 { format!(" and {} more", cause.count - 1) } else { String::new() };
    let times = cause.times.map(|times| format!(", {times} times")).unwrap_or_default();
    format!("{}{more}{}{times}", cause.place, code.map(|code| format!(" [{code}]")).unwrap_or_default())
}

/// What is running at `now`, and for how long, as in `Database for 41m, Cache for 3m 5s`.
pub fn running(details: &Details, now: Time) -> Option<String> {
    let describe = |name: &String| match details.running_since.get(name).map(|since| now.since(*since)) {
        Some(took) if took.as_secs() > 0 => format!("{name} for {}", describe_duration(took)),
        _ => name.clone(),
    };
    let names: Vec<String> = details.running.iter().map(describe).collect();
    (!names.is_empty()).then(|| names.join(", "))
}

/// How long such a deployment usually takes, as in `usually takes 4m`.
pub fn usual(usual: Usual) -> String {
    let took = describe_duration(usual.duration());
    if usual.successes == 1 { format!("last took {took}") } else { format!("usually takes {took}") }
}

/// How long an operation took, or `-` if it has not begun or not ended.
pub fn took(started: Option<Time>, settled: Option<Time>) -> String {
    started.zip(settled).map_or("-".into(), |(started, settled)| describe_duration(settled.since(started)))
}

/// Lays out a table whose columns are as wide as their widest cell.
pub fn table<const N: usize>(header: [&str; N], mut rows: Vec<(Tone, [String; N])>) -> Vec<(Tone, String)> {
    rows.insert(0, (Tone::Quiet, header.map(Into::into)));
    let mut widths = [0; N];
    for (_, cells) in &rows {
        widths.iter_mut().zip(cells).for_each(|(width, cell)| *width = cell.chars().count().max(*width));
    }
    let line = |cells: [String; N]| {
        cells.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect::<String>()
    };
    rows.into_iter().map(|(tone, cells)| (tone, line(cells).trim_end().into())).collect()
}

/// The header of a release's table.
pub const MEMBER_COLUMNS: [&str; 6] = ["RESULT", "TARGET", "OPERATION", "ACCOUNT", "REGION", "TOOK"];

/// A member's row in a release's table.
pub fn member_cells(member: &MemberRow) -> (Tone, [String; 6]) {
    let tone = match member.outcome {
        Outcome::Deployed => Tone::Good,
        Outcome::Unchanged | Outcome::Waiting => Tone::Quiet,
        Outcome::Running => Tone::Plain,
        Outcome::NotReached | Outcome::Unknown => Tone::Warning,
        Outcome::Failed => Tone::Bad,
    };
    let MemberRow { outcome, kind, target, account, region, started_at, settled_at, .. } = member;
    let counts = member.targets.map(|all| format!(" {}/{}", all.succeeded, all.total)).unwrap_or_default();
    let operation = started_at.map_or("-".into(), |_| format!("{}{counts}", member.operation));
    let took = took(*started_at, *settled_at);
    let name = member.address.as_deref().map_or_else(|| subject(*kind, target), text::line);
    let or_dash = |part: &String| if part.is_empty() { "-".into() } else { part.clone() };
    (tone, [outcome.to_string(), name, operation, or_dash(account), or_dash(region), took])
}

/// The whole report, as plain text.
pub fn plain(report: &Report) -> String {
    lines(report).into_iter().map(|(_, line)| line + "\n").collect()
}
