//! The lag from AWS finishing to the waiter knowing, and the read calls that took.

use std::time::Duration;

use deploywatch_core::{Kind, Time};
use deploywatch_tests::bed::{Bed, Shell, Tofu, aws_cli};
use deploywatch_tests::wire::{Call, Simulator, now};
use deploywatch_tests::world::Deploy;

const EACH: usize = 20;
pub const KINDS: [Kind; 5] = [Kind::Stack, Kind::StackSet, Kind::Certificate, Kind::OrgPack, Kind::Request];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Waiter {
    Service,
    InProcess,
    Tofu,
    AwsCli,
}

impl Waiter {
    pub const ALL: [Self; 4] = [Self::Service, Self::InProcess, Self::Tofu, Self::AwsCli];

    pub fn name(self) -> &'static str {
        ["deploywatch, service", "deploywatch, in process", "OpenTofu", "AWS CLI"][self as usize]
    }
}

pub struct Row {
    pub kind: Kind,
    pub waiter: Waiter,
    pub count: usize,
    /// The lag, in seconds.
    pub lag: f64,
    /// The read calls per minute.
    pub calls: f64,
}

/// Every waiter gets the same random lengths.
fn deploys(kind: Kind) -> Vec<Deploy> {
    let mut rng = fastrand::Rng::with_seed(kind as u64);
    (0..EACH)
        .map(|n| Deploy {
            lasts: Duration::from_millis(rng.u64(60_000..180_000)),
            ..Deploy::of(kind, &format!("{kind}-{n:02}"))
        })
        .collect()
}

fn reads(simulator: &Simulator, deploy: &Deploy) -> Vec<Time> {
    let is_read = |call: &&Call| ["Describe", "Get", "List"].iter().any(|verb| call.action.starts_with(verb));
    let calls = simulator.state().calls.clone();
    calls
        .iter()
        .filter(is_read)
        .filter(|call| call.at >= deploy.began && call.mentions(&deploy.resource.name))
        .map(|call| call.at)
        .collect()
}

fn row(simulator: &Simulator, kind: Kind, waiter: Waiter, known: &[(Deploy, Time)]) -> Row {
    let lag: f64 = known.iter().map(|(deploy, at)| at.since(deploy.ended()).as_secs_f64()).sum();
    let calls: usize = known.iter().map(|(deploy, _)| reads(simulator, deploy).len()).sum();
    let minutes: f64 = known.iter().map(|(deploy, _)| deploy.lasts.as_secs_f64() / 60.0).sum();
    Row { kind, waiter, count: known.len(), lag: lag / known.len() as f64, calls: calls as f64 / minutes }
}

/// Runs one waiter process for each deploy. The time of its exit is when it knew the result.
fn by_process(
    simulator: &Simulator,
    kind: Kind,
    waiter: Waiter,
    command: impl Fn(&str) -> std::process::Command + Sync,
) -> Row {
    let wait = |(deploy, number): (Deploy, u32)| {
        // The processes start apart, so that the interpreters do not compete for the CPU.
        std::thread::sleep(Duration::from_secs(2) * number);
        let deploy = simulator.begin(deploy);
        let (output, at) = (command(&deploy.resource.name).output().unwrap(), now());
        if !output.status.success() {
            eprintln!("{} gave up: {}", waiter.name(), String::from_utf8_lossy(&output.stderr).trim());
        }
        output.status.success().then_some((deploy, at))
    };
    let known: Vec<_> = std::thread::scope(|scope| {
        let waits: Vec<_> = deploys(kind).into_iter().zip(0..).map(|each| scope.spawn(|| wait(each))).collect();
        waits.into_iter().filter_map(|wait| wait.join().unwrap()).collect()
    });
    assert!(!known.is_empty(), "no wait of {} on a {kind} succeeded", waiter.name());
    row(simulator, kind, waiter, &known)
}

