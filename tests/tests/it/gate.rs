//! The gate, called as each tool calls it.

use crate::common::*;

pub const GATE: &str = "deploywatch-gate";

/// Records an old success, which no gate may accept as its answer.
pub fn old_success(bed: &Bed, kind: Kind, name: &str) -> Deploy {
    bed.simulator.record(Deploy { began: ago(60), ..Deploy::of(kind, name).silent() })
}

/// An old success, and then an update of which so many parts fail.
pub fn update(bed: &Bed, kind: Kind, name: &str, delay: u64, failures: u32) -> Deploy {
    let earlier = old_success(bed, kind, name);
    bed.simulator
        .record(Deploy { began: now() + Duration::from_secs(delay), ..earlier.then(Verb::Update).failing(failures) })
}

#[test]
fn a_state_machine_waits_and_then_goes_on_or_fails_with_the_cause() {
    let bed = Bed::shared();
    let machine = &bed.install(
        HOME,
        "machine",
        "examples/step-functions.yaml",
        &[("GateArn", &bed.outputs["GateArn"])],
    )["StateMachine"];
    let start = |pack: &str| {
        let input = json!({"stateMachineArn": machine, "input": json!({"pack": pack}).to_string()});
        bed.api.json("states", "StartExecution", input)["executionArn"].take()
    };
    let good = (start("task-good"), update(bed, Kind::OrgPack, "task-good", 1, 0));
    let bad = (start("task-bad"), update(bed, Kind::OrgPack, "task-bad", 1, 1));
    let absent = start("task-absent");
    let end = |arn: &Value| {
        let ended = |execution: &Value| execution["status"] != "RUNNING";
        eventually("an execution", || {
            Some(bed.api.json("states", "DescribeExecution", json!({"executionArn": arn}))).filter(ended)
        })
    };
    let report = |text: &Value| serde_json::from_str::<Value>(text.as_str().unwrap()).unwrap();
    assert_eq!(report(&end(&good.0)["output"])["settled_at"], json!(good.1.ended()));
    let failed = end(&bad.0);
    assert_eq!(failed["error"], "Deploywatch.PartiallyFailed");
    assert_eq!(report(&failed["cause"])["causes"][0]["message"], bad.1.reason);
    assert_eq!(end(&absent)["error"], "Deploywatch.NotFound");
}

#[test]
fn a_stack_waits_for_its_custom_resource_and_then_goes_on_or_fails_with_the_cause() {
    let bed = Bed::shared();
    let create = |name: &str, limit: &str| {
        let parameters = [("GateArn", bed.outputs["GateArn"].as_str()), ("StackSetName", name), ("Limit", limit)];
        bed.create_stack(HOME, name, "examples/custom-resource.yaml", &parameters)
    };
    let wait =
        |id: &str, flags: &str, code: i32| bed.shell.deploywatch(&format!("wait {id} --json {flags}")).json(code);
    let good = (create("gated-good", "3600"), update(bed, Kind::StackSet, "gated-good", 1, 0));
    let bad = (create("gated-bad", "3600"), update(bed, Kind::StackSet, "gated-bad", 1, 1));
    bed.simulator.begin(Deploy::of(Kind::StackSet, "gated-endless").lasting(86_400).silent());
    let endless = create("gated-endless", "40");

    assert_eq!(wait(&good.0, "", 0)["outputs"]["Summary"], "3 of 3 instances succeeded");
    assert!(wait(&bad.0, "", 1)["causes"][0]["message"].as_str().unwrap().contains("VPC limit reached"));
    assert!(wait(&endless, "", 1)["causes"][0]["message"].as_str().unwrap().contains("the time ran out"));
    bed.api.query("cloudformation", "DeleteStack", &[("StackName", &good.0)]);
    wait(&good.0, "--for delete", 0);
}

#[test]
fn a_response_goes_to_no_host_but_cloudformations() {
    let other = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    other.set_nonblocking(true).unwrap();
    let url = format!("http://{}/signed", other.local_addr().unwrap());
    let refusal = Bed::shared().api.invoke(GATE, &json!({"RequestType": "Delete", "ResponseURL": url}));
    assert!(refusal["errorMessage"].as_str().unwrap().contains("not one of CloudFormation's own"), "{refusal}");
    assert!(other.accept().is_err());
}

#[test]
fn a_plain_invoke_needs_a_selector_and_can_be_resumed() {
    let bed = Bed::shared();
    let deploy = update(bed, Kind::Pack, "invoked", 2, 1);
    let refusal = bed.api.invoke(GATE, &json!({"kind": "pack", "target": "invoked"}));
    assert!(refusal["errorMessage"].as_str().unwrap().contains("needs a selector"), "{refusal}");
    let first =
        bed.api.invoke(GATE, &json!({"kind": "pack", "target": "invoked", "since": deploy.began, "patience": "0s"}));
    assert_eq!((&first["done"], &first["success"]), (&json!(false), &json!(false)));
    let last = bed.api.invoke(GATE, &json!({"waiter": first["waiter"]}));
    assert_eq!((&last["exit"], &last["report"]["state"]), (&json!(1), &json!("failed")));
}
