//! `terraform-provider-deploywatch`: a thin layer on the engine, `diff` and `plan`.

mod adapter;
mod aws;
mod failure;
mod fields;
mod org_pack;
mod provider;
mod resource;
mod wait;

use tf_provider::CancellationToken;
use tokio::signal::unix::{SignalKind, signal};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Terraform's stop ends the waits and the server. A terminal's Ctrl-C reaches the provider too, and ends only the
    // waits, so that what AWS has created can still be saved in the state.
    let stop_server = CancellationToken::new();
    let stop_waits = stop_server.child_token();
    let (aws, mut interrupts) = (aws::Aws::new(stop_waits.clone()), signal(SignalKind::interrupt())?);
    tokio::spawn(async move {
        interrupts.recv().await;
        stop_waits.cancel();
    });
    Ok(tf_provider::serve("deploywatch", provider::Deploywatch(aws.into()), stop_server).await?)
}
