//! AWS as a function of time, and the engine before it on a virtual clock. Nothing here needs the SDK or a socket.
//!
//! [`world`] holds scripted deployments, [`stage`] plays one story in process, and [`chaos`] runs the whole service
//! while everything around it misbehaves. [`parsers`] is what the fuzzers and the property tests run.

// A broken expectation here should stop the test that has it.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

pub mod chaos;
mod kinds;
pub mod parsers;
pub mod stage;
pub mod world;
