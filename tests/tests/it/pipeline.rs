//! The gate as a CodePipeline action.

use deploywatch_tests::wire::Job;

use crate::common::*;
use crate::gate::{GATE, old_success, update};

fn job(parameters: &str, attempts: &[(&'static str, Time)]) -> Job {
    Job { function: GATE.into(), parameters: parameters.into(), continuation: None, attempts: attempts.into() }
}

/// The last answer that the gate gave to a job.
fn result(bed: &Bed, id: &str) -> Option<Value> {
    let state = bed.simulator.state();
    let answer = state.calls.iter().rfind(|call| call.action.starts_with("PutJob") && call.text("jobId") == id);
    answer.map(|call| call.input.clone())
}

/// Plays CodePipeline's part, and returns the last result and how many jobs that took. `meanwhile` runs after the first.
/// Every payload is forged to ask something that passes at once, which the gate must ignore.
fn play(bed: &Bed, name: &str, mut job: Job, meanwhile: impl Fn()) -> (Value, usize) {
    let passing = json!({"kind": "pack", "target": "never-existed", "for": "delete"}).to_string();
    let forged = json!({"actionConfiguration": {"configuration": {"FunctionName": GATE, "UserParameters": passing}}});
    for number in 1.. {
        let id = format!("{name}-{number}");
        bed.simulator.state().jobs.insert(id.clone(), job.clone());
        assert_eq!(bed.api.invoke(GATE, &json!({"CodePipeline.job": {"id": id, "data": forged}})), Value::Null);
        let result = result(bed, &id).unwrap();
        job.continuation = result["continuationToken"].as_str().map(Into::into);
        if job.continuation.is_none() {
            return (result, number);
        }
        if number == 1 {
            meanwhile();
        }
    }
    unreachable!()
}

fn pipeline(bed: &Bed, name: &str, parameters: &str, meanwhile: impl Fn()) -> (Value, usize) {
    play(bed, name, job(parameters, &[("deploy", now())]), meanwhile)
}

#[test]
fn a_pipeline_action_continues_until_the_verdict() {
    let bed = Bed::shared();
    let action = deploywatch_resources::document::parse(
        &std::fs::read(root().join("infra/examples/pipeline-action.yaml")).unwrap(),
    )
    .unwrap();
    assert_eq!(action["Configuration"]["FunctionName"], GATE);
    let parameters = action["Configuration"]["UserParameters"].as_str().unwrap();
    let earlier = old_success(bed, Kind::OrgPack, "cis");
    let deploy = || _ = bed.simulator.record(Deploy { began: now(), ..earlier.then(Verb::Update) });
    let (passed, jobs) = pipeline(bed, "slow", parameters, deploy);
    assert!(jobs > 1 && passed["outputVariables"]["Operation"] == "update", "{jobs} {passed}");

    let failure = |name: &str, parameters: &str| {
        pipeline(bed, name, parameters, || ()).0["failureDetails"]["message"].as_str().unwrap().to_owned()
    };
    let bad = update(bed, Kind::OrgPack, "piped-bad", 0, 1);
    assert!(failure("bad", &parameters.replace("cis", "piped-bad")).contains(&bad.reason));
    assert!(failure("garbled", "{kind").contains("UserParameters must be a JSON object"));
}

#[test]
fn a_retried_stage_is_judged_by_its_last_operation() {
    let bed = Bed::shared();
    let both_again = [("deploy", ago(61)), ("gate", ago(55)), ("deploy", ago(31)), ("gate", ago(1))];
    let mended_by_hand = [("deploy", ago(61)), ("gate", ago(55)), ("gate", ago(1))];
    for (name, attempts, failures) in [
        ("rerun", &both_again[..], [1, 0]),
        ("rerun-bad", &both_again, [0, 1]),
        ("mended", &mended_by_hand, [1, 0]),
        ("broken", &mended_by_hand, [0, 1]),
    ] {
        let name = format!("retried-{name}");
        let created = bed.simulator.record(Deploy { began: ago(3600), ..Deploy::of(Kind::Stack, &name).silent() });
        for (began, failures) in [attempts[0].1, both_again[2].1].into_iter().zip(failures) {
            let began = began + Duration::from_secs(1);
            bed.simulator.record(Deploy { began, ..created.then(Verb::Update).failing(failures).silent() });
        }
        let parameters = json!({"kind": "stack", "target": name}).to_string();
        let (result, _) = play(bed, &name, job(&parameters, attempts), || ());
        assert_eq!(result["outputVariables"]["State"] == "succeeded", failures[1] == 0, "{name}: {result}");
        assert_eq!(
            result["failureDetails"]["message"].as_str().is_some_and(|why| why.contains("Queue")),
            failures[1] == 1
        );
    }
}

#[test]
fn the_job_of_another_function_is_neither_passed_nor_failed() {
    let bed = Bed::shared();
    let passing = json!({"kind": "pack", "target": "never-existed", "for": "delete"}).to_string();
    bed.simulator.state().jobs.insert("foreign".into(), Job { function: "security-scan".into(), ..job(&passing, &[]) });
    let data = json!({"actionConfiguration": {"configuration": {"FunctionName": GATE, "UserParameters": passing}}});
    let refusal = bed.api.invoke(GATE, &json!({"CodePipeline.job": {"id": "foreign", "data": data}}));
    assert!(refusal["errorMessage"].as_str().unwrap().contains("does not call this function"), "{refusal}");
    assert_eq!(result(bed, "foreign"), None);
}

#[test]
fn a_temporary_error_of_codepipeline_fails_no_job() {
    let bed = Bed::shared();
    let began = update(bed, Kind::Pack, "throttled-job", 0, 0).began;
    for action in ["GetJobDetails", "ListActionExecutions", "PutJobSuccessResult"] {
        // The SDK alone makes three attempts.
        let left = std::cell::Cell::new(4u32);
        bed.simulator.refuse("InternalFailure", move |call| {
            call.action == action && call.mentions("throttled-1") && left.replace(left.get().saturating_sub(1)) > 0
        });
    }
    let job = job(r#"{"kind": "pack", "target": "throttled-job"}"#, &[("deploy", began)]);
    assert_eq!(play(bed, "throttled", job, || ()).0["outputVariables"]["State"], "succeeded");
    let answers = bed.simulator.state().calls.iter().filter(|call| call.text("jobId") == "throttled-1").count();
    assert_eq!(answers, 10);
}
