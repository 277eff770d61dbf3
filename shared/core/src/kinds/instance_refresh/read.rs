//! The read calls of one look at a group's refreshes, and of the listing for discovery.

use super::judge::{self, Refresh};
use super::{Api, UNSUCCESSFUL, protected};
use crate::kinds::{OwnedResource, Read, Reader, Scope, Seen, Sighting, Standing, Stopwatch};
use crate::model::{Cause, Kind, Operation, State, Warning, pace};

pub async fn read(reader: &Reader<'_>, group: &str, scope: &Scope, stopwatch: &mut Stopwatch) -> Read<Seen> {
    let (api, mut history) = (reader.apis.instance_refresh(), Vec::new());
    let (mut lagging, mut ignoring) = (None, Vec::new());
    let take = |page: Vec<Refresh>| {
        // A pending refresh may have no start time. `run` cannot tell then whether its command began that refresh, so
        // it must not pass on the refresh before.
        if let Some(Refresh { id, .. }) = page.iter().find(|refresh| refresh.started.or(refresh.ended).is_none()) {
            lagging = Some(format!("the refresh {id} is listed, but has no start time yet"));
        }
        history.extend(page.iter().map(|refresh| judge::operation(group, refresh, stopwatch, reader.now)));
        ignoring.extend(page.into_iter().filter(|refresh| refresh.ignores_protected));
        is_enough(&history, scope)
    };
    reader.pages(|token| api.refreshes(group, token), take).await?;
    history.reverse();

    let mut seen = if history.is_empty() { without_refresh(reader, api, group).await } else { Seen::default() };
    (seen.lagging, seen.lagging_from) = (lagging, history.iter().filter_map(|earlier| earlier.ended()).max());
    // A deleted group takes its refreshes with it, also if another group gets its name.
    for key in scope.followed.keys().filter(|key| history.iter().all(|operation| operation.key != **key)) {
        if stopwatch.held(format!("{key} vanished"), reader.now) >= pace::VANISHED {
            let summary = "the group was deleted before the refresh was seen to end";
            seen.vanished.insert(key.clone(), (State::Cancelled, summary));
        }
    }
    seen.operations = scope.keep_wanted(history);
    for operation in seen.operations.iter_mut().filter(|op| !matches!(op.state, State::Succeeded | State::Pending)) {
        let (began, ended) = (operation.began, operation.ended());
        match reader
            .detail(Kind::InstanceRefresh, reader.call(|| api.activities(group, UNSUCCESSFUL, began, ended)))
            .await
        {
            Ok(activities) => judge::add_activities(group, activities, operation),
            Err(error) => operation.details.warn(Warning::left_out("the scaling activities", error.in_short())),
        }
    }
    for operation in seen.operations.iter_mut().filter(|operation| operation.state == State::Succeeded) {
        if let Some(refresh) = ignoring.iter().find(|refresh| refresh.id == operation.key) {
            protected::judge(reader, group, refresh, operation).await?;
        }
    }
    Ok(seen)
}

/// Why `group` failed to launch instances for a resource that needs them.
pub(crate) async fn failed_launches(reader: &Reader<'_>, group: &str, owned: OwnedResource<'_>) -> Read<Vec<Cause>> {
    let OwnedResource { place, began, ended, .. } = owned;
    let activities =
        reader.call(|| reader.apis.instance_refresh().activities(group, UNSUCCESSFUL, began, ended)).await?;
    Ok(judge::of_activities(place, activities, began, ended))
}

/// Whether these refreshes, the newest first, are all that the look needs. A group runs one refresh at a time.
fn is_enough(history: &[Operation], scope: &Scope) -> bool {
    history.last().is_some_and(|oldest| scope.reaches().is_none_or(|reach| oldest.began < reach))
        && scope.names.iter().all(|name| history.iter().any(|operation| operation.key == *name))
        && (!scope.last_failure || history.iter().any(|operation| operation.state.is_failure()))
}

/// An empty list of refreshes does not say whether the group exists.
async fn without_refresh(reader: &Reader<'_>, api: &dyn Api, group: &str) -> Seen {
    match reader.all(|token| api.groups(Some(group), token)).await {
        Ok(names) if names.is_empty() => Seen::absent(),
        Ok(_) => Seen { standing: Some(judge::never_refreshed()).into(), ..Seen::default() },
        Err(error) => Seen { standing: Standing::Unknown(error), ..Seen::default() },
    }
}

/// Each group that has had a refresh, with the time of its latest. Auto Scaling cannot list an account's refreshes.
pub async fn discover(reader: &Reader<'_>) -> Read<Vec<Sighting>> {
    let (api, mut sightings) = (reader.apis.instance_refresh(), Vec::new());
    for name in reader.all(|token| api.groups(None, token)).await? {
        let refreshes = reader.call(|| api.refreshes(&name, None)).await?.items;
        let latest = refreshes.first().map(|latest| latest.started.or(latest.ended).unwrap_or(reader.now));
        sightings.extend(latest.map(|at| Sighting { name, at, deleting: false }));
    }
    Ok(sightings)
}
