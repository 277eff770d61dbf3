//! The documented rule and subscription.

use deploywatch_tests::wire::Call;

use crate::common::*;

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
    let signal = bed.signal(&deploy);
    let published = |output: &str| {
        eventually(output, || {
            let is_it =
                |call: &&Call| call.text("TopicArn") == bed.outputs[output] && call.mentions(&deploy.resource.name);
            bed.simulator.state().calls.iter().find(is_it).cloned()
        })
    };
    let (report, mail) = (published("SignalTopic"), published("MailTopic"));
    // SNS drops the attributes of a message that has a structure, and filter policies need them.
    assert!(report.text("MessageStructure").is_empty() && report.mentions("MessageAttributes"));
    assert_eq!(serde_json::from_str::<Value>(report.text("Message")).unwrap(), signal);
    let why = format!("\nWhy\n  {}\n    {}\n", deploy.resource.name, deploy.reason);
    assert!(mail.text("Message").contains(&why), "{mail:?}");
    assert!(mail.text("Subject").len() < 100 && mail.text("Subject").starts_with("failed: pack mmm"));
}
