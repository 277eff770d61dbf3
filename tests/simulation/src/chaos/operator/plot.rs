//! Invents the user's deploy, what else the account holds, and how the user waits.

use std::time::Duration;

use deploywatch_core::{Exit, Kind, Place, Time, Verb};
use fastrand::Rng;

use crate::chaos::Faults;
use crate::chaos::outages::Outage;
use crate::kinds::{History, model, pick};
use crate::stage::at;
use crate::world::{Children, Course, Deploy, HOME, home};

/// When the user's deploy starts. Its first operation begins a few seconds later.
pub const START: i64 = 30;

/// What the user's deploy does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    /// It finds nothing to change.
    NoChange,
    /// It fails before it reaches AWS, and the pipeline goes on to wait.
    NeverBegins,
    Create,
    Update,
    /// Two updates, of which the first succeeds.
    TwoSteps,
    /// Its update fails in one instance, and it deploys to that instance again.
    Retry,
    /// It deletes the resource, and creates it again.
    Replace,
    /// Its create fails, and it deletes what is left.
    CleanUp,
    /// Its command exits after one update, and leaves something running that begins another within seconds.
    Trailing,
    /// It deletes the resource, and the user says so with `--for delete`.
    Delete,
}

/// How the user waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    /// `wait`, with no selector.
    Latest,
    /// `wait --since 10m`.
    SinceAge,
    /// `wait --since TIME`, with the time at which the deploy started.
    SinceTime,
    /// `run -- ./deploy.sh`.
    Run,
    /// `run -- aws … --region eu-west-1`, in an environment with another region.
    RunWithCommandRegion,
    /// `run --region us-east-1 -- ./deploy.sh`, where the script deploys to the region that it inherits.
    RunWithOwnRegion,
}

impl Way {
    pub fn is_run(self) -> bool {
        self >= Self::Run
    }
}

pub struct Plot {
    pub shape: Shape,
    pub way: Way,
    pub kind: Kind,
    /// The target as the user writes it.
    pub target: String,
    pub is_release: bool,
    is_mistyped: bool,
    /// The operations of the user's deploy, oldest first.
    pub own: Vec<Deploy>,
    /// Everything else, oldest first for each resource.
    pub others: Vec<Deploy>,
    /// When the deploy command exits.
    pub exits: Time,
    /// The API that the caller has no permission for.
    pub denied: Option<&'static str>,
    pub faults: Faults,
}

pub fn elsewhere() -> Place {
    Place::new(HOME, "eu-west-1").unwrap()
}

fn seconds(rng: &mut Rng, from: u64, to: u64) -> Duration {
    Duration::from_millis(rng.u64(from * 1000..to * 1000))
}

/// Whether a user could deploy and wait like this, and a reader of AWS could tell how it went. Each combination that no
/// reader can tell has a line under "Not promised" in `docs/concepts/guarantees.md`.
fn is_possible(kind: Kind, shape: Shape, way: Way, is_release: bool) -> bool {
    let keeps_deleted = matches!(kind, Kind::Stack | Kind::ProvisionedProduct);
    match shape {
        Shape::NoChange => way.is_run() || way == Way::Latest,
        Shape::NeverBegins => way == Way::SinceTime,
        Shape::Create => kind != Kind::InstanceRefresh,
        Shape::Update | Shape::TwoSteps => true,
        Shape::Retry => kind == Kind::StackSet && way != Way::Latest,
        Shape::Replace => !matches!(kind, Kind::StackSet | Kind::InstanceRefresh),
        Shape::CleanUp => keeps_deleted && way != Way::Latest,
        Shape::Trailing => is_release && way.is_run(),
        Shape::Delete => kind == Kind::Stack,
    }
}

