//! What a Terraform plan, and the state after its apply, add to a release's verdict.

use super::listing::Role;
use super::tracker::definition;
use super::verdict::Standing;
use crate::model::{Cause, Details, Exit, NotInEffect, Place, Report, Resource, State, Time, Verb, Warning};
use crate::waiter::{Ask, Expected, Planned, StateCheck, Unlocated, WhyUnlocated};

fn state_check(ask: &Ask) -> Option<&StateCheck> {
    definition(ask).state_check()
}

/// Gives a member its address. A delete is no success of a member that the plan keeps.
pub(super) fn as_planned(mut member: Standing, planned: Option<&Planned>, now: Time) -> Standing {
    let Some(Planned { address, expected, remedy, .. }) = planned else { return member };
    let (report, has_passed) = (&mut member.report, member.exit.is_some_and(Exit::is_pass));
    report.details.address = Some(address.clone());
    // A stack set's delete operation removes only instances. Once the set itself is gone, AWS gives no status.
    let is_gone = report.operation == Verb::Delete
        && (report.kind.rules().delete.removes_target() || report.raw_status.is_none());
    if has_passed && is_gone && *expected != Expected::Delete {
        report.summary = "it was deleted, although the plan does not delete it".into();
        report.move_to(State::NotFound, now);
        member.exit = Some(Exit::NotFound);
    } else if has_passed && member.is_own && !is_gone {
        report.details.commands.extend(remedy.clone());
    }
    member
}

/// The members that no waiter can be registered for.
pub(super) fn unlocated(ask: &Ask, now: Time) -> impl Iterator<Item = Standing> {
    let standing = move |Unlocated { address, kind, name, why }: &Unlocated| {
        let place = Place { account: String::new(), region: String::new() };
        let resource = Resource { place, kind: *kind, name: name.clone().unwrap_or_default() };
        let (state, exit) = match why {
            WhyUnlocated::NotCreated => (State::NotFound, Exit::NotFound),
            _ => (State::Pending, Exit::CannotObserve),
        };
        let mut report = Report::without_operation(&resource, state, &why.to_string(), now);
        report.details.address = Some(address.clone());
        report.error = (exit == Exit::CannotObserve).then(|| why.to_string());
        Standing { exit: Some(exit), report, is_final: true, is_own: false, role: Role::Target }
    };
    state_check(ask).into_iter().flat_map(|check| &check.unlocated).map(standing)
}

/// The warning that forbids a pass, if the state could not be read. The state can show further members.
pub(super) fn unread_state(ask: &Ask) -> Option<Warning> {
    state_check(ask)?.error.as_ref().map(|why| Warning::not_judged("the apply", why))
}

/// The changes that did not take effect, and that say what is running.
pub(super) fn deciding_changes(ask: &Ask) -> impl Iterator<Item = &NotInEffect> {
    state_check(ask).into_iter().flat_map(|check| &check.not_in_effect).filter(|change| change.decides)
}

/// Lists the changes that did not take effect, and returns a cause for each that fails the release.
pub(super) fn list_changes(ask: &Ask, details: &mut Details) -> Vec<Cause> {
    if let Some(StateCheck { not_in_effect, omitted, .. }) = state_check(ask) {
        details.not_in_effect.clone_from(not_in_effect);
        details.omit("not_in_effect", *omitted);
    }
    let cause = |NotInEffect { address, attribute, .. }: &NotInEffect| {
        Cause::new(address, None, &format!("the plan changes {attribute}, but it has its old value after the apply"))
            .or_remedy("Look in the resource's own events for a rollback or a refusal")
    };
    deciding_changes(ask).map(cause).collect()
}
