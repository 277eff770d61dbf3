//! `run`, and what it passes through.

use std::io::{BufRead, BufReader};

use deploywatch_core::{Kind, Verb};
use deploywatch_tests::bed::{Ran, Shell, built};
use deploywatch_tests::wire::Simulator;
use deploywatch_tests::world::Deploy;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::cli::{ago, simulated};

/// Runs a script under `run`, and calls `meanwhile` once it has said its first line on standard error.
fn around(shell: &Shell, flags: &str, script: &str, meanwhile: impl FnOnce(&mut std::process::Child)) -> Ran {
    let mut command = shell.cli(&format!("run {flags} -- sh -c"));
    let mut child = command.arg(script).stdin(std::process::Stdio::piped()).spawn().unwrap();
    let mut stderr = BufReader::new(child.stderr.take().unwrap());
    stderr.read_line(&mut String::new()).unwrap();
    meanwhile(&mut child);
    let ran = Ran::from(child.wait_with_output().unwrap());
    Ran { stderr: std::io::read_to_string(stderr).unwrap(), ..ran }
}

const UNTIL_INPUT_ENDS: &str = "echo begun >&2; cat; echo said";

fn with_an_earlier_success(kind: Kind) -> (Simulator, Shell, Deploy) {
    let (simulator, shell) = simulated();
    let earlier = simulator.record(Deploy { began: ago(2), ..Deploy::of(kind, "app").lasting(1) });
    (simulator, shell, earlier)
}

#[test]
fn it_judges_what_the_command_began_and_not_what_ended_just_before() {
    for kind in [Kind::Pack, Kind::OrgPack, Kind::Stack, Kind::StackSet] {
        let (simulator, shell, earlier) = with_an_earlier_success(kind);
        let begin = |_: &mut _| _ = simulator.begin(earlier.then(Verb::Update).failing(3));
        let ran = around(&shell, &format!("{kind} app"), UNTIL_INPUT_ENDS, begin);
        assert!(ran.exits(1).starts_with(&format!("said\n{kind} app: failed")), "{ran:?}");
    }
}

#[test]
fn a_failed_command_never_exits_0_and_the_report_still_says_what_aws_did() {
    let (simulator, shell, earlier) = with_an_earlier_success(Kind::OrgPack);
    let script = format!("{UNTIL_INPUT_ENDS}; exit 9");
    let ran = around(&shell, "org-pack app --json", &script, |_| _ = simulator.begin(earlier.then(Verb::Update)));
    let report = ran.json(1);
    assert_eq!(report["state"], "succeeded");
    assert!(report["warnings"].to_string().contains("exit status: 9") && ran.stderr.contains("said"));
}

#[test]
fn a_signal_reaches_the_command_once() {
    let (_simulator, shell, _) = with_an_earlier_success(Kind::Stack);
    let script = "trap 'echo caught; exit 3' INT; echo begun >&2; while :; do sleep 0.1; done";
    let interrupt = |child: &mut std::process::Child| kill(Pid::from_raw(child.id() as i32), Signal::SIGINT).unwrap();
    assert_eq!(around(&shell, "stack app", script, interrupt).exits(130).matches("caught").count(), 1);
}

#[test]
fn the_command_is_not_run_if_it_could_not_be_watched() {
    let (simulator, shell) = simulated();
    simulator.refuse("AccessDenied", |call| call.service == "config");
    assert!(!shell.deploywatch("run pack app -- echo deployed").exits(7).contains("deployed"));
}

#[test]
fn a_command_that_does_not_exist_is_bad_usage() {
    let (_simulator, shell) = simulated();
    let ran = shell.run(built("deploywatch"), &["run", "pack", "app", "--", "no-such-program"]);
    ran.exits(2);
    assert!(ran.stderr.contains("cannot run no-such-program"));
}
