//! `service deploy` and `destroy` where AWS refuses something, or somebody else acts while the question waits.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;

use deploywatch_tests::bed::{SERVICE, element};

use crate::common::*;
use crate::install::fake_zips;

/// The arguments of a deploy whose functions cannot run.
fn deploy(flags: &str) -> String {
    format!("service deploy --zips {} {flags}", fake_zips(62).display())
}

/// Runs the CLI on a terminal. When it asks, this does `meanwhile` and then types `answer`.
fn answering(bed: &Bed, line: &str, meanwhile: impl FnOnce(), answer: &str) -> Ran {
    const ON_A_TERMINAL: &str = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
    let mut command = bed.shell.command("python3", &["-c", ON_A_TERMINAL, built("deploywatch").to_str().unwrap()]);
    let mut child = command.args(line.split_whitespace()).stdin(Stdio::piped()).spawn().unwrap();
    let (mut screen, mut stdout) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    while !stdout.contains("Type yes") {
        assert!(screen.read_line(&mut stdout).unwrap() > 0, "{stdout}");
    }
    meanwhile();
    writeln!(child.stdin.as_mut().unwrap(), "{answer}").unwrap();
    screen.read_to_string(&mut stdout).unwrap();
    Ran { code: child.wait().unwrap().code().unwrap(), stdout, stderr: String::new() }
}

fn status(bed: &Bed) -> Value {
    serde_json::from_str::<Value>(&bed.shell.deploywatch("service status --json").stdout).unwrap()["status"].take()
}

fn await_status(bed: &Bed, wanted: Value) {
    eventually("the stack's status", || (status(bed) == wanted).then_some(()));
}

#[test]
fn what_changes_while_the_question_waits_is_not_deleted() {
    let bed = Bed::empty();
    let execute = || {
        let sets = bed.api.query("cloudformation", "ListChangeSets", &[("StackName", SERVICE)]);
        bed.api.query(
            "cloudformation",
            "ExecuteChangeSet",
            &[("ChangeSetName", element(&sets, "ChangeSetId").unwrap())],
        );
        await_status(&bed, json!("CREATE_COMPLETE"));
    };
    let declined = answering(&bed, &deploy(""), execute, "no");
    assert!(declined.exits(2).contains("somebody else has deployed the stack deploywatch"));
    assert_eq!(status(&bed), "CREATE_COMPLETE");

    let deploy_again = |flags: &str| _ = bed.shell.deploywatch(&deploy(&format!("--yes {flags}"))).ok();
    let agreed = answering(&bed, "service destroy", || deploy_again("--parameters RetentionDays=30"), "yes");
    assert!(agreed.exits(2).contains("the stack deploywatch has changed"));

    // Only the table is left to delete, and then a new service adopts it.
    bed.shell.deploywatch("service destroy --yes").ok();
    let agreed = answering(&bed, "service destroy --delete-table", || deploy_again(""), "yes");
    assert!(agreed.exits(2).contains("the service deploywatch has changed"));
    bed.api.json("dynamodb", "DescribeTable", json!({"TableName": SERVICE}));
}

#[test]
fn a_first_deploy_that_is_killed_at_the_question_does_not_block_the_name() {
    let bed = Bed::empty();
    // On a terminal this character sends SIGINT.
    answering(&bed, &deploy(""), || {}, "\u{3}");
    assert_eq!(status(&bed), "REVIEW_IN_PROGRESS");
    bed.shell.deploywatch(&deploy("--yes")).ok();
}

