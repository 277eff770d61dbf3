//! The gate as a Step Functions task, through `lambda:invoke.waitForTaskToken`. An error here fails the task.

use deploywatch_callback::Callback;
use deploywatch_core::waiter::Question;
use lambda_runtime::Error;
use serde_json::{Value, json};

use crate::gate::{Fields, Gate};

const LONGEST_TOKEN: usize = 2048;

pub async fn handle(gate: &Gate, token: &Value, fields: &Fields) -> Result<Value, Error> {
    let token = token
        .as_str()
        .filter(|token| (1..=LONGEST_TOKEN).contains(&token.len()))
        .ok_or("task_token must be a Step Functions task token, which is text of 1 to 2,048 characters")?;
    let registration = Gate::registration(gate.ask(&Question::default().with(fields)?)?, token);
    gate.register(&registration, &Callback::Task { token: token.into() }).await?;
    Ok(json!({"waiter": registration.id}))
}
