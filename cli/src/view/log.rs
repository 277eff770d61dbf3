//! The lines that a CI log gets.

use deploywatch_core::prose::{self, Tone};
use deploywatch_core::waiter::Waiter;
use deploywatch_core::{Cause, MemberRow, Record, Time, text};

use super::report_of;
use crate::output::Line;

/// The most new causes that are logged for one look. The final report has more.
const MAX_CAUSES: usize = 5;

fn label(waiter: &Waiter, with_place: bool) -> String {
    let resource = &waiter.ask.resource;
    let place =
        if with_place { format!(" ({} {})", resource.place.account, resource.place.region) } else { String::new() };
    prose::subject(resource.kind, &resource.name) + &place
}

fn standing(waiter: &Waiter) -> Line {
    match (waiter.trouble().filter(|_| waiter.answer.is_none()), report_of(waiter)) {
        (Some(error), _) => (Tone::Warning, format!("trying again: {error}")),
        (None, Some(report)) => {
            (Tone::of(report.state), format!("{}: {}", report.state.in_words(), report.summary_without_cause()))
        }
        (None, None) => (Tone::Plain, "not read yet".into()),
    }
}

/// What is running and how long the deployment usually takes, as the end of a line. It changes with the clock, so it
/// is no reason for a new line.
fn timing(waiter: &Waiter, now: Time) -> String {
    let Some(report) = waiter.progress.as_ref().filter(|_| waiter.answer.is_none() && waiter.trouble().is_none())
    else {
        return String::new();
    };
    let running = prose::running(&report.details, now).map(|running| format!("now: {running}"));
    running.into_iter().chain(report.details.usual.map(prose::usual)).map(|part| format!("; {part}")).collect()
}

/// The lines that describe what changed from `before` to `after`.
pub fn changes(before: &Waiter, after: &Waiter, several: bool, now: Time) -> Vec<Line> {
    let label = label(after, several);
    let news = Some(standing(after)).filter(|news| *news != standing(before));
    let mut lines: Vec<Line> = news.map(|(tone, line)| (tone, line + &timing(after, now))).into_iter().collect();
    if let Some(report) = after.progress.as_ref().filter(|_| after.answer.is_none()) {
        let known = before.progress.as_ref().map(|report| &report.details);
        let is_news = |member: &&MemberRow| {
            let is_same = |old: &MemberRow| (&old.id, old.outcome) == (&member.id, member.outcome);
            member.started_at.is_some() && known.is_none_or(|known| !known.members.iter().any(is_same))
        };
        lines.extend(report.details.members.iter().filter(is_news).map(|member| {
            let (tone, [outcome, subject, _, _, region, _]) = prose::member_cells(member);
            (tone, format!("{subject} in {region}: {outcome}"))
        }));
        let is_new =
            |cause: &Cause, old: Option<&Vec<Cause>>| old.into_iter().flatten().all(|old| old.message != cause.message);
        let findings = report.details.findings.iter().filter(|each| is_new(each, known.map(|known| &known.findings)));
        lines.extend(findings.take(MAX_CAUSES).map(|each| (Tone::Warning, format!("held up at {each}"))));
        let causes = report.details.causes.iter().filter(|each| is_new(each, known.map(|known| &known.causes)));
        let causes = causes.take(MAX_CAUSES);
        lines.extend(causes.map(|cause| (Tone::Bad, format!("failed at {cause}"))));
        let new_record =
            |record: &&Record| known.is_none_or(|known| known.records.iter().all(|old| old.name != record.name));
        let records = report.details.records.iter().filter(new_record);
        lines.extend(
            records.map(|record| {
                (Tone::Warning, format!("record {} {} {}", record.name, record.record_type, record.value))
            }),
        );
    }
    lines.into_iter().map(|(tone, line)| (tone, format!("{label}: {line}"))).collect()
}

pub fn heartbeat(rows: &[Waiter], now: Time) -> String {
    match rows.iter().filter(|row| row.answer.is_none()).collect::<Vec<_>>().as_slice() {
        [only] => format!("{}: still {}{}", label(only, rows.len() > 1), standing(only).1, timing(only, now)),
        open => format!("still waiting for {}", text::count(open.len() as u64, "target")),
    }
}
