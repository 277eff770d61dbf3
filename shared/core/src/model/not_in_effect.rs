//! One change of a Terraform plan that did not take effect.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An attribute that a Terraform plan changes, and that has its old value in the state after the apply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NotInEffect {
    /// The resource's address in the plan.
    pub address: String,
    /// The attribute, as a path with dots.
    pub attribute: String,
    /// Whether it says what is running, as a version or an image does. The release then fails.
    pub decides: bool,
    /// True if the change waits for a maintenance window, because `apply_immediately` is not set.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub scheduled: bool,
}
