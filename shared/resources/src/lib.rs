//! Whether a resource is what was asked for, and the patch that would make it so. No I/O.
//!
//! [`document`] reads a file, [`Schema::declaration`] resolves and checks it, and then [`diff`] and [`plan`] compare it with
//! Cloud Control's read-back by meaning.

mod audit;
pub mod awscc;
mod compare;
pub mod document;
mod finding;
pub mod instances;
mod model;
mod node;
mod path;
mod plan;
mod privacy;
mod rules;
mod schema;
mod template;
mod transform;
mod validate;
mod value;
mod wrapping;

pub use audit::Audit;
pub use compare::{Context, diff};
pub use finding::{Counts, Diff, Finding, FindingKind, Verdict};
pub use model::{Declaration, Invalid};
pub use plan::{Action, Plan, Step, Update, creation, plan, plan_creation};
pub use schema::Schema;
pub use template::{Inputs, Parameters, render};
pub use wrapping::properties;

#[cfg(test)]
mod tests;
