//! Adds two things to the SDK's credentials: a clear error for a missing profile, and reloading a file that has
//! changed.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use aws_config::SdkConfig;
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider, future};
use aws_smithy_runtime_api::client::http::SharedHttpClient;
use aws_smithy_runtime_api::client::identity::{
    Identity, IdentityFuture, ResolveCachedIdentity, SharedIdentityCache, SharedIdentityResolver,
};
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::config_bag::ConfigBag;
use tokio::sync::Mutex;

use crate::Login;

/// A profile that the user named.
#[derive(Debug)]
pub struct NamedProfile {
    pub name: String,
    pub provider: ProfileFileCredentialsProvider,
}

impl ProvideCredentials for NamedProfile {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        future::ProvideCredentials::new(async {
            self.provider.provide_credentials().await.map_err(|error| match error {
                CredentialsError::CredentialsNotLoaded(_) => CredentialsError::invalid_configuration(format!(
                    "the AWS configuration files have no profile {} with credentials; `aws configure list-profiles` lists theirs",
                    self.name
                )),
                other => other,
            })
        })
    }
}

/// When the credentials file was last written, if there is one.
fn file_modified() -> Option<SystemTime> {
    let named = std::env::var_os("AWS_SHARED_CREDENTIALS_FILE").map(PathBuf::from);
    named.or_else(|| Some(std::env::home_dir()?.join(".aws/credentials")))?.metadata().ok()?.modified().ok()
}

#[derive(Clone, Debug)]
struct Loaded {
    modified: Option<SystemTime>,
    provider: SharedCredentialsProvider,
    cache: SharedIdentityCache,
}

impl Loaded {
    fn of(config: &SdkConfig, modified: Option<SystemTime>) -> Option<Self> {
        Some(Self { modified, provider: config.credentials_provider()?, cache: config.identity_cache()? })
    }
}

/// Loads the credentials again whenever the credentials file changes. The SDK reads that file once, but a wait can last
/// longer than the keys in it, and tools that issue short-lived keys write new ones there.
///
/// It replaces both the identity cache, which clients use, and the provider, which `AssumeRole` uses directly.
#[derive(Clone, Debug)]
pub struct Reloading {
    login: Login,
    http: SharedHttpClient,
    loaded: Arc<Mutex<Loaded>>,
}

impl Reloading {
    /// The SDK's configuration for `login`, with credentials that are reloaded.
    pub async fn config(login: &Login, http: SharedHttpClient) -> SdkConfig {
        let (modified, config) = (file_modified(), login.sdk_config(&http).await);
        let Some(loaded) = Loaded::of(&config, modified) else { return config };
        let reloading = Self { login: login.clone(), http, loaded: Arc::new(Mutex::new(loaded)) };
        config
            .into_builder()
            .credentials_provider(SharedCredentialsProvider::new(reloading.clone()))
            .identity_cache(reloading)
            .build()
    }

    async fn current(&self) -> Loaded {
        let (mut loaded, modified) = (self.loaded.lock().await, file_modified());
        if modified != loaded.modified
            && let Some(fresh) = Loaded::of(&self.login.sdk_config(&self.http).await, modified)
        {
            *loaded = fresh;
        }
        loaded.clone()
    }
}

impl ProvideCredentials for Reloading {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        future::ProvideCredentials::new(async { self.current().await.provider.provide_credentials().await })
    }
}

impl ResolveCachedIdentity for Reloading {
    fn resolve_cached_identity<'a>(
        &'a self,
        _: SharedIdentityResolver,
        components: &'a RuntimeComponents,
        bag: &'a ConfigBag,
    ) -> IdentityFuture<'a> {
        IdentityFuture::new(async move {
            let Loaded { provider, cache, .. } = self.current().await;
            cache.resolve_cached_identity(SharedIdentityResolver::new(provider), components, bag).await
        })
    }

    fn invalidate(&self, rejected: &Identity, components: &RuntimeComponents, bag: &ConfigBag) {
        if let Ok(loaded) = self.loaded.try_lock() {
            loaded.cache.invalidate(rejected, components, bag);
        }
    }
}
