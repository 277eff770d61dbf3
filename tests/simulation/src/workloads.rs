//! Workloads in virtual time, with the calls, the lag and the cost that each takes. The benchmark prints these figures,
//! and tests keep them within their targets. A call takes 1 to 20 ms.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use deploywatch_core::waiter::{Ask, CommandExit, Pick, Registration};
use deploywatch_core::{Exit, Kind, Place, Time, Verb, pace};
use fastrand::Rng;
use serde_json::json;

use crate::chaos::{Faults, Service, runtime};
use crate::stage::at;
use crate::world::{Children, Deploy, account, envelope};

/// The second at which a workload begins.
const START: i64 = 10;
/// The seconds that are played around a deployment of 10 minutes.
pub const WINDOW: i64 = 900;
/// List prices, in dollars per million. A function has 256 MB, and each queued message is sent, received and deleted.
pub const PRICES: [(&str, f64); 7] = [
    ("invocations", 0.20),
    ("function milliseconds", 0.016_666_7 / 4.0),
    ("queued messages", 0.40 * 3.0),
    ("read units", 0.125),
    ("write units", 0.625),
    ("topic messages", 0.50),
    ("bus events", 1.00),
];

/// What a workload took, beyond what the idle service takes in the same time.
#[derive(Default)]
pub struct Figures {
    /// For each deployment, the seconds from its end until its waiter was answered, or without waiters until its signal.
    pub lags: Vec<f64>,
    pub calls: u32,
    /// The mean calls a second to the busiest API, up to the last verdict. This includes the idle service's calls.
    pub busiest_rate: f64,
    /// The calls a second to the busiest API, in its busiest ten seconds.
    pub peak_rate: f64,
    /// How many waits ended without a verdict, because faults held up a look for three minutes.
    pub unanswered: usize,
    /// The units of each of [`PRICES`].
    pub units: [f64; PRICES.len()],
}

impl Figures {
    pub fn mean_lag(&self) -> f64 {
        self.lags.iter().sum::<f64>() / self.lags.len() as f64
    }

    pub fn worst_lag(&self) -> f64 {
        self.lags.iter().copied().fold(0.0, f64::max)
    }

    pub fn dollars(&self) -> f64 {
        self.units.iter().zip(PRICES).map(|(units, (_, price))| units * price).sum::<f64>() / 1e6
    }
}

/// Plays the service until the given second. `begin` sets its work up.
fn play<T>(faults: Faults, until: i64, begin: impl FnOnce(&Arc<Service>) -> T) -> (Arc<Service>, T) {
    runtime().block_on(async {
        let service = Service::start(faults, Rng::with_seed(0));
        service.world.write().unwrap().organization = 3;
        // The service has taken its inventory before the workload begins, so that is a part of the idle calls.
        service.clock.until(at(1)).await;
        let begun = begin(&service);
        service.clock.until(at(until)).await;
        assert_eq!(service.trace().violations, [""; 0]);
        (service, begun)
    })
}

fn totals(service: &Service) -> Figures {
    let trace = service.trace();
    Figures {
        calls: trace.calls.values().flat_map(|seconds| seconds.values()).sum(),
        units: PRICES.map(|(what, _)| trace.billed.get(what).map_or(0, |units| *units) as f64),
        ..Figures::default()
    }
}

/// What the service takes for so many seconds in an empty account.
pub fn idle(seconds: i64) -> Figures {
    totals(&play(Faults::default(), seconds, |_| ()).0)
}

/// Plays the deploys that `begin` returns, and checks that each gets its true verdict.
fn figures(faults: Faults, until: i64, begin: impl FnOnce(&Arc<Service>) -> Vec<Deploy>) -> Figures {
    let (service, mut deploys) = play(faults, until, begin);
    let (busy, idle, trace) = (totals(&service), idle(until), service.trace());
    // Faults can hold one look up for three minutes, which rightly ends its wait without a verdict.
    let gave_up = |deploy: &mut Deploy| {
        trace.answers.get(&waiter_id(deploy, 0)).is_some_and(|answers| answers[0].1.exit == Exit::CannotObserve)
    };
    let unanswered = deploys.extract_if(.., gave_up).count();
    assert!(unanswered == 0 || !faults.is_fault_free(), "{unanswered} waits ended without a verdict: {faults:?}");
    let known = |deploy: &Deploy| {
        let answer = trace.answers.get(&waiter_id(deploy, 0)).map(|answers| (answers[0].0, &answers[0].1.report));
        let mut signals = trace.topic.iter().map(|(sent, report)| (*sent, report));
        let signal =
            signals.rfind(|(_, report)| (report.kind, &report.target) == (deploy.resource.kind, &deploy.resource.name));
        let (known, report) = if trace.questions.is_empty() { signal } else { answer }.expect("a verdict is missing");
        assert!(
            report.state == deploy.truth() && deploy.is_over(known),
            "{} at {known}: {:?}",
            deploy.resource,
            (report.state, &report.error)
        );
        known
    };
    let known: Vec<Time> = deploys.iter().map(known).collect();
    let last = known.iter().copied().max().unwrap();
    let made =
        trace.calls.values().map(|seconds| seconds.range(..=last.millis() / 1000).map(|(_, made)| made).sum::<u32>());
    let in_ten_seconds =
        |seconds: &BTreeMap<i64, u32>, from: i64| seconds.range(from..from + 10).map(|(_, made)| made).sum::<u32>();
    let windows = trace.calls.values().flat_map(|seconds| seconds.keys().map(|from| in_ten_seconds(seconds, *from)));
    let peak = windows.max().unwrap_or(0);
    Figures {
        peak_rate: f64::from(peak) / 10.0,
        lags: deploys.iter().zip(known).map(|(deploy, known)| known.since(deploy.ended()).as_secs_f64()).collect(),
        unanswered,
        busiest_rate: f64::from(made.max().unwrap()) / last.since(at(START)).as_secs_f64(),
        calls: busy.calls.saturating_sub(idle.calls),
        units: std::array::from_fn(|index| busy.units[index] - idle.units[index]),
    }
}

