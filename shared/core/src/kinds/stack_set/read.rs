//! The read calls of one look at a stack set.

use std::collections::BTreeSet;

use super::instances::Layout;
use super::judge::{self, Instance, SetOperation};
use super::of_parent;
use super::results::Touched;
use super::retry::Retry;
use super::set::{MAY_BE_HIDDEN, Search, Set, may_be_administrator};
use crate::kinds::{Memo, Observation, Presence, Read, Reader, RunningSample, Scope, Seen, Standing};
use crate::model::{Details, InstanceGroup, Link, Operation, Resource, State, Time, Warning};

/// What is read of the set besides the results of operations that have all ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    /// Its instances, and only if an update may have left some out.
    Results,
    /// Its instances, which also say which accounts are suspended.
    Instances,
    /// Everything that its instance groups need.
    Groups,
}

/// Whether a waiter may be answered from this look while its operation still runs.
fn needs_counts(scope: &Scope, now: Time) -> bool {
    scope.fail_fast || scope.answers_at_once || scope.reports_at(now)
}

/// Whether AWS says that an update has succeeded.
fn is_passed_update(outline: &Operation, source: &SetOperation) -> bool {
    source.action == "UPDATE" && outline.state == State::Succeeded
}

/// Says in place of the counts why a running operation has none.
fn leave_uncounted(operation: &mut Operation) {
    operation.summary =
        format!("{}: it has over 1,000 instances, so they are counted only now and then", operation.headline());
}

pub async fn read(reader: &Reader<'_>, resource: &Resource, scope: &Scope, memo: &mut Memo) -> Read<Observation> {
    if let Some(observation) = still_running(reader, scope, memo).await? {
        return Ok(observation);
    }
    memo.sample = None;
    if let Some(link) = scope.link {
        return read_child(reader, resource, (scope, link), memo).await.map(Into::into);
    }
    let (current, presence) = match Set::search(reader, &resource.name, memo).await? {
        Search::Found(found) if !found.set.deleted => {
            (Some(Set { needs_counts: needs_counts(scope, reader.now), ..found }), Presence::Present)
        }
        Search::Found(_) | Search::Absent => (None, Presence::Absent),
        Search::AbsentOrHidden
            if scope.seeks_deleted && !may_be_administrator(reader, &resource.place.account).await? =>
        {
            (None, Presence::Absent)
        }
        Search::AbsentOrHidden => (None, Presence::AbsentOrHidden(MAY_BE_HIDDEN)),
    };
    memo.stack_set.set = current.as_ref().map(|current| current.set.clone());
    let mut seen = Seen { presence, ..Seen::default() };
    // A deleted set can still be read by its id, which shows how its last operations ended.
    for id in scope.identities.iter().filter(|id| current.as_ref().is_none_or(|current| current.set.id != **id)) {
        if let Some(earlier) =
            unless_invalid(Set::find(reader, id, memo).await)?.filter(|earlier| earlier.set.id == *id)
        {
            let (wanted, _) = earlier.wanted(scope).await?;
            seen.operations.extend(earlier.judge(wanted, Extent::Results, None, memo).await?.0);
        }
    }
    if let Some(current) = current {
        let (wanted, quiet) = current.wanted(scope).await?;
        let never_deployed = wanted.is_empty() && scope.latest;
        let extent = if quiet { Extent::Groups } else { Extent::Results };
        let (operations, mut layout) = current.judge(wanted, extent, Some(&resource.place.region), memo).await?;
        if never_deployed {
            layout = Some(current.layout(&mut Details::default(), |_| {}).await);
        }
        match layout {
            Some(Ok(layout)) => seen.standing = layout.standing(operations.last()).into(),
            Some(Err(error)) => seen.standing = Standing::Unknown(error),
            None => {}
        }
        seen.operations.extend(operations);
    }
    seen.operations.sort_by_key(|operation| operation.began);
    seen.has_cheap_looks =
        matches!(seen.operations.as_slice(), [only] if only.is_plainly_running()) && !scope.fail_fast;
    Ok(seen.into())
}

