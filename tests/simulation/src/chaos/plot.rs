//! The plot: generated deployments with known outcomes, back to back on one resource and overlapping across several.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use deploywatch_core::{Kind, Resource, Verb};
use fastrand::Rng;

use super::Service;
use super::truth::handler_gap;
use crate::kinds::{Selection, model, pick};
use crate::stage::at;
use crate::world::{Children, Course, Deploy};

/// How long an operation that is not brief lasts, in milliseconds.
const USUAL: Range<u64> = 12_000..40_000;

#[derive(Default)]
pub struct Plot {
    pub deploys: Vec<Deploy>,
    /// Change sets of new stacks. They are no deployments, and a create may or may not follow.
    pub change_sets: Vec<Deploy>,
}

impl Plot {
    /// A resource's deploys, oldest first.
    pub fn history(&self, resource: &Resource) -> Vec<&Deploy> {
        self.deploys.iter().filter(|deploy| deploy.resource == *resource).collect()
    }
}

fn next_deploy(kind: Kind, history: &[Deploy], rng: &mut Rng) -> Option<Deploy> {
    let (verb, last) = (model(kind).next_verb(history, rng)?, history.last());
    let instant = model(kind).is_instant(verb);
    let grouped = model(kind).facts().selection == Selection::Grouped;
    let size = last.filter(|_| !grouped).map_or(rng.u32(1..=4), |last| last.size);
    let lasts = pick(rng, &[model(kind).facts().brief, USUAL]);
    // The hardest case is the longest gap between two operations that still belong to one deploy.
    let longest = last.filter(|_| grouped).map_or(10_000, |last| handler_gap(last).as_millis() as u64);
    let gap = [0, rng.u64(..3000), longest - rng.u64(..2000), rng.u64(..20_000), rng.u64(..60_000)];
    let mut deploy = Deploy {
        verb,
        began: last.map_or(at(70 + rng.i64(0..30)), Deploy::ended) + Duration::from_millis(pick(rng, &gap)),
        size,
        lasts: Duration::from_millis(if instant { 0 } else { rng.u64(lasts) }),
        failures: if instant || rng.bool() { 0 } else { rng.u32(1..=size) },
        stuck: verb != Verb::Delete && rng.bool(),
        depth: rng.u32(..3).saturating_sub(1),
        silent: rng.u8(..5) == 0,
        variant: rng.u32(..420),
        first: if grouped { rng.u32(..3) } else { 0 },
        ..Deploy::of(kind, "app")
    };
    model(kind).vary(&mut deploy, last, rng);
    if deploy.course != Course::Plain {
        deploy.depth = 0;
    }
    Some(deploy)
}

/// Makes up the deployments, and adds them to the service's world.
pub fn play(service: &Arc<Service>, rng: &mut Rng) -> Plot {
    let mut plot = Plot::default();
    service.world.write().unwrap().organization = 4;
    for kind in Kind::ALL {
        let mut history = Vec::new();
        for left in (0..rng.u8(1..=4)).rev() {
            let Some(mut deploy) = next_deploy(kind, &history, rng) else { break };
            // AWS shows only the instances that a product's last record left.
            if kind == Kind::ProvisionedProduct && left == 0 && deploy.verb != Verb::Delete && rng.u8(..3) == 0 {
                deploy.children = Children::Accounts;
            }
            history.push(service.begin(deploy));
        }
        plot.deploys.extend(history.iter().flat_map(|parent| service.world.read().unwrap().children(parent)));
        let (change_sets, deploys): (Vec<_>, Vec<_>) =
            history.into_iter().partition(|deploy| deploy.course == Course::NotExecuted);
        plot.change_sets.extend(change_sets);
        plot.deploys.extend(deploys);
    }
    plot
}
