//! Reads the events of nested stacks, each at most once in a look.

use std::collections::{BTreeMap, BTreeSet};

use super::log::StackEvent;
use super::read_log::{self, Need};
use crate::kinds::{Read, Reader, Target};
use crate::model::{Kind, SKEW, Time, Warning};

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
    read: BTreeMap<String, Result<Vec<StackEvent>, Warning>>,
}

impl<'a> NestedLogs<'a> {
    pub fn new(reader: &'a Reader<'a>, since: Time) -> Self {
        Self { reader, since, read: BTreeMap::new() }
    }

    async fn fetch(&self, stack: &str) -> Read<Vec<StackEvent>> {
        let need = Need { reach: Some(self.since), names: &BTreeSet::new(), last_failure: false };
        let log = read_log::read(self.reader, stack, &BTreeMap::new(), need).await?;
        Ok(log.map(|(_, log)| log.events).unwrap_or_default())
    }

    /// Like [`Self::events`], for a verdict. So the read has no time limit, and any number of stacks are read.
    pub async fn required_events(&mut self, stack: &str, until: Time) -> Read<Vec<StackEvent>> {
        if !self.read.get(stack).is_some_and(Result::is_ok) {
            self.read.insert(stack.into(), Ok(self.fetch(stack).await?));
        }
        Ok(self.events(stack, until).await.unwrap_or_default())
    }

    /// A stack's events up to `until`, oldest first. The error is a warning for the report.
    pub async fn events(&mut self, stack: &str, until: Time) -> Result<Vec<StackEvent>, Warning> {
        if !self.read.contains_key(stack) {
            if self.read.len() >= MAX_NESTED {
                let why = format!("only {MAX_NESTED} are read");
                return Err(Warning::NotExamined { what: "the other nested stacks".into(), why });
            }
            let read = self.reader.detail(Kind::Stack, self.fetch(stack)).await.map_err(|error| {
                let why = format!("its events could not be read: {error}");
                Warning::NestedStackUnread { stack: name_of(stack), why }
            });
            self.read.insert(stack.into(), read);
        }
        let mut events = self.read.get(stack).cloned().unwrap_or(Ok(Vec::new()))?;
        events.retain(|event| (self.since..=until + SKEW).contains(&event.at));
        Ok(events)
    }
}
