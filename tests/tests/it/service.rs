//! The deployed service's plumbing.

use deploywatch_tests::bed::sleep_until;
use deploywatch_tests::world::{envelope, events, home};

use crate::common::*;

#[test]
fn a_malformed_message_is_buried_and_holds_up_no_other() {
    let bed = Bed::shared();
    let deploy = bed.simulator.begin(Deploy::of(Kind::Pack, "beside-garbage").silent());
    let (_, put) = events(&Deploy { silent: false, ..deploy.clone() }).remove(0);
    let unrelated = envelope(&home(), now(), "aws.ec2", "EC2 Instance State-change Notification", &[], &json!({}));
    let bodies = ["{\"garbage\": 1}".to_owned(), unrelated.to_string(), put.to_string()];
    let entries: Value =
        bodies.iter().zip(0..).map(|(body, id)| json!({"Id": format!("m{id}"), "MessageBody": body})).collect();
    bed.api.json("sqs", "SendMessageBatch", json!({"QueueUrl": bed.queue("inbox"), "Entries": entries}));
    assert_eq!(bed.signal(&deploy)["state"], "succeeded");
    let buried =
        eventually("a dead letter", || Some(bed.api.drain(&bed.queue("inbox-dead"))).filter(|dead| !dead.is_empty()));
    assert_eq!(buried, bodies[..1]);
}

#[test]
fn a_refused_call_opens_nothing_and_an_event_forges_nothing() {
    let bed = Bed::shared();
    let refused = bed.simulator.begin(Deploy::of(Kind::Pack, "refused").silent());
    let (_, mut put) = events(&Deploy { silent: false, ..refused }).remove(0);
    put["detail"]["errorCode"] = json!("ResourceInUseException");
    bed.emit("default", &put);
    let imaginary = Deploy { began: now(), ..Deploy::of(Kind::StackSet, "imaginary") };
    events(&imaginary).iter().for_each(|(_, event)| bed.emit("default", event));

    bed.signal(&bed.simulator.begin(Deploy::of(Kind::Pack, "after-refused")));
    assert!(!bed.simulator.state().calls.iter().any(|call| call.mentions("\"refused\"")));
    assert!(bed.simulator.state().calls.iter().any(|call| call.mentions("imaginary")));
    assert_eq!(bed.signals_on("imaginary"), [Value::Null; 0]);
}

#[test]
fn the_stack_behind_a_pack_announces_the_pack_and_explains_its_failure() {
    let bed = Bed::shared();
    let pack = bed.simulator.begin(Deploy { depth: 1, ..Deploy::of(Kind::Pack, "backed").failing(1).silent() });
    for (at, event) in events(&Deploy { silent: false, ..pack.clone() }) {
        sleep_until(at);
        if event["source"] == "aws.cloudformation" {
            bed.emit("default", &event);
        }
    }
    assert_eq!(
        bed.signal(&pack)["causes"][0]["where"],
        format!("awsconfigconforms-backed-conformance-pack-{}/Queue", pack.serial)
    );
    assert!(bed.signals().iter().all(|signal| !signal["target"].as_str().unwrap().starts_with("awsconfig")));
}

#[test]
fn a_nested_stack_raises_no_signal_of_its_own() {
    let bed = Bed::shared();
    let stack = bed.simulator.begin(Deploy { depth: 2, ..Deploy::of(Kind::Stack, "nesting").lasting(8).failing(1) });
    assert_eq!(bed.signal(&stack)["causes"][0]["where"], "Inner/Inner/Queue");
    assert!(
        bed.simulator.state().calls.iter().any(|call| call.text("StackName") == "nesting-Inner1"),
        "its events were not heard"
    );
    assert!(bed.signals().iter().all(|signal| !signal["target"].as_str().unwrap().starts_with("nesting-")));
}

#[test]
fn a_stack_notification_announces_its_stack() {
    let bed = Bed::shared();
    let stack = bed.simulator.begin(Deploy::of(Kind::Stack, "notifying").silent());
    let (id, at) = (stack.stack_id(0), stack.began);
    let message = format!(
        "StackId='{id}'\nTimestamp='{at}'\nLogicalResourceId='notifying'\nPhysicalResourceId='{id}'\n\
         ResourceProperties='{{\n\"a\": \"it's\"\n}}\n'\nResourceStatus='CREATE_IN_PROGRESS'\nResourceStatusReason='User Initiated'\n"
    );
    bed.api.query("sns", "Publish", &[("TopicArn", &bed.outputs["StackNotificationTopic"]), ("Message", &message)]);
    assert_eq!(bed.signal(&stack)["output_keys"], json!(["Release"]));
}

