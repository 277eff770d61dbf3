//! Detects that Terraform is stopping, so that a wait can end and what AWS has created can still be saved in the state.

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tracing::span::{Attributes, Id};
use tracing::{Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

/// Detects `StopProvider` requests. The tf-provider crate answers them itself and has no hook, but it opens a tracing
/// span for each request, which this layer sees.
struct StopRequests(watch::Sender<bool>);

impl<S: Subscriber> Layer<S> for StopRequests {
    fn enabled(&self, metadata: &Metadata<'_>, _: Context<'_, S>) -> bool {
        metadata.is_span() && metadata.target().starts_with("tower_http")
    }

    fn on_new_span(&self, span: &Attributes<'_>, _: &Id, _: Context<'_, S>) {
        if span.values().to_string().contains("/StopProvider") {
            self.0.send_replace(true);
        }
    }
}

pub fn listen() -> std::io::Result<watch::Receiver<bool>> {
    let (sender, receiver) = watch::channel(false);
    // With this variable, tf-provider sets a subscriber of its own, and there can be only one.
    if std::env::var_os("PLUGIN_LOG_FILE").is_none() {
        let _ =
            tracing::subscriber::set_global_default(tracing_subscriber::registry().with(StopRequests(sender.clone())));
    }
    // A terminal's Ctrl-C reaches the provider too, and must not end it.
    let mut interrupts = signal(SignalKind::interrupt())?;
    tokio::spawn(async move {
        interrupts.recv().await;
        sender.send_replace(true);
    });
    Ok(receiver)
}
