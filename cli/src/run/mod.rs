//! `run`: notes the latest operation, runs the deploy command, and waits for the operations that it began.

mod named;
mod release;
mod targets;

use deploywatch_core::prose::Tone;
use deploywatch_core::{Exit, pace};
use targets::Run;

use crate::args::{self, Global};
use crate::destination::Destination;
use crate::signals::Signals;
use crate::stop::Stop;
use crate::verdict::Verdict;
use crate::wait::{self, Prepared};
use crate::{output, verify};

pub async fn run(global: &Global, args: &args::Run) -> Result<u8, Stop> {
    let format = args.failed.format(global)?;
    // Standard output must hold only the list, as it holds only the report under `--json`.
    let global = &Global { json: global.json || format.is_some(), ..global.clone() };
    let began = std::time::Instant::now();
    let destination = &Destination::find(global, &args.targets, &args.command).await?;
    let (global, questions) = (&destination.global, targets::questions(args, destination)?);
    let expected = verify::expected(args.verify.as_deref(), &args.values, &questions)?;
    let verdict = match wait::prepare(global, &questions, pace::GRACE).await? {
        Ok(Prepared { connection, .. }) => {
            let run = Run::new(args, destination, &connection, &questions);
            let (began, mut signals) = (connection.now() - began.elapsed(), Signals::catch());
            let mut verdict = match crate::targets::is_release(&questions) {
                true => release::deploy(&run, began, &mut signals).await?,
                false => named::deploy(&run, began, &mut signals).await?,
            };
            if let Some(expected) = &expected {
                verify::check(&connection, expected, &mut verdict, &mut signals).await;
            }
            verdict.read_outputs(&connection, global.json).await;
            verdict
        }
        Err(verdict) => not_run(verdict),
    };
    let (verdict, combined) = (verdict.named(&questions), args.targets.combined(questions.len()));
    match format {
        Some(format) => crate::failed::deliver(global, format, &verdict, combined).await,
        None => Ok(verdict.deliver(global.json, combined)),
    }
}

fn not_run(mut verdict: Verdict) -> Verdict {
    output::note(Tone::Bad, "The command was not run, since its outcome could not be watched.");
    verdict.deciding().iter_mut().for_each(|answer| answer.exit = Exit::CannotObserve);
    verdict
}
