//! Judges an operation together with its children, the deployments that it began.
//!
//! A kind only names them, in [`Operation::children`]. `read` reads one with the reader of its own kind, `select` picks
//! the operations that the parent began, and `merge` gives the parent its state. This file decides which children a
//! look reads, so that a parent with many of them stays within the call budget.

mod memo;
mod merge;
pub(super) mod property;
mod read;
mod select;
#[cfg(test)]
mod tests;

use std::time::Duration;

use async_trait::async_trait;
pub(super) use memo::Memo;
use memo::{Entry, Outcome};
use merge::Judged;

use super::{Read, Reader, Scope, Seen, Standing};
use crate::model::{Child, Deployment, Operation, ReadError, Resource, State, Time, Warning, pace};

/// The most children of one operation. What is remembered of them must fit in the ledger.
const MAX_CHILDREN: usize = 300;
/// The most levels of children. Without a limit, two deployments that name each other would make a look endless.
const MAX_DEPTH: u8 = 4;
/// The reads of children make one call in this time, which leaves a third of the call budget to the parent's own reads.
const CALL_GAP: Duration = Duration::from_millis(150);
/// A look may use the calls of this much time in advance.
const BURST: Duration = Duration::from_secs(2);
/// A look that has read children for this long leaves the others to the next, so that its waiters hear from it.
const LONGEST_LOOK: Duration = Duration::from_secs(30);

/// The records of the deployments that are tracked by themselves.
#[async_trait]
pub trait Records: Send + Sync {
    /// The latest few deployments of `resource`. An open one is left out unless its own looks are succeeding.
    async fn latest(&self, resource: &Resource) -> Vec<Deployment>;
}

/// What the reads of one operation's children have in common.
#[derive(Clone, Copy)]
struct Family<'a> {
    reader: &'a Reader<'a>,
    /// The parent's resource.
    resource: &'a Resource,
    /// The scope of the look at the parent.
    scope: &'a Scope,
    parent: &'a Operation,
    /// When the look began to read children, and how many calls it had made by then.
    start: (Time, u32),
}

/// Reads the children of the operations in `seen`, and gives each parent the state that they lead to.
pub(super) async fn judge(
    reader: &Reader<'_>,
    resource: &Resource,
    scope: &Scope,
    seen: &mut Seen,
    memo: &mut Memo,
) -> Read<()> {
    // A part of another resource gets no signal, so only a waiter or a record needs its verdict.
    if seen.owner.is_some() && !scope.awaited && scope.followed.is_empty() {
        return Ok(());
    }
    let result = judge_operations(reader, resource, scope, seen, memo).await;
    memo.bound();
    result
}

async fn judge_operations(
    reader: &Reader<'_>,
    resource: &Resource,
    scope: &Scope,
    seen: &mut Seen,
    memo: &mut Memo,
) -> Read<()> {
    let (count, start) = (seen.operations.len(), (reader.clock.now(), reader.calls()));
    for (position, operation) in seen.operations.iter_mut().enumerate() {
        if operation.children.is_empty() || !operation.state.is_final() {
            continue;
        }
        if operation.children.len() > MAX_CHILDREN || scope.depth >= MAX_DEPTH {
            let why = format!("there are over {MAX_CHILDREN}, or they are over {MAX_DEPTH} levels deep");
            operation.details.warn(Warning::not_judged("its children", why));
            continue;
        }
        let (parent, is_latest) = (&operation.clone(), position + 1 == count);
        let family = Family { reader, resource, scope, parent, start };
        operation.own_end = Some(parent.ended().unwrap_or(parent.began));
        let mut entries = memo.take(&parent.key);
        let children = family.read_all(&mut entries).await;
        memo.put(&parent.key, entries);
        let children = match children {
            Ok(children) => children,
            Err(error) if is_latest => return Err(error),
            // An earlier operation's child must not delay the verdict on a later operation.
            Err(_) => {
                operation
                    .hold_for_children("the operation has ended; reading what it began again, because a read failed");
                continue;
            }
        };
        merge::merge(resource, operation, &children);
        // While one child runs, the others are read only now and then.
        seen.has_cheap_looks |= children.iter().filter(|each| !each.operation.state.is_final()).count() > 1;
        let may_be_corrected = parent.state == State::Succeeded && operation.state.is_final();
        if is_latest
            && scope.needs_standing
            && may_be_corrected
            && family.are_corrected(&operation.failed_children).await?
        {
            let mut standing = parent.unchanged();
            standing.details.warn(Warning::earlier_failure(operation));
            standing.details.warn_of(operation.details.warnings.iter().filter(|each| each.missing().is_some()));
            seen.standing = Standing::Judged(Box::new(standing));
        }
    }
    Ok(())
}

