//! Finds the CloudFormation stack that owns a resource, and the values that it was deployed with.

use std::collections::BTreeMap;

use aws_sdk_cloudformation::types::{ResourceStatus, StackResource};
use deploywatch_aws::failure::Called;
use deploywatch_aws::retry::persist;
use serde_json::Value;

use crate::{Error, Live, RETRY_FOR};

const STACK_TAG: &str = "aws:cloudformation:stack-name";
/// `DescribeStackResources` returns only this many of a stack's resources, and has no further pages.
const MAX_DESCRIBED: usize = 100;

/// The stack that CloudFormation's own tag names. Many read handlers leave that tag out.
fn tagged_stack(actual: &Value) -> Option<&str> {
    let in_list = |tags: &'_ Value| tags.as_array()?.iter().position(|tag| tag.get("Key") == Some(&STACK_TAG.into()));
    let mut properties = actual.as_object()?.iter().filter(|(name, _)| name.ends_with("Tags"));
    properties.find_map(|(_, tags)| tags.get(STACK_TAG).or_else(|| tags.get(in_list(tags)?)?.get("Value"))?.as_str())
}

impl Live {
    /// The name of the stack that owns the resource whose read-back is `actual`.
    pub async fn owning_stack(
        &self,
        type_name: &str,
        identifier: &str,
        actual: &Value,
    ) -> Result<Option<String>, Error> {
        if let Some(stack) = tagged_stack(actual) {
            return Ok(Some(stack.into()));
        }
        let describe = || async {
            let described = self.registry.describe_stack_resources().physical_resource_id(identifier).send().await;
            described.unless("cloudformation:DescribeStackResources", |code, message| {
                code == "ValidationError" && message.contains("does not exist")
            })
        };
        let resources = persist(RETRY_FOR, describe).await?.and_then(|found| found.stack_resources).unwrap_or_default();
        // Resources of different types can have the same physical id, such as a bucket and a role with one name.
        let may_be_it = |resource: &&StackResource| {
            let is_it =
                resource.physical_resource_id() == Some(identifier) && resource.resource_type() == Some(type_name);
            // A deleted stack still lists the resources that it retained.
            let is_given_up = matches!(
                resource.resource_status(),
                Some(ResourceStatus::DeleteSkipped | ResourceStatus::DeleteComplete)
            );
            (is_it || resources.len() >= MAX_DESCRIBED) && !is_given_up
        };
        Ok(resources.iter().find(may_be_it).and_then(|resource| resource.stack_name.clone()))
    }

    /// What the names in a stack's template stand for: its parameters, its own name and id, and each resource's physical id.
    pub async fn stack_values(&self, stack: &str) -> Result<BTreeMap<String, Option<String>>, Error> {
        let describe = || async {
            self.registry.describe_stacks().stack_name(stack).send().await.read("cloudformation:DescribeStacks")
        };
        let Some(found) = persist(RETRY_FOR, describe).await?.stacks.and_then(|mut stacks| stacks.pop()) else {
            return Ok(BTreeMap::new());
        };
        let list = || async {
            let pages = self.registry.list_stack_resources().stack_name(stack).into_paginator().items().send();
            pages.try_collect().await.read("cloudformation:ListStackResources")
        };
        let resources = persist(RETRY_FOR, list)
            .await?
            .into_iter()
            .map(|each| (each.logical_resource_id, each.physical_resource_id));
        let parameters = found.parameters.into_iter().flatten().map(|each| (each.parameter_key, each.parameter_value));
        let own = [(Some("AWS::StackName".into()), found.stack_name), (Some("AWS::StackId".into()), found.stack_id)];
        Ok(parameters.chain(resources).chain(own).filter_map(|(name, value)| Some((name?, value))).collect())
    }
}
