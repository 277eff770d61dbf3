use std::collections::{BTreeMap, BTreeSet};

use super::judge::{self, Episode, Stack};
use super::log::Log;
use super::read_log::{self, Need};
use super::{read_causes, without_log};
use crate::kinds::{Memo, Read, Reader};
use crate::{
    Fault, Kind, Nature, Operation, Presence, ReadError, Resource, Scope, Seen, State, Target, Time, Verb, pace,
};

/// AWS keeps deleted stacks for 90 days and cannot list them by name, so only the first pages are searched.
const DELETED_PAGES: usize = 3;
const MAX_GUESSES: usize = 8;

/// One of the stacks that have had the name.
struct NamedStack {
    id: String,
    log: Log,
    /// If the log had to be without_log: from what, and why.
    without_log: Option<(Stack, ReadError)>,
}

impl NamedStack {
    /// Deleted stacks come first, and then the others by their last event.
    fn recency(&self) -> (bool, Time) {
        let last = self.log.events.last();
        let deleted = last.is_some_and(|event| event.resource.is_none() && event.status == "DELETE_COMPLETE");
        (!deleted, last.map_or(Time::MAX, |event| event.at))
    }
}

pub async fn read(reader: &Reader<'_>, resource: &Resource, scope: &Scope, memo: &mut Memo) -> Read<Seen> {
    let need = Need { reach: scope.reaches(), names: &scope.names };
    let current = read_stack(reader, &resource.name, scope, memo).await?;
    let mut ids: BTreeSet<String> = scope.identities.clone();
    // It may have been deleted, or replaced, since the last look.
    ids.extend(memo.stack.current.clone().filter(|_| need.reach.is_some()));
    let mut earlier_may_show = None;
    if current.as_ref().is_none_or(|current| current.log.leaves_room(scope))
        && let Some(deleted) = deleted_ids(reader, resource, scope).await?
    {
        ids.extend(deleted);
        // The list of deleted stacks lags, so it may not show the stack that this one has just replaced.
        let alone = current.as_ref().filter(|current| ids.iter().all(|id| *id == current.id));
        let made = alone.and_then(|current| current.log.made_late(scope));
        earlier_may_show = made.map(|made| made + pace::DELETED_STACKS_LAG).filter(|until| *until > reader.now);
    }
    let mut stacks = Vec::new();
    for id in ids.iter().filter(|id| current.as_ref().is_none_or(|current| current.id != **id)) {
        stacks.extend(read_stack(reader, id, scope, memo).await?);
    }
    // A stale read by name can give an older stack than one that is read by its id.
    stacks.extend(current);
    stacks.sort_by_key(NamedStack::recency);
    let mut seen = Seen { presence: Presence::absent_if(stacks.is_empty()), earlier_may_show, ..Seen::default() };
    seen.history_error = stacks.iter().find_map(|named| Some(named.without_log.as_ref()?.1.clone()));
    if seen.history_error.is_none() {
        memo.stack.log_failing_since = None;
    }

    let mut logs = BTreeMap::new();
    let last = stacks.len().saturating_sub(1);
    for (position, mut named) in stacks.into_iter().enumerate() {
        let episodes = judge::episodes(&named.id, &named.log, &memo.stack.guessed);
        let latest =
            episodes.iter().map(|episode| &episode.operation).rfind(|op| op.nature != Nature::Rollback).cloned();
        for Episode { mut operation, events } in episodes {
            let is_latest = latest.as_ref().is_some_and(|latest| operation.began >= latest.began);
            if !scope.wants(&operation, is_latest) {
                continue;
            }
            if matches!(operation.state, State::Failed | State::RollingBack) {
                let (events, deep) = (named.log.events.get(events).unwrap_or_default(), operation.state.is_final());
                read_causes::explain(reader, &resource.name, events, deep || scope.fail_fast, &mut operation).await;
            }
            if operation.verb == Verb::Delete && operation.nature == Nature::Deployment && !operation.state.is_final() {
                memo.stack.last_delete = Some((named.id.clone(), operation.began));
            }
            match &named.without_log {
                Some((_, error)) => without_log::hold_ending(&mut operation, error, &mut memo.watch, reader.now),
                None if is_latest => judge::await_rollback(&mut operation, reader.now),
                None => {}
            }
            seen.operations.push(operation);
        }
        if position == last {
            describe_newest(reader, &named, latest.as_ref(), scope, memo, &mut seen).await?;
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

/// Reads a stack's log, or makes do with `DescribeStacks`.
async fn read_stack(reader: &Reader<'_>, stack: &str, scope: &Scope, memo: &mut Memo) -> Read<Option<NamedStack>> {
    let need = Need { reach: scope.reaches(), names: &scope.names };
    let error = match read_log::read(reader, stack, &memo.stack.logs, need).await {
        Ok(found) => return Ok(found.map(|(id, log)| NamedStack { id, log, without_log: None })),
        Err(error) => error,
    };
    let failing = reader.now.since(*memo.stack.log_failing_since.get_or_insert(reader.now));
    let Some(mut found) = reader.call(|| reader.apis.stack().describe(stack)).await.map_err(|_| error.clone())? else {
        return Ok(None);
    };
    // AWS does not document whether a refused delete leaves its time of deletion behind, so the one we saw stands in.
    let last_delete = memo
        .stack
        .last_delete
        .as_ref()
        .filter(|(id, began)| *id == found.id && reader.now >= *began + pace::FRESH_READ);
    found.deleted = found.deleted.or(last_delete.map(|(_, began)| *began));
    let known = memo.stack.logs.get(&found.id).cloned().unwrap_or_default();
    // Throttling ends, so a throttled log is worth waiting for if it alone knows the answer. Other errors can last.
    let has_waited = failing >= pace::LOG_OUTAGE
        && (error.fault != Fault::Throttled || without_log::shows_what_is_followed(&found, scope));
    if error.fault.passes() && !has_waited && !without_log::status_is_enough(&known, &found, scope) {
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

/// The ids of stacks that had the name and were deleted within a waiter's reach, as a create that undoes itself is.
/// `None`: they may not be listed.
async fn deleted_ids(reader: &Reader<'_>, resource: &Resource, scope: &Scope) -> Read<Option<BTreeSet<String>>> {
    let mut ids = BTreeSet::new();
    if scope.begun_from.is_some() || !scope.names.is_empty() {
        let mut pages = 0;
        let take = |stacks: Vec<Stack>| {
            let named = |id: &str| Target::parse(Kind::Stack, id).is_ok_and(|target| target.name == resource.name);
            // An operation that is asked for by its id may be of any age.
            let in_reach = |stack: &Stack| stack.deleted >= scope.begun_from || !scope.names.is_empty();
            ids.extend(stacks.into_iter().filter(|stack| named(&stack.id) && in_reach(stack)).map(|stack| stack.id));
            pages += 1;
            pages == DELETED_PAGES
        };
        // Without this permission such a stack is merely not found.
        match reader.pages(|token| reader.apis.stack().list(true, token), take).await {
            Err(error) if !error.fault.passes() => return Ok(None),
            listed => listed?,
        }
    }
    Ok(Some(ids))
}

/// Adds what only `DescribeStacks` tells of the newest stack: its root, its outputs, and whether the log lags.
async fn describe_newest(
    reader: &Reader<'_>,
    newest: &NamedStack,
    latest: Option<&Operation>,
    scope: &Scope,
    memo: &mut Memo,
    seen: &mut Seen,
) -> Read<()> {
    let unknown = memo.stack.current.as_ref() != Some(&newest.id);
    let settled = latest.is_none_or(|latest| latest.state.is_final());
    let is_deleted = latest.is_some_and(|latest| latest.raw_status.as_deref() == Some("DELETE_COMPLETE"));
    seen.presence = Presence::absent_if(is_deleted);
    let shown = seen.operations.iter_mut().find(|operation| latest.is_some_and(|latest| latest.key == operation.key));
    let described = match &newest.without_log {
        Some((stack, _)) => Ok(Some(stack.clone())),
        None if unknown || (settled && (shown.is_some() || scope.awaited)) => {
            reader.call(|| reader.apis.stack().describe(&newest.id)).await
        }
        None => Ok(None),
    };
    match (described, shown) {
        (Ok(Some(stack)), shown) => {
            if latest.is_none_or(|latest| stack.is_past(latest)) {
                seen.lagging = Some(format!("DescribeStacks shows {}, which the events do not yet", stack.status));
            }
            if let Some(shown) = shown {
                judge::warn_of_express_mode(shown, &stack);
                judge::add_outputs(shown, &stack, &mut memo.watch, reader.now);
            }
            (memo.stack.current, memo.stack.root) = (Some(stack.id), stack.root);
        }
        // Until we know whether it is nested, we cannot know whether to signal it.
        (Err(error), _) if unknown && error.fault.passes() && !scope.awaited => return Err(error),
        (Ok(None), _) if unknown && !scope.awaited => {
            return Err(ReadError::new(
                Fault::Transient,
                "cloudformation:DescribeStacks",
                "it does not show the stack yet",
            ));
        }
        (Err(error), Some(shown)) if shown.state == State::Succeeded && !shown.is_deletion() => {
            shown.details.warn(&format!("the outputs are left out, and express mode would go unnoticed: {error}"));
        }
        _ => {}
    }
    let rolled_back = seen.operations.last().filter(|last| last.state.is_final() && judge::rolled_back_to_good(last));
    seen.standing = rolled_back.map(judge::standing_after_rollback).into();
    Ok(())
}
