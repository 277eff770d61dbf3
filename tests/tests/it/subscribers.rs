//! The documented rule and subscription.

use deploywatch_core::Kind;
use deploywatch_tests::bed::{Bed, eventually};
use deploywatch_tests::world::{Deploy, HOME};
use serde_json::Value;

#[test]
fn each_receives_just_what_it_asks_for() {
    let bed = Bed::shared();
    let (queue, arn) = bed.api.create_queue("chosen");
    bed.install(
        HOME,
        "subscriptions",
        "examples/subscriptions.yaml",
        &[("SignalTopic", &bed.outputs["SignalTopic"]), ("Queue", &arn)],
    );
    let deploys = [
        Deploy::of(Kind::Pack, "prod-bad").failing(1),
        Deploy { names: vec!["www.example.org".into()], ..Deploy::of(Kind::Certificate, "chosen").lasting(15) },
        Deploy::of(Kind::Pack, "prod-good"),
        Deploy::of(Kind::Pack, "test-bad").failing(1),
        Deploy::of(Kind::Stack, "prod-stack").failing(1),
        Deploy::of(Kind::Certificate, "other").lasting(15),
    ];
    let deploys = deploys.map(|deploy| bed.simulator.begin(deploy));
    let signals = deploys.each_ref().map(|deploy| bed.signal(deploy));

    let mut received: Vec<Value> = Vec::new();
    eventually("two messages", || {
        received.extend(bed.api.drain(&queue).iter().map(|body| serde_json::from_str::<Value>(body).unwrap()));
        (received.len() >= 2).then_some(())
    });
    received.sort_by_key(|message| message.get("detail").is_some());
    let [notification, event] = received.as_slice() else { panic!("{received:#?}") };
    assert_eq!(serde_json::from_str::<Value>(notification["Message"].as_str().unwrap()).unwrap(), signals[0]);
    assert_eq!(event["detail"], bed.signals_on(&deploys[1].resource.name)[0]);
}

#[test]
fn mail_gets_text_and_the_rest_the_report() {
    let bed = Bed::shared();
    let deploy = bed.simulator.begin(Deploy::of(Kind::Pack, &"m".repeat(200)).failing(1));
    bed.signal(&deploy);
    let publish = bed
        .simulator
        .state()
        .calls
        .iter()
        .find(|call| call.action == "Publish" && call.mentions(&deploy.resource.name))
        .unwrap()
        .clone();
    let mail = serde_json::from_str::<Value>(publish.text("Message")).unwrap()["email"].take();
    assert!(
        mail.as_str().unwrap().contains(&format!("\nWhy\n  {}\n    {}\n", deploy.resource.name, deploy.reason)),
        "{mail}"
    );
    assert!(publish.text("Subject").len() < 100 && publish.text("Subject").starts_with("failed: pack mmm"));
}
