//! Shows a listener AWS's raw answers to the reads of watched resources, for `selftest --report`.

use std::sync::OnceLock;

use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::interceptors::Intercept;
use aws_smithy_runtime_api::client::interceptors::context::AfterDeserializationInterceptorContextRef;
use aws_smithy_runtime_api::client::orchestrator::Metadata;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::config_bag::ConfigBag;

/// One HTTP response of AWS.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RawAnswer {
    /// The API call, such as `DescribeStacks`.
    pub call: String,
    pub status: u16,
    pub body: String,
}

type Listener = Box<dyn Fn(RawAnswer) + Send + Sync>;

static LISTENER: OnceLock<Listener> = OnceLock::new();

/// Registers the function that is called with each answer. As with a logger, only the first registration counts.
pub fn listen(listener: impl Fn(RawAnswer) + Send + Sync + 'static) {
    LISTENER.get_or_init(|| Box::new(listener));
}

#[derive(Debug)]
pub(crate) struct TellListener;

impl Intercept for TellListener {
    fn name(&self) -> &'static str {
        "TellListener"
    }

    fn read_after_deserialization(
        &self,
        context: &AfterDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        bag: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        if let Some(listener) = LISTENER.get() {
            let response = context.response();
            listener(RawAnswer {
                call: bag.load::<Metadata>().map(Metadata::name).unwrap_or_default().into(),
                status: response.status().as_u16(),
                body: String::from_utf8_lossy(response.body().bytes().unwrap_or_default()).into(),
            });
        }
        Ok(())
    }
}
