//! Counts the results of accounts or instances one at a time, and merges identical causes. Its memory is bounded.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::model::{Cause, Details, Operation, State, Targets, Time, Timeline, cause};

/// More distinct causes than this would not fit a report anyway.
const MAX_CAUSES: usize = 200;
const MAX_PLACES: usize = 10_000;
/// The most accounts or instances that a report lists as children.
const MAX_ROWS: usize = 100;

/// The counts and causes so far.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// The counts so far.
    pub targets: Targets,
    causes: Vec<Cause>,
    positions: HashMap<(Option<String>, String), usize>,
    places: usize,
    omitted_causes: u64,
    omitted_places: u64,
    failed_accounts: BTreeMap<String, u64>,
    skipped: BTreeSet<String>,
    running: Vec<(String, Option<Time>)>,
    timeline: Timeline,
}

impl Tally {
    /// Counts one account or instance, which entered `state` at `changed`. Its code and message matter only if it
    /// failed.
    pub fn add(
        &mut self,
        account: &str,
        region: &str,
        state: State,
        changed: Option<Time>,
        failure: [Option<&str>; 2],
    ) {
        let ([code, message], place) = (failure, format!("{account} {region}"));
        self.targets.count(state);
        self.timeline.add(&place, state, None, changed);
        if state == State::InProgress && self.running.len() < Details::MAX_RUNNING {
            self.running.push((place.clone(), changed));
        }
        if state != State::Failed {
            return;
        }
        *self.failed_accounts.entry(account.into()).or_default() += 1;
        let message = message.unwrap_or("AWS gave no reason");
        let key = (code.map(Into::into), cause::wording(message, &place));
        if let Some(cause) = self.positions.get(&key).and_then(|position| self.causes.get_mut(*position)) {
            cause.count += 1;
            if self.places < MAX_PLACES {
                self.places += 1;
                cause.also.push(place);
            } else {
                self.omitted_places += 1;
            }
        } else if self.causes.len() < MAX_CAUSES {
            self.positions.insert(key, self.causes.len());
            self.causes.push(Cause { at: changed, ..Cause::new(&place, code, message) });
        } else {
            self.omitted_causes += 1;
        }
    }

    /// Counts an account or instance that was left out of the deployment.
    pub fn skip(&mut self, account: &str, region: &str) {
        if self.skipped.insert(format!("{account} {region}")) {
            self.targets.total += 1;
            self.targets.skipped += 1;
        }
    }

    /// Completes `operation`, which stands for a parent's accounts or instances, and has a row for each in `children`.
    pub(crate) fn judge_accounts(self, operation: &mut Operation, noun: &str, remedy: &str) {
        let targets = self.targets;
        self.report_in(operation);
        operation.summary = targets.describe(noun);
        operation.state = match targets {
            Targets { running: 1.., .. } => State::InProgress,
            Targets { failed: 1.., .. } => targets.failure(),
            _ => State::Succeeded,
        };
        let details = &mut operation.details;
        details.causes = std::mem::take(&mut details.causes).into_iter().map(|cause| cause.or_remedy(remedy)).collect();
        details.children.sort_by_key(|row| row.state == State::Succeeded);
        let more = details.children.drain(details.children.len().min(MAX_ROWS)..).count();
        details.omit("children", more as u64);
    }

    /// Writes the counts and the causes, the commonest first, into `operation`.
    pub(crate) fn report_in(mut self, operation: &mut Operation) {
        self.causes.sort_by_key(|cause| std::cmp::Reverse(cause.count));
        operation.failed_accounts = self.failed_accounts;
        operation.timeline = self.timeline;
        let details = &mut operation.details;
        details.targets = Some(self.targets);
        details.causes = self.causes;
        details.skipped = self.skipped.into_iter().collect();
        self.running.iter().for_each(|(place, since)| details.add_running(place, *since));
        details.omit("causes", self.omitted_causes);
        details.omit("places", self.omitted_places);
    }
}
