//! One scripted operation, and how it really ends.

use std::collections::BTreeMap;
use std::time::Duration;

use deploywatch_core::kinds::stack_set::Instance;
use deploywatch_core::{Kind, Place, Resource, State, Time, Verb};

use super::Children;
use crate::kinds::{Delete, Facts, Selection, model};

pub const UNIT: &str = "ou-ab12-cd34ef56";

/// The id of the organization's member with this index.
pub fn account(index: u32) -> String {
    (400_000_000_000 + u64::from(index)).to_string()
}

/// A request that fails for this reason has the error code `AlreadyExists`.
pub const NAME_IS_TAKEN: &str = "A resource with this identifier already exists.";

/// How a certificate's names are validated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Dns,
    Email,
    Http,
    Private,
}

/// How a deploy departs from the plain success or failure that its `failures` give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Course {
    Plain,
    /// A stack's delete is refused, and the stack goes back to this status.
    Refused(&'static str),
    /// Somebody stops a stack set operation or a request halfway, or cancels a stack's update.
    Stopped,
    /// A stack fails with rollback turned off.
    NoRollback,
    RollbackFails,
    /// A new stack's change set is made and not executed. This is no deployment.
    NotExecuted,
}

#[derive(Clone, Debug)]
pub struct Deploy {
    pub resource: Resource,
    pub verb: Verb,
    pub began: Time,
    pub lasts: Duration,
    /// How many accounts, instances or resources it has. They end one after another.
    pub size: u32,
    /// How many of them fail: the last ones, or in some variants the first.
    pub failures: u32,
    pub course: Course,
    /// Picks among the statuses and timings that AWS may show for one outcome. 0 is the plainest.
    pub variant: u32,
    /// The index of the first account that a stack set operation touches.
    pub first: u32,
    /// The instances of a stack set that this operation leaves as they are.
    pub untouched: Vec<Instance>,
    /// `{n}` stands for the failing one's index.
    pub reason: String,
    /// An organization pack's summary never leaves `IN_PROGRESS`.
    pub stuck: bool,
    /// An organization pack's summary says that it has succeeded while its accounts still run.
    pub hasty_summary: bool,
    /// An organization pack's accounts have no status until they end.
    pub late_rows: bool,
    /// How many nested stacks lie between a stack and its failure.
    pub depth: u32,
    /// Whether a hook causes its failure.
    pub hooked: bool,
    /// How many ECS services a stack's create has. If it fails, that is because their containers crash.
    pub services: u32,
    /// The kind of those resources, which can also be provisioned products or controls.
    pub service_kind: Kind,
    pub children: Children,
    /// How many databases a stack's innermost stack makes, one after another.
    pub databases: u32,
    /// Whether a stack is deployed in express mode.
    pub express: bool,
    /// A stack's tags.
    pub tags: BTreeMap<String, String>,
    /// AWS sends no event for it.
    pub silent: bool,
    pub method: Method,
    /// A certificate's names.
    pub names: Vec<String>,
    /// A stack set's organizational units and regions.
    pub pairs: Vec<(String, String)>,
    /// The type and the id of what it deploys: a request's resource, the ECS service of a CodeDeploy deployment, or a
    /// provisioned product that a stack owns.
    pub subject: (String, String),
    /// A number that is unique in the world. The world sets this and the next field, which is the number of the
    /// resource's create.
    pub serial: u64,
    pub incarnation: u64,
}

impl Deploy {
    /// A create that succeeds in three seconds. A certificate's name becomes the end of its ARN.
    pub fn of(kind: Kind, name: &str) -> Self {
        Self::at(&super::home(), kind, name)
    }

    pub fn at(place: &Place, kind: Kind, name: &str) -> Self {
        Self {
            resource: Resource { place: place.clone(), kind, name: model(kind).name(place, name) },
            verb: Verb::Create,
            began: Time::EPOCH,
            lasts: Duration::from_secs(3),
            size: 3,
            failures: 0,
            course: Course::Plain,
            variant: 0,
            first: 0,
            untouched: Vec::new(),
            reason: model(kind).facts().reason.into(),
            stuck: false,
            hasty_summary: false,
            late_rows: false,
            depth: 0,
            hooked: false,
            services: 0,
            service_kind: Kind::EcsService,
            children: Children::None,
            databases: 0,
            express: false,
            tags: BTreeMap::new(),
            silent: false,
            method: Method::Dns,
            names: ["example.com", "*.example.com", "shop.example.net"].map(Into::into).into(),
            pairs: vec![(UNIT.into(), place.region.clone())],
            subject: ("AWS::Logs::LogGroup".into(), "app-logs".into()),
            serial: 0,
            incarnation: 0,
        }
    }

