//! Instants whose arithmetic cannot overflow, whatever AWS or a user sends.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::time::Duration;

use jiff::{Span, SpanRelativeTo, Timestamp};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// An instant in whole milliseconds, held between 1970 and the year 9000.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

/// The source of the present time. Tests replace it with a simulated one.
pub trait Clock: Send + Sync {
    fn now(&self) -> Time;
}

/// Text that is neither a time nor a duration.
#[derive(Debug, thiserror::Error)]
pub enum InvalidTime {
    /// Text that is not a duration.
    #[error("{0:?} is not a duration; write one like 90s, 10m or 1h30m")]
    Duration(String),
    /// Text that is not a time.
    #[error("{0:?} is not a time; write one like 2026-03-02T11:00:00Z, epoch seconds, or an age like 10m")]
    Instant(String),
}

impl Time {
    /// The earliest time: the start of 1970.
    pub const EPOCH: Self = Self(0);
    /// The latest time: the start of the year 9000.
    pub const MAX: Self = Self(221_845_392_000_000);

    /// The time that many milliseconds after the start of 1970, kept within the range.
    pub fn from_millis(millis: i64) -> Self {
        Self(millis.clamp(Self::EPOCH.0, Self::MAX.0))
    }

    /// Milliseconds since the start of 1970.
    pub fn millis(self) -> i64 {
        self.0
    }

    /// The time without its milliseconds.
    #[must_use]
    pub fn whole_seconds(self) -> Self {
        Self(self.0 / 1000 * 1000)
    }

    /// The time since `earlier`, or zero if `earlier` is later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(u64::try_from(self.0 - earlier.0).unwrap_or(0))
    }

    /// Reads RFC 3339, epoch seconds, a date, or an age counted back from `now`.
    pub fn parse_since(text: &str, now: Self) -> Result<Self, InvalidTime> {
        Ok(match text.parse()? {
            Since::Instant(time) | Since::Midnight(time) => time,
            Since::Age(age) => now - age,
        })
    }
}

/// The ways to write the start of a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Since {
    Instant(Time),
    /// A bare date, taken as midnight UTC.
    Midnight(Time),
    Age(Duration),
}

impl FromStr for Since {
    type Err = InvalidTime;
    fn from_str(text: &str) -> Result<Self, InvalidTime> {
        let text = text.trim();
        let since = match text.parse::<f64>() {
            // A number outside this range is refused. A small one probably lacks its unit and a large one is probably
            // milliseconds, and either would select the wrong operation.
            Ok(seconds) => (1e9..1e10)
                .contains(&seconds)
                .then(|| Self::Instant(Time::from_millis((seconds * 1000.0).round() as i64))),
            // The duration parser would read `11:00:00` as eleven hours, but a user who writes that means a time of
            // day.
            Err(_) if text.contains(':') => text.parse().ok().map(Self::Instant),
            Err(_) => (text.parse().ok().map(Self::Instant))
                .or_else(|| format!("{text}T00:00:00Z").parse().ok().map(Self::Midnight))
                .or_else(|| parse_duration(text).ok().map(Self::Age)),
        };
        since.ok_or_else(|| InvalidTime::Instant(text.into()))
    }
}

/// Reads `90s`, `10m`, `1h30m` or `2d`. A bare number is seconds.
pub fn parse_duration(text: &str) -> Result<Duration, InvalidTime> {
    let text = text.trim();
    let span = || {
        let signed = text.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
        Duration::try_from(signed).ok()
    };
    let seconds = text.parse::<u32>().ok().map(|seconds| Duration::from_secs(seconds.into()));
    seconds.or_else(span).ok_or_else(|| InvalidTime::Duration(text.into()))
}

/// Writes a duration with its two largest units, as in `7m 12s`.
pub fn describe_duration(duration: Duration) -> String {
    let seconds = duration.as_secs();
    let pair = |large: u64, large_unit: &str, small: u64, small_unit: &str| match seconds % large / small {
        0 => format!("{}{large_unit}", seconds / large),
        rest => format!("{}{large_unit} {rest}{small_unit}", seconds / large),
    };
    match seconds {
        0..60 => format!("{seconds}s"),
        60..3600 => pair(60, "m", 1, "s"),
        3600..86400 => pair(3600, "h", 60, "m"),
        _ => pair(86400, "d", 3600, "h"),
    }
}

fn whole_millis(duration: Duration) -> i64 {
    i64::try_from(duration.as_millis()).unwrap_or(i64::MAX)
}

impl Add<Duration> for Time {
    type Output = Self;
    fn add(self, duration: Duration) -> Self {
        Self::from_millis(self.0.saturating_add(whole_millis(duration)))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;
    fn sub(self, duration: Duration) -> Self {
        Self::from_millis(self.0.saturating_sub(whole_millis(duration)))
    }
}

impl FromStr for Time {
    type Err = InvalidTime;
    fn from_str(text: &str) -> Result<Self, InvalidTime> {
        let stamp: Timestamp = text.parse().map_err(|_| InvalidTime::Instant(text.into()))?;
        Ok(Self::from_millis(stamp.as_millisecond()))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&Timestamp::from_millisecond(self.0).unwrap_or_default(), f)
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn since_takes_three_forms() {
        let now: Time = "2026-03-02T11:10:00Z".parse().unwrap();
        for text in ["2026-03-02T11:00:00Z", "2026-03-02 12:00:00+01:00", "1772449200", " 10m ", "600s"] {
            assert_eq!(Time::parse_since(text, now).unwrap().to_string(), "2026-03-02T11:00:00Z", "{text}");
        }
    }

    #[test]
    fn an_ambiguous_time_is_refused() {
        for text in ["10", "1772449200000", "2026-03-02T11:00:00", "11:00:00", "1d 11:00:00", "-5m", "NaN", ""] {
            assert!(Time::parse_since(text, Time::MAX).is_err(), "{text}");
        }
    }

    #[test]
    fn arithmetic_saturates() {
        assert_eq!(Time::MAX + Duration::MAX, Time::MAX);
        assert_eq!(Time::EPOCH - Duration::MAX, Time::EPOCH);
        assert_eq!(Time::MAX.to_string().parse::<Time>().unwrap(), Time::MAX);
    }

    #[test]
    fn durations_read_back() {
        for text in ["45s", "7m 12s", "2h", "3d 4h"] {
            assert_eq!(describe_duration(parse_duration(text).unwrap()), text);
        }
    }
}
