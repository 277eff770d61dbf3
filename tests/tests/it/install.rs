//! `service deploy`, `status`, `destroy` and `package`: what they refuse, and what they keep.

use std::path::PathBuf;

use deploywatch_tests::bed::zips;

use crate::common::*;

/// Zips whose programs are only the header of an ELF file for this processor: 62 is x86-64, and 183 is arm64.
pub fn fake_zips(processor: u8) -> PathBuf {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap().keep();
    let mut header = [&b"\x7fELF\x02\x01\x01"[..], &[0; 9], &[2, 0, processor, 0, 1, 0, 0, 0]].concat();
    header.resize(64, 0);
    header[52] = 64;
    for function in deploywatch_tests::bed::FUNCTIONS {
        let own = folder.join(function);
        std::fs::create_dir(&own).unwrap();
        std::fs::write(own.join("bootstrap"), &header).unwrap();
        let (zip, program) = (own.join("bootstrap.zip"), own.join("bootstrap"));
        Shell::default()
            .run("python3", &["-m", "zipfile", "-c", zip.to_str().unwrap(), program.to_str().unwrap()])
            .ok();
    }
    folder
}

fn writes(bed: &Bed) -> Vec<String> {
    let is_read = |action: &str| ["Describe", "List", "Get"].iter().any(|verb| action.starts_with(verb));
    bed.simulator.state().calls.iter().map(|call| call.action.clone()).filter(|action| !is_read(action)).collect()
}

#[test]
fn a_foreign_stack_table_or_bucket_is_refused_and_left_untouched() {
    let bed = Bed::empty();
    bed.install(HOME, "billing", "examples/first-stack.yaml", &[]);
    let bare = json!({"Resources": {"Handle": {"Type": "AWS::CloudFormation::WaitConditionHandle"}}}).to_string();
    bed.api.query("cloudformation", "CreateStack", &[("StackName", "no-outputs"), ("TemplateBody", &bare)]);
    let proposed =
        [("StackName", "in-review"), ("TemplateBody", &bare), ("ChangeSetName", "theirs"), ("ChangeSetType", "CREATE")];
    bed.api.query("cloudformation", "CreateChangeSet", &proposed);
    // The table has the service's keys, which are common ones, but not its index.
    bed.api.json("dynamodb", "CreateTable", json!({"TableName": "orders", "BillingMode": "PAY_PER_REQUEST",
        "AttributeDefinitions": [{"AttributeName": "pk", "AttributeType": "S"}, {"AttributeName": "sk", "AttributeType": "S"}],
        "KeySchema": [{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}]}));
    let bucket = format!("photos-{HOME}-us-east-1");
    bed.shell.aws(&format!("s3api create-bucket --bucket {bucket}")).ok();
    bed.shell.aws(&format!("s3api put-object --bucket {bucket} --key cat.jpg")).ok();
    let everything = || {
        let stacks = bed.shell.aws("cloudformation describe-stacks").json(0);
        let objects = bed.shell.aws(&format!("s3api list-objects-v2 --bucket {bucket} --query Contents")).json(0);
        json!([
            stacks,
            objects,
            bed.api.json("dynamodb", "ListTables", json!({})),
            bed.shell.aws("s3api list-buckets").json(0)
        ])
    };
    let before = everything();

    for (name, what) in [
        ("billing", "stack"),
        ("no-outputs", "stack"),
        ("in-review", "stack"),
        ("orders", "table"),
        ("photos", "bucket"),
    ] {
        let destroy = bed.shell.deploywatch(&format!("service destroy --yes --delete-table --service {name}"));
        for refused in [bed.deploy(&format!("--service {name}")), destroy] {
            refused.exits(2);
            assert!(refused.stderr.contains(&format!("error: the {what} {name}")), "{refused:?}");
        }
    }
    assert!(bed.make("destroy", "STACK=billing").stderr.contains("does not belong to a deploywatch service"));
    assert_eq!((everything(), writes(&bed)), (before, Vec::new()));
}

