//! When a running deployment counts as slow.

use std::time::Duration;

use crate::model::{InvalidTime, Report, State, Time, Verb, describe_duration, parse_duration};
use crate::text;

/// A deployment is far past its usual duration when it has taken this many times as long, and [`MARGIN`] longer.
const FACTOR: u32 = 3;
const MARGIN: Duration = Duration::from_secs(300);

/// The limits of the parameter `SlowAfter`. Without any, no deployment is slow.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SlowAfter(Vec<Limit>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Limit {
    Fixed(Duration),
    FarPastUsual,
}

impl SlowAfter {
    /// Parses a comma-separated list of durations and the word `usual`, such as `45m,usual`.
    pub fn parse(list: &str) -> Result<Self, InvalidTime> {
        let limit =
            |item| if item == "usual" { Ok(Limit::FarPastUsual) } else { parse_duration(item).map(Limit::Fixed) };
        text::items(list).map(limit).collect::<Result<_, _>>().map(Self)
    }

    /// When the deployment in `report` becomes slow if it goes on running, and why. `began` is when it began.
    ///
    /// One that waits for a person has had a signal for that, and ACM takes days over a renewal, so neither is slow.
    pub(crate) fn moment(&self, report: &Report, began: Time) -> Option<(Time, String)> {
        if report.state.is_final() || report.state == State::ActionRequired || report.operation == Verb::Renew {
            return None;
        }
        let of = |limit: &Limit| match *limit {
            Limit::Fixed(limit) => Some((began + limit, format!("it has run for over {}", describe_duration(limit)))),
            Limit::FarPastUsual => {
                let usual = report.details.usual.filter(|usual| usual.is_established())?.duration();
                let limit = usual.saturating_mul(FACTOR).max(usual.saturating_add(MARGIN));
                Some((began + limit, format!("it is far past its usual {}", describe_duration(usual))))
            }
        };
        self.0.iter().filter_map(of).min()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::Target;
    use crate::model::{Kind, Place, Usual};

    fn slow_after(list: &str, state: State, usual: Option<(u64, u64)>) -> Option<u64> {
        let resource = Target::parse(Kind::Stack, "app").unwrap().at(Place::unknown());
        let mut report = Report::without_operation(&resource, state, "", Time::EPOCH);
        report.details.usual = usual.map(|(seconds, successes)| Usual { seconds, successes });
        let (moment, _) = SlowAfter::parse(list).unwrap().moment(&report, Time::EPOCH)?;
        Some(moment.since(Time::EPOCH).as_secs())
    }

    #[test]
    fn the_earliest_limit_counts() {
        for (list, state, usual, wanted) in [
            ("", State::InProgress, Some((60, 5)), None),
            ("30m", State::InProgress, Some((60, 5)), Some(1800)),
            ("30m", State::RollingBack, None, Some(1800)),
            ("30m", State::ActionRequired, None, None),
            ("30m", State::Failed, None, None),
            ("usual", State::InProgress, Some((60, 5)), Some(360)),
            ("usual", State::InProgress, Some((600, 3)), Some(1800)),
            ("usual", State::InProgress, Some((600, 2)), None),
            ("1h, usual", State::InProgress, Some((600, 3)), Some(1800)),
            ("1h, usual", State::InProgress, Some((3000, 3)), Some(3600)),
        ] {
            assert_eq!(slow_after(list, state, usual), wanted, "{list} {state} {usual:?}");
        }
        assert!(SlowAfter::parse("soon").is_err());
    }
}
