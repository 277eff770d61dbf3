//! The read calls of one look at a stack set.
//!
//! The set is read as `SELF`, and then as `DELEGATED_ADMIN`.

use std::collections::{BTreeMap, BTreeSet};

use super::instances::Layout;
use super::judge::{self, CallAs, Results, SetOperation, StackSet};
use super::retry::Retry;
use crate::kinds::{Memo, Read, Reader, RunningSample};
use crate::{Details, InstanceGroup, Observation, Operation, Presence, Resource, Scope, Seen, Standing, Time};

/// The most pairs of target and region whose parameter overrides are read. Each takes one call.
const MAX_OVERRIDES: usize = 25;

/// CloudFormation gives the same error to a delegated administrator who lacks this permission as to an account that is
/// no administrator. We cannot tell them apart, so the set is reported as absent, with this warning.
pub const MAY_BE_HIDDEN: &str = "AWS refused to look for the stack set as DELEGATED_ADMIN. If this account is a delegated \
    administrator, the set may exist: allow organizations:ListDelegatedAdministrators";

enum Search<'a> {
    Found(Set<'a>),
    Absent,
    /// The account owns no such set, and is not allowed to read its organization's sets.
    AbsentOrHidden,
}

/// A stack set that was found, and the `CallAs` value that found it.
pub struct Set<'a> {
    reader: &'a Reader<'a>,
    set: StackSet,
    by: CallAs,
}

pub async fn read(reader: &Reader<'_>, resource: &Resource, scope: &Scope, memo: &mut Memo) -> Read<Observation> {
    if let Some(observation) = still_running(reader, scope, memo).await? {
        return Ok(observation);
    }
    memo.witness = None;
    let (current, presence) = match Set::search(reader, &resource.name, memo).await? {
        Search::Found(found) if !found.set.deleted => (Some(found), Presence::Present),
        Search::Found(_) | Search::Absent => (None, Presence::Absent),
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
            seen.operations.extend(earlier.judge(wanted, false, None, memo).await?.0);
        }
    }
    if let Some(current) = current {
        let (wanted, quiet) = current.wanted(scope).await?;
        let never_deployed = wanted.is_empty() && scope.latest;
        let (operations, mut layout) = current.judge(wanted, quiet, Some(&resource.place.region), memo).await?;
        if never_deployed {
            layout = Some(current.layout(&mut Details::default()).await);
        }
        match layout {
            Some(Ok(layout)) => seen.standing = layout.standing(operations.last()).into(),
            Some(Err(error)) => seen.standing = Standing::Unknown(error),
            None => {}
        }
        seen.operations.extend(operations);
    }
    seen.operations.sort_by_key(|operation| operation.began);
    Ok(seen.into())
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
    let (prefix, set) = (format!("{}/", set.id), Set { reader, set, by });
    let ids: Option<Vec<&str>> = scope.followed.keys().map(|key| key.strip_prefix(&prefix)).collect();
    let told_of_others =
        |ids: &Vec<&str>| scope.names.is_empty() || scope.names.iter().any(|name| !ids.contains(&name.as_str()));
    let Some(ids) = ids.filter(|ids| !scope.hinted || !told_of_others(ids)) else { return Ok(None) };
    let mut operations = Vec::new();
    for id in &ids {
        let Some(source) = set.describe(id).await?.filter(|source| !set.outline(source).state.is_final()) else {
            return Ok(None);
        };
        let (says, earlier) = (source.snapshot(), memo.witness.as_ref().filter(|witness| witness.name == *id));
        let routine = ids.len() == 1 && !scope.hinted && !scope.fail_fast;
        if routine && earlier.is_some_and(|witness| witness.suffices(reader.now) && witness.says == says) {
            return Ok(Some(Observation::Unchanged));
        }
        let (mut operation, results) = (set.outline(&source), set.results(id).await?);
        memo.witness = Some(RunningSample::after(earlier, id, says, reader.now));
        judge::judge(&mut operation, &source, results, &BTreeSet::new(), &mut memo.watch, reader.now);
        operations.push(operation);
    }
    operations.sort_by_key(|operation| operation.began);
    Ok(Some(Seen::of(operations).into()))
}

/// Reads a stack set's present `StackInstancesGroup`, and says whether that includes the parameter overrides. Returns
/// `None` if there is no such set.
pub async fn instance_groups(reader: &Reader<'_>, set: &str) -> Read<Option<(Vec<InstanceGroup>, bool)>> {
    let Some(found) = Set::find(reader, set, &mut Memo::default()).await? else { return Ok(None) };
    let layout = found.layout(&mut Details::default()).await?;
    Ok(Some((layout.groups(), layout.has_overrides())))
}

impl<'a> Set<'a> {
    pub async fn find(reader: &'a Reader<'a>, name: &str, memo: &mut Memo) -> Read<Option<Self>> {
        Ok(if let Search::Found(found) = Self::search(reader, name, memo).await? { Some(found) } else { None })
    }

