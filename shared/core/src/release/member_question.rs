//! The question that a release asks about one of its members.

use std::time::Duration;

use super::listing::Role;
use super::member::{Member, Purpose, Waiters};
use super::tracker::{Stage, deadline, definition};
use crate::kinds::Select;
use crate::model::{Time, pace};
use crate::waiter::{Ask, Baseline, Deciding, Pick, Waiter, command};

/// How long a waiter follows a member for progress. A change set that nobody executes would keep it open for days.
const LONGEST_PROGRESS: Duration = Duration::from_secs(3600);

/// The release's settings for one member, with those that the member has of its own.
pub(super) fn settings(member: &Member, whole: &Ask) -> Ask {
    let named = definition(whole).patterns.iter().find(|pattern| pattern.resource == member.resource);
    let has_accounts = member.resource.kind.rules().has_accounts();
    let ask = Ask {
        identity: named.and_then(|pattern| pattern.identity.clone()),
        // Any other member was found by a listing.
        has_existed: named.is_none_or(|pattern| pattern.has_existed),
        for_delete: whole.for_delete,
        // Whether anything had to change is decided for the release as a whole.
        allow_unchanged: (whole.allow_unchanged || !whole.for_delete)
            && definition(whole).role(&member.resource) == Role::Target,
        until: whole.until,
        grace: whole.grace,
        deadline: deadline(whole),
        fail_fast: whole.fail_fast,
        tolerance: Some(whole.tolerance.clone()).filter(|_| has_accounts).unwrap_or_default(),
        quiet_for: whole.quiet_for,
        stack_sets: whole.stack_sets,
        labels: whole.labels.clone(),
        reads_own_outputs: true,
        ..Ask::new(member.resource.clone())
    };
    match named.and_then(|pattern| pattern.planned.as_ref()) {
        Some(planned) => planned.apply_to(ask),
        None => ask,
    }
}

pub(super) fn member_ask(member: &Member, purpose: Purpose, stage: &Stage, release: &Waiter, waiters: &Waiters) -> Ask {
    let (whole, ask) = (&release.ask, settings(member, &release.ask));
    let next = |start: Time| Ask {
        pick: Pick::Since(member.next_start(start)),
        deciding: Deciding::First,
        allow_unchanged: false,
        // The listing that a waiter follows may be fresher than that waiter's first reads.
        grace: if purpose == Purpose::Confirm { Duration::ZERO } else { pace::FRESH_READ },
        ..ask.clone()
    };
    match (stage, purpose) {
        (Stage::BeforeCommand, _) => command::before(&ask),
        (Stage::Since(start), _) => {
            let next = Ask { allow_unchanged: ask.allow_unchanged && member.ended().is_none(), ..next(*start) };
            match whole.deciding {
                // A stack set's operations are judged together, so each waiter takes all of them.
                _ if ask.rules().select == Select::Grouped => Ask {
                    pick: Pick::Since(*start),
                    deciding: Deciding::FirstFailure,
                    asked: Some(release.began()),
                    ..next
                },
                Deciding::Last if member.ended().is_none() => {
                    Ask { deciding: Deciding::Last, asked: Some(release.began()), ..next }
                }
                _ => next,
            }
        }
        (Stage::DuringCommand { started }, _) => {
            Ask { deadline: Some(member.asked + LONGEST_PROGRESS), fail_fast: false, ..next(*started) }
        }
        (Stage::AfterCommand { exit, .. }, Purpose::Confirm) => next(exit.at),
        (Stage::AfterCommand { started, exit }, _) => {
            let baseline = member.baseline(&release.id, waiters).and_then(|answer| Baseline::of(&answer.report));
            let grace = (exit.at + whole.grace).since(member.asked);
            command::after_baseline(Ask { grace, ..ask }, baseline, *started, exit)
        }
        (Stage::Latest, _) => Ask { asked: Some(release.began()), ..ask },
    }
}
