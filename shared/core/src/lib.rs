//! What deploywatch knows, with no I/O, no clock and no SDK.
//!
//! A *resource* is what is watched, a *deployment* is one operation on it, and a *waiter* asks about one.
//! Start at [`judge`], which turns what AWS said into [`Operation`]s, then read [`track::apply_look`],
//! which turns those into stored deployments, signals and answers.

mod ask;
pub mod command;
mod compat;
pub mod event;
mod group;
mod hint;
pub mod kinds;
mod observation;
mod operation;
pub mod pace;
mod policy;
pub mod prose;
mod question;
mod read_error;
pub mod remedy;
mod report;
mod resource;
mod select;
mod state;
pub mod status;
pub mod survey;
mod tally;
pub mod text;
mod time;
mod timeline;
mod tolerance;
pub mod track;

pub use ask::{Ask, Baseline, CommandExit, Pick, Registration, Until};
#[allow(deprecated)]
pub use compat::{Reading, judge};
pub use hint::{Hint, Hints, News};
pub use kinds::Kind;
pub use observation::{Observation, Scope, Seen};
pub(crate) use observation::{Presence, Standing};
pub use operation::{Nature, Operation};
pub use pace::SKEW;
pub use policy::Policy;
pub use question::{QUESTION_KEYS, Question};
pub use read_error::{Fault, ReadError};
pub use report::{Cause, Details, InstanceGroup, Mail, Override, Record, Redirect, Report, Targets, TargetsOfGroup};
pub use resource::{Arn, InvalidTarget, Place, Resource, Target};
pub use state::{Exit, State, Verb};
pub use tally::Tally;
pub use time::{Clock, InvalidTime, Time, describe_duration, parse_duration};
pub use timeline::{Part, Timeline};
pub use tolerance::{MaxFailed, Tolerance};
