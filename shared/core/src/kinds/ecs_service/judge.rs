//! Judges the deployments of an ECS service.
//!
//! A service that has rolled back is healthy and stable, so its health says nothing about a deployment. Each is judged
//! by its own record, and by its entry only while it has no record. `answers.rs` explains both terms.
//!
//! - A completed rollback is a failure, also if a person asked for it.
//! - During a rollback, the entry of the earlier deployment runs again. That is no operation.
//! - A success is no pass while the service runs fewer tasks than it wants. After 15 minutes of that, the wait exits 6.
//! - If the records cannot be listed there is no verdict, except on moto, which lacks that call.
//! - Deleting a service deletes its records. A deployment that had not ended is then `cancelled`.
//! - ECS gives a delete no time, so it begins when a look first sees the service `DRAINING`.

use super::answers::{Entry, Record, Service, TaskCounts, TaskSet};
use super::statuses::{ROLLOUT_STATE, SERVICE_DEPLOYMENT};
use crate::kinds::Stopwatch;
use crate::model::{Arn, Cause, CliCommand, Operation, State, Time, Verb, Warning, pace};
use crate::text;

/// How the key of a delete begins. The service's creation time follows. The key of a deployment is its entry's id.
const DELETE: &str = "delete@";

/// Fills in what does not depend on the status.
fn identify(operation: &mut Operation, service: &Service, verb: Verb) {
    operation.verb = verb;
    if verb != Verb::Delete {
        operation.names.push(operation.key.clone());
        operation.details.operation_id = Some(operation.key.clone());
    }
    operation.details.identifier = Some(service.arn.clone());
    operation.expires = (!operation.state.is_final()).then(|| operation.began + pace::ECS_EXPIRY);
    operation.summary = operation.headline();
}

/// The operations of a service that is not being deleted, oldest first. A record that is `STOPPED` must have come
/// from `DescribeServiceDeployments` if its operation is to be reported.
pub fn operations(service: &Service, records: &[Record], stopwatch: &mut Stopwatch, now: Time) -> Vec<Operation> {
    let entries: Vec<&Entry> =
        service.entries.iter().filter(|entry| is_own_operation(entry, service, records)).collect();
    let starts: Vec<Time> = records.iter().map(|each| each.created).chain(entries.iter().map(|e| e.created)).collect();
    let mut judged: Vec<_> =
        records.iter().map(|record| (of_record(service, record, &starts, stopwatch, now), Some(record))).collect();
    judged.extend(entries.iter().map(|entry| (of_entry(service, entry, stopwatch, now), None)));
    let mut operations = Vec::new();
    for (mut operation, record) in judged {
        let is_first = starts.iter().all(|start| *start >= operation.began);
        // The first entry is made with the service, and disappears after the next deployment. Its record can come later.
        let delay = if record.is_some() { pace::ECS_TIME_ERROR } else { pace::EVENT_TIME_ERROR };
        let is_create = is_first && operation.began <= service.created + delay;
        identify(&mut operation, service, if is_create { Verb::Create } else { Verb::Update });
        describe_progress(&mut operation, service, record);
        let resumes_by = record.iter().flat_map(|record| &record.paused_hooks).filter_map(|(_, at)| *at).max();
        operation.expires = operation.expires.map(|usual| usual.max(resumes_by.unwrap_or_default() + pace::ECS_EXPIRY));
        operations.push(operation);
    }
    operations.sort_by_key(|operation| operation.began);
    operations
}

/// Whether an entry shows an operation that no record shows, and that is not the rollback of another.
fn is_own_operation(entry: &Entry, service: &Service, records: &[Record]) -> bool {
    let is_rollback_of = |record: &Record| {
        record.status.starts_with("ROLLBACK_") && record.finished.is_none_or(|finished| entry.created < finished)
    };
    let is_restored = entry.is_primary && service.entries.iter().any(|other| other.created > entry.created);
    !is_restored && !records.iter().any(|record| record.entry_id() == entry.id || is_rollback_of(record))
}

