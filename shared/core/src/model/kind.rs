//! The list of the kinds of resource. What each one does is in `kinds`.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{EnumCount, VariantArray};

use super::InvalidTarget;
use crate::text::{self, quote};

/// The kinds of resource that deploywatch watches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, EnumCount, strum::IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    /// An AWS Config conformance pack in one account.
    Pack,
    /// An AWS Config organization conformance pack.
    OrgPack,
    /// A CloudFormation stack.
    Stack,
    /// A CloudFormation stack set.
    StackSet,
    /// An ACM certificate.
    Certificate,
    /// A Cloud Control API request.
    Request,
    /// An AWS Config organization rule.
    OrgRule,
    /// An ECS service.
    EcsService,
    /// A Control Tower operation on a landing zone, a control or a baseline.
    ControlTower,
    /// A Service Catalog provisioned product.
    ProvisionedProduct,
    /// The instance refreshes of an EC2 Auto Scaling group.
    InstanceRefresh,
    /// A CodeDeploy deployment.
    #[serde(rename = "codedeploy")]
    #[strum(serialize = "codedeploy")]
    CodeDeploy,
    /// A release, which is several resources of the other kinds. It must stay the last, because [`Kind::ALL`] leaves
    /// the last one out.
    Release,
}

impl Kind {
    /// Every kind of AWS resource, in the order of their declaration.
    pub const ALL: [Self; Self::COUNT - 1] = *Self::VARIANTS.first_chunk().unwrap();

    /// Parses a kind that the service records, which may also be `release`.
    pub fn parse_recorded(name: &str) -> Result<Self, InvalidTarget> {
        if name == Self::Release.as_str() { Ok(Self::Release) } else { name.parse() }
    }

    /// The kind's name on the command line and in reports, such as `stack-set`.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

impl FromStr for Kind {
    type Err = InvalidTarget;
    fn from_str(name: &str) -> Result<Self, InvalidTarget> {
        Self::ALL
            .into_iter()
            .find(|kind| kind.as_str() == name)
            .ok_or_else(|| InvalidTarget::Kind(quote(name), text::suggest(name, Self::ALL.map(Self::as_str))))
    }
}
