//! The gate as a plain Lambda invocation. It waits for a while, and if there is no answer yet it returns an id to
//! resume with.

use std::time::Duration;

use deploywatch_core::waiter::{Question, Registration};
use deploywatch_core::{Time, parse_duration};
use lambda_runtime::Error;
use serde_json::{Value, json};

use crate::gate::{self, Fields, Gate};

/// How long an invocation waits by default. The AWS SDKs give up on a call after a minute, and then repeat it.
const DEFAULT_WAIT: Duration = Duration::from_secs(50);
const MARGIN: Duration = Duration::from_secs(5);

pub async fn handle(gate: &Gate, mut fields: Fields, limit: Time) -> Result<Value, Error> {
    let patience = match gate::remove_field(&mut fields, "patience") {
        Some(Value::String(text)) => parse_duration(&text)?,
        Some(other) => parse_duration(&other.to_string())?,
        None => DEFAULT_WAIT,
    };
    let registration = match gate::remove_field(&mut fields, "waiter") {
        Some(id) => gate.resume(id.as_str().unwrap_or_default()).await?.0,
        None => {
            let ask = gate.ask(&Question::default().with(&fields)?)?;
            let registration = Registration { id: uuid::Uuid::new_v4().to_string(), ask };
            gate.engine.register(&registration, false).await?;
            registration
        }
    };
    let waiter = &registration.id;
    Ok(match gate.wait(&registration, patience.min((limit - MARGIN).since(gate.now()))).await {
        Some(mut answer) => {
            gate.callbacks.vault.restore_outputs(waiter, &mut answer.report).await?;
            let (success, exit) = (answer.exit.is_pass(), answer.exit.code());
            json!({"done": true, "success": success, "exit": exit, "waiter": waiter, "report": answer.report})
        }
        None => json!({"done": false, "success": false, "waiter": waiter}),
    })
}
