//! The mail and chat topics, the attributes that subscribers filter on, and `signal test`.

use deploywatch_aws::Notification;
use deploywatch_core::{Operation, Report, State};
use deploywatch_tests::wire::Call;

use crate::common::*;

/// The messages about `name` that were published to the topic of this output.
fn published(bed: &Bed, output: &str, name: &str) -> Vec<Call> {
    let is_it = |call: &&Call| call.text("TopicArn") == bed.outputs[output] && call.mentions(name);
    bed.simulator.state().calls.iter().filter(is_it).cloned().collect()
}

#[test]
fn people_get_the_chosen_states_and_a_marked_sample() {
    let bed = Bed::start("MessageStates=partially_failed,action_required");
    let filter = |name: &str, policy: Value| {
        bed.subscribe(name, &[("FilterPolicy", &policy.to_string()), ("RawMessageDelivery", "true")])
    };
    let (by_label, by_account) =
        (filter("team", json!({"labels": ["team=pay"]})), filter("account", json!({"failed_accounts": [account(2)]})));
    let by_operation = filter("operation", json!({"operation": ["delete"], "state": ["succeeded"]}));
    let good = bed.simulator.begin(Deploy::of(Kind::Stack, "quiet"));
    let bad = bed.simulator.begin(Deploy::of(Kind::StackSet, "loud").failing(1));
    let signal = (bed.signal(&good), bed.signal(&bad)).1;
    bed.signal(&bed.simulator.begin(good.then(deploywatch_core::Verb::Delete)));
    let deletes =
        eventually("the delete's signal", || Some(bed.api.drain(&by_operation)).filter(|all| !all.is_empty()));
    assert!(deletes.iter().all(|signal| signal.contains(r#""operation":"delete""#)), "{deletes:?}");

    let chat = eventually("the chat message", || published(&bed, "ChatTopic", "loud").pop());
    let chat: Value = serde_json::from_str(chat.text("Message")).unwrap();
    assert_eq!(
        (&chat["version"], &chat["source"], &chat["id"]),
        (&json!("1.0"), &json!("custom"), &signal["signal_id"])
    );
    let title = chat["content"]["title"].as_str().unwrap();
    assert!(
        title.starts_with("❌ partially failed: stack-set loud in 000000000000: ")
            && title.ends_with("VPC limit reached")
    );
    assert!(chat["content"]["description"].as_str().unwrap().ends_with(signal["console_url"].as_str().unwrap()));

    let sample = bed.client().deploywatch("signal test --label team=pay --json").json(0);
    assert!(
        sample["test"] == true
            && sample["state"] == "failed"
            && bed.signals_on("deploywatch-signal-test") == [sample.clone()]
    );
    for topic in ["MailTopic", "ChatTopic"] {
        let message = published(&bed, topic, "deploywatch-signal-test").pop().unwrap();
        assert!(
            message.text("Subject").starts_with("[TEST] ") && message.text("Message").contains("nothing was deployed")
        );
        assert!(published(&bed, topic, "quiet").is_empty() && !published(&bed, topic, "loud").is_empty());
    }
    let received = |queue: &str| -> Vec<Value> {
        let mut all: Vec<Value> = bed.api.drain(queue).iter().map(|body| serde_json::from_str(body).unwrap()).collect();
        all.dedup();
        all
    };
    assert_eq!((received(&by_label), received(&by_account)), (vec![sample], vec![signal]));

    bed.simulator.refuse("AuthorizationError", |call| call.text("TopicArn").ends_with("-chat"));
    let refused = bed.client().deploywatch("signal test");
    assert!(refused.code == 7 && refused.stderr.contains("notify to the topic is broken"), "{refused:?}");
}

#[test]
fn the_largest_signal_fits_sns_with_its_attributes() {
    let mut operation = Operation { state: State::PartiallyFailed, ..Operation::default() };
    operation.failed_accounts = (0..10_000).map(|index| (account(index), 1)).collect();
    operation.details.warnings =
        (0..99).map(|number| format!("{number}{}", "##x".repeat(550))).map(deploywatch_core::Warning::Stored).collect();
    let mut report = Report::of(&Deploy::of(Kind::OrgPack, "cis").resource, &operation, Time::EPOCH);
    report.labels = (0..20).map(|number| (format!("{number:064}"), "\"".repeat(256))).collect();
    assert_eq!((report.details.failed_accounts.len(), report.details.omitted["failed_accounts"]), (1000, 9000));
    let attributes = json!([report.labels, report.details.failed_accounts]).to_string().len() + 1000;
    assert!(
        attributes + 233_000 <= 262_144 && Notification::of(&report, &Default::default()).report.len() <= 233_000,
        "{attributes}"
    );
}
