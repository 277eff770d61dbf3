//! Writes a whole report as lines: what happened, where, why, and what to do next.

use super::{MEMBER_COLUMNS, Tone, headline, member_cells, places, running, table, usual};
use crate::kinds::History;
use crate::kinds::links::console_link;
use crate::model::{Cause, ChangeRow, ChildRow, Kind, NotInEffect, Report, State, describe_duration};
use crate::text;

/// The most entries of each list that the text usually shows. The JSON report has the rest.
const MAX_SHOWN: usize = 10;

#[derive(Default)]
struct Lines(Vec<(Tone, String)>);

impl Lines {
    fn push(&mut self, tone: Tone, indent: usize, line: &str) {
        self.0.push((tone, format!("{:indent$}{}", "", text::line(line))));
    }

    fn section<T>(
        &mut self,
        title: &str,
        items: impl ExactSizeIterator<Item = T>,
        most: usize,
        show: impl Fn(&mut Self, T),
    ) {
        let length = items.len();
        if length > 0 {
            self.push(Tone::Plain, 0, "");
            self.push(Tone::Plain, 0, title);
        }
        items.take(most).for_each(|item| show(self, item));
        if length > most {
            self.push(Tone::Quiet, 2, &format!("and {} more in the JSON report", length - most));
        }
    }
}

/// The whole report as lines, each with its tone.
pub fn lines(report: &Report) -> Vec<(Tone, String)> {
    [opening(report), members(report, usize::MAX), changes(report, MAX_SHOWN), explanation(report)].concat()
}

/// A release's table, with at most `most` members. Any other report has none.
pub fn members(report: &Report, most: usize) -> Vec<(Tone, String)> {
    let (all, mut lines) = (&report.details.members, Lines::default());
    if !all.is_empty() {
        lines.push(Tone::Plain, 0, "");
        let rows = table(MEMBER_COLUMNS, all.iter().take(most).map(member_cells).collect());
        rows.iter().for_each(|(tone, row)| lines.push(*tone, 2, row));
    }
    if all.len() > most {
        lines.push(Tone::Quiet, 2, &format!("and {} more", all.len() - most));
    }
    lines.0
}

/// The first of [`lines`]: what happened, and where.
pub fn opening(report: &Report) -> Vec<(Tone, String)> {
    let mut lines = Lines::default();
    let took = report
        .started_at
        .zip(report.settled_at.or(report.as_of))
        .map(|(began, ended)| describe_duration(ended.since(began)));
    lines.push(
        Tone::of(report.state),
        0,
        &format!("{}{}", headline(report), took.map(|t| format!(" after {t}")).unwrap_or_default()),
    );
    lines.push(Tone::Plain, 2, report.summary_without_cause());
    if let Some(reason) = &report.slow {
        lines.push(Tone::Warning, 2, &format!("slow: {reason}"));
    }
    if let Some(running) = report.as_of.and_then(|now| running(&report.details, now)) {
        lines.push(Tone::Plain, 2, &format!("still running: {running}"));
    }
    if let Some(usual) = report.details.usual.map(usual) {
        lines.push(Tone::Quiet, 2, &format!("such a deployment {usual}"));
    }
    let status = report.raw_status.as_ref().map(|status| format!(", AWS says {status}")).unwrap_or_default();
    if report.kind != Kind::Release {
        lines.push(Tone::Quiet, 2, &format!("in {} {}{status}", report.account, report.region));
    }
    for (key, value) in &report.labels {
        lines.push(Tone::Quiet, 2, &format!("{key}: {value}"));
    }
    for pair in &report.details.failed_labels {
        lines.push(Tone::Quiet, 2, &format!("failed for {pair}"));
    }
    if let Some(error) = &report.error {
        lines.push(Tone::Bad, 2, &format!("no verdict: {error}"));
    }
    lines.0
}

/// The last of [`lines`], after a release's table and the changes: why it happened, and what to do next.
pub fn explanation(report: &Report) -> Vec<(Tone, String)> {
    explain(report, MAX_SHOWN)
}

/// Like [`explanation`], with every entry of each list.
pub fn explanation_in_full(report: &Report) -> Vec<(Tone, String)> {
    explain(report, usize::MAX)
}

impl Lines {
    fn cause(&mut self, tone: Tone, cause: &Cause, most: usize) {
        self.push(tone, 2, &places(cause));
        self.push(Tone::Plain, 4, &cause.message);
        let at = cause.at.map(|at| format!("at {}", at.whole_seconds()));
        let facts: Vec<String> =
            [cause.resource_type.clone(), cause.physical_id.clone(), at].into_iter().flatten().collect();
        let stream = |stream: &String| format!(", stream {stream}");
        let details = [
            (!facts.is_empty()).then(|| facts.join(" ")),
            cause.construct_path.as_ref().map(|path| format!("construct: {path}")),
            (most == usize::MAX && !cause.also.is_empty()).then(|| format!("also in: {}", cause.also.join(", "))),
            cause
                .logs
                .as_ref()
                .map(|logs| format!("logs: {}{}", logs.group, logs.stream.as_ref().map(stream).unwrap_or_default())),
            cause.logs.as_ref().and_then(|logs| logs.url.clone()),
        ];
        details.iter().flatten().for_each(|line| self.push(Tone::Quiet, 4, line));
        if let Some(remedy) = &cause.remedy {
            self.push(Tone::Warning, 4, &format!("Next: {remedy}"));
        }
    }
}

