//! The read calls of one look at a stack.
//!
//! A deleted stack is found by its name only in the list of all deleted stacks. That list is eventually consistent,
//! so a stack that was created after the `--since` time gets its verdict no sooner than 8 s after its creation.

use std::collections::{BTreeMap, BTreeSet};

use super::deleted::{self, Deleted};
use super::judge::{self, Episode, Stack};
use super::log::Log;
use super::nested::NestedLogs;
use super::read_log::{self, Need};
use super::{causes, children, diagnose, read_steps, unblock, without_log};
use crate::kinds::{Memo, Presence, Read, Reader, Scope, Seen, Target};
use crate::model::{Fault, Kind, Nature, Operation, ReadError, Resource, State, Time, Verb, Warning, pace};

const MAX_GUESSES: usize = 8;

/// One of the stacks that have had the name.
struct NamedStack {
    id: String,
    log: Log,
    /// If the log could not be read: what `DescribeStacks` shows in its place, and the log's error.
    without_log: Option<(Stack, ReadError)>,
}

impl NamedStack {
    /// The sort key that puts the newest stack last: deleted stacks first, and then the others by their last event.
    fn recency(&self) -> (bool, Time) {
        let last = self.log.events.last();
        let deleted = last.is_some_and(|event| event.resource.is_none() && event.status == "DELETE_COMPLETE");
        (!deleted, last.map_or(Time::MAX, |event| event.at))
    }

    /// The earliest time at which it is known to have existed.
    fn first_seen(&self) -> Option<Time> {
        self.without_log.as_ref().map(|(stack, _)| stack.created).or(self.log.events.first().map(|event| event.at))
    }
}

