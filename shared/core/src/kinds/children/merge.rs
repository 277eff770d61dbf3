//! Gives a parent the state, the causes and the counts of its children.
//!
//! - It ends when the last child has, and the worst child gives its state.
//! - A parent that has failed by itself stays failed. A child can only show that some accounts did succeed.
//! - A tolerance excuses failed accounts, and never a child that failed in another way.

use std::sync::Arc;

use crate::kinds::{Accounts, group};
use crate::model::{Cause, Child, ChildRow, End, Operation, Resource, SKEW, State, Targets, Warning, Work};
use crate::text;

/// A child and its present state.
pub(super) struct Judged<'a> {
    pub child: &'a Child,
    /// The name of its resource.
    pub target: String,
    pub operation: Operation,
}

impl Judged<'_> {
    /// The counts that it adds to those of a parent on `resource`.
    fn counts(&self, resource: &Resource) -> Option<Targets> {
        match self.child.work {
            Work::Operations(kind, _) if kind != resource.kind => kind.rules().accounts_in(&self.operation.details),
            _ => self.operation.details.targets,
        }
    }

    /// Whether it has not succeeded and never will, for a reason that no tolerance excuses.
    fn is_beyond_tolerance(&self, resource: &Resource) -> bool {
        let Operation { state, own_failure, .. } = self.operation;
        let has_failed_accounts = self.counts(resource).is_some_and(|counts| counts.failed > 0);
        let has_ended_badly = state.is_final() && state != State::Succeeded;
        state == State::RollingBack || (has_ended_badly && (own_failure || !has_failed_accounts))
    }

    /// The state that the report lists. A child that could not be read has not been seen to succeed.
    fn listed_state(&self) -> State {
        match self.operation.state {
            State::Succeeded if self.operation.lacks_reads() => State::Pending,
            state => state,
        }
    }

    fn under(&self, place: &str) -> String {
        self.child.path.as_ref().map_or_else(|| place.into(), |path| format!("{path}/{place}"))
    }

    fn placed(&self, cause: &Cause) -> Cause {
        // A cause that is about the whole child needs only the parent's name for it.
        let under = |place: &String| match self.child.path.clone() {
            Some(path) if *place == self.child.id || self.target.rsplit('/').next() == Some(place) => path,
            _ => self.under(place),
        };
        Cause { place: under(&cause.place), also: cause.also.iter().map(under).collect(), ..cause.clone() }
    }

    fn rows(&self) -> Vec<ChildRow> {
        let own = match self.child.work {
            Work::Operations(kind, _) => {
                let (place, target) = (self.child.label().into(), self.target.clone());
                Some(ChildRow { place, kind, target, state: self.listed_state() })
            }
            Work::Accounts | Work::Property(_) => None,
        };
        let inner = self.operation.details.children.iter();
        own.into_iter().chain(inner.map(|row| ChildRow { place: self.under(&row.place), ..row.clone() })).collect()
    }
}

/// Ranks the final states. The child with the highest gives its parent's state.
fn severity(state: State) -> u8 {
    match state {
        State::Succeeded => 0,
        State::Superseded => 1,
        State::Cancelled => 2,
        State::PartiallyFailed => 3,
        _ => 4,
    }
}

/// Completes `parent`, an operation on `resource` that has ended by its own status.
pub(super) fn merge(resource: &Resource, parent: &mut Operation, children: &[Judged<'_>]) {
    let mut children: Vec<&Judged<'_>> = children.iter().collect();
    children.sort_by_key(|each| {
        let state = each.operation.state;
        (!state.is_final() && state != State::RollingBack, u8::MAX - severity(state))
    });
    let (own_state, own_counts) = (parent.state, parent.details.targets);
    let own_causes = std::mem::take(&mut parent.details.causes);
    for each in &children {
        add_counts(resource, parent, each);
        add_details(parent, each);
        add_parts(parent, each);
    }
    parent.details.causes.extend(own_causes);
    parent.children = children.iter().map(|each| each.child.clone()).collect();
    parent.details.children.sort_by_key(|row| row.state == State::Succeeded);
    // A handler that fails does not begin its remaining operations, and their instances are in no count.
    parent.own_failure |=
        own_state != State::Succeeded || children.iter().any(|each| each.is_beyond_tolerance(resource));

    let states = || children.iter().map(|each| each.operation.state);
    let worst = states().filter(|state| state.is_final()).max_by_key(|state| severity(*state));
    let is_running = states().any(|state| !state.is_final());
    let is_failing = |each: &&Judged<'_>| {
        each.is_beyond_tolerance(resource) && !matches!(each.operation.state, State::Cancelled | State::Superseded)
    };
    parent.state = match (own_state, worst) {
        _ if is_running && children.iter().any(is_failing) => State::RollingBack,
        (State::Succeeded, _) if states().any(|state| state == State::ActionRequired) => State::ActionRequired,
        _ if is_running => State::InProgress,
        // The children add to the parent's own targets, which have succeeded.
        (State::Succeeded, Some(State::Failed)) if parent.details.targets != own_counts && own_counts.is_some() => {
            parent.details.targets.unwrap_or_default().failure()
        }
        (State::Succeeded, Some(worst)) | (State::Failed, Some(worst @ State::PartiallyFailed)) => worst,
        _ => own_state,
    };
    let operations: Vec<&Operation> = children.iter().map(|each| &each.operation).collect();
    parent.end = match group::end_of(&operations) {
        end if is_running => end,
        End::At(last) => End::At(parent.ended().map_or(last, |own| own.max(last))),
        _ => parent.end.clone(),
    };
    parent.ends_elsewhere |= is_running;
    parent.expires = operations.iter().filter_map(|each| each.expires).max().or(parent.expires);
    describe(parent, &children);
}

