//! Which of the resources that a listing found become members of a release.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::listing::{Listing, Role};
use crate::kinds::{Condition, Found};
use crate::model::{Resource, SKEW, Time, Warning};
use crate::waiter::{Definition, Pattern};

/// What a release remembers of its listings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Membership {
    /// The keys of the patterns that have matched a name.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    matched: BTreeSet<String>,
    /// The keys of the release's tags that a stack had before the release, as a team's tag would be. The others are new,
    /// as a version's would be, and a rollback takes those back.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    old_tags: BTreeSet<String>,
    /// Why the last listing may have missed members.
    #[serde(rename = "listing_warnings", skip_serializing_if = "BTreeSet::is_empty")]
    pub hidden: BTreeSet<String>,
    /// Why the last listing of the namesakes failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    namesakes_error: Option<String>,
}

/// The times that tell the release's own doings from earlier ones. Both are `None` before the release has a start.
#[derive(Clone, Copy)]
pub(super) struct Since {
    pub start: Option<Time>,
    /// A change set from before this time is abandoned. A release would wait for days for somebody to execute it.
    pub change_sets: Option<Time>,
}

fn has_changed_since(found: &Found, start: Option<Time>) -> bool {
    start.is_some_and(|start| found.changed >= Some(start - SKEW))
}

impl Membership {
    pub fn take(&mut self, listing: &Listing, definition: &Definition, since: Since) {
        self.matched.extend(listing.matched.iter().cloned());
        (self.hidden, self.namesakes_error) = (listing.hidden.clone(), listing.namesakes_error.clone());
        for (_, found) in listing.found.iter().filter(|(_, found)| !has_changed_since(found, since.start)) {
            self.old_tags.extend(definition.tags.keys().filter(|key| !found.missing_tags.contains(*key)).cloned());
        }
    }

    pub fn admits(&self, resource: &Resource, found: &Found, definition: &Definition, since: Since) -> bool {
        let lost_new_tags = matches!(found.condition, Condition::RolledBack { .. })
            && has_changed_since(found, since.start)
            && found.missing_tags.is_disjoint(&self.old_tags);
        let is_abandoned = found.condition == Condition::Proposed
            && !has_changed_since(found, since.change_sets)
            && !definition.names(resource);
        let may_have_changed = found.condition == Condition::Unknown || has_changed_since(found, since.start);
        let is_idle_namesake =
            definition.role(resource) == Role::Namesake && !(since.start.is_some() && may_have_changed);
        (found.missing_tags.is_empty() || lost_new_tags) && !is_abandoned && !is_idle_namesake
    }

    pub(crate) fn unmatched<'a>(&self, definition: &'a Definition, members: &[&Resource]) -> Vec<&'a Pattern> {
        definition.unmatched(&self.matched, members)
    }

    /// What the last listing could not show. The namesakes matter only if no operation has begun on any member.
    pub fn warnings(&self, has_begun: bool) -> Vec<Warning> {
        let unread = self.namesakes_error.clone().filter(|_| !has_begun).map(Warning::OtherPlaceUnread);
        self.hidden.iter().cloned().map(Warning::SetsMayBeHidden).chain(unread).collect()
    }
}
