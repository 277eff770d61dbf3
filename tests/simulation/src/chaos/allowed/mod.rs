//! The oracle's model of the manual: every verdict that is allowed for one question, given what really happened.

mod command;

use std::time::Duration;

use deploywatch_core::waiter::{Ask, Pick, Until};
use deploywatch_core::{Exit, State, Time, Verb};

use super::plot::Plot;
use super::ports::{MAX_SKEW, MAX_STALENESS};
use super::service::Asked;
use super::truth::{Accounts, handler_gap};
use crate::kinds::{Delete, History, Model, Selection, model};
use crate::stage::exit_of;
use crate::world::{Children, Course, Deploy};

// The oracle has its own copy of each promised time, so that a change to the product's cannot pass unnoticed.
/// An operation that began this long before the start of the question is still meant.
const START_SKEW: Duration = Duration::from_secs(5);
/// `run` ignores operations that ended this long before its command started.
const COMMAND_SKEW: Duration = Duration::from_secs(2);
/// A delete does not answer a question if another operation begins this soon after it.
const REPLACEMENT: Duration = Duration::from_secs(10);
/// The time that a wait may take to rule out a stale read.
const FRESH_READ: Duration = Duration::from_secs(7);
/// Without faults, a look's first call is answered this soon.
const FIRST_CALL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug)]
pub enum About<'a> {
    Deploy(&'a Deploy),
    /// Several stack set operations, of which this is the first, and how many instances failed.
    Group(&'a Deploy, u64),
    /// The resource is gone, whichever delete did that.
    Absence,
    /// The verdict on an unchanged resource, or that nothing was found.
    NoOperation,
}

#[derive(Clone, Copy, Debug)]
pub struct Allowed<'a> {
    pub about: About<'a>,
    pub state: State,
    pub exit: Exit,
    /// An answer before this time is wrong, because the result could not be known yet.
    pub known: Time,
    /// In a run without faults, the first look after this time must give the answer.
    pub due: Time,
}

/// One question, and the circumstances in which it was answered.
pub struct Wait<'a> {
    pub plot: &'a Plot,
    pub asked: &'a Asked,
    pub history: Vec<&'a Deploy>,
    pub answered: Time,
    pub fault_free: bool,
    /// Whether AWS could tell how an operation ended once a later one had begun.
    pub keeps_history: bool,
    /// This waiter's entries in `Trace::shown`: which moments of AWS's state each of its looks read.
    pub shown: &'a [(Time, Time)],
}

