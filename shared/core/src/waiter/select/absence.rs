//! Answers a wait for a delete when there is no operation to follow, and the resource is gone.
//!
//! A mistyped name, and the wrong region, are absent too. So absence passes only for a resource that is known to have
//! existed, or if the user said that nothing need be there.

use std::time::Duration;

use super::Subject;
use crate::kinds::{Seen, StackSets};
use crate::model::{Nature, Operation, State, Time, Verb, pace};
use crate::waiter::Waiter;
use crate::waiter::pass::PlaceEvidence;

/// What the looks know of a resource that does not exist.
#[derive(Clone, Copy)]
pub(crate) struct Absence {
    /// How long every read has found it absent.
    pub lasted: Duration,
    /// The time between the last successful look and this one.
    pub since_last_look: Duration,
    /// Whether AWS, or an earlier look, has shown that it once existed.
    pub has_existed: bool,
}

impl Waiter {
    /// Whether the resource is known to have existed, by what the waiter was told and has seen itself.
    fn knows_it_existed(&self) -> bool {
        let is_named_by_id = self.ask.has_existed || self.ask.identity.is_some();
        self.seen_present || self.ask.saw_it_before() || (is_named_by_id && self.counts_earlier_delete())
    }

    /// `run` has read the resource before its command, so it knows that an earlier delete is not the command's.
    fn counts_earlier_delete(&self) -> bool {
        self.ask.command.is_none() || !(self.ask.allow_unchanged || self.ask.require_change)
    }

    /// Whether a look should search for a deleted resource of this name.
    pub(super) fn seeks_deleted(&self) -> bool {
        self.ask.awaits_absence()
            && !self.ask.allow_unchanged
            && !self.knows_it_existed()
            && self.counts_earlier_delete()
    }

    pub(super) fn absence(&self, seen: &Seen, absence: Absence, now: Time) -> Option<Subject> {
        let ask = &self.ask;
        let deleted_by_command = ask.saw_it_before() && self.grace_is_over(now) && seen.lagging.is_none();
        let is_confirmed = absence.lasted >= pace::SPACING && !self.may_predate(now);
        if !is_confirmed || !(ask.awaits_absence() || deleted_by_command) {
            return None;
        }
        let mut gone = Operation {
            key: "absent".into(),
            verb: Verb::Delete,
            state: State::Succeeded,
            summary: "the resource does not exist".into(),
            began: ask.start().unwrap_or(self.grace_from()),
            ..Operation::default()
        };
        if self.knows_it_existed() || (absence.has_existed && self.counts_earlier_delete()) {
            return Some(gone.into());
        }
        (gone.verb, gone.nature) = (Verb::None, Nature::Unchanged);
        gone.summary = "the resource does not exist".into();
        if ask.allow_unchanged {
            return Some(Subject { place: PlaceEvidence::AbsenceAllowed, ..gone.into() });
        }
        // A list of deleted resources can be stale, and a resource that is about to be deleted may not show yet.
        if !self.grace_is_over(now) || now < self.began() + pace::FRESH_READ {
            return None;
        }
        gone.details.warn_of(&seen.presence.warning().filter(|_| ask.stack_sets == StackSets::All));
        let (kind, place) = (ask.resource.kind, &ask.resource.place);
        let why = format!(
            "there is no such {kind} in {} {}, and nothing shows that there was one: check the name, or give \
             --allow-unchanged",
            place.account, place.region
        );
        Some(Subject { place: PlaceEvidence::Unmatched(why), ..gone.into() })
    }
}
