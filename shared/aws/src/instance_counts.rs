//! Reads the counts of `DescribeStackSetOperation` that aws-sdk-cloudformation 1.136 does not model.
//! This file can go once `StackSetOperationStatusDetails` has `stages` and `total_stack_instances_count`.

use std::sync::{Arc, OnceLock};

use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::interceptors::Intercept;
use aws_smithy_runtime_api::client::interceptors::context::AfterDeserializationInterceptorContextRef;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::config_bag::ConfigBag;
use aws_smithy_xml::decode::{Document, ScopedDecoder, try_data};

const DETAILS: [&str; 3] = ["DescribeStackSetOperationResult", "StackSetOperation", "StatusDetails"];

/// An SDK interceptor that keeps the response body of the one call that it is attached to.
#[derive(Clone, Debug, Default)]
pub struct InstanceCounts(Arc<OnceLock<Vec<u8>>>);

impl InstanceCounts {
    pub fn total(&self) -> Option<u64> {
        self.number(&["TotalStackInstancesCount"])
    }

    /// The number of skipped instances. Each region has an element with the same name, so the whole XML path is
    /// matched.
    pub fn skipped(&self) -> Option<u64> {
        self.number(&["Stages", "StackInstancesDeployment", "SkippedStackInstancesCount"])
    }

    pub fn succeeded(&self) -> Option<u64> {
        self.number(&["Stages", "StackInstancesDeployment", "SucceededStackInstancesCount"])
    }

    fn number(&self, path: &[&str]) -> Option<u64> {
        let mut document = Document::try_from(self.0.get()?.as_slice()).ok()?;
        number_at(&mut document.root_element().ok()?, &[&DETAILS, path].concat())
    }
}

fn number_at(element: &mut ScopedDecoder<'_, '_>, path: &[&str]) -> Option<u64> {
    let Some((name, rest)) = path.split_first() else { return try_data(element).ok()?.trim().parse().ok() };
    while let Some(mut child) = element.next_tag() {
        if child.start_el().matches(name) {
            return number_at(&mut child, rest);
        }
    }
    None
}

impl Intercept for InstanceCounts {
    fn name(&self) -> &'static str {
        "InstanceCounts"
    }

    fn read_after_deserialization(
        &self,
        context: &AfterDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        self.0.get_or_init(|| context.response().body().bytes().unwrap_or_default().to_vec());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_regions_count_is_not_taken_for_the_operations() {
        let answer = "<R><DescribeStackSetOperationResult><StackSetOperation><StatusDetails><Stages>\
            <StackInstancesDeployment><Regions><member><SkippedStackInstancesCount>1</SkippedStackInstancesCount></member>\
            </Regions><SkippedStackInstancesCount>4</SkippedStackInstancesCount></StackInstancesDeployment>\
            </Stages></StatusDetails></StackSetOperation></DescribeStackSetOperationResult></R>";
        let counts = InstanceCounts(Arc::new(answer.as_bytes().to_vec().into()));
        assert_eq!((counts.skipped(), counts.total()), (Some(4), None));
    }
}