fn waiter_id(deploy: &Deploy, number: u64) -> String {
    format!("waiter-{}-{number}", deploy.serial)
}

/// Adds a waiter that is answered by a callback, so that no client's polling adds to the lag.
fn wait(service: &Arc<Service>, deploy: &Deploy, number: u64, ask: Ask, time: Time) {
    service.wait(Registration { id: waiter_id(deploy, number), ask }, time, true);
}

/// Begins the deploys together, each with so many waiters, who arrive within 2 s.
pub fn together(faults: Faults, deploys: impl IntoIterator<Item = Deploy>, waiters: u64, until: i64) -> Figures {
    figures(faults, until, |service| {
        let begin = |deploy: Deploy| {
            let deploy = service.begin(Deploy { began: at(START), ..deploy });
            for number in 0..waiters {
                let time = deploy.began + Duration::from_millis(40 * number);
                wait(service, &deploy, number, Ask::new(deploy.resource.clone()), time);
            }
            deploy
        };
        deploys.into_iter().map(begin).collect()
    })
}

/// One deployment, alone in the service.
pub fn alone(deploy: Deploy, waiters: u64) -> Figures {
    together(Faults::default(), [deploy], waiters, WINDOW)
}

/// Deployments of one kind whose lengths are spread evenly from `shortest` seconds over `spread` seconds more.
pub fn crowd(kind: Kind, count: u32, shortest: u64, spread: u64) -> Vec<Deploy> {
    let deploy = |number: u32| Deploy {
        // Multiplying by a prime mixes the order of the ends.
        lasts: Duration::from_secs(shortest) + Duration::from_secs(spread) * (number * 7919 % count) / count,
        ..Deploy::of(kind, &format!("app-{number}"))
    };
    (0..count).map(deploy).collect()
}

/// 1,000 deployments of all kinds at once, without waiters, while AWS allows each API 5 calls a second.
pub fn throttled_thousand() -> Figures {
    let mut rng = Rng::with_seed(0);
    let deploy = |(number, kind): (u32, Kind)| {
        Deploy::of(kind, &format!("app-{number}")).lasting(rng.u64(60..180)).failing(rng.u32(..2))
    };
    let deploys = (0..1000).zip(Kind::ALL.into_iter().cycle()).map(deploy);
    together(Faults { allowance: Some(5), ..Faults::default() }, deploys, 0, 1800)
}

/// Plays a crowd of each kind that has a shared listing, with random faults, and panics at a wrong or an early verdict.
/// One late sweep can end many of its waits together, so the caller bounds `unanswered` over all its crowds.
pub fn crowd_with_faults(seed: u64) -> Figures {
    let mut rng = Rng::with_seed(seed);
    let usual = Faults::random(&mut rng, at(200));
    // An outage can rightly end a wait without a verdict. So can the usual rates of kills and failed calls, because a
    // sweep of a whole crowd makes so many calls that it would hardly ever finish.
    let [kill, freeze, fail] = [usual.kill, usual.freeze, usual.fail].map(|rate| rate / 8);
    let faults = Faults { outages: Default::default(), kill, freeze, fail, ..usual };
    let deploys = [Kind::Stack, Kind::Pack, Kind::Request].into_iter().flat_map(|kind| crowd(kind, 30, 5, 240));
    let vary =
        |deploy: Deploy| Deploy { silent: rng.u8(..4) > 0, variant: rng.u32(..420), ..deploy.failing(rng.u32(..2)) };
    together(faults, deploys.map(vary).collect::<Vec<_>>(), 1, WINDOW)
}

/// An update of 10 minutes with one waiter, after three that took as long. The calls are those of the last alone.
pub fn usual_length(kind: Kind) -> Figures {
    let updates = |count: i64| {
        figures(Faults::default(), WINDOW * count, |service| {
            let first = Deploy { began: at(-WINDOW), ..Deploy::of(kind, "app").lasting(600) };
            let mut last = service.world.write().unwrap().add(first);
            for number in 0..count {
                last = service.begin(Deploy { began: at(START + WINDOW * number), ..last.then(Verb::Update) });
                wait(service, &last, 0, Ask::new(last.resource.clone()), last.began);
            }
            vec![last]
        })
    };
    let (before, with_last) = (updates(3), updates(4));
    Figures { calls: with_last.calls - before.calls, ..with_last }
}

