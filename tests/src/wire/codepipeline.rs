//! CodePipeline's job API. The results are read from the log of calls.

use std::time::Duration;

use serde_json::json;

use super::Simulator;
use super::protocol::{Call, Refusal, Served, epoch};

pub fn serve(simulator: &Simulator, call: &Call) -> Served {
    // Each job has an execution of its own, with the job's id.
    let job = call.input["jobId"].as_str().or(call.input["filter"]["pipelineExecutionId"].as_str()).unwrap_or_default();
    let began = *simulator.state().jobs.get(job).ok_or_else(|| Refusal::new("JobNotFoundException", "no such job"))?;
    let longer = |pointer: &str, most: usize| {
        call.input.pointer(pointer).and_then(|text| text.as_str()).is_some_and(|t| t.len() > most)
    };
    let invalid = longer("/continuationToken", 2048)
        || longer("/executionDetails/summary", 2048)
        || longer("/failureDetails/message", 5000)
        || (call.input.get("continuationToken").is_some() && call.input.get("outputVariables").is_some());
    match call.action.as_str() {
        _ if invalid => Err(Refusal::new("ValidationException", "a limit is exceeded")),
        "GetJobDetails" => Ok(json!({"jobDetails": {"id": job, "data": {"pipelineContext": {
            "pipelineName": "release", "pipelineExecutionId": job, "stage": {"name": "Deploy"}}}}})),
        "ListActionExecutions" => Ok(json!({"actionExecutionDetails": [
            {"stageName": "Deploy", "startTime": epoch(began)},
            {"stageName": "Source", "startTime": epoch(began - Duration::from_secs(86_400))},
        ]})),
        "PutJobSuccessResult" | "PutJobFailureResult" => Ok(json!({})),
        _ => Err(Refusal::unknown(call)),
    }
}
