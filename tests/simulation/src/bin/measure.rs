//! Measures what needs no sockets: calls and billed requests in virtual time, and how the work grows with size.

#![allow(clippy::unwrap_used, clippy::indexing_slicing)]

use std::sync::Arc;
use std::time::{Duration, Instant};

use deploywatch_core::{Ask, Kind, Registration, State, Time};
use deploywatch_engine::Key;
use deploywatch_resources::{Context, Schema, Verdict};
use deploywatch_simulation::chaos::{Faults, Service, runtime};
use deploywatch_simulation::stage::{Stage, at};
use deploywatch_simulation::world::Deploy;
use serde_json::{Value, json};

/// The seconds that are played around a deployment of 10 minutes.
const WINDOW: i64 = 900;
/// List prices, in dollars per million. A function has 256 MB, and each queued message is sent, received and deleted.
const PRICES: [(&str, f64); 7] = [
    ("invocations", 0.20),
    ("function milliseconds", 0.016_666_7 / 4.0),
    ("queued messages", 0.40 * 3.0),
    ("read units", 0.125),
    ("write units", 0.625),
    ("topic messages", 0.50),
    ("bus events", 1.00),
];

/// Plays deploys through the simulated service for the given number of seconds. Each has the given number of waiters.
fn serve(faults: Faults, deploys: impl IntoIterator<Item = Deploy>, waiters: usize, seconds: i64) -> Arc<Service> {
    runtime().block_on(async {
        let service = Service::start(faults, fastrand::Rng::with_seed(0));
        service.world.write().unwrap().organization = 3;
        for deploy in deploys.into_iter().map(|deploy| service.begin(Deploy { began: at(10), ..deploy })) {
            for number in 0..waiters {
                let registration = Registration {
                    id: format!("waiter-{}-{number}", deploy.serial),
                    ask: Ask::new(deploy.resource.clone()),
                };
                service.wait(registration, at(10) + Duration::from_millis(40 * number as u64), false);
            }
        }
        service.clock.until(at(seconds)).await;
        assert_eq!(service.trace().violations, [""; 0]);
        assert_eq!(service.trace().answers.len(), waiters);
        service
    })
}

fn calls(service: &Service) -> u32 {
    service.trace().calls.values().flat_map(|seconds| seconds.values()).sum()
}

fn ten_minutes(kind: Kind, waiters: usize) -> Arc<Service> {
    serve(Faults::default(), [Deploy::of(kind, "app").lasting(600)], waiters, WINDOW)
}

fn read_calls(idle: &Service) {
    println!("| Read calls in 10 minutes | 1 waiter | 50 waiters |\n|---|---|---|");
    for kind in Kind::ALL {
        let [one, fifty] = [1, 50].map(|waiters| calls(&ten_minutes(kind, waiters)) - calls(idle));
        println!("| {kind} | {one} | {fifty} |");
    }
}

fn cost(idle: &Service) {
    let billed = |service: &Service| PRICES.map(|(what, _)| service.trace().billed.get(what).map_or(0, |n| *n) as f64);
    let row = |name: &str, units: [f64; PRICES.len()], times: f64| {
        let dollars = units.iter().zip(PRICES).map(|(units, (_, price))| units * price).sum::<f64>() * times / 1e6;
        println!("| {name} | {} | ${dollars:.2} |", units.map(|units| units.to_string()).join(" | "));
    };
    println!("\n| One | {} | 1,000, or 30 days |", PRICES.map(|(what, _)| what).join(" | "));
    println!("{}|", "|---".repeat(PRICES.len() + 2));
    let at_rest = billed(idle);
    for kind in Kind::ALL {
        let at_work = billed(&ten_minutes(kind, 0));
        row(kind.as_str(), std::array::from_fn(|n| at_work[n] - at_rest[n]), 1000.0);
    }
    row("idle quarter of an hour", at_rest, (30 * 86_400 / WINDOW) as f64);
    println!("\nThe idle quarter makes {} read calls", calls(idle));
}

