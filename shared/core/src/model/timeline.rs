//! When each of a deployment's accounts, instances or resources ran.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{State, Time};
use crate::text;

/// The most parts that a record keeps. Failed parts come first, then running ones, then the slowest.
const MAX_PARTS: usize = 200;

/// One account, instance or resource of a deployment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// The account, the account and region, or the logical id.
    pub name: String,
    pub state: State,
    /// When the part began. `None` means that it is taken to have begun with the deployment.
    pub began: Option<Time>,
    pub ended: Option<Time>,
}

/// The parts that one read shows, in bounded memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timeline(Vec<Part>);

fn thin(parts: &mut Vec<Part>, most: usize) {
    let took = |part: &Part| part.ended.map(|ended| ended.since(part.began.unwrap_or_default()));
    parts.sort_by_key(|part| match part.state {
        State::Failed => (0, part.ended, Reverse(None)),
        state => (1 + u8::from(state.is_final()), None, Reverse(took(part))),
    });
    parts.truncate(most);
}

impl Timeline {
    pub(crate) fn add(&mut self, name: &str, state: State, began: Option<Time>, ended: Option<Time>) {
        self.0.push(Part { name: text::excerpt(name, 100), state, began, ended: ended.filter(|_| state.is_final()) });
        if self.0.len() > 20 * MAX_PARTS {
            thin(&mut self.0, 10 * MAX_PARTS);
        }
    }

    /// Merges these parts with those that earlier looks saw. If AWS gives no end time, the time of the first look that
    /// saw the part finished is used.
    pub(crate) fn after(&self, earlier: &[Part], now: Time) -> Vec<Part> {
        let earlier: BTreeMap<&str, &Part> = earlier.iter().map(|part| (part.name.as_str(), part)).collect();
        let join = |part: &Part| match earlier.get(part.name.as_str()) {
            Some(before) => {
                let seen = if before.state.is_final() { before.ended } else { Some(now) };
                Part {
                    began: before.began.or(part.began),
                    ended: part.ended.or(seen).filter(|_| part.state.is_final()),
                    ..part.clone()
                }
            }
            None => part.clone(),
        };
        let mut parts = self.0.iter().map(join).collect();
        thin(&mut parts, MAX_PARTS);
        parts
    }
}
