//! Cloud Control requests. A token names one operation.

use serde::{Deserialize, Serialize};

use super::statuses::REQUEST;
use crate::kinds::Hook;
use crate::kinds::stack_set::SetOperation;
use crate::{Cause, Operation, SKEW, State, Time, Verb, pace};

/// From `GetResourceRequestStatus`. The resource's model is left out: it can hold secrets.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub token: String,
    pub type_name: Option<String>,
    pub identifier: Option<String>,
    pub operation: String,
    pub status: String,
    pub code: Option<String>,
    pub message: Option<String>,
    /// Documented as the beginning, yet seen to move.
    pub event_time: Option<Time>,
    pub retry_after: Option<Time>,
    pub hooks: Vec<Hook>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memo {
    began: Option<Time>,
    seen_running: bool,
    seen_ended: Option<Time>,
}

pub fn judge(request: &Request, memo: &mut Memo, now: Time) -> Operation {
    let began = *memo.began.get_or_insert(request.event_time.unwrap_or(now));
    let mut operation = Operation::with_status("request".into(), began, &REQUEST, &request.status);
    operation.verb = match request.operation.as_str() {
        "CREATE" => Verb::Create,
        "DELETE" => Verb::Delete,
        _ => Verb::Update,
    };
    if operation.state.is_final() {
        memo.seen_ended.get_or_insert(now);
        let moved = request.event_time.filter(|time| *time > began || !memo.seen_running);
        operation.ended = moved.or(memo.seen_ended);
    } else {
        memo.seen_running = true;
    }
    let code = request.code.as_deref();
    let details = &mut operation.details;
    details.identifier.clone_from(&request.identifier);
    details.resource_type.clone_from(&request.type_name);
    let place = request.identifier.as_ref().or(request.type_name.as_ref()).unwrap_or(&request.token);

    if (operation.verb, operation.state, code) == (Verb::Delete, State::Failed, Some("NotFound")) {
        operation.state = State::Succeeded;
        details.warn("the resource was already gone");
    }
    for hook in request.hooks.iter().filter(|hook| hook.failed()) {
        if operation.state == State::Failed && !hook.only_warns {
            details.causes.push(Cause::new(place, Some(&hook.status), &hook.describe()));
        } else {
            details.warn(&hook.describe());
        }
    }
    if operation.state == State::Failed {
        details.causes.push(Cause::new(place, code, request.message.as_deref().unwrap_or("AWS gave no reason")));
    }
    // Nothing rolls back. With AlreadyExists, the identifier is somebody else's resource.
    let abandoned = operation.verb == Verb::Create && matches!(operation.state, State::Failed | State::Cancelled);
    if let Some(identifier) = request.identifier.as_ref().filter(|_| abandoned && code != Some("AlreadyExists")) {
        details.warn(&format!("the resource {identifier} may remain, since Cloud Control does not roll back"));
    }
    operation.summary = format!("{} {}", request.type_name.as_deref().unwrap_or("resource"), operation.headline());
    operation
}

/// The stack set that a finished request deployed to. Its handler reports success without a look at the instances.
pub fn stack_set_of<'a>(request: &'a Request, operation: &Operation) -> Option<&'a str> {
    let deployed = operation.state.is_final()
        && operation.verb != Verb::Delete
        && request.code.as_deref() != Some("AlreadyExists")
        && request.type_name.as_deref() == Some("AWS::CloudFormation::StackSet");
    request.identifier.as_deref().filter(|_| deployed)
}

/// The latest time at which the handler that began `operation` can begin its next, or end its request.
fn followed_by(operation: &SetOperation) -> Time {
    operation.ended.map_or(Time::MAX, |ended| ended + pace::stack_set_gap(ended.since(operation.created)))
}

/// Which of a stack set's operations, oldest first, the request began.
///
/// AWS links them in no way but by time, and the request's one time may be its beginning, its end, or any moment
/// between. So its operations are the unbroken run that reaches out from that time, both ways.
pub fn own_operations<'a>(history: &'a [SetOperation], request: &Operation, memo: &Memo) -> Vec<&'a SetOperation> {
    let (earlier, later): (Vec<_>, Vec<_>) =
        history.iter().partition(|operation| operation.created < request.began - SKEW);
    let mut own = Vec::new();
    let mut next = request.began;
    for operation in earlier.into_iter().rev() {
        // The handler gives up at an operation that fails or is stopped, so only a request's last can be one.
        let ends_request = matches!(operation.status.as_str(), "FAILED" | "STOPPED");
        let is_foreign = ends_request && (request.state == State::Succeeded || !own.is_empty());
        // A create made the set, so all that came before is its own.
        if request.verb != Verb::Create && (is_foreign || followed_by(operation) < next) {
            break;
        }
        next = operation.created;
        own.insert(0, operation);
    }
    let seen_end = memo.seen_ended.filter(|_| memo.seen_running);
    let mut reach = own.last().map(|last| followed_by(last));
    for operation in later {
        if operation.created
            > seen_end.or(reach).unwrap_or(request.began + pace::HANDLER_START).max(request.began + SKEW)
        {
            break;
        }
        reach = reach.max(Some(followed_by(operation)));
        own.push(operation);
    }
    own
}

/// Lets the stack set operations that a request began overrule it.
pub fn apply_stack_set_operations(request: &mut Operation, operations: &[Operation]) {
    let Some(group) = crate::group::together(&operations.iter().collect::<Vec<_>>()) else { return };
    // A handler that fails never begins the rest of its operations, so no count of instances says what is missing.
    request.own_failure = group.own_failure || request.state != State::Succeeded;
    request.state = match (request.state, group.state) {
        (_, state) if !state.is_final() => State::InProgress,
        (State::Succeeded, state) | (State::Failed, state @ State::PartiallyFailed) => state,
        (state, _) => state,
    };
    request.ended = request.ended.filter(|_| request.state.is_final());
    request.summary = format!("{}: {}", request.headline(), group.summary);
    (request.confirming, request.disagreement) = (group.confirming, group.disagreement);
    request.failed_accounts = group.failed_accounts;
    let own = std::mem::replace(&mut request.details, group.details);
    request.details.causes.extend(own.causes);
    request.details.warnings.extend(own.warnings);
    (request.details.identifier, request.details.resource_type) = (own.identifier, own.resource_type);
}
