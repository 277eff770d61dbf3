//! The events that AWS would put on the account's default bus.

use deploywatch_core::{Kind, Place, Time, Verb};
use serde_json::{Value, json};

use super::Deploy;

pub fn envelope(place: &Place, at: Time, source: &str, detail_type: &str, resources: &[&str], detail: &Value) -> Value {
    // Envelopes have whole seconds.
    let time = at.whole_seconds();
    json!({
        "version": "0", "id": format!("00000000-0000-4000-8000-{:012}", at.millis() % 1_000_000_000_000),
        "source": source, "detail-type": detail_type, "account": place.account, "region": place.region,
        "time": time, "resources": resources, "detail": detail,
    })
}

/// Each with the time at which it is sent, oldest first.
pub fn events(deploy: &Deploy) -> Vec<(Time, Value)> {
    let (place, name) = (&deploy.resource.place, deploy.resource.name.as_str());
    let native = |at: Time, source: &str, detail_type: &str, resource: &str, detail: Value| {
        (at, envelope(place, at, source, detail_type, &[resource], &detail))
    };
    let call = |service: &str, action: &str, request: Value, response: Value| {
        let detail = json!({
            "eventSource": format!("{service}.amazonaws.com"), "eventName": action, "awsRegion": place.region,
            "requestParameters": request, "responseElements": response,
        });
        (
            deploy.began,
            envelope(place, deploy.began, &format!("aws.{service}"), "AWS API Call via CloudTrail", &[], &detail),
        )
    };
    let stack = |id: String, level: u32| {
        let own = deploy.stack_events(level).into_iter().filter(|event| event.resource.is_none());
        own.map(move |event| {
            let detail =
                json!({"stack-id": id, "status-details": {"status": event.status, "status-reason": event.reason}});
            native(event.at, "aws.cloudformation", "CloudFormation Stack Status Change", &id, detail)
        })
    };
    let put = if deploy.verb == Verb::Delete { "Delete" } else { "Put" };
    let title = format!("{:?}", deploy.verb);
    let mut events: Vec<(Time, Value)> = match deploy.resource.kind {
        _ if deploy.silent => Vec::new(),
        Kind::Pack => {
            let request = json!({"conformancePackName": name, "templateBody": "a secret in a template"});
            let backing = stack(deploy.backing_stack(), 0).filter(|_| deploy.depth > 0);
            backing.chain([call("config", &format!("{put}ConformancePack"), request, Value::Null)]).collect()
        }
        Kind::OrgPack => {
            let request = json!({"organizationConformancePackName": name});
            vec![call("config", &format!("{put}OrganizationConformancePack"), request, Value::Null)]
        }
        Kind::Stack => (0..=deploy.depth).flat_map(|level| stack(deploy.stack_id(level), level)).collect(),
        Kind::StackSet => {
            let (arn, id) =
                (deploy.arn("cloudformation", &format!("stackset/{}", deploy.set_id())), deploy.operation_id());
            let status = |at: Time| {
                let detail = json!({"stack-set-arn": arn, "stack-set-operation-id": id, "action": deploy.action(),
                    "status-details": {"status": deploy.set_operation(at).status}});
                native(at, "aws.cloudformation", "CloudFormation StackSet Operation Status Change", &arn, detail)
            };
            let asked = call(
                "cloudformation",
                &format!("{title}StackInstances"),
                json!({"stackSetName": name}),
                json!({"operationId": id}),
            );
            vec![asked, status(deploy.began), status(deploy.ended())]
        }
        Kind::Certificate => {
            let (arn, null) = (json!({"certificateArn": name}), Value::Null);
            let asked = match deploy.verb {
                Verb::Create => call("acm", "RequestCertificate", null, arn),
                Verb::Import => call("acm", "ImportCertificate", null, arn),
                Verb::Update => call("acm", "UpdateCertificateOptions", arn, null),
                _ => call("acm", &format!("{title}Certificate"), arn, null),
            };
            // A failure has no event, and neither has the end of a move to DNS validation.
            let available =
                native(deploy.ended(), "aws.acm", "ACM Certificate Available", name, json!({"Action": "ISSUANCE"}));
            [asked]
                .into_iter()
                .chain(
                    Some(available).filter(|_| !deploy.fails() && !matches!(deploy.verb, Verb::Delete | Verb::Update)),
                )
                .collect()
        }
        Kind::Request => {
            let response = json!({"progressEvent": {"requestToken": name, "operationStatus": "IN_PROGRESS"}});
            vec![call("cloudcontrolapi", &format!("{title}Resource"), json!({"typeName": deploy.subject.0}), response)]
        }
    };
    events.sort_by_key(|(at, _)| *at);
    events
}