fn of_record(service: &Service, record: &Record, starts: &[Time], stopwatch: &mut Stopwatch, now: Time) -> Operation {
    let mut operation = Operation::with_status(record.entry_id(), record.created, &SERVICE_DEPLOYMENT, &record.status);
    operation.names.push(record.arn.clone());
    operation.end = record.finished.filter(|_| operation.state.is_final()).into();
    match operation.state {
        State::InProgress if record.status == "IN_PROGRESS" && !record.paused_hooks.is_empty() => {
            operation.state = State::ActionRequired;
        }
        State::Cancelled => judge_stopped(&mut operation, record, starts, stopwatch, now),
        _ => {}
    }
    if matches!(operation.state, State::Failed | State::RollingBack | State::Cancelled) {
        let cause = |reason: &str| Cause { at: operation.ended(), ..Cause::new(&service.name, None, reason) };
        // The first deployment has nothing to roll back to, and its status then says only that.
        let mut reasons: Vec<&str> = record.rollback_reason.iter().chain(&record.reason).map(String::as_str).collect();
        reasons.dedup();
        let reasons = if reasons.is_empty() { vec!["ECS gave no reason"] } else { reasons };
        operation.details.causes =
            alarm_cause(&service.name, record).into_iter().chain(reasons.into_iter().map(cause)).collect();
    }
    operation
}

/// Names the alarms that ended a deployment. Its status reason does not.
pub(crate) fn alarm_cause(place: &str, record: &Record) -> Option<Cause> {
    let message = format!("the deployment set off the alarm {}", record.alarms.join(" and the alarm "));
    let remedy = Some("Look at the alarm's metric during the deployment".into());
    (!record.alarms.is_empty()).then(|| Cause { remedy, ..Cause::new(place, None, &message) })
}

/// `STOPPED` has three meanings. `starts` are the times at which the service's operations began.
fn judge_stopped(operation: &mut Operation, record: &Record, starts: &[Time], stopwatch: &mut Stopwatch, now: Time) {
    let ended = record.finished.unwrap_or(now);
    match record.triggered {
        Some(true) => operation.state = State::Failed,
        Some(false) if starts.iter().any(|start| record.created < *start && *start <= ended) => {
            operation.state = State::Superseded;
        }
        // The deployment that replaced this one may not be listed yet.
        _ => hold_while_list_may_lag(operation, stopwatch, now),
    }
}

/// Keeps an ending back until a list of records must show everything that happened by then.
fn hold_while_list_may_lag(operation: &mut Operation, stopwatch: &mut Stopwatch, now: Time) {
    // A service that is being deleted loses its records before its entries. The status is part of the stopwatch's key, so
    // that the hold starts again when an entry takes the place of its record.
    let held = stopwatch.held(format!("{} ended {:?}", operation.key, operation.raw_status), now);
    if operation.ended().map_or(held, |ended| now.since(ended).max(held)) < pace::FRESH_READ {
        operation.hold("the deployment seems to have ended; waiting for ECS's list of deployments to catch up");
    }
}

fn of_entry(service: &Service, entry: &Entry, stopwatch: &mut Stopwatch, now: Time) -> Operation {
    // Behind a Classic Load Balancer an entry has no state. One that outlasts its record, alone, has long completed.
    let is_steady = service.entries.len() == 1 && entry.is_primary && now.since(entry.created) > pace::ECS_RECORDS_KEPT;
    let state = entry.rollout_state.as_deref().unwrap_or(if is_steady { "COMPLETED" } else { "no rolloutState" });
    let mut operation = Operation::with_status(entry.id.clone(), entry.created, &ROLLOUT_STATE, state);
    operation.raw_status.clone_from(&entry.rollout_state);
    operation.end = entry.updated.filter(|_| operation.state.is_final()).into();
    // The record may be about to appear, and it says more than the entry.
    if operation.state.is_final() {
        hold_while_list_may_lag(&mut operation, stopwatch, now);
    }
    if operation.state == State::Failed {
        let cause = Cause::new(&service.name, None, entry.reason.as_deref().unwrap_or("ECS gave no reason"));
        operation.details.causes.push(Cause { at: operation.ended(), ..cause });
    }
    operation
}

