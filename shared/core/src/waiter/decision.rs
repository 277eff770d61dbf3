//! Decides whether what a waiter has selected ends its wait, and with which exit.

use super::pass::{self, Evidence, OperationEvidence, PartsEvidence, Refusal};
use super::select::Subject;
use super::{Answer, Ask, Pick, Until, Waiter};
use crate::kinds::{History, Seen};
use crate::model::{Exit, Missing, Nature, Operation, Report, State, Time, Verb, Warning, describe_duration, pace};

/// What one look means for a waiter.
pub(super) enum Decision {
    Ended(Answer),
    Waiting {
        report: Report,
        /// How AWS's answers contradict each other, if they do. The wait ends if that lasts.
        disagreement: Option<String>,
    },
}

/// How an operation, taken alone, would end the wait.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    /// It did what the waiter asked. [`pass::decide`] says whether that is a pass.
    AsAsked,
    Otherwise(Exit),
}

impl Waiter {
    pub(super) fn nothing_yet(&self, seen: &Seen, now: Time) -> Decision {
        let Ask { resource, .. } = &self.ask;
        let place = format!("{} {}", resource.place.account, resource.place.region);
        let deleted = self.ask.saw_it_before() || self.ask.awaits_absence();
        let earlier_may_show = self.earlier_may_show(seen).is_some_and(|until| until > now);
        let undecided = seen.lagging.is_some()
            || earlier_may_show
            || (seen.is_absent() && (deleted || self.may_miss_deleted_resource(now)));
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
            report.details.warn_of(&seen.presence.warning());
            if let Some(error) = seen.deleted_error.as_ref().filter(|_| seen.is_absent() && self.ask.start().is_some())
            {
                report.set_error(&format!("a create that failed and deleted itself cannot be ruled out: {error}"));
            }
            return Decision::Ended(Answer { exit: Exit::NotFound, report });
        }
        let report = Report::without_operation(resource, State::Pending, seen.lagging.as_ref().unwrap_or(&what), now);
        match self.ask.until == Until::Now && now.since(self.grace_from()) >= pace::STATUS_LAG {
            true => Decision::Ended(Answer { exit: Exit::Unsettled, report }),
            false => Decision::Waiting { report, disagreement: seen.lagging.clone() },
        }
    }

    /// Whether the operation may have run on a resource that was deleted so recently that the list of deleted ones does not
    /// show it yet. Two looks that lie far enough apart cannot both miss it.
    fn may_miss_deleted_resource(&self, now: Time) -> bool {
        let looked_for = self.first_look.map(|first| now.since(first)).unwrap_or_default();
        self.ask.start().is_some() && !self.ask.is_of_member() && looked_for < self.ask.grace.min(pace::FRESH_READ)
    }

    pub(super) fn decide(&mut self, subject: &Subject, seen: &Seen, now: Time) -> Decision {
        let reported = subject.reported(&self.ask.tolerance);
        let (operation, mut report) = (&reported.operation, self.report_on(reported, now));
        let previous = self.progress.as_ref().filter(|previous| previous.id == report.id);
        if let Some(previous) = previous.filter(|previous| previous.state.advance(report.state) != report.state) {
            // A stale read ends soon. A success that lasts must end the wait, if only without a verdict.
            let success = "the operation was rolling back, and now shows as succeeded";
            let disagreement = operation.disagreement().or((report.state == State::Succeeded).then(|| success.into()));
            return Decision::Waiting { report: previous.clone(), disagreement };
        }
        let quiet_since = self.phase.end_quiet().unwrap_or(now).min(subject.operation.ended().unwrap_or(now));
        let Some(ending) = self.ending_of(operation, &report, now) else {
            return Decision::Waiting { report, disagreement: operation.disagreement() };
        };
        let verdict = match ending {
            Ending::AsAsked => self.pass(subject, seen, &mut report),
            Ending::Otherwise(exit) => Ok(exit),
        };
        if let Some(Refusal { why, .. }) = verdict.as_ref().err().filter(|refusal| self.may_be_mended(refusal, now)) {
            report.move_to(State::InProgress, now);
            report.summary = format!("{}, but {why}", report.summary);
            report.details.findings.clone_from(&operation.details.findings);
            return Decision::Waiting { report, disagreement: Some(why.clone()) };
        }
        let holds = self.holds(subject, seen, ending == Ending::AsAsked, quiet_since, now);
        if let Some(hold) = holds.into_iter().filter(|hold| hold.until > now).max_by_key(|hold| hold.until) {
            self.phase.hold(quiet_since, hold.until);
            if report.state.is_final() {
                report.move_to(State::InProgress, now);
                report.summary = match operation.verb {
                    Verb::None => format!("no operation has begun; {}", hold.reason),
                    verb => format!("the {verb} has ended; {}", hold.reason),
                };
            }
            // The time for which a refusal has lasted goes on counting.
            return Decision::Waiting {
                report,
                disagreement: verdict.err().filter(is_temporary).map(|refusal| refusal.why),
            };
        }
        let exit = verdict.unwrap_or_else(|refusal| {
            report.details.findings.clone_from(&operation.details.findings);
            refusal.end(&mut report, self.ask.until, now)
        });
        self.explain_exit(exit, operation, &mut report, now);
        Decision::Ended(Answer { exit, report })
    }

    /// Gathers the evidence for a pass on `subject`, which did what the waiter asked.
    fn pass(&self, subject: &Subject, seen: &Seen, report: &mut Report) -> Result<Exit, Refusal> {
        let (ask, last) = (&self.ask, &subject.operation);
        if let Some(error) = seen.deleted_error.as_ref().filter(|_| ask.may_be_replaced(last)) {
            report.details.warn(Warning::DeletedStacksNotListed(error.to_string()));
        }
        let is_old = self.is_from_earlier_deploy(last);
        let operation = if is_old && ask.require_change {
            let age = describe_duration(self.began().since(last.ended().unwrap_or(last.began)));
            OperationEvidence::NoneBegan(format!(
                "no operation has begun, and the last one ended {age} before the wait"
            ))
        } else if self.delete_may_be_earlier(subject) {
            OperationEvidence::NoneBegan(pass::UNDATED_DELETE.into())
        } else if self.may_hide_later_operation(subject, seen) {
            OperationEvidence::MayHideAnother
        } else if is_old || last.nature == Nature::Unchanged {
            OperationEvidence::NoneAllowed
        } else {
            OperationEvidence::Own
        };
        let parts = PartsEvidence::of(report.kind, report.state, &report.details);
        pass::decide(Evidence { place: subject.place.clone(), operation, parts, warnings: &report.details.warnings })
    }

    /// Whether `subject` is a delete that may have begun long before the `--since` time. AWS gives some deletes no start
    /// time, so only an earlier look that found the resource undeleted shows that one is recent. A release applies this
    /// rule to its members as a whole.
    fn delete_may_be_earlier(&self, Subject { operation, instead, .. }: &Subject) -> bool {
        let ask = &self.ask;
        let is_by_time = matches!(ask.pick, Pick::Since(_)) && !ask.for_delete && !ask.is_of_member();
        let is_recent = instead.is_some() || self.new_deletes_from.is_some_and(|from| from < operation.began);
        is_by_time && ask.is_undated_delete(operation) && !is_recent
    }

    /// Whether to wait for the evidence that a pass lacks. Parts get the time that every disagreement gets.
    fn may_be_mended(&self, refusal: &Refusal, now: Time) -> bool {
        let lasted = now.since(self.disagreeing_since(&refusal.why, now));
        let is_over = refusal.missing == Missing::AccountList && lasted >= self.ask.grace;
        is_temporary(refusal) && !is_over && self.ask.until != Until::Now
    }

    /// Adds what the reader needs to understand why `report` has this exit.
    fn explain_exit(&self, exit: Exit, operation: &Operation, report: &mut Report, now: Time) {
        let age = operation.ended().map(|ended| self.began().since(ended)).filter(|age| *age >= pace::OLD_OPERATION);
        let has_no_selector = self.ask.pick == Pick::Current && self.ask.until != Until::Now;
        match (exit.is_pass(), report.state, age) {
            (true, State::PartiallyFailed, _) => report.details.warn(Warning::Tolerated),
            (true, state, _) if !state.is_final() => report.move_to(State::ActionRequired, now),
            (false, _, Some(age)) if has_no_selector && exit != Exit::NotFound => {
                report.details.warn(Warning::OldOperation(describe_duration(age)));
            }
            _ => {}
        }
    }

    /// Whether the waiter cannot tell that `subject` was the last operation of its deploy. That takes a fresh read which
    /// still shows it. Where AWS keeps no history, or the history cannot be read, whatever replaced it may also have
    /// replaced a later one that failed.
    fn may_hide_later_operation(&self, subject: &Subject, seen: &Seen) -> bool {
        let needs_fresh_read = match &self.ask.command {
            Some(exit) => exit.failure.is_none(),
            None => self.successor_may_show(&subject.operation, Time::MAX).is_some(),
        };
        let next = seen.operations.iter().find(|each| each.began > subject.operation.began);
        let is_replaced = match self.ask.rules().history {
            History::LatestOnly => subject.remembered.is_some(),
            _ => next.is_some_and(|next| next.follows_gap),
        };
        needs_fresh_read && is_replaced && subject.operation.verb != Verb::Delete
    }

    fn report_on(&self, Subject { operation, remembered, .. }: &Subject, now: Time) -> Report {
        let mut report = remembered.clone().unwrap_or_else(|| Report::of(&self.ask.resource, operation, now));
        if operation.nature == Nature::Unchanged {
            (report.started_at, report.settled_at) = (None, report.settled_at.map(|_| now));
        }
        report
    }

    /// Returns `None` if the wait goes on.
    fn ending_of(&self, operation: &Operation, report: &Report, now: Time) -> Option<Ending> {
        let Ask { tolerance, fail_fast, until, .. } = &self.ask;
        let failed_accounts = &operation.failed_accounts;
        let targets = self.ask.rules().accounts_in(&report.details).unwrap_or_default();
        // A stored report has the number of failures, but may not name all their accounts.
        let all_named = failed_accounts.values().sum::<u64>() >= targets.failed;
        // More operations may join a group, and bring more instances.
        let final_total = operation.final_total.filter(|_| !self.ask.is_for_group());
        let failed = Some(Ending::Otherwise(Exit::Failed));
        match report.state {
            State::PartiallyFailed if self.ask.rules().has_accounts() && tolerance.accepts(operation) => {
                Some(Ending::AsAsked)
            }
            state if state.is_final() => Some(state.failure_exit().map_or(Ending::AsAsked, Ending::Otherwise)),
            _ if *until == Until::RecordsReady && operation.records_ready => Some(Ending::AsAsked),
            // A command that failed will not publish the validation records, so waiting longer cannot help.
            State::ActionRequired if self.ask.command_failed() && self.grace_is_over(now) => failed,
            State::RollingBack if *fail_fast => failed,
            // The failed accounts of an ending that is being confirmed may be those of an earlier operation.
            _ if operation.is_unconfirmed() => None,
            _ if *fail_fast && all_named && tolerance.is_exceeded(&targets, failed_accounts, final_total) => failed,
            _ if *until == Until::Now => Some(Ending::Otherwise(Exit::Unsettled)),
            _ => None,
        }
    }
}

/// Whether a later read can bring the evidence.
fn is_temporary(refusal: &Refusal) -> bool {
    matches!(refusal.missing, Missing::Parts | Missing::AccountList)
}
