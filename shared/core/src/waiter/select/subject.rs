//! The subject of a waiter's answer: the operation, or group of operations, that it selected.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::kinds::{History, Seen};
use crate::model::{Deployment, Operation, Pin, Report, State, Time, Warning};
use crate::waiter::Tolerance;
use crate::waiter::pass::PlaceEvidence;

#[derive(Clone)]
pub(crate) struct Subject {
    pub operation: Operation,
    /// The stored report, where the read no longer shows the operation.
    pub remembered: Option<Report>,
    /// How long the operation took, or in a group the one that ended last.
    pub last_took: Duration,
    pub place: PlaceEvidence,
    /// What is reported instead if the operation would pass, such as the failure that a delete only cleaned up.
    pub instead: Option<Box<Self>>,
}

impl From<Operation> for Subject {
    fn from(operation: Operation) -> Self {
        let last_took = operation.ended().map(|ended| ended.since(operation.began)).unwrap_or_default();
        Self { operation, remembered: None, last_took, place: PlaceEvidence::Found, instead: None }
    }
}

impl Subject {
    /// The subject of the report.
    pub fn reported(&self, tolerance: &Tolerance) -> &Self {
        match self.instead.as_deref() {
            Some(instead) if self.operation.state == State::Succeeded => instead,
            // An operation whose failed accounts are tolerated would pass too, so it must not hide another failure.
            Some(instead) if tolerance.accepts(&self.operation) && instead.operation.state != State::Succeeded => {
                instead
            }
            _ => self,
        }
    }

    pub fn find(pin: &Pin, seen: &Seen, stored: &BTreeMap<String, Deployment>) -> Option<Self> {
        match seen.operations.iter().find(|operation| operation.key == pin.key) {
            Some(operation) => Some(operation.clone().into()),
            None => stored.get(&pin.key).map(|stored| Self::remember(pin, stored)),
        }
    }

    /// Merges a stack set's operations, given oldest first, into one subject.
    pub fn together(mut subjects: Vec<Self>, retries_begin_by: Time) -> Option<Self> {
        if subjects.len() == 1 {
            return subjects.pop();
        }
        let last_took = subjects.iter().max_by_key(|subject| subject.operation.ended())?.last_took;
        let operations: Vec<&Operation> = subjects.iter().map(|subject| &subject.operation).collect();
        Some(Self { last_took, ..crate::kinds::group::together(&operations, retries_begin_by)?.into() })
    }

    fn remember(pin: &Pin, stored: &Deployment) -> Self {
        let (mut report, mut operation) = (stored.report.clone(), Operation { began: pin.began, ..stored.operation() });
        for warning in report.details.warnings.iter_mut().filter(|_| report.state == State::PartiallyFailed) {
            *warning = Warning::OfStoredFailure(warning.text());
        }
        // A request that an earlier version stored has a stack set's instances, and no list of children.
        operation.own_failure |= report.kind.rules().history == History::Token;
        Self { remembered: Some(report), ..operation.into() }
    }
}
