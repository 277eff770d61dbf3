//! Why a deployment hangs or failed: reading behind a stack, the slow signal, `why`, `--failed` and `list`.

use std::io::{BufRead, BufReader};

use deploywatch_simulation::stage::at;
use deploywatch_tests::world::UNIT;

use crate::common::*;
use crate::screens::golden;

fn shop(name: &str, seconds: u64) -> Deploy {
    Deploy { services: 1, ..Deploy::of(Kind::Stack, name).lasting(seconds).failing(1) }
}

fn names_the_crash(cause: &Value) -> bool {
    cause["where"] == "Web0" && cause["message"].as_str().is_some_and(|text| text.contains("exited with code 78"))
}

#[test]
fn without_a_waiter_the_slow_signal_the_final_signal_and_why_name_the_container() {
    let bed = Bed::start("SlowAfter=20s MessageStates=failed");
    let (queue, arn) = bed.api.create_queue("slow");
    let pattern = json!({"source": ["deploywatch"], "detail-type": ["Deployment Slow"]});
    bed.api.json("events", "PutRule", json!({"Name": "slow", "EventPattern": pattern.to_string()}));
    bed.api.json("events", "PutTargets", json!({"Rule": "slow", "Targets": [{"Id": "queue", "Arn": arn}]}));
    let filtered = bed.subscribe("only-slow", &[("FilterPolicy", r#"{"slow": ["true"]}"#)]);
    let stack = bed.simulator.begin_with_services(shop("shop", 90));

    let last = bed.signal(&stack);
    let [slow, _] = &bed.signals_on("shop")[..] else { panic!("{:?}", bed.signals_on("shop")) };
    assert!(slow["state"] == "in_progress" && names_the_crash(&slow["findings"][0]), "{slow}");
    assert!(last["state"] == "failed" && names_the_crash(&last["causes"][0]), "{last}");
    assert_eq!(last["causes"][0]["construct_path"], "Shop/Web0/Service");
    let event: Value = serde_json::from_str(&eventually("the event", || bed.api.drain(&queue).pop())).unwrap();
    assert_eq!((&event["detail"], bed.api.drain(&filtered).len()), (slow, 1));
    let is_slow_mail = |call: &&deploywatch_tests::wire::Call| {
        call.text("TopicArn") == bed.outputs["MailTopic"] && call.text("Subject").starts_with("slow: stack shop in ")
    };
    assert!(bed.simulator.state().calls.iter().find(is_slow_mail).unwrap().mentions("exited with code 78"));

    // The cluster has gone, so only the service still knows.
    assert_eq!(bed.shell.aws("ecs list-clusters --output text").ok(), "");
    assert!(!names_the_crash(&bed.shell.deploywatch("why stack shop --json").json(0)["report"]["causes"][0]));
    let id = last["id"].as_str().unwrap();
    for words in ["stack shop", id, &id[..8], slow["signal_id"].as_str().unwrap()] {
        assert_eq!(bed.client().deploywatch(&format!("why {words} --json")).json(0)["report"], last, "{words}");
    }
    assert!(bed.client().deploywatch("why stack shop").ok().contains("signalled as slow"));
    bed.client().deploywatch("why 0123456789abcdef").exits(5);
    let everything = format!("{:?} {:?}", bed.notifications(), bed.logs());
    assert!(!everything.contains("a secret in the properties"));
}

#[test]
fn with_every_read_behind_a_stack_denied_the_verdict_stands_and_a_warning_names_the_action() {
    let (simulator, shell) = simulated();
    simulator.refuse("AccessDeniedException", |call| call.service == "ecs");
    simulator.refuse("AccessDenied", |call| matches!(call.action.as_str(), "GetHookResult" | "DescribeStackResource"));
    let (bad, good) = (shop("bad", 8), shop("good", 20).failing(0));
    let hooked = Deploy { hooked: true, services: 0, ..shop("hooked", 8) };
    [bad, good, hooked].into_iter().for_each(|stack| _ = simulator.begin_with_services(stack));
    let all = shell.deploywatch("wait stack bad good hooked --json").json(1);
    let ecs = "the stack's AWS::ECS::Service could not be examined: ecs:DescribeServices is denied";
    let hook = "a hook's failed rules are left out: cloudformation:GetHookResult is denied";
    for (report, (state, warning)) in
        all["reports"].as_array().unwrap().iter().zip([("failed", ecs), ("succeeded", ecs), ("failed", hook)])
    {
        assert_eq!((&report["state"], &report["warnings"]), (&json!(state), &json!([warning])));
    }
}

#[test]
fn why_needs_no_service_and_reads_as_pinned() {
    let (simulator, shell) = simulated();
    let first = simulator.record(Deploy { began: at(-900), ..Deploy::of(Kind::Stack, "billing") });
    shell.deploywatch("why stack billing").exits(5);
    simulator.record(Deploy { began: at(0), depth: 1, ..first.then(Verb::Update).lasting(432).failing(1) });
    simulator.record(Deploy { began: at(900), ..first.then(Verb::Update) });
    let screen = shell.deploywatch("why stack billing").ok();
    // These lines hold ages, which grow.
    golden("why.txt", &screen.lines().filter(|line| !line.contains(" ago")).collect::<Vec<_>>().join("\n"));

    assert_eq!(shell.deploywatch("why stack nothing --json").json(5)["report"], Value::Null);
    shell.deploywatch("why billing").exits(2);
    simulator.refuse("AccessDenied", |call| call.service == "cloudformation");
    shell.deploywatch("why stack billing").exits(7);
}

#[test]
fn why_finds_a_failure_from_before_the_install_and_one_that_aws_has_replaced() {
    let bed = Bed::shared();
    let old = Deploy { began: ago(40 * 86_400), ..Deploy::of(Kind::Stack, "before-install").silent() };
    let old = bed.simulator.record(old);
    let failure = bed.simulator.record(Deploy { began: ago(30 * 86_400), ..old.then(Verb::Update).failing(1) });
    bed.simulator.record(Deploy { began: ago(20 * 86_400), ..old.then(Verb::Update) });
    let began =
        |words: &str| bed.client().deploywatch(&format!("why {words} --json")).json(0)["report"]["started_at"].take();
    assert_eq!(began("stack before-install"), json!(failure.began));

    let failure = bed.simulator.begin(Deploy::of(Kind::Pack, "replaced").failing(1));
    bed.signal(&failure);
    bed.signal(&bed.simulator.begin(failure.then(Verb::Update)));
    assert_eq!(began("pack replaced"), json!(failure.began));
    bed.shell.deploywatch("why pack replaced").exits(5);
}

#[test]
fn failed_lists_every_account_although_the_report_was_cut() {
    let (simulator, shell) = simulated();
    let pairs = ["eu-west-1", "us-east-1"].map(|region| (UNIT.into(), region.into())).into();
    let set = Deploy { size: 1600, pairs, reason: "bucket-{n} exists".into(), ..Deploy::of(Kind::StackSet, "wide") };
    ended(&simulator, set.failing(1500));
    assert!(shell.deploywatch("status stack-set wide --json").json(3)["omitted"]["causes"].as_u64() > Some(0));
    let row = |index: u32| format!("{},{}\n", account(index), ["eu-west-1", "us-east-1"][index as usize % 2]);
    let rows: String = (100..1600).map(row).collect();
    assert_eq!(shell.deploywatch("wait stack-set wide --failed csv").exits(3), format!("account,region\n{rows}"));
    assert_eq!(shell.deploywatch("why stack-set wide --failed accounts").ok().lines().count(), 1500);

    ended(&simulator, Deploy::of(Kind::OrgPack, "cis").failing(2));
    let wanted = format!("{}\n{}\n", account(1), account(2));
    assert_eq!(shell.deploywatch("status org-pack cis --failed accounts").exits(3), wanted);
    assert_eq!(shell.deploywatch("run org-pack cis --grace 1s --failed accounts -- echo noise").exits(3), wanted);
    shell.deploywatch("status org-pack cis --failed csv --json").exits(2);
    // No list must not look like an empty one.
    simulator.refuse("AccessDenied", |call| call.service == "config");
    assert_eq!(shell.deploywatch("status org-pack cis --failed csv").exits(7), "");
}

#[test]
fn the_real_aws_cli_sends_the_retry_command_for_only_the_failed_accounts() {
    let (simulator, shell) = simulated();
    let set = ended(&simulator, Deploy { size: 6, ..Deploy::of(Kind::StackSet, "network").failing(2) });
    let report = shell.deploywatch("status stack-set network --json").json(3);
    let [retry] = &report["commands"].as_array().unwrap()[..] else { panic!("{report}") };
    shell.aws(retry["command"].as_str().unwrap().strip_prefix("aws ").unwrap());
    let sent = simulator.state().calls.last().unwrap().input.clone();
    let wanted = json!({"Action": "CreateStackInstances", "StackSetName": set.set_id(), "Regions.member.1": "us-east-1",
        "DeploymentTargets.OrganizationalUnitIds.member.1": UNIT, "DeploymentTargets.AccountFilterType": "INTERSECTION",
        "DeploymentTargets.Accounts.member.1": account(4), "DeploymentTargets.Accounts.member.2": account(5),
        "OperationId": sent["OperationId"], "Version": "2010-05-15"});
    assert_eq!(sent, wanted);
}

#[test]
fn list_shows_what_is_active_and_still_failing_and_follows_changes() {
    let (bed, place) = (Bed::shared(), Place::new(HOME, "eu-south-1").unwrap());
    let past = |age: u64, deploy: Deploy| bed.simulator.record(Deploy { began: ago(age), ..deploy });
    let created = |name: &str| past(100, Deploy::at(&place, Kind::Stack, name));
    let (mended, broken) = (created("glance-mended"), created("glance-broken"));
    past(90, mended.then(Verb::Update).failing(1));
    bed.signal(&past(80, mended.then(Verb::Update)));
    let failure = bed.signal(&past(90, broken.then(Verb::Update).failing(1)));
    let list = |flags: &str| {
        bed.client().deploywatch(&format!("list --region eu-south-1 --json {flags}")).json(0)["deployments"].take()
    };
    let still_failing = list("glance-* --still-failing");
    assert_eq!((still_failing.as_array().unwrap().len(), &still_failing[0]["id"]), (1, &failure["id"]));
    assert_eq!(still_failing[0]["cause"], "Queue: invoices already exists");
    assert_eq!((list("glance-* !*-broken").as_array().unwrap().len(), list("--active")), (3, json!([])));

    // The command never ends by itself, so `timeout` ends it if this test fails.
    let mut following = bed.client().command("timeout", &["300"]);
    following.arg(built("deploywatch")).args(["list", "glance-*", "--active", "--follow", "--json"]);
    let mut following = following.spawn().unwrap();
    let lines = BufReader::new(following.stdout.take().unwrap()).lines();
    let mut rows = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let retry = bed.simulator.begin(broken.then(Verb::Update).lasting(40));
    assert_eq!(rows.next().unwrap()["state"], "in_progress");
    // A retry that is still running has not mended anything yet.
    assert_eq!((list("--still-failing"), &list("--active")[0]["started_at"]), (still_failing, &json!(retry.began)));
    assert!(rows.any(|row| row["state"] == "succeeded"));
    assert_eq!(list("--still-failing"), json!([]));
    // It ends at its first write after the pipe has closed.
    drop(rows);
    bed.simulator.begin(mended.then(Verb::Update).lasting(40));
    assert!(following.wait().unwrap().success());
}
