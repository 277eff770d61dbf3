//! `terraform-provider-deploywatch`: a thin layer on the engine, `diff` and `plan`.

mod adapter;
mod aws;
mod failure;
mod fields;
mod interrupt;
mod org_pack;
mod provider;
mod resource;
mod wait;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The plugin server and the SDK each enable a TLS backend, and rustls needs to be told which to use. The handshake
    // with Terraform works only with `ring`.
    #[expect(deprecated, reason = "ring has no post-quantum keys, which a loopback handshake can do without")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let aws = aws::Aws::new(interrupt::listen()?);
    Ok(tf_provider::serve("deploywatch", provider::Deploywatch(aws.into())).await?)
}