/// The user's operations, each after the one before, from a first that has the resource and its accounts.
fn own_operations(shape: Shape, first: &Deploy, rng: &mut Rng) -> Vec<Deploy> {
    use Verb::{Create, Delete, Update};
    let fails = rng.bool();
    let steps = match shape {
        Shape::NoChange | Shape::NeverBegins => vec![],
        Shape::Create => vec![(Create, fails)],
        Shape::Update => vec![(Update, fails)],
        Shape::TwoSteps | Shape::Trailing => vec![(Update, false), (Update, fails)],
        Shape::Retry => vec![(Update, true), (Update, fails)],
        Shape::Replace => vec![(Delete, false), (Create, fails)],
        Shape::CleanUp => vec![(Create, true), (Delete, false)],
        Shape::Delete => vec![(Delete, fails)],
    };
    let is_rollout = model(first.resource.kind).facts().is_read_in_parts;
    let mut free = at(START) + seconds(rng, 2, 4);
    let mut operations: Vec<Deploy> = Vec::new();
    for (verb, fails) in steps {
        let mut deploy = Deploy {
            began: free + if operations.is_empty() { Duration::ZERO } else { seconds(rng, 1, 9) },
            lasts: seconds(rng, 8, 90),
            stuck: is_rollout && verb != Delete && rng.bool(),
            late_rows: is_rollout && verb == Create && rng.bool(),
            silent: rng.u8(..5) == 0,
            ..first.then(verb).failing(fails.into())
        };
        deploy.hasty_summary = is_rollout && verb != Delete && !deploy.stuck && rng.bool();
        if shape == Shape::Retry && !operations.is_empty() {
            (deploy.first, deploy.size) = (first.size - 1, 1);
        }
        free = deploy.ended();
        operations.push(deploy);
    }
    operations
}

/// The resource's past: its create yesterday, and often a deploy a few minutes ago.
fn past(shape: Shape, way: Way, first: &Deploy, rng: &mut Rng) -> Vec<Deploy> {
    if matches!(shape, Shape::Create | Shape::CleanUp) {
        return Vec::new();
    }
    let mut earlier = Deploy { began: at(-rng.i64(120..500)), lasts: seconds(rng, 8, 90), ..first.then(Verb::Update) };
    let failed = earlier.clone().failing(1);
    // A deploy tool finds no change only if the version that it compares with is running.
    let may_fail = shape != Shape::NoChange || (way.is_run() && model(first.resource.kind).is_healthy_after(&failed));
    if may_fail && rng.bool() {
        earlier = failed;
    }
    if shape == Shape::NeverBegins && rng.bool() {
        earlier.lasts = at(START + 20).since(earlier.began);
    }
    [first.clone()].into_iter().chain((rng.u8(..4) > 0).then_some(earlier)).collect()
}

/// Gives half of the stacks' deploys children, which then take over the failure and the late end.
fn add_children(shape: Shape, way: Way, own: &mut [Deploy], rng: &mut Rng) {
    let is_express = rng.bool();
    let children =
        if is_express { pick(rng, &[Children::Services(2), Children::StackSet]) } else { Children::StackSet };
    let has_children = rng.bool() && !matches!(shape, Shape::CleanUp | Shape::Delete);
    let covers_all_steps = shape == Shape::TwoSteps && (way.is_run() || way == Way::SinceTime);
    match own {
        [first, ..] if first.resource.kind != Kind::Stack || !has_children => return,
        // A child of the first step fails, and the second step, which succeeds, does not touch it.
        [first, second] if covers_all_steps && rng.bool() => {
            (first.children, first.failures, second.failures) = (children, 1, 0)
        }
        [.., last] => last.children = children,
        [] => {}
    }
    for each in own {
        (each.express, each.depth) = (is_express, u32::from(each.children != Children::None && rng.bool()));
    }
}

