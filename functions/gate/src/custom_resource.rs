//! The gate as a CloudFormation custom resource. Every error is sent as a response, because without one the stack waits
//! for an hour.

use std::time::Duration;

use deploywatch_aws::Accounts;
use deploywatch_callback::{Callback, Reply, Response};
use deploywatch_core::kinds::stack::{STACK, Stack};
use deploywatch_core::waiter::Question;
use deploywatch_core::{State, Time, parse_duration};
use deploywatch_engine::ApiProvider;
use lambda_runtime::Error;
use serde_json::Value;

use crate::gate::{self, Fields, Gate};

/// CloudFormation's default and longest `ServiceTimeout`.
const SERVICE_TIMEOUT: Duration = Duration::from_secs(3600);
/// How long before `ServiceTimeout` the wait ends. If the looks have stopped, only the sweep sends the answer, and it
/// runs once a minute.
const MARGIN: Duration = Duration::from_secs(150);

pub async fn handle(gate: &Gate, event: &Fields) -> Result<(), Error> {
    let text = |key: &str| event.get(key).and_then(Value::as_str).map(str::to_owned);
    let reply = Reply {
        url: text("ResponseURL").unwrap_or_default(),
        stack_id: text("StackId").unwrap_or_default(),
        request_id: text("RequestId").unwrap_or_default(),
        logical_id: text("LogicalResourceId").unwrap_or_default(),
        physical_id: text("PhysicalResourceId").unwrap_or_else(|| "deploywatch-gate".into()),
    };
    gate.callbacks.origins.check(&reply.url)?;
    let response = match text("RequestType").as_deref() {
        Some("Delete") => Some(passed("there is nothing to delete")),
        _ => begin(gate, event, &reply).await.unwrap_or_else(|error| Some(Response::failure(&error.to_string()))),
    };
    match response {
        Some(response) => Ok(reply.send(&gate.callbacks.origins, &response).await?),
        None => Ok(()),
    }
}

fn passed(reason: &str) -> Response {
    Response { success: true, reason: reason.into(), data: Vec::new() }
}

/// Registers the wait, or gives the response if there is nothing to wait for.
async fn begin(gate: &Gate, event: &Fields, reply: &Reply) -> Result<Option<Response>, Error> {
    let stack = enclosing(gate, &reply.stack_id).await?;
    // A rollback sends the old properties as an update. It must succeed, or the stack would be stuck in
    // `UPDATE_ROLLBACK_FAILED`.
    if STACK.read(&stack.status).state == State::RollingBack {
        return Ok(Some(passed("the stack is rolling back")));
    }
    let mut fields = event.get("ResourceProperties").and_then(Value::as_object).cloned().unwrap_or_default();
    let timeout = gate::remove_field(&mut fields, "ServiceTimeout").map(|timeout| timeout.to_string().replace('"', ""));
    let timeout =
        timeout.map(|timeout| parse_duration(&timeout)).transpose()?.unwrap_or(SERVICE_TIMEOUT).min(SERVICE_TIMEOUT);
    // The value of `Triggers` is ignored. Users change it to make CloudFormation send an update, and so wait again.
    for key in ["ServiceToken", "Triggers"] {
        gate::remove_field(&mut fields, key);
    }
    let mut question = Question::default().with(&fields)?;
    if !question.has_selector() {
        question.since = Some(stack.began().to_string());
    }
    let mut ask = gate.ask(&question)?;
    ask.deadline = Some(ask.deadline.unwrap_or(Time::MAX).min(gate.now() + (timeout - MARGIN.min(timeout / 2))));
    let registration = Gate::registration(ask, &format!("{} {}", reply.stack_id, reply.request_id));
    gate.register(&registration, &Callback::CustomResource(reply.clone())).await.map(|()| None)
}

async fn enclosing(gate: &Gate, id: &str) -> Result<Stack, Error> {
    let apis = Accounts::new(&gate.callbacks.session, &gate.home.account, None).apis(&gate.home);
    let stack = deploywatch_engine::persist(Duration::from_secs(20), || apis.stack().describe(id)).await?;
    stack.ok_or_else(|| "the stack is not in the service's own account and region".into())
}