#[test]
fn nothing_is_left_without_consent_and_the_architecture_is_kept() {
    let bed = Bed::empty();
    // AWS_REGION takes precedence, as it does in the AWS CLI.
    let shell = bed.shell.with("AWS_DEFAULT_REGION", "eu-west-1");
    let (arm, intel) = (fake_zips(183), fake_zips(62));
    let unasked = shell.deploywatch(&format!("service deploy --zips {}", arm.display()));
    unasked.exits(2);
    for shown in [&format!("account {HOME}, region us-east-1"), "AWS::DynamoDB::Table", "give --yes"] {
        assert!(unasked.stderr.contains(shown), "{unasked:?}");
    }
    deploywatch_tests::bed::eventually("the empty stack to go", || {
        (shell.deploywatch("service status").code == 5).then_some(())
    });
    assert_eq!(shell.aws("s3api list-buckets").json(0)["Buckets"], json!([]));
    assert!(shell.deploywatch("service deploy --yes").stderr.contains("or give --zips"));
    assert!(shell.deploywatch("service deploy --yes --account 999988887777").stderr.contains("not 999988887777"));

    let make = |variables: &[&str]| {
        let cli = format!("DEPLOYWATCH={}", deploywatch_tests::bed::built("deploywatch").display());
        shell.run("make", &[&["--silent", "-C", root().to_str().unwrap(), "deploy", &cli], variables].concat())
    };
    let [arm, intel] = [arm, intel].map(|folder| format!("ZIPS={}", folder.display()));
    let architecture = || shell.deploywatch("service status --json").json(0)["parameters"]["Architecture"].take();
    assert!(make(&[&arm, "ARCH=arm64"]).ok().contains("deploywatch: CREATE_COMPLETE\n"));
    assert!(make(&[&arm, "PARAMETERS=RetentionDays=30"]).ok().contains("\nGateArn = arn:"));
    assert!(make(&[&intel]).stderr.contains("built for x86_64, but the service is to run on arm64"));
    assert_eq!(architecture(), "arm64");
    // Without ZIPS, make builds for the deployed architecture, and into the folder that it deploys from.
    assert!(make(&["MAKE=echo"]).stdout.starts_with("lambdas ARCH=arm64\n"));
    let planned = shell
        .with("CARGO_TARGET_DIR", "/elsewhere")
        .run("make", &["--dry-run", "-C", root().to_str().unwrap(), "lambdas"]);
    assert!(planned.ok().contains("--lambda-dir target/lambda"));
    make(&[&intel, "ARCH=x86_64"]).ok();
    assert_eq!(architecture(), "x86_64");
}

#[test]
fn a_packaged_template_deploys_with_the_aws_cli() {
    let (bed, template) = (Bed::empty(), file(""));
    bed.shell.aws("s3api create-bucket --bucket artifacts").ok();
    let (zips, template) = (zips().display(), template.display());
    bed.shell.deploywatch(&format!("service package --zips {zips} --bucket artifacts --output {template}")).ok();
    let flags = "--stack-name Piped --capabilities CAPABILITY_IAM --parameter-overrides RetentionDays=30";
    bed.shell.aws(&format!("cloudformation deploy --template-file {template} {flags}")).ok();
    let checks = bed.shell.deploywatch("doctor --service Piped --json").json(0)["checks"].take();
    let status =
        |name: &str| checks.as_array().unwrap().iter().find(|check| check["name"] == name).map(|c| &c["status"]);
    let (ok, warning): (Value, Value) = ("ok".into(), "warning".into());
    assert_eq!(["service", "subscribers", "alarms"].map(status), [Some(&ok), Some(&warning), Some(&warning)]);
    let member = std::fs::read_to_string(root().join("infra/member.yaml")).unwrap();
    assert_eq!(Shell::default().deploywatch("service package --member").ok(), member);
}
