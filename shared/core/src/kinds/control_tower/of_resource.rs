//! Finds the operations that a stack began on a control, a baseline or the landing zone. The stack's events name only the
//! resource.

use super::judge::{Family, TowerOperation};
use super::{Baselines, Control, read};
use crate::kinds::{Explanation, OwnedResource, Read, Reader};
use crate::model::{Fault, Link, ReadError, SKEW, State, Time};

/// The operations on the resource with this physical id since `from`, and perhaps earlier ones. Of a baseline's, AWS shows
/// only the last.
async fn operations(reader: &Reader<'_>, id: &str, from: Time) -> Read<Vec<TowerOperation>> {
    let api = reader.apis.control_tower();
    // CloudFormation's id of an enabled control is `TargetIdentifier|ControlIdentifier`. The other two are ARNs.
    if let Some((target, control)) = id.split_once('|') {
        return reader.all(|token| api.control_operations(Some(Control { control, target }), token)).await;
    }
    if id.contains(":landingzone/") {
        return read::of_landing_zone(reader, from).await;
    }
    let baselines = reader.all(|token| api.baselines(Baselines::OfUnits, token)).await?;
    let Some(last) = baselines.into_iter().find(|each| each.arn == id).and_then(|own| own.last_operation) else {
        return Ok(Vec::new());
    };
    Ok(reader.call(|| api.operation(Family::Baseline, &last)).await?.into_iter().collect())
}

/// The id of the operation that a stack began. For a baseline it may be that of a later one, which has hidden the stack's.
pub(super) async fn child_target(reader: &Reader<'_>, id: &str, link: Link) -> Read<Option<String>> {
    let from = link.start().unwrap_or_default();
    let is_wanted = |each: &TowerOperation| {
        each.started.is_some_and(|at| link.covers(at) || (each.family == Family::Baseline && at > from))
    };
    let own = operations(reader, id, from - SKEW).await?.into_iter().filter(is_wanted);
    Ok(own.min_by_key(|each| (each.started < Some(from), each.started)).map(|first| first.id))
}

/// Control Tower gives a reason only for an operation that has failed, and keeps it, so nothing is read before that.
pub(super) async fn explain(reader: &Reader<'_>, owned: OwnedResource<'_>) -> Read<Explanation> {
    let Some(ended) = owned.ended else { return Ok(Explanation::default()) };
    let mut own = operations(reader, owned.physical_id, owned.began - SKEW).await?;
    own.retain(|each| each.started.is_some_and(|started| (owned.began - SKEW..=ended).contains(&started)));
    if own.iter().any(|each| !each.state().is_final()) {
        let message = "Control Tower does not show its end yet";
        return Err(ReadError::new(Fault::Transient, "reading the resource's operation", message));
    }
    let failed = own.iter().filter(|each| each.state() == State::Failed);
    Ok(Explanation { causes: failed.map(|each| each.cause(owned.place)).collect(), ..Explanation::default() })
}
