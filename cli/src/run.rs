//! `run`: notes the latest operation, runs the deploy command, and waits for the operations that it began.

use std::time::Duration;

use deploywatch_aws::Connection;
use deploywatch_commands::Watch;
use deploywatch_core::prose::Tone;
use deploywatch_core::waiter::command::{self, Watched};
use deploywatch_core::waiter::{Answer, Ask, Baseline, CommandExit, Question, Waiter};
use deploywatch_core::{Exit, Report, State, Time, pace};

use crate::args::{self, Global};
use crate::destination::Destination;
use crate::run_targets::{self, Run};
use crate::signals::Signals;
use crate::stop::Stop;
use crate::verdict::Verdict;
use crate::view::View;
use crate::wait::{self, Prepared};
use crate::{child, output, run_release, targets, verify};

/// The shortest pause between two looks for progress while the command runs. The command reads AWS too.
const PROGRESS_PAUSE: Duration = Duration::from_secs(5);
/// The longest such pause. Each look also tells the service that the command's labels still apply.
const LONGEST_PROGRESS_PAUSE: Duration = Duration::from_secs(300);

pub async fn run(global: &Global, args: &args::Run) -> Result<u8, Stop> {
    let format = args.failed.format(global)?;
    // Standard output must hold only the list, as it holds only the report under `--json`.
    let global = &Global { json: global.json || format.is_some(), ..global.clone() };
    let began = std::time::Instant::now();
    let destination = &Destination::find(global, &args.targets, &args.command).await?;
    let (global, questions) = (&destination.global, run_targets::questions(args, destination)?);
    let expected = verify::expected(args.verify.as_deref(), &args.values, &questions)?;
    let verdict = match wait::prepare(global, &questions, pace::GRACE).await? {
        Ok(Prepared { connection, .. }) => {
            let run = Run::new(args, destination, &connection, &questions);
            let (began, mut signals) = (connection.now() - began.elapsed(), Signals::catch());
            let mut verdict = match targets::is_release(&questions) {
                true => run_release::deploy(&run, began, &mut signals).await?.unwrap_or_else(not_run),
                false => deploy(&run, began, &mut signals).await?,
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

/// `items` has one item for each of [`Run::questions`]. Returns each target's item, with that of its namesake.
fn by_target<T>(watches: &[Watch], items: impl IntoIterator<Item = T>) -> Vec<(T, Option<T>)> {
    let mut items = items.into_iter();
    watches
        .iter()
        .filter_map(|watch| Some((items.next()?, watch.namesake.as_ref().and_then(|_| items.next()))))
        .collect()
}

fn not_run(mut verdict: Verdict) -> Verdict {
    output::note(Tone::Bad, "The command was not run, since its outcome could not be watched.");
    verdict.deciding().iter_mut().for_each(|answer| answer.exit = Exit::CannotObserve);
    verdict
}

/// Shows the operations that begin while the command runs, for as long as this future is polled. Each look is a waiter
/// that is answered at once, so none is left behind in the service when the command exits.
async fn show_progress<T>(connection: &Connection, asks: Vec<Ask>, before: &[Answer], view: &View) -> T {
    let asks: Vec<Ask> = asks.iter().map(|ask| Ask { deadline: None, ..command::before(ask) }).collect();
    let row = |ask: &Ask, report: Option<Report>| {
        let mut waiter = Waiter::new("progress", ask.clone(), connection.now());
        let nothing =
            || Report::without_operation(&ask.resource, State::Pending, "no operation has begun", connection.now());
        waiter.progress = Some(report.unwrap_or_else(nothing));
        waiter
    };
    view.begin(asks.iter().map(|ask| row(ask, None)).collect());
    let look = async |(position, (ask, before)): (usize, (&Ask, &Answer))| {
        let Answer { report, .. } = connection.client.wait(&Connection::registration(ask.clone()), &|_| {}).await;
        if report.started_at.is_some() && Baseline::of(&before.report).is_none_or(|baseline| baseline.id != report.id) {
            view.progress(position, &row(ask, Some(report)));
        }
    };
    loop {
        // Many targets are looked at less often, so that each second has at most about one look.
        tokio::time::sleep(Duration::from_secs(asks.len() as u64).clamp(PROGRESS_PAUSE, LONGEST_PROGRESS_PAUSE)).await;
        futures::future::join_all(asks.iter().zip(before).enumerate().map(|each| look(each))).await;
    }
}

/// Whether the answers from before the command show that its outcome could not be watched.
fn cannot_be_watched(run: &Run<'_>, before: &[Answer]) -> bool {
    let is_unread = |answer: &Answer| answer.exit == Exit::CannotObserve;
    by_target(&run.watches, before)
        .into_iter()
        .any(|(target, namesake)| is_unread(target) && (run.destination.is_certain() || namesake.is_none_or(is_unread)))
}

/// The question about one target after the command has exited. The grace and the timeout count from that exit.
fn ask_after(
    run: &Run<'_>,
    question: &Question,
    before: &Report,
    started: Time,
    exit: &CommandExit,
) -> Result<Ask, String> {
    let mut ask = command::after(run.ask(question, exit.at)?, before, started, exit);
    let is_idle = run.destination.deploy.as_ref().is_some_and(|deploy| deploy.has_nothing_to_change(before));
    if is_idle && !run.args.terms.require_change && exit.failure.is_none() {
        (ask.allow_unchanged, ask.require_change) = (true, false);
    }
    Ok(if question.is_namesake { command::about_namesake(ask) } else { ask })
}

async fn deploy(run: &Run<'_>, began: Time, signals: &mut Signals) -> Result<Verdict, Stop> {
    let (connection, questions) = (run.connection, run.questions());
    let asks = questions.iter().map(|question| run.ask(question, began)).collect::<Result<Vec<Ask>, _>>()?;
    let before = asks.iter().map(command::before).collect();
    let Verdict { answers: before, signal, .. } =
        wait::attend(connection, before, signals, &View::troubles_only(), None).await;
    if signal.is_some() || cannot_be_watched(run, &before) {
        let answers = by_target(&run.watches, before).into_iter().map(|(target, _)| target).collect();
        return Ok(not_run(Verdict { signal, ..Verdict::new(answers) }));
    }

    let (started, view) = (connection.now(), View::open());
    let ended = tokio::select! {
        ended = child::run(&run.args.command, run.destination.global.json, signals, &view) => ended?,
        never = show_progress(connection, asks, &before, &view) => never,
    };
    let exit = CommandExit { at: connection.now(), failure: ended.failure() };

    let mut registrations = Vec::new();
    for (question, before) in questions.iter().zip(&before) {
        let ask = ask_after(run, question, &before.report, started, &exit)?;
        // After a signal the user wants to exit at once.
        registrations.push(Connection::registration(if ended.signal.is_some() { ask.at_once() } else { ask }));
    }
    let after =
        wait::attend_registered(connection, registrations, signals, &view, Some(&run.resume()), ended.signal).await;

    let watched = before.into_iter().zip(after.answers).map(|(before, after)| Watched { before, after });
    let conclude = |(target, namesake)| command::conclude(target, namesake, started, &exit);
    let answers = by_target(&run.watches, watched).into_iter().map(conclude).collect();
    Ok(Verdict { signal: after.signal.or(ended.signal), ..Verdict::new(answers) })
}