impl Plot {
    pub fn invent(rng: &mut Rng) -> Self {
        use Kind::*;
        use Shape::*;
        use Way::*;
        let shapes =
            [NoChange, NeverBegins, Create, Update, Update, TwoSteps, Retry, Replace, CleanUp, Trailing, Delete];
        let shape = pick(rng, &shapes);
        let (kind, way, is_release) = loop {
            let kinds = [Stack, Stack, Stack, StackSet, Pack, OrgPack, OrgRule, EcsService, ProvisionedProduct];
            let kind = pick(rng, &[&kinds[..], &[InstanceRefresh]].concat());
            let way = pick(rng, &[Latest, SinceAge, SinceAge, SinceTime, Run, RunWithCommandRegion, RunWithOwnRegion]);
            let is_release = rng.u8(..3) == 0;
            if is_possible(kind, shape, way, is_release) {
                break (kind, way, is_release);
            }
        };
        let (place, other_place) = if way > Run { (elsewhere(), home()) } else { (home(), elsewhere()) };
        let yesterday =
            |place: &Place, name: &str| Deploy { began: at(-86_400), size: 4, ..Deploy::at(place, kind, name) };
        let first = yesterday(&place, "shop-app");
        let mut own = own_operations(shape, &first, rng);
        let mut others = past(shape, way, &first, rng);
        add_children(shape, way, &mut own, rng);
        others.push(yesterday(&other_place, "shop-app"));
        if is_release && shape != Delete {
            others.push(yesterday(&place, "shop-db"));
            let abandoned = Deploy { began: at(-7200), course: Course::NotExecuted, ..yesterday(&place, "shop-try") };
            others.extend((kind == Stack && rng.bool()).then_some(abandoned));
        }

        let exits = match (shape, own.as_slice()) {
            (Trailing, [first, _]) => first.ended() + seconds(rng, 0, 1),
            (_, [.., last]) => pick(rng, &[last.began, last.own().ended()]) + seconds(rng, 0, 1),
            (_, []) => at(START + 3),
        };
        let is_mistyped = shape == Delete && !way.is_run() && rng.u8(..3) == 0;
        let name = if is_mistyped { "shpo-app" } else { "shop-app" };
        let pattern = name.replace("app", "*");
        let of_children: Vec<&str> = own.iter().flat_map(Deploy::evidence_of_children).collect();
        let optional = match kind {
            _ if !of_children.is_empty() && rng.bool() => pick(rng, &of_children),
            Stack => pick(rng, &["ListStacks", "DescribeStackEvents"]),
            StackSet => "ListStackInstances",
            _ => "ListAccounts",
        };
        let denied = (rng.u8(..4) == 0).then_some(optional);
        // Only the account list shows that an account has no status yet, under a summary that is already successful.
        own.iter_mut().filter(|own| own.hasty_summary && denied.is_some()).for_each(|own| own.late_rows = false);
        let outages = [denied.map(Outage::denial), None, None];
        Self {
            target: model(kind).name(&place, if is_release { &pattern } else { name }),
            faults: Faults { until: Time::MAX, stale: pick(rng, &[0, 500, 1000]), outages, ..Faults::default() },
            shape,
            way,
            kind,
            is_release,
            is_mistyped,
            own,
            others,
            exits,
            denied,
        }
    }

    /// Whether what the user meant to deploy is live in every part.
    pub fn has_succeeded(&self) -> bool {
        match self.shape {
            Shape::NeverBegins | Shape::CleanUp => false,
            _ => self.own.last().is_none_or(|last| !last.fails()) && !self.own.iter().any(Deploy::fails_in_child),
        }
    }

    /// Whether `exit` says "superseded" where that is all that AWS shows. It keeps only the latest operation, and a second
    /// has replaced one whose result counts: the command's last, or under a time the first.
    pub fn may_hide(&self, exit: Exit) -> bool {
        let first_counts = self.shape == Shape::Trailing || (self.shape, self.way) == (Shape::TwoSteps, Way::SinceTime);
        exit == Exit::Cancelled && first_counts && model(self.kind).facts().history == History::LatestOnly
    }

    /// Whether the user named the resource, and may read all that there is to know of it.
    pub fn can_be_seen(&self) -> bool {
        let is_needed = |api: &str| {
            let is_of_child = self.own.iter().any(|own| own.evidence_of_children().contains(&api));
            is_of_child || model(self.kind).facts().reads().contains(&api)
        };
        !self.is_mistyped && !self.denied.is_some_and(is_needed)
    }
}