/// Reads only the operations that a parent began. If that is one which has a record, it is only outlined.
async fn read_child(
    reader: &Reader<'_>,
    resource: &Resource,
    (scope, link): (&Scope, Link),
    memo: &mut Memo,
) -> Read<Seen> {
    // The id still finds the set after it has been deleted.
    let set = match Set::search(reader, scope.identities.first().unwrap_or(&resource.name), memo).await? {
        Search::Found(found) => Set { needs_counts: needs_counts(scope, reader.now), ..found },
        // A deleted set would have been found, so this one exists where the caller cannot see it.
        Search::Absent | Search::AbsentOrHidden => {
            return Ok(Seen { presence: Presence::AbsentOrHidden(MAY_BE_HIDDEN), ..Seen::default() });
        }
    };
    memo.stack_set.set = Some(set.set.clone());
    let history = set.history(Some(of_parent::reach(link))).await?;
    let own: Vec<SetOperation> = of_parent::own_operations(&history, link).into_iter().cloned().collect();
    if let [only] = own.as_slice()
        && scope.recorded.contains(&set.outline(only).key)
    {
        return Ok(Seen::of(vec![set.outline(only)]));
    }
    // A request's report gives the groups, because Cloud Control never reads them back.
    let extent = if matches!(link, Link::Request(_)) { Extent::Groups } else { Extent::Instances };
    Ok(Seen::of(set.judge(own, extent, Some(&resource.place.region), memo).await?.0))
}

/// Takes AWS's refusal of a client's id to mean that nothing has that id. As an error, it would fail the look for every
/// other waiter on the set.
fn unless_invalid<T>(found: Read<Option<T>>) -> Read<Option<T>> {
    found.or_else(|error| if error.has_code("ValidationError") { Ok(None) } else { Err(error) })
}

/// A cheap look that reads only the operations being followed. It is enough if they all still run, and no new waiter or
/// hint needs more.
async fn still_running(reader: &Reader<'_>, scope: &Scope, memo: &mut Memo) -> Read<Option<Observation>> {
    let known = memo.stack_set.set.clone().zip(memo.stack_set.call_as);
    let Some((set, by)) = known.filter(|_| scope.only_follows()) else { return Ok(None) };
    let (prefix, set) =
        (format!("{}/", set.id), Set { reader, set, by, needs_counts: needs_counts(scope, reader.now) });
    let ids: Option<Vec<&str>> = scope.followed.keys().map(|key| key.strip_prefix(&prefix)).collect();
    let told_of_others =
        |ids: &Vec<&str>| scope.names.is_empty() || scope.names.iter().any(|name| !ids.contains(&name.as_str()));
    let Some(ids) = ids.filter(|ids| !scope.hinted || !told_of_others(ids)) else { return Ok(None) };
    let mut operations = Vec::new();
    for id in &ids {
        let Some(source) = set.describe(id).await?.filter(|source| !set.outline(source).state.is_final()) else {
            return Ok(None);
        };
        let (says, earlier) = (source.snapshot(), memo.sample.as_ref().filter(|sample| sample.name == *id));
        let routine = ids.len() == 1 && !scope.hinted && !set.needs_counts;
        let is_fresh = match memo.stack_set.count_due(id) {
            Some(due) => reader.now < due,
            None => earlier.is_some_and(|sample| sample.suffices(reader.now) && sample.says == says),
        };
        if routine && is_fresh {
            return Ok(Some(Observation::Unchanged));
        }
        let (mut operation, results) = (set.outline(&source), set.progress(id, &mut memo.stack_set).await?);
        memo.sample = Some(RunningSample::after(earlier, id, says, reader.now));
        match results {
            Some(results) => {
                judge::judge(&mut operation, &source, results, &BTreeSet::new(), &mut memo.stopwatch, reader.now)
            }
            None => leave_uncounted(&mut operation),
        }
        operations.push(operation);
    }
    operations.sort_by_key(|operation| operation.began);
    Ok(Some(Seen { has_cheap_looks: ids.len() == 1 && !scope.fail_fast, ..Seen::of(operations) }.into()))
}

/// Reads a stack set's present `StackInstancesGroup`, and says whether that includes the parameter overrides. Returns
/// `None` if there is no such set.
pub async fn instance_groups(reader: &Reader<'_>, set: &str) -> Read<Option<(Vec<InstanceGroup>, bool)>> {
    let Some(found) = Set::find(reader, set, &mut Memo::default()).await? else { return Ok(None) };
    let layout = found.layout(&mut Details::default(), |_| {}).await?;
    Ok(Some((layout.groups(), layout.has_overrides())))
}

