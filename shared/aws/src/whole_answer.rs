//! Turns an answer that was cut short into a failed read.
//!
//! The SDK's XML parser takes the end of its input for the end of every open element, and its JSON parser takes an
//! empty body for `{}`. Half a list, without its `NextToken`, would then pass for the whole list, and no list at all
//! for the absence of a resource.

use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::interceptors::Intercept;
use aws_smithy_runtime_api::client::interceptors::context::AfterDeserializationInterceptorContextRef;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::config_bag::ConfigBag;

#[derive(Debug)]
pub struct WholeAnswer;

impl Intercept for WholeAnswer {
    fn name(&self) -> &'static str {
        "WholeAnswer"
    }

    fn read_after_deserialization(
        &self,
        context: &AfterDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let response = context.response();
        let body = response.body().bytes().unwrap_or_default().trim_ascii();
        // The root element of every answer in the query protocol is named after its action and `Response`.
        let is_cut = body.is_empty() || (body.starts_with(b"<") && !body.ends_with(b"Response>"));
        if is_cut && response.status().is_success() { Err("AWS's answer was cut short".into()) } else { Ok(()) }
    }
}
