//! What an operation's events say about each resource: what was done to it, and when. That gives a report's `changes`
//! and a record's timeline.

use std::collections::BTreeMap;

use super::log::StackEvent;
use crate::model::{Action, ChangeRow, State, Time, Timeline};

/// A stage of a stack's operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Work,
    /// After an update has succeeded, the resources that it removed or replaced are deleted.
    Cleanup,
    Rollback,
}

impl Phase {
    /// The name of the timeline's part that holds the phase's steps. No logical id has a space, so none can be the same.
    fn part(self) -> Option<&'static str> {
        match self {
            Self::Work => None,
            Self::Cleanup => Some("the cleanup"),
            Self::Rollback => Some("the rollback"),
        }
    }
}

/// The events of one resource in one phase.
#[derive(Clone, Debug)]
pub struct Step {
    pub phase: Phase,
    /// The path of logical ids.
    pub path: String,
    pub state: State,
    began: Time,
    ended: Time,
    action: Action,
    resource_type: Option<String>,
    /// The resource's stack id, if it is a nested stack.
    pub nested: Option<String>,
}

/// The steps in the events of one operation. `parent` is the first step of the nested stack that the events are from.
pub fn of_events(events: &[StackEvent], parent: Option<&Step>) -> Vec<Step> {
    let mut steps: BTreeMap<(Phase, &str), Step> = BTreeMap::new();
    let (mut phase, mut status) = (parent.map_or(Phase::Work, |parent| parent.phase), "");
    for event in events {
        if event.is_own() {
            // Hooks and consistency checks repeat the stack's status, and begin no phase.
            if !steps.is_empty() && event.status != status {
                let is_cleanup = event.status == "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS";
                phase = phase.max(if is_cleanup { Phase::Cleanup } else { Phase::Rollback });
            }
            status = &event.status;
        }
        let Some(resource) = event.resource.as_deref().filter(|_| event.hook.is_none() || event.state().is_final())
        else {
            continue;
        };
        let earlier = steps.remove(&(phase, resource));
        let is_replaced =
            event.announces_replacement() || earlier.as_ref().is_some_and(|step| step.action == Action::Replaced);
        let action = match event.status.split('_').next() {
            _ if is_replaced => Action::Replaced,
            Some("CREATE" | "IMPORT") => Action::Added,
            Some("DELETE") => Action::Removed,
            _ => Action::Changed,
        };
        let step = Step {
            phase,
            path: parent.map_or(resource.into(), |parent| format!("{}/{resource}", parent.path)),
            state: event.state(),
            began: earlier.as_ref().map_or(event.at, |step| step.began),
            ended: event.at,
            action,
            resource_type: event.resource_type.clone(),
            nested: event.nested_stack().map(Into::into).or(earlier.and_then(|step| step.nested)),
        };
        steps.insert((phase, resource), step);
    }
    steps.into_values().collect()
}

/// What the steps change. A rollback only undoes that, and a nested stack is updated even if nothing in it changes.
pub fn changes(steps: &[Step]) -> Vec<ChangeRow> {
    let mut rows: BTreeMap<&str, ChangeRow> = BTreeMap::new();
    for step in steps {
        let action = match (step.phase, step.action) {
            (Phase::Work, Action::Changed) if step.nested.is_some() => continue,
            (Phase::Work, action) => action,
            // The cleanup deletes the old resource of one that was updated by replacement.
            (Phase::Cleanup, Action::Removed) if rows.contains_key(step.path.as_str()) => Action::Replaced,
            (Phase::Cleanup, Action::Removed) => Action::Removed,
            (Phase::Cleanup | Phase::Rollback, _) => continue,
        };
        rows.insert(&step.path, ChangeRow::new(action, &step.path, step.resource_type.as_deref()));
    }
    rows.into_values().collect()
}

pub fn add_parts(steps: &[Step], timeline: &mut Timeline) {
    for step in steps {
        let name = step.phase.part().map_or(step.path.clone(), |phase| format!("{phase}/{}", step.path));
        timeline.add(&name, step.state, Some(step.began), Some(step.ended));
    }
}

/// Adds a part for the cleanup and for the rollback, each as long as its steps.
pub fn add_phases(steps: &[Step], timeline: &mut Timeline) {
    for phase in [Phase::Cleanup, Phase::Rollback] {
        let own = || steps.iter().filter(move |step| step.phase == phase);
        let worst = own().map(|step| step.state).max_by_key(|state| (!state.is_final(), *state == State::Failed));
        if let Some((name, state)) = phase.part().zip(worst) {
            timeline.add(name, state, own().map(|step| step.began).min(), own().map(|step| step.ended).max());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPLACES: &str = "Requested update requires the creation of a new physical resource; hence creating one.";

    fn changed(log: &[(&str, &str, &str)]) -> Vec<String> {
        let event = |(resource, status, reason): &(&str, &str, &str)| StackEvent {
            resource: Some((*resource).into()).filter(|_| !resource.is_empty()),
            status: (*status).into(),
            reason: Some((*reason).into()),
            ..StackEvent::default()
        };
        let mut log = crate::kinds::stack::log::Log { events: log.iter().map(event).collect(), ..Default::default() };
        let rows = changes(&of_events(&log.events, None));
        log.compact(None, &Default::default());
        assert_eq!(changes(&of_events(&log.events, None)), rows, "the cached log gives other changes");
        rows.iter().map(|row| format!("{} {}", row.action, row.name)).collect()
    }

    #[test]
    fn the_cleanup_shows_what_was_removed_and_what_was_replaced() {
        let log = [
            ("", "UPDATE_IN_PROGRESS", ""),
            ("Alarm", "CREATE_COMPLETE", ""),
            ("", "UPDATE_IN_PROGRESS", "Eventual consistency check initiated"),
            ("Code", "UPDATE_COMPLETE", ""),
            ("Table", "UPDATE_COMPLETE", ""),
            ("", "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS", ""),
            ("Table", "DELETE_SKIPPED", ""),
            ("Queue", "DELETE_COMPLETE", ""),
            ("", "UPDATE_COMPLETE", ""),
        ];
        assert_eq!(changed(&log), ["added Alarm", "changed Code", "removed Queue", "replaced Table"]);
    }

    #[test]
    fn a_failed_update_has_what_it_set_out_to_change_and_not_what_its_rollback_did() {
        let log = [
            ("", "UPDATE_IN_PROGRESS", ""),
            ("Table", "UPDATE_IN_PROGRESS", REPLACES),
            ("Table", "UPDATE_COMPLETE", ""),
            ("Queue", "CREATE_FAILED", ""),
            ("", "UPDATE_ROLLBACK_IN_PROGRESS", ""),
            ("", "UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS", ""),
            ("Queue", "DELETE_COMPLETE", ""),
            ("", "UPDATE_ROLLBACK_COMPLETE", ""),
        ];
        assert_eq!(changed(&log), ["added Queue", "replaced Table"]);
    }
}
