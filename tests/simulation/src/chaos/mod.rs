//! A deterministic simulation of the whole service: the real engine, on a virtual clock, from a seed.
//!
//! [`plot`] generates deployments, and [`questions`] generates the waiters. [`service`] plays Lambda, the queues and
//! the stream, while [`ports`] and [`outages`] inject the faults. The *oracle*, which says what the right answers are,
//! is [`truth`], [`allowed`] and [`answers`]. [`verdict`] runs it and checks the other invariants. One thread and one
//! seeded generator make a run repeat exactly. [`releases`] plays releases on the same service, and
//! [`operator`] is a second check, which knows none of the product's rules.

mod allowed;
mod answers;
pub mod operator;
mod outages;
mod plot;
mod ports;
mod questions;
mod releases;
mod service;
mod truth;
mod verdict;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use deploywatch_core::track::SlowAfter;
use deploywatch_core::track::discovery::ListingPauses;
use deploywatch_core::waiter::Ask;
use deploywatch_core::{Exit, Kind, Time};
use deploywatch_engine::{Clock, Key};
pub use ports::Faults;
pub use releases::{Ending, ReleaseOutcome, run_release, run_release_with_bug};
pub use service::{Service, Trace};

use crate::stage::at;
use crate::world::home;

/// The faults stop after this many seconds. By then every deployment has ended.
const FAULTS_END: i64 = 600;
/// How long after the faults stop everything that they delayed must have been done.
const RECOVERY: Duration = Duration::from_secs(600);
const SLOW_AFTER: Duration = Duration::from_secs(20);
/// How long the run goes on after the recovery, to check that the service has become idle.
const REST: Duration = Duration::from_secs(180);
const DISCOVERY_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub deployments: usize,
    pub signals: usize,
    pub slow_signals: usize,
    pub answers: usize,
    pub faults: u64,
    /// The statuses that were played, by the title of their vocabulary.
    pub statuses: BTreeSet<(&'static str, &'static str)>,
    pub questions: Vec<Ask>,
    /// A digest of every write, in order.
    pub fingerprint: u64,
    /// The kind, the time and the exit of each waiter's first answer.
    pub exits: Vec<(Kind, Time, Exit)>,
    /// The kind of each message on the topic, repeats included.
    pub published: Vec<Kind>,
    pub look_calls: BTreeMap<Kind, usize>,
    pub violations: Vec<String>,
}

pub fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap()
}

pub fn run(seed: u64) -> Outcome {
    run_with_bug(seed, |_, _| {})
}

/// Runs a seed, and lets `bug` change the record of what the service answered before the oracle checks it.
pub fn run_with_bug(seed: u64, bug: impl FnOnce(&mut Trace, &Faults)) -> Outcome {
    runtime().block_on(async {
        let mut rng = fastrand::Rng::with_seed(seed);
        let service = Service::start(Faults::random(&mut rng, at(FAULTS_END)), rng.fork());
        // A slow signal adds a look, which could hide a late verdict, so only some seeds have them.
        if seed.is_multiple_of(3) {
            *service.slow_after.lock().unwrap() = SlowAfter::parse(&SLOW_AFTER.as_secs().to_string()).unwrap();
        }
        let plot = plot::play(&service, &mut rng);
        questions::ask(&service, &plot, &mut rng);
        service.clock.until(at(FAULTS_END) + RECOVERY).await;
        // A listing whose pause ends late can give a hint, and a hint gets a last look two minutes later. So the service
        // may take a second and a third rest to become idle.
        let mut timers = BTreeMap::new();
        for _ in 0..3 {
            timers = timers_of_idle_kinds(&service);
            tokio::time::sleep(REST).await;
            let trace = service.trace();
            if timers.iter().all(|(kind, sent)| trace.timers.get(kind) <= Some(sent))
                && verdict::left_undone(&service, &trace).is_empty()
            {
                break;
            }
        }
        bug(&mut service.trace(), &service.faults);
        verdict::check(&service, &plot, &timers)
    })
}

/// How many timers each kind has sent. A kind is left out if a pause in its listings ends around [`REST`], because its
/// next listing rightly finds the deployments whose events were lost.
fn timers_of_idle_kinds(service: &Service) -> BTreeMap<Kind, u64> {
    let (now, stored) = (service.clock.now(), service.store.items().get(&Key::listing_pauses(&home())).cloned());
    let pauses: ListingPauses = stored.map(|item| serde_json::from_str(&item.body).unwrap()).unwrap_or_default();
    let resumes = |kind: &Kind| !pauses.is_due(*kind, now - DISCOVERY_INTERVAL) && pauses.is_due(*kind, now + REST);
    let sent = |kind: Kind| (kind, service.trace().timers.get(&kind).copied().unwrap_or(0));
    Kind::ALL.into_iter().filter(|kind| !resumes(kind)).map(sent).collect()
}

/// Calls `run` with each seed, on every core, and passes each outcome to `take`.
pub fn run_on_every_core<T>(
    seeds: impl Iterator<Item = u64> + Send,
    run: impl Fn(u64) -> T + Sync,
    take: impl FnMut(u64, T) + Send,
) {
    let (seeds, take) = (std::sync::Mutex::new(seeds), std::sync::Mutex::new(take));
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(seed) = { seeds.lock().unwrap().next() } {
                    let outcome = run(seed);
                    take.lock().unwrap()(seed, outcome);
                }
            });
        }
    });
}
