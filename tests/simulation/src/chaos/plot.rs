//! Deployments with known outcomes, back to back on one resource and overlapping across several.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use deploywatch_core::kinds::stack_set::Instance;
use deploywatch_core::{Kind, Resource, Verb};
use fastrand::Rng;

use super::Service;
use super::truth::handler_gap;
use crate::stage::at;
use crate::world::{Course, Deploy, account};

/// How long operations last, in milliseconds. A brief one can fit within the skew, or hide behind a stale read.
pub const BRIEF: Range<u64> = 1000..12_000;
const USUAL: Range<u64> = 12_000..40_000;
/// An organization pack's rows name no operation, so the guarantees need each of its operations to outlast a stale read.
const BRIEF_IN_ORGANIZATION: Range<u64> = 6000..12_000;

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

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

/// The status that a stack rests in after this deploy.
pub fn final_status(deploy: &Deploy) -> String {
    deploy.stack_events(0).pop().unwrap().status
}

fn next_verb(kind: Kind, history: &[Deploy], rng: &mut Rng) -> Option<Verb> {
    use Verb::{Create, Delete, Import, Renew, Update};
    let Some(last) = history.last() else {
        return Some(if kind == Kind::Request { pick(rng, &[Create, Update, Delete]) } else { Create });
    };
    let choices: &[Verb] = match kind {
        Kind::Request => return None,
        Kind::Certificate if history[0].fails() || last.removes() => return None,
        // A certificate shows only its latest renewal and its latest update, which lie months apart.
        Kind::Certificate => {
            let verbs = [Renew, Renew, Update, Delete].into_iter();
            return Some(pick(rng, &verbs.filter(|verb| history.iter().all(|d| d.verb != *verb)).collect::<Vec<_>>()));
        }
        _ if last.removes() || last.course == Course::NotExecuted => &[Create],
        // A stack whose create, delete or rollback failed can only be deleted.
        Kind::Stack if !is_usable(&final_status(last)) => &[Delete],
        Kind::Stack => &[Update, Update, Import, Delete, Delete],
        _ => &[Update, Update, Update, Delete],
    };
    Some(pick(rng, choices))
}

const USABLE: [&str; 5] =
    ["CREATE_COMPLETE", "UPDATE_COMPLETE", "IMPORT_COMPLETE", "UPDATE_ROLLBACK_COMPLETE", "IMPORT_ROLLBACK_COMPLETE"];

/// Whether a stack in this status runs a good version.
pub fn is_usable(status: &str) -> bool {
    USABLE.contains(&status)
}

fn course(deploy: &Deploy, last: Option<&Deploy>, rng: &mut Rng) -> Course {
    use Course::{NoRollback, NotExecuted, Plain, RollbackFails, Stopped};
    match (deploy.resource.kind, deploy.verb, deploy.fails()) {
        (Kind::Stack, Verb::Create, false) if last.is_none_or(Deploy::removes) => {
            pick(rng, &[Plain, Plain, NotExecuted])
        }
        (Kind::Stack, Verb::Create, true) => pick(rng, &[Plain, Plain, NoRollback, RollbackFails]),
        (Kind::Stack, Verb::Update, true) => pick(rng, &[Plain, Plain, NoRollback, RollbackFails, Stopped]),
        (Kind::Stack, Verb::Import, true) => pick(rng, &[Plain, RollbackFails]),
        (Kind::Stack, Verb::Delete, true) => {
            let before = last.map(final_status).unwrap_or_default();
            USABLE.into_iter().find(|status| *status == before && rng.u8(..4) > 0).map_or(Plain, Course::Refused)
        }
        (Kind::StackSet | Kind::Request, _, false) => pick(rng, &[Plain, Plain, Plain, Plain, Stopped]),
        _ => Plain,
    }
}

/// What earlier operations left, or for a new set an instance that none of its operations reaches.
fn untouched(deploy: &Deploy, last: Option<&Deploy>, rng: &mut Rng) -> Vec<Instance> {
    let Some(last) = last else {
        let status = pick(rng, &["PENDING", "SKIPPED_SUSPENDED_ACCOUNT", "INOPERABLE", "FAILED_IMPORT"]).into();
        let other = Instance { account: account(99), status, reason: None, ..deploy.instance(0, deploy.began) };
        return rng.bool().then_some(other).into_iter().collect();
    };
    let touched: Vec<String> = (0..deploy.size).map(|index| account(deploy.first + index)).collect();
    last.instances(last.ended(), None).items.into_iter().filter(|other| !touched.contains(&other.account)).collect()
}

fn next_deploy(kind: Kind, history: &[Deploy], rng: &mut Rng) -> Option<Deploy> {
    let (verb, last) = (next_verb(kind, history, rng)?, history.last());
    let instant = (kind, verb) == (Kind::Certificate, Verb::Delete);
    let size = last.filter(|_| kind != Kind::StackSet).map_or(rng.u32(1..=4), |last| last.size);
    let brief = if kind == Kind::OrgPack { BRIEF_IN_ORGANIZATION } else { BRIEF };
    let lasts = pick(rng, &[brief, USUAL]);
    // The hardest gap is the longest that still belongs to one deploy.
    let longest = last.filter(|_| kind == Kind::StackSet).map_or(10_000, |last| handler_gap(last).as_millis() as u64);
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
        first: if kind == Kind::StackSet { rng.u32(..3) } else { 0 },
        ..Deploy::of(kind, "app")
    };
    deploy.course = course(&deploy, last, rng);
    if deploy.course != Course::Plain {
        deploy.depth = 0;
    }
    if kind == Kind::StackSet {
        deploy.untouched = untouched(&deploy, last, rng);
    }
    Some(deploy)
}

/// Makes up the deployments, and adds them to the service's world.
pub fn play(service: &Arc<Service>, rng: &mut Rng) -> Plot {
    let mut plot = Plot::default();
    service.world.write().unwrap().organization = 4;
    for kind in Kind::ALL {
        let mut history = Vec::new();
        for _ in 0..rng.u8(1..=4) {
            history.extend(next_deploy(kind, &history, rng).map(|deploy| service.begin(deploy)));
        }
        let (change_sets, deploys): (Vec<_>, Vec<_>) =
            history.into_iter().partition(|deploy| deploy.course == Course::NotExecuted);
        plot.change_sets.extend(change_sets);
        plot.deploys.extend(deploys);
    }
    plot
}
