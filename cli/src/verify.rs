//! `--verify`: after a success, checks that the live resource is what was declared.

use std::path::Path;
use std::sync::Arc;

use deploywatch_aws::Connection;
use deploywatch_core::{Exit, Kind, Place, Question, Report, Verb};
use deploywatch_live::{Error, Live};
use deploywatch_resources::document::Document;
use deploywatch_resources::instances::Declared;
use deploywatch_resources::{Diff, Inputs, Parameters, Schema};

use crate::input;
use crate::signals::Signals;
use crate::stop::Stop;
use crate::verdict::Verdict;

pub enum Expected {
    /// A request's resource. Unless its schema is given, the type is known only from the request.
    Resource(Document, Option<Box<Schema>>),
    Instances(Declared),
}

/// Reads the file before the wait, so that a mistake in it is reported at once.
pub fn expected(path: &Path, questions: &[Question]) -> Result<Expected, Stop> {
    let kinds =
        questions.iter().map(|question| Ok(question.parse_target()?.kind)).collect::<Result<Vec<_>, String>>()?;
    let document = input::document(path)?;
    if questions.iter().any(Question::is_release) {
        Err("--verify compares one file with targets that are named, so it does not apply to a release".into())
    } else if questions.iter().any(|question| question.for_delete) {
        Err("after a delete there is nothing to verify".into())
    } else if kinds.iter().all(|kind| *kind == Kind::Request) {
        Ok(Expected::Resource(document, None))
    } else if kinds.iter().all(|kind| *kind == Kind::StackSet) {
        Ok(Expected::Instances(
            Declared::new(document.value).map_err(|error| format!("{}: {error}", input::name(path)))?,
        ))
    } else {
        Err("--verify takes requests, or stack sets".into())
    }
}

/// Checks each target that passed, unless a signal has ended the wait or arrives meanwhile.
pub async fn check(connection: &Arc<Connection>, expected: &Expected, verdict: &mut Verdict, signals: &mut Signals) {
    for (position, answer) in verdict.answers.iter_mut().enumerate().filter(|(_, answer)| answer.exit.is_pass()) {
        let compared = match verdict.signal {
            Some(signal) => Err(signal),
            None => tokio::select! {
                compared = compare(connection, expected, &answer.report) => Ok(compared),
                signal = signals.next() => Err(*verdict.signal.insert(signal)),
            },
        };
        let why = match compared {
            Ok(Ok(diff)) => {
                if diff.verdict == deploywatch_resources::Verdict::Drift {
                    answer.exit = Exit::Drifted;
                }
                verdict.diffs.insert(position, diff);
                continue;
            }
            Ok(Err(error)) => error.to_string(),
            Err(signal) => format!("{signal} interrupted the check"),
        };
        // A check that could not be made must not pass.
        answer.exit = Exit::CannotObserve;
        answer.report.set_error(&format!("the deployment could not be verified: {why}"));
    }
}

async fn compare(connection: &Arc<Connection>, expected: &Expected, report: &Report) -> Result<Diff, Error> {
    let live = Live::at(connection, Place { account: report.account.clone(), region: report.region.clone() }).await?;
    let (document, schema) = match expected {
        Expected::Instances(declared) => {
            return Ok(Diff::among(declared.pairs(), live.instances(&report.target, declared).await?));
        }
        Expected::Resource(document, schema) => (document, schema),
    };
    let subject = report
        .details
        .resource_type
        .as_ref()
        .zip(report.details.identifier.as_ref())
        .filter(|_| report.operation != Verb::Delete);
    let (type_name, identifier) = subject.ok_or_else(|| Error::Input("the request left no resource".into()))?;
    let schema = match schema {
        Some(schema) => Schema::clone(schema),
        None => live.schema(type_name).await?,
    };
    // The parameters of the deployment are not known here, so a template's defaults must not stand in for them.
    let inputs = Inputs { parameters: Parameters::unknown_in(document), context: live.context(), logical_id: None };
    let desired = schema.declaration(document.clone(), &inputs).map_err(|error| Error::Input(error.to_string()))?;
    live.diff(&schema, identifier, &desired.properties, &live.just_written(type_name, identifier).await?).await
}
