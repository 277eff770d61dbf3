//! The body of the page of `stats --html`. Its charts are plain elements, sized by their styles.

use deploywatch_engine::stats::{CommonCause, Day, Figures};

use super::DAY;
use super::cells::{self, Shown};
use crate::html::escape;

pub fn body(shown: &Shown<'_>) -> String {
    let notes: String = shown.notes.iter().map(|note| format!("<p class=\"warning\">{}</p>\n", escape(note))).collect();
    let opening = format!("<p>{}.</p>\n{notes}", escape(&shown.headline()));
    if shown.stats.total.deployments == 0 {
        return opening;
    }
    [opening, days(shown), groups(shown), causes(&shown.stats.total.causes)].concat()
}

fn percent(part: f64, whole: f64) -> String {
    format!("{:.1}%", 100.0 * part / whole.max(f64::MIN_POSITIVE))
}

/// A column for each day from the first that had a deployment, with the failures at its foot.
fn days(shown: &Shown<'_>) -> String {
    let days = &shown.stats.days;
    let most = days.iter().map(|day| day.deployments).max().unwrap_or(0);
    let first = days.first().map_or(shown.until, |first| first.start);
    let column = |start| {
        let Day { deployments, failed, .. } =
            days.iter().find(|day| day.start == start).cloned().unwrap_or(Day { start, deployments: 0, failed: 0 });
        let height = |count: u64| percent(count as f64, most as f64);
        format!(
            "<div title=\"{}: {failed} of {deployments} failed\"><i class=\"quiet\" style=\"height:{}\"></i><i class=\"bad\" style=\"height:{}\"></i></div>\n",
            cells::date(start),
            height(deployments - failed),
            height(failed)
        )
    };
    let columns: String =
        std::iter::successors(Some(first), |day| Some(*day + DAY).filter(|next| *next <= shown.until))
            .map(column)
            .collect();
    format!(
        "<h2>Deployments each day</h2>\n<p class=\"quiet\">The tallest column has {most}. <span class=\"bad\">Failures</span> are at the foot.</p>\n\
         <div class=\"days\">\n{columns}</div>\n<p class=\"ends quiet\"><span>{}</span><span>{}</span></p>\n",
        cells::date(first),
        cells::date(shown.until)
    )
}

fn bar(class: &str, part: f64, whole: f64) -> String {
    format!("<td class=\"bar {class}\"><i style=\"width:{}\"></i>", percent(part, whole))
}

fn groups(shown: &Shown<'_>) -> String {
    let rate = |figures: &Figures| figures.failure_rate.unwrap_or(0.0);
    let p95 = |figures: &Figures| figures.p95_seconds.unwrap_or(0) as f64;
    let most = |figure: &dyn Fn(&Figures) -> f64| shown.rows().map(|(_, figures)| figure(figures)).fold(0.0, f64::max);
    let (worst, slowest) = (most(&rate), most(&p95));
    let row = |(name, figures): (String, &Figures)| {
        let [count, failed, percentage, median, slow, recovery] = cells::of(figures);
        let (name, rate, p95) = (escape(&name), bar("bad", rate(figures), worst), bar("quiet", p95(figures), slowest));
        let cause = escape(figures.causes.first().map_or("", |cause| &cause.message));
        format!(
            "<tr><th title=\"{name}\">{name}<td>{count}<td>{failed}<td>{percentage}{rate}<td>{median}<td>{slow}{p95}<td>{recovery}<td class=\"words\">{cause}\n"
        )
    };
    let title = escape(shown.by.title());
    format!(
        "<h2>By {title}</h2>\n<div class=\"scrolls\"><table class=\"figures\">\n<tr class=\"quiet\"><td>{title}<td>Deployments<td>Failed<td colspan=\"2\">Failure rate\
         <td>Median<td colspan=\"2\">95th percentile<td>Time to recover<td>Commonest cause\n{}</table></div>\n",
        shown.rows().map(row).collect::<String>()
    )
}

fn causes(causes: &[CommonCause]) -> String {
    let Some(commonest) = causes.first() else { return String::new() };
    let row = |CommonCause { message, count }: &CommonCause| {
        format!(
            "<tr><td>{count}{}<td class=\"words\">{}\n",
            bar("bad", *count as f64, commonest.count as f64),
            escape(message)
        )
    };
    format!(
        "<h2>Commonest root causes</h2>\n<table class=\"figures\">\n{}</table>\n",
        causes.iter().map(row).collect::<String>()
    )
}
