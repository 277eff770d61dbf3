//! One test binary, so that the SDK is linked once and the tests can share a bed.

#![allow(clippy::unwrap_used, clippy::panic, clippy::indexing_slicing, clippy::string_slice)]

mod alarms;
mod answers;
mod archive;
mod cli;
mod crowds;
mod deploy_tools;
mod discovery;
mod dns;
mod documents;
mod ecs;
mod formats;
mod from_files;
mod gate;
mod getting_started;
mod github;
mod install;
mod kinds;
mod layout;
mod lifecycle;
mod limits;
mod members;
mod messages;
mod moto;
mod organization;
mod pipeline;
mod real_stacks;
mod recovery;
mod released_api;
mod releases;
mod resources;
mod run;
mod screens;
mod secrets;
mod security;
mod selftest;
mod service;
mod signals;
mod specs;
mod store;
mod subscribers;
mod template;
mod terraform;
mod upgrade;
mod why;
