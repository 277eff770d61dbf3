//! Runs the deploy command so that it behaves as it would without deploywatch.
//!
//! The command shares our process group, so a signal to the group reaches it directly. A signal to us alone is passed
//! on. Each must arrive exactly once, because Terraform exits without saving its state on a second Ctrl-C.

use std::ffi::OsString;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::process::{Child, ChildStdin, Command};

use crate::relay::Relay;
use crate::signals::Signals;
use crate::view::View;

/// If a signal was sent to the whole group, the [`Guard`] has ended within this time.
const GROUP_SIGNAL: Duration = Duration::from_millis(250);

pub struct Ended {
    pub status: ExitStatus,
    /// The last signal that arrived while the command ran.
    pub signal: Option<Signal>,
}

impl Ended {
    /// The exit status in words, unless the command succeeded. One that was told to stop may have left out part of its
    /// deploy, whatever its status.
    pub fn failure(&self) -> Option<String> {
        match self.signal {
            _ if !self.status.success() => Some(self.status.to_string()),
            signal => signal.map(|signal| format!("{}, after it was interrupted by {signal}", self.status)),
        }
    }
}

/// A helper shell in our process group, which does two things that we cannot do ourselves.
///
/// A process cannot tell whether a signal was sent to it alone or to its group. The guard ends only in the second case,
/// which tells us. A process also cannot pass on SIGKILL. When we die the guard's input closes, and it kills the
/// command.
struct Guard {
    // Fields are dropped in this order, so the shell is killed before its input closes.
    shell: Child,
    _input: Option<ChildStdin>,
}

impl Guard {
    /// Starts a guard for `command`. Returns `None` on a system without a shell, and every signal is then passed on.
    fn of(command: Pid) -> Option<Self> {
        let script = r#"trap exit HUP INT QUIT TERM; read -r _; kill -s KILL "$1""#;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", script, "sh", &command.to_string()]).env_clear().kill_on_drop(true);
        let mut shell = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()?;
        // The input is taken out of the `Child`, because waiting for a child closes the input that it still holds.
        Some(Self { _input: shell.stdin.take(), shell })
    }

    async fn got_the_signal_too(&mut self) -> bool {
        tokio::time::timeout(GROUP_SIGNAL, self.shell.wait()).await.is_ok()
    }
}

/// Runs the command to its end, while `view` shows progress beside its output. [`Relay::connect`] explains
/// `spare_stdout`.
pub async fn run(words: &[OsString], spare_stdout: bool, signals: &mut Signals, view: &View) -> Result<Ended, String> {
    let (program, arguments) = words.split_first().ok_or("give a command after --")?;
    let failed = |error: std::io::Error| format!("cannot run {}: {error}", program.display());
    let mut command = Command::new(program);
    command.args(arguments);
    let mut relay = Relay::connect(&mut command, spare_stdout).map_err(failed)?;
    let child = command.spawn().map_err(failed)?;
    // This closes our own end of the pipe, so that the relay sees the end of the command's output.
    drop(command);
    view.begin_command();
    let pass_on = async {
        match &mut relay {
            Some(relay) => relay.pass_on(view).await,
            None => std::future::pending().await,
        }
    };
    let ended = tokio::select! {
        ended = supervise(child, signals) => ended,
        never = pass_on => never,
        never = view.animate() => never,
    };
    if let Some(Err(error)) = relay.map(|relay| relay.finish(view)) {
        view.note(&format!("what the command's background processes write from now on is lost: {error}"));
    }
    view.end_command();
    ended.map_err(failed)
}

/// Waits for the command, and passes signals on to it.
pub async fn supervise(mut child: Child, signals: &mut Signals) -> std::io::Result<Ended> {
    let pid = child.id().and_then(|id| id.try_into().ok()).map(Pid::from_raw);
    let pid = pid.ok_or_else(|| std::io::Error::other("the command has no process id"))?;
    let (mut guard, mut last) = (Guard::of(pid), None);
    loop {
        let signal = tokio::select! {
            // A signal to the group may end the command before we handle it, so signals are checked first.
            biased;
            signal = signals.next() => signal,
            status = child.wait() => return Ok(Ended { status: status?, signal: last }),
        };
        last = Some(signal);
        let reached_group = match &mut guard {
            Some(guard) => guard.got_the_signal_too().await,
            None => false,
        };
        if reached_group {
            guard = Guard::of(pid);
        } else {
            // The command may have just ended. The next turn of the loop finds that, so the error is ignored.
            let _ = kill(pid, signal);
        }
    }
}
