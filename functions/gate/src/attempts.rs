//! Works out which operation a CodePipeline stage deployed, from the attempts of its actions.
//!
//! A retried stage keeps its execution id, so the execution lists the failed attempts too.

use std::collections::BTreeMap;

use deploywatch_core::Time;
use deploywatch_core::waiter::{Ask, CommandExit, Pick};

/// One run of one action of the stage.
pub struct Attempt {
    pub action: String,
    pub began: Time,
    pub is_running: bool,
}

/// Which operation the gate judges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    /// The first that began since this time.
    FirstSince(Time),
    /// The last that began since this time. After a retry, an earlier one can be the failure that was then mended.
    LastSince(Time),
}

impl Selection {
    /// `gate` is the name of the gate's own action. Returns `None` if there is no attempt.
    pub fn of(attempts: &[Attempt], gate: &str) -> Option<Self> {
        let mut by_time: Vec<&Attempt> = attempts.iter().collect();
        by_time.sort_by_key(|attempt| attempt.began);
        let latest: BTreeMap<&str, &Attempt> = by_time.into_iter().map(|attempt| (&*attempt.action, attempt)).collect();
        let earliest = latest.values().map(|attempt| attempt.began).min()?;
        if latest.len() == attempts.len() {
            return Some(Self::FirstSince(earliest));
        }
        // An action that runs beside the gate may not have begun its operation yet. The last operation so far would then
        // be that of the earlier attempt, so the gate waits for a new one.
        let beside = latest.values().filter(|attempt| attempt.is_running && attempt.action != gate);
        Some(beside.map(|attempt| attempt.began).min().map_or(Self::LastSince(earliest), Self::FirstSince))
    }

    pub fn since(self) -> Time {
        let (Self::FirstSince(since) | Self::LastSince(since)) = self;
        since
    }

    /// Makes `ask` select this operation. The last operation is selected as `deploywatch run` selects it, with the
    /// stage's actions in the place of the command.
    pub fn apply(self, ask: Ask, now: Time) -> Ask {
        match self {
            Self::FirstSince(since) => Ask { pick: Pick::Since(since), ..ask },
            Self::LastSince(started) => Ask {
                pick: Pick::After { started, baseline: None },
                command: Some(CommandExit { at: now, failure: None }),
                ..ask
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Selection::{FirstSince, LastSince};
    use super::*;

    fn select(attempts: &[(&str, i64, bool)]) -> Option<Selection> {
        let attempt = |&(action, began, is_running): &(&str, i64, bool)| Attempt {
            action: action.into(),
            began: Time::from_millis(began),
            is_running,
        };
        Selection::of(&attempts.iter().map(attempt).collect::<Vec<_>>(), "gate")
    }

    #[test]
    fn a_stage_begins_with_the_earliest_of_its_actions_latest_attempts() {
        let at = Time::from_millis;
        assert_eq!(select(&[]), None);
        assert_eq!(select(&[("gate", 2, true), ("deploy", 1, false)]), Some(FirstSince(at(1))));
        let first = [("deploy", 1, false), ("gate", 2, false)];
        let retried = |more: &[(&str, i64, bool)]| select(&[more, &first].concat()).unwrap();
        assert_eq!(retried(&[("gate", 4, true), ("deploy", 3, false)]), LastSince(at(3)));
        assert_eq!(retried(&[("gate", 4, true)]), LastSince(at(1)));
        assert_eq!(retried(&[("gate", 4, true), ("deploy", 4, true), ("build", 0, false)]), FirstSince(at(4)));
    }
}
