//! Which partial failures a waiter accepts. A tolerance changes the exit code, and never the deployment's state.
//!
//! Ignored accounts are taken off first, and an instance that several operations touched counts once. A failure that
//! belongs to no instance is never tolerated. With a percentage, `--fail-fast` ends a wait only if the total is known.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::model::{Operation, State, Targets};

/// How many accounts or instances may fail.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MaxFailed {
    /// At most this many.
    Count(u64),
    /// At most this percentage.
    Percent(f64),
}

impl FromStr for MaxFailed {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = match text.trim().strip_suffix('%') {
            Some(number) => number.trim().parse().ok().filter(|n| (0.0..=100.0).contains(n)).map(Self::Percent),
            None => text.trim().parse().ok().map(Self::Count),
        };
        parsed.ok_or_else(|| format!("{text:?} is neither a count, like 3, nor a percentage up to 100, like 2%"))
    }
}

/// A waiter's `--max-failed` and `--ignore-accounts`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tolerance {
    /// How many failures are accepted.
    pub max_failed: Option<MaxFailed>,
    /// The accounts whose failures do not count.
    pub ignored_accounts: BTreeSet<String>,
}

impl Tolerance {
    /// Whether the failures are within bounds, among `total` accounts or instances.
    fn allows(&self, targets: &Targets, failed_accounts: &BTreeMap<String, u64>, total: u64) -> bool {
        let ignored: u64 = self.ignored_accounts.iter().filter_map(|account| failed_accounts.get(account)).sum();
        let failed = targets.failed.saturating_sub(ignored);
        match self.max_failed {
            None => failed == 0,
            Some(MaxFailed::Count(most)) => failed <= most,
            Some(MaxFailed::Percent(most)) => {
                failed as f64 * 100.0 <= most * total.saturating_sub(targets.skipped) as f64
            }
        }
    }

    /// Whether the failures so far are too many, however the rest goes. Rows appear gradually, so a percentage is taken
    /// of `final_total` and not of the visible rows. Without that total, a percentage is never exceeded.
    pub(crate) fn is_exceeded(
        &self,
        targets: &Targets,
        failed_accounts: &BTreeMap<String, u64>,
        final_total: Option<u64>,
    ) -> bool {
        !self.allows(targets, failed_accounts, final_total.map_or(u64::MAX, |total| total.max(targets.total)))
    }

    /// Whether `operation` has partially failed, and only in accounts or instances that this tolerance covers.
    pub(crate) fn accepts(&self, operation: &Operation) -> bool {
        let targets = operation.details.child_targets.or(operation.details.targets).unwrap_or_default();
        operation.state == State::PartiallyFailed
            && !operation.own_failure
            && self.excuses(&targets, &operation.failed_accounts)
    }

    /// Whether these counts are accepted. They are not if anything besides the counted failures was left undeployed.
    fn excuses(&self, targets: &Targets, failed_accounts: &BTreeMap<String, u64>) -> bool {
        targets.failed > 0
            && targets.running + targets.cancelled == 0
            && self.allows(targets, failed_accounts, targets.total)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn excused(most: &str, ignored: &[&str], targets: Targets) -> bool {
        let tolerance =
            Tolerance { max_failed: most.parse().ok(), ignored_accounts: ignored.iter().map(|&a| a.into()).collect() };
        tolerance.excuses(&targets, &[("a".into(), 2), ("b".into(), 1)].into())
    }

    const THREE_FAILED: Targets =
        Targets { total: 100, succeeded: 97, failed: 3, running: 0, cancelled: 0, skipped: 0 };

    #[test]
    fn bounds_are_inclusive_and_ignored_accounts_come_off_first() {
        assert!(excused("3", &[], THREE_FAILED) && !excused("2", &[], THREE_FAILED));
        assert!(excused("3%", &[], THREE_FAILED) && !excused("2.9%", &[], THREE_FAILED));
        assert!(excused("1", &["a"], THREE_FAILED) && !excused("", &["a"], THREE_FAILED));
        assert!(excused("", &["a", "b"], THREE_FAILED));
    }

    #[test]
    fn a_percentage_is_exceeded_early_only_when_the_total_is_known() {
        let one_of_two = Targets { total: 2, succeeded: 1, failed: 1, ..Targets::default() };
        for (most, total, exceeded) in [
            ("10%", None, false),
            ("10%", Some(20), false),
            ("10%", Some(9), true),
            ("0%", None, true),
            ("0", None, true),
            ("1", None, false),
        ] {
            let tolerance = Tolerance { max_failed: most.parse().ok(), ..Tolerance::default() };
            assert_eq!(tolerance.is_exceeded(&one_of_two, &BTreeMap::new(), total), exceeded, "{most} of {total:?}");
        }
    }

    #[test]
    fn instances_that_were_never_deployed_are_not_excused() {
        assert!(!excused("50", &[], Targets { succeeded: 7, cancelled: 90, ..THREE_FAILED }));
        assert!(!excused("50", &[], Targets { succeeded: 100, failed: 0, ..THREE_FAILED }));
    }
}
