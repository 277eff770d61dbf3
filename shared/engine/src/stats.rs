//! Figures on many deployments: how often they fail, how long they take, how soon a failure is mended, and why they fail.

use std::collections::{BTreeMap, HashMap};
use std::str::FromStr;
use std::time::Duration;

use deploywatch_core::{Resource, SKEW, State, Time, text, wording};
use serde::Serialize;

use crate::records::Brief;

/// How many of the commonest causes each group has.
const MAX_CAUSES: usize = 5;
const DAY_MILLIS: i64 = 86_400_000;

/// What the deployments are grouped by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grouping {
    Account,
    Kind,
    Target,
    /// The value of the label with this key.
    Label(String),
}

impl FromStr for Grouping {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        Ok(match (word, word.strip_prefix("label:")) {
            ("account", _) => Self::Account,
            ("kind", _) => Self::Kind,
            ("target", _) => Self::Target,
            ("team", _) => Self::Label(word.into()),
            (_, Some(key)) if !key.is_empty() => Self::Label(key.into()),
            _ => return Err("give team, account, kind, target or label:KEY".into()),
        })
    }
}

impl Grouping {
    /// What a group's name is, as the title of a column.
    pub fn title(&self) -> &str {
        match self {
            Self::Account => "account",
            Self::Kind => "kind",
            Self::Target => "target",
            Self::Label(key) => key,
        }
    }

    /// The name of a row's group. Rows without the label have `None`.
    fn group_of(&self, brief: &Brief) -> Option<String> {
        match self {
            Self::Account => Some(brief.account.clone()),
            Self::Kind => Some(brief.kind.to_string()),
            Self::Target => Some(format!("{} {}", brief.kind, brief.deployed.as_ref().unwrap_or(&brief.target))),
            Self::Label(key) => brief.labels.get(key).cloned(),
        }
    }
}

/// The figures on some deployments that have ended. Durations are in whole seconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Figures {
    pub deployments: u64,
    /// Those that failed, wholly or in part, or expired.
    pub failed: u64,
    /// `failed` divided by `deployments`.
    pub failure_rate: Option<f64>,
    pub median_seconds: Option<u64>,
    pub p95_seconds: Option<u64>,
    /// How often a success followed one or more failures of the same resource.
    pub recoveries: u64,
    /// The median time from the end of the first of those failures to the end of the success.
    pub median_recovery_seconds: Option<u64>,
    /// The resources whose failure no success has followed.
    pub still_failing: u64,
    /// The commonest root causes, the most frequent first.
    pub causes: Vec<CommonCause>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CommonCause {
    /// The message of the latest failure that had it.
    pub message: String,
    pub count: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Group {
    /// It is `None` for the deployments that lack the label.
    pub name: Option<String>,
    #[serde(flatten)]
    pub figures: Figures,
}

/// The deployments that began on one day, in UTC.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Day {
    pub start: Time,
    pub deployments: u64,
    pub failed: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Stats {
    pub total: Figures,
    /// The groups with the most failures come first.
    pub groups: Vec<Group>,
    /// Only the days that had a deployment, the oldest first.
    pub days: Vec<Day>,
}

/// One deployment that counts, and what followed if it was the first of a run of failures.
struct Counted<'a> {
    brief: &'a Brief,
    recovery: Option<Recovery>,
}

#[derive(Clone, Copy)]
enum Recovery {
    After(Duration),
    NotYet,
}

