//! Compares lists: by position where order matters, and otherwise by matching members one to one.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::matching::{self, Catalogue, Pairing};
use super::{Comparer, Mode, Spot, TYPE_RULE, drifts, order};
use crate::node::Node;
use crate::rules::Rule;
use crate::{Finding, value};

/// The most differing members that get an explanation.
const MAX_EXPLAINED: usize = 20;
/// The most comparisons that are remembered although they found drift.
const MAX_REMEMBERED: usize = 4096;

/// Two lists, and the comparisons that have been made between their members.
struct Lists<'a, 'v> {
    comparer: &'a Comparer<'a>,
    spot: &'a Spot<'v>,
    /// The schema of the members.
    node: Node<'v>,
    desired: &'v [Value],
    actual: &'a [Value],
    /// Without these, each level of nested lists would multiply the work.
    remembered: RefCell<HashMap<(usize, usize), Vec<Finding>>>,
}

impl Comparer<'_> {
    pub(super) fn list<'v>(&self, spot: &Spot<'v>, desired: &'v [Value], actual: &[Value]) -> Vec<Finding> {
        let lists = Lists::new(self, spot, desired, actual);
        lists.by_position().unwrap_or_else(|| lists.by_pairing())
    }

    /// The position in `actual` of each member of `desired` that matches one.
    pub(super) fn partners<'v>(
        &self,
        spot: &Spot<'v>,
        desired: &'v [Value],
        actual: &[Value],
    ) -> HashMap<usize, usize> {
        let lists = Lists::new(self, spot, desired, actual);
        if lists.by_position().is_some() {
            return (0..desired.len()).zip(0..).collect();
        }
        let known: Vec<_> =
            desired.iter().enumerate().filter(|(_, own)| !value::is_unresolved(own, &lists.node)).collect();
        let fits = |own: usize, other: usize| !drifts(&lists.against(own, other));
        let Pairing { mut partners, mut free, .. } = matching::pair(&known, actual, fits);
        // A member with few fields can match several. It stands for the one in its own position, if that is among them.
        for (own, _) in known {
            if free.contains(&own) && fits(own, own) {
                free.remove(&own);
                free.extend(partners.insert(own, own));
            }
        }
        partners
    }
}

/// The most members that an unresolved function in a list can stand for.
fn most_members(function: &Value) -> usize {
    if value::function(function).is_some_and(|(name, _)| value::is_macro(name)) { usize::MAX } else { 1 }
}

impl<'a, 'v> Lists<'a, 'v> {
    fn new(comparer: &'a Comparer<'a>, spot: &'a Spot<'v>, desired: &'v [Value], actual: &'a [Value]) -> Self {
        Self { comparer, spot, node: spot.node.items(), desired, actual, remembered: RefCell::default() }
    }