/// The section on what a deployment changes, with at most `most` rows.
pub fn changes(report: &Report, most: usize) -> Vec<(Tone, String)> {
    let mut lines = Lines::default();
    let title = if report.state == State::Succeeded { "What changed" } else { "What it set out to change" };
    lines.section(title, report.details.changes.iter(), most, |lines, change| {
        let ChangeRow { action, name, resource_type, from, to } = change;
        let resource_type = resource_type.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
        let versions = match (from, to) {
            (Some(from), Some(to)) => format!(": from {from} to {to}"),
            (Some(only), None) | (None, Some(only)) => format!(": {only}"),
            (None, None) => String::new(),
        };
        lines.push(Tone::Plain, 2, &format!("{action} {name}{resource_type}{versions}"));
    });
    lines.0
}

/// `most` is how many entries of each list are shown.
fn explain(report: &Report, most: usize) -> Vec<(Tone, String)> {
    let (details, mut lines) = (&report.details, Lines::default());
    lines.section("Why", details.causes.iter(), most, |lines, cause| lines.cause(Tone::Bad, cause, most));
    let title = if report.state.is_final() { "What held it up" } else { "What holds it up" };
    lines.section(title, details.findings.iter(), most, |lines, cause| lines.cause(Tone::Warning, cause, most));
    lines.section("Deployments that it began", details.children.iter(), most, |lines, child| {
        let ChildRow { place, kind, target, state } = child;
        let place = if place == target { String::new() } else { format!("{place}: ") };
        lines.push(Tone::of(*state), 2, &format!("{place}{kind} {target} {}", state.in_words()));
    });
    lines.section("Commands", details.commands.iter(), most, |lines, command| {
        lines.push(Tone::Plain, 2, &format!("{}:", command.purpose));
        lines.push(Tone::Verbatim, 4, &command.command);
    });
    let listed: Vec<&NotInEffect> = details.not_in_effect.iter().filter(|change| !change.decides).collect();
    lines.section("Planned, and not in the state after the apply", listed.iter(), most, |lines, change| {
        let when = if change.scheduled { ", which waits for the maintenance window" } else { "" };
        lines.push(Tone::Plain, 2, &format!("{}: {}{when}", change.address, change.attribute));
    });
    if report.awaits_validation() {
        challenges(&mut lines, report);
    }
    let groups = details.stack_instances_group.as_deref().unwrap_or_default();
    lines.section("Instance groups", groups.iter(), most, |lines, group| {
        let targets = &group.deployment_targets;
        let names: Vec<&str> =
            targets.accounts.iter().chain(&targets.organizational_unit_ids).map(String::as_str).collect();
        lines.push(Tone::Plain, 2, &format!("{} in {}", text::cut(&names.join(", "), 200), group.regions.join(", ")));
    });
    lines.section("Skipped", details.skipped.iter(), most, |lines, place| lines.push(Tone::Plain, 2, place));
    // CloudFormation does not mask a secret in an output, and this text goes into logs.
    let keys: Vec<&String> = details.outputs.keys().chain(&details.output_keys).collect();
    lines.section("Outputs, whose values --json gives", keys.iter(), usize::MAX, |lines, key| {
        lines.push(Tone::Plain, 2, key);
    });
    lines.section("Warnings", details.warnings.iter(), most, |lines, warning| {
        lines.push(Tone::Warning, 2, &warning.text())
    });
    // A token does not say which resource was deployed, so the identifier must.
    let is_token = report.kind.rules().history == History::Token;
    let identifier = details.identifier.as_ref().filter(|_| is_token).map(|id| format!("identifier: {id}"));
    let cut = details.omitted.iter().map(|(list, number)| format!("{number} {list} did not fit the report"));
    let notes: Vec<String> = identifier.into_iter().chain(cut).chain(console_link(report)).collect();
    if !notes.is_empty() {
        lines.push(Tone::Plain, 0, "");
    }
    notes.iter().for_each(|note| lines.push(Tone::Quiet, 0, note));
    lines.0
}

fn challenges(lines: &mut Lines, report: &Report) {
    let Report { details, .. } = report;
    let width = details.records.iter().map(|record| record.name.len()).max().unwrap_or(0);
    lines.section("Publish these records", details.records.iter(), usize::MAX, |lines, record| {
        lines.push(Tone::Verbatim, 2, &format!("{:width$}  {}  {}", record.name, record.record_type, record.value));
    });
    lines.section("Answer the mail", details.mails.iter(), usize::MAX, |lines, mail| {
        lines.push(Tone::Plain, 2, &format!("{}: {}", mail.domain, mail.addresses.join(", ")));
    });
    lines.section("Serve these redirects", details.redirects.iter(), usize::MAX, |lines, redirect| {
        lines.push(Tone::Plain, 2, &format!("{} to {}", redirect.from, redirect.to));
    });
}
