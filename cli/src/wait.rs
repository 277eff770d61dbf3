//! `wait` and `watch`.

use std::sync::Arc;
use std::time::Duration;

use deploywatch_aws::Connection;
use deploywatch_core::prose::Tone;
use deploywatch_core::waiter::{self, Answer, Ask, Question, Registration, Waiter};
use deploywatch_core::{Exit, Kind, Place, Report, State, Time, Warning, pace, parse_duration};
use deploywatch_engine::{Client, Clock, SystemClock, persist_service};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use nix::sys::signal::Signal;

use crate::args::{self, Global};
use crate::destination::Destination;
use crate::records::Extras;
use crate::resume::Resume;
use crate::signals::Signals;
use crate::stop::Stop;
use crate::verdict::{Purpose, Verdict};
use crate::view::View;
use crate::{connect, failed, output, suggest, targets, verify};

/// How long `watch` waits for the service's first look.
const FIRST_LOOK: Duration = Duration::from_secs(10);
/// This keeps a wait for any number of targets to 200 reads of the table a second.
const PAUSE_PER_WAITER: Duration = Duration::from_millis(5);
/// How long reading the reports of a release's members may take.
const MEMBERS_WITHIN: Duration = Duration::from_secs(10);
/// After a signal to `run`, one last look reports the present state, if it can within this time.
const LAST_LOOK: Duration = Duration::from_millis(1200);

/// Questions, ready to be asked.
pub struct Prepared {
    pub connection: Arc<Connection>,
    pub asks: Vec<Ask>,
}

/// The question of a release, which is recorded under [`connect::place`]. Its members can be anywhere.
fn release_ask(global: &Global, questions: &[Question], home: &Place, now: Time) -> Result<Ask, String> {
    waiter::release_ask(questions, &connect::place(global, home)?, now)
}

/// The waiters' questions: one for a release, and otherwise one for each target.
fn asks(global: &Global, questions: &[Question], connection: &Connection, now: Time) -> Result<Vec<Ask>, String> {
    if !targets::is_release(questions) {
        return questions.iter().map(|question| connection.ask(question, now)).collect();
    }
    Ok(vec![connected_release_ask(global, questions, connection, now)?])
}

/// Like [`release_ask`], with what follows from the connection.
pub fn connected_release_ask(
    global: &Global,
    questions: &[Question],
    connection: &Connection,
    now: Time,
) -> Result<Ask, String> {
    let mut ask = release_ask(global, questions, &connection.home, now)?;
    ask.warnings.extend(questions.first().and_then(|first| first.clock_warning(connection.identity.clock.0)));
    Ok(announced_if_served(ask, connection))
}

/// Without a service there is no signal, so a release need not outlast this process's timeout.
pub fn announced_if_served(release: Ask, connection: &Connection) -> Ask {
    Ask { announce: release.announce && connection.service.is_some(), ..release }
}

/// Connects and checks the questions. The inner error is the verdict of a wait that could not begin.
pub async fn prepare(
    global: &Global,
    questions: &[Question],
    patience: Duration,
) -> Result<Result<Prepared, Verdict>, Stop> {
    let started = SystemClock(0).now();
    let session = connect::session(global, questions).await?;
    let region = session.region().unwrap_or_default().to_owned();
    let timeouts = questions.iter().map(|question| parse_duration(question.timeout.as_ref()?).ok());
    let patience = timeouts.collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().max()).unwrap_or(patience);
    match connect::open(global, session, patience).await {
        Ok(connection) => {
            // Ages and timeouts count from the command's start, by AWS's clock.
            let started = Time::from_millis(started.millis() + connection.identity.clock.0);
            Ok(Ok(Prepared { asks: asks(global, questions, &connection, started)?, connection }))
        }
        Err(Stop::CannotObserve(error)) => {
            let unanswered = |mut ask: Ask| {
                ask.resource.place.account.retain(|_| global.account.is_some() || ask.identity.is_some());
                Waiter::new("", ask, started).unanswered(Exit::CannotObserve, &error, started)
            };
            let home = Place { region, ..Place::unknown() };
            let asks = match targets::is_release(questions) {
                true => vec![release_ask(global, questions, &home, started)?],
                false => questions.iter().map(|question| question.ask(&home, started)).collect::<Result<_, _>>()?,
            };
            Ok(Err(Verdict::new(asks.into_iter().map(unanswered).collect())))
        }
        Err(usage) => Err(usage),
    }
}

