//! When discovery may list each kind again, so that a kind which is unused, denied or costly takes few calls.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::MAX_WATERMARK_AGE;
use crate::kinds::{Discovery, History};
use crate::model::{Fault, Kind, ReadError, Time, pace};

/// A listing of up to this many calls needs no pause.
const CHEAP_LISTING: u32 = 30;
const DAY: Duration = Duration::from_secs(86_400);

/// How a listing of one kind ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListingOutcome {
    /// It showed something.
    Listed,
    /// It showed nothing, so the account does not seem to use the kind.
    Empty,
    /// AWS refuses the listing, or does not seem to offer the service in the region.
    Unavailable,
    /// It has worked before, and has now failed with a temporary error.
    Interrupted,
    /// It was throttled, or there were no credentials or no file descriptors. Each needs an operator if it lasts.
    Blocked,
}

impl ListingOutcome {
    /// The outcome of a failed listing. A service that a region does not have fails as a broken connection does, so
    /// only an earlier success tells the two apart.
    pub fn of_error(error: &ReadError, has_worked: bool) -> Self {
        match error.fault {
            _ if error.lacks_credentials() || error.message.contains("Too many open files") => Self::Blocked,
            Fault::Throttled => Self::Blocked,
            Fault::Transient if has_worked => Self::Interrupted,
            Fault::Transient | Fault::Refused | Fault::OrganizationDenied => Self::Unavailable,
        }
    }
}

/// Until when each kind is not listed, in one account and region. The keys are text, so that a version can read the
/// record although a later one has added kinds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ListingPauses {
    until: BTreeMap<String, Time>,
    /// For each kind whose last listing was empty, the `Watermark::new_from` of its watermark.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    empty_from: BTreeMap<String, Time>,
    /// When the inventory of each kind is tried again. It is `None` once it has been taken.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    inventories: BTreeMap<String, Option<Time>>,
    /// When the names of the organization's accounts were last needed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    names_tried: Option<Time>,
}

impl ListingPauses {
    /// Whether discovery lists `kind` at `now`.
    pub fn is_due(&self, kind: Kind, now: Time) -> bool {
        kind.rules().discovery != Discovery::Events && self.until.get(kind.as_str()).is_none_or(|until| *until <= now)
    }

    /// Whether the service has yet to record what of `kind` was running or broken before it came.
    pub fn needs_inventory(&self, kind: Kind, now: Time) -> bool {
        self.inventories.get(kind.as_str()).is_none_or(|retry| retry.is_some_and(|retry| retry <= now))
    }

    /// Notes that an inventory was taken, or else why it was not.
    pub fn note_inventory(&mut self, kind: Kind, error: Option<&ReadError>, now: Time) {
        let may_pass_soon = |error: &ReadError| error.fault.is_temporary() || error.lacks_credentials();
        let pause = |error: &ReadError| if may_pass_soon(error) { pace::MAX_LISTING_PAUSE } else { DAY };
        self.inventories.insert(kind.to_string(), error.map(|error| now + pause(error)));
    }

    /// Whether the accounts' names should be read from this place now. It says so once a day, because most accounts are denied.
    pub fn takes_turn_for_names(&mut self, now: Time) -> bool {
        let is_due = self.names_tried.is_none_or(|tried| now.since(tried) >= DAY);
        self.names_tried = if is_due { Some(now) } else { self.names_tried };
        is_due
    }

    /// If the kind's last listing was empty, the time from which an operation is new. Another empty listing then needs
    /// no read of the watermark, until that is old enough to be written again.
    pub fn empty_from(&self, kind: Kind, now: Time) -> Option<Time> {
        self.empty_from.get(kind.as_str()).copied().filter(|from| now.since(*from) < MAX_WATERMARK_AGE)
    }

    /// Sets the value of [`Self::empty_from`].
    pub fn set_empty_from(&mut self, kind: Kind, from: Option<Time>) {
        match from {
            Some(from) => self.empty_from.insert(kind.to_string(), from),
            None => self.empty_from.remove(kind.as_str()),
        };
    }

    /// Begins the pause after a listing that was made at `now`, and that took so many calls.
    pub fn note(&mut self, kind: Kind, outcome: ListingOutcome, calls: u32, now: Time) {
        let rules = kind.rules();
        let pause: Option<Duration> = match outcome {
            ListingOutcome::Interrupted | ListingOutcome::Blocked => None,
            ListingOutcome::Unavailable => Some(pace::MAX_LISTING_PAUSE),
            _ if rules.discovery == Discovery::RareListing => Some(pace::MAX_LISTING_PAUSE),
            // Where AWS keeps a history, a later listing misses nothing.
            ListingOutcome::Empty if rules.history != History::LatestOnly => Some(pace::MAX_LISTING_PAUSE),
            ListingOutcome::Empty | ListingOutcome::Listed => (calls > CHEAP_LISTING)
                .then(|| pace::PAUSE_PER_LISTING_CALL.saturating_mul(calls).min(pace::MAX_LISTING_PAUSE)),
        };
        match pause {
            Some(pause) => self.until.insert(kind.to_string(), now + pause),
            None => self.until.remove(kind.as_str()),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::testing::at;

    fn pause(kind: Kind, outcome: ListingOutcome, calls: u32) -> i64 {
        let mut pauses = ListingPauses::default();
        pauses.note(kind, outcome, calls, at(0));
        (0..).find(|second| pauses.is_due(kind, at(*second))).unwrap()
    }

    #[test]
    fn a_listing_of_many_calls_is_made_less_often() {
        let pauses = [30, 31, 250, u32::MAX].map(|calls| pause(Kind::EcsService, ListingOutcome::Listed, calls));
        assert_eq!(pauses, [0, 62, 500, 900]);
    }

    #[test]
    fn an_unused_kind_is_paused_only_if_its_history_is_kept() {
        assert_eq!([Kind::EcsService, Kind::Pack].map(|kind| pause(kind, ListingOutcome::Empty, 1)), [900, 0]);
    }

    #[test]
    fn only_throttling_a_missing_role_and_a_lack_of_descriptors_need_an_operator() {
        for (fault, message, has_worked, wanted) in [
            (Fault::Refused, "AccessDeniedException: no", true, ListingOutcome::Unavailable),
            (Fault::OrganizationDenied, "OrganizationAccessDeniedException", false, ListingOutcome::Unavailable),
            (Fault::Transient, "io error: dns error", false, ListingOutcome::Unavailable),
            (Fault::Transient, "io error: Too many open files (os error 24)", false, ListingOutcome::Blocked),
            (Fault::Transient, "HTTP 503", true, ListingOutcome::Interrupted),
            (Fault::Throttled, "Rate exceeded", false, ListingOutcome::Blocked),
        ] {
            let error = ReadError::new(fault, "ecs:ListClusters", message);
            assert_eq!(ListingOutcome::of_error(&error, has_worked), wanted, "{message}");
        }
        let code = crate::model::ErrorCode::OfCredentials("AccessDenied".into());
        let no_role = ReadError::from_aws(Fault::Refused, "ecs:ListClusters", code, None);
        assert!(no_role.is_denial() && ListingOutcome::of_error(&no_role, false) == ListingOutcome::Blocked);
    }
}
