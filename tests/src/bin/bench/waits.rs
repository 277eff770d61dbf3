//! Runs one `deploywatch wait` for each simulated deployment. It knows of the end when it exits.

use std::process::Child;
use std::time::Duration;

use deploywatch_core::Place;
use deploywatch_tests::bed::{Bed, Ran, SERVICE, Shell, sleep_until};
use deploywatch_tests::wire::{Simulator, now};
use deploywatch_tests::world::{Deploy, HOME, REGION, home};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::samples::{Row, Sample, Waiter, Workload, one_after_another, prepare, reads};

/// How long a client of the service runs after the beginning of its deployment, and before the end.
const CLIENT_RUNS: Duration = Duration::from_secs(3);

/// Deployments that run at the same time are in different regions, so that they share no listing and no call budget.
fn place(number: u32) -> Place {
    Place { region: format!("us-east-{}", 1 + number % 50), ..home() }
}

/// Stops a client of the service during the middle of its deployment. A client only reads its item in the table, four
/// times a second, so this changes nothing in the service. But the emulator cannot answer a hundred clients at once.
fn pause(client: &Child, deploy: &Deploy) {
    for (time, signal) in
        [(deploy.began + CLIENT_RUNS, Signal::SIGSTOP), (deploy.ended() - CLIENT_RUNS, Signal::SIGCONT)]
    {
        sleep_until(time);
        kill(Pid::from_raw(client.id().cast_signed()), signal).unwrap();
    }
}

fn measure(simulator: &Simulator, shell: &Shell, cli: &str, workload: &Workload, waiter: Waiter) -> Row {
    prepare(simulator);
    let samples = one_after_another(simulator, workload.deploys_in(place), |deploy| {
        let (kind, resource) = (workload.kind.as_str(), &deploy.resource);
        let arguments = ["wait", kind, &resource.name, "--region", &resource.place.region];
        let client = shell.command(cli, &arguments).spawn().unwrap();
        if waiter == Waiter::Service {
            pause(&client, &deploy);
        }
        let (ran, known) = (Ran::from(client.wait_with_output().unwrap()), now());
        ran.ok();
        Sample { deploy, known }
    });
    // The looks that confirm the last event count too.
    std::thread::sleep(Duration::from_secs(10));
    explain_worst(simulator, &samples, waiter);
    let begun: Vec<Deploy> = samples.iter().map(|sample| sample.deploy.clone()).collect();
    Row::new(simulator, workload, waiter, &begun, &samples)
}

/// Prints when the worst sample was read. That tells a late look from a slow one.
fn explain_worst(simulator: &Simulator, samples: &[Sample], waiter: Waiter) {
    let worst @ Sample { deploy, .. } = samples.iter().max_by(|one, other| one.lag().total_cmp(&other.lag())).unwrap();
    let after_end = reads(simulator, deploy).into_iter().filter(|call| call.at >= deploy.ended());
    let times: Vec<Duration> = after_end.map(|call| call.at.since(deploy.ended())).collect();
    let (waiter, resource, end) = (waiter.name(), &deploy.resource, deploy.ended());
    eprintln!("{waiter}: {resource} ended at {end}, was read after {times:.2?}, and known after {:.2} s", worst.lag());
}

/// Each workload has an emulator of its own. A shared one would be overloaded, and its queue would count as lag.
pub fn in_service(cli: &str, workload: &Workload) -> Row {
    let bed = Bed::start("");
    let service = format!("arn:aws:cloudformation:{REGION}:{HOME}:stack/{SERVICE}");
    let row = measure(&bed.simulator, &bed.shell.with("DEPLOYWATCH_SERVICE", &service), cli, workload, Waiter::Service);
    // A message that failed is handled again only after its visibility timeout, which explains a lag of many seconds.
    bed.logs().iter().filter(|line| line.contains("\"WARN\"")).for_each(|line| eprintln!("{line}"));
    row
}

pub fn in_process(cli: &str, workload: &Workload) -> Row {
    let simulator = Simulator::start();
    measure(&simulator, &Shell::at(&simulator.url), cli, workload, Waiter::InProcess)
}
