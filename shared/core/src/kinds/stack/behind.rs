//! Reads behind a stack: asks the service of a resource that hangs or has failed what is wrong with it.
//!
//! A stack says only `CREATE_IN_PROGRESS` while a container keeps exiting, and its rollback then deletes the service.
//! So the findings are read while the resource runs, once more when it fails, and are kept in the operation's notes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::attempts::{Outcome, attempts};
use super::custom;
use super::nested::NestedLogs;
use super::notes::{Notes, Source, Watched};
use crate::kinds::{Explanation, OwnedResource};
use crate::model::{Kind, ReadError, Time, pace};

/// Routine reads behind a stack make one call in this time on average, which is a tenth of the call budget.
const CALL_GAP: Duration = Duration::from_secs(1);
/// One look may use the calls of this much time in advance.
const BURST: Duration = Duration::from_secs(30);
/// The most resources and nested stacks that one look reads behind.
const MAX_AT_ONCE: usize = 25;

/// What one look needs to know to choose its reads.
#[derive(Clone, Copy)]
pub struct Occasion {
    /// Whether this look gives a report, so that it must be complete and fresh.
    pub is_urgent: bool,
    /// Whether any resource has failed. Those that CloudFormation then interrupts are no causes.
    pub has_failure: bool,
}

/// Reads behind the resources that are due, those that have waited longest first.
pub async fn read(nested: &mut NestedLogs<'_>, notes: &mut Notes, occasion: Occasion) {
    let reader = nested.reader;
    // After one failed read of a kind, the look makes no more of them, so that an outage does not delay the verdict.
    let mut errors: BTreeMap<Kind, ReadError> = BTreeMap::new();
    let mut done: BTreeSet<(String, Time)> = BTreeSet::new();
    let deadline = reader.clock.now() + pace::DETAIL;
    while done.len() < MAX_AT_ONCE && reader.clock.now() < deadline {
        let has_calls_left = notes.booked_until < reader.now + BURST;
        let is_next = |each: &&mut Watched| {
            let is_last_chance = each.findings.needs_last_read(each.has_ended());
            is_due(each, occasion, reader.now)
                && (has_calls_left || occasion.is_urgent || is_last_chance)
                && !done.contains(&(each.path.clone(), each.attempt.began))
        };
        let next =
            notes.watched.iter_mut().filter(is_next).min_by_key(|each| (!each.has_ended(), each.findings.read_at));
        let Some(watched) = next else { break };
        done.insert((watched.path.clone(), watched.attempt.began));
        let calls_before = reader.calls();
        let (began, ended) = (watched.attempt.began, watched.attempt.outcome.ended());
        match watched.source() {
            None => {}
            Some(Source::CustomResource) => {
                let is_late = occasion.is_urgent || ended.unwrap_or(reader.now).since(began) >= pace::CUSTOM_RESOURCE;
                // The cause of one that has failed names its handler already.
                let is_silent = is_late && !matches!(watched.attempt.outcome, Outcome::Failed(_));
                let causes = is_silent.then(|| custom::unanswered(&watched.path, watched.attempt.property.as_deref()));
                let found = Explanation { causes: causes.into_iter().collect(), ..Explanation::default() };
                watched.findings.update(Ok(found), "", ended.is_some(), reader.now);
            }
            Some(Source::NestedStack(id)) => {
                let events = nested.events(&id, ended.unwrap_or(Time::MAX)).await;
                let warnings = events.clone().err().into_iter().collect();
                watched.findings.update(
                    Ok(Explanation { warnings, ..Explanation::default() }),
                    "",
                    ended.is_some(),
                    reader.now,
                );
                let path = watched.path.clone();
                notes.update(&id, Some(&path), attempts(&events.unwrap_or_default(), ended));
            }
            Some(Source::Resource(kind, id)) => {
                let earlier = &watched.findings.found.causes;
                let owned = OwnedResource { place: &watched.path, physical_id: &id, began, ended, earlier };
                let read = match errors.get(&kind) {
                    Some(error) => Err(error.clone()),
                    None => reader.detail(kind, kind.watch().explain(reader, owned)).await,
                };
                errors.extend(read.clone().err().map(|error| (kind, error)));
                let subject = format!("the stack's {}", watched.attempt.resource_type.as_deref().unwrap_or_default());
                watched.findings.update(read, &subject, ended.is_some(), reader.now);
            }
        }
        notes.booked_until = notes.booked_until.max(reader.now) + CALL_GAP * (reader.calls() - calls_before);
    }
}

fn is_due(watched: &Watched, Occasion { is_urgent, has_failure }: Occasion, now: Time) -> bool {
    let can_be_cause = match watched.attempt.outcome {
        Outcome::Running | Outcome::Failed(_) => true,
        Outcome::Interrupted(_) => !has_failure,
        Outcome::Completed(_) => false,
    };
    can_be_cause && watched.findings.is_due(watched.has_ended(), is_urgent, now)
}
