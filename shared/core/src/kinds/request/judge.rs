//! Judges Cloud Control requests. A request token names exactly one operation.
//!
//! - A delete that fails with `NotFound` has succeeded, because the resource is gone. A token that AWS does not know
//!   proves nothing about the resource.
//! - Nothing rolls back, so a failed create warns that its resource may remain.
//! - The handlers of some types report a success without the result of the operations that they began. Those operations
//!   are the request's children.

use serde::{Deserialize, Serialize};

use super::statuses::REQUEST;
use crate::kinds::{ChildOf, Hook};
use crate::model::{Cause, ChangeRow, Child, Kind, Link, Operation, RequestTime, State, Time, Verb, Warning, Work};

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
    let change = |id: &str| ChangeRow::new(operation.verb.into(), id, request.type_name.as_deref());
    operation.details.changes.extend(request.identifier.as_deref().map(change));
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

/// The child of a finished request, if its type has one. A failed request needs none for its verdict, but the operations
/// of a stack set show in which accounts it failed.
pub(crate) fn child(request: &Request, operation: &Operation, memo: &Memo) -> Option<Child> {
    let (kind, id) = (Kind::of_cloudformation_type(request.type_name.as_deref()?)?, request.identifier.clone()?);
    let has_succeeded = operation.state == State::Succeeded;
    let has_deployed = operation.state.is_final()
        && operation.verb != Verb::Delete
        && request.code.as_deref() != Some("AlreadyExists");
    let is_needed = kind.rules().child_of >= if has_succeeded { ChildOf::Request } else { ChildOf::Stack };
    let time = RequestTime {
        at: operation.began,
        seen_end: memo.seen_ended.filter(|_| memo.seen_running),
        is_create: operation.verb == Verb::Create,
        has_succeeded,
    };
    (has_deployed && is_needed).then_some(Child { path: None, id, work: Work::Operations(kind, Link::Request(time)) })
}
