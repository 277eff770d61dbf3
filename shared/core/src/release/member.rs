//! One member of a release, and the waiters that the release registers for it one after another.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::member_question::settings;
use crate::kinds::{Found, Select};
use crate::model::{Exit, Report, Resource, SKEW, State, Time, Verb, pace};
use crate::waiter::{Answer, Baseline, Deciding, Pick, Waiter};

/// The waiters of a release's members, by id.
pub type Waiters = BTreeMap<String, Waiter>;

/// Why a waiter was registered for a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Purpose {
    /// To note the latest operation before the command.
    Baseline,
    /// To follow the next operation, because a listing suggests that one has begun.
    Follow,
    /// To make sure, at the end of a quiet time, that no further operation has begun.
    Confirm,
    /// To give the member's verdict.
    Judge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    /// No waiter is open, and another may follow.
    Idle,
    /// The latest waiter has not been answered.
    Asking(Purpose),
    /// No further waiter is needed.
    Done,
}

/// The number of the waiter whose answer is a member's verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    /// A later waiter's answer may replace it.
    SoFar(u32),
    Final(u32),
}

impl Verdict {
    fn number(self) -> u32 {
        let (Self::SoFar(number) | Self::Final(number)) = self;
        number
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Member {
    pub resource: Resource,
    pub status: Status,
    /// The number of its latest waiter. The numbers begin at 1.
    latest: u32,
    /// When its latest waiter was begun.
    pub asked: Time,
    /// The number of the waiter that noted its baseline.
    baseline: Option<u32>,
    verdict: Option<Verdict>,
    /// The id of the last deployment that was followed, and when it ended.
    followed: Option<(String, Time)>,
    /// When it was last confirmed that no further operation had begun.
    pub confirmed: Time,
    /// When its latest operation began, according to the last listing that found it idle.
    changed: Option<Time>,
    /// Whether its verdict on `run`'s command has passed. It is then only checked for a further operation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_passed: bool,
}

impl Member {
    pub fn new(resource: Resource) -> Self {
        let (latest, asked, baseline, verdict, followed, confirmed, changed, has_passed) = Default::default();
        Self {
            resource,
            status: Status::Idle,
            latest,
            asked,
            baseline,
            verdict,
            followed,
            confirmed,
            changed,
            has_passed,
        }
    }

    /// The inbox refuses an id with a dot. So no client can register a question of its own under a member's id.
    fn waiter_id(&self, release: &str, number: u32) -> String {
        format!("{release}.{}.{number}", self.resource.deployment_id(""))
    }

    /// The id of the waiter that has not been answered.
    pub(crate) fn open_id(&self, release: &str) -> Option<String> {
        matches!(self.status, Status::Asking(_)).then(|| self.waiter_id(release, self.latest))
    }

    /// The ids of the waiters that a look needs. The baseline is needed until the verdict is final.
    pub fn waiter_ids(&self, release: &str) -> impl Iterator<Item = String> {
        let numbers = [self.verdict.map(Verdict::number), self.baseline.filter(|_| self.status != Status::Done)];
        numbers.into_iter().flatten().map(|number| self.waiter_id(release, number)).chain(self.open_id(release))
    }

    fn answer<'a>(&self, release: &str, number: Option<u32>, waiters: &'a Waiters) -> Option<&'a Answer> {
        waiters.get(&self.waiter_id(release, number?))?.answer.as_ref()
    }

