//! Reads a stack's events, from the newest back to where the cached log ends.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::judge::episodes;
use super::log::Log;
use crate::kinds::{MAX_PAGES, Read, Reader, Scope, endless};
use crate::model::{Fault, Nature, ReadError, Time};

/// How much of a log is needed, besides its latest operation.
#[derive(Clone, Copy)]
pub struct Need<'a> {
    pub reach: Option<Time>,
    pub names: &'a BTreeSet<String>,
    /// Whether the log must go back to the latest operation that failed.
    pub last_failure: bool,
}

/// The search for the latest failure stops after this many events, which are at least 50 calls.
pub(crate) const MAX_SEARCHED: usize = 5000;

impl<'a> Need<'a> {
    pub fn of(scope: &'a Scope) -> Self {
        Self { reach: scope.reaches(), names: &scope.names, last_failure: scope.last_failure }
    }

    fn is_met_by(self, log: &Log) -> bool {
        let has_failure = || last_failure(log).is_some_and(|began| log.suffices(Some(began), self.names));
        log.suffices(self.reach, self.names)
            && (!self.last_failure || log.whole || log.events.len() >= MAX_SEARCHED || has_failure())
    }
}

/// When the latest operation in `log` that failed began.
pub fn last_failure(log: &Log) -> Option<Time> {
    let operations = episodes("", log, &[]).into_iter().map(|episode| episode.operation);
    operations.filter(|op| op.state.is_failure() && op.nature == Nature::Deployment).map(|op| op.began).max()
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
                if joined.join(known) && need.is_met_by(&joined) {
                    return Ok(Some((id, joined)));
                }
            }
            if need.is_met_by(&fresh) {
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