fn crowd() {
    let mut rng = fastrand::Rng::with_seed(0);
    let deploys = (0..1000).map(|n| {
        Deploy::of(Kind::ALL[n % Kind::ALL.len()], &format!("app-{n}")).lasting(rng.u64(60..180)).failing(rng.u32(..2))
    });
    let deploys: Vec<Deploy> = deploys.collect();
    let service = serve(Faults { allowance: Some(5), ..Faults::default() }, deploys.clone(), 0, 3600);
    let trace = service.trace();
    let signalled = |deploy: &&Deploy| {
        trace.topic.iter().any(|(_, report)| report.target == deploy.resource.name && report.state == deploy.truth())
    };
    let last_signal = trace.topic.last().unwrap().0;
    let seconds = last_signal.since(at(10)).as_secs();
    let (api, made) = trace
        .calls
        .iter()
        .map(|(api, seconds)| (api, seconds.range(..=last_signal.millis() / 1000).map(|(_, made)| made).sum::<u32>()))
        .max_by_key(|(_, made)| *made)
        .unwrap();
    let share = f64::from(made) / (5 * seconds) as f64 * 100.0;
    println!(
        "\n1,000 at once: {} right after {seconds} s; {api} was called {made} times, {share:.0}% of its allowance",
        deploys.iter().filter(signalled).count()
    );
}

fn peak_megabytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<u64>().ok())
        .unwrap_or(0)
        / 1024
}

/// The shortest of five runs. `work` returns the part of its time that must not be counted.
fn best_of_five(work: impl Fn() -> Duration) -> Duration {
    let time = |_| {
        let (start, excused) = (Instant::now(), work());
        start.elapsed() - excused
    };
    (0..5).map(time).min().unwrap()
}

fn unordered_list() {
    let schema =
        Schema::new("Any::Such::Type", json!({"properties": {"Rules": {"type": "array", "insertionOrder": false}}}))
            .unwrap();
    let rule = |n: u32| json!({"Port": n % 70, "Cidr": format!("10.0.{}.0/24", n / 70), "Protocol": "tcp"});
    let mut read: Vec<Value> = (0..5000).map(rule).collect();
    read.iter_mut().for_each(|member| member["Description"] = json!("added by AWS"));
    fastrand::Rng::with_seed(0).shuffle(&mut read);
    let (desired, actual) = (json!({"Rules": (0..5000).map(rule).collect::<Value>()}), json!({"Rules": read}));
    let took = best_of_five(|| {
        assert_eq!(
            deploywatch_resources::diff(&schema, &desired, &actual, &Context::default()).verdict,
            Verdict::Match
        );
        Duration::ZERO
    });
    println!("5,000 unordered objects: {took:.0?}, at a peak of {} MB\n", peak_megabytes());
}

/// How the time of `diff` grows with a list of rules, whose type has a transform as a security group's has.
fn list_growth() {
    let text = json!({"type": "string"});
    let document = json!({
        "properties": {"Rules": {"type": "array", "insertionOrder": false, "items": {"properties": {"Cidr": text, "Protocol": text, "Port": {"type": "integer"}}}}},
        "propertyTransform": {"/properties/Rules/*/Port": "Protocol = 'all' ? -1 : Port"},
        "handlers": {"read": {}},
    });
    let schema = Schema::new("Any::Such::Type", document).unwrap();
    let rule = |n: u32| json!({"Port": n % 50, "Cidr": format!("2001:db8:{:x}::/48", n / 50 + 1), "Protocol": "tcp"});
    let respelled = |n: u32| json!({"Port": (n % 50).to_string(), "Cidr": format!("2001:0db8:{:04x}:0:0:0:0:0/48", n / 50 + 1), "Protocol": "TCP"});
    let changed = |every: u32| {
        move |n: u32| {
            let mut member = rule(n);
            if n.is_multiple_of(every) {
                member["Port"] = json!(2000 + n % 50);
            }
            member
        }
    };
    let cases = [
        ("shuffled", &rule as &dyn Fn(u32) -> Value, Verdict::Match),
        ("shuffled and respelled", &respelled, Verdict::Match),
        ("shuffled, 1 in 50 changed", &changed(50), Verdict::Drift),
        ("shuffled, all changed", &changed(1), Verdict::Drift),
    ];
    println!("| Members | 100 | 1,000 | 10,000 | Ratios |\n|---|---|---|---|---|");
    for (name, read_back, verdict) in cases {
        let [small, medium, large] = [100, 1000, 10_000].map(|size| {
            let mut read: Vec<Value> = (0..size).map(read_back).collect();
            fastrand::Rng::with_seed(0).shuffle(&mut read);
            let (desired, actual) = (json!({"Rules": (0..size).map(rule).collect::<Value>()}), json!({"Rules": read}));
            best_of_five(|| {
                assert_eq!(
                    deploywatch_resources::diff(&schema, &desired, &actual, &Context::default()).verdict,
                    verdict
                );
                Duration::ZERO
            })
        });
        let (first, second) = (medium.div_duration_f64(small), large.div_duration_f64(medium));
        println!("| {name} | {small:.1?} | {medium:.1?} | {large:.1?} | {first:.1}, {second:.1} |");
    }
    println!();
}

