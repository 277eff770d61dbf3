//! The types and helpers that most end-to-end tests use.

pub use deploywatch_core::{Kind, Place, Time, Verb};
pub use deploywatch_tests::bed::{Bed, Ran, Server, Shell, built, eventually, root};
pub use deploywatch_tests::wire::{Simulator, now};
pub use deploywatch_tests::world::{Deploy, HOME, REGION, account};
pub use serde_json::{Value, json};
pub use std::time::Duration;

pub fn simulated() -> (Simulator, Shell) {
    let simulator = Simulator::start();
    let shell = Shell::at(&simulator.url);
    (simulator, shell)
}

pub fn ago(seconds: u64) -> Time {
    now() - Duration::from_secs(seconds)
}

/// A deploy that has just ended.
pub fn ended(simulator: &Simulator, deploy: Deploy) -> Deploy {
    simulator.record(Deploy { began: ago(20), ..deploy })
}

pub fn file(content: impl AsRef<[u8]>) -> std::path::PathBuf {
    let (_, path) = tempfile::NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap().keep().unwrap();
    std::fs::write(&path, content).unwrap();
    path
}
