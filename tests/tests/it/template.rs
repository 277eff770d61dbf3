//! What the emulator does not enforce about the templates.

use std::collections::BTreeSet;

use deploywatch_tests::bed::root;
use serde_json::Value;

fn template(name: &str) -> Value {
    deploywatch_resources::document::parse(&std::fs::read(root().join("infra").join(name)).unwrap()).unwrap()
}

fn reads(template: &Value, role: &str) -> BTreeSet<String> {
    let statements =
        template["Resources"][role]["Properties"]["Policies"][0]["PolicyDocument"]["Statement"].as_array().unwrap();
    let statement = statements.iter().find(|statement| statement["Sid"] == "ReadWhatIsWatched").unwrap();
    serde_json::from_value(statement["Action"].clone()).unwrap()
}

/// The watched services are simulated, so IAM never sees these calls.
#[test]
fn the_roles_allow_exactly_the_reads_that_the_code_makes() {
    let sources = std::fs::read_dir(root().join("shared/aws/src/kinds")).unwrap();
    let code: String = sources.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let is_action = |text: &&str| {
        text.split_once(':').is_some_and(|(_, name)| name.starts_with(char::is_uppercase)) && !text.contains(' ')
    };
    let mut actions: BTreeSet<String> = code.split('"').filter(is_action).map(Into::into).collect();
    // Only the CLI lists stack sets.
    assert!(actions.remove("cloudformation:ListStackSets"));
    // CloudFormation checks this one on behalf of a delegated administrator.
    actions.insert("organizations:ListDelegatedAdministrators".into());
    assert_eq!(reads(&template("template.yaml"), "ProbeRole"), actions);
    assert_eq!(reads(&template("member.yaml"), "MemberRole"), actions);
}

#[test]
fn members_forward_the_events_that_the_hub_takes() {
    let (hub, member) = (template("template.yaml"), template("member.yaml"));
    for rule in ["StatusRule", "CallRule"] {
        let pattern =
            |template: &Value| template["Resources"][rule]["Properties"]["EventPattern"].as_object().unwrap().clone();
        assert_eq!(pattern(&hub), pattern(&member));
    }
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
