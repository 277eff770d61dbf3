//! Stacks, on the SDK.

use async_trait::async_trait;
use aws_sdk_cloudformation::types::{self, DeploymentConfigMode, EventFilter, HookFailureMode, StackStatus};
use deploywatch_core::kinds::stack::{self, STACK_TYPE, Stack, StackEvent, StackResource};
use deploywatch_core::kinds::{Annotation, Hook, Page, Read};
use deploywatch_core::{Cause, Fault, ReadError, Time};

use super::{filled, page, raw};
use crate::accounts::Clients;
use crate::failure::Called;
use crate::time;

/// The most pages of validation failures. A stack's 500 resources cannot fill them; the limit only stops a list that
/// never ends.
const MAX_VALIDATION_PAGES: usize = 200;

/// Whether an error says that the stack does not exist. The API has no error code for that, so the message is matched.
fn absent(code: &str, message: &str) -> bool {
    code == "ValidationError" && message.contains("does not exist")
}

fn event(event: types::StackEvent) -> StackEvent {
    let physical_id = filled(event.physical_resource_id);
    // The event is the stack's own only if both type and id match. A nested stack has the same type and can have the
    // same name, and a custom resource can have the same physical id.
    let own =
        physical_id.is_some() && physical_id == event.stack_id && event.resource_type.as_deref() == Some(STACK_TYPE);
    let properties = event.resource_type.as_deref().zip(event.resource_properties.as_deref());
    StackEvent {
        property: properties.and_then(|(resource_type, json)| StackEvent::needed_property(resource_type, json)),
        id: event.event_id.unwrap_or_default(),
        at: event.timestamp.as_ref().map(time).unwrap_or_default(),
        status: raw(event.resource_status).unwrap_or_default(),
        resource: (!own).then(|| event.logical_resource_id.unwrap_or_default()),
        physical_id: physical_id.filter(|_| !own),
        resource_type: filled(event.resource_type).filter(|_| !own),
        reason: filled(event.resource_status_reason),
        operation_id: filled(event.operation_id),
        token: filled(event.client_request_token),
        hook: raw(event.hook_status).map(|status| Hook {
            name: event.hook_type.unwrap_or_default(),
            status,
            message: filled(event.hook_status_reason),
            only_warns: event.hook_failure_mode == Some(HookFailureMode::Warn),
            invocation_id: filled(event.hook_invocation_id),
        }),
    }
}

/// The fields that `DescribeStacks` and `ListStacks` share. The SDK has two types with them and no trait in common.
macro_rules! stack {
    ($source:ident) => {
        Stack {
            id: $source.stack_id.unwrap_or_default(),
            status: raw($source.stack_status).unwrap_or_default(),
            reason: filled($source.stack_status_reason),
            created: $source.creation_time.as_ref().map(time).unwrap_or_default(),
            updated: $source.last_updated_time.as_ref().map(time),
            deleted: $source.deletion_time.as_ref().map(time),
            root: filled($source.root_id),
            ..Stack::default()
        }
    };
}

fn described(stack: types::Stack) -> Stack {
    let outputs = stack.outputs.into_iter().flatten();
    Stack {
        express: stack.deployment_config.and_then(|config| config.mode) == Some(DeploymentConfigMode::Express),
        outputs: outputs.filter_map(|output| output.output_key.zip(output.output_value)).collect(),
        tags: stack.tags.into_iter().flatten().filter_map(|tag| tag.key.zip(tag.value)).collect(),
        ..stack!(stack)
    }
}

#[async_trait]
impl stack::Api for Clients {
    async fn describe(&self, stack: &str) -> Read<Option<Stack>> {
        let client = client!(self, aws_sdk_cloudformation).await?;
        let output =
            client.describe_stacks().stack_name(stack).send().await.unless("cloudformation:DescribeStacks", absent)?;
        Ok(output.and_then(|output| output.stacks?.pop()).map(described))
    }

    async fn describe_all(&self, token: Option<String>) -> Read<Page<Stack>> {
        let client = client!(self, aws_sdk_cloudformation).await?;
        let output =
            client.describe_stacks().set_next_token(token).send().await.read("cloudformation:DescribeStacks")?;
        Ok(page(output.stacks, output.next_token, described))
    }

    async fn events(&self, stack: &str, token: Option<String>) -> Read<Option<(String, Page<StackEvent>)>> {
        const ACTION: &str = "cloudformation:DescribeStackEvents";
        let client = client!(self, aws_sdk_cloudformation).await?;
        let call = client.describe_stack_events().stack_name(stack).set_next_token(token);
        let Some(output) = call.send().await.unless(ACTION, absent)? else { return Ok(None) };
        let id = output.stack_events().iter().find_map(|event| event.stack_id.clone());
        let id = id.or_else(|| stack.starts_with("arn:").then(|| stack.into()));
        let id = id.ok_or_else(|| ReadError::new(Fault::Transient, ACTION, "the stack has no events yet"))?;
        Ok(Some((id, page(output.stack_events, output.next_token, event))))
    }