/// Runs one apply for all the deploys. OpenTofu is taken to know each result at its first read after the end, which
/// favours it slightly.
fn by_tofu(deploys: &[Deploy]) -> Vec<Row> {
    let simulator = &Simulator::start();
    simulator.world.write().unwrap().organization = 3;
    let of = |kind: Kind| deploys.iter().filter(move |deploy| deploy.resource.kind == kind).cloned();
    let mut configuration =
        "terraform {\n required_providers {\n aws = { source = \"hashicorp/aws\" }\n }\n}\n".to_owned();
    for (deploy, number) in deploys.iter().zip(0..) {
        let name = &deploy.resource.name;
        let (resource, settings) = match deploy.resource.kind {
            Kind::Stack => ("cloudformation_stack", format!("name = {name:?}\ntemplate_body = \"{{}}\"")),
            Kind::StackSet => (
                "cloudformation_stack_set_instance",
                format!("stack_set_name = {name:?}\naccount_id = \"400000000000\""),
            ),
            Kind::Certificate => ("acm_certificate_validation", format!("certificate_arn = {name:?}")),
            Kind::Request => (
                "cloudcontrolapi_resource",
                format!(
                    "type_name = \"AWS::Connect::RoutingProfile\"\ndesired_state = jsonencode({{ Name = {name:?}, InstanceArn = \"i\" }})"
                ),
            ),
            _ => (
                "config_organization_conformance_pack",
                format!("name = {name:?}\ntemplate_s3_uri = \"s3://packs/a.yaml\""),
            ),
        };
        configuration += &format!("resource \"aws_{resource}\" \"r{number}\" {{\n{settings}\n}}\n");
        simulator.script(name, deploy.clone());
    }
    let tofu = Tofu::new(&Shell::at(&simulator.url), &configuration);
    of(Kind::StackSet).for_each(|set| _ = simulator.record(Deploy { began: Time::EPOCH, ..set }));
    tofu.run("plan -out plan").ok();
    of(Kind::Certificate).for_each(|certificate| _ = simulator.begin(certificate));
    // A resource may fail to read back what the simulator does not serve. Its wait is over by then.
    tofu.run("apply -parallelism 100 plan");
    let begun = simulator.state().begun.clone();
    let known = |kind: Kind| {
        let own = begun.iter().filter(|deploy| deploy.resource.kind == kind && deploy.began > Time::EPOCH);
        own.filter_map(|deploy| {
            Some((deploy.clone(), reads(simulator, deploy).into_iter().find(|at| *at >= deploy.ended())?))
        })
        .collect::<Vec<_>>()
    };
    KINDS.into_iter().map(|kind| row(simulator, kind, Waiter::Tofu, &known(kind))).filter(|row| row.count > 0).collect()
}

fn by_aws_cli(kind: Kind) -> Option<Row> {
    let [service, waiter, flag] = match kind {
        Kind::Stack => ["cloudformation", "stack-create-complete", "--stack-name"],
        Kind::Certificate => ["acm", "certificate-validated", "--certificate-arn"],
        Kind::Request => ["cloudcontrol", "resource-request-success", "--request-token"],
        _ => return None,
    };
    let simulator = Simulator::start();
    let command = |name: &str| {
        // A new certificate does not show at once, and its waiter would fail on that.
        std::thread::sleep(Duration::from_secs(if kind == Kind::Certificate { 2 } else { 0 }));
        Shell::at(&simulator.url).command(aws_cli(), &[service, "wait", waiter, flag, name])
    };
    Some(by_process(&simulator, kind, Waiter::AwsCli, command))
}

fn by_deploywatch(simulator: &Simulator, shell: &Shell, cli: &str, kind: Kind, waiter: Waiter) -> Row {
    simulator.world.write().unwrap().organization = 3;
    by_process(simulator, kind, waiter, |name| shell.command(cli, &["wait", kind.as_str(), name]))
}

/// One kind's rows. Each waiter has a simulator of its own, so that its calls can be told apart.
fn batch(bed: &Bed, cli: &str, kind: Kind) -> Vec<Row> {
    let own = Simulator::start();
    std::thread::scope(|scope| {
        let waiters = [
            scope.spawn(|| vec![by_deploywatch(&bed.simulator, &bed.client(), cli, kind, Waiter::Service)]),
            scope.spawn(|| vec![by_deploywatch(&own, &Shell::at(&own.url), cli, kind, Waiter::InProcess)]),
            scope.spawn(|| by_tofu(&deploys(kind))),
            scope.spawn(|| by_aws_cli(kind).into_iter().collect()),
        ];
        waiters.into_iter().flat_map(|rows| rows.join().unwrap()).collect()
    })
}

/// Two kinds at a time: with a hundred waiters, the emulator's own queue is most of the service's lag.
pub fn measure(bed: &Bed, cli: &str) -> Vec<Row> {
    let together = |kinds: &[Kind]| {
        std::thread::scope(|scope| {
            let batches: Vec<_> = kinds.iter().map(|kind| scope.spawn(|| batch(bed, cli, *kind))).collect();
            batches.into_iter().flat_map(|rows| rows.join().unwrap()).collect::<Vec<_>>()
        })
    };
    KINDS.chunks(2).flat_map(together).collect()
}

/// OpenTofu's rows for one deployment of 10 minutes of each kind. It has no virtual time.
pub fn ten_minutes() -> Vec<Row> {
    by_tofu(&KINDS.map(|kind| Deploy::of(kind, &format!("long-{kind}")).lasting(600)))
}
