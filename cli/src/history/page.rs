//! The body of a page with a timeline of each deployment's accounts, instances or resources.

use deploywatch_core::kinds::links::console_link;
use deploywatch_core::prose::{self, Tone};
use deploywatch_core::{AccountNames, Deployment, Part, State, Time, describe_duration};

use crate::html::escape;

/// The page shows at most this many deployments, the newest first.
const MAX_DEPLOYMENTS: usize = 50;

fn class(tone: Tone) -> String {
    format!("{tone:?}").to_lowercase()
}

pub fn body(deployments: &[Deployment], names: &AccountNames, now: Time) -> String {
    let shown = deployments.iter().take(MAX_DEPLOYMENTS).enumerate();
    shown.map(|(position, each)| section(each, names, position == 0, now)).collect()
}

fn section(deployment: &Deployment, names: &AccountNames, open: bool, now: Time) -> String {
    let (report, began) = (&names.labelled(&deployment.report), deployment.began());
    let link = console_link(report);
    let line = |(tone, line): (Tone, String)| match escape(&line) {
        url if link.as_ref() == Some(&line) => format!("<a href=\"{url}\">Open in the AWS console</a>\n"),
        words => format!("<span class=\"{}\">{words}</span>\n", class(tone)),
    };
    let words: String = prose::lines(report).into_iter().map(line).collect();
    format!(
        "<details{}>\n<summary><b class=\"{}\">{} {}</b> {} <span class=\"quiet\">{}</span></summary>\n<pre>{words}</pre>\n{}</details>\n",
        if open { " open" } else { "" },
        class(Tone::of(report.state)),
        report.operation,
        report.state.in_words(),
        began.whole_seconds(),
        escape(&report.id),
        timeline(deployment, names, began, report.settled_at.unwrap_or(now)),
    )
}

fn timeline(deployment: &Deployment, names: &AccountNames, began: Time, ended: Time) -> String {
    let Deployment { report, parts, .. } = deployment;
    let whole =
        Part { name: "the whole deployment".into(), state: report.state, began: Some(began), ended: report.settled_at };
    let span = |part: &Part| (part.began.unwrap_or(began), part.ended.unwrap_or(ended));
    let took = |part: &Part| span(part).1.since(span(part).0);
    let timed = || parts.iter().filter(|part| part.ended.is_some());
    let first_failure = timed().filter(|part| part.state == State::Failed).min_by_key(|part| part.ended);
    let slowest = timed().max_by_key(|part| took(part)).filter(|_| parts.len() > 1);
    let percent =
        |time: Time| (100.0 * time.since(began).as_secs_f64() / ended.since(began).as_secs_f64().max(0.001)).min(100.0);
    let row = |part: &Part| {
        let (left, right) = (percent(span(part).0), percent(span(part).1));
        // If a part ended before the first look, its end time may be unknown.
        let untimed = part.state.is_final() && part.ended.is_none();
        let notes = [(first_failure, "failed first"), (slowest, "slowest")]
            .into_iter()
            .filter(|(marked, _)| *marked == Some(part));
        format!(
            "<tr class=\"{}\"><th>{}<td>{}<td class=\"track\"><i{} style=\"left:{left:.1}%;width:{:.1}%\"></i><td>{}<td><b>{}</b>\n",
            class(Tone::of(part.state)),
            escape(&names.label(&part.name)),
            part.state.in_words(),
            if untimed { " class=\"untimed\"" } else { "" },
            right - left,
            if untimed { "not known".into() } else { describe_duration(took(part)) },
            notes.map(|(_, note)| note).collect::<Vec<_>>().join(", "),
        )
    };
    let mut ordered: Vec<&Part> = parts.iter().collect();
    ordered.sort_by_key(|part| (part.state != State::Failed, span(part).0, std::cmp::Reverse(took(part))));
    let total = report.details.targets.map_or(0, |targets| targets.total - targets.skipped.min(targets.total));
    let caption = (total > parts.len() as u64)
        .then(|| format!("<caption>The failures and the slowest: {} of {total}</caption>\n", parts.len()));
    format!(
        "<table>\n{}{}</table>\n",
        caption.unwrap_or_default(),
        [&whole].into_iter().chain(ordered).map(row).collect::<String>()
    )
}
