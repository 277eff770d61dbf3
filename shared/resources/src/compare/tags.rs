//! Compares tags and attribute lists. Their members are matched by key, and AWS may add members.

use serde_json::Value;

use super::{Comparer, Spot, drifts};
use crate::{Finding, value};

const KEYS: [&str; 4] = ["Key", "TagKey", "key", "Name"];
const VALUES: [&str; 3] = ["Value", "TagValue", "value"];

pub fn key_of(tag: &Value) -> Option<String> {
    KEYS.iter().find_map(|key| value::text(tag.get(key)?))
}

/// Each tag's key and value, from a list or a map.
fn pairs(tags: &Value) -> Option<Vec<(String, &Value)>> {
    match tags {
        Value::Object(map) => Some(map.iter().map(|(key, value)| (key.clone(), value)).collect()),
        Value::Array(list) => list
            .iter()
            .map(|tag| Some((key_of(tag)?, VALUES.iter().find_map(|key| tag.get(key)).unwrap_or(&Value::Null))))
            .collect(),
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
        let compare = |(index, (key, value)): (usize, &(String, &'v Value))| {
            let inner = if desired.is_array() { spot.member(index, &node) } else { spot.key(key, holder) };
            let same_key = read.iter().enumerate().filter(|(_, (other, _))| other == key);
            let against = |(position, (_, read)): (usize, &(String, &Value))| match desired
                .get(index)
                .zip(actual.get(position))
            {
                // A tag can have more fields than these two.
                Some((whole, other)) => self.compare(&inner, whole, Some(other)),
                None => self.compare(&inner, value, Some(read)),
            };
            let best = same_key.map(against).min_by_key(|findings| drifts(findings));
            best.unwrap_or_else(|| inner.drift(&format!("the tag {key:?} is missing")))
        };
        Some(declared.iter().enumerate().flat_map(compare).collect())
    }
}
