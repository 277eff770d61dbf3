//! 200 stacks in one command. They begin together, and end at random over five minutes.

use std::sync::atomic::{AtomicBool, Ordering};

use deploywatch_core::{Kind, Time};
use deploywatch_tests::bed::Shell;
use deploywatch_tests::wire::{Simulator, now};
use deploywatch_tests::world::Deploy;

use crate::peers;
use crate::samples::{Lags, Sample, Workload, at_once, is_read, reads};

const STACKS: Workload = Workload { kind: Kind::Stack, count: 200, lasts: 10..310 };

#[derive(Clone, Copy, Debug)]
enum Way {
    Wait,
    ThrottledWait,
    Release,
    ThrottledRelease,
    Tofu,
    Cdk,
}

/// The command exits only after the last stack, so each stack counts as known at the last read of it.
fn deploywatch(simulator: &Simulator, cli: &str, targets: &[&str]) -> (Vec<Sample>, Time) {
    let begun: Vec<Deploy> = STACKS.deploys().into_iter().map(|deploy| simulator.begin(deploy)).collect();
    Shell::at(&simulator.url).run(cli, &[&["wait", "stack"], targets].concat()).ok();
    let (exited, sample) = (now(), |deploy| Sample { known: reads(simulator, &deploy).last().unwrap().at, deploy });
    (begun.into_iter().map(sample).collect(), exited)
}

fn row(cli: &str, way: Way) -> String {
    let (simulator, deploys) = (&Simulator::start(), STACKS.deploys());
    simulator.state().lists_stacks = true;
    if matches!(way, Way::ThrottledWait | Way::ThrottledRelease) {
        let is_first = AtomicBool::new(true);
        simulator.refuse("Throttling", move |call| {
            call.action == "DescribeStackEvents" && is_first.swap(false, Ordering::Relaxed)
        });
    }
    let names: Vec<&str> = deploys.iter().map(|deploy| deploy.resource.name.as_str()).collect();
    let by_peer = |peer: fn(&Simulator, &[Deploy])| {
        peer(simulator, &deploys);
        let exited = now();
        (peers::results(simulator).1, exited)
    };
    let (samples, exited) = match way {
        Way::Wait | Way::ThrottledWait => deploywatch(simulator, cli, &names),
        Way::Release | Way::ThrottledRelease => deploywatch(simulator, cli, &["k*"]),
        Way::Tofu => by_peer(peers::tofu),
        Way::Cdk => by_peer(peers::cdk),
    };
    let state = simulator.state();
    let began = state.begun.first().unwrap().began;
    let calls = state.calls.iter().filter(|call| is_read(call) && call.at >= began).count();
    let exit = exited.since(state.begun.iter().map(Deploy::ended).max().unwrap()).as_secs_f64();
    format!("| {way:?} | {} | {calls} | {exit:.1} s |", Lags::of(&samples).cells())
}

pub fn measure(cli: &str) -> String {
    let ways = [Way::Wait, Way::ThrottledWait, Way::Release, Way::ThrottledRelease, Way::Tofu, Way::Cdk];
    let rows = at_once(ways, |way| row(cli, way)).join("\n");
    format!(
        "\n| 200 stacks | {} | Read calls | Exit after the last end |\n{}|\n{rows}",
        Lags::HEADINGS,
        "|---".repeat(8)
    )
}
