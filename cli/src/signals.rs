//! The signals that ask a process to end.

use futures::future::select_all;
use nix::sys::signal::Signal;
use tokio::signal::unix::{self, SignalKind};

pub struct Signals(Vec<(Signal, unix::Signal)>);

impl Signals {
    /// From here on they no longer end the process by themselves.
    pub fn catch() -> Self {
        let listen = |signal: Signal| Some((signal, unix::signal(SignalKind::from_raw(signal as i32)).ok()?));
        Self(
            [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP, Signal::SIGQUIT].into_iter().filter_map(listen).collect(),
        )
    }

    pub async fn next(&mut self) -> Signal {
        if self.0.is_empty() {
            return std::future::pending().await;
        }
        let arrivals = self.0.iter_mut().map(|(signal, stream)| {
            Box::pin(async move {
                stream.recv().await;
                *signal
            })
        });
        select_all(arrivals).await.0
    }
}

/// The code that shells give a process which this signal ended.
pub fn exit_code(signal: Signal) -> u8 {
    128 + signal as u8
}
