//! Takes a release from its registration to its verdict, one look at a time.
//!
//! The members are followed in one of three ways, which the question's selector decides.
//!
//! - **`run`.** Each member's latest operation is noted, and then the runner starts its command. While that runs,
//!   members that a listing shows as active are followed, but only for progress. After the command's exit, one waiter
//!   for each member gives its verdict.
//! - **`--since`.** Each member's operations are followed one after another, and its first failure stands. When nothing
//!   has run for the grace, every member is asked once more.
//! - **No selector.** One waiter for each member gives its verdict.
//!
//! In the first two, the release passes only after a last listing that is late enough to show every new member.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::member::{Member, Purpose, Status, Waiters};
use super::verdict::{Ending, Standings};
use super::{Definition, Listing, ListingRequest, MAX_MEMBERS, Runner};
use crate::kinds::Read;
use crate::track::{Answer, Waiter};
use crate::{Ask, Baseline, CommandExit, Exit, Pick, ReadError, Registration, Resource, Time, command, pace};

/// The pause between two looks while answers are expected at any moment.
const QUICK_PAUSE: Duration = Duration::from_millis(250);
/// The shortest pause between two listings.
const LISTING_PAUSE: Duration = Duration::from_secs(5);
/// While the command runs, a member of which listings say nothing is looked at this often.
const PROGRESS_PAUSE: Duration = Duration::from_secs(30);
/// How long a waiter follows a member for progress. A change set that nobody executes would keep it open for days.
const LONGEST_PROGRESS: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stage {
    /// The question has no selector.
    Latest,
    Since(Time),
    BeforeCommand,
    DuringCommand {
        started: Time,
    },
    AfterCommand {
        started: Time,
        exit: CommandExit,
    },
}

/// What the looks at one release remember.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tracker {
    stage: Stage,
    members: Vec<Member>,
    next_listing: Time,
    /// When the last successful listing began, if it was one that the present stage could end on.
    listed: Option<Time>,
    /// The error of the last listing, and since when listings have failed in that way.
    listing_error: Option<(ReadError, Time)>,
    /// The warnings of the last successful listing.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    listing_warnings: BTreeSet<String>,
    /// Why the release must end without a verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    given_up: Option<String>,
}

/// What follows from one look, besides the changes to the tracker and to the release's waiter.
#[derive(Debug)]
pub struct Step {
    /// The members' waiters that are open. Those that the engine does not have yet must be registered.
    pub open: Vec<Registration>,
    /// When to look again, or `None` if the release has ended.
    pub next: Option<Time>,
}

fn definition(ask: &Ask) -> &Definition {
    const EMPTY: &Definition = &Definition { patterns: Vec::new(), excluded: Vec::new(), tags: BTreeMap::new() };
    ask.release.as_deref().unwrap_or(EMPTY)
}

/// The timeout that ends the release itself. A release that is to be signalled goes on after its client has given up.
/// The timeout of `run` counts from the command's exit, so the runner keeps that one.
fn deadline(ask: &Ask) -> Option<Time> {
    ask.deadline.filter(|_| !ask.announce && !ask.has_runner())
}

impl Tracker {
    /// The tracker of a release that has had no look yet.
    pub fn new(ask: &Ask) -> Self {
        let stage = match (&ask.pick, &ask.command) {
            (Pick::Since(since), _) => Stage::Since(*since),
            (Pick::After { .. }, None) => Stage::BeforeCommand,
            (Pick::After { started, .. }, Some(exit)) => Stage::AfterCommand { started: *started, exit: exit.clone() },
            (Pick::Current | Pick::Operation(_), _) => Stage::Latest,
        };
        let (members, next_listing, listed, listing_error, listing_warnings, given_up) = Default::default();
        let mut tracker = Self { stage, members, next_listing, listed, listing_error, listing_warnings, given_up };
        definition(ask).named().for_each(|pattern| _ = tracker.admit(&pattern.resource));
        tracker
    }

    /// The ids of the waiters that the other methods need. `release` is the id of the release's own waiter.
    pub fn waiter_ids(&self, release: &str) -> Vec<String> {
        self.members.iter().flat_map(|member| member.waiter_ids(release)).collect()
    }

