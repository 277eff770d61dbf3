//! What users see, pinned in `tests/golden`. `UPDATE_EXPECT=1 make test` writes those files again.

use std::io::{BufRead, BufReader};

use deploywatch_simulation::stage::at;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::common::*;

pub fn golden(name: &str, text: &str) {
    expect_test::expect_file![root().join("tests/golden").join(name)].assert_eq(text);
}

#[test]
fn the_last_screens() {
    let (simulator, shell) = simulated();
    let mut screens = String::new();
    for kind in Kind::ALL {
        for (name, failures) in [("good", 0), ("bad", 2)] {
            let deploy =
                Deploy { began: at(0), depth: 2, stuck: true, ..Deploy::of(kind, name).lasting(432).failing(failures) };
            let deploy = simulator.record(deploy);
            let line = format!("status {kind} {}", deploy.resource.name);
            let ran = shell.deploywatch(&line);
            let text = ran.exits(deploy.exit().code().into());
            // ACM does not say when a certificate failed, so its first line holds today's date.
            let skipped = if kind == Kind::Certificate && failures > 0 { text.find('\n').unwrap() + 1 } else { 0 };
            screens += &format!("$ deploywatch {line}\n{}\n", &text[skipped..]);
        }
    }
    golden("last-screens.txt", &screens);
}

#[test]
fn real_reports_meet_the_schema_and_so_does_a_later_versions_kind() {
    let schema = serde_json::from_slice(&std::fs::read(root().join("docs/report.schema.json")).unwrap()).unwrap();
    let (simulator, shell) = simulated();
    for kind in Kind::ALL {
        let deploy = crate::common::ended(&simulator, Deploy::of(kind, "app").failing(2));
        let ran = shell.deploywatch(&format!("status {kind} {} --json", deploy.resource.name));
        let mut report = ran.json(deploy.exit().code().into());
        assert!(jsonschema::is_valid(&schema, &report) && report["kind"] == kind.as_str(), "{report}");
        assert!(schema["properties"]["kind"]["examples"].as_array().unwrap().contains(&report["kind"]));
        report["kind"] = "time-machine".into();
        assert!(jsonschema::is_valid(&schema, &report));
        report["state"] = "fine".into();
        assert!(!jsonschema::is_valid(&schema, &report));
    }
}

#[test]
fn completions() {
    for name in ["bash", "zsh", "fish"] {
        assert!(simulated().1.deploywatch(&format!("completions {name}")).ok().contains("max-failed"));
    }
}

#[test]
fn the_history_page() {
    let (simulator, shell) = simulated();
    simulator.record(Deploy {
        began: at(0),
        size: 6,
        depth: 1,
        ..Deploy::of(Kind::Stack, "billing").lasting(432).failing(1)
    });
    let page = file("");
    shell.deploywatch(&format!("history stack billing --html {}", page.display())).exits(0);
    golden("history.html", &std::fs::read_to_string(page).unwrap());
    golden("history.txt", &shell.deploywatch("history stack billing").ok());
}

#[test]
fn doctor_names_what_is_missing() {
    let (simulator, shell) = simulated();
    simulator.refuse("AccessDeniedException", |call| call.service == "controltower");
    shell.deploywatch("doctor").exits(0);
    simulator.refuse("AccessDenied", |call| call.service == "acm");
    simulator.refuse("OrganizationAccessDeniedException", |call| call.action.contains("Organization"));
    golden("doctor.txt", shell.deploywatch("doctor").exits(1));
}

#[test]
fn an_unknown_name_shows_close_matches_and_an_interrupt_how_to_reattach() {
    let (simulator, shell) = simulated();
    simulator.begin(Deploy::of(Kind::Stack, "billing"));
    let mut child = shell.cli("wait stack biling --since 2026-03-02T11:00:00Z --json").spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.ends_with("did you mean billing?")));
    kill(Pid::from_raw(child.id() as i32), Signal::SIGINT).unwrap();
    assert_eq!(
        lines.last().unwrap(),
        "  deploywatch wait stack biling --region us-east-1 --since 2026-03-02T11:00:00Z"
    );
    assert_eq!(Ran::from(child.wait_with_output().unwrap()).json(130)["error"], "the wait was interrupted");
}

