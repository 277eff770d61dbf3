//! The read calls of one look at a Cloud Control request.

use super::judge;
use crate::kinds::{Memo, Read, Reader, Seen};
use crate::model::Resource;

pub async fn read(reader: &Reader<'_>, resource: &Resource, memo: &mut Memo) -> Read<Seen> {
    let Some(found) = reader.call(|| reader.apis.request().status(&resource.name)).await? else {
        return Ok(Seen::absent());
    };
    let mut operation = judge::judge(&found, &mut memo.request, reader.now);
    operation.children.extend(judge::child(&found, &operation, &memo.request));
    Ok(Seen { retry_after: found.retry_after.map(|at| at.since(reader.now)), ..Seen::of(vec![operation]) })
}