    /// Makes the release end without a verdict at its next step.
    pub fn give_up(&mut self, why: &str) {
        self.given_up.get_or_insert_with(|| why.into());
    }

    /// Adds a member, unless the release has it already, and returns it.
    fn admit(&mut self, resource: &Resource) -> Option<&mut Member> {
        let position = self.members.partition_point(|member| member.resource < *resource);
        if self.members.get(position).is_none_or(|member| member.resource != *resource) {
            if self.members.len() == MAX_MEMBERS {
                self.give_up(&format!("the release has more than {MAX_MEMBERS} members: narrow its patterns"));
                return None;
            }
            self.members.insert(position, Member::new(resource.clone()));
        }
        self.members.get_mut(position)
    }

    fn start(&self) -> Option<Time> {
        match self.stage {
            Stage::Since(start)
            | Stage::DuringCommand { started: start }
            | Stage::AfterCommand { started: start, .. } => Some(start),
            Stage::Latest | Stage::BeforeCommand => None,
        }
    }

    fn command(&self) -> Option<&CommandExit> {
        if let Stage::AfterCommand { exit, .. } = &self.stage { Some(exit) } else { None }
    }

    /// Takes the answers of the members' waiters, and what the runner has said. A look begins with this.
    pub fn take_news(&mut self, release: &Waiter, waiters: &Waiters, runner: &Runner, now: Time) {
        let (ask, start) = (&release.ask, self.start().unwrap_or(now));
        self.members.iter_mut().for_each(|member| member.take_answer(release, waiters, start));

        let is_waiting_for_exit = matches!(self.stage, Stage::BeforeCommand | Stage::DuringCommand { .. });
        if let Some(exit) = runner.exit(ask, start, now).filter(|_| is_waiting_for_exit) {
            (self.stage, self.listed, self.listing_error) = (Stage::AfterCommand { started: start, exit }, None, None);
            self.next_listing = now;
            self.members.iter_mut().for_each(|member| member.status = Status::Idle);
            runner.definition(ask).named().for_each(|pattern| _ = self.admit(&pattern.resource));
        }
    }

    /// The time from which a read shows every operation that belongs to the release, as far as is known now. It is
    /// `None` while that cannot be said.
    fn closing(&self, release: &Waiter) -> Option<Time> {
        let Ask { grace, quiet_for, .. } = release.ask;
        let fresh = quiet_for.unwrap_or(pace::FRESH_READ);
        let is_following = |member: &Member| member.status == Status::Asking(Purpose::Follow);
        match &self.stage {
            Stage::AfterCommand { exit, .. } => Some(exit.at + grace.max(fresh)),
            Stage::Since(_) if !self.members.iter().any(is_following) => {
                let last_end = self.members.iter().filter_map(Member::ended).max();
                Some((last_end.unwrap_or(release.registered) + grace.max(fresh)).max(release.registered + fresh))
            }
            _ => None,
        }
    }

    /// What this look must list, if anything. AWS lists 90 days of deleted stacks, so only a listing that the release
    /// could end on includes them.
    pub fn listing_due(&self, release: &Waiter, now: Time) -> Option<ListingRequest> {
        let is_closing = self.closing(release).is_some_and(|closing| now >= closing && self.listed < Some(closing));
        let is_due = now >= self.next_listing || (is_closing && self.listing_error.is_none());
        let follows = matches!(self.stage, Stage::Since(_) | Stage::DuringCommand { .. });
        let is_needed = follows || self.listed.is_none() || (self.stage == Stage::Latest && self.members.is_empty());
        let deleted_since = self.start().filter(|_| is_closing).map(|start| start - pace::CLOCK_ERROR);
        (is_due && is_needed).then_some(ListingRequest { deleted_since, with_named: follows })
    }

