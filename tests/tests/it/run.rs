//! `run`, and what it passes through.

use std::io::{BufRead, BufReader};

use crate::common::*;

/// Runs a script under `run`, and calls `meanwhile` once it has said `begun` on standard error.
fn around(shell: &Shell, flags: &str, script: &str, meanwhile: impl FnOnce()) -> Ran {
    let mut command = shell.cli(&format!("run {flags} -- sh -c"));
    command.arg(script);
    around_command(command, meanwhile)
}

/// The same, for any command of the CLI.
pub fn around_command(mut command: std::process::Command, meanwhile: impl FnOnce()) -> Ran {
    let mut child = command.stdin(std::process::Stdio::piped()).spawn().unwrap();
    let mut stderr = BufReader::new(child.stderr.take().unwrap());
    (&mut stderr).lines().find(|line| line.as_ref().unwrap() == "begun");
    meanwhile();
    let ran = Ran::from(child.wait_with_output().unwrap());
    Ran { stderr: std::io::read_to_string(stderr).unwrap(), ..ran }
}

const UNTIL_INPUT_ENDS: &str = "echo begun >&2; cat; echo said";

/// `run`, with a command that succeeds and during which `deploy` is called.
pub fn once_begun(shell: &Shell, flags: &str, deploy: impl FnOnce()) -> Ran {
    around(shell, flags, UNTIL_INPUT_ENDS, deploy)
}

pub fn with_an_earlier_success(kind: Kind) -> (Simulator, Shell, Deploy) {
    let (simulator, shell) = simulated();
    let earlier = simulator.record(Deploy { began: ago(2), ..Deploy::of(kind, "app").lasting(1) });
    (simulator, shell, earlier)
}

#[test]
fn it_judges_what_the_command_began_and_not_what_ended_just_before() {
    for kind in [Kind::Pack, Kind::OrgPack, Kind::Stack, Kind::StackSet] {
        let (simulator, shell, earlier) = with_an_earlier_success(kind);
        let begin = || _ = simulator.begin(earlier.then(Verb::Update).failing(3));
        let ran = once_begun(&shell, &format!("{kind} app"), begin);
        assert!(ran.exits(1).starts_with(&format!("said\n{kind} app: failed")), "{ran:?}");
    }
}

#[test]
fn a_failed_command_never_exits_0_and_the_report_still_says_what_aws_did() {
    let (simulator, shell, earlier) = with_an_earlier_success(Kind::OrgPack);
    let script = format!("{UNTIL_INPUT_ENDS}; exit 9");
    let ran = around(&shell, "org-pack app --json", &script, || _ = simulator.begin(earlier.then(Verb::Update)));
    let report = ran.json(1);
    assert_eq!((&report["state"], &report["raw_status"]), (&json!("failed"), &json!("UPDATE_SUCCESSFUL")));
    assert!(report["causes"].to_string().contains("exit status: 9") && ran.stderr.contains("said"));
}

#[test]
fn no_change_names_where_it_looked_and_fails_if_a_change_is_required() {
    let (_simulator, shell, _) = with_an_earlier_success(Kind::Stack);
    let unchanged = shell.deploywatch("run stack app --grace 1s -- true").ok();
    assert!(
        unchanged.starts_with(&format!("stack app: succeeded, with no change in {HOME} {REGION}\n")),
        "{unchanged}"
    );
    assert_eq!(
        shell.deploywatch("run stack app --grace 1s --require-change --json -- true").json(5)["state"],
        "not_found"
    );
    let targets = file("- {kind: stack, target: app, allow_unchanged: false}");
    shell.deploywatch(&format!("run --file {} --grace 1s -- true", targets.display())).exits(5);
}

#[test]
fn the_timeout_bounds_the_read_before_the_command() {
    let (simulator, shell) = simulated();
    simulator.refuse("Throttling", |call| call.service == "config");
    let ran = shell.deploywatch("run pack app --timeout 3s -- echo deployed");
    assert!(!ran.exits(7).contains("deployed") && ran.stderr.contains("trying again: config:"), "{ran:?}");
    // Without the timeout it would go on for two minutes, and make many more calls.
    assert!(simulator.state().calls.len() < 10);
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
