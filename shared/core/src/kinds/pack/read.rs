//! The read calls of one look at a conformance pack.

use super::judge;
use crate::kinds::{Memo, OwnedResource, Read, Reader, Scope, Seen, Target};
use crate::model::{Kind, Resource, State};

pub async fn read(reader: &Reader<'_>, resource: &Resource, scope: &Scope, memo: &mut Memo) -> Read<Seen> {
    let packs = reader.all(|token| reader.apis.pack().statuses(Some(&resource.name), token)).await?;
    let Some(found) = packs.iter().find(|pack| pack.name == resource.name) else { return Ok(Seen::absent()) };
    let mut operation = judge::judge(found);
    // The pack's own reason says little. The stack that AWS Config made for it has the resource that failed.
    if let Some(stack) =
        found.stack_arn.as_ref().filter(|_| operation.state == State::Failed && scope.wants(&operation, true))
        && let Ok(Target { name, .. }) = Target::parse(Kind::Stack, stack)
    {
        let owned =
            OwnedResource { place: &name, physical_id: stack, began: operation.began, ended: None, earlier: &[] };
        let found = reader.detail(Kind::Stack, Kind::Stack.watch().explain(reader, owned)).await.unwrap_or_default();
        operation.details.causes.splice(..0, found.causes);
        operation.details.warn_of(&found.warnings);
    }
    // A pack sends no event at its end, but its stack does. That event is expected only once this very stack has sent
    // one, because not every Put changes the stack.
    if let Some(stack) = found.stack_arn.as_ref().filter(|stack| scope.names.contains(*stack)) {
        let is_running = !operation.state.is_final() && is_running(reader, stack).await;
        memo.pack_with_running_stack = is_running.then(|| operation.key.clone());
    }
    let has_running_stack = memo.pack_with_running_stack.as_ref() == Some(&operation.key);
    Ok(Seen { has_running_stack, ..Seen::of(vec![operation]) })
}

/// Whether the stack's newest event shows it running. If the events cannot be read, the pack is polled.
async fn is_running(reader: &Reader<'_>, stack: &str) -> bool {
    let events = reader.call(|| reader.apis.stack().events(stack, None)).await.ok().flatten();
    events.is_some_and(|(_, page)| page.items.first().is_some_and(|newest| !newest.ends()))
}
