//! Finds the CloudFormation stack that owns a resource.

use std::time::Duration;

use aws_sdk_cloudformation::types::StackResource;
use deploywatch_aws::failure::Called;
use deploywatch_aws::retry::persist;
use serde_json::Value;

use crate::{Error, Live};

const STACK_TAG: &str = "aws:cloudformation:stack-name";
/// The answer only adds a warning, so it must not hold up an update for long.
const RETRY_FOR: Duration = Duration::from_secs(5);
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
            resources.len() >= MAX_DESCRIBED
                || (resource.physical_resource_id() == Some(identifier) && resource.resource_type() == Some(type_name))
        };
        Ok(resources.iter().find(may_be_it).and_then(|resource| resource.stack_name.clone()))
    }
}
