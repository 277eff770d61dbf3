//! A waiter: one question, which is answered only from looks that began after it was asked.
//!
//! A [`Question`] is what people write, and an [`Ask`] is its checked form. Each look takes a [`Waiter`] through four
//! steps:
//!
//! 1. *Select*: `select` finds the operation that the question means.
//! 2. *Decide*: `decision` says whether that operation ends the wait. Only `pass` can make the ending a pass.
//! 3. *Hold*: `hold` keeps the verdict back while another operation may still show and change it.
//! 4. *Answer*: this file ends the wait, with the verdict or at a deadline.

mod ask;
pub mod command;
mod decision;
mod definition;
mod hold;
pub(crate) mod pass;
mod phase;
mod plan;
mod question;
mod select;
mod stored;
mod tolerance;

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::kinds::Seen;
use crate::model::{
    Deployment, Exit, Operation, ReadError, Report, State, Time, Verb, describe_duration, labels, pace,
};
pub use ask::{Ask, Baseline, CommandExit, Deciding, Pick, Registration, Until};
use decision::Decision;
use definition::check_pattern;
pub use definition::{Definition, MAX_MEMBERS, Origin, Pattern};
pub use pass::exit_of_record;
use pass::{Evidence, OperationEvidence, PartsEvidence, PlaceEvidence};
use phase::Phase;
pub use plan::{Expected, Planned, StateCheck, Unlocated, WhyUnlocated};
pub use question::{Question, Setting, release_ask};
pub(crate) use select::Absence;
use stored::StoredWaiter;
pub use tolerance::{MaxFailed, Tolerance};

/// How a wait ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// The exit, which takes the waiter's tolerance into account.
    pub exit: Exit,
    pub report: Report,
}

impl Answer {
    /// The answer for a create that AWS refused, if the caller has then read the resource and found it as declared.
    #[must_use]
    pub fn of_existing(mut self, identifier: &str, now: Time) -> Self {
        let report = &mut self.report;
        (report.details.causes, report.details.failed_accounts, report.details.warnings) = Default::default();
        (report.operation, report.started_at, report.raw_status) = (Verb::None, None, None);
        report.details.identifier = Some(identifier.into());
        report.summary = "nothing was deployed, because the resource exists and is as declared".into();
        report.move_to(State::Succeeded, now);
        let (place, operation, parts) = (PlaceEvidence::Found, OperationEvidence::NoneAllowed, PartsEvidence::Whole);
        let passed = pass::decide(Evidence { place, operation, parts, warnings: &[] });
        Self { exit: passed.unwrap_or_else(|refusal| refusal.end(report, Until::Settled, now)), ..self }
    }
}

/// One question, and what the looks so far have found out for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredWaiter", into = "StoredWaiter")]
pub struct Waiter {
    /// The id that its client chose.
    pub id: String,
    pub ask: Ask,
    /// When the engine accepted the question.
    pub registered: Time,
    pub(crate) phase: Phase,
    /// When the grace began again, if it did. It does after each step towards a delete that takes several.
    grace_restarted: Option<Time>,
    /// Whether its operation is known to have still run at the start of the question, or of the wait if the question has
    /// no start.
    pub(crate) ran_on: bool,
    /// The first of the looks that count towards confirming that the resource is absent.
    first_look: Option<Time>,
    /// A delete that a look first saw after this time began during the wait, because an earlier look did not show it.
    new_deletes_from: Option<Time>,
    /// Whether any look for this waiter has found the resource.
    pub(crate) seen_present: bool,
    /// When its operation expires, if that is later than usual.
    expires: Option<Time>,
    /// How AWS's answers contradict each other, and since when they have done so in that way.
    disagreement: Option<(String, Time)>,
    /// The error of the last look, and since when looks have failed in that way.
    pub(crate) trouble: Option<(ReadError, Time)>,
    /// The report as of the last successful look. It is dropped once there is an answer.
    pub progress: Option<Report>,
    /// How the wait ended, once it has.
    pub answer: Option<Answer>,
}

