//! Runs each command that gives a verdict on the README's first screen and in `docs/getting-started.md`, just after an
//! earlier deploy that ended the other way.

use std::path::Path;

use deploywatch_tests::bed::aws_cli;

use crate::common::*;
use crate::from_files::manifest;
use crate::places::project;

/// The page's line that begins so, with what continues it and without its comment.
fn command(page: &str, start: &str) -> String {
    let text = std::fs::read_to_string(root().join(page)).unwrap().replace("\\\n", "");
    let line = text.lines().map(|line| line.trim_start_matches("$ ")).find(|line| line.starts_with(start));
    line.unwrap_or_else(|| panic!("{page} has no {start}")).split(" #").next().unwrap().trim().into()
}

/// A template that differs from every other version. It fails if it takes the name of a parameter that exists.
fn template(stack: &str, version: usize, fails: bool) -> String {
    let parameter = |name: &str| {
        format!("{{Type: AWS::SSM::Parameter, Properties: {{Name: {name}, Type: String, Value: v{version}}}}}")
    };
    let clash = if fails { format!("  Clash: {}\n", parameter("/taken")) } else { String::new() };
    format!(
        "Parameters:\n  Name: {{Type: String, Default: x}}\nResources:\n  Own: {}\n{clash}",
        parameter(&format!("/{stack}"))
    )
}

fn run(shell: &Shell, folder: &Path, line: &str) -> Ran {
    let folders = [folder.join("bin"), built("deploywatch").with_file_name(""), aws_cli().with_file_name("")];
    let path = folders.map(|folder| folder.display().to_string()).join(":") + ":" + &shell.variables["PATH"];
    let shell = shell.with("PATH", &path).with("template", "billing.yaml");
    shell.command("sh", &["-c", line]).current_dir(folder).output().unwrap().into()
}

/// Deploys `stack` with `deploy`: once to create it, and then twice, so that a failure follows a success and a success a
/// failure. After each, `deploy` and all of `then` must give the verdict on that one.
fn both_ways(shell: &Shell, stack: &str, deploy: &str, then: &[String]) {
    // Like `aws cloudformation update-stack`, this CDK exits 0 whatever becomes of the stack.
    let cdk = format!("#!/bin/sh\naws cloudformation deploy --stack-name {stack} --template-file billing.yaml || true");
    let folder = project(&[("bin/cdk", &cdk), ("cdk.out/manifest.json", &manifest(&[stack]))]);
    shell.aws("ssm put-parameter --name /taken --type String --value x --overwrite").ok();
    for (version, fails) in [false, true, false].into_iter().enumerate() {
        std::fs::write(folder.path().join("billing.yaml"), template(stack, version, fails)).unwrap();
        for line in [deploy].into_iter().chain(then.iter().map(String::as_str)) {
            let ran = run(shell, folder.path(), line);
            let state = if fails { ": failed" } else { ": succeeded" };
            assert!(ran.code == i32::from(fails) && ran.stdout.contains(state), "{version} {line}: {ran:?}");
        }
        let why = run(shell, folder.path(), &command("README.md", "deploywatch why").replace("billing", stack));
        assert_eq!(why.stdout.contains("Clash"), version > 0, "{why:?}");
        assert_eq!(why.stdout.contains("there has been a later deployment: update succeeded"), version == 2, "{why:?}");
    }
}

#[test]
fn the_readmes_run_wait_and_why() {
    let (_server, shell) = Server::plain_ministack();
    let line = |start| command("README.md", start);
    both_ways(&shell, "billing", &line("deploywatch run -- aws"), &[line("deploywatch wait stack")]);
}

#[test]
fn the_readmes_run_of_an_assembly() {
    let (_server, shell) = Server::plain_ministack();
    both_ways(&shell, "app", &command("README.md", "deploywatch run -- cdk"), &[]);
}

#[test]
fn the_readmes_wait_for_an_organization_pack() {
    for (before, now, exit) in [(0, 1, 3), (1, 0, 0)] {
        let (simulator, shell) = simulated();
        let earlier = simulator.record(Deploy { began: ago(120), ..Deploy::of(Kind::OrgPack, "cis").failing(before) });
        // Reads can be stale, so the deploy shows only after the wait's first read.
        let began = deploywatch_tests::wire::now() + std::time::Duration::from_secs(3);
        simulator.record(Deploy { began, stuck: true, ..earlier.then(Verb::Update).failing(now) });
        run(&shell, root(), &command("README.md", "deploywatch wait org-pack")).exits(exit);
    }
}

#[test]
fn the_guides_runs_without_a_service() {
    let (_server, shell) = Server::plain_ministack();
    let line = |start| command("docs/getting-started.md", start);
    both_ways(&shell, "hello", &line("deploywatch run -- aws cloudformation deploy --stack-name hello"), &[]);
    // A stack is created only once, so the deploy before is that of a stack which has been deleted since.
    let folder = project(&[]);
    for (version, fails) in [false, true, false].into_iter().enumerate() {
        std::fs::write(folder.path().join("billing.yaml"), template("twin", version, fails)).unwrap();
        run(&shell, folder.path(), &line("deploywatch run -- aws cloudformation create-stack")).exits(fails.into());
        shell.aws("cloudformation delete-stack --stack-name twin").ok();
        shell.aws("cloudformation wait stack-delete-complete --stack-name twin").ok();
    }
}

#[test]
fn the_guides_run_through_the_service() {
    let bed = Bed::start("");
    both_ways(
        &bed.client(),
        "welcome",
        &command("docs/getting-started.md", "deploywatch run -- aws cloudformation deploy --stack-name welcome"),
        &[],
    );
}
