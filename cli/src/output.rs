//! Writes to standard output and standard error. A closed pipe is not an error, and does not change the exit code. Any
//! other failure to write the result is an error.

use std::io::{ErrorKind, Write};
use std::sync::OnceLock;

use console::Style;
use deploywatch_core::prose::Tone;
use deploywatch_core::{Exit, text};
use serde::Serialize;

use crate::sensitive;

pub type Line = (Tone, String);

/// The error of the first write to standard output that failed.
static WRITE_ERROR: OnceLock<std::io::Error> = OnceLock::new();

/// The style of a tone. It is only applied if the stream is a terminal that accepts colour.
pub fn style(tone: Tone) -> Style {
    match tone {
        Tone::Plain | Tone::Verbatim => Style::new(),
        Tone::Quiet => Style::new().dim(),
        Tone::Good => Style::new().green(),
        Tone::Warning => Style::new().yellow(),
        Tone::Bad => Style::new().red(),
    }
}

/// Prints text that has already been escaped.
pub fn raw(text: &str) {
    let mut stdout = std::io::stdout();
    if let Err(error) = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        WRITE_ERROR.get_or_init(|| error);
    }
}

/// Whether standard output takes no more, so that a command without an end should stop.
pub fn is_closed() -> bool {
    WRITE_ERROR.get().is_some()
}

/// The exit code of a command that ended with `code`. If the result could not be written the code is a failure, so that
/// the caller does not go on without it.
pub fn checked(code: u8) -> u8 {
    let Some(why) = WRITE_ERROR.get().filter(|error| error.kind() != ErrorKind::BrokenPipe) else { return code };
    error(&format!("cannot write the result to standard output: {why}"));
    if code == 0 { Exit::USAGE } else { code }
}

pub fn lines(lines: &[Line]) {
    raw(&lines.iter().map(|(tone, line)| format!("{}\n", style(*tone).apply_to(text::line(line)))).collect::<String>());
}

pub fn json(document: &impl Serialize) {
    raw(&(text::inert_json(&serde_json::to_string_pretty(document).unwrap_or_default()) + "\n"));
}

/// Prints one line on standard error.
pub fn note(tone: Tone, line: &str) {
    let _ = writeln!(std::io::stderr(), "{}", style(tone).for_stderr().apply_to(text::line(&sensitive::hide(line))));
}

pub fn error(message: &str) {
    note(Tone::Bad, &format!("error: {message}"));
}

pub fn notes(lines: &[Line]) {
    lines.iter().for_each(|(tone, line)| note(*tone, line));
}

pub fn completions(shell: clap_complete::Shell) -> u8 {
    // Written to memory first, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(
        shell,
        &mut <crate::args::Cli as clap::CommandFactory>::command(),
        "deploywatch",
        &mut script,
    );
    raw(&String::from_utf8_lossy(&script));
    0
}
