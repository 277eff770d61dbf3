//! Applies the shared rate limit to looks, so that many of them at once leave AWS's read quota to the deploys.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use deploywatch_core::Resource;
use deploywatch_core::track::{Budget, Schedule, Turn};

use crate::{Engine, Error, Key};

/// A look whose write to the budget conflicts with another's tries again within this many milliseconds.
const SCATTER: u64 = 8000;

impl Engine {
    pub(crate) async fn turn(&self, schedule: &Schedule, claim: u64) -> Turn {
        if let Some(booked) = schedule.turn {
            return Turn::Booked(booked);
        }
        let (resource, budget) = (&schedule.resource, Budget::default());
        match self.table.update(&Key::budget(resource), &budget, |budget, now| budget.book(schedule.calls, now)).await {
            Ok(turn) => Turn::Booked(turn),
            Err(Error::Conflict) => {
                let mut scatter = DefaultHasher::new();
                (resource, claim).hash(&mut scatter);
                Turn::AskAgain(self.table.now() + Duration::from_millis(scatter.finish() % SCATTER))
            }
            // If the budget cannot be stored, the look goes ahead. A verdict matters more than the rate limit.
            Err(error) => {
                tracing::warn!(%resource, %error, "the call budget could not be read, so a look goes ahead without it");
                Turn::Booked(self.table.now())
            }
        }
    }

    pub(crate) async fn slow_down(&self, resource: &Resource) {
        if let Err(error) = self.table.update(&Key::budget(resource), &Budget::default(), Budget::slow_down).await {
            tracing::warn!(%resource, %error, "the call budget could not be slowed");
        }
    }
}