/// A polled stack set operation on 10,000 instances, two of which fail. `has_total` is whether AWS gives their number.
pub fn large_stack_set(seconds: u64, has_total: bool) -> Figures {
    let variant = if has_total { 6 } else { 0 };
    alone(Deploy { size: 10_000, variant, ..Deploy::of(Kind::StackSet, "app").lasting(seconds).failing(2).silent() }, 1)
}

/// A stack of 10 minutes in express mode. It ends after five, and its ECS services in turn during the last quarter.
pub fn express_stack(services: u32) -> Deploy {
    Deploy { express: true, children: Children::Services(services), ..Deploy::of(Kind::Stack, "app").lasting(600) }
}

/// A wait that begins in the last minute of a polled rollback of 480 resources. It also returns the pages of the log.
pub fn large_rollback() -> (Figures, usize) {
    let update =
        Deploy { verb: Verb::Update, size: 481, ..Deploy::of(Kind::Stack, "app").lasting(1500).failing(1).silent() };
    let figures = figures(Faults::default(), WINDOW, |service| {
        let deploy = service.begin(Deploy { began: at(START + 60 - 1500), ..update.clone() });
        wait(service, &deploy, 0, Ask::new(deploy.resource.clone()), at(START));
        vec![deploy]
    });
    (figures, update.stack_events(0).len().div_ceil(100))
}

/// How a waiter says that it means the operation which is about to begin.
#[derive(Clone, Copy, Debug)]
pub enum Selector {
    Since,
    /// `run`, with a command that exits when the operation ends.
    Run,
}

/// A polled create or update of a stack that lasts so many seconds, and that begins a second after its wait.
pub fn selected(selector: Selector, verb: Verb, seconds: u64) -> Figures {
    figures(Faults::default(), WINDOW, |service| {
        let create = Deploy::of(Kind::Stack, "app").lasting(seconds).silent();
        if verb == Verb::Update {
            service.begin(Deploy { began: at(-WINDOW), ..create.clone() });
        }
        let deploy = service.begin(Deploy { verb, began: at(START + 1), ..create });
        let ask = Ask::new(deploy.resource.clone());
        match selector {
            Selector::Since => wait(service, &deploy, 0, Ask { pick: Pick::Since(at(START)), ..ask }, at(START)),
            Selector::Run => {
                let exit = CommandExit { at: deploy.ended(), failure: None };
                service.run_command(Registration { id: waiter_id(&deploy, 0), ask }, at(START - 3), exit);
            }
        }
        vec![deploy]
    })
}

/// The lags when the look that would read a stack's end is killed, for an end at each second between two sweeps.
pub fn killed_probe() -> Figures {
    let lag = |seconds: u64| {
        let faults = Faults { kill_at: Some(at(START) + Duration::from_secs(seconds)), ..Faults::default() };
        together(faults, [Deploy::of(Kind::Stack, "app").lasting(seconds)], 1, WINDOW).worst_lag()
    };
    Figures { lags: (120..180).map(lag).collect(), ..Figures::default() }
}

/// The third hour of a hub whose members have nothing deployed. The members' events count, although they pay for them.
/// It also returns the most calls that one API gets in that hour, in one member account and region.
pub fn idle_hub(accounts: u32, regions: &[&str]) -> (Figures, f64) {
    let places = (0..accounts).flat_map(|index| {
        regions.iter().map(move |region| Place { account: account(index), region: (*region).into() })
    });
    let places: Vec<Place> = places.collect();
    let play_hours = |hours: u32| {
        let end = Duration::from_secs(3600) * hours;
        let send = |service: &Arc<Service>, place: &Place, first: Duration, every: Duration| {
            for delay in (0..).map(|count| first + every * count).take_while(|delay| *delay < end) {
                let event = envelope(place, at(0) + delay, "aws.events", "Scheduled Event", &[], &json!({}));
                service.post(event.to_string(), delay);
            }
        };
        let (service, ()) = play(Faults::default(), end.as_secs().cast_signed(), |service| {
            for (place, number) in places.iter().zip(0..) {
                send(service, place, pace::HEARTBEAT * number / places.len() as u32, pace::HEARTBEAT);
            }
        });
        let mut figures = totals(&service);
        figures.units[PRICES.len() - 1] += places.len() as f64 * end.div_duration_f64(pace::HEARTBEAT);
        let by_api: Vec<u32> = service.trace().calls.values().map(|seconds| seconds.values().sum()).collect();
        (figures, by_api)
    };
    let ((two, calls_in_two), (three, calls_in_three)) = (play_hours(2), play_hours(3));
    let busiest = calls_in_three.iter().zip(calls_in_two).map(|(three, two)| three - two).max().unwrap();
    let units = std::array::from_fn(|index| three.units[index] - two.units[index]);
    (Figures { calls: three.calls - two.calls, units, ..Figures::default() }, f64::from(busiest) / places.len() as f64)
}
