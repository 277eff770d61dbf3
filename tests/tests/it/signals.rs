//! `run`'s command behaves as it would without deploywatch, and a signal is never ignored.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use crate::common::*;
use crate::run::with_an_earlier_success;

/// Starts the CLI in a process group of its own. `signals` is a flag of `env` that says which it inherits as ignored.
fn start(shell: &Shell, signals: &str, words: &[&str]) -> (Child, Pid) {
    let mut command = shell.command("env", &["--default-signal", signals]);
    let child = command.arg(built("deploywatch")).args(words).stdin(Stdio::piped()).process_group(0).spawn().unwrap();
    let pid = Pid::from_raw(child.id() as i32);
    (child, pid)
}

/// Runs a script under `run`, and sends signals once the script has begun.
fn signalled(signals: &str, script: &str, send: impl FnOnce(Pid)) -> Ran {
    let (_simulator, shell, _) = with_an_earlier_success(Kind::Stack);
    let (mut child, pid) = start(&shell, signals, &["run", "stack", "app", "--grace", "0s", "--", "sh", "-c", script]);
    let mut stderr = BufReader::new(child.stderr.take().unwrap());
    stderr.read_line(&mut String::new()).unwrap();
    send(pid);
    // This returns only when the command, which holds the other end of the pipe, has ended too.
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_signal_reaches_the_command_once_whether_it_is_sent_to_us_or_to_the_group() {
    let script = "trap 'echo caught; n=10' INT; n=-600; sleep 0.3; echo begun >&2; while [ $n -lt 20 ]; do sleep 0.1; n=$((n+1)); done";
    for send in [kill::<Signal>, killpg::<Signal>] {
        let ran = signalled("--", script, |pid| send(pid, Signal::SIGINT).unwrap());
        assert_eq!(ran.exits(130).matches("caught").count(), 1);
    }
}

#[test]
fn the_command_does_not_outlive_a_kill() {
    let script = "sleep 0.3; echo begun >&2; for n in 1 2 3 4 5 6 7 8 9 10; do sleep 1; done; echo alive";
    for send in [kill::<Signal>, killpg::<Signal>] {
        assert_eq!(signalled("--", script, |pid| send(pid, Signal::SIGKILL).unwrap()).stdout, "");
    }
}

#[test]
fn a_signal_that_was_ignored_stays_so() {
    let hang_up = |pid| killpg(pid, Signal::SIGHUP).unwrap();
    let ran = signalled("--ignore-signal=HUP", "echo begun >&2; sleep 1; echo deployed", hang_up);
    assert!(ran.exits(0).starts_with("deployed"));
}

#[test]
fn a_signal_ends_a_verification_whose_reads_are_failing() {
    let (simulator, shell) = simulated();
    simulator.refuse("Throttling", |call| call.action == "DescribeType");
    ended(&simulator, Deploy::of(Kind::Request, "token"));
    let expected = file("{}");
    let (child, pid) =
        start(&shell, "--", &["wait", "request", "token", "--json", "--verify", expected.to_str().unwrap()]);
    eventually("the check", || simulator.state().calls.iter().any(|call| call.action == "DescribeType").then_some(()));
    kill(pid, Signal::SIGTERM).unwrap();
    let report = Ran::from(child.wait_with_output().unwrap()).json(143);
    assert!(report["error"].as_str().unwrap().contains("SIGTERM interrupted the check"), "{report}");
}
