//! Names from release 27e3374 that have since been replaced. Programs that use them must keep compiling, and nothing
//! in this workspace calls them.

#![allow(deprecated, missing_docs)]

use crate::judge::org_pack::{AccountList, Case, Memo, Row};
use crate::judge::request;
use crate::judge::stack_set::SetOperation;
use crate::track::{LookTimer, Schedule};
use crate::{Operation, Time};

#[deprecated(note = "use `LookTimer`")]
pub type Alarm = LookTimer;
#[deprecated(note = "use `RunningSample`")]
pub type Witness = crate::judge::RunningSample;
#[deprecated(note = "use `AccountList`")]
pub type Roll = AccountList;

#[deprecated(note = "use `apply_stack_set_operations`")]
pub fn weigh_in(request: &mut Operation, operations: &[Operation]) {
    request::apply_stack_set_operations(request, operations);
}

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
    #[deprecated(note = "use `running_sample`")]
    pub fn witness(&self) -> Option<&'a Row> {
        self.running_sample()
    }

    #[deprecated(note = "use `needs_account_list`")]
    pub fn needs_roll(&self, memo: &Memo, now: Time) -> bool {
        self.needs_account_list(memo, now)
    }
}
