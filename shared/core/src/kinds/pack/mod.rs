//! The kind `pack`: an AWS Config conformance pack in one account.

pub mod events;
pub mod judge;
pub mod read;
pub mod statuses;
#[cfg(test)]
mod tests;

use async_trait::async_trait;

use super::spec::*;
use super::{Page, Read};
use crate::judge::pack::PackStatus;
use crate::status::PACK;
use crate::{InvalidTarget, State};

/// The AWS calls of this kind. [`Apis`](super::Apis) says what every implementation must do.
#[async_trait]
pub trait Api: Send + Sync {
    /// `DescribeConformancePackStatus`, for one pack or for all.
    async fn statuses(&self, name: Option<&str>, token: Option<String>) -> Read<Page<PackStatus>>;
}

/// The facts about this kind.
pub static SPEC: Spec = Spec {
    name: "pack",
    help: "A Config conformance pack in one account",
    target_help: "Name or ARN",
    naming: Naming {
        arn: Some(("config", "conformance-pack")),
        arn_account: ArnAccount::Owner,
        split,
        max_length: 256,
        punctuation: "-",
        named_by: NamedBy::User,
        part_prefix: Some("OrgConformsPack-"),
        invalid: InvalidTarget::Name,
    },
    rules: Rules {
        history: History::LatestOnly,
        select: Select::ByTime,
        delete: Delete::UntimedAbsence,
        end_event: EndEvent::Never,
        hint_id: HintId::Operation,
        discovery: Discovery::Listing,
        pending: Pending::Queued,
        when_vanished: State::Superseded,
        has_accounts: false,
        has_records: false,
        slow_polls: false,
    },
    iam: &[
        Action::required("config:DescribeConformancePackStatus"),
        Action::optional("cloudformation:DescribeStackEvents"),
    ],
    events: &[EventPattern {
        source: "aws.config",
        detail_types: &[],
        calls: &["PutConformancePack", "DeleteConformancePack"],
    }],
    statuses: &[&PACK],
    remedies: REMEDIES,
    console_page: |_| Some(("config", "conformance-packs".into())),
};

/// An ARN ends in `conformance-pack/NAME/ID`.
fn split(written: Written<'_>) -> Option<NameAndId<'_>> {
    Some(match written {
        Written::Name(name) => (name, None),
        Written::Arn { path, .. } => (path.split_once('/').map_or(path, |(name, _)| name), None),
    })
}

const REMEDIES: &[(&str, &str)] = &[
    ("NoAvailableConfigurationRecorderException", "Turn on a configuration recorder in that account"),
    ("InsufficientPermissionsException", "Let Config's service-linked role read the template and the delivery bucket"),
    ("MaxNumberOfConfigRulesExceededException", "Remove Config rules from that account, or raise its quota"),
    ("MaxNumberOfConformancePacksExceededException", "Remove a conformance pack from that account"),
    ("ConformancePackTemplateValidationException", "Correct the pack's template"),
    ("InvalidParameterValueException", "Correct the input parameter that the message names"),
];
