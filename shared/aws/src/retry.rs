//! Retries the calls that are made outside a look, and tells a listener about each retry.

use std::sync::OnceLock;
use std::time::Duration;

use deploywatch_core::ReadError;
use deploywatch_engine::{Read, persist_and_tell};

type Listener = Box<dyn Fn(&ReadError) + Send + Sync>;

static LISTENER: OnceLock<Listener> = OnceLock::new();

/// Registers the function that is called with each failure that this process retries. As with a logger, only the first
/// registration counts.
pub fn listen(listener: impl Fn(&ReadError) + Send + Sync + 'static) {
    LISTENER.get_or_init(|| Box::new(listener));
}

/// Repeats a call while its fault is temporary and `patience` has not run out.
pub async fn persist<T, F: Future<Output = Read<T>>>(patience: Duration, call: impl Fn() -> F) -> Read<T> {
    persist_and_tell(patience, &|error| LISTENER.get().into_iter().for_each(|listener| listener(error)), call).await
}
