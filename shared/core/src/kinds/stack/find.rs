//! Finds the root stacks that a release's patterns and tags match, with listing calls.

use super::StatusFilter;
use super::judge::Stack;
use super::statuses::STACK;
use crate::kinds::{Condition, Found, Read, Reader, Search, SearchResult, Target};
use crate::model::{Kind, State};

fn condition(stack: &Stack, search: &Search<'_>) -> Condition {
    let state = STACK.read(&stack.status).state;
    match state {
        _ if stack.status == "DELETE_COMPLETE" && stack.deleted < search.deleted_since => Condition::LongDeleted,
        _ if stack.status.starts_with("UPDATE_ROLLBACK_") => Condition::RolledBack { is_running: !state.is_final() },
        State::Pending => Condition::Proposed,
        state if state.is_final() => Condition::Ended,
        _ => Condition::Running,
    }
}

pub async fn find(reader: &Reader<'_>, search: &Search<'_>) -> Read<SearchResult> {
    let api = reader.apis.stack();
    let name_of = |stack: &Stack| Some(Target::parse(Kind::Stack, &stack.id).ok()?.name);
    let is_wanted = |stack: &Stack| stack.root.is_none() && name_of(stack).is_some_and(|name| (search.wants)(&name));
    let mut stacks = Vec::new();
    let keep = |stack: Stack| stacks.extend(Some(stack).filter(is_wanted));
    match search.deleted_since {
        // A listing without a filter misses neither a stack that is being deleted meanwhile, nor one in a new status.
        Some(_) => reader.fold(|token| api.list(StatusFilter::All, token), keep).await?,
        None if search.tags.is_empty() => reader.fold(|token| api.list(StatusFilter::Existing, token), keep).await?,
        None => {}
    }
    if !search.tags.is_empty() {
        // Only `DescribeStacks` gives tags, and it shows a deleted stack only when it is asked for that stack's id.
        let mut described = Vec::new();
        reader.fold(|token| api.describe_all(token), |stack| described.extend(Some(stack).filter(is_wanted))).await?;
        stacks.retain(|listed| described.iter().all(|stack| stack.id != listed.id));
        for listed in stacks {
            described.extend(match condition(&listed, search) {
                Condition::LongDeleted => Some(listed),
                _ => reader.call(|| api.describe(&listed.id)).await?,
            });
        }
        stacks = described;
    }
    let found = |stack: &Stack| {
        let missing = search.tags.iter().filter(|(key, value)| stack.tags.get(*key) != Some(value));
        Some(Found {
            name: name_of(stack)?,
            changed: Some(stack.began()),
            condition: condition(stack, search),
            missing_tags: missing.map(|(key, _)| key.clone()).collect(),
        })
    };
    Ok(stacks.iter().filter_map(found).collect())
}
