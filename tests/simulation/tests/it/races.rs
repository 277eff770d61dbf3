//! Races that are too rare for 500 seeds to be sure to hit, scripted by hand.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use deploywatch_core::track::{LookTimer, Policy, Schedule};
use deploywatch_core::waiter::Waiter;
use deploywatch_core::{Deployment, Hint, News, Resource};
use deploywatch_engine::{Engine, Entry, Error, Item, Key, MemoryStore, Read, Span, Store, Table, Timer, Wake};
use deploywatch_simulation::stage::{Connector, Paused};
use deploywatch_simulation::world::CallModel;

use crate::common::*;

/// A timer that sends nothing, because these tests start each look themselves.
struct Mute;

#[async_trait]
impl Timer for Mute {
    async fn send(&self, _: &Wake, _: Duration) -> Result<(), Error> {
        Ok(())
    }
}

pub fn engine(store: Arc<dyn Store>, clock: Paused) -> Engine {
    Engine {
        table: Table::new(store, Arc::new(clock)),
        timer: Arc::new(Mute),
        policy: Policy::default(),
        outputs_vault: None,
    }
}

async fn timer(engine: &Engine, resource: &Resource) -> Option<LookTimer> {
    engine.table.load::<Schedule>(&Key::schedule(resource)).await.unwrap().unwrap().record.timer()
}

async fn look(engine: &Engine, resource: &Resource, connector: &Connector) {
    engine.on_wake(&Wake::Look(timer(engine, resource).await.unwrap()), connector).await.unwrap();
}

/// Makes each look when it is due, until the schedule is idle or `end` comes.
pub async fn look_when_due(engine: &Engine, resource: &Resource, stage: &Arc<Stage>, end: Time) {
    while let Some(alarm) = timer(engine, resource).await.filter(|alarm| alarm.due < end) {
        stage.clock.until(alarm.due).await;
        engine.on_wake(&Wake::Look(alarm), &stage.connector()).await.unwrap();
    }
}

pub async fn answer(engine: &Engine) -> Option<Answer> {
    engine.table.waiter("waiter").await.unwrap().unwrap().answer
}

fn began(deploy: &Deploy, id: Option<String>) -> Vec<Hint> {
    vec![Hint {
        resource: deploy.resource.clone(),
        news: News::Began,
        at: deploy.began,
        id,
        pushed: true,
        caller: None,
    }]
}

/// After a given number of calls, blocks every call until the test releases them.
struct Freezing {
    store: Arc<MemoryStore>,
    clock: Paused,
    calls: AtomicUsize,
    after: usize,
    thaw: Time,
}

impl Freezing {
    async fn reach(&self) -> &MemoryStore {
        if self.calls.fetch_add(1, Relaxed) >= self.after {
            self.clock.until(self.thaw).await;
        }
        &self.store
    }
}

#[async_trait]
impl Store for Freezing {
    async fn get(&self, key: &Key) -> Result<Option<Item>, Error> {
        self.reach().await.get(key).await
    }

    async fn commit(&self, items: Vec<Item>) -> Result<(), Error> {
        self.reach().await.commit(items).await
    }

    async fn query(&self, partition: &str, prefix: &str) -> Result<Vec<Item>, Error> {
        self.reach().await.query(partition, prefix).await
    }

    async fn entries(&self, span: &Span) -> Result<Vec<Entry>, Error> {
        self.reach().await.entries(span).await
    }
}

#[tokio::test(start_paused = true)]
async fn a_look_that_lost_its_lease_opens_nothing_on_a_resting_chain() {
    for after in 0..12 {
        let (stage, store) = (Stage::open(), Arc::new(MemoryStore::default()));
        let (clock, connector, healthy) = (stage.clock, stage.connector(), engine(store.clone(), stage.clock));
        let pack = stage.add(0, Deploy::of(Kind::Pack, "base"));
        stage.add(190, pack.clone().then(Verb::Update).lasting(60));
        healthy.hint(began(&pack, None)).await;

        let first = Wake::Look(timer(&healthy, &pack.resource).await.unwrap());
        let frozen = engine(Arc::new(Freezing { store, clock, calls: 0.into(), after, thaw: at(200) }), clock);
        let others = async {
            for second in 50..180 {
                clock.until(at(second)).await;
                if let Some(alarm) = timer(&healthy, &pack.resource).await {
                    healthy.on_wake(&Wake::Look(alarm), &connector).await.unwrap();
                }
            }
        };
        tokio::join!(frozen.on_wake(&first, &connector), others).0.unwrap();

        let Key { partition, sort } = Key::deployment(&pack.resource, "");
        let stored: Vec<Deployment> = healthy.table.load_all(&partition, &sort).await.unwrap();
        let settled: Vec<bool> = stored.iter().map(|deployment| deployment.report.state.is_final()).collect();
        assert_eq!((settled, timer(&healthy, &pack.resource).await), (vec![true], None), "after {after} calls");
    }
}

