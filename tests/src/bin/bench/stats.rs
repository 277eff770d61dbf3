//! The time that `stats` takes on a month of records, beside the table's own.

use std::time::Instant;

use deploywatch_simulation::month::Month;
use deploywatch_tests::bed::{Ran, Shell};
use deploywatch_tests::wire::Simulator;

pub fn measure(cli: &str) {
    println!("| Deployments | Processor time | Peak memory | With the simulated table |\n|---|---|---|---|");
    for size in [10_000, 100_000] {
        let simulator = Simulator::start();
        simulator.state().table = Month::play(size, 1).table;
        // The table is served by this process, so the CLI's own processor time leaves the table's out.
        const TIMED: &str = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); \
            own = resource.getrusage(resource.RUSAGE_CHILDREN); print(own.ru_utime + own.ru_stime, own.ru_maxrss, file=sys.stderr)";
        let run = |_| {
            let (start, line) = (Instant::now(), "stats --service deploywatch --since 2026-03-01 --by target --json");
            let words: Vec<&str> = ["-c", TIMED, cli].into_iter().chain(line.split(' ')).collect();
            let ran: Ran = Shell::at(&simulator.url).run("python3", &words);
            assert_eq!(ran.json(0)["total"]["deployments"], size);
            let (seconds, kilobytes) = ran.stderr.lines().last().unwrap().split_once(' ').unwrap();
            let processor = std::time::Duration::from_secs_f64(seconds.parse().unwrap());
            (processor, kilobytes.parse::<u64>().unwrap() / 1024, start.elapsed())
        };
        let mut runs: Vec<_> = (0..5).map(run).collect();
        runs.sort();
        let (processor, peak, whole) = runs[2];
        println!("| {size} | {processor:.2?} | {peak} MB | {whole:.2?} |");
    }
}
