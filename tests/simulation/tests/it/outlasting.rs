//! The engine outlasts what one client, one item or one dead callback does to it.

use std::sync::Mutex;

use async_trait::async_trait;
use deploywatch_core::Warning;
use deploywatch_core::track::Policy;
use deploywatch_core::waiter::{Baseline, CommandExit, Waiter};
use deploywatch_engine::records::WaiterRecord;
use deploywatch_engine::{
    Client, Delivery, Engine, Entry, Error, Item, Key, MemoryStore, Outbox, Sender, Span, Store, Table, Timer, Wake,
    Work,
};

use crate::common::*;

/// A store with DynamoDB's limit on an item's size, a timer queue that the test empties, and channels that all fail.
#[derive(Default)]
struct Plumbing {
    store: MemoryStore,
    timers: Mutex<Vec<Wake>>,
    /// The error of every read.
    reads: Mutex<Option<Error>>,
    /// The error of every delivery.
    deliveries: Mutex<Option<Error>>,
    /// The sort key of the items whose writes are refused.
    unwritable: Mutex<Option<&'static str>>,
}

#[async_trait]
impl Store for Plumbing {
    async fn get(&self, key: &Key) -> Result<Option<Item>, Error> {
        self.reads.lock().unwrap().clone().map_or(Ok(()), Err)?;
        self.store.get(key).await
    }

    async fn commit(&self, items: Vec<Item>) -> Result<(), Error> {
        let unwritable = *self.unwritable.lock().unwrap();
        if items.iter().any(|item| item.body.len() > 400 * 1024 || Some(&*item.key.sort) == unwritable) {
            return Err(Error::Refused("the item is refused".into()));
        }
        self.store.commit(items).await
    }

    async fn query(&self, partition: &str, prefix: &str) -> Result<Vec<Item>, Error> {
        self.store.query(partition, prefix).await
    }

    async fn entries(&self, span: &Span) -> Result<Vec<Entry>, Error> {
        self.store.entries(span).await
    }
}

#[async_trait]
impl Timer for Plumbing {
    async fn send(&self, wake: &Wake, _: Duration) -> Result<(), Error> {
        self.timers.lock().unwrap().push(wake.clone());
        Ok(())
    }
}

#[async_trait]
impl Sender for Plumbing {
    async fn to_topic(&self, _: &Report) -> Result<(), Error> {
        self.deliveries.lock().unwrap().clone().map_or(Ok(()), Err)
    }

    async fn to_bus(&self, report: &Report) -> Result<(), Error> {
        self.to_topic(report).await
    }

    async fn call_back(&self, _: &str, answer: &Answer) -> Result<(), Error> {
        self.to_topic(&answer.report).await
    }
}

struct Service {
    stage: Arc<Stage>,
    plumbing: Arc<Plumbing>,
    engine: Engine,
    /// A question about a stack set whose operation succeeded a minute ago. One look answers it.
    ask: Ask,
}

impl Service {
    fn start() -> Self {
        let (stage, plumbing) = (Stage::open(), Arc::<Plumbing>::default());
        let table = Table::new(plumbing.clone(), Arc::new(stage.clock));
        let deploy = stage.add(-60, Deploy::of(Kind::StackSet, "app"));
        let ask = Ask { pick: Pick::Operation(deploy.operation_id()), ..about(&deploy) };
        Self {
            engine: Engine { table, timer: plumbing.clone(), policy: Policy::default(), outputs_vault: None },
            stage,
            plumbing,
            ask,
        }
    }

    async fn register(&self, id: &str, ask: &Ask, calls_back: bool) {
        self.engine.register(&Registration { id: id.into(), ask: ask.clone() }, calls_back).await.unwrap();
    }

    async fn wake(&self, wake: Wake) -> Work {
        self.engine.on_wake(&wake, &self.stage.connector()).await.unwrap()
    }

    async fn look(&self) -> Work {
        let timer = self.plumbing.timers.lock().unwrap().pop().unwrap();
        self.wake(timer).await
    }