/// The time for one verdict on a deployment of this size, without the simulator's own time.
fn verdict(kind: Kind, size: u32) -> Duration {
    best_of_five(|| {
        runtime().block_on(async {
            let stage = Stage::open();
            stage.world.write().unwrap().organization = size;
            let deploy = stage.add(-1000, Deploy { size, stuck: true, ..Deploy::of(kind, "app").lasting(600) });
            assert_eq!(stage.wait(Ask::new(deploy.resource)).await.report.state, State::Succeeded);
            *stage.world.read().unwrap().busy.lock().unwrap()
        })
    })
}

/// The time for a verdict, a page of `list` and the whole `history`, on a resource with `count` stored deployments.
fn among_stored(count: u32) -> Duration {
    best_of_five(|| {
        runtime().block_on(async {
            let (start, stage) = (Instant::now(), Stage::open());
            let resource = stage.add(-1000, Deploy::of(Kind::Stack, "app")).resource;
            let client = deploywatch_engine::in_process(Arc::new(stage.connector()), Arc::new(stage.clock));
            let ask = |id: &str| Registration { id: id.into(), ask: Ask::new(resource.clone()) };
            client.wait(&ask("first"), &|_| {}).await;
            let record = client.history(&resource).await.unwrap().remove(0);
            for number in 1..count {
                client.table.save(Key::deployment(&resource, &number.to_string()), 0, &record).await.unwrap();
            }
            let filling = start.elapsed();
            assert_eq!(client.wait(&ask("second"), &|_| {}).await.report.state, State::Succeeded);
            assert_eq!(client.list(Time::EPOCH, Time::MAX, 50, &|_| true).await.unwrap().len(), 50);
            assert_eq!(client.history(&resource).await.unwrap().len(), count as usize);
            filling
        })
    })
}

fn scaling() {
    println!("| Size | Time | Ten times as many | Ratio | Peak so far |\n|---|---|---|---|---|");
    let row = |size: u32, noun: &str, time: &dyn Fn(u32) -> Duration| {
        let (small, large) = (time(size), time(size * 10));
        let (ratio, peak) = (large.div_duration_f64(small), peak_megabytes());
        println!("| {size} {noun} | {small:.1?} | {large:.1?} | {ratio:.1} | {peak} MB |");
    };
    row(1000, "accounts", &|size| verdict(Kind::OrgPack, size));
    row(10_000, "instances", &|size| verdict(Kind::StackSet, size));
    row(1000, "stack events", &|size| verdict(Kind::Stack, size / 2));
    row(1000, "stored deployments", &among_stored);
    println!();
}

fn main() {
    // A process's peak memory only rises, so the case whose memory is measured runs first.
    unordered_list();
    scaling();
    list_growth();
    let idle = serve(Faults::default(), [], 0, WINDOW);
    read_calls(&idle);
    cost(&idle);
    crowd();
}
