//! Judges several stack set operations as one deployment, because one `terraform apply` or stack update can make many.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::model::{Cause, End, Operation, State, Targets, Time, Verb, Warning};

/// The account and the region of an instance.
type Instance = (String, String);

/// Ranks the outcomes of one instance in several operations. The highest counts, unless a retry makes up for it.
fn rank(state: State) -> u8 {
    match state {
        State::Succeeded => 0,
        State::Cancelled => 1,
        State::Failed => 3,
        _ => 2,
    }
}

/// The instances that `operation` left without a success, and that a later operation has deployed to again or may yet.
/// Only a retry of the same deploy counts, and a delete makes up for nothing but a delete.
fn retried<'a>(operation: &'a Operation, later: &[&Operation], retries_begin_by: Time) -> BTreeSet<&'a Instance> {
    let is_retry = |retry: &&&Operation| {
        retry.began <= retries_begin_by && (retry.verb != Verb::Delete || operation.verb == Verb::Delete)
    };
    let is_retried = |instance: &Instance| {
        later
            .iter()
            .filter(is_retry)
            .any(|retry| !retry.state.is_final() || retry.instances.get(instance) == Some(&State::Succeeded))
    };
    let left =
        operation.instances.iter().filter(|(_, state)| operation.state.is_final() && **state != State::Succeeded);
    left.map(|(instance, _)| instance).filter(|instance| is_retried(instance)).collect()
}

/// `operation` without the instances that were retried. It counts as a success if nothing else was wrong with it.
fn without_retried(operation: &Operation, retried: &BTreeSet<&Instance>) -> Operation {
    let (mut rest, mut targets) = (operation.clone(), operation.details.targets.unwrap_or_default());
    if retried.is_empty() {
        return rest;
    }
    for instance in retried {
        let failed = Arc::make_mut(&mut rest.instances).remove(*instance) == Some(State::Failed);
        let count = if failed { &mut targets.failed } else { &mut targets.cancelled };
        (*count, targets.total) = (count.saturating_sub(1), targets.total.saturating_sub(1));
    }
    let names: BTreeSet<String> = retried.iter().map(|(account, region)| format!("{account} {region}")).collect();
    rest.details.causes.retain_mut(|cause| {
        let mut places: Vec<String> = cause.places().filter(|place| !names.contains(*place)).cloned().collect();
        cause.count = cause.count.saturating_sub((cause.also.len() + 1 - places.len()) as u64);
        !places.is_empty() && {
            (cause.place, cause.also) = (places.remove(0), places);
            true
        }
    });
    rest.details.targets = Some(targets);
    rest.details.warn(Warning::earlier_failure(operation));
    // An operation that failed for a reason of its own may not have listed the instances that it left out.
    let is_unexplained = operation.own_failure && operation.state != State::Cancelled;
    if targets.failed + targets.cancelled == 0 && !is_unexplained {
        (rest.state, rest.own_failure) = (State::Succeeded, false);
        rest.details.causes.clear();
        rest.details.commands.clear();
    }
    rest
}

/// Counts each account and region once, however many of the operations touched it.
fn count_instances(operations: &[&Operation], group: &mut Operation) -> Targets {
    let mut worst: BTreeMap<&Instance, State> = BTreeMap::new();
    let mut targets = Targets::default();
    for operation in operations {
        let mut named = Targets::default();
        for (place, &state) in operation.instances.iter() {
            let state = if operation.state.is_final() && !state.is_final() { State::Cancelled } else { state };
            named.count(state);
            worst
                .entry(place)
                .and_modify(|known| *known = std::cmp::max_by_key(*known, state, |s| rank(*s)))
                .or_insert(state);
        }
        // Some instances are only counted: AWS does not name them all, and a stored report names none.
        let own = operation.details.targets.unwrap_or_default();
        targets += Targets {
            total: own.total.saturating_sub(own.skipped + named.total),
            succeeded: own.succeeded.saturating_sub(named.succeeded),
            failed: own.failed.saturating_sub(named.failed),
            running: own.running.saturating_sub(named.running),
            cancelled: own.cancelled.saturating_sub(named.cancelled),
            skipped: 0,
        };
        // Unnamed instances may be counted twice, which would make the failed percentage too small. The failure is
        // therefore marked as one that no tolerance excuses.
        group.own_failure |= operation.instances.is_empty() && own.succeeded > 0;
    }
    group.instances = Arc::new(worst.iter().map(|(&place, &state)| (place.clone(), state)).collect());
    for ((account, _), state) in worst {
        targets.count(state);
        if state == State::Failed {
            *group.failed_accounts.entry(account.clone()).or_default() += 1;
        }
    }
    // Every operation lists the same suspended accounts, so a set removes the repeats.
    let skipped: BTreeSet<&String> = operations.iter().flat_map(|operation| &operation.details.skipped).collect();
    targets += Targets { total: skipped.len() as u64, skipped: skipped.len() as u64, ..Targets::default() };
    group.details.skipped = skipped.into_iter().cloned().collect();
    targets
}

