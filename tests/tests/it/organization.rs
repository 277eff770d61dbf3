//! Member accounts, strangers and clients.

use deploywatch_tests::bed::{MEMBER, element};
use deploywatch_tests::world::events;

use crate::common::*;
use crate::run::once_begun;

#[test]
fn a_members_deployments_are_tracked_through_its_role() {
    let bed = Bed::shared();
    let member = Place::new(MEMBER, REGION).unwrap();
    let unreachable = bed.client().deploywatch(&format!("wait pack any --account {MEMBER} --json")).json(7);
    assert!(unreachable["error"].as_str().unwrap().contains("AssumeRole"), "{unreachable}");

    let hub = [("HubAccount", HOME), ("HubRegion", REGION), ("HubRoleArn", &bed.outputs["HubRoleArn"])];
    bed.install(MEMBER, "member", "member.yaml", &hub);
    let signal = bed.signal(&bed.simulator.begin(Deploy::at(&member, Kind::Stack, "members-stack").failing(1)));
    assert_eq!((&signal["account"], &signal["state"]), (&json!(MEMBER), &json!("failed")));

    let listed =
        || bed.simulator.state().calls.iter().any(|call| call.place == member && call.action == "ListResourceRequests");
    bed.heartbeat(MEMBER);
    eventually("a first listing", || listed().then_some(()));
    let unannounced = bed.simulator.begin(Deploy::at(&member, Kind::Pack, "members-pack").silent());
    bed.heartbeat(MEMBER);
    assert_eq!(bed.signal(&unannounced)["state"], "succeeded");
    a_member_that_deploys_is_not_judged_by_the_hubs_stack(bed, &member);
}

/// The member reaches the service through a role in the hub, and both accounts have a stack of one name.
fn a_member_that_deploys_is_not_judged_by_the_hubs_stack(bed: &Bed, member: &Place) {
    let trust = json!({"Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": format!("arn:aws:iam::{MEMBER}:root")}}]});
    bed.api.query("iam", "CreateRole", &[("RoleName", "client"), ("AssumeRolePolicyDocument", &trust.to_string())]);
    bed.api.query("iam", "AttachRolePolicy", &[("RoleName", "client"), ("PolicyArn", &bed.outputs["ClientPolicyArn"])]);
    let shell = bed.client().with("AWS_ACCESS_KEY_ID", MEMBER);
    for flag in ["role-arn", "service-role"] {
        let name = format!("billing-{flag}");
        ended(&bed.simulator, Deploy::of(Kind::Stack, &name));
        let members = ended(&bed.simulator, Deploy::at(member, Kind::Stack, &name));
        let flags = format!("stack {name} --json --{flag} arn:aws:iam::{HOME}:role/client");
        let deploy = || _ = bed.simulator.begin(members.then(Verb::Update).failing(1));
        let report = once_begun(&shell, &flags, deploy).json(1);
        assert_eq!((&report["account"], &report["state"]), (&json!(MEMBER), &json!("failed")), "{flag}");
    }
}

#[test]
fn a_strangers_event_is_ignored_and_a_wait_on_one_refused() {
    let bed = Bed::shared();
    let stranger = Place::new("999988887777", REGION).unwrap();
    let deploy = bed.simulator.begin(Deploy::at(&stranger, Kind::Stack, "strangers").silent());
    events(&Deploy { silent: false, ..deploy }).iter().for_each(|(_, event)| bed.emit("deploywatch-members", event));
    let report = bed.client().deploywatch("wait stack strangers --account 999988887777 --json").json(7);
    assert!(report["error"].as_str().unwrap().contains("does not watch account"), "{report}");
    bed.signal(&bed.simulator.begin(Deploy::of(Kind::Pack, "after-stranger")));
    assert!(
        !bed.simulator.state().calls.iter().any(|call| call.mentions("999988887777") || call.mentions("strangers"))
    );
}

/// The CLI, as a new user who has only these of the stack's policies.
pub fn user(bed: &Bed, name: &str, policies: &[&str]) -> Shell {
    bed.api.query("iam", "CreateUser", &[("UserName", name)]);
    for policy in policies {
        bed.api.query("iam", "AttachUserPolicy", &[("UserName", name), ("PolicyArn", &bed.outputs[*policy])]);
    }
    let key = bed.api.query("iam", "CreateAccessKey", &[("UserName", name)]);
    let part = |name: &str| element(&key, name).unwrap();
    bed.client().with("AWS_ACCESS_KEY_ID", part("AccessKeyId")).with("AWS_SECRET_ACCESS_KEY", part("SecretAccessKey"))
}

#[test]
fn a_client_can_wait_and_can_neither_write_a_verdict_nor_read_a_callback() {
    let bed = Bed::shared();
    let client = user(bed, "client", &["ClientPolicyArn"]);
    bed.simulator.begin(Deploy::of(Kind::Pack, "clients").silent());
    client.deploywatch("wait pack clients").exits(0);

    let tables = bed.api.json("dynamodb", "ListTables", json!({}));
    let vault = tables["TableNames"]
        .as_array()
        .unwrap()
        .iter()
        .find_map(|name| name.as_str().filter(|name| name.contains("Callback")))
        .unwrap();
    let key = json!({"pk": {"S": "waiter#forged"}, "sk": {"S": "waiter"}});
    for call in [
        format!("put-item --table-name deploywatch --item {key}"),
        format!("get-item --table-name {vault} --key {key}"),
    ] {
        assert!(client.aws(&format!("dynamodb {call}")).stderr.contains("AccessDenied"), "{call}");
    }
    let nobody = user(bed, "nobody", &[]).deploywatch("wait pack clients --json").json(7);
    assert!(nobody["error"].as_str().unwrap().contains("sqs:GetQueueUrl"), "{nobody}");
}
