//! From process start to first answer, and peak memory, beside Python with boto3.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use deploywatch_core::{Kind, Resource};
use deploywatch_tests::bed::{Bed, SERVICE, Shell, tool, zips};
use deploywatch_tests::wire::now;
use deploywatch_tests::world::{Deploy, events};
use serde_json::{Value, json};

/// A Python program that makes one call to each service that it is given, which is no more than our program does.
const PYTHON: &str = "
import sys, boto3
calls = {'dynamodb': 'list_tables', 'sqs': 'list_queues', 'sts': 'get_caller_identity', 'config': 'describe_conformance_pack_status'}
for service in sys.argv[1:]:
    getattr(boto3.client(service), calls[service])()
print('done', file=sys.stderr, flush=True)
sys.stdin.read()";

/// The median time of five runs until `answered` returns, and the peak in megabytes then.
fn time<T>(command: impl Fn(usize) -> Command, answered: impl Fn(usize, &mut Child) -> T) -> (Duration, f64) {
    let run = |number: usize| {
        let (mut command, start) = (command(number), Instant::now());
        let mut child = command.stdin(std::process::Stdio::piped()).spawn().unwrap();
        let _held = answered(number, &mut child);
        let (took, status) =
            (start.elapsed(), std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap());
        child.kill().and_then(|()| child.wait()).unwrap();
        (
            took,
            status
                .lines()
                .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<f64>().ok())
                .unwrap()
                / 1024.0,
        )
    };
    let mut runs: Vec<_> = (0..5).map(run).collect();
    runs.sort_by_key(|(took, _)| *took);
    runs[2]
}

fn first_line(_: usize, child: &mut Child) {
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
}

/// Plays Lambda's runtime API for one event. The function lives for as long as the connection that this returns.
fn invoke(listener: &TcpListener, event: &Value) -> TcpStream {
    let body = event.to_string();
    let deadline = (now() + Duration::from_secs(60)).millis();
    loop {
        let (mut stream, _) = listener.accept().unwrap();
        let head: Vec<String> =
            BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        if let Some(request) = head.first().filter(|request| request.starts_with("POST")) {
            assert!(request.contains("/response"), "{request}");
            return stream;
        }
        let headers = format!("lambda-runtime-aws-request-id: 1\r\nlambda-runtime-deadline-ms: {deadline}");
        let length = body.len();
        _ = write!(
            stream,
            "HTTP/1.1 200 OK\r\n{headers}\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}"
        );
    }
}

fn event(function: &str, number: usize) -> Value {
    let queued = |body: String| json!({"Records": [{"messageId": "1", "body": body}]});
    let deploy = Deploy { began: now(), ..Deploy::of(Kind::Pack, &format!("start-{function}-{number}")) };
    let Resource { name, .. } = &deploy.resource;
    match function {
        "ingest" => queued(events(&deploy)[0].1.to_string()),
        // Each of these takes a read or two of the table. A sweep would take 24, and so measure the emulator.
        "probe" => queued(json!({"look": {"resource": deploy.resource, "sequence": 1, "due": now()}}).to_string()),
        "notify" => {
            let keys = json!({"pk": {"S": deploy.resource.to_string()}, "sk": {"S": "signal#1"}});
            json!({"Records": [{"dynamodb": {"Keys": keys, "NewImage": {"fresh": {"BOOL": true}}}}]})
        }
        _ => json!({"kind": "pack", "target": name, "latest": true, "grace": "0s", "patience": "0s"}),
    }
}

pub fn measure(bed: &Bed, cli: &str) {
    println!("| Program | Zip | Start to answer | Python | Peak memory | Python |\n|---|---|---|---|---|---|");
    let print = |name: &str, zip: String, (took, peak): (Duration, f64), services: &[&str]| {
        let python =
            time(|_| bed.shell.command(tool("boto", "python"), &[&["-c", PYTHON], services].concat()), first_line);
        println!("| {name} | {zip} | {took:.0?} | {:.0?} | {peak:.0} MB | {:.0} MB |", python.0, python.1);
    };
    bed.simulator.begin(Deploy::of(Kind::Pack, "start").lasting(86_400).silent());
    print(
        "CLI",
        String::new(),
        time(|_| bed.shell.command(cli, &["wait", "pack", "start"]), first_line),
        &["sts", "config"],
    );
    for (function, services) in [
        ("ingest", &["dynamodb", "sqs"][..]),
        ("probe", &["dynamodb"]),
        ("notify", &["dynamodb"]),
        ("gate", &["dynamodb", "sqs"]),
    ] {
        let (zip, folder) = (zips().join(function).join("bootstrap.zip"), tempfile::tempdir().unwrap());
        let unpack = r#"python3 -m zipfile -e "$0" "$1" && chmod +x "$1/bootstrap""#;
        Shell::default().run("sh", &["-c", unpack, zip.to_str().unwrap(), folder.path().to_str().unwrap()]).ok();
        let settings =
            bed.shell.aws(&format!("lambda get-function-configuration --function-name {SERVICE}-{function}")).json(0);
        let variables = settings["Environment"]["Variables"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str().unwrap()));
        let lambda = [
            ("AWS_LAMBDA_FUNCTION_NAME", function),
            ("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "256"),
            ("AWS_LAMBDA_FUNCTION_VERSION", "1"),
        ];
        let shell = variables.chain(lambda).fold(bed.shell.clone(), |shell, (name, value)| shell.with(name, value));
        let listeners = [(); 5].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let command = |number: usize| {
            shell
                .with("AWS_LAMBDA_RUNTIME_API", &listeners[number].local_addr().unwrap().to_string())
                .command(folder.path().join("bootstrap"), &[])
        };
        let size = format!("{:.1} MB", zip.metadata().unwrap().len() as f64 / 1e6);
        print(
            function,
            size,
            time(command, |number, _| invoke(&listeners[number], &event(function, number))),
            services,
        );
    }
}
