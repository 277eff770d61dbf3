//! The test bed: ministack with IAM enforced, running the real template and the real binaries, beside the simulator.

mod api;
mod bus;
mod server;
mod shell;
mod tofu;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub use api::{Api, element, http};
pub use server::{Server, free_port, serve, web_server};
pub use shell::{Ran, Shell, aws_cli, built, root, tool};
pub use tofu::Tofu;

use crate::wire::Simulator;
use crate::world::{Deploy, HOME};

pub const SERVICE: &str = "deploywatch";
/// An account that the service is told to watch.
pub const MEMBER: &str = "222233334444";
pub const FUNCTIONS: [&str; 4] = ["ingest", "probe", "notify", "gate"];
/// The services that the simulator answers for, by their names in `AWS_ENDPOINT_URL_*`. It passes some calls on.
pub const SIMULATED: [&str; 15] = [
    "ACM",
    "AUTO_SCALING",
    "CLOUDCONTROL",
    "CLOUDFORMATION",
    "CLOUDTRAIL",
    "CLOUDWATCH_LOGS",
    "CODEDEPLOY",
    "CODEPIPELINE",
    "CONFIG_SERVICE",
    "CONTROLTOWER",
    "ECS",
    "ORGANIZATIONS",
    "SERVICE_CATALOG",
    "SNS",
    "STS",
];
/// Only a hung test takes this long.
const PATIENCE: Duration = Duration::from_secs(150);

pub struct Bed {
    pub simulator: Simulator,
    pub ministack: Server,
    pub api: Api,
    pub shell: Shell,
    /// The stack's outputs.
    pub outputs: BTreeMap<String, String>,
    subscriber: String,
    received: Mutex<Vec<Value>>,
}

/// Polls `ask` until it returns a value.
pub fn eventually<T>(what: &str, ask: impl FnMut() -> Option<T>) -> T {
    patiently(ask).unwrap_or_else(|| panic!("gave up waiting for {what}"))
}

fn patiently<T>(mut ask: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(answer) = ask() {
            return Some(answer);
        }
        std::thread::sleep(Duration::from_millis(200));
    }
    None
}

pub fn sleep_until(time: deploywatch_core::Time) {
    std::thread::sleep(time.since(crate::wire::now()));
}

/// The functions as they were last built, zipped as cargo-lambda would lay them out. `ZIPS` names others.
pub fn zips() -> &'static PathBuf {
    static ZIPS: LazyLock<PathBuf> = LazyLock::new(|| {
        if let Some(given) = std::env::var_os("ZIPS") {
            return given.into();
        }
        // The binary is not left beside the zip, because `cargo lambda deploy` would zip it again while other beds read
        // the zip.
        const PACK: &str = r#"mkdir -p "$2" && cd "$2" && { [ bootstrap.zip -nt "$1" ] ||
            { strip -o bootstrap "$1" && python3 -m zipfile -c new.zip bootstrap && rm bootstrap && mv new.zip bootstrap.zip; }; }"#;
        let folder = built("deploywatch").with_file_name("zips");
        for name in FUNCTIONS {
            let (binary, own) = (built(name), folder.join(name));
            Shell::default().run("bash", &["-c", PACK, "pack", binary.to_str().unwrap(), own.to_str().unwrap()]).ok();
        }
        folder
    });
    &ZIPS
}

