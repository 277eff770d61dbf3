//! When each of a deployment's accounts, instances or resources ran.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{State, Time};
use crate::text;

/// The most parts that a record keeps. Failed parts come first, then running ones, then the slowest.
const MAX_PARTS: usize = 200;
/// The most bytes of a part's name.
const MAX_NAME: usize = 300;
/// How long the end of a part can be dated after the start of one that waited for it.
const OVERLAP: Duration = Duration::from_secs(1);

/// One account, instance or resource of a deployment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// The account, the account and region, or the logical id. A part inside another has that one's name, a slash, and
    /// then its own.
    pub name: String,
    pub state: State,
    /// When the part began. `None` means that it is taken to have begun with the deployment.
    pub began: Option<Time>,
    pub ended: Option<Time>,
}

/// The parts that one read shows, in bounded memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timeline(Vec<Part>);

fn thin(parts: &mut Vec<Part>, most: usize) {
    let took = |part: &Part| part.ended.map(|ended| ended.since(part.began.unwrap_or_default()));
    parts.sort_by_key(|part| match part.state {
        State::Failed => (0, part.ended, Reverse(None)),
        state => (1 + u8::from(state.is_final()), None, Reverse(took(part))),
    });
    parts.truncate(most);
}

impl Timeline {
    pub(crate) fn add(&mut self, name: &str, state: State, began: Option<Time>, ended: Option<Time>) {
        self.0.push(Part {
            name: text::excerpt(name, MAX_NAME),
            state,
            began,
            ended: ended.filter(|_| state.is_final()),
        });
        if self.0.len() > 20 * MAX_PARTS {
            thin(&mut self.0, 10 * MAX_PARTS);
        }
    }

    /// Adds the parts of a child that began at `began`. `prefix` goes before their names.
    pub(crate) fn add_inner(&mut self, prefix: &str, child: &Self, began: Option<Time>) {
        for part in &child.0 {
            self.add(&format!("{prefix}{}", part.name), part.state, part.began.or(began), part.ended);
        }
    }

    /// Merges these parts with those that earlier looks saw. If AWS gives no end time, the time of the first look that
    /// saw the part finished is used. Not every look reads nested stacks and children, so their finished parts are kept.
    pub(crate) fn after(&self, earlier: &[Part], now: Time) -> Vec<Part> {
        let earlier: BTreeMap<&str, &Part> = earlier.iter().map(|part| (part.name.as_str(), part)).collect();
        let join = |part: &Part| match earlier.get(part.name.as_str()) {
            Some(before) => {
                let seen = if before.state.is_final() { before.ended } else { Some(now) };
                Part {
                    began: before.began.or(part.began),
                    ended: part.ended.or(seen).filter(|_| part.state.is_final()),
                    ..part.clone()
                }
            }
            None => part.clone(),
        };
        let shown: BTreeSet<&str> = self.0.iter().map(|part| part.name.as_str()).collect();
        let is_kept = |part: &&Part| part.name.contains('/') && part.state.is_final() && !shown.contains(&*part.name);
        let mut parts: Vec<Part> =
            self.0.iter().map(join).chain(earlier.values().copied().filter(is_kept).cloned()).collect();
        parts.sort_by(|one, other| one.name.cmp(&other.name));
        thin(&mut parts, MAX_PARTS);
        parts
    }
}

impl Part {
    /// The innermost of `parts` that this one lies in.
    pub fn parent<'a>(&self, parts: &'a [Self]) -> Option<&'a Self> {
        parts.iter().filter(|other| other.holds(self)).max_by_key(|other| other.name.len())
    }

    fn holds(&self, inner: &Self) -> bool {
        inner.name.strip_prefix(&self.name).is_some_and(|rest| rest.starts_with('/'))
    }
}

/// The parts that set a deployment's duration, in the order in which they ran. Each is followed by those that set its own.
///
/// AWS does not say which part waited for which. So the chain is followed back from the part that ended last, each time to
/// the part that ended just before it began.
pub fn critical_chain(parts: &[Part]) -> Vec<&Part> {
    chain_inside(None, parts)
}

fn chain_inside<'a>(parent: Option<&Part>, parts: &'a [Part]) -> Vec<&'a Part> {
    // A child can outlast the resource that began it.
    let end = |part: &Part| {
        let within = parts.iter().filter(|other| *other == part || part.holds(other));
        within.filter_map(|each| if each.state.is_final() { each.ended } else { Some(Time::MAX) }).max()
    };
    // A part that was cancelled ended because another one failed, so it held nothing up.
    let siblings = parts.iter().filter(|part| part.state != State::Cancelled && part.parent(parts) == parent);
    let siblings: Vec<(Time, &Part)> = siblings.filter_map(|part| Some((end(part)?, part))).collect();
    let last_before = |next: Option<&Part>| {
        let precedes = |(end, part): &&(Time, &Part)| {
            next.is_none_or(|next| part.began < next.began && next.began.is_some_and(|began| *end <= began + OVERLAP))
        };
        siblings.iter().filter(precedes).max_by_key(|(end, part)| (*end, Reverse(part.began))).map(|(_, part)| *part)
    };
    let chain: Vec<&Part> = std::iter::successors(last_before(None), |next| last_before(Some(next))).collect();
    chain.into_iter().rev().flat_map(|part| [vec![part], chain_inside(Some(part), parts)].concat()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timeline(parts: &[(&str, i64, i64)]) -> Timeline {
        let (mut timeline, at) = (Timeline::default(), |second: i64| Some(Time::from_millis(second * 1000)));
        parts.iter().for_each(|(name, from, to)| timeline.add(name, State::Succeeded, at(*from), at(*to)));
        timeline
    }

    fn chain(parts: &[Part]) -> Vec<&str> {
        critical_chain(parts).into_iter().map(|part| part.name.as_str()).collect()
    }

    #[test]
    fn the_chain_leaves_out_a_slow_part_that_nothing_waited_for() {
        let outer = [("Network", 0, 20), ("Cdn", 0, 500), ("Data", 21, 630), ("App", 631, 640)];
        let inner = [("Data/First", 25, 320), ("Data/Key", 25, 30), ("Data/Second", 321, 625)];
        let first_look = timeline(&[&outer[..], &inner].concat()).after(&[], Time::MAX);
        let later_look = timeline(&outer).after(&first_look, Time::MAX);
        assert_eq!(chain(&later_look), ["Network", "Data", "Data/First", "Data/Second", "App"]);
    }

    #[test]
    fn a_child_that_outlasts_its_resource_ends_the_chain() {
        let parts = timeline(&[("Web", 0, 5), ("Web/ecs-service prod/web", 1, 300), ("Queue", 6, 60)]).0;
        assert_eq!(chain(&parts), ["Web", "Web/ecs-service prod/web"]);
    }
}
