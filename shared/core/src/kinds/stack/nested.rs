//! Reads the events of nested stacks, each at most once in a look.

use std::collections::{BTreeMap, BTreeSet};

use super::log::StackEvent;
use super::read_log::{self, Need};
use crate::kinds::Reader;
use crate::{Kind, SKEW, Target, Time};

/// The most nested stacks that one look reads for one operation.
const MAX_NESTED: usize = 100;

/// The name in a stack's id.
pub fn name_of(stack: &str) -> String {
    Target::parse(Kind::Stack, stack).map_or_else(|_| stack.into(), |target| target.name)
}

/// The events that nested stacks have had since one operation of their root began.
pub struct NestedLogs<'a> {
    pub reader: &'a Reader<'a>,
    since: Time,
    read: BTreeMap<String, Result<Vec<StackEvent>, String>>,
}

impl<'a> NestedLogs<'a> {
    pub fn new(reader: &'a Reader<'a>, since: Time) -> Self {
        Self { reader, since, read: BTreeMap::new() }
    }

    /// A stack's events up to `until`, oldest first. The error is a warning for the report.
    pub async fn events(&mut self, stack: &str, until: Time) -> Result<Vec<StackEvent>, String> {
        if !self.read.contains_key(stack) {
            if self.read.len() >= MAX_NESTED {
                return Err(format!(
                    "only {MAX_NESTED} nested stacks were read, so the report may lack what is in the others"
                ));
            }
            let need = Need { reach: Some(self.since), names: &BTreeSet::new(), last_failure: false };
            let read = read_log::read(self.reader, stack, &BTreeMap::new(), need).await;
            let read = read.map(|log| log.map(|(_, log)| log.events).unwrap_or_default()).map_err(|error| {
                format!(
                    "the report may lack what is in the stack {}, whose events could not be read: {error}",
                    name_of(stack)
                )
            });
            self.read.insert(stack.into(), read);
        }
        let mut events = self.read.get(stack).cloned().unwrap_or(Ok(Vec::new()))?;
        events.retain(|event| (self.since..=until + SKEW).contains(&event.at));
        Ok(events)
    }
}
