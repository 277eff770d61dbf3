//! Deploy, upgrade, destroy, and deploy again.

use deploywatch_tests::bed::tool;

use crate::common::*;

#[test]
fn an_upgrade_loses_no_signal_and_a_destroy_no_record() {
    let bed = Bed::start("RetentionDays=30");
    let probe = |call: &str| bed.shell.aws(&format!("lambda {call} --function-name deploywatch-probe")).json(0);
    let settings = || {
        let found = probe("get-function-configuration");
        let kept = ["Role", "Timeout", "MemorySize", "Environment"].map(|key| found[key].clone());
        json!([kept, probe("get-function-recursion-config")])
    };
    let before = settings();
    bed.simulator.begin(Deploy::of(Kind::OrgPack, "in-flight").lasting(45).failing(1));
    eventually("a first look", || {
        bed.simulator.state().calls.iter().any(|call| call.mentions("in-flight")).then_some(())
    });

    bed.make("deploy-code", "ARCH=x86_64").ok();
    assert_eq!(settings(), before);
    assert!(bed.make("deploy-code", "STACK=mistyped").stderr.contains("there is no service mistyped"));

    // `cargo lambda deploy` ships other code, which CloudFormation does not notice. The next deploy corrects that.
    let built = probe("get-function-configuration")["CodeSha256"].take();
    let other = crate::install::fake_zips(62);
    let path =
        format!("{}:{}", tool("lambda", "cargo-lambda").parent().unwrap().display(), bed.shell.variables["PATH"]);
    let ship =
        ["lambda", "deploy", "--lambda-dir", other.to_str().unwrap(), "--binary-name", "gate", "deploywatch-gate"];
    Ran::from(bed.shell.with("PATH", &path).command("cargo", &ship).current_dir(root()).output().unwrap()).ok();
    let corrected = bed.make("deploy", "PARAMETERS=").ok();
    assert!(corrected.contains("deploywatch-gate: code updated") && !corrected.contains("probe: code"), "{corrected}");
    assert!(bed.make("deploy", "PARAMETERS=").ok().contains("nothing has changed"));
    assert_eq!(probe("get-function-configuration")["CodeSha256"], built);

    assert!(bed.make("deploy", "PARAMETERS=TrackedNames=in-*").ok().contains("UPDATE_COMPLETE"));
    let variables = &probe("get-function-configuration")["Environment"]["Variables"];
    assert_eq!((&variables["TRACKED_NAMES"], &variables["RETENTION_DAYS"]), (&json!("in-*"), &json!("30")));
    // If the upgrade lost a timer, the sweep sends it again.
    let ticked = || {
        bed.tick();
        bed.signals_on("in-flight").pop()
    };
    assert_eq!(eventually("the signal", ticked)["state"], "partially_failed");

    let tables = || bed.api.json("dynamodb", "ListTables", json!({}))["TableNames"].take();
    assert!(bed.make("destroy", "DELETE_TABLE=no").ok().contains("is kept"));
    assert_eq!(tables(), json!(["deploywatch"]));
    bed.make("deploy", "PARAMETERS=").ok();
    let history = bed.client().deploywatch("history org-pack in-flight --json").json(0);
    assert_eq!(history["deployments"][0]["report"]["state"], "partially_failed");
    bed.make("destroy", "DELETE_TABLE=yes").ok();
    assert_eq!(tables(), Value::Array(Vec::new()));
    assert_eq!(bed.shell.aws("s3api list-buckets").json(0)["Buckets"], json!([]));
}
