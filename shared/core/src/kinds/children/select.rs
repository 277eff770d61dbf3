//! Picks the operation that a parent began, among those that a read of the child's resource shows.
//!
//! AWS links the two by time alone. A stack set's reader picks for itself, because one parent can begin several of its
//! operations, and each takes many calls to judge.

use crate::kinds::{History, Rules, Scope, Seen};
use crate::model::{Link, Operation, RequestTime, SKEW, State, Time, Verb, pace};

/// What one read says about the operation that the parent began.
#[derive(Debug, PartialEq)]
pub(super) enum Choice<'a> {
    Own(&'a Operation),
    /// The read may be too stale to tell.
    NotYet,
    /// The parent changed the resource without beginning an operation.
    NoOperation,
    /// The resource has been deleted or changed since, and AWS no longer shows the operation.
    Hidden,
    /// The resource that the parent deleted is gone.
    Gone,
    /// The resource that the parent deleted is still there, and shows no delete.
    NotDeleted,
}

impl Link {
    /// The earliest time at which an operation of the parent can have ended.
    pub(crate) fn start(self) -> Option<Time> {
        match self {
            Self::Id => None,
            Self::Between(from, _) | Self::DeleteBetween(from, _) => Some(from),
            Self::Request(request) => Some(request.at - pace::HANDLER_END),
        }
    }

    /// The latest time at which an operation of the parent can have begun.
    fn last_start(self) -> Time {
        match self {
            Self::Id => Time::MAX,
            Self::Between(_, to) | Self::DeleteBetween(_, to) => to + pace::CHILD_START,
            Self::Request(request) => request.seen_end.unwrap_or(request.at + pace::HANDLER_START),
        }
    }

    /// The time from which no read can miss an operation that the parent, which ended at `parent_ended`, has begun.
    pub(super) fn fresh_from(self, parent_ended: Time) -> Time {
        match self {
            Self::Between(_, to) | Self::DeleteBetween(_, to) => to + pace::FRESH_READ,
            // A failure needs no child, and must not wait for one.
            Self::Request(request) if !request.has_succeeded => Time::EPOCH,
            Self::Id | Self::Request(_) => parent_ended + pace::FRESH_READ,
        }
    }

    /// Whether a stack can have begun an operation at this time.
    pub(crate) fn covers(self, began: Time) -> bool {
        self.start().is_none_or(|start| began >= start - SKEW) && began <= self.last_start()
    }

    /// What a read must show so that [`choose`] can pick.
    pub(super) fn scope(self) -> Scope {
        let begun_from = self.start().map(|start| start - SKEW);
        Scope { begun_from, news_from: self.start(), latest: true, selecting: true, ..Scope::default() }
    }
}

/// The operation that certainly is the parent's, however stale or incomplete `operations` is.
pub(super) fn certain(link: Link, operations: &[Operation]) -> Option<&Operation> {
    let began_in = |from: Time, to: Time| operations.iter().find(|each| (from..=to).contains(&each.began));
    match link {
        Link::Id => operations.last(),
        Link::Between(from, to) => began_in(from, to),
        Link::Request(request) => began_in(request.at, request.at + pace::CHILD_START),
        Link::DeleteBetween(..) => None,
    }
}

/// `fresh_from` is the result of [`Link::fresh_from`].
pub(super) fn choose<'a>(link: Link, rules: &Rules, seen: &'a Seen, fresh_from: Time, now: Time) -> Choice<'a> {
    let operations = seen.operations.as_slice();
    if let Some(own) = certain(link, operations) {
        return Choice::Own(own);
    }
    let is_lagging = seen.lagging.is_some() && now < fresh_from + pace::STALENESS;
    let likely = match link {
        Link::DeleteBetween(..) if seen.is_absent() && !is_lagging => return Choice::Gone,
        _ if now < fresh_from || is_lagging => return Choice::NotYet,
        Link::DeleteBetween(from, to) => return of_delete(operations.last(), from, now.since(to) >= pace::STALENESS),
        Link::Id if now < fresh_from + pace::STALENESS => return Choice::NotYet,
        Link::Id => None,
        Link::Between(from, _) => {
            let mut near = operations.iter().filter(|each| link.covers(each.began) && !has_ended_before(each, from));
            near.clone().find(|each| each.began >= from).or(near.next_back())
        }
        Link::Request(request) => of_request(request, link.last_start(), operations),
    };
    let is_replaced = rules.history != History::Kept && operations.iter().any(|each| each.began > link.last_start());
    match likely {
        Some(own) => Choice::Own(own),
        None if seen.is_absent() || is_replaced => Choice::Hidden,
        None => Choice::NoOperation,
    }
}

/// An ending that AWS does not date may have come at any time after the start.
fn has_ended_before(operation: &Operation, time: Time) -> bool {
    operation.state.is_final() && operation.ended().unwrap_or(operation.began) < time
}

fn of_delete(latest: Option<&Operation>, from: Time, is_overdue: bool) -> Choice<'_> {
    match latest {
        Some(delete) if delete.verb == Verb::Delete => Choice::Own(delete),
        // A name can be used again only once the earlier resource is gone.
        Some(create) if create.verb == Verb::Create && create.began > from => Choice::Gone,
        _ if is_overdue => Choice::NotDeleted,
        _ => Choice::NotYet,
    }
}

/// The request's one time may be its start or its end, so its operation may have begun after that time or before. If
/// there is one of each, a success of either must not hide a failure of the other.
fn of_request(request: RequestTime, last_start: Time, operations: &[Operation]) -> Option<&Operation> {
    let is_recent = |each: &&Operation| !has_ended_before(each, request.at - pace::HANDLER_END);
    let before = operations.iter().rfind(|each| each.began < request.at).filter(is_recent);
    let after = operations.iter().find(|each| (request.at..=last_start).contains(&each.began));
    [after, before].into_iter().flatten().min_by_key(|each| each.state == State::Succeeded)
}
