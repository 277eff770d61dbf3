//! The update that Cloud Control will accept, or why there is none.

mod draft;
mod outgoing;
mod previous;
mod repair;

use std::collections::BTreeSet;

use draft::Draft;
use serde::Serialize;
use serde_json::Value;

use crate::compare::{MASKED, NOT_READ};
use crate::path::Path;
use crate::rules::Rule;
use crate::{Context, Counts, Finding, FindingKind, Invalid, Schema, diff, value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    None,
    Update,
    /// The resource must be replaced, because a create-only value changes.
    Replace,
    /// Cloud Control would accept no patch.
    Impossible,
    /// The resource does not exist, and can be created.
    Create,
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
    #[serde(flatten)]
    pub counts: Counts,
    /// What `create` would send. It can hold secrets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub desired_state: Option<Value>,
}

impl Plan {
    pub fn without_patch(action: Action, reasons: Vec<String>) -> Self {
        Self { action, patch: Vec::new(), reasons, counts: Counts::default(), desired_state: None }
    }
}

/// Something that an update is needed for.
struct Change {
    at: Path,
    unit: Path,
    reason: String,
    dropped: bool,
}

impl Change {
    fn of(finding: &Finding, why: &str) -> Self {
        let reason = format!("{}: {why}", finding.path);
        Self { at: finding.at.clone(), unit: finding.unit.clone(), reason, dropped: false }
    }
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
    Plan { counts: Counts::of(desired, findings), ..update(schema, findings, desired, actual, previous) }
}

fn update(schema: &Schema, findings: &[Finding], desired: &Value, actual: &Value, previous: Option<&Value>) -> Plan {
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
    let mut changes: Vec<Change> =
        findings.iter().filter(|finding| finding.is_drift()).map(|drift| Change::of(drift, &drift.reason)).collect();
    let mut notes = Vec::new();
    if let Some(previous) = previous {
        changes.extend(previous::rotated(schema, &hidden, desired, previous));
        previous::dropped(schema, [previous, desired, actual], &Path::default(), &mut changes, &mut notes);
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
    let mut written = BTreeSet::new();
    for change in &changes {
        draft.note(change.reason.clone());
        if schema.conditionally_create_only.cover(&change.at) {
            draft.note(format!("{}: AWS may refuse this change, which can need a replacement", change.at));
        }
        if let Some(why) = refuses_to_shrink(schema, &change.at, desired, actual) {
            draft.refuse(format!("{}; {why}", change.reason));
        } else if change.dropped {
            draft.remove(&change.unit);
        } else if written.insert(&change.unit) {
            draft.set(&change.unit, true);
        }
        if schema.write_only.cover(&change.at) {
            draft.distrust(&change.unit);
        }
    }
    // Write-only values are lost unless the patch sends them again. Create-only ones are left out, because Cloud
    // Control refuses even an unchanged value.
    let mut resent = BTreeSet::new();
    for finding in hidden.iter().filter(|finding| !schema.conditionally_create_only.cover(&finding.at)) {
        match schema.rules.why_within(&finding.at, &Rule::HasEffect) {
            Some(_) if written.contains(&finding.unit) => {}
            Some(why) => draft.note(format!("{}: it is not sent again, because {why}", finding.at)),
            None if resent.insert(&finding.unit) => draft.set(&finding.unit, false),
            None => {}
        }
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

/// Why AWS cannot lower this number to the declared one, if that is the change.
fn refuses_to_shrink<'a>(schema: &'a Schema, at: &Path, desired: &Value, actual: &Value) -> Option<&'a str> {
    let [declared, read] = [desired, actual].map(|model| value::get(model, at).and_then(value::number));
    schema
        .rules
        .why(at, &Rule::NeverShrinks)
        .filter(|_| declared.zip(read).is_some_and(|(declared, read)| declared < read))
}

/// The `DesiredState` that creates the resource.
pub fn creation(schema: &Schema, desired: &Value) -> Result<Value, Invalid> {
    desired_state(schema, desired).map_err(|problems| Invalid(problems.join("; ")))
}

/// The plan for a resource that does not exist.
pub fn plan_creation(schema: &Schema, desired: &Value) -> Plan {
    match desired_state(schema, desired) {
        Ok(state) => {
            let names = state.as_object().into_iter().flatten().map(|(name, _)| Path::default().key(name));
            let reasons = names.map(|path| format!("{path}: it is set")).collect();
            Plan { desired_state: Some(state), ..Plan::without_patch(Action::Create, reasons) }
        }
        Err(problems) => Plan::without_patch(Action::Impossible, problems),
    }
}

fn desired_state(schema: &Schema, desired: &Value) -> Result<Value, Vec<String>> {
    let root = Path::default();
    let state = outgoing::typed(schema, desired, &root);
    let mut problems = outgoing::unsendable(schema, desired, &root);
    if problems.is_empty() {
        let violations = schema.validator().violations(&state);
        problems.extend(violations.iter().filter(|violation| !violation.is_doubtful()).map(ToString::to_string));
    }
    if problems.is_empty() { Ok(state) } else { Err(problems) }
}
