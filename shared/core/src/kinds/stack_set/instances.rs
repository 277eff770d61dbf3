//! A stack set's present instances. They say whether the set is healthy, and they rebuild `StackInstancesGroup`, a
//! property that AWS never reads back.

use std::collections::{BTreeMap, BTreeSet};

use super::inoperable::{Placed, passed_over};
use super::judge::{Instance, Results, SUSPENDED, SetOperation, StackSet};
use super::statuses::STACK_INSTANCE;
use crate::kinds::Tally;
use crate::model::{InstanceGroup, Operation, Override, State, TargetsOfGroup, Warning};
use crate::text;

/// A warning names this many instances, and counts the rest.
const MAX_NAMED: usize = 10;

/// A deployment target (an account or an organizational unit), and a region.
pub type Pair = (String, String);

/// A summary of a stack set's instances, built page by page.
#[derive(Clone, Debug)]
pub struct Layout {
    set: StackSet,
    /// Each pair, with an account that has an instance there.
    pairs: BTreeMap<Pair, Option<String>>,
    overrides: BTreeMap<Pair, Vec<Override>>,
    tally: Tally,
    /// How many instances are `PENDING`.
    resting: u64,
    inoperable: Vec<Placed>,
    /// The instances that an update can reach.
    operable: Vec<Placed>,
    /// The account and region of each instance whose account is suspended.
    pub suspended: BTreeSet<(String, String)>,
}

impl Layout {
    /// Starts with no instances.
    pub fn new(set: StackSet) -> Self {
        Self {
            set,
            pairs: BTreeMap::new(),
            overrides: BTreeMap::new(),
            tally: Tally::default(),
            resting: 0,
            inoperable: Vec::new(),
            operable: Vec::new(),
            suspended: BTreeSet::new(),
        }
    }

    /// Counts one instance.
    pub fn add(&mut self, instance: &Instance) {
        let Instance { account, region, status, reason, organizational_unit, .. } = instance;
        let target = if self.set.service_managed { organizational_unit.as_ref() } else { Some(account) };
        if let Some(target) = target.filter(|target| !target.is_empty()) {
            self.pairs.entry((target.clone(), region.clone())).or_insert_with(|| Some(account.clone()));
        }
        let placed = Placed { place: (account.clone(), region.clone()), unit: organizational_unit.clone() };
        match status.as_str() {
            "INOPERABLE" => self.inoperable.push(placed),
            SUSPENDED => {}
            _ => self.operable.push(placed),
        }
        if status == "PENDING" {
            // An update of some instances leaves the others `PENDING` until a later operation reaches them. That is not
            // a failure.
            self.resting += 1;
            self.tally.skip(account, region);
        } else if status == SUSPENDED {
            self.suspended.insert((account.clone(), region.clone()));
            self.tally.skip(account, region);
        } else {
            self.tally.add(account, region, STACK_INSTANCE.read(status).state, None, [None, reason.as_deref()]);
        }
    }

    /// Adds a target that has no instances, such as an empty organizational unit.
    pub(crate) fn add_target(&mut self, pair: Pair) {
        self.pairs.entry(pair).or_default();
    }

    /// For each target and region, one account whose instance is read for the parameter overrides.
    pub fn samples(&self) -> Vec<(Pair, String)> {
        self.pairs.iter().filter_map(|(pair, account)| Some((pair.clone(), account.clone()?))).collect()
    }

    /// Records the parameter overrides of each target and region.
    pub(crate) fn set_overrides(&mut self, overrides: BTreeMap<Pair, Vec<Override>>) {
        self.overrides = overrides;
        self.overrides.values_mut().for_each(|list| list.sort());
    }

    /// Whether the parameter overrides have been read.
    pub(crate) fn has_overrides(&self) -> bool {
        !self.overrides.is_empty()
    }

    /// Targets with the same regions and overrides form one group. Every list is sorted.
    pub fn groups(&self) -> Vec<InstanceGroup> {
        let mut regions: BTreeMap<(&str, &[Override]), Vec<String>> = BTreeMap::new();
        for pair @ (target, region) in self.pairs.keys() {
            let overrides = self.overrides.get(pair).map_or(&[][..], Vec::as_slice);
            regions.entry((target, overrides)).or_default().push(region.clone());
        }
        let mut targets: BTreeMap<(Vec<String>, &[Override]), Vec<String>> = BTreeMap::new();
        for ((target, overrides), regions) in regions {
            targets.entry((regions, overrides)).or_default().push(target.into());
        }
        let group = |((regions, overrides), targets): ((Vec<String>, &[Override]), Vec<String>)| InstanceGroup {
            deployment_targets: if self.set.service_managed {
                TargetsOfGroup { organizational_unit_ids: targets, ..TargetsOfGroup::default() }
            } else {
                TargetsOfGroup { accounts: targets, ..TargetsOfGroup::default() }
            },
            regions,
            parameter_overrides: overrides.to_vec(),
        };
        targets.into_iter().map(group).collect()
    }

    /// Adds a failure to the results of an update for each `INOPERABLE` instance that it covers.
    pub(crate) fn add_inoperable(&self, update: &SetOperation, results: &mut Results) {
        for instance in passed_over(&self.inoperable, &self.operable, &update.accounts, |place| results.has(place)) {
            results.add_inoperable(&instance.place);
        }
    }

    /// Names the `INOPERABLE` instances that lie outside `operation`.
    pub(crate) fn warn_of_inoperable(&self, operation: &mut Operation) {
        let places = self.inoperable.iter().map(|instance| &instance.place);
        let outside: Vec<_> = places.filter(|place| !operation.instances.contains_key(place)).collect();
        if !outside.is_empty() {
            let names: Vec<String> =
                outside.iter().take(MAX_NAMED).map(|(account, region)| format!("{account} {region}")).collect();
            let (count, names) = (text::count(outside.len() as u64, "INOPERABLE instance"), names.join(", "));
            operation.details.warn(Warning::InoperableInstances { count, names });
        }
    }

    /// The verdict of `--allow-unchanged`, if the instances are worse than the latest operation says. That operation
    /// may have succeeded in one region while an earlier failure remains in another.
    pub fn standing(&self, latest: Option<&Operation>) -> Option<Operation> {
        let targets = self.tally.targets;
        let hides_failures = |latest: &Operation| {
            let own = latest.details.targets.unwrap_or_default();
            let knows_more = targets.failed + targets.cancelled > own.failed + own.cancelled || targets.running > 0;
            latest.state == State::PartiallyFailed && knows_more
        };
        let mut standing = match latest {
            Some(latest) if latest.state == State::Succeeded || hides_failures(latest) => latest.unchanged(),
            Some(_) => return None,
            None => Operation { key: self.set.id.clone(), ..Operation::default() }.unchanged(),
        };
        self.tally.clone().report_in(&mut standing);
        standing.details.stack_instances_group = Some(self.groups());
        if self.resting > 0 {
            let resting = text::count(self.resting, "instance");
            standing.details.warn(Warning::PendingInstances(resting));
        }
        if targets.failed + targets.cancelled > 0 {
            standing.state = targets.failure();
            standing.summary = format!("earlier operations left this result: {}", targets.describe("instance"));
        }
        if targets.running > 0 {
            standing.dispute(format!("no operation is running, but {}", targets.describe("instance")));
        }
        Some(standing)
    }
}
