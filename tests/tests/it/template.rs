//! What the emulator does not enforce about the templates.

use std::collections::{BTreeMap, BTreeSet};

use deploywatch_core::Kind;
use deploywatch_tests::bed::root;
use serde_json::Value;

fn template(name: &str) -> Value {
    deploywatch_resources::document::parse(&std::fs::read(root().join("infra").join(name)).unwrap()).unwrap()
}

#[test]
fn the_probe_may_loop_and_every_batch_may_fail_in_part() {
    let resources = &template("template.yaml")["Resources"];
    assert_eq!(resources["Probe"]["Properties"]["RecursiveLoop"], "Allow");
    for (function, event) in [("Ingest", "Queue"), ("Probe", "Queue"), ("Notify", "Stream")] {
        assert_eq!(
            resources[function]["Properties"]["Events"][event]["Properties"]["FunctionResponseTypes"][0],
            "ReportBatchItemFailures"
        );
    }
}

/// The template's resources of one type.
fn of_type(template: &Value, type_name: &str) -> Vec<(String, Value)> {
    let resources = template["Resources"].as_object().unwrap().iter();
    let found = resources.filter(|(_, resource)| resource["Type"] == type_name);
    let found: Vec<_> = found.map(|(name, resource)| (name.clone(), resource["Properties"].clone())).collect();
    assert!(!found.is_empty(), "{type_name}");
    found
}

#[test]
fn no_resource_escapes_the_boundary_the_path_or_the_key() {
    let (hub, member) = (template("template.yaml"), template("member.yaml"));
    let rules = [
        (&hub, "AWS::IAM::Role", "PermissionsBoundary", "PermissionsBoundary"),
        (&member, "AWS::IAM::Role", "PermissionsBoundary", "PermissionsBoundaryName"),
        (&hub, "AWS::IAM::Role", "Path", "RolePath"),
        (&member, "AWS::IAM::Role", "Path", "RolePath"),
        (&hub, "AWS::IAM::ManagedPolicy", "Path", "RolePath"),
        (&hub, "AWS::DynamoDB::Table", "SSESpecification", "KmsKeyArn"),
        (&hub, "AWS::SQS::Queue", "KmsMasterKeyId", "KmsKeyArn"),
        (&hub, "AWS::SNS::Topic", "KmsMasterKeyId", "KmsKeyArn"),
        (&hub, "AWS::Logs::LogGroup", "KmsKeyId", "KmsKeyArn"),
    ];
    for (template, type_name, property, parameter) in rules {
        for (name, properties) in of_type(template, type_name) {
            assert!(properties[property].to_string().contains(parameter), "{name} {property}");
        }
    }
    assert_eq!(hub["Resources"]["Table"]["DeletionPolicy"], "RetainExceptOnCreate");
    for number in hub["Parameters"]["ProbeConcurrency"]["AllowedValues"].as_array().unwrap() {
        assert_eq!(hub["Mappings"]["Numbers"]["Of"][number.to_string()], *number);
    }
}

#[test]
fn every_alarm_watches_an_emitted_metric_and_says_when_it_clears() {
    let emitters = ["probe/src/timers.rs", "notify/src/stream.rs"];
    let code = emitters.map(|path| std::fs::read_to_string(root().join("functions").join(path)).unwrap()).concat();
    let (hub, mut watched) = (template("template.yaml"), Vec::new());
    for (name, alarm) in of_type(&hub, "AWS::CloudWatch::Alarm") {
        assert!(alarm["OKActions"].is_object() && alarm["OKActions"] == alarm["AlarmActions"], "{name}");
        assert!(alarm["Namespace"] == "AWS/SQS" || code.contains(&alarm["MetricName"].to_string()), "{name}");
        watched.push(alarm["MetricName"].clone());
    }
    for metric in
        ["FailedLooks", "UnstoredLooks", "FailedListings", "GivenUpDeliveries", "ApproximateAgeOfOldestMessage"]
    {
        assert!(watched.contains(&metric.into()), "{metric}");
    }
    let undelivered = &hub["Resources"]["UndeliveredAlarm"]["Properties"];
    assert!(undelivered["MetricName"] == "OldestUndeliveredSeconds" && undelivered["TreatMissingData"] == "breaching");
}