impl<'a> Family<'a> {
    /// Whether the look gives a report even if the deployment has not ended, so that every child must be fresh.
    fn is_urgent(self) -> bool {
        self.scope.answers_at_once || self.scope.reports_at(self.reader.now)
    }

    /// The present state of each child that has an operation.
    async fn read_all(self, entries: &mut Vec<Entry>) -> Read<Vec<Judged<'a>>> {
        let Self { reader, parent, start: (began, _), .. } = self;
        Entry::align(entries, &parent.children);
        let refresh = pace::progress_in_crowd(entries.iter().filter(|entry| !entry.is_settled()).count() as u32);
        let (mut children, mut has_running) = (Vec::new(), false);
        for (child, entry) in parent.children.iter().zip(entries) {
            // The parent cannot end while one child runs, so the others are read only for their progress.
            let is_stale = entry.read_at.is_none_or(|read_at| reader.now.since(read_at) >= refresh);
            let is_due = !entry.is_settled() && (!has_running || is_stale || self.is_urgent());
            let operation = match is_due && reader.clock.now().since(began) < LONGEST_LOOK {
                true => self.read(child, entry).await?,
                false => entry.outcome.operation(),
            };
            has_running |= operation.as_ref().is_some_and(Operation::is_plainly_running);
            let target = entry.target.clone().unwrap_or_else(|| child.id.clone());
            children.extend(operation.map(|operation| Judged { child, target, operation }));
        }
        Ok(children)
    }

    /// Reads one child, and notes the result in its entry. Only an error that may pass by itself is returned.
    async fn read(self, child: &Child, entry: &mut Entry) -> Read<Option<Operation>> {
        self.keep_to_budget().await;
        let operation = match read::child(self, child, entry).await {
            Err(error) if error.fault.is_temporary() => return Err(error),
            Err(error) => Some(self.unread(child, entry, &error)),
            Ok(operation) => {
                entry.denied_since = None;
                operation
            }
        };
        entry.note(Outcome::of(operation.as_ref()), self.reader.now);
        Ok(operation)
    }

    async fn keep_to_budget(self) {
        let Self { reader, start: (began, calls_before), .. } = self;
        let earliest = began + CALL_GAP * (reader.calls() - calls_before) - BURST;
        let pause = earliest.since(reader.clock.now()).min(LONGEST_LOOK);
        if !pause.is_zero() {
            (reader.sleep)(pause).await;
        }
    }

    /// The operation that is reported for a child whose read was refused. Its warning rules out a pass, and leaves a failure as it is.
    fn unread(self, child: &Child, entry: &mut Entry, error: &ReadError) -> Operation {
        let mut operation = Operation { state: State::Succeeded, ..Operation::default() };
        let denied_for = self.reader.now.since(*entry.denied_since.get_or_insert(self.reader.now));
        if Some(denied_for) < error.fault.patience() && self.parent.state == State::Succeeded {
            operation.hold("the operation has ended; reading what it began again, because a read was refused");
        }
        operation.details.warn(Warning::not_judged(child.label(), error));
        operation
    }

    /// Whether there are `failed` children, and each has been corrected since. The resource is then healthy, although its
    /// latest operation has failed.
    async fn are_corrected(self, failed: &[String]) -> Read<bool> {
        for child in self.parent.children.iter().filter(|child| failed.contains(&child.id)) {
            self.keep_to_budget().await;
            match read::is_corrected(self, child).await {
                Ok(true) => {}
                Err(error) if error.fault.is_temporary() => return Err(error),
                _ => return Ok(false),
            }
        }
        Ok(!failed.is_empty())
    }
}
