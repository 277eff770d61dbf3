//! `soak DEPLOYMENTS [FIRST-SEED]`: runs the simulation until it has played so many deployments. Each seed also
//! plays a release. With 1 deployment it replays one seed.

#![allow(clippy::unwrap_used, clippy::expect_used)]

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use deploywatch_simulation::chaos;

fn main() -> std::process::ExitCode {
    let number =
        |position: usize| std::env::args().nth(position).map(|text| text.parse::<usize>().expect("give whole numbers"));
    let (wanted, first) = (number(1).expect("say how many deployments"), number(2).unwrap_or(0));
    let (played, mut seeds, mut signals, mut answers, mut faults, mut failed) = (AtomicUsize::new(0), 0, 0, 0, 0, 0);
    let more = (first as u64..).take(wanted).take_while(|_| played.load(Relaxed) < wanted);
    let run = |seed: u64| {
        if seed.is_multiple_of(10) {
            deploywatch_simulation::workloads::crowd_with_faults(seed);
        }
        (chaos::run(seed), chaos::run_release(seed))
    };
    chaos::run_on_every_core(more, run, |seed, (mut outcome, release)| {
        outcome.violations.extend(release.violations.iter().map(|violation| format!("its release: {violation}")));
        outcome.violations.iter().for_each(|violation| println!("seed {seed}: {violation}"));
        played.fetch_add(outcome.deployments, Relaxed);
        (seeds, signals, answers, faults) =
            (seeds + 1, signals + outcome.signals, answers + outcome.answers, faults + outcome.faults);
        failed += usize::from(!outcome.violations.is_empty());
    });
    println!(
        "{seeds} seeds and as many releases, a crowd for every tenth, {} deployments, {faults} faults, {signals} signals, {answers} verdicts; {failed} seeds failed",
        played.load(Relaxed)
    );
    u8::from(failed > 0).into()
}
