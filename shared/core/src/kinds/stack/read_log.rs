//! Reads a stack's events, from the newest back to where the cached log ends.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::log::Log;
use crate::kinds::{MAX_PAGES, Read, Reader, endless};
use crate::{Fault, ReadError, Time};

/// How much of a log is needed, besides its latest operation.
#[derive(Clone, Copy)]
pub struct Need<'a> {
    pub reach: Option<Time>,
    pub names: &'a BTreeSet<String>,
}

/// Reads the log of the stack with this name or id, and returns the stack's id with it.
pub async fn read(
    reader: &Reader<'_>,
    stack: &str,
    logs: &BTreeMap<String, Log>,
    need: Need<'_>,
) -> Read<Option<(String, Log)>> {
    let Some((id, mut page)) = reader.call(|| reader.apis.stack().events(stack, None)).await? else { return Ok(None) };
    let mut known = logs.get(&id);
    let known_ids: HashSet<&str> = known.iter().flat_map(|log| &log.events).map(|event| event.id.as_str()).collect();
    let (mut fresh, mut gathered) = (Log::default(), Vec::new());
    for _ in 0..MAX_PAGES {
        let overlaps = page.items.iter().any(|event| known_ids.contains(event.id.as_str()));
        // Only the stack's own events can begin an operation, so a page without one cannot make the log long enough.
        let decisive = page.next.is_none() || page.items.iter().any(|event| event.resource.is_none());
        gathered.append(&mut page.items);
        if decisive || (overlaps && known.is_some()) {
            fresh.prepend(std::mem::take(&mut gathered));
            fresh.whole = page.next.is_none();
            if let Some(known) = known.take_if(|_| overlaps) {
                let mut joined = fresh.clone();
                if joined.join(known) && joined.suffices(need.reach, need.names) {
                    return Ok(Some((id, joined)));
                }
            }
            if fresh.suffices(need.reach, need.names) {
                return Ok(Some((id, fresh)));
            }
        }
        page = match reader.call(|| reader.apis.stack().events(stack, page.next.clone())).await? {
            Some((same, page)) if same == id => page,
            _ => {
                return Err(ReadError::new(
                    Fault::Transient,
                    "cloudformation:DescribeStackEvents",
                    "the stack was deleted or replaced while its events were being read",
                ));
            }
        };
    }
    Err(endless())
}