fn describe_progress(operation: &mut Operation, service: &Service, record: Option<&Record>) {
    let entry = service.entries.iter().find(|entry| operation.names.contains(&entry.id));
    match (operation.state, record) {
        (State::ActionRequired, Some(Record { arn, paused_hooks, .. })) => {
            let hooks: Vec<&str> = paused_hooks.iter().map(|(id, _)| id.as_str()).collect();
            operation.summary =
                format!("the deployment is paused by the lifecycle hook {}", hooks.join(" and the hook "));
            let region = Arn::parse(arn).map_or("", |arn| arn.region);
            // The hooks of one stage run together, and each must be continued.
            for hook in hooks {
                let call = ["ecs", "continue-service-deployment", "--service-deployment-arn", arn];
                let words = call.into_iter().chain(["--hook-id", hook, "--region", region]);
                operation.details.commands.extend(CliCommand::aws("Continue the deployment", words));
            }
        }
        (State::InProgress, _) => {
            let tasks = entry.map(|e| format!(": {} of {} running", e.running, text::count(e.desired, "new task")));
            let stage = record.and_then(|record| record.stage.as_ref()).map(|stage| format!(", in the stage {stage}"));
            operation.summary.extend(tasks.into_iter().chain(stage));
        }
        _ => {}
    }
}

/// The create of a service that CodeDeploy deploys. It has ended once its first task set is steady.
pub(crate) fn create_for_codedeploy(service: &Service, first: &TaskSet, has_deployments: bool) -> Operation {
    let state = match first.steady_since {
        Some(_) => State::Succeeded,
        None if has_deployments => State::Superseded,
        None => State::InProgress,
    };
    let mut operation = Operation {
        key: first.id.clone(),
        state,
        began: first.created,
        end: first.steady_since.into(),
        ..Operation::default()
    };
    identify(&mut operation, service, Verb::Create);
    Operation { ends_elsewhere: true, ..operation }
}

/// Says what a success is worth, by the tasks that run now. Changing `desiredCount` begins no deployment, and tasks can
/// go on dying after one has ended.
pub(crate) fn add_tasks(success: &mut Operation, TaskCounts { desired, running }: TaskCounts) {
    if desired == 0 {
        success.summary += "; the service wants no tasks, so none runs";
    } else if running < desired {
        success.summary += &format!(" ({running} of {} running)", text::count(desired, "task"));
        success.details.warn(Warning::TasksNotRunning);
    }
}

/// The delete of a service that is `DRAINING`.
pub fn delete(service: &Service, first_seen: Time) -> Operation {
    let mut operation = Operation {
        key: format!("{DELETE}{}", service.created.millis()),
        state: State::InProgress,
        raw_status: Some(service.status.clone()),
        began: first_seen,
        ..Operation::default()
    };
    identify(&mut operation, service, Verb::Delete);
    operation
}

/// How an operation ended that an earlier look saw running, and that `shown` lacks. Returns `None` while this read may
/// be stale.
pub(crate) fn vanished(
    service: &Service,
    shown: &[Operation],
    (key, began): (&str, Time),
    stopwatch: &mut Stopwatch,
    now: Time,
) -> Option<(State, &'static str)> {
    if let Some(created) = key.strip_prefix(DELETE) {
        // ECS lets a name be used again only once the earlier service is gone.
        return (created.parse::<i64>().ok()? < service.created.millis())
            .then_some((State::Succeeded, "delete succeeded"));
    }
    let is_replaced = service.created > began + pace::EVENT_TIME_ERROR;
    let is_certain = is_replaced || (service.is_draining() && service.entries.iter().any(|entry| entry.id == key));
    let ending = if is_replaced || service.is_draining() {
        (State::Cancelled, "the service was deleted before the deployment was seen to end")
    } else if shown.iter().any(|other| other.began > began) {
        (State::Superseded, "a later deployment replaced it")
    } else {
        (State::Failed, "the service has gone back to an earlier deployment")
    };
    // A stale read can show the time before the deployment began, or even an earlier service of the same name.
    (is_certain || stopwatch.held(format!("{key} vanished"), now) >= pace::VANISHED).then_some(ending)
}

/// The verdict of `--allow-unchanged` after a rollback: the service runs its last good version.
pub(crate) fn standing_after_rollback(latest: &Operation) -> Option<Operation> {
    let mut standing = (latest.raw_status.as_deref() == Some("ROLLBACK_SUCCESSFUL")).then(|| latest.unchanged())?;
    standing.details.warn(Warning::LatestWasUndone("deployment failed and was rolled back".into()));
    Some(standing)
}
