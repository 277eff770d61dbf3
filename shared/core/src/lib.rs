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
//! Each folder imports only from those below it in this table, which a test enforces.
//!
//! | Folder | Holds |
//! |---|---|
//! | [`release`] | One verdict over several resources |
//! | [`track`] | Looks, their schedule and budget, stored deployments, signals and discovery |
//! | [`waiter`] | Questions, selectors, tolerance, the rules of `run`, and the one function that decides a pass |
//! | [`prose`] | A report as text for people: screens, mail and chat |
//! | [`kinds`] | How each kind is named, read and judged |
//! | `model` | States, operations, reports, causes, labels and times. Other crates import these from here |
//! | [`text`] | Escaping, shortening and matching of plain text |
//!
//! Start at [`kinds`], where each kind turns AWS's answers into [`Operation`]s. Then read [`track::apply_look`], which
//! turns those into stored deployments, signals and answers.

pub mod kinds;
mod model;
pub mod prose;
pub mod release;
pub mod text;
pub mod track;
pub mod waiter;

pub use model::*;
