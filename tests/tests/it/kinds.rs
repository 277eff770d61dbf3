//! What must hold for every kind, through the Lambdas.

use std::sync::{Mutex, PoisonError};

use deploywatch_core::kinds::History;
use deploywatch_tests::bed::sleep_until;

use crate::common::*;

/// Runs one story per kind, side by side.
fn for_every_kind(name: &str, story: impl Fn(&Bed, Deploy) + Sync) {
    // The emulator runs one batch of looks at a time, so the stories of several tests would make every look late.
    static TURN: Mutex<()> = Mutex::new(());
    let (bed, _turn) = (Bed::shared(), TURN.lock().unwrap_or_else(PoisonError::into_inner));
    std::thread::scope(|scope| {
        for kind in Kind::ALL {
            let story = &story;
            scope.spawn(move || story(bed, Deploy::of(kind, name)));
        }
    });
}

fn wait(deploy: &Deploy, flags: &str) -> String {
    format!("wait {} {} --json {flags}", deploy.resource.kind, deploy.resource.name)
}

fn exit(deploy: &Deploy) -> i32 {
    deploy.exit().code().into()
}

#[test]
fn an_event_alone_gives_the_signal() {
    for_every_kind("by-event", |bed, deploy| {
        let deploy = bed.simulator.begin(deploy.failing(1));
        let signal = bed.signal(&deploy);
        assert_eq!(signal["state"], json!(deploy.truth()));
        assert!(signal["causes"][0].to_string().contains(&deploy.reason), "{signal}");
        assert!(!signal.to_string().contains("a secret in the properties"), "{signal}");
    });
}

#[test]
fn a_waiter_alone_gets_the_verdict_and_subscribers_the_signal() {
    for_every_kind("by-waiter", |bed, deploy| {
        let deploy = bed.simulator.begin(deploy.silent());
        let report = bed.client().deploywatch(&wait(&deploy, "")).json(0);
        assert_eq!(report["state"], "succeeded");
        assert_eq!(bed.signal(&deploy)["signal_id"], report["signal_id"]);
    });
}

#[test]
fn the_gate_and_the_action_pass_a_success_and_fail_a_failure() {
    for (name, failures) in [("tools-good", 0), ("tools-bad", 3)] {
        for_every_kind(name, |bed, deploy| {
            let deploy = bed.simulator.begin(deploy.failing(failures).silent());
            let question = json!({"kind": deploy.resource.kind, "target": deploy.resource.name, "since": deploy.began});
            let gated = bed.api.invoke(crate::gate::GATE, &question);
            assert_eq!((&gated["exit"], &gated["report"]["state"]), (&json!(exit(&deploy)), &json!(deploy.truth())));
            let step = crate::github::action(&bed.shell, &question);
            assert_eq!((step.ran.code, step.outputs["state"].as_str()), (exit(&deploy), deploy.truth().as_str()));
        });
    }
}

#[test]
fn an_operation_that_ended_before_the_wait_gets_its_verdict_and_shows_no_progress() {
    for_every_kind("ended", |bed, deploy| {
        let began = deploywatch_tests::wire::now() - std::time::Duration::from_secs(600);
        let deploy = bed.simulator.record(Deploy { began, ..deploy.failing(1).silent() });
        let ran = bed.client().deploywatch(&wait(&deploy, ""));
        assert_eq!(ran.json(exit(&deploy))["state"], json!(deploy.truth()));
        let mut unfinished = ran.stderr.lines().filter(|line| line.contains(": in progress"));
        assert!(unfinished.all(|line| line.ends_with("checking that no later operation has begun")), "{}", ran.stderr);
    });
}

#[test]
fn a_second_deployment_of_a_name_gets_its_own_verdict() {
    for_every_kind("twice", |bed, deploy| {
        // A token is never used again.
        if deploy.resource.kind.rules().history == History::Token {
            return;
        }
        let first = bed.simulator.begin(deploy);
        let succeeded = bed.signal(&first);
        sleep_until(first.ended() + std::time::Duration::from_secs(1));
        let verb = if first.resource.kind == Kind::Certificate { Verb::Renew } else { Verb::Update };
        let second = bed.simulator.begin(first.then(verb).failing(1));
        let report = bed.client().deploywatch(&wait(&second, &format!("--since {}", second.began))).json(exit(&second));
        assert_ne!(report["id"], succeeded["id"]);
        deploywatch_tests::bed::eventually("the second signal", || {
            bed.signals().into_iter().find(|signal| signal["signal_id"] == report["signal_id"])
        });
        assert_eq!(bed.signal(&first)["state"], "succeeded");
    });
}

#[test]
fn the_report_is_the_same_in_process_and_through_the_service() {
    for (name, failures) in [("same-good", 0), ("same-bad", 1)] {
        for_every_kind(name, |bed, deploy| {
            let deploy = bed.simulator.begin(Deploy { stuck: true, depth: 2, ..deploy.lasting(6).failing(failures) });
            let line = wait(&deploy, &format!("--since {}", deploy.began));
            let in_process = bed.shell.cli(&line).spawn().unwrap();
            let mut served = bed.client().deploywatch(&line).json(exit(&deploy));
            let mut own = deploywatch_tests::bed::Ran::from(in_process.wait_with_output().unwrap()).json(exit(&deploy));
            // Where AWS gives no time, it is that of the look.
            let untimed = match deploy.resource.kind {
                Kind::Certificate if deploy.fails() => "settled_at",
                Kind::Request => "started_at",
                _ => "",
            };
            for report in [&mut served, &mut own] {
                report.as_object_mut().unwrap().remove(untimed);
            }
            assert_eq!(served, own);
        });
    }
}