    async fn answer(&self, id: &str) -> Answer {
        self.engine.table.waiter(id).await.unwrap().unwrap().answer.unwrap()
    }

    fn outbox(&self) -> Outbox {
        Outbox { table: self.engine.table.clone(), sender: self.plumbing.clone() }
    }
}

#[tokio::test(start_paused = true)]
async fn every_field_of_a_registration_is_bounded_and_its_waiter_is_told() {
    let (service, huge) = (Service::start(), "1".repeat(500_000));
    let baseline = |id: &str, identifier: &str| Pick::After {
        started: at(0),
        baseline: Some(Baseline { id: id.into(), began: at(0), identifier: Some(identifier.into()), deleting: false }),
    };
    let changes: [&dyn Fn(&mut Ask); 9] = [
        &|ask| ask.pick = baseline(&huge, "app:set-1"),
        &|ask| ask.pick = baseline("id", &huge),
        &|ask| ask.pick = baseline("id", "another_name:set-1"),
        &|ask| ask.pick = Pick::Operation(huge.clone()),
        &|ask| ask.pick = Pick::Operation("a_b".into()),
        &|ask| ask.identity = Some(huge.clone()),
        &|ask| ask.warnings = vec![Warning::Stored(huge.clone())],
        &|ask| ask.tolerance.ignored_accounts = [huge.clone()].into(),
        &|ask| ask.command = Some(CommandExit { at: at(0), failure: Some(huge.clone()) }),
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let (id, mut ask) = (number.to_string(), service.ask.clone());
        change(&mut ask);
        service.register(&id, &ask, false).await;
        assert_eq!(service.answer(&id).await.exit, Exit::CannotObserve, "{number}");
    }
    assert_eq!(*service.plumbing.timers.lock().unwrap(), []);
}

#[tokio::test(start_paused = true)]
async fn a_waiter_that_cannot_be_stored_is_ended_and_stalls_no_look() {
    let service = Service::start();
    service.register("large", &service.ask, false).await;
    service.register("small", &service.ask, false).await;
    // The first release stored such a waiter, which fits an item only without its report.
    let mut ask = service.ask.clone();
    ask.tolerance.ignored_accounts = ["1".repeat(400 * 1024 - 800)].into();
    let record = WaiterRecord { waiter: Waiter::new("large", ask, at(0)), calls_back: false };
    service.engine.table.save(Key::waiter("large"), 1, &record).await.unwrap();
    assert_eq!(service.look().await.failed_looks, 0);
    assert_eq!(service.answer("small").await.exit, Exit::Success);
    let large = service.answer("large").await;
    assert!(large.exit == Exit::CannotObserve && large.report.error.unwrap().contains("cannot store this waiter"));
}

#[tokio::test(start_paused = true)]
async fn a_look_that_cannot_store_its_result_is_counted() {
    let service = Service::start();
    service.register("one", &service.ask, false).await;
    *service.plumbing.unwritable.lock().unwrap() = Some("ledger");
    assert_eq!(service.look().await.unstored_looks, 1);
}

#[tokio::test(start_paused = true)]
async fn a_wait_on_an_unreadable_table_ends_after_three_minutes() {
    let service = Service::start();
    *service.plumbing.reads.lock().unwrap() = Some(Error::Unavailable("the table is throttling".into()));
    let client = Client::new(service.engine.table.clone(), Arc::new(service.engine.clone()));
    let answer = client.wait(&Registration { id: "one".into(), ask: service.ask }, &|_| {}).await;
    assert!(answer.exit == Exit::CannotObserve && answer.report.error.unwrap().ends_with("the table is throttling"));
    assert!((at(180)..at(205)).contains(&service.stage.clock.now()));
}

