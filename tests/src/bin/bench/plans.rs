//! The time and the memory that a Terraform plan and its state cost `run`, beside Terraform's own.

use std::os::unix::fs::PermissionsExt;
use std::time::Instant;

use deploywatch_simulation::plans::large_plan;
use deploywatch_tests::bed::{Ran, Shell};
use deploywatch_tests::wire::Simulator;

/// It prints files, so that it takes no time of its own. Its `apply` notes the time, and the peak memory of its parent.
const TOFU: &str = r#"#!/bin/sh
case "$1 $#" in
  "show 3") cat plan.json ;;
  "show 2") cat state.json ;;
  *) grep VmHWM "/proc/$PPID/status" > peak ;;
esac"#;

pub fn measure(cli: &str) {
    println!(
        "| Resources | Plan | Until the command starts | Peak memory then | The whole run |\n|---|---|---|---|---|"
    );
    let shell = Shell::at(&Simulator::start().url);
    for size in [500, 5000, 50_000] {
        let (folder, plan) = (tempfile::tempdir().unwrap(), large_plan(size));
        let path = |name: &str| folder.path().join(name);
        for (name, text) in
            [("plan.json", plan.to_string()), ("state.json", plan["prior_state"].to_string()), ("tofu", TOFU.into())]
        {
            std::fs::write(path(name), text).unwrap();
        }
        drop(plan);
        std::fs::set_permissions(path("tofu"), std::fs::Permissions::from_mode(0o755)).unwrap();
        let run = |_| {
            let (began, start) = (std::time::SystemTime::now(), Instant::now());
            // The members are found and then left out, so that no call to AWS is timed.
            let mut command =
                shell.command(cli, &["run", "!aws_cloudformation_stack.*", "--", "./tofu", "apply", "plan.bin"]);
            Ran::from(command.current_dir(&folder).output().unwrap()).ok();
            let (whole, started) = (start.elapsed(), path("peak").metadata().unwrap().modified().unwrap());
            let peak: f64 =
                std::fs::read_to_string(path("peak")).unwrap().split_whitespace().nth(1).unwrap().parse().unwrap();
            (started.duration_since(began).unwrap(), peak as u64 / 1024, whole)
        };
        let mut runs: Vec<_> = (0..5).map(run).collect();
        runs.sort();
        let ((until, peak, whole), megabytes) = (runs[2], path("plan.json").metadata().unwrap().len() / 1_000_000);
        println!("| {size} | {megabytes} MB | {until:.2?} | {peak} MB | {whole:.2?} |");
    }
}
