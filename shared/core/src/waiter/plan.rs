//! What a release's question says about a Terraform plan. The CLI reads the plan and the state. The engine gets only
//! addresses, targets and the names of attributes, because the rest can be secret.

use serde::{Deserialize, Serialize};

use super::{Ask, Until};
use crate::model::{CliCommand, Kind, NotInEffect};

/// What a plan expects of one member.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Planned {
    /// The member's address in the plan.
    pub address: String,
    pub expected: Expected,
    /// [`Until::RecordsReady`] for a certificate that nothing in the plan validates.
    pub until: Until,
    /// The `untaint` or `import` that is offered if the command failed and the member's operation succeeded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<CliCommand>,
}

impl Planned {
    /// `ask`, with the member's own settings in place of the release's.
    #[must_use]
    pub fn apply_to(&self, ask: Ask) -> Ask {
        Ask {
            for_delete: self.expected == Expected::Delete,
            // The plan was made from a read of the resource, so its absence is no mistyped name.
            has_existed: self.expected == Expected::Delete,
            allow_unchanged: self.expected == Expected::Healthy,
            until: self.until,
            ..ask
        }
    }
}

/// What must happen to a member of a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expected {
    /// It must end healthy, with or without an operation.
    Healthy,
    /// An operation must begin on it, and succeed.
    Operation,
    /// It must be deleted.
    Delete,
}

/// What the CLI found in Terraform's state after the command. Each part can only keep a release from passing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StateCheck {
    /// Why the state could not be read.
    pub error: Option<String>,
    pub unlocated: Vec<Unlocated>,
    /// The planned changes that the state does not show, those that decide first.
    pub not_in_effect: Vec<NotInEffect>,
    /// How many more of those there are.
    pub omitted: u64,
}

/// A member that cannot be read, because neither the plan nor the state gives its name, account and region.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unlocated {
    pub address: String,
    pub kind: Kind,
    /// Its name, if that is known.
    pub name: Option<String>,
    pub why: WhyUnlocated,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum WhyUnlocated {
    #[strum(to_string = "the plan does not give its name, and the state does not have it")]
    NotCreated,
    #[strum(to_string = "neither the plan nor the state gives a valid name for it")]
    Name,
    #[strum(to_string = "it has no ARN, and the account of its provider's credentials is not known")]
    Account,
    #[strum(to_string = "neither it nor its provider gives its region")]
    Region,
}
