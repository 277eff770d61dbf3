//! The results of `diff` and `plan`, as lines for a terminal.

use deploywatch_core::prose::Tone;
use deploywatch_core::text;
use deploywatch_resources::{Action, Diff, FindingKind, Plan, Verdict};

use crate::output::Line;

pub fn diff_lines(diff: &Diff) -> Vec<Line> {
    let drifts = diff.findings.iter().filter(|finding| finding.is_drift()).count() as u64;
    let headline = match diff.verdict {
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
        (tone, format!("  {mark} {}: {}{rule}", finding.path, finding.reason))
    });
    [headline].into_iter().chain(findings).collect()
}

/// A patch's values can be secrets, so only its paths are shown.
pub fn plan_lines(plan: &Plan) -> Vec<Line> {
    let headline = match plan.action {
        Action::None => (Tone::Good, "none: nothing needs to change"),
        Action::Update => (Tone::Warning, "update: the resource can be changed in place"),
        Action::Replace => (Tone::Bad, "replace: the resource must be deleted and created again"),
        Action::Impossible => (Tone::Bad, "impossible: Cloud Control would refuse every patch"),
    };
    let reasons = plan.reasons.iter().map(|reason| (Tone::Plain, format!("  {reason}")));
    let steps = plan.patch.iter().map(|step| (Tone::Quiet, format!("  patch: {} {}", step.op, step.path)));
    [(headline.0, headline.1.into())].into_iter().chain(reasons).chain(steps).collect()
}
