//! Composes a release's report, and its verdict, from those of its members.

use std::collections::{BTreeMap, BTreeSet};

use super::listing::Role;
use super::plan;
use super::tracker::definition;
use crate::kinds::Delete;
use crate::model::{
    Cause, CliCommand, Details, Exit, Labels, MemberRow, Operation, Outcome, Report, State, Targets, Time, Verb,
    Warning, labels,
};
use crate::text;
use crate::waiter::pass::{self, Evidence, OperationEvidence, PartsEvidence, PlaceEvidence, Refusal};
use crate::waiter::{Answer, Ask, CommandExit, Origin, Pattern, Pick, Waiter, command};

/// How many causes and warnings of each member the release's report repeats. The member's own report has the rest.
const MAX_FROM_MEMBER: usize = 3;

/// The most entries of `failed_labels`. They share an SNS attribute with the release's own labels.
const MAX_FAILED_LABELS: usize = 15;

/// Why a release ends.
pub(super) enum Ending {
    /// Every member has its verdict, and no further member can appear.
    Complete,
    /// A member has failed under `--fail-fast`.
    FailedFast,
    /// It ends without a verdict of its own, with this exit and for this reason.
    Early(Exit, String),
}

/// Where one member stands.
pub(super) struct Standing {
    /// `None` while its wait goes on.
    pub exit: Option<Exit>,
    pub report: Report,
    /// Whether no later waiter can replace this answer.
    pub is_final: bool,
    /// Whether the report is about an operation that the release began.
    pub is_own: bool,
    pub role: Role,
}

/// What the release's listings may have missed.
pub(super) struct Coverage<'a> {
    pub unmatched: Vec<&'a Pattern>,
    pub warnings: Vec<Warning>,
}

/// Leaves out the namesakes and the withdrawn members that the command did not deploy, and the missing members whose
/// namesakes it deployed instead.
fn without_other_places(mut members: Vec<Standing>) -> Vec<Standing> {
    let has_begun = members.iter().any(|member| member.is_own);
    let name = |member: &Standing| (member.report.kind, member.report.target.clone());
    let elsewhere: BTreeSet<_> =
        members.iter().filter(|each| each.role == Role::Namesake && each.is_own).map(name).collect();
    members.retain(|member| match member.role {
        Role::Target => member.exit != Some(Exit::NotFound) || !elsewhere.contains(&name(member)),
        Role::Namesake => member.is_own || (!has_begun && member.exit == Some(Exit::CannotObserve)),
        Role::Withdrawn => member.is_own,
    });
    members
}

/// Where each member of a release stands.
pub(super) struct Standings<'a> {
    members: Vec<(Outcome, Standing)>,
    command_started: Option<Time>,
    command: Option<&'a CommandExit>,
}

fn name(report: &Report) -> String {
    let by_target = || format!("{} in {}", text::short_name(&report.target), report.region);
    report.details.address.clone().unwrap_or_else(by_target)
}

impl<'a> Standings<'a> {
    pub fn new(members: Vec<Standing>, command_started: Option<Time>, command: Option<&'a CommandExit>) -> Self {
        let with_outcome = |mut member: Standing| {
            let outcome = Outcome::of(member.exit, &member.report, member.is_own);
            // A member that was deployed stays deployed when the command fails later on.
            if let (Some(exit @ Exit::NotFound), Some(command)) = (member.exit, command) {
                let mut answer = Answer { exit, report: member.report };
                command::apply_exit(&mut answer, command);
                (member.exit, member.report) = (Some(answer.exit), answer.report);
            }
            (outcome, member)
        };
        let mut members: Vec<_> = without_other_places(members).into_iter().map(with_outcome).collect();
        // The member that failed first comes first, so that its cause is the release's root cause.
        members.sort_by_key(|(outcome, member)| (*outcome, member.report.started_at));
        Self { members, command_started, command }
    }

    fn reports_of(&self, wanted: Outcome) -> impl Iterator<Item = &Report> + Clone {
        self.members.iter().filter(move |(outcome, _)| *outcome == wanted).map(|(_, member)| &member.report)
    }

    pub(crate) fn has_running(&self) -> bool {
        self.reports_of(Outcome::Running).next().is_some()
    }

    /// Whether the release has begun an operation on any member.
    pub(crate) fn has_begun(&self) -> bool {
        self.members.iter().any(|(_, member)| member.is_own)
    }

    pub(crate) fn into_answers(self) -> Vec<Answer> {
        let answer = |member: Standing| Answer { exit: member.exit.unwrap_or(Exit::Unsettled), report: member.report };
        self.members.into_iter().map(|(_, member)| answer(member)).collect()
    }

    fn command_failure(&self) -> Option<String> {
        command::failure(self.command?)
    }

    /// The report of a release that goes on. It is `pending` until the runner may start its command.
    pub fn progress(&self, release: &Waiter, is_before_command: bool, now: Time) -> Report {
        let state = if is_before_command { State::Pending } else { State::InProgress };
        self.report(release, state, now).fitted(Report::LIMIT)
    }

