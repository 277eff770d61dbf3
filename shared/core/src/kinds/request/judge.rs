//! Judges Cloud Control requests. A request token names exactly one operation.
//!
//! - A delete that fails with `NotFound` has succeeded, because the resource is gone. A token that AWS does not know
//!   proves nothing about the resource.
//! - Nothing rolls back, so a failed create warns that its resource may remain.
//! - A request on an `AWS::CloudFormation::StackSet` is also judged by the stack set operations that it began. AWS
//!   links them to the request by time alone, so another request's failed instances count too if that request ended
//!   just before this one began. If the stack set cannot be found, there is no verdict.

use serde::{Deserialize, Serialize};

use super::statuses::REQUEST;
use crate::kinds::Hook;
use crate::kinds::stack_set::SetOperation;
use crate::model::{Cause, Operation, SKEW, State, Time, Verb, Warning, pace};

/// The answer of `GetResourceRequestStatus`. `ResourceModel` is left out, because it can hold secrets.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// `RequestToken`.
    pub token: String,
    /// `TypeName`.
    pub type_name: Option<String>,
    /// `Identifier`: the resource's primary identifier.
    pub identifier: Option<String>,
    /// `Operation`: `CREATE`, `UPDATE` or `DELETE`.
    pub operation: String,
    /// `OperationStatus`.
    pub status: String,
    /// `ErrorCode`.
    pub code: Option<String>,
    /// `StatusMessage`.
    pub message: Option<String>,
    /// `EventTime`. AWS documents it as the request's start, but recorded answers show it changing.
    pub event_time: Option<Time>,
    /// `RetryAfter`: when AWS suggests asking again.
    pub retry_after: Option<Time>,
    /// `HooksProgressEvent`.
    pub hooks: Vec<Hook>,
}

/// What the looks at a request remember.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memo {
    began: Option<Time>,
    seen_running: bool,
    seen_ended: Option<Time>,
}

/// The request as an operation, judged by its own status.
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
        operation.end = moved.or(memo.seen_ended).into();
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
        details.warn(Warning::AlreadyGone);
    }
    for hook in request.hooks.iter().filter(|hook| hook.failed()) {
        if operation.state == State::Failed && !hook.only_warns {
            details.causes.push(Cause::new(place, Some(&hook.status), &hook.describe()));
        } else {
            details.warn(Warning::HookOnlyWarns(hook.describe()));
        }
    }
    if operation.state == State::Failed {
        details.causes.push(Cause::new(place, code, request.message.as_deref().unwrap_or("AWS gave no reason")));
    }
    // Cloud Control does not roll back, so a failed create can leave its resource behind. With `AlreadyExists`, the
    // identifier names a resource that this request did not make.
    let abandoned = operation.verb == Verb::Create && matches!(operation.state, State::Failed | State::Cancelled);
    if let Some(identifier) = request.identifier.as_ref().filter(|_| abandoned && code != Some("AlreadyExists")) {
        details.warn(Warning::ResourceMayRemain(identifier.clone()));
    }
    operation.summary = format!("{} {}", request.type_name.as_deref().unwrap_or("resource"), operation.headline());
    operation
}

/// The stack set that a finished request deployed to. The stack set's resource handler reports success without checking
/// the instances, so we must.
pub(crate) fn stack_set_of<'a>(request: &'a Request, operation: &Operation) -> Option<&'a str> {
    let deployed = operation.state.is_final()
        && operation.verb != Verb::Delete
        && request.code.as_deref() != Some("AlreadyExists")
        && request.type_name.as_deref() == Some("AWS::CloudFormation::StackSet");
    request.identifier.as_deref().filter(|_| deployed)
}

/// The latest time at which the resource handler that began `operation` can begin its next one, or end the request.
fn followed_by(operation: &SetOperation) -> Time {
    operation.ended.map_or(Time::MAX, |ended| ended + pace::stack_set_gap(ended.since(operation.created)))
}

/// Selects the stack set operations that the request began, from `history`, which is oldest first.
///
/// AWS does not link them to the request, and `EventTime` may be the request's start, its end, or any moment between.
/// So the selection starts at that time, and extends backwards and forwards for as long as each operation follows the
/// one before closely enough to come from the same handler.
pub fn own_operations<'a>(history: &'a [SetOperation], request: &Operation, memo: &Memo) -> Vec<&'a SetOperation> {
    let (earlier, later): (Vec<_>, Vec<_>) =
        history.iter().partition(|operation| operation.created < request.began - SKEW);
    let mut own = Vec::new();
    let mut next = request.began;
    for operation in earlier.into_iter().rev() {
        // The handler stops at an operation that fails or is stopped, so such an operation is always a request's last.
        let ends_request = matches!(operation.status.as_str(), "FAILED" | "STOPPED");
        let is_foreign = ends_request && (request.state == State::Succeeded || !own.is_empty());
        // A create request made the stack set, so every earlier operation belongs to it.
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

/// Makes the request fail if the stack set operations that it began have failed instances.
pub(crate) fn apply_stack_set_operations(request: &mut Operation, operations: &[Operation]) {
    let ended = request.ended().unwrap_or(request.began);
    let Some(group) = crate::kinds::group::together(&operations.iter().collect::<Vec<_>>(), ended) else { return };
    // A handler that fails does not begin its remaining operations. Their instances are in no count, so a tolerance
    // must not excuse the failure.
    request.own_failure = group.own_failure || request.state != State::Succeeded;
    request.state = match (request.state, group.state) {
        (_, state) if !state.is_final() => State::InProgress,
        (State::Succeeded, state) | (State::Failed, state @ State::PartiallyFailed) => state,
        (state, _) => state,
    };
    if !group.state.is_final() {
        request.end = group.end;
    }
    request.summary = format!("{}: {}", request.headline(), group.summary);
    (request.failed_accounts, request.instances) = (group.failed_accounts, group.instances);
    let own = std::mem::replace(&mut request.details, group.details);
    request.details.causes.extend(own.causes);
    request.details.warnings.extend(own.warnings);
    (request.details.identifier, request.details.resource_type) = (own.identifier, own.resource_type);
}
