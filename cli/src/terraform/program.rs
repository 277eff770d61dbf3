//! Runs Terraform, OpenTofu or Terragrunt for deploywatch's own needs. What it prints on standard output can hold secrets,
//! so that is parsed as a stream, and is never shown or written to a file.

use std::fs::{File, Permissions};
use std::io::{PipeReader, Read, Seek, SeekFrom};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Stdio;

use deploywatch_commands::terraform::{Program, UNSET_VARIABLES};
use deploywatch_core::prose::Tone;
use deploywatch_terraform::Invalid;
use nix::sys::signal::Signal;
use tempfile::TempDir;
use tokio::process::Command;

use crate::signals::Signals;
use crate::stop::Stop;
use crate::{child, output};

/// How much of the end of a failed program's standard error is shown.
const ERROR_BYTES: u64 = 4096;

pub enum Failure {
    /// The program could not be started, or it failed.
    Program(String),
    Output(Invalid),
    Interrupted(Signal),
}

impl Failure {
    /// `what` says what could not be done.
    pub fn into_stop(self, what: &str) -> Stop {
        match self {
            Self::Program(why) => format!("{what}: {why}").into(),
            Self::Output(why) => format!("{what}: {why}").into(),
            Self::Interrupted(signal) => Stop::Interrupted(signal),
        }
    }
}

/// A folder that only this user can read. It is removed when it is dropped.
pub fn private_folder() -> std::io::Result<TempDir> {
    let parent = std::path::absolute(std::env::temp_dir())?;
    tempfile::Builder::new().prefix("deploywatch-").permissions(Permissions::from_mode(0o700)).tempdir_in(parent)
}

fn show_errors(mut errors: File) -> std::io::Result<()> {
    let mut last = Vec::new();
    errors.seek(SeekFrom::Start(errors.metadata()?.len().saturating_sub(ERROR_BYTES)))?;
    errors.read_to_end(&mut last)?;
    let text = String::from_utf8_lossy(&last);
    let text = console::strip_ansi_codes(&text);
    text.lines().filter(|line| !line.trim().is_empty()).for_each(|line| output::note(Tone::Plain, line));
    Ok(())
}

/// Runs `words`, which is a call of `program`, and gives its standard output to `parse`.
pub async fn run<T: Send + 'static>(
    program: &Program,
    words: &[String],
    parse: fn(&mut PipeReader) -> Result<T, Invalid>,
) -> Result<T, Failure> {
    let (name, arguments) = words.split_first().ok_or(Failure::Program("no program is named".into()))?;
    let failed = |error: std::io::Error| Failure::Program(format!("cannot run {name}: {error}"));
    // A relative path must lead to the same program from a unit's folder.
    let path = if name.contains('/') { std::path::absolute(name).map_err(failed)? } else { PathBuf::from(name) };
    let ((mut reader, writer), errors) = (std::io::pipe().map_err(failed)?, tempfile::tempfile().map_err(failed)?);
    let mut command = Command::new(path);
    command.args(arguments).stdin(Stdio::null()).stdout(writer).stderr(errors.try_clone().map_err(failed)?);
    UNSET_VARIABLES.iter().for_each(|variable| _ = command.env_remove(variable));
    program.folder.iter().for_each(|folder| _ = command.current_dir(folder));

    // The program gets each signal once, and has the time to release its lock on the state.
    let (mut signals, started) = (Signals::catch(), command.spawn().map_err(failed)?);
    // This closes our own end of the pipe, so that the reader sees the end of the output.
    drop(command);
    let parsed = tokio::task::spawn_blocking(move || {
        let parsed = parse(&mut reader);
        // The rest is discarded, so that the program's own exit says whether it failed.
        let _ = std::io::copy(&mut reader, &mut std::io::sink());
        parsed
    });
    let ended = child::supervise(started, &mut signals).await.map_err(failed)?;
    if let Some(signal) = ended.signal {
        return Err(Failure::Interrupted(signal));
    }
    if !ended.status.success() {
        show_errors(errors).map_err(failed)?;
        return Err(Failure::Program(format!("{name} ended with {}", ended.status)));
    }
    parsed.await.map_err(|error| failed(error.into()))?.map_err(Failure::Output)
}
