//! `selftest`, on ministack without the simulator.

use std::io::{BufRead, BufReader};

use deploywatch_tests::bed::{Api, zips};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::common::*;

fn deployed() -> (Server, Shell) {
    let (server, shell) = Server::plain_ministack();
    shell.deploywatch(&format!("service deploy --yes --zips {}", zips().display())).ok();
    (server, shell)
}

#[track_caller]
pub fn assert_nothing_is_left(shell: &Shell) {
    let listings = [
        "cloudformation describe-stacks",
        "s3api list-buckets",
        "sqs list-queues",
        "sns list-subscriptions",
        "cloudcontrol list-resources --type-name AWS::Logs::LogGroup",
    ];
    for listing in listings {
        let listed = shell.aws(listing).ok();
        assert!(!listed.contains("selftest"), "{listed}");
    }
}

/// The name and detail of each check that failed.
fn failures(ran: &Ran) -> Vec<String> {
    let checks = ran.json(1)["checks"].as_array().unwrap().clone();
    let failed = checks.iter().filter(|check| check["status"] == "failed");
    failed.map(|check| format!("{}: {}", check["name"].as_str().unwrap(), check["detail"].as_str().unwrap())).collect()
}

#[test]
fn it_names_the_inboxs_trigger_and_the_topic_when_they_are_broken() {
    let (server, shell) = deployed();
    let mappings = shell.aws("lambda list-event-source-mappings --function-name deploywatch-ingest").json(0);
    let id = mappings["EventSourceMappings"][0]["UUID"].as_str().unwrap();
    shell.aws(&format!("lambda update-event-source-mapping --uuid {id} --no-enabled")).ok();
    let off = "the trigger of the function deploywatch-ingest is disabled";
    let broken = format!("service: the link from the inbox to ingest is broken: {off}");
    assert_eq!(failures(&shell.deploywatch("selftest --yes --json")), [broken]);
    assert_eq!(shell.deploywatch("service status --json").json(1)["problems"], json!([off]));
    shell.aws(&format!("lambda update-event-source-mapping --uuid {id} --enabled")).ok();

    let role = shell.aws("lambda get-function-configuration --function-name deploywatch-notify").json(0)["Role"].take();
    let role = role.as_str().unwrap().rsplit('/').next().unwrap();
    let deny = json!({"Statement": [{"Effect": "Deny", "Action": "sns:Publish", "Resource": "*"}]}).to_string();
    let policy = [("RoleName", role), ("PolicyName", "deny"), ("PolicyDocument", &deny)];
    Api::new(&server.url, HOME).query("iam", "PutRolePolicy", &policy);
    let failed = failures(&shell.deploywatch("selftest --yes --json"));
    let names_it =
        |line: &String| line.contains(", signal: the link from notify to the topic is broken: sns:Publish failed");
    assert!(failed.len() == 3 && failed.iter().all(names_it), "{failed:#?}");
    assert_nothing_is_left(&shell);
}

/// Runs a test, and sends it `signal` once it has made its resources.
fn ended_by(shell: &Shell, signal: Signal) -> Ran {
    let mut child = shell.cli("selftest --yes --json").spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    lines.find(|line| line.as_ref().unwrap().starts_with("Waiting for the verdicts")).unwrap().unwrap();
    kill(Pid::from_raw(child.id() as i32), signal).unwrap();
    child.wait_with_output().unwrap().into()
}

#[test]
fn what_a_killed_test_leaves_is_named_and_removed() {
    let (_server, shell) = deployed();
    ended_by(&shell, Signal::SIGKILL);
    let named = "the resources named deploywatch-selftest-";
    assert!(shell.deploywatch("doctor --json").stdout.contains(named));
    assert!(shell.deploywatch("selftest").stderr.contains(&format!("It also removes {named}")));

    // With the stream's trigger off, the sweep still delivers the signals, and the test must fail all the same.
    let mappings = shell.aws("lambda list-event-source-mappings --function-name deploywatch-notify").json(0);
    let id = mappings["EventSourceMappings"][0]["UUID"].as_str().unwrap();
    shell.aws(&format!("lambda update-event-source-mapping --uuid {id} --no-enabled")).ok();
    let unasked = shell.deploywatch("selftest --yes --json");
    assert_eq!(failures(&unasked), ["triggers: the trigger of the function deploywatch-notify is disabled"]);
    assert!(unasked.stderr.contains(&format!("It keeps {named}")), "{unasked:?}");

    assert!(shell.deploywatch("service destroy --yes").ok().contains("what was left of deploywatch-selftest-"));
    // On AWS a log group's identifier is its name. The emulator makes one up, which only the killed test knew.
    let groups = "--type-name AWS::Logs::LogGroup";
    let id = shell
        .aws(&format!("cloudcontrol list-resources {groups} --query ResourceDescriptions[0].Identifier --output text"))
        .ok();
    shell.aws(&format!("cloudcontrol delete-resource {groups} --identifier {id}")).ok();
    assert_nothing_is_left(&shell);
}

#[test]
fn an_interrupt_leaves_nothing_behind() {
    let (_server, shell) = deployed();
    shell.deploywatch("selftest").exits(2);
    let result = ended_by(&shell, Signal::SIGINT).json(130);
    let details: Value = result["checks"].as_array().unwrap().iter().map(|check| check["detail"].clone()).collect();
    assert_eq!(
        (details, &result["healthy"]),
        (json!(["the test was interrupted", "everything is removed"]), &json!(false))
    );
    assert_nothing_is_left(&shell);
}

#[test]
fn without_a_service_it_passes_only_if_told_to_leave_the_service_out() {
    let (_server, shell) = Server::plain_ministack();
    let refused = shell.deploywatch("selftest --yes");
    assert!(refused.code == 2 && refused.stderr.contains("give --no-service"), "{refused:?}");
    assert_eq!(shell.deploywatch("selftest --yes --no-service --json").json(0)["checks"].as_array().unwrap().len(), 4);
}
