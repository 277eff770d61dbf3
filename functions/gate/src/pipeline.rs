//! The gate as a CodePipeline Lambda action. Each job waits briefly, and a continuation token passes the waiter to the
//! next job.

use std::time::Duration;

use aws_sdk_codepipeline::Client;
use aws_sdk_codepipeline::types::{ExecutionDetails, FailureDetails, FailureType};
use deploywatch_aws::failure::Called;
use deploywatch_core::track::Answer;
use deploywatch_core::{Exit, Question, Registration, Time, prose, text};
use lambda_runtime::Error;
use serde_json::Value;

use crate::gate::Gate;

const WAIT_PER_JOB: Duration = Duration::from_secs(10);
/// The longest wait. CodePipeline ends an action after 24 hours without giving a reason, so we time out first.
const LONGEST_WAIT: Duration = Duration::from_secs(23 * 3600);
const SUMMARY_LIMIT: usize = 2048;
const MESSAGE_LIMIT: usize = 5000;

enum Progress {
    Ended(Box<Answer>),
    Waiting { waiter: String, summary: String },
}

pub async fn handle(gate: &Gate, job: &Value) -> Result<(), Error> {
    let id = job.get("id").and_then(Value::as_str).ok_or("the job has no id")?;
    let client = Client::new(&gate.callbacks.session.config);
    let details =
        |summary: &str| ExecutionDetails::builder().summary(text::cut(&text::line(summary), SUMMARY_LIMIT)).build();
    let success = client.put_job_success_result().job_id(id);
    let success = match advance(gate, &client, id, job).await {
        Ok(Progress::Waiting { waiter, summary }) => {
            success.continuation_token(waiter).execution_details(details(&summary))
        }
        Ok(Progress::Ended(answer)) if answer.exit == Exit::Success => success
            .execution_details(details(&prose::sentence(&answer.report)))
            .output_variables("State", answer.report.state.as_str())
            .output_variables("Id", answer.report.id)
            .output_variables("Operation", answer.report.operation.to_string()),
        Ok(Progress::Ended(answer)) => return fail(&client, id, &prose::sentence(&answer.report)).await,
        Err(error) => return fail(&client, id, &text::line(&error.to_string())).await,
    };
    success.send().await.unless("codepipeline:PutJobSuccessResult", closed)?;
    Ok(())
}

/// Whether an error means that the job is closed: an earlier invocation answered it, or the execution was stopped.
fn closed(code: &str, _: &str) -> bool {
    code == "InvalidJobStateException"
}

async fn fail(client: &Client, id: &str, message: &str) -> Result<(), Error> {
    let details =
        FailureDetails::builder().r#type(FailureType::JobFailed).message(text::cut(message, MESSAGE_LIMIT)).build()?;
    let call = client.put_job_failure_result().job_id(id).failure_details(details);
    call.send().await.unless("codepipeline:PutJobFailureResult", closed)?;
    Ok(())
}

async fn advance(gate: &Gate, client: &Client, id: &str, job: &Value) -> Result<Progress, Error> {
    let (registration, summary) = match job.pointer("/data/continuationToken").and_then(Value::as_str) {
        Some(waiter) => gate.resume(waiter).await?,
        None => (begin(gate, client, id, job).await?, None),
    };
    Ok(match gate.wait(&registration, WAIT_PER_JOB).await {
        Some(answer) => Progress::Ended(Box::new(answer)),
        None => Progress::Waiting { waiter: registration.id, summary: summary.unwrap_or_else(|| "waiting".into()) },
    })
}

async fn begin(gate: &Gate, client: &Client, id: &str, job: &Value) -> Result<Registration, Error> {
    let parameters = job.pointer("/data/actionConfiguration/configuration/UserParameters").and_then(Value::as_str);
    let fields = serde_json::from_str(parameters.unwrap_or_default());
    let fields = fields.map_err(|error| format!("UserParameters must be a JSON object: {error}"))?;
    let mut question = Question::default().with(&fields)?;
    if !question.has_selector() {
        question.since = Some(stage_began(client, id).await?.to_string());
    }
    let mut ask = gate.ask(&question)?;
    ask.deadline = Some(ask.deadline.unwrap_or(Time::MAX).min(gate.now() + LONGEST_WAIT));
    let registration = Gate::registration(ask, id);
    gate.engine.register(&registration, false).await?;
    Ok(registration)
}

/// When this execution's stage began. An execution can queue behind another, whose deploy must not count.
async fn stage_began(client: &Client, job: &str) -> Result<Time, Error> {
    let details = client.get_job_details().job_id(job).send().await.read("codepipeline:GetJobDetails")?;
    let context = details.job_details.and_then(|job| job.data?.pipeline_context).ok_or("the job names no pipeline")?;
    let filter = aws_sdk_codepipeline::types::ActionExecutionFilter::builder()
        .set_pipeline_execution_id(context.pipeline_execution_id);
    let call = client.list_action_executions().set_pipeline_name(context.pipeline_name).filter(filter.build());
    let actions = call.into_paginator().items().send().try_collect().await.read("codepipeline:ListActionExecutions")?;
    let stage = context.stage.and_then(|stage| stage.name);
    let began =
        actions.iter().filter(|action| action.stage_name == stage).filter_map(|action| action.start_time.as_ref());
    began.map(deploywatch_aws::time).min().ok_or_else(|| {
        "CodePipeline does not say when this stage began, so give since or operation in UserParameters".into()
    })
}