#[tokio::test(start_paused = true)]
async fn the_sweep_goes_on_past_a_schedule_of_an_unknown_kind() {
    let service = Service::start();
    service.register("one", &service.ask, false).await;
    let known = service.plumbing.store.items()[&Key::schedule(&service.ask.resource)].clone();
    let key = Key { partition: "later".into(), sort: "schedule".into() };
    let later = Item { key, body: known.body.replace("stack-set", "time-machine"), ..known };
    service.plumbing.commit(vec![later]).await.unwrap();
    service.stage.clock.until(at(60)).await;
    let work = service.wake(Wake::Sweep).await;
    assert_eq!((work.overdue, work.unreadable), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn only_a_callback_that_nobody_can_receive_is_discarded() {
    let why = || "the test's reason".to_owned();
    for (error, deadline, wanted) in [
        (Error::Refused(why()), Some(at(30)), Delivery::Discarded),
        (Error::Gone(why()), None, Delivery::Discarded),
        (Error::Refused(why()), Some(Time::MAX), Delivery::Postponed),
        (Error::Refused(why()), None, Delivery::Postponed),
        (Error::Unavailable(why()), Some(at(30)), Delivery::Postponed),
    ] {
        let service = Service::start();
        service.register("one", &Ask { deadline, ..service.ask.clone() }, true).await;
        service.look().await;
        service.stage.clock.until(at(60)).await;
        *service.plumbing.deliveries.lock().unwrap() = Some(error);
        assert_eq!(service.outbox().deliver(&Key::waiter("one")).await, Ok(wanted));
        let again = service.outbox().deliver(&Key::waiter("one")).await;
        assert_eq!(again, Ok(if wanted == Delivery::Discarded { Delivery::Nothing } else { wanted }));
    }
}

#[tokio::test(start_paused = true)]
async fn the_backlogs_age_grows_for_as_long_as_the_fault_lasts() {
    let service = Service::start();
    service.register("one", &service.ask, false).await;
    service.look().await;
    *service.plumbing.deliveries.lock().unwrap() = Some(Error::Refused("the topic refuses".into()));
    let table = &service.engine.table;
    for minute in 1..=600 {
        service.stage.clock.until(at(minute * 60)).await;
        service.outbox().sweep().await.unwrap();
        assert_eq!(table.backlog().await.unwrap().oldest.as_secs(), (minute as u64 - 1) * 60);
    }
    *service.plumbing.deliveries.lock().unwrap() = None;
    service.stage.clock.until(at(616 * 60)).await;
    service.outbox().sweep().await.unwrap();
    assert_eq!(table.backlog().await.unwrap(), Default::default());
}

#[tokio::test(start_paused = true)]
async fn a_temporary_error_of_the_table_is_retried_and_a_refusal_is_not() {
    for (error, calls) in [(Error::Unavailable(String::new()), 3), (Error::Refused(String::new()), 1)] {
        let made = std::cell::Cell::new(0);
        let call = || std::future::ready(if made.replace(made.get() + 1) < 2 { Err(error.clone()) } else { Ok(()) });
        let result = deploywatch_engine::persist_service(Duration::from_secs(60), call).await;
        assert_eq!((result.is_ok(), made.get()), (calls == 3, calls));
    }
}

#[tokio::test(start_paused = true)]
async fn a_waiter_that_could_not_be_stored_still_learns_of_the_commands_last_operation() {
    let service = Service::start();
    let first = service.stage.add(-10, Deploy::of(Kind::InstanceRefresh, "app").lasting(7));
    service.stage.add(-1, first.then(deploywatch_core::Verb::Update).lasting(30).failing(1));
    service.stage.lag(Duration::from_secs(5), at(1));
    let (pick, command) = (Pick::After { started: at(-12), baseline: None }, CommandExit { at: at(0), failure: None });
    service.register("one", &Ask { pick, command: Some(command), ..about(&first) }, false).await;
    for (second, unwritable) in [(0, None), (20, Some("waiter")), (40, Some("waiter")), (50, None)] {
        service.stage.clock.until(at(second)).await;
        *service.plumbing.unwritable.lock().unwrap() = unwritable;
        service.look().await;
    }
    assert_eq!(service.answer("one").await.exit, Exit::Failed);
}
