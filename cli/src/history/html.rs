//! One self-contained page, with a timeline of each deployment's accounts, instances or resources.

use deploywatch_core::kinds::links::console_link;
use deploywatch_core::prose::{self, Tone};
use deploywatch_core::{Deployment, Part, State, Time, describe_duration, text};

const STYLE: &str = include_str!("page.css");
/// The page shows at most this many deployments, the newest first.
const MAX_DEPLOYMENTS: usize = 50;

fn escape(words: &str) -> String {
    text::line(words).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn class(tone: Tone) -> String {
    format!("{tone:?}").to_lowercase()
}

pub fn page(deployments: &[Deployment], now: Time) -> String {
    let title = deployments
        .first()
        .map(|newest| escape(&prose::subject(newest.report.kind, &newest.report.target)))
        .unwrap_or_default();
    let sections: String = deployments
        .iter()
        .take(MAX_DEPLOYMENTS)
        .enumerate()
        .map(|(position, each)| section(each, position == 0, now))
        .collect();
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style>\n<h1>{title}</h1>\n{sections}</html>\n"
    )
}

fn section(deployment: &Deployment, open: bool, now: Time) -> String {
    let report = &deployment.report;
    let began = report.started_at.unwrap_or(deployment.opened);
    let link = console_link(report);
    let line = |(tone, line): (Tone, String)| match escape(&line) {
        url if link.as_ref() == Some(&line) => format!("<a href=\"{url}\">Open in the AWS console</a>\n"),
        words => format!("<span class=\"{}\">{words}</span>\n", class(tone)),
    };
    let words: String = prose::lines(report).into_iter().skip(1).map(line).collect();
    format!(
        "<details{}>\n<summary><b class=\"{}\">{} {}</b> {} <span class=\"quiet\">{}</span></summary>\n<pre>{words}</pre>\n{}</details>\n",
        if open { " open" } else { "" },
        class(Tone::of(report.state)),
        report.operation,
        report.state.in_words(),
        began.whole_seconds(),
        escape(&report.id),
        timeline(deployment, began, report.settled_at.unwrap_or(now)),
    )
}

fn timeline(deployment: &Deployment, began: Time, ended: Time) -> String {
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
            escape(&part.name),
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
