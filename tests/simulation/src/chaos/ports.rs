//! The engine's traits for one simulated Lambda invocation. Any call may be slow, fail, succeed and report failure, or
//! kill the invocation.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use deploywatch_core::status::Vocabulary;
use deploywatch_core::track::Schedule;
use deploywatch_core::waiter::{Answer, Registration};
use deploywatch_core::{Deployment, Fault, ReadError, Report, Time, pace};
use deploywatch_engine::records::WaiterRecord;
use deploywatch_engine::{Clock, Entry, Error, Item, Key, Read, Registrar, Sender, Span, Store, Timer, Wake};
use fastrand::Rng;
use tokio::sync::Notify;

use super::Service;
use super::outages::Outage;
use crate::world::CallModel;

/// The bounds that the guarantees state, in milliseconds.
pub const MAX_STALENESS: u64 = 5000;
pub const MAX_SKEW: i64 = 1000;

/// How often each thing goes wrong, in a thousand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Faults {
    pub until: Time,
    pub lose: u32,
    pub repeat: u32,
    pub delay: u32,
    pub stale: u32,
    pub throttle: u32,
    pub fail: u32,
    pub kill: u32,
    /// A handler stops for longer than its lease, and then goes on.
    pub freeze: u32,
    pub skew: u32,
    /// How many calls a second each API allows.
    pub allowance: Option<u32>,
    pub outages: [Option<Outage>; 3],
    /// The first handler that reads a stack's events at or after this time is killed.
    pub kill_at: Option<Time>,
}

impl Faults {
    /// Each seed turns some faults off and others far up, which finds more than the same mix every time.
    pub fn random(rng: &mut Rng, until: Time) -> Self {
        // Only a run without faults can bound the lag.
        if rng.u8(..4) == 0 {
            return Self::default();
        }
        let outages = [(); 3].map(|()| rng.bool().then(|| Outage::random(rng, until)));
        let mut rate = |most: u32| if rng.u8(..4) == 0 { 0 } else { rng.u32(..=most) };
        Self {
            until,
            lose: rate(100),
            repeat: rate(300),
            delay: rate(200),
            stale: rate(600),
            throttle: rate(200),
            fail: rate(40),
            kill: rate(8),
            freeze: rate(8),
            skew: rate(1000),
            allowance: None,
            outages,
            kill_at: None,
        }
    }

    pub fn is_fault_free(&self) -> bool {
        self.until == Time::EPOCH
    }
}

pub struct Handler {
    pub(super) service: Arc<Service>,
    skew: i64,
    /// Whether faults may kill it. Clients are never killed, because a dead client has no verdict to check.
    mortal: bool,
    pub killed: Notify,
    pub frozen: Notify,
    /// The waiters that it loaded, and the moments that its reads of AWS showed.
    pub seen: Mutex<(Vec<String>, Vec<Time>)>,
}

impl Handler {
    pub fn new(service: &Arc<Service>, mortal: bool) -> Arc<Self> {
        let skew =
            if service.strikes(|faults| faults.skew) { service.roll(|rng| rng.i64(-MAX_SKEW..=MAX_SKEW)) } else { 0 };
        let (killed, frozen, seen) = Default::default();
        Arc::new(Self { service: service.clone(), skew, mortal, killed, frozen, seen })
    }

    async fn die(&self) {
        self.killed.notify_one();
        std::future::pending::<()>().await;
    }

    async fn travel(&self) {
        let service = &self.service;
        if self.mortal && service.strikes(|faults| faults.kill) {
            self.die().await;
        }
        if self.mortal && service.strikes(|faults| faults.freeze) {
            self.frozen.notify_one();
        }
        tokio::time::sleep(Duration::from_millis(service.roll(|rng| rng.u64(1..20)))).await;
    }

    /// Runs `work` with injected faults: it may be skipped, and it may report failure although it ran.
    async fn attempt<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let fail = || {
            if self.service.strikes(|faults| faults.fail) { Err(Error::Unavailable("injected".into())) } else { Ok(()) }
        };
        self.travel().await;
        fail()?;
        let result = work.await;
        self.travel().await;
        fail().and(result)
    }

    async fn effect(&self, effect: impl FnOnce()) -> Result<(), Error> {
        self.attempt(async {
            effect();
            Ok(())
        })
        .await
    }

    /// Checks what must hold of every write.
    fn check_write(&self, before: Option<&Item>, after: &Item) {
        let mut trace = self.service.trace();
        (self.service.clock.now(), &after.key.partition, &after.key.sort, &after.body).hash(&mut trace.digest);
        trace.digest.write_u64(after.version);
        // The handler can die after this write, or be told that the write failed. The stored waiter then still holds
        // what the handler read, so the oracle must count those reads.
        if let Some(waiter) = after.key.partition.strip_prefix("waiter#") {
            let latest = self.seen.lock().unwrap().1.iter().copied().max();
            trace.shown.entry(waiter.into()).or_default().extend(latest.map(|latest| (Time::EPOCH, latest)));
        }
        let settled = before.is_some_and(|before| match after.key.sort.split('#').next() {
            Some("deployment") => {
                let [before, after] =
                    [before, after].map(|item| serde_json::from_str::<Deployment>(&item.body).unwrap());
                // A record that nobody has been sent can still be announced. It then gets its caller and its labels.
                let mut announced = Deployment { announced: true, caller: after.caller.clone(), ..before.clone() };
                announced.report.labels.clone_from(&after.report.labels);
                before.report.state.is_final() && (before.announced || after != announced)
            }
            Some("waiter") => serde_json::from_str::<WaiterRecord>(&before.body).unwrap().waiter.answer.is_some(),
            _ => false,
        });
        if settled && before.is_some_and(|before| before.body != after.body) {
            trace.violations.push(format!("a final state changed: {:?}", after.key));
        }
        if let Some(timer) = (after.key.sort == "schedule")
            .then(|| serde_json::from_str::<Schedule>(&after.body).unwrap().timer())
            .flatten()
        {
            trace.sequences.insert(timer.resource, timer.sequence);
        }
    }
}

