//! The world on a loopback port, over AWS's JSON, REST and query protocols.

mod certificate;
mod codedeploy;
mod codepipeline;
mod control_tower;
mod ecs_service;
mod ecs_service_writes;
mod instance_refresh;
mod org_pack;
mod org_rule;
mod organization;
mod pack;
mod protocol;
mod provisioned_product;
mod request;
mod server;
mod stack;
mod stack_set;
mod stack_set_writes;
mod strict;
mod table;
mod trails;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, RwLock};

use async_trait::async_trait;
pub use codepipeline::Job;
use deploywatch_core::{Kind, Place, Time};
use deploywatch_engine::{Clock, MemoryStore, Read, SystemClock};
pub use protocol::{Call, Refusal};
pub use request::{Registry, schema};
use serde_json::Value;
use tokio::sync::mpsc::UnboundedSender;
pub use trails::LAST_LOG_LINE;

use crate::world::{CallModel, Deploy, View, World};

pub fn now() -> Time {
    SystemClock(0).now()
}

/// Makes calls fail.
pub type Outage = Box<dyn Fn(&Call) -> Option<Refusal> + Send>;

#[derive(Default)]
pub struct State {
    /// Every call that was served or refused.
    pub calls: Vec<Call>,
    pub outages: Vec<Outage>,
    /// An action prefix and a fraction. Only that fraction of the answers' bytes is sent, as if a proxy had lost the
    /// rest.
    pub cut: Option<(&'static str, f64)>,
    /// What the next write call on a name begins. Without one, it succeeds quickly.
    pub scripts: HashMap<String, Deploy>,
    /// Every deploy that has begun.
    pub begun: Vec<Deploy>,
    pub registry: Registry,
    /// The stack that owns a resource, by the type and identifier of the resource.
    pub owners: HashMap<(String, String), String>,
    /// The last request that put each organization pack.
    pub puts: HashMap<String, Value>,
    /// The task definition that each deploy of an ECS service was given, by the deploy's serial number.
    task_definitions: HashMap<u64, String>,
    /// CodePipeline's jobs, by id.
    pub jobs: HashMap<String, Job>,
    /// The stack sets that were made with `CreateStackSet`, by name, as `DescribeStackSet` shows them.
    pub stack_sets: HashMap<String, Value>,
    /// The names of those that were deleted. The simulated world still has their operations.
    deleted_stack_sets: HashSet<String>,
    /// Whether listings of stacks show those of the simulated world, and not the emulator's.
    pub lists_stacks: bool,
    /// Whether calls as `DELEGATED_ADMIN` are served. They show the same stack sets as the account's own calls.
    pub is_delegated_admin: bool,
    /// Whether StackSets has no trusted access to the organization.
    pub lacks_trusted_access: bool,
    /// The failures of each change set that has failed early validation, by its name.
    failed_validations: HashMap<String, Vec<Value>>,
    /// The table of a service that only has records.
    pub table: Arc<MemoryStore>,
    /// Where the events go.
    pub bus: Option<UnboundedSender<(Time, Value)>>,
    /// The emulator that gets the calls which are not simulated here.
    pub upstream: Option<String>,
    /// The account of each key that the emulator's STS gave out.
    keys: HashMap<String, String>,
}

#[derive(Clone)]
pub struct Simulator {
    pub url: String,
    pub world: Arc<RwLock<World>>,
    state: Arc<Mutex<State>>,
}

struct Present;

#[async_trait]
impl CallModel for Present {
    async fn moment(&self, _: &'static str, _: bool) -> Read<Time> {
        Ok(now())
    }
}

impl Simulator {
    /// Starts the simulator, which serves from its own thread until the process ends.
    pub fn start() -> Self {
        Self { url: String::new(), world: Arc::default(), state: Arc::default() }.on_another_port()
    }

    /// The same simulator, at a further URL.
    #[must_use]
    pub fn on_another_port(&self) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let simulator = Self { url: format!("http://{}", listener.local_addr().unwrap()), ..self.clone() };
        let served = simulator.clone();
        std::thread::spawn(move || server::serve(listener, served));
        simulator
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Begins a deploy now, and schedules its events.
    pub fn begin(&self, deploy: Deploy) -> Deploy {
        self.record(Deploy { began: now(), ..deploy })
    }

    /// Adds a deploy at its own time.
    pub fn record(&self, deploy: Deploy) -> Deploy {
        let deploy = self.world.write().unwrap().add(deploy);
        let mut state = self.state();
        state.begun.push(deploy.clone());
        if let Some(bus) = &state.bus {
            self.world.read().unwrap().events(&deploy).into_iter().for_each(|event| _ = bus.send(event));
        }
        deploy
    }

    /// Begins a stack's create now, together with what happens to its ECS services.
    pub fn begin_with_services(&self, stack: Deploy) -> Deploy {
        let stack = self.begin(stack);
        stack.service_deploys().into_iter().for_each(|deploy| _ = self.record(deploy));
        stack
    }

    /// Has write calls on `name` begin deploys like this one.
    pub fn script(&self, name: &str, deploy: Deploy) {
        self.state().scripts.insert(name.into(), deploy);
    }

    /// Refuses the calls that `applies` picks.
    pub fn refuse(&self, code: &'static str, applies: impl Fn(&Call) -> bool + Send + 'static) {
        self.state()
            .outages
            .push(Box::new(move |call| applies(call).then(|| Refusal::new(code, "refused by the test"))));
    }

    /// The deploy that a write call begins.
    fn scripted(&self, call: &Call, kind: Kind, script: &str, name: &str) -> Deploy {
        let plain = Deploy::at(&call.place, kind, name).lasting(1);
        match self.state().scripts.get(script) {
            Some(script) => Deploy { resource: plain.resource, ..script.clone() },
            None => plain,
        }
    }

    fn view(&self, place: &Place) -> View {
        View { world: self.world.clone(), place: place.clone(), call_model: Arc::new(Present) }
    }
}
