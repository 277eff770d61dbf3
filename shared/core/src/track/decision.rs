//! Decides whether what a waiter has selected ends its wait, and with which exit.

use std::time::Duration;

use super::Waiter;
use crate::kinds::History;
use crate::select::Subject;
use crate::{Ask, Exit, Nature, Operation, Pick, Report, Seen, State, Time, Until, Verb, describe_duration, pace};

/// A reason to keep a verdict back, because another operation may yet show and change it.
struct Hold {
    until: Time,
    reason: &'static str,
}

impl Waiter {
    pub(super) fn nothing_yet(&self, seen: &Seen, now: Time) -> (Report, Option<Exit>) {
        let Ask { resource, .. } = &self.ask;
        let place = format!("{} {}", resource.place.account, resource.place.region);
        let deleted = self.ask.saw_it_before() || self.ask.awaits_absence();
        let earlier_may_show = self.earlier_may_show(seen).is_some_and(|until| until > now);
        let undecided = seen.lagging.is_some() || (seen.is_absent() && deleted) || earlier_may_show;
        let what = match &self.ask.pick {
            _ if seen.is_absent() => format!("there is no such {} in {place}", resource.kind),
            _ if self.ask.for_delete => "the resource exists, and no delete has begun".into(),
            _ if self.only_change_set(seen) => format!("the stack's change set in {place} has not been executed"),
            Pick::Current => "the resource exists, but has had no operation".into(),
            Pick::Operation(id) => format!("the resource has no operation {id}"),
            Pick::Since(start) | Pick::After { started: start, .. } => {
                format!("no operation has begun in {place} since {start}")
            }
        };
        if self.grace_is_over(now) && !undecided {
            let mut report = Report::without_operation(resource, State::NotFound, &what, now);
            seen.presence.warning().into_iter().for_each(|warning| report.details.warn(warning));
            (report, Some(Exit::NotFound))
        } else {
            let summary = seen.lagging.as_ref().unwrap_or(&what);
            let exit = (self.ask.until == Until::Now && now.since(self.grace_from()) >= pace::STATUS_LAG)
                .then_some(Exit::Unsettled);
            (Report::without_operation(resource, State::Pending, summary, now), exit)
        }
    }

    /// Returns the report on `subject`, and the exit if the wait is over.
    pub(super) fn decide(
        &mut self,
        subject: &Subject,
        seen: &Seen,
        first_look: Time,
        now: Time,
    ) -> (Report, Option<Exit>) {
        let operation = &subject.operation;
        let mut report = self.report_on(subject, first_look, now);
        let previous = self.progress.as_ref().filter(|previous| previous.id == report.id);
        if let Some(previous) = previous.filter(|previous| previous.state.advance(report.state) != report.state) {
            return (previous.clone(), None);
        }
        let quiet_since = self.phase.end_quiet().unwrap_or(now).min(operation.ended.unwrap_or(now));
        let Some(exit) = self.exit_for(operation, &report, now) else { return (report, None) };

        let holds = self.holds(subject, seen, exit, quiet_since);
        if let Some(hold) = holds.into_iter().filter(|hold| hold.until > now).max_by_key(|hold| hold.until) {
            self.phase.hold(quiet_since, hold.until);
            if report.state.is_final() {
                report.move_to(State::InProgress, now);
                report.summary = format!("the {} has ended; {}", operation.verb, hold.reason);
            }
            return (report, None);
        }
        match (exit, report.state) {
            (Exit::Success, _) if self.may_hide_later_operation(subject) => {
                report.move_to(State::Superseded, now);
                report.summary = format!(
                    "the {} has ended, but the resource has changed since, and AWS no longer shows whether the command \
                     began a later operation",
                    operation.verb
                );
                return (report, Some(Exit::Cancelled));
            }
            (Exit::Success, State::PartiallyFailed) => {
                report.details.warn("the wait passes, because max-failed or the ignored accounts allow these failures")
            }
            (Exit::Success, state) if !state.is_final() => report.move_to(State::ActionRequired, now),
            _ => {}
        }
        (report, Some(exit))
    }

    /// Whether `run` cannot tell that `subject` was its command's last operation. That takes a fresh read which still
    /// shows it. Where AWS keeps no history, whatever replaced it may also have replaced a later one that failed.
    fn may_hide_later_operation(&self, subject: &Subject) -> bool {
        self.ask.command.as_ref().is_some_and(|exit| exit.failure.is_none())
            && self.ask.rules().history == History::LatestOnly
            && subject.remembered.is_some()
            && subject.operation.verb != Verb::Delete
    }

