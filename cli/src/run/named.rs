//! `run` for targets that are no release. Each is asked about twice: before the command, and after it.

use std::time::Duration;

use deploywatch_aws::Connection;
use deploywatch_core::waiter::command::{self, Watched};
use deploywatch_core::waiter::{Answer, Ask, Baseline, CommandExit, Question, Registration, Waiter};
use deploywatch_core::{Exit, Report, State, Time};
use nix::sys::signal::Signal;

use super::{Run, not_run};
use crate::signals::Signals;
use crate::stop::Stop;
use crate::verdict::Verdict;
use crate::view::View;
use crate::{child, wait};

/// The shortest pause between two looks for progress while the command runs. The command reads AWS too.
const PROGRESS_PAUSE: Duration = Duration::from_secs(5);
/// The longest such pause. Each look also tells the service that the command's labels still apply.
const LONGEST_PROGRESS_PAUSE: Duration = Duration::from_secs(300);

/// The deploy command, once it has exited.
struct FinishedCommand {
    started: Time,
    exit: CommandExit,
    /// The signal that `run` got while the command ran.
    signal: Option<Signal>,
}

/// The same thing for one target and for its namesake, if it has one.
struct WithNamesake<T> {
    target: T,
    namesake: Option<T>,
}

pub async fn deploy(run: &Run<'_>, began: Time, signals: &mut Signals) -> Result<Verdict, Stop> {
    let (connection, questions) = (run.connection, run.questions());
    let asks: Vec<Ask> = questions.iter().map(|question| run.ask(question, began)).collect::<Result<_, _>>()?;

    let asks_before = asks.iter().map(command::before).collect();
    let before = wait::attend(connection, asks_before, signals, &View::troubles_only(), None).await;
    if before.signal.is_some() || cannot_be_watched(run, &before.answers) {
        let answers = by_target(run, before.answers).into_iter().map(|answers| answers.target).collect();
        return Ok(not_run(Verdict { signal: before.signal, ..Verdict::new(answers) }));
    }

    let (started, view) = (connection.now(), View::open());
    let ended = tokio::select! {
        ended = child::run(&run.args.command, run.destination.global.json, signals, &view) => ended?,
        never = show_progress(connection, asks, &before.answers, &view) => never,
    };
    let exit = CommandExit { at: connection.now(), failure: ended.failure() };
    let finished = FinishedCommand { started, exit, signal: ended.signal };

    let register = |(question, before): (&Question, &Answer)| register_after(run, question, &before.report, &finished);
    let waiters = questions.iter().zip(&before.answers).map(register).collect::<Result<_, _>>()?;
    let after = wait::attend_registered(connection, waiters, signals, &view, Some(&run.resume()), ended.signal).await;
    Ok(conclude(run, before, after, &finished))
}

/// `items` has one item for each of [`Run::questions`], in which a namesake follows its target.
fn by_target<T>(run: &Run<'_>, items: impl IntoIterator<Item = T>) -> Vec<WithNamesake<T>> {
    let mut items = items.into_iter();
    let mut take = |has_namesake: bool| {
        Some(WithNamesake { target: items.next()?, namesake: if has_namesake { items.next() } else { None } })
    };
    run.watches.iter().filter_map(|watch| take(watch.namesake.is_some())).collect()
}

/// Whether the answers from before the command show that its outcome could not be watched. A namesake that can be read
/// is enough, if the command may deploy there.
fn cannot_be_watched(run: &Run<'_>, before: &[Answer]) -> bool {
    let is_readable = |answer: &Answer| answer.exit != Exit::CannotObserve;
    by_target(run, before).into_iter().any(|WithNamesake { target, namesake }| {
        let namesake_will_do = !run.destination.is_certain() && namesake.is_some_and(is_readable);
        !is_readable(target) && !namesake_will_do
    })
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

/// The waiter for one target after the command has exited. The grace and the timeout count from that exit.
fn register_after(
    run: &Run<'_>,
    question: &Question,
    before: &Report,
    FinishedCommand { started, exit, signal }: &FinishedCommand,
) -> Result<Registration, String> {
    let mut ask = command::after(run.ask(question, exit.at)?, before, *started, exit);
    let is_idle = run.destination.deploy.as_ref().is_some_and(|deploy| deploy.has_nothing_to_change(before));
    if is_idle && !run.args.terms.require_change && exit.failure.is_none() {
        (ask.allow_unchanged, ask.require_change) = (true, false);
    }
    let ask = if question.is_namesake { command::about_namesake(ask) } else { ask };
    // After a signal the user wants to exit at once.
    Ok(Connection::registration(if signal.is_some() { ask.at_once() } else { ask }))
}

/// One answer for each target, from those about it and its namesake, and from the command's exit.
fn conclude(run: &Run<'_>, before: Verdict, after: Verdict, finished: &FinishedCommand) -> Verdict {
    let watched = before.answers.into_iter().zip(after.answers).map(|(before, after)| Watched { before, after });
    let answer =
        |WithNamesake { target, namesake }| command::conclude(target, namesake, finished.started, &finished.exit);
    let answers = by_target(run, watched).into_iter().map(answer).collect();
    Verdict { signal: after.signal.or(finished.signal), ..Verdict::new(answers) }
}
