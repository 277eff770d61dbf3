//! Decodes the events about a CodeDeploy deployment into hints.

use crate::kinds::event::{Event, EventHints};
use crate::model::{Kind, News};

pub(crate) const STATE_CHANGE: &str = "CodeDeploy Deployment State-change Notification";

pub fn hints(event: &Event<'_>) -> EventHints {
    match event.name {
        // A deployment can be queued for long before its `START`, so even that event does not date its beginning.
        STATE_CHANGE => event.hint(Kind::CodeDeploy, event.text(&["deploymentId"]), News::Moved, None),
        _ => Ok(Vec::new()),
    }
}
