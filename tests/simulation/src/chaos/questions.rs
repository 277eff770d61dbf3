//! Generates the waiters: every selector and flag that users have, asked before, during and after each deploy.

use std::sync::Arc;
use std::time::Duration;

use deploywatch_core::waiter::{Ask, CommandExit, MaxFailed, Pick, Registration, Tolerance, Until};
use deploywatch_core::{Kind, Time, Verb, pace};
use fastrand::Rng;

use super::Service;
use super::plot::Plot;
use crate::kinds::{BRIEF, Selection, pick};
use crate::stage::at;
use crate::world::{Children, Deploy, account};

const GRACE: Duration = Duration::from_secs(30);

struct Askers<'a> {
    service: &'a Arc<Service>,
    plot: &'a Plot,
    rng: &'a mut Rng,
    count: usize,
}

pub fn ask(service: &Arc<Service>, plot: &Plot, rng: &mut Rng) {
    let mut askers = Askers { service, plot, rng, count: 0 };
    for deploy in &plot.deploys {
        for _ in 0..askers.rng.u8(..4) {
            match askers.rng.u8(..8) {
                _ if deploy.facts().selection == Selection::ByToken => askers.wait_for(deploy),
                0 | 1 => askers.run(deploy),
                2 => askers.rerun(deploy),
                _ => askers.wait_for(deploy),
            }
        }
    }
    // Nothing begins after a resource's last deploy, so only a rerun after that one is sure to find the resource
    // unchanged.
    let is_last =
        |deploy: &&Deploy| plot.history(&deploy.resource).last().is_some_and(|last| last.serial == deploy.serial);
    plot.deploys
        .iter()
        .filter(is_last)
        .filter(|last| last.facts().selection != Selection::ByToken)
        .for_each(|last| askers.rerun(last));
    plot.change_sets.iter().for_each(|change_set| askers.run(change_set));
    // A waiter whose deployment never appears.
    let kind = pick(askers.rng, &Kind::ALL);
    askers.wait_for(&Deploy { began: at(100), ..Deploy::of(kind, "absent") });
}

impl Askers<'_> {
    fn one_in(&mut self, odds: u8) -> bool {
        self.rng.u8(..odds) == 0
    }

    fn up_to(&mut self, milliseconds: u64) -> Duration {
        Duration::from_millis(self.rng.u64(..milliseconds))
    }

    /// A question with flags, to be asked at `moment`.
    fn flags(&mut self, deploy: &Deploy, moment: Time) -> Ask {
        let facts = deploy.facts();
        let mut ask = Ask { grace: GRACE, fail_fast: self.one_in(4), ..Ask::new(deploy.resource.clone()) };
        ask.deadline = self.one_in(6).then(|| moment + self.up_to(60_000));
        ask.for_delete = deploy.verb == Verb::Delete && facts.selection != Selection::Grouped && self.rng.bool();
        if facts.has_records && !ask.for_delete && self.one_in(3) {
            ask.until = Until::RecordsReady;
        }
        if (facts.has_accounts || matches!(deploy.children, Children::StackSet | Children::Accounts)) && self.rng.bool()
        {
            let limits = [MaxFailed::Count(1), MaxFailed::Count(2), MaxFailed::Percent(25.0), MaxFailed::Percent(40.0)];
            ask.fail_fast = self.rng.bool();
            ask.tolerance = Tolerance {
                max_failed: Some(pick(self.rng, &limits)),
                ignored_accounts: self.one_in(4).then(|| account(self.rng.u32(..4))).into_iter().collect(),
            };
        }
        ask
    }

    fn registration(&mut self, ask: Ask) -> Registration {
        self.count += 1;
        Registration { id: format!("waiter-{}", self.count), ask }
    }

    fn wait(&mut self, mut ask: Ask, moment: Time) {
        // Only `run` knows that nobody is going to execute a change set, so any other wait needs a timeout.
        if self.plot.change_sets.iter().any(|change_set| change_set.resource == ask.resource) {
            ask.deadline.get_or_insert(moment + Duration::from_secs(200));
        }
        let registration = self.registration(Ask { asked: Some(moment), ..ask });
        self.service.wait(registration, moment, self.rng.bool());
    }

    /// `wait` or `status`: before the deploy begins, while it runs, just as it settles, or afterwards.
    fn wait_for(&mut self, deploy: &Deploy) {
        let moments = [
            deploy.began - Duration::from_secs(3),
            deploy.after(self.rng.u32(..100)),
            deploy.ended(),
            deploy.after(self.rng.u32(100..200)),
        ];
        let moment = pick(self.rng, &moments);
        let mut ask = self.flags(deploy, moment);
        match self.rng.u8(..8) {
            0 => ask = Ask::new(ask.resource).at_once(),
            1 => {}
            2 | 3 if deploy.has_id() => {
                ask.pick = Pick::Operation(deploy.operation_id());
            }
            _ => {
                // A client's clock can be fast. So an operation that ended at exactly the `--since` time, or later, may
                // be the one that is meant.
                let fast = if self.rng.bool() { self.up_to(BRIEF.start) } else { Duration::ZERO };
                let before = self.plot.history(&deploy.resource).into_iter().rfind(|d| d.serial < deploy.serial);
                let earliest = before.map_or(Time::EPOCH, |before| before.ended() + Duration::from_millis(1));
                ask.pick = Pick::Since(earliest.max(deploy.began + fast));
                ask.allow_unchanged = self.one_in(4);
            }
        }
        self.wait(ask, moment);
    }

    /// A pipeline that runs again after the deploy, with nothing of its own to change.
    fn rerun(&mut self, deploy: &Deploy) {
        let moment = deploy.ended() + Duration::from_millis(1) + self.up_to(20_000);
        let ask =
            Ask { allow_unchanged: true, for_delete: false, grace: pace::RUN_GRACE, ..self.flags(deploy, moment) };
        if self.rng.bool() {
            self.wait(Ask { pick: Pick::Since(moment), ..ask }, moment);
        } else {
            self.command(ask, moment, moment);
        }
    }

    /// `run`, with a command that begins this deploy and perhaps the next, and may or may not wait for their end.
    fn run(&mut self, deploy: &Deploy) {
        let next = self.plot.history(&deploy.resource).into_iter().find(|next| next.serial > deploy.serial);
        let last = next.filter(|_| self.one_in(3)).unwrap_or(deploy);
        let exit = pick(self.rng, &[last.began, last.ended()]) + self.up_to(1000);
        let start = deploy.began - Duration::from_secs(3) - self.up_to(3000);
        let ask = Ask { allow_unchanged: !self.one_in(4), grace: pace::RUN_GRACE, ..self.flags(last, start) };
        self.command(ask, start, exit);
    }

    fn command(&mut self, ask: Ask, start: Time, exit: Time) {
        let exit = CommandExit { at: exit, failure: self.one_in(4).then(|| "exit status: 1".into()) };
        let registration = self.registration(ask);
        self.service.run_command(registration, start, exit);
    }
}
