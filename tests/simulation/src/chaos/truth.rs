//! What really happened, worked out from the plot alone. Nothing here calls a judge or a selector of the product.

use std::collections::BTreeMap;
use std::time::Duration;

use deploywatch_core::waiter::{MaxFailed, Tolerance};
use deploywatch_core::{Exit, Report, State, Time, Verb};

use super::plot::Plot;
use super::ports::MAX_SKEW;
use crate::kinds::{Delete, model};
use crate::stage::exit_of;
use crate::world::{Deploy, account};

pub fn tell(deploy: &Deploy) -> String {
    let Deploy { resource, verb, course, children, began, .. } = deploy;
    format!(
        "{} {verb} {} ({course:?}, children: {children:?}), {began} to {}",
        resource.kind,
        deploy.truth(),
        deploy.ended()
    )
}

pub fn brief(report: &Report) -> String {
    let Report { kind, target, operation, state, started_at, settled_at, summary, error, .. } = report;
    format!("{kind} {target} {operation} {state}, {started_at:?} to {settled_at:?}, {summary:?} {error:?}")
}

impl Plot {
    pub fn of<'a>(&'a self, report: &'a Report) -> impl DoubleEndedIterator<Item = &'a Deploy> + Clone {
        self.deploys
            .iter()
            .filter(|deploy| deploy.resource.kind == report.kind && deploy.resource.name == report.target)
    }

    pub fn story(&self, report: &Report) -> Vec<String> {
        self.of(report)
            .chain(self.change_sets.iter().filter(|each| each.resource.kind == report.kind))
            .map(tell)
            .collect()
    }

    /// The deploy that a report claims to be about. Where AWS gives no start time, the report has some time during the
    /// deploy.
    pub fn subject<'a>(&'a self, report: &'a Report) -> Option<&'a Deploy> {
        let nearest = self.nearest(report)?;
        // A delete that was only inferred from absence is dated from when the resource was last seen. It is the last
        // such delete.
        let unseen = report.operation == Verb::Delete
            && report.raw_status.is_none()
            && report.started_at >= Some(nearest.ended());
        let last = self.of(report).rfind(|deploy| {
            deploy.verb == Verb::Delete && deploy.removes() && Some(deploy.ended()) <= report.settled_at
        });
        last.filter(|_| unseen).or(Some(nearest))
    }

    /// The deploy of the report's verb that ran nearest to the report's start.
    pub fn nearest<'a>(&'a self, report: &'a Report) -> Option<&'a Deploy> {
        let began = report.started_at?;
        let is_put =
            |verb: Verb| verb == Verb::Update && model(report.kind).facts().delete == Delete::RemovesTargetUntimed;
        let class = |verb: Verb| if is_put(verb) { Verb::Create } else { verb };
        let candidates = self.of(report).filter(|deploy| class(deploy.verb) == class(report.operation));
        let distance =
            |deploy: &&Deploy| (deploy.began.since(began).max(began.since(deploy.ended())), deploy.began != began);
        // A stale read can date a delete after its end, and so nearer to the next. That one began after the report's end.
        let skew = Duration::from_millis(MAX_SKEW.unsigned_abs());
        let is_later_delete = |deploy: &&Deploy| {
            let is_successful_delete = (report.operation, report.state) == (Verb::Delete, State::Succeeded);
            is_successful_delete && report.settled_at.is_some_and(|settled| deploy.began > settled + skew)
        };
        candidates.min_by_key(|deploy| (is_later_delete(deploy), distance(deploy)))
    }

    /// A pack's delete has no id and no time of its own, so it and its retries may be reported as one deployment.
    pub fn retries<'a>(&'a self, deploy: &'a Deploy) -> Vec<&'a Deploy> {
        let untimed =
            |other: &Deploy| other.verb == Verb::Delete && other.facts().delete == Delete::RemovesTargetUntimed;
        let same = |other: &&Deploy| {
            other.serial == deploy.serial
                || (untimed(deploy) && untimed(other) && other.incarnation == deploy.incarnation)
        };
        self.deploys.iter().filter(same).collect()
    }
}

