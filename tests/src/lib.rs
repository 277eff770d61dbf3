//! What the tests, the demo and the benchmarks run against.
//!
//! [`world`] is AWS as a function of time, [`wire`] serves it over the real protocols, and [`bed`] puts the
//! real template and binaries beside it. [`stage`] shows it to an engine directly, in virtual time.

// A broken expectation here should stop the test that has it.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

pub mod bed;
pub mod stage;
pub mod wire;
pub mod world;
