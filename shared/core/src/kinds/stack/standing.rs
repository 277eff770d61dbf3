//! How stacks stand outside a look: which may be broken, what one runs, and what came before an operation.

use super::StatusFilter;
use super::events::owner;
use super::judge::{Stack, episodes};
use super::log::Log;
use super::nested::name_of;
use super::statuses::STACK;
use crate::kinds::{Read, Reader};
use crate::model::{Nature, Operation, Report, State};

/// The search for earlier operations ends at this many successes, or after this many pages of events.
const ENOUGH_SUCCESSES: usize = 3;
const MAX_PAGES: usize = 10;

/// A nested stack, and the stack of a pack or a stack set, count as parts of their owners.
pub async fn inventory(reader: &Reader<'_>) -> Read<Vec<String>> {
    let is_suspect = |stack: &Stack| {
        let is_good = matches!(STACK.read(&stack.status).state, State::Succeeded | State::Pending);
        stack.root.is_none() && (!is_good || stack.shows_delete())
    };
    let mut names = Vec::new();
    let keep = |stack: Stack| names.extend(is_suspect(&stack).then(|| name_of(&stack.id)));
    reader.fold(|token| reader.apis.stack().list(StatusFilter::Existing, token), keep).await?;
    names.retain(|name| owner(name).is_none());
    Ok(names)
}

/// What a stack with this status runs, if its latest operation has not succeeded.
pub fn serving(status: &str) -> Option<&'static str> {
    Some(match status {
        "UPDATE_ROLLBACK_COMPLETE" | "IMPORT_ROLLBACK_COMPLETE" => {
            "the template from before the operation that was rolled back"
        }
        "ROLLBACK_COMPLETE" | "DELETE_COMPLETE" => "nothing, because its resources have been deleted",
        "UPDATE_FAILED" | "UPDATE_ROLLBACK_FAILED" | "IMPORT_ROLLBACK_FAILED" => {
            "parts of the old template and of the new one"
        }
        "CREATE_FAILED" | "ROLLBACK_FAILED" | "DELETE_FAILED" => "only some of its resources",
        _ => return None,
    })
}

pub async fn earlier(reader: &Reader<'_>, report: &Report) -> Read<Vec<Operation>> {
    let stack = report.details.identifier.as_ref().unwrap_or(&report.target);
    let (mut log, mut token, mut earlier) = (Log::default(), None, Vec::new());
    for _ in 0..MAX_PAGES {
        let Some((id, page)) = reader.call(|| reader.apis.stack().events(stack, token.clone())).await? else { break };
        log.prepend(page.items);
        (log.whole, token) = (page.next.is_none(), page.next);
        earlier = episodes(&id, &log, &[]).into_iter().map(|episode| episode.operation).collect();
        earlier.retain(|each: &Operation| each.nature == Nature::Deployment && Some(each.began) < report.started_at);
        if log.whole || earlier.iter().filter(|each| each.state == State::Succeeded).count() >= ENOUGH_SUCCESSES {
            break;
        }
    }
    Ok(earlier)
}
