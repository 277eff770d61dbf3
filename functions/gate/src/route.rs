//! Tells from the shape of an invocation's payload which service sent it.

use deploywatch_core::Time;
use lambda_runtime::Error;
use serde_json::Value;

use crate::gate::{self, Gate};
use crate::{custom_resource, invoke, pipeline, task};

/// Handles one invocation. `limit` is when Lambda will end it.
pub async fn handle(gate: &Gate, event: Value, limit: Time) -> Result<Value, Error> {
    let Value::Object(mut fields) = event else { return Err("the payload must be a JSON object".into()) };
    if let Some(job) = fields.get("CodePipeline.job") {
        pipeline::handle(gate, job).await.map(|()| Value::Null)
    } else if fields.contains_key("ResponseURL") {
        custom_resource::handle(gate, &fields).await.map(|()| Value::Null)
    } else if let Some(token) = gate::remove_field(&mut fields, "task_token") {
        task::handle(gate, &token, &fields).await
    } else {
        invoke::handle(gate, fields, limit).await
    }
}
