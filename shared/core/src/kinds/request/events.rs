//! Decodes the events about a Cloud Control request into hints.

use crate::kinds::event::{Event, EventHints};
use crate::model::{Kind, News};

pub fn hints(event: &Event<'_>) -> EventHints {
    let news = match event.name {
        "CreateResource" | "UpdateResource" | "DeleteResource" => News::Began,
        "CancelResourceRequest" => News::Hasten,
        _ => return Ok(Vec::new()),
    };
    let token = event.text(&["responseElements", "progressEvent", "requestToken"]);
    event.hint(Kind::Request, token.or(event.text(&["requestParameters", "requestToken"])), news, None)
}
