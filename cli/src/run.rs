//! `run`: notes the latest operation, runs the deploy command, and waits for the operations that it began.

use std::sync::Arc;
use std::time::Duration;

use deploywatch_aws::Connection;
use deploywatch_core::command::{self, Candidate};
use deploywatch_core::kinds::Select;
use deploywatch_core::prose::Tone;
use deploywatch_core::track::{Answer, Waiter};
use deploywatch_core::{Ask, Baseline, CommandExit, Exit, Question, Report, State, Time, pace};

use crate::args::{self, Global, Selector};
use crate::signals::Signals;
use crate::stop::Stop;
use crate::verdict::Verdict;
use crate::view::View;
use crate::wait::{self, Prepared};
use crate::{child, connect, output, run_release, targets, verify};

/// The shortest pause between two looks for progress while the command runs. The command reads AWS too.
const PROGRESS_PAUSE: Duration = Duration::from_secs(5);
/// The longest such pause. Each look also tells the service that the command's labels still apply.
const LONGEST_PROGRESS_PAUSE: Duration = Duration::from_secs(300);

/// A target in one account. A target whose account is uncertain is watched in both accounts.
struct Watched {
    /// The target's position among the questions.
    target: usize,
    question: Question,
}

pub async fn run(global: &Global, args: &args::Run) -> Result<u8, Stop> {
    let questions = targets::questions(global, &args.targets, &Selector::default(), &args.terms, &args.command)?;
    for question in &questions {
        let kind = question.parse_target()?.kind;
        if kind.rules().select == Select::Always {
            let why = format!("a {kind} target does not exist before its command has run");
            return Err(format!("{why}: run the command first, and give what it prints to `wait {kind}`").into());
        }
        if question.since.is_some() || question.operation.is_some() || question.latest {
            return Err("run waits for what its command begins, so its targets take no selector".into());
        }
    }
    let expected = args.verify.as_deref().map(|path| verify::expected(path, &questions)).transpose()?;
    let format = args.failed.format(global)?;
    // Standard output must hold only the list, as it holds only the report under `--json`.
    let global = &Global { json: global.json || format.is_some(), ..global.clone() };
    let began = std::time::Instant::now();
    let verdict = match wait::prepare(global, &questions, pace::GRACE).await? {
        Ok(Prepared { connection, asks }) if targets::is_release(&questions) => {
            let release = asks.into_iter().zip(&questions).next().ok_or("a release needs a target")?;
            run_release::deploy(global, args, &connection, release, &mut Signals::catch())
                .await?
                .unwrap_or_else(not_run)
        }
        Ok(Prepared { connection, .. }) => {
            let watched = watched(global, &connection, &questions).await?;
            let mut signals = Signals::catch();
            let began = connection.now() - began.elapsed();
            let mut verdict = deploy(global, args, &connection, &watched, began, &mut signals).await?;
            if let Some(expected) = &expected {
                verify::check(&connection, expected, &mut verdict, &mut signals).await;
            }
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

async fn watched(global: &Global, connection: &Connection, questions: &[Question]) -> Result<Vec<Watched>, Stop> {
    let has_no_account = |question: &Question| question.parse_target().is_ok_and(|target| target.account.is_none());
    let other = match questions.iter().any(has_no_account) {
        true => connect::callers_other_account(global, connection).await?,
        false => None,
    };
    if let Some(other) = &other {
        let both =
            format!("Watching both {} and {other}, since the command may deploy to either.", connection.home.account);
        output::note(Tone::Warning, &format!("{both} If the role is only for the service, give it as --service-role."));
    }
    let in_each_account = |(target, question): (usize, &Question)| {
        let second = other.clone().filter(|_| has_no_account(question));
        let second = second.map(|account| Question { account: Some(account), ..question.clone() });
        [question.clone()].into_iter().chain(second).map(move |question| Watched { target, question })
    };
    Ok(questions.iter().enumerate().flat_map(in_each_account).collect())
}

/// `items` has one item for each of `watched`. Returns them in one list for each target.
fn by_target<T>(watched: &[Watched], items: impl IntoIterator<Item = T>) -> Vec<Vec<T>> {
    let mut items = items.into_iter();
    watched
        .chunk_by(|one, next| one.target == next.target)
        .map(|same| items.by_ref().take(same.len()).collect())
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

async fn deploy(
    global: &Global,
    args: &args::Run,
    connection: &Arc<Connection>,
    watched: &[Watched],
    began: Time,
    signals: &mut Signals,
) -> Result<Verdict, Stop> {
    let asks = |now| watched.iter().map(|each| connection.ask(&each.question, now)).collect::<Result<Vec<Ask>, _>>();
    let first_asks = asks(began)?.iter().map(command::before).collect();
    let before = wait::attend(connection, first_asks, signals, &View::troubles_only()).await;
    let of_each_target = by_target(watched, &before.answers);
    let is_unreadable = |answers: &Vec<&Answer>| answers.iter().all(|answer| answer.exit == Exit::CannotObserve);
    if before.signal.is_some() || of_each_target.iter().any(is_unreadable) {
        let answers = of_each_target.iter().filter_map(|answers| answers.first().copied().cloned()).collect();
        return Ok(not_run(Verdict { signal: before.signal, ..Verdict::new(answers) }));
    }

    let started = connection.now();
    let view = View::open();
    let ended = tokio::select! {
        ended = child::run(&args.command, global.json, signals, &view) => ended?,
        never = show_progress(connection, asks(began)?, &before.answers, &view) => never,
    };
    let exit = CommandExit { at: connection.now(), failure: ended.failure() };
    // The grace and the timeout count from the command's exit.
    let after = |((ask, each), before): ((Ask, &Watched), &Answer)| {
        let grace = if each.question.grace.is_some() { ask.grace } else { pace::RUN_GRACE };
        let ask = Ask { allow_unchanged: !each.question.require_change, grace, ..ask };
        let ask = command::after(ask, &before.report, started, &exit);
        // After a signal the user wants to exit at once. A look this early cannot prove that nothing was deployed, so
        // it must not pass as unchanged.
        if ended.signal.is_some() { Ask { allow_unchanged: false, ..ask.at_once() } } else { ask }
    };
    let second_asks = asks(exit.at)?.into_iter().zip(watched).zip(&before.answers).map(after);
    let registrations = second_asks.map(Connection::registration).collect();
    let verdict = wait::attend_registered(connection, registrations, signals, &view, ended.signal).await;

    let candidates = before.answers.into_iter().zip(verdict.answers).zip(watched);
    let candidates = candidates.map(|((before, after), each)| (Candidate { before, after }, each.question.for_delete));
    let conclude = |candidates: Vec<(Candidate, bool)>| {
        let (candidates, for_delete): (Vec<Candidate>, Vec<bool>) = candidates.into_iter().unzip();
        let mut answer = command::either_account(candidates, started, for_delete.contains(&true))?;
        command::apply_exit(&mut answer, &exit);
        Some(answer)
    };
    let answers = by_target(watched, candidates).into_iter().filter_map(conclude).collect();
    Ok(Verdict { signal: verdict.signal.or(ended.signal), ..Verdict::new(answers) })
}
