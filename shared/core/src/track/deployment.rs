//! The stored record of one operation.

use serde::{Deserialize, Serialize};

use crate::{Part, Report, State, Time, Timeline};

/// A state can flap between `in_progress` and `action_required`; the history must not grow without end.
const MAX_TRANSITIONS: usize = 50;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deployment {
    pub key: String,
    pub report: Report,
    pub opened: Time,
    /// Whether it raises signals.
    pub announced: bool,
    pub transitions: Vec<Transition>,
    pub parts: Vec<Part>,
}

/// When a look first saw a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transition {
    pub state: State,
    pub at: Time,
}

/// A deployment to write.
#[derive(Clone, Debug)]
pub struct Change {
    pub deployment: Deployment,
    /// Its report is also to be published, and is frozen in the same write.
    pub signal: bool,
}

impl Deployment {
    pub(super) fn open(key: &str, report: Report, timeline: &Timeline, announced: bool, now: Time) -> Change {
        let report = report.fitted(Report::LIMIT);
        Self {
            key: key.into(),
            report,
            opened: now,
            announced,
            transitions: Vec::new(),
            parts: timeline.after(&[], now),
        }
        .changed(now)
    }

    /// `None` if the report is no news, or a move that the state machine ignores.
    pub(super) fn revise(&self, report: Report, timeline: Option<&Timeline>, now: Time) -> Option<Change> {
        if self.report.state.is_final() || self.report.state.advance(report.state) != report.state {
            return None;
        }
        let report = report.fitted(Report::LIMIT);
        let parts = || timeline.map_or_else(|| self.parts.clone(), |timeline| timeline.after(&self.parts, now));
        (report != self.report).then(|| Self { report, parts: parts(), ..self.clone() }.changed(now))
    }

    fn changed(mut self, now: Time) -> Change {
        let state = self.report.state;
        let first_time = self.transitions.iter().all(|transition| transition.state != state);
        let moved = self.transitions.last().is_none_or(|last| last.state != state);
        if first_time || (moved && self.transitions.len() < MAX_TRANSITIONS) {
            self.transitions.push(Transition { state, at: now });
        }
        let signal = self.announced && first_time && (state.is_final() || state == State::ActionRequired);
        Change { deployment: self, signal }
    }
}
