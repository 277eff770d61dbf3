//! Discovery: finds the deployments that no event announced, by comparing a listing with the one before.

mod pauses;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

pub use pauses::{ListingOutcome, ListingPauses};
use serde::{Deserialize, Serialize};

use crate::kinds::{Delete, Sighting, Target};
use crate::model::{Hint, Kind, News, Place, Time, pace};

/// The most entries that a watermark remembers. A forgotten entry only costs a look, which finds the deployment already
/// recorded.
const MAX_SEEN: usize = 1000;
/// A watermark is written at least this often, so that the table's retention never deletes it.
const MAX_WATERMARK_AGE: Duration = Duration::from_secs(86_400);

/// What is remembered between two listings of one kind in one place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Watermark {
    /// When the first listing was made. Deployments from before then are not signalled.
    installed: Time,
    #[serde(rename = "surveyed")]
    listed_at: Time,
    seen: BTreeMap<String, (Time, bool)>,
    /// The names that were listed. A name that is missing from the next listing has been deleted.
    present: BTreeSet<String>,
}

impl Watermark {
    /// The time from which an operation is new to the listing that follows `last`.
    pub fn new_from(last: Option<&Self>, now: Time) -> Time {
        last.map_or(now, |last| last.installed.max(last.listed_at - pace::LISTING_OVERLAP))
    }

    fn is_empty(&self) -> bool {
        self.seen.is_empty() && self.present.is_empty()
    }

    /// Whether `last` can stay in the table in place of this watermark. That saves a write for each kind that an
    /// account does not use.
    pub fn adds_nothing_to(&self, last: &Self) -> bool {
        self.is_empty() && last.is_empty() && self.listed_at.since(last.listed_at) < MAX_WATERMARK_AGE
    }
}

/// Compares `listing` with the watermark `last`. Returns the next watermark, and a hint for everything that is new.
pub fn compare(
    last: Option<&Watermark>,
    place: &Place,
    kind: Kind,
    listing: &[Sighting],
    now: Time,
) -> (Watermark, Vec<Hint>) {
    let installed = last.map_or(now, |last| last.installed);
    let from = Watermark::new_from(last, now);
    // A pack that is being deleted may still show the time of its last Put, so a delete counts as recent whatever its
    // time.
    let recent = || listing.iter().filter(|sighting| sighting.at >= from || sighting.deleting);
    let remembered = listing.iter().filter(|_| kind.rules().delete == Delete::UntimedAbsence);
    let next = Watermark {
        installed,
        listed_at: now,
        seen: recent().take(MAX_SEEN).map(|s| (s.name.clone(), (s.at, s.deleting))).collect(),
        present: remembered.map(|sighting| sighting.name.clone()).collect(),
    };
    let Some(last) = last else { return (Watermark { seen: BTreeMap::new(), ..next }, Vec::new()) };
    let new = recent().filter(|s| last.seen.get(&s.name) != Some(&(s.at, s.deleting))).map(|s| match s.deleting {
        true => (&s.name, News::Deleting, s.at.max(last.listed_at)),
        false => (&s.name, News::Moved, s.at),
    });
    let vanished = last.present.difference(&next.present).map(|name| (name, News::Deleting, last.listed_at));
    let hint = |(name, news, at): (&String, News, Time)| {
        let resource = Target::parse(kind, name).ok()?.at(place.clone());
        Some(Hint::new(resource, news, at, false).unless_part())
    };
    let hints = new.chain(vanished).filter_map(hint).collect();
    (next, hints)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: i64) -> Time {
        Time::from_millis((1_000_000 + seconds) * 1000)
    }

    #[test]
    fn each_new_deployment_is_found_once_and_no_old_one() {
        let place = Place::new("111122223333", "us-east-1").unwrap();
        let mut mark = None;
        let mut discover = |listing: &[(&str, i64)], now| {
            let listing: Vec<_> =
                listing.iter().map(|&(name, t)| Sighting { name: name.into(), at: at(t), deleting: false }).collect();
            let (next, hints) = compare(mark.as_ref(), &place, Kind::Pack, &listing, at(now));
            mark = Some(next);
            hints.into_iter().map(|hint| format!("{} {:?}", hint.resource.name, hint.news)).collect::<Vec<_>>()
        };
        assert_eq!(discover(&[("old", -5)], 0), [""; 0]);
        assert_eq!(discover(&[("old", -5), ("new", 30)], 60), ["new Moved"]);
        assert_eq!(discover(&[("old", -5), ("new", 30), ("late", 50)], 120), ["late Moved"]);
        assert_eq!(discover(&[("new", 150), ("late", 50)], 9000), ["new Moved", "old Deleting"]);
    }
}