    pub fn baseline<'a>(&self, release: &str, waiters: &'a Waiters) -> Option<&'a Answer> {
        self.answer(release, self.baseline, waiters)
    }

    pub fn verdict<'a>(&self, release: &str, waiters: &'a Waiters) -> Option<&'a Answer> {
        self.answer(release, self.verdict.map(Verdict::number), waiters)
    }

    pub(crate) fn open_waiter<'a>(&self, release: &str, waiters: &'a Waiters) -> Option<&'a Waiter> {
        waiters.get(&self.open_id(release)?)
    }

    /// Begins the next waiter. One that is still open is abandoned.
    pub fn ask(&mut self, purpose: Purpose, now: Time) {
        self.latest = self.latest.saturating_add(1);
        (self.status, self.asked) = (Status::Asking(purpose), now);
    }

    /// Follows the member if a listing suggests that an operation is running, or that a new one began since `start`.
    pub(crate) fn follow_if_active(&mut self, found: &Found, start: Time, now: Time) {
        let is_new = found.changed > self.changed && found.changed >= Some(start - SKEW);
        if self.status == Status::Idle {
            self.changed = self.changed.max(found.changed);
            if is_new || found.is_running() {
                self.ask(Purpose::Follow, now);
            }
        }
    }

    /// Takes a listing as the check that no further operation has begun, if it shows that. `found` has every resource that
    /// has the member's name, or has had it during the release.
    pub(crate) fn confirm_by_listing(&mut self, found: &[&Found], start: Time, now: Time) {
        let judged_until = self.ended().unwrap_or(start - SKEW);
        let has_verdict = self.has_passed || self.followed.is_some();
        let is_idle = !found.is_empty() && found.iter().all(|found| found.is_idle_since(judged_until));
        if self.status == Status::Idle && has_verdict && is_idle {
            self.confirmed = now;
        }
    }

    /// Whether `report` is about an operation that the release began. One that was already running is not, although the
    /// release waits for its end.
    pub fn is_own(&self, report: &Report, release: &Waiter, waiters: &Waiters, start: Option<Time>) -> bool {
        let (Some(began), Some(start)) = (report.started_at, start) else { return report.started_at.is_some() };
        let baseline = self.baseline(&release.id, waiters).and_then(|answer| Baseline::of(&answer.report));
        let is_run = matches!(release.ask.pick, Pick::After { .. });
        let ended_before =
            report.settled_at.is_some_and(|at| at < if is_run { start - pace::CLOCK_ERROR } else { start });
        // A delete can carry the start time of the deployment before it.
        let began_since = began >= start - SKEW || report.operation == Verb::Delete;
        (began_since && !ended_before && baseline.is_none_or(|baseline| baseline.id != report.id))
            || self.resource.kind.rules().select == Select::Always
    }

    /// Whether it has had no waiter since `time`, and listings give no time for it. Only a waiter can then notice an
    /// operation on it.
    pub(crate) fn is_unwatched_since(&self, time: Time) -> bool {
        self.changed.is_none() && self.asked < time
    }

    /// When the last operation that was followed ended.
    pub fn ended(&self) -> Option<Time> {
        self.followed.as_ref().map(|(_, ended)| *ended)
    }

    /// Whether `report` is about an operation that ended since `start`, and after the one that was followed last.
    fn is_next_operation(&self, report: &Report, start: Time) -> bool {
        // An operation that has no end time yet has ended its wait through `--fail-fast`.
        let is_recent = report.settled_at.is_none_or(|ended| ended >= self.next_start(start))
            || self.resource.kind.rules().select == Select::Always;
        report.started_at.is_some() && is_recent && self.followed.as_ref().is_none_or(|(id, _)| *id != report.id)
    }

    /// The `--since` time that selects the operation after the one that was followed last.
    pub(crate) fn next_start(&self, start: Time) -> Time {
        self.ended().map_or(start, |ended| start.max(ended + Duration::from_millis(1)))
    }

    pub(crate) fn has_final_verdict(&self) -> bool {
        matches!(self.verdict, Some(Verdict::Final(_)))
    }

    fn set_verdict(&mut self, verdict: fn(u32) -> Verdict) {
        if !self.has_final_verdict() {
            self.verdict = Some(verdict(self.latest));
        }
    }

    /// Whether `answer`, which did not pass, is the member's verdict whatever follows. It is not if it may be that of an
    /// earlier deploy.
    fn failure_stands(&self, answer: &Answer, release: &Waiter, waiters: &Waiters, start: Time) -> bool {
        let ended_before_wait = answer.report.settled_at.is_some_and(|ended| ended < release.began());
        self.is_own(&answer.report, release, waiters, Some(start))
            && !(release.ask.deciding == Deciding::Last && ended_before_wait)
    }

    /// Takes the answer about the operation that came after the one that was followed last.
    fn take_next_operation(&mut self, answer: &Answer, release: &Waiter, waiters: &Waiters, start: Time) {
        let Answer { exit, report } = answer;
        (self.followed, self.confirmed) =
            (Some((report.id.clone(), report.settled_at.unwrap_or(self.asked))), Time::EPOCH);
        let is_since = matches!(release.ask.pick, Pick::Since(_));
        let has_failed_before = self
            .verdict(&release.id, waiters)
            .is_some_and(|earlier| earlier.exit.is_failure() && earlier.report.operation != Verb::Delete);
        // While `run`'s command runs, operations are followed only for progress.
        let decides = is_since || self.has_passed;
        if decides && !exit.is_pass() && self.failure_stands(answer, release, waiters, start) {
            // The member is still followed, because the deploy goes on.
            self.set_verdict(Verdict::Final);
        } else if !(has_failed_before && report.operation == Verb::Delete && !release.ask.for_delete) {
            self.set_verdict(Verdict::SoFar);
        }
        if is_since && release.ask.for_delete && (exit.is_pass() || self.has_final_verdict()) {
            self.status = Status::Done;
        }
    }

    /// Takes the open waiter's answer, if it has one. `start` is the start of the release.
    pub(crate) fn take_answer(&mut self, release: &Waiter, waiters: &Waiters, start: Time) {
        let Status::Asking(purpose) = self.status else { return };
        let Some(answer) = self.answer(&release.id, Some(self.latest), waiters) else { return };
        let (Answer { exit, report }, ask) = (answer, &release.ask);
        self.status = Status::Idle;
        let is_run = matches!(ask.pick, Pick::After { .. });
        let has_no_verdict = matches!(exit, Exit::Unsettled | Exit::CannotObserve);
        match purpose {
            Purpose::Baseline => self.baseline = Some(self.latest),
            Purpose::Follow if has_no_verdict && is_run => {}
            Purpose::Judge if is_run && exit.is_pass() && !settings(self, ask).for_delete => {
                self.set_verdict(Verdict::SoFar);
                self.followed = report.started_at.and(report.settled_at).map(|ended| (report.id.clone(), ended));
                self.has_passed = true;
            }
            _ if has_no_verdict || purpose == Purpose::Judge => {
                self.set_verdict(Verdict::Final);
                self.status = Status::Done;
            }
            _ if self.is_next_operation(report, start) => self.take_next_operation(answer, release, waiters, start),
            Purpose::Confirm => {
                self.confirmed = self.asked;
                // Without an operation, the verdict is about the member as it stands.
                if self.followed.is_none() && !self.has_passed {
                    self.set_verdict(Verdict::SoFar);
                }
            }
            Purpose::Follow | Purpose::Judge => {}
        }
    }

    /// The newest report on the member, and its exit unless its wait goes on.
    pub fn standing(&self, release: &str, waiters: &Waiters, now: Time) -> (Option<Exit>, Report) {
        let is_news = self.status != Status::Asking(Purpose::Baseline) && !self.has_final_verdict();
        let progress = self.open_waiter(release, waiters).and_then(|waiter| waiter.progress.as_ref());
        match (progress.filter(|report| report.started_at.is_some() && is_news), self.verdict(release, waiters)) {
            // A later waiter can read an operation again that was already followed to its end. Its progress is then
            // ignored, so that the member does not go back to running.
            (Some(progress), verdict) if verdict.is_none_or(|answer| answer.report.id != progress.id) => {
                (None, progress.clone())
            }
            (_, Some(answer)) => (Some(answer.exit), answer.report.clone()),
            (_, None) => {
                (None, Report::without_operation(&self.resource, State::Pending, "no operation has been seen", now))
            }
        }
    }
}
