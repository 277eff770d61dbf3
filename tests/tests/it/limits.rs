//! The largest deployments that AWS allows, at their worst. The emulator enforces few of these limits.

use deploywatch_callback::{Outcome, Reply, Response};
use deploywatch_core::Exit;
use deploywatch_core::waiter::{Ask, Registration};
use deploywatch_engine::Clock;
use deploywatch_simulation::chaos::{Faults, Service, runtime};
use deploywatch_simulation::stage::at;

use crate::common::*;

fn fits(kind: Kind, size: u32) {
    // These characters grow the most when they are escaped, and escaped again.
    let reason = format!("{{n}} {}", "\"\\\u{1}é".repeat(400));
    let service = runtime().block_on(async {
        let service = Service::start(Faults::default(), fastrand::Rng::with_seed(0));
        service.world.write().unwrap().organization = size;
        let deploy = service.begin(Deploy {
            size,
            reason,
            began: at(1),
            stuck: true,
            ..Deploy::of(kind, &"n".repeat(128)).lasting(20).failing(size)
        });
        service.wait(Registration { id: "waiter".into(), ask: Ask::new(deploy.resource) }, at(30), true);
        while service.trace().answers.is_empty() || service.trace().bus.is_empty() {
            tokio::time::sleep(Duration::from_secs(1)).await;
            assert!(service.clock.now() < at(300), "there is no verdict");
        }
        service
    });
    for item in service.store.items().values() {
        assert!(item.body.len() + 3000 < 400 * 1024, "{:?} takes {}", item.key, item.body.len());
    }
    let trace = service.trace();
    let is_whole = |json: &str| {
        let report: Value = serde_json::from_str(json).unwrap();
        let shown = report["causes"].as_array().unwrap().len() as u64;
        assert_eq!((&report["state"], &report["targets"]["failed"]), (&"failed".into(), &size.into()));
        assert!(shown > 0 && shown + report["omitted"]["causes"].as_u64().unwrap() == u64::from(size));
    };

    let event = trace.bus[0].to_json();
    is_whole(&event);
    assert!(event.len() + 1000 < 256 * 1024);
    let deploywatch_aws::Notification { subject, report: message, .. } =
        deploywatch_aws::Notification::of(&trace.topic[0].1, &Default::default());
    is_whole(&message);
    assert!(subject.len() < 100 && message.len() + 1000 < 262_144, "{}", message.len());

    let mut answer = trace.answers["waiter"][0].1.clone();
    let Outcome::Failure { cause, .. } = Outcome::of(&answer) else { panic!("it passed") };
    is_whole(&cause);
    assert!(cause.len() <= 32_768);
    let long = |length: usize| "x".repeat(length);
    let reply = Reply {
        url: String::new(),
        stack_id: long(250),
        request_id: long(36),
        logical_id: long(255),
        physical_id: long(1024),
    };
    let body = reply.body(&Response::of(&answer));
    assert!(body.len() <= 4096 && body.contains("FAILED") && body.contains("400000000000"));
    answer.exit = Exit::Success;
    answer.report.details.outputs = (0..200).map(|number| (number.to_string(), long(100))).collect();
    assert!(reply.body(&Response::of(&answer)).len() <= 4096);
}

#[test]
fn an_organization_of_ten_thousand_failing_accounts() {
    fits(Kind::OrgPack, 10_000);
}

#[test]
fn a_stack_set_of_a_hundred_thousand_failing_instances() {
    fits(Kind::StackSet, 100_000);
}