impl<'a> Wait<'a> {
    fn ask(&self) -> &'a Ask {
        &self.asked.ask
    }

    pub fn model(&self) -> &'static dyn Model {
        model(self.ask().resource.kind)
    }

    pub fn is_grouped(&self) -> bool {
        self.model().facts().selection == Selection::Grouped
    }

    pub fn skew(&self) -> Duration {
        Duration::from_millis(if self.fault_free { 0 } else { MAX_SKEW.unsigned_abs() })
    }

    /// How much older than its own timestamp a look's view of AWS can be.
    pub fn blur(&self) -> Duration {
        Duration::from_millis(if self.fault_free { 0 } else { MAX_STALENESS }) + self.skew() * 2
    }

    fn grace_ends(&self) -> Time {
        self.asked.at + self.ask().grace
    }

    fn next(&self, deploy: &Deploy) -> Option<&'a Deploy> {
        self.history.iter().copied().find(|next| next.serial > deploy.serial)
    }

    /// When the next operation began, so that `deploy` stopped being the latest.
    fn replaced(&self, deploy: &Deploy) -> Time {
        self.next(deploy).map_or(Time::MAX, |next| next.began)
    }

    /// The deploys that were the latest at some moment that one of the waiter's looks may have read.
    pub fn latest(&self) -> Vec<&'a Deploy> {
        let was_latest = |d: &&Deploy| d.began <= self.answered && self.replaced(d) >= self.asked.at - self.blur();
        self.history.iter().copied().filter(was_latest).collect()
    }

    /// The first moment from `from` on, and before the answer, at which nothing had the name.
    fn absent_from(&self, from: Time) -> Option<Time> {
        let shows = |d: Option<&'a Deploy>| d.map_or(Time::MAX, |d| self.model().visible_from(d));
        let removals = self.history.iter().filter(|d| d.removes()).map(|d| (d.ended(), shows(self.next(d))));
        let mut gaps = [(Time::EPOCH, shows(self.history.first().copied()))].into_iter().chain(removals);
        gaps.find(|(start, end)| *end >= from && *start <= self.answered).map(|(start, _)| start.max(from))
    }

    /// Whether the waiter may miss `deploy`. That is allowed where AWS shows only the latest operation, unless some
    /// look saw nothing but this one.
    fn may_miss(&self, deploy: &Deploy) -> bool {
        let hidden = if deploy.removes() { deploy.ended() } else { self.replaced(deploy) };
        let visible = self.model().visible_from(deploy);
        // A waiter that has seen a later operation has selected that one. A look at an organization pack takes several
        // reads, and they contradict each other if the operation ends between them.
        let is_torn =
            |first, last| self.model().facts().is_read_in_parts && first < deploy.ended() && deploy.ended() <= last;
        let mut early = self.shown.iter().take_while(|(_, last)| *last < hidden);
        let was_shown = early.any(|&(first, last)| first > visible && !is_torn(first, last));
        !self.keeps_history
            && hidden <= self.answered
            && (!was_shown || self.model().facts().history == History::InStackLog)
    }

    /// Whether it began just before the question's start and AWS does not date its end, so that it may count as an
    /// earlier one.
    fn may_seem_earlier(&self, deploy: &Deploy) -> bool {
        let facts = self.model().facts();
        // Once a later operation has replaced a success, only the stored report has its end time, and that may be the
        // time of a look.
        let is_hidden = !deploy.fails() && self.replaced(deploy) <= self.answered;
        let undated = (facts.delete == Delete::RemovesTargetUntimed && (deploy.verb == Verb::Delete || is_hidden))
            || (facts.history == History::InStackLog && !self.keeps_history)
            || self.model().forgets_end_times(&self.history);
        // A delete without a time is dated by the start of the look that first sees it, on that function's clock.
        let skew = (self.skew() + FIRST_CALL)
            * u32::from(facts.delete == Delete::RemovesTargetUntimed && deploy.verb == Verb::Delete);
        undated && self.ask().start().is_some_and(|start| self.plot.retries(deploy)[0].began < start + skew)
    }

    fn hidden_ending(&self, deploy: &'a Deploy) -> Vec<Allowed<'a>> {
        let known = if deploy.removes() { deploy.ended() } else { self.replaced(deploy) };
        // After a delete, the waiter allows some seconds for a replacement to appear.
        let due = self.next(deploy).filter(|next| next.removes()).map_or(known, Deploy::ended) + FRESH_READ;
        let hidden = |state| Allowed { about: About::Deploy(deploy), state, exit: Exit::Cancelled, known, due };
        let can_hide = !self.keeps_history && self.next(deploy).is_some();
        [State::Superseded, State::Cancelled].into_iter().filter(|_| can_hide).map(hidden).collect()
    }

    /// Whether `deploy` is a delete that AWS does not date, and that the question takes only because of its time.
    fn is_undated_delete(&self, deploy: &Deploy) -> bool {
        let is_by_time = matches!(self.ask().pick, Pick::Since(_)) && !self.ask().for_delete;
        is_by_time && deploy.verb == Verb::Delete && self.model().facts().delete == Delete::RemovesTargetUntimed
    }

    /// The verdicts on one deploy.
    fn on(&self, deploy: &'a Deploy) -> Vec<Allowed<'a>> {
        let mut allowed = Vec::new();
        for each in self.plot.retries(deploy) {
            allowed.extend(self.hidden_ending(each));
            let (about, state, known) = (About::Deploy(deploy), each.truth(), each.ended());
            let exit = Accounts::touched_by(&[each]).exit(state, &self.ask().tolerance);
            // A delete is confirmed by absence, a failure may yet be followed by its rollback, and a stale read can hide a child.
            let confirmed = each.removes() || each.course == Course::NoRollback || each.children != Children::None;
            let verdict = Allowed { about, state, exit, known, due: known + FRESH_READ * u32::from(confirmed) };
            if exit == Exit::Success && self.is_undated_delete(each) {
                // It passes only if it is recent, and it need not pass unless the first look came before it.
                let first_look = self.shown.first().map_or(Time::MAX, |(_, last)| *last).max(self.asked.at);
                if deploy.began <= first_look + self.blur() + FRESH_READ || !self.fault_free {
                    let refused = Allowed { state: State::NotFound, exit: Exit::NotFound, ..verdict };
                    // The caller adds this time for a first delete, but not for the retry of a failed one.
                    let is_retry = each.removes() && !deploy.removes();
                    allowed.push(if is_retry { self.after_replacement_time(refused) } else { refused });
                }
                if Some(each.began + START_SKEW + self.blur()) < self.ask().start() {
                    continue;
                }
            }
            allowed.push(verdict);
        }
        if self.ask().until == Until::RecordsReady {
            let known = if deploy.verb == Verb::Renew { deploy.began } else { deploy.records_ready() };
            let (about, state) = (About::Deploy(deploy), State::ActionRequired);
            allowed.push(Allowed { about, state, exit: Exit::Success, known, due: deploy.ended() });
        }
        allowed
    }

    /// The verdicts on `deploy` under `--since` with a time. A success counts only together with every later operation
    /// that had begun before the wait. The verdict is then on the first that did not succeed, or else on `deploy`.
    fn on_with_later(&self, deploy: &'a Deploy) -> Vec<Allowed<'a>> {
        let mut allowed = self.on(deploy);
        let may_be_same_deploy = |next: &&Deploy| next.began <= self.asked.at + COMMAND_SKEW + self.skew() * 2;
        let is_followed = matches!(self.ask().pick, Pick::Since(_)) && deploy.truth() == State::Succeeded;
        let later = self.begun_from(|later| later.serial > deploy.serial);
        // AWS gives no start time for a renewal, so it may seem to have begun earlier.
        let is_undated = |next: &&Deploy| next.verb == Verb::Renew && next.began <= self.answered;
        let Some(next) = later.first().filter(|next| is_followed && (may_be_same_deploy(next) || is_undated(next)))
        else {
            return allowed;
        };
        let is_dated = !matches!(next.verb, Verb::Renew | Verb::Delete) || self.keeps_history;
        let must_follow = next.began + self.skew() * 2 < self.asked.at && is_dated && !self.may_miss(next);
        allowed.retain(|own| own.exit != Exit::Success || !must_follow);
        for later in self.on_first_of(&later).into_iter().filter(|later| !matches!(later.about, About::NoOperation)) {
            allowed.push(later);
            if later.exit == Exit::Success {
                allowed.push(Allowed { about: About::Deploy(deploy), state: State::Succeeded, ..later });
            }
        }
        allowed
    }

    /// The verdicts when no operation began: the resource's health with `--allow-unchanged`, and otherwise `not_found`.
    fn without_operation(&self) -> Vec<Allowed<'a>> {
        let (known, due) = (self.grace_ends() - self.skew() * 2, self.grace_ends() + FRESH_READ);
        let plain = |state: State| Allowed { about: About::NoOperation, state, exit: exit_of(state), known, due };
        let judges = self.ask().allow_unchanged && !self.ask().for_delete;
        let mut allowed = Vec::new();
        if !judges || self.absent_from(self.asked.at - self.blur()).is_some() {
            // A delete that may be the one that is meant is followed to its end.
            let deleted = self.latest().into_iter().rfind(|d| d.removes()).map_or(due, |d| d.ended() + FRESH_READ);
            allowed.push(Allowed { due: due.max(deleted), ..plain(State::NotFound) });
        }
        for latest in self.latest().into_iter().filter(|_| judges) {
            let own = self.on(latest).into_iter().map(|own| Allowed { due: own.due.max(due), ..own });
            let after = |allowed| Allowed { known: latest.ended().max(known), due: latest.ended().max(due), ..allowed };
            match latest.verb {
                _ if self.is_grouped() => {
                    let (standing, touched) = (Accounts::standing_after(latest), Accounts::touched_by(&[latest]));
                    let is_judged = matches!(latest.truth(), State::Succeeded | State::PartiallyFailed);
                    // A slow look can read the instances after an operation that it did not see.
                    let failing = standing.not_succeeded() > 0 && !self.fault_free;
                    allowed.extend(failing.then(|| plain(standing.failure())));
                    if is_judged && standing.not_succeeded() > touched.not_succeeded() {
                        let (state, tolerance) = (standing.failure(), &self.ask().tolerance);
                        allowed.push(after(Allowed { exit: standing.exit(state, tolerance), ..plain(state) }));
                        allowed.extend(own.filter(|own| own.exit != Exit::Success));
                    } else if latest.truth() == State::Succeeded {
                        allowed.push(after(plain(State::Succeeded)));
                    } else {
                        allowed.extend(own);
                    }
                    continue;
                }
                // A delete without a time may seem to have begun after the start, and then gets the time of any other.
                _ if latest.removes() && self.model().facts().delete == Delete::RemovesTargetUntimed => {
                    allowed.extend(self.on(latest).into_iter().map(|own| self.after_replacement_time(own)));
                }
                _ if latest.removes() => {}
                // A certificate stays valid while it is being renewed.
                Verb::Renew if latest.ended() >= self.asked.at - self.blur() => {
                    let before = self.history.iter().rfind(|before| before.serial < latest.serial).unwrap();
                    let failed = self.on(before).into_iter().map(|own| Allowed { due, ..own });
                    allowed.extend(if before.fails() { failed.collect() } else { vec![plain(State::Succeeded)] });
                    allowed.extend((!latest.fails()).then(|| after(plain(State::Succeeded))));
                }
                _ if self.model().is_healthy_after(latest) => allowed.push(after(plain(State::Succeeded))),
                _ => {}
            }
            allowed.extend(own);
        }
        allowed
    }

    /// A verdict on a delete is due once no create has followed. A wait without a command allows its whole grace for that.
    fn after_replacement_time(&self, verdict: Allowed<'a>) -> Allowed<'a> {
        let grace = self.ask().grace * u32::from(self.asked.command.is_none());
        Allowed { due: verdict.due.max(self.asked.at) + grace.max(REPLACEMENT + FRESH_READ), ..verdict }
    }

    /// The verdicts on the first of `meant`, or on a later one where the rules pass over it.
    fn on_first_of(&self, meant: &[&'a Deploy]) -> Vec<Allowed<'a>> {
        let mut allowed = Vec::new();
        for &deploy in meant {
            if deploy.began + self.blur() + Duration::from_secs(1) >= self.grace_ends() {
                allowed.extend(self.without_operation());
            }
            let may_pass_over = self.may_miss(deploy) || self.may_seem_earlier(deploy);
            if !deploy.removes() || self.ask().for_delete {
                allowed.extend(self.on_with_later(deploy));
                let retried = self.plot.retries(deploy).len() > 1
                    && self.next(deploy).is_some_and(|next| next.verb == Verb::Delete);
                if !may_pass_over && !retried {
                    return allowed;
                }
                continue;
            }
            // A replacement must be seen, unless it was itself deleted before any look.
            let is_unseen = |next: &Deploy| self.may_miss(next) && self.absent_from(next.ended()).is_some();
            let is_replaced =
                self.next(deploy).is_some_and(|next| next.began <= deploy.ended() + REPLACEMENT && !is_unseen(next));
            let own = self.on(deploy).into_iter().filter(|own| own.exit != Exit::Success || !is_replaced);
            allowed.extend(own.map(|own| self.after_replacement_time(own)));
            if self.next(deploy).is_none() && !may_pass_over {
                return allowed;
            }
        }
        allowed.extend(self.without_operation());
        allowed
    }

    /// The verdicts on the first few of a stack set's operations together. A pass must cover at least `required` of
    /// them, and under `--since` every one that the same tool can have begun.
    fn on_group(&self, meant: &[&'a Deploy], required: usize) -> Vec<Allowed<'a>> {
        let mut allowed = Vec::new();
        if meant.first().is_none_or(|first| first.began + self.blur() >= self.grace_ends()) {
            allowed.extend(self.without_operation());
        }
        // A retry that had begun before the wait, or before the command exited, is part of the same deploy.
        let ended = self.asked.at + COMMAND_SKEW * u32::from(self.asked.command.is_none());
        let limits = [ended - self.skew() * 2, ended + self.skew() * 2];
        for ((count, &last), retries_begin_by) in (1..).zip(meant).flat_map(|each| limits.map(|limit| (each, limit))) {
            let group = &meant[..count];
            let (accounts, unmended) = Accounts::after_retries(group, retries_begin_by);
            let state = match unmended.iter().map(|deploy| deploy.truth()).next() {
                _ if unmended.iter().any(|deploy| deploy.fails()) => accounts.failure(),
                state => state.unwrap_or(State::Succeeded),
            };
            let stopped = unmended.iter().any(|deploy| deploy.course == Course::Stopped);
            let exit = if stopped { exit_of(state) } else { accounts.exit(state, &self.ask().tolerance) };
            let by_time = matches!(self.ask().pick, Pick::Since(_));
            if exit == Exit::Success
                && (count < required || (by_time && self.replaced(last) <= last.ended() + handler_gap(last)))
            {
                continue;
            }
            let quiet = Duration::from_secs_f64((8.0 * last.lasts.as_secs_f64()).sqrt() + 2.0) + FRESH_READ;
            let due = last.ended() + quiet * u32::from(by_time && exit == Exit::Success);
            allowed.push(Allowed {
                about: About::Group(meant[0], accounts.failed()),
                state,
                exit,
                known: last.ended(),
                due,
            });
        }
        allowed
    }

    fn absence(&self, from: Time) -> Option<Allowed<'a>> {
        // Absence shows a delete only of what has existed.
        let known =
            self.absent_from(from).filter(|_| self.history.iter().any(|deploy| deploy.began <= self.answered))?;
        let last_removal = self.history.iter().rfind(|d| d.removes() && d.ended() <= self.answered).map(|d| d.ended());
        let due = last_removal.unwrap_or(known).max(self.asked.at) + FRESH_READ;
        Some(Allowed { about: About::Absence, state: State::Succeeded, exit: Exit::Success, known, due })
    }

    fn begun_from(&self, is_meant: impl Fn(&Deploy) -> bool) -> Vec<&'a Deploy> {
        let fits = |deploy: &&Deploy| !self.ask().for_delete || deploy.verb == Verb::Delete;
        self.history.iter().copied().skip_while(|deploy| !is_meant(deploy)).filter(fits).collect()
    }

    /// An operation that began within the skew, and whose ending is hidden, could have been meant.
    fn just_before(&self, start: Time) -> Vec<Allowed<'a>> {
        let near = self.history.iter().filter(|deploy| deploy.began < start && deploy.began + START_SKEW >= start);
        // ACM gives a failure no time. And a failure that was seen to begin is known, although its end is hidden.
        let is_undated =
            |deploy: &&&Deploy| !self.model().facts().dates_failures || !self.hidden_ending(deploy).is_empty();
        let undated = near.clone().filter(is_undated).flat_map(|deploy| self.on(deploy));
        near.flat_map(|deploy| self.hidden_ending(deploy))
            .chain(undated.filter(|own| own.exit == Exit::Failed))
            .collect()
    }

    fn since(&self, start: Time) -> Vec<Allowed<'a>> {
        let meant = self.begun_from(|deploy| deploy.began + START_SKEW >= start && deploy.ended() >= start);
        if self.is_grouped() {
            return self.on_group(&meant, 0);
        }
        let gone = self.absence(start).filter(|_| self.ask().for_delete);
        // ACM gives a renewal no start time, so one that ended after the start may seem to have begun then.
        let renewal = self.begun_from(|deploy| deploy.verb == Verb::Renew && deploy.ended() >= start);
        let renewal =
            if renewal.first().is_some_and(|first| first.began < start) { self.on_first_of(&renewal) } else { vec![] };
        [self.on_first_of(&meant), renewal, self.just_before(start), gone.into_iter().collect()].concat()
    }

    pub fn allowed(&self) -> Vec<Allowed<'a>> {
        let (ask, mut allowed) = (self.ask(), self.by_selector());
        if ask.for_delete
            && let Some(absent) = self.absent_from(self.asked.at - self.blur())
        {
            // Nothing need show that an absent resource ever existed. Then only `--allow-unchanged` passes.
            let state = if ask.allow_unchanged { State::Succeeded } else { State::NotFound };
            let is_never_seen = self
                .shown
                .iter()
                .all(|(first, _)| self.absent_from(*first - self.blur()) <= Some(*first + self.blur()));
            let due = absent.max(self.grace_ends()) + FRESH_READ;
            allowed.extend(is_never_seen.then(|| Allowed {
                about: About::NoOperation,
                state,
                exit: exit_of(state),
                known: absent,
                due,
            }));
        }
        // A wait that finds its operation ended rules out that a stale read hides a later one.
        let rules_out = matches!(ask.pick, Pick::Current | Pick::Since(_)) && ask.until != Until::Now;
        let fresh = self.asked.at + FRESH_READ * u32::from(rules_out);
        allowed.into_iter().map(|allowed| Allowed { due: allowed.due.max(fresh), ..allowed }).collect()
    }

    fn by_selector(&self) -> Vec<Allowed<'a>> {
        let ask = self.ask();
        match (&ask.pick, self.asked.command) {
            _ if self.model().facts().selection == Selection::ByToken => self.on_first_of(&self.history),
            (_, Some((noted, started))) => self.after_command(noted, started),
            (Pick::Since(start), _) => self.since(*start),
            (pick, _) => {
                let mut allowed: Vec<_> =
                    self.absence(self.asked.at - self.blur()).filter(|_| ask.for_delete).into_iter().collect();
                if let Pick::Operation(id) = pick {
                    let named = self.history.iter().copied().find(|deploy| deploy.operation_id() == *id);
                    allowed.extend(named.iter().flat_map(|deploy| self.on(deploy)));
                    if named.is_none_or(|deploy| self.may_miss(deploy)) {
                        allowed.extend(self.without_operation());
                    }
                    return allowed;
                }
                let fitting = self.latest().into_iter().filter(|deploy| !ask.for_delete || deploy.verb == Verb::Delete);
                allowed.extend(fitting.flat_map(|deploy| self.on(deploy)));
                // An organization pack's Put and its status come from separate reads, and a stale Put is that of the
                // deploy before.
                let first = self
                    .latest()
                    .first()
                    .map(|first| first.serial)
                    .filter(|_| self.model().facts().is_read_in_parts && !self.fault_free);
                let last_put =
                    self.history.iter().rfind(|deploy| Some(deploy.serial) < first && deploy.verb != Verb::Delete);
                allowed.extend(last_put.into_iter().flat_map(|put| self.hidden_ending(put)));
                let no_delete = ask.for_delete && self.latest().iter().any(|deploy| deploy.verb != Verb::Delete);
                if no_delete || self.absent_from((self.grace_ends() - self.blur()).min(self.answered)).is_some() {
                    allowed.extend(self.without_operation());
                }
                allowed
            }
        }
    }
}
