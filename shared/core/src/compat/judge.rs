//! The released paths of the judges, which now lie in the folders under [`kinds`](crate::kinds).

pub use crate::kinds::{Memo, Stopwatch};

#[deprecated(note = "use `kinds::RunningSample`")]
pub type Witness = crate::kinds::RunningSample;

pub mod certificate {
    pub use crate::kinds::certificate::judge::{Certificate, Memo, Renewal, Validation, judge};
}

pub mod org_pack {
    pub use crate::kinds::rollout::{Account, Case, Evidence, Memo, Put, Row};

    #[deprecated(note = "use `AccountList`")]
    pub type Roll = crate::kinds::rollout::AccountList;
}

pub mod pack {
    pub use crate::kinds::pack::judge::{PackStatus, judge};
}

pub mod request {
    use crate::Operation;
    pub use crate::kinds::Hook;
    pub use crate::kinds::request::judge::{Memo, Request, judge, own_operations, stack_set_of};

    #[deprecated(note = "use `Kind::watch` to read and judge a request")]
    pub fn weigh_in(request: &mut Operation, operations: &[Operation]) {
        crate::kinds::request::judge::apply_stack_set_operations(request, operations);
    }
}

pub mod stack {
    use crate::kinds::Stopwatch;
    pub use crate::kinds::stack::judge::{
        Episode, Stack, add_outputs, episodes, rolled_back_to_good, standing_after_rollback,
    };
    use crate::kinds::stack::log::Log;
    use crate::kinds::stack::without_log;
    use crate::{Operation, ReadError, Scope, Time};

    #[deprecated(note = "use `Kind::watch` to read and judge a stack")]
    pub fn doubt(operation: &mut Operation, error: &ReadError, watch: &mut Stopwatch, now: Time) {
        without_log::hold_ending(operation, error, watch, now);
    }

    #[deprecated(note = "use `Kind::watch` to read and judge a stack")]
    pub fn hides_nothing(known: &Log, stack: &Stack, scope: &Scope) -> bool {
        without_log::status_is_enough(known, stack, scope)
    }

    #[deprecated(note = "use `Kind::watch` to read and judge a stack")]
    pub fn improvise(known: &Log, stack: &Stack, reach: Option<Time>, now: Time) -> (Log, Option<Time>) {
        without_log::extend_log(known, stack, reach, now)
    }
}

pub mod stack_causes {
    pub use crate::kinds::stack::causes::{Failure, failures, own_reason};
}

pub mod stack_instances {
    pub use crate::kinds::stack_set::instances::{Layout, Pair};
}

pub mod stack_log {
    pub use crate::kinds::stack::log::{Log, Memo, StackEvent};
}

pub mod stack_set {
    pub use crate::group::together;
    pub use crate::kinds::stack_set::judge::{CallAs, Instance, Memo, Results, SetOperation, StackSet, judge};
}
