//! An AWS session: credentials, region and timeouts, and the account that the credentials belong to.

use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use aws_config::environment::EnvironmentVariableRegionProvider;
use aws_config::identity::IdentityCache;
use aws_config::meta::region::RegionProviderChain;
use aws_config::profile::{ProfileFileCredentialsProvider, ProfileFileRegionProvider};
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::sts::AssumeRoleProvider;
use aws_config::timeout::TimeoutConfig;
use aws_config::{Region, SdkConfig};
use aws_credential_types::provider::SharedCredentialsProvider;
use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::http::SharedHttpClient;
use aws_smithy_runtime_api::client::interceptors::Intercept;
use aws_smithy_runtime_api::client::interceptors::context::BeforeDeserializationInterceptorContextRef;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::DateTime;
use aws_smithy_types::config_bag::ConfigBag;
use aws_smithy_types::date_time::Format;
use deploywatch_core::pace;
use deploywatch_engine::{Clock, Read, SystemClock};

use crate::credentials::{NamedProfile, Reloading};
use crate::failure::Called;

/// The timeout of one attempt. A call that hangs must fail while the look still holds its lease.
const ATTEMPT: Duration = Duration::from_secs(10);
const CONNECT: Duration = Duration::from_secs(3);

/// What to use in place of the standard AWS variables and files.
#[derive(Clone, Debug, Default)]
pub struct Login {
    pub region: Option<String>,
    /// The region, if nothing else gives one.
    pub fallback_region: Option<String>,
    pub profile: Option<String>,
    pub role_arn: Option<String>,
    pub external_id: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Session {
    pub config: SdkConfig,
    /// The region of the environment and the profile, which a flag may have overridden.
    pub usual_region: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Identity {
    pub account: String,
    pub arn: String,
    /// This machine's clock, corrected by AWS's where they differ.
    pub clock: SystemClock,
}

impl Login {
    /// The SDK's configuration in `region`, before any role is assumed.
    pub(crate) async fn sdk_config(&self, http: &SharedHttpClient) -> SdkConfig {
        let timeouts = TimeoutConfig::builder().connect_timeout(CONNECT).operation_attempt_timeout(ATTEMPT);
        let mut loader = aws_config::from_env().timeout_config(timeouts.build()).http_client(http.clone());
        let region = self.region.clone().map(Region::new);
        if let Some(name) = &self.profile {
            // As in the AWS CLI, a profile that the user names takes precedence over keys in the environment.
            let settings = ProviderConfig::without_region().with_region(region.clone()).with_http_client(http.clone());
            let provider = ProfileFileCredentialsProvider::builder().configure(&settings).profile_name(name).build();
            loader = loader.profile_name(name).credentials_provider(NamedProfile { name: name.clone(), provider });
        }
        if let Some(region) = region {
            loader = loader.region(region);
        }
        loader.load().await
    }
}

impl Session {
    /// Loads the session. It makes no call, because credentials are fetched when first needed. It fails only on a CA
    /// bundle that cannot be used.
    pub async fn load(login: &Login) -> Result<Self, String> {
        let http = crate::http::client(login.profile.as_deref()).await?;
        let mut profile = ProfileFileRegionProvider::builder();
        if let Some(name) = &login.profile {
            profile = profile.profile_name(name);
        }
        // The SDK's own chain would also wait for instance metadata, which is slow off EC2, so that is tried last.
        let usual = RegionProviderChain::first_try(EnvironmentVariableRegionProvider::new()).or_else(profile.build());
        let usual_region = usual.region().await.map(|region| region.to_string());
        let region = login.region.clone().or(usual_region.clone()).or(login.fallback_region.clone());
        let session = Self { config: Reloading::config(&Login { region, ..login.clone() }, http).await, usual_region };
        Ok(match &login.role_arn {
            Some(role) => session.assume(role, login.external_id.as_deref()).await,
            None => session,
        })
    }

    /// A session in a role, with a cache of its own.
    pub async fn assume(&self, role_arn: &str, external_id: Option<&str>) -> Self {
        let mut provider = AssumeRoleProvider::builder(role_arn).session_name("deploywatch").configure(&self.config);
        if let Some(external_id) = external_id {
            provider = provider.external_id(external_id);
        }
        let provider = SharedCredentialsProvider::new(provider.build().await);
        Self {
            config: self
                .config
                .to_builder()
                .credentials_provider(provider)
                .identity_cache(IdentityCache::lazy().build())
                .build(),
            ..self.clone()
        }
    }

    pub fn region(&self) -> Option<&str> {
        self.config.region().map(Region::as_ref)
    }

    #[must_use]
    pub fn in_region(&self, region: &str) -> Self {
        Self { config: self.config.to_builder().region(Region::new(region.to_owned())).build(), ..self.clone() }
    }

    /// The same session without the SDK's retries, for callers that retry by themselves.
    #[must_use]
    pub fn without_retries(&self) -> Self {
        Self { config: self.config.to_builder().retry_config(RetryConfig::disabled()).build(), ..self.clone() }
    }

    /// The same session with another timeout, for a call that can take longer than usual.
    #[must_use]
    pub fn with_attempt_timeout(&self, attempt: Duration) -> Self {
        let timeouts = TimeoutConfig::builder().connect_timeout(CONNECT).operation_attempt_timeout(attempt).build();
        Self { config: self.config.to_builder().timeout_config(timeouts).build(), ..self.clone() }
    }

    pub async fn identity(&self) -> Read<Identity> {
        let offset = Arc::new(AtomicI64::new(0));
        let call = aws_sdk_sts::Client::new(&self.without_retries().config).get_caller_identity();
        let caller =
            call.customize().interceptor(DateHeader(offset.clone())).send().await.read("sts:GetCallerIdentity")?;
        let offset = Some(offset.load(Relaxed))
            .filter(|offset| Duration::from_millis(offset.unsigned_abs()) > pace::CLOCK_ERROR);
        Ok(Identity {
            account: caller.account.unwrap_or_default(),
            arn: caller.arn.unwrap_or_default(),
            clock: SystemClock(offset.unwrap_or(0)),
        })
    }
}

/// Measures how many milliseconds AWS's clock is ahead of ours, from a response's `Date` header.
#[derive(Debug)]
struct DateHeader(Arc<AtomicI64>);

impl Intercept for DateHeader {
    fn name(&self) -> &'static str {
        "DateHeader"
    }

    fn read_after_transmit(
        &self,
        context: &BeforeDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let header = context.response().headers().get("date");
        if let Some(date) = header.and_then(|date| DateTime::from_str(date, Format::HttpDate).ok()) {
            // The header has whole seconds, so it is half a second behind on average.
            self.0.store(crate::time(&date).millis() + 500 - SystemClock(0).now().millis(), Relaxed);
        }
        Ok(())
    }
}
