//! A stack set's present instances. They say whether the set is healthy, and they rebuild `StackInstancesGroup`, a
//! property that AWS never reads back.

use std::collections::{BTreeMap, BTreeSet};

use super::judge::{Instance, SUSPENDED, StackSet};
use super::statuses::STACK_INSTANCE;
use crate::{InstanceGroup, Operation, Override, State, Tally, TargetsOfGroup, text};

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
    inoperable: Vec<(String, String)>,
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
        if status == "INOPERABLE" {
            self.inoperable.push((account.clone(), region.clone()));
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
    pub fn add_target(&mut self, pair: Pair) {
        self.pairs.entry(pair).or_default();
    }

    /// For each target and region, one account whose instance is read for the parameter overrides.
    pub fn samples(&self) -> Vec<(Pair, String)> {
        self.pairs.iter().filter_map(|(pair, account)| Some((pair.clone(), account.clone()?))).collect()
    }

    /// Records the parameter overrides of each target and region.
    pub fn set_overrides(&mut self, overrides: BTreeMap<Pair, Vec<Override>>) {
        self.overrides = overrides;
        self.overrides.values_mut().for_each(|list| list.sort());
    }

    /// Whether the parameter overrides have been read.
    pub fn has_overrides(&self) -> bool {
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

    /// Names the `INOPERABLE` instances that `operation` has no result for, since updates leave those out silently.
    pub fn warn_of_inoperable(&self, operation: &mut Operation) {
        let left_out: Vec<_> =
            self.inoperable.iter().filter(|place| !operation.instances.contains_key(place)).collect();
        if !left_out.is_empty() {
            let names: Vec<String> =
                left_out.iter().take(MAX_NAMED).map(|(account, region)| format!("{account} {region}")).collect();
            let (count, names) = (text::count(left_out.len() as u64, "INOPERABLE instance"), names.join(", "));
            operation
                .details
                .warn(&format!("the operation left out {count}, which must be deleted and made again: {names}"));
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
            standing.details.warn(&format!("no operation has brought {resting} up to date; AWS shows that as PENDING"));
        }
        if targets.failed + targets.cancelled > 0 {
            standing.state = targets.failure();
            standing.summary = format!(
                "nothing was deployed, and earlier operations left this result: {}",
                targets.describe("instance")
            );
        }
        if targets.running > 0 {
            standing.summary = format!("no operation is running, but {}", targets.describe("instance"));
            standing.dispute(standing.summary.clone());
        }
        Some(standing)
    }
}
