//! Finds the root stacks that a release's patterns and tags match, with listing calls.

use super::judge::Stack;
use super::statuses::STACK;
use crate::kinds::{Found, Read, Reader, Search, SearchResult};
use crate::{Kind, State, Target};

pub async fn find(reader: &Reader<'_>, search: &Search<'_>) -> Read<SearchResult> {
    let api = reader.apis.stack();
    let name_of = |stack: &Stack| Some(Target::parse(Kind::Stack, &stack.id).ok()?.name);
    let is_wanted = |stack: &Stack| {
        stack.root.is_none()
            && name_of(stack).is_some_and(|name| (search.wants)(&name))
            && (stack.status != "DELETE_COMPLETE" || search.deleted_since.is_some_and(|s| stack.deleted >= Some(s)))
    };
    let mut stacks = Vec::new();
    let keep = |stack: Stack| stacks.extend(Some(stack).filter(is_wanted));
    match search.deleted_since {
        // One listing of both the living and the deleted stacks cannot miss a stack that is being deleted meanwhile.
        Some(_) => reader.fold(|token| api.list_with_deleted(token), keep).await?,
        None if search.tags.is_empty() => reader.fold(|token| api.list(false, token), keep).await?,
        None => {}
    }
    if !search.tags.is_empty() {
        // Only `DescribeStacks` gives tags, and it shows a deleted stack only when it is asked for that stack's id.
        let mut described = Vec::new();
        reader.fold(|token| api.describe_all(token), |stack| described.extend(Some(stack).filter(is_wanted))).await?;
        stacks.retain(|listed| described.iter().all(|stack| stack.id != listed.id));
        for listed in &stacks {
            described.extend(reader.call(|| api.describe(&listed.id)).await?);
        }
        described.retain(|stack| search.tags.iter().all(|(key, value)| stack.tags.get(key) == Some(value)));
        stacks = described;
    }
    let found = |stack: &Stack| {
        let is_running = matches!(STACK.read(&stack.status).state, State::InProgress | State::RollingBack);
        Some(Found { name: name_of(stack)?, changed: Some(stack.began()), is_running })
    };
    Ok(stacks.iter().filter_map(found).collect())
}