    /// Takes the result of the listings that [`Self::listing_due`] asked for at `now`. They took `calls` calls.
    pub fn take_listing(&mut self, release: &Waiter, listing: Read<Listing>, calls: u32, now: Time) {
        let is_closing = self.listing_due(release, now).is_some_and(|request| request.deleted_since.is_some());
        let listing = match listing {
            Ok(listing) => listing,
            Err(error) => {
                let since = error.failing_since(self.listing_error.as_ref(), now);
                // While the command runs, a listing only serves the progress.
                let matters = !matches!(self.stage, Stage::DuringCommand { .. });
                if matters && release.gives_up_on(&error, now.since(since)) {
                    self.give_up(&error.to_string());
                }
                self.next_listing = now + pace::backoff(now.since(since), true);
                self.listing_error = Some((error, since));
                return;
            }
        };
        (self.listing_error, self.listing_warnings) = (None, listing.warnings);
        self.next_listing = now + LISTING_PAUSE.max(pace::pause_for_calls(calls));
        if is_closing || self.start().is_none() {
            self.listed = Some(now);
        }
        let start = self.start().filter(|_| self.command().is_none());
        for (resource, found) in &listing.found {
            if let Some((member, start)) = self.admit(resource).zip(start) {
                member.follow_if_active(found, start, now);
            }
        }
    }

    /// Ends a look: begins the waiters that are needed now, and gives the release's waiter its progress or its answer.
    pub fn step(&mut self, release: &mut Waiter, waiters: &Waiters, now: Time) -> Step {
        self.begin_waiters(release, waiters, now);
        let ending = self.ending(release, waiters, now);
        let standings = self.standings(release, waiters, now);
        if let Some(ending) = ending {
            let mut answer = standings.answer(release, ending, now);
            self.listing_warnings.iter().for_each(|warning| answer.report.details.warn(warning));
            release.end(answer);
            return Step { open: Vec::new(), next: None };
        }
        release.progress = Some(standings.progress(release, self.stage == Stage::BeforeCommand, now));
        let mut open_waiters = self.members.iter().filter_map(|member| member.open_waiter(&release.id, waiters));
        release.trouble = self.listing_error.clone().or_else(|| open_waiters.find_map(|waiter| waiter.trouble.clone()));

        let closing = self.closing(release);
        let is_about_to_end = closing.is_some_and(|closing| (closing..closing + pace::SPACING).contains(&now));
        let pause = match &self.stage {
            // The command waits for this stage to end.
            Stage::BeforeCommand => QUICK_PAUSE,
            Stage::DuringCommand { .. } => Duration::from_secs(3),
            _ if is_about_to_end => QUICK_PAUSE,
            _ if standings.has_running() => pace::SPACING,
            _ => pace::BURST,
        };
        // Each member costs a look a few reads of the table.
        let pause = pause.max(Duration::from_millis(10).saturating_mul(self.members.len() as u32));
        let closing = closing.filter(|closing| *closing > now);
        let open = self.members.iter().filter_map(|member| self.registration(member, release, waiters)).collect();
        Step { open, next: Some(closing.unwrap_or(Time::MAX).min(now + pause)) }
    }

    fn begin_waiters(&mut self, release: &Waiter, waiters: &Waiters, now: Time) {
        let closing = self.closing(release).filter(|closing| now >= *closing);
        for member in self.members.iter_mut().filter(|member| member.status == Status::Idle) {
            match self.stage {
                Stage::BeforeCommand if member.baseline(&release.id, waiters).is_none() => {
                    member.ask(Purpose::Baseline, now);
                }
                Stage::Since(_) if closing > Some(member.confirmed) => member.ask(Purpose::Confirm, now),
                Stage::Since(_) if member.is_unwatched_since(release.registered - pace::SKEW) => {
                    member.ask(Purpose::Follow, now);
                }
                Stage::DuringCommand { .. } if member.is_unwatched_since(now - PROGRESS_PAUSE) => {
                    member.ask(Purpose::Follow, now);
                }
                Stage::Latest | Stage::AfterCommand { .. } => member.ask(Purpose::Judge, now),
                _ => {}
            }
        }
        let is_idle = self.members.iter().all(|member| member.status == Status::Idle);
        if self.stage == Stage::BeforeCommand && self.listed.is_some() && is_idle {
            let mut baselines = self.members.iter().filter_map(|member| member.baseline(&release.id, waiters));
            match baselines.find(|answer| answer.exit == Exit::CannotObserve) {
                Some(unread) => self.give_up(&unread.report.error.clone().unwrap_or_default()),
                None => self.stage = Stage::DuringCommand { started: now },
            }
        }
    }

