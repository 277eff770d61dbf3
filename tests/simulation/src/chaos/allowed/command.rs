//! The verdicts that are allowed for `run`, which asks about the operations of its command.

use std::time::Duration;

use deploywatch_core::{Exit, State, Time, Verb};

use super::{About, Allowed, COMMAND_SKEW, FRESH_READ, REPLACEMENT, START_SKEW, Wait};
use crate::world::Deploy;

impl<'a> Wait<'a> {
    /// `run` read the resource at `noted`, and started its command at `started`.
    pub(super) fn after_command(&self, noted: Time, started: Time) -> Vec<Allowed<'a>> {
        let (exited, for_delete) = (self.asked.at, self.ask().for_delete);
        // The read before the command can miss what began just before it.
        let maybe_own = self.begun_from(|deploy| {
            let reaches = deploy.ended() + COMMAND_SKEW + self.skew() >= started;
            reaches && (deploy.began + START_SKEW + self.skew() >= started || deploy.verb == Verb::Delete)
        });
        let first_own = maybe_own.iter().take_while(|deploy| deploy.began < started).count();
        let begun = maybe_own.iter().take_while(|deploy| deploy.began <= exited).count();
        let mut allowed = self.just_before(started - self.skew());
        if self.is_grouped() {
            allowed.extend((0..=first_own).flat_map(|skip| self.on_group(&maybe_own[skip..], begun - skip)));
        } else {
            allowed.extend(self.on_last_of_command(&maybe_own, first_own, begun));
            allowed.extend(maybe_own[..begun].iter().flat_map(|deploy| self.hidden_ending(deploy)));
            if !self.keeps_history {
                allowed.extend(self.without_history(&maybe_own, begun, noted, started));
            }
            let existed = self.history.iter().any(|deploy| deploy.began <= started);
            let deleted = self.history.iter().any(|d| d.removes() && d.ended() + self.blur() >= noted);
            allowed.extend(self.absence(exited - self.blur()).filter(|_| for_delete || (existed && deleted)));
        }
        allowed = allowed.into_iter().flat_map(|each| self.before_clean_up(each, &maybe_own, first_own)).collect();
        allowed = self.with_failed_children(allowed, &maybe_own, first_own);
        // A create that follows the delete after the command has exited must not hide the command's failure either.
        let deletes = maybe_own.iter().filter(|each| each.removes() && each.began <= exited + START_SKEW + self.skew());
        let last_deletes =
            deletes.filter(|each| self.replaced(each) + self.skew() >= exited).flat_map(|each| self.on(each));
        let failures = last_deletes.flat_map(|each| self.before_clean_up(each, &maybe_own, first_own));
        let confirmed = |failure: Allowed<'a>| Allowed { due: failure.due + REPLACEMENT + FRESH_READ, ..failure };
        allowed.extend(failures.filter(|each| each.exit != Exit::Success).map(confirmed));
        let settled = |allowed: Allowed<'a>| {
            let wait = if matches!(allowed.about, About::Absence) { self.ask().grace } else { Duration::ZERO };
            Allowed { due: allowed.due.max(exited + FRESH_READ + wait), ..allowed }
        };
        allowed.into_iter().map(settled).collect()
    }

    /// The verdicts on the command's last operation. `maybe_own[first_own..begun]` began while the command ran.
    fn on_last_of_command(&self, maybe_own: &[&'a Deploy], first_own: usize, begun: usize) -> Vec<Allowed<'a>> {
        let (exited, mut allowed) = (self.asked.at, Vec::new());
        // The command's last operation decides. If it made none, the first that began near it does.
        let deciding = if begun > first_own { begun - 1..=begun - 1 } else { 0..=first_own };
        allowed.extend(deciding.flat_map(|first| self.on_first_of(&maybe_own[first..])));
        // An operation that began about when the command exited may or may not be the command's. That doubt must
        // never turn a failure into a pass, except within the clock skew.
        for pair in maybe_own.windows(2).filter(|pair| pair[1].began + self.skew() >= exited) {
            allowed.extend(self.on(pair[0]).into_iter().filter(|own| own.exit != Exit::Success));
            let is_doubtful = pair[0].truth() == State::Succeeded && pair[1].began <= exited + START_SKEW + self.skew();
            if is_doubtful || pair[1].began <= exited + self.skew() {
                allowed.extend(self.on_first_of(&self.begun_from(|deploy| deploy.serial == pair[1].serial)));
            }
        }
        // ACM dates a renewal by its end. One that ended after the exit has the same doubt.
        for pair in
            maybe_own.windows(2).filter(|pair| pair[1].verb == Verb::Renew && pair[1].ended() + self.skew() >= exited)
        {
            allowed.extend(self.on(pair[0]).into_iter().filter(|own| own.exit != Exit::Success));
        }
        allowed
    }

    /// More verdicts that are allowed where AWS shows only the latest operation. `maybe_own[..begun]` began before the
    /// command exited.
    fn without_history(&self, maybe_own: &[&'a Deploy], begun: usize, noted: Time, started: Time) -> Vec<Allowed<'a>> {
        let (exited, mut allowed) = (self.asked.at, Vec::new());
        // AWS gives a renewal and a pack's delete no beginning, so either may be the command's if the operation before
        // it may be.
        let may_be_last = |(position, each): &(usize, &&Deploy)| {
            let doubt = self.skew() + START_SKEW * u32::from(!each.fails());
            position + 1 >= begun && each.began <= exited + doubt
        };
        for (position, last) in maybe_own.iter().enumerate().filter(may_be_last) {
            let undated =
                maybe_own[position + 1..].iter().filter(|later| matches!(later.verb, Verb::Renew | Verb::Delete));
            for later in undated {
                // After a failure of the command, only another failure is allowed.
                let verdicts = self.on_first_of(&self.begun_from(|deploy| deploy.serial == later.serial));
                allowed.extend(verdicts.into_iter().filter(|each| !last.fails() || each.exit == Exit::Failed));
            }
        }
        if let Some(last) = maybe_own[..begun].last() {
            // A delete that no look saw leaves only the report on what came before it. That is no pass if the delete failed.
            let is_unseen = last.verb == Verb::Delete && self.may_miss(last);
            let before = maybe_own[..begun].iter().rev().nth(1).filter(|_| is_unseen);
            let verdicts = before.into_iter().flat_map(|before| self.on(before));
            allowed.extend(verdicts.filter(|each| last.removes() || each.exit != Exit::Success));
        }
        // Without an event log, AWS does not say when a delete failed. So `run` may report an earlier delete
        // that failed after its first read, since it cannot tell that from a delete by its command.
        let deletes = self.history.iter().filter(|d| d.verb == Verb::Delete && d.began < started);
        // A stale read can show one as running after the start, and a create can then hide when it ended.
        let stale = deletes.clone().filter(|d| d.ended() + self.blur() >= started);
        allowed.extend(stale.flat_map(|deploy| self.hidden_ending(deploy)));
        let failed = deletes.filter(|d| d.fails() && d.ended() + self.blur() >= noted);
        allowed.extend(failed.flat_map(|deploy| self.on(deploy)));
        allowed
    }

    /// A later operation must not hide a child that has failed, because no two deploys of a plot have the same child. Only a
    /// delete makes that failure void. `own[first_own..]` are certainly the command's.
    fn with_failed_children(
        &self,
        verdicts: Vec<Allowed<'a>>,
        own: &[&'a Deploy],
        first_own: usize,
    ) -> Vec<Allowed<'a>> {
        let mut allowed = Vec::new();
        for verdict in verdicts {
            let mut is_hidden = false;
            for (position, &earlier) in own.iter().enumerate().filter(|(_, each)| each.fails_in_child()) {
                let About::Deploy(later) = verdict.about else { break };
                let failures = self.on(earlier).into_iter().filter(|_| earlier.serial < later.serial);
                let failures: Vec<Allowed<'a>> =
                    failures.map(|each| Allowed { due: each.due.max(verdict.due), ..each }).collect();
                let is_deleted =
                    own[position..].iter().any(|each| each.verb == Verb::Delete && each.serial <= later.serial);
                let is_tolerated = failures.iter().any(|each| each.exit == Exit::Success);
                is_hidden |=
                    !failures.is_empty() && !is_tolerated && !is_deleted && position >= first_own && self.keeps_history;
                allowed.extend(failures);
            }
            allowed.extend((!is_hidden || verdict.exit != Exit::Success).then_some(verdict));
        }
        allowed
    }

    /// A delete must not hide a failure of the command. So where `verdict` passes on a delete, the failure before that
    /// delete is the verdict, unless the waiter may have missed it. `own[first_own..]` are certainly the command's.
    fn before_clean_up(&self, verdict: Allowed<'a>, own: &[&'a Deploy], first_own: usize) -> Vec<Allowed<'a>> {
        let (About::Deploy(delete), Exit::Success) = (verdict.about, verdict.exit) else { return vec![verdict] };
        let before = own.iter().rposition(|each| each.serial < delete.serial && each.verb != Verb::Delete);
        let Some(position) = before.filter(|_| delete.verb == Verb::Delete && !self.ask().for_delete) else {
            return vec![verdict];
        };
        let (before, is_certain) = (own[position], position >= first_own);
        // A failure that the question tolerates is still the one that is reported.
        let is_failure = |each: &Allowed| each.exit != Exit::Success || each.state == State::PartiallyFailed;
        let failures = self.on(before).into_iter().filter(is_failure);
        let may_pass = before.truth() == State::Succeeded || self.may_miss(before) || !is_certain;
        failures.map(|failure| Allowed { due: verdict.due, ..failure }).chain(may_pass.then_some(verdict)).collect()
    }
}
