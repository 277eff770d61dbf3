//! What a Terraform plan, and the state after its apply, say about a release. It has no I/O, and no function depends on it.
//!
//! It reads the JSON that `show -json` prints, as a stream, and keeps only what it needs: [`Plan`] and [`State`]. An
//! [`Apply`] joins those by address into a release's members. `types.yaml` says which resource type is which kind.
//!
//! Plans and states hold secrets. Only addresses, targets and the names of attributes leave this crate, but for
//! [`AwsccChange`], which is compared with AWS and never printed.

mod apply;
mod configuration;
mod demands;
mod document;
mod effect;
mod locate;
mod members;
mod object;
mod plan;
mod sensitive;
mod state;
mod types;

pub use apply::{Apply, AwsccResource, Checked, Unit};
pub use configuration::{Login, Role};
pub use demands::Ending;
pub use document::Invalid;
pub use locate::{Caller, Environment};
pub use plan::{AwsccChange, Plan};
pub use sensitive::Sensitive;
pub use state::State;
pub use types::KindRow;
