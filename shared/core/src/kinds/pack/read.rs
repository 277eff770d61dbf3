//! The read calls of one look at a conformance pack.

use super::judge;
use crate::kinds::{Child, Read, Reader};
use crate::{Kind, Resource, Scope, Seen, State, Target};

pub async fn read(reader: &Reader<'_>, resource: &Resource, scope: &Scope) -> Read<Seen> {
    let packs = reader.all(|token| reader.apis.pack().statuses(Some(&resource.name), token)).await?;
    let Some(found) = packs.iter().find(|pack| pack.name == resource.name) else { return Ok(Seen::absent()) };
    let mut operation = judge::judge(found);
    // The pack's own reason says little. The stack that AWS Config made for it has the resource that failed.
    if let Some(stack) =
        found.stack_arn.as_ref().filter(|_| operation.state == State::Failed && scope.wants(&operation, true))
        && let Ok(Target { name, .. }) = Target::parse(Kind::Stack, stack)
    {
        let child = Child { place: &name, physical_id: stack, began: operation.began, ended: None, earlier: &[] };
        let found = Kind::Stack.watch().explain(reader, child).await.unwrap_or_default();
        operation.details.causes.splice(..0, found.causes);
        found.warnings.iter().for_each(|warning| operation.details.warn(warning));
    }
    Ok(Seen::of(vec![operation]))
}
