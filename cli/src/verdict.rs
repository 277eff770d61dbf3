//! The end of a wait on one or more targets: the last screen, the JSON, and the exit code.

use std::collections::BTreeMap;

use deploywatch_core::prose::{self, Tone};
use deploywatch_core::track::Answer;
use deploywatch_core::{Exit, Report, State, text};
use deploywatch_resources::Diff;
use nix::sys::signal::Signal;
use serde::Serialize;

use crate::output::{self, Line};
use crate::{github, resource_text, signals};

/// What an exit of 0 means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The target passed.
    Judging,
    /// The service is now watching the target, whose deployment may still fail.
    Watching,
}

pub struct Verdict {
    pub purpose: Purpose,
    pub answers: Vec<Answer>,
    /// What `--verify` found, by the answer's position.
    pub diffs: BTreeMap<usize, Diff>,
    /// The signal that interrupted the wait.
    pub signal: Option<Signal>,
}

#[derive(Serialize)]
struct Verified<'a> {
    #[serde(flatten)]
    report: &'a Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    verify: Option<&'a Diff>,
}

/// The report on several targets.
#[derive(Serialize)]
struct Combined<'a> {
    schema_version: u32,
    /// The state of the target whose verdict gave the exit code.
    state: State,
    exit: u8,
    summary: String,
    reports: Vec<Verified<'a>>,
}

impl Verdict {
    pub fn new(answers: Vec<Answer>) -> Self {
        Self { purpose: Purpose::Judging, answers, diffs: BTreeMap::new(), signal: None }
    }

    /// The answer with the worst exit. Among equal exits, it is the one with the worst state.
    pub fn worst(&self) -> Option<&Answer> {
        self.answers.iter().rev().max_by_key(|answer| (answer.exit, answer.report.state.exit()))
    }

    pub fn code(&self) -> u8 {
        self.signal.map_or(self.worst().map_or(Exit::NotFound, |worst| worst.exit).code(), signals::exit_code)
    }

    fn summary(&self) -> String {
        let passed = self.answers.iter().filter(|answer| answer.exit == Exit::Success).count();
        let all = text::count(self.answers.len() as u64, "target");
        match self.purpose {
            Purpose::Judging => format!("{passed} of {all} passed"),
            Purpose::Watching if passed == self.answers.len() => format!("Watching {all}"),
            Purpose::Watching => format!("Watching {passed} of {all}"),
        }
    }

    pub fn lines(&self, combined: bool) -> Vec<Line> {
        let mut answers: Vec<(usize, &Answer)> = self.answers.iter().enumerate().collect();
        // The worst verdict is printed last, so that it is still on the screen.
        answers.sort_by_key(|(_, answer)| answer.exit);
        let screens = |(position, answer): (usize, &Answer)| {
            [prose::lines(&answer.report)].into_iter().chain(self.diffs.get(&position).map(resource_text::diff_lines))
        };
        let mut screens: Vec<Vec<Line>> = answers.into_iter().flat_map(screens).collect();
        if combined {
            screens.push(vec![(if self.code() == 0 { Tone::Good } else { Tone::Bad }, self.summary())]);
        }
        screens.join(&(Tone::Plain, String::new()))
    }

    /// Prints the result, and returns the exit code.
    pub fn deliver(&self, json: bool, combined: bool) -> u8 {
        let answers = self.answers.iter().enumerate();
        let reports: Vec<_> = answers
            .map(|(position, answer)| Verified { report: &answer.report, verify: self.diffs.get(&position) })
            .collect();
        let document = match self.worst() {
            _ if !combined => serde_json::to_value(reports.first()),
            worst => serde_json::to_value(Combined {
                schema_version: 1,
                state: worst.map_or(State::NotFound, |worst| worst.report.state),
                exit: self.code(),
                summary: self.summary(),
                reports,
            }),
        };
        let document = document.unwrap_or_default();
        if json {
            output::json(&document)
        } else {
            output::lines(&self.lines(combined))
        }
        github::publish(&self.answers, self.worst(), self.code(), &document);
        self.code()
    }
}
