//! What a release's answer and signal may say, worked out from its story alone.

use std::collections::BTreeMap;
use std::time::Duration;

use deploywatch_core::{Deployment, Exit, Kind, Outcome, Report, Resource, State, Time};
use deploywatch_engine::Key;

use super::{Ending, ID, Story};
use crate::chaos::Service;
use crate::chaos::ports::MAX_SKEW;
use crate::chaos::truth::{brief, tell};
use crate::chaos::verdict::{keeps_history, left_undone};
use crate::world::Deploy;

impl Story {
    /// The deploys of which each member must have none that fails. After a command that succeeded, a stack is
    /// judged by its last operation. So is any member whose earlier operations AWS may no longer show.
    fn deciding(&self, service: &Service) -> Vec<&Deploy> {
        let counts_all = self.ending == Ending::AwaitedSince || self.has_failed_command();
        let counts = |deploy: &&Deploy| {
            let is_last = self.deploys.iter().all(|d| d.resource != deploy.resource || d.serial <= deploy.serial);
            let kind = deploy.resource.kind;
            match kind {
                Kind::StackSet => is_last || !self.may_be_retried(deploy, service),
                _ => is_last || (counts_all && keeps_history(service, kind)),
            }
        };
        self.deploys.iter().filter(counts).collect()
    }

    /// Whether a stack set's next operation began in time to make up for this one: before the command exited, or without
    /// a command before the wait.
    fn may_be_retried(&self, deploy: &Deploy, service: &Service) -> bool {
        let skew = if service.faults.is_fault_free() { 0 } else { MAX_SKEW.unsigned_abs() };
        let margin = Duration::from_millis(2000 + 2 * skew);
        let by =
            self.ask.asked.filter(|_| self.ending == Ending::AwaitedSince).map_or(Time::MAX, |asked| asked + margin);
        self.deploys
            .iter()
            .any(|next| next.resource == deploy.resource && next.serial > deploy.serial && next.began <= by)
    }

    fn has_failed_command(&self) -> bool {
        matches!(self.ending, Ending::CommandFails | Ending::KilledDuringCommand | Ending::NotRun)
    }

    /// Each member's outcome, if nothing goes wrong in the service.
    fn table(&self, service: &Service) -> BTreeMap<&Resource, Outcome> {
        let idle = if self.has_failed_command() { Outcome::NotReached } else { Outcome::Unchanged };
        let mut table: BTreeMap<_, _> = self.existing.iter().map(|member| (member, idle)).collect();
        table.extend(self.deploys.iter().map(|deploy| (&deploy.resource, Outcome::Deployed)));
        table.extend(self.deciding(service).into_iter().filter(|d| d.fails()).map(|d| (&d.resource, Outcome::Failed)));
        table
    }
}

/// What is wrong with a release's signal. `decided` is when the service wrote it.
fn wrong(service: &Service, story: &Story, signal: &Report, decided: Time, runner_gave_up: bool) -> Option<String> {
    let fails = story.has_failed_command() || story.deciding(service).iter().any(|deploy| deploy.fails());
    let may_fail = fails || story.deploys.iter().any(Deploy::fails);
    let nothing_began = story.deploys.is_empty() && story.ending == Ending::AwaitedSince;
    // The messages that report the exit can be lost, and the runner is then no longer there to repeat them.
    let seems_killed =
        (story.ending == Ending::KilledAfterCommand || runner_gave_up) && !service.faults.is_fault_free();
    let is_right = match signal.state {
        State::Succeeded => !fails && !nothing_began && story.deploys.iter().all(|deploy| deploy.is_over(decided)),
        State::Failed | State::PartiallyFailed => may_fail || seems_killed,
        State::NotFound => nothing_began,
        State::Superseded => story.deploys.iter().any(|deploy| !keeps_history(service, deploy.resource.kind)),
        State::Expired => !service.faults.is_fault_free() && signal.error.is_some(),
        _ => false,
    };
    if !is_right {
        return Some("its state contradicts the story".into());
    }
    if !signal.labels.contains_key("commit") {
        return Some("it lost its label".into());
    }
    // AWS shows only the latest operation on a pack, so a look can find one superseded, or miss a failure.
    let is_pack_twice = |deploy: &Deploy| {
        deploy.resource.kind == Kind::Pack && story.deploys.iter().filter(|d| d.resource == deploy.resource).count() > 1
    };
    let is_exact = service.faults.is_fault_free() && !story.ask.fail_fast && !story.deploys.iter().any(is_pack_twice);
    // A runner that is killed does not say when its command ended, so the table can lack what began last.
    if signal.state == State::Succeeded || (is_exact && story.ending != Ending::KilledDuringCommand) {
        let rows = signal.details.members.iter().map(|row| ((row.kind, &row.region, &row.target), row.outcome));
        let table = story.table(service).into_iter();
        let table = table.map(|(member, outcome)| ((member.kind, &member.place.region, &member.name), outcome));
        let (rows, table): (BTreeMap<_, _>, BTreeMap<_, _>) = (rows.collect(), table.collect());
        return (rows != table).then(|| format!("its table is {rows:?}, and not {table:?}"));
    }
    None
}

/// Returns the state that was signalled, and the violations.
pub fn check(service: &Service, story: &Story) -> (Option<State>, Vec<String>) {
    let trace = service.trace();
    let mut violations = [trace.violations.clone(), left_undone(service, &trace)].concat();
    let is_release = |report: &&Report| report.kind == Kind::Release;
    let on_topic: Vec<&Report> = trace.topic.iter().map(|(_, report)| report).filter(is_release).collect();
    let on_bus: Vec<&Report> = trace.bus.iter().filter(is_release).collect();
    let key = Key::deployment(&story.ask.resource, &story.ask.resource.deployment_id(ID));
    let record = service.store.items().get(&key).map(|item| serde_json::from_str::<Deployment>(&item.body).unwrap());
    let Some((signal, record)) = on_topic.first().filter(|_| !on_bus.is_empty()).zip(record) else {
        if service.store.items().contains_key(&Key::waiter(ID)) || service.faults.is_fault_free() {
            violations.push("the release was not signalled on both channels".into());
        }
        return (None, violations);
    };
    if on_topic.iter().chain(&on_bus).any(|other| other != signal) {
        violations.push("the release has two different signals".into());
    }
    let decided = record.transitions.last().unwrap().at + Duration::from_millis(MAX_SKEW as u64);
    let mut answers = trace.answers.get(ID).into_iter().flatten();
    let runner_gave_up = story.ending == Ending::CommandSucceeds
        && answers.any(|(at, answer)| answer.exit == Exit::CannotObserve && *at < decided);
    violations.extend(wrong(service, story, signal, decided, runner_gave_up).map(|why| {
        let deploys: Vec<String> = story.deploys.iter().map(|d| format!("{}: {}", d.resource.name, tell(d))).collect();
        let outages: Vec<_> = service.outages().collect();
        format!("{why}: {} at {decided}; {:?}: {deploys:#?}; {outages:?}", brief(signal), story.ending)
    }));
    for (_, answer) in trace.answers.get(ID).into_iter().flatten() {
        let agrees =
            if answer.report.state.is_final() { answer.report == **signal } else { answer.exit != Exit::Success };
        if !agrees || (answer.exit == Exit::Success) != (answer.report.state == State::Succeeded) {
            violations.push(format!("the answer {:?} differs from the signal: {}", answer.exit, brief(&answer.report)));
        }
    }
    (Some(signal.state), violations)
}