impl Bed {
    /// One bed for all the tests that can share. Each uses names of its own.
    pub fn shared() -> &'static Self {
        static BED: LazyLock<Bed> = LazyLock::new(|| Bed::start(""));
        &BED
    }

    /// Starts the servers and deploys the service with these extra parameters. The rule that fires every minute in AWS
    /// fires only on [`Self::tick`].
    pub fn start(parameters: &str) -> Self {
        let mut bed = Self::empty();
        let url = &bed.api.url;
        bed.make("deploy", &format!("PARAMETERS=MemberAccounts={MEMBER} ExtraResponseOrigin={url} {parameters}")).ok();
        bed.attach();
        bed
    }

    /// Starts the servers, and deploys nothing.
    pub fn empty() -> Self {
        let simulator = Simulator::start();
        let port = free_port();
        let url = format!("http://127.0.0.1:{port}");
        let mut shell = Shell::at(&url);
        for service in SIMULATED {
            shell = shell.with(&format!("AWS_ENDPOINT_URL_{service}"), &simulator.url);
        }
        simulator.state().upstream = Some(url.clone());
        let (ministack, api) = (Server::ministack(&shell, port), Api::new(&url, HOME));
        Self {
            simulator,
            ministack,
            api,
            shell,
            outputs: BTreeMap::new(),
            subscriber: String::new(),
            received: Mutex::default(),
        }
    }

    /// Connects the bed to a service that has been deployed: reads its outputs, stops its scheduled rule, subscribes to
    /// its signals, and starts delivering AWS's events.
    pub fn attach(&mut self) {
        let status = self.shell.deploywatch("service status --json").json(0);
        self.outputs = serde_json::from_value(status["outputs"].clone()).unwrap();
        self.api.json("events", "DisableRule", json!({"Name": bus::minute_rule(&self.api)}));
        self.subscriber = self.subscribe("subscriber", &[]);
        self.simulator.state().bus = Some(bus::start(&self.api));
    }

    /// Runs a target of the Makefile against this bed, with the CLI and the functions as they were last built.
    pub fn make(&self, target: &str, variable: &str) -> Ran {
        let (root, zips) = (root().display().to_string(), format!("ZIPS={}", zips().display()));
        let cli = format!("DEPLOYWATCH={}", built("deploywatch").display());
        self.shell.run("make", &["--silent", "-C", &root, target, &zips, &cli, variable])
    }

    /// Runs `service deploy --yes` with the functions as they were last built.
    pub fn deploy(&self, flags: &str) -> Ran {
        self.shell.deploywatch(&format!("service deploy --yes --zips {} {flags}", zips().display()))
    }

    /// The values that the functions have emitted for a metric, in no particular order.
    pub fn metric(&self, name: &str) -> Vec<u64> {
        let lines = self.logs().into_iter().filter_map(|line| serde_json::from_str::<Value>(&line).ok());
        lines.filter(|line| line.get("_aws").is_some()).filter_map(|line| line[name].as_u64()).collect()
    }

    /// The CLI, as a client of the service.
    pub fn client(&self) -> Shell {
        self.shell.with("DEPLOYWATCH_SERVICE", SERVICE)
    }

    /// A new queue, subscribed to the signals with these attributes.
    pub fn subscribe(&self, name: &str, attributes: &[(&str, &str)]) -> String {
        let (url, arn) = self.api.create_queue(name);
        let subscription =
            [("TopicArn", self.outputs["SignalTopic"].as_str()), ("Protocol", "sqs"), ("Endpoint", &arn)];
        let answer = self.api.query("sns", "Subscribe", &subscription);
        for (name, value) in attributes {
            let attribute = [
                ("SubscriptionArn", element(&answer, "SubscriptionArn").unwrap()),
                ("AttributeName", name),
                ("AttributeValue", value),
            ];
            self.api.query("sns", "SetSubscriptionAttributes", &attribute);
        }
        url
    }

    /// Every notification that the subscriber has received, as SNS wraps it.
    pub fn notifications(&self) -> Vec<Value> {
        let mut received = self.received.lock().unwrap();
        received
            .extend(self.api.drain(&self.subscriber).iter().map(|body| serde_json::from_str::<Value>(body).unwrap()));
        received.clone()
    }

    /// The distinct reports that have been signalled, oldest first. Repeats must be identical.
    pub fn signals(&self) -> Vec<Value> {
        let mut signals: Vec<Value> = Vec::new();
        for notification in self.notifications() {
            let report: Value = serde_json::from_str(notification["Message"].as_str().unwrap()).unwrap();
            match signals.iter().find(|known| known["signal_id"] == report["signal_id"]) {
                Some(known) => assert_eq!(*known, report),
                None => signals.push(report),
            }
        }
        signals
    }

    pub fn signals_on(&self, target: &str) -> Vec<Value> {
        self.signals().into_iter().filter(|report| report["target"] == target).collect()
    }

    /// Waits for the completion signal of a deploy.
    pub fn signal(&self, deploy: &Deploy) -> Value {
        let own = |report: &Value| {
            // A request that is first seen after its end shows only that time.
            let began = report["started_at"] == json!(deploy.began) || report["kind"] == "request";
            began && report["kind"] == json!(deploy.resource.kind) && !report["settled_at"].is_null()
        };
        let name = &deploy.resource.name;
        patiently(|| self.signals_on(name).into_iter().find(own)).unwrap_or_else(|| {
            let logs: Vec<String> = self.logs().into_iter().filter(|line| line.contains(name)).collect();
            panic!("no signal on {} among {:?}:\n{}", deploy.resource, self.signals_on(name), logs.join("\n"))
        })
    }

    /// Creates a stack from a template under `infra`, and returns its id.
    pub fn create_stack(&self, account: &str, name: &str, file: &str, parameters: &[(&str, &str)]) -> String {
        let template = std::fs::read_to_string(root().join("infra").join(file)).unwrap();
        let numbered = parameters.iter().zip(1..).flat_map(|((key, value), number)| {
            [
                (format!("Parameters.member.{number}.ParameterKey"), *key),
                (format!("Parameters.member.{number}.ParameterValue"), *value),
            ]
        });
        let numbered: Vec<(String, &str)> = numbered.collect();
        let mut request =
            vec![("StackName", name), ("TemplateBody", &template), ("Capabilities.member.1", "CAPABILITY_NAMED_IAM")];
        request.extend(numbered.iter().map(|(key, value)| (key.as_str(), *value)));
        element(&Api::new(&self.api.url, account).query("cloudformation", "CreateStack", &request), "StackId")
            .unwrap()
            .into()
    }

    /// The same, and waits for its outputs.
    pub fn install(&self, account: &str, name: &str, file: &str, parameters: &[(&str, &str)]) -> Value {
        let id = self.create_stack(account, name, file, parameters);
        self.shell.with("AWS_ACCESS_KEY_ID", account).deploywatch(&format!("wait {id} --json")).json(0)["outputs"]
            .take()
    }

    /// Fires a member account's scheduled rule.
    pub fn heartbeat(&self, account: &str) {
        bus::tick(&Api::new(&self.api.url, account));
    }

    /// Puts an event on a bus of the hub's account.
    pub fn emit(&self, bus: &str, event: &Value) {
        bus::route(&self.api, bus, event);
    }

    /// Fires the rule that runs every minute in AWS.
    pub fn tick(&self) {
        bus::tick(&self.api);
    }

    /// Sends a message straight to one of the service's queues.
    pub fn post(&self, queue: &str, body: &str) {
        self.api.json("sqs", "SendMessage", json!({"QueueUrl": self.queue(queue), "MessageBody": body}));
    }

    pub fn queue(&self, role: &str) -> String {
        self.api.queue_url(&format!("{SERVICE}-{role}"))
    }

    /// All that the functions have logged.
    pub fn logs(&self) -> Vec<String> {
        let of = |function: &str| {
            let (mut lines, mut input) =
                (Vec::new(), json!({"logGroupName": format!("/aws/lambda/{SERVICE}-{function}")}));
            loop {
                let page = self.api.json("logs", "FilterLogEvents", input.clone());
                lines.extend(
                    page["events"]
                        .as_array()
                        .unwrap()
                        .iter()
                        .map(|event| event["message"].as_str().unwrap().to_owned()),
                );
                let Some(token) = page.get("nextToken").filter(|token| !token.is_null()) else { return lines };
                input["nextToken"] = token.clone();
            }
        };
        FUNCTIONS.into_iter().flat_map(of).collect()
    }
}
