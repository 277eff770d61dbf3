//! A simulated AWS, and the engine running against it on a virtual clock. Nothing here needs the SDK or a socket.
//!
//! [`world`] holds scripted deployments, and answers read calls about any moment. [`stage`] runs one scripted case in
//! process, and [`chaos`] runs the whole service with injected faults. [`parsers`] is what the fuzzers and the property
//! tests run, [`plans`] builds Terraform's plans, [`month`] fills a table for `stats`, and [`workloads`] is what the benchmark measures.

// This is test code, so a broken expectation should panic and fail the test.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

pub mod chaos;
mod kinds;
pub mod month;
pub mod parsers;
pub mod plans;
pub mod stage;
pub mod workloads;
pub mod world;

/// The folder of the workspace.
pub fn root() -> &'static std::path::Path {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}
