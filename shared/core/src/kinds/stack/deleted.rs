//! Finds the deleted stacks that had a name, such as a create that failed with `OnFailure=DELETE`. AWS keeps them for 90
//! days and cannot list them by name, so a full search can take hundreds of calls.

use std::collections::BTreeSet;

use super::judge::Stack;
use crate::kinds::{Read, Reader, Scope, Target};
use crate::model::{Kind, Time};

/// How many pages are searched in any case.
const FEWEST_PAGES: usize = 3;
/// How many of the deleted stacks with the name are searched for the latest failure.
const SEARCHED_FOR_FAILURE: usize = 3;

#[derive(Default)]
pub struct Deleted {
    /// The ids of those that the look must read.
    pub ids: BTreeSet<String>,
    /// Whether any stack has had the name.
    pub has_existed: bool,
}

/// Whether the pages after this one can hold no stack that was created since `from`. AWS does not document the order, so
/// that is so only if this page is seen to be newest first.
fn has_passed(page: &[Stack], from: Time) -> bool {
    let is_past_by = |time: fn(&Stack) -> Option<Time>| {
        let (first, last) = (page.first().and_then(time), page.last().and_then(time));
        page.is_sorted_by(|one, next| time(one) >= time(next)) && first > last && last.is_some_and(|last| last < from)
    };
    is_past_by(|stack| Some(stack.created)) || is_past_by(|stack| stack.deleted)
}

/// `is_absent` says that no stack has the name now.
pub async fn search(reader: &Reader<'_>, name: &str, scope: &Scope, is_absent: bool) -> Read<Deleted> {
    let seeks_any = scope.seeks_deleted && is_absent;
    let (mut found, mut older, mut pages) = (Deleted::default(), BTreeSet::new(), 0);
    if scope.begun_from.is_none() && scope.names.is_empty() && !scope.last_failure && !seeks_any {
        return Ok(found);
    }
    let take = |page: Vec<Stack>| {
        pages += 1;
        let is_far_enough = pages >= FEWEST_PAGES && scope.begun_from.is_none_or(|from| has_passed(&page, from));
        for stack in page {
            if Target::parse(Kind::Stack, &stack.id).is_ok_and(|target| target.name == name) {
                // An operation that is asked for by its id can be of any age, so then every deleted stack counts.
                let in_reach =
                    scope.begun_from.is_some_and(|from| stack.deleted >= Some(from)) || !scope.names.is_empty();
                _ = if in_reach { found.ids.insert(stack.id) } else { older.insert((stack.deleted, stack.id)) };
                found.has_existed = true;
            }
        }
        is_far_enough && (found.has_existed || !seeks_any)
    };
    reader.pages(|token| reader.apis.stack().list(super::StatusFilter::Deleted, token), take).await?;
    let latest = older.into_iter().rev().take(SEARCHED_FOR_FAILURE).filter(|_| scope.last_failure);
    found.ids.extend(latest.map(|(_, id)| id));
    Ok(found)
}
