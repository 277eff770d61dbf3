//! Takes a release from its registration to its verdict, one look at a time.
//!
//! The members are followed in one of three ways, which the question's selector decides.
//!
//! - **`run`.** Each member's latest operation is noted, and then the runner starts its command. While that runs,
//!   members that a listing shows as active are followed, but only for progress. After the command's exit, one waiter
//!   for each member gives its verdict.
//! - **`--since`.** Each member's operations are followed one after another, and its first failure stands.
//! - **No selector.** One waiter for each member gives its verdict.
//!
//! The release passes only after a *closing* listing, which is late enough to show every new member. In the first two,
//! each member is also read once more at that time, because a further operation may have begun on it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::member::{Member, Purpose, Status, Waiters};
use super::member_question::member_ask;
use super::membership::{Membership, Since};
use super::verdict::{Coverage, Ending, Standing, Standings};
use super::{Listing, ListingRequest, Runner, plan};
use crate::kinds::{Found, Read};
use crate::model::{Exit, ReadError, Resource, Time, pace};
use crate::waiter::{
    Answer, Ask, CommandExit, Deciding, Definition, MAX_MEMBERS, Origin, Pattern, Pick, Registration, Until, Waiter,
};

/// The pause between two looks while answers are expected at any moment.
const QUICK_PAUSE: Duration = Duration::from_millis(250);
/// The shortest pause between two listings.
const LISTING_PAUSE: Duration = Duration::from_secs(5);
/// While the command runs, a member of which listings say nothing is looked at this often.
const PROGRESS_PAUSE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stage {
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
    #[serde(flatten)]
    membership: Membership,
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

pub(super) fn definition(ask: &Ask) -> &Definition {
    const EMPTY: &Definition = &Definition {
        patterns: Vec::new(),
        namesakes: Vec::new(),
        excluded: Vec::new(),
        tags: BTreeMap::new(),
        origin: Origin::Targets,
    };
    ask.release.as_deref().unwrap_or(EMPTY)
}

/// The timeout that ends the release itself. A release that is to be signalled goes on after its client has given up.
/// The timeout of `run` counts from the command's exit, so the runner keeps that one.
pub(super) fn deadline(ask: &Ask) -> Option<Time> {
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
        let (members, next_listing, listed, listing_error, membership, given_up) = Default::default();
        let mut tracker = Self { stage, members, next_listing, listed, listing_error, membership, given_up };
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
    pub fn take_news(&mut self, release: &mut Waiter, waiters: &Waiters, runner: &Runner, now: Time) {
        let start = self.start().unwrap_or(now);
        self.members.iter_mut().for_each(|member| member.take_answer(release, waiters, start));

        let is_waiting_for_exit = matches!(self.stage, Stage::BeforeCommand | Stage::DuringCommand { .. });
        if let Some(exit) = runner.exit(&release.ask, start, now).filter(|_| is_waiting_for_exit) {
            (self.stage, self.listed, self.listing_error) = (Stage::AfterCommand { started: start, exit }, None, None);
            self.next_listing = now;
            self.members.iter_mut().for_each(|member| member.status = Status::Idle);
            release.ask.release.iter_mut().for_each(|definition| runner.revise(definition));
            definition(&release.ask).named().for_each(|pattern| _ = self.admit(&pattern.resource));
        }
    }

    /// The time from which a read shows every operation that began within the grace after `from`.
    fn after_grace(release: &Waiter, from: Time) -> Time {
        let quiet = release.ask.quiet_for.unwrap_or(pace::FRESH_READ);
        from + quiet.max(release.ask.grace + quiet.min(pace::FRESH_READ))
    }

    /// The time from which a read shows every operation that belongs to the release, as far as is known now. It is
    /// `None` while that cannot be said.
    fn closing(&self, release: &Waiter) -> Option<Time> {
        let fresh = release.ask.quiet_for.unwrap_or(pace::FRESH_READ);
        let last_end = self.members.iter().filter_map(Member::ended).max();
        let is_following = |member: &Member| member.status == Status::Asking(Purpose::Follow);
        let is_judged = |member: &Member| member.has_passed || member.status == Status::Done;
        match &self.stage {
            Stage::Latest if release.ask.until == Until::Now => Some(Time::EPOCH),
            Stage::Latest => Some(release.began() + fresh),
            // No listing can find a member that the command's own files do not show.
            Stage::AfterCommand { exit, .. }
                if self.members.is_empty() && !definition(&release.ask).origin.is_certain() =>
            {
                Some(exit.at)
            }
            Stage::AfterCommand { exit, .. } if self.members.iter().all(is_judged) => {
                last_end.max(Some(Self::after_grace(release, exit.at)))
            }
            Stage::Since(_) if !self.members.iter().any(is_following) => {
                Some(Self::after_grace(release, last_end.unwrap_or(release.registered)).max(release.registered + fresh))
            }
            _ => None,
        }
    }

    /// Whether a pattern has matched nothing so far, or the release has no member.
    fn lacks_members(&self, release: &Waiter) -> bool {
        self.members.is_empty() || !self.unmatched(release).is_empty()
    }

    fn unmatched<'a>(&self, release: &'a Waiter) -> Vec<&'a Pattern> {
        let members: Vec<&Resource> = self.members.iter().map(|member| &member.resource).collect();
        self.membership.unmatched(definition(&release.ask), &members)
    }

    /// What this look must list, if anything. AWS lists 90 days of deleted stacks, so only a listing that the release
    /// could end on includes them.
    pub fn listing_due(&self, release: &Waiter, now: Time) -> Option<ListingRequest> {
        let is_closing = self.closing(release).is_some_and(|closing| now >= closing && self.listed < Some(closing));
        let is_due = now >= self.next_listing || (is_closing && self.listing_error.is_none());
        let is_needed = match &self.stage {
            Stage::Since(_) | Stage::DuringCommand { .. } => true,
            Stage::BeforeCommand => self.listed.is_none(),
            Stage::Latest => self.lacks_members(release),
            Stage::AfterCommand { exit, .. } => now < Self::after_grace(release, exit.at),
        };
        let follows = matches!(self.stage, Stage::Since(_) | Stage::DuringCommand { .. });
        let request = ListingRequest {
            deleted_since: is_closing.then(|| self.start().unwrap_or(release.began()) - pace::CLOCK_ERROR),
            with_named: follows || (is_closing && self.command().is_some()),
            for_delete: release.ask.for_delete,
            stack_sets: release.ask.stack_sets,
        };
        (is_due && (is_needed || is_closing)).then_some(request)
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
        self.listing_error = None;
        self.next_listing = now + LISTING_PAUSE.max(pace::pause_for_calls(calls));
        if is_closing || self.stage == Stage::BeforeCommand {
            self.listed = Some(now);
        }
        self.take_members(release, &listing, now);
        if let Some(start) = self.start().filter(|_| is_closing) {
            let mut by_name: BTreeMap<&Resource, Vec<&Found>> = BTreeMap::new();
            listing.found.iter().for_each(|(resource, found)| by_name.entry(resource).or_default().push(found));
            for member in &mut self.members {
                member.confirm_by_listing(by_name.get(&member.resource).map_or(&[], Vec::as_slice), start, now);
            }
        }
        // A command must not run if the release could not pass afterwards.
        if let Some(why) = self.membership.hidden.first().filter(|_| self.stage == Stage::BeforeCommand).cloned() {
            self.give_up(&why);
        }
    }

    /// Admits the new members in a listing, and follows those that it shows as active.
    fn take_members(&mut self, release: &Waiter, listing: &Listing, now: Time) {
        let (ask, start) = (&release.ask, self.start());
        // An age reaches back to earlier deploys, and to the change sets that they left.
        let recently = (ask.deciding == Deciding::Last).then(|| release.began() - ask.grace);
        let since = Since { start, change_sets: start.max(recently) };
        self.membership.take(listing, definition(ask), since);
        let followed_from = start.filter(|_| self.command().is_none());
        for (resource, found) in &listing.found {
            let is_member = self.members.binary_search_by(|member| member.resource.cmp(resource)).is_ok();
            if (is_member || self.membership.admits(resource, found, definition(ask), since))
                && let Some((member, start)) = self.admit(resource).zip(followed_from)
            {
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
            let coverage = Coverage {
                unmatched: self.unmatched(release),
                warnings: self
                    .membership
                    .warnings(standings.has_begun())
                    .into_iter()
                    .chain(plan::unread_state(&release.ask))
                    .collect(),
            };
            let answer = standings.answer(release, ending, &coverage, now);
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
                Stage::AfterCommand { .. } if member.has_passed && closing > Some(member.confirmed) => {
                    member.ask(Purpose::Confirm, now);
                }
                Stage::Latest | Stage::AfterCommand { .. } if !member.has_passed => member.ask(Purpose::Judge, now),
                _ => {}
            }
        }
        let is_idle = self.members.iter().all(|member| member.status == Status::Idle);
        if self.stage == Stage::BeforeCommand && self.listed.is_some() && is_idle {
            let mut baselines = self.members.iter().filter_map(|member| member.baseline(&release.id, waiters));
            let is_certain = definition(&release.ask).origin.is_certain();
            match baselines.find(|answer| answer.exit == Exit::CannotObserve && is_certain) {
                Some(unread) => self.give_up(&unread.report.error.clone().unwrap_or_default()),
                None => self.stage = Stage::DuringCommand { started: now },
            }
        }
    }

    /// The question of a member's open waiter.
    fn registration(&self, member: &Member, release: &Waiter, waiters: &Waiters) -> Option<Registration> {
        let Status::Asking(purpose) = member.status else { return None };
        let ask = member_ask(member, purpose, &self.stage, release, waiters);
        Some(Registration { id: member.open_id(&release.id)?, ask })
    }

    fn ending(&self, release: &Waiter, waiters: &Waiters, now: Time) -> Option<Ending> {
        let ask = &release.ask;
        let is_complete = match (&self.stage, self.closing(release)) {
            (Stage::Latest, closing) => {
                let may_appear = self.lacks_members(release) && now < release.registered + ask.grace;
                let is_done = self.members.iter().all(|member| member.status == Status::Done);
                self.listed >= closing && !may_appear && is_done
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
        } else if ask.fail_fast && (exits.any(Exit::is_failure) || plan::deciding_changes(ask).next().is_some()) {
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
        let definition = definition(&release.ask);
        let standings = self.members.iter().map(|member| {
            let (exit, report) = member.standing(&release.id, waiters, now);
            let standing = Standing {
                is_own: member.is_own(&report, release, waiters, self.start()),
                role: definition.role(&member.resource),
                is_final: member.has_final_verdict(),
                exit,
                report,
            };
            plan::as_planned(standing, definition.planned(&member.resource), now)
        });
        let standings = standings.chain(plan::unlocated(&release.ask, now));
        let command_started = self.start().filter(|_| !matches!(self.stage, Stage::Since(_)));
        Standings::new(standings.collect(), command_started, self.command())
    }

    /// Each member's answer as it stands, for the client to print.
    pub fn answers(&self, release: &Waiter, waiters: &Waiters, now: Time) -> Vec<Answer> {
        self.standings(release, waiters, now).into_answers()
    }
}
