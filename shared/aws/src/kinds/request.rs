//! Cloud Control requests, on the SDK.

use async_trait::async_trait;
use aws_sdk_cloudcontrol::types::{OperationStatus, ProgressEvent, ResourceRequestStatusFilter};
use deploywatch_core::kinds::request::{self, Request};
use deploywatch_core::kinds::{Hook, Page, Read};
use deploywatch_core::{Fault, ReadError};

use super::{filled, page, raw};
use crate::accounts::Clients;
use crate::failure::Called;
use crate::time;

fn request(event: ProgressEvent) -> Request {
    Request {
        token: event.request_token.unwrap_or_default(),
        type_name: filled(event.type_name),
        identifier: filled(event.identifier),
        operation: raw(event.operation).unwrap_or_default(),
        status: raw(event.operation_status).unwrap_or_default(),
        code: raw(event.error_code),
        message: filled(event.status_message),
        event_time: event.event_time.as_ref().map(time),
        retry_after: event.retry_after.as_ref().map(time),
        hooks: Vec::new(),
    }
}

#[async_trait]
impl request::Api for Clients {
    async fn status(&self, token: &str) -> Read<Option<Request>> {
        let client = client!(self, aws_sdk_cloudcontrol).await?;
        let output = client.get_resource_request_status().request_token(token).send().await;
        let output = output
            .unless("cloudformation:GetResourceRequestStatus", |code, _| code == "RequestTokenNotFoundException")?;
        let Some((Some(event), hooks)) = output.map(|output| (output.progress_event, output.hooks_progress_event))
        else {
            return Ok(None);
        };
        let hooks = hooks.into_iter().flatten().map(|hook| Hook {
            name: hook.hook_type_name.unwrap_or_default(),
            status: hook.hook_status.unwrap_or_default(),
            message: filled(hook.hook_status_message),
            only_warns: hook.failure_mode.as_deref() == Some("WARN"),
            invocation_id: None,
        });
        Ok(Some(Request { token: token.into(), hooks: hooks.collect(), ..request(event) }))
    }

    async fn properties(&self, resource_type: &str, id: &str) -> Read<Option<serde_json::Value>> {
        const ACTION: &str = "cloudformation:GetResource";
        let call = client!(self, aws_sdk_cloudcontrol).await?.get_resource().type_name(resource_type).identifier(id);
        let output = call.send().await.unless(ACTION, |code, _| code == "ResourceNotFoundException")?;
        let Some(output) = output else { return Ok(None) };
        let text = output.resource_description.and_then(|found| found.properties).unwrap_or_default();
        // The parser's error could quote a secret.
        serde_json::from_str(&text).map_err(|_| ReadError::new(Fault::Transient, ACTION, "its answer is not JSON"))
    }

    async fn list(&self, token: Option<String>) -> Read<Page<Request>> {
        let client = client!(self, aws_sdk_cloudcontrol).await?;
        let output = client.list_resource_requests().max_results(100).set_next_token(token).send().await;
        let output = output.read("cloudformation:ListResourceRequests")?;
        Ok(page(output.resource_request_status_summaries, output.next_token, request))
    }

    async fn list_running(&self, token: Option<String>) -> Read<Page<(String, String)>> {
        let running = vec![OperationStatus::Pending, OperationStatus::InProgress, OperationStatus::CancelInProgress];
        let filter = ResourceRequestStatusFilter::builder().set_operation_statuses(Some(running)).build();
        let call = client!(self, aws_sdk_cloudcontrol).await?.list_resource_requests().max_results(100);
        let output = call.resource_request_status_filter(filter).set_next_token(token).send().await;
        let output = output.read("cloudformation:ListResourceRequests")?;
        Ok(page(output.resource_request_status_summaries, output.next_token, |event| {
            (event.request_token.unwrap_or_default(), raw(event.operation_status).unwrap_or_default())
        }))
    }
}

#[test]
fn every_status_that_the_sdk_knows_is_listed() {
    super::assert_lists(&deploywatch_core::kinds::request::REQUEST, OperationStatus::values());
}
