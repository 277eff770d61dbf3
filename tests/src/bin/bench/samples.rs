//! The deployments that every waiter gets, and the figures that are made from a waiter's results.

use std::ops::Range;
use std::time::Duration;

use deploywatch_core::{Kind, Place, Time};
use deploywatch_tests::wire::{Call, Simulator};
use deploywatch_tests::world::{Deploy, home};

/// The number of accounts in the organization.
const ACCOUNTS: u32 = 3;
/// The time between the beginnings of two deployments that each have a waiter of their own.
const GAP: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Waiter {
    Service,
    InProcess,
    Tofu,
    AwsCli,
    Cdk,
}

impl Waiter {
    pub const ALL: [Self; 5] = [Self::Service, Self::InProcess, Self::Tofu, Self::AwsCli, Self::Cdk];

    pub fn name(self) -> &'static str {
        ["deploywatch, service", "deploywatch, in process", "OpenTofu", "AWS CLI", "CDK"][self as usize]
    }
}

/// A number of deployments of one kind.
#[derive(Clone)]
pub struct Workload {
    pub kind: Kind,
    pub count: u32,
    /// How long a deployment lasts, in seconds.
    pub lasts: Range<u64>,
}

impl Workload {
    pub fn short(kind: Kind) -> Self {
        Self { kind, count: 100, lasts: 60..180 }
    }

    pub fn ten_minutes(kind: Kind) -> Self {
        Self { kind, count: 20, lasts: 570..630 }
    }

    /// The deployments, each in the place that `place` gives for its number. Every waiter gets the same random lengths.
    pub fn deploys_in(&self, place: impl Fn(u32) -> Place) -> Vec<Deploy> {
        let (mut rng, kind) = (fastrand::Rng::with_seed(self.kind as u64), self.kind);
        let deploy = |number: u32| Deploy {
            lasts: Duration::from_millis(rng.u64(self.lasts.start * 1000..self.lasts.end * 1000)),
            // AWS Config deploys a pack with a stack.
            depth: u32::from(kind == Kind::Pack),
            // No name is a part of another, because calls are told apart by the names in them.
            ..Deploy::at(&place(number), kind, &format!("k{:02}s{:03}n{number:03}", kind as u8, self.lasts.start))
        };
        (0..self.count).map(deploy).collect()
    }

    /// At most 30 of the deployments, for a waiter whose many processes would overload the machine.
    pub fn fewer(&self) -> Self {
        Self { count: self.count.min(30), ..self.clone() }
    }

    pub fn deploys(&self) -> Vec<Deploy> {
        self.deploys_in(|_| home())
    }
}

pub fn prepare(simulator: &Simulator) {
    simulator.world.write().unwrap().organization = ACCOUNTS;
}

pub fn is_read(call: &Call) -> bool {
    ["Describe", "Get", "List"].iter().any(|verb| call.action.starts_with(verb))
}

/// The read calls about a deploy, from its beginning on.
pub fn reads(simulator: &Simulator, deploy: &Deploy) -> Vec<Call> {
    // Calls name an ECS service and its cluster apart.
    let name = deploy.resource.name.trim_end_matches("/web");
    // The calls are copied first, because the simulator answers nobody while its state is locked.
    let calls = simulator.state().calls.clone();
    calls.into_iter().filter(|call| is_read(call) && call.at >= deploy.began && call.mentions(name)).collect()
}

/// One deployment whose end a waiter saw.
pub struct Sample {
    pub deploy: Deploy,
    /// When the waiter knew of the end.
    pub known: Time,
}

impl Sample {
    pub fn lag(&self) -> f64 {
        self.known.since(self.deploy.ended()).as_secs_f64()
    }
}

/// The lags of some samples, in seconds.
pub struct Lags(Vec<f64>);

impl Lags {
    pub const HEADINGS: &str = "Ends seen | Mean lag | Median | 95th percentile | Worst";

    pub fn of(samples: &[Sample]) -> Self {
        let mut lags: Vec<f64> = samples.iter().map(Sample::lag).collect();
        lags.sort_by(f64::total_cmp);
        Self(lags)
    }

    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    /// The cells under [`Self::HEADINGS`].
    pub fn cells(&self) -> String {
        let count = self.0.len();
        if count == 0 {
            return "0 | | | |".into();
        }
        let [median, high, worst] = [50, 95, 100].map(|percent| self.0[(count * percent).div_ceil(100) - 1]);
        format!("{count} | {:.2} s | {median:.2} s | {high:.2} s | {worst:.2} s", self.mean())
    }
}

/// One waiter's figures for one workload.
pub struct Row {
    pub workload: Workload,
    pub waiter: Waiter,
    pub lags: Lags,
    /// The mean number of read calls for one deployment, also of those whose end was not seen.
    pub calls: f64,
}

impl Row {
    pub fn new(simulator: &Simulator, workload: &Workload, waiter: Waiter, begun: &[Deploy], seen: &[Sample]) -> Self {
        let calls: usize = begun.iter().map(|deploy| reads(simulator, deploy).len()).sum();
        assert_eq!(begun.len(), workload.count as usize, "{} did not begin every {}", waiter.name(), workload.kind);
        Self { workload: workload.clone(), waiter, lags: Lags::of(seen), calls: calls as f64 / begun.len() as f64 }
    }
}

pub fn print(title: &str, rows: &mut [Row]) {
    rows.sort_by_key(|row| (row.workload.kind, row.waiter as u8));
    println!("\n| {title} | Waiter | {} | Read calls for one |\n{}|", Lags::HEADINGS, "|---".repeat(8));
    for Row { workload, waiter, lags, calls } in rows {
        println!("| `{}` | {} | {} | {calls:.1} |", workload.kind, waiter.name(), lags.cells());
    }
}

/// Runs `work` on every input at once, each in a thread of its own.
pub fn at_once<I: Send, T: Send>(inputs: impl IntoIterator<Item = I>, work: impl Fn(I) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = inputs.into_iter().map(|input| scope.spawn(|| work(input))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// Begins the deploys [`GAP`] apart, and calls `wait` with each as soon as it has begun.
pub fn one_after_another<T: Send>(
    simulator: &Simulator,
    deploys: Vec<Deploy>,
    wait: impl Fn(Deploy) -> T + Sync,
) -> Vec<T> {
    at_once(deploys.into_iter().zip(0..), |(deploy, number)| {
        std::thread::sleep(GAP * number);
        wait(simulator.begin(deploy))
    })
}
