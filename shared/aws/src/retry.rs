//! Retries of the calls that are made outside a look, and who hears of them.

use std::sync::OnceLock;
use std::time::Duration;

use deploywatch_core::ReadError;
use deploywatch_engine::{Read, persist_and_tell};

type Listener = Box<dyn Fn(&ReadError) + Send + Sync>;

static LISTENER: OnceLock<Listener> = OnceLock::new();

/// Has `listener` told of each failure that this process retries. As with a logger, only the first one counts.
pub fn listen(listener: impl Fn(&ReadError) + Send + Sync + 'static) {
    LISTENER.get_or_init(|| Box::new(listener));
}

/// Repeats a call for as long as its fault passes and `patience` lasts.
pub async fn persist<T, F: Future<Output = Read<T>>>(patience: Duration, call: impl Fn() -> F) -> Read<T> {
    persist_and_tell(patience, &|error| LISTENER.get().into_iter().for_each(|listener| listener(error)), call).await
}
