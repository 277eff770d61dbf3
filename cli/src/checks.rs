//! The checks that `doctor` and `selftest` print.

use deploywatch_core::prose::Tone;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{output, terminal};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Ok,
    Warning,
    Failed,
}

#[derive(Serialize)]
pub struct Check {
    pub name: String,
    pub status: Health,
    pub detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
    /// For `selftest`: how long after the operation's end its verdict or signal arrived.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lag_seconds: Option<f64>,
}

/// A check that passed with a detail, or failed with a problem and `remedy`.
pub fn check(name: &str, result: Result<String, String>, remedy: &str) -> Check {
    let (status, remedy) = if result.is_ok() { (Health::Ok, None) } else { (Health::Failed, Some(remedy.into())) };
    Check { name: name.into(), status, detail: result.unwrap_or_else(|problem| problem), remedy, lag_seconds: None }
}

/// Like [`check`], for a problem that does not make the command fail.
pub fn advice(name: &str, result: Result<String, String>, remedy: &str) -> Check {
    let status = if result.is_ok() { Health::Ok } else { Health::Warning };
    Check { status, ..check(name, result, remedy) }
}

fn are_healthy(checks: &[Check]) -> bool {
    checks.iter().all(|check| check.status != Health::Failed)
}

pub fn document(checks: &[Check]) -> Value {
    json!({"schema_version": 1, "healthy": are_healthy(checks), "checks": checks})
}

/// Prints the checks, and returns the exit code.
pub fn deliver(checks: &[Check], json: bool) -> u8 {
    if json {
        output::json(&document(checks));
    } else {
        let width = checks.iter().map(|check| check.name.len()).fold(13, usize::max);
        let lines = checks.iter().flat_map(|Check { name, status, detail, remedy, lag_seconds }| {
            let (tone, mark) = match status {
                Health::Ok => (Tone::Good, '✓'),
                Health::Warning => (Tone::Warning, '!'),
                Health::Failed => (Tone::Bad, '✗'),
            };
            let lag = lag_seconds.map(|lag| format!("; lag {lag:.1} s")).unwrap_or_default();
            [(tone, format!("{mark} {name:width$} {detail}{lag}"))]
                .into_iter()
                .chain(remedy.iter().map(|remedy| (Tone::Plain, format!("  {:width$} Next: {remedy}", ""))))
        });
        output::lines(&terminal::wrapped(lines.collect()));
    }
    u8::from(!are_healthy(checks))
}
