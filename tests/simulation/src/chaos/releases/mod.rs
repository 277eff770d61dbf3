//! Plays one release for each seed, under the same faults as the other seeds. [`story`] invents it, and [`oracle`]
//! checks its answer and its signal against what was invented.

mod oracle;
mod story;

use std::sync::Arc;
use std::time::Duration;

use deploywatch_core::release::HEARTBEAT;
use deploywatch_core::waiter::{Ask, CommandExit, Pick, Registration};
use deploywatch_core::{State, Time, pace};
use deploywatch_engine::{Clock, Registrar};
use fastrand::Rng;
pub use story::{Ending, Story};

use super::ports::Handler;
use super::service::client;
use super::{FAULTS_END, Faults, RECOVERY, Service, Trace, runtime};
use crate::stage::at;

const ID: &str = "the-release";

#[derive(Debug)]
pub struct ReleaseOutcome {
    pub ending: Ending,
    /// The state in the release's signal.
    pub state: Option<State>,
    pub faults: u64,
    pub violations: Vec<String>,
}

pub fn run_release(seed: u64) -> ReleaseOutcome {
    run_release_with_bug(seed, |_| {})
}

/// Runs a seed, and lets `bug` change the record of what the service said before the oracle checks it.
pub fn run_release_with_bug(seed: u64, bug: impl FnOnce(&mut Trace)) -> ReleaseOutcome {
    runtime().block_on(async {
        let mut rng = Rng::with_seed(seed);
        let service = Service::start(Faults::random(&mut rng, at(FAULTS_END)), rng.fork());
        let mut story = Story::invent(&service, &mut rng);
        service.clock.until(at(rng.i64(10..100))).await;
        match story.ending {
            Ending::AwaitedSince => wait_since(&service, &mut story, &mut rng),
            _ => run(&service, &mut story).await,
        }
        service.clock.until(at(FAULTS_END) + RECOVERY * 2).await;
        bug(&mut service.trace());
        let (state, violations) = oracle::check(&service, &story);
        ReleaseOutcome { ending: story.ending, state, faults: service.trace().faults, violations }
    })
}

fn wait_since(service: &Arc<Service>, story: &mut Story, rng: &mut Rng) {
    let now = service.clock.now();
    story.deploy(service, now);
    let asked = now + Duration::from_secs(rng.u64(..90));
    story.ask = Ask { pick: Pick::Since(now), asked: Some(asked), grace: story::GRACE, ..story.ask.clone() };
    service.wait(Registration { id: ID.into(), ask: story.ask.clone() }, asked, rng.bool());
}

/// Does as `deploywatch run` does.
async fn run(service: &Arc<Service>, story: &mut Story) {
    let handler = Handler::new(service, false);
    let (client, pick) = (client(&handler), Pick::After { started: handler.now(), baseline: None });
    let [before, after] =
        story.as_plan().map_or([(); 2].map(|()| story.ask.release.clone()), |both| both.map(|each| Some(each.into())));
    let ask = Ask { pick, allow_unchanged: true, grace: pace::RUN_GRACE, release: before, ..story.ask.clone() };
    let mut registration = Registration { id: ID.into(), ask };
    if client.prepare_release(&registration, &|_| {}).await.is_err() {
        story.ending = Ending::NotRun;
        return;
    }
    let exits: Time = story.deploy(service, service.clock.now());
    let reporting = async {
        loop {
            client.wait_as_runner(&registration, &|_| {}).await;
            tokio::time::sleep(HEARTBEAT).await;
        }
    };
    tokio::select! {
        biased;
        () = service.clock.until(exits) => {}
        () = reporting => {}
    }
    let failure = (story.ending == Ending::CommandFails).then(|| "exit status: 1".into());
    registration.ask.command = Some(CommandExit { at: handler.now(), failure });
    registration.ask.release = after;
    match story.ending {
        Ending::KilledDuringCommand => {}
        Ending::KilledAfterCommand => _ = handler.register(&registration).await,
        _ => service.answered(ID, client.wait_as_runner(&registration, &|_| {}).await),
    }
}