    async fn search(reader: &'a Reader<'a>, name: &str, memo: &mut Memo) -> Read<Search<'a>> {
        let (known, mut absence) = (memo.stack_set.call_as, Search::Absent);
        let mut order = [CallAs::Own, CallAs::DelegatedAdmin];
        order.sort_by_key(|by| Some(*by) != known);
        for by in order {
            match reader.call(|| reader.apis.stack_set().describe(name, by)).await {
                Ok(Some(set)) => {
                    memo.stack_set.call_as = Some(by);
                    return Ok(Search::Found(Self { reader, set, by }));
                }
                Ok(None) => {}
                // Most accounts are not delegated administrators, and AWS refuses them with one code and several
                // messages. That means the set is absent. If the account could read the set before, it has lost a
                // permission instead.
                Err(error)
                    if by == CallAs::DelegatedAdmin && known != Some(by) && error.has_code("ValidationError") =>
                {
                    absence = Search::AbsentOrHidden;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(absence)
    }

    /// Lists the operations that deploy, oldest first: those back to `reach`, and at least the latest.
    pub async fn history(&self, reach: Option<Time>) -> Read<Vec<SetOperation>> {
        let mut all: Vec<SetOperation> = Vec::new();
        let take = |page: Vec<SetOperation>| {
            // AWS does not document the order, so paging stops early only if the pages are seen to be newest first.
            let descending = page.is_sorted_by(|a, b| a.created >= b.created)
                && page.first().map(|first| first.created) > page.last().map(|last| last.created);
            let passed = page.last().and_then(|last| last.ended).is_some_and(|ended| reach.is_none_or(|r| ended < r));
            all.extend(page.into_iter().filter(SetOperation::is_deployment));
            descending && passed && !all.is_empty()
        };
        self.reader.pages(|token| self.reader.apis.stack_set().operations(&self.set.id, self.by, token), take).await?;
        all.sort_by_key(|operation| operation.created);
        Ok(all)
    }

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

    fn outline(&self, source: &SetOperation) -> Operation {
        source.outline(&self.set.id, self.reader.clock.now())
    }

    async fn describe(&self, id: &str) -> Read<Option<SetOperation>> {
        self.reader.call(|| self.reader.apis.stack_set().operation(&self.set.id, self.by, id)).await
    }

    pub(super) async fn results(&self, id: &str) -> Read<Results> {
        let (Self { reader, set, by }, mut results) = (self, Results::default());
        reader.fold(|token| reader.apis.stack_set().results(&set.id, *by, id, token), |row| results.add(&row)).await?;
        Ok(results)
    }

    /// Judges each operation by its own results. If they are the `latest` and have ended, the set's instances are read
    /// too. A failure gets the commands that retry it if the set's `region` is given.
    pub async fn judge(
        &self,
        listed: Vec<SetOperation>,
        latest: bool,
        region: Option<&str>,
        memo: &mut Memo,
    ) -> Read<(Vec<Operation>, Option<Read<Layout>>)> {
        let mut read = Vec::new();
        for listed in listed {
            let source = self.describe(&listed.id).await?.unwrap_or(listed);
            let results = self.results(&source.id).await?;
            read.push((self.outline(&source), source, results));
        }
        let quiet = latest && read.iter().all(|(operation, ..)| operation.state.is_final());
        let mut layout = None;
        if let Some((Operation { details, .. }, ..)) = read.last_mut().filter(|_| quiet) {
            match layout.insert(self.layout(details).await) {
                Ok(found) => details.stack_instances_group = Some(found.groups()),
                Err(error) => details.warn(&format!("the instance groups are left out: {error}")),
            }
        }
        let instances = layout.as_ref().and_then(|layout| layout.as_ref().ok());
        let suspended = instances.map(|layout| layout.suspended.clone()).unwrap_or_default();
        let judge = |(mut operation, source, mut results): (Operation, SetOperation, Results)| {
            let units = &std::mem::take(&mut results.units);
            judge::judge(&mut operation, &source, results, &suspended, &mut memo.watch, self.reader.now);
            if let Some(region) = region.filter(|_| operation.state.is_failure()) {
                let retry = Retry { set: &self.set, by: self.by, region, source: &source, units };
                operation.details.commands = retry.commands(&operation);
            }
            operation
        };
        let mut operations: Vec<Operation> = read.into_iter().map(judge).collect();
        if let Some((instances, last)) = instances.zip(operations.last_mut()) {
            instances.warn_of_inoperable(last);
        }
        Ok((operations, layout))
    }

    async fn layout(&self, details: &mut Details) -> Read<Layout> {
        let Self { reader, set, by } = self;
        let mut layout = Layout::new(set.clone());
        reader.fold(|token| reader.apis.stack_set().instances(&set.id, *by, token), |row| layout.add(&row)).await?;
        if set.service_managed
            && let Err(error) =
                reader.fold(|t| reader.apis.stack_set().targets(&set.id, *by, t), |pair| layout.add_target(pair)).await
        {
            details.warn(&format!("an empty organizational unit would be missing from the instance groups: {error}"));
        }
        let samples = layout.samples();
        if samples.len() > MAX_OVERRIDES {
            details
                .warn(&format!("parameter overrides are left out: there are over {MAX_OVERRIDES} targets and regions"));
            return Ok(layout);
        }
        let mut overrides = BTreeMap::new();
        for (pair, account) in samples {
            match reader.call(|| reader.apis.stack_set().overrides(&set.id, *by, &account, &pair.1)).await {
                Ok(found) => _ = overrides.insert(pair, found),
                Err(error) => {
                    details.warn(&format!("parameter overrides are left out: {error}"));
                    return Ok(layout);
                }
            }
        }
        layout.set_overrides(overrides);
        Ok(layout)
    }
}
