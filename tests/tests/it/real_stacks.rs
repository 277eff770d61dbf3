//! `run`, with real templates and the real AWS CLI on ministack.

use deploywatch_tests::bed::aws_cli;

use crate::common::*;

/// A stack that stays in progress until its condition of this name is signalled.
fn template(condition: &str) -> String {
    let waiting = json!({"Type": "AWS::CloudFormation::WaitCondition", "CreationPolicy": {"ResourceSignal": {"Timeout": "PT5M"}}});
    let outputs = json!({"Queue": {"Value": {"Ref": "Queue"}}});
    json!({"Resources": {"Queue": {"Type": "AWS::SQS::Queue"}, condition: waiting}, "Outputs": outputs}).to_string()
}

/// Runs an `aws cloudformation` command under `run`, and signals its condition once that is waiting.
fn run(stack: &str, command: &str, signal: Option<(&str, &str)>) -> Ran {
    let bed = Bed::shared();
    let aws = aws_cli();
    let line = format!(
        "run stack {stack} --grace 3s --json -- {} cloudformation {command} --stack-name {stack}",
        aws.display()
    );
    let mut running = bed.shell.cli(&line).spawn().unwrap();
    if let Some((condition, status)) = signal {
        let waits =
            |report: &Value| report["running"].as_array().is_some_and(|running| running.contains(&json!(condition)));
        let status_line = format!("status stack {stack} --json");
        eventually("the condition", || {
            serde_json::from_str(&bed.shell.deploywatch(&status_line).stdout).ok().filter(waits)
        });
        assert!(running.try_wait().unwrap().is_none(), "it ended while the stack was in progress");
        let parameters =
            [("StackName", stack), ("LogicalResourceId", condition), ("UniqueId", "1"), ("Status", status)];
        bed.api.query("cloudformation", "SignalResource", &parameters);
    }
    running.wait_with_output().unwrap().into()
}

#[test]
fn a_slow_create_an_update_rollback_no_change_and_a_delete() {
    let created =
        run("life", &format!("create-stack --template-body {}", template("First")), Some(("First", "SUCCESS"))).json(0);
    assert_eq!(created["operation"], "create");
    assert!(created["outputs"]["Queue"].as_str().unwrap().contains("life"));

    let update = format!("update-stack --template-body {}", template("Second"));
    let rolled_back = run("life", &update, Some(("Second", "FAILURE"))).json(1);
    assert_eq!(
        (&rolled_back["raw_status"], &rolled_back["causes"][0]["where"]),
        (&json!("UPDATE_ROLLBACK_COMPLETE"), &json!("Second"))
    );

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, template("First")).unwrap();
    let unchanged =
        run("life", &format!("deploy --no-fail-on-empty-changeset --template-file {}", file.path().display()), None)
            .json(0);
    assert_eq!((&unchanged["state"], &unchanged["operation"]), (&json!("succeeded"), &json!("none")));
    // This command fails where there is nothing to change, and a failed command is never a success.
    let refused = run("life", &format!("update-stack --template-body {}", template("First")), None).json(1);
    assert_eq!(refused["operation"], "none");

    assert_eq!(run("life", "delete-stack", None).json(0)["operation"], "delete");
}

#[test]
fn a_create_that_rolls_back_fails_with_its_cause() {
    let report =
        run("doomed", &format!("create-stack --template-body {}", template("Ready")), Some(("Ready", "FAILURE")))
            .json(1);
    assert_eq!((&report["raw_status"], &report["causes"][0]["where"]), (&json!("ROLLBACK_COMPLETE"), &json!("Ready")));
    assert!(report["causes"][0]["message"].as_str().unwrap().contains("received failed message"), "{report}");
}