#[test]
fn a_deploy_that_cannot_work_is_refused_with_its_cause_and_leaves_nothing() {
    let bed = Bed::empty();
    let refused = |flags: &str, code: i32, words: &str| {
        let ran = bed.shell.deploywatch(&deploy(&format!("--yes {flags}")));
        assert!(ran.code == code && ran.stderr.contains(words), "{ran:?}");
        await_status(&bed, Value::Null);
    };
    refused("--parameters SignalBus=absent", 2, "the SignalBus absent does not exist");
    let accounts: Vec<String> = (0..130_u64).map(|number| (100_000_000_000 + number).to_string()).collect();
    let trusting =
        format!("--parameters ClientPrincipals=arn:aws:iam::*:role/ci MemberAccounts={}", accounts.join(","));
    refused(&trusting, 2, "quota \"Role trust policy length\" is 2048");
    // Without that check, IAM would refuse the role.
    let template = crate::common::file("");
    bed.shell
        .deploywatch(&format!("service package --zips {} --output {}", fake_zips(62).display(), template.display()))
        .ok();
    let unchecked =
        format!("cloudformation deploy --stack-name piped --template-file {} {trusting}", template.display());
    assert!(
        bed.shell.aws(&unchecked.replace("--parameters", "--parameter-overrides")).stderr.contains("ACLSizePerRole")
    );
    bed.api.create_queue("deploywatch-timers");
    refused("", 7, "Timers: Resource of type 'AWS::SQS::Queue' with identifier 'deploywatch-timers' already exists");
}

#[test]
fn a_stack_whose_first_create_failed_is_replaced() {
    let bed = Bed::empty();
    let failing = json!({"Description": "deploywatch tracks deployments and signals how they ended", "Resources": {
        "Handle": {"Type": "AWS::CloudFormation::WaitConditionHandle"},
        "Fails": {"Type": "AWS::CloudFormation::WaitCondition", "Properties": {"Handle": {"Ref": "Handle"}, "Timeout": "1"}},
    }});
    bed.api.query("cloudformation", "CreateStack", &[("StackName", SERVICE), ("TemplateBody", &failing.to_string())]);
    await_status(&bed, json!("ROLLBACK_COMPLETE"));
    assert!(bed.shell.deploywatch(&deploy("")).stderr.contains("whose first create failed, and create it again"));
    assert_eq!(status(&bed), "ROLLBACK_COMPLETE");
    bed.shell.deploywatch(&deploy("--yes")).ok();
    assert_eq!(status(&bed), "CREATE_COMPLETE");
}

#[test]
fn a_missing_bus_a_trigger_that_is_off_and_an_unusable_alarm_topic_are_found() {
    let mut bed = Bed::empty();
    bed.api.json("events", "CreateEventBus", json!({"Name": "signals"}));
    bed.deploy(&format!("--parameters SignalBus=signals AlarmTopic=arn:aws:sns:us-east-1:{HOME}:deploywatch-mail"))
        .ok();
    bed.attach();
    let failed = |shell: &deploywatch_tests::bed::Shell| -> Value {
        let checks = shell.deploywatch("doctor --json").json(1)["checks"].take();
        checks
            .as_array()
            .unwrap()
            .iter()
            .filter(|check| check["status"] == "failed")
            .map(|check| check["name"].clone())
            .collect()
    };
    // The emulator does not give a topic the key that its template names.
    let key = [
        ("TopicArn", &*bed.outputs["MailTopic"]),
        ("AttributeName", "KmsMasterKeyId"),
        ("AttributeValue", "alias/aws/sns"),
    ];
    bed.api.query("sns", "SetTopicAttributes", &key);
    let client = crate::organization::user(&bed, "client", &["WaitPolicyArn"]);
    assert_eq!(failed(&client), json!(["alarms"]));

    bed.api.json("events", "DeleteEventBus", json!({"Name": "signals"}));
    let mappings = bed.shell.aws("lambda list-event-source-mappings --function-name deploywatch-notify").json(0);
    let id = mappings["EventSourceMappings"][0]["UUID"].as_str().unwrap();
    bed.shell.aws(&format!("lambda update-event-source-mapping --uuid {id} --no-enabled")).ok();
    assert_eq!(failed(&bed.client()), json!(["triggers", "bus", "alarms"]));
    let sample = bed.client().deploywatch("signal test");
    assert!(sample.code == 7 && sample.stderr.contains("the SignalBus signals does not exist"), "{sample:?}");
}