    /// Gathers the evidence for a pass, in a release of which no member has failed.
    fn pass(&self, release: &Waiter, coverage: &Coverage<'_>) -> Result<Exit, Refusal> {
        let (ask, definition) = (&release.ask, definition(&release.ask));
        let nothing_matches = |patterns: &[&Pattern]| format!("nothing matches {}", definition.describe(patterns));
        let place = match coverage.unmatched.as_slice() {
            [] if self.members.is_empty() && definition.origin == Origin::Command => {
                PlaceEvidence::Unmatched("the command selects no stack of its cloud assembly".into())
            }
            _ if ask.for_delete && ask.allow_unchanged => PlaceEvidence::AbsenceAllowed,
            // The plan and the state show that there is nothing to watch.
            [] if definition.state_check().is_some() => PlaceEvidence::Found,
            [] if self.members.is_empty() && !ask.for_delete => {
                PlaceEvidence::Unmatched(nothing_matches(&definition.patterns.iter().collect::<Vec<_>>()))
            }
            [] => PlaceEvidence::Found,
            unmatched => PlaceEvidence::Unmatched(nothing_matches(unmatched)),
        };
        // A stack that was deleted earlier needs no operation, so that a delete can be repeated.
        let needs_none = ask.pick == Pick::Current || (ask.for_delete && self.command.is_none());
        // AWS gives some deletes no start time, so they do not show that anything was deployed after the `--since` time.
        let is_dated = |member: &Standing| {
            let is_undated =
                member.report.operation == Verb::Delete && member.report.kind.rules().delete == Delete::UntimedAbsence;
            !is_undated || ask.for_delete || !matches!(ask.pick, Pick::Since(_))
        };
        let operation = if self.members.iter().any(|(_, member)| member.is_own && is_dated(member)) {
            OperationEvidence::Own
        } else if ask.allow_unchanged || (needs_none && !ask.require_change) {
            OperationEvidence::NoneAllowed
        } else if self.has_begun() {
            OperationEvidence::NoneBegan(pass::UNDATED_DELETE.into())
        } else {
            OperationEvidence::NoneBegan(format!("no operation has begun on any member: {}", self.counts()))
        };
        let parts = PartsEvidence::Counted(self.targets());
        pass::decide(Evidence { place, operation, parts, warnings: &coverage.warnings })
    }

    pub fn answer(&self, release: &Waiter, ending: Ending, coverage: &Coverage<'_>, now: Time) -> Answer {
        let members = self.members.iter().map(|(_, member)| member);
        let counted = members.filter(|member| member.is_final || matches!(ending, Ending::Complete));
        // A member that cannot be read may still be deploying, so the deploy may yet reach those that were not found.
        // Without Terraform's state, a member may have been sought under a name that the apply changed.
        let has_unread = counted.clone().any(|member| member.exit == Some(Exit::CannotObserve))
            || plan::unread_state(&release.ask).is_some();
        let counted = counted.filter(|member| !has_unread || member.exit != Some(Exit::NotFound));
        // A member without an answer has not passed.
        let worst = counted.map(|member| (member.exit.unwrap_or(Exit::Unsettled), &member.report));
        let worst = worst.max_by_key(|(exit, report)| (*exit, report.state.failure_exit()));
        let mut failure = worst.filter(|(exit, _)| !exit.is_pass()).map(|(exit, report)| (exit, report.error.clone()));
        if let Ending::Early(own, why) = ending
            && failure.as_ref().is_none_or(|(exit, _)| own >= *exit)
        {
            failure = Some((own, Some(why)));
        }
        let has_failed = failure.as_ref().is_some_and(|(exit, _)| exit.is_failure());
        if !has_failed && plan::deciding_changes(&release.ask).next().is_some() {
            failure = Some((Exit::Drifted, None));
        }
        if self.command_failure().is_some() && failure.as_ref().is_none_or(|(exit, _)| *exit != Exit::PartiallyFailed) {
            failure = Some((Exit::Failed, None));
        }
        let state = match failure.as_ref().map(|(exit, _)| exit) {
            Some(Exit::Failed | Exit::Drifted) => State::Failed,
            Some(Exit::PartiallyFailed) => State::PartiallyFailed,
            Some(Exit::NotFound) => State::NotFound,
            Some(Exit::Unsettled | Exit::CannotObserve) => State::InProgress,
            // A certificate that passes once its records are known has not ended.
            _ => worst.map(|(_, report)| report.state).filter(|state| state.is_final()).unwrap_or(State::Succeeded),
        };
        let mut report = self.report(release, state, now);
        report.details.warn_of(&coverage.warnings);
        let exit = match failure {
            Some((exit, error)) => {
                error.filter(|_| !state.is_final()).iter().for_each(|error| report.set_error(error));
                exit
            }
            None => {
                self.pass(release, coverage).unwrap_or_else(|refusal| refusal.end(&mut report, release.ask.until, now))
            }
        };
        Answer { exit, report }
    }

