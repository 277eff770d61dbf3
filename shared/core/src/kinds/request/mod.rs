//! The kind `request`: one Cloud Control request to create, update or delete a resource.

mod events;
pub(crate) mod judge;
mod read;
mod statuses;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use async_trait::async_trait;
pub use judge::Request;
pub use statuses::REQUEST;

use super::spec::*;
use super::{Apis, Listed, Memo, Observation, Page, Read, Reader, Scope, Sighting, UNUSED_ID, Watch};
use crate::model::{Place, ReadError, Resource, State};

/// The AWS calls of this kind. [`Apis`](super::Apis) says what every implementation must do.
#[async_trait]
pub trait Api: Send + Sync {
    /// `GetResourceRequestStatus`.
    async fn status(&self, token: &str) -> Read<Option<Request>>;
    /// `GetResource`: a resource's properties. They can hold secrets, and must not be stored or shown.
    async fn properties(&self, resource_type: &str, id: &str) -> Read<Option<serde_json::Value>>;
    /// `ListResourceRequests`.
    async fn list(&self, token: Option<String>) -> Read<Page<Request>>;
    /// `ListResourceRequests`, of the requests that have not ended. It returns each one's token and status.
    async fn list_running(&self, token: Option<String>) -> Read<Page<(String, String)>>;
}

pub(super) struct RequestKind;

#[async_trait]
impl Watch for RequestKind {
    async fn read(&self, reader: &Reader<'_>, resource: &Resource, _: &Scope, memo: &mut Memo) -> Read<Observation> {
        read::read(reader, resource, memo).await.map(Into::into)
    }

    async fn list(&self, reader: &Reader<'_>) -> Read<Vec<Sighting>> {
        let sighting =
            |each: Request| Sighting { at: each.event_time.unwrap_or_default(), ..Sighting::named(each.token) };
        Ok(reader.all(|token| reader.apis.request().list(token)).await?.into_iter().map(sighting).collect())
    }

    /// The latest request on each resource, unless it has succeeded. A failed child has a kind of its own.
    async fn inventory(&self, reader: &Reader<'_>, _: &Place) -> Read<Vec<String>> {
        let all = reader.all(|token| reader.apis.request().list(token)).await?;
        let deployed = |each: &Request| (each.type_name.clone(), each.identifier.clone().unwrap_or(each.token.clone()));
        let latest = super::latest_of_each(all, |each| (deployed(each), each.event_time.unwrap_or_default()));
        Ok(latest.filter(|each| REQUEST.read(&each.status).state != State::Succeeded).map(|each| each.token).collect())
    }

    async fn list_running(&self, reader: &Reader<'_>) -> Read<BTreeMap<String, Listed>> {
        let entry = |(token, status): (String, String)| Some((token, Listed { status, began: None }));
        reader.running(|token| reader.apis.request().list_running(token), entry).await
    }

    async fn check_access(&self, apis: &dyn Apis, _: &Place) -> Vec<ReadError> {
        apis.request().status(UNUSED_ID).await.err().into_iter().collect()
    }
}

pub(super) static SPEC: Spec = Spec {
    watch: &RequestKind,
    help: "A Cloud Control request. One on a stack set, a pack or an ECS service also needs that kind's actions",
    target_help: "Request token",
    naming: Naming { max_length: 128, punctuation: "-+/=", named_by: NamedBy::Aws, ..Naming::USUAL },
    rules: Rules {
        history: History::Token,
        select: Select::Always,
        delete: Delete::OfAnother,
        end_event: EndEvent::Never,
        hint_id: HintId::Operation,
        discovery: Discovery::Listing,
        pending: Pending::Queued,
        when_vanished: State::Superseded,
        accounts: Accounts::InTargets,
        child_of: ChildOf::Nothing,
        has_records: false,
        has_tags: false,
        reads_by_identifier: false,
        slow_polls: false,
        lists_running: true,
    },
    required_actions: &["cloudformation:GetResourceRequestStatus"],
    optional_actions: &["cloudformation:ListResourceRequests"],
    doctor: Need::Required,
    events: &[EventPattern {
        source: "aws.cloudcontrolapi",
        detail_types: &[],
        calls: &["CreateResource", "UpdateResource", "DeleteResource", "CancelResourceRequest"],
    }],
    other_start_calls: &[],
    hints: events::hints,
    statuses: &[&REQUEST],
    // A request fails with the codes of resource handlers, which the kind `stack` lists.
    remedies: &[],
    console_page: |_| None,
};