/// The first call shows what was so 4 s ago.
struct StaleOnce(Paused, AtomicUsize);

#[async_trait]
impl CallModel for StaleOnce {
    async fn moment(&self, _: &'static str, _: bool) -> Read<Time> {
        Ok(self.0.now() - Duration::from_secs(if self.1.fetch_add(1, Relaxed) == 0 { 4 } else { 0 }))
    }
}

#[tokio::test(start_paused = true)]
async fn a_stale_read_by_name_does_not_put_a_new_stack_before_its_forerunner() {
    let (stage, failed) = Stage::with(-100, Deploy::of(Kind::Stack, "app").lasting(30).failing(1));
    stage.add(-30, Deploy::of(Kind::Stack, "app").then(Verb::Delete).lasting(28));
    let new = stage.add(-1, Deploy::of(Kind::Stack, "app").lasting(30));

    let engine = engine(Arc::new(MemoryStore::default()), stage.clock);
    engine.hint(began(&new, Some(new.stack_id(0)))).await;
    let ask = Ask { pick: Pick::Since(failed.began), ..Ask::new(failed.resource.clone()) };
    engine.register(&Registration { id: "waiter".into(), ask }, false).await.unwrap();
    let connector = Connector { call_model: Arc::new(StaleOnce(stage.clock, 0.into())), ..stage.connector() };
    look(&engine, &failed.resource, &connector).await;

    let answer = answer(&engine).await;
    assert_eq!(answer.map(|answer| (answer.exit, answer.report.started_at)), Some((Exit::Failed, Some(failed.began))));
}

#[tokio::test(start_paused = true)]
async fn an_issuance_that_is_only_remembered_does_not_answer_for_its_renewal() {
    let (stage, issuance) = Stage::with(-3, Deploy::of(Kind::Certificate, "app").lasting(2));
    stage.add(-1, issuance.then(Verb::Renew).lasting(3).failing(1));
    stage.add(2, issuance.then(Verb::Delete).lasting(0));

    let (engine, connector) = (engine(Arc::new(MemoryStore::default()), stage.clock), stage.connector());
    engine.hint(began(&issuance, None)).await;
    look(&engine, &issuance.resource, &connector).await;
    // The waiter's first look shows the issuance as running, and its next shows nothing.
    stage.lag(Duration::from_secs(3), at(2));
    let ask = Ask { grace: Duration::from_secs(5), ..since(&issuance, 0) };
    engine.register(&Registration { id: "waiter".into(), ask }, false).await.unwrap();
    let exit = loop {
        look(&engine, &issuance.resource, &connector).await;
        if let Some(answer) = answer(&engine).await {
            break answer.exit;
        }
        tokio::time::sleep(Duration::from_secs(2)).await;
    };
    assert_eq!(exit, Exit::NotFound);
}

/// A store whose every call fails between two times.
struct Down(MemoryStore, Paused, std::ops::Range<Time>);

impl Down {
    fn reach(&self) -> Result<&MemoryStore, Error> {
        if self.2.contains(&self.1.now()) { Err(Error::Unavailable("connection refused".into())) } else { Ok(&self.0) }
    }
}

#[async_trait]
impl Store for Down {
    async fn get(&self, key: &Key) -> Result<Option<Item>, Error> {
        self.reach()?.get(key).await
    }

    async fn commit(&self, items: Vec<Item>) -> Result<(), Error> {
        self.reach()?.commit(items).await
    }

    async fn query(&self, partition: &str, prefix: &str) -> Result<Vec<Item>, Error> {
        self.reach()?.query(partition, prefix).await
    }

    async fn entries(&self, span: &Span) -> Result<Vec<Entry>, Error> {
        self.reach()?.entries(span).await
    }
}