    fn member(&self, own: usize) -> Spot<'v> {
        self.spot.member(own, &self.node)
    }

    fn why(&self, rule: &Rule) -> Option<&str> {
        self.comparer.schema.rules.why(&self.spot.path, rule)
    }

    fn against(&self, own: usize, other: usize) -> Vec<Finding> {
        if let Some(findings) = self.remembered.borrow().get(&(own, other)) {
            return findings.clone();
        }
        let Some(member) = self.desired.get(own) else { return Vec::new() };
        let findings = self.comparer.compare(&self.member(own), member, self.actual.get(other));
        if !drifts(&findings) || self.remembered.borrow().len() < MAX_REMEMBERED {
            self.remembered.borrow_mut().insert((own, other), findings.clone());
        }
        findings
    }

    /// The findings, if each member matches the one at its own position.
    fn by_position(&self) -> Option<Vec<Finding>> {
        let each = (0..self.desired.len()).map(|index| Some(self.against(index, index)).filter(|found| !drifts(found)));
        Some((self.desired.len() == self.actual.len()).then(|| each.collect::<Option<Vec<_>>>())??.concat())
    }

    fn by_pairing(&self) -> Vec<Finding> {
        let (functions, known): (Vec<_>, Vec<_>) =
            self.desired.iter().enumerate().partition(|(_, member)| value::is_unresolved(member, &self.node));
        let Pairing { partners, free: mut extra, .. } =
            matching::pair(&known, self.actual, |own, other| !drifts(&self.against(own, other)));
        let pairs: Vec<(usize, usize)> =
            known.iter().filter_map(|(own, _)| Some((*own, *partners.get(own)?))).collect();
        let mut findings: Vec<Finding> = pairs.iter().flat_map(|(own, other)| self.against(*own, *other)).collect();
        // A wildcard is drift only if none of the functions can have given it.
        let widened = extra.iter().filter_map(|other| self.actual.get(*other)).find_map(|read| {
            let each = functions.iter().map(|(own, function)| self.member(*own).widened(function, read));
            each.collect::<Option<Vec<_>>>()?.pop()
        });
        findings.extend(widened.into_iter().flatten());
        findings.extend(functions.iter().flat_map(|(own, function)| self.member(*own).unresolved(function)));

        let mut missing: Vec<(usize, &Value)> =
            known.into_iter().filter(|(own, _)| !partners.contains_key(own)).collect();
        findings.extend(self.excuse_members(&mut missing, &mut extra));
        let unknown = functions.iter().map(|(_, function)| most_members(function)).fold(0, usize::saturating_add);
        let filled = self.comparer.schema.why_filled(&self.spot.path, &self.spot.node);
        if missing.is_empty() && (extra.len() <= unknown || filled.is_some()) {
            if let Some(why) = filled.filter(|_| extra.len() > unknown) {
                findings.extend(self.spot.equivalent("filled", why));
            } else if self.desired.len() == self.actual.len() || !pairs.is_sorted_by_key(|(_, other)| other) {
                findings.extend(self.reordered());
            }
            return findings;
        }
        findings.extend(self.explain(&missing, &mut extra, filled.is_some()));
        if missing.len() > MAX_EXPLAINED {
            findings.extend(self.spot.drift(&format!("up to {} more members differ", missing.len() - MAX_EXPLAINED)));
        } else if filled.is_none() && extra.len() > unknown {
            let shown = extra.iter().filter_map(|other| Some((other, self.actual.get(*other)?))).take(MAX_EXPLAINED);
            findings.extend(shown.flat_map(|(other, member)| {
                self.spot.drift(&format!("member {other}, {}, is not declared", self.spot.show(member)))
            }));
        }
        findings
    }

    /// Takes out the unpaired members that a rule says AWS drops or adds.
    fn excuse_members(&self, missing: &mut Vec<(usize, &Value)>, extra: &mut BTreeSet<usize>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (rule, why) in self.comparer.schema.rules.at(&self.spot.path) {
            let before = missing.len() + extra.len();
            match rule {
                Rule::DropsEmptyValues => {
                    missing.retain(|(_, member)| !member.get("Value").is_none_or(value::is_empty))
                }
                Rule::Includes(sibling) => {
                    extra.retain(|other| self.actual.get(*other) != self.spot.holder.get(sibling))
                }
                _ => {}
            }
            if missing.len() + extra.len() < before {
                findings.extend(self.spot.equivalent(TYPE_RULE, why));
            }
        }
        findings
    }

    /// Compares each missing member with the most similar extra one, which shows the part that differs.
    fn explain(&self, missing: &[(usize, &Value)], extra: &mut BTreeSet<usize>, is_filled: bool) -> Vec<Finding> {
        let catalogue = Catalogue::canonical(self.actual);
        let explain = |&(own, member): &(usize, &Value)| {
            let counterpart = catalogue.most_similar(member, extra).or(extra.first().copied().filter(|_| !is_filled));
            match counterpart.filter(|_| member.is_object()).and_then(|other| extra.take(&other)) {
                Some(other) => self.against(own, other),
                None => {
                    let inner = self.member(own);
                    inner.drift(&format!("{} is declared, but the list lacks it", inner.show(member)))
                }
            }
        };
        missing.iter().take(MAX_EXPLAINED).flat_map(explain).collect()
    }

    fn reordered(&self) -> Vec<Finding> {
        let spot = self.spot;
        // A free-form value has no schema that could say its order is irrelevant, so order counts.
        let ordered = spot.mode == Mode::Program
            || (spot.mode == Mode::Model && (spot.node.is_ordered() || spot.node.is_blank()));
        match (self.why(&Rule::Ordered), self.why(&Rule::Unordered)) {
            (Some(why), _) if spot.mode == Mode::Model => spot.drift(&format!("the order differs, and {why}")),
            (_, Some(why)) => spot.equivalent(TYPE_RULE, why),
            _ if ordered => match order::why_unordered(spot).filter(|_| spot.mode == Mode::Model) {
                Some(why) => spot.equivalent("set", why),
                None => spot.drift("the order differs"),
            },
            _ => spot.equivalent("order", "only the order differs"),
        }
    }
}
