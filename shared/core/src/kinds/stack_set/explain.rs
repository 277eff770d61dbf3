//! Says why a stack set that a stack owns has failed. The stack's event names only the operation.

use super::set::Set;
use crate::kinds::{Explanation, Memo, OwnedResource, Read, Reader};
use crate::model::{Cause, SKEW};

/// The most causes of a stack set that a stack's report takes, and the most further places of each.
const MAX_CAUSES: usize = 5;
const MAX_PLACES: usize = 20;

/// The results of a large set take hundreds of calls, and AWS keeps them, so they are read only after the failure.
pub(crate) async fn of_owned(reader: &Reader<'_>, owned: OwnedResource<'_>) -> Read<Explanation> {
    let mut found = Explanation { causes: owned.earlier.to_vec(), ..Explanation::default() };
    let Some(ended) = owned.ended else { return Ok(found) };
    let Some(set) = Set::find(reader, owned.physical_id, &mut Memo::default()).await? else { return Ok(found) };
    let history = set.history(Some(owned.began)).await?;
    // The handler stops at the operation that fails, so that is the last one which began before the resource failed.
    let Some(last) = history.iter().rfind(|each| (owned.began - SKEW..=ended).contains(&each.created)) else {
        return Ok(found);
    };
    let under = |place: &String| format!("{}/{place}", owned.place);
    let placed = |cause: Cause| Cause {
        place: under(&cause.place),
        also: cause.also.iter().take(MAX_PLACES).map(under).collect(),
        ..cause
    };
    found.causes = set.results(&last.id).await?.into_causes().into_iter().take(MAX_CAUSES).map(placed).collect();
    Ok(found)
}