#[tokio::test(start_paused = true)]
async fn progress_tells_within_ten_seconds_of_a_service_that_is_down_or_does_not_look() {
    for (down, problem) in [(at(1)..Time::MAX, "connection refused"), (at(0)..at(0), "next read of AWS is late")] {
        let stage = Stage::open();
        let engine = engine(Arc::new(Down(MemoryStore::default(), stage.clock, down)), stage.clock);
        let client = deploywatch_engine::Client::new(engine.table.clone(), Arc::new(engine));
        let registration = Registration { id: "waiter".into(), ask: Ask::new(Deploy::of(Kind::Pack, "app").resource) };
        let told = std::sync::Mutex::new(String::new());
        let progress = |waiter: &Waiter| told.lock().unwrap().extend(waiter.trouble().map(ToString::to_string));
        tokio::time::timeout(Duration::from_secs(10), client.wait(&registration, &progress)).await.unwrap_err();
        assert!(told.lock().unwrap().contains(problem), "{told:?}");
    }
}

/// One API shows what was so 5 s ago, and all others show the present.
struct StaleApi(Paused, &'static str);

#[async_trait]
impl CallModel for StaleApi {
    async fn moment(&self, api: &'static str, _: bool) -> Read<Time> {
        Ok(self.0.now() - Duration::from_secs(if api == self.1 { 5 } else { 0 }))
    }
}

fn with_stale(api: &'static str, stage: &Arc<Stage>) -> Connector {
    Connector { call_model: Arc::new(StaleApi(stage.clock, api)), ..stage.connector() }
}

#[tokio::test(start_paused = true)]
async fn a_stale_put_does_not_bring_back_the_success_before_it() {
    let (stage, made) = Stage::with(-10, Deploy::of(Kind::OrgRule, "app"));
    stage.add(100, made.then(Verb::Update).lasting(20).failing(3));
    let engine = engine(Arc::new(MemoryStore::default()), stage.clock);
    engine.hint(began(&made, None)).await;
    look_when_due(&engine, &made.resource, &stage, at(100)).await;

    stage.clock.until(at(103)).await;
    engine.register(&Registration { id: "waiter".into(), ask: Ask::new(made.resource.clone()) }, false).await.unwrap();
    look(&engine, &made.resource, &with_stale("DescribeOrganizationConfigRules", &stage)).await;
    look_when_due(&engine, &made.resource, &stage, Time::MAX).await;
    assert_eq!(answer(&engine).await.unwrap().exit, Exit::Failed);
}

/// The first look comes after the grace. It finds a new stack of the same name, while the list of deleted stacks does
/// not show the old one yet.
#[tokio::test(start_paused = true)]
async fn a_delete_is_not_missed_while_the_list_of_deleted_stacks_lags() {
    let (stage, old) = Stage::with(-100, Deploy::of(Kind::Stack, "app").lasting(30));
    stage.add(-3, old.then(Verb::Delete).lasting(1));
    stage.add(-1, Deploy::of(Kind::Stack, "app").lasting(600));

    let engine = engine(Arc::new(MemoryStore::default()), stage.clock);
    let ask = Ask { for_delete: true, grace: Duration::ZERO, ..since(&old, -20) };
    engine.register(&Registration { id: "waiter".into(), ask }, false).await.unwrap();
    look(&engine, &old.resource, &with_stale("ListStacks", &stage)).await;
    look_when_due(&engine, &old.resource, &stage, at(60)).await;
    assert_eq!(answer(&engine).await.unwrap().exit, Exit::Success);
}

/// Only the summary shows the present. The other reads show what was so 5 s ago.
struct FreshSummary(Paused);

#[async_trait]
impl CallModel for FreshSummary {
    async fn moment(&self, api: &'static str, _: bool) -> Read<Time> {
        Ok(self.0.now() - Duration::from_secs(if api.ends_with("Statuses") { 0 } else { 5 }))
    }
}

#[tokio::test(start_paused = true)]
async fn the_rows_of_an_earlier_delete_do_not_fail_a_new_put_fast() {
    let (stage, made) = Stage::with(-100, Deploy::of(Kind::OrgPack, "app"));
    stage.add(-40, made.then(Verb::Delete).lasting(10).failing(3));
    stage.add(-2, made.then(Verb::Update).lasting(20));

    let engine = engine(Arc::new(MemoryStore::default()), stage.clock);
    let ask = Ask { fail_fast: true, ..Ask::new(made.resource.clone()) };
    engine.register(&Registration { id: "waiter".into(), ask }, false).await.unwrap();
    let torn = Connector { call_model: Arc::new(FreshSummary(stage.clock)), ..stage.connector() };
    look(&engine, &made.resource, &torn).await;
    assert_eq!(answer(&engine).await.map(|answer| answer.exit), None);
}
