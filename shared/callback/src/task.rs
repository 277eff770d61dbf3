//! Step Functions' task tokens.

use deploywatch_aws::Session;
use deploywatch_aws::failure::{Called, plumbing};
use deploywatch_core::Exit;
use deploywatch_core::waiter::Answer;
use deploywatch_engine::Error;

/// Step Functions allows a cause 32,768 characters.
const CAUSE_LIMIT: usize = 32_000;

/// What a task is told. Either way it gets the report, as JSON.
pub enum Outcome {
    Success { output: String },
    Failure { error: &'static str, cause: String },
}

impl Outcome {
    pub fn of(answer: &Answer) -> Self {
        let error = match answer.exit {
            Exit::Success => return Self::Success { output: answer.report.to_json() },
            Exit::Failed => "Deploywatch.Failed",
            Exit::PartiallyFailed => "Deploywatch.PartiallyFailed",
            Exit::Cancelled => "Deploywatch.Cancelled",
            Exit::NotFound => "Deploywatch.NotFound",
            Exit::Unsettled => "Deploywatch.Unsettled",
            Exit::CannotObserve => "Deploywatch.CannotObserve",
            Exit::Drifted => "Deploywatch.Drifted",
        };
        Self::Failure { error, cause: answer.report.clone().fitted(CAUSE_LIMIT).to_json() }
    }
}

pub async fn send(session: &Session, token: &str, outcome: Outcome) -> Result<(), Error> {
    let client = aws_sdk_sfn::Client::new(&session.config);
    // These errors mean that the task is already closed, by an earlier delivery, a timeout or an abort. There is
    // nothing left to do.
    let closed = |code: &str, _: &str| matches!(code, "TaskTimedOut" | "TaskDoesNotExist" | "InvalidToken");
    let sent = match outcome {
        Outcome::Success { output } => {
            let call = client.send_task_success().task_token(token).output(output);
            call.send().await.unless("states:SendTaskSuccess", closed).map(drop)
        }
        Outcome::Failure { error, cause } => {
            let call = client.send_task_failure().task_token(token).error(error).cause(cause);
            call.send().await.unless("states:SendTaskFailure", closed).map(drop)
        }
    };
    sent.map_err(|mut error| {
        // A validation error quotes the value that it refuses, which may be the task token. So only the message's first
        // clause is kept, which is AWS's code if there is one.
        error.message = error.message.split(':').next().unwrap_or_default().into();
        plumbing(&error)
    })
}
