//! The results of `diff` and `plan`, as lines for a terminal.

use deploywatch_core::prose::Tone;
use deploywatch_core::text;
use deploywatch_resources::{Action, Counts, Diff, FindingKind, Plan, Verdict};

use crate::output::Line;

fn counts_line(counts: Counts) -> Option<Line> {
    let Counts { checked, unchecked } = counts;
    let tone = if unchecked > 0 { Tone::Warning } else { Tone::Quiet };
    (checked + unchecked > 0)
        .then(|| (tone, format!("  {} checked, {unchecked} not", text::count(checked as u64, "value"))))
}

pub fn diff_lines(diff: &Diff) -> Vec<Line> {
    let drifts = diff.findings.iter().filter(|finding| finding.is_drift()).count() as u64;
    let headline = match diff.verdict {
        Verdict::Unverified => (Tone::Warning, "unverified: no declared value could be checked".into()),
        Verdict::Match if diff.counts.unchecked > 0 => {
            (Tone::Good, "match: no value that could be checked differs".into())
        }
        Verdict::Match => (Tone::Good, "match: the resource is what was declared".into()),
        Verdict::Drift => (Tone::Bad, format!("drift: {}", text::count(drifts, "difference"))),
    };
    let findings = diff.findings.iter().map(|finding| {
        let (tone, mark) = match finding.kind {
            FindingKind::Drift => (Tone::Bad, '✗'),
            FindingKind::Unverifiable => (Tone::Warning, '?'),
            FindingKind::Equivalent => (Tone::Quiet, '≈'),
        };
        let rule = finding.rule.map(|rule| format!(" [{rule}]")).unwrap_or_default();
        let place = if finding.path.is_empty() { String::new() } else { format!("{}: ", finding.path) };
        (tone, format!("  {mark} {place}{}{rule}", finding.reason))
    });
    [headline].into_iter().chain(findings).chain(counts_line(diff.counts)).collect()
}

/// A patch's values can be secrets, so only its paths are shown.
pub fn plan_lines(plan: &Plan) -> Vec<Line> {
    let headline = match plan.action {
        Action::None if plan.counts.unchecked > 0 => {
            (Tone::Good, "none: no value that could be checked needs to change")
        }
        Action::None => (Tone::Good, "none: nothing needs to change"),
        Action::Create => (Tone::Warning, "create: the resource does not exist, and `apply` can create it"),
        Action::Update => (Tone::Warning, "update: the resource can be changed in place"),
        Action::Replace => (Tone::Bad, "replace: the resource must be deleted and created again"),
        Action::Impossible => (Tone::Bad, "impossible: no patch makes the resource what is declared"),
    };
    let reasons = plan.reasons.iter().map(|reason| (Tone::Plain, format!("  {reason}")));
    let steps = plan.patch.iter().map(|step| (Tone::Quiet, format!("  patch: {} {}", step.op, step.path)));
    [(headline.0, headline.1.into())].into_iter().chain(reasons).chain(steps).chain(counts_line(plan.counts)).collect()
}
