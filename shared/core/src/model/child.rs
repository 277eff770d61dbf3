//! An operation's children. A *child* is a deployment that another one began, such as the operation of a stack's stack set.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Kind, State, Time};

/// A child, as its parent's kind names it. [`kinds::children`](crate::kinds) reads and judges it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Child {
    /// What the parent calls it. For a stack's resource, that is the path of logical ids. A request has no such name.
    pub path: Option<String>,
    /// AWS's id of what it deploys, as the parent gives it.
    pub id: String,
    pub work: Work,
}

impl Child {
    /// What a report calls it.
    pub(crate) fn label(&self) -> &str {
        self.path.as_deref().unwrap_or(&self.id)
    }
}

/// What must succeed for a child to have succeeded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    /// The operations that the parent began on a resource of this kind.
    Operations(Kind, Link),
    /// The parent's own accounts or instances, whose results AWS keeps apart from the parent's status.
    Accounts,
    /// A change to a property, which Cloud Control must show as it was declared.
    Property(Declared),
}

/// What tells the parent's operations on a resource from earlier and later ones.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    /// The child's id is that of one operation.
    Id,
    /// The parent created or updated the resource between these times.
    Between(Time, Time),
    /// The parent asked for the resource's delete between these times.
    DeleteBetween(Time, Time),
    /// The parent is a Cloud Control request.
    Request(RequestTime),
}

/// When a Cloud Control request ran, as far as that is known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RequestTime {
    /// Its `EventTime`, which may be its start, its end, or any moment between.
    pub at: Time,
    /// When a look first saw that it had ended, if an earlier look had seen it running.
    pub seen_end: Option<Time>,
    /// Whether it created the resource.
    pub is_create: bool,
    pub has_succeeded: bool,
}

/// The value that a stack's update gave to the property that says what a resource runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Declared {
    pub resource_type: String,
    pub value: String,
    /// When the stack called the resource's update complete.
    pub at: Time,
    /// Whether a later operation of the stack has changed the resource again.
    pub is_outdated: bool,
}

/// One child in a report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChildRow {
    /// The path of the stack's resource that began it, an account and a region, or else its own id.
    #[serde(rename = "where")]
    pub place: String,
    /// Its kind.
    #[schemars(with = "String")]
    pub kind: Kind,
    /// Its name.
    pub target: String,
    /// The state of its deployment.
    pub state: State,
}
