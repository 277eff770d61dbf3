//! The metrics that the alarms watch, under the faults that each is for.

use deploywatch_tests::bed::{SERVICE, web_server};

use crate::common::*;
use crate::gate::GATE;

/// Fires the scheduled rule until a metric has had a value above zero.
fn await_metric(bed: &Bed, name: &str) {
    eventually(name, || {
        bed.tick();
        std::thread::sleep(std::time::Duration::from_secs(1));
        bed.metric(name).into_iter().find(|value| *value > 0)
    });
}

#[test]
fn each_lasting_fault_shows_in_its_metric() {
    let expired = web_server(|_, _| (403, Vec::new()));
    let bed = Bed::start(&format!("ExtraResponseOrigin={expired}"));
    bed.tick();
    assert_eq!(eventually("a gauge", || bed.metric("OldestUndeliveredSeconds").pop()), 0);
    assert_eq!(bed.metric("GivenUpDeliveries").pop(), Some(0));

    // A response URL that has expired is not retried for a day, and does not make `doctor` fail.
    let stack = bed.simulator.begin(Deploy::of(Kind::Stack, "impatient").lasting(600).silent());
    bed.api.invoke(GATE, &json!({"RequestType": "Create", "ResponseURL": format!("{expired}/signed"), "RequestId": "one",
        "StackId": stack.stack_id(0), "ResourceProperties": {"kind": "pack", "target": "absent", "ServiceTimeout": "2"}}));
    await_metric(&bed, "Discarded");
    bed.client().deploywatch("doctor").exits(0);

    bed.simulator.refuse("AuthorizationError", |call| call.action == "Publish");
    bed.simulator.refuse("AccessDeniedException", |call| call.mentions("unreadable"));
    bed.simulator.refuse("ThrottlingException", |call| call.action == "ListCertificates");
    bed.simulator.begin(Deploy::of(Kind::Pack, "undelivered").lasting(1));
    bed.simulator.begin(Deploy::of(Kind::Pack, "unreadable").lasting(1));
    for metric in ["OldestUndeliveredSeconds", "FailedListings", "FailedLooks"] {
        await_metric(&bed, metric);
    }

    // These items are what a later version leaves behind after a rollback.
    let later = json!({"kind": "time-machine"}).to_string();
    for (sort, lane) in [("schedule", "look#0"), ("deployment#1", "deployment#0")] {
        bed.api.json(
            "dynamodb",
            "PutItem",
            json!({"TableName": SERVICE, "Item": {"pk": {"S": "later"}, "sk": {"S": sort},
            "lane": {"S": lane}, "moment": {"N": "1"}, "brief": {"S": later}, "body": {"S": later},
            "version": {"N": "1"}, "format": {"N": "1"}, "expires": {"N": "99999999999"}}}),
        );
    }
    await_metric(&bed, "UnreadableSchedules");
    let listed = bed.client().deploywatch("list --json");
    assert!(listed.json(0)["unreadable"] == 1 && listed.stderr.contains("1 deployment that this version cannot read"));
}
