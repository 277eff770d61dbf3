//! `bench CLI PLOT [PART]`: deploywatch beside its peers, in one run against the simulator. `make bench` runs it. `PART`
//! is `start`, `plans`, `stats`, `short` or `long`, and without it all of them run.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing, clippy::panic)]

mod crowd;
mod peers;
mod plans;
mod plot;
mod samples;
mod start;
mod stats;
mod waits;

use deploywatch_core::Kind;
use deploywatch_tests::bed::Bed;
use samples::{Row, Waiter, Workload, at_once};

/// Measures every waiter on every workload, all at once.
fn compare(cli: &str, workloads: &[Workload], waiters: &[Waiter]) -> Vec<Row> {
    let pairs = workloads.iter().flat_map(|workload| waiters.iter().map(move |waiter| (workload, *waiter)));
    let rows = at_once(pairs, |(workload, waiter)| match waiter {
        Waiter::Service => Some(waits::in_service(cli, workload)),
        Waiter::InProcess => Some(waits::in_process(cli, &workload.fewer())),
        Waiter::AwsCli => peers::measure(&workload.fewer(), waiter),
        peer => peers::measure(workload, peer),
    });
    rows.into_iter().flatten().collect()
}

fn main() {
    let argument =
        |position: usize| std::env::args().nth(position).expect("give the CLI to measure, and a file for the plot");
    let (cli, plot) = (&argument(1), argument(2));
    let wants = |part: &str| std::env::args().nth(3).is_none_or(|wanted| wanted == part);
    if wants("start") {
        start::measure(&Bed::start(""), cli);
    }
    if wants("plans") {
        plans::measure(cli);
    }
    if wants("stats") {
        stats::measure(cli);
    }
    if wants("short") {
        // The service takes its turn alone, because its emulators and the other waiters need both processors.
        let turns = [&[Waiter::Service][..], &[Waiter::InProcess, Waiter::Tofu, Waiter::AwsCli, Waiter::Cdk]];
        let workloads = plot::KINDS.map(Workload::short);
        let mut rows: Vec<Row> = turns.into_iter().flat_map(|waiters| compare(cli, &workloads, waiters)).collect();
        samples::print("1 to 3 minutes", &mut rows);
        std::fs::write(plot, plot::draw(&rows)).unwrap();
    }
    if wants("long") {
        std::thread::scope(|scope| {
            let crowd = scope.spawn(|| crowd::measure(cli));
            // OpenTofu sees the end of no pack of ten minutes, so its lag is taken from shorter ones.
            let packs =
                scope.spawn(|| compare(cli, &[Kind::Pack, Kind::OrgPack].map(Workload::short), &[Waiter::Tofu]));
            let workloads = [Kind::Pack, Kind::OrgPack, Kind::OrgRule].map(Workload::ten_minutes);
            samples::print("10 minutes", &mut compare(cli, &workloads, &[Waiter::Service, Waiter::Tofu]));
            samples::print("1 to 3 minutes", &mut packs.join().unwrap());
            println!("{}", crowd.join().unwrap());
        });
    }
}
