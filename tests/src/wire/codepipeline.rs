//! CodePipeline's job API. The results are read from the log of calls.

use deploywatch_core::Time;
use serde_json::{Value, json};

use super::Simulator;
use super::protocol::{Call, Refusal, Served, epoch};

/// One job of an action named `gate`, in a stage named `Deploy`.
#[derive(Clone)]
pub struct Job {
    pub function: String,
    pub parameters: String,
    pub continuation: Option<String>,
    /// Each attempt of the stage's other actions, as the action's name and when the attempt began. All have ended.
    pub attempts: Vec<(&'static str, Time)>,
}

pub fn serve(simulator: &Simulator, call: &Call) -> Served {
    // Each job has an execution of its own, with the job's id.
    let job = call.input["jobId"].as_str().or(call.input["filter"]["pipelineExecutionId"].as_str()).unwrap_or_default();
    let found = simulator.state().jobs.get(job).cloned();
    let found = found.ok_or_else(|| Refusal::new("JobNotFoundException", "no such job"))?;
    let longer = |pointer: &str, most: usize| {
        call.input.pointer(pointer).and_then(|text| text.as_str()).is_some_and(|t| t.len() > most)
    };
    let invalid = longer("/continuationToken", 2048)
        || longer("/executionDetails/summary", 2048)
        || longer("/failureDetails/message", 5000)
        || (call.input.get("continuationToken").is_some() && call.input.get("outputVariables").is_some());
    match call.action.as_str() {
        _ if invalid => Err(Refusal::new("ValidationException", "a limit is exceeded")),
        "GetJobDetails" => Ok(json!({"jobDetails": {"id": job, "data": {
            "actionConfiguration": {"configuration": {"FunctionName": found.function, "UserParameters": found.parameters}},
            "continuationToken": found.continuation,
            "pipelineContext": {"pipelineName": "release", "pipelineExecutionId": job, "stage": {"name": "Deploy"}, "action": {"name": "gate"}},
        }}})),
        "ListActionExecutions" => {
            let own = found.attempts.iter().map(|(action, began)| ("Deploy", *action, *began));
            let all = own.chain([("Source", "checkout", Time::EPOCH)]).map(|(stage, action, began)| {
                json!({"stageName": stage, "actionName": action, "startTime": epoch(began), "status": "Succeeded"})
            });
            Ok(json!({"actionExecutionDetails": all.collect::<Value>()}))
        }
        "PutJobSuccessResult" | "PutJobFailureResult" => Ok(json!({})),
        _ => Err(Refusal::unknown(call)),
    }
}
