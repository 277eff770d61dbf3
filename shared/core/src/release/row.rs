//! Fills in one row of a release's table.

use crate::model::{Exit, MemberRow, Outcome, Report};

impl Outcome {
    /// `exit` is `None` while the member's wait goes on. `is_own` says whether the release began the report's operation.
    pub(super) fn of(exit: Option<Exit>, report: &Report, is_own: bool) -> Self {
        match (exit, report.started_at) {
            (None, None) => Self::Waiting,
            (None, Some(_)) => Self::Running,
            (Some(exit), _) if exit.is_pass() && is_own => Self::Deployed,
            (Some(exit), _) if exit.is_pass() => Self::Unchanged,
            (Some(Exit::Unsettled), Some(_)) if report.error.is_none() => Self::Running,
            (Some(Exit::Unsettled | Exit::CannotObserve), _) => Self::Unknown,
            (Some(Exit::NotFound), _) => Self::NotReached,
            (Some(_), _) => Self::Failed,
        }
    }
}

impl MemberRow {
    pub(crate) fn new(outcome: Outcome, report: &Report) -> Self {
        Self {
            outcome,
            address: report.details.address.clone(),
            kind: report.kind,
            target: report.target.clone(),
            account: report.account.clone(),
            region: report.region.clone(),
            id: report.id.clone(),
            state: report.state,
            operation: report.operation,
            started_at: report.started_at,
            settled_at: report.settled_at,
            targets: report.kind.rules().accounts_in(&report.details),
        }
    }
}
