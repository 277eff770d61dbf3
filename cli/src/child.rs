//! Runs the deploy command, with its input, output and signals passed through.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::process::ExitStatus;

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use tokio::process::Command;

use crate::signals::Signals;

pub struct Ended {
    pub status: ExitStatus,
    /// The last signal that arrived meanwhile.
    pub signal: Option<Signal>,
}

/// With `spare_stdout` its output goes to standard error, so that standard output holds one JSON document.
pub async fn run(words: &[OsString], spare_stdout: bool, signals: &mut Signals) -> Result<Ended, String> {
    let (program, arguments) = words.split_first().ok_or("give a command after --")?;
    let failed = |error: std::io::Error| format!("cannot run {}: {error}", program.display());
    let mut command = Command::new(program);
    command.args(arguments);
    if spare_stdout {
        command.stdout(std::io::stderr());
    }
    // Each signal must reach it exactly once: Terraform takes a second Ctrl-C as an order to abandon its state.
    // A terminal signals our whole group, which it must share to read the keyboard. Otherwise it gets its own.
    let shares_group = std::io::stdin().is_terminal() || std::io::stderr().is_terminal();
    if !shares_group {
        command.process_group(0);
    }
    let mut child = command.spawn().map_err(failed)?;
    let mut last = None;
    loop {
        let signal = tokio::select! {
            status = child.wait() => return Ok(Ended { status: status.map_err(failed)?, signal: last }),
            signal = signals.next() => signal,
        };
        last = Some(signal);
        // It may have just ended, which the next turn finds.
        let _ = match child.id().and_then(|id| id.try_into().ok()).map(Pid::from_raw) {
            Some(pid) if !shares_group => killpg(pid, signal),
            Some(pid) if !matches!(signal, Signal::SIGINT | Signal::SIGQUIT) => kill(pid, signal),
            _ => Ok(()),
        };
    }
}
