//! Judges a Control Tower operation. Only one on a unit's baseline has a result for each account, which `accounts` reads.
//!
//! Its id does not say which of three APIs knows it. If none does and one was denied, that is a failed read, and not
//! `not_found`.

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::statuses::TOWER_OPERATION;
use crate::kinds::Stopwatch;
use crate::model::{Cause, ChangeRow, Child, Operation, State, Time, Verb, Work};
use crate::text::short_name;

/// What an operation works on. Each family has its own API, and an id does not say which family it belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    /// A control on an organizational unit.
    #[default]
    Control,
    LandingZone,
    /// A baseline on an organizational unit.
    Baseline,
}

impl Family {
    fn noun(self) -> &'static str {
        match self {
            Self::Control => "control",
            Self::LandingZone => "landing zone",
            Self::Baseline => "baseline",
        }
    }

    pub(super) fn remedy(self) -> &'static str {
        match self {
            Self::Control => {
                "Remove the cause, and repeat the call. ResetEnabledControl deploys an enabled control again"
            }
            Self::LandingZone => {
                "Remove the cause, and repeat the call. ResetLandingZone deploys the landing zone again"
            }
            Self::Baseline => {
                "Remove the cause, and repeat the call. ResetEnabledBaseline deploys an enabled baseline again"
            }
        }
    }
}

/// An operation, as Control Tower describes it.
#[derive(Clone, Debug, Default)]
pub struct TowerOperation {
    /// The family whose API described it.
    pub family: Family,
    /// `operationIdentifier`.
    pub id: String,
    /// `operationType`, such as `ENABLE_CONTROL`.
    pub operation_type: String,
    /// `status`.
    pub status: String,
    /// `statusMessage`.
    pub message: Option<String>,
    /// `startTime`.
    pub started: Option<Time>,
    /// `endTime`.
    pub ended: Option<Time>,
    /// `controlIdentifier`. Only an operation on a control has it.
    pub control: Option<String>,
    /// `targetIdentifier`. Only an operation on a control has it.
    pub target: Option<String>,
}

impl TowerOperation {
    pub(super) fn state(&self) -> State {
        TOWER_OPERATION.read(&self.status).state
    }

    /// What it deploys. AWS does not say which baseline an operation is about.
    pub(super) fn deployed(&self) -> Option<String> {
        let of_control = self.control.as_deref().zip(self.target.as_deref());
        let of_control = of_control.map(|(control, unit)| format!("{} on {}", short_name(control), short_name(unit)));
        of_control.or((self.family == Family::LandingZone).then(|| self.family.noun().into()))
    }

    pub(super) fn cause(&self, place: &str) -> Cause {
        let cause = Cause::new(place, None, self.message.as_deref().unwrap_or("Control Tower gave no reason"));
        Cause { at: self.ended, ..cause.or_remedy(self.family.remedy()) }
    }
}

pub fn judge(found: &TowerOperation, stopwatch: &mut Stopwatch, now: Time) -> Operation {
    let began = found.started.or(found.ended).unwrap_or_else(|| now - stopwatch.held("undated".into(), now));
    let mut operation = Operation::with_status("operation".into(), began, &TOWER_OPERATION, &found.status);
    operation.verb = match found.operation_type.as_str() {
        "CREATE" | "ENABLE_CONTROL" | "ENABLE_BASELINE" => Verb::Create,
        "DELETE" | "DISABLE_CONTROL" | "DISABLE_BASELINE" => Verb::Delete,
        _ => Verb::Update,
    };
    operation.end = found.ended.filter(|_| operation.state.is_final()).into();
    operation.details.identifier.clone_from(&found.control);
    operation.details.changes.extend(found.deployed().map(|name| ChangeRow::new(operation.verb.into(), &name, None)));
    if operation.state == State::Failed {
        operation.details.causes.push(found.cause(found.target.as_deref().unwrap_or(found.family.noun())));
    }
    if (found.family, operation.state) == (Family::Baseline, State::Succeeded) && operation.verb != Verb::Delete {
        operation.children.push(Child { path: None, id: "the baseline's accounts".into(), work: Work::Accounts });
    }
    let unit = found.target.as_ref().and_then(|arn| arn.rsplit('/').next()).map(|unit| format!(" on {unit}"));
    operation.summary = format!("{} {}{}", found.family.noun(), operation.headline(), unit.unwrap_or_default());
    operation
}