impl Waiter {
    /// A waiter that was registered at `now`.
    pub fn new(id: &str, ask: Ask, now: Time) -> Self {
        Self {
            id: id.into(),
            ask,
            registered: now,
            phase: Phase::Selecting,
            grace_restarted: None,
            ran_on: false,
            first_look: None,
            new_deletes_from: None,
            seen_present: false,
            expires: None,
            disagreement: None,
            trouble: None,
            progress: None,
            answer: None,
        }
    }

    /// Why the last look failed, if it did.
    pub fn trouble(&self) -> Option<&ReadError> {
        self.trouble.as_ref().map(|(error, _)| error)
    }

    /// Records that the client cannot reach the service, so that progress shows it as it shows a failed look. It is
    /// never stored.
    pub fn set_trouble(&mut self, error: ReadError, since: Time) {
        self.trouble = Some((error, since));
    }

    pub(crate) fn follows(&self, operation: &Operation) -> bool {
        self.phase.pins().iter().any(|pin| pin.key == operation.key)
    }

    /// The next time at which the answer could change without anything changing in AWS, such as the end of the grace
    /// period.
    pub(crate) fn next_moment(&self, now: Time) -> Option<Time> {
        let moments = [
            (!self.phase.has_selected() || self.ask.command_failed()).then(|| self.grace_from() + self.ask.grace),
            self.phase.held_until(),
            self.trouble.as_ref().and_then(|(error, since)| Some(*since + error.fault.patience()?)),
            self.ask.deadline,
        ];
        moments.into_iter().flatten().filter(|moment| *moment > now).min()
    }

    /// The answer at the timeout: the present state, or that it could not be read.
    pub fn timed_out(&self, now: Time) -> Answer {
        // One read can fail for a moment, as when a resource vanishes between two calls.
        let is_brief = |error: &ReadError, since: Time| error.fault.is_temporary() && now.since(since) < pace::SPACING;
        let trouble =
            self.trouble.as_ref().filter(|(error, since)| self.progress.is_none() || !is_brief(error, *since));
        match (trouble, &self.progress) {
            (Some((error, _)), _) => self.unanswered(Exit::CannotObserve, &error.to_string(), now),
            (None, None) => self.unanswered(Exit::CannotObserve, "the time ran out before a first read ended", now),
            (None, Some(_)) => self.unanswered(Exit::Unsettled, "the time ran out", now),
        }
    }

    /// An answer that ends the wait without a verdict.
    pub fn unanswered(&self, exit: Exit, error: &str, now: Time) -> Answer {
        let unknown = || Report::without_operation(&self.ask.resource, State::Pending, "nothing could be read", now);
        let mut report = self.progress.clone().unwrap_or_else(unknown);
        report.set_error(error);
        report.set_as_of(now);
        self.add_warnings_and_labels(&mut report);
        Answer { exit, report }
    }

    /// Adds the question's warnings and labels to its answer. Its labels take precedence over the deployment's.
    fn add_warnings_and_labels(&self, report: &mut Report) {
        report.details.warn_of(&self.ask.warnings);
        let others = std::mem::replace(&mut report.labels, self.ask.labels.clone());
        labels::fill(&mut report.labels, &others);
    }

    /// Ends the wait with `answer`.
    pub fn end(&mut self, mut answer: Answer) {
        self.add_warnings_and_labels(&mut answer.report);
        self.progress = None;
        self.answer = Some(Answer { report: answer.report.fitted(Report::LIMIT), ..answer });
    }

    /// Whether this wait ends when reads have failed in the way of `error` for this long.
    pub(crate) fn gives_up_on(&self, error: &ReadError, failing_for: Duration) -> bool {
        let patience = error.fault.patience().or((self.ask.until == Until::Now).then_some(pace::GRACE));
        patience.is_some_and(|patience| failing_for >= patience)
    }

    pub(crate) fn on_read_error(&mut self, error: &ReadError, now: Time) {
        let since = error.failing_since(self.trouble.as_ref(), now);
        self.trouble = Some((error.clone(), since));
        if self.gives_up_on(error, now.since(since)) {
            self.end(self.unanswered(Exit::CannotObserve, &error.to_string(), now));
        } else {
            self.check_time(now);
        }
    }

