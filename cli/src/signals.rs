//! The signals that ask a process to end.

use futures::future::select_all;
use nix::sys::signal::Signal;
use tokio::signal::unix::{self, SignalKind};

pub struct Signals(Vec<(Signal, unix::Signal)>);

/// The signals that this process ignores, as a bit mask. Only Linux gives them without `unsafe` code, so elsewhere the
/// mask is empty.
fn ignored_signals() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok()).unwrap_or(0)
}

impl Signals {
    /// Catches the signals, so that they no longer end the process. A signal that is ignored, as under `nohup`, is left
    /// alone, because a handler would stop `run`'s command from ignoring it too.
    pub fn catch() -> Self {
        let ignored = ignored_signals();
        let is_heeded = |signal: &Signal| ignored & (1 << (*signal as i32 - 1)) == 0;
        let listen = |signal: Signal| Some((signal, unix::signal(SignalKind::from_raw(signal as i32)).ok()?));
        Self(
            [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP, Signal::SIGQUIT]
                .into_iter()
                .filter(is_heeded)
                .filter_map(listen)
                .collect(),
        )
    }

    /// Does `work`, unless a signal arrives first.
    pub async fn unless_interrupted<T, E: From<Signal>>(
        &mut self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        tokio::select! {
            biased;
            signal = self.next() => Err(signal.into()),
            done = work => done,
        }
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