    fn report_on(&self, Subject { operation, remembered, .. }: &Subject, first_look: Time, now: Time) -> Report {
        let mut report = remembered.clone().unwrap_or_else(|| Report::of(&self.ask.resource, operation, now));
        if operation.nature == Nature::Unchanged {
            (report.started_at, report.settled_at) = (None, report.settled_at.map(|_| now));
            let place = format!("nothing was deployed in {} {}", report.account, report.region);
            report.summary = report.summary.replacen("nothing was deployed", &place, 1);
        }
        if let Some(age) =
            operation.ended.map(|ended| first_look.since(ended)).filter(|age| *age >= pace::OLD_OPERATION)
            && self.ask.pick == Pick::Current
            && self.ask.until != Until::Now
        {
            report.details.warn(&format!("this operation ended {} before the wait began", describe_duration(age)));
        }
        if self.doubts(operation) {
            report.details.warn("this operation may be an earlier one: it began just before the start of the wait");
        }
        report
    }

    /// The exit that this operation alone would give, or `None` if the wait goes on.
    fn exit_for(&self, operation: &Operation, report: &Report, now: Time) -> Option<Exit> {
        let Ask { tolerance, fail_fast, until, .. } = &self.ask;
        let Operation { failed_accounts, own_failure, .. } = operation;
        let targets = report.details.targets.filter(|_| self.ask.rules().has_accounts).unwrap_or_default();
        // A stored report has the number of failures, but may not name all their accounts.
        let all_named = failed_accounts.values().sum::<u64>() >= targets.failed;
        // More operations may join a group, and bring more instances.
        let final_total = operation.final_total.filter(|_| !self.ask.is_for_group());
        match report.state {
            State::PartiallyFailed if !own_failure && tolerance.excuses(&targets, failed_accounts) => {
                Some(Exit::Success)
            }
            state if state.is_final() => Some(state.exit()),
            _ if *until == Until::RecordsReady && operation.records_ready => Some(Exit::Success),
            // A command that failed will not publish the validation records, so waiting longer cannot help.
            State::ActionRequired if self.ask.command_failed() && self.grace_is_over(now) => Some(Exit::Failed),
            State::RollingBack if *fail_fast => Some(Exit::Failed),
            // The failed accounts of an ending that is being confirmed may be those of an earlier operation.
            _ if operation.confirming => None,
            _ if *fail_fast && all_named && tolerance.is_exceeded(&targets, failed_accounts, final_total) => {
                Some(Exit::Failed)
            }
            _ if *until == Until::Now => Some(Exit::Unsettled),
            _ => None,
        }
    }

    /// Every reason not to end with `exit` yet. `quiet_since` is when the subject ended, or was first seen to have.
    fn holds(&self, subject: &Subject, seen: &Seen, exit: Exit, quiet_since: Time) -> Vec<Hold> {
        let (ask, passes) = (&self.ask, exit == Exit::Success);
        if ask.until == Until::Now {
            return Vec::new();
        }
        let hold = |from: Time, usual: Duration, reason| Hold { until: from + ask.quiet_for.unwrap_or(usual), reason };
        let mut holds = Vec::new();
        if let Some(until) = self.earlier_may_show(seen) {
            holds.push(Hold {
                until,
                reason: "checking whether a deleted stack of the same name had an earlier operation",
            });
        }
        // A stale read can hide the last operation that the command began, so wait for a fresh one. A group's failure
        // needs no wait, because no later operation can undo it.
        if let Some(exit) =
            ask.command.as_ref().filter(|exit| passes || (exit.failure.is_none() && !ask.is_for_group()))
        {
            holds.push(hold(exit.at, pace::FRESH_READ, "checking that the command began no later operation"));
        }
        // An operation that began before the start of the question is not meant if it also ended before then. A stale
        // read can hide that ending.
        let Subject { operation, .. } = subject;
        if let Some(start) = ask.threshold().filter(|start| operation.began < *start && !operation.state.is_final()) {
            holds.push(Hold {
                until: start + pace::FRESH_READ,
                reason: "checking that this operation had not already ended before the given time",
            });
        }
        if passes && self.phase.has_selected() {
            if ask.is_for_group() && matches!(ask.pick, Pick::Since(_)) {
                let gap = pace::stack_set_gap(subject.last_took);
                holds.push(hold(quiet_since, gap, "waiting to see whether the same deploy begins another operation"));
            } else if ask.may_be_replaced(operation) {
                holds.push(hold(
                    quiet_since,
                    pace::REPLACEMENT + pace::FRESH_READ,
                    "waiting to see whether the resource is created again",
                ));
            }
        }
        holds
    }
}