    #[must_use]
    pub fn lasting(self, seconds: u64) -> Self {
        Self { lasts: Duration::from_secs(seconds), ..self }
    }

    #[must_use]
    pub fn failing(self, failures: u32) -> Self {
        Self { failures, ..self }
    }

    #[must_use]
    pub fn silent(self) -> Self {
        Self { silent: true, ..self }
    }

    /// The next deploy of the same resource: a copy of this one that succeeds.
    #[must_use]
    pub fn then(&self, verb: Verb) -> Self {
        Self { verb, failures: 0, course: Course::Plain, children: Children::None, ..self.clone() }
    }

    pub(crate) fn facts(&self) -> Facts {
        model(self.resource.kind).facts()
    }

    pub fn ended(&self) -> Time {
        self.began + self.lasts
    }

    pub fn is_over(&self, at: Time) -> bool {
        at >= self.ended()
    }

    /// The time at which `hundredths` percent of it has passed.
    pub fn after(&self, hundredths: u32) -> Time {
        self.began + self.lasts * hundredths / 100
    }

    /// The exit of a wait for it, with default settings.
    pub fn exit(&self) -> deploywatch_core::Exit {
        crate::stage::exit_of(self.truth())
    }

    pub fn fails(&self) -> bool {
        self.failures > 0
    }

    pub fn truth(&self) -> State {
        match self.failures {
            0 if self.course == Course::Stopped => State::Cancelled,
            0 => State::Succeeded,
            // The first deployment has reached every instance but the one that came late.
            _ if self.children == Children::FollowOn => State::PartiallyFailed,
            some if some < self.size && matches!(self.children, Children::StackSet | Children::Accounts) => {
                State::PartiallyFailed
            }
            some if some < self.size && model(self.resource.kind).can_fail_partly(self) => State::PartiallyFailed,
            _ => State::Failed,
        }
    }

    /// The resource is gone when it ends. A stack set's delete takes only its instances.
    pub fn removes(&self) -> bool {
        self.verb == Verb::Delete && !self.fails() && self.facts().delete != Delete::KeepsTarget
    }

    /// When the part with this index ends, and its reason if it fails.
    pub fn part(&self, index: u32) -> (Time, Option<String>) {
        let fails = if self.variant % 4 >= 2 { index < self.failures } else { index + self.failures >= self.size };
        let reason = fails.then(|| self.reason.replace("{n}", &index.to_string()));
        (self.began + self.lasts * (index + 1) / self.size, reason)
    }

    /// Whether a failure is followed by a rollback, where its kind has those.
    pub(crate) fn rolls_back(&self) -> bool {
        self.fails() && self.course != Course::NoRollback
    }

    /// It waits before it starts, or has a cleanup phase, where its kind can.
    pub fn has_extra_phase(&self) -> bool {
        self.variant % 2 == 1
    }

    /// `CREATE`, `UPDATE` or `DELETE`.
    pub fn action(&self) -> &'static str {
        match self.verb {
            Verb::Create => "CREATE",
            Verb::Delete => "DELETE",
            _ => "UPDATE",
        }
    }

    /// Whether `--operation` can name it.
    pub fn has_id(&self) -> bool {
        let is_untimed = self.verb == Verb::Delete && self.facts().delete == Delete::RemovesTargetUntimed;
        matches!(self.facts().selection, Selection::ByTimeOrId | Selection::Grouped) && !is_untimed
    }

    pub fn operation_id(&self) -> String {
        model(self.resource.kind).operation_id(self)
    }

    pub fn arn(&self, service: &str, path: &str) -> String {
        format!("arn:aws:{service}:{}:{}:{path}", self.resource.place.region, self.resource.place.account)
    }
}
