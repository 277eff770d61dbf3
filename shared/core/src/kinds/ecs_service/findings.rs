//! Turns a service's stopped tasks and events into causes.

use std::cmp::Reverse;

use super::answers::{Container, LogOptions, Service, Task, last_part};
use crate::model::{Arn, Cause, Logs, Time};

/// The most causes that one deployment keeps.
const MAX_CAUSES: usize = 4;

/// Phrases of the service events that tell of trouble. A task that ECS could not place leaves nothing else.
const TROUBLE: [&str; 4] = ["unable to", "is unhealthy", "failed to launch", "failed to register"];

/// Stopped tasks that failed in the same way.
pub struct Alike<'a> {
    pub cause: Cause,
    /// The one that stopped first. The cause has its time and names its logs, so both are the same at every look.
    pub first: &'a Task,
}

/// Whether the scheduler stopped the task only to replace it. Its stop code is also that of a task which failed a
/// health check, so the reason must tell them apart.
fn was_drained(task: &Task) -> bool {
    task.reason.as_deref().is_some_and(|reason| reason.starts_with("Scaling activity initiated by"))
}

/// The containers that tell why a task stopped, the most telling first.
fn failed_containers(task: &Task) -> Vec<&Container> {
    let has_failed = |each: &&Container| each.reason.is_some() || each.exit_code.is_some_and(|code| code != 0);
    let mut failed: Vec<&Container> = task.containers.iter().filter(has_failed).collect();
    // An essential container ends its task even with exit code 0.
    if failed.is_empty() && task.stop_code.as_deref() == Some("EssentialContainerExited") {
        failed.extend(task.containers.iter().filter(|each| each.exit_code.is_some()));
    }
    // When one container has failed, ECS ends the others with SIGTERM or SIGKILL, which give these codes.
    failed.sort_by_key(|each| (each.reason.is_none() && matches!(each.exit_code, Some(137 | 143)), &each.name));
    failed
}

fn describe_container(Container { name, exit_code, reason }: &Container) -> String {
    let exit = exit_code.map_or("did not run".into(), |code| format!("exited with code {code}"));
    format!("container {name} {exit}{}", reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default())
}

/// The name of the error that a reason begins with, as in `CannotPullContainerError: ...`.
fn error_name(reason: &str) -> Option<&str> {
    Some(reason.split_once(':')?.0).filter(|name| name.ends_with("Error") && !name.contains(' '))
}

fn cause_of(place: &str, task: &Task) -> Cause {
    let containers = failed_containers(task);
    let reason = task.reason.as_deref().unwrap_or("a task stopped, and ECS gave no reason");
    let mut reasons = [reason].into_iter().chain(containers.iter().filter_map(|each| each.reason.as_deref()));
    let code = reasons.find_map(error_name).or(task.stop_code.as_deref());
    // The containers come first, because a summary has room for only the beginning, and the reason is often bland.
    let parts: Vec<String> = containers.into_iter().map(describe_container).chain([reason.into()]).collect();
    let mut cause = Cause::new(place, code, &parts.join("; ").replace(last_part(&task.arn), "TASK"));
    if reason.contains("health check") {
        cause.remedy =
            Some("Compare the health check's port, path and grace period with what the container serves".into());
    }
    Cause { at: task.stopped, ..cause }
}

/// Merges the tasks that failed alike. The commonest failure comes first.
pub(crate) fn of_tasks<'a>(place: &str, tasks: impl IntoIterator<Item = &'a Task>) -> Vec<Alike<'a>> {
    let mut failed: Vec<&Task> = tasks.into_iter().filter(|task| !was_drained(task)).collect();
    failed.sort_by_key(|task| task.stopped.unwrap_or(Time::MAX));
    let mut groups: Vec<Alike<'_>> = Vec::new();
    for task in failed {
        let cause = cause_of(place, task);
        match groups.iter_mut().find(|group| group.cause.is_like(&cause)) {
            Some(group) => group.cause.times = Some(group.cause.times.unwrap_or(1) + 1),
            None => groups.push(Alike { cause, first: task }),
        }
    }
    groups.sort_by_key(|group| Reverse(group.cause.times));
    groups.truncate(MAX_CAUSES);
    groups
}

/// Whether any container of the task ran, and so can have logged something.
pub(crate) fn has_logs(task: &Task) -> bool {
    task.containers.iter().any(|container| container.exit_code.is_some())
}

/// Where the task's failed container logged. If none failed by itself, that is its first container with logs.
pub(crate) fn logs_of(task: &Task, options: &[LogOptions]) -> Option<Logs> {
    let options = match failed_containers(task).first() {
        Some(failed) => options.iter().find(|options| options.container == failed.name)?,
        None => options.first()?,
    };
    let stream = options.stream_prefix.as_ref();
    let stream = stream.map(|prefix| format!("{prefix}/{}/{}", options.container, last_part(&task.arn)));
    let region = options.region.as_deref().or(Arn::parse(&task.arn).map(|arn| arn.region));
    Some(Logs::new(region, options.group.clone(), stream))
}

/// The service's events that tell of trouble between two times, each once, the oldest first.
pub(crate) fn of_events(place: &str, service: &Service, from: Time, to: Time) -> Vec<Cause> {
    let tells = |(at, message): &&(Time, String)| {
        (from..=to).contains(at) && TROUBLE.iter().any(|phrase| message.contains(phrase))
    };
    let mut events: Vec<_> = service.events.iter().filter(tells).collect();
    events.sort();
    let causes = events.into_iter().map(|(at, message)| Cause { at: Some(*at), ..Cause::new(place, None, message) });
    with_earlier(Vec::new(), &causes.collect::<Vec<_>>())
}

/// Adds the earlier causes that `fresh` lacks, because ECS forgets a stopped task after an hour.
pub(crate) fn with_earlier(mut fresh: Vec<Cause>, earlier: &[Cause]) -> Vec<Cause> {
    for old in earlier {
        match fresh.iter_mut().find(|new| new.is_like(old)) {
            Some(new) => {
                (new.at, new.times) = (new.at.into_iter().chain(old.at).min(), new.times.max(old.times));
                new.logs = new.logs.take().or(old.logs.clone());
            }
            None => fresh.push(old.clone()),
        }
    }
    fresh.truncate(MAX_CAUSES);
    fresh
}
