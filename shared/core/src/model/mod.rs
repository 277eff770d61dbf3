//! The types that everything else is made of: resources, states, operations, reports and times. Nothing here knows how
//! a kind behaves.

mod account_names;
pub(crate) mod cause;
mod change_row;
mod child;
mod deployment;
mod hint;
mod kind;
pub mod labels;
mod member_row;
mod not_in_effect;
mod operation;
pub mod pace;
mod read_error;
mod report;
mod resource;
mod secrets;
mod state;
pub mod status;
mod time;
mod timeline;
mod warning;

pub use account_names::AccountNames;
pub use cause::{Cause, Logs, wording};
pub use change_row::{Action, ChangeRow};
pub use child::{Child, ChildRow, Declared, Link, RequestTime, Work};
pub use deployment::{Deployment, Pin, Transition};
pub use hint::{Hint, News};
pub use kind::Kind;
pub use labels::Labels;
pub use member_row::{MemberRow, Outcome};
pub use not_in_effect::NotInEffect;
pub use operation::{End, Nature, Operation};
pub use pace::SKEW;
pub use read_error::{ErrorCode, Fault, ReadError};
pub use report::*;
pub use resource::{Arn, InvalidTarget, Place, Resource};
pub use secrets::Secrets;
pub use state::{Exit, State, Verb};
pub use time::*;
pub use timeline::{Part, Timeline, critical_chain};
pub(crate) use warning::Missing;
pub use warning::Warning;
