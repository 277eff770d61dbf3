//! The types and helpers that most stories use.

pub use deploywatch_core::waiter::{Answer, Ask, Pick, Registration};
pub use deploywatch_core::{Exit, Fault, Kind, Report, State, Time, Verb, pace};
pub use deploywatch_engine::Clock;
pub use deploywatch_simulation::chaos::{Faults, Service};
pub use deploywatch_simulation::stage::{Stage, at};
pub use deploywatch_simulation::world::{Course, Deploy};
pub use std::sync::Arc;
pub use std::time::Duration;

pub fn about(deploy: &Deploy) -> Ask {
    Ask::new(deploy.resource.clone())
}

pub fn since(deploy: &Deploy, second: i64) -> Ask {
    Ask { pick: Pick::Since(at(second)), ..about(deploy) }
}

pub fn verdict(answer: &Answer) -> (Exit, State, Verb) {
    (answer.exit, answer.report.state, answer.report.operation)
}

/// Makes every read fail from `from` until `until`. Run it beside a wait.
pub async fn outage(stage: &Stage, from: Time, until: Time) {
    stage.clock.until(from).await;
    stage.fail("", Fault::Transient, until);
}

/// The same, and from then on a stack's events are denied for good.
pub async fn outage_with_denied_events(stage: &Stage, from: Time, until: Time) {
    outage(stage, from, until).await;
    stage.fail("DescribeStackEvents", Fault::Refused, Time::MAX);
}
