//! Hints: what an event or a listing suggests has happened. A hint only makes the next look happen sooner. Verdicts
//! come from reads alone, so a forged or wrong event cannot cause one.

use super::{Resource, Time};

/// What a hint says has happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum News {
    /// An operation began.
    Began,
    /// A delete was requested.
    Deleting,
    /// An operation made progress or ended.
    Moved,
    /// Something happened that is worth a look only if the resource is already being watched.
    Hasten,
}

/// A reason to look at a resource soon.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint {
    pub resource: Resource,
    /// What is said to have happened.
    pub news: News,
    /// When it happened, by AWS's clock.
    pub at: Time,
    /// A stack's id, which still finds it after a delete, or a stack set operation's id, which finds it before it is
    /// listed. For a pack, it is the id of the stack that sent the event.
    pub id: Option<String>,
    /// True if the hint came from an event, so that more events can be expected. False if it came from discovery.
    pub pushed: bool,
    /// Who made the call, if the hint is CloudTrail's event for a call that begins an operation.
    pub caller: Option<String>,
}

impl Hint {
    /// A hint without an id or a caller.
    pub fn new(resource: Resource, news: News, at: Time, pushed: bool) -> Self {
        Self { resource, news, at, id: None, pushed, caller: None }
    }
}
