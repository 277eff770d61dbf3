use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use deploywatch_core::waiter::{MaxFailed, Until};
use deploywatch_simulation::chaos::{Outcome, run, run_on_every_core};

use crate::common::*;

/// The name of a way to ask, and a test for it.
type Way = (&'static str, fn(&Ask) -> bool);

const WAYS_TO_ASK: [Way; 15] = [
    ("no selector", |ask| ask.pick == Pick::Current && ask.until == Until::Settled),
    ("status", |ask| ask.until == Until::Now),
    ("--since", |ask| matches!(ask.pick, Pick::Since(_))),
    ("--operation", |ask| matches!(ask.pick, Pick::Operation(_))),
    ("--for delete", |ask| ask.for_delete),
    ("--allow-unchanged", |ask| ask.allow_unchanged && ask.command.is_none()),
    ("--until records-ready", |ask| ask.until == Until::RecordsReady),
    ("--fail-fast", |ask| ask.fail_fast),
    ("--timeout", |ask| ask.deadline.is_some()),
    ("--max-failed N", |ask| matches!(ask.tolerance.max_failed, Some(MaxFailed::Count(_)))),
    ("--max-failed N%", |ask| matches!(ask.tolerance.max_failed, Some(MaxFailed::Percent(_)))),
    ("--ignore-account", |ask| !ask.tolerance.ignored_accounts.is_empty()),
    ("run", |ask| ask.command.is_some() && ask.allow_unchanged),
    ("run --require-change", |ask| {
        ask.command.as_ref().is_some_and(|exit| exit.failure.is_none()) && !ask.allow_unchanged
    }),
    ("run with a failed command", |ask| ask.command.as_ref().is_some_and(|exit| exit.failure.is_some())),
];

/// Checks that the seeds exercised the service. One that was asked nothing, or answered nothing, would break no
/// invariant.
fn assert_much_was_played(outcomes: &BTreeMap<u64, Outcome>) {
    let sum = |count: fn(&Outcome) -> usize| outcomes.values().map(count).sum::<usize>();
    let (deployments, questions) = (sum(|outcome| outcome.deployments), sum(|outcome| outcome.questions.len()));
    let (signals, answers) = (sum(|outcome| outcome.signals), sum(|outcome| outcome.answers));
    assert!(
        signals * 10 > deployments * 8 && answers * 10 > questions * 8,
        "{deployments} {signals} {questions} {answers}"
    );
    assert!(sum(|outcome| outcome.slow_signals) >= 100);

    for (way, is_asked) in WAYS_TO_ASK {
        let times = outcomes.values().flat_map(|outcome| &outcome.questions).filter(|ask| is_asked(ask)).count();
        assert!(times >= 100, "{way} was asked {times} times");
    }
    let played: BTreeSet<_> = outcomes.values().flat_map(|outcome| outcome.statuses.iter().copied()).collect();
    let known = deploywatch_core::kinds::vocabularies()
        .flat_map(|list| list.statuses.iter().map(|status| (list.title, status.name)));
    assert_eq!(known.filter(|status| !played.contains(status)).collect::<Vec<_>>(), [], "these were never played");
}

#[test]
fn five_hundred_seeds_break_no_invariant() {
    let mut outcomes = BTreeMap::new();
    run_on_every_core(0..500, run, |seed, outcome| _ = outcomes.insert(seed, outcome));
    let violations = outcomes
        .iter()
        .flat_map(|(seed, outcome)| outcome.violations.iter().map(move |v| format!("seed {seed}: {v}\n")));
    let violations: String = violations.collect();
    assert!(violations.is_empty(), "replay one with `soak 1 SEED`:\n{violations}");
    assert_much_was_played(&outcomes);
    expect_test::expect_file!["../../../golden/fingerprints.txt"].assert_eq(&fingerprints(&outcomes));
}

/// Two digests that show whether a change did anything, and a table that shows what it did. A change that only moves or
/// renames code leaves all three as they are.
fn fingerprints(outcomes: &BTreeMap<u64, Outcome>) -> String {
    let (mut writes, mut answers) = (DefaultHasher::new(), DefaultHasher::new());
    for outcome in outcomes.values() {
        writes.write_u64(outcome.fingerprint);
        outcome.exits.iter().for_each(|(_, at, exit)| (at.millis(), exit.code()).hash(&mut answers));
    }
    let row = |kind: Kind| {
        let exits = outcomes.values().flat_map(|outcome| &outcome.exits).filter(|(of, ..)| *of == kind);
        let exits = [0, 1, 3, 4, 5, 6, 7].map(|code| exits.clone().filter(|(.., exit)| exit.code() == code).count());
        let signals = outcomes.values().flat_map(|outcome| &outcome.published).filter(|of| **of == kind).count();
        let calls: usize = outcomes.values().filter_map(|outcome| outcome.look_calls.get(&kind)).sum();
        format!(
            "{kind:20}{}{signals:9}{calls:9}
",
            exits.map(|count| format!("{count:7}")).concat()
        )
    };
    format!(
        "every write:             {:016x}
every exit and its time: {:016x}

\
         kind                 exit 0 exit 1 exit 3 exit 4 exit 5 exit 6 exit 7  signals    calls
{}",
        writes.finish(),
        answers.finish(),
        Kind::ALL.map(row).concat()
    )
}

#[test]
fn a_seed_replays_exactly() {
    assert_eq!(run(7), run(7));
    assert_ne!(run(7).fingerprint, run(8).fingerprint);
}