impl Clock for Handler {
    fn now(&self) -> Time {
        Time::from_millis(self.service.clock.now().millis() + self.skew)
    }
}

#[async_trait]
impl Store for Handler {
    async fn get(&self, key: &Key) -> Result<Option<Item>, Error> {
        let item = self.attempt(self.service.store.get(key)).await?;
        self.service.bill("read units", item.as_ref().map_or(0, |item| item.body.len()) / 4096 + 1);
        self.seen.lock().unwrap().0.extend(key.partition.strip_prefix("waiter#").map(Into::into));
        Ok(item)
    }

    async fn commit(&self, items: Vec<Item>) -> Result<(), Error> {
        let store = &self.service.store;
        self.attempt(async {
            let before: Vec<Option<Item>> = items.iter().map(|item| store.items().get(&item.key).cloned()).collect();
            store.commit(items.clone()).await?;
            // A transaction costs double. Removing an index entry costs a unit, and so does adding one.
            let units = |(before, after): (&Option<Item>, &Item)| {
                let entries = [before.as_ref().and_then(|before| before.index.as_ref()), after.index.as_ref()];
                let index_units = if entries[0] == entries[1] { 0 } else { entries.iter().flatten().count() };
                (after.body.len() / 1024 + 1) * items.len().min(2) + index_units
            };
            self.service.bill("write units", before.iter().zip(&items).map(units).sum());
            before.iter().zip(&items).for_each(|(before, after)| self.check_write(before.as_ref(), after));
            items.iter().filter(|item| item.fresh).for_each(|item| self.service.stream(item.key.clone()));
            Ok(())
        })
        .await
    }

    async fn query(&self, partition: &str, prefix: &str) -> Result<Vec<Item>, Error> {
        let items = self.attempt(self.service.store.query(partition, prefix)).await?;
        self.service.bill("read units", items.iter().map(|item| item.body.len()).sum::<usize>() / 4096 + 1);
        Ok(items)
    }

    async fn entries(&self, span: &Span) -> Result<Vec<Entry>, Error> {
        self.service.bill("read units", 1);
        let mut entries = self.attempt(self.service.store.entries(span)).await?;
        entries.retain(|_| !self.service.strikes(|faults| faults.stale / 4));
        Ok(entries)
    }
}

#[async_trait]
impl Timer for Handler {
    async fn send(&self, wake: &Wake, delay: Duration) -> Result<(), Error> {
        self.effect(|| self.service.wake(wake.clone(), Duration::from_secs(pace::queue_seconds(delay)))).await
    }
}

#[async_trait]
impl Registrar for Handler {
    async fn register(&self, registration: &Registration) -> Result<(), Error> {
        self.effect(|| self.service.post(deploywatch_events::encode(registration), Duration::ZERO)).await
    }
}

#[async_trait]
impl Sender for Handler {
    async fn to_topic(&self, report: &Report) -> Result<(), Error> {
        self.service.bill("topic messages", 1);
        self.effect(|| self.service.trace().topic.push((self.service.clock.now(), report.clone()))).await
    }

    /// To the engine, a failed entry is a failed delivery.
    async fn to_bus(&self, report: &Report) -> Result<(), Error> {
        if self.service.strikes(|faults| faults.throttle) {
            return Err(Error::Unavailable("the entry failed".into()));
        }
        self.service.bill("bus events", 1);
        self.effect(|| self.service.trace().bus.push(report.clone())).await
    }

    async fn call_back(&self, waiter: &str, answer: &Answer) -> Result<(), Error> {
        self.effect(|| self.service.answered(waiter, answer.clone())).await
    }
}

#[async_trait]
impl CallModel for Handler {
    async fn moment(&self, api: &'static str, eventual: bool) -> Read<Time> {
        let service = &self.service;
        let is_doomed =
            api == "DescribeStackEvents" && service.faults.kill_at.is_some_and(|at| at <= service.clock.now());
        if is_doomed && std::mem::replace(&mut service.trace().faults, 1) == 0 {
            self.die().await;
        }
        self.travel().await;
        if !service.admits(api) || service.strikes(|faults| faults.throttle) {
            return Err(ReadError::new(Fault::Throttled, api, "Rate exceeded"));
        }
        let now = service.clock.now();
        if let Some(outage) = service.outages().find(|outage| outage.api == api && outage.overlaps(now, now)) {
            service.trace().faults += 1;
            return Err(ReadError::new(outage.fault, api, "injected"));
        }
        let stale = eventual && service.strikes(|faults| faults.stale);
        let shown = now - Duration::from_millis(if stale { service.roll(|rng| rng.u64(..=MAX_STALENESS)) } else { 0 });
        self.seen.lock().unwrap().1.push(shown);
        Ok(shown)
    }

    fn served(&self, vocabulary: &Vocabulary, status: &str) {
        self.service.trace().statuses.extend(vocabulary.find(status).map(|status| (vocabulary.title, status.name)));
    }
}
