//! `run`: notes the latest operation, runs the deploy command, and waits for the operations that it began.

use std::sync::Arc;
use std::time::Duration;

use deploywatch_aws::Connection;
use deploywatch_core::command::{self, Candidate};
use deploywatch_core::kinds::Select;
use deploywatch_core::prose::Tone;
use deploywatch_core::track::Answer;
use deploywatch_core::{Ask, CommandExit, Exit, Question, Time, pace};

use crate::args::{self, Global, Selector};
use crate::signals::Signals;
use crate::stop::Stop;
use crate::verdict::Verdict;
use crate::view::View;
use crate::wait::{self, Prepared};
use crate::{child, connect, output, targets, verify};

/// After a signal, one last look reports the present state, if it can within this time.
const LAST_LOOK: Duration = Duration::from_millis(1200);

/// A target in one account. A target whose account is uncertain is watched in both accounts.
struct Watched {
    /// The target's position among the questions.
    target: usize,
    question: Question,
}

pub async fn run(global: &Global, args: &args::Run) -> Result<u8, Stop> {
    let questions = targets::questions(global, &args.targets, &Selector::default(), &args.terms)?;
    for question in &questions {
        if question.parse_target()?.kind.rules().select == Select::Always {
            return Err(
                "a request has no token before its command has run: use `wait request TOKEN`, or `apply`".into()
            );
        }
        if question.since.is_some() || question.operation.is_some() || question.latest {
            return Err("run waits for what its command begins, so its targets take no selector".into());
        }
    }
    let expected = args.verify.as_deref().map(|path| verify::expected(path, &questions)).transpose()?;
    let began = std::time::Instant::now();
    let verdict = match wait::prepare(global, &questions, pace::GRACE).await? {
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
    Ok(verdict.deliver(global.json, args.targets.combined(questions.len())))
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
    verdict.answers.iter_mut().for_each(|answer| answer.exit = Exit::CannotObserve);
    verdict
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
    let ended = child::run(&args.command, global.json, signals).await?;
    let exit =
        CommandExit { at: connection.now(), failure: (!ended.status.success()).then(|| ended.status.to_string()) };
    // The grace and the timeout count from the command's exit.
    let after = |((ask, each), before): ((Ask, &Watched), &Answer)| {
        let grace = if each.question.grace.is_some() { ask.grace } else { pace::RUN_GRACE };
        let ask = Ask { allow_unchanged: !each.question.require_change, grace, ..ask };
        let ask = command::after(ask, &before.report, started, &exit);
        // After a signal the user wants to exit at once. A look this early cannot prove that nothing was deployed, so
        // it must not pass as unchanged.
        if ended.signal.is_some() { Ask { allow_unchanged: false, ..ask.at_once() } } else { ask }
    };
    let second_asks = asks(exit.at)?.into_iter().zip(watched).zip(&before.answers).map(after).collect();
    let limit = ended.signal.map(|signal| (signal, LAST_LOOK));
    let verdict = wait::attend_within(connection, second_asks, signals, &View::open(), limit).await;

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
