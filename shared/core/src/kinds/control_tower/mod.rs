//! The kind `control-tower`: one Control Tower operation on a landing zone, a control or a baseline.

mod accounts;
mod events;
mod judge;
mod of_resource;
mod read;
mod statuses;
#[cfg(test)]
mod tests;

use async_trait::async_trait;
pub use judge::{Family, TowerOperation};
pub use statuses::{ENABLED_BASELINE, TOWER_OPERATION};
use strum::VariantArray;

use super::spec::*;
use super::{
    Apis, Explanation, Memo, Observation, OwnedResource, Page, Read, Reader, Scope, Sighting, UNUSED_ID, Watch,
};
use crate::model::{InvalidTarget, Link, Operation, Place, ReadError, Resource, State, Time};

/// The type of an enabled control in a stack.
pub const CONTROL_TYPE: &str = "AWS::ControlTower::EnabledControl";

/// The AWS calls of this kind. [`Apis`](super::Apis) says what every implementation must do.
#[async_trait]
pub trait Api: Send + Sync {
    /// `GetControlOperation`, `GetLandingZoneOperation` or `GetBaselineOperation`. It returns `None` if this family does
    /// not know the id.
    async fn operation(&self, family: Family, id: &str) -> Read<Option<TowerOperation>>;
    /// `ListControlOperations`: all of them, or those of one control on one target.
    async fn control_operations(&self, of: Option<Control<'_>>, token: Option<String>) -> Read<Page<TowerOperation>>;
    /// `ListLandingZoneOperations`. It returns ids, the newest first.
    async fn landing_zone_operations(&self, token: Option<String>) -> Read<Page<String>>;
    /// `ListEnabledBaselines`.
    async fn baselines(&self, which: Baselines, token: Option<String>) -> Read<Page<Baseline>>;
}

/// Which enabled baselines a listing shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Baselines {
    OfUnits,
    /// Also those that each account inherits from its organizational unit. This is `includeChildren`.
    WithAccounts,
}

/// A row of `ListEnabledBaselines`.
#[derive(Clone, Debug, Default)]
pub struct Baseline {
    pub arn: String,
    /// `parentIdentifier`: the ARN of the unit's baseline, if this is an account's.
    pub parent: Option<String>,
    /// `targetIdentifier`: the ARN of a unit or of an account.
    pub target: String,
    /// `statusSummary.status`.
    pub status: String,
    /// `statusSummary.lastOperationIdentifier`.
    pub last_operation: Option<String>,
}

/// A control, and the organizational unit that it is enabled on.
#[derive(Clone, Copy, Debug)]
pub struct Control<'a> {
    /// The control's ARN.
    pub control: &'a str,
    /// The organizational unit's ARN.
    pub target: &'a str,
}

pub(super) struct ControlTowerKind;

#[async_trait]
impl Watch for ControlTowerKind {
    async fn read(&self, reader: &Reader<'_>, resource: &Resource, _: &Scope, memo: &mut Memo) -> Read<Observation> {
        read::read(reader, &resource.name, memo).await.map(Into::into)
    }

    async fn list(&self, reader: &Reader<'_>) -> Read<Vec<Sighting>> {
        read::list(reader, reader.now).await
    }

    async fn discover(&self, reader: &Reader<'_>, from: Time) -> Read<Vec<Sighting>> {
        read::list(reader, from).await
    }

    async fn inventory(&self, reader: &Reader<'_>, place: &Place) -> Read<Vec<String>> {
        read::inventory(reader, place).await
    }

    async fn explain(&self, reader: &Reader<'_>, owned: OwnedResource<'_>) -> Read<Explanation> {
        of_resource::explain(reader, owned).await
    }

    async fn child_target(&self, reader: &Reader<'_>, id: &str, link: Link) -> Read<Option<String>> {
        of_resource::child_target(reader, id, link).await
    }

    async fn read_accounts(
        &self,
        reader: &Reader<'_>,
        resource: &Resource,
        parent: &Operation,
        _: &str,
    ) -> Read<Option<Operation>> {
        accounts::read(reader, resource, parent).await
    }

    async fn check_access(&self, apis: &dyn Apis, _: &Place) -> Vec<ReadError> {
        let mut failures = Vec::new();
        for &family in Family::VARIANTS {
            failures.extend(apis.control_tower().operation(family, UNUSED_ID).await.err());
        }
        failures.extend(apis.control_tower().baselines(Baselines::OfUnits, None).await.err());
        failures
    }
}

pub(super) static SPEC: Spec = Spec {
    watch: &ControlTowerKind,
    help: "A Control Tower operation on a landing zone, a control or a baseline. Ask in the management account and its home region",
    target_help: "`operationIdentifier`",
    naming: Naming {
        split,
        max_length: 36,
        named_by: NamedBy::Aws,
        cloudformation_types: &[CONTROL_TYPE, "AWS::ControlTower::EnabledBaseline", "AWS::ControlTower::LandingZone"],
        invalid: |kind, text| InvalidTarget::Form(kind, text, "the operationIdentifier, which is a UUID in lower case"),
        ..Naming::USUAL
    },
    rules: Rules {
        history: History::Token,
        select: Select::Always,
        delete: Delete::OfAnother,
        // Control Tower's lifecycle events do not say which operation has ended.
        end_event: EndEvent::Never,
        hint_id: HintId::Operation,
        discovery: Discovery::Listing,
        pending: Pending::Queued,
        when_vanished: State::Superseded,
        accounts: Accounts::InTargets,
        child_of: ChildOf::ExpressStack,
        has_records: false,
        has_tags: false,
        reads_by_identifier: false,
        slow_polls: false,
        lists_running: false,
    },
    required_actions: &[
        "controltower:GetControlOperation",
        "controltower:GetLandingZoneOperation",
        "controltower:GetBaselineOperation",
        "controltower:ListEnabledBaselines",
    ],
    optional_actions: &["controltower:ListControlOperations", "controltower:ListLandingZoneOperations"],
    doctor: Need::Optional,
    events: &[EventPattern { source: "aws.controltower", detail_types: &[], calls: events::CALLS }],
    other_start_calls: &[],
    hints: events::hints,
    statuses: &[&TOWER_OPERATION, &ENABLED_BASELINE],
    // Control Tower's failures have no codes, so the judge gives the advice.
    remedies: &[],
    console_page: |_| None,
};

/// Control Tower answers a malformed id as it does the id of another family, so the form is checked here.
fn split(written: Written<'_>) -> Option<NameAndId<'_>> {
    name_only(written).filter(|(id, _)| {
        id.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && id.chars().all(|c| matches!(c, '0'..='9' | 'a'..='f' | '-'))
    })
}
