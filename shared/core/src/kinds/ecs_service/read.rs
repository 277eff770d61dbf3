//! The read calls of one look at an ECS service.

use serde::{Deserialize, Serialize};

use super::answers::{Record, Service, Task};
use super::{Name, SERVICE_TYPE, changes, codedeploy, explain, judge};
use crate::kinds::codedeploy::Group;
use crate::kinds::{self, Findings, OwnedResource, Read, Reader, Scope, Seen, Standing};
use crate::model::{Fault, Kind, Nature, Operation, ReadError, Resource, State, Time, Verb, Warning, pace};

/// ECS's limit on one call.
pub(super) const RECORDS_AT_ONCE: usize = 20;
/// How many deployments' findings are kept.
const MAX_FINDINGS: usize = 3;

/// What the looks at a service remember.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memo {
    /// The findings by operation key, those that were read last first.
    findings: Vec<(String, Findings)>,
    /// The findings about a service that runs too few tasks after a success.
    dying: Findings,
    /// The creation time of the last service that was seen `DRAINING`, and when a look first saw that.
    draining: Option<(Time, Time)>,
    /// The service's deployment group in CodeDeploy, if it had to be searched for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) group: Option<Group>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changes: Vec<changes::Known>,
}

impl Memo {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn draining_since(&mut self, service: &Service, now: Time) -> Time {
        let known = self.draining.filter(|(created, _)| *created == service.created);
        self.draining.insert(known.unwrap_or((service.created, now.max(service.created)))).1
    }
}

/// What every step of one look at a service needs.
#[derive(Clone, Copy)]
pub(super) struct Look<'a> {
    pub reader: &'a Reader<'a>,
    pub name: Name<'a>,
    pub service: &'a Service,
    pub scope: &'a Scope,
}

pub async fn read(reader: &Reader<'_>, resource: &Resource, scope: &Scope, memo: &mut kinds::Memo) -> Read<Seen> {
    let Some(name) = Name::parse(&resource.name) else { return Ok(Seen::absent()) };
    let Some(service) = explain::describe(reader, name).await? else { return Ok(Seen::absent()) };
    let look = Look { reader, name, service: &service, scope };
    let (mut seen, latest) = match service.other_controller() {
        _ if service.is_draining() => {
            (Seen::of(vec![judge::delete(&service, memo.ecs_service.draining_since(&service, reader.now))]), None)
        }
        // Without a waiter or a parent, the kind `codedeploy` signals these deployments.
        Some("CODE_DEPLOY") if scope.awaited || !scope.followed.is_empty() || scope.link.is_some() => {
            codedeploy::read(look, &resource.place, memo).await?
        }
        Some(controller) if scope.awaited => return Err(not_deployed_by_ecs(&service, controller)),
        Some(_) => (Seen::default(), None),
        None => read_deployments(look, memo).await?,
    };
    let shows_latest = seen.operations.last().is_some_and(|last| Some(&last.key) == latest.as_ref());
    for (key, began) in scope.followed.iter().filter(|(key, _)| seen.operations.iter().all(|op| op.key != **key)) {
        let ending = judge::vanished(&service, &seen.operations, (key, *began), &mut memo.stopwatch, reader.now);
        seen.vanished.extend(ending.map(|ending| (key.clone(), ending)));
    }
    for operation in &mut seen.operations {
        add_findings(look, &mut memo.ecs_service, operation).await;
    }
    // A service that has never had a good version has none to return to.
    let has_good_version =
        !service.entries.iter().any(|each| each.is_primary && each.rollout_state.as_deref() == Some("FAILED"));
    if seen.standing == Standing::AsLatest && has_good_version {
        seen.standing = seen.operations.last().and_then(judge::standing_after_rollback).into();
    }
    let standing = if let Standing::Judged(standing) = &mut seen.standing { Some(&mut **standing) } else { None };
    let success = standing.or(seen.operations.last_mut()).filter(|latest| latest.state == State::Succeeded);
    if let Some((success, tasks)) = success.zip(service.primary_tasks()).filter(|_| shows_latest) {
        judge::add_tasks(success, tasks);
        if tasks.running < tasks.desired {
            add_dying_tasks(look, &mut memo.ecs_service, success).await;
        }
        // The verdict on an unchanged service says the same of its tasks.
        if tasks.desired == 0 && success.nature != Nature::Unchanged {
            let mut standing = success.unchanged();
            judge::add_tasks(&mut standing, tasks);
            seen.standing = Some(standing).into();
        }
    }
    Ok(seen)
}

