//! What people read of a release, and whom it reaches.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::common::*;
use crate::from_files::AT_ONCE;
use crate::releases::{release_signal, tagged};
use crate::run::once_begun;

#[test]
fn a_failed_release_reaches_the_teams_whose_members_failed_and_counts_what_was_done() {
    let bed = Bed::start("LabelTags=team");
    bed.simulator.state().lists_stacks = true;
    let made =
        |team: &str| bed.simulator.record(Deploy { began: ago(900), ..tagged(&format!("shop-{team}"), team).silent() });
    let [pay, search, web, _] = ["pay", "search", "web", "idle"].map(made);
    let deploy = || {
        bed.signal(&bed.simulator.begin(pay.then(Verb::Update)));
        [search, web].iter().for_each(|stack| _ = bed.simulator.begin(stack.then(Verb::Update).failing(1)));
    };
    let mut command = bed.client().cli("run stack shop-* --release shop --grace 1s -- sh -c");
    command.arg("echo begun >&2; cat; exit 1");
    crate::run::around_command(command, deploy).exits(1);
    let signal = release_signal(&bed, "shop");
    assert_eq!(
        (&signal["labels"]["team"], &signal["failed_labels"]),
        (&Value::Null, &json!(["team=search", "team=web"]))
    );
    let listed = |team: &str| bed.client().deploywatch(&format!("list --kind release --label team={team}")).ok();
    assert!(listed("search").contains(" 3/4 ") && listed("web").contains("shop") && !listed("pay").contains("shop"));
    let why = bed.client().deploywatch("why release shop").stdout;
    assert!(why.contains("not reached") && why.contains("stack shop-idle"), "{why}");
}

#[test]
fn a_signal_fails_the_release_although_the_command_traps_it_and_exits_0() {
    let bed = Bed::start("");
    bed.simulator.state().lists_stacks = true;
    bed.simulator.record(Deploy { began: ago(900), ..Deploy::of(Kind::Stack, "shop-api").silent() });
    let mut command = bed.client().cli("run stack shop-* --release shop --grace 1s -- sh -c");
    let script = "trap 'exit 0' TERM; echo begun; while :; do sleep 0.1; done";
    let mut runner = command.arg(script).process_group(0).spawn().unwrap();
    BufReader::new(runner.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    kill(Pid::from_raw(runner.id() as i32), Signal::SIGTERM).unwrap();
    assert_eq!(runner.wait_with_output().unwrap().status.code(), Some(143));
    assert_eq!(release_signal(&bed, "shop")["state"], "failed");
}

#[test]
fn following_a_list_shows_the_end_of_a_deployment_that_newer_ones_have_pushed_out() {
    let bed = Bed::shared();
    let mut following = bed.client().command("timeout", &["200"]);
    following.arg(built("deploywatch")).args(["list", "pushed-*", "--limit", "1", "--follow", "--json"]);
    let mut following = following.spawn().unwrap();
    let lines = BufReader::new(following.stdout.take().unwrap()).lines();
    let mut rows = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    bed.simulator.begin(Deploy::of(Kind::Stack, "pushed-out").lasting(40));
    assert_eq!(rows.next().unwrap()["state"], "in_progress");
    bed.simulator.begin(Deploy::of(Kind::Stack, "pushed-in"));
    assert!(rows.any(|row| row["target"] == "pushed-out" && row["state"] == "succeeded"));
    kill(Pid::from_raw(following.id() as i32), Signal::SIGTERM).unwrap();
    following.wait().unwrap();
}

/// What the command shows on a terminal with 80 columns.
fn on_terminal(shell: &Shell, line: &str) -> String {
    let script = format!("stty cols 80 rows 50; exec {} {line} 2>/dev/null", built("deploywatch").display());
    let spawn = "import pty, sys; pty.spawn(['sh', '-c', sys.argv[1]])";
    shell.with("TERM", "xterm").with("NO_COLOR", "1").run("python3", &["-c", spawn, &script]).ok()
}

#[test]
fn no_word_is_broken_at_80_columns() {
    let (simulator, shell) = simulated();
    let name = "shop-a-stack-with-the-long-name-that-the-cdk-gives";
    ended(&simulator, Deploy::of(Kind::Stack, name).failing(1));
    simulator.refuse("AccessDenied", |call| call.service == "acm");
    for line in [&format!("wait stack 'shop-*' {AT_ONCE}"), &format!("history stack {name}"), "doctor"] {
        let screen = on_terminal(&shell, line);
        let is_for_copying = |row: &&str| row.contains("://") || row.trim_start().starts_with("aws ");
        let too_long =
            screen.lines().filter(|row| row.trim_end().chars().count() > 80).find(|row| !is_for_copying(row));
        assert!(screen.lines().count() > 1 && too_long.is_none(), "{screen}");
    }
}

#[test]
fn a_stack_set_has_its_counts_in_the_table() {
    let (simulator, shell) = simulated();
    ended(&simulator, Deploy::of(Kind::StackSet, "net-a").failing(1));
    assert!(shell.deploywatch(&format!("wait stack-set net-* {AT_ONCE}")).exits(3).contains("create 2/3"));
}

#[test]
fn a_deploy_without_changes_speaks_of_no_operation() {
    let (simulator, shell) = simulated();
    simulator.record(Deploy { began: ago(900), ..Deploy::of(Kind::Stack, "app") });
    let ran = once_begun(&shell, "stack app --grace 0s", || {});
    assert!(
        ran.code == 0 && ran.stderr.contains("no operation has begun") && !ran.stderr.contains("the none"),
        "{ran:?}"
    );
}

#[test]
fn the_list_of_failed_accounts_is_empty_if_the_members_cannot_be_listed() {
    let (simulator, shell) = simulated();
    simulator.refuse("AccessDenied", |call| call.action == "ListStackSets");
    assert_eq!(shell.deploywatch("wait stack-set net-* --failed csv --grace 0s --timeout 5s").exits(7), "");
}

#[test]
fn a_release_that_is_slow_to_get_ready_says_so() {
    let (simulator, shell) = simulated();
    ended(&simulator, Deploy::of(Kind::Stack, "shop-api"));
    simulator.refuse("Throttling", |call| call.action == "ListStacks");
    let ran = shell.deploywatch("run stack shop-* --timeout 6s -- true");
    assert!(ran.stderr.contains("Reading each member's latest operation, before the command starts"), "{ran:?}");
}

#[test]
fn too_many_names_are_refused_with_the_limit_of_a_release() {
    let names: Vec<String> = (0..2000).map(|number| format!("s{number}")).collect();
    let ran = Shell::default().deploywatch(&format!("run --release all stack {} -- true", names.join(" ")));
    assert!(ran.code == 2 && ran.stderr.contains("a release takes at most 500"), "{ran:?}");
}
