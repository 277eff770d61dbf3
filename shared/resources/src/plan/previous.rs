//! The changes that only the previous declaration shows: to values that AWS hides, and to what is no longer declared.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::{Change, ChangeKind, outgoing};
use crate::compare::policy;
use crate::node::Node;
use crate::path::Path;
use crate::{Finding, Schema, value};

/// The changes to write-only and masked values, which `hidden` lists.
pub(crate) fn rotated(schema: &Schema, hidden: &[Finding], desired: &Value, previous: &Value) -> Vec<Change> {
    let normal = |model: &Value, path: &Path| value::get(model, path).map(|found| outgoing::typed(schema, found, path));
    // Inside a list or a document a value may have moved, so it is searched for among all values with the same key.
    let namesakes = |model: &Value, finding: &Finding| {
        let whole = value::get(model, &finding.unit).unwrap_or(&Value::Null);
        let paths = value::find(whole, &finding.unit, &schema.root().at(&finding.unit), |_, path, _| {
            path.0.len() == finding.at.0.len() && path.name() == finding.at.name()
        });
        let mut values: Vec<String> =
            paths.iter().filter_map(|path| normal(model, path)).map(|found| found.to_string()).collect();
        values.extend(whole.as_str().map(Into::into));
        values.sort();
        values
    };
    let (mut unchanged, mut earlier_members) = (BTreeMap::new(), BTreeMap::new());
    let mut changes = Vec::new();
    for finding in hidden {
        let Finding { at, unit, .. } = finding;
        let changed = if at == unit {
            let is_leaf = |found: &Value| found.as_object().is_none_or(|fields| fields.is_empty());
            value::find(value::get(desired, at).unwrap_or(&Value::Null), at, &schema.root().at(at), |found, path, _| {
                is_leaf(found) && !schema.is_ignored(path) && normal(desired, path) != normal(previous, path)
            })
        } else {
            // Two members may have swapped their secrets, so the whole member is compared too.
            let earlier: &Option<HashSet<Value>> = earlier_members
                .entry(unit)
                .or_insert_with(|| normal(previous, unit).and_then(|list| serde_json::from_value(list).ok()));
            let member = normal(desired, &at.first(unit.0.len() + 1));
            let moved = earlier.as_ref().zip(member).is_some_and(|(earlier, member)| !earlier.contains(&member));
            let same = *unchanged
                .entry((unit, at.0.len(), at.name()))
                .or_insert_with(|| namesakes(desired, finding) == namesakes(previous, finding));
            if same && (!moved || schema.create_only.cover(at)) { Vec::new() } else { vec![at.clone()] }
        };
        let why = "it differs from what was declared before";
        changes.extend(changed.into_iter().map(|at| Change { at, ..Change::of(finding, why) }));
    }
    changes
}

/// Finds what `previous` declared at `path` and `desired` does not.
pub fn dropped(schema: &Schema, models: [&Value; 3], path: &Path, changes: &mut Vec<Change>, notes: &mut Vec<String>) {
    let [Some(before), now, read] = models.map(|model| value::get(model, path)) else { return };
    let mut change = |kind: ChangeKind, why: &str| {
        changes.push(Change { at: path.clone(), unit: path.clone(), reason: format!("{path}: {why}"), kind });
    };
    let node = schema.root().at(path);
    let keeps_others = schema.shares_list(path);
    match (before, now) {
        _ if schema.read_only.cover(path) || value::is_unresolved(now.unwrap_or(&Value::Null), &node) => {}
        _ if schema.is_ignored(path) => {}
        (Value::Array(before), _) if keeps_others && !schema.create_only.cover(path) => {
            let (now, read) = (outgoing::keys(now), outgoing::keys(read));
            if before.iter().filter_map(outgoing::key).any(|key| !now.contains(&key) && read.contains(&key)) {
                change(ChangeKind::Set, "a member is no longer declared");
            }
        }
        // Keys that AWS added beside the declared ones must stay, so a whole object is removed only if nothing in it is
        // read-only, create-only, ignored or somebody else's.
        (Value::Object(fields), _)
            if now.is_some()
                || keeps_others
                || holds_others(schema, before, read, path)
                || (schema.is_fixed(path) && !schema.create_only.cover(path)) =>
        {
            fields.keys().for_each(|key| dropped(schema, models, &path.key(key), changes, notes));
        }
        (Value::Array(_), Some(now)) if outgoing::unsendable(schema, now, path).is_empty() => {
            changes.extend(dropped_in_members(schema, models, path).into_iter().map(|at| Change {
                reason: format!("{at}: it is no longer declared"),
                at,
                unit: path.clone(),
                kind: ChangeKind::Set,
            }));
        }
        (_, Some(_)) => {}
        _ if schema.create_only.cover(path) => {
            notes.push(format!("{path}: it is no longer declared, but it is create-only and stays"))
        }
        // An empty object that was declared is a choice, as `Allow: {}` is, so it must go although it holds nothing.
        (Value::Object(_), _) if value::is_empty(before) && read.is_some() => {
            change(ChangeKind::Dropped, "it is no longer declared")
        }
        _ if read.is_none_or(value::is_empty) && !schema.write_only.cover(path) => {}
        _ if node.values("default").any(|default| Some(default) == read) => {}
        _ => change(ChangeKind::Dropped, "it is no longer declared"),
    }
}

/// Whether the object that was read at `path` has an ignored value, or a key of a free-form map that `before` lacks.
fn holds_others(schema: &Schema, before: &Value, read: Option<&Value>, path: &Path) -> bool {
    let Some(read) = read.filter(|_| !policy::is_policy(before)) else { return false };
    let is_foreign = |_: &Value, at: &Path, _: &Node<'_>| {
        let inner = Path(at.0.iter().skip(path.0.len()).cloned().collect());
        let is_in_map = schema.root().at(&at.parent()).names().next().is_none();
        !at.is_in_list() && is_in_map && at != path && value::get(before, &inner).is_none()
    };
    schema.ignores_part_of(read, path) || !value::find(read, path, &schema.root().at(path), is_foreign).is_empty()
}

/// The fields that members of the list at `path` no longer declare, and that the resource still has. Members can move,
/// so the fields are counted by their keys, whichever member holds them.
fn dropped_in_members(schema: &Schema, models: [&Value; 3], path: &Path) -> Vec<Path> {
    let [before, now, read] = models.map(|model| {
        let mut fields: BTreeMap<Vec<String>, Vec<Path>> = BTreeMap::new();
        let list = value::get(model, path).unwrap_or(&Value::Null);
        value::walk(list, path, &schema.root().at(path), &mut |found, at, node| {
            let is_set = !value::is_empty(found) && node.values("default").all(|default| default != found);
            if is_set && at.is_in_list() && *at == at.holding_key() {
                fields.entry(at.keys().map(Into::into).collect()).or_default().push(at.clone());
            }
            true
        });
        fields
    });
    let is_ours_to_remove =
        |at: &Path| !schema.read_only.cover(at) && !schema.create_only.cover(at) && !schema.is_ignored(at);
    let dropped = before.iter().filter_map(|(keys, paths)| {
        let [declared, still_read] = [&now, &read].map(|fields| fields.get(keys).map_or(0, Vec::len));
        let at = paths.get(declared).filter(|at| is_ours_to_remove(at))?;
        (still_read > declared || schema.write_only.cover(at)).then(|| at.clone())
    });
    dropped.collect()
}
