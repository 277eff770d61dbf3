//! The read calls of one look at a conformance pack.

use super::judge;
use crate::kinds::stack::read_causes;
use crate::kinds::{Read, Reader};
use crate::{Resource, Scope, Seen, State};

pub async fn read(reader: &Reader<'_>, resource: &Resource, scope: &Scope) -> Read<Seen> {
    let packs = reader.all(|token| reader.apis.pack().statuses(Some(&resource.name), token)).await?;
    let Some(found) = packs.iter().find(|pack| pack.name == resource.name) else { return Ok(Seen::absent()) };
    let mut operation = judge::judge(found);
    if let Some(stack) =
        found.stack_arn.as_ref().filter(|_| operation.state == State::Failed && scope.wants(&operation, true))
    {
        read_causes::of_backing_stack(reader, stack, &mut operation).await;
    }
    Ok(Seen::of(vec![operation]))
}
