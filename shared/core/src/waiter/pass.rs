//! Decides every pass: exit 0, the state `succeeded` in a signal, and a successful callback.
//!
//! To its user a pass means "what I just deployed is live". The lack of bad news is no evidence of that. So whoever wants
//! to give a pass must say what it has for each of four facts, and [`decide`] is the only code that makes one.

use std::borrow::Cow;

use super::Until;
use crate::model::{Deployment, Details, Exit, Kind, Missing, Operation, Report, State, Targets, Time, Warning};

/// Why a delete that was running already at the first look is no pass under `--since`.
pub(crate) const UNDATED_DELETE: &str =
    "a delete has ended, but AWS does not say whether it began after the given time: give --for delete if it is meant";

/// What shows that the right account, region and name were read.
#[derive(Clone, Debug, Default)]
pub(crate) enum PlaceEvidence {
    /// The resource exists there, or is known to have existed.
    #[default]
    Found,
    /// Nothing has the name, and the user said that this is enough.
    AbsenceAllowed,
    /// A name or a pattern has matched nothing. The text says which.
    Unmatched(String),
}

/// What shows that the verdict is about the user's deploy.
#[derive(Clone, Debug)]
pub(crate) enum OperationEvidence {
    /// The question selects the operation, and a read that cannot be stale has shown no later one of the same deploy.
    Own,
    /// No operation began, and the user's settings let that pass.
    NoneAllowed,
    /// No operation began, and one was required. The text says what was found.
    NoneBegan(String),
    /// AWS shows only the latest operation, and that may have replaced another of the same deploy.
    MayHideAnother,
}

/// What shows that every account, instance or member has succeeded.
#[derive(Clone, Copy, Debug)]
pub(crate) enum PartsEvidence {
    /// The operation has one result, and no parts.
    Whole,
    /// Each part was counted by a status of its own.
    Counted(Targets),
    /// The same, and the user's tolerance allows the failures among them.
    Tolerated(Targets),
}

/// The four facts that a pass needs.
pub(crate) struct Evidence<'a> {
    pub place: PlaceEvidence,
    pub operation: OperationEvidence,
    pub parts: PartsEvidence,
    /// The report's warnings, which name each read that was denied or cut short.
    pub warnings: &'a [Warning],
}

/// Why there is no pass.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub missing: Missing,
    pub why: String,
}

pub(crate) fn decide(Evidence { place, operation, parts, warnings }: Evidence<'_>) -> Result<Exit, Refusal> {
    let refuse = |missing: Missing, why: String| Err(Refusal { missing, why });
    // A read that is missing comes first, because it may be why a name or an operation was not found.
    if let Some((missing, warning)) = warnings.iter().find_map(|warning| Some((warning.missing()?, warning))) {
        return refuse(missing, warning.text());
    }
    match place {
        PlaceEvidence::Found | PlaceEvidence::AbsenceAllowed => {}
        PlaceEvidence::Unmatched(why) => return refuse(Missing::Place, why),
    }
    match operation {
        OperationEvidence::Own | OperationEvidence::NoneAllowed => {}
        OperationEvidence::NoneBegan(why) => return refuse(Missing::Operation, why),
        OperationEvidence::MayHideAnother => {
            let why = "the operation has ended, but the resource has changed since, and AWS no longer shows whether the \
                       same deploy began a later operation";
            return refuse(Missing::LaterOperation, why.into());
        }
    }
    let has_all = match parts {
        PartsEvidence::Whole => true,
        PartsEvidence::Counted(all) => all.succeeded + all.skipped == all.total,
        PartsEvidence::Tolerated(all) => all.succeeded + all.skipped + all.failed == all.total,
    };
    if has_all { Ok(Exit::Success) } else { refuse(Missing::Parts, "not every part has succeeded".into()) }
}

impl PartsEvidence {
    /// The evidence in a report's counts of accounts or instances.
    pub fn of(kind: Kind, state: State, details: &Details) -> Self {
        match kind.rules().accounts_in(details) {
            None => Self::Whole,
            Some(targets) if state == State::PartiallyFailed => Self::Tolerated(targets),
            Some(targets) => Self::Counted(targets),
        }
    }
}

impl Refusal {
    /// Makes `report` say that the wait has ended without a pass, and returns its exit.
    pub fn end(&self, report: &mut Report, until: Until, now: Time) -> Exit {
        let (state, exit) = match self.missing {
            Missing::Place | Missing::Operation => (State::NotFound, Exit::NotFound),
            Missing::LaterOperation => (State::Superseded, Exit::Cancelled),
            Missing::Parts => (State::InProgress, Exit::Unsettled),
            // `status` does not wait to see whether AWS's summary ends, so it calls the operation unfinished.
            Missing::AccountList if until == Until::Now => (State::InProgress, Exit::Unsettled),
            Missing::AccountList | Missing::Reads => (State::InProgress, Exit::CannotObserve),
        };
        report.move_to(state, now);
        report.details.warnings.retain(|warning| warning.text() != self.why);
        if state.is_final() {
            report.summary.clone_from(&self.why)
        } else {
            report.set_error(&self.why)
        }
        exit
    }
}

/// The operation as its record and its signal may show it: still in progress, if its success lacks evidence. A record is
/// about one operation that was read, so its place and its operation are beyond doubt.
pub(crate) fn for_record(kind: Kind, operation: &Operation) -> Cow<'_, Operation> {
    let evidence = Evidence {
        place: PlaceEvidence::Found,
        operation: OperationEvidence::Own,
        parts: PartsEvidence::of(kind, operation.state, &operation.details),
        warnings: &operation.details.warnings,
    };
    match (operation.state, decide(evidence)) {
        (State::Succeeded, Err(Refusal { why, .. })) => {
            let mut disputed = operation.clone();
            disputed.dispute(format!("{}, but {why}", operation.summary));
            Cow::Owned(disputed)
        }
        _ => Cow::Borrowed(operation),
    }
}

/// The exit of `status` for a deployment's record. [`for_record`] or the release's verdict let it be stored as a success.
pub fn exit_of_record(record: &Deployment) -> Exit {
    record.report.state.failure_exit().unwrap_or(Exit::Success)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_needs_each_of_the_four_facts() {
        let all = Targets { total: 4, succeeded: 3, skipped: 1, ..Targets::default() };
        let whole = || Evidence {
            place: PlaceEvidence::Found,
            operation: OperationEvidence::Own,
            parts: PartsEvidence::Counted(all),
            warnings: &[Warning::Tolerated],
        };
        let missing = |evidence| decide(evidence).err().map(|refusal| refusal.missing);
        assert_eq!(decide(whole()).ok(), Some(Exit::Success));
        assert_eq!(missing(Evidence { place: PlaceEvidence::Unmatched("x".into()), ..whole() }), Some(Missing::Place));
        let operation = OperationEvidence::NoneBegan("x".into());
        assert_eq!(missing(Evidence { operation, ..whole() }), Some(Missing::Operation));
        let running = Targets { total: 5, running: 1, ..all };
        for parts in [PartsEvidence::Counted(running), PartsEvidence::Tolerated(running)] {
            assert_eq!(missing(Evidence { parts, ..whole() }), Some(Missing::Parts));
        }
        let denied = [Warning::DeletedStacksNotListed("denied".into())];
        assert_eq!(missing(Evidence { warnings: &denied, ..whole() }), Some(Missing::Reads));
    }
}
