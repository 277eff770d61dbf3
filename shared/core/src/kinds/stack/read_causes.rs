//! Follows a failure to its root cause: into nested stacks, into a hook's result, and to the CDK construct. If a read
//! fails, the report gets a warning and keeps what the stack itself says.

use std::collections::BTreeSet;

use super::causes::{self, Failure};
use super::nested::{NestedLogs, name_of};
use super::notes::Notes;
use crate::kinds::{Explanation, OwnedResource, Reader};
use crate::model::{Cause, Details, Kind, MESSAGE_LIMIT, Time, Warning};
use crate::text;

/// The most hook results and construct paths that are read for one operation. Each takes a call.
const MAX_HOOKS: usize = 5;
const MAX_CONSTRUCTS: usize = 5;

/// The failures of a stack that another resource owns, such as the one that AWS Config makes for a pack.
pub(crate) async fn of_owned(reader: &Reader<'_>, owned: OwnedResource<'_>) -> Explanation {
    let (mut nested, mut details) = (NestedLogs::new(reader, owned.began), Details::default());
    let failures =
        inside(&mut nested, owned.physical_id, owned.place, owned.ended.unwrap_or(Time::MAX), &mut details).await;
    let failures = causes::distinct(follow(&mut nested, failures, &mut details).await);
    Explanation { causes: failures.into_iter().map(|failure| failure.cause).collect(), warnings: details.warnings }
}

/// Replaces each nested stack's failure by those inside it, and puts the oldest first.
pub async fn follow(nested: &mut NestedLogs<'_>, mut pending: Vec<Failure>, details: &mut Details) -> Vec<Failure> {
    let mut leaves: Vec<Failure> = Vec::new();
    let mut visited = BTreeSet::new();
    pending.reverse();
    while let Some(failure) = pending.pop() {
        let inner = match failure.nested.as_ref().filter(|stack| visited.insert(((*stack).clone(), failure.at))) {
            Some(stack) => inside(nested, stack, &failure.cause.place, failure.at, details).await,
            None => Vec::new(),
        };
        if !inner.is_empty() {
            pending.extend(inner.into_iter().rev());
        } else if leaves.iter().all(|leaf| (leaf.at, &leaf.cause) != (failure.at, &failure.cause)) {
            leaves.push(failure);
        }
    }
    leaves.sort_by_key(|leaf| leaf.at);
    leaves
}

/// The failures up to `until` in the stack that its owner calls `place`.
async fn inside(
    nested: &mut NestedLogs<'_>,
    stack: &str,
    place: &str,
    until: Time,
    details: &mut Details,
) -> Vec<Failure> {
    let events =
        nested.events(stack, until).await.inspect_err(|warning| details.warn(warning.clone())).unwrap_or_default();
    let failures = causes::every_failure(&events, &name_of(stack)).into_iter();
    failures.map(|failure| Failure { stack: Some(stack.into()), ..failure.under(place) }).collect()
}

/// Adds the failed rules of each hook to its cause. A hook's event often says only that some rule failed.
pub(crate) async fn add_hook_results(reader: &Reader<'_>, failures: &mut [Failure], details: &mut Details) {
    let hooks = failures.iter_mut().filter_map(|failure| Some((failure.hook_result.as_ref()?, &mut failure.cause)));
    for (id, cause) in hooks.take(MAX_HOOKS) {
        match reader.detail(Kind::Stack, reader.call(|| reader.apis.stack().hook_annotations(id))).await {
            Ok(annotations) => {
                let rules = annotations.iter().filter_map(|annotation| annotation.failure());
                let parts: Vec<String> = [cause.message.clone()].into_iter().chain(rules).collect();
                cause.message = text::excerpt(&parts.join("; "), MESSAGE_LIMIT);
            }
            Err(error) => return details.warn(Warning::left_out("a hook's failed rules", error.in_short())),
        }
    }
}

/// Gives the first few failures their CDK construct paths. Each is read when it is first needed and then kept, because
/// a rollback removes a new resource from the stack.
pub(crate) async fn with_construct_paths(
    reader: &Reader<'_>,
    root: &str,
    failures: Vec<Failure>,
    notes: &mut Notes,
    details: &mut Details,
) -> Vec<Cause> {
    let mut causes = Vec::new();
    for Failure { mut cause, stack, resource, .. } in failures {
        if let Some(resource) = resource {
            let stack = stack.as_deref().unwrap_or(root);
            let (paths, key) = (&mut notes.construct_paths, format!("{}/{resource}", name_of(stack)));
            let may_read = causes.len() < MAX_CONSTRUCTS && paths.len() < 4 * MAX_CONSTRUCTS;
            if may_read && !paths.contains_key(&key) && paths.values().all(Result::is_ok) {
                let read = reader.call(|| reader.apis.stack().construct_path(stack, &resource));
                let read = reader.detail(Kind::Stack, read).await;
                let cut = |path: String| text::excerpt(&path, 512);
                paths.insert(key.clone(), read.map(|path| path.map(cut)).map_err(|error| error.in_short()));
            }
            match (paths.get(&key), paths.values().find_map(|path| path.as_ref().err())) {
                (Some(Ok(path)), _) => cause.construct_path.clone_from(path),
                // Those who do not use the CDK need no such path, and so no warning.
                (_, Some(why)) if is_from_cdk(&resource) => details.warn(Warning::left_out("construct paths", why)),
                _ => {}
            }
        }
        causes.push(cause);
    }
    causes
}

/// The CDK ends almost every logical id with a hash of eight hexadecimal digits.
fn is_from_cdk(logical_id: &str) -> bool {
    logical_id.bytes().rev().take_while(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'F')).count() >= 8
}
