//! Compares tags and attribute lists. Their members are matched by key, and AWS may add members.

use std::collections::HashMap;

use serde_json::Value;

use super::{Comparer, Spot, drifts};
use crate::{Finding, value};

const KEYS: [&str; 4] = ["Key", "TagKey", "key", "Name"];
const VALUES: [&str; 3] = ["Value", "TagValue", "value"];

pub(crate) fn key_of(tag: &Value) -> Option<String> {
    KEYS.iter().find_map(|key| value::text(tag.get(key)?))
}

/// A tag's key and value. The key is `None` if only CloudFormation can resolve it.
type Pair<'a> = (Option<String>, &'a Value);

/// The tags in a list or a map.
fn pairs(tags: &Value) -> Option<Vec<Pair<'_>>> {
    let is_unknown = |part: &Value| value::function(part).is_some() || value::is_dynamic_reference(part);
    let pair = |tag| {
        let has_unknown_key = is_unknown(tag) || KEYS.iter().any(|key| tag.get(key).is_some_and(is_unknown));
        let key = if has_unknown_key { None } else { Some(key_of(tag)?) };
        Some((key, VALUES.iter().find_map(|key| tag.get(key)).unwrap_or(&Value::Null)))
    };
    match tags {
        Value::Object(map) => {
            Some(map.iter().map(|(key, value)| ((!value::is_macro(key)).then(|| key.clone()), value)).collect())
        }
        Value::Array(list) => list.iter().map(pair).collect(),
        _ => None,
    }
}

impl Comparer<'_> {
    /// Compares two values as tags. Returns `None` if they are not tags.
    pub(super) fn as_tags<'v>(&self, spot: &Spot<'v>, desired: &'v Value, actual: &Value) -> Option<Vec<Finding>> {
        // Some services select resources by tags, and there an extra one changes what is selected.
        let selects = !self.schema.tags.is(&spot.path)
            && ["Resource", "Target", "Exclude", "ListOf", "Filter"].iter().any(|word| spot.path.name().contains(word));
        if spot.in_tags || selects || !self.schema.holds_tags(&spot.path) {
            return None;
        }
        let spot = Spot { in_tags: true, ..spot.clone() };
        let (declared, read) = (pairs(desired)?, pairs(actual)?);
        let (node, holder) = (spot.node.items(), spot.holder);
        let mut positions: HashMap<&Option<String>, Vec<usize>> = HashMap::new();
        read.iter().enumerate().for_each(|(position, (key, _))| positions.entry(key).or_default().push(position));
        let compare = |(index, (key, value)): (usize, &Pair<'v>)| {
            let inner = match key {
                Some(key) if !desired.is_array() => spot.key(key, holder),
                _ => spot.member(index, &node),
            };
            let against = |position: usize| match desired.get(index).zip(actual.get(position)) {
                // A tag can have more fields than these two.
                Some((whole, other)) => self.compare(&inner, whole, Some(other)),
                None => self.compare(&inner, value, read.get(position).map(|(_, read)| *read)),
            };
            let Some(name) = key else {
                // Whatever the key is, some tag must have the declared value.
                let is_there = |(_, read): &Pair<'_>| !drifts(&self.compare(&inner, value, Some(read)));
                let may_match = !desired.is_array() || value.is_null() || read.iter().any(is_there);
                return if may_match {
                    inner.unresolved(desired.get(index).unwrap_or(value))
                } else {
                    inner.drift("no tag has the declared value")
                };
            };
            let best = positions.get(key).into_iter().flatten().copied().map(against).min_by_key(|found| drifts(found));
            best.unwrap_or_else(|| match self.is_ignored(&inner) {
                true => self.compare(&inner, value, None),
                false => inner.drift(&format!("the tag {} is missing", inner.show(&name.as_str().into()))),
            })
        };
        Some(declared.iter().enumerate().flat_map(compare).collect())
    }
}
