//! Judges a rollout.
//!
//! Config gives a rollout a *summary* status, and one *row* for each account. The summary can stay `IN_PROGRESS` for
//! good, so the rows are judged too:
//!
//! - An operation is known by the time of its Put. A row that is older than the Put shows the previous deploy.
//! - The summary never speaks for an account. Every active account that is not excluded needs a final row. The
//!   management account may have none.
//! - While the summary is running, each row must be newer than the Put. If `organizations:ListAccounts` is denied, nothing
//!   says who has yet to report, so the rows can give a failure and no pass.
//! - Under a successful summary, a row can be older, because a Put that changes nothing may leave it alone. An earlier
//!   success is then skipped, and an earlier failure still stands.
//! - Having no rows is never a success. An account that joins the organization later starts no deployment.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use super::memo::{AccountCount, AwaitedAccounts, KnownDelete};
use super::{Account, AccountList, Evidence, Memo, Row};
use crate::kinds::{Stopwatch, Tally};
use crate::model::status::Vocabulary;
use crate::model::{Cause, End, Operation, SKEW, State, Time, Verb, Warning, pace};
use crate::text;

/// The most rows that can be taken as stuck, as suspended accounts' rows can be. More are a rollout that still runs.
const FEW_ROWS: usize = 20;

/// What the rows say beside their counts.
struct Rows {
    /// How many accounts were skipped because they still show an earlier success.
    earlier_successes: u64,
    /// An account that has no result yet, in words.
    open: Option<String>,
}

/// The evidence, interpreted for the latest operation.
pub struct Case<'a> {
    statuses: &'static Vocabulary,
    evidence: &'a Evidence,
    pub(super) began: Time,
    deleting: bool,
}

impl<'a> Case<'a> {
    pub(crate) fn new(statuses: &'static Vocabulary, evidence: &'a Evidence, memo: &mut Memo, now: Time) -> Self {
        let summary = statuses.read(&evidence.summary.status);
        let updated = evidence.summary.updated.unwrap_or(now);
        // A delete status that is older than the Put belongs to an earlier resource with the same name.
        if summary.verb != Verb::Delete || updated < evidence.put.at {
            return Self { statuses, evidence, began: evidence.put.at, deleting: false };
        }
        // A summary that has changed since the known delete failed belongs to a new delete.
        let is_same = |known: &KnownDelete| {
            known.began >= evidence.put.at && known.failed_at.is_none_or(|failed_at| updated <= failed_at)
        };
        let mut delete = memo.delete.filter(is_same).unwrap_or(KnownDelete { began: updated, failed_at: None });
        // A stale read can still show the failure of an earlier delete.
        if summary.state == State::Failed && updated >= delete.began {
            delete.failed_at.get_or_insert(updated);
        }
        memo.delete = Some(delete);
        Self { statuses, evidence, began: delete.began, deleting: true }
    }

    /// The state of `row` in this operation, or `None` if the row still shows an earlier operation.
    fn state_of(&self, row: &Row) -> Option<State> {
        let status = self.statuses.read(&row.status);
        // Both times come from AWS Config, so no clock skew is allowed for. One deploy can end a second before the next
        // begins.
        let fresh = if self.deleting {
            // If a delete had already failed when we first saw it, its start time is unknown. Then any row with a
            // delete status counts.
            status.verb == Verb::Delete && (self.summary_is_final() || row.updated >= Some(self.began))
        } else {
            row.updated > Some(self.began) || (row.updated == Some(self.began) && self.summary_is_final())
        };
        (fresh || !status.state.is_final()).then_some(status.state)
    }

    pub(super) fn summary_is_final(&self) -> bool {
        let summary = &self.evidence.summary;
        self.statuses.read(&summary.status).state.is_final() && summary.updated >= Some(self.began)
    }

    fn summary_has_succeeded(&self) -> bool {
        self.summary_is_final() && self.statuses.read(&self.evidence.summary.status).state == State::Succeeded
    }

