//! Completes a stack operation's report with everything that takes further calls. None of them can change its state.

use super::attempts::{Outcome, attempts};
use super::behind::{self, Occasion};
use super::causes::{self, Failure};
use super::log::StackEvent;
use super::nested::NestedLogs;
use super::notes::{Notes, Watched};
use super::{read_causes, read_leftovers};
use crate::kinds::Scope;
use crate::model::{Cause, Kind, Operation, State, Time};

/// The most findings in a report.
const MAX_FINDINGS: usize = 20;

/// Adds the causes, the findings and the warnings to `operation`, which `events` belong to. Returns every failure.
pub(crate) async fn diagnose(
    nested: &mut NestedLogs<'_>,
    scope: &Scope,
    name: &str,
    events: &[StackEvent],
    notes: &mut Notes,
    operation: &mut Operation,
) -> Vec<Failure> {
    let ended = operation.ended();
    let Operation { state, details, .. } = operation;
    let (stack, reader) = (details.identifier.clone().unwrap_or_default(), nested.reader);
    let mut failures = causes::every_failure(events, name);
    let is_urgent = scope.reports_at(reader.now);
    notes.update(&stack, None, attempts(events, ended));
    behind::read(nested, notes, Occasion { is_urgent, has_failure: !failures.is_empty() }).await;
    details.warn_of(notes.watched.iter().flat_map(|each| &each.findings.found.warnings));

    let has_failed = matches!(state, State::Failed | State::RollingBack);
    if has_failed {
        // The reads that lose nothing by waiting are made only for a report that somebody is about to get.
        let is_deep = state.is_final() || scope.fail_fast || is_urgent;
        if is_deep {
            failures = read_causes::follow(nested, failures, details).await;
            read_causes::add_hook_results(reader, &mut failures, details).await;
        }
        let mut ordered = Vec::new();
        if failures.is_empty() || causes::failed_before_its_resources(events) {
            if let Some(id) = details.operation_id.as_ref().filter(|_| is_deep) {
                // Many IAM policies and emulators predate this API, so a failure of the call gives no warning.
                let refused = reader.call(|| reader.apis.stack().validation_failures(&stack, id));
                let refused = reader.detail(Kind::Stack, refused).await;
                ordered.extend(refused.unwrap_or_default().into_iter().map(Failure::of_stack));
            }
            ordered.push(Failure::of_stack(causes::own_reason(events, name)));
            ordered.extend(causes::interrupted(events));
        }
        ordered.extend(causes::distinct(failures.clone()));
        let ordered = with_findings(ordered, notes);
        details.causes = read_causes::with_construct_paths(reader, &stack, ordered, notes, details).await;
    }
    if *state != State::Succeeded {
        // A resource's failure becomes a cause only when the stack has failed, which waits for the other resources.
        let is_open =
            |each: &&Watched| !each.has_ended() || (!has_failed && matches!(each.attempt.outcome, Outcome::Failed(_)));
        let findings = notes.watched.iter().filter(is_open).flat_map(as_failures).take(MAX_FINDINGS).collect();
        details.findings = read_causes::with_construct_paths(reader, &stack, findings, notes, details).await;
    }
    if let Some(ended) = ended.filter(|_| state.is_final()) {
        if notes.leftovers.as_ref().is_none_or(|(read_for, _)| *read_for != ended) {
            let (calls, found) = (reader.calls(), read_leftovers::in_nested_stacks(nested, events, ended).await);
            notes.leftovers = (reader.calls() > calls || !found.is_empty()).then_some((ended, found));
        }
        details.warn_of(notes.leftovers.iter().flat_map(|(_, warnings)| warnings));
    }
    failures
}

fn as_failures(watched: &Watched) -> impl Iterator<Item = Failure> {
    let (stack, resource) = (Some(watched.stack.clone()), Some(watched.attempt.resource.clone()));
    watched.causes().map(move |cause| Failure {
        stack: stack.clone(),
        resource: resource.clone(),
        ..Failure::of_stack(cause)
    })
}

/// Puts what was read behind each failed resource before that resource's own reason, which says less.
fn with_findings(failures: Vec<Failure>, notes: &Notes) -> Vec<Failure> {
    let mut unused: Vec<&Watched> = notes.watched.iter().collect();
    let mut all = Vec::new();
    for failure in failures {
        let Cause { place, at, .. } = &failure.cause;
        let is_behind = |each: &mut &Watched| {
            failure.resource.is_some() && each.is_within(place) && each.attempt.began <= at.unwrap_or(Time::MAX)
        };
        all.extend(unused.extract_if(.., is_behind).flat_map(as_failures));
        all.push(failure);
    }
    all
}
