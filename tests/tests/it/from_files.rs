//! `--from`, with the files of CDK and SAM.
//!
//! `tests/fixtures/releases/cdk.out` has the manifests that aws-cdk 2.1149.0 wrote for three stacks and a stage. Only
//! its report on feature flags was removed.

use std::path::{Path, PathBuf};

use crate::common::*;
use crate::releases::tagged;
use crate::run::once_begun;

/// Ends a release as soon as its members allow.
pub const AT_ONCE: &str = "--grace 0s --quiet-for 0s";

/// Each row of a release's table, as `OUTCOME TARGET REGION`.
pub fn table(release: &Value) -> Vec<String> {
    let row = |row: &Value| ["outcome", "target", "region"].map(|field| row[field].as_str().unwrap()).join(" ");
    let mut rows: Vec<String> = release["members"].as_array().into_iter().flatten().map(row).collect();
    rows.sort();
    rows
}

fn stack(name: &str, region: &str) -> Deploy {
    Deploy::at(&Place::new(HOME, region).unwrap(), Kind::Stack, name)
}

fn write(folder: &Path, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    std::fs::write(folder.join(name), content).unwrap();
    folder.join(name)
}

pub fn manifest(stacks: &[&str]) -> String {
    let stack = json!({"type": "aws:cloudformation:stack", "environment": "aws://unknown-account/unknown-region"});
    json!({"artifacts": stacks.iter().map(|name| (*name, stack.clone())).collect::<Value>()}).to_string()
}

#[test]
fn a_captured_assembly_gives_its_stacks_stages_and_regions() {
    let (simulator, shell) = simulated();
    for (name, region) in [("shop-net", "us-east-1"), ("shop-db", "eu-west-1"), ("Api", "us-west-2")] {
        ended(&simulator, stack(name, region));
    }
    ended(&simulator, stack("shop-other", "us-east-1").failing(1));
    let from = root().join("tests/fixtures/releases/cdk.out");
    let wait = |more: &str| {
        shell.deploywatch(&format!(
            "wait {more} --from {} --region us-west-2 --since 1m {AT_ONCE} --json",
            from.display()
        ))
    };
    let deployed = ["deployed Api us-west-2", "deployed shop-db eu-west-1", "deployed shop-net us-east-1"];
    assert_eq!(table(&wait("").json(5)), [&deployed[..], &["not_reached Prod-Web eu-central-1"]].concat());
    assert_eq!(table(&wait("stack !Prod-*").json(0)), deployed);
}

#[test]
fn a_stack_that_the_command_adds_to_the_assembly_is_judged_too() {
    let (simulator, shell) = simulated();
    ended(&simulator, stack("old", "us-east-1"));
    let folder = tempfile::tempdir().unwrap();
    let flags = format!("--from {} {AT_ONCE} --json", folder.path().display());
    write(folder.path(), "manifest.json", manifest(&["old"]));
    let ran = once_begun(&shell, &flags, || {
        write(folder.path(), "manifest.json", manifest(&["old", "new"]));
        simulator.begin(stack("new", "us-east-1").failing(1));
    });
    assert_eq!(table(&ran.json(1)), ["failed new us-east-1", "unchanged old us-east-1"]);

    let ran = once_begun(&shell, &format!("stack !new {flags}"), || _ = write(folder.path(), "manifest.json", "{"));
    assert!(ran.json(1)["summary"].as_str().unwrap().contains("manifest.json"), "{ran:?}");
}

#[test]
fn a_stack_that_the_command_adds_to_the_assembly_is_judged_if_it_has_the_tag() {
    let (simulator, shell) = simulated();
    ended(&simulator, tagged("old", "shop"));
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "manifest.json", manifest(&["old"]));
    let flags = format!("--from {} --tag team=shop {AT_ONCE} --json", folder.path().display());
    let ran = once_begun(&shell, &flags, || {
        write(folder.path(), "manifest.json", manifest(&["old", "new", "other"]));
        simulator.begin(tagged("new", "shop").failing(1));
        simulator.begin(tagged("other", "search").failing(1));
    });
    assert_eq!(table(&ran.json(1)), ["failed new us-east-1", "unchanged old us-east-1"]);
}

