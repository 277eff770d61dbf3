//! Carries out the steps of a deploy or a destroy, and reports what was done.

use std::sync::Arc;

use deploywatch_aws::Connection;
use deploywatch_core::prose::Tone;
use deploywatch_core::waiter::Ask;
use deploywatch_core::{ReadError, Report};
use deploywatch_install::Site;
use deploywatch_install::parameters::Values;
use serde_json::json;

use crate::args::Global;
use crate::resume::Resume;
use crate::signals::{self, Signals};
use crate::stop::Stop;
use crate::view::View;
use crate::{output, wait};

pub struct Steps {
    connection: Arc<Connection>,
    signals: Signals,
    json: bool,
    resume: Resume,
    /// A line about each step that is done.
    done: Vec<String>,
    reports: Vec<Report>,
}

/// Why the steps ended early.
pub enum Halt {
    /// An operation did not succeed, or the wait for it was interrupted. This is the exit code.
    Verdict(u8),
    Stop(Stop),
}

impl From<ReadError> for Halt {
    fn from(error: ReadError) -> Self {
        Self::Stop(error.into())
    }
}

impl From<deploywatch_install::Error> for Halt {
    fn from(error: deploywatch_install::Error) -> Self {
        Self::Stop(error.into())
    }
}

/// The line that says which account and region a command is about.
pub fn heading(site: &Site, connection: &Connection) -> output::Line {
    let Site { name, place, .. } = site;
    (
        Tone::Plain,
        format!("Service {name} in account {}, region {}, as {}", place.account, place.region, connection.identity.arn),
    )
}

/// A stack's parameters or outputs, as `Name = value`.
pub fn value_lines(values: &Values) -> Vec<output::Line> {
    values.iter().map(|(name, value)| (Tone::Plain, format!("{name} = {value}"))).collect()
}

impl Steps {
    pub fn begin(connection: &Arc<Connection>, global: &Global) -> Self {
        let (json, resume) = (global.json, Resume::new(global));
        Self {
            connection: connection.clone(),
            signals: Signals::catch(),
            json,
            resume,
            done: Vec::new(),
            reports: Vec::new(),
        }
    }

    pub fn done(&mut self, line: String) {
        if !self.json {
            output::lines(&[(Tone::Good, line.clone())]);
        }
        self.done.push(line);
    }

    /// Starts the next operation and waits for it. After an interrupt it starts nothing.
    pub async fn operation<E: Into<Halt>>(&mut self, start: impl Future<Output = Result<Ask, E>>) -> Result<(), Halt> {
        self.unless_interrupted(std::future::ready(Ok::<_, Halt>(()))).await?;
        let ask = start.await.map_err(Into::into)?;
        let verdict =
            wait::attend(&self.connection, vec![ask], &mut self.signals, &View::open(), Some(&self.resume)).await;
        self.reports.extend(verdict.answers.iter().map(|answer| answer.report.clone()));
        if verdict.code() != 0 {
            if !self.json {
                output::lines(&verdict.lines(false));
            }
            return Err(Halt::Verdict(verdict.code()));
        }
        for report in verdict.answers.iter().map(|answer| &answer.report) {
            report.details.warnings.iter().for_each(|warning| output::note(Tone::Warning, &warning.text()));
            self.done(format!("{}: {}", report.target, report.raw_status.as_deref().unwrap_or(report.state.as_str())));
        }
        Ok(())
    }

    /// Does `work`, which an interrupt cancels.
    pub async fn unless_interrupted<T, E: Into<Halt>>(
        &mut self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, Halt> {
        tokio::select! {
            biased;
            signal = self.signals.next() => Err(Halt::Verdict(signals::exit_code(signal))),
            result = work => result.map_err(Into::into),
        }
    }

    /// Prints the result, and returns the exit code. `ended` holds the stack's outputs if every step succeeded.
    pub fn finish(self, site: &Site, ended: Result<Values, Halt>) -> Result<u8, Stop> {
        let (exit, outputs) = match ended {
            Ok(outputs) => (0, outputs),
            Err(Halt::Verdict(exit)) => (exit, Values::new()),
            Err(Halt::Stop(stop)) => return Err(stop),
        };
        if self.json {
            output::json(&json!({
                "schema_version": 1, "service": site.name, "account": site.place.account, "region": site.place.region,
                "exit": exit, "done": self.done, "outputs": outputs, "reports": self.reports,
            }));
        } else {
            output::lines(&value_lines(&outputs));
        }
        Ok(exit)
    }
}
