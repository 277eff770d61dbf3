//! Compares lists: by position where order matters, and otherwise by matching members one to one.

use serde_json::Value;

use super::matching::{self, Catalogue};
use super::{Comparer, Mode, QUIRK, Spot, drifts};
use crate::quirks::Quirk;
use crate::{Finding, value};

/// The most differing members that get an explanation. Explaining compares each with every other.
const MAX_EXPLAINED: usize = 20;

impl Comparer<'_> {
    pub(super) fn list<'v>(&self, spot: &Spot<'v>, desired: &'v [Value], actual: &[Value]) -> Vec<Finding> {
        let node = spot.node.items();
        let against = |ours: usize, theirs: usize| {
            desired
                .get(ours)
                .map(|member| self.compare(&spot.member(ours, &node), member, actual.get(theirs)))
                .unwrap_or_default()
        };
        let mut in_order =
            (0..desired.len()).map(|index| Some(against(index, index)).filter(|findings| !drifts(findings)));
        if let Some(findings) =
            (desired.len() == actual.len()).then(|| in_order.by_ref().collect::<Option<Vec<_>>>()).flatten()
        {
            return findings.concat();
        }
        // An unresolved template function can stand for any number of members.
        let open = desired.iter().any(|member| {
            member.is_object()
                && value::is_unresolved(member, &node)
                && member.get("Ref").is_none_or(|name| name == "AWS::NoValue")
        });
        let catalogue = Catalogue::new(actual);
        let candidates = |ours: usize| desired.get(ours).map(|member| catalogue.likeliest(member)).unwrap_or_default();
        let partners =
            matching::pair(desired.len(), actual.len(), candidates, |ours, theirs| !drifts(&against(ours, theirs)));
        let mut findings: Vec<Finding> = partners
            .iter()
            .enumerate()
            .filter_map(|(ours, theirs)| Some(against(ours, (*theirs)?)))
            .flatten()
            .collect();
        let missing: Vec<usize> =
            partners.iter().enumerate().filter(|(_, theirs)| theirs.is_none()).map(|(ours, _)| ours).collect();
        let mut extra = vec![true; actual.len()];
        partners
            .iter()
            .flatten()
            .for_each(|theirs| extra.get_mut(*theirs).into_iter().for_each(|extra| *extra = false));
        let mut extra: Vec<usize> =
            extra.into_iter().enumerate().filter(|(_, extra)| *extra).map(|(theirs, _)| theirs).collect();

        let quirk = |quirk: Quirk| self.schema.quirks.why(&spot.path, quirk);
        let filled =
            quirk(Quirk::Filled).or(spot.node.is_attribute_list().then_some("AWS adds members with their defaults"));
        if missing.is_empty() && (extra.is_empty() || filled.is_some()) {
            findings.extend(match filled.filter(|_| !extra.is_empty()) {
                Some(why) => spot.equivalent("filled", why),
                None => self.reordered(spot),
            });
            return findings;
        }
        for &ours in missing.iter().take(MAX_EXPLAINED) {
            let Some(member) = desired.get(ours) else { continue };
            let inner = spot.member(ours, &node);
            // Comparing with the most similar member shows which part differs.
            let counterpart = catalogue.likeliest(member).into_iter().find(|theirs| extra.contains(theirs));
            let counterpart =
                counterpart.or(extra.first().copied().filter(|_| filled.is_none())).filter(|_| member.is_object());
            extra.retain(|theirs| Some(*theirs) != counterpart);
            findings.extend(match counterpart {
                _ if value::is_unresolved(member, &node) => self.compare(&inner, member, None),
                Some(theirs) => against(ours, theirs),
                None => inner.drift(&format!("{} is declared, but the list lacks it", inner.show(member))),
            });
        }
        if missing.len() > MAX_EXPLAINED {
            findings.extend(spot.drift(&format!("{} more members differ", missing.len() - MAX_EXPLAINED)));
        } else if filled.is_none() && !open {
            let shown = extra.iter().filter_map(|theirs| Some((theirs, actual.get(*theirs)?))).take(MAX_EXPLAINED);
            findings.extend(shown.flat_map(|(theirs, member)| {
                spot.drift(&format!("member {theirs}, {}, is not declared", spot.show(member)))
            }));
        }
        findings
    }

    fn reordered(&self, spot: &Spot<'_>) -> Vec<Finding> {
        let quirk = |quirk: Quirk| self.schema.quirks.why(&spot.path, quirk);
        // A free-form value has no schema that could say its order is irrelevant, so order counts.
        let ordered = spot.mode == Mode::Program
            || (spot.mode == Mode::Model && (spot.node.is_ordered() || spot.node.is_blank()));
        match (quirk(Quirk::Ordered), quirk(Quirk::Unordered)) {
            (Some(why), _) if spot.mode == Mode::Model => spot.drift(&format!("the order differs, and {why}")),
            (_, Some(why)) => spot.equivalent(QUIRK, why),
            _ if ordered => spot.drift("the order differs"),
            _ => spot.equivalent("order", "only the order differs"),
        }
    }
}
