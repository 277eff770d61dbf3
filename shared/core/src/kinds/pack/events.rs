use crate::{Kind, News};

use crate::event::{Event, Hints};

pub fn hints(event: &Event<'_>) -> Hints {
    let (kind, noun, news) = match event.name {
        "PutConformancePack" => (Kind::Pack, "conformancePack", News::Began),
        "DeleteConformancePack" => (Kind::Pack, "conformancePack", News::Deleting),
        _ => return Ok(Vec::new()),
    };
    // CloudTrail drops the parameters of a request with a large template.
    let name = event.text(&["requestParameters", &format!("{noun}Name")]);
    event.hint(kind, name.or(event.text(&["responseElements", &format!("{noun}Arn")])), news, None)
}