#[test]
fn a_samconfig_is_resolved_as_sam_resolves_it() {
    let (simulator, shell) = simulated();
    for (name, region) in [("app", "us-east-1"), ("app-prod", "eu-west-1"), ("other", "eu-west-2")] {
        ended(&simulator, stack(name, region));
    }
    let toml = "version = 0.1\n[default.global.parameters]\nstack_name = \"app\" # the usual one\n\
        [prod.global.parameters]\nstack_name = \"unused\"\nregion = \"eu-west-1\"\n[prod.deploy.parameters]\nstack_name = 'app-prod'\n";
    let folder = crate::places::project(&[]);
    let sam = folder.path().join("bin/sam").display().to_string();
    let from_windows = write(folder.path(), "samconfig.toml", format!("\u{feff}{}", toml.replace('\n', "\r\n")));
    let yaml = write(folder.path(), "samconfig.yaml", "default: {deploy: {parameters: {stack_name: app}}}");
    for (file, flags, command, wanted) in [
        (&from_windows, "", "SAM deploy", "app us-east-1"),
        (&yaml, "", "SAM deploy", "app us-east-1"),
        (&from_windows, "--config-env prod", "true", "app-prod eu-west-1"),
        (&from_windows, "", "SAM deploy --config-env=prod", "app-prod eu-west-1"),
        (&from_windows, "", "SAM deploy --stack-name other --region eu-west-2", "other eu-west-2"),
    ] {
        let ran = shell.deploywatch(&format!(
            "run --from {} {flags} {AT_ONCE} --json -- {}",
            file.display(),
            command.replace("SAM", &sam)
        ));
        assert_eq!(table(&ran.json(0)), [format!("unchanged {wanted}")], "{flags} {command}");
    }
}

#[test]
fn a_missing_or_malformed_file_is_named_and_the_command_is_not_run() {
    let stage = |folder: &str| {
        json!({"artifacts": {"S": {"type": "cdk:cloud-assembly", "properties": {"directoryName": folder}}}}).to_string()
    };
    let sam = |lines: &str| format!("[default.deploy.parameters]\n{lines}\n");
    for (name, content, wanted) in [
        ("manifest.json", None, "cannot read"),
        ("manifest.json", Some("{\"artifacts\": {".into()), "at line 1 column"),
        ("manifest.json", Some("[1]".into()), "not the manifest of a cloud assembly"),
        ("manifest.json", Some(manifest(&[])), "lists no stack"),
        ("manifest.json", Some(manifest(&["a b"])), "is not the name"),
        ("manifest.json", Some(manifest(&["a*"])), "is not the name"),
        ("manifest.json", Some(manifest(&["a"]).replace("aws://", "")), "has no environment"),
        ("manifest.json", Some(stage(".")), "a stage of itself"),
        ("manifest.json", Some(stage("gone")), "gone/manifest.json"),
        ("samconfig.toml", None, "cannot read"),
        ("samconfig.toml", Some(sam("parameter_overrides = \"Key=hunter2")), "bad TOML at line 2"),
        ("samconfig.toml", Some(String::new()), "has no environment \"default\""),
        ("samconfig.toml", Some(sam("region = 'eu-west-1'")), "has no stack_name"),
        ("samconfig.toml", Some(sam("stack_name = 7")), "stack_name must be text"),
        ("samconfig.toml", Some(sam("stack_name = 'a'\nregion = 'mars'")), "is not a region"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        content.iter().for_each(|content| _ = write(folder.path(), name, content));
        let from = if name == "manifest.json" { folder.path().into() } else { folder.path().join(name) };
        let ran = Shell::default().deploywatch(&format!("run --from {} -- echo deployed", from.display()));
        assert_eq!(ran.exits(2), "");
        let names_the_file = ran.stderr.contains(name) && ran.stderr.contains(folder.path().to_str().unwrap());
        assert!(names_the_file && ran.stderr.contains(wanted) && !ran.stderr.contains("hunter2"), "{wanted}: {ran:?}");
    }
}

#[test]
fn a_manifest_may_be_larger_than_other_files() {
    let (simulator, shell) = simulated();
    ended(&simulator, stack("app", "us-east-1"));
    let (folder, mut large) =
        (tempfile::tempdir().unwrap(), serde_json::from_str::<Value>(&manifest(&["app"])).unwrap());
    large["artifacts"]["app"]["metadata"] = json!(vec!["a line of a stack trace"; 400_000]);
    write(folder.path(), "manifest.json", large.to_string());
    shell.deploywatch(&format!("wait --from {} --since 5m {AT_ONCE}", folder.path().display())).exits(0);
}