/// The task counts of such a service say nothing about how its deployment ends, so there is no verdict.
fn not_deployed_by_ecs(service: &Service, controller: &str) -> ReadError {
    let latest = service.external_id().map(|id| format!(". Its latest deployment there is {id}"));
    let message = format!(
        "the service has the deployment controller {controller}, so ECS does not know how its deployments end{}",
        latest.unwrap_or_default()
    );
    ReadError::new(Fault::Refused, "judging the service", &message)
}

/// Also returns the key of the latest operation, which the look may not want.
async fn read_deployments(look: Look<'_>, memo: &mut kinds::Memo) -> Read<(Seen, Option<String>)> {
    let Look { reader, name, service, scope } = look;
    let mut seen = Seen::default();
    let mut records = match list_records(reader, name, oldest_needed(service, scope)).await {
        Err(error) if is_missing_in_emulator(&error, service) => {
            let error = ReadError { fault: Fault::Refused, ..error };
            (seen.standing, seen.history_error) = (Standing::Unknown(error.clone()), Some(error));
            Vec::new()
        }
        listed => listed?,
    };
    // A stale list can still show the records of an earlier service with the same name.
    records.retain(|record| record.created >= service.created - pace::EVENT_TIME_ERROR);
    let mut judge = |records: &[Record]| judge::operations(service, records, &mut memo.stopwatch, reader.now);
    let wanted = wanted_keys(&judge(&records), scope);
    let is_wanted = |record: &Record| wanted.contains(&record.entry_id());
    let undescribed = describe(reader, records.iter_mut().filter(|record| is_wanted(record))).await?;

    seen.operations = judge(&records);
    let has_unrecorded = seen.operations.len() > records.len();
    if service.current_record.as_ref().is_some_and(|arn| !has_unrecorded && records.iter().all(|r| r.arn != *arn)) {
        seen.lagging = Some("the service names a deployment that ListServiceDeployments does not show yet".into());
    }
    let latest = seen.operations.last().map(|latest| latest.key.clone());
    seen.operations.retain(|operation| wanted.contains(&operation.key));
    // A parent does not report its children's changes.
    if scope.link.is_none() {
        changes::add(reader, &records, &mut memo.ecs_service.changes, &mut seen.operations).await;
    }
    for Operation { details, .. } in &mut seen.operations {
        if let Some(error) = &undescribed {
            details.warn(Warning::left_out("the deployment's alarms and hooks", error.in_short()));
        }
        if let Some(error) = &seen.history_error {
            details.warn(Warning::EmulatorLacksDeployments(error.to_string()));
        }
    }
    Ok((seen, latest))
}

/// Whether `ListServiceDeployments` failed only because an emulator lacks it. moto answers it with a bare server error,
/// and gives a service no creation time, which ECS always does. No failure of the real ECS may be passed over, because
/// after a rollback only a record shows that the deployment failed.
pub(super) fn is_missing_in_emulator(error: &ReadError, service: &Service) -> bool {
    error.has_code("HTTP 500") && service.current_record.is_none() && service.created == Time::default()
}

/// The records that were created after `after`, and in any case the latest. A rollback can give the entry that it restores
/// a new time, so the latest record can be older than every entry.
async fn list_records(reader: &Reader<'_>, name: Name<'_>, after: Option<Time>) -> Read<Vec<Record>> {
    let api = reader.apis.ecs_service();
    match reader.all(|token| api.records(name, after, token)).await? {
        none if none.is_empty() && after.is_some() => reader.all(|token| api.records(name, None, token)).await,
        records => Ok(records),
    }
}

/// The creation time of the oldest record that the look needs beside the latest, or `None` if it can need any.
fn oldest_needed(service: &Service, scope: &Scope) -> Option<Time> {
    let oldest_entry = service.entries.iter().map(|entry| entry.created).min()?;
    // A deployment that ended just now may have begun days ago.
    let oldest = scope.reaches().map_or(oldest_entry, |reach| oldest_entry.min(reach - pace::EXPIRY));
    (scope.names.is_empty() && !scope.last_failure).then(|| oldest - pace::ECS_TIME_ERROR)
}

fn wanted_keys(operations: &[Operation], scope: &Scope) -> Vec<String> {
    // The listing does not say which stopped deployments failed, so all those after the last sure failure are read.
    let sure_failure = operations.iter().rposition(|operation| operation.state.is_failure()).unwrap_or(0);
    let is_wanted = |(position, operation): &(usize, &Operation)| {
        let may_be_last_failure = *position >= sure_failure && operation.state != State::Succeeded;
        scope.wants(operation, position + 1 == operations.len()) || (scope.last_failure && may_be_last_failure)
    };
    operations.iter().enumerate().filter(is_wanted).map(|(_, operation)| operation.key.clone()).collect()
}

