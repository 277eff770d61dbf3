//! Picks the operations that a stack or a Cloud Control request began on a stack set. AWS links them by time alone.
//!
//! So the failed instances of another request count too, if that request ended just before this one began.

use super::judge::SetOperation;
use crate::model::{Link, RequestTime, SKEW, Time, pace};

/// How far back the history must reach.
pub(super) fn reach(link: Link) -> Time {
    match link {
        Link::Between(from, _) | Link::DeleteBetween(from, _) => from - SKEW,
        Link::Request(request) if !request.is_create => request.at - pace::LONGEST_REQUEST,
        Link::Request(_) | Link::Id => Time::EPOCH,
    }
}

/// The parent's operations in `history`, which is oldest first.
pub(super) fn own_operations(history: &[SetOperation], link: Link) -> Vec<&SetOperation> {
    let (from, to) = match link {
        Link::Request(request) => return of_request(history, request),
        Link::Between(from, to) | Link::DeleteBetween(from, to) => (from, to),
        Link::Id => (Time::EPOCH, Time::MAX),
    };
    // A stack and a stack set are both dated by CloudFormation, so the allowance for clock skew is small.
    let is_own = |each: &&SetOperation| {
        (from - pace::STACK_TIME_ERROR..=to).contains(&each.created) && each.ended.is_none_or(|ended| ended > from)
    };
    history.iter().filter(is_own).collect()
}

/// The latest time at which the resource handler that began `operation` can begin its next one, or end the request.
fn followed_by(operation: &SetOperation) -> Time {
    operation.ended.map_or(Time::MAX, |ended| ended + pace::stack_set_gap(ended.since(operation.created)))
}

/// A request's one time may be its start, its end, or any moment between. So the selection starts at that time, and
/// extends backwards and forwards for as long as each operation follows the one before closely enough to come from the
/// same handler.
fn of_request(history: &[SetOperation], request: RequestTime) -> Vec<&SetOperation> {
    let (earlier, later): (Vec<_>, Vec<_>) =
        history.iter().partition(|operation| operation.created < request.at - SKEW);
    let mut own = Vec::new();
    let mut next = request.at;
    for operation in earlier.into_iter().rev() {
        // The handler stops at an operation that fails or is stopped, so such an operation is always a request's last.
        let ends_request = matches!(operation.status.as_str(), "FAILED" | "STOPPED");
        let is_foreign = ends_request && (request.has_succeeded || !own.is_empty());
        // A create request made the stack set, so every earlier operation belongs to it.
        if !request.is_create && (is_foreign || followed_by(operation) < next) {
            break;
        }
        next = operation.created;
        own.insert(0, operation);
    }
    let mut reach = own.last().map(|last| followed_by(last));
    for operation in later {
        let last_start = request.seen_end.or(reach).unwrap_or(request.at + pace::HANDLER_START);
        if operation.created > last_start.max(request.at + SKEW) {
            break;
        }
        reach = reach.max(Some(followed_by(operation)));
        own.push(operation);
    }
    own
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::testing::at;

    #[test]
    fn a_requests_operations_are_the_unbroken_run_around_its_one_time() {
        let operation = |id: &str, status: &str, created, ended| SetOperation {
            id: id.into(),
            status: status.into(),
            created: at(created),
            ended: Some(at(ended)),
            ..SetOperation::default()
        };
        // After 300 s the handler may pause for 49 s, and after 10 s for 9 s.
        let history = [
            operation("old", "SUCCEEDED", -900, -890),
            operation("gave-up", "FAILED", -20, -2),
            operation("a", "SUCCEEDED", 0, 300),
            operation("b", "SUCCEEDED", 348, 358),
            operation("next", "SUCCEEDED", 420, 430),
        ];
        for second in [0, 100, 320, 350, 360] {
            let link =
                Link::Request(RequestTime { at: at(second), seen_end: None, is_create: false, has_succeeded: true });
            let own: Vec<&str> = own_operations(&history, link).iter().map(|own| own.id.as_str()).collect();
            assert_eq!(own, ["a", "b"], "its time is {second}");
        }
    }
}
