//! Decodes the events about a Control Tower operation into hints.

use crate::kinds::event::{Event, EventHints};
use crate::model::{Kind, News};

/// The calls that begin an operation.
pub const CALLS: &[&str] = &[
    "CreateLandingZone",
    "UpdateLandingZone",
    "ResetLandingZone",
    "DeleteLandingZone",
    "EnableControl",
    "UpdateEnabledControl",
    "ResetEnabledControl",
    "DisableControl",
    "EnableBaseline",
    "UpdateEnabledBaseline",
    "ResetEnabledBaseline",
    "DisableBaseline",
];

pub fn hints(event: &Event<'_>) -> EventHints {
    // AWS does not document that CloudTrail logs the response. Without it, discovery finds the operation.
    match event.text(&["responseElements", "operationIdentifier"]).filter(|_| CALLS.contains(&event.name)) {
        Some(id) => event.hint(Kind::ControlTower, Some(id), News::Began, None),
        None => Ok(Vec::new()),
    }
}
