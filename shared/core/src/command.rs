//! The rules of `run`: what to ask before and after its command, and what the command's own exit does to the answer.

use crate::track::Answer;
use crate::{Ask, Baseline, Cause, CommandExit, Exit, Pick, Report, State, Time, Tolerance, Verb};

/// The question that `run` asks before its command, to note the latest operation. The wait's timeout applies to it.
pub fn before(ask: &Ask) -> Ask {
    Ask {
        for_delete: false,
        allow_unchanged: false,
        tolerance: Tolerance::default(),
        deadline: ask.deadline,
        ..ask.clone().at_once()
    }
}

/// The question that `run` asks after its command. `before` is the answer to [`before`].
pub fn after(ask: Ask, before: &Report, started: Time, exit: &CommandExit) -> Ask {
    after_baseline(ask, Baseline::of(before), started, exit)
}

pub(crate) fn after_baseline(ask: Ask, baseline: Option<Baseline>, started: Time, exit: &CommandExit) -> Ask {
    Ask {
        pick: Pick::After { started, baseline },
        // A failed command never passes, so the health of the version that was deployed before does not matter.
        allow_unchanged: ask.allow_unchanged && exit.failure.is_none(),
        command: Some(exit.clone()),
        ..ask
    }
}

/// The command's failure in words, or `None` if it succeeded.
pub(crate) fn failure(command: &CommandExit) -> Option<String> {
    command.failure.as_ref().map(|status| format!("the command failed, with {status}"))
}

/// Applies the command's exit status to an answer. After a failed command no target passes: the exit code is 1, or 3
/// for a partial failure, and no report says `succeeded`.
pub fn apply_exit(Answer { exit, report }: &mut Answer, command: &CommandExit) {
    let Some(failure) = failure(command) else { return };
    *exit = if report.state == State::PartiallyFailed { Exit::PartiallyFailed } else { Exit::Failed };
    report.details.warn(&failure);
    let summary = match report.state {
        State::Succeeded => Some(format!("{failure}, although the {} that it began has completed", report.operation)),
        State::NotFound => Some(format!("{failure}, and no operation began in {} {}", report.account, report.region)),
        _ => None,
    };
    if let Some(summary) = summary {
        report.summary = summary;
        report.move_to(State::Failed, report.settled_at.unwrap_or(command.at));
    }
    if report.details.causes.is_empty() {
        report.details.causes.push(Cause::new("the command", None, &failure));
        report.details.warnings.retain(|warning| *warning != failure);
    }
}

/// The answers for one target in one of the two accounts that the command may have deployed to.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// The answer from before the command ran.
    pub before: Answer,
    /// The answer from after the command ran.
    pub after: Answer,
}

impl Candidate {
    fn has_changed(&self, started: Time) -> bool {
        let (before, after) = (&self.before.report, &self.after.report);
        let never_there = before.started_at.is_none() && after.operation == Verb::Delete && after.raw_status.is_none();
        let is_new = after.id != before.id || before.state == State::Pending;
        let is_recent = after.started_at >= Some(started - crate::SKEW) || after.operation == Verb::Delete;
        after.started_at.is_some() && is_new && is_recent && !never_there
    }
}

/// The answer for a target that the command may have deployed in either of two accounts.
///
/// If the command changed the target in an account, that account's answer counts. If it changed neither, the worse
/// answer counts, so that an account that could not be read is not ignored. The target need not exist in both.
pub fn either_account(candidates: Vec<Candidate>, started: Time, for_delete: bool) -> Option<Answer> {
    let rank = |candidate: &Candidate| {
        let Candidate { before, after } = candidate;
        let lost_sight = after.exit == Exit::CannotObserve && before.exit != Exit::CannotObserve;
        let counts = after.exit != Exit::NotFound || for_delete || before.report.started_at.is_some();
        (candidate.has_changed(started) || lost_sight, counts, after.exit)
    };
    candidates.into_iter().rev().max_by_key(rank).map(|candidate| candidate.after)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::testing::at;
    use crate::{Kind, Operation, Place, Target, prose};

    /// An answer in this account. `began` is `None` if no operation was found.
    fn answer(account: &str, state: State, began: Option<i64>) -> Answer {
        let resource = Target::parse(Kind::Stack, "app").unwrap().at(Place::new(account, "us-east-1").unwrap());
        let report = match began {
            None => Report::without_operation(&resource, state, "nothing", at(0)),
            Some(began) => {
                let update = Operation {
                    key: began.to_string(),
                    verb: Verb::Update,
                    state,
                    began: at(began),
                    ..Operation::default()
                };
                Report::of(&resource, &Operation { summary: update.headline(), ..update }, at(0))
            }
        };
        Answer { exit: if state == State::Pending { Exit::CannotObserve } else { state.exit() }, report }
    }

    #[test]
    fn after_a_failed_command_nothing_says_success() {
        for state in State::ALL {
            let mut answer = answer("111111111111", state, (state != State::NotFound).then_some(1));
            apply_exit(&mut answer, &CommandExit { at: at(2), failure: Some("exit status: 9".into()) });
            assert_eq!(answer.exit.code(), if state == State::PartiallyFailed { 3 } else { 1 });
            let text = prose::plain(&answer.report);
            assert!(text.contains("exit status: 9") && !text.contains("succe"), "{text}");
            assert_eq!(
                answer.report.state == State::Failed,
                matches!(state, State::Failed | State::Succeeded | State::NotFound)
            );
        }
    }

    #[test]
    fn of_two_accounts_the_one_that_changed_decides() {
        use State::{Failed, NotFound, Pending as Unreadable, Succeeded};
        let (good, bad) = ((Succeeded, Some(-900)), (Failed, Some(-900)));
        let unchanged = [good, (Succeeded, None)];
        let absent = [(NotFound, None); 2];
        let unreadable = [(Unreadable, None); 2];
        for (hub, member, exit) in [
            (unchanged, [good, (Failed, Some(1))], Exit::Failed),
            ([bad, bad], [good, (Succeeded, Some(1))], Exit::Success),
            ([good, (Succeeded, Some(1))], [good, (Failed, Some(1))], Exit::Failed),
            ([good, (Succeeded, Some(1))], unreadable, Exit::Success),
            ([good, (Succeeded, Some(1))], [good, (Unreadable, None)], Exit::CannotObserve),
            (unchanged, unreadable, Exit::CannotObserve),
            (unchanged, [bad, bad], Exit::Failed),
            (unchanged, absent, Exit::Success),
            (absent, absent, Exit::NotFound),
        ] {
            let candidate = |account, steps: [(State, Option<i64>); 2]| {
                let [before, after] = steps.map(|(state, began)| answer(account, state, began));
                Candidate { before, after }
            };
            let candidates = vec![candidate("111111111111", hub), candidate("222222222222", member)];
            assert_eq!(either_account(candidates, at(0), false).unwrap().exit, exit, "{hub:?} {member:?}");
        }
    }
}
