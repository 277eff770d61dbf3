//! Reads one child, from its own record if it is tracked by itself, and otherwise from AWS.

use super::memo::Entry;
use super::select::{self, Choice};
use super::{Family, property};
use crate::kinds::{Memo, Observation, Presence, Read, Scope, Seen, Select, Standing, Target, group};
use crate::model::{Cause, Child, Fault, Kind, Link, Operation, ReadError, Resource, State, Time, Warning, Work, pace};

/// The child's present state, or `None` if the parent began no operation.
pub(super) async fn child(family: Family<'_>, child: &Child, entry: &mut Entry) -> Read<Option<Operation>> {
    let Family { reader, resource, parent, .. } = family;
    match &child.work {
        Work::Operations(kind, link) => operations(family, child, (*kind, *link), entry).await,
        Work::Accounts => resource.kind.watch().read_accounts(reader, resource, parent, &child.id).await,
        Work::Property(declared) => property::read(reader, &child.id, declared).await.map(Some),
    }
}

impl Operation {
    /// A child for which no read can be trusted yet.
    pub(crate) fn child_not_shown() -> Self {
        let mut operation = Self { summary: "not shown yet".into(), ..Self::default() };
        operation.hold("the operation has ended; waiting for AWS to show what it began");
        operation
    }

    /// A child whose result AWS no longer shows.
    pub(crate) fn child_hidden() -> Self {
        let summary = "it was changed or deleted before its result could be read".into();
        Self { state: State::Superseded, summary, ..Self::default() }
    }
}

/// The child's resource, and its id if that tells it from others with the same name.
async fn find(family: Family<'_>, id: &str, (kind, link): (Kind, Link)) -> Read<Option<(Resource, Option<String>)>> {
    let Some(text) = kind.watch().child_target(family.reader, id, link).await? else { return Ok(None) };
    let invalid = |why| ReadError::new(Fault::Refused, "reading its id", &format!("{why}"));
    let target = Target::parse(kind, &text).map_err(invalid)?;
    Ok(Some((target.at(family.resource.place.clone()), target.identity)))
}

/// The records that can stand in for a read, oldest first.
async fn recorded(family: Family<'_>, resource: &Resource) -> Vec<Operation> {
    let Some(records) = family.reader.records else { return Vec::new() };
    let is_enough = |each: &Operation| match each.state {
        State::Expired => false,
        // A stored warning does not say whether evidence is missing, which would keep the parent from a pass.
        State::PartiallyFailed => each.details.warnings.is_empty() && !each.own_failure,
        state => state.is_final() || (each.details.warnings.is_empty() && !family.is_urgent()),
    };
    let mut all: Vec<Operation> = records.latest(resource).await.iter().map(|each| each.operation()).collect();
    all.retain(is_enough);
    all.sort_by_key(|each| each.began);
    all
}

async fn operations(
    family: Family<'_>,
    child: &Child,
    (kind, link): (Kind, Link),
    entry: &mut Entry,
) -> Read<Option<Operation>> {
    let (now, parent_ended) = (family.reader.now, family.parent.ended().unwrap_or(family.parent.began));
    let (is_grouped, fresh_from) = (kind.rules().select == Select::Grouped, link.fresh_from(parent_ended));
    // A stale list could hide the last of several operations.
    if is_grouped && matches!(link, Link::Between(..)) && now < fresh_from {
        return Ok(Some(Operation::child_not_shown()));
    }
    let known = entry.target.clone().filter(|_| !kind.rules().reads_by_identifier);
    let found = match known {
        Some(name) => Some((Resource { place: family.resource.place.clone(), kind, name }, None)),
        None => find(family, &child.id, (kind, link)).await?,
    };
    let Some((resource, identity)) = found else { return Ok((now < fresh_from).then(Operation::child_not_shown)) };
    entry.target = Some(resource.name.clone());

    let records = recorded(family, &resource).await;
    let own_record = match entry.own.first_key_value() {
        None if is_grouped => None,
        None => select::certain(link, &records),
        Some((key, _)) => records.iter().find(|each| each.key == *key && entry.own.len() == 1),
    };
    if let Some(own) = own_record {
        entry.own = [(own.key.clone(), own.began)].into();
        return Ok(Some(own.clone()));
    }
    let scope = Scope {
        followed: entry.own.clone(),
        identities: identity.into_iter().collect(),
        recorded: records.iter().filter(|_| is_grouped).map(|each| each.key.clone()).collect(),
        link: Some(link),
        depth: family.scope.depth + 1,
        fail_fast: family.scope.fail_fast,
        report_due: family.scope.report_due,
        answers_at_once: family.scope.answers_at_once,
        // A cheap look shows only that nothing has changed, which is no use without the last result.
        ..if entry.own.is_empty() || !entry.has_result() { link.scope() } else { Scope::default() }
    };
    let seen = match family.reader.observe(&resource, &scope, entry.memo.get_or_insert_default()).await? {
        Observation::Seen(seen) => *seen,
        Observation::Unchanged => return Ok(entry.outcome.operation()),
    };
    if let (Presence::AbsentOrHidden(why), []) = (&seen.presence, seen.operations.as_slice()) {
        return Err(ReadError::new(Fault::Refused, &format!("looking for {}", resource.name), why));
    }
    Ok(match is_grouped {
        true => of_group(seen, &records, (parent_ended, fresh_from), entry, now),
        false if entry.own.is_empty() => of_choice(select::choose(link, kind.rules(), &seen, fresh_from, now), entry),
        false => followed(&seen, link, entry, now),
    })
}

