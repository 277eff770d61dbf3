//! Names from release 27e3374 that have since been replaced. Programs that use them must keep compiling, and nothing
//! in this workspace calls them.

#![allow(deprecated, missing_docs)]

pub mod judge;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::kinds::rollout::{Case, Evidence, Memo, Row};
use crate::kinds::stack_set::SetOperation;
use crate::track::{self, Conclusion, Deployment, Ledger, Look, LookTimer, Schedule, Waiter};
use crate::{Observation, Operation, Presence, ReadError, Resource, Scope, Seen, Time};

#[deprecated(note = "use `LookTimer`")]
pub type Alarm = LookTimer;
impl Schedule {
    #[deprecated(note = "use `timer`")]
    pub fn alarm(&self) -> Option<LookTimer> {
        self.timer()
    }
}

impl Row {
    #[deprecated(note = "use `snapshot`")]
    pub fn testimony(&self) -> String {
        self.snapshot()
    }
}

impl SetOperation {
    #[deprecated(note = "use `snapshot`")]
    pub fn testimony(&self) -> String {
        self.snapshot()
    }
}

impl<'a> Case<'a> {
    #[deprecated(note = "use `Kind::watch` to read and judge an organization pack")]
    pub fn open(evidence: &'a Evidence, memo: &mut Memo, now: Time) -> Self {
        Self::new(&status::ORG_PACK, evidence, memo, now)
    }

    #[deprecated(note = "use `running_sample`")]
    pub fn witness(&self) -> Option<&'a Row> {
        self.running_sample()
    }

    #[deprecated(note = "use `needs_account_list`")]
    pub fn needs_roll(&self, memo: &Memo, now: Time) -> bool {
        self.needs_account_list(memo, now)
    }
}

#[deprecated(note = "use `Observation`")]
#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub operations: Vec<Operation>,
    pub absent: bool,
    pub standing: Option<Operation>,
    pub lagging: Option<String>,
    pub owner: Option<Resource>,
    pub unchanged: bool,
    pub retry_after: Option<Duration>,
}

impl Reading {
    pub fn absent() -> Self {
        Self { absent: true, ..Self::default() }
    }

    pub fn unchanged() -> Self {
        Self { unchanged: true, ..Self::default() }
    }

    pub fn lagging(why: &str) -> Self {
        Self { lagging: Some(why.into()), ..Self::default() }
    }

    pub fn of(operations: Vec<Operation>) -> Self {
        Self { operations, ..Self::default() }
    }
}

impl From<Reading> for Observation {
    fn from(Reading { operations, absent, standing, lagging, owner, unchanged, retry_after }: Reading) -> Self {
        if unchanged {
            return Self::Unchanged;
        }
        let (presence, standing) = (Presence::absent_if(absent), standing.into());
        Seen { presence, standing, lagging, owner, retry_after, ..Seen::of(operations) }.into()
    }
}

#[deprecated(note = "use `deployments_to_load`")]
pub fn keys_to_load(scope: &Scope, reading: Option<&Reading>) -> BTreeSet<String> {
    track::deployments_to_load(scope, reading.map(|reading| Seen::of(reading.operations.clone())).as_ref())
}

#[deprecated(note = "use `apply_look`")]
pub fn conclude(
    look: &Look,
    result: &Result<Reading, ReadError>,
    ledger: &mut Ledger,
    stored: BTreeMap<String, Deployment>,
    waiters: &mut [Waiter],
) -> Conclusion {
    track::apply_look(look, &result.clone().map(Into::into), ledger, stored, waiters)
}

/// The status tables, which now lie in the folders of their kinds.
pub mod status {
    pub use crate::kinds::certificate::{CERTIFICATE, RENEWAL};
    pub use crate::kinds::org_pack::ORG_PACK;
    pub use crate::kinds::pack::PACK;
    pub use crate::kinds::request::REQUEST;
    pub use crate::kinds::stack::{STACK, STACK_RESOURCE};
    pub use crate::kinds::stack_set::{STACK_INSTANCE, STACK_SET_OPERATION, STACK_SET_RESULT};
    use crate::status::Vocabulary;

    #[deprecated(note = "use `vocabularies`, which has the tables of later kinds too")]
    pub const ALL: [&Vocabulary; 10] = [
        &PACK,
        &ORG_PACK,
        &STACK,
        &STACK_RESOURCE,
        &STACK_SET_OPERATION,
        &STACK_SET_RESULT,
        &STACK_INSTANCE,
        &CERTIFICATE,
        &RENEWAL,
        &REQUEST,
    ];
}
