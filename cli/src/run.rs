//! `run`: note the latest operation, run the deploy, wait for what came after.

use deploywatch_core::prose::Tone;
use deploywatch_core::{Ask, Baseline, Exit, Kind, Pick, Question, Tolerance, pace};

use crate::args::{self, Global, Selector};
use crate::signals::Signals;
use crate::stop::Stop;
use crate::verdict::Verdict;
use crate::view::View;
use crate::wait::{self, Prepared};
use crate::{child, output, targets};

pub async fn run(global: &Global, args: &args::Run) -> Result<u8, Stop> {
    let questions = targets::questions(global, &args.targets, &Selector::default(), &args.terms)?;
    for question in &questions {
        if question.parse_target()?.kind == Kind::Request {
            return Err(
                "a request has no token before its command has run: use `wait request TOKEN`, or `apply`".into()
            );
        }
        if question.since.is_some() || question.operation.is_some() || question.latest {
            return Err("run waits for what its command begins, so its targets take no selector".into());
        }
    }
    let verdict = match wait::prepare(global, &questions, pace::GRACE).await? {
        Ok(prepared) => deploy(global, args, &questions, prepared).await?,
        Err(verdict) => not_run(verdict),
    };
    Ok(verdict.deliver(global.json, args.targets.combined(questions.len())))
}

fn not_run(mut verdict: Verdict) -> Verdict {
    output::note(Tone::Bad, "The command was not run, since its outcome could not be watched.");
    verdict.answers.iter_mut().for_each(|answer| answer.exit = Exit::CannotObserve);
    verdict
}

async fn deploy(
    global: &Global,
    args: &args::Run,
    questions: &[Question],
    prepared: Prepared,
) -> Result<Verdict, Stop> {
    let Prepared { connection, asks } = prepared;
    let mut signals = Signals::catch();
    let plain = |ask: Ask| Ask {
        for_delete: false,
        allow_unchanged: false,
        tolerance: Tolerance::default(),
        ..Ask::at_once(ask)
    };
    let before = wait::attend(&connection, asks.into_iter().map(plain).collect(), &mut signals, &View::silent()).await;
    if before.signal.is_some() || before.answers.iter().any(|answer| answer.exit == Exit::CannotObserve) {
        return Ok(not_run(before));
    }

    let started = connection.now();
    let ended = child::run(&args.command, global.json, &mut signals).await?;
    let mut asks = Vec::new();
    for (question, before) in questions.iter().zip(&before.answers) {
        // The grace and the timeout count from here.
        let mut ask = question.ask(&connection.home, connection.now())?;
        ask.pick = Pick::After { started, baseline: Baseline::of(&before.report) };
        ask.allow_unchanged = true;
        ask.grace = if question.grace.is_some() { ask.grace } else { pace::RUN_GRACE };
        asks.push(if ended.signal.is_some() { Ask::at_once(ask) } else { ask });
    }
    let mut verdict = wait::attend(&connection, asks, &mut signals, &View::open()).await;
    verdict.signal = verdict.signal.or(ended.signal);
    if !ended.status.success() {
        for answer in &mut verdict.answers {
            answer.report.details.warn(&format!("the command failed, with {}", ended.status));
            answer.exit = if answer.exit == Exit::Success { Exit::Failed } else { answer.exit };
        }
    }
    Ok(verdict)
}