    /// How many members have each outcome, as in `1 failed, 2 deployed`.
    fn counts(&self) -> String {
        let mut counts: BTreeMap<Outcome, usize> = BTreeMap::new();
        self.members.iter().for_each(|(outcome, _)| *counts.entry(*outcome).or_default() += 1);
        let counts: Vec<String> = counts.iter().map(|(outcome, count)| format!("{count} {outcome}")).collect();
        if counts.is_empty() { "no member has been found".into() } else { counts.join(", ") }
    }

    fn summary(&self, ask: &Ask) -> String {
        let members = match definition(ask).state_check().filter(|_| self.members.is_empty() && self.command.is_some())
        {
            Some(_) => "nothing was watched, since no resource of the plan is a member".into(),
            None => self.counts(),
        };
        match plan::deciding_changes(ask).count() as u64 {
            0 => members,
            changes => format!("{} did not take effect; {members}", text::count(changes, "change")),
        }
    }

    fn report(&self, release: &Waiter, state: State, now: Time) -> Report {
        // A member that was left as an earlier failure had left it has the times of that failure.
        let own = || self.members.iter().filter(|(_, member)| member.is_own).map(|(_, member)| &member.report);
        let began = self.command_started.or(own().filter_map(|report| report.started_at).min());
        let ended = own().filter_map(|report| report.settled_at).chain(self.command.map(|exit| exit.at)).max();
        let verb = own().map(|report| report.operation).reduce(|a, b| if a == b { a } else { Verb::Update });
        let mut whole = Operation {
            key: release.id.clone(),
            verb: verb.unwrap_or_default(),
            state,
            summary: self.summary(&release.ask),
            began: began.unwrap_or(release.registered),
            end: ended.filter(|_| !self.has_running()).into(),
            details: self.details(&release.ask),
            ..Operation::default()
        };
        let accounts = self.reports_of(Outcome::Failed).flat_map(|report| &report.details.failed_accounts);
        whole.failed_accounts = accounts.map(|account| (account.clone(), 1)).collect();

        let mut report = Report::of(&release.ask.resource, &whole, now);
        report.console_url = self.members.iter().find_map(|(_, member)| member.report.console_url.clone());
        (report.labels, report.details.failed_labels) = self.labels(release);
        report
    }

    /// The release's labels, and those of its failed members that it lacks. A failure must reach the filters of the teams
    /// whose members failed, so those members give the labels if there are any.
    fn labels(&self, release: &Waiter) -> (Labels, Vec<String>) {
        let failed = self.reports_of(Outcome::Failed).map(|report| &report.labels);
        let existing = self.members.iter().map(|(_, member)| &member.report).filter(|each| each.raw_status.is_some());
        let mut own = release.ask.labels.clone();
        match failed.clone().next() {
            Some(_) => labels::fill(&mut own, &labels::shared(failed.clone())),
            None => labels::fill(&mut own, &labels::shared(existing.map(|report| &report.labels))),
        }
        let mut more: BTreeSet<String> = failed.flat_map(labels::pairs).collect();
        labels::pairs(&own).iter().for_each(|pair| _ = more.remove(pair));
        (own, more.into_iter().take(MAX_FAILED_LABELS).collect())
    }

    fn targets(&self) -> Targets {
        let mut targets = Targets::default();
        for (outcome, _) in &self.members {
            match outcome {
                Outcome::Deployed | Outcome::Unchanged => targets.count(State::Succeeded),
                Outcome::Failed => targets.count(State::Failed),
                Outcome::NotReached => targets += Targets { total: 1, skipped: 1, ..Targets::default() },
                Outcome::Running | Outcome::Waiting | Outcome::Unknown => targets.count(State::InProgress),
            }
        }
        targets
    }

    fn details(&self, ask: &Ask) -> Details {
        let mut details = Details { targets: Some(self.targets()), ..Details::default() };
        for (outcome, Standing { report, .. }) in &self.members {
            details.members.push(MemberRow::new(*outcome, report));
            if *outcome == Outcome::Running {
                details.add_running(&name(report), report.started_at);
            }
            if !report.state.is_final() && report.details.address.is_some() {
                details.records.extend(report.details.records.iter().cloned());
                details.mails.extend(report.details.mails.iter().cloned());
                details.redirects.extend(report.details.redirects.iter().cloned());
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
            warnings.for_each(|each| {
                details.warn(Warning::OfMember { member: name(report), warning: each.clone().into() })
            });
            details.omit("warnings", report.details.warnings.len().saturating_sub(MAX_FROM_MEMBER) as u64);
        }
        // A change that did not take effect is the root cause, unless a member has failed.
        let changes = plan::list_changes(ask, &mut details);
        let position = if self.reports_of(Outcome::Failed).next().is_some() { details.causes.len() } else { 0 };
        details.causes.splice(position..position, changes);
        details.causes.extend(self.command_failure().map(|failure| Cause::new("the command", None, &failure)));
        details
    }
}
