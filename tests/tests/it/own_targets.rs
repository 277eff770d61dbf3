//! `run` without targets, and `check`, with stand-ins for the deploy tools.

use std::path::Path;

use deploywatch_simulation::plans::{change, create, no_op, plan, stack, state, with};
use deploywatch_tests::bed::MEMBER;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::common::*;
use crate::from_files::{manifest, table};
use crate::github::action;
use crate::places::project;
use crate::terraform_apply::outcomes;

const APP: &str = "aws_cloudformation_stack.app";
/// It shows the files `plan.json` and `state.json` beside its folder. Its `plan` lasts until it is interrupted.
const TOFU: &str = r#"#!/bin/sh
cd "$(dirname "$0")/.."
case "$1 $#" in
  "show 3") cat plan.json ;;
  "show 2") cat state.json ;;
  plan*) echo "$4" > planning; trap 'touch unlocked; exit 1' TERM; while sleep 0.1; do :; done ;;
  *) touch applied; sleep 4 ;;
esac"#;

fn terraform(plan: &Value, state: &Value) -> tempfile::TempDir {
    project(&[("bin/tofu", TOFU), ("plan.json", &plan.to_string()), ("state.json", &state.to_string())])
}

fn run(shell: &Shell, folder: &Path, line: &str) -> Ran {
    shell.cli(line).current_dir(folder).output().unwrap().into()
}

/// Begins `deploy` once the command has made the file `marker`.
fn during<T>(simulator: &Simulator, marker: &Path, deploy: Deploy, run: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        scope.spawn(|| {
            eventually("the command", || marker.exists().then_some(()));
            simulator.begin(deploy)
        });
        run()
    })
}

#[test]
fn a_member_in_another_account_is_read_with_its_providers_role() {
    let (simulator, shell) = simulated();
    let created = with(create(APP, json!({"name": "app", "region": "eu-west-1"})), [("/provider", json!("aws.role"))]);
    let folder = terraform(&plan(&[created]), &state::<&str>([]));
    let deploy = Deploy::at(&Place::new(MEMBER, "eu-west-1").unwrap(), Kind::Stack, "app").failing(1);
    // The region is in the plan alone.
    let mut shell = shell;
    shell.variables.retain(|name, _| !name.ends_with("REGION"));
    let ran = during(&simulator, &folder.path().join("applied"), deploy, || {
        run(&shell, folder.path(), "run --json -- bin/tofu apply p")
    });
    let release = ran.json(1);
    assert_eq!((outcomes(&release, [APP]), &release["members"][0]["account"]), (["failed".into()], &json!(MEMBER)));
}

#[test]
fn a_file_that_is_no_plan_is_named_and_nothing_runs() {
    let (good, shell) = (plan(&[no_op(APP, stack("app"))]), simulated().1);
    let folder = terraform(&good, &state([(APP, stack("app"))]));
    std::fs::write(folder.path().join("cut.json"), &good.to_string().as_bytes()[..200]).unwrap();
    std::fs::write(folder.path().join("changes.json"), r#"{"Changes": []}"#).unwrap();
    for (file, why) in [
        ("cut.json", "cut short"),
        ("state.json", "it is a state"),
        ("changes.json", "no format_version"),
        ("bin", "has no tfplan.json"),
    ] {
        for line in [format!("run --from {file} -- bin/tofu apply"), format!("check {file}")] {
            let ran = run(&shell, folder.path(), &line);
            assert!(ran.code == 2 && ran.stderr.contains(file) && ran.stderr.contains(why), "{ran:?}");
        }
    }
    for (line, why) in [
        ("run --from plan.json -- make", "give --terraform"),
        ("run stack app --from plan.json -- bin/tofu apply", "only '!PATTERN'"),
        ("run -- terragrunt run --all apply", "--from DIR"),
        ("run -- aws ecs update-service --cli-input-json file://a", "name no resource"),
        ("run !app -- aws cloudformation deploy --stack-name app", "is excluded"),
    ] {
        let ran = run(&shell, folder.path(), line);
        assert!(ran.code == 2 && ran.stderr.contains(why), "{ran:?}");
    }
    assert!(!folder.path().join("applied").exists());
}

#[test]
fn check_reads_a_plan_as_powershell_saves_it() {
    let (simulator, shell) = simulated();
    simulator.begin(Deploy::of(Kind::Stack, "app").lasting(600));
    let text =
        format!("\u{feff}{:#}", plan(&[change(APP, "update", stack("app"), stack("app"))])).replace('\n', "\r\n");
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let found = shell.deploywatch(&format!("check {} --json", file(bytes).display())).json(1);
        assert_eq!((&found["findings"][0]["address"], &found["findings"][0]["kind"]), (&json!(APP), &json!("blocked")));
    }
    simulator.refuse("AccessDenied", |call| call.service == "cloudformation");
    assert_eq!(
        shell.deploywatch(&format!("check {} --json", file(text).display())).json(7)["unread"][0]["address"],
        APP
    );
}