    /// The question of a member's open waiter.
    fn registration(&self, member: &Member, release: &Waiter, waiters: &Waiters) -> Option<Registration> {
        let Status::Asking(purpose) = member.status else { return None };
        let (whole, rules) = (&release.ask, member.resource.kind.rules());
        let named = definition(whole).patterns.iter().find(|pattern| pattern.resource == member.resource);
        let ask = Ask {
            identity: named.and_then(|pattern| pattern.identity.clone()),
            for_delete: whole.for_delete,
            allow_unchanged: true,
            until: whole.until,
            grace: whole.grace,
            deadline: deadline(whole),
            fail_fast: whole.fail_fast,
            tolerance: Some(whole.tolerance.clone()).filter(|_| rules.has_accounts).unwrap_or_default(),
            quiet_for: whole.quiet_for,
            labels: whole.labels.clone(),
            ..Ask::new(member.resource.clone())
        };
        let next = |start: Time, grace: Duration| Ask {
            pick: Pick::Since(member.next_start(start)),
            allow_unchanged: member.ended().is_none(),
            grace,
            ..ask.clone()
        };
        let ask = match (&self.stage, purpose) {
            (Stage::BeforeCommand, _) => command::before(&ask),
            (Stage::Since(start), Purpose::Confirm) => next(*start, Duration::ZERO),
            // The listing may be fresher than the waiter's first reads.
            (Stage::Since(start), _) => next(*start, pace::FRESH_READ),
            (Stage::DuringCommand { started }, _) => Ask {
                deadline: Some(member.asked + LONGEST_PROGRESS),
                fail_fast: false,
                allow_unchanged: false,
                ..next(*started, pace::FRESH_READ)
            },
            (Stage::AfterCommand { started, exit }, _) => {
                let baseline = member.baseline(&release.id, waiters).and_then(|answer| Baseline::of(&answer.report));
                let grace = (exit.at + whole.grace).since(member.asked);
                command::after_baseline(Ask { grace, ..ask }, baseline, *started, exit)
            }
            (Stage::Latest, _) => ask,
        };
        Some(Registration { id: member.open_id(&release.id)?, ask })
    }

    fn ending(&self, release: &Waiter, waiters: &Waiters, now: Time) -> Option<Ending> {
        let ask = &release.ask;
        let is_complete = match (&self.stage, self.closing(release)) {
            (Stage::Latest, _) => {
                let may_appear = self.members.is_empty() && now < release.registered + ask.grace;
                self.listed.is_some() && !may_appear && self.members.iter().all(|member| member.status == Status::Done)
            }
            (_, Some(closing)) => {
                let has_verdict = |member: &Member| match member.status {
                    Status::Idle => member.confirmed >= closing,
                    status => status == Status::Done,
                };
                self.listed >= Some(closing) && self.members.iter().all(has_verdict)
            }
            (_, None) => false,
        };
        let done = self.members.iter().filter(|member| member.has_final_verdict());
        let mut exits = done.filter_map(|member| Some(member.verdict(&release.id, waiters)?.exit));
        if let Some(why) = &self.given_up {
            Some(Ending::Early(Exit::CannotObserve, why.clone()))
        } else if is_complete {
            Some(Ending::Complete)
        } else if ask.fail_fast && exits.any(Exit::is_failure) {
            Some(Ending::FailedFast)
        } else if deadline(ask).is_some_and(|deadline| now >= deadline) {
            let Answer { exit, report } = release.timed_out(now);
            Some(Ending::Early(exit, report.error.unwrap_or_default()))
        } else {
            let why = || Ending::Early(Exit::Unsettled, "the release had not ended after four days".into());
            (now.since(release.registered) >= pace::EXPIRY).then(why)
        }
    }

    fn standings(&self, release: &Waiter, waiters: &Waiters, now: Time) -> Standings<'_> {
        let standings = self.members.iter().map(|member| {
            let (exit, report) = member.standing(&release.id, waiters, now);
            (exit, report, member.has_final_verdict())
        });
        let command_started = self.start().filter(|_| !matches!(self.stage, Stage::Since(_)));
        Standings::new(standings, command_started, self.command())
    }

    /// Each member's answer as it stands, for the client to print.
    pub fn answers(&self, release: &Waiter, waiters: &Waiters, now: Time) -> Vec<Answer> {
        self.standings(release, waiters, now).into_answers()
    }
}
