//! The update that Cloud Control will accept, or why there is none.

mod draft;
mod hidden;
mod merge;
mod outgoing;
mod previous;
mod repair;

use std::collections::BTreeSet;

use draft::Draft;
use hidden::Resend;
use serde::Serialize;
use serde_json::Value;

use crate::path::Path;
use crate::rules::Rule;
use crate::{Context, Counts, Finding, Invalid, Schema, diff, value};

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
    kind: ChangeKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ChangeKind {
    /// The declared value must be written.
    Set,
    /// The value is no longer declared, and must be removed.
    Dropped,
    /// The value may have changed, and AWS does not show it. Every update sends it.
    Unseen,
}

impl Change {
    fn of(finding: &Finding, why: &str) -> Self {
        let reason = format!("{}: {why}", finding.path);
        Self { at: finding.at.clone(), unit: finding.unit.clone(), reason, kind: ChangeKind::Set }
    }
}

/// All that an update is planned from.
#[derive(Clone, Copy)]
pub struct Update<'a> {
    pub schema: &'a Schema,
    pub context: &'a Context,
    pub desired: &'a Value,
    pub actual: &'a Value,
    /// What was declared last time. Without it, a changed write-only value or a removed property cannot be detected.
    pub previous: Option<&'a Value>,
    /// The findings of comparing `desired` with `actual`.
    pub findings: &'a [Finding],
}

/// Compares, and then plans the update.
pub fn plan(schema: &Schema, desired: &Value, actual: &Value, previous: Option<&Value>, context: &Context) -> Plan {
    let findings = &diff(schema, desired, actual, context).findings;
    Update { schema, context, desired, actual, previous, findings }.plan()
}

