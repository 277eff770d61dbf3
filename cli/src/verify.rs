//! `--verify`: after a success, checks that the live resource is what was declared.

use std::path::Path;
use std::sync::Arc;

use deploywatch_aws::Connection;
use deploywatch_core::waiter::Question;
use deploywatch_core::{Exit, Kind, Place, Report, Verb};
use deploywatch_live::{Error, Live};
use deploywatch_resources::document::Document;
use deploywatch_resources::instances::Declared;
use deploywatch_resources::{Diff, Inputs, Parameters, Schema, Verdict as Comparison, render};
use serde_json::Value;

use crate::signals::Signals;
use crate::stop::Stop;
use crate::verdict::Verdict;
use crate::{args, input};

pub enum Expected {
    /// A request's resource, as a file declares it. Its type is known only from the request.
    Declared(Document, Parameters),
    /// The properties that `apply` has just sent, and their type's schema.
    Sent(Value, Box<Schema>),
    Instances(Declared),
}

/// Reads the file of `--verify` before the wait, so that a mistake in it is reported at once.
pub fn expected(
    path: Option<&Path>,
    values: &args::Parameters,
    questions: &[Question],
) -> Result<Option<Expected>, Stop> {
    match path {
        Some(path) => read(path, values, questions).map(Some),
        None if values.parameter.is_empty() && values.parameters.is_none() => Ok(None),
        None => Err("--parameter and --parameters apply to the file of --verify".into()),
    }
}

fn read(path: &Path, values: &args::Parameters, questions: &[Question]) -> Result<Expected, Stop> {
    let kinds =
        questions.iter().map(|question| Ok(question.parse_target()?.kind)).collect::<Result<Vec<_>, String>>()?;
    let document = input::document(path)?;
    // The deployment may have had other values than the template's defaults, so those must not stand in for them.
    let parameters = input::parameters(values, &document, path)?.without_defaults_of(&document);
    if questions.iter().any(Question::is_release) {
        Err("--verify compares one file with targets that are named, so it does not apply to a release".into())
    } else if questions.iter().any(|question| question.for_delete) {
        Err("after a delete there is nothing to verify".into())
    } else if kinds.iter().all(|kind| *kind == Kind::Request) {
        Ok(Expected::Declared(document, parameters))
    } else if kinds.iter().all(|kind| *kind == Kind::StackSet) {
        let declared = render(&document.value, &Inputs { parameters, ..Inputs::default() }).and_then(Declared::new);
        Ok(Expected::Instances(declared.map_err(|error| format!("{}: {error}", input::name(path)))?))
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
                let compared = diff.verdict;
                verdict.diffs.insert(position, diff);
                match compared {
                    Comparison::Drift => answer.exit = Exit::Drifted,
                    // `apply` has sent every value that cannot be checked, and AWS has accepted it.
                    Comparison::Unverified if !matches!(expected, Expected::Sent(..)) => {
                        answer.exit = Exit::CannotObserve;
                        answer
                            .report
                            .set_error("the deployment could not be verified: no declared value could be checked");
                    }
                    Comparison::Unverified | Comparison::Match => {}
                }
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
    let subject = report.details.resource_type.as_ref().zip(report.details.identifier.as_ref());
    let subject = subject
        .filter(|_| report.operation != Verb::Delete)
        .ok_or_else(|| Error::Input("the request left no resource".into()));
    let (schema, desired, identifier) = match expected {
        Expected::Instances(declared) => {
            return Ok(Diff::among(declared.checked(), live.instances(&report.target, declared).await?));
        }
        Expected::Sent(desired, schema) => (Schema::clone(schema), desired.clone(), subject?.1),
        Expected::Declared(document, parameters) => {
            let (type_name, identifier) = subject?;
            let mut schema = live.schema(type_name).await?;
            let inputs = Inputs { parameters: parameters.clone(), context: live.context(), logical_id: None };
            let desired =
                schema.declaration(document.clone(), &inputs).map_err(|error| Error::Input(error.to_string()))?;
            schema.hide_secrets_of(&desired);
            (schema, desired.properties, identifier)
        }
    };
    live.diff(&schema, identifier, &desired, &live.just_written(&schema.type_name, identifier).await?).await
}
