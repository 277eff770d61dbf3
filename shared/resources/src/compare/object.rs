//! Compares objects, key by key.

use deploywatch_core::text;
use serde_json::{Map, Value};

use super::{Comparer, Mode, Spot, TYPE_RULE, drifts, policy};
use crate::node::Node;
use crate::path::Path;
use crate::rules::Rule;
use crate::{Finding, value};

impl Comparer<'_> {
    pub(super) fn object<'v>(
        &self,
        spot: &Spot<'v>,
        desired: &'v Value,
        fields: &'v Map<String, Value>,
        read: &Map<String, Value>,
    ) -> Vec<Finding> {
        if let Some(rest) = policy::without_canonical_users(fields, read).filter(|_| spot.mode == Mode::Policy) {
            let inner = spot.key(policy::CANONICAL_USER, desired);
            let mut findings = self.compare(spot, &rest.declared, Some(&rest.read));
            findings.extend(inner.unverifiable("canonical-user", "AWS reads a canonical user back as an ARN"));
            return findings;
        }
        let mut findings = Vec::new();
        for (key, field) in fields {
            let inner = spot.key(key, desired);
            findings.extend(if value::is_macro(key) {
                inner.unresolved(field)
            } else if let Some(actual) = read.get(key) {
                self.compare(&inner, field, Some(actual))
            } else if let Some((actual, rule, why)) = self.renamed(&spot.node, &inner, read)
                && !drifts(&self.compare(&inner, field, Some(actual)))
            {
                inner.equivalent(rule, why)
            } else if value::is_empty(field)
                && !(self.is_ignored(&inner) || self.schema.write_only.cover(&inner.path))
                && let Some(rival) = rivals(&spot.node, &spot.path, fields, read, key).next()
            {
                inner.drift(&format!("{} is chosen in its place", text::cut(rival, 120)))
            } else {
                self.compare(&inner, field, None)
            });
        }
        // A macro may add any key.
        if matches!(spot.mode, Mode::Program | Mode::Filter | Mode::Policy)
            && !fields.keys().any(|key| value::is_macro(key))
        {
            // In a filter, even an empty list narrows what matches.
            let counts = |key: &str, extra: &Value| match spot.mode {
                Mode::Policy => !value::is_empty(extra) && !policy::FILLED.contains(&key),
                mode => !value::is_empty(extra) || (mode == Mode::Filter && extra.is_array()),
            };
            let extras = read.iter().filter(|(key, extra)| !fields.contains_key(*key) && counts(key, extra));
            for inner in extras.map(|(key, _)| spot.key(key, desired)).filter(|inner| !self.is_ignored(inner)) {
                findings.extend(inner.drift("it is there, and is not declared"));
            }
        }
        findings
    }

    /// The value that AWS reads back under another name than the declared one, and the rule that allows this.
    fn renamed<'r>(
        &self,
        holder: &Node<'_>,
        spot: &Spot<'_>,
        read: &'r Map<String, Value>,
    ) -> Option<(&'r Value, &'static str, &str)> {
        let listed = self.schema.rules.at(&spot.path).find_map(|(rule, why)| match rule {
            Rule::RenamedTo(name) => Some((read.get(name)?, TYPE_RULE, why)),
            _ => None,
        });
        let mut spellings = holder.names().filter(|name| !spot.named && name.eq_ignore_ascii_case(spot.path.name()));
        listed.or_else(|| {
            Some((
                spellings.find_map(|name| read.get(name))?,
                "key-case",
                "AWS reads the key back as its schema spells it",
            ))
        })
    }
}

/// The undeclared keys of `read` that stand in place of `key`, as `Block: {}` does for `Allow: {}`.
pub(crate) fn rivals<'a>(
    node: &'a Node<'_>,
    path: &Path,
    declared: &'a Map<String, Value>,
    read: &'a Map<String, Value>,
    key: &'a str,
) -> impl Iterator<Item = &'a String> {
    let is_bare = |branch: &Value| branch.as_object().is_some_and(Map::is_empty);
    let selects = !path.0.is_empty() && declared.get(key).is_some_and(Value::is_object);
    let bare = declared.get(key).is_some_and(is_bare);
    // Few schemas say which keys exclude each other. An empty object that is its parent's only key is taken to be one
    // of several alternatives.
    let replaces = move |other: &Value| match (declared.len(), read.len()) {
        (1, 1) => other.is_object() && (bare || is_bare(other)),
        (1, _) => bare && other.is_object(),
        _ => bare && is_bare(other),
    };
    let undeclared = read.iter().filter(move |(other, _)| !read.contains_key(key) && !declared.contains_key(*other));
    undeclared
        .filter(move |(name, other)| (selects && replaces(other)) || (!other.is_null() && node.separates(key, name)))
        .map(|(name, _)| name)
}
