//! `soak DEPLOYMENTS [FIRST-SEED]`: runs the simulation until it has played so many deployments. Each seed also plays a
//! release, and a plot of the operator's check. With 1 deployment it replays one seed.
//!
//! Without a first seed it takes one at random, because seeds that have been run before can find nothing new.

#![allow(clippy::unwrap_used, clippy::expect_used)]

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use deploywatch_simulation::chaos::{self, operator};

fn main() -> std::process::ExitCode {
    let number = |position: usize| Some(std::env::args().nth(position)?.parse::<u64>().expect("give whole numbers"));
    let wanted = number(1).expect("say how many deployments");
    let first = number(2).unwrap_or_else(|| fastrand::u64(1_000_000..1 << 48));
    println!("the first seed is {first}");
    let (played, mut seeds, mut signals, mut answers, mut faults, mut failed) = (AtomicU64::new(0), 0, 0, 0, 0, 0);
    let more = (first..first + wanted).take_while(|_| played.load(Relaxed) < wanted);
    let (crowd_waits, unanswered) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let play = |seed: u64| {
        if seed.is_multiple_of(10) {
            let crowd = deploywatch_simulation::workloads::crowd_with_faults(seed);
            crowd_waits.fetch_add(crowd.lags.len() + crowd.unanswered, Relaxed);
            unanswered.fetch_add(crowd.unanswered, Relaxed);
        }
        (chaos::run(seed), chaos::run_release(seed), operator::run(seed))
    };
    let run = |seed: u64| std::panic::catch_unwind(|| play(seed)).ok();
    chaos::run_on_every_core(more, run, |seed, outcomes| {
        let Some((mut outcome, release, operator)) = outcomes else {
            failed += 1;
            return println!("seed {seed}: it panicked");
        };
        outcome.violations.extend(release.violations.iter().map(|violation| format!("its release: {violation}")));
        outcome.violations.extend(operator.violation.map(|violation| format!("the operator's check: {violation}")));
        outcome.violations.iter().for_each(|violation| println!("seed {seed}: {violation}"));
        played.fetch_add(outcome.deployments as u64, Relaxed);
        (seeds, signals, answers, faults) =
            (seeds + 1, signals + outcome.signals, answers + outcome.answers, faults + outcome.faults);
        failed += usize::from(!outcome.violations.is_empty());
    });
    println!(
        "{seeds} seeds, each with a release and the operator's check, a crowd for every tenth, {} deployments, {faults} faults, {signals} signals, {answers} verdicts; {failed} seeds failed",
        played.load(Relaxed)
    );
    let (crowd_waits, unanswered) = (crowd_waits.into_inner(), unanswered.into_inner());
    println!("{unanswered} of {crowd_waits} waits in the crowds ended without a verdict");
    // Over many crowds that must stay under 1%. A single crowd may have a few more.
    u8::from(failed > 0 || unanswered > 9.max(crowd_waits / 100)).into()
}
