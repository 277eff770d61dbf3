//! The lag from AWS finishing to the waiter knowing, and the read calls that took.

use std::time::Duration;

use deploywatch_core::{Kind, Time};
use deploywatch_tests::bed::{Bed, Shell, Tofu, tool};
use deploywatch_tests::wire::{Call, Simulator, now};
use deploywatch_tests::world::Deploy;

const EACH: usize = 20;
const KINDS: [Kind; 5] = [Kind::Stack, Kind::StackSet, Kind::Certificate, Kind::OrgPack, Kind::Request];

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
    /// In seconds.
    pub lag: f64,
    /// A minute.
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

/// One process for each deploy. It knows when it exits.
fn by_process(
    simulator: &Simulator,
    kind: Kind,
    waiter: Waiter,
    command: impl Fn(&str) -> std::process::Command + Sync,
) -> Row {
    let wait = |(deploy, number): (Deploy, u32)| {
        // Apart, so that the interpreters do not starve each other as they start.
        std::thread::sleep(Duration::from_secs(2) * number);
        let deploy = simulator.begin(deploy);
        command(&deploy.resource.name).output().unwrap().status.success().then(|| (deploy, now()))
    };
    let known: Vec<_> = std::thread::scope(|scope| {
        let waits: Vec<_> = deploys(kind).into_iter().zip(0..).map(|each| scope.spawn(|| wait(each))).collect();
        waits.into_iter().filter_map(|wait| wait.join().unwrap()).collect()
    });
    row(simulator, kind, waiter, &known)
}

/// One apply for all. It is taken to know at its first read after the end, which flatters it slightly.
fn by_tofu(simulator: &Simulator, shell: &Shell) -> Vec<Row> {
    let mut configuration =
        "terraform {\n required_providers {\n aws = { source = \"hashicorp/aws\" }\n }\n}\n".to_owned();
    for (deploy, number) in KINDS.into_iter().flat_map(deploys).zip(0..) {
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
    let tofu = Tofu::new(shell, &configuration);
    deploys(Kind::StackSet).into_iter().for_each(|set| _ = simulator.record(Deploy { began: Time::EPOCH, ..set }));
    tofu.run("plan -out plan").ok();
    deploys(Kind::Certificate).into_iter().for_each(|certificate| _ = simulator.begin(certificate));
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
    KINDS.into_iter().map(|kind| row(simulator, kind, Waiter::Tofu, &known(kind))).collect()
}

fn of(bed: &Bed, cli: &str, waiter: Waiter) -> Vec<Row> {
    // Each waiter has a simulator of its own, so that its calls can be told apart.
    let simulator = &if waiter == Waiter::Service { bed.simulator.clone() } else { Simulator::start() };
    simulator.world.write().unwrap().organization = 3;
    let shell = &if waiter == Waiter::Service { bed.client() } else { Shell::at(&simulator.url) };
    let one = |kind: Kind| {
        let aws = match (waiter, kind) {
            (Waiter::AwsCli, Kind::Stack) => ["cloudformation", "stack-create-complete", "--stack-name"],
            (Waiter::AwsCli, Kind::Certificate) => ["acm", "certificate-validated", "--certificate-arn"],
            (Waiter::AwsCli, Kind::Request) => ["cloudcontrol", "resource-request-success", "--request-token"],
            (Waiter::AwsCli, _) => return None,
            _ => {
                return Some(by_process(simulator, kind, waiter, |name| {
                    shell.command(cli, &["wait", kind.as_str(), name])
                }));
            }
        };
        Some(by_process(simulator, kind, waiter, |name| {
            shell.command(tool("aws", "aws"), &[aws[0], "wait", aws[1], aws[2], name])
        }))
    };
    if waiter == Waiter::Tofu {
        return by_tofu(simulator, shell);
    }
    std::thread::scope(|scope| {
        KINDS.map(|kind| scope.spawn(move || one(kind))).into_iter().filter_map(|row| row.join().unwrap()).collect()
    })
}

pub fn measure(bed: &Bed, cli: &str) -> Vec<Row> {
    let mut rows: Vec<Row> = std::thread::scope(|scope| {
        Waiter::ALL
            .map(|waiter| scope.spawn(move || of(bed, cli, waiter)))
            .into_iter()
            .flat_map(|rows| rows.join().unwrap())
            .collect()
    });
    rows.retain(|row| row.count > 0);
    rows.sort_by_key(|row| KINDS.iter().position(|kind| *kind == row.kind));
    rows
}
