//! The rules of deploywatch, without I/O, a clock or the AWS SDK.
//!
//! - A *resource* is what is watched, such as a stack. Its *kind* says which AWS service and API it belongs to.
//! - A *deployment* is one operation on a resource, such as one update of that stack.
//! - A *waiter* is a question about a deployment that awaits its answer.
//! - A *look* is one round of read calls about one resource.
//! - A *hint* is an event that makes the next look happen sooner.
//! - A *signal* is the message that is published when a deployment ends, needs a person, or is slow.
//! - A *finding* is something that holds up a running deployment, such as a container that keeps exiting.
//! - A *release* is one verdict over all the resources that one deploy touches.
//!
//! Start at [`kinds`], where each kind turns AWS's answers into [`Operation`]s. Then read [`track::apply_look`], which
//! turns those into stored deployments, signals and answers.

#![deny(missing_docs)]

mod ask;
mod cause;
pub mod command;
pub mod event;
pub mod failed;
mod group;
mod hint;
pub mod kinds;
pub mod labels;
mod links;
pub mod notice;
mod observation;
mod operation;
pub mod pace;
mod pass;
mod policy;
pub mod prose;
mod question;
mod read_error;
pub mod redact;
pub mod release;
pub mod remedy;
mod report;
mod resource;
mod select;
mod slow;
mod state;
pub mod status;
pub mod survey;
mod tally;
pub mod text;
mod time;
mod timeline;
mod tolerance;
pub mod track;
mod warning;

pub use ask::{Ask, Baseline, CommandExit, Deciding, Pick, Registration, StackSets, Until};
pub use cause::{Cause, Logs};
pub use hint::{Hint, Hints, News};
pub use kinds::Kind;
pub use labels::Labels;
pub use observation::{Observation, Scope, Seen};
pub(crate) use observation::{Presence, Standing};
pub use operation::{Nature, Operation};
pub use pace::SKEW;
pub use policy::{Policy, admits};
pub use question::{Question, Setting};
pub use read_error::{Fault, ReadError};
pub use report::{
    CliCommand, Details, InstanceGroup, Mail, Override, Record, Redirect, Report, Targets, TargetsOfGroup, Usual,
};
pub use resource::{Arn, InvalidTarget, Place, Resource, Target};
pub use slow::SlowAfter;
pub use state::{Exit, State, Verb};
pub use tally::Tally;
pub use time::{Clock, InvalidTime, Time, describe_duration, parse_duration};
pub use timeline::{Part, Timeline};
pub use tolerance::{MaxFailed, Tolerance};
pub use warning::Warning;
