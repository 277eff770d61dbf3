//! `diff`, `plan`, `apply` and `--verify`, live against the simulator.

use deploywatch_tests::registry::{Outcome, Subject};
use deploywatch_tests::world::UNIT;

use crate::common::*;

const PROFILE: &str = "AWS::Connect::RoutingProfile";
const PROVIDER: &str = "AWS::EC2::VerifiedAccessTrustProvider";
const BRANCHING: &str = "Test::Branching::Thing";
const STACK_SET: &str = "AWS::CloudFormation::StackSet";

fn call(shell: &Shell, verb: &str, type_name: &str, desired: &Value, flags: &str) -> deploywatch_tests::bed::Ran {
    shell.deploywatch(&format!("{verb} {type_name} --desired {} {flags}", file(desired.to_string()).display()))
}

/// Creates a resource, and returns the flag that names it.
pub fn create(shell: &Shell, type_name: &str, desired: &Value) -> String {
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
    let unchanged = format!("{named} --previous {}", file(desired.to_string()).display());
    assert!(call(&shell, "apply", PROVIDER, &desired, &unchanged).exits(0).starts_with("none"));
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

    // Nothing shows that only the secret has changed, so it is sent.
    (desired["PolicyReferenceName"], desired["OidcOptions"]["ClientSecret"]) = (json!("corp"), json!("hunter3"));
    call(&shell, "apply", PROVIDER, &desired, &format!("{named} --yes")).exits(0);
    assert_eq!(simulator.state().registry.values().next().unwrap()["OidcOptions"]["ClientSecret"], "hunter3");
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

#[test]
fn a_patch_repairs_the_empty_values_that_a_read_back_has_gained() {
    let schema = serde_json::from_str(include_str!("../../fixtures/schemas/Test_Branching_Thing.json")).unwrap();
    let subject = Subject::new(schema).unwrap();
    let outcomes: Vec<Outcome> = (0..300).map(|seed| subject.trial(seed)).collect();
    for (seed, outcome) in outcomes.iter().enumerate() {
        assert!(!matches!(outcome, Outcome::Failed(_) | Outcome::Untouchable), "seed {seed}: {outcome:?}");
    }
    assert!(outcomes.iter().filter(|outcome| **outcome == Outcome::Repaired).count() > 200);
}

#[test]
fn a_patch_leaves_alone_what_is_ignored_or_undeclared() {
    for type_name in [PROFILE, PROVIDER, BRANCHING, STACK_SET, "Test::Private::Thing"] {
        let subject = Subject::new(deploywatch_tests::wire::schema(type_name).unwrap()).unwrap();
        let outcomes: Vec<Outcome> = (0..300).map(|seed| subject.untouched_trial(seed)).collect();
        let failed = outcomes.iter().enumerate().find(|(_, outcome)| matches!(outcome, Outcome::Failed(_)));
        assert_eq!(failed, None, "{type_name}");
        assert!(outcomes.iter().filter(|outcome| **outcome == Outcome::LeftAlone).count() > 20, "{type_name}");
    }
}

#[test]
fn a_template_names_its_resource_from_the_create_until_it_has_gone() {
    let (simulator, shell) = simulated();
    let resource =
        |name: Value| json!({"Type": BRANCHING, "Properties": {"Name": name, "Description": {"Ref": "About"}}});
    let template = json!({
        "Parameters": {"Stage": {"Default": "dev"}, "About": {}},
        "Resources": {"A": resource(json!({"Fn::Sub": "app-${Stage}"})), "B": resource(json!("b"))},
    });
    let parameters = file("Stage: prod");
    let run = |verb: &str, flags: &str| {
        call(
            &shell,
            verb,
            BRANCHING,
            &template,
            &format!("--logical-id A --parameters {} {flags}", parameters.display()),
        )
    };
    assert!(run("diff", "").exits(1).contains("there is no Test::Branching::Thing app-prod"));
    assert_eq!(run("plan", "--json").json(1)["action"], "impossible");
    let planned = run("plan", "--parameter About=1.10 --json").json(0);
    assert_eq!(
        (&planned["action"], &planned["desired_state"]),
        (&json!("create"), &json!({"Name": "app-prod", "Description": "1.10"}))
    );
    assert_eq!(run("plan", "--parameter About=a --format patch").exits(1), "");
    assert_eq!(run("plan", "--parameter About=a --identifier other --json").json(1)["action"], "impossible");

    run("apply", "--parameter About=a --yes").exits(0);
    let again = run("apply", "--parameter About=b --yes");
    assert!(
        again.exits(2).is_empty() && again.stderr.contains("app-prod exists already: to update it, add --identifier")
    );
    assert_eq!(simulator.state().calls.iter().filter(|call| call.action == "CreateResource").count(), 1);

    // A resource that reads back as declared may have just been deleted, so only the create can tell.
    assert_eq!(run("apply", "--parameter About=a --yes --json").json(0)["operation"], "none");
    assert_eq!(simulator.state().calls.iter().filter(|call| call.action == "CreateResource").count(), 2);

    // The identifier alone is no match, while a value is unresolved.
    assert_eq!(run("diff", "--json").json(7)["verdict"], "unverified");
    for (flags, code) in [("--strict", 1), ("--strict --ignore /Description", 0), ("--strict --parameter About=a", 0)] {
        run("diff", flags).exits(code);
        run("plan", flags).exits(code);
    }
    assert!(run("diff", "--ignore /Name").exits(7).starts_with("unverified"));
    assert!(run("apply", "--identifier app-prod --yes").exits(1).contains("give --parameter, --previous or --ignore"));
    run("diff", "--parameter About=A").exits(1);
    run("diff", &format!("--parameter About=A --rules {}", file("- {paths: Description, rule: any-case}").display()))
        .exits(0);
}

#[test]
fn apply_sends_nothing_to_what_a_stack_may_own_unless_that_stack_is_named() {
    let (simulator, shell) = simulated();
    let named = create(&shell, BRANCHING, &json!({"Name": "a"}));
    let updates = || simulator.state().calls.iter().filter(|call| call.action == "UpdateResource").count();
    let apply = |flags: &str, code: i32, words: &str| {
        let before = updates();
        let ran = call(
            &shell,
            "apply",
            BRANCHING,
            &json!({"Description": before.to_string()}),
            &format!("{named} --yes {flags}"),
        );
        assert!(
            ran.code == code && ran.stderr.contains(words) && updates() == before + usize::from(code == 0),
            "{ran:?}"
        );
    };
    simulator.state().owners.insert((PROFILE.into(), "a".into()), "other".into());
    apply("", 0, "");
    simulator.state().owners = [((BRANCHING.into(), "a".into()), "network".into())].into();
    apply("", 2, "the stack network owns this resource");
    apply("--allow-stack-drift other", 2, "the stack network owns this resource");
    apply("--allow-stack-drift network", 0, "");
    simulator.refuse("AccessDenied", |call| call.action == "DescribeStackResources");
    apply("", 7, "cloudformation:DescribeStackResources");
    apply("--allow-stack-drift any", 0, "");
    simulator.state().registry.values_mut().next().unwrap()["Tags"] =
        json!([{"Key": "aws:cloudformation:stack-name", "Value": "tagged"}]);
    apply("", 2, "the stack tagged owns");
}

#[test]
fn a_database_parameter_that_is_absent_is_compared_with_the_engines_default() {
    const GROUP: &str = "AWS::RDS::DBParameterGroup";
    let (simulator, shell) = simulated();
    simulator
        .state()
        .registry
        .insert((GROUP.into(), "app".into()), json!({"DBParameterGroupName": "app", "Family": "mysql8.0"}));
    let defaults = "<DescribeEngineDefaultParametersResponse><DescribeEngineDefaultParametersResult><EngineDefaults><Parameters>\
        <Parameter><ParameterName>autocommit</ParameterName><ParameterValue>1</ParameterValue></Parameter>\
        </Parameters></EngineDefaults></DescribeEngineDefaultParametersResult></DescribeEngineDefaultParametersResponse>";
    let readable =
        shell.with("AWS_ENDPOINT_URL_RDS", &deploywatch_tests::bed::web_server(move |_, _| (200, defaults.into())));
    for (shell, value, code) in [(&readable, "1", 0), (&readable, "0", 1), (&shell, "0", 7)] {
        call(shell, "diff", GROUP, &json!({"Parameters": {"autocommit": value}}), "--identifier app").exits(code);
    }
}

#[test]
fn a_parameter_that_is_left_out_has_the_value_that_the_owning_stack_gave_it() {
    let bed = deploywatch_tests::bed::Bed::empty();
    let template = |resource: Value| json!({"Parameters": {"About": {"Type": "String", "Default": "default"}}, "Resources": {"Thing": resource}});
    let deployed = template(json!({"Type": "AWS::CloudFormation::WaitConditionHandle"})).to_string();
    let given = [("Parameters.member.1.ParameterKey", "About"), ("Parameters.member.1.ParameterValue", "given")];
    bed.api.query(
        "cloudformation",
        "CreateStack",
        &[&[("StackName", "owner"), ("TemplateBody", &*deployed)][..], &given].concat(),
    );
    bed.shell.deploywatch("wait stack owner --quiet-for 0s").ok();
    create(&bed.shell, BRANCHING, &json!({"Name": "a", "Description": "given"}));
    let declared = template(json!({"Type": BRANCHING, "Properties": {"Name": "a", "Description": {"Ref": "About"}}}));
    call(&bed.shell, "diff", BRANCHING, &declared, "").exits(1);
    bed.simulator.state().owners.insert((BRANCHING.into(), "a".into()), "owner".into());
    call(&bed.shell, "diff", BRANCHING, &declared, "").exits(0);
}
