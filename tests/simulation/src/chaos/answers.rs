//! Checks each waiter's answer against what the plot allows, and in runs without faults against the clock.

use std::collections::BTreeSet;
use std::time::Duration;

use deploywatch_core::waiter::{Answer, Pick, Until};
use deploywatch_core::{Exit, State, Verb};

use super::allowed::{About, Allowed, Wait};
use super::outages::Outage;
use crate::kinds::History;
use crate::world::Deploy;

/// Without faults, an answer comes this soon after it is due: a pause between looks, a second look to confirm, and
/// the client's own pause.
const LAG: Duration = Duration::from_secs(12);
/// The longest pause between looks while an event is expected. A deploy that sends no event can be answered this much
/// later.
const WITHOUT_EVENT: Duration = Duration::from_secs(120);
/// A wait gives up on a service that has been silent for this long, and `status` on reads that fail for this long.
const LONG_OUTAGE: Duration = Duration::from_secs(180);
const LONG_OUTAGE_FOR_STATUS: Duration = Duration::from_secs(120);

impl Wait<'_> {
    fn lag(&self) -> Duration {
        LAG + WITHOUT_EVENT * u32::from(self.history.iter().any(|deploy| self.model().omits_end_event(deploy)))
    }

    fn timed_out(&self) -> bool {
        self.asked.ask.deadline.is_some_and(|deadline| self.answered + self.skew() >= deadline)
    }

    fn is_about(&self, about: About<'_>, Answer { report, .. }: &Answer) -> bool {
        match about {
            About::Deploy(deploy) => self
                .plot
                .subject(report)
                .is_some_and(|subject| self.plot.retries(deploy).iter().any(|each| each.serial == subject.serial)),
            About::Group(first, failed) => {
                let counted = report.details.targets.map(|targets| targets.failed) == Some(failed);
                report.started_at == Some(first.began) && (counted || !report.state.is_final())
            }
            About::Absence => report.operation == Verb::Delete,
            About::NoOperation => report.operation == Verb::None,
        }
    }

    fn could_not_observe(&self, outages: &[&Outage]) -> bool {
        let ask = &self.asked.ask;
        let denied = |outage: &&Outage| {
            let children = self.history.iter().flat_map(|deploy| deploy.child_deploys());
            let mut kinds = children.map(|child| child.resource.kind).chain([ask.resource.kind]);
            kinds.any(|kind| outage.denies_evidence_of(kind)) && outage.overlaps(self.asked.at, self.answered)
        };
        let patience = if ask.until == Until::Now { LONG_OUTAGE_FOR_STATUS } else { LONG_OUTAGE };
        let gave_up = self.timed_out() || self.answered + self.skew() * 2 >= self.asked.at + patience;
        // Even without faults, a timeout can be too short for a first look.
        if self.fault_free {
            self.timed_out() && self.answered <= self.asked.at + LAG
        } else {
            gave_up || outages.iter().any(denied)
        }
    }

    fn is_waiting_for_change_set(&self) -> bool {
        let has_one = self.plot.change_sets.iter().any(|change_set| change_set.resource == self.asked.ask.resource);
        has_one && self.asked.command.is_none()
    }

    fn wrong_without_verdict(&self, allowed: &[Allowed<'_>]) -> Option<&'static str> {
        let ask = &self.asked.ask;
        if ask.until == Until::Now {
            let moving = self.latest().iter().any(|deploy| deploy.ended() + self.blur() + LAG >= self.asked.at);
            return (self.fault_free && !moving && !self.is_waiting_for_change_set())
                .then_some("everything had settled");
        }
        let due = allowed.iter().map(|allowed| allowed.due).max().unwrap_or(self.asked.at + ask.grace);
        let still_open = due.max(self.asked.at) + self.lag() >= self.answered;
        match self.timed_out() {
            false => Some("its time had not run out"),
            true => (self.fault_free && !still_open && !self.is_waiting_for_change_set())
                .then_some("the verdict was long due"),
        }
    }

    fn wrong_after_failed_command(&self, Answer { exit, report }: &Answer) -> Option<&'static str> {
        let ask = &self.asked.ask;
        let grace_ends = self.asked.at + ask.grace;
        // It may wait for whatever began by the end of the grace, and for a stack set's later operations.
        let began_in_time = |deploy: &&&Deploy| deploy.began <= grace_ends + LAG || self.is_grouped();
        let awaited = self.history.iter().filter(began_in_time).flat_map(|deploy| self.plot.retries(deploy));
        let due = awaited.map(Deploy::ended).fold(grace_ends, Ord::max);
        let right = if report.state == State::PartiallyFailed { Exit::PartiallyFailed } else { Exit::Failed };
        if *exit != right || report.state == State::Succeeded {
            Some("its command failed")
        } else {
            (self.fault_free && self.answered > due + LAG + self.lag())
                .then_some("it went on waiting after its command failed")
        }
    }

    /// What is wrong with the answer, if anything.
    pub fn wrong(&self, answer: &Answer, outages: &[&Outage]) -> Option<String> {
        let (Answer { exit, report }, ask) = (answer, &self.asked.ask);
        if ask.command.as_ref().is_some_and(|command| command.failure.is_some()) {
            return self.wrong_after_failed_command(answer).map(Into::into);
        }
        let allowed = self.allowed();
        match exit {
            Exit::CannotObserve => return (!self.could_not_observe(outages)).then(|| "it could have observed".into()),
            Exit::Unsettled => return self.wrong_without_verdict(&allowed).map(Into::into),
            _ => {}
        }
        let failed_fast = ask.fail_fast && *exit == Exit::Failed && !report.state.is_final();
        let fits = |allowed: &&Allowed<'_>| {
            let ending = match failed_fast {
                true => matches!(allowed.exit, Exit::Failed | Exit::PartiallyFailed),
                false => (allowed.exit, allowed.state) == (*exit, report.state) && allowed.known <= self.answered,
            };
            ending && self.is_about(allowed.about, answer)
        };
        let Some(due) = allowed.iter().filter(fits).map(|allowed| allowed.due.max(self.asked.at)).max() else {
            let show = |allowed: &Allowed<'_>| match allowed.about {
                About::Deploy(deploy) | About::Group(deploy, _) => {
                    format!("{:?} on the one of {}", allowed.exit, deploy.began)
                }
                about => format!("{:?} on {about:?}", allowed.exit),
            };
            let kind = if *exit == Exit::Success { "a false success" } else { "a wrong verdict" };
            return Some(format!("{kind}: the plot allows {:?}", allowed.iter().map(show).collect::<BTreeSet<_>>()));
        };
        let is_complete = report.details.records.iter().map(|record| record.domains.len()).sum::<usize>() == 3;
        if report.state == State::ActionRequired && !is_complete {
            return Some("a false success: a name has no record".into());
        }
        // A stack that is created after `--since` may have replaced one with the same name, and the list of deleted
        // stacks shows that late.
        let new_stack = self.model().facts().history == History::InStackLog && matches!(ask.pick, Pick::Since(_));
        let late = self.answered.since(due + self.lag() + Duration::from_secs(8) * u32::from(new_stack));
        (self.fault_free && !late.is_zero()).then(|| format!("it came {late:?} too late"))
    }
}
