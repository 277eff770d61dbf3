//! `service deploy --organization`, and `doctor --organization`.

use deploywatch_tests::bed::MEMBER;

use crate::common::*;

const SET: &str = "deploywatch-members";

#[test]
fn the_member_template_is_rolled_out_waited_for_and_removed() {
    let bed = Bed::empty();
    let zips = crate::install::fake_zips(62);
    let deploy =
        |flags: &str| bed.shell.deploywatch(&format!("service deploy --yes --zips {} {flags}", zips.display()));
    let plain = || bed.shell.deploywatch("status stack deploywatch-member --region eu-west-1").code;
    assert!(
        deploy("--organization o-zzzzzzzzzz --regions us-east-1").stderr.contains("in the organization o-a1b2c3d4e5")
    );

    bed.simulator.state().lacks_trusted_access = true;
    assert!(deploy("--organization o-a1b2c3d4e5 --regions us-east-1").stderr.contains("activate-organizations-access"));
    bed.shell.deploywatch("service status").exits(5);
    bed.simulator.state().lacks_trusted_access = false;

    bed.simulator.script(SET, Deploy::of(Kind::StackSet, SET).failing(1));
    let flags = "--organization o-a1b2c3d4e5 --json --parameters MemberRolePath=/audit/ --regions";
    let partial = deploy(&format!("{flags} us-east-1 --member-parameters PermissionsBoundaryName=limit")).json(3);
    assert_eq!(partial["reports"][1]["state"], "partially_failed");

    bed.simulator.state().scripts.clear();
    let done = deploy(&format!("{flags} eu-west-1")).json(0);
    let kinds: Value = done["reports"].as_array().unwrap().iter().map(|report| report["kind"].clone()).collect();
    assert_eq!((kinds, plain()), (json!(["stack", "stack-set", "stack-set"]), 0));
    let set = bed.simulator.state().stack_sets[SET].clone();
    let parameters = set["Parameters"].as_array().unwrap().iter();
    let parameters: Value =
        parameters.map(|p| (p["ParameterKey"].as_str().unwrap(), p["ParameterValue"].clone())).collect();
    let wanted = json!({"HubAccount": HOME, "HubRegion": REGION, "HubStack": "deploywatch", "HubRolePath": "/",
        "HubRoleArn": done["outputs"]["HubRoleArn"], "MemberRoleName": "deploywatch-member", "RolePath": "/audit/",
        "RoleRegion": "us-east-1", "PermissionsBoundaryName": "limit"});
    assert_eq!((parameters, &set["Regions"]), (wanted, &json!(["us-east-1", "eu-west-1"])));
    assert!(deploy("").stderr.contains("does not update the member stacks"));

    let describe_as =
        |text: &Value| bed.simulator.state().stack_sets.get_mut(SET).unwrap()["Description"] = text.clone();
    describe_as(&json!("Somebody else's"));
    assert!(bed.shell.deploywatch("service destroy --yes").stderr.contains("error: the stack set deploywatch-members"));
    describe_as(&set["Description"]);
    bed.shell.deploywatch("service destroy --yes").ok();
    assert!(bed.simulator.state().stack_sets.is_empty());
    bed.shell.deploywatch("service status").exits(5);
    assert_eq!(bed.shell.aws("cloudformation describe-stacks --region eu-west-1").json(0)["Stacks"], json!([]));
}

#[test]
fn doctor_finds_a_member_that_is_not_connected_and_a_rebuilt_hub_is_trusted() {
    let bed = Bed::start("");
    let member_check = |code: i32| {
        let checks = bed.client().deploywatch("doctor --organization --json").json(code)["checks"].take();
        let own = checks.as_array().unwrap().iter().find(|check| check["name"] == format!("{MEMBER} {REGION}"));
        own.unwrap()["detail"].as_str().unwrap().to_owned()
    };
    let beats = |count: usize| {
        let scan = json!({"TableName": "deploywatch", "FilterExpression": "sk = :sk", "ExpressionAttributeValues": {":sk": {"S": "heartbeat"}}});
        eventually("a heartbeat", || (bed.api.json("dynamodb", "Scan", scan.clone())["Count"] == count).then_some(()));
    };
    bed.tick();
    beats(1);
    let missing = member_check(1);
    assert!(missing.starts_with("no event has arrived; the service cannot read it"), "{missing}");
    assert!(missing.contains("AssumeRole") && missing.contains("update deploywatch's member template"), "{missing}");
    // Discovery tells a missing role from a denied kind by this code, and only the first sets off an alarm.
    assert!(missing.contains("failed: no credentials: "), "{missing}");

    // The member was set up for an earlier hub, whose role had another suffix.
    let first_role = format!("arn:aws:iam::{HOME}:role/deploywatch-ProbeRole-EARLIER");
    bed.install(
        MEMBER,
        "member",
        "member.yaml",
        &[("HubAccount", HOME), ("HubRegion", REGION), ("HubRoleArn", &first_role)],
    );
    assert_eq!(member_check(1), "no event has arrived; its role can be assumed");
    bed.heartbeat(MEMBER);
    beats(2);
    assert_eq!(member_check(0), "events arrive; its role can be assumed");

    // Another role of the hub's account is not trusted.
    let user = crate::organization::user(&bed, "curious", &[]);
    let anything = json!({"Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Resource": "*"}]}).to_string();
    bed.api.query(
        "iam",
        "PutUserPolicy",
        &[("UserName", "curious"), ("PolicyName", "all"), ("PolicyDocument", &anything)],
    );
    let assume =
        format!("sts assume-role --role-session-name curious --role-arn arn:aws:iam::{MEMBER}:role/deploywatch-member");
    assert!(user.aws(&assume).stderr.contains("AccessDenied"));
}
