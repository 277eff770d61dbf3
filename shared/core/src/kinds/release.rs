//! The kind `release`, which is deploywatch's own and no resource in AWS. It is a kind so that a release is scheduled,
//! stored, listed and signalled as a deployment is. [`release`](crate::release) has its rules.

use async_trait::async_trait;

use super::spec::*;
use super::{Apis, Memo, Observation, Read, Reader, Scope, Sighting, Watch};
use crate::model::{Fault, Place, ReadError, Resource, State};

pub(super) struct ReleaseKind;

fn not_in_aws() -> ReadError {
    ReadError::new(Fault::Refused, "reading a release", "AWS knows only the members of a release")
}

#[async_trait]
impl Watch for ReleaseKind {
    async fn read(&self, _: &Reader<'_>, _: &Resource, _: &Scope, _: &mut Memo) -> Read<Observation> {
        Err(not_in_aws())
    }

    async fn list(&self, _: &Reader<'_>) -> Read<Vec<Sighting>> {
        Err(not_in_aws())
    }

    async fn check_access(&self, _: &dyn Apis, _: &Place) -> Vec<ReadError> {
        Vec::new()
    }
}

pub(super) static SPEC: Spec = Spec {
    watch: &ReleaseKind,
    help: "The resources that one deploy touches",
    target_help: "Name",
    naming: Naming {
        max_length: 256,
        // A release that was given no name is called after its first pattern, so this allows `*` too.
        punctuation: "-_./*",
        ..Naming::USUAL
    },
    rules: Rules {
        history: History::Kept,
        select: Select::ByTime,
        delete: Delete::OfAnother,
        end_event: EndEvent::Never,
        hint_id: HintId::Operation,
        discovery: Discovery::Events,
        pending: Pending::Queued,
        when_vanished: State::Superseded,
        accounts: Accounts::InTargets,
        child_of: ChildOf::Nothing,
        has_records: false,
        has_tags: false,
        reads_by_identifier: false,
        slow_polls: false,
        lists_running: false,
    },
    required_actions: &[],
    optional_actions: &[],
    doctor: Need::Optional,
    events: &[],
    other_start_calls: &[],
    hints: |_| Ok(Vec::new()),
    statuses: &[],
    remedies: &[],
    // A release's report takes the link of one of its members.
    console_page: |_| None,
};
