//! Runs an engine in process against the simulated world, on Tokio's paused clock.

use std::sync::{Arc, Mutex, RwLock};
use std::time::Duration;

use async_trait::async_trait;
use deploywatch_core::kinds::Apis;
use deploywatch_core::waiter::{Answer, Ask, Registration};
use deploywatch_core::{Exit, Fault, Place, ReadError, Report, State, Time};
use deploywatch_engine::{ApiProvider, Client, Clock, Read};
use tokio::time::Instant;

use crate::world::{CallModel, Deploy, View, World};

/// Virtual time, from a fixed day.
#[derive(Clone, Copy, Debug)]
pub struct Paused(Instant);

impl Paused {
    pub const START: i64 = 1_772_449_200_000;

    pub fn start() -> Self {
        Self(Instant::now())
    }

    pub async fn until(&self, time: Time) {
        tokio::time::sleep(time.since(self.now())).await;
    }
}

impl Clock for Paused {
    fn now(&self) -> Time {
        Time::from_millis(Self::START) + self.0.elapsed()
    }
}

/// The time so many seconds after the start.
pub fn at(seconds: i64) -> Time {
    Time::from_millis(Paused::START + seconds * 1000)
}

/// A simulated world, and the outages and staleness of calls to it.
pub struct Connector {
    pub world: Arc<RwLock<World>>,
    pub call_model: Arc<dyn CallModel>,
}

impl ApiProvider for Connector {
    fn apis(&self, place: &Place) -> Arc<dyn Apis> {
        Arc::new(View { world: self.world.clone(), place: place.clone(), call_model: self.call_model.clone() })
    }
}

/// Fails the APIs whose name has this prefix, until the given time.
type Outage = (&'static str, Fault, Time);

pub struct Stage {
    pub clock: Paused,
    pub world: Arc<RwLock<World>>,
    pub calls: Mutex<Vec<&'static str>>,
    outages: Mutex<Vec<Outage>>,
    /// The prefix of the APIs whose reads are stale, by how much, and until when.
    lag: Mutex<(&'static str, Duration, Time)>,
}

#[async_trait]
impl CallModel for Stage {
    async fn moment(&self, api: &'static str, _: bool) -> Read<Time> {
        self.calls.lock().unwrap().push(api);
        let now = self.clock.now();
        match self.outages.lock().unwrap().iter().find(|(prefix, _, until)| api.starts_with(prefix) && now < *until) {
            Some((_, fault, _)) => Err(ReadError::new(*fault, api, "refused by the test")),
            None => {
                let (prefix, by, until) = *self.lag.lock().unwrap();
                Ok(if now < until && api.starts_with(prefix) { now - by } else { now })
            }
        }
    }
}

impl Stage {
    pub fn open() -> Arc<Self> {
        Arc::new(Self {
            clock: Paused::start(),
            world: Arc::default(),
            calls: Mutex::default(),
            outages: Mutex::default(),
            lag: Mutex::default(),
        })
    }

    /// A stage, and its first deploy.
    pub fn with(second: i64, deploy: Deploy) -> (Arc<Self>, Deploy) {
        let stage = Self::open();
        (stage.clone(), stage.add(second, deploy))
    }

    /// Adds a deploy that begins `second` seconds after the start.
    pub fn add(&self, second: i64, deploy: Deploy) -> Deploy {
        self.world.write().unwrap().add(Deploy { began: at(second), ..deploy })
    }

    pub fn fail(&self, prefix: &'static str, fault: Fault, until: Time) {
        self.outages.lock().unwrap().push((prefix, fault, until));
    }

    pub fn lag(&self, by: Duration, until: Time) {
        self.lag_of("", by, until);
    }

    pub fn lag_of(&self, prefix: &'static str, by: Duration, until: Time) {
        *self.lag.lock().unwrap() = (prefix, by, until);
    }

    pub fn connector(self: &Arc<Self>) -> Connector {
        Connector { world: self.world.clone(), call_model: self.clone() }
    }

    /// A client with an engine of its own, as the CLI has without a service.
    pub fn client(self: &Arc<Self>) -> Client {
        Client {
            pause: Duration::from_millis(200),
            ..deploywatch_engine::in_process(Arc::new(self.connector()), Arc::new(self.clock))
        }
    }

    pub async fn wait(self: &Arc<Self>, ask: Ask) -> Answer {
        self.client().wait(&Registration { id: "waiter".into(), ask }, &|_| {}).await
    }
}

/// The manual's exit for a state. The tests have their own table, so that a change to the product's cannot pass unnoticed.
pub fn exit_of(state: State) -> Exit {
    match state {
        State::Succeeded => Exit::Success,
        State::Failed => Exit::Failed,
        State::PartiallyFailed => Exit::PartiallyFailed,
        State::Cancelled | State::Superseded => Exit::Cancelled,
        State::NotFound => Exit::NotFound,
        _ => Exit::Unsettled,
    }
}

/// A report's warnings, one on each line.
pub fn warnings(report: &Report) -> String {
    report.details.warnings.iter().map(|warning| warning.text() + "\n").collect()
}
