//! A [`Waiter`] as the table holds it. These fields are the stored format: a new one needs a default, and none may be
//! renamed or removed.

use serde::{Deserialize, Serialize};

use super::phase::Phase;
use super::{Answer, Ask, Waiter};
use crate::model::{Pin, ReadError, Report, Time};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredWaiter {
    id: String,
    ask: Ask,
    registered: Time,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    grace_restarted: Option<Time>,
    pins: Vec<Pin>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    ran_on: bool,
    first_look: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    new_deletes_from: Option<Time>,
    seen_present: bool,
    quiet_since: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    held_until: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    expires: Option<Time>,
    disagreement: Option<(String, Time)>,
    trouble: Option<(ReadError, Time)>,
    progress: Option<Report>,
    answer: Option<Answer>,
}

impl From<StoredWaiter> for Waiter {
    fn from(stored: StoredWaiter) -> Self {
        Self {
            phase: Phase::new(stored.pins, stored.quiet_since.map(|since| (since, stored.held_until))),
            id: stored.id,
            ask: stored.ask,
            registered: stored.registered,
            grace_restarted: stored.grace_restarted,
            ran_on: stored.ran_on,
            first_look: stored.first_look,
            new_deletes_from: stored.new_deletes_from,
            seen_present: stored.seen_present,
            expires: stored.expires,
            disagreement: stored.disagreement,
            trouble: stored.trouble,
            progress: stored.progress,
            answer: stored.answer,
        }
    }
}

impl From<Waiter> for StoredWaiter {
    fn from(waiter: Waiter) -> Self {
        Self {
            pins: waiter.phase.pins().to_vec(),
            quiet_since: waiter.phase.quiet().map(|(since, _)| since),
            held_until: waiter.phase.held_until(),
            id: waiter.id,
            ask: waiter.ask,
            registered: waiter.registered,
            grace_restarted: waiter.grace_restarted,
            ran_on: waiter.ran_on,
            first_look: waiter.first_look,
            new_deletes_from: waiter.new_deletes_from,
            seen_present: waiter.seen_present,
            expires: waiter.expires,
            disagreement: waiter.disagreement,
            trouble: waiter.trouble,
            progress: waiter.progress,
            answer: waiter.answer,
        }
    }
}
