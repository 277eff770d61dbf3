//! The action's own script, with GitHub's files.

use std::collections::BTreeMap;

use deploywatch_tests::bed::aws_cli;

use crate::common::*;

pub struct Step {
    pub ran: Ran,
    pub outputs: BTreeMap<String, String>,
    pub summary: String,
}

fn yaml(path: &str) -> Value {
    deploywatch_resources::document::parse(&std::fs::read(root().join(path)).unwrap()).unwrap()
}

/// Runs the action's last step as a runner would.
pub fn action(shell: &Shell, inputs: &Value) -> Step {
    let action = yaml("infra/github-action/action.yml");
    let step = action["runs"]["steps"].as_array().unwrap().last().unwrap();
    let (outputs, summary) = (file(""), file(""));
    let folders = [built("deploywatch"), aws_cli()].map(|program| program.parent().unwrap().display().to_string());
    let mut shell = shell
        .with("PATH", &format!("{}:{}", folders.join(":"), shell.variables["PATH"]))
        .with("GITHUB_ACTIONS", "true")
        .with("GITHUB_ACTION_PATH", root().join("infra/github-action").to_str().unwrap())
        .with("GITHUB_OUTPUT", outputs.to_str().unwrap())
        .with("GITHUB_STEP_SUMMARY", summary.to_str().unwrap());
    for (variable, expression) in step["env"].as_object().unwrap() {
        let input = expression.as_str().unwrap().trim_start_matches("${{ inputs.").trim_end_matches(" }}");
        shell = shell.with(variable, inputs[input].as_str().unwrap_or_default());
    }
    let ran = shell.run("bash", &["-c", step["run"].as_str().unwrap()]);
    let read = |path| std::fs::read_to_string(path).unwrap();
    let outputs: BTreeMap<_, _> =
        read(outputs).lines().map(|line| line.split_once('=').unwrap()).map(|(k, v)| (k.into(), v.into())).collect();
    assert!(outputs.is_empty() || action["outputs"].as_object().unwrap().keys().all(|name| outputs.contains_key(name)));
    Step { ran, outputs, summary: read(summary) }
}

#[test]
fn the_example_workflows_step_deploys_and_waits() {
    let (simulator, shell) = simulated();
    simulator.script("cis", Deploy::of(Kind::OrgPack, "cis").failing(2));
    let step = action(&shell, &yaml("infra/examples/github-workflow.yaml")["jobs"]["deploy"]["steps"][3]["with"]);
    step.ran.exits(0);
    assert_eq!((step.outputs["state"].as_str(), step.outputs["exit-code"].as_str()), ("partially_failed", "0"));
    assert_eq!(serde_json::from_str::<Value>(&step.outputs["report"]).unwrap()["targets"]["failed"], 2);
    assert!(step.summary.contains("298 of 300 accounts succeeded") && !step.ran.stderr.contains("::error"));
}

#[test]
fn a_failure_is_annotated_and_no_input_is_read_as_shell() {
    let (simulator, shell) = simulated();
    let stack = ended(&simulator, Deploy::of(Kind::Stack, "app").failing(1));
    let step = action(
        &shell,
        &json!({"kind": "stack", "target": "app", "since": "5m", "fail-fast": "true", "allow-unchanged": "false"}),
    );
    step.ran.exits(1);
    assert!(
        step.ran.stderr.contains(&format!("\n::error title=deploywatch::stack app: failed; Queue: {}", stack.reason)),
        "{:?}",
        step.ran
    );
    let step = action(&shell, &json!({"kind": "stack", "target": "$(true)app"}));
    assert!(step.ran.code == 2 && step.ran.stderr.contains("\"$(true)app\" is not the name"));
}

#[test]
fn a_cli_that_is_on_the_path_is_not_built_again() {
    let script = root().join("infra/github-action/install.sh");
    let shell = Shell::default().with("RUNNER_OS", "Linux").with("RUNNER_ARCH", "X64").with("PATH", "/usr/bin:/bin");
    assert!(shell.run(&script, &["key"]).ok().starts_with("key=deploywatch-Linux-X64-"));
    let path = format!("{}:/usr/bin:/bin", built("deploywatch").parent().unwrap().display());
    assert_eq!(shell.with("PATH", &path).run(&script, &["key"]).ok(), "");
}

#[test]
fn a_failed_command_or_a_required_change_never_outputs_success() {
    let (simulator, shell) = simulated();
    ended(&simulator, Deploy::of(Kind::Stack, "app"));
    for (run, allow_unchanged, state, code) in
        [("true", "", "succeeded", 0), ("true", "false", "not_found", 5), ("false", "", "failed", 1)]
    {
        let inputs = json!({"kind": "stack", "target": "app", "grace": "0s", "quiet-for": "0s", "run": run, "allow-unchanged": allow_unchanged});
        let step = action(&shell, &inputs);
        assert_eq!((step.outputs["state"].as_str(), step.ran.code), (state, code), "{:?}", step.ran);
        assert_eq!(step.summary.contains("succeeded"), code == 0, "{}", step.summary);
    }
}

#[test]
fn the_action_takes_a_file_roles_and_verify_with_run() {
    let (simulator, shell) = simulated();
    let member = deploywatch_core::Place::new("222233334444", "us-east-1").unwrap();
    ended(&simulator, Deploy::at(&member, Kind::StackSet, "network"));
    let targets = file("- {kind: stack-set, target: network, account: '222233334444'}");
    let other_instances =
        file("- {DeploymentTargets: {OrganizationalUnitIds: [ou-zz99-zz99zz99]}, Regions: [us-east-1]}");
    let inputs = json!({"file": targets, "verify": other_instances, "run": "true", "grace": "0s", "quiet-for": "0s",
        "role-arn": "arn:aws:iam::555566667777:role/ci", "member-role": "reader"});
    action(&shell, &inputs).ran.exits(8);
    let mut assumed: Vec<_> = simulator
        .state()
        .calls
        .iter()
        .map(|call| call.text("RoleArn").to_owned())
        .filter(|arn| !arn.is_empty())
        .collect();
    assumed.dedup();
    assert_eq!(assumed, ["arn:aws:iam::555566667777:role/ci", "arn:aws:iam::222233334444:role/reader"]);
}