pub async fn wait(global: &Global, args: &args::Wait) -> Result<u8, Stop> {
    let args::Watch { targets, selector, terms } = &args.watch;
    let global = &Destination::find(global, targets, &[]).await?.into_global();
    let questions = targets::questions(global, targets, selector, terms, None)?;
    let extras = Extras::new(global, &args.certificates, &questions)?;
    let format = args.failed.format(global)?;
    let expected = verify::expected(args.verify.as_deref(), &args.values, &questions)?;
    let verdict = match prepare(global, &questions, pace::EXPIRY).await? {
        Ok(Prepared { connection, asks }) => {
            let (view, mut signals) = (View::open(), Signals::catch());
            let resume = Resume::of(global, targets, &questions, (args.verify.as_deref(), &args.values), None);
            let mut verdict = extras.around(&view, attend(&connection, asks, &mut signals, &view, Some(&resume))).await;
            if let Some(expected) = expected {
                verify::check(&connection, &expected, &mut verdict, &mut signals).await;
            }
            verdict.read_outputs(&connection, global.json).await;
            verdict.read_for_failure(&connection, global.json, &args.logs, &mut signals).await;
            verdict
        }
        Err(verdict) => verdict,
    };
    let (verdict, combined) = (verdict.named(&questions), targets.combined(questions.len()));
    let code = match format {
        Some(format) => failed::deliver(global, format, &verdict, combined).await,
        None => Ok(extras.deliver(&verdict, global.json, combined)),
    };
    output::notes(&verdict.logs);
    code
}

pub async fn watch(global: &Global, args: &args::Watch) -> Result<u8, Stop> {
    global.service().ok_or("watch needs a service to do the watching: give --service, or use wait")?;
    let global = &Destination::find(global, &args.targets, &[]).await?.into_global();
    let questions = targets::questions(global, &args.targets, &args.selector, &args.terms, None)?;
    if questions.iter().any(|question| question.is_release() && question.release.is_none()) {
        return Err("the service signals a release only if it has a name: give --release".into());
    }
    let mut verdict = match prepare(global, &questions, connect::RETRY_FOR).await? {
        Ok(Prepared { connection, asks }) => {
            let registered = asks.into_iter().map(|ask| register(&connection, Ask { announce: true, ..ask }));
            Verdict::new(futures::future::join_all(registered).await)
        }
        Err(verdict) => verdict,
    };
    verdict.purpose = Purpose::Watching;
    Ok(verdict.named(&questions).deliver(global.json, args.targets.combined(questions.len())))
}

/// Registers the waiters, and waits only long enough to learn whether the service refuses them.
async fn register(connection: &Connection, ask: Ask) -> Answer {
    let (registration, now) = (Connection::registration(ask), connection.now());
    let ask = &registration.ask;
    if let Err(error) = connection.client.registrar.register(&registration).await {
        return Waiter::new("", ask.clone(), now).unanswered(Exit::CannotObserve, &error.to_string(), now);
    }
    let (sender, mut seen) = tokio::sync::mpsc::unbounded_channel();
    let progress = |waiter: &Waiter| waiter.progress.iter().for_each(|report| _ = sender.send(report.clone()));
    let report = tokio::select! {
        answer = connection.client.wait(&registration, &progress) => return answer,
        Some(report) = seen.recv() => report,
        () = tokio::time::sleep(FIRST_LOOK) => {
            Report::without_operation(&ask.resource, State::Pending, "registered; the service has not read the resource yet", now)
        }
    };
    Answer { exit: Exit::Unsettled, report }
}

/// Waits for every answer, unless a signal or `--fail-fast` ends the wait first. After a signal, `resume` writes the
/// commands that go on waiting.
pub async fn attend(
    connection: &Connection,
    asks: Vec<Ask>,
    signals: &mut Signals,
    view: &View,
    resume: Option<&Resume>,
) -> Verdict {
    attend_registered(connection, asks.into_iter().map(Connection::registration).collect(), signals, view, resume, None)
        .await
}