/// How long after an operation's end CloudFormation's stack set handler notices that, and so begins the next. It polls
/// after pauses of 2, 4, 8, 12, 16… seconds. Any tool is allowed at least 8 s.
pub fn handler_gap(deploy: &Deploy) -> Duration {
    let looks = (0..).map(|count: u64| Duration::from_secs(2 + 2 * count * (count + 1)));
    let noticed = looks.into_iter().find(|look| *look > deploy.lasts).unwrap();
    (noticed - deploy.lasts).max(Duration::from_secs(8))
}

/// Accounts or instances, each counted once, with its worst result.
#[derive(Default)]
pub struct Accounts(BTreeMap<String, Fate>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Succeeded,
    Cancelled,
    Failed,
}

impl Accounts {
    fn add(&mut self, account: String, status: &str) {
        let fate = match status {
            "SUCCEEDED" => Fate::Succeeded,
            "CANCELLED" => Fate::Cancelled,
            "FAILED" | "FAILED_IMPORT" | "INOPERABLE" => Fate::Failed,
            _ => return,
        };
        self.add_fate(account, fate);
    }

    fn add_fate(&mut self, account: String, fate: Fate) {
        self.0.entry(account).and_modify(|known| *known = fate.max(*known)).or_insert(fate);
    }

    pub fn touched_by(deploys: &[&Deploy]) -> Self {
        let mut accounts = Self::default();
        for deploy in deploys {
            for index in 0..deploy.size {
                accounts.add(account(deploy.first + index), &deploy.instance(index, deploy.ended()).status);
            }
        }
        accounts
    }

    /// The accounts of a group of operations, and the operations that remain without success. A later success on an
    /// account makes up for a failure if it had begun by `retries_begin_by`. A delete makes up only for a delete.
    pub fn after_retries<'a>(group: &[&'a Deploy], retries_begin_by: Time) -> (Self, Vec<&'a Deploy>) {
        let (mut accounts, mut unmended) = (Self::default(), Vec::new());
        for (position, &deploy) in group.iter().enumerate() {
            let is_retry = |later: &&&Deploy| {
                later.began <= retries_begin_by && (later.verb != Verb::Delete || deploy.verb == Verb::Delete)
            };
            let retries: Vec<Self> =
                group[position + 1..].iter().filter(is_retry).map(|each| Self::touched_by(&[each])).collect();
            let mut own = Self::touched_by(&[deploy]);
            own.0.retain(|account, _| retries.iter().all(|retry| retry.0.get(account) != Some(&Fate::Succeeded)));
            unmended.extend((own.not_succeeded() > 0).then_some(deploy));
            own.0.into_iter().for_each(|(account, fate)| accounts.add_fate(account, fate));
        }
        (accounts, unmended)
    }

    /// A stack set's instances once this operation is over.
    pub fn standing_after(deploy: &Deploy) -> Self {
        let mut accounts = Self::default();
        deploy.instances(deploy.ended(), None).items.into_iter().for_each(|row| accounts.add(row.account, &row.status));
        accounts
    }

    fn count(&self, fate: Fate) -> u64 {
        self.0.values().filter(|own| **own == fate).count() as u64
    }

    pub fn failed(&self) -> u64 {
        self.count(Fate::Failed)
    }

    pub fn not_succeeded(&self) -> u64 {
        self.0.len() as u64 - self.count(Fate::Succeeded)
    }

    /// The state if something went wrong.
    pub fn failure(&self) -> State {
        if self.count(Fate::Succeeded) > 0 { State::PartiallyFailed } else { State::Failed }
    }

    /// The exit for a verdict in this state over these accounts.
    pub fn exit(&self, state: State, tolerance: &Tolerance) -> Exit {
        let counted =
            |(id, fate): &(&String, &Fate)| **fate == Fate::Failed && !tolerance.ignored_accounts.contains(*id);
        let failed = self.0.iter().filter(counted).count() as u64;
        let within = match tolerance.max_failed {
            None => failed == 0,
            Some(MaxFailed::Count(most)) => failed <= most,
            Some(MaxFailed::Percent(most)) => failed as f64 * 100.0 <= most * self.0.len() as f64,
        };
        let excused = state == State::PartiallyFailed && within && self.count(Fate::Cancelled) == 0;
        if excused { Exit::Success } else { exit_of(state) }
    }
}
