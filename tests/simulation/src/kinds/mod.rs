//! One file for each kind: what AWS shows of it, which deployments can happen to it, and what is true of them.
//!
//! These facts repeat some of the product's `Rules` on purpose. The oracle must not take them from the product, or a
//! wrong rule would be wrong in both and pass.

mod certificate;
mod codedeploy;
mod control_tower;
mod ecs_service;
mod instance_refresh;
mod org_pack;
mod org_rule;
mod pack;
mod provisioned_product;
mod request;
mod rollout;
mod stack;
mod stack_set;

use std::ops::Range;

use deploywatch_core::{Kind, Place, Time, Verb, kinds};
use fastrand::Rng;
use serde_json::Value;

use crate::world::{Course, Deploy};

pub fn model(kind: Kind) -> &'static dyn Model {
    match kind {
        Kind::Pack => &pack::Packs,
        Kind::OrgPack => &kinds::org_pack::OrgPackKind,
        Kind::Stack => &stack::Stacks,
        Kind::StackSet => &stack_set::StackSets,
        Kind::Certificate => &certificate::Certificates,
        Kind::Request => &request::Requests,
        Kind::OrgRule => &kinds::org_rule::OrgRuleKind,
        Kind::EcsService => &ecs_service::Services,
        Kind::ControlTower => &control_tower::TowerOperations,
        Kind::ProvisionedProduct => &provisioned_product::Products,
        Kind::InstanceRefresh => &instance_refresh::Refreshes,
        Kind::CodeDeploy => &codedeploy::Deployments,
        Kind::Release => panic!("a release is no resource in AWS"),
    }
}

/// How long a brief operation lasts, in milliseconds. It can fit within the clock skew, or hide behind a stale read.
pub const BRIEF: Range<u64> = 1000..12_000;

/// What the simulation needs to know of a kind, as data.
pub struct Facts {
    /// AWS's message for a typical failure.
    pub reason: &'static str,
    /// The APIs without which a verdict can be impossible.
    pub evidence: &'static [&'static str],
    /// The kind's other APIs.
    pub extras: &'static [&'static str],
    pub history: History,
    pub selection: Selection,
    pub delete: Delete,
    /// Whether some accounts can fail while others succeed.
    pub has_accounts: bool,
    /// Whether `--until records-ready` applies.
    pub has_records: bool,
    /// Whether AWS says when an operation failed.
    pub dates_failures: bool,
    /// Whether one look takes several calls that name no operation, so that they can show different operations.
    pub is_read_in_parts: bool,
    /// How long its briefest operations last, in milliseconds.
    pub brief: Range<u64>,
}

impl Facts {
    /// What most kinds have in common. Each states its own `reason`, `evidence`, `history`, `selection` and `delete`.
    const USUAL: Self = Self {
        reason: "",
        evidence: &[],
        extras: &[],
        history: History::Kept,
        selection: Selection::ByTime,
        delete: Delete::RemovesTarget,
        has_accounts: false,
        has_records: false,
        dates_failures: true,
        is_read_in_parts: false,
        brief: BRIEF,
    };

    /// Every API that the world serves for this kind. Outages strike these.
    pub fn reads(&self) -> Vec<&'static str> {
        [self.evidence, self.extras].concat()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum History {
    /// No later operation can hide how one ended.
    Kept,
    /// The same, unless the stack's event log or the list of deleted stacks cannot be read.
    InStackLog,
    /// The same, until the resource is deleted.
    UntilDelete,
    LatestOnly,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Selection {
    ByTime,
    ByTimeOrId,
    /// Operations that follow each other closely are judged as one group.
    Grouped,
    /// The target names one operation.
    ByToken,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Delete {
    RemovesTarget,
    /// It removes the target, and has no id and no time of its own. Config's resources are deleted in this way. They
    /// are also created and updated by one call, a Put.
    RemovesTargetUntimed,
    KeepsTarget,
}

/// How one kind behaves. The defaults describe a resource that is created, updated and deleted without surprises.
pub trait Model: Sync {
    fn facts(&self) -> Facts;

    /// The events that AWS sends for a deploy, each with its time.
    fn events(&self, deploy: &Deploy) -> Vec<(Time, Value)>;

    /// The target's name, given the short one that a test chose.
    fn name(&self, _place: &Place, short: &str) -> String {
        short.into()
    }

    /// The id that `--operation` takes for a deploy.
    fn operation_id(&self, deploy: &Deploy) -> String {
        format!("op-{}", deploy.serial)
    }

    /// What happens next to a resource with this history, or `None` if nothing can.
    fn next_verb(&self, history: &[Deploy], rng: &mut Rng) -> Option<Verb> {
        Some(match history.last() {
            None => Verb::Create,
            Some(last) if last.removes() => pick(rng, &[Verb::Create]),
            Some(_) => pick(rng, &[Verb::Update, Verb::Update, Verb::Update, Verb::Delete]),
        })
    }

    /// Whether operations with this verb take no time, and cannot fail.
    fn is_instant(&self, _verb: Verb) -> bool {
        false
    }

    /// Chooses the details of a random deploy that only this kind has. `last` is the deploy before it.
    fn vary(&self, _deploy: &mut Deploy, _last: Option<&Deploy>, _rng: &mut Rng) {}

    /// Whether a deploy in which only some parts fail ends as `partially_failed`.
    fn can_fail_partly(&self, _deploy: &Deploy) -> bool {
        self.facts().has_accounts
    }

    /// When a read first shows the deploy.
    fn visible_from(&self, deploy: &Deploy) -> Time {
        deploy.began
    }

    /// Whether the service may wait for an event at the deploy's end, which AWS then does not send.
    fn omits_end_event(&self, _deploy: &Deploy) -> bool {
        false
    }

    /// Whether something in this history makes AWS forget when the operations before it ended.
    fn forgets_end_times(&self, _history: &[&Deploy]) -> bool {
        false
    }

    /// Whether `--allow-unchanged` passes after this deploy.
    fn is_healthy_after(&self, deploy: &Deploy) -> bool {
        !deploy.fails()
    }
}

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

/// For a kind whose operations can be stopped: stops one in five of those that would succeed.
fn sometimes_stop(deploy: &mut Deploy, rng: &mut Rng) {
    use Course::{Plain, Stopped};
    if !deploy.fails() {
        deploy.course = pick(rng, &[Plain, Plain, Plain, Plain, Stopped]);
    }
}
