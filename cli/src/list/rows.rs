//! Lays out the rows of `list` for the width of the terminal.

use deploywatch_core::prose::{self, Tone};
use deploywatch_core::{AccountNames, Kind, State, Targets, Time, describe_duration, text};
use deploywatch_engine::records::{Brief, SHORTEST_ID};

use crate::output::Line;
use crate::terminal;

/// The cause stands in its row only if the terminal leaves it this many columns. Otherwise it goes below.
const MIN_CAUSE: usize = 40;
/// What a narrow row needs besides the deployment's name, and the fewest columns that the name gets.
const NARROW_COLUMNS: usize = 48;
const MIN_NAME: usize = 16;
/// Lines below a row begin under its state.
const INDENT: usize = 10;

#[derive(Clone)]
struct Cells {
    tone: Tone,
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
    fn of(brief: &Brief, names: &AccountNames, now: Time) -> Self {
        // A release's skipped members are those that its deploy did not reach.
        let undone = |all: Targets| all.running + if brief.kind == Kind::Release { all.skipped } else { 0 };
        let done = brief.targets.map(|all| format!("{}/{}", all.total.saturating_sub(undone(all)), all.total));
        // A deployment that waits for a person has no cause. Its summary says what it waits for.
        let awaited = (brief.state == State::ActionRequired).then_some(&brief.summary);
        Self {
            tone: Tone::of(brief.state),
            id: brief.id.chars().take(SHORTEST_ID).collect(),
            state: brief.state.to_string(),
            subject: prose::subject(brief.kind, &brief.target),
            operation: brief.operation.to_string(),
            place: format!("{} {}", names.label(&brief.account), brief.region),
            began: format!("{} ago", describe_duration(now.since(brief.started_at.unwrap_or_default()))),
            progress: done.unwrap_or("-".into()),
            elapsed: prose::took(brief.started_at, brief.settled_at.or(Some(now))),
            cause: text::line(brief.cause.as_ref().or(awaited).map_or("", String::as_str)),
        }
    }
}

/// `width` is that of the terminal. Without one, each deployment is one line, however long.
pub fn table(briefs: &[Brief], names: &AccountNames, now: Time, width: Option<usize>) -> Vec<Line> {
    let rows: Vec<Cells> = briefs.iter().map(|brief| Cells::of(brief, names, now)).collect();
    let Some(width) = width else { return wide(&rows, CauseColumn::Shown) };
    let without_causes = wide(&rows, CauseColumn::LeftOut);
    let needed = without_causes.iter().map(|(_, line)| line.chars().count()).max().unwrap_or(0);
    let lines = match width.saturating_sub(needed) {
        0 => narrow(&rows, width),
        MIN_CAUSE.. => wide(&rows, CauseColumn::Shown),
        _ => with_lines_below(without_causes, &rows, |_| None),
    };
    lines.into_iter().map(|(tone, line)| (tone, terminal::fit(&line, width))).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum CauseColumn {
    Shown,
    LeftOut,
}

fn wide(rows: &[Cells], column: CauseColumn) -> Vec<Line> {
    let cause = |text: &str| if column == CauseColumn::Shown { text.into() } else { String::new() };
    let row = |row: &Cells| {
        let Cells { tone, id, state, subject, operation, place, began, progress, elapsed, .. } = row.clone();
        (tone, [id, state, subject, operation, place, began, progress, elapsed, cause(&row.cause)])
    };
    let header = ["ID", "STATE", "DEPLOYMENT", "OPERATION", "WHERE", "BEGAN", "DONE", "TIME", &cause("CAUSE")];
    prose::table(header, rows.iter().map(row).collect())
}

fn narrow(rows: &[Cells], width: usize) -> Vec<Line> {
    let row = |row: &Cells| {
        let Cells { tone, id, state, subject, progress, elapsed, .. } = row.clone();
        let subject = terminal::fit(&subject, width.saturating_sub(NARROW_COLUMNS).max(MIN_NAME));
        (tone, [id, state, subject, progress, elapsed])
    };
    let table = prose::table(["ID", "STATE", "DEPLOYMENT", "DONE", "TIME"], rows.iter().map(row).collect());
    with_lines_below(table, rows, |row| Some(format!("{} in {}, {}", row.operation, row.place, row.began)))
}

/// Puts below each row of `table` what its columns left out: `rest`, and then the cause.
fn with_lines_below(table: Vec<Line>, rows: &[Cells], rest: fn(&Cells) -> Option<String>) -> Vec<Line> {
    let mut table = table.into_iter();
    let mut lines: Vec<Line> = table.next().into_iter().collect();
    for (line, row) in table.zip(rows) {
        lines.push(line);
        lines.extend(rest(row).map(|rest| (Tone::Quiet, format!("{:INDENT$}{rest}", ""))));
        lines.extend((!row.cause.is_empty()).then(|| (Tone::Plain, format!("{:INDENT$}{}", "", row.cause))));
    }
    lines
}

/// One line for a log, on a deployment that has changed.
pub fn change(brief: &Brief, names: &AccountNames, now: Time) -> Line {
    let Cells { tone, id, state, subject, operation, place, progress, elapsed, cause, .. } =
        Cells::of(brief, names, now);
    let cells = [now.whole_seconds().to_string(), id, state, subject, operation, place, progress, elapsed, cause];
    (tone, cells.join("  ").trim_end().into())
}

#[cfg(test)]
mod tests {
    use deploywatch_core::kinds::Target;
    use deploywatch_core::{Kind, Place, Report};

    use super::*;

    #[test]
    fn a_row_takes_as_few_lines_as_the_terminal_allows_and_keeps_its_cause() {
        let resource = Target::parse(Kind::Stack, "shop").unwrap().at(Place::new("111122223333", "us-east-1").unwrap());
        let report = Report::without_operation(&resource, State::ActionRequired, "publish 2 records", Time::EPOCH);
        for (width, count) in [(Some(80), 3), (Some(110), 2), (Some(160), 1), (None, 1)] {
            let lines = table(&[Brief::of(&report)], &AccountNames::default(), Time::EPOCH, width);
            assert!(lines.len() == count + 1 && lines[count].1.ends_with("publish 2 records"), "{lines:?}");
            assert!(lines.iter().all(|(_, line)| line.len() < width.unwrap_or(usize::MAX)), "{lines:?}");
        }
    }
}
