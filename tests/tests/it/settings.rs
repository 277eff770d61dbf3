//! Every interface has each of a wait's settings, and the command that resumes an interrupted wait keeps them all.

use std::io::{BufRead, BufReader};

use deploywatch_core::waiter::Setting;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::common::*;

#[test]
fn every_interface_has_every_setting() {
    let read = |path: &str| std::fs::read_to_string(root().join(path)).unwrap();
    let (action, script) = (read("infra/github-action/action.yml"), read("infra/github-action/wait.sh"));
    let (manual, provider) = (read("docs/reference/settings.md"), read("infra/terraform/src/wait.rs"));
    let help = Shell::default().deploywatch("wait --help").ok();
    for setting in Setting::ALL {
        let key = setting.key();
        assert!(manual.lines().any(|row| row.starts_with('|') && row.contains(&format!("`{key}`"))), "{key}");
        // Only the gate refuses a wait without a selector.
        assert!(provider.contains(&format!("\"{key}\",")) || *setting == Setting::Latest, "{key}");
        let Some(flag) = setting.flag() else { continue };
        assert!(help.split_whitespace().any(|word| word == format!("--{flag}")), "{flag}");
        assert!(manual.contains(&format!("`--{flag}")), "{flag}");
        // The Action takes one or more regions in one input.
        let input = if *setting == Setting::Region { "regions".into() } else { flag };
        let variable = format!("INPUT_{}: ${{{{ inputs.{input} }}}}", input.to_uppercase().replace('-', "_"));
        assert!(action.contains(&format!("\n  {input}:\n")) && action.contains(&variable), "{input}");
        assert!(script.split([' ', ';']).any(|word| word == input), "{input}");
    }
}

/// Interrupts the command once it shows the running operation, and returns the command that it prints.
fn interrupted(shell: &Shell, line: &str) -> String {
    let mut child = shell.cli(line).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("in progress")), "{line}");
    kill(Pid::from_raw(child.id() as i32), Signal::SIGINT).unwrap();
    let printed = lines.find(|line| line.starts_with("  deploywatch wait")).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    printed.trim().into()
}

/// A resource that was created five minutes ago, and its update, which runs for a while and then fails.
fn failing_update(simulator: &Simulator, kind: Kind, seconds: u64) -> Deploy {
    let tags = [("team".into(), "shop".into())].into();
    let made = simulator.record(Deploy { began: ago(300), tags, ..Deploy::of(kind, "app") });
    simulator.begin(made.then(Verb::Update).lasting(seconds).failing(1))
}

#[test]
fn the_resuming_command_keeps_every_setting() {
    let (simulator, shell) = simulated();
    let config = file("[profile ci]\naws_access_key_id = test\naws_secret_access_key = test\n");
    let shell = shell.with("AWS_CONFIG_FILE", config.to_str().unwrap());
    let (set, _) = (failing_update(&simulator, Kind::StackSet, 600), failing_update(&simulator, Kind::Stack, 600));
    let certificate = simulator.begin(Deploy::of(Kind::Certificate, "app").lasting(86_400));
    let going = simulator.record(Deploy { began: ago(300), ..Deploy::of(Kind::Stack, "old") });
    simulator.begin(going.then(Verb::Delete).lasting(600));
    simulator.begin(
        Deploy::at(&deploywatch_core::Place::new(&account(7), "eu-west-1").unwrap(), Kind::Stack, "app").lasting(600),
    );
    let lines = [
        format!("stack-set app|--operation {}|--max-failed 10%|--ignore-account {}", set.operation_id(), account(1)),
        format!("stack-set app*|--since {}|--call-as self|--fail-fast|--max-failed 3|--allow-unchanged", set.began),
        "stack app*|--tag team=shop|--release shop|--label ticket=7|--timeout 1h|--grace 5s|--quiet-for 9s".into(),
        "stack old|--for delete|--require-change|--profile ci".into(),
        format!("stack app|--account {}|--region eu-west-1|--member-role reader", account(7)),
        format!("certificate {}|--until records-ready", certificate.resource.name),
    ];
    for line in &lines {
        let printed = interrupted(&shell, &format!("wait {}", line.replace('|', " "))).replace('\'', "");
        line.split('|').for_each(|part| assert!(printed.contains(part), "{part} in {printed}"));
    }
    for flag in Setting::ALL.iter().filter_map(|setting| setting.flag()) {
        assert!(lines.iter().any(|line| line.contains(&format!("|--{flag}"))), "no line has --{flag}");
    }
}

#[test]
fn the_resuming_command_selects_the_same_operation_after_a_later_success() {
    for selector in ["--since 10m", "--operation ID", ""] {
        let (simulator, shell) = simulated();
        let update = failing_update(&simulator, Kind::Stack, 12);
        let printed =
            interrupted(&shell, &format!("wait stack app {}", selector.replace("ID", &update.operation_id())));
        eventually("the update's end", || update.is_over(ago(1)).then_some(()));
        simulator.begin(update.then(Verb::Update).lasting(1));
        let resumed = printed.replacen("deploywatch", built("deploywatch").to_str().unwrap(), 1) + " --json";
        assert_eq!(shell.run("sh", &["-c", &resumed]).json(1)["started_at"], update.began.to_string(), "{printed}");
    }
}
