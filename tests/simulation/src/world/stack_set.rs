//! Service-managed stack sets, whose failure tolerance holds unless every instance fails.

use deploywatch_core::judge::stack_set::{Instance, SetOperation};
use deploywatch_core::{State, Time};
use deploywatch_engine::Page;

use super::{Deploy, account, page};

impl Deploy {
    pub fn set_id(&self) -> String {
        format!("{}:set-{}", self.resource.name, self.incarnation)
    }

    pub fn set_operation(&self, at: Time) -> SetOperation {
        let over = self.is_over(at);
        let status = if !over {
            "RUNNING"
        } else if self.truth() == State::Failed {
            "FAILED"
        } else {
            "SUCCEEDED"
        };
        SetOperation {
            id: self.operation_id(),
            action: self.action().into(),
            status: status.into(),
            reason: None,
            created: self.began,
            ended: over.then(|| self.ended()),
            failed_count: Some(if over { self.failures.into() } else { 0 }),
        }
    }

    pub fn instances(&self, at: Time, token: Option<&str>) -> Page<Instance> {
        page(self.size as usize, 100, token, |index| {
            let (unit, region) = self.pairs[index % self.pairs.len()].clone();
            let (ended, reason) = self.part(index as u32);
            let status = if at < ended {
                "RUNNING"
            } else if reason.is_some() {
                "FAILED"
            } else {
                "SUCCEEDED"
            };
            let reason = reason.filter(|_| at >= ended);
            Instance {
                account: account(index as u32),
                region,
                status: status.into(),
                reason,
                organizational_unit: Some(unit),
            }
        })
    }
}
