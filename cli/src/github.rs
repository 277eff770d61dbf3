//! Writes step outputs, error annotations and a summary when running under GitHub Actions.

use std::fs::OpenOptions;
use std::io::Write;

use deploywatch_core::kinds::links::console_link;
use deploywatch_core::prose::{self, Tone};
use deploywatch_core::waiter::Answer;
use deploywatch_core::{Report, text};
use serde_json::Value;

use crate::output;

/// A job's outputs may take 1 MB, counted in UTF-16.
const OUTPUT_LIMIT: usize = 250_000;
/// A step's summary may take 1 MiB.
const SUMMARY_LIMIT: usize = 900_000;
/// GitHub shows at most this many error annotations for one step.
const MAX_ANNOTATIONS: usize = 10;

/// Whether this is a step of GitHub Actions.
pub fn is_running() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// `worst` is the answer that decided the exit `code`, and `document` is what `--json` prints.
pub fn publish(answers: &[Answer], problems: &[&Answer], worst: Option<&Answer>, code: u8, document: &Value) {
    if !is_running() {
        return;
    }
    for answer in problems.iter().take(MAX_ANNOTATIONS) {
        // The runner reads workflow commands from standard error too. Writing them there keeps standard output for the
        // result.
        let _ = writeln!(
            std::io::stderr(),
            "::error title=deploywatch::{}",
            prose::sentence(&answer.report).replace('%', "%25")
        );
    }
    append("GITHUB_OUTPUT", &worst.map(|worst| outputs(&worst.report, code, document)).unwrap_or_default());
    let sections = answers.iter().map(|answer| summary(&answer.report));
    let fitting = sections.scan(0, |size, section| {
        *size += section.len();
        (*size <= SUMMARY_LIMIT).then_some(section)
    });
    append("GITHUB_STEP_SUMMARY", &fitting.collect::<String>());
}

fn append(variable: &str, content: &str) {
    let Some(path) = std::env::var_os(variable) else { return };
    let written =
        OpenOptions::new().append(true).create(true).open(path).and_then(|mut file| file.write_all(content.as_bytes()));
    if let Err(error) = written {
        output::note(Tone::Warning, &format!("cannot write {variable}: {error}"));
    }
}

/// The step's outputs. Every value is made one line, so that text from AWS cannot define another output.
fn outputs(worst: &Report, code: u8, document: &Value) -> String {
    let whole = Some(document.to_string()).filter(|whole| whole.len() <= OUTPUT_LIMIT);
    let outputs = [
        ("state", worst.state.to_string()),
        ("exit-code", code.to_string()),
        ("id", worst.id.clone()),
        ("operation", worst.operation.to_string()),
        ("summary", prose::sentence(worst)),
        ("report", text::inert_json(&whole.unwrap_or_else(|| worst.to_json()))),
    ];
    outputs.iter().map(|(name, value)| format!("{name}={value}\n")).collect()
}

fn summary(report: &Report) -> String {
    let link = console_link(report);
    let line = |position: usize, line: String| {
        let (depth, shown) = (line.len() - line.trim_start().len(), text::markdown(line.trim_start()));
        match depth {
            _ if position == 0 => format!("### {shown}\n\n"),
            _ if line.is_empty() => "\n".into(),
            _ if link.as_ref() == Some(&line) => format!("[Open in the AWS console]({line})\n\n"),
            0 => format!("**{shown}**\n\n"),
            _ => format!("{:1$}- {shown}\n", "", depth.saturating_sub(2)),
        }
    };
    let part = |lines: Vec<(Tone, String)>, first: usize| -> String {
        lines.into_iter().zip(first..).map(|((_, text), position)| line(position, text)).collect()
    };
    part(prose::opening(report), 0) + &member_table(report) + &part(prose::explanation(report), 1) + "\n"
}

/// A release's table in Markdown. Any other report has none.
fn member_table(report: &Report) -> String {
    let row = |cells: [String; 6]| format!("| {} |\n", cells.map(|cell| text::markdown(&cell)).join(" | "));
    let rows: String = report.details.members.iter().map(|member| row(prose::member_cells(member).1)).collect();
    if rows.is_empty() {
        rows
    } else {
        format!("\n{}{}|\n{rows}", row(prose::MEMBER_COLUMNS.map(Into::into)), "|---".repeat(6))
    }
}
