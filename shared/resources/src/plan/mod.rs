//! The update that Cloud Control will accept, or why there is none.

mod draft;
mod outgoing;

use draft::Draft;
use serde::Serialize;
use serde_json::Value;

use crate::compare::{self, MASKED, NOT_READ};
use crate::path::Path;
use crate::validate::Validator;
use crate::{Context, Finding, FindingKind, Invalid, Schema, diff, value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    None,
    Update,
    /// The resource must be replaced, because a create-only value changes.
    Replace,
    /// Cloud Control would accept no patch.
    Impossible,
}

/// One operation of RFC 6902.
#[derive(Clone, PartialEq, Serialize)]
pub struct Step {
    pub op: &'static str,
    pub path: String,
    /// The new value. It can be a secret, which is why a plan does not implement `Debug`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Plan {
    pub action: Action,
    /// Empty, unless the action is `update`.
    pub patch: Vec<Step>,
    /// Why this action is needed. The reasons hold no secret.
    pub reasons: Vec<String>,
}

impl Plan {
    fn without_patch(action: Action, reasons: Vec<String>) -> Self {
        Self { action, patch: Vec::new(), reasons }
    }
}

/// Something that an update is needed for.
struct Change {
    at: Path,
    unit: Path,
    reason: String,
    dropped: bool,
}

/// Plans the update. `previous` is what was declared last time. Without it, a changed write-only value or a removed
/// property cannot be detected.
pub fn plan(schema: &Schema, desired: &Value, actual: &Value, previous: Option<&Value>, context: &Context) -> Plan {
    plan_for(schema, &diff(schema, desired, actual, context).findings, desired, actual, previous)
}

/// Like [`plan`], from findings that have already been made.
pub fn plan_for(
    schema: &Schema,
    findings: &[Finding],
    desired: &Value,
    actual: &Value,
    previous: Option<&Value>,
) -> Plan {
    // The schema decides which values are write-only, and the findings do not: a live check may have compared one, and
    // it must still be sent again.
    let write_only = value::find(desired, &Path::default(), &schema.root(), |found, path, _| {
        !found.is_null() && schema.write_only.cover(path)
    });
    let write_only = write_only.iter().map(|path| Finding::new(path, FindingKind::Unverifiable, None, ""));
    let hidden: Vec<Finding> = findings
        .iter()
        .filter(|finding| matches!(finding.rule, Some(MASKED | NOT_READ)))
        .cloned()
        .chain(write_only)
        .collect();
    let change = |finding: &Finding, why: &str| Change {
        at: finding.at.clone(),
        unit: finding.unit.clone(),
        reason: format!("{}: {why}", finding.path),
        dropped: false,
    };
    let mut changes: Vec<Change> =
        findings.iter().filter(|finding| finding.is_drift()).map(|drift| change(drift, &drift.reason)).collect();
    let mut notes = Vec::new();
    if let Some(previous) = previous {
        let rotated = hidden
            .iter()
            .flat_map(|finding| rotated(schema, finding, desired, previous).into_iter().map(move |at| (finding, at)));
        changes.extend(
            rotated.map(|(finding, at)| Change { at, ..change(finding, "it differs from what was declared before") }),
        );
        dropped(schema, [previous, desired, actual], &Path::default(), &mut changes, &mut notes);
    }
    if changes.is_empty() {
        return Plan::without_patch(Action::None, notes);
    }

    let recreates = |change: &&Change| !schema.updatable || needs_replacement(schema, change, desired);
    let why = if schema.updatable { "it is create-only" } else { "the type cannot be updated" };
    let replacing: Vec<String> =
        changes.iter().filter(recreates).map(|change| format!("{}; {why}", change.reason)).collect();
    if !replacing.is_empty() {
        return Plan::without_patch(Action::Replace, replacing);
    }
    let mut draft = Draft::new(schema, desired, actual, previous);
    for change in &changes {
        draft.note(change.reason.clone());
        if schema.conditionally_create_only.cover(&change.at) {
            draft.note(format!("{}: AWS may refuse this change, which can need a replacement", change.at));
        }
        if change.dropped { draft.remove(&change.unit) } else { draft.set(&change.unit, true) }
    }
    // Write-only values are lost unless the patch sends them again. Create-only ones are left out, because Cloud
    // Control refuses even an unchanged value.
    for finding in hidden.iter().filter(|finding| !schema.conditionally_create_only.cover(&finding.at)) {
        draft.set(&finding.unit, false);
    }
    notes.into_iter().for_each(|note| draft.note(note));
    draft.finish()
}

