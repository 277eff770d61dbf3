use deploywatch_core::Kind;
use deploywatch_core::kinds::Target;
use deploywatch_core::waiter::Ask;

use super::*;

const STACK: &str = "arn:aws:cloudformation:eu-west-1:210987654321:stack";

fn home() -> Place {
    Place::new("111122223333", "us-east-1").unwrap()
}

fn event(source: &str, detail_type: &str, detail: Value) -> String {
    json!({"source": source, "detail-type": detail_type, "account": "210987654321", "region": "eu-west-1",
        "time": "2026-03-02T09:15:07Z", "detail": detail})
    .to_string()
}

fn call(source: &str, detail: Value) -> String {
    event(source, "AWS API Call via CloudTrail", detail)
}

fn stack_status(name: &str, status: &str) -> String {
    let detail = json!({"stack-id": format!("{STACK}/{name}/5b7e"), "status-details": {"status": status}});
    event("aws.cloudformation", "CloudFormation Stack Status Change", detail)
}

fn hints(body: &str) -> Vec<String> {
    let Message::Hints(hints) = decode(body, &home()).unwrap() else { panic!("no hints") };
    hints.iter().map(|hint| format!("{} {:?}", hint.resource, hint.news)).collect()
}

#[test]
fn a_put_is_known_by_its_name_or_else_its_arn() {
    let arn = "arn:aws:config:eu-west-1:210987654321:organization-conformance-pack/cis-1-k3v9";
    for detail in [
        json!({"eventName": "PutOrganizationConformancePack", "requestParameters": {"OrganizationConformancePackName": "cis-1"}}),
        json!({"eventName": "PutOrganizationConformancePack", "requestParameters": null,
            "responseElements": {"organizationConformancePackArn": arn}}),
    ] {
        assert_eq!(hints(&call("aws.config", detail)), ["210987654321/eu-west-1/org-pack/cis-1 Began"]);
    }
}

#[test]
fn a_change_of_a_certificates_options_may_begin_an_update() {
    let arn = "arn:aws:acm:eu-west-1:210987654321:certificate/0a1b";
    let detail = json!({"eventName": "UpdateCertificateOptions", "requestParameters": {"certificateArn": arn}});
    assert_eq!(hints(&call("aws.acm", detail)), [format!("210987654321/eu-west-1/certificate/{arn} Began")]);
}

#[test]
fn an_event_that_names_nothing_watchable_is_left_to_discovery() {
    let refresh = |group: &str| {
        let detail = json!({"AutoScalingGroupName": group});
        hints(&event("aws.autoscaling", "EC2 Auto Scaling Instance Refresh Rollback Started", detail))
    };
    assert_eq!(refresh("workers"), ["210987654321/eu-west-1/instance-refresh/workers Moved"]);
    assert_eq!(refresh("my workers"), [""; 0]);
    for (source, name) in [("aws.controltower", "EnableControl"), ("aws.servicecatalog", "ProvisionProduct")] {
        assert_eq!(hints(&call(source, json!({"eventName": name, "responseElements": null}))), [""; 0]);
    }
}

#[test]
fn an_ecs_event_names_its_service_with_its_cluster() {
    let arn = |path: &str| format!("arn:aws:ecs:eu-west-1:210987654321:{path}");
    let change = |service: &str, detail: Value| {
        let mut event: Value = serde_json::from_str(&event("aws.ecs", "ECS Deployment State Change", detail)).unwrap();
        event["resources"] = json!([arn(service)]);
        hints(&event.to_string())
    };
    let moved = ["210987654321/eu-west-1/ecs-service/prod/web Moved"];
    assert_eq!(change("service/prod/web", json!({})), moved);
    assert_eq!(change("service/web", json!({"clusterArn": arn("cluster/prod")})), moved);
    assert_eq!(change("service/web", json!({})), [""; 0]);
    let delete =
        json!({"eventName": "DeleteService", "responseElements": {"service": {"serviceArn": arn("service/prod/web")}}});
    assert_eq!(hints(&call("aws.ecs", delete)), ["210987654321/eu-west-1/ecs-service/prod/web Deleting"]);
}

#[test]
fn refused_calls_and_other_peoples_events_open_nothing() {
    let refused = json!({"eventName": "PutConformancePack", "errorCode": "ResourceInUseException",
        "requestParameters": {"conformancePackName": "base"}});
    let drift = json!({"stack-set-arn": "network:8d2c", "action": "DETECT_DRIFT"});
    for body in [
        call("aws.config", refused),
        call("aws.config", json!({"eventName": "PutConfigRule"})),
        event("aws.ec2", "EC2 Instance State-change Notification", json!({})),
        event("aws.cloudformation", "CloudFormation StackSet Operation Status Change", drift),
    ] {
        assert_eq!(hints(&body), [""; 0]);
    }
}

