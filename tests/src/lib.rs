//! What the end-to-end tests, the demo and the benchmarks run against.
//!
//! [`wire`] serves the simulated [`world`] over the real protocols, and [`bed`] puts the real template and binaries
//! beside it.

// This is test code, so a broken expectation should panic and fail the test.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

pub mod bed;
pub mod registry;
pub mod wire;

pub use deploywatch_simulation::world;