    async fn list(&self, filter: stack::StatusFilter, token: Option<String>) -> Read<Page<Stack>> {
        let statuses = StackStatus::values().iter().filter(|status| filter.admits(status)).map(|&status| status.into());
        // Without a filter, AWS also lists the statuses that this SDK does not know.
        let statuses = (filter != stack::StatusFilter::All).then(|| statuses.collect());
        let call = client!(self, aws_sdk_cloudformation).await?.list_stacks().set_stack_status_filter(statuses);
        let output = call.set_next_token(token).send().await.read("cloudformation:ListStacks")?;
        Ok(page(output.stack_summaries, output.next_token, |summary| stack!(summary)))
    }

    async fn resources(&self, stack: &str, token: Option<String>) -> Read<Page<StackResource>> {
        let call = client!(self, aws_sdk_cloudformation).await?.list_stack_resources().stack_name(stack);
        let output = call.set_next_token(token).send().await.of_owner("cloudformation:ListStackResources", absent)?;
        Ok(page(output.stack_resource_summaries, output.next_token, |resource| StackResource {
            name: resource.logical_resource_id.unwrap_or_default(),
            resource_type: resource.resource_type.unwrap_or_default(),
            physical_id: filled(resource.physical_resource_id),
            status: raw(resource.resource_status).unwrap_or_default(),
            // A resource without a time may have changed at any time.
            updated: resource.last_updated_timestamp.as_ref().map_or(Time::MAX, time),
        }))
    }

    async fn validation_failures(&self, stack: &str, operation: &str) -> Read<Vec<Cause>> {
        let client = client!(self, aws_sdk_cloudformation).await?;
        let call = client.describe_events().stack_name(stack).operation_id(operation);
        let mut pages = call.filters(EventFilter::builder().failed_events(true).build()).into_paginator().send();
        let mut events = Vec::new();
        for _ in 0..MAX_VALIDATION_PAGES {
            let Some(output) = pages.next().await else { break };
            events.extend(output.read("cloudformation:DescribeEvents")?.operation_events.into_iter().flatten());
        }
        let cause = |event: types::OperationEvent| {
            let reason = filled(event.validation_status_reason)
                .filter(|_| event.validation_failure_mode != Some(HookFailureMode::Warn))?;
            let place = filled(event.logical_resource_id).or(filled(event.validation_path)).unwrap_or_default();
            let (resource_type, at) = (filled(event.resource_type), event.timestamp.as_ref().map(time));
            Some(Cause { resource_type, at, ..Cause::new(&place, Some("VALIDATION_ERROR"), &reason) })
        };
        Ok(events.into_iter().rev().filter_map(cause).collect())
    }

    async fn hook_annotations(&self, result: &str) -> Read<Vec<Annotation>> {
        let call = client!(self, aws_sdk_cloudformation).await?.get_hook_result().hook_result_id(result);
        let output =
            call.send().await.unless("cloudformation:GetHookResult", |code, _| code == "HookResultNotFound")?;
        let annotation = |annotation: types::Annotation| Annotation {
            name: annotation.annotation_name.unwrap_or_default(),
            status: raw(annotation.status).unwrap_or_default(),
            message: filled(annotation.status_message),
            remediation: filled(annotation.remediation_message),
        };
        Ok(output.and_then(|output| output.annotations).into_iter().flatten().map(annotation).collect())
    }

    async fn construct_path(&self, stack: &str, resource: &str) -> Read<Option<String>> {
        let call = client!(self, aws_sdk_cloudformation).await?.describe_stack_resource().stack_name(stack);
        let output = call.logical_resource_id(resource).send().await;
        let output = output.unless("cloudformation:DescribeStackResource", absent)?;
        let metadata = output.and_then(|output| output.stack_resource_detail?.metadata).unwrap_or_default();
        let metadata: serde_json::Value = serde_json::from_str(&metadata).unwrap_or_default();
        Ok(metadata.get("aws:cdk:path").and_then(|path| path.as_str()).map(Into::into))
    }
}

#[test]
fn every_status_that_the_sdk_knows_is_listed() {
    super::assert_lists(&deploywatch_core::kinds::stack::STACK, aws_sdk_cloudformation::types::StackStatus::values());
    super::assert_lists(
        &deploywatch_core::kinds::stack::STACK_RESOURCE,
        aws_sdk_cloudformation::types::ResourceStatus::values(),
    );
}
