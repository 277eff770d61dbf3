//! Changes a deployment's record, and says which changes are signalled.

use super::SlowAfter;
use crate::kinds::Delete;
use crate::model::{
    Deployment, MAX_FAILED_ACCOUNTS, Operation, Report, State, Time, Timeline, Transition, Verb, labels,
};
use crate::waiter::Waiter;

/// The most transitions that a record keeps. A state can alternate between `in_progress` and `action_required` without
/// end.
const MAX_TRANSITIONS: usize = 50;

/// A deployment to write.
#[derive(Clone, Debug)]
pub struct Change {
    /// The new record.
    pub deployment: Deployment,
    /// Whether its report is also to be published. The signal is stored in the same transaction.
    pub signal: bool,
    /// A slow signal, to store in the same transaction.
    pub slow_signal: Option<Report>,
}

fn is_signalled(state: State) -> bool {
    state.is_final() || state == State::ActionRequired
}

impl Deployment {
    /// The change that records the present state of a named release, whose waiter is `release`. A signal needs a final
    /// state, so a release that ended without a verdict is recorded as `expired`.
    pub fn of_release(stored: Option<&Self>, release: &Waiter, now: Time) -> Option<Change> {
        let mut report = release.answer.as_ref().map(|answer| &answer.report).or(release.progress.as_ref())?.clone();
        if release.answer.is_some() && !report.state.is_final() {
            report.move_to(State::Expired, now);
        }
        let mut timeline = Timeline::default();
        for member in report.details.members.iter().filter(|member| member.started_at.is_some()) {
            let name = format!("{} {}", member.target, member.region);
            timeline.add(&name, member.state, member.started_at, member.settled_at);
        }
        let operation = Operation { key: release.id.clone(), timeline, ..Operation::default() };
        match stored {
            Some(stored) => {
                // A release's labels follow its members, so those that it had earlier are not kept.
                let mut stored = stored.clone();
                stored.report.labels.retain(|key, _| report.labels.contains_key(key));
                stored.revise(report, Some(&operation), now)
            }
            None => Some(Self::open(&operation, report, true, now)),
        }
    }

    pub(super) fn open(operation: &Operation, report: Report, announced: bool, now: Time) -> Change {
        let report = report.fitted(Report::LIMIT);
        Self {
            key: operation.key.clone(),
            report,
            opened: now,
            announced,
            transitions: Vec::new(),
            parts: Vec::new(),
            failed_accounts: None,
            slow_at: None,
            caller: None,
        }
        .with_parts_of(operation, now)
        .changed(now)
    }

    /// The change that `report` makes to this record. Returns `None` if nothing changed, or if the state would move
    /// backwards. `operation` is `None` if the read no longer shows it.
    pub(super) fn revise(&self, report: Report, operation: Option<&Operation>, now: Time) -> Option<Change> {
        if self.report.state.is_final() || self.report.state.advance(report.state) != report.state {
            return None;
        }
        let mut report = report.fitted(Report::LIMIT);
        labels::fill(&mut report.labels, &self.report.labels);
        let mut revised = Self { report, ..self.clone() };
        if let Some(operation) = operation {
            revised = revised.with_parts_of(operation, now);
        }
        (revised.report != self.report || revised.parts != self.parts).then(|| revised.changed(now))
    }

    fn with_parts_of(self, operation: &Operation, now: Time) -> Self {
        let failed_accounts = operation.failed_accounts.clone().into_iter().take(MAX_FAILED_ACCOUNTS).collect();
        Self { parts: operation.timeline.after(&self.parts, now), failed_accounts: Some(failed_accounts), ..self }
    }

    /// The change that makes the service signal a deployment which it had recorded without a signal.
    pub(super) fn announce(&self) -> Option<Change> {
        let deployment = (!self.announced).then(|| Self { announced: true, ..self.clone() })?;
        Some(Change { deployment, signal: is_signalled(self.report.state), slow_signal: None })
    }

    /// When the deployment gets its slow signal if it goes on running, and why.
    pub(super) fn slow_moment(&self, limits: &SlowAfter) -> Option<(Time, String)> {
        let report = Some(&self.report).filter(|_| self.announced && self.slow_at.is_none())?;
        // Such a delete can carry the start time of the deployment before it.
        let is_untimed = report.operation == Verb::Delete && report.kind.rules().delete == Delete::UntimedAbsence;
        // A look that was held up opens a record with a time before the start of what it then read.
        let began = self.began();
        limits.moment(report, if is_untimed { began.max(self.opened) } else { began })
    }

    /// The change that sends the slow signal.
    pub(super) fn signal_slow(&self, reason: String, now: Time) -> Change {
        let signal_id = format!("{}:slow", self.report.id);
        let signal = Report { signal_id, slow: Some(reason), as_of: Some(now), ..self.report.clone() };
        Change { deployment: Self { slow_at: Some(now), ..self.clone() }, signal: false, slow_signal: Some(signal) }
    }

    fn changed(mut self, now: Time) -> Change {
        let state = self.report.state;
        let first_time = self.transitions.iter().all(|transition| transition.state != state);
        let moved = self.transitions.last().is_none_or(|last| last.state != state);
        if first_time || (moved && self.transitions.len() < MAX_TRANSITIONS) {
            self.transitions.push(Transition { state, at: now });
        }
        let signal = self.announced && first_time && is_signalled(state);
        Change { deployment: self, signal, slow_signal: None }
    }
}
