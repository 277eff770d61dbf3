//! The one HTTP client that all the SDK clients of a session share.
//!
//! By default each SDK client has a connection pool of its own. With clients for hundreds of accounts, that takes more
//! than Lambda's 1,024 file descriptors. An endpoint serves every account of its region, so one pool is enough.

use std::time::Duration;

use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore};
use aws_smithy_http_client::{Builder, Connector};
use aws_smithy_runtime_api::client::http::SharedHttpClient;
use aws_types::os_shim_internal::{Env, Fs};
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

/// How many idle connections to one endpoint are kept, and for how long. Discovery calls a dozen endpoints in each
/// region, so these limits bound the descriptors of a hub that watches many regions.
const MAX_IDLE: usize = 16;
const IDLE_TIME: Duration = Duration::from_secs(30);

/// The file of certificate authorities that `AWS_CA_BUNDLE` or the profile's `ca_bundle` names. The SDK reads neither.
async fn ca_bundle(profile: Option<&str>) -> Option<String> {
    if let Some(path) = std::env::var("AWS_CA_BUNDLE").ok().filter(|path| !path.is_empty()) {
        return Some(path);
    }
    let (files, profile) = (Default::default(), profile.map(|name| name.to_owned().into()));
    let profiles = aws_config::profile::load(&Fs::real(), &Env::real(), &files, profile).await.ok()?;
    profiles.get("ca_bundle").map(Into::into)
}

/// Trusts only the authorities in the file at `path`, as the AWS CLI does.
fn trust_store(path: &str) -> Result<TrustStore, Box<dyn std::error::Error>> {
    let pem = std::fs::read(path)?;
    // The SDK panics on a certificate that it cannot parse, so each is parsed here first.
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_slice_iter(&pem) {
        roots.add(certificate?)?;
    }
    if roots.is_empty() {
        Err("it holds no certificate".into())
    } else {
        Ok(TrustStore::empty().with_pem_certificate(pem))
    }
}

pub(crate) async fn client(profile: Option<&str>) -> Result<SharedHttpClient, String> {
    let trusted = match ca_bundle(profile).await {
        Some(path) => trust_store(&path).map_err(|error| format!("cannot use the CA bundle {path}: {error}"))?,
        None => TrustStore::default(),
    };
    let tls = TlsContext::builder().with_trust_store(trusted).build().map_err(|error| error.to_string())?;
    Ok(Builder::new().build_with_connector_fn(move |settings, components| {
        let mut connector = (Connector::builder().tls_provider(Provider::Rustls(CryptoMode::AwsLc)))
            .tls_context(tls.clone())
            .proxy_config(ProxyConfig::from_env())
            .pool_max_idle_per_host(MAX_IDLE)
            .pool_idle_timeout(IDLE_TIME);
        connector.set_connector_settings(settings.cloned());
        connector.set_sleep_impl(components.and_then(|components| components.sleep_impl()));
        connector.build()
    }))
}
