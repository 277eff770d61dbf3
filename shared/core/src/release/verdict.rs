//! Composes a release's report, and its verdict, from those of its members.

use std::collections::{BTreeMap, BTreeSet};

use super::{MemberRow, Outcome};
use crate::track::{Answer, Waiter};
use crate::{
    Cause, CliCommand, CommandExit, Details, Exit, Operation, Report, State, Targets, Time, Verb, command, labels,
    prose,
};

/// How many causes and warnings of each member the release's report repeats. The member's own report has the rest.
const MAX_FROM_MEMBER: usize = 3;

/// Why a release ends.
pub(super) enum Ending {
    /// Every member has its verdict, and no further member can appear.
    Complete,
    /// A member has failed under `--fail-fast`.
    FailedFast,
    /// It ends without a verdict of its own, with this exit and for this reason.
    Early(Exit, String),
}

struct Standing {
    outcome: Outcome,
    /// `None` while its wait goes on.
    exit: Option<Exit>,
    report: Report,
    /// Whether no later waiter can replace this answer.
    is_final: bool,
}

/// Where each member of a release stands.
pub(super) struct Standings<'a> {
    members: Vec<Standing>,
    command_started: Option<Time>,
    command: Option<&'a CommandExit>,
}

fn name(report: &Report) -> String {
    format!("{} in {}", prose::short_name(&report.target), report.region)
}

impl<'a> Standings<'a> {
    pub fn new(
        members: impl Iterator<Item = (Option<Exit>, Report, bool)>,
        command_started: Option<Time>,
        command: Option<&'a CommandExit>,
    ) -> Self {
        let standing = |(exit, report, is_final): (Option<Exit>, Report, bool)| {
            let outcome = Outcome::of(exit, &report);
            match (exit, command) {
                // A member that was deployed stays deployed when the command fails later on.
                (Some(exit @ Exit::NotFound), Some(command)) => {
                    let mut answer = Answer { exit, report };
                    command::apply_exit(&mut answer, command);
                    Standing { outcome, exit: Some(answer.exit), report: answer.report, is_final }
                }
                _ => Standing { outcome, exit, report, is_final },
            }
        };
        let mut members: Vec<Standing> = members.map(standing).collect();
        // The member that failed first comes first, so that its cause is the release's root cause.
        members.sort_by_key(|member| (member.outcome, member.report.started_at));
        Self { members, command_started, command }
    }

    pub fn has_running(&self) -> bool {
        self.members.iter().any(|member| member.outcome == Outcome::Running)
    }

    pub fn into_answers(self) -> Vec<Answer> {
        let answer = |member: Standing| Answer { exit: member.exit.unwrap_or(Exit::Unsettled), report: member.report };
        self.members.into_iter().map(answer).collect()
    }

    fn command_failure(&self) -> Option<String> {
        command::failure(self.command?)
    }

    /// The report of a release that goes on. It is `pending` until the runner may start its command.
    pub fn progress(&self, release: &Waiter, is_before_command: bool, now: Time) -> Report {
        let state = if is_before_command { State::Pending } else { State::InProgress };
        self.report(release, state, self.counts(), now).fitted(Report::LIMIT)
    }

    pub fn answer(&self, release: &Waiter, ending: Ending, now: Time) -> Answer {
        let ask = &release.ask;
        let counted = self.members.iter().filter(|member| member.is_final || matches!(ending, Ending::Complete));
        // A member without an answer has not passed.
        let worst = counted.map(|member| (member.exit.unwrap_or(Exit::Unsettled), &member.report));
        let worst = worst.max_by_key(|(exit, report)| (*exit, report.state.exit()));
        let (mut exit, mut state, mut error) = match worst {
            Some((exit, report)) => (exit, report.state, report.error.clone()),
            None => (Exit::Success, State::Succeeded, None),
        };
        let mut summary = self.counts();
        let has_begun = self.members.iter().any(|member| member.report.started_at.is_some());
        match ending {
            Ending::Early(own, why) if own >= exit => (exit, error) = (own, Some(why)),
            Ending::Early(..) | Ending::FailedFast => {}
            Ending::Complete if self.members.is_empty() => {
                let patterns = ask.release.as_ref().map(|definition| definition.describe()).unwrap_or_default();
                (exit, summary) = (Exit::NotFound, format!("nothing matches {patterns}"));
            }
            Ending::Complete if exit == Exit::Success && !has_begun && !ask.allow_unchanged => {
                (exit, summary) = (Exit::NotFound, format!("no operation has begun on any member: {summary}"));
            }
            Ending::Complete => {}
        }
        if self.command_failure().is_some() && exit != Exit::PartiallyFailed {
            exit = Exit::Failed;
        }
        state = match exit {
            Exit::Success | Exit::Cancelled => state,
            Exit::Failed | Exit::Drifted => State::Failed,
            Exit::PartiallyFailed => State::PartiallyFailed,
            Exit::NotFound => State::NotFound,
            Exit::Unsettled | Exit::CannotObserve => State::InProgress,
        };
        let mut report = self.report(release, state, summary, now);
        error.filter(|_| !state.is_final()).iter().for_each(|error| report.set_error(error));
        Answer { exit, report }
    }

