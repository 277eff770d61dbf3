//! Simulates Lambda, the queues, the table's stream and the rule that fires every minute, as Tokio tasks.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::DefaultHasher;
use std::sync::{Arc, Mutex, MutexGuard, RwLock};
use std::time::Duration;

use deploywatch_core::track::{Policy, SlowAfter};
use deploywatch_core::waiter::{Answer, Ask, CommandExit, Registration, command};
use deploywatch_core::{Exit, Hint, Kind, Report, Resource, Time};
use deploywatch_engine::{Client, Clock, Engine, Error, Key, MemoryStore, Outbox, Table, Wake};
use deploywatch_events::Message;
use fastrand::Rng;

use super::outages::Outage;
use super::ports::{Faults, Handler};
use crate::stage::{Connector, Paused};
use crate::world::{Deploy, World, home};

/// A message whose handler failed comes back after this long.
const VISIBILITY: Duration = Duration::from_secs(60);

/// A question, as it was put to the service.
#[derive(Clone, Debug)]
pub struct Asked {
    pub ask: Ask,
    /// By the true clock, as are the command's times.
    pub at: Time,
    /// When `run` asked for the latest operation, and when it then started its command. That exited at `at`.
    pub command: Option<(Time, Time)>,
}

/// The record of what happened in a run, which the oracle checks.
#[derive(Default)]
pub struct Trace {
    pub topic: Vec<(Time, Report)>,
    pub bus: Vec<Report>,
    pub questions: BTreeMap<String, Asked>,
    /// For each waiter, the earliest and the latest moment of AWS's state that each of its looks read. The earliest is
    /// the epoch for a look that is not known to have succeeded.
    pub shown: BTreeMap<String, Vec<(Time, Time)>>,
    /// The statuses that reads were answered with, by the title of their vocabulary.
    pub statuses: BTreeSet<(&'static str, &'static str)>,
    pub answers: BTreeMap<String, Vec<(Time, Answer)>>,
    /// The hints that were taken in.
    pub hints: Vec<Hint>,
    /// The sequence number of each resource's newest timer.
    pub sequences: BTreeMap<Resource, u64>,
    /// How many timers for looks were sent, for each kind.
    pub timers: BTreeMap<Kind, u64>,
    /// How many calls the looks made, for each kind. A look whose handler was killed is not counted.
    pub look_calls: BTreeMap<Kind, usize>,
    /// For each API, how many calls were made in each second.
    pub calls: BTreeMap<&'static str, BTreeMap<i64, u32>>,
    /// What AWS would bill for.
    pub billed: BTreeMap<&'static str, usize>,
    pub faults: u64,
    pub digest: DefaultHasher,
    pub violations: Vec<String>,
}

pub struct Service {
    pub clock: Paused,
    pub world: Arc<RwLock<World>>,
    pub store: MemoryStore,
    pub faults: Faults,
    /// The parameter `SlowAfter`.
    pub slow_after: Mutex<SlowAfter>,
    rng: Mutex<Rng>,
    trace: Mutex<Trace>,
}

impl Service {
    pub fn start(faults: Faults, rng: Rng) -> Arc<Self> {
        let (world, store, slow_after, trace) = Default::default();
        let service =
            Arc::new(Self { clock: Paused::start(), world, store, faults, slow_after, rng: Mutex::new(rng), trace });
        let ticking = service.clone();
        tokio::spawn(async move {
            loop {
                ticking.wake(Wake::Sweep, Duration::ZERO);
                ticking.wake(Wake::Discover(home()), Duration::ZERO);
                ticking.deliver(
                    Duration::ZERO,
                    false,
                    |handler, _| async move { outbox(handler).sweep().await.map(drop) },
                );
                tokio::time::sleep(super::DISCOVERY_INTERVAL).await;
            }
        });
        service
    }