#[test]
fn the_examples_outlast_a_throttle_and_the_default_hour_of_credentials() {
    let machine = template("examples/step-functions.yaml");
    let definition = machine["Resources"]["Release"]["Properties"]["DefinitionString"]["Sub"].as_str().unwrap();
    let retried =
        serde_json::from_str::<Value>(definition).unwrap()["States"]["Await"]["Retry"][0]["ErrorEquals"].take();
    let retried: Vec<String> = serde_json::from_value(retried).unwrap();
    assert!(
        retried.contains(&"Lambda.TooManyRequestsException".into()) && retried.iter().all(|e| e.starts_with("Lambda."))
    );
    let steps = &template("examples/github-workflow.yaml")["jobs"]["deploy"]["steps"];
    assert!(
        steps[1]["with"]["install-only"] == true && steps[2]["with"]["role-duration-seconds"].as_u64() > Some(3600)
    );
}

#[test]
fn the_reports_schema_accepts_a_later_versions_kind() {
    let schema: Value =
        serde_json::from_slice(&std::fs::read(root().join("docs/report.schema.json")).unwrap()).unwrap();
    assert!(jsonschema::is_valid(&schema["properties"]["kind"], &"time-machine".into()));
    let kinds = [&Kind::ALL[..], &[Kind::Release]].concat();
    assert_eq!(schema["properties"]["kind"]["examples"], serde_json::json!(kinds));
}

/// Every policy document in `value`, also those in both branches of a condition.
fn policies(value: &Value) -> Vec<&Value> {
    match value {
        Value::Object(fields) if fields.contains_key("Statement") => vec![value],
        Value::Object(fields) => fields.values().flat_map(policies).collect(),
        Value::Array(items) => items.iter().flat_map(policies).collect(),
        _ => Vec::new(),
    }
}

/// The characters of a document as AWS would store it. Each reference is counted as 128 characters more than its own
/// text, which allows for an ARN with the longest name that a stack can have.
fn size(document: &Value) -> usize {
    let text = document.to_string();
    text.len()
        + 128 * ["\"Ref\"", "\"Fn::GetAtt\"", "\"Fn::Sub\""].map(|key| text.matches(key).count()).iter().sum::<usize>()
}

#[test]
fn both_templates_are_within_the_size_limits_of_iam_and_eventbridge() {
    // The type, its property, and AWS's default quota in characters. A role's inline policies count together.
    let limits = [
        ("AWS::IAM::Role", "Policies", 10_240),
        ("AWS::IAM::Role", "AssumeRolePolicyDocument", 2048),
        ("AWS::IAM::ManagedPolicy", "PolicyDocument", 6144),
        ("AWS::Events::Rule", "EventPattern", 2048),
    ];
    let mut sizes = BTreeMap::new();
    for name in ["template.yaml", "member.yaml"] {
        let template = template(name);
        for (id, resource) in template["Resources"].as_object().unwrap() {
            for (_, property, limit) in limits.iter().filter(|(type_name, ..)| resource["Type"] == *type_name) {
                let value = &resource["Properties"][property];
                let size =
                    if *property == "Policies" { policies(value).into_iter().map(size).sum() } else { size(value) };
                assert!(size <= *limit, "{name}: {id} has {size} characters in {property}");
                sizes.insert(format!("{name} {id} {property}"), size);
            }
        }
    }
    // These documents grow with each kind. A count that is smaller than the names in them has missed a part.
    let specs = || Kind::ALL.into_iter().map(Kind::spec);
    let actions: BTreeSet<&str> = specs().flat_map(|spec| spec.iam).map(|action| action.name).collect();
    let calls: BTreeSet<&str> = specs().flat_map(|spec| spec.events).flat_map(|events| events.calls).copied().collect();
    for (document, names) in [
        ("template.yaml ProbeRole Policies", &actions),
        ("member.yaml MemberRole Policies", &actions),
        ("template.yaml CallRule EventPattern", &calls),
        ("member.yaml CallRule EventPattern", &calls),
    ] {
        assert!(sizes[document] > names.iter().map(|name| name.len()).sum(), "{document}: {sizes:#?}");
    }
}
