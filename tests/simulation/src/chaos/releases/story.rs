//! Invents a release: its members, the resources beside them that must not count, and how its runner ends.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use deploywatch_core::waiter::{
    self, Ask, Definition, Expected, Origin, Pattern, Planned, Question, StateCheck, Until,
};
use deploywatch_core::{Kind, Place, Resource, Time, Verb};
use fastrand::Rng;

use crate::chaos::Service;
use crate::kinds::pick;
use crate::stage::at;
use crate::world::{Deploy, HOME, home};

/// The grace of a release that is awaited with `--since`.
pub const GRACE: Duration = Duration::from_secs(30);
/// The longest pause within one deploy, in milliseconds. With a stale read and a skewed clock, it is within the grace.
const LONGEST_PAUSE: u64 = 22_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    /// There is no runner: the release is awaited with `--since`, by the CLI or through the gate.
    AwaitedSince,
    CommandSucceeds,
    CommandFails,
    KilledDuringCommand,
    KilledAfterCommand,
    /// The service could not make the release ready, so its command was never started.
    NotRun,
}

pub struct Story {
    pub ask: Ask,
    pub ending: Ending,
    /// The members that existed before the release.
    pub existing: Vec<Resource>,
    /// The members' deploys. Until [`Self::deploy`], their times count from the epoch.
    pub deploys: Vec<Deploy>,
    /// Failing deploys that the release's patterns or tags leave out.
    others: Vec<Deploy>,
    /// How long after the last deploy has begun the command exits. It need not wait for that deploy's end.
    exit_after: Duration,
}

fn milliseconds(rng: &mut Rng, range: std::ops::Range<u64>) -> Duration {
    Duration::from_millis(rng.u64(range))
}

impl Story {
    pub fn invent(service: &Arc<Service>, rng: &mut Rng) -> Self {
        use Ending::*;
        let places = [home(), Place::new(HOME, "eu-west-1").unwrap()];
        let (by_tag, by_name) = pick(rng, &[(false, false), (false, false), (true, false), (false, true)]);
        let kinds: &[Kind] =
            if by_tag { &[Kind::Stack] } else { &[Kind::Stack, Kind::Stack, Kind::StackSet, Kind::Pack] };
        let tagged = |team: &str, deploy: Deploy| Deploy { tags: [("team".into(), team.into())].into(), ..deploy };
        let (mut existing, mut deploys, mut next) = (Vec::new(), Vec::<Deploy>::new(), Time::EPOCH);
        for number in 0..rng.u8(1..=5) {
            let first = tagged("shop", Deploy::at(&pick(rng, &places), pick(rng, kinds), &format!("shop-{number}")));
            let exists = rng.u8(..3) > 0;
            if exists {
                existing.push(service.world.write().unwrap().add(Deploy { began: at(-900), ..first.clone() }).resource);
            }
            let mut free = Time::EPOCH;
            for turn in 0..rng.u8(u8::from(!exists)..=2) {
                let deploy = Deploy {
                    began: next.max(free) + milliseconds(rng, 1000..LONGEST_PAUSE),
                    lasts: milliseconds(rng, 1000..40_000),
                    depth: if first.resource.kind == Kind::Stack { rng.u32(..2) } else { 0 },
                    silent: rng.u8(..5) == 0,
                    ..first.then(if exists || turn > 0 { Verb::Update } else { Verb::Create })
                }
                .failing(if rng.u8(..6) == 0 { first.size } else { 0 });
                // The next deploy follows this one, or runs beside it.
                (free, next) = (deploy.ended(), if rng.bool() { deploy.ended() } else { deploy.began });
                deploys.push(deploy);
                if deploys.last().is_some_and(|last| last.fails() && last.verb == Verb::Create) {
                    break;
                }
            }
        }
        let other = |name: &str| Deploy { began: Time::EPOCH, ..Deploy::of(Kind::Stack, name).failing(1) };
        let mut others = vec![tagged("shop", other("billing")), tagged("shop", other("shop-old"))];
        others.extend(by_tag.then(|| tagged("search", other("shop-search"))));

        let common = Question {
            release: Some("shop".into()),
            fail_fast: rng.u8(..5) == 0,
            tags: by_tag.then(|| ("team".into(), "shop".into())).into_iter().collect(),
            labels: [("commit".into(), "9f2c1ab".into())].into(),
            ..Question::default()
        };
        let question = |kind: Kind, target: &str, place: &Place| Question {
            kind: Some(kind.to_string()),
            target: target.into(),
            region: Some(place.region.clone()),
            ..common.clone()
        };
        let members = existing.iter().chain(deploys.iter().map(|deploy| &deploy.resource));
        let questions: Vec<Question> = match by_name {
            true => members.map(|member| question(member.kind, &member.name, &member.place)).collect(),
            false => {
                let kinds: BTreeSet<Kind> = members.map(|member| member.kind).collect();
                places.iter().flat_map(|p| kinds.iter().map(|kind| question(*kind, "shop-* !shop-old", p))).collect()
            }
        };
        let endings = [AwaitedSince, AwaitedSince, CommandSucceeds, CommandSucceeds, CommandFails];
        Self {
            ask: waiter::release_ask(&questions, &home(), at(0)).unwrap(),
            ending: pick(rng, &[&endings[..], &[KilledDuringCommand, KilledAfterCommand]].concat()),
            existing,
            deploys,
            others,
            exit_after: milliseconds(rng, 0..45_000),
        }
    }

    /// Half of the releases that name their members stand for a Terraform plan. Returns its members as they are known before
    /// the command, and after it. The stacks that it creates join late, and a stack that it never makes is withdrawn.
    pub fn as_plan(&self) -> Option<[Definition; 2]> {
        let named = self.ask.release.as_deref()?.patterns.iter().filter(|each| !each.resource.name.contains('*'));
        let mut patterns: Vec<Pattern> = named.cloned().collect();
        patterns.sort_by_key(|pattern| pattern.resource.clone());
        patterns.dedup();
        for Pattern { resource, planned, .. } in &mut patterns {
            let expected = if self.existing.contains(resource) { Expected::Healthy } else { Expected::Operation };
            *planned = Some(Planned { address: resource.to_string(), expected, until: Until::Settled, remedy: None });
        }
        let mut mock = patterns.first().filter(|_| self.exit_after.as_millis().is_multiple_of(2))?.clone();
        mock.resource.name = "mock".into();
        let is_known = |each: &&Pattern| self.existing.contains(&each.resource) || each.resource.kind != Kind::Stack;
        let before = patterns.iter().filter(is_known).cloned().chain([mock]).collect();
        Some([before, patterns].map(|patterns| Definition {
            patterns,
            origin: Origin::Plan(StateCheck::default()),
            ..Definition::default()
        }))
    }

    /// Begins the deploys from `start` on, and returns when the command exits.
    pub fn deploy(&mut self, service: &Arc<Service>, start: Time) -> Time {
        for deploy in self.deploys.iter_mut().chain(&mut self.others) {
            *deploy = service.begin(Deploy { began: start + deploy.began.since(Time::EPOCH), ..deploy.clone() });
        }
        self.deploys.iter().map(|deploy| deploy.began).max().unwrap_or(start) + self.exit_after
    }
}