    pub fn trace(&self) -> MutexGuard<'_, Trace> {
        self.trace.lock().unwrap()
    }

    pub fn roll<T>(&self, roll: impl FnOnce(&mut Rng) -> T) -> T {
        roll(&mut self.rng.lock().unwrap())
    }

    pub fn strikes(&self, rate: impl Fn(&Faults) -> u32) -> bool {
        let strikes = self.clock.now() < self.faults.until && self.roll(|rng| rng.u32(..1000)) < rate(&self.faults);
        self.trace().faults += u64::from(strikes);
        strikes
    }

    pub fn outages(&self) -> impl Iterator<Item = &Outage> {
        self.faults.outages.iter().flatten()
    }

    pub fn bill(&self, what: &'static str, units: usize) {
        *self.trace().billed.entry(what).or_default() += units;
    }

    /// Counts a call, and says whether it is within its API's allowance.
    pub fn admits(&self, api: &'static str) -> bool {
        let mut trace = self.trace();
        let made = trace.calls.entry(api).or_default().entry(self.clock.now().millis() / 1000).or_default();
        *made += 1;
        self.faults.allowance.is_none_or(|allowance| *made <= allowance)
    }

    /// Spawns a task, and records a panic as a violation. It would otherwise be mistaken for a killed handler.
    fn spawn(self: &Arc<Self>, task: impl Future<Output = ()> + Send + 'static) {
        let (service, task) = (self.clone(), tokio::spawn(task));
        tokio::spawn(async move {
            if let Some(panic) = task.await.err().filter(tokio::task::JoinError::is_panic) {
                service.trace().violations.push(panic.to_string());
            }
        });
    }

    /// Delivers a message to a handler: never, once or twice, and perhaps late. With `retried`, it is delivered again
    /// after a failure.
    fn deliver<F>(
        self: &Arc<Self>,
        delay: Duration,
        retried: bool,
        work: impl Fn(Arc<Handler>, Arc<Self>) -> F + Clone + Send + 'static,
    ) where
        F: Future<Output = Result<(), Error>> + Send,
    {
        let copies =
            if self.strikes(|faults| faults.lose) { 0 } else { 1 + u8::from(self.strikes(|faults| faults.repeat)) };
        for _ in 0..copies {
            let late = self.roll(|rng| rng.u64(..30_000)) * u64::from(self.strikes(|faults| faults.delay));
            let (service, work) = (self.clone(), work.clone());
            self.spawn(async move {
                tokio::time::sleep(delay + Duration::from_millis(late)).await;
                loop {
                    service.bill("invocations", 1);
                    let (handler, start) = (Handler::new(&service, true), service.clock.now());
                    let ended_well = service.run(&handler, work(handler.clone(), service.clone())).await;
                    service.bill("function milliseconds", service.clock.now().since(start).as_millis() as usize);
                    if ended_well || !retried {
                        return;
                    }
                    tokio::time::sleep(VISIBILITY).await;
                }
            });
        }
    }

    /// Whether the handler ended well.
    async fn run(&self, handler: &Handler, work: impl Future<Output = Result<(), Error>>) -> bool {
        let mut work = std::pin::pin!(work);
        loop {
            tokio::select! {
                biased;
                () = handler.killed.notified() => return false,
                // Nothing of a frozen handler runs, not even the renewal of its lease.
                () = handler.frozen.notified() => tokio::time::sleep(Duration::from_secs(self.roll(|rng| rng.u64(40..130)))).await,
                result = &mut work => return result.is_ok(),
            }
        }
    }

    pub fn wake(self: &Arc<Self>, wake: Wake, delay: Duration) {
        if let Wake::Look(timer) = &wake {
            *self.trace().timers.entry(timer.resource.kind).or_default() += 1;
        }
        self.bill("queued messages", 1);
        // The timer queue's own retry comes after the simulation has ended, so it is not played.
        self.deliver(delay, false, move |handler, service| {
            let wake = wake.clone();
            async move {
                let is_old = matches!(&wake, Wake::Look(alarm) if service.trace().sequences.get(&alarm.resource) > Some(&alarm.sequence));
                let connector = Connector { world: service.world.clone(), call_model: handler.clone() };
                let work = engine(handler.clone()).on_wake(&wake, &connector).await?;
                if let Wake::Look(timer) = &wake {
                    *service.trace().look_calls.entry(timer.resource.kind).or_default() += work.calls as usize;
                }
                let (waiters, moments) = std::mem::take(&mut *handler.seen.lock().unwrap());
                let span = moments.iter().copied().min().zip(moments.iter().copied().max());
                for waiter in waiters.into_iter().filter(|_| work.failed_looks == 0) {
                    service.trace().shown.entry(waiter).or_default().extend(span);
                }
                if work.looks > 0 && is_old {
                    service.trace().violations.push(format!("an old alarm began a second chain: {wake:?}"));
                }
                Ok(())
            }
        });
    }

    pub fn post(self: &Arc<Self>, body: String, delay: Duration) {
        self.bill("queued messages", 1);
        self.deliver(delay, true, move |handler, service| {
            let message = deploywatch_events::decode(&body, &home()).unwrap();
            async move {
                match message {
                    Message::Register(registration) => engine(handler).register(&registration, false).await,
                    Message::Heartbeat(place) => engine(handler).heartbeat(place).await,
                    Message::SignalTest(sample) => engine(handler).send_sample(&sample).await,
                    Message::Hints(hints) => match engine(handler).hint(hints.clone()).await.pop_first() {
                        Some((_, error)) => Err(error),
                        None => {
                            service.trace().hints.extend(hints);
                            Ok(())
                        }
                    },
                }
            }
        });
    }

    pub fn stream(self: &Arc<Self>, key: Key) {
        self.deliver(Duration::ZERO, false, move |handler, _| {
            let key = key.clone();
            async move { outbox(handler).deliver(&key).await.map(drop) }
        });
    }

    /// Adds a deploy to the world, and schedules its events.
    pub fn begin(self: &Arc<Self>, deploy: Deploy) -> Deploy {
        let deploy = self.world.write().unwrap().add(deploy);
        let events = self.world.read().unwrap().events(&deploy);
        events.into_iter().for_each(|(at, event)| self.post(event.to_string(), at.since(self.clock.now())));
        deploy
    }

    pub fn answered(&self, waiter: &str, answer: Answer) {
        self.trace().answers.entry(waiter.into()).or_default().push((self.clock.now(), answer));
    }

    fn note_question(&self, registration: &Registration, command: Option<(Time, Time)>) {
        let asked = Asked { ask: registration.ask.clone(), at: self.clock.now(), command };
        self.trace().questions.insert(registration.id.clone(), asked);
    }

    /// Begins a wait at a given time: as the CLI does, or through the gate, whose caller retries until it is accepted.
    pub fn wait(self: &Arc<Self>, registration: Registration, at: Time, calls_back: bool) {
        let service = self.clone();
        self.spawn(async move {
            service.clock.until(at).await;
            service.note_question(&registration, None);
            if !calls_back {
                let answer = client(&Handler::new(&service, false)).wait(&registration, &|_| {}).await;
                return service.answered(&registration.id, answer);
            }
            loop {
                let handler = Handler::new(&service, true);
                if service.run(&handler, engine(handler.clone()).register(&registration, true)).await {
                    return;
                }
                tokio::time::sleep(Duration::from_secs(5)).await;
            }
        });
    }

    /// Does as `deploywatch run` does, from `at`. Its command lasts until `planned.at`, and begins nothing itself:
    /// whichever of the plot's deploys begin meanwhile are the command's.
    pub fn run_command(self: &Arc<Self>, Registration { id, ask }: Registration, at: Time, planned: CommandExit) {
        let service = self.clone();
        self.spawn(async move {
            service.clock.until(at).await;
            let handler = Handler::new(&service, false);
            let first = Registration { id: format!("{id}-before"), ask: command::before(&ask) };
            service.note_question(&first, None);
            let before = client(&handler).wait(&first, &|_| {}).await;
            service.answered(&first.id, before.clone());
            if before.exit == Exit::CannotObserve {
                return;
            }
            let (started, truly_started) = (handler.now(), service.clock.now());
            service.clock.until(planned.at).await;
            let exit = CommandExit { at: handler.now(), ..planned };
            let deadline = ask.deadline.map(|deadline| exit.at + deadline.since(at));
            let ask = command::after(Ask { deadline, ..ask }, &before.report, started, &exit);
            let second = Registration { id, ask };
            service.note_question(&second, Some((at, truly_started)));
            let mut answer = client(&handler).wait(&second, &|_| {}).await;
            command::apply_exit(&mut answer, &exit);
            service.answered(&second.id, answer);
        });
    }
}

pub fn client(handler: &Arc<Handler>) -> Client {
    Client { pause: Duration::from_secs(2), ..Client::new(table(handler), handler.clone()) }
}

fn table(handler: &Arc<Handler>) -> Table {
    Table::new(handler.clone(), handler.clone())
}

fn engine(handler: Arc<Handler>) -> Engine {
    let policy = Policy { slow_after: handler.service.slow_after.lock().unwrap().clone(), ..Policy::default() };
    Engine { table: table(&handler), timer: handler, policy, outputs_vault: None }
}

fn outbox(handler: Arc<Handler>) -> Outbox {
    Outbox { table: table(&handler), sender: handler }
}
