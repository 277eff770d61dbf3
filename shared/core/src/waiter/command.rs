//! The rules of `run`: what to ask before and after its command, and what the command's own exit does to the answer.

use super::pass::Refusal;
use super::{Answer, Ask, Baseline, CommandExit, Pick, Question, Tolerance, Until};
use crate::model::{Cause, Exit, Missing, Report, State, Time, Verb, Warning, describe_duration, pace};

/// `question` with the defaults of `run`: a short grace, and a pass if nothing changed.
pub fn with_defaults(question: Question) -> Question {
    let grace = question.grace.clone().or_else(|| Some(describe_duration(pace::RUN_GRACE)));
    Question { allow_unchanged: !question.require_change, grace, ..question }
}

/// The question that `run` asks before its command, to note the latest operation. The wait's timeout applies to it.
pub fn before(ask: &Ask) -> Ask {
    Ask {
        for_delete: false,
        allow_unchanged: false,
        require_change: false,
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

/// `ask`, for a namesake. A namesake counts only if the command changed it, so how it stands is not judged.
pub fn about_namesake(ask: Ask) -> Ask {
    Ask { allow_unchanged: ask.allow_unchanged && ask.for_delete, ..ask }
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
    } else {
        report.details.warn(Warning::CommandFailed(failure));
    }
}

/// The answers for one target in one of the two places that the command may have deployed to.
#[derive(Clone, Debug)]
pub struct Watched {
    /// The answer from before the command ran.
    pub before: Answer,
    /// The answer from after the command ran.
    pub after: Answer,
}

impl Watched {
    fn has_changed(&self, started: Time) -> bool {
        let (before, after) = (&self.before.report, &self.after.report);
        let is_new = after.id != before.id || before.state == State::Pending;
        let is_recent = after.started_at >= Some(started - crate::model::SKEW) || after.operation == Verb::Delete;
        after.started_at.is_some() && is_new && is_recent
    }
}

/// The final answer for one target of `run`.
pub fn conclude(target: Watched, namesake: Option<Watched>, started: Time, exit: &CommandExit) -> Answer {
    let mut answer = match namesake {
        Some(namesake) => with_namesake(target, namesake, started),
        None => target.after,
    };
    apply_exit(&mut answer, exit);
    answer
}

/// The answer for a target that has a namesake in another place, to which the command may have deployed instead.
///
/// The namesake counts if the command changed it. If nothing changed and the namesake cannot be read, the command may
/// have failed there, so there is no pass.
fn with_namesake(target: Watched, namesake: Watched, started: Time) -> Answer {
    let is_unread = |answer: &Answer| answer.exit == Exit::CannotObserve;
    let was_never_seen = target.after.exit == Exit::NotFound || (is_unread(&target.before) && is_unread(&target.after));
    if namesake.has_changed(started) {
        let is_worse = target.after.exit > namesake.after.exit && !was_never_seen;
        return if is_worse { target.after } else { namesake.after };
    }
    let could_hide_deploy = !target.has_changed(started) || !is_unread(&namesake.before);
    if is_unread(&namesake.after) && could_hide_deploy && !target.after.exit.is_failure() {
        return namesake.after;
    }
    // A namesake that was not found has an error if the deleted resources could not be listed.
    let unlisted = namesake.after.report.error.filter(|_| !target.has_changed(started) && target.after.exit.is_pass());
    let Answer { mut exit, mut report } = target.after;
    if let Some(error) = unlisted {
        let refusal = Refusal { missing: Missing::Reads, why: Warning::OtherPlaceUnread(error).text() };
        exit = refusal.end(&mut report, Until::Settled, started);
    }
    Answer { exit, report }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Kind, Operation, Place, Resource};
    use crate::waiter::Ask;

    const STARTED: i64 = 1_000_000;

    /// An answer about the operation that began so many seconds after the command, or about none.
    fn answer(exit: Exit, began: Option<i64>) -> Answer {
        let ask = Ask::new(Resource { place: Place::unknown(), kind: Kind::Stack, name: "app".into() });
        let now = Time::from_millis(STARTED);
        let mut report = Report::without_operation(&ask.resource, State::Succeeded, "", now);
        if let Some(began) = began {
            let operation = Operation {
                key: began.to_string(),
                state: State::Succeeded,
                began: Time::from_millis(STARTED + began * 1000),
                ..Operation::default()
            };
            report = Report::of(&ask.resource, &operation, now);
        }
        Answer { exit, report }
    }

    #[test]
    fn a_namesake_counts_if_it_changed_or_could_hide_the_deploy() {
        use Exit::*;
        let watched = |after: Exit, began| Watched { before: answer(Success, Some(-600)), after: answer(after, began) };
        let unread = Watched { before: answer(CannotObserve, None), after: answer(CannotObserve, None) };
        let (unchanged, deployed) = (watched(Success, None), watched(Success, Some(1)));
        let (failed, broken, absent) = (watched(Failed, Some(1)), watched(Failed, Some(-600)), watched(NotFound, None));
        for (target, namesake, exit) in [
            (&unchanged, &failed, Failed),
            (&deployed, &failed, Failed),
            (&failed, &deployed, Failed),
            (&absent, &deployed, Success),
            (&unread, &deployed, Success),
            (&unchanged, &broken, Success),
            (&unchanged, &absent, Success),
            (&absent, &unchanged, NotFound),
            (&unchanged, &unread, CannotObserve),
            (&deployed, &unread, Success),
            (&deployed, &watched(CannotObserve, None), CannotObserve),
        ] {
            let answer = with_namesake(target.clone(), namesake.clone(), Time::from_millis(STARTED));
            assert_eq!(answer.exit, exit, "{:?} beside {:?}", target.after.exit, namesake.after.exit);
        }
    }
}