#[test]
fn two_operations_between_two_looks_are_two_signals() {
    let bed = Bed::shared();
    for kind in [Kind::Stack, Kind::StackSet] {
        let ago = |seconds| now() - std::time::Duration::from_secs(seconds);
        let first = bed.simulator.record(Deploy { began: ago(20), ..Deploy::of(kind, "backlog").silent() });
        let second = bed.simulator.record(Deploy { began: ago(10), ..first.then(Verb::Update).failing(3) });
        bed.emit("default", &events(&Deploy { silent: false, ..first.clone() })[0].1);
        assert_eq!(bed.signal(&first)["state"], "succeeded");
        assert_eq!(bed.signal(&second)["state"], "failed");
    }
}

#[test]
fn watch_registers_and_the_signal_follows() {
    let bed = Bed::shared();
    let pack = bed.simulator.begin(Deploy::of(Kind::OrgPack, "watched").lasting(5).failing(1).silent());
    bed.simulator.begin(Deploy::of(Kind::OrgPack, "watched-long").lasting(60).silent());
    assert!(bed.client().deploywatch("watch org-pack watched watched-long").ok().ends_with("Watching 2 targets\n"));
    assert!(bed.client().deploywatch("list --state running --kind org-pack").ok().contains("watched-long"));
    assert_eq!(bed.signal(&pack)["state"], "partially_failed");
    assert_eq!(
        bed.client().deploywatch("status org-pack watched --json").json(3)["signal_id"],
        bed.signal(&pack)["signal_id"]
    );
}

#[test]
fn a_service_that_is_not_there_cannot_observe() {
    let report = Bed::shared().shell.deploywatch("wait pack any --service elsewhere --json").json(7);
    assert!(report["error"].as_str().unwrap().contains("there is no service elsewhere"), "{report}");
}

#[test]
fn watch_signals_once_what_status_had_recorded_without_a_signal() {
    let bed = Bed::shared();
    for kind in [Kind::Stack, Kind::Pack, Kind::StackSet] {
        let name = format!("long-ago-{kind}");
        let old = bed.simulator.record(Deploy { began: crate::common::ago(7200), ..Deploy::of(kind, &name).silent() });
        bed.client().deploywatch(&format!("status {kind} {name}")).exits(0);
        let stored = || {
            let query = json!({"TableName": "deploywatch", "KeyConditionExpression": "pk = :pk AND begins_with(sk, :sk)",
                "ExpressionAttributeValues": {":pk": {"S": old.resource.to_string()}, ":sk": {"S": "signal#"}}});
            bed.api.json("dynamodb", "Query", query)["Count"].take()
        };
        assert_eq!(stored(), 0);
        for _ in 0..2 {
            bed.client().deploywatch(&format!("watch {kind} {name}")).exits(0);
        }
        assert_eq!((&bed.signal(&old)["state"], stored()), (&json!("succeeded"), json!(1)));
    }
}

#[test]
fn an_id_that_aws_refuses_ends_only_its_own_waiter() {
    let bed = Bed::shared();
    bed.simulator.refuse("ValidationError", |call| ["odd-id", "a_b"].contains(&call.text("OperationId")));
    let set = bed.simulator.begin(Deploy::of(Kind::StackSet, "crowded").lasting(20).silent());
    bed.client().deploywatch("wait stack-set crowded --operation a_b").exits(2);
    for (_, event) in events(&Deploy { silent: false, ..set.clone() }).into_iter().take(2) {
        bed.post("inbox", &event.to_string().replace(&format!("\"{}\"", set.operation_id()), "\"a_b\""));
    }
    let odd = bed.client().cli("wait stack-set crowded --operation odd-id --grace 15s").spawn().unwrap();
    bed.client().deploywatch("wait stack-set crowded").exits(0);
    assert_eq!(odd.wait_with_output().unwrap().status.code(), Some(5));
    let asked = |id: &str| bed.simulator.state().calls.iter().any(|call| call.text("OperationId") == id);
    assert_eq!((asked("odd-id"), asked("a_b")), (true, false));
}
