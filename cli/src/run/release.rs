//! `run` for a release. The engine does the judging. This process is its *runner*: it starts the command once the
//! engine is ready, and tells the engine how the command ended.

use std::time::Duration;

use deploywatch_aws::Connection;
use deploywatch_core::prose::Tone;
use deploywatch_core::release::HEARTBEAT;
use deploywatch_core::waiter::{Answer, Ask, CommandExit, Pick, Registration, Waiter, command};
use deploywatch_core::{Exit, Time, text};

use super::{Members, Run, not_run, release_of_command};
use crate::child::Ended;
use crate::signals::Signals;
use crate::stop::Stop;
use crate::verdict::Verdict;
use crate::view::View;
use crate::{child, output, wait};

/// If the release is not ready for its command after this long, the user is told why nothing happens.
const SILENT_FOR: Duration = Duration::from_secs(2);
/// How long the runner tries to report the command's exit before it does anything else, such as exit on a signal.
const REPORT_WITHIN: Duration = Duration::from_secs(5);
/// What the engine is told in place of the exit status of a command that was never started.
const NOT_RUN: &str = "no exit status, because it was not run";

pub async fn deploy(run: &Run<'_>, members: &mut Members, began: Time, signals: &mut Signals) -> Result<Verdict, Stop> {
    let (connection, ask) = (run.connection, ask_before(run, members, began)?);
    let (started, timeout) = (connection.now(), ask.deadline.map(|deadline| deadline.since(began)));
    let first = Connection::registration(Ask { pick: Pick::After { started, baseline: None }, ..ask });
    let (view, waiter) = (View::open(), Waiter::new(&first.id, first.ask.clone(), started));

    let troubles = View::troubles_only();
    troubles.begin(vec![waiter.clone()]);
    let show_troubles = |waiter: &Waiter| troubles.progress(0, waiter);
    let refusal = tokio::select! {
        ready = connection.client.prepare_release(&first, &show_troubles) => ready.err().map(|answer| (*answer, None)),
        never = tell_of_preparing() => never,
        signal = signals.next() => {
            Some((waiter.unanswered(Exit::Unsettled, "the wait was interrupted", connection.now()), Some(signal)))
        }
    };
    if let Some((answer, signal)) = refusal {
        report_exit(connection, first, not_started(connection)).await;
        return Ok(not_run(Verdict { signal, ..Verdict::new(vec![answer]) }));
    }

    view.begin(vec![waiter]);
    // The timeout counts from the command's exit.
    let running = Registration { ask: Ask { deadline: None, ..first.ask }, ..first };
    let ended = tokio::select! {
        ended = child::run(&run.args.command, run.destination.global.json, signals, &view) => ended,
        never = keep_reporting(connection, &running, &view) => never,
    };
    let ended = match ended {
        Ok(ended) => ended,
        Err(problem) => {
            report_exit(connection, running, not_started(connection)).await;
            return Err(problem.into());
        }
    };

    let mut exit = CommandExit { at: connection.now(), failure: ended.failure() };
    let after = tokio::select! {
        after = ask_after(run, members, &ended) => after,
        never = keep_reporting(connection, &running, &view) => never,
        never = view.animate() => never,
    };
    let mut last = running;
    match after {
        Ok(Some(after)) => last.ask.release = after.release,
        Ok(None) => {}
        Err(why) => _ = exit.failure.get_or_insert(format!("exit status: 0, but it left unreadable targets: {why}")),
    }
    last.ask.deadline = timeout.map(|timeout| connection.now() + timeout);
    let last = report_exit(connection, last, exit).await;
    let exit = last.ask.command.clone();
    let has_plan = last.ask.release.iter().flat_map(|all| &all.patterns).any(|pattern| pattern.planned.is_some());
    let mut verdict =
        wait::attend_registered(connection, vec![last], signals, &view, Some(&run.resume()), ended.signal).await;
    // The engine has applied the command's exit, unless this process stopped waiting first.
    if let Some((release, exit)) = verdict.release.as_mut().filter(|release| !release.exit.is_failure()).zip(exit) {
        command::apply_exit(release, &exit);
    }
    // An older service drops what it does not know of a question, so it would pass without a plan's own rules.
    let knows_plans = |release: &Answer| release.report.details.members.iter().any(|member| member.address.is_some());
    if verdict.release.as_ref().is_some_and(|release| has_plan && release.exit.is_pass() && !knows_plans(release)) {
        return Err(Stop::CannotObserve(
            "the service is too old to judge a plan: run `deploywatch service deploy`".into(),
        ));
    }
    Ok(Verdict { signal: verdict.signal.or(ended.signal), ..verdict })
}

fn ask_before(run: &Run<'_>, members: &Members, now: Time) -> Result<Ask, String> {
    match members {
        Members::Targets(_) => run.release_ask(now),
        // An assembly from an earlier run lets its stacks be read before the command. Without one, they join afterwards.
        Members::Assembly(assembly) => {
            run.release_of(release_of_command(run.stacks_of(assembly).unwrap_or_default()), now)
        }
        Members::Plan(plan) => run.release_of(plan.release_before(), now),
    }
}

/// The question by the files as the command left them, if they can have changed.
async fn ask_after(run: &Run<'_>, members: &mut Members, ended: &Ended) -> Result<Option<Ask>, Stop> {
    let definition = match members {
        Members::Targets(_) => return run.args.targets.from.as_ref().map(|_| run.release_ask_again()).transpose(),
        Members::Assembly(assembly) => release_of_command(run.stacks_of(assembly)?),
        Members::Plan(plan) => plan.release_after(ended).await,
    };
    Ok(Some(run.release_of(definition, run.connection.now())?))
}

/// Says what the release is doing before its command, if that takes long. With many members it does.
async fn tell_of_preparing<T>() -> T {
    tokio::time::sleep(SILENT_FOR).await;
    output::note(Tone::Quiet, "Reading each member's latest operation, before the command starts.");
    std::future::pending().await
}

/// Shows the release's progress, and tells the engine that the runner is alive, for as long as this future is polled.
async fn keep_reporting<T>(connection: &Connection, registration: &Registration, view: &View) -> T {
    loop {
        // The wait ends if the service cannot be reached. That must not disturb the command, so it is tried again.
        connection.client.wait_as_runner(registration, &|waiter| view.progress(0, waiter)).await;
        tokio::time::sleep(HEARTBEAT).await;
    }
}

fn not_started(connection: &Connection) -> CommandExit {
    CommandExit { at: connection.now(), failure: Some(NOT_RUN.into()) }
}

/// Tells the engine that the command has ended, and returns the registration that says so.
async fn report_exit(connection: &Connection, mut registration: Registration, exit: CommandExit) -> Registration {
    let failure = exit.failure.map(|failure| text::cut(&failure, 300).into_owned());
    registration.ask.command = Some(CommandExit { failure, ..exit });
    // An error is ignored: the wait that follows sends the registration again, and without one the release fails.
    let _ = tokio::time::timeout(REPORT_WITHIN, connection.client.registrar.register(&registration)).await;
    registration
}
