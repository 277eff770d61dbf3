//! The read calls of one look at a Cloud Control request.

use super::judge;
use crate::kinds::stack_set::SetOperation;
use crate::kinds::stack_set::set::{MAY_BE_HIDDEN, Set};
use crate::kinds::{Memo, Read, Reader, Seen};
use crate::model::{Fault, Operation, ReadError, Resource, State, Time, Verb, Warning, pace};

pub async fn read(reader: &Reader<'_>, resource: &Resource, memo: &mut Memo) -> Read<Seen> {
    let Some(found) = reader.call(|| reader.apis.request().status(&resource.name)).await? else {
        return Ok(Seen::absent());
    };
    let mut operation = judge::judge(&found, &mut memo.request, reader.now);
    if let Some(set) = judge::stack_set_of(&found, &operation) {
        judge_stack_set(reader, set, &mut operation, memo).await?;
    }
    Ok(Seen { retry_after: found.retry_after.map(|at| at.since(reader.now)), ..Seen::of(vec![operation]) })
}

/// Judges a request on a stack set by that set's operations. If these reads fail there is no verdict, because the
/// request's `SUCCESS` could hide failed accounts.
async fn judge_stack_set(reader: &Reader<'_>, set: &str, operation: &mut Operation, memo: &mut Memo) -> Read<()> {
    let Some(set) = Set::find(reader, set, memo).await? else {
        if operation.state == State::Succeeded {
            let message = format!(
                "the request's stack set {set} cannot be found, so its instances cannot be judged. {MAY_BE_HIDDEN}"
            );
            return Err(ReadError::new(Fault::Refused, "cloudformation:DescribeStackSet", &message));
        }
        operation.details.warn(Warning::StackSetNotFound);
        return Ok(());
    };
    let reach = if operation.verb == Verb::Create { Time::EPOCH } else { operation.began - pace::LONGEST_REQUEST };
    let history = set.history(Some(reach)).await?;
    let own: Vec<SetOperation> =
        judge::own_operations(&history, operation, &memo.request).into_iter().cloned().collect();
    let (operations, _) = set.judge(own, true, None, memo).await?;
    judge::apply_stack_set_operations(operation, &operations);
    Ok(())
}