    /// How many members have each outcome, as in `1 failed, 2 deployed`.
    fn counts(&self) -> String {
        let mut counts: BTreeMap<Outcome, usize> = BTreeMap::new();
        self.members.iter().for_each(|member| *counts.entry(member.outcome).or_default() += 1);
        let counts: Vec<String> = counts.iter().map(|(outcome, count)| format!("{count} {outcome}")).collect();
        if counts.is_empty() { "no member has been found".into() } else { counts.join(", ") }
    }

    fn report(&self, release: &Waiter, state: State, summary: String, now: Time) -> Report {
        // A member that was left as an earlier failure had left it has the times of that failure.
        let is_own = |report: &&Report| report.settled_at.is_none() || report.settled_at >= release.ask.start();
        let own = || self.members.iter().map(|member| &member.report).filter(|r| r.started_at.is_some()).filter(is_own);
        let began = self.command_started.or(own().filter_map(|report| report.started_at).min());
        let ended = own().filter_map(|report| report.settled_at).chain(self.command.map(|exit| exit.at)).max();
        let verb = own().map(|report| report.operation).reduce(|a, b| if a == b { a } else { Verb::Update });
        let mut whole = Operation {
            key: release.id.clone(),
            verb: verb.unwrap_or_default(),
            state,
            summary,
            began: began.unwrap_or(release.registered),
            ended: ended.filter(|_| !self.has_running()),
            details: self.details(),
            ..Operation::default()
        };
        let failed = self.members.iter().filter(|member| member.outcome == Outcome::Failed);
        let accounts: BTreeSet<&String> = failed.flat_map(|member| &member.report.details.failed_accounts).collect();
        whole.failed_accounts = accounts.into_iter().map(|account| (account.clone(), 1)).collect();

        let mut report = Report::of(&release.ask.resource, &whole, now);
        report.console_url = self.members.iter().find_map(|member| member.report.console_url.clone());
        report.labels = release.ask.labels.clone();
        // A label that the members share, such as their team's tag, is the release's too.
        let existing = self.members.iter().filter(|member| member.report.raw_status.is_some());
        labels::fill(&mut report.labels, &labels::shared(existing.map(|member| &member.report.labels)));
        report
    }

    fn details(&self) -> Details {
        let (mut details, mut targets) = (Details::default(), Targets::default());
        for Standing { outcome, report, .. } in &self.members {
            details.members.push(MemberRow::new(*outcome, report));
            match outcome {
                Outcome::Deployed | Outcome::Unchanged => targets.count(State::Succeeded),
                Outcome::Failed => targets.count(State::Failed),
                Outcome::NotReached => targets += Targets { total: 1, skipped: 1, ..Targets::default() },
                Outcome::Running | Outcome::Waiting | Outcome::Unknown => targets.count(State::InProgress),
            }
            if *outcome == Outcome::Running {
                details.add_running(&name(report), report.started_at);
            }
            if *outcome == Outcome::NotReached && self.command_failure().is_some() {
                continue;
            }
            let placed = |cause: &Cause| Cause { place: format!("{}: {}", name(report), cause.place), ..cause.clone() };
            details.causes.extend(report.details.causes.iter().take(MAX_FROM_MEMBER).map(placed));
            details.omit("causes", report.details.causes.len().saturating_sub(MAX_FROM_MEMBER) as u64);
            details.findings.extend(report.details.findings.iter().take(MAX_FROM_MEMBER).map(placed));
            details.commands.extend(report.details.commands.iter().map(|command| CliCommand {
                purpose: format!("{}: {}", name(report), command.purpose),
                ..command.clone()
            }));
            let needs_cause = matches!(outcome, Outcome::Failed | Outcome::Unknown | Outcome::NotReached);
            if needs_cause && report.details.causes.is_empty() {
                details.causes.push(Cause::new(&name(report), None, report.error.as_ref().unwrap_or(&report.summary)));
            }
            let warnings = report.details.warnings.iter().take(MAX_FROM_MEMBER);
            warnings.for_each(|warning| details.warn(&format!("{}: {warning}", name(report))));
            details.omit("warnings", report.details.warnings.len().saturating_sub(MAX_FROM_MEMBER) as u64);
        }
        details.causes.extend(self.command_failure().map(|failure| Cause::new("the command", None, &failure)));
        details.targets = Some(targets);
        details
    }
}