pub async fn read(reader: &Reader<'_>, resource: &Resource, scope: &Scope, memo: &mut Memo) -> Read<Seen> {
    let need = Need::of(scope);
    let current = read_stack(reader, &resource.name, scope, memo).await?;
    let mut ids: BTreeSet<String> = scope.identities.clone();
    // The stack of the last look is read by its id, because it may have been deleted or replaced since.
    ids.extend(memo.stack.current.clone().filter(|_| need.reach.is_some()));
    let (mut earlier_may_show, mut deleted) = (None, Ok(Deleted::default()));
    let lacks_failure = |log: &Log| scope.last_failure && log.whole && read_log::last_failure(log).is_none();
    let has_room = current.as_ref().is_none_or(|current| current.log.leaves_room(scope) || lacks_failure(&current.log));
    if has_room {
        deleted = deleted::search(reader, &resource.name, scope, current.is_none()).await;
    }
    // The permission to list is optional. Without it, a deleted stack is not found by its name.
    if let Some(error) = deleted.as_ref().err().filter(|error| error.fault.is_temporary()) {
        return Err(error.clone());
    }
    if let Some(deleted) = deleted.as_ref().ok().filter(|_| has_room) {
        ids.extend(deleted.ids.iter().cloned());
        // The list of deleted stacks is eventually consistent. If this stack is new, the list may not yet show an
        // earlier stack with the same name.
        let alone = current.as_ref().filter(|current| ids.iter().all(|id| *id == current.id));
        let made = alone.and_then(|current| current.log.made_late(scope));
        earlier_may_show = made.map(|made| made + pace::DELETED_STACKS_LAG).filter(|until| *until > reader.now);
    }
    let mut stacks = Vec::new();
    for id in ids.iter().filter(|id| current.as_ref().is_none_or(|current| current.id != **id)) {
        stacks.extend(read_stack(reader, id, scope, memo).await?);
    }
    // The stacks are sorted, because a stale read by name can give an older stack than a read by id does.
    stacks.extend(current);
    stacks.sort_by_key(NamedStack::recency);
    let mut seen = Seen { presence: Presence::absent_if(stacks.is_empty()), earlier_may_show, ..Seen::default() };
    (seen.has_existed, seen.deleted_error) = (deleted.as_ref().is_ok_and(|found| found.has_existed), deleted.err());
    seen.history_error = stacks.iter().find_map(|named| Some(named.without_log.as_ref()?.1.clone()));
    if seen.history_error.is_none() {
        memo.stack.log_failing_since = None;
    }

    let mut logs = BTreeMap::new();
    let last = stacks.len().saturating_sub(1);
    let first_seen: Vec<Option<Time>> = stacks.iter().map(NamedStack::first_seen).collect();
    for (position, mut named) in stacks.into_iter().enumerate() {
        let episodes = judge::episodes(&named.id, &named.log, &memo.stack.guessed);
        let latest =
            episodes.iter().map(|episode| &episode.operation).rfind(|op| op.nature != Nature::Rollback).cloned();
        let last_failure = scope.last_failure.then(|| read_log::last_failure(&named.log)).flatten();
        let (mut blocked, first_own) = (None, seen.operations.len());
        for Episode { mut operation, events } in episodes {
            let is_latest = latest.as_ref().is_some_and(|latest| operation.began >= latest.began);
            if !scope.wants(&operation, is_latest) && Some(operation.began) != last_failure {
                continue;
            }
            let later = named.log.events.get(events.end..).unwrap_or_default();
            let (events, mut notes) =
                (named.log.events.get(events).unwrap_or_default(), memo.notebook.take(&operation.key));
            let mut nested = NestedLogs::new(reader, operation.began);
            // A nested stack gets no signal, so only a waiter or a record needs its children.
            let is_needed = memo.stack.root.is_none() || scope.awaited || !scope.followed.is_empty();
            let has_children =
                is_needed && operation.state == State::Succeeded && operation.nature == Nature::Deployment;
            let shows_end = events.iter().any(|event| event.ends() && !event.id.is_empty());
            let mut naming = Ok(());
            if has_children && shows_end {
                naming = children::name(&mut nested, (events, later), &mut notes, &mut operation).await;
            }
            let failures =
                diagnose::diagnose(&mut nested, scope, &resource.name, events, &mut notes, &mut operation).await;
            if is_needed && naming.is_ok() {
                let is_reported = scope.reports_at(reader.now);
                read_steps::add_nested(&mut nested, events, is_reported, &mut notes.changes, &mut operation).await;
            }
            if named.without_log.is_some() {
                notes.asked_from = notes.asked_from.into_iter().chain(scope.begun_from).min();
            }
            let asked_from = notes.asked_from;
            memo.notebook.put(notes);
            naming?;
            if is_latest && operation.nature == Nature::Deployment {
                blocked = Some((seen.operations.len(), failures, causes::rollback_start(events)));
            }
            if scope.last_failure && last_failure.is_none() && !named.log.whole {
                operation.details.warn(Warning::OlderEventsUnread(named.log.events.len()));
            }
            if operation.verb == Verb::Delete && operation.nature == Nature::Deployment && !operation.state.is_final() {
                memo.stack.last_delete = Some((named.id.clone(), operation.began));
            }
            match &named.without_log {
                Some((stack, error)) => {
                    without_log::hold_ending(&mut operation, error, &mut memo.stopwatch, reader.now);
                    if has_children && !shows_end && operation.state.is_final() {
                        children::rule_out(reader, (stack, error), asked_from, &mut operation).await?;
                    }
                    without_log::end_before_next_stack(&mut operation, first_seen.get(position + 1).copied().flatten());
                }
                None if is_latest => judge::await_rollback(&mut operation, reader.now),
                None => {}
            }
            seen.operations.push(operation);
        }
        let mut described = None;
        if position == last {
            described = describe_newest(reader, &named, latest.as_ref(), scope, memo, &mut seen).await?;
        }
        for operation in seen.operations.iter_mut().skip(first_own).filter(|each| !each.children.is_empty()) {
            let mut notes = memo.notebook.take(&operation.key);
            let kept = children::keep_for_mode(reader, described.as_ref(), &mut notes, operation).await;
            memo.notebook.put(notes);
            kept?;
        }
        if let Some((index, failures, rollback)) = blocked
            && let Some(operation) = seen.operations.get_mut(index).filter(|latest| latest.state == State::Failed)
        {
            let (status, root) = (operation.raw_status.as_deref().unwrap_or_default(), memo.stack.root.as_deref());
            operation.details.commands = unblock::commands(&named.id, root, status, &failures, rollback);
        }
        named.log.compact(need.reach, need.names);
        let log = if named.without_log.is_some() { memo.stack.logs.get(&named.id).cloned() } else { Some(named.log) };
        logs.extend(log.map(|log| (named.id, log)));
    }
    seen.operations.sort_by_key(|operation| operation.began);
    memo.stack.logs = logs;
    let root = memo.stack.root.as_ref().and_then(|root| Target::parse(Kind::Stack, root).ok());
    seen.owner = root.map(|root| root.at(resource.place.clone()));
    Ok(seen)
}

