//! The read calls of one look at a Control Tower operation, and of the listing for discovery.

use strum::VariantArray;

use super::Baselines;
use super::judge::{self, Family, TowerOperation};
use crate::kinds::{Memo, Read, Reader, Seen, Sighting, latest_of_each};
use crate::model::{Place, ReadError, State, Time};

/// Asks each family until one knows the id, and from then on only that one.
pub async fn read(reader: &Reader<'_>, id: &str, memo: &mut Memo) -> Read<Seen> {
    let (api, known) = (reader.apis.control_tower(), memo.control_tower);
    let mut errors = Vec::new();
    for &family in Family::VARIANTS.iter().filter(|family| known.is_none_or(|known| known == **family)) {
        match reader.call(|| api.operation(family, id)).await {
            Ok(Some(found)) => {
                memo.control_tower = Some(family);
                return Ok(Seen::of(vec![judge::judge(&found, &mut memo.stopwatch, reader.now)]));
            }
            Ok(None) => {}
            Err(error) => errors.push(error),
        }
    }
    // The family that could not be asked may be the one that knows the id, so that is no absence.
    temporary_first(errors).map_or(Ok(Seen::absent()), Err)
}

/// A refusal ends a wait, so it is returned only if no retry could get an answer from another family.
fn temporary_first(errors: Vec<ReadError>) -> Option<ReadError> {
    errors.into_iter().min_by_key(|error| !error.fault.is_temporary())
}

/// The operations on controls, those on the landing zone since `from`, and those on baselines that are running. Control
/// Tower cannot list a baseline's finished operations.
pub async fn list(reader: &Reader<'_>, from: Time) -> Read<Vec<Sighting>> {
    let sighting = |each: TowerOperation| Sighting { at: each.started.unwrap_or_default(), ..Sighting::named(each.id) };
    Ok(operations(reader, from, &["UNDER_CHANGE"]).await?.into_iter().map(sighting).collect())
}

/// The latest operation on each control, baseline and landing zone, unless it has succeeded.
pub async fn inventory(reader: &Reader<'_>, place: &Place) -> Read<Vec<String>> {
    let all = match operations(reader, reader.now, &["UNDER_CHANGE", "FAILED"]).await {
        // Control Tower refuses an account without a landing zone, and only a management account can have one.
        Err(error) if !error.fault.is_temporary() && !error.lacks_credentials() => {
            let management = reader.call(|| reader.apis.organization().management_account()).await;
            let may_have_one = management.ok().is_none_or(|management| management.as_ref() == Some(&place.account));
            return if error.is_denial() && may_have_one { Err(error) } else { Ok(Vec::new()) };
        }
        all => all?,
    };
    let latest =
        latest_of_each(all, |each| (each.deployed().unwrap_or(each.id.clone()), each.started.unwrap_or_default()));
    Ok(latest.filter(|each| each.state() != State::Succeeded).map(|each| each.id).collect())
}

async fn operations(reader: &Reader<'_>, from: Time, baseline_statuses: &[&str]) -> Read<Vec<TowerOperation>> {
    let api = reader.apis.control_tower();
    let controls = reader.all(|token| api.control_operations(None, token)).await;
    let (mut found, mut errors) = (Vec::new(), Vec::new());
    for listed in [controls, of_landing_zone(reader, from).await, of_baselines(reader, baseline_statuses).await] {
        match listed {
            Ok(operations) => found.extend(operations),
            Err(error) => errors.push(error),
        }
    }
    // A family that is refused must not hide the operations of the others.
    if let Some(error) = temporary_first(errors).filter(|error| error.fault.is_temporary() || found.is_empty()) {
        return Err(error);
    }
    Ok(found)
}

/// The listing has no times, so the operations are read one by one, up to the first that began before `from`.
pub(super) async fn of_landing_zone(reader: &Reader<'_>, from: Time) -> Read<Vec<TowerOperation>> {
    let (api, mut found) = (reader.apis.control_tower(), Vec::new());
    for id in reader.call(|| api.landing_zone_operations(None)).await?.items {
        found.extend(reader.call(|| api.operation(Family::LandingZone, &id)).await?);
        if found.last().is_some_and(|oldest| oldest.started < Some(from)) {
            break;
        }
    }
    Ok(found)
}

async fn of_baselines(reader: &Reader<'_>, statuses: &[&str]) -> Read<Vec<TowerOperation>> {
    let (api, mut found) = (reader.apis.control_tower(), Vec::new());
    let baselines = reader.all(|token| api.baselines(Baselines::OfUnits, token)).await?.into_iter();
    for id in baselines.filter(|each| statuses.contains(&each.status.as_str())).filter_map(|each| each.last_operation) {
        found.extend(reader.call(|| api.operation(Family::Baseline, &id)).await?);
    }
    Ok(found)
}
