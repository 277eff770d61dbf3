//! Retries of calls that are made outside a look.

use std::time::Duration;

use deploywatch_core::{ReadError, pace};

use crate::{Error, Read};

/// Repeats a call that is not part of a look, while its fault is temporary and `patience` has not run out.
pub async fn persist<T, F: Future<Output = Read<T>>>(patience: Duration, call: impl Fn() -> F) -> Read<T> {
    persist_and_tell(patience, &|_| {}, call).await
}

/// Like [`persist`], and calls `on_retry` with each failure that will be retried.
pub async fn persist_and_tell<T, F: Future<Output = Read<T>>>(
    patience: Duration,
    on_retry: &(dyn Fn(&ReadError) + Sync),
    call: impl Fn() -> F,
) -> Read<T> {
    repeat(patience, |error: &ReadError| error.fault.is_temporary(), on_retry, call).await
}

/// Like [`persist`], for a call to the service's own table or queues.
pub async fn persist_service<T, F: Future<Output = Result<T, Error>>>(
    patience: Duration,
    call: impl Fn() -> F,
) -> Result<T, Error> {
    repeat(patience, |error| matches!(error, Error::Unavailable(_) | Error::Conflict), &|_| {}, call).await
}

async fn repeat<T, E, F: Future<Output = Result<T, E>>>(
    patience: Duration,
    is_temporary: fn(&E) -> bool,
    on_retry: &(dyn Fn(&E) + Sync),
    call: impl Fn() -> F,
) -> Result<T, E> {
    let start = tokio::time::Instant::now();
    loop {
        // The SDK's futures are nested so deeply that, unboxed, they take callers past rustc's recursion limit.
        match Box::pin(call()).await {
            Err(error) if is_temporary(&error) && start.elapsed() < patience => {
                on_retry(&error);
                let left = patience.saturating_sub(start.elapsed());
                tokio::time::sleep(pace::backoff(start.elapsed(), true).min(left)).await;
            }
            result => return result,
        }
    }
}
