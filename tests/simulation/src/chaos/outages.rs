//! Denials and server errors that affect one API for a while, or for as long as faults are injected.

use std::time::Duration;

use deploywatch_core::{Fault, Kind, Time};
use fastrand::Rng;

use crate::kinds::{model, pick};
use crate::stage::at;

/// Every read that the world serves.
fn apis() -> Vec<(&'static str, Kind)> {
    let reads = |kind: Kind| model(kind).facts().reads().into_iter().map(move |api| (api, kind));
    Kind::ALL.into_iter().flat_map(reads).collect()
}

/// A look goes on without these APIs, so their failure is the likeliest to cause a wrong verdict. Half of all outages
/// affect one of them.
const SURVIVABLE: [&str; 3] = ["ListStackInstances", "DescribeStackEvents", "ListAccounts"];

#[derive(Clone, Copy, Debug)]
pub struct Outage {
    pub api: &'static str,
    pub kind: Kind,
    pub fault: Fault,
    from: Time,
    until: Time,
}

impl Outage {
    pub fn random(rng: &mut Rng, faults_end: Time) -> Self {
        let (api, kind) = match rng.bool().then(|| pick(rng, &SURVIVABLE)) {
            Some(name) => apis().into_iter().find(|(api, _)| *api == name).unwrap(),
            None => pick(rng, &apis()),
        };
        let from = at(rng.i64(0..200));
        let until = if rng.bool() { faults_end } else { from + Duration::from_millis(rng.u64(1000..40_000)) };
        let fault = if rng.u8(..4) == 0 { Fault::Transient } else { Fault::Refused };
        Self { api, kind, fault, from, until }
    }

    /// A missing permission.
    pub fn denial(name: &str) -> Self {
        let (api, kind) = apis().into_iter().find(|(api, _)| *api == name).unwrap();
        Self { api, kind, fault: Fault::Refused, from: Time::EPOCH, until: Time::MAX }
    }

    pub fn overlaps(&self, from: Time, to: Time) -> bool {
        self.from <= to && from < self.until
    }

    /// Whether it is a reason for a wait on this kind to give up.
    pub fn denies_evidence_of(&self, kind: Kind) -> bool {
        self.fault == Fault::Refused && model(kind).facts().evidence.contains(&self.api)
    }
}
