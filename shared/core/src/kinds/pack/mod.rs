//! The kind `pack`: an AWS Config conformance pack in one account.

pub(crate) mod judge;
mod read;
mod statuses;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use async_trait::async_trait;
pub use judge::PackStatus;
pub use statuses::PACK;

use super::spec::*;
use super::{Apis, Listed, Memo, Observation, Page, Read, Reader, Scope, Sighting, UNUSED_NAME, Watch};
use crate::model::{Kind, Place, ReadError, Resource, State, Verb};

/// The AWS calls of this kind. [`Apis`](super::Apis) says what every implementation must do.
#[async_trait]
pub trait Api: Send + Sync {
    /// `DescribeConformancePackStatus`, for one pack or for all.
    async fn statuses(&self, name: Option<&str>, token: Option<String>) -> Read<Page<PackStatus>>;
}

pub(super) struct PackKind;

#[async_trait]
impl Watch for PackKind {
    async fn read(
        &self,
        reader: &Reader<'_>,
        resource: &Resource,
        scope: &Scope,
        memo: &mut Memo,
    ) -> Read<Observation> {
        read::read(reader, resource, scope, memo).await.map(Into::into)
    }

    async fn list(&self, reader: &Reader<'_>) -> Read<Vec<Sighting>> {
        let sighting = |pack: PackStatus| Sighting {
            deleting: PACK.read(&pack.state).verb == Verb::Delete,
            name: pack.name,
            at: pack.requested,
        };
        Ok(reader.all(|token| reader.apis.pack().statuses(None, token)).await?.into_iter().map(sighting).collect())
    }

    async fn list_running(&self, reader: &Reader<'_>) -> Read<BTreeMap<String, Listed>> {
        let entry = |pack: PackStatus| {
            let is_running = !PACK.read(&pack.state).state.is_final();
            is_running.then_some((pack.name, Listed { status: pack.state, began: Some(pack.requested) }))
        };
        reader.running(|token| reader.apis.pack().statuses(None, token), entry).await
    }

    async fn inventory(&self, reader: &Reader<'_>, _: &Place) -> Read<Vec<String>> {
        let packs = reader.all(|token| reader.apis.pack().statuses(None, token)).await?.into_iter();
        Ok(packs.filter(|pack| PACK.read(&pack.state).state != State::Succeeded).map(|pack| pack.name).collect())
    }

    async fn check_access(&self, apis: &dyn Apis, _: &Place) -> Vec<ReadError> {
        apis.pack().statuses(Some(UNUSED_NAME), None).await.err().into_iter().collect()
    }
}

pub(super) static SPEC: Spec = Spec {
    watch: &PackKind,
    help: "A Config conformance pack in one account",
    target_help: "Name or ARN",
    naming: Naming {
        arn: Some(("config", "conformance-pack")),
        split,
        max_length: 256,
        part_prefix: Some("OrgConformsPack-"),
        cloudformation_types: &["AWS::Config::ConformancePack"],
        ..Naming::USUAL
    },
    rules: Rules {
        history: History::LatestOnly,
        select: Select::ByTime,
        delete: Delete::UntimedAbsence,
        end_event: EndEvent::FromItsStack,
        hint_id: HintId::Operation,
        discovery: Discovery::Listing,
        pending: Pending::Queued,
        when_vanished: State::Superseded,
        accounts: Accounts::Never,
        child_of: ChildOf::Request,
        has_records: false,
        has_tags: false,
        reads_by_identifier: false,
        slow_polls: false,
        lists_running: true,
    },
    required_actions: &["config:DescribeConformancePackStatus"],
    optional_actions: &["cloudformation:DescribeStackEvents"],
    doctor: Need::Required,
    events: &[EventPattern {
        source: "aws.config",
        detail_types: &[],
        calls: &["PutConformancePack", "DeleteConformancePack"],
    }],
    other_start_calls: &[],
    hints: |event| event.put_or_delete(Kind::Pack, "ConformancePack"),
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
