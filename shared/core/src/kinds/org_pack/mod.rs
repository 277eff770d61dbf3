//! The kind `org-pack`: an AWS Config conformance pack that is deployed to the accounts of an organization.

use super::spec::*;
use crate::status::ORG_PACK;
use crate::{InvalidTarget, State};

/// The facts about this kind.
pub static SPEC: Spec = Spec {
    name: "org-pack",
    help: "A Config organization conformance pack",
    target_help: "Name or ARN",
    naming: Naming {
        arn: Some(("config", "organization-conformance-pack")),
        arn_account: ArnAccount::Owner,
        split,
        max_length: 128,
        punctuation: "-",
        named_by: NamedBy::User,
        part_prefix: None,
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
        has_accounts: true,
        has_records: false,
        slow_polls: false,
    },
    iam: &[
        Action::required("config:DescribeOrganizationConformancePacks"),
        Action::required("config:DescribeOrganizationConformancePackStatuses"),
        Action::required("config:GetOrganizationConformancePackDetailedStatus"),
        Action::optional("organizations:ListAccounts"),
    ],
    events: &[EventPattern {
        source: "aws.config",
        detail_types: &[],
        calls: &["PutOrganizationConformancePack", "DeleteOrganizationConformancePack"],
    }],
    statuses: &[&ORG_PACK],
    // The accounts fail with Config's codes, which the kind `pack` lists.
    remedies: &[],
    console_page: |_| Some(("config", "conformance-packs".into())),
};

/// An ARN ends in `organization-conformance-pack/NAME-SUFFIX`.
fn split(written: Written<'_>) -> Option<NameAndId<'_>> {
    Some(match written {
        Written::Name(name) => (name, None),
        Written::Arn { path, .. } => (path.rsplit_once('-').map_or(path, |(name, _)| name), None),
    })
}