/// Adds one operation's cause to those of the others. An instance that failed alike in two operations counts once.
fn add_cause(causes: &mut Vec<Cause>, cause: &Cause) {
    let Some(known) = causes.iter_mut().find(|known| known.is_like(cause)) else { return causes.push(cause.clone()) };
    let known_places: BTreeSet<&String> = known.places().collect();
    let (repeated, new): (Vec<String>, Vec<String>) =
        cause.places().cloned().partition(|place| known_places.contains(place));
    known.count += cause.count.saturating_sub(repeated.len() as u64);
    known.also.extend(new);
}

/// The end of the last operation, once all have ended. A doubt about any of them is one about the group.
pub(super) fn end_of(operations: &[&Operation]) -> End {
    let unconfirmed = operations.iter().find_map(|operation| match operation.end {
        End::Unconfirmed { reason, .. } => Some(End::Unconfirmed { at: None, reason }),
        _ => None,
    });
    let disagreement = operations.iter().find_map(|operation| operation.disagreement());
    let have_ended = operations.iter().all(|operation| operation.state.is_final());
    let last = operations.iter().filter_map(|operation| operation.ended()).max().filter(|_| have_ended);
    unconfirmed.or(disagreement.map(|disagreement| End::Disputed { at: None, disagreement })).unwrap_or(last.into())
}

/// Merges the operations of one deploy, given oldest first, into one. An instance counts by its last create or update
/// among those that began by `retries_begin_by`.
pub fn together(operations: &[&Operation], retries_begin_by: Time) -> Option<Operation> {
    let remaining = |(position, operation): (usize, &&Operation)| {
        let later = operations.get(position + 1..).unwrap_or_default();
        without_retried(operation, &retried(operation, later, retries_begin_by))
    };
    let remaining: Vec<Operation> = operations.iter().enumerate().map(remaining).collect();
    let operations: &[&Operation] = &remaining.iter().collect::<Vec<_>>();
    let (first, last) = (*operations.first()?, *operations.last()?);
    if operations.len() == 1 {
        return Some(first.clone());
    }
    let failed = operations.iter().find(|op| matches!(op.state, State::Failed | State::PartiallyFailed));
    let unsettled = operations.iter().find(|operation| !operation.state.is_final());
    let spoilt = failed.or_else(|| operations.iter().find(|operation| operation.state != State::Succeeded));
    // A tolerance excuses failed instances. It must not also excuse an operation that failed without any.
    let blameless = |op: &&Operation| {
        op.state.is_final() && op.state != State::Succeeded && op.details.targets.is_none_or(|own| own.failed == 0)
    };
    let mut group = Operation {
        key: operations.iter().map(|operation| operation.key.as_str()).collect::<Vec<_>>().join("+"),
        verb: if operations.iter().all(|operation| operation.verb == first.verb) { first.verb } else { Verb::Update },
        raw_status: unsettled.or(spoilt).unwrap_or(&last).raw_status.clone(),
        began: first.began,
        end: end_of(operations),
        own_failure: operations.iter().any(|operation| operation.own_failure || blameless(operation)),
        ..Operation::default()
    };
    let targets = count_instances(operations, &mut group);
    for Operation { details, .. } in operations {
        details.causes.iter().for_each(|cause| add_cause(&mut group.details.causes, cause));
        let new: Vec<_> =
            details.commands.iter().filter(|new| !group.details.commands.contains(new)).cloned().collect();
        group.details.commands.extend(new);
        details
            .running
            .iter()
            .for_each(|name| group.details.add_running(name, details.running_since.get(name).copied()));
        group.details.warn_of(&details.warnings);
        details.omitted.iter().for_each(|(list, number)| group.details.omit(list, *number));
    }
    group.state = match (unsettled, failed, spoilt) {
        _ if operations.iter().all(|operation| operation.state == State::Pending) => State::Pending,
        (Some(_), ..) => State::InProgress,
        (_, Some(_), _) => targets.failure(),
        (.., Some(spoilt)) => spoilt.state,
        _ => State::Succeeded,
    };
    group.summary = format!("{} in {} operations", targets.describe("instance"), operations.len());
    group.details.targets = Some(targets);
    group.details.identifier.clone_from(&last.details.identifier);
    group.details.stack_instances_group =
        operations.iter().rev().find_map(|op| op.details.stack_instances_group.clone());
    Some(group)
}