#[test]
fn a_stack_that_is_a_part_hints_at_its_owner() {
    let owners = |name: &str| {
        let hints = hints(&stack_status(name, "CREATE_COMPLETE"));
        assert!(hints[0].ends_with(&format!("{name} Hasten")));
        hints[1..].to_vec()
    };
    assert_eq!(
        owners("awsconfigconforms-a-conformance-pack-b-conformance-pack-7hq2"),
        ["210987654321/eu-west-1/pack/a-conformance-pack-b Moved"]
    );
    assert_eq!(
        owners("awsconfigconforms-OrgConformsPack-cis-1-k3v9-conformance-pack-7hq2"),
        ["210987654321/eu-west-1/org-pack/cis-1 Hasten", "111122223333/eu-west-1/org-pack/cis-1 Hasten"]
    );
    assert_eq!(
        owners("StackSet-net-2e9a7b13-58c4-4d0f-a6e2-91b3c5d7f804")[1],
        "111122223333/us-east-1/stack-set/net Hasten"
    );
    assert_eq!(
        hints(&stack_status("StackSet-tools", "CREATE_COMPLETE")),
        ["210987654321/eu-west-1/stack/StackSet-tools Moved"]
    );
}

#[test]
fn a_notifications_values_may_hold_newlines_and_lookalike_keys() {
    let text = |physical: &str| {
        format!(
            "StackId='{STACK}/billing/5b7e'\nTimestamp='2026-03-02T09:20:31.204Z'\nLogicalResourceId='billing'\n\
             PhysicalResourceId='{physical}'\nResourceProperties='{{\"a\":\"it's\nResourceStatus='DELETE_COMPLETE\n\"}}\n'\n\
             ResourceStatus='UPDATE_IN_PROGRESS'\nResourceStatusReason='User Initiated'\nClientRequestToken='null'\n"
        )
    };
    let own = text(&format!("{STACK}/billing/5b7e"));
    assert_eq!(hints(&own), ["210987654321/eu-west-1/stack/billing Began"]);
    assert_eq!(hints(&json!({"TopicArn": "t", "Message": own}).to_string()), hints(&own));
    assert_eq!(hints(&text(&format!("{STACK}/billing-child/77aa"))), [""; 0]);
    // A custom resource may give itself the stack's id.
    assert_eq!(hints(&format!("{own}ResourceType='Custom::Seed'\n")), [""; 0]);
    assert_eq!(hints(&format!("{own}ResourceType='AWS::CloudFormation::Stack'\n")), hints(&own));
}

#[test]
fn what_is_malformed_is_refused_without_being_quoted() {
    let elsewhere = stack_status("billing", "CREATE_COMPLETE").replacen("\"210987654321\"", "\"999999999999\"", 1);
    let nameless =
        call("aws.acm", json!({"eventName": "RequestCertificate", "responseElements": {"certificateArn": "secret"}}));
    for body in
        ["secret", "{\"secret\"", "{\"secret\": 1}", "{\"deploywatch_register\": \"secret\"}", &elsewhere, &nameless]
    {
        assert!(!decode(body, &home()).unwrap_err().to_string().contains("secret"), "{body}");
    }
}

#[test]
fn a_client_cannot_register_under_the_id_of_a_releases_member() {
    let ask = Ask::new(Target::parse(Kind::Pack, "base").unwrap().at(home()));
    assert!(decode(&encode(&Registration { id: "release.0a1b.1".into(), ask }), &home()).is_err());
}

#[test]
fn a_registration_reads_back() {
    let registration =
        Registration { id: "waiter-1".into(), ask: Ask::new(Target::parse(Kind::Pack, "base").unwrap().at(home())) };
    assert_eq!(decode(&encode(&registration), &home()), Ok(Message::Register(Box::new(registration))));
}

#[test]
fn a_pause_hook_and_the_delete_of_an_express_service_name_their_service() {
    let arn = "arn:aws:ecs:eu-west-1:210987654321:service/prod/web";
    let paused =
        event("aws.ecs", "ECS Hook State Change", json!({"eventName": "HOOK_AWAITING_ACTION", "serviceArn": arn}));
    assert_eq!(hints(&paused), ["210987654321/eu-west-1/ecs-service/prod/web Moved"]);
    let deleted =
        json!({"eventName": "DeleteExpressGatewayService", "responseElements": {"service": {"serviceArn": arn}}});
    assert_eq!(hints(&call("aws.ecs", deleted)), ["210987654321/eu-west-1/ecs-service/prod/web Deleting"]);
}
