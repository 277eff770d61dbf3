//! The command line, in process, against the simulator.

use crate::common::*;

#[test]
fn of_several_targets_the_worst_decides() {
    let (simulator, shell) = simulated();
    for (region, failures) in [("us-east-1", 0), ("eu-west-1", 1), ("eu-west-2", 3)] {
        ended(&simulator, Deploy::at(&Place::new(HOME, region).unwrap(), Kind::OrgPack, "cis").failing(failures));
    }
    let wait = |regions: &str| shell.deploywatch(&format!("wait org-pack cis --grace 0s --json --regions {regions}"));
    assert_eq!(wait("us-east-1").json(0)["reports"][0]["state"], "succeeded");
    wait("us-east-1,ap-south-1").exits(5);
    wait("us-east-1,ap-south-1,eu-west-1").exits(3);
    let all = wait("eu-west-2,us-east-1,eu-west-1").json(1);
    assert_eq!((&all["state"], &all["summary"]), (&json!("failed"), &json!("1 of 3 targets passed")));
    assert_eq!(all["reports"][2]["region"], "eu-west-1");
}

#[test]
fn a_file_gives_each_target_its_own_account_and_region() {
    let (simulator, shell) = simulated();
    ended(&simulator, Deploy::of(Kind::Pack, "base"));
    ended(&simulator, Deploy::at(&Place::new("012345678901", "eu-west-1").unwrap(), Kind::Stack, "app"));
    let targets =
        file("\u{feff}- pack base\r\n- {kind: stack, target: app, account: 012345678901, region: eu-west-1}\r\n");
    let line = format!("wait --json --file {}", targets.display());
    assert_eq!(
        shell.deploywatch(&format!("{line} --member-role reader")).json(0)["reports"][1]["account"],
        "012345678901"
    );
    assert!(shell.deploywatch(&line).json(7)["reports"][1]["error"].as_str().unwrap().contains("no member role"));
}

#[test]
fn fail_fast_does_not_wait_for_the_other_targets() {
    let (simulator, shell) = simulated();
    ended(&simulator, Deploy::of(Kind::Pack, "bad").failing(1));
    simulator.begin(Deploy::of(Kind::Pack, "endless").lasting(86_400));
    assert_eq!(
        shell.deploywatch("wait pack bad endless --fail-fast --json").json(1)["reports"][1]["error"],
        "another target failed first"
    );
}

#[test]
fn tolerated_failures_change_the_exit_code_and_not_the_state() {
    let (simulator, shell) = simulated();
    ended(&simulator, Deploy { size: 200, ..Deploy::of(Kind::OrgPack, "cis").failing(2) });
    let spaced = format!("{}, {}", account(198), account(199));
    shell.run(built("deploywatch"), &["wait", "org-pack", "cis", "--ignore-account", &spaced]).exits(0);
    let both = format!("--ignore-account {} --ignore-account {}", account(198), account(199));
    for (flags, code) in
        [("--max-failed 2", 0), ("--max-failed 1", 3), ("--max-failed 1%", 0), ("--max-failed 0.9%", 3), (&both, 0)]
    {
        let report = shell.deploywatch(&format!("wait org-pack cis --json {flags}")).json(code);
        assert_eq!((&report["state"], &report["causes"][0]["count"]), (&json!("partially_failed"), &json!(2)));
    }
}

#[test]
fn bad_usage_is_named_before_any_call() {
    let (empty, misspelt) = (file("[]"), file("- {kind: stack, target: a}\n- {kind: stack, traget: b}"));
    let [many, far_too_many] = [600, 5000].map(|count| file("- stack a\n".repeat(count)));
    for (line, wanted) in [
        ("wait stackset a", "did you mean stack-set?"),
        ("wait stack", "give a kind and a target"),
        ("wait stack a --timeout soon", "is not a duration"),
        ("wait stack a --since 10", "is not a time"),
        ("wait stack a --since 11:00:00", "is not a time"),
        ("run stack a --allow-unchanged --require-change -- true", "cannot be used with"),
        ("wait stack a --service s --service-role reader", "takes a role's ARN"),
        ("list --state sleeping", "is not a state"),
        (&format!("wait --file {} --regions us-east-1,eu-west-1", many.display()), "there are 1200 targets"),
        (&format!("wait --file {}", far_too_many.display()), "lists 5000 targets"),
        (
            "wait pack a --operation x",
            "applies only to stack, stack-set, ecs-service, provisioned-product or instance-refresh, not to pack",
        ),
        ("wait stack a --until records-ready", "applies only to certificate, not to stack"),
        ("wait stack a --regions=", "is not a region"),
        ("wait certificate example.com", "is not a certificate's ARN"),
        ("watch stack a", "needs a service"),
        ("run request abc -- true", "does not exist before its command has run"),
        (&format!("wait --file {}", empty.display()), "lists no target"),
        (
            &format!("wait --file {}", misspelt.display()),
            "target 2: \"traget\" is not a setting (did you mean target?)",
        ),
    ] {
        let ran = Shell::default().deploywatch(line);
        assert!(ran.exits(2).is_empty() && ran.stderr.contains(wanted), "{line}: {}", ran.stderr);
    }
}

