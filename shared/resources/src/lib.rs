//! Whether a resource is what was asked for, and the patch that would make it so. No I/O.
//!
//! [`document`] reads a file, [`Schema::declared`] checks it, and then [`diff`] and [`plan`] compare it with
//! Cloud Control's read-back by meaning.

mod audit;
mod compare;
mod compat;
pub mod document;
mod finding;
pub mod instances;
mod model;
mod node;
mod path;
mod plan;
mod quirks;
mod schema;
mod transform;
mod validate;
mod value;

pub use audit::Audit;
pub use compare::{Context, diff};
pub use finding::{Diff, Finding, FindingKind, Verdict};
pub use model::{Invalid, properties};
pub use plan::{Action, Plan, Step, creation, plan, plan_for};
pub use schema::Schema;

#[cfg(test)]
mod tests;