    /// The active accounts that are not excluded, and for which `has_reported` does not hold.
    fn missing<'b>(&self, accounts: &'b [Account], has_reported: impl Fn(&str) -> bool) -> Vec<&'b String> {
        let expected =
            accounts.iter().filter(|a| a.active && !a.management && !self.evidence.put.excluded.contains(&a.id));
        expected.map(|account| &account.id).filter(|id| !has_reported(id)).collect()
    }

    fn settled(&self) -> BTreeSet<&'a str> {
        let rows = self.evidence.rows.iter();
        rows.filter(|row| self.state_of(row).is_some_and(State::is_final)).map(|row| row.account.as_str()).collect()
    }

    /// The running row that changed last. There is none if the summary could end the wait while that row still runs.
    pub(crate) fn running_sample(&self) -> Option<&'a Row> {
        let running = |row: &&Row| self.state_of(row).is_some_and(|s| !s.is_final()) && row.updated >= Some(self.began);
        self.evidence.rows.iter().filter(running).max_by_key(|row| row.updated).filter(|_| !self.summary_is_final())
    }

    /// Whether the verdict could depend on the account list. It is read only then, because a call lists just 20
    /// accounts.
    pub(crate) fn needs_account_list(&self, memo: &Memo, now: Time) -> bool {
        let settled = self.settled();
        let still_awaited = memo.awaited.as_ref().is_some_and(|awaited| {
            awaited.listed_at >= self.began
                && now.since(awaited.listed_at) < pace::STALENESS
                && awaited.sample.iter().any(|account| !settled.contains(account.as_str()))
        });
        match self.summary_is_final() {
            true => self.summary_has_succeeded() && !self.deleting,
            false => !settled.is_empty() && !still_awaited && self.is_quiet(now),
        }
    }

    /// Whether `--fail-fast` needs the number of accounts: one has failed, and a percentage needs a total.
    pub(crate) fn needs_count(&self, memo: &Memo) -> bool {
        let has_failure = self.evidence.rows.iter().any(|row| self.state_of(row) == Some(State::Failed));
        has_failure && !self.summary_is_final() && self.count(memo).is_none()
    }

    fn count(&self, memo: &Memo) -> Option<AccountCount> {
        memo.counted.filter(|count| count.operation_began == self.began)
    }

    /// Whether no row is running, apart from a few that seem stuck, as the row of a suspended account can be.
    fn is_quiet(&self, now: Time) -> bool {
        let rows = || self.evidence.rows.iter();
        let running = || rows().filter(|row| self.state_of(row).is_some_and(|state| !state.is_final()));
        let is_still = |row: &Row| row.updated.is_some_and(|at| at < self.began || now.since(at) > pace::STALENESS);
        running().all(is_still) && (running().count() <= FEW_ROWS || rows().all(is_still))
    }

    /// Judges the latest operation.
    pub fn judge(
        &self,
        account_list: &AccountList,
        memo: &mut Memo,
        stopwatch: &mut Stopwatch,
        now: Time,
    ) -> Operation {
        let Evidence { region, put, summary, rows } = self.evidence;
        let key = format!("{}:{}", if self.deleting { "delete" } else { "put" }, self.began.millis());
        let mut operation = Operation::with_status(key, self.began, self.statuses, &summary.status);
        operation.details.identifier.clone_from(&put.arn);
        if !self.deleting && operation.verb == Verb::Delete {
            operation.verb = Verb::Create;
        }

        let accounts = if let AccountList::Read(accounts) = account_list { accounts.as_slice() } else { &[] };
        let active: BTreeSet<&str> = accounts.iter().filter(|a| a.active).map(|a| a.id.as_str()).collect();
        if !matches!(account_list, AccountList::NotRead) {
            let included = active.iter().filter(|id| !put.excluded.contains(**id)).count() as u64;
            let accounts = matches!(account_list, AccountList::Read(_)).then_some(included);
            memo.counted = Some(AccountCount { operation_began: self.began, accounts });
        }
        let held =
            self.summary_is_final().then(|| stopwatch.held(format!("{} {}", operation.key, summary.status), now));
        let summary_age = held.map(|held| self.summary_age(held, now));
        let (mut tally, mut earlier_successes, mut unfinished) = (Tally::default(), 0, None);
        for row in rows {
            let (state, status) = (self.state_of(row), self.statuses.read(&row.status));
            let outside =
                put.excluded.contains(&row.account) || (!accounts.is_empty() && !active.contains(row.account.as_str()));
            let removed = !self.deleting && state == Some(State::Succeeded) && status.verb == Verb::Delete;
            // A row can trail the summary. It counts as left alone only once it has had time to catch up.
            let is_left_alone =
                |patience| state.is_none() && self.summary_has_succeeded() && summary_age >= Some(patience);
            if removed || (outside && !state.is_some_and(State::is_final)) {
                tally.skip(&row.account, region);
            } else if status.state == State::Succeeded && is_left_alone(pace::TRAIL) {
                earlier_successes += 1;
                tally.skip(&row.account, region);
            } else {
                let state = if is_left_alone(pace::STALENESS) { status.state } else { state.unwrap_or(State::Pending) };
                unfinished = unfinished.or((!state.is_final()).then_some(row));
                tally.add(&row.account, region, state, row.updated, [row.code.as_deref(), row.message.as_deref()]);
            }
        }
        let counted = self.count(memo).and_then(|count| count.accounts);
        operation.final_total = counted.map(|count| count + tally.targets.skipped);
        tally.report_in(&mut operation);

        let note = match held {
            Some(held) => {
                let has_row: BTreeSet<&str> = rows.iter().map(|row| row.account.as_str()).collect();
                let without_row = self.missing(accounts, |id| has_row.contains(id)).first().copied();
                let open = unfinished.map(|row| format!("the account {} shows {}", row.account, row.status));
                let open = open.or(without_row.map(|id| format!("the account {id} has not reported")));
                self.follow_summary(&mut operation, Rows { earlier_successes, open }, held, now);
                let is_disputed = operation.disagreement().filter(|_| !rows.is_empty());
                is_disputed.map(|disagreement| format!("; {disagreement}")).unwrap_or_default()
            }
            None => {
                operation.state = State::InProgress;
                self.follow_rows(&mut operation, account_list, memo, stopwatch, now);
                let is_stuck = operation.state.is_final() && !matches!(account_list, AccountList::Denied(_));
                if is_stuck { "; AWS's summary status is stuck".into() } else { String::new() }
            }
        };
        operation.summary = match operation.details.targets.filter(|targets| targets.total > 0) {
            Some(targets) => format!("{}{note}", targets.describe("account")),
            None if operation.state.is_final() => operation.headline(),
            None => "no account has reported yet".into(),
        };
        operation
    }

    /// How long the summary has been final, if the looks have seen it so for `held`. AWS's own time counts only if clock skew cannot matter.
    fn summary_age(&self, held: Duration, now: Time) -> Duration {
        self.evidence
            .summary
            .updated
            .map(|updated| now.since(updated))
            .filter(|age| *age > pace::STALENESS)
            .unwrap_or(held)
    }

    /// Judges by a summary that is newer than the Put, and has been seen final for `held`. The rows get a moment to catch up. A
    /// success then still needs every row, and for a failure they say whether it is partial.
    fn follow_summary(&self, operation: &mut Operation, rows: Rows, held: Duration, now: Time) {
        let (summary, age) = (&self.evidence.summary, self.summary_age(held, now));
        let targets = operation.details.targets.unwrap_or_default();
        let succeeded = operation.state == State::Succeeded;
        operation.end = summary.updated.into();
        if succeeded && !self.deleting && targets.total == targets.skipped && rows.earlier_successes == 0 {
            return operation
                .dispute(format!("the summary status is {}, but no account has reported a status", summary.status));
        }
        // A summary with exactly the Put's time may still be the end of the previous deploy.
        let trailing = (summary.updated == Some(self.began) && !self.deleting)
            || targets.running > 0
            || (!succeeded && targets.failed == 0);
        // A row that changed after the summary may belong to a newer operation, which the summary does not show yet.
        let just_moved = |row: &Row| row.updated > summary.updated && row.updated > Some(now - pace::TRAIL);
        let overtaken = targets.running > 0 && held < pace::STALENESS && self.evidence.rows.iter().any(just_moved);
        if overtaken || (trailing && age < pace::TRAIL) || (succeeded && self.deleting && age < pace::SPACING) {
            return operation.hold("the summary status is final; waiting for the statuses of the accounts to catch up");
        }
        if let Some(open) = rows.open.filter(|_| succeeded) {
            return operation.dispute(format!("the summary status is {}, but {open}", summary.status));
        }
        if succeeded && targets.failed == 0 {
            return;
        }
        operation.state = if rows.earlier_successes > 0 { State::PartiallyFailed } else { targets.failure() };
        if targets.failed == 0 {
            let message = summary.message.as_deref().unwrap_or("AWS names no account and gives no reason");
            operation.details.causes.push(Cause::new(&self.evidence.put.name, summary.code.as_deref(), message));
        }
    }

    /// Whether the running summary may belong to a newer Put, which a stale read does not show yet. That is so if it has
    /// just changed, and no account has been deploying since before that change.
    fn summary_may_be_of_newer_put(&self, now: Time) -> bool {
        let Evidence { summary, rows, .. } = self.evidence;
        let runs_on = |row: &Row| {
            let status = self.statuses.read(&row.status);
            let is_of_this_operation =
                (status.verb == Verb::Delete) == self.deleting && row.updated >= Some(self.began);
            !status.state.is_final() && is_of_this_operation && row.updated < summary.updated
        };
        summary.updated.is_some_and(|changed| changed > self.began + SKEW && now.since(changed) < pace::TRAIL)
            && !rows.iter().any(runs_on)
    }

    /// Whether the rows may belong to a delete, which a stale summary does not show yet. A Put deletes only from the
    /// accounts that it excludes.
    fn rows_may_be_of_newer_delete(&self, now: Time) -> bool {
        let Evidence { put, rows, .. } = self.evidence;
        let has_just_changed =
            |row: &&Row| row.updated.is_some_and(|at| at > self.began && now.since(at) < pace::TRAIL);
        let is_deleted =
            |row: &Row| self.statuses.read(&row.status).verb == Verb::Delete && !put.excluded.contains(&row.account);
        !self.deleting && rows.iter().filter(has_just_changed).any(is_deleted)
    }

    /// Judges by the rows, because the summary can stay in progress for ever. Every account needs a final row that is
    /// newer than the Put.
    fn follow_rows(
        &self,
        operation: &mut Operation,
        account_list: &AccountList,
        memo: &mut Memo,
        stopwatch: &mut Stopwatch,
        now: Time,
    ) {
        let Evidence { summary, rows, .. } = self.evidence;
        let settled = self.settled();
        if let AccountList::Read(accounts) = account_list {
            let missing = self.missing(accounts, |id| settled.contains(id));
            let sample = missing.iter().take(20).map(|&id| id.clone()).collect();
            let awaited = AwaitedAccounts { sample, count: missing.len() as u64, listed_at: now };
            memo.awaited = (!missing.is_empty()).then_some(awaited);
        }
        let targets = operation.details.targets.unwrap_or_default();
        let has_open_rows = targets.running > 0 || targets.total == targets.skipped;
        let last_row = rows.iter().filter_map(|row| row.updated).max();
        operation.end = last_row.filter(|_| !has_open_rows).into();
        if self.summary_may_be_of_newer_put(now) || self.rows_may_be_of_newer_delete(now) {
            return operation.hold("a status has just changed; checking that no newer operation has begun");
        }
        if has_open_rows {
            return;
        }
        match (account_list, &memo.awaited) {
            (AccountList::Denied(reason), _) => {
                let mut accounts = DefaultHasher::new();
                settled.hash(&mut accounts);
                if stopwatch.held(format!("{} {:x}", operation.key, accounts.finish()), now) < pace::SPACING {
                    return operation
                        .hold("every account that has reported is finished; waiting to see whether more report");
                }
                let reported = text::count(settled.len() as u64, "account");
                operation.details.warn(Warning::AccountsNotListed { reported, why: reason.clone() });
            }
            (_, Some(AwaitedAccounts { sample, count, .. })) => {
                let (missing, first) = (text::count(*count, "active account"), sample.first().map_or("", |id| id));
                return operation.dispute(format!(
                    "every account that has reported is finished, but {missing} did not report, such as {first}"
                ));
            }
            // An excluded account is still being cleaned up, so the accounts have not been listed.
            (AccountList::NotRead, None) => return operation.end = End::Unknown,
            (AccountList::Read(_), None) => {}
        }
        // A summary that changed well after the last row makes a newer Put likely, so the verdict waits longer for it.
        if summary.updated > last_row.map(|last| last + SKEW)
            && stopwatch.held(format!("{} summary moved", operation.key), now) < pace::STALENESS
        {
            return operation.dispute(
                "the summary status is in progress, and changed later than the status of every account".into(),
            );
        }
        operation.state = if targets.failed == 0 { State::Succeeded } else { targets.failure() };
    }
}
