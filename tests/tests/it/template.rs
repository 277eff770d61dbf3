//! What the emulator does not enforce about the templates.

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
    // Without a key of the user's, no table may need the key aws/dynamodb, which a new account may not have yet.
    for (name, table) in of_type(&hub, "AWS::DynamoDB::Table") {
        assert_eq!(table["SSESpecification"]["If"][2], serde_json::json!({"SSEEnabled": false}), "{name}");
    }
    assert_eq!(hub["Resources"]["Table"]["DeletionPolicy"], "RetainExceptOnCreate");
    for number in hub["Parameters"]["ProbeConcurrency"]["AllowedValues"].as_array().unwrap() {
        assert_eq!(hub["Mappings"]["Numbers"]["Of"][number.to_string()], *number);
        assert_eq!(hub["Mappings"]["Numbers"]["UpToTen"][number.to_string()], number.as_u64().unwrap().min(10));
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
fn every_action_from_another_repository_is_pinned_by_its_commit() {
    for file in
        ["infra/github-action/action.yml", "infra/examples/github-workflow.yaml", ".github/workflows/release.yaml"]
    {
        let text = std::fs::read_to_string(root().join(file)).unwrap();
        let used: Vec<&str> = text.lines().filter_map(|line| line.split_once("uses: ")?.1.split(' ').next()).collect();
        let is_pinned = |action: &&str| {
            action.starts_with("./") || action.split_once('@').is_some_and(|(_, commit)| commit.len() == 40)
        };
        assert!(!used.is_empty() && used.iter().all(is_pinned), "{file}: {used:?}");
    }
}
