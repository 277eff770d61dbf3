//! Measures how the time of a verdict and of `diff` grows with size.

use std::sync::Arc;
use std::time::{Duration, Instant};

use deploywatch_core::waiter::{Ask, Registration};
use deploywatch_core::{Kind, State, Time};
use deploywatch_engine::Key;
use deploywatch_resources::{Context, Schema, Verdict};
use deploywatch_simulation::chaos::runtime;
use deploywatch_simulation::stage::Stage;
use deploywatch_simulation::world::Deploy;
use serde_json::{Value, json};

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
            assert_eq!(client.list(Time::EPOCH, Time::MAX, 50, &|_| true).await.unwrap().briefs.len(), 50);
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

pub fn measure() {
    unordered_list();
    scaling();
    list_growth();
}
