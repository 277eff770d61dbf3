//! The operator's check, on fixed seeds. `make soak` runs it on new ones.

use std::collections::{BTreeMap, BTreeSet};

use deploywatch_simulation::chaos::{operator, run_on_every_core};

#[test]
fn two_thousand_plots_break_neither_rule() {
    let (mut violations, mut played) = (Vec::new(), BTreeMap::<_, usize>::new());
    let mut parents = BTreeSet::new();
    run_on_every_core(0..2000, operator::run, |seed, outcome| {
        violations.extend(outcome.violation.map(|violation| format!("seed {seed}: {violation}\n")));
        *played.entry((format!("{:?}", outcome.shape), outcome.passed)).or_default() += 1;
        *played.entry((format!("{:?}", outcome.way), outcome.passed)).or_default() += 1;
        parents.insert((format!("{:?}", outcome.children), outcome.passed));
    });
    assert!(violations.is_empty(), "{} plots broke a rule:\n{}", violations.len(), violations.concat());
    // Each of the 10 shapes and 6 ways both passes and fails, but for the two shapes that never succeed.
    assert_eq!(played.len(), 2 * (10 + 6) - 2, "{played:?}");
    // Both sorts of children pass, fail, and are denied.
    for children in ["StackSet", "Services(2)"] {
        for (is_readable, passed) in [(true, true), (true, false), (false, false)] {
            assert!(parents.contains(&(format!("({children}, {is_readable})"), passed)), "{parents:?}");
        }
    }
}