/// Judges the operations of a stack set together. Its reader has picked them, and has only outlined one that has a record.
fn of_group(
    seen: Seen,
    records: &[Operation],
    (parent_ended, fresh_from): (Time, Time),
    entry: &mut Entry,
    now: Time,
) -> Option<Operation> {
    entry.own = seen.operations.iter().map(|each| (each.key.clone(), each.began)).collect();
    match seen.operations.as_slice() {
        [] => (now < fresh_from).then(Operation::child_not_shown),
        [only] => Some(records.iter().find(|record| record.key == only.key).unwrap_or(only).clone()),
        several => group::together(&several.iter().collect::<Vec<_>>(), parent_ended),
    }
}

fn of_choice(choice: Choice<'_>, entry: &mut Entry) -> Option<Operation> {
    let plain = |state: State, summary: &str| Operation { state, summary: summary.into(), ..Operation::default() };
    Some(match choice {
        Choice::Own(own) => {
            entry.own = [(own.key.clone(), own.began)].into();
            own.clone()
        }
        Choice::NotYet => Operation::child_not_shown(),
        Choice::NoOperation => return None,
        Choice::Hidden => Operation::child_hidden(),
        Choice::Gone => plain(State::Succeeded, "delete succeeded"),
        Choice::NotDeleted => {
            let mut failure = plain(State::Failed, "it still exists, and no delete is running");
            failure.details.causes.push(Cause::new(entry.target.as_deref()?, None, &failure.summary));
            failure
        }
    })
}

/// The operation that an earlier look picked.
fn followed(seen: &Seen, link: Link, entry: &mut Entry, now: Time) -> Option<Operation> {
    if let Some(own) = seen.operations.iter().find(|each| entry.own.contains_key(&each.key)) {
        entry.missing_since = None;
        return Some(own.clone());
    }
    let missing_for = now.since(*entry.missing_since.get_or_insert(now));
    match entry.own.keys().find_map(|key| seen.vanished.get(key)) {
        Some(&(state, summary)) => Some(Operation { state, summary: summary.into(), ..Operation::default() }),
        None if matches!(link, Link::DeleteBetween(..)) && seen.is_absent() => of_choice(Choice::Gone, entry),
        None if missing_for < pace::VANISHED || seen.lagging.is_some() => Some(Operation::child_not_shown()),
        None => Some(Operation::child_hidden()),
    }
}

/// Whether a child that failed has been put right since, as by a retry of a stack set's failed instances.
pub(super) async fn is_corrected(family: Family<'_>, child: &Child) -> Read<bool> {
    let is_sound = |operation: &Operation| {
        let is_doubtful = |warning: &Warning| warning.missing().is_some();
        operation.state == State::Succeeded && !operation.details.warnings.iter().any(is_doubtful)
    };
    let Work::Operations(kind, link @ Link::Between(..)) = child.work else {
        let is_of_now = matches!(child.work, Work::Property(_) | Work::Operations(_, Link::DeleteBetween(..)));
        let read = if is_of_now { self::child(family, child, &mut Entry::default()).await? } else { None };
        return Ok(read.as_ref().is_some_and(is_sound));
    };
    let Some((resource, _)) = find(family, &child.id, (kind, link)).await? else { return Ok(false) };
    let scope = Scope { latest: true, selecting: true, depth: family.scope.depth + 1, ..Scope::default() };
    let observation = family.reader.observe(&resource, &scope, &mut Memo::default()).await?;
    let Some(seen) = observation.seen().filter(|seen| !seen.is_absent()) else { return Ok(false) };
    let stands = match &seen.standing {
        Standing::AsLatest => true,
        Standing::Judged(standing) => is_sound(standing),
        Standing::Unknown(error) => return Err(error.clone()),
    };
    Ok(stands && seen.operations.last().is_some_and(is_sound))
}