impl Stats {
    /// `wanted` picks the rows that count. The others can still show that a failure has been mended.
    pub fn of(briefs: &[Brief], wanted: impl Fn(&Brief) -> bool, by: &Grouping) -> Self {
        let mut all: Vec<&Brief> = briefs.iter().collect();
        all.sort_by_key(|brief| (brief.started_at, &brief.id));
        let recoveries = recoveries(&all);
        // A row without signals is a nested stack, or an old deployment that was found because it had failed.
        all.retain(|brief| !brief.unsignalled && wanted(brief));
        let counted = without_children(all).into_iter().filter(|brief| brief.state.is_final());
        let counted: Vec<Counted<'_>> =
            counted.map(|brief| Counted { brief, recovery: recoveries.get(&*brief.id).copied() }).collect();

        let (mut groups, mut days) = (BTreeMap::<Option<String>, Vec<&Counted<'_>>>::new(), BTreeMap::new());
        for each in &counted {
            groups.entry(by.group_of(each.brief)).or_default().push(each);
            let start = Time::from_millis(began(each.brief).millis() / DAY_MILLIS * DAY_MILLIS);
            let day = days.entry(start).or_insert(Day { start, deployments: 0, failed: 0 });
            (day.deployments, day.failed) =
                (day.deployments + 1, day.failed + u64::from(each.brief.state.is_failure()));
        }
        let mut groups: Vec<Group> =
            groups.into_iter().map(|(name, own)| Group { name, figures: figures(&own) }).collect();
        groups.sort_by_key(|group| std::cmp::Reverse((group.figures.failed, group.figures.deployments)));
        Self { total: figures(&counted.iter().collect::<Vec<_>>()), groups, days: days.into_values().collect() }
    }
}

fn began(brief: &Brief) -> Time {
    brief.started_at.or(brief.settled_at).unwrap_or_default()
}

/// Drops each row that ran as the child of another of `briefs`.
fn without_children(briefs: Vec<&Brief>) -> Vec<&Brief> {
    let mut spans: HashMap<String, Vec<(Time, Time)>> = HashMap::new();
    for parent in &briefs {
        for child in &parent.children {
            let span = (began(parent) - SKEW, parent.settled_at.unwrap_or(Time::MAX));
            spans.entry(format!("{}/{}/{child}", parent.account, parent.region)).or_default().push(span);
        }
    }
    let is_child = |brief: &&Brief| {
        let spans = spans.get(&brief.resource().to_string());
        spans.into_iter().flatten().any(|(from, to)| (*from..*to).contains(&began(brief)))
    };
    briefs.into_iter().filter(|brief| !is_child(brief)).collect()
}

/// What followed the first failure of each run of failures, by that failure's id. `briefs` are oldest first.
fn recoveries<'a>(briefs: &[&'a Brief]) -> HashMap<&'a str, Recovery> {
    let (mut failing, mut recoveries) = (HashMap::<Resource, &Brief>::new(), HashMap::new());
    for brief in briefs {
        if brief.state.is_failure() {
            failing.entry(brief.subject()).or_insert(brief);
        } else if let Some(first) =
            (brief.state == State::Succeeded).then(|| failing.remove(&brief.subject())).flatten()
        {
            let took = brief.settled_at.unwrap_or_default().since(first.settled_at.unwrap_or_default());
            recoveries.insert(first.id.as_str(), Recovery::After(took));
        }
    }
    recoveries.extend(failing.into_values().map(|first| (first.id.as_str(), Recovery::NotYet)));
    recoveries
}

/// The smallest of `sorted` that at least `percent` of them do not exceed, in seconds.
fn percentile(sorted: &[Duration], percent: usize) -> Option<u64> {
    sorted.get((sorted.len() * percent).div_ceil(100).saturating_sub(1)).map(Duration::as_secs)
}

fn figures(counted: &[&Counted<'_>]) -> Figures {
    let failures = || counted.iter().map(|each| each.brief).filter(|brief| brief.state.is_failure());
    let mut durations: Vec<Duration> =
        counted.iter().filter_map(|each| Some(each.brief.settled_at?.since(each.brief.started_at?))).collect();
    let (mut recoveries, mut still_failing) = (Vec::new(), 0);
    for recovery in counted.iter().filter_map(|each| each.recovery) {
        match recovery {
            Recovery::After(took) => recoveries.push(took),
            Recovery::NotYet => still_failing += 1,
        }
    }
    durations.sort_unstable();
    recoveries.sort_unstable();
    let (deployments, failed) = (counted.len() as u64, failures().count() as u64);
    Figures {
        deployments,
        failed,
        failure_rate: (deployments > 0).then(|| failed as f64 / deployments as f64),
        median_seconds: percentile(&durations, 50),
        p95_seconds: percentile(&durations, 95),
        recoveries: recoveries.len() as u64,
        median_recovery_seconds: percentile(&recoveries, 50),
        still_failing,
        causes: commonest_causes(failures()),
    }
}

/// Messages that differ only in ARNs, ids and the name of what failed are one cause. A short number, such as an exit code,
/// tells causes apart.
fn commonest_causes<'a>(failures: impl Iterator<Item = &'a Brief>) -> Vec<CommonCause> {
    let is_id = |word: &&str| word.contains("arn:") || word.bytes().filter(u8::is_ascii_digit).count() > 4;
    let mut causes: BTreeMap<String, CommonCause> = BTreeMap::new();
    for (place, message) in failures.filter_map(|brief| brief.cause.as_deref()?.split_once(": ")) {
        let words = wording(message, "");
        let key: Vec<&str> =
            words.split_whitespace().filter(|word| !is_id(word) && text::folded(word) != text::folded(place)).collect();
        let cause = causes.entry(key.join(" ")).or_insert(CommonCause { message: String::new(), count: 0 });
        (cause.message, cause.count) = (message.into(), cause.count + 1);
    }
    let mut causes: Vec<CommonCause> = causes.into_values().collect();
    causes.sort_by_key(|cause| std::cmp::Reverse(cause.count));
    causes.truncate(MAX_CAUSES);
    causes
}