fn needs_replacement(schema: &Schema, change: &Change, desired: &Value) -> bool {
    // Adding or removing a list member also adds or removes the create-only values inside it.
    let inside = |whole: &Value| {
        value::find(whole, &change.at, &schema.root().at(&change.at), |_, path, _| schema.create_only.cover(path))
    };
    schema.create_only.cover(&change.at)
        || (!change.dropped && value::get(desired, &change.at).is_some_and(|whole| !inside(whole).is_empty()))
}

/// The parts of a write-only or masked value that differ from what was declared before.
fn rotated(schema: &Schema, finding: &Finding, desired: &Value, previous: &Value) -> Vec<Path> {
    let normal = |model: &Value, path: &Path| value::get(model, path).map(|found| outgoing::typed(schema, found, path));
    if finding.at != finding.unit {
        // Inside a list or a document the value may have moved, so it is searched for among all values with the same
        // key.
        let namesakes = |model: &Value| {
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
        // Two members may have swapped their secrets, so the whole member is compared too.
        let member = normal(desired, &finding.at.first(finding.unit.0.len() + 1));
        let before = normal(previous, &finding.unit);
        let moved = before
            .as_ref()
            .and_then(Value::as_array)
            .zip(member)
            .is_some_and(|(before, member)| !before.contains(&member));
        let same = namesakes(desired) == namesakes(previous) && (!moved || schema.create_only.cover(&finding.at));
        return if same { Vec::new() } else { vec![finding.at.clone()] };
    }
    let whole = value::get(desired, &finding.at).unwrap_or(&Value::Null);
    let is_leaf = |found: &Value| found.as_object().is_none_or(|fields| fields.is_empty());
    value::find(whole, &finding.at, &schema.root().at(&finding.at), |found, path, _| {
        is_leaf(found) && normal(desired, path) != normal(previous, path)
    })
}

/// Finds what `previous` declared at `path` and `desired` does not.
fn dropped(schema: &Schema, models: [&Value; 3], path: &Path, changes: &mut Vec<Change>, notes: &mut Vec<String>) {
    let [Some(before), now, read] = models.map(|model| value::get(model, path)) else { return };
    let mut change = |dropped: bool, why: &str| {
        changes.push(Change { at: path.clone(), unit: path.clone(), reason: format!("{path}: {why}"), dropped });
    };
    let node = schema.root().at(path);
    let keeps_others = schema.holds_tags(path) || node.is_attribute_list();
    match (before, now) {
        _ if schema.read_only.cover(path) || value::is_unresolved(now.unwrap_or(&Value::Null), &node) => {}
        (Value::Array(before), _) if keeps_others && !schema.create_only.cover(path) => {
            let has = |list: Option<&Value>, key: &String| outgoing::keys(list).contains(key);
            if before.iter().filter_map(compare::tags::key_of).any(|key| !has(now, &key) && has(read, &key)) {
                change(false, "a member is no longer declared");
            }
        }
        // Keys that AWS added beside the declared ones must stay, so a whole object is removed only if nothing in it is
        // read-only or create-only.
        (Value::Object(fields), _)
            if now.is_some() || keeps_others || (schema.is_fixed(path) && !schema.create_only.cover(path)) =>
        {
            fields.keys().for_each(|key| dropped(schema, models, &path.key(key), changes, notes));
        }
        (_, Some(_)) => {}
        _ if schema.create_only.cover(path) => {
            notes.push(format!("{path}: it is no longer declared, but it is create-only and stays"))
        }
        _ if read.is_none_or(value::is_empty) && !schema.write_only.cover(path) => {}
        _ if node.values("default").any(|default| Some(default) == read) => {}
        _ => change(true, "it is no longer declared"),
    }
}

/// The `DesiredState` that creates the resource.
pub fn creation(schema: &Schema, desired: &Value) -> Result<Value, Invalid> {
    let root = Path::default();
    let state = outgoing::typed(schema, desired, &root);
    let violations = Validator::new(schema).violations(&state).into_iter().filter(|violation| !violation.doubtful);
    let mut problems = outgoing::unsendable(schema, desired, &root);
    if problems.is_empty() {
        problems
            .extend(violations.map(|violation| format!("{}: {}", draft::named(&violation.path), violation.message)));
    }
    if problems.is_empty() { Ok(state) } else { Err(Invalid(problems.join("; "))) }
}