#[test]
fn a_closed_pipe_leaves_the_exit_code_alone() {
    let (simulator, shell) = simulated();
    simulator.begin(Deploy::of(Kind::OrgPack, "cis").failing(1));
    let mut child = shell.cli("wait org-pack cis").spawn().unwrap();
    drop((child.stdout.take(), child.stderr.take()));
    assert_eq!(child.wait().unwrap().code(), Some(3));
}

#[test]
fn a_profile_with_a_credential_process_gives_the_keys_and_the_region() {
    let (simulator, mut shell) = simulated();
    let keys = file(json!({"Version": 1, "AccessKeyId": "555566667777", "SecretAccessKey": "test"}).to_string());
    let config = file(format!("[profile tool]\nregion = eu-west-2\ncredential_process = cat {}\n", keys.display()));
    shell.variables.retain(|name, _| !name.ends_with("REGION"));
    let report = shell
        .with("AWS_CONFIG_FILE", config.to_str().unwrap())
        .deploywatch("status pack any --profile tool --json")
        .json(5);
    assert_eq!((&report["account"], &report["region"]), (&json!("555566667777"), &json!("eu-west-2")));
    assert!(simulator.state().calls.iter().all(|call| call.key == "555566667777"));
}

#[test]
fn list_filters_and_pages_and_history_shows_the_transitions() {
    let bed = Bed::shared();
    let place = deploywatch_core::Place::new(deploywatch_tests::world::HOME, "eu-north-1").unwrap();
    let first =
        bed.simulator.record(Deploy { began: ago(100), silent: false, ..Deploy::at(&place, Kind::Stack, "listed") });
    let mut deploys = vec![first.clone()];
    deploys.extend([90, 80].map(|age| bed.simulator.record(Deploy { began: ago(age), ..first.then(Verb::Update) })));
    // The service must see the last deploy running. So that one begins only once the functions have started and caught
    // up, which can take many seconds while other tests deploy their beds.
    bed.signal(&deploys[2]);
    deploys.push(bed.simulator.begin(first.then(Verb::Update).lasting(20).failing(1)));
    let ids: Vec<Value> = deploys.iter().rev().map(|deploy| bed.signal(deploy)["id"].take()).collect();

    let client = bed.client();
    let list = |flags: &str| client.deploywatch(&format!("list --json --region eu-north-1 {flags}")).json(0);
    let of =
        |page: &Value| page["deployments"].as_array().unwrap().iter().map(|row| row["id"].clone()).collect::<Vec<_>>();
    let page = list("--limit 3");
    let rest = list(&format!("--limit 3 --next {}", page["next"].as_str().unwrap()));
    assert_eq!(([of(&page), of(&rest)].concat(), &rest["next"]), (ids.clone(), &Value::Null));
    assert_eq!(of(&list("--state failed --kind stack")), ids[..1]);
    assert_eq!(of(&list(&format!("--since {}", deploys[2].began))), ids[..2]);
    assert!(
        of(&list("--kind pack")).is_empty()
            && client.deploywatch("list --region eu-north-1").ok().contains("stack listed")
    );

    let line = format!("history stack listed --region eu-north-1 --id {}", ids[0].as_str().unwrap());
    let transitions = client.deploywatch(&format!("{line} --json")).json(0)["deployments"][0]["transitions"].take();
    assert!(
        transitions[0]["state"] != "failed" && transitions.as_array().unwrap().last().unwrap()["state"] == "failed",
        "{transitions}"
    );
    assert!(client.deploywatch(&line).ok().starts_with("SEEN"));
}
