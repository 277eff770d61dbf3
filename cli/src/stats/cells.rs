//! The figures in words, for the screen and the page.

use std::time::Duration;

use deploywatch_core::{AccountNames, Time, describe_duration, text};
use deploywatch_engine::stats::{Figures, Group, Grouping, Stats};

/// The figures, and what is needed to show them.
pub struct Shown<'a> {
    pub stats: &'a Stats,
    pub by: &'a Grouping,
    pub names: &'a AccountNames,
    pub since: Time,
    pub until: Time,
    /// What limits the figures.
    pub notes: &'a [String],
}

impl Shown<'_> {
    pub fn headline(&self) -> String {
        let Figures { deployments, failed, still_failing, .. } = self.stats.total;
        let (all, unmended) = (text::count(deployments, "deployment"), text::count(still_failing, "resource"));
        let period = format!("from {} to {}", date(self.since), date(self.until));
        format!("{all} {period}: {failed} failed, and {unmended} did not recover")
    }

    pub fn name(&self, group: &Group) -> String {
        match &group.name {
            Some(account) if *self.by == Grouping::Account => self.names.label(account),
            Some(name) => name.clone(),
            None => format!("(no {})", self.by.title()),
        }
    }

    /// Each group with its name, and then the total if there are several.
    pub fn rows(&self) -> impl Iterator<Item = (String, &Figures)> {
        let total = (self.stats.groups.len() > 1).then(|| ("(all)".into(), &self.stats.total));
        self.stats.groups.iter().map(|group| (self.name(group), &group.figures)).chain(total)
    }
}

/// The day in UTC, as in `2027-01-04`.
pub fn date(time: Time) -> String {
    time.to_string().split('T').next().unwrap_or_default().into()
}

/// The deployments, the failures and their rate, the median and the 95th percentile, and the time to recover.
pub fn of(figures: &Figures) -> [String; 6] {
    let duration =
        |seconds: Option<u64>| seconds.map_or("-".into(), |seconds| describe_duration(Duration::from_secs(seconds)));
    [
        figures.deployments.to_string(),
        figures.failed.to_string(),
        figures.failure_rate.map_or("-".into(), |rate| format!("{:.1}%", 100.0 * rate)),
        duration(figures.median_seconds),
        duration(figures.p95_seconds),
        duration(figures.median_recovery_seconds),
    ]
}
