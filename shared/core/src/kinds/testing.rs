//! Helpers for the judges' table tests. Each table must name every status of its vocabulary, and one unknown status.

use crate::model::Time;
use crate::model::status::Vocabulary;

/// A status that AWS may add one day. It must never end a wait.
pub(crate) const UNKNOWN: &str = "SOMETHING_NEW";

pub fn at(seconds: i64) -> Time {
    Time::from_millis((1_000_000 + seconds) * 1000)
}

/// Fails unless `tested` holds every status of `vocabulary`, and [`UNKNOWN`].
#[track_caller]
pub(crate) fn assert_covers<'a>(vocabulary: &Vocabulary, tested: impl IntoIterator<Item = &'a str>) {
    let tested: Vec<&str> = tested.into_iter().collect();
    let wanted = vocabulary.statuses.iter().map(|status| status.name).chain([UNKNOWN]);
    assert_eq!(wanted.filter(|name| !tested.contains(name)).collect::<Vec<_>>(), [""; 0], "{}", vocabulary.title);
}
