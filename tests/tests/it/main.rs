//! One test binary, so that the SDK is linked once and the tests can share a bed.

#![allow(clippy::unwrap_used, clippy::panic, clippy::indexing_slicing)]

mod cli;
mod discovery;
mod documents;
mod gate;
mod github;
mod kinds;
mod lifecycle;
mod moto;
mod organization;
mod real_stacks;
mod resources;
mod run;
mod service;
mod stories;
mod subscribers;
mod template;
