//! Releases, in the CLI, the Action, the gate and the service.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::common::*;
use crate::from_files::{AT_ONCE, table};
use crate::gate::{GATE, old_success};
use crate::github::action;
use crate::run::once_begun;

pub fn tagged(name: &str, team: &str) -> Deploy {
    Deploy { tags: [("team".into(), team.into())].into(), ..Deploy::of(Kind::Stack, name) }
}

#[test]
fn the_action_prints_one_table_in_the_log_and_in_the_summary() {
    let (simulator, shell) = simulated();
    let west = Place::new(HOME, "eu-west-1").unwrap();
    simulator.record(Deploy { began: ago(900), ..tagged("shop-net", "shop") });
    ended(&simulator, Deploy { resource: Deploy::at(&west, Kind::Stack, "shop-db").resource, ..tagged("", "shop") });
    let failed = ended(&simulator, Deploy { depth: 1, ..tagged("shop-api", "shop").failing(1) });
    ended(&simulator, tagged("shop-old", "shop").failing(1));
    ended(&simulator, tagged("shop-search", "search").failing(1));
    let inputs = json!({"kind": "stack", "target": "shop-* !shop-old", "tag": "team=shop\n", "since": "5m", "grace": "0s",
        "quiet-for": "0s", "regions": "us-east-1,eu-west-1", "release": "shop", "label": "team=pay ments\n\nticket=7"});
    let step = action(&shell.with("GITHUB_SHA", "9f2c1ab"), &inputs);
    let (screen, _) = step.ran.exits(1).split_once("\nhttps://").unwrap();
    let screen = screen.replace(&failed.after(59).whole_seconds().to_string(), "TIME");
    expect_test::expect![[r#"
        release shop: failed after 3s
          1 failed, 1 deployed, 1 unchanged
          commit: 9f2c1ab
          team: pay ments
          ticket: 7

          RESULT     TARGET          OPERATION  ACCOUNT       REGION     TOOK
          failed     stack shop-api  create     000000000000  us-east-1  3s
          deployed   stack shop-db   create     000000000000  eu-west-1  3s
          unchanged  stack shop-net  -          000000000000  us-east-1  -

        Why
          shop-api in us-east-1: Inner/Queue
            invoices already exists
            AWS::SQS::Queue queue at TIME
            Next: Choose another name, or import the resource that has it

        Commands
          shop-api in us-east-1: Delete the stack, because a failed create cannot be updated:
            aws cloudformation delete-stack --stack-name arn:aws:cloudformation:us-east-1:000000000000:stack/shop-api/3 --region us-east-1
    "#]]
    .assert_eq(&screen);
    let rows: Vec<String> =
        step.summary.lines().filter(|l| l.starts_with('|')).map(|l| l.replace("&#45;", "-")).collect();
    assert_eq!(rows.len(), 5, "{}", step.summary);
    assert_eq!(rows[3], "| deployed | stack shop-db | create | 000000000000 | eu-west-1 | 3s |");
    assert!(step.summary.contains("invoices already exists") && step.ran.stderr.matches("::error").count() == 1);

    let document: Value = serde_json::from_str(&step.outputs["report"]).unwrap();
    assert_eq!((&document["release"], &document["exit"]), (&json!("shop"), &json!(1)));
    assert_eq!(document["reports"][0]["labels"]["commit"], "9f2c1ab");
    assert!(document["reports"][0]["console_url"].as_str().unwrap().contains("shop-api"));
}

#[test]
fn what_cannot_be_a_release_is_refused_before_any_call() {
    let differing = file("- {kind: stack, target: 'a*'}\n- {kind: stack, target: b, fail_fast: true}");
    for (line, wanted) in [
        ("wait stack !old", "only excludes"),
        ("wait stack shop-?*", "only * is special"),
        ("wait request a*", "AWS chooses the name"),
        ("wait pack a* --tag a=b", "by tag applies only to stack"),
        ("wait stack a* --tag team", "written KEY=VALUE"),
        ("wait stack a* --operation x", "neither an operation id"),
        ("wait pack a* --max-failed 1", "the release has none of those"),
        ("wait stack a --release a*", "a release's name"),
        ("wait stack a --label $=1", "a label's key"),
        ("wait release shop", "is not a kind"),
        ("watch stack a* --service deploywatch", "give --release"),
        ("history stack a?*", "only * is special"),
        (&format!("wait --file {}", differing.display()), "share their settings"),
    ] {
        let ran = Shell::default().deploywatch(line);
        assert!(ran.code == 2 && ran.stderr.contains(wanted), "{line}: {ran:?}");
    }
}

#[test]
fn a_release_that_cannot_be_listed_does_not_run_its_command() {
    let (simulator, shell) = simulated();
    simulator.refuse("AccessDenied", |call| call.action == "ListStacks");
    let ran = shell.deploywatch("run stack shop-* -- echo deployed");
    assert!(ran.exits(7).contains("cloudformation:ListStacks") && !ran.stdout.contains("deployed"), "{ran:?}");
}

#[test]
fn a_listing_of_the_organizations_stack_sets_that_fails_on_a_later_page_gives_no_verdict() {
    let (simulator, shell) = simulated();
    simulator.state().is_delegated_admin = true;
    for number in 0..=100 {
        ended(&simulator, Deploy::of(Kind::StackSet, &format!("net-{number}")));
    }
    let status = || shell.deploywatch("status stack-set net-100*");
    status().exits(0);
    simulator.refuse("ValidationError", |call| call.text("CallAs") == "DELEGATED_ADMIN" && call.token().is_some());
    assert!(status().exits(7).contains("cloudformation:ListStackSets"));
}

#[test]
fn a_pattern_does_not_pass_when_aws_may_have_hidden_the_organizations_stack_sets() {
    let (simulator, shell) = simulated();
    ended(&simulator, Deploy::of(Kind::StackSet, "net"));
    let status = |targets: &str| shell.deploywatch(&format!("status stack-set {targets}"));
    // The management account has no sets that could be hidden.
    status("net*").exits(0);
    simulator.refuse("AccessDeniedException", |call| call.service == "organizations");
    assert!(status("net*").exits(7).contains("allow organizations:ListDelegatedAdministrators"));
    status("net* --call-as self").exits(0);
    // A set that is named and found hides nothing.
    status("net !other*").exits(0);
    simulator.state().is_delegated_admin = true;
    status("net*").exits(0);
}

#[test]
fn a_failed_command_fails_the_release_even_at_a_timeout() {
    let (simulator, shell) = simulated();
    simulator.begin(Deploy::of(Kind::Stack, "shop-net"));
    let release = shell.deploywatch("run stack shop-* --timeout 3s --grace 1h --json -- false").json(1);
    assert!(release.to_string().contains("exit status: 1") && release["state"] != "succeeded", "{release}");
}

#[test]
fn progress_comes_between_the_commands_lines_and_never_inside_one() {
    for target in ["app", "app*"] {
        let (simulator, shell) = simulated();
        let script = "printf 'half!'; read -r _; echo ' a line' >&2; read -r _; (sleep 1; echo late) &";
        let (reader, writer) = std::io::pipe().unwrap();
        let mut command = shell.cli(&format!("run stack {target} {AT_ONCE} -- sh -c"));
        command.arg(script).stdin(Stdio::piped()).stdout(writer.try_clone().unwrap()).stderr(writer);
        let (mut child, mut output) = (command.spawn().unwrap(), BufReader::new(reader));
        drop(command);
        output.read_until(b'!', &mut Vec::new()).unwrap();
        let deploy = simulator.begin(Deploy::of(Kind::Stack, "app").lasting(20));
        // Several looks have seen the operation by then, so a line of progress is waiting.
        deploywatch_tests::bed::sleep_until(deploy.after(75));
        let mut input = child.stdin.take().unwrap();
        std::io::Write::write_all(&mut input, b"\n").unwrap();
        let mut lines = output.lines().map(Result::unwrap);
        assert_eq!(lines.next().unwrap(), " a line");
        assert!(lines.any(|line| line.contains("in progress")), "the command is still running");
        drop(input);
        assert!(lines.any(|line| line == "late") && child.wait().unwrap().success());
    }
}

/// Waits for the one signal of the release with this name.
pub fn release_signal(bed: &Bed, name: &str) -> Value {
    let signals = eventually("the release's signal", || Some(bed.signals_on(name)).filter(|all| !all.is_empty()));
    assert!(signals.len() == 1 && signals[0]["kind"] == "release", "{signals:#?}");
    signals[0].clone()
}

#[test]
fn the_service_signals_a_named_release_although_its_runner_is_killed() {
    let bed = Bed::start("LabelTags=team");
    bed.simulator.state().lists_stacks = true;
    let (queue, arn) = bed.api.create_queue("releases");
    let pattern = json!({"source": ["deploywatch"], "detail-type": ["Release Settled"], "detail": {"labels": {"commit": ["9f2c1ab"]}}});
    bed.api.json("events", "PutRule", json!({"Name": "releases", "EventPattern": pattern.to_string()}));
    bed.api.json("events", "PutTargets", json!({"Rule": "releases", "Targets": [{"Id": "queue", "Arn": arn}]}));
    let earlier = bed.simulator.record(Deploy { began: ago(900), ..tagged("shop-db", "shop").silent() });

    let mut runner = bed.client().cli("run stack shop-* --release shop --label commit=9f2c1ab -- sh -c");
    let mut runner = runner.arg("echo begun; cat").stdin(Stdio::piped()).spawn().unwrap();
    BufReader::new(runner.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let quick = bed.simulator.begin(earlier.then(Verb::Update));
    let slow = bed.simulator.begin(tagged("shop-api", "shop").lasting(40).failing(1));
    // This signal is sent before the command has exited, and has the command's label all the same.
    assert_eq!(bed.signal(&quick)["labels"], json!({"commit": "9f2c1ab", "team": "shop"}));
    drop(runner.stdin.take());
    let scan = || bed.api.json("dynamodb", "Scan", json!({"TableName": "deploywatch"})).to_string();
    eventually("the command's exit", || scan().contains("after_command").then_some(()));
    runner.kill().unwrap();
    assert!(!runner.wait().unwrap().success() && bed.signals_on("shop").is_empty());

    let signal = release_signal(&bed, "shop");
    assert_eq!(table(&signal), ["deployed shop-db us-east-1", "failed shop-api us-east-1"]);
    assert_eq!((&signal["state"], &signal["failed_accounts"]), (&json!("failed"), &json!([HOME])));
    assert_eq!(
        (&signal["labels"], &signal["console_url"]),
        (&bed.signal(&slow)["labels"], &bed.signal(&slow)["console_url"])
    );
    assert!(
        signal["summary"]
            .as_str()
            .unwrap()
            .ends_with("root cause: shop-api in us-east-1: Queue: invoices already exists")
    );
    let event: Value = serde_json::from_str(&eventually("the event", || bed.api.drain(&queue).pop())).unwrap();
    assert_eq!(event["detail"], signal);

    let listed = |flags: &str| {
        let list = bed.client().deploywatch(&format!("list {flags} --json")).json(0);
        let mut names: Vec<Value> =
            list["deployments"].as_array().unwrap().iter().map(|row| row["target"].clone()).collect();
        names.sort_by_key(Value::to_string);
        names
    };
    assert_eq!(listed("--kind release"), ["shop"]);
    assert_eq!(listed("--label commit=9f2c1ab --label team=shop"), ["shop", "shop-api", "shop-db"]);
    assert_eq!(listed(&format!("--failed-account {HOME}")), ["shop", "shop-api"]);
    assert!(listed("--label commit=other").is_empty() && listed("--failed-account 999999999999").is_empty());
    assert_eq!(bed.client().deploywatch("history release shop --json").json(0)["deployments"][0]["report"], signal);
}

#[test]
fn the_gate_takes_patterns() {
    let bed = Bed::shared();
    for (name, failures) in [("patterned-one", 0), ("patterned-two", 3), ("patterned-old", 3)] {
        bed.simulator.begin(Deploy::of(Kind::StackSet, name).failing(failures));
    }
    let question = json!({"Kind": "stack-set", "Target": "patterned-* !patterned-old", "Since": "1m", "Grace": "0s", "QuietFor": "0s",
        "Release": "patterned", "Labels": {"team": "net"}, "patience": "2m"});
    let answer = bed.api.invoke(GATE, &question);
    assert_eq!(
        table(&answer["report"]),
        ["deployed patterned-one us-east-1", "failed patterned-two us-east-1"],
        "{answer}"
    );
    assert_eq!((&answer["exit"], &answer["report"]), (&json!(1), &release_signal(bed, "patterned")));
}

#[test]
fn a_label_changes_neither_a_verdict_nor_a_signal_that_was_sent() {
    let bed = Bed::shared();
    let earlier = old_success(bed, Kind::Pack, "labelled");
    let mut update = earlier.then(Verb::Update).failing(1);
    let ran = once_begun(&bed.client(), "pack labelled --label commit=first --json", || {
        update = bed.simulator.begin(update.clone());
        bed.signal(&update);
    });
    let signal = bed.signal(&update);
    assert_eq!((&ran.json(1)["labels"], &signal["labels"]), (&json!({"commit": "first"}), &json!({"commit": "first"})));
    let later = bed.client().deploywatch("wait pack labelled --label commit=second --json").json(1);
    assert_eq!((&later["id"], &later["labels"]["commit"]), (&signal["id"], &json!("second")));
    let history = bed.client().deploywatch("history pack labelled --json").json(0);
    assert!(history["deployments"][0]["report"] == signal && bed.signal(&update) == signal);
}
