//! Prints the figures of the workloads that the simulated service plays.

use deploywatch_core::{Kind, Verb};
use deploywatch_simulation::chaos::Faults;
use deploywatch_simulation::workloads::{self, Figures, PRICES, Selector, WINDOW};
use deploywatch_simulation::world::{Children, Deploy};

const MONTH: f64 = 30.0 * 86_400.0;

fn ten_minutes(kind: Kind) -> Deploy {
    Deploy::of(kind, "app").lasting(600)
}

/// Each kind's deployment of 10 minutes. The pack is there twice, because only some packs have a stack.
fn every_kind() -> Vec<(String, Deploy)> {
    let with_stack = ("pack with a stack".into(), Deploy { depth: 1, ..ten_minutes(Kind::Pack) });
    Kind::ALL.into_iter().map(|kind| (kind.to_string(), ten_minutes(kind))).chain([with_stack]).collect()
}

fn read_calls() {
    println!("| Read calls in 10 minutes | No waiter | 1 waiter | 50 waiters |\n|---|---|---|---|");
    for (name, deploy) in every_kind() {
        let [none, one, fifty] = [0, 1, 50].map(|waiters| workloads::alone(deploy.clone(), waiters).calls);
        println!("| {name} | {none} | {one} | {fifty} |");
    }
}

fn cost() {
    let row = |name: &str, figures: &Figures, times: f64, worst: &str| {
        let units = figures.units.map(|units| units.to_string()).join(" | ");
        println!("| {name} | {units} | ${:.3} | {worst} |", figures.dollars() * times);
    };
    println!("\n| One | {} | 1,000, or 30 days | Worst lag |", PRICES.map(|(what, _)| what).join(" | "));
    println!("{}|", "|---".repeat(PRICES.len() + 3));
    for (name, deploy) in every_kind() {
        let lags = (600..615).map(|seconds| workloads::alone(deploy.clone().lasting(seconds), 0).worst_lag());
        row(&name, &workloads::alone(deploy.clone(), 0), 1000.0, &format!("{:.1} s", lags.fold(0.0, f64::max)));
    }
    row("idle quarter of an hour", &workloads::idle(WINDOW), MONTH / WINDOW as f64, "");
    let (hub, busiest) = workloads::idle_hub(200, &["us-east-1", "us-west-2", "eu-west-1"]);
    row("idle hour of a hub with 200 accounts in 3 regions", &hub, MONTH / 3600.0, "");
    println!(
        "\nThat hour makes {} read calls, and {busiest:.1} to the busiest API of one account and region",
        hub.calls
    );
}

fn other_workloads() {
    println!(
        "\n| Workload | Mean lag | Worst lag | Read calls | Calls a second to the busiest API |\n|---|---|---|---|---|"
    );
    let row = |name: &str, figures: Figures| {
        let Figures { calls, busiest_rate, .. } = figures;
        println!(
            "| {name} | {:.1} s | {:.1} s | {calls} | {busiest_rate:.1} |",
            figures.mean_lag(),
            figures.worst_lag()
        );
    };
    let crowd =
        |faults: Faults, deploys: Vec<Deploy>, waiters: u64| workloads::together(faults, deploys, waiters, 3600);
    let polled = |deploys: Vec<Deploy>| deploys.into_iter().map(Deploy::silent).collect();
    let fault_free = Faults::default();
    row(
        "200 stacks with events, ending over 5 minutes",
        crowd(fault_free, workloads::crowd(Kind::Stack, 200, 10, 300), 1),
    );
    row(
        "200 polled stacks, all ending at 10 s",
        crowd(fault_free, polled(workloads::crowd(Kind::Stack, 200, 10, 0)), 1),
    );
    row("50 packs without waiters", crowd(fault_free, workloads::crowd(Kind::Pack, 50, 450, 300), 0));
    row("1,000 requests without waiters", crowd(fault_free, workloads::crowd(Kind::Request, 1000, 450, 300), 0));
    row("1,000 of all kinds, with 5 calls a second for each API", workloads::throttled_thousand());
    for kind in [Kind::OrgPack, Kind::OrgRule, Kind::ProvisionedProduct] {
        row(&format!("{kind} of its usual 10 minutes"), workloads::usual_length(kind));
    }
    for (seconds, has_total) in [(10, true), (10, false), (600, true), (600, false)] {
        let name = format!("10,000 instances in {seconds} s, {} a total", if has_total { "with" } else { "without" });
        row(&name, workloads::large_stack_set(seconds, has_total));
    }
    let (rollback, pages) = workloads::large_rollback();
    row(&format!("The last minute of a rollback of 480 resources, with {pages} pages"), rollback);
    for selector in [Selector::Since, Selector::Run] {
        for (verb, seconds) in [(Verb::Create, 3), (Verb::Update, 3), (Verb::Create, 30), (Verb::Update, 30)] {
            row(&format!("{selector:?}, {verb} of {seconds} s"), workloads::selected(selector, verb, seconds));
        }
    }
    row("A killed probe", workloads::killed_probe());
}

/// A child that sends events is tracked by itself too, so its own looks are among the calls.
fn children() {
    println!(
        "\n| One waiter on a stack of 10 minutes | Lag | Read calls | Peak calls a second to one API |\n|---|---|---|---|"
    );
    let with_set = Deploy { children: Children::StackSet, ..ten_minutes(Kind::Stack) };
    let stacks = [
        ("No children", ten_minutes(Kind::Stack)),
        ("A stack set", with_set),
        ("1 ECS service in express mode", workloads::express_stack(1)),
        ("20 ECS services in express mode", workloads::express_stack(20)),
    ];
    for (name, stack) in stacks {
        for (how, stack) in [("with events", stack.clone()), ("polled", stack.silent())] {
            let figures = workloads::alone(stack, 1);
            println!("| {name}, {how} | {:.1} s | {} | {:.1} |", figures.worst_lag(), figures.calls, figures.peak_rate);
        }
    }
}

pub fn measure() {
    read_calls();
    cost();
    other_workloads();
    children();
}