#[test]
fn a_tainted_pack_is_replaced_only_if_it_has_failed_although_its_summary_is_stuck_either_way() {
    const PACK: &str = "aws_config_organization_conformance_pack.cis";
    let replaced = change(PACK, "delete create", json!({"name": "cis"}), json!({"name": "cis"}));
    let plan = plan(&[with(replaced, [("/action_reason", json!("replace_because_tainted"))])]);
    for (failures, is_denied, exit) in [(0, false, 2), (0, true, 7), (1, false, 5)] {
        let ((simulator, shell), folder) = (simulated(), terraform(&plan, &state([(PACK, json!({"name": "cis"}))])));
        simulator.record(Deploy { began: ago(900), stuck: true, ..Deploy::of(Kind::OrgPack, "cis").failing(failures) });
        simulator.refuse("AccessDenied", move |call| is_denied && call.action == "ListAccounts");
        let ran = run(&shell, folder.path(), "run --grace 0s -- bin/tofu apply p");
        ran.exits(exit);
        assert_eq!(
            (ran.stderr.contains(&format!("tofu untaint {PACK}")), folder.path().join("applied").exists()),
            (exit == 2, exit == 5)
        );
    }
}

#[test]
fn a_signal_while_the_plan_is_made_lets_it_end_and_removes_it() {
    let folder = terraform(&plan(&[]), &state::<&str>([]));
    let running = simulated().1.cli("run -- bin/tofu apply").current_dir(&folder).spawn().unwrap();
    let out = eventually("the plan", || {
        std::fs::read_to_string(folder.path().join("planning")).ok().filter(|out| out.ends_with('\n'))
    });
    let private = Path::new(out.trim().strip_prefix("-out=").unwrap()).parent().unwrap();
    assert!(private.exists());
    kill(Pid::from_raw(running.id() as i32), Signal::SIGTERM).unwrap();
    Ran::from(running.wait_with_output().unwrap()).exits(143);
    assert_eq!(
        [private, &folder.path().join("applied"), &folder.path().join("unlocked")].map(Path::exists),
        [false, false, true]
    );
}

#[test]
fn an_interrupted_wait_is_resumed_member_by_member() {
    let (simulator, shell) = simulated();
    let folder = terraform(&plan(&[create(APP, json!({"name": "app"}))]), &state([(APP, stack("app"))]));
    let running = shell.cli("run -- bin/tofu apply p").current_dir(&folder).spawn().unwrap();
    eventually("the command", || folder.path().join("applied").exists().then_some(()));
    simulator.begin(Deploy::of(Kind::Stack, "app").lasting(20).failing(1));
    std::thread::sleep(Duration::from_secs(9));
    kill(Pid::from_raw(running.id() as i32), Signal::SIGTERM).unwrap();
    let ran = Ran::from(running.wait_with_output().unwrap());
    let resume = ran.stderr.lines().find_map(|line| line.trim().strip_prefix("deploywatch ")).unwrap();
    assert!(shell.deploywatch(&resume.replace('\'', "")).exits(1).contains("stack app: failed"), "{resume}");
}

#[test]
fn the_cdk_writes_its_assembly_only_during_the_command() {
    for stale in [None, Some(manifest(&["renamed"]))] {
        let (simulator, shell) = simulated();
        let cdk = "#!/bin/sh\nmkdir -p out; cp new.json out/manifest.json; touch begun; sleep 3";
        let mut files = vec![("bin/cdk", cdk), ("cdk.json", r#"{"output": "out"}"#)];
        let new = manifest(&["app", "sandbox"]);
        files.extend(
            [("new.json", new.as_str())].into_iter().chain(stale.as_deref().map(|stale| ("out/manifest.json", stale))),
        );
        let (folder, deploy) = (project(&files), Deploy::of(Kind::Stack, "app"));
        let ran = during(&simulator, &folder.path().join("begun"), deploy, || {
            run(&shell, folder.path(), "run !sand* --grace 1s --json -- bin/cdk deploy --all")
        });
        assert_eq!(table(&ran.json(0)), ["deployed app us-east-1"]);
    }
}

#[test]
fn the_action_takes_a_command_without_targets() {
    let (simulator, shell) = simulated();
    let secret = with(create(APP, json!({"name": "initech"})), [("/change/after_sensitive", json!({"name": true}))]);
    let folder = terraform(&plan(&[secret]), &state([(APP, stack("initech"))]));
    let shell = shell.with("PATH", &format!("{}/bin:{}", folder.path().display(), shell.variables["PATH"]));
    let deploy = Deploy::of(Kind::Stack, "initech").failing(1);
    let step = during(&simulator, &folder.path().join("applied"), deploy, || {
        action(&shell, &json!({"run": "tofu apply plan.bin\n"}))
    });
    step.ran.exits(1);
    assert!(step.outputs["summary"].contains(APP), "{:?}", step.outputs);
    let shown = format!("{:?} {:?} {}", step.ran, step.outputs, step.summary);
    assert!(!shown.contains("initech") && shown.contains("(sensitive)"), "{shown}");
}