    /// Handles a look that found nothing new.
    pub(crate) fn on_unchanged(&mut self, now: Time) {
        self.trouble = None;
        self.check_time(now);
    }

    pub(crate) fn observe(
        &mut self,
        seen: &Seen,
        stored: &BTreeMap<String, Deployment>,
        absence: Option<Absence>,
        now: Time,
    ) {
        self.phase.begin_look();
        self.seen_present |= !seen.is_absent();
        // After a look that finds the resource absent, a stale one can still show the delete that removed it.
        let from = if seen.is_absent() { now + pace::FRESH_READ } else { now };
        self.new_deletes_from = Some(self.new_deletes_from.or(self.first_look).map_or(from, |known| known.min(from)));
        // A resource can come and go in a long gap between two looks, so the count begins again. It does so only once
        // after the grace, or a wait whose looks are all slow would never end.
        let follows_gap = absence.is_some_and(|absence| absence.since_last_look > pace::FRESH_READ);
        if follows_gap && !self.ask.awaits_absence() {
            self.first_look = self.first_look.filter(|first| *first >= self.grace_from() + self.ask.grace);
        }
        let first_look = *self.first_look.get_or_insert(now);
        let absence = absence.map(|all| Absence { lasted: all.lasted.min(now.since(first_look)), ..all });
        let subject = match self.select(seen, stored, absence, now) {
            Ok(subject) => subject,
            // The look succeeded for other waiters, but a read that this one needs failed.
            Err(error) => return self.on_read_error(&error, now),
        };
        self.trouble = None;
        self.expires = self.expires.max(subject.as_ref().and_then(|subject| subject.operation.expires));
        let decision = match &subject {
            Some(subject) => self.decide(subject, seen, now),
            None => self.nothing_yet(seen, now),
        };
        match decision {
            Decision::Ended(mut answer) => {
                answer.report.set_as_of(now);
                self.end(answer);
            }
            Decision::Waiting { report, disagreement } => {
                self.disagreement = disagreement.map(|what| (what.clone(), self.disagreeing_since(&what, now)));
                self.progress = Some(report.fitted(Report::LIMIT));
                self.check_time(now);
            }
        }
    }

    /// Since when every look has found this disagreement, if the look at `now` finds it too.
    fn disagreeing_since(&self, what: &str, now: Time) -> Time {
        self.disagreement.as_ref().filter(|(earlier, _)| earlier == what).map_or(now, |(_, since)| *since)
    }

    fn check_time(&mut self, now: Time) {
        if let Some((what, _)) = self.disagreement.as_ref().filter(|(_, since)| now.since(*since) >= pace::DISAGREEMENT)
        {
            self.end(self.unanswered(Exit::Unsettled, &format!("AWS contradicts itself: {what}"), now));
        } else if self.ask.deadline.is_some_and(|deadline| now >= deadline) {
            self.end(self.timed_out(now));
        } else if now.since(self.grace_from()) >= pace::EXPIRY && Some(now) >= self.expires {
            let mut answer = self.timed_out(now);
            expire(&mut answer.report, now.since(self.grace_from()), None, now);
            self.end(answer);
        }
    }

    /// When the wait began.
    pub(crate) fn began(&self) -> Time {
        self.ask.asked.map_or(self.registered, |asked| asked.min(self.registered))
    }

    /// The time from which the grace is counted.
    pub(crate) fn grace_from(&self) -> Time {
        self.grace_restarted.unwrap_or(self.registered)
    }

    pub(crate) fn restart_grace(&mut self, from: Time) {
        self.grace_restarted = Some(self.grace_from().max(from));
    }

    pub(crate) fn grace_is_over(&self, now: Time) -> bool {
        now.since(self.grace_from()) >= self.ask.grace
    }
}

pub(crate) fn expire(report: &mut Report, waited: Duration, error: Option<&str>, now: Time) {
    report.move_to(State::Expired, now);
    report.summary = format!("still not finished after {}: {}", describe_duration(waited), report.summary);
    if let Some(error) = error {
        report.set_error(error);
    }
}
