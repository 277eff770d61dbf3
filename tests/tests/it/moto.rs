//! A second opinion: deployments made with the real AWS CLI, on another emulator.

use crate::common::*;

#[test]
fn the_verdicts_are_right_on_moto() {
    let moto = Server::moto();
    let shell = Shell::at(&moto.url);

    shell.aws("configservice put-organization-conformance-pack --organization-conformance-pack-name cis --template-s3-uri s3://b/cis.yaml").ok();
    let pack = shell.deploywatch("wait org-pack cis --json").json(0);
    assert_eq!((&pack["state"], &pack["targets"]["succeeded"]), (&json!("succeeded"), &json!(1)));

    let template = r#"{"Resources":{"Queue":{"Type":"AWS::SQS::Queue","Properties":{"QueueName":"jobs"}}}}"#;
    shell.aws(&format!("cloudformation create-stack-set --stack-set-name network --template-body {template}")).ok();
    shell.aws("cloudformation create-stack-instances --stack-set-name network --accounts 111111111111 222222222222 --regions eu-west-1").ok();
    let groups =
        json!([{"DeploymentTargets": {"Accounts": ["111111111111", "222222222222"]}, "Regions": ["eu-west-1"]}]);
    assert_eq!(shell.deploywatch("wait stack-set network --json").json(0)["stack_instances_group"], groups);

    let arn = shell.aws("acm request-certificate --domain-name example.com --validation-method DNS --output text").ok();
    let ready = shell.deploywatch(&format!("wait {arn} --until records-ready --json")).json(0);
    assert_eq!(ready["records"][0]["domains"], json!(["example.com"]));
    assert_eq!(shell.deploywatch(&format!("wait {arn} --json")).json(0)["raw_status"], "ISSUED");

    shell.deploywatch("wait org-pack other --grace 1s").exits(5);
}
