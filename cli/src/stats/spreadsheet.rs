//! The groups as CSV.

use deploywatch_core::text;
use deploywatch_engine::stats::Figures;

use super::cells::Shown;

/// Puts an apostrophe before text that a spreadsheet would take for a formula, a number or a date. An account id would
/// otherwise lose its leading zeros.
fn inert(words: &str) -> String {
    // Some locales split cells at a semicolon, so the text after one can begin a cell too.
    let line = text::line(words).replace(";=", "; =").replace(";+", "; +").replace(";-", "; -").replace(";@", "; @");
    let start = line.trim_start();
    let is_number = start.starts_with(|c: char| c.is_ascii_digit())
        && !start.contains(|c: char| c.is_alphabetic() && !"eE".contains(c));
    if is_number || start.starts_with(['=', '+', '-', '@']) { format!("'{line}") } else { line }
}

pub fn csv(shown: &Shown<'_>) -> csv::Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let columns = "deployments failed failure_rate median_seconds p95_seconds recoveries median_recovery_seconds still_failing commonest_cause";
    writer.write_record([inert(shown.by.title()).as_str()].into_iter().chain(columns.split(' ')))?;
    for group in &shown.stats.groups {
        let Figures {
            deployments,
            failed,
            failure_rate,
            median_seconds,
            p95_seconds,
            recoveries,
            median_recovery_seconds,
            still_failing,
            causes,
        } = &group.figures;
        let (name, cause) = (inert(&shown.name(group)), causes.first().map(|cause| inert(&cause.message)));
        let rate = failure_rate.map(|rate| format!("{rate:.4}"));
        writer.serialize((
            name,
            deployments,
            failed,
            rate,
            median_seconds,
            p95_seconds,
            recoveries,
            median_recovery_seconds,
            still_failing,
            cause,
        ))?;
    }
    Ok(String::from_utf8_lossy(&writer.into_inner().map_err(csv::IntoInnerError::into_error)?).into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_cell_stays_text() {
        for risky in ["=HYPERLINK(1)", " +1", "-2+3", "@SUM(A1)", "012345678901", "1e5", "2027-01-04"] {
            assert_eq!(super::inert(risky), format!("'{risky}"));
        }
        assert_eq!(["\t=1", "a;=1", "3 tasks failed"].map(super::inert), ["' =1", "a; =1", "3 tasks failed"]);
    }
}
