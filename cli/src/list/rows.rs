//! Lays out the rows of `list` for the width of the terminal.

use deploywatch_core::prose::{self, Tone};
use deploywatch_core::{Time, describe_duration, text};
use deploywatch_engine::records::Brief;

use crate::output::Line;
use crate::terminal;

/// The cause stands in its row only if the terminal leaves it this many columns. Otherwise it goes below.
const MIN_CAUSE: usize = 40;
/// What a narrow row needs besides the deployment's name, and the fewest columns that the name gets.
const NARROW_COLUMNS: usize = 48;
const MIN_NAME: usize = 16;
/// Lines below a row begin under its state.
const INDENT: usize = 10;

struct Cells {
    id: String,
    state: String,
    subject: String,
    operation: String,
    place: String,
    began: String,
    progress: String,
    elapsed: String,
    cause: String,
}

impl Cells {
    fn of(brief: &Brief, now: Time) -> Self {
        let done = brief.targets.map(|all| format!("{}/{}", all.total.saturating_sub(all.running), all.total));
        Self {
            id: brief.id.chars().take(8).collect(),
            state: brief.state.to_string(),
            subject: prose::subject(brief.kind, &brief.target),
            operation: brief.operation.to_string(),
            place: format!("{} {}", brief.account, brief.region),
            began: format!("{} ago", describe_duration(now.since(brief.started_at.unwrap_or_default()))),
            progress: done.unwrap_or("-".into()),
            elapsed: prose::took(brief.started_at, brief.settled_at.or(Some(now))),
            cause: text::line(brief.cause.as_deref().unwrap_or_default()),
        }
    }
}

/// `width` is that of the terminal. Without one, each deployment is one line, however long.
pub fn table(briefs: &[Brief], now: Time, width: Option<usize>) -> Vec<Line> {
    let wide = |with_cause: bool| {
        let row = |brief: &Brief| {
            let Cells { id, state, subject, operation, place, began, progress, elapsed, cause } = Cells::of(brief, now);
            let cause = if with_cause { cause } else { String::new() };
            (Tone::of(brief.state), [id, state, subject, operation, place, began, progress, elapsed, cause])
        };
        let header = ["ID", "STATE", "DEPLOYMENT", "OPERATION", "WHERE", "BEGAN", "DONE", "TIME", "CAUSE"];
        prose::table(header, briefs.iter().map(row).collect())
    };
    let Some(width) = width else { return wide(true) };
    let needed = wide(false).iter().map(|(_, line)| line.chars().count()).max().unwrap_or(0);
    let lines = if needed + MIN_CAUSE <= width { wide(true) } else { narrow(briefs, now, width) };
    lines.into_iter().map(|(tone, line)| (tone, terminal::fit(&line, width))).collect()
}

fn narrow(briefs: &[Brief], now: Time, width: usize) -> Vec<Line> {
    let row = |brief: &Brief| {
        let Cells { id, state, subject, progress, elapsed, .. } = Cells::of(brief, now);
        let subject = terminal::fit(&subject, width.saturating_sub(NARROW_COLUMNS).max(MIN_NAME));
        (Tone::of(brief.state), [id, state, subject, progress, elapsed])
    };
    let mut rows =
        prose::table(["ID", "STATE", "DEPLOYMENT", "DONE", "TIME"], briefs.iter().map(row).collect()).into_iter();
    let mut lines: Vec<Line> = rows.next().into_iter().collect();
    for (row, brief) in rows.zip(briefs) {
        let Cells { operation, place, began, cause, .. } = Cells::of(brief, now);
        lines.extend([row, (Tone::Quiet, format!("{:INDENT$}{operation} in {place}, {began}", ""))]);
        lines.extend((!cause.is_empty()).then(|| (Tone::Plain, format!("{:INDENT$}{cause}", ""))));
    }
    lines
}

/// One line for a log, on a deployment that has changed.
pub fn change(brief: &Brief, now: Time) -> Line {
    let Cells { id, state, subject, operation, place, progress, elapsed, cause, .. } = Cells::of(brief, now);
    let cells = [now.whole_seconds().to_string(), id, state, subject, operation, place, progress, elapsed, cause];
    (Tone::of(brief.state), cells.join("  ").trim_end().into())
}