/// Like [`attend`]. `arrived` is a signal that has already arrived, which leaves only a moment for the wait.
pub async fn attend_registered(
    connection: &Connection,
    registrations: Vec<Registration>,
    signals: &mut Signals,
    view: &View,
    resume: Option<&Resume>,
    arrived: Option<Signal>,
) -> Verdict {
    let out_of_time = async {
        let Some(signal) = arrived else { return std::future::pending().await };
        tokio::time::sleep(LAST_LOOK).await;
        signal
    };
    view.begin(registrations.iter().map(|each| Waiter::new(&each.id, each.ask.clone(), connection.now())).collect());
    // Each waiter polls its own item, so many waiters poll more slowly.
    let pause = connection.client.pause.max(PAUSE_PER_WAITER.saturating_mul(registrations.len() as u32));
    let client = &Client { pause, ..connection.client.clone() };
    let wait = async |(row, registration): (usize, &Registration)| {
        let progress = |waiter: &Waiter| view.progress(row, waiter);
        let answer = match (&registration.ask.release, &registration.ask.command) {
            (Some(_), Some(_)) => client.wait_as_runner(registration, &progress).await,
            _ => client.wait(registration, &progress).await,
        };
        view.answer(row, &answer);
        registration.ask.fail_fast && answer.exit.is_failure()
    };
    let mut waits: FuturesUnordered<_> = registrations.iter().enumerate().map(wait).collect();
    let signal: Option<Signal> = tokio::select! {
        () = async { while waits.next().await == Some(false) {} } => None,
        signal = signals.next() => Some(signal),
        signal = out_of_time => Some(signal),
        never = view.animate() => never,
        never = suggest::while_waiting(connection, view) => never,
    };
    let waiters = view.close();
    let why = if signal.is_some() { "the wait was interrupted" } else { "another target failed first" };
    if let Some(resume) = resume.filter(|_| signal.is_some()) {
        output::note(Tone::Warning, "Only the wait has stopped; the deployment goes on. To reattach:");
        for (position, waiter) in waiters.iter().enumerate().filter(|(_, waiter)| waiter.answer.is_none()) {
            let commands = resume.commands(position, waiter, connection);
            commands.iter().for_each(|command| output::note(Tone::Plain, &format!("  {command}")));
        }
    }
    let answer = |waiter: Waiter| {
        let mut answer =
            waiter.answer.clone().unwrap_or_else(|| waiter.unanswered(Exit::Unsettled, why, connection.now()));
        if !answer.exit.is_pass() {
            warn_of_kind_as_name(&mut answer.report);
        }
        answer
    };
    let mut verdict = Verdict { signal, ..Verdict::new(waiters.into_iter().map(answer).collect()) };
    if let Some((release, registration)) = verdict.release.as_mut().zip(registrations.first()) {
        verdict.answers = members(connection, &registration.id, release).await;
    }
    verdict
}

/// The answers of a release's members. They only add detail, so failing to read them leaves the verdict as it is.
async fn members(connection: &Connection, id: &str, release: &mut Answer) -> Vec<Answer> {
    let read = persist_service(MEMBERS_WITHIN, || connection.client.members(id));
    let read = tokio::time::timeout(MEMBERS_WITHIN, read).await.map_err(|error| error.to_string());
    let members = read.and_then(|read| read.map_err(|error| error.to_string())).unwrap_or_else(|why| {
        release.report.details.warn(Warning::left_out("the reports of the members", why));
        Vec::new()
    });
    // If this process stopped waiting before the release ended, a failure that is known still decides the exit code.
    let failures = members.iter().map(|member| member.exit).filter(|exit| exit.is_failure());
    if !release.report.state.is_final() {
        release.exit = failures.fold(release.exit, Exit::max);
    }
    members
}

/// Warns if a missing target has the name of a kind. `stack old pack baseline` names three stacks, though the user
/// probably meant a stack and a pack.
fn warn_of_kind_as_name(report: &mut Report) {
    let never_seen = report.raw_status.is_none() && report.details.identifier.is_none();
    if never_seen && report.target.parse::<Kind>().is_ok() {
        report.details.warn(Warning::KindAsName { kind: report.kind, target: report.target.clone() });
    }
}
