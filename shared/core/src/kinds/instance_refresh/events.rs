//! Decodes the events about an instance refresh into hints.

use crate::kinds::Target;
use crate::kinds::event::{Event, EventHints};
use crate::model::{Kind, News};

/// The events that change a refresh's state. Those of checkpoints and baking do not.
pub(crate) const DETAIL_TYPES: &[&str] = &[
    "EC2 Auto Scaling Instance Refresh Started",
    "EC2 Auto Scaling Instance Refresh Succeeded",
    "EC2 Auto Scaling Instance Refresh Failed",
    "EC2 Auto Scaling Instance Refresh Cancelled",
    "EC2 Auto Scaling Instance Refresh Rollback Started",
    "EC2 Auto Scaling Instance Refresh Rollback Succeeded",
    "EC2 Auto Scaling Instance Refresh Rollback Failed",
];

pub fn hints(event: &Event<'_>) -> EventHints {
    let group = event.text(&["AutoScalingGroupName"]);
    // Auto Scaling allows names that are no valid targets, such as those with spaces. Their events are not malformed.
    let is_unwatchable = group.is_some_and(|group| Target::parse(Kind::InstanceRefresh, group).is_err());
    if is_unwatchable || !DETAIL_TYPES.contains(&event.name) {
        return Ok(Vec::new());
    }
    let news = if event.name.ends_with("Refresh Started") { News::Began } else { News::Moved };
    event.hint(Kind::InstanceRefresh, group, news, None)
}
