//! The probe function of a large organization's hub, within Lambda's limits on file descriptors and memory.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use axum::http::Uri;
use axum::response::IntoResponse;
use deploywatch_engine::{Key, Wake};
use deploywatch_tests::bed::{SIMULATED, serve, web_server};

use crate::common::*;

const REGIONS: [&str; 3] = ["us-east-1", "eu-west-1", "ap-southeast-2"];
const MAX_DESCRIPTORS: usize = 1024;
const MAX_KILOBYTES: usize = 256 * 1024;

/// Lambda's runtime API. It hands out these batches of timer messages, and collects the responses.
fn runtime_api(batches: Vec<Vec<Wake>>, responses: Arc<Mutex<Vec<String>>>) -> String {
    let batches = Arc::new(Mutex::new(batches.into_iter()));
    serve(axum::Router::new().fallback(async move |uri: Uri, body: String| {
        if !uri.path().ends_with("/next") {
            responses.lock().unwrap().push(body);
            return ().into_response();
        }
        let Some(batch) = batches.lock().unwrap().next() else { return std::future::pending().await };
        let record = |wake: &Wake| json!({"messageId": "id", "body": json!(wake).to_string()});
        let headers = [("lambda-runtime-aws-request-id", "id"), ("lambda-runtime-deadline-ms", "99999999999999")];
        (headers, json!({"Records": batch.iter().map(record).collect::<Value>()}).to_string()).into_response()
    }))
}

/// DynamoDB and SQS. They accept every write, and hold only these places' heartbeats, all of which are due together.
/// Every account but the first has had its inventory.
fn table_and_queue(places: &[Place]) -> String {
    let heartbeat = |place: &Place| {
        let key = Key::heartbeat(place);
        json!({"pk": {"S": key.partition}, "sk": {"S": key.sort}, "lane": {"S": "heartbeat"}, "moment": {"N": "1"}})
    };
    let (heartbeats, was_read): (Value, _) = (places.iter().map(heartbeat).collect(), Arc::new(AtomicBool::new(false)));
    let inventories: Value = Kind::ALL.iter().map(|kind| (kind.to_string(), Value::Null)).collect();
    let pauses = json!({"Item": {
        "pk": {"S": "survey"}, "sk": {"S": "pauses"}, "version": {"N": "1"}, "format": {"N": "1"},
        "expires": {"N": "99999999999"}, "body": {"S": json!({"until": {}, "inventories": inventories}).to_string()},
    }});
    web_server(move |_, body| {
        if body.contains("\"Key\"") && body.contains("\"pauses\"") && !body.contains(&account(0)) {
            return (200, pauses.to_string().into());
        }
        let is_due = body.contains("BETWEEN") && body.contains("heartbeat") && !was_read.swap(true, Ordering::SeqCst);
        (200, if is_due { json!({"Items": heartbeats}) } else { json!({}) }.to_string().into())
    })
}

#[test]
fn probe_sweeps_200_accounts_in_3_regions_with_no_failed_listing() {
    let simulator = Simulator::start();
    let places: Vec<Place> =
        (0..200).flat_map(|number| REGIONS.map(|region| Place::new(&account(number), region).unwrap())).collect();
    for place in &places {
        for kind in [Kind::EcsService, Kind::Request] {
            simulator.begin(Deploy::at(place, kind, "app").lasting(3600));
        }
    }
    // One sweep, and then the heartbeats themselves, ten to a batch.
    let heartbeats = places.chunks(10).map(|batch| batch.iter().cloned().map(Wake::Discover).collect());
    let batches: Vec<Vec<Wake>> = [vec![Wake::Sweep]].into_iter().chain(heartbeats).collect();
    let (count, responses, own) = (batches.len(), Arc::default(), table_and_queue(&places));
    let variables = [
        ("AWS_LAMBDA_RUNTIME_API", &*runtime_api(batches, Arc::clone(&responses)).replace("http://", "")),
        ("AWS_LAMBDA_FUNCTION_NAME", "probe"),
        ("AWS_LAMBDA_FUNCTION_VERSION", "1"),
        ("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "256"),
        ("SERVICE", "deploywatch"),
        ("HOME_ACCOUNT", HOME),
        ("RETENTION_DAYS", "90"),
        ("TRACKED_KINDS", "all"),
        ("TRACKED_NAMES", "*"),
        ("ORGANIZATION_ID", "o-a1b2c3d4e5"),
        ("MEMBER_ROLE", "deploywatch-member"),
        ("TIMER_QUEUE", &format!("{own}/timers")),
    ];
    let mut shell = variables.iter().fold(Shell::at(&own), |shell, (name, value)| shell.with(name, value));
    // As on AWS, each service has an endpoint of its own.
    for service in SIMULATED {
        shell = shell.with(&format!("AWS_ENDPOINT_URL_{service}"), &simulator.on_another_port().url);
    }
    let (log, limits) =
        (crate::common::file(""), format!("ulimit -n {MAX_DESCRIPTORS} -d {MAX_KILOBYTES} && exec \"$0\""));
    let mut command = shell.command("bash", &["-c", &limits, built("probe").to_str().unwrap()]);
    let mut probe = command.stdout(std::fs::File::create(&log).unwrap()).spawn().unwrap();

    let (process, mut descriptors) = (format!("/proc/{}", probe.id()), 0);
    for answered in 1..=count {
        let is_answered = || {
            assert!(probe.try_wait().unwrap().is_none(), "{}", std::fs::read_to_string(&log).unwrap());
            descriptors = descriptors.max(std::fs::read_dir(format!("{process}/fd")).unwrap().count());
            let calls = simulator.state().calls.len();
            (responses.lock().unwrap().len() >= answered, calls)
        };
        await_while_calls_grow(is_answered);
    }
    let status = std::fs::read_to_string(format!("{process}/status")).unwrap();
    probe.kill().unwrap();
    probe.wait().unwrap();
    let peak: usize = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    println!("at most {descriptors} descriptors, and {} MB", peak / 1024);
    // The regions share their endpoints here. On AWS each has its own, with idle connections of its own.
    assert!(
        descriptors * REGIONS.len() < MAX_DESCRIPTORS && peak < MAX_KILOBYTES,
        "{descriptors} descriptors, {peak} kB"
    );

    let log = std::fs::read_to_string(log).unwrap();
    assert_eq!(log.lines().find(|line| line.contains("WARN") || line.contains("FailedListings")), None);
    assert!(responses.lock().unwrap().iter().all(|response| response == r#"{"batchItemFailures":[]}"#));
    let calls = &simulator.state().calls;
    let listed: Vec<&Place> =
        calls.iter().filter(|call| call.action == "ListServices").map(|call| &call.place).collect();
    // The first account's inventory lists its regions as often again.
    let expected = 2 * (places.len() + REGIONS.len());
    assert_eq!((listed.len(), BTreeSet::from_iter(listed)), (expected, places.iter().collect()));
}

/// Waits until `progress` gives `true`. It also gives a count of calls, and only a pause in those ends the patience.
fn await_while_calls_grow(mut progress: impl FnMut() -> (bool, usize)) {
    let (mut is_done, mut calls) = progress();
    while !is_done {
        (is_done, calls) = eventually("the probe", || Some(progress()).filter(|now| now.0 || now.1 > calls + 500));
    }
}
