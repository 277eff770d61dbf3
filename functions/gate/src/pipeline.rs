//! The gate as a CodePipeline Lambda action. Each job waits briefly, and a continuation token passes the waiter to the
//! next job.
//!
//! Any client of the service may invoke the gate, and the gate's role may answer any job. So only the job's id is taken
//! from the payload, and everything else from CodePipeline.

use std::time::Duration;

use aws_sdk_codepipeline::Client;
use aws_sdk_codepipeline::types::{
    ActionExecutionFilter, ActionExecutionStatus, ExecutionDetails, FailureDetails, FailureType, JobData,
};
use deploywatch_aws::Connection;
use deploywatch_aws::failure::Called;
use deploywatch_core::waiter::{Answer, Question, Registration};
use deploywatch_core::{Time, prose, text};
use deploywatch_engine::{persist, persist_service};
use lambda_runtime::Error;
use serde_json::Value;

use crate::attempts::{Attempt, Selection};
use crate::gate::Gate;

const WAIT_PER_JOB: Duration = Duration::from_secs(10);
/// The longest wait. CodePipeline ends an action after 24 hours without giving a reason, so we time out first.
const LONGEST_WAIT: Duration = Duration::from_secs(23 * 3600);
/// How long each step retries a temporary error of the table or of CodePipeline. All the steps of one job together stay
/// within the function's 15 minutes.
const RETRY_FOR: Duration = Duration::from_secs(120);
const SUMMARY_LIMIT: usize = 2048;
const MESSAGE_LIMIT: usize = 5000;

enum Progress {
    Ended(Box<Answer>),
    Waiting { waiter: String, summary: String },
}

pub async fn handle(gate: &Gate, job: &Value) -> Result<(), Error> {
    let id = job.get("id").and_then(Value::as_str).ok_or("the job has no id")?;
    let client = Client::new(&gate.callbacks.session.config);
    let job = &own_job(gate, &client, id).await?;
    let details =
        |summary: &str| ExecutionDetails::builder().summary(text::cut(&text::line(summary), SUMMARY_LIMIT)).build();
    let success = client.put_job_success_result().job_id(id);
    let success = match advance(gate, &client, job).await {
        Ok(Progress::Waiting { waiter, summary }) => {
            success.continuation_token(waiter).execution_details(details(&summary))
        }
        Ok(Progress::Ended(answer)) if answer.exit.is_pass() => success
            .execution_details(details(&prose::sentence(&answer.report)))
            .output_variables("State", answer.report.state.as_str())
            .output_variables("Id", answer.report.id)
            .output_variables("Operation", answer.report.operation.to_string()),
        Ok(Progress::Ended(answer)) => return fail(&client, id, &prose::sentence(&answer.report)).await,
        Err(error) => return fail(&client, id, &text::line(&error.to_string())).await,
    };
    persist(RETRY_FOR, || async { success.clone().send().await.unless("codepipeline:PutJobSuccessResult", closed) })
        .await?;
    Ok(())
}

fn setting<'a>(job: &'a JobData, key: &str) -> Option<&'a str> {
    job.action_configuration()?.configuration()?.get(key).map(String::as_str)
}

/// Reads a job from CodePipeline. The job of another action is refused, and is neither passed nor failed.
async fn own_job(gate: &Gate, client: &Client, id: &str) -> Result<JobData, Error> {
    let read = || async { client.get_job_details().job_id(id).send().await.read("codepipeline:GetJobDetails") };
    let job = persist(RETRY_FOR, read).await?.job_details.and_then(|details| details.data);
    // The setting is a function's name or ARN, and either may end in a version or an alias.
    let is_gate = |function: &str| {
        function.rsplit(":function:").next().and_then(|name| name.split(':').next()) == Some(&gate.function)
    };
    job.filter(|job| setting(job, "FunctionName").is_some_and(is_gate))
        .ok_or_else(|| "the job belongs to an action that does not call this function".into())
}

/// Whether an error means that the job is closed: an earlier invocation answered it, or the execution was stopped.
fn closed(code: &str, _: &str) -> bool {
    code == "InvalidJobStateException"
}

async fn fail(client: &Client, id: &str, message: &str) -> Result<(), Error> {
    let details =
        FailureDetails::builder().r#type(FailureType::JobFailed).message(text::cut(message, MESSAGE_LIMIT)).build()?;
    let call = client.put_job_failure_result().job_id(id).failure_details(details);
    persist(RETRY_FOR, || async { call.clone().send().await.unless("codepipeline:PutJobFailureResult", closed) })
        .await?;
    Ok(())
}

async fn advance(gate: &Gate, client: &Client, job: &JobData) -> Result<Progress, Error> {
    let (registration, summary) = match job.continuation_token().filter(|token| !token.is_empty()) {
        Some(waiter) => persist_service(RETRY_FOR, || gate.resume(waiter)).await?,
        None => (begin(gate, client, job).await?, None),
    };
    Ok(match gate.wait(&registration, WAIT_PER_JOB).await {
        Some(answer) => Progress::Ended(Box::new(answer)),
        None => Progress::Waiting { waiter: registration.id, summary: summary.unwrap_or_else(|| "waiting".into()) },
    })
}

async fn begin(gate: &Gate, client: &Client, job: &JobData) -> Result<Registration, Error> {
    let fields = serde_json::from_str(setting(job, "UserParameters").unwrap_or_default());
    let fields = fields.map_err(|error| format!("UserParameters must be a JSON object: {error}"))?;
    let question = Question::default().with(&fields)?;
    let mut ask = if question.has_selector() {
        gate.ask(&question)?
    } else {
        let selection = stage_selection(client, job).await?;
        selection.apply(gate.ask(&Question { since: Some(selection.since().to_string()), ..question })?, gate.now())
    };
    ask.deadline = Some(ask.deadline.unwrap_or(Time::MAX).min(gate.now() + LONGEST_WAIT));
    // The id is random. If it were derived from the job's id, a client could register another question under it first.
    let registration = Connection::registration(ask);
    persist_service(RETRY_FOR, || gate.engine.register(&registration, false)).await?;
    Ok(registration)
}

/// What this execution's stage deployed. An execution can queue behind another, whose deploy must not count.
async fn stage_selection(client: &Client, job: &JobData) -> Result<Selection, Error> {
    let context = job.pipeline_context().ok_or("the job names no pipeline")?;
    let filter = ActionExecutionFilter::builder().set_pipeline_execution_id(context.pipeline_execution_id.clone());
    let call = client.list_action_executions().set_pipeline_name(context.pipeline_name.clone()).filter(filter.build());
    let list = || async {
        call.clone().into_paginator().items().send().try_collect().await.read("codepipeline:ListActionExecutions")
    };
    let stage = context.stage().and_then(|stage| stage.name());
    let attempts: Vec<Attempt> = (persist(RETRY_FOR, list).await?.into_iter())
        .filter(|execution| execution.stage_name() == stage)
        .filter_map(|execution| {
            Some(Attempt {
                began: deploywatch_aws::time(execution.start_time()?),
                is_running: execution.status == Some(ActionExecutionStatus::InProgress),
                action: execution.action_name.unwrap_or_default(),
            })
        })
        .collect();
    Selection::of(&attempts, context.action().and_then(|action| action.name()).unwrap_or_default()).ok_or_else(|| {
        "CodePipeline does not say when this stage began, so give since or operation in UserParameters".into()
    })
}
