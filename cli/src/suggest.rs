//! "Did you mean": suggests existing names that are close to one that was not found.

use std::time::Duration;

use deploywatch_aws::Connection;
use deploywatch_core::prose::{self, Tone};
use deploywatch_core::{Resource, text};
use deploywatch_engine::ApiProvider;

use crate::output;
use crate::view::View;

/// If no operation has appeared after this long, the name may be mistyped.
const SUGGEST_AFTER: Duration = Duration::from_secs(4);
/// How long a command that has its answer may take to find a suggestion.
const SUGGEST_WITHIN: Duration = Duration::from_secs(3);
/// The most resources that get a suggestion. Each takes a call.
const MAX_RESOURCES: usize = 5;

async fn close_names(connection: &Connection, resource: &Resource) -> Option<String> {
    // Errors are ignored, because a client of the service may have no permission to list.
    let names =
        deploywatch_engine::first_names(&*connection.accounts.apis(&resource.place), resource.kind).await.ok()?;
    let close: Vec<&str> = text::close(&resource.name, names.iter().map(String::as_str)).into_iter().take(3).collect();
    (!close.is_empty() && !names.contains(&resource.name)).then(|| close.join(" or "))
}

/// Suggests names during the grace, for as long as this future is polled.
pub async fn while_waiting<T>(connection: &Connection, view: &View) -> T {
    tokio::time::sleep(SUGGEST_AFTER).await;
    for resource in view.unfound().iter().take(MAX_RESOURCES) {
        if let Some(close) = close_names(connection, resource).await {
            view.note(&format!(
                "there is no {} yet; did you mean {close}?",
                prose::subject(resource.kind, &resource.name)
            ));
        }
    }
    std::future::pending().await
}

/// Suggests names for resources that a command which does not wait has not found.
pub async fn for_missing(connection: &Connection, missing: impl Iterator<Item = Resource>) {
    for resource in missing.take(MAX_RESOURCES) {
        if let Ok(Some(close)) = tokio::time::timeout(SUGGEST_WITHIN, close_names(connection, &resource)).await {
            let subject = prose::subject(resource.kind, &resource.name);
            output::note(Tone::Warning, &format!("there is no {subject}; did you mean {close}?"));
        }
    }
}
