//! Adds to a running operation what only earlier looks know: since when its parts run, and how long it usually takes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::{Nature, Operation, State, Time, Usual, Verb};

/// How many of the latest successes give the usual duration.
const MAX_SUCCESSES: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Success {
    verb: Verb,
    began: Time,
    seconds: u64,
}

/// What the looks at a resource of any kind remember for its progress.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Memo {
    /// The oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    successes: Vec<Success>,
    /// When a look first saw each running part for which AWS gives no start time, by operation key and name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    first_seen: BTreeMap<String, Time>,
}

impl Memo {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Learns from the operations of one full read, and completes those that are running.
    pub fn complete(&mut self, operations: &mut [Operation], now: Time) {
        operations.iter().for_each(|operation| self.note_success(operation));
        let earlier = std::mem::take(&mut self.first_seen);
        for operation in operations.iter_mut().filter(|operation| !operation.state.is_final()) {
            let details = &mut operation.details;
            details.usual = self.usual(operation.verb);
            for name in &details.running {
                details.running_since.entry(name.clone()).or_insert_with(|| {
                    let key = format!("{} {name}", operation.key);
                    let since = earlier.get(&key).copied().unwrap_or(now);
                    *self.first_seen.entry(key).or_insert(since)
                });
            }
        }
    }

    fn note_success(&mut self, operation: &Operation) {
        let Operation { verb, began, .. } = *operation;
        let is_new = self.successes.iter().all(|known| known.began != began);
        let counts = is_new && operation.state == State::Succeeded && operation.nature == Nature::Deployment;
        if let Some(ended) = operation.ended().filter(|_| counts) {
            self.successes.push(Success { verb, began, seconds: ended.since(began).as_secs() });
            self.successes.sort_by_key(|success| success.began);
            self.successes.drain(..self.successes.len().saturating_sub(MAX_SUCCESSES));
        }
    }

    /// A create can take ten times as long as an update, so only successes with the same verb count.
    fn usual(&self, verb: Verb) -> Option<Usual> {
        let alike = self.successes.iter().filter(|success| success.verb == verb);
        Usual::of(alike.map(|success| success.seconds).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::testing::at;

    fn operation(verb: Verb, state: State, began: i64, took: i64) -> Operation {
        let end = state.is_final().then(|| at(began + took)).into();
        Operation { key: began.to_string(), verb, state, began: at(began), end, ..Operation::default() }
    }

    #[test]
    fn the_usual_duration_is_the_median_of_the_successes_with_the_same_verb() {
        let mut memo = Memo::default();
        let mut operations = [
            operation(Verb::Create, State::Succeeded, 0, 900),
            operation(Verb::Update, State::Succeeded, 1000, 60),
            operation(Verb::Update, State::Failed, 2000, 800),
            operation(Verb::Update, State::Succeeded, 3000, 700),
            operation(Verb::Update, State::Succeeded, 4000, 70),
            operation(Verb::Update, State::InProgress, 5000, 0),
        ];
        // The second look sees the same successes, which must not count twice.
        (0..2).for_each(|_| memo.complete(&mut operations, at(5001)));
        assert_eq!(operations[5].details.usual, Some(Usual { seconds: 70, successes: 3 }));
    }

    #[test]
    fn a_part_without_a_start_time_runs_since_the_first_look_that_saw_it() {
        let mut memo = Memo::default();
        let mut since = |name: &str, now: i64| {
            let mut running = [operation(Verb::Update, State::InProgress, 0, 0)];
            running[0].details.running.push(name.into());
            memo.complete(&mut running, at(now));
            running[0].details.running_since[name]
        };
        assert_eq!([since("a", 5), since("a", 9), since("b", 12)], [at(5), at(5), at(12)]);
    }
}
