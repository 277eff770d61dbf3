//! The operator's check. The oracle knows the selectors' rules, so it agrees with the product wherever a rule is itself
//! wrong. This check knows none of them. [`plot`] marks the operations of *the user's deploy*, and surrounds them with
//! what real accounts hold. [`ways`] then waits as the README and the guides show, with the default settings.
//!
//! 1. After a pass, the user's deploy has succeeded in every part, and nothing of it is running.
//! 2. If it has succeeded in every part, and nothing that the wait needs was denied, the wait passes.

mod plot;
mod ways;

use deploywatch_core::Exit;
use deploywatch_engine::Clock;
use fastrand::Rng;
pub use plot::{Shape, Way};

use super::truth::{brief, tell};
use super::{Service, runtime};
use crate::world::Children;
use plot::Plot;

#[derive(Debug)]
pub struct Outcome {
    pub shape: Shape,
    pub way: Way,
    /// The children of the user's deploy, and whether they can be read.
    pub children: (Children, bool),
    pub passed: bool,
    pub violation: Option<String>,
}

pub fn run(seed: u64) -> Outcome {
    runtime().block_on(async {
        let mut rng = Rng::with_seed(seed);
        let mut plot = Plot::invent(&mut rng);
        let service = Service::start(plot.faults, rng.fork());
        let answer = ways::deploy_and_wait(&service, &mut plot).await;
        let (passed, now) = (answer.exit == Exit::Success, service.clock.now());
        let broken = match passed {
            true if !plot.has_succeeded() => Some("rule 1: it passed, and the deploy has not succeeded"),
            true if plot.own.iter().any(|deploy| !deploy.is_over(now)) => Some("rule 1: it passed too soon"),
            false if plot.has_succeeded() && plot.can_be_seen() && !plot.may_hide(answer.exit) => {
                Some("rule 2: the deploy succeeded, and did not pass")
            }
            _ => None,
        };
        let Plot { shape, way, is_release, denied, .. } = plot;
        let violation = broken.map(|rule| {
            let list = |deploys: &[_]| deploys.iter().map(tell).collect::<Vec<_>>();
            let (own, others, report) = (list(&plot.own), list(&plot.others), brief(&answer.report));
            format!(
                "{rule}; {shape:?}, {way:?}, release: {is_release}, denied: {denied:?}; {:?} at {now}: {report}; \
                 the deploy: {own:?}; around it: {others:?}",
                answer.exit
            )
        });
        let parent = plot.own.iter().find(|own| own.children != Children::None);
        let is_denied = parent.zip(denied).is_some_and(|(parent, api)| parent.evidence_of_children().contains(&api));
        let children = (parent.map_or(Children::None, |parent| parent.children), !is_denied);
        Outcome { shape, way, children, passed, violation }
    })
}
