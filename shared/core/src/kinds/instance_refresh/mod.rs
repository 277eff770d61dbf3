//! The kind `instance-refresh`: the instance refreshes of an EC2 Auto Scaling group.

mod events;
mod judge;
mod protected;
mod read;
mod statuses;
#[cfg(test)]
mod tests;

use async_trait::async_trait;
pub use judge::{Activity, Refresh};
pub use protected::GroupInstance;
pub(super) use read::failed_launches;
pub use statuses::REFRESH;

use super::spec::*;
use super::{Apis, Memo, Observation, Page, Read, Reader, Scope, Sighting, UNUSED_NAME, Watch, links};
use crate::model::{InvalidTarget, Place, ReadError, Resource, State, Time};

/// The AWS calls of this kind. [`Apis`](super::Apis) says what every implementation must do.
#[async_trait]
pub trait Api: Send + Sync {
    /// `DescribeAutoScalingGroups`, of one group or of all. It returns names.
    async fn groups(&self, name: Option<&str>, token: Option<String>) -> Read<Page<String>>;
    /// `DescribeInstanceRefreshes`, the newest first. AWS keeps them for six weeks.
    async fn refreshes(&self, group: &str, token: Option<String>) -> Read<Page<Refresh>>;
    /// The instances of one group, from `DescribeAutoScalingGroups`.
    async fn instances(&self, group: &str) -> Read<Vec<GroupInstance>>;
    /// `DescribeScalingActivities`: the first page of those that began in this time, and have one of these statuses.
    async fn activities(&self, group: &str, statuses: &[&str], from: Time, to: Option<Time>) -> Read<Vec<Activity>>;
}

/// The statuses of a scaling activity that did not succeed.
const UNSUCCESSFUL: &[&str] = &["Failed", "Cancelled"];

pub(super) struct InstanceRefreshKind;

#[async_trait]
impl Watch for InstanceRefreshKind {
    async fn read(&self, reader: &Reader<'_>, group: &Resource, scope: &Scope, memo: &mut Memo) -> Read<Observation> {
        read::read(reader, &group.name, scope, &mut memo.stopwatch).await.map(Into::into)
    }

    async fn list(&self, reader: &Reader<'_>) -> Read<Vec<Sighting>> {
        let api = reader.apis.instance_refresh();
        Ok(reader.all(|token| api.groups(None, token)).await?.into_iter().map(Sighting::named).collect())
    }

    async fn discover(&self, reader: &Reader<'_>, _: Time) -> Read<Vec<Sighting>> {
        read::discover(reader).await
    }

    async fn inventory(&self, reader: &Reader<'_>, _: &Place) -> Read<Vec<String>> {
        Ok(read::discover(reader).await?.into_iter().map(|refreshed| refreshed.name).collect())
    }

    async fn check_access(&self, apis: &dyn Apis, _: &Place) -> Vec<ReadError> {
        let groups = apis.instance_refresh().groups(Some(UNUSED_NAME), None);
        let refreshes = apis.instance_refresh().refreshes(UNUSED_NAME, None);
        [refreshes.await.err(), groups.await.err()].into_iter().flatten().collect()
    }
}

pub(super) static SPEC: Spec = Spec {
    watch: &InstanceRefreshKind,
    help: "The instance refreshes of an EC2 Auto Scaling group",
    target_help: "The group's name",
    naming: Naming {
        max_length: 255,
        punctuation: "-_./+=@",
        invalid: |kind, text| {
            InvalidTarget::Form(kind, text, "the Auto Scaling group's name, made of letters, digits and -_./+=@")
        },
        cloudformation_types: &["AWS::AutoScaling::AutoScalingGroup"],
        ..Naming::USUAL
    },
    rules: Rules {
        history: History::Kept,
        select: Select::ByTimeOrId,
        // A refresh deletes nothing, and a group that is gone has not been refreshed.
        delete: Delete::OfAnother,
        end_event: EndEvent::Always,
        hint_id: HintId::Operation,
        discovery: Discovery::RareListing,
        pending: Pending::Queued,
        when_vanished: State::Cancelled,
        accounts: Accounts::Never,
        child_of: ChildOf::ExpressStack,
        has_records: false,
        has_tags: false,
        reads_by_identifier: false,
        slow_polls: false,
        lists_running: false,
    },
    required_actions: &["autoscaling:DescribeInstanceRefreshes", "autoscaling:DescribeAutoScalingGroups"],
    optional_actions: &["autoscaling:DescribeScalingActivities"],
    doctor: Need::Optional,
    events: &[EventPattern { source: "aws.autoscaling", detail_types: events::DETAIL_TYPES, calls: &[] }],
    other_start_calls: &["StartInstanceRefresh"],
    hints: events::hints,
    statuses: &[&REFRESH],
    // Auto Scaling's failures have no codes, so the judge gives the advice.
    remedies: &[],
    console_page: |report| {
        Some(("ec2autoscaling", format!("details/{}?view=instanceRefresh", links::encoded(&report.target))))
    },
};
