//! `diff`, `plan`, `apply` and `--verify`, live against the simulator.

use deploywatch_core::Kind;
use deploywatch_tests::bed::Shell;
use deploywatch_tests::world::{Deploy, UNIT};
use serde_json::{Value, json};

use crate::cli::{ended, file, simulated};

const PROFILE: &str = "AWS::Connect::RoutingProfile";
const PROVIDER: &str = "AWS::EC2::VerifiedAccessTrustProvider";
const STACK_SET: &str = "AWS::CloudFormation::StackSet";

fn call(shell: &Shell, verb: &str, type_name: &str, desired: &Value, flags: &str) -> deploywatch_tests::bed::Ran {
    shell.deploywatch(&format!("{verb} {type_name} --desired {} {flags}", file(desired.to_string()).display()))
}

/// Creates a resource, and returns the flag that names it.
fn create(shell: &Shell, type_name: &str, desired: &Value) -> String {
    let report = call(shell, "apply", type_name, desired, "--yes --json").json(0);
    assert_eq!(report["verify"]["verdict"], "match");
    format!("--identifier {}", report["identifier"].as_str().unwrap())
}

#[test]
fn an_update_that_a_naive_patch_cannot_make_goes_through() {
    let (_simulator, shell) = simulated();
    let named = create(&shell, PROFILE, &json!({"InstanceArn": "i", "Name": "Support"}));
    let renamed = json!({"InstanceArn": "i", "Name": "Sales"});
    let update = |patch: &Value| {
        shell.aws(&format!("cloudcontrol update-resource --type-name {PROFILE} {named} --patch-document {patch}"))
    };
    assert!(
        update(&json!([{"op": "replace", "path": "/Name", "value": "Sales"}]))
            .stderr
            .contains("Model validation failed")
    );
    call(&shell, "diff", PROFILE, &renamed, &named).exits(1);
    update(&call(&shell, "plan", PROFILE, &renamed, &format!("{named} --format patch")).json(0)).ok();
    assert_eq!(call(&shell, "plan", PROFILE, &renamed, &format!("{named} --json")).json(0)["action"], "none");
}

#[test]
fn apply_keeps_the_secret_shows_none_asks_first_and_never_replaces() {
    let (simulator, shell) = simulated();
    let mut desired =
        json!({"PolicyReferenceName": "corp", "TrustProviderType": "user", "OidcOptions": {"ClientSecret": "hunter2"}});
    let named = create(&shell, PROVIDER, &desired);
    let writes = || simulator.state().calls.iter().filter(|call| call.action.ends_with("teResource")).count();
    assert!(call(&shell, "apply", PROVIDER, &desired, &named).exits(0).starts_with("none"));
    desired["Description"] = json!("new");
    assert!(call(&shell, "apply", PROVIDER, &desired, &named).stderr.contains("give --yes"));
    assert_eq!(writes(), 1);
    for (verb, flags, code) in [("diff", "", 1), ("diff", "--json", 1), ("plan", "", 0), ("apply", "--yes", 0)] {
        let ran = call(&shell, verb, PROVIDER, &desired, &format!("{named} {flags}"));
        assert!(!ran.exits(code).contains("hunter2") && !ran.stderr.contains("hunter2"), "{verb}");
    }
    assert_eq!(simulator.state().registry.values().next().unwrap()["OidcOptions"]["ClientSecret"], "hunter2");
    desired["PolicyReferenceName"] = json!("other");
    assert!(call(&shell, "apply", PROVIDER, &desired, &format!("{named} --yes")).exits(1).starts_with("replace"));
    assert_eq!(writes(), 2);
}

#[test]
fn a_schema_is_fetched_once() {
    let (simulator, shell) = simulated();
    let (cache, model) = (tempfile::tempdir().unwrap(), json!({"Name": "a"}));
    let (shell, actual) = (shell.with("XDG_CACHE_HOME", cache.path().to_str().unwrap()), file(model.to_string()));
    for _ in 0..2 {
        call(&shell, "diff", PROFILE, &model, &format!("--actual {}", actual.display())).exits(0);
    }
    assert_eq!(simulator.state().calls.iter().filter(|call| call.action == "DescribeType").count(), 1);
    call(&shell, "diff", "AWS::No::Such", &model, "--identifier a").exits(2);
}

#[test]
fn drift_after_a_successful_request_exits_8() {
    let (simulator, shell) = simulated();
    create(&shell, PROFILE, &json!({"InstanceArn": "i", "Name": "Support"}));
    let token = simulator.state().begun[0].resource.name.clone();
    let verify = |name: &str| {
        shell.deploywatch(&format!("wait request {token} --json --verify {}", file(format!("Name: {name}")).display()))
    };
    verify("Support").exits(0);
    let report = verify("Sales").json(8);
    assert_eq!((&report["state"], &report["verify"]["findings"][0]["path"]), (&json!("succeeded"), &json!("/Name")));
    simulator.refuse("AccessDenied", |call| call.action == "GetResource");
    verify("Support").exits(7);
}

#[test]
fn a_stack_sets_declared_groups_are_checked_against_its_instances() {
    let (simulator, shell) = simulated();
    let declared = |regions: &[&str]| {
        let groups = json!([{"DeploymentTargets": {"OrganizationalUnitIds": [UNIT]}, "Regions": regions}]);
        json!({"StackSetName": "network", "PermissionModel": "SERVICE_MANAGED", "StackInstancesGroup": groups})
    };
    let (one, two) = (declared(&["us-east-1"]), declared(&["us-east-1", "eu-west-1"]));
    let named = create(&shell, STACK_SET, &one);
    assert!(
        call(&shell, "diff", STACK_SET, &two, &named)
            .exits(1)
            .contains("in eu-west-1 is declared, but has no instance")
    );
    call(&shell, "apply", STACK_SET, &two, &format!("{named} --yes")).exits(0);

    ended(&simulator, Deploy::of(Kind::StackSet, "other"));
    for (declared, code) in [(one, 0), (two, 8)] {
        shell
            .deploywatch(&format!("wait stack-set other --verify {}", file(declared.to_string()).display()))
            .exits(code);
    }
}
