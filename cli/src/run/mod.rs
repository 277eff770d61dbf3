//! `run`: notes the latest operation, runs the deploy command, and waits for the operations that it began.

mod members;
mod named;
mod plan;
mod release;
mod targets;

use std::sync::Arc;

use deploywatch_aws::Connection;
use deploywatch_core::prose::Tone;
use deploywatch_core::waiter::{Definition, Origin, Question};
use deploywatch_core::{Exit, pace};
use members::Members;
use targets::Run;

use crate::args::{self, Global};
use crate::connect::ANY_REGION;
use crate::destination::Destination;
use crate::signals::Signals;
use crate::stop::Stop;
use crate::verdict::Verdict;
use crate::{connect, output, verify, wait};

pub async fn run(global: &Global, args: &args::Run) -> Result<u8, Stop> {
    let format = args.failed.format(global)?;
    // Standard output must hold only the list, as it holds only the report under `--json`.
    let global = &Global { json: global.json || format.is_some(), ..global.clone() };
    let (began, mut signals) = (std::time::Instant::now(), None);
    let destination = &Destination::find(global, &args.targets, &args.command).await?;
    let (global, mut members) = (&destination.global, Members::find(args, destination, &mut signals).await?);
    let questions: Vec<Question> =
        if let Members::Targets(questions) = &members { questions.clone() } else { Vec::new() };
    // Making or reading a plan can take minutes, which must not use up the timeout.
    let began = if questions.is_empty() { std::time::Instant::now() } else { began };
    let expected = verify::expected(args.verify.as_deref(), &args.values, &questions)?;
    let mut signals = signals.unwrap_or_else(Signals::catch);
    let mut verdict = match signals.unless_interrupted(connect(args, destination, &mut members)).await? {
        Ok(connection) => {
            let run = Run::new(args, destination, &connection, &questions);
            let began = connection.now() - began.elapsed();
            let mut verdict = match questions.is_empty() || crate::targets::is_release(&questions) {
                true => release::deploy(&run, &mut members, began, &mut signals).await?,
                false => named::deploy(&run, began, &mut signals).await?,
            };
            if let Some(expected) = &expected {
                verify::check(&connection, expected, &mut verdict, &mut signals).await;
            }
            verdict.read_outputs(&connection, global.json).await;
            verdict.read_for_failure(&connection, global.json, &args.logs, &mut signals).await;
            verdict
        }
        Err(verdict) => not_run(verdict),
    };
    verdict.name = questions.first().map_or(args.terms.release.clone(), |first| first.release.clone());
    let combined = args.targets.combined(questions.len());
    let code = match format {
        Some(format) => crate::failed::deliver(global, format, &verdict, combined).await,
        None => {
            verdict.hide_sensitive().map_err(Stop::CannotObserve)?;
            Ok(verdict.deliver(global.json, combined))
        }
    };
    output::notes(&verdict.logs);
    code
}

/// The inner error is the verdict on targets for which no connection could be made.
async fn connect(
    args: &args::Run,
    destination: &Destination,
    members: &mut Members,
) -> Result<Result<Arc<Connection>, Verdict>, Stop> {
    let global = &destination.global;
    let connected = match members {
        Members::Targets(questions) => {
            return Ok(wait::prepare(global, questions, pace::GRACE).await?.map(|prepared| prepared.connection));
        }
        Members::Assembly(_) => {
            // The CDK too deploys to this region, if nothing gives one.
            let global =
                Global { fallback_region: destination.region.clone().or(Some(ANY_REGION.into())), ..global.clone() };
            connect::open(&global, connect::session(&global, &[]).await?, pace::GRACE).await
        }
        Members::Plan(plan) => plan.connect(destination, &args.terraform.allow_replace).await,
    };
    connected.inspect_err(|_| output::note(Tone::Bad, "The command was not run.")).map(Ok)
}

/// Marks `definition` as read from the command, so that its members may still change.
fn release_of_command(definition: Definition) -> Definition {
    Definition { origin: Origin::Command, ..definition }
}

fn not_run(mut verdict: Verdict) -> Verdict {
    output::note(Tone::Bad, "The command was not run, since its outcome could not be watched.");
    verdict.deciding().iter_mut().for_each(|answer| answer.exit = Exit::CannotObserve);
    verdict
}
