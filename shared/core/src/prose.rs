//! Writes a report as text: what happened, where, why, and what to do next. Control characters are removed from every
//! line.

use crate::kinds::History;
use crate::release::{MemberRow, Outcome};
use crate::{Cause, Kind, Place, Report, State, Time, Verb, describe_duration, text};

/// The most entries of each list that the text shows. The JSON report has the rest.
const MAX_SHOWN: usize = 10;

/// How a line should be coloured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// Ordinary text.
    Plain,
    /// A detail of little importance.
    Quiet,
    /// A success.
    Good,
    /// Something that needs attention.
    Warning,
    /// A failure.
    Bad,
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
    text::line(&format!("{kind} {}", short_name(target)))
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
    let cause = report.details.causes.first().map(|cause| {
        let remedy = cause.remedy.as_ref().map(|remedy| format!(" ({remedy})")).unwrap_or_default();
        format!("{}: {}{remedy}", places(cause), cause.message)
    });
    let parts = [Some(headline(report)), report.error.clone(), cause, Some(report.summary_without_cause().into())];
    text::line(&parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
}

pub(crate) fn places(cause: &Cause) -> String {
    let code = cause.code.as_ref().filter(|code| !cause.message.contains(*code));
    let more = if cause.count > 1 { format!(" and {} more", cause.count - 1) } else { String::new() };
    format!("{}{more}{}", cause.place, code.map(|code| format!(" [{code}]")).unwrap_or_default())
}

/// The URL of the resource in the AWS console.
pub fn console_link(report: &Report) -> Option<String> {
    report.started_at?;
    if report.console_url.is_some() {
        return report.console_url.clone();
    }
    let region = &report.region;
    let host = match (Place { account: String::new(), region: region.clone() }).partition() {
        "aws" => format!("{region}.console.aws.amazon.com"),
        "aws-cn" => "console.amazonaws.cn".into(),
        "aws-us-gov" => "console.amazonaws-us-gov.com".into(),
        _ => return None,
    };
    let (service, page) = (report.kind.spec().console_page)(report)?;
    Some(format!("https://{host}/{service}/home?region={region}#/{page}"))
}

/// `text`, escaped for use in a URL.
pub(crate) fn encoded(text: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC.remove(b'-');
    percent_encoding::utf8_percent_encode(text, ESCAPED).to_string()
}

/// AWS's id of the report's resource, or else its name, escaped for use in a URL.
pub(crate) fn encoded_identifier(report: &Report) -> String {
    encoded(report.details.identifier.as_ref().unwrap_or(&report.target))
}

/// The name as it is, unless it is an ARN. Then it is the part after the last slash.
pub(crate) fn short_name(name: &str) -> &str {
    name.rsplit_once('/').filter(|_| name.starts_with("arn:")).map_or(name, |(_, id)| id)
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
    let operation = started_at.map_or("-".into(), |_| member.operation.to_string());
    let took = took(*started_at, *settled_at);
    (tone, [outcome.to_string(), subject(*kind, target), operation, account.clone(), region.clone(), took])
}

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
    let mut members = Lines::default();
    if !report.details.members.is_empty() {
        members.push(Tone::Plain, 0, "");
        let rows = table(MEMBER_COLUMNS, report.details.members.iter().map(member_cells).collect());
        rows.iter().for_each(|(tone, row)| members.push(*tone, 2, row));
    }
    [opening(report), members.0, explanation(report)].concat()
}

/// The first of [`lines`]: what happened, and where.
pub fn opening(report: &Report) -> Vec<(Tone, String)> {
    let mut lines = Lines::default();
    let took = report.started_at.zip(report.settled_at).map(|(began, ended)| describe_duration(ended.since(began)));
    lines.push(
        Tone::of(report.state),
        0,
        &format!("{}{}", headline(report), took.map(|t| format!(" after {t}")).unwrap_or_default()),
    );
    lines.push(Tone::Plain, 2, report.summary_without_cause());
    let status = report.raw_status.as_ref().map(|status| format!(", AWS says {status}")).unwrap_or_default();
    if report.kind != Kind::Release {
        lines.push(Tone::Quiet, 2, &format!("in {} {}{status}", report.account, report.region));
    }
    for (key, value) in &report.labels {
        lines.push(Tone::Quiet, 2, &format!("{key}: {value}"));
    }
    if let Some(error) = &report.error {
        lines.push(Tone::Bad, 2, &format!("no verdict: {error}"));
    }
    lines.0
}

/// The last of [`lines`], after a release's table: why it happened, and what to do next.
pub fn explanation(report: &Report) -> Vec<(Tone, String)> {
    let (details, mut lines) = (&report.details, Lines::default());
    lines.section("Why", details.causes.iter(), MAX_SHOWN, |lines, cause| {
        lines.push(Tone::Bad, 2, &places(cause));
        lines.push(Tone::Plain, 4, &cause.message);
        if let Some(remedy) = &cause.remedy {
            lines.push(Tone::Warning, 4, &format!("Next: {remedy}"));
        }
    });
    if !report.state.is_final() {
        challenges(&mut lines, report);
    }
    let groups = details.stack_instances_group.as_deref().unwrap_or_default();
    lines.section("Instance groups", groups.iter(), MAX_SHOWN, |lines, group| {
        let targets = &group.deployment_targets;
        let names: Vec<&str> =
            targets.accounts.iter().chain(&targets.organizational_unit_ids).map(String::as_str).collect();
        lines.push(Tone::Plain, 2, &format!("{} in {}", text::cut(&names.join(", "), 200), group.regions.join(", ")));
    });
    lines.section("Skipped", details.skipped.iter(), MAX_SHOWN, |lines, place| lines.push(Tone::Plain, 2, place));
    lines.section("Outputs", details.outputs.iter(), usize::MAX, |lines, (key, value)| {
        lines.push(Tone::Plain, 2, &format!("{key} = {value}"));
    });
    lines.section("Warnings", details.warnings.iter(), MAX_SHOWN, |lines, warning| {
        lines.push(Tone::Warning, 2, warning)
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
        lines.push(Tone::Plain, 2, &format!("{:width$}  {}  {}", record.name, record.record_type, record.value));
    });
    lines.section("Answer the mail", details.mails.iter(), usize::MAX, |lines, mail| {
        lines.push(Tone::Plain, 2, &format!("{}: {}", mail.domain, mail.addresses.join(", ")));
    });
    lines.section("Serve these redirects", details.redirects.iter(), usize::MAX, |lines, redirect| {
        lines.push(Tone::Plain, 2, &format!("{} to {}", redirect.from, redirect.to));
    });
}

/// The whole report, as plain text.
pub fn plain(report: &Report) -> String {
    lines(report).into_iter().map(|(_, line)| line + "\n").collect()
}
