//! Service-managed stack sets, whose failure tolerance holds unless every instance fails.

use deploywatch_core::kinds::stack_set::{Instance, SetOperation};
use deploywatch_core::{State, Time, Verb};
use deploywatch_engine::Page;

use super::{Course, Deploy, account, page};

impl Deploy {
    pub fn set_id(&self) -> String {
        format!("{}:set-{}", self.resource.name, self.incarnation)
    }

    pub fn set_operation(&self, at: Time) -> SetOperation {
        let over = self.is_over(at);
        let status = match self.truth() {
            State::Cancelled if over => "STOPPED",
            State::Failed if over => "FAILED",
            _ if over => "SUCCEEDED",
            State::Cancelled if at >= self.after(50) => "STOPPING",
            _ if self.has_extra_phase() && at < self.after(20) => "QUEUED",
            _ => "RUNNING",
        };
        SetOperation {
            id: self.operation_id(),
            action: self.action().into(),
            status: status.into(),
            reason: None,
            created: self.began,
            ended: over.then(|| self.ended()),
            failed_count: Some(if over { self.failures.into() } else { 0 }),
            skipped_count: None,
            total_count: (self.variant % 5 == 1 && status != "QUEUED").then_some(self.size.into()),
        }
    }

    /// The instance with this index among those that it touches.
    pub fn instance(&self, index: u32, at: Time) -> Instance {
        let (unit, region) = self.pairs[index as usize % self.pairs.len()].clone();
        let (ended, reason) = self.part(index);
        let status = if self.course == Course::Stopped && ended > self.after(50) && at >= self.after(50) {
            "CANCELLED"
        } else if at >= ended {
            if reason.is_some() { "FAILED" } else { "SUCCEEDED" }
        } else if self.has_extra_phase() && index > 0 && at < self.part(index - 1).0 {
            "PENDING"
        } else {
            "RUNNING"
        };
        Instance {
            account: account(self.first + index),
            region,
            status: status.into(),
            reason: reason.filter(|_| at >= ended),
            organizational_unit: Some(unit),
        }
    }

    /// In some variants, an instance has no row until it starts.
    pub fn results(&self, at: Time, token: Option<&str>) -> Page<Instance> {
        let mut results = page(self.size as usize, 100, token, |index| self.instance(index as u32, at));
        results.items.retain(|row| self.variant.is_multiple_of(3) || row.status != "PENDING");
        results
    }

    /// Every instance of the set, while this is its latest operation.
    pub fn instances(&self, at: Time, token: Option<&str>) -> Page<Instance> {
        let removed = self.verb == Verb::Delete && self.truth() == State::Succeeded && self.is_over(at);
        let own = if removed { 0 } else { self.size as usize };
        page(own + self.untouched.len(), 100, token, |index| match index.checked_sub(own) {
            Some(other) => self.untouched[other].clone(),
            None => self.instance(index as u32, at),
        })
    }
}
