//! The end of a wait on one or more targets: the last screen, the JSON, and the exit code.

use std::collections::BTreeMap;

use deploywatch_aws::Connection;
use deploywatch_core::prose::{self, Tone};
use deploywatch_core::waiter::{Answer, Question};
use deploywatch_core::{AccountNames, Exit, Kind, Labels, Report, State, labels, text};
use deploywatch_resources::Diff;
use futures::StreamExt;
use nix::sys::signal::Signal;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::output::{self, Line};
use crate::signals::Signals;
use crate::{accounts, args, github, logs, resource_text, sensitive, signals, terminal};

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
    /// The answer for each target, or for each member of the release.
    pub answers: Vec<Answer>,
    /// The answer for the release as a whole, if the targets are one. It gives the exit code.
    pub release: Option<Answer>,
    /// The name from `--release`.
    pub name: Option<String>,
    /// What `--verify` found, by the answer's position.
    pub diffs: BTreeMap<usize, Diff>,
    /// The signal that interrupted the wait.
    pub signal: Option<Signal>,
    /// The names with which the last screen shows accounts.
    pub names: AccountNames,
    /// What `--logs` has read.
    pub logs: Vec<Line>,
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
    /// The name from `--release`.
    release: Option<&'a str>,
    /// The release's labels, or else those that all the targets have.
    labels: Labels,
    /// The release's own report, which is also its signal. Its fields stand beside those above.
    #[serde(flatten)]
    whole: Map<String, Value>,
    reports: Vec<Verified<'a>>,
}

impl Verdict {
    pub fn new(mut answers: Vec<Answer>) -> Self {
        let release = answers.pop_if(|answer| answer.report.kind == Kind::Release);
        let (name, diffs, signal, names, logs) = Default::default();
        Self { purpose: Purpose::Judging, answers, release, name, diffs, signal, names, logs }
    }

    /// Takes the release's name from the questions.
    pub fn named(self, questions: &[Question]) -> Self {
        Self { name: questions.first().and_then(|question| question.release.clone()), ..self }
    }

    /// Reads the outputs that the service has left out, if their values are printed or become a step's output.
    pub async fn read_outputs(&mut self, connection: &Connection, json: bool) {
        const AT_ONCE: usize = 4;
        if (json || github::is_running()) && self.signal.is_none() {
            let answers = futures::stream::iter(&mut self.answers);
            answers.for_each_concurrent(AT_ONCE, |answer| connection.read_outputs(&mut answer.report)).await;
        }
    }

    /// Reads what helps a person with a wait that has not passed. A pass is not held up for that, and a signal skips the logs.
    pub async fn read_for_failure(
        &mut self,
        connection: &Connection,
        json: bool,
        flag: &args::Logs,
        signals: &mut Signals,
    ) {
        if self.code() == 0 || self.signal.is_some() {
            return;
        }
        // After a timeout or a failed read, no more time is spent on names.
        if !json && self.worst().is_some_and(|worst| worst.exit.is_failure()) {
            self.names = accounts::names(connection).await;
        }
        if flag.logs {
            let failed = self.answers.iter().filter(|answer| !answer.exit.is_pass());
            tokio::select! {
                lines = logs::read(connection, failed.map(|answer| &answer.report)) => self.logs = lines,
                _ = signals.next() => {}
            }
        }
    }

    /// Hides what Terraform marks sensitive. After this, the reports no longer name what could be read again.
    pub fn hide_sensitive(&mut self) -> Result<(), String> {
        self.answers.iter_mut().chain(&mut self.release).try_for_each(|answer| sensitive::hide_in(&mut answer.report))
    }

    /// The answers of [`Self::shown`], for changing their exits.
    pub fn deciding(&mut self) -> &mut [Answer] {
        match &mut self.release {
            Some(release) => std::slice::from_mut(release),
            None => &mut self.answers,
        }
    }

    /// The answer with the worst exit. Among equal exits, it is the one with the worst state. For a release, it is
    /// the release's own.
    pub fn worst(&self) -> Option<&Answer> {
        let rank = |answer: &&Answer| {
            let is_refused = self.purpose == Purpose::Watching && answer.exit == Exit::CannotObserve;
            (is_refused, answer.exit, answer.report.state.failure_exit())
        };
        self.shown().iter().rev().max_by_key(rank)
    }

    pub fn code(&self) -> u8 {
        let own = match self.purpose {
            Purpose::Judging => self.worst().map_or(Exit::NotFound, |worst| worst.exit).code(),
            Purpose::Watching => self.problems().first().map_or(0, |refused| refused.exit.code()),
        };
        self.signal.map_or(own, signals::exit_code)
    }

    /// The answers that make the command fail.
    fn problems(&self) -> Vec<&Answer> {
        let is_problem = |answer: &&Answer| match self.purpose {
            Purpose::Judging => !answer.exit.is_pass(),
            Purpose::Watching => answer.exit == Exit::CannotObserve,
        };
        self.shown().iter().filter(is_problem).collect()
    }

    /// The release's answer, or else the answer for each target.
    fn shown(&self) -> &[Answer] {
        self.release.as_ref().map_or(&self.answers, std::slice::from_ref)
    }

    fn summary(&self) -> String {
        if let Some(release) = &self.release {
            return release.report.summary.clone();
        }
        let passed = self.answers.len() - self.problems().len();
        let all = text::count(self.answers.len() as u64, "target");
        match self.purpose {
            Purpose::Judging => format!("{passed} of {all} passed"),
            Purpose::Watching if passed == self.answers.len() => format!("Watching {all}"),
            Purpose::Watching => format!("Watching {passed} of {all}"),
        }
    }

    pub fn lines(&self, combined: bool) -> Vec<Line> {
        if let Some(release) = &self.release {
            return prose::lines(&self.names.labelled(&release.report));
        }
        let mut answers: Vec<(usize, &Answer)> = self.answers.iter().enumerate().collect();
        // The worst verdict is printed last, so that it is still on the screen.
        answers.sort_by_key(|(_, answer)| answer.exit);
        let screens = |(position, answer): (usize, &Answer)| {
            [prose::lines(&self.names.labelled(&answer.report))]
                .into_iter()
                .chain(self.diffs.get(&position).map(resource_text::diff_lines))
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
            _ if !combined && self.release.is_none() => serde_json::to_value(reports.first()),
            worst => serde_json::to_value(Combined {
                schema_version: 1,
                state: worst.map_or(State::NotFound, |worst| worst.report.state),
                exit: self.code(),
                summary: self.summary(),
                release: self.name.as_deref(),
                labels: labels::shared(self.shown().iter().map(|answer| &answer.report.labels)),
                whole: match self.release.as_ref().map(|release| serde_json::to_value(&release.report)) {
                    Some(Ok(Value::Object(fields))) => fields,
                    _ => Map::new(),
                },
                reports,
            }),
        };
        let document = document.unwrap_or_default();
        if json {
            output::json(&document)
        } else {
            output::lines(&terminal::wrapped(self.lines(combined)))
        }
        github::publish(self.shown(), &self.problems(), self.worst(), self.code(), &document);
        self.code()
    }
}