/// Reads a stack's log. If that fails, falls back to `DescribeStacks`.
async fn read_stack(reader: &Reader<'_>, stack: &str, scope: &Scope, memo: &mut Memo) -> Read<Option<NamedStack>> {
    let need = Need::of(scope);
    let error = match read_log::read(reader, stack, &memo.stack.logs, need).await {
        Ok(found) => return Ok(found.map(|(id, log)| NamedStack { id, log, without_log: None })),
        Err(error) => error,
    };
    let failing = reader.now.since(*memo.stack.log_failing_since.get_or_insert(reader.now));
    let Some(mut found) = reader.call(|| reader.apis.stack().describe(stack)).await.map_err(|_| error.clone())? else {
        return Ok(None);
    };
    // AWS does not document whether `DeletionTime` remains after a refused delete, so the time that we saw is used if
    // it is missing.
    let last_delete = memo
        .stack
        .last_delete
        .as_ref()
        .filter(|(id, began)| *id == found.id && reader.now >= *began + pace::FRESH_READ);
    found.deleted = found.deleted.or(last_delete.map(|(_, began)| *began));
    memo.stack.logs.retain(|id, log| *id != found.id || !without_log::is_outdated(log, &found, scope));
    let known = memo.stack.logs.get(&found.id).cloned().unwrap_or_default();
    // Throttling is temporary, so keep trying the log if only the log can answer. Other errors can last, so after a
    // while `DescribeStacks` is used.
    let has_waited = failing >= pace::LOG_OUTAGE
        && (error.fault != Fault::Throttled || without_log::shows_what_is_followed(&found, scope));
    if error.fault.is_temporary() && !has_waited && !without_log::status_is_enough(&known, &found, scope) {
        return Err(error);
    }
    let (log, guess) = without_log::extend_log(&known, &found, need.reach, reader.now);
    let guessed = &mut memo.stack.guessed;
    if let Some(guess) = guess.filter(|guess| !guessed.contains(guess)) {
        guessed.insert(0, guess);
        guessed.truncate(MAX_GUESSES);
    }
    Ok(Some(NamedStack { id: found.id.clone(), log, without_log: Some((found, error)) }))
}

/// Adds what only `DescribeStacks` knows about the newest stack: its root stack, its outputs, its tags, and whether
/// the log is behind. It returns the answer, if there was one.
async fn describe_newest(
    reader: &Reader<'_>,
    newest: &NamedStack,
    latest: Option<&Operation>,
    scope: &Scope,
    memo: &mut Memo,
    seen: &mut Seen,
) -> Read<Option<Stack>> {
    let unknown = memo.stack.current.as_ref() != Some(&newest.id);
    let settled = latest.is_none_or(|latest| latest.state.is_final());
    let is_deleted = latest.is_some_and(|latest| latest.raw_status.as_deref() == Some("DELETE_COMPLETE"));
    seen.presence = Presence::absent_if(is_deleted);
    let shown = seen.operations.iter_mut().find(|operation| latest.is_some_and(|latest| latest.key == operation.key));
    let is_listed = |latest: &Operation| {
        let status = latest.raw_status.as_deref().unwrap_or_default();
        scope.listed.as_ref().is_some_and(|listed| listed.shows(status, latest.began))
    };
    let described = match &newest.without_log {
        Some((stack, _)) => Ok(Some(stack.clone())),
        // A running stack is described only for its root and its tags, and a crowd's listing holds only root stacks.
        None if !settled && scope.label_tags.is_empty() && latest.is_some_and(is_listed) => {
            (memo.stack.current, memo.stack.root) = (Some(newest.id.clone()), None);
            Ok(None)
        }
        None if unknown || (settled && (shown.is_some() || scope.awaited)) => {
            reader.call(|| reader.apis.stack().describe(&newest.id)).await
        }
        None => Ok(None),
    };
    let answer = described.clone().ok().flatten();
    match (described, shown) {
        (Ok(Some(stack)), shown) => {
            if latest.is_none_or(|latest| stack.is_past(latest)) {
                seen.lagging = Some(format!(
                    "DescribeStacks shows {}, but the stack's events do not show that operation yet",
                    stack.status
                ));
            }
            if let Some(shown) = shown {
                judge::warn_of_express_mode(shown, &stack);
                judge::add_outputs(shown, &stack, &mut memo.stopwatch, reader.now);
            }
            (memo.stack.current, memo.stack.root) = (Some(stack.id), stack.root);
            seen.tags = Some(stack.tags);
        }
        // Nested stacks get no signal of their own, so the look must fail until we know whether this stack is nested.
        (Err(error), _) if unknown && error.fault.is_temporary() && !scope.awaited => return Err(error),
        (Ok(None), _) if memo.stack.current.as_ref() != Some(&newest.id) && !scope.awaited => {
            return Err(ReadError::new(
                Fault::Transient,
                "cloudformation:DescribeStacks",
                "the stack has events, but cannot be described yet",
            ));
        }
        (Err(error), Some(shown)) if shown.state == State::Succeeded && !shown.is_successful_delete() => {
            let why = format!(
                "the stack could not be described, so it is not known either whether it ran in express mode: {error}"
            );
            shown.details.warn(Warning::left_out("the outputs", why));
        }
        _ => {}
    }
    let rolled_back = seen.operations.last().filter(|last| last.state.is_final() && judge::rolled_back_to_good(last));
    seen.standing = rolled_back.map(judge::standing_after_rollback).into();
    Ok(answer)
}
