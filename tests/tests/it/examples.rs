//! Runs the commands that the manual shows with their output, and compares the two.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::common::*;
use crate::places::project;

/// The script prints this after each command, followed by the command's exit code.
const END: &str = "@@@ ";

/// A command on the page, and the output that the page shows for it.
struct Step {
    command: String,
    shown: Vec<String>,
}

fn steps(page: &str) -> Vec<Step> {
    let blocks = page.split("```console\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let mut steps: Vec<Step> = Vec::new();
    for line in blocks.collect::<String>().replace("\\\n", "").lines() {
        match line.strip_prefix("$ ") {
            Some(command) => steps.push(Step { command: command.into(), shown: Vec::new() }),
            None => steps.last_mut().unwrap().shown.push(masked(line)),
        }
    }
    steps
}

/// Hides the words that change from run to run: ids, times and durations. A plain number, such as an exit code, stays.
fn masked(line: &str) -> String {
    let varies = |word: &str| word.contains(char::is_numeric) && word.contains(char::is_alphabetic);
    line.split(' ').map(|word| if varies(word) { "#" } else { word }).collect::<Vec<_>>().join(" ")
}

/// Whether `printed` is `shown`, in which a line `...` stands for any number of lines.
fn matches(shown: &[String], printed: &[String]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((line, rest)) if line == "..." => (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..])),
        Some((line, rest)) => printed.first() == Some(line) && matches(rest, &printed[1..]),
    }
}

/// Types the page's commands into the shell that `command` opens. Each must exit with `exit`, unless it only sets a
/// variable, or the page goes on to show its exit code.
fn play(page: &str, mut command: Command, exit: u8) {
    let steps = steps(page);
    assert!(!steps.is_empty());
    // The exit code is restored after the marker, because the page prints it with `echo $?`.
    let line = |step: &Step| format!("{}\ncode=$?; echo {END}$code; (exit $code)\n", step.command);
    let script = format!("{{\n{}}} </dev/null 2>&1\n", steps.iter().map(line).collect::<String>());
    let mut shell = command.stdin(Stdio::piped()).spawn().unwrap();
    shell.stdin.take().unwrap().write_all(format!("echo {END}0\n{script}").as_bytes()).unwrap();
    let output = String::from_utf8(shell.wait_with_output().unwrap().stdout).unwrap();

    let mut lines = output.lines().skip_while(|line| !line.starts_with(END)).skip(1).peekable();
    for (index, step) in steps.iter().enumerate() {
        let printed: Vec<String> =
            std::iter::from_fn(|| lines.next_if(|line| !line.starts_with(END))).map(masked).collect();
        assert!(matches(&step.shown, &printed), "$ {}\n{}", step.command, printed.join("\n"));
        let code_is_shown = steps.get(index + 1).is_some_and(|next| next.command == "echo $?");
        let (code, wanted) = (&lines.next().unwrap()[END.len()..], if step.command.contains("=$(") { 0 } else { exit });
        assert!(code_is_shown || code == wanted.to_string(), "$ {}\nexited with {code}", step.command);
    }
}

fn page(name: &str) -> String {
    std::fs::read_to_string(root().join("docs").join(name)).unwrap()
}

fn sh(shell: &Shell, folder: &std::path::Path) -> Command {
    let path = format!("bin:{}:{}", built("deploywatch").with_file_name("").display(), shell.variables["PATH"]);
    let mut command = shell.with("PATH", &path).command("sh", &[]);
    command.current_dir(folder);
    command
}

#[test]
fn getting_started() {
    // The functions are zipped here, once for all tests, so that the emulator's process does not write the same files.
    let shell = Shell::default().with("ZIPS", deploywatch_tests::bed::zips().to_str().unwrap());
    let mut emulator = shell.command(built("emulator"), &[]);
    emulator.current_dir(root());
    play(&page("getting-started.md"), emulator, 0);
}

#[test]
fn diff_plan_and_apply() {
    let (_simulator, shell) = simulated();
    crate::resources::create(&shell, "AWS::Logs::LogGroup", &json!({"LogGroupName": "app-logs", "RetentionInDays": 7}));
    play(&page("guides/resources.md"), sh(&shell, project(&[]).path()), 0);
}

/// Plays a kind's section of the guide, and denies every call that its policy does not allow.
fn play_kind(kind: Kind, section: &str) {
    let (simulator, shell) = simulated();
    let policy: Value = serde_json::from_str(section.split("```").nth(3).unwrap().trim_start_matches("json")).unwrap();
    // Control Tower's calls are named by their paths, such as `get-control-operation`.
    let allowed = format!("{}:GetCallerIdentity\"", policy["Statement"][0]["Action"]).to_lowercase();
    let is_allowed = move |action: &str| allowed.contains(&format!(":{}\"", action.replace('-', "").to_lowercase()));
    simulator.refuse("AccessDeniedException", move |call| !is_allowed(&call.action));
    // The first flag that names something names the resource, or an ECS service's cluster.
    let mut words = section.split_once("run -- ").map_or("", |(_, command)| command).split_whitespace();
    let target = words.find(|word| word.ends_with("-name") || *word == "--cluster").and_then(|_| words.next());
    let mut deploy = Deploy::of(kind, target.unwrap_or("0a1b2c3d"));
    if target.is_some() {
        deploy = simulator.record(Deploy { began: ago(600), ..deploy }).then(Verb::Update);
    }
    // This AWS CLI waits until the test has begun the deploy, and then prints its name.
    let folder = project(&[("bin/aws", "#!/bin/sh\ntouch called; until [ -s name ]; do sleep 0.1; done; cat name")]);
    let (failures, exit) =
        if kind == Kind::Certificate { (0, 0) } else { (1, deploy.clone().failing(1).exit().code()) };
    std::thread::scope(|scope| {
        scope.spawn(|| play(section, sh(&shell, folder.path()), exit));
        eventually("the call of aws", || folder.path().join("called").exists().then_some(()));
        let deploy = simulator.begin(Deploy { stuck: true, ..deploy.failing(failures) });
        std::fs::write(folder.path().join("name"), deploy.resource.name + "\n").unwrap();
    });
}

#[test]
fn every_kind_with_only_its_own_policy() {
    let guide = page("guides/kinds.md");
    std::thread::scope(|scope| {
        for kind in Kind::ALL {
            let section = guide.split("\n## ").find(|section| section.contains(&format!(" policy {kind} "))).unwrap();
            scope.spawn(move || play_kind(kind, section));
        }
    });
}
