//! Reads the command that `deploywatch run` is given, to learn what it deploys and where. It has no I/O.
//!
//! A resource of one name often exists in several regions and accounts. If `run` watched another than its command
//! deploys, it would find that one unchanged, and pass. [`CommandLine`] reads the command, [`Deploy`] is what that says,
//! and [`arrange`] points the questions at the right places. [`cdk`] and [`terraform`] read what is particular to those
//! tools. Nothing here changes where the command deploys.

mod aws;
pub mod cdk;
mod deploy;
mod line;
mod places;
pub mod terraform;
#[cfg(test)]
mod tests;

pub use deploy::{Deploy, Effect};
pub use line::{CommandLine, Tool};
pub use places::{Given, Watch, arrange};