#[test]
fn without_credentials_it_cannot_observe() {
    let (_simulator, mut shell) = simulated();
    shell.variables.retain(|name, _| !name.contains("ACCESS_KEY"));
    let report = shell.deploywatch("wait stack app --json").json(7);
    assert!(report["error"].as_str().unwrap().contains("credentials"), "{report}");
}

#[test]
fn an_endpoint_that_never_answers_cannot_be_observed_at_the_timeout() {
    assert_eq!(Shell::default().deploywatch("wait stack app --timeout 2s --json").json(7)["state"], "pending");
}

#[test]
fn status_does_not_wait() {
    let (simulator, shell) = simulated();
    simulator.begin(Deploy::of(Kind::Stack, "endless").lasting(86_400));
    assert_eq!(shell.deploywatch("status stack endless --json").json(6)["state"], "in_progress");
    assert_eq!(shell.deploywatch("status stack absent --json").json(5)["state"], "not_found");
}

#[test]
fn a_kind_that_was_taken_for_a_name_is_pointed_out() {
    let (_simulator, shell) = simulated();
    let reports = &shell.deploywatch("wait stack old pack baseline --for delete --grace 0s --json").json(5)["reports"];
    let points_to_file = |position: usize| reports[position]["warnings"].to_string().contains("--file");
    assert_eq!([0, 1, 2].map(points_to_file), [false, true, false]);
}

#[test]
fn a_stack_set_that_may_be_hidden_from_an_administrator_is_not_plainly_gone() {
    let (simulator, shell) = simulated();
    let wait = || shell.deploywatch("wait stack-set network --for delete --grace 0s --json");
    // The management account has no sets that could be hidden.
    wait().exits(5);
    simulator.refuse("AccessDeniedException", |call| call.service == "organizations");
    let report = wait().json(7);
    assert!(report["error"].to_string().contains("organizations:ListDelegatedAdministrators"), "{report}");
}

#[test]
fn only_commands_that_give_a_verdict_show_its_exit_codes() {
    for (command, shown) in [("wait", true), ("apply", true), ("diff", false), ("plan", false), ("list", false)] {
        let help = Shell::default().deploywatch(&format!("{command} --help")).ok();
        assert_eq!(
            (help.contains("Exit codes:"), help.contains("failed in some accounts")),
            (true, shown),
            "{command}"
        );
    }
}

/// Without the feature `credentials-login`, the SDK refuses the profiles that `aws login` writes.
#[test]
fn a_profile_from_aws_login_is_understood() {
    let (_simulator, shell) = simulated();
    let config = file("[profile console]\nlogin_session = arn:aws:iam::111122223333:user/someone\n");
    let shell = shell.with("AWS_CONFIG_FILE", config.to_str().unwrap()).with("HOME", env!("CARGO_TARGET_TMPDIR"));
    let error = shell.deploywatch("status stack app --profile console --json").json(7)["error"].to_string();
    assert!(error.contains("login/cache") && !error.contains("feature"), "{error}");
}

#[test]
fn status_and_why_suggest_a_name_and_an_arn_of_another_service_is_explained() {
    let (simulator, shell) = simulated();
    ended(&simulator, Deploy::of(Kind::Stack, "billing"));
    for command in ["status", "why"] {
        let ran = shell.deploywatch(&format!("{command} stack biling"));
        assert!(ran.stderr.contains("did you mean billing?"), "{ran:?}");
    }
    let ran = shell.deploywatch("wait arn:aws:lambda:us-east-1:111122223333:function:app");
    assert!(ran.code == 2 && ran.stderr.contains("cannot watch what this ARN names"), "{ran:?}");
}

#[test]
fn a_file_with_too_many_names_is_refused_however_they_are_grouped() {
    for (lines, names) in [(1, 2000), (3, 900)] {
        let targets = file(format!("- stack{}\n", " app".repeat(names)).repeat(lines));
        let refused = Shell::default().deploywatch(&format!("wait --file {}", targets.display()));
        assert!(refused.code == 2 && refused.stderr.contains("more targets than the 1000"), "{refused:?}");
    }
}