/// Completes the listed records. Only the verdict on a stopped one rests on this read, so for the others its failure
/// is returned as a detail.
async fn describe<'a>(reader: &Reader<'_>, records: impl Iterator<Item = &'a mut Record>) -> Read<Option<ReadError>> {
    const ACTION: &str = "ecs:DescribeServiceDeployments";
    let api = reader.apis.ecs_service();
    let mut records: Vec<&mut Record> = records.filter(|record| record.status != "SUCCESSFUL").collect();
    let mut failure = None;
    for batch in records.chunks_mut(RECORDS_AT_ONCE) {
        let arns: Vec<String> = batch.iter().map(|record| record.arn.clone()).collect();
        let described = reader.call(|| api.describe_records(&arns)).await;
        for record in batch {
            // If the two reads differ in status, one of them is stale.
            let is_same = |other: &&Record| other.arn == record.arn && other.status == record.status;
            match described.as_ref().map(|all| all.iter().find(is_same)) {
                Ok(Some(full)) => **record = Record { revision: record.revision.clone(), ..full.clone() },
                Ok(None) if record.status == "STOPPED" => {
                    return Err(ReadError::new(
                        Fault::Transient,
                        ACTION,
                        "it does not yet show why the deployment stopped",
                    ));
                }
                Err(error) if record.status == "STOPPED" => return Err(error.clone()),
                Ok(None) => {}
                Err(error) => failure = Some(error.clone()),
            }
        }
    }
    Ok(failure)
}

/// Adds what the deployment's tasks show: as findings while it may succeed, and else as its first causes.
async fn add_findings(look: Look<'_>, memo: &mut Memo, operation: &mut Operation) {
    let Look { reader, name, service, scope } = look;
    let ended = operation.ended();
    let Operation { key, state, verb, began, details, .. } = operation;
    let known = memo.findings.iter().position(|(own, _)| own == key);
    let (_, mut findings) = known.map(|position| memo.findings.remove(position)).unwrap_or_default();
    // Tasks that failed on the way to a success are no causes.
    if *state == State::Succeeded || *verb == Verb::Delete {
        return;
    }
    let is_urgent = scope.reports_at(reader.now) || (scope.fail_fast && *state == State::RollingBack);
    if findings.is_due(state.is_final(), is_urgent, reader.now) {
        let earlier = &findings.found.causes;
        let owned = OwnedResource { place: &service.name, physical_id: &service.arn, began: *began, ended, earlier };
        let is_own = |task: &Task| match service.other_controller() {
            // CodeDeploy's tasks do not name their deployment, but a service has only one of those at a time.
            Some(_) => (*began..=ended.unwrap_or(Time::MAX)).contains(&task.created),
            None => task.started_by.is_some() && task.started_by == details.operation_id,
        };
        let read =
            reader.detail(Kind::EcsService, explain::of_tasks(reader, name, Some(service), owned, &is_own)).await;
        findings.update(read, "the service's tasks", state.is_final(), reader.now);
    }
    details.warn_of(&findings.found.warnings);
    for cause in &mut details.causes {
        *cause = cause.clone().of_resource(Some(SERVICE_TYPE), Some(&service.arn));
    }
    let has_failed = matches!(state, State::Failed | State::RollingBack);
    let list = if has_failed { &mut details.causes } else { &mut details.findings };
    list.splice(..0, findings.found.causes.iter().cloned());
    memo.findings.insert(0, (key.clone(), findings));
    memo.findings.truncate(MAX_FINDINGS);
}

/// Adds to a success the tasks that have stopped since, as findings.
async fn add_dying_tasks(look: Look<'_>, memo: &mut Memo, success: &mut Operation) {
    let Look { reader, name, service, scope } = look;
    if memo.dying.is_due(false, scope.reports_at(reader.now), reader.now) {
        let began = success.ended().unwrap_or(success.began);
        let owned = OwnedResource { place: &service.name, physical_id: &service.arn, began, ended: None, earlier: &[] };
        let is_later = |task: &Task| task.stopped.is_none_or(|stopped| stopped >= began);
        let read =
            reader.detail(Kind::EcsService, explain::of_tasks(reader, name, Some(service), owned, &is_later)).await;
        memo.dying.update(read, "the service's tasks", false, reader.now);
    }
    success.details.warn_of(&memo.dying.found.warnings);
    success.details.findings.clone_from(&memo.dying.found.causes);
}