impl Set<'_> {
    /// The operations that `scope` wants. Also says whether the last of them is the set's latest, with nothing else
    /// running.
    async fn wanted(&self, scope: &Scope) -> Read<(Vec<SetOperation>, bool)> {
        let mut history = self.history(if scope.last_failure { Some(Time::EPOCH) } else { scope.reaches() }).await?;
        // The list is eventually consistent, so operations that we already know of are read by their ids.
        let prefix = format!("{}/", self.set.id);
        let followed: BTreeSet<&str> = scope.followed.keys().filter_map(|key| key.strip_prefix(&prefix)).collect();
        for &id in followed.union(&scope.names.iter().map(String::as_str).collect()) {
            if history.iter().all(|listed| listed.id != id) {
                let found = self.describe(id).await;
                let found = if followed.contains(id) { found } else { unless_invalid(found) };
                history.extend(found?.filter(SetOperation::is_deployment));
            }
        }
        history.sort_by_key(|operation| operation.created);
        let latest = history.last().map(|latest| latest.id.clone());
        let failure = history.iter().rfind(|source| scope.last_failure && source.shows_failure()).map(|s| s.id.clone());
        history.retain(|source| {
            Some(&source.id) == failure.as_ref()
                || scope.wants(&self.outline(source), Some(&source.id) == latest.as_ref())
        });
        let holds_latest = history.last().map(|last| &last.id) == latest.as_ref();
        Ok((history, holds_latest))
    }

    /// Judges each operation by its own results. A failure gets the commands that retry it if the set's `region` is given.
    async fn judge(
        &self,
        listed: Vec<SetOperation>,
        extent: Extent,
        region: Option<&str>,
        memo: &mut Memo,
    ) -> Read<(Vec<Operation>, Option<Read<Layout>>)> {
        let mut read = Vec::new();
        for listed in listed {
            let source = self.describe(&listed.id).await?.unwrap_or(listed);
            read.push((self.outline(&source), source));
        }
        let quiet = extent != Extent::Results && read.iter().all(|(operation, _)| operation.state.is_final());
        let (mut layout, mut last_results) = (None, None);
        if let Some((Operation { details, .. }, source)) = read.last_mut().filter(|_| quiet) {
            let mut touched = Touched::default();
            let take = |instance: &Instance| {
                if instance.last_operation.as_ref() == Some(&source.id) {
                    touched.add(instance);
                }
            };
            let read =
                if extent == Extent::Groups { self.layout(details, take).await } else { self.instances(take).await };
            match layout.insert(read) {
                Ok(found) => {
                    details.stack_instances_group = (extent == Extent::Groups).then(|| found.groups());
                    last_results = self.results_from_instances(source, touched).await?;
                }
                Err(error) if extent == Extent::Groups => details.warn(Warning::left_out("the instance groups", error)),
                Err(error) => details.warn(Warning::left_out("the suspended accounts", error)),
            }
        }
        let needs_instances = read.iter().any(|(operation, source)| is_passed_update(operation, source));
        let own_read = if layout.is_none() && needs_instances { Some(self.instances(|_| {}).await) } else { None };
        let listed = layout.as_ref().or(own_read.as_ref());
        let (instances, unlisted) =
            (listed.and_then(|all| all.as_ref().ok()), listed.and_then(|all| all.as_ref().err()));
        let suspended = instances.map(|layout| layout.suspended.clone()).unwrap_or_default();
        let (count, mut operations) = (read.len(), Vec::new());
        for (mut operation, source) in read {
            let results = match last_results.take_if(|_| operations.len() + 1 == count) {
                Some(results) => Some(results),
                None if operation.state.is_final() => Some(self.results(&source.id).await?),
                None => self.progress(&source.id, &mut memo.stack_set).await?,
            };
            match results {
                Some(mut results) => {
                    let is_passed_update = is_passed_update(&operation, &source);
                    if let Some(instances) = instances.filter(|_| is_passed_update) {
                        instances.add_inoperable(&source, &mut results);
                    }
                    let units = &std::mem::take(&mut results.units);
                    judge::judge(&mut operation, &source, results, &suspended, &mut memo.stopwatch, self.reader.now);
                    // Only the instances show what a successful update left out, so there is no pass without them.
                    match unlisted.filter(|_| is_passed_update) {
                        Some(error) if error.fault.is_temporary() || !operation.state.is_failure() => {
                            return Err(error.clone());
                        }
                        Some(error) => operation.details.warn(Warning::InstancesNotListed(error.to_string())),
                        None => {}
                    }
                    if let Some(region) = region.filter(|_| operation.state.is_failure()) {
                        let retry = Retry { set: &self.set, by: self.by, region, source: &source, units };
                        operation.details.commands = retry.commands(&operation);
                    }
                }
                None => leave_uncounted(&mut operation),
            }
            operations.push(operation);
        }
        if let Some((instances, last)) = instances.zip(operations.last_mut()) {
            instances.warn_of_inoperable(last);
        }
        Ok((operations, layout))
    }
}