fn add_counts(resource: &Resource, parent: &mut Operation, judged: &Judged<'_>) {
    let child = &judged.operation;
    if let Some(counts) = judged.counts(resource) {
        let is_apart = resource.kind.rules().accounts == Accounts::InChildTargets;
        let sum = if is_apart { &mut parent.details.child_targets } else { &mut parent.details.targets };
        *sum.get_or_insert_default() += counts;
    }
    for (account, failures) in &child.failed_accounts {
        *parent.failed_accounts.entry(account.clone()).or_default() += failures;
    }
    // Only a stack set names its instances. Other accounts fail in the parent's own region.
    let accounts = child.failed_accounts.keys().filter(|_| child.instances.is_empty());
    let failed = child.instances.iter().filter(|(_, state)| **state == State::Failed).map(|(place, _)| place.clone());
    let failed = failed.chain(accounts.map(|account| (account.clone(), resource.place.region.clone())));
    Arc::make_mut(&mut parent.instances).extend(failed.map(|place| (place, State::Failed)));
    if child.state.is_final() && child.state != State::Succeeded {
        parent.failed_children.push(judged.child.id.clone());
    }
}

fn add_details(parent: &mut Operation, judged: &Judged<'_>) {
    let (details, Judged { child, operation, .. }) = (&mut parent.details, judged);
    let own = &operation.details;
    details.children.extend(judged.rows());
    details.causes.extend(own.causes.iter().map(|cause| judged.placed(cause)));
    if own.causes.is_empty() && operation.state.is_final() && operation.state != State::Succeeded {
        details.causes.push(Cause::new(child.label(), None, &operation.summary));
    }
    details.findings.extend(own.findings.iter().map(|finding| judged.placed(finding)));
    details.commands.extend(own.commands.iter().cloned());
    details.skipped.extend(own.skipped.iter().map(|place| judged.under(place)));
    own.omitted.iter().for_each(|(list, number)| details.omit(list, *number));
    for warning in own.warnings.iter().cloned() {
        details.warn(match child.path.clone().filter(|_| !matches!(warning, Warning::NotJudged { .. })) {
            Some(member) => Warning::OfMember { member, warning: Box::new(warning) },
            None => warning,
        });
    }
    if child.path.is_none() && own.stack_instances_group.is_some() {
        details.stack_instances_group.clone_from(&own.stack_instances_group);
    }
    if !operation.state.is_final() {
        details.records.extend(own.records.iter().cloned());
        details.mails.extend(own.mails.iter().cloned());
        details.redirects.extend(own.redirects.iter().cloned());
        let since = Some(operation.began).filter(|began| *began >= parent.began);
        match own.running.as_slice() {
            [] => details.add_running(child.label(), since),
            parts => parts.iter().for_each(|part| {
                details.add_running(&judged.under(part), own.running_since.get(part).copied());
            }),
        }
    }
}

/// Puts a child and its own parts on the parent's timeline, inside the resource that began it.
fn add_parts(parent: &mut Operation, judged: &Judged<'_>) {
    let Judged { child, target, operation } = judged;
    let began = Some(operation.began).filter(|began| *began + SKEW >= parent.began);
    let mut prefix = judged.under("");
    if let Work::Operations(kind, _) = child.work {
        let name = format!("{prefix}{kind} {}", text::short_name(target));
        parent.timeline.add(&name, judged.listed_state(), began, operation.ended());
        prefix = name + "/";
    }
    parent.timeline.add_inner(&prefix, &operation.timeline, began);
}

fn describe(parent: &mut Operation, children: &[&Judged<'_>]) {
    let succeeded = children.iter().filter(|each| each.listed_state() == State::Succeeded).count();
    let of_children = match children {
        [] => return,
        [only] if only.operation.summary.is_empty() => return,
        [only] if only.child.work == Work::Accounts => only.operation.summary.clone(),
        [only] => format!("{}: {}", only.child.path.as_ref().unwrap_or(&only.target), only.operation.summary),
        all => format!("{succeeded} of {} that it began succeeded", text::count(all.len() as u64, "deployment")),
    };
    parent.summary = format!("{}: {of_children}", parent.headline());
}