impl Update<'_> {
    /// The update for the changes that can be seen. If there is none, its reasons say what `apply` would still do.
    pub fn plan(&self) -> Plan {
        let mut plan = self.for_changes(Vec::new());
        if plan.action == Action::None {
            let resent = self.harmless_resends().into_iter();
            plan.reasons.extend(
                resent.map(|change| format!("{}: `apply` sends it again, unless it is given --previous", change.at)),
            );
        }
        if matches!(plan.action, Action::None | Action::Update) {
            let stops = self.undeployable(plan.action == Action::Update);
            plan.reasons.extend(stops.iter().map(|stop| format!("`apply` would stop at {stop}")));
        }
        self.finished(plan)
    }

    /// The update after which every declared value is live. It also sends the values that may have changed unseen.
    pub fn plan_apply(&self) -> Plan {
        let visible = self.for_changes(Vec::new());
        let stops = self.undeployable(visible.action == Action::Update);
        self.finished(match visible.action {
            Action::None | Action::Update if !stops.is_empty() => Plan::without_patch(Action::Impossible, stops),
            Action::None => self.for_changes(self.harmless_resends()),
            _ => visible,
        })
    }

    fn harmless_resends(&self) -> Vec<Change> {
        let harmless = self.may_have_changed().filter(|(_, resend)| matches!(resend, Resend::Harmless));
        let why = "it may have changed, which only --previous would show";
        harmless.map(|(finding, _)| Change { kind: ChangeKind::Unseen, ..Change::of(finding, why) }).collect()
    }

    fn finished(&self, plan: Plan) -> Plan {
        let reasons = plan.reasons.iter().map(|reason| self.schema.secrets.remove(reason)).collect();
        Plan { counts: Counts::of(self.desired, self.findings), reasons, ..plan }
    }

    /// The update for the changes that can be seen, and for these.
    fn for_changes(&self, mut changes: Vec<Change>) -> Plan {
        let Self { schema, desired, actual, .. } = *self;
        let (hidden, mut notes) = (self.hidden(), Vec::new());
        changes.extend(
            self.findings.iter().filter(|found| found.is_drift()).map(|drift| Change::of(drift, &drift.reason)),
        );
        if let Some(previous) = self.previous {
            changes.extend(previous::rotated(schema, &hidden, desired, previous));
            previous::dropped(schema, [previous, desired, actual], &Path::default(), &mut changes, &mut notes);
        }
        if changes.is_empty() {
            return Plan::without_patch(Action::None, notes);
        }
        if let Some(plan) = self.replacement(&changes) {
            return plan;
        }
        let (mut draft, mut written) = (Draft::new(self), BTreeSet::new());
        for change in &changes {
            draft.note(change.reason.clone());
            if schema.conditionally_create_only.cover(&change.at) {
                draft.note(format!("{}: AWS may refuse this change, which can need a replacement", change.at));
            }
            match (refuses_to_shrink(schema, &change.at, desired, actual), change.kind) {
                (_, ChangeKind::Unseen) => continue,
                (Some(why), _) => draft.refuse(format!("{}; {why}", change.reason)),
                (None, ChangeKind::Dropped) => draft.remove(&change.unit),
                (None, ChangeKind::Set) if written.insert(&change.unit) => draft.set(&change.unit, true),
                (None, ChangeKind::Set) => {}
            }
            if schema.write_only.cover(&change.at) {
                draft.distrust(&change.unit);
            }
        }
        // Write-only values are lost unless the patch sends them again.
        let mut resent = BTreeSet::new();
        for finding in &hidden {
            match self.resend(finding) {
                Resend::Harmless | Resend::Password if resent.insert(&finding.unit) => draft.set(&finding.unit, false),
                Resend::HasEffect(why) | Resend::Never(Some(why)) if !written.contains(&finding.unit) => {
                    draft.note(format!("{}: it is not sent again, because {why}", finding.path));
                }
                _ => {}
            }
        }
        notes.into_iter().for_each(|note| draft.note(note));
        draft.finish()
    }

    /// The plan, if one of the changes cannot be made in place.
    fn replacement(&self, changes: &[Change]) -> Option<Plan> {
        let schema = self.schema;
        let recreates = |change: &&Change| {
            change.kind != ChangeKind::Unseen && (!schema.updatable || needs_replacement(schema, change, self.desired))
        };
        // A list that the resource cannot exist without may be absent only because the read handler omits it.
        let may_be_unread = |Change { at, .. }: &&Change| {
            let is_list = value::get(self.desired, at).is_some_and(Value::is_array) && !schema.write_only.cover(at);
            is_list
                && value::get(self.actual, at).is_none()
                && schema.root().at(&at.parent()).requires(at.name())
                && at.0.len() == 1
        };
        let (doubtful, certain): (Vec<&Change>, Vec<&Change>) =
            changes.iter().filter(recreates).partition(may_be_unread);
        let (action, changes, why) = match (certain.is_empty(), schema.updatable) {
            (false, true) => (Action::Replace, certain, "it is create-only"),
            (false, false) => (Action::Replace, certain, "the type cannot be updated"),
            (true, _) => (Action::Impossible, doubtful, "no update can set it, and AWS may only omit it: ignore it"),
        };
        let reasons: Vec<String> = changes.iter().map(|change| format!("{}; {why}", change.reason)).collect();
        (!reasons.is_empty()).then(|| Plan::without_patch(action, reasons))
    }
}

fn needs_replacement(schema: &Schema, change: &Change, desired: &Value) -> bool {
    // Adding or removing a list member also adds or removes the create-only values inside it.
    let inside = |whole: &Value| {
        value::find(whole, &change.at, &schema.root().at(&change.at), |_, path, _| schema.create_only.cover(path))
    };
    schema.create_only.cover(&change.at)
        || (change.kind != ChangeKind::Dropped
            && value::get(desired, &change.at).is_some_and(|whole| !inside(whole).is_empty()))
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
    if problems.is_empty() { Ok(state) } else { Err(problems.iter().map(|each| schema.secrets.remove(each)).collect()) }
}
