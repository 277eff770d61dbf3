//! Decodes the events about a stack set into hints.

use crate::kinds::event::{Event, EventHints};
use crate::model::{Kind, News};

pub fn hints(event: &Event<'_>) -> EventHints {
    let (news, id) = match event.name {
        _ if event.text(&["action"]) == Some("DETECT_DRIFT") => return Ok(Vec::new()),
        "CreateStackInstances"
        | "UpdateStackInstances"
        | "DeleteStackInstances"
        | "UpdateStackSet"
        | "ImportStacksToStackSet" => (News::Began, event.text(&["responseElements", "operationId"])),
        "DeleteStackSet" => (News::Deleting, None),
        "CloudFormation StackSet Operation Status Change" => (News::Moved, event.text(&["stack-set-operation-id"])),
        "CloudFormation StackSet Status Change" if event.text(&["status-details", "status"]) == Some("DELETED") => {
            (News::Deleting, None)
        }
        "CloudFormation StackSet StackInstance Status Change" | "StopStackSetOperation" => (News::Hasten, None),
        _ => return Ok(Vec::new()),
    };
    let set = event.text(&["stack-set-arn"]).or(event.text(&["requestParameters", "stackSetName"]));
    event.hint(Kind::StackSet, set, news, id)
}
