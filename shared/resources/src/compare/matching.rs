//! Pairs the members of two lists. Sorting both would not work, because AWS adds fields and rewrites values.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};

use serde_json::Value;

use crate::value;

/// Once this many members have no partner, the lists certainly differ, and the slow search stops.
const HOPELESS: usize = 20;

/// An index of a list's members by the scalars in them. It only decides which candidates are tried first.
pub struct Catalogue {
    hasher: RandomState,
    tokens: Vec<Vec<u64>>,
    holders: HashMap<u64, Vec<usize>>,
}

impl Catalogue {
    pub fn new(members: &[Value]) -> Self {
        let mut catalogue = Self { hasher: RandomState::new(), tokens: Vec::new(), holders: HashMap::new() };
        for (index, member) in members.iter().enumerate() {
            let tokens = catalogue.tokens_of(member);
            tokens.iter().for_each(|token| catalogue.holders.entry(*token).or_default().push(index));
            catalogue.tokens.push(tokens);
        }
        catalogue
    }

    fn tokens_of(&self, member: &Value) -> Vec<u64> {
        let (mut tokens, mut pending) = (Vec::new(), vec![("", member)]);
        while let Some((key, found)) = pending.pop() {
            match found {
                Value::Object(fields) => pending.extend(fields.iter().map(|(key, field)| (key.as_str(), field))),
                Value::Array(items) => pending.extend(items.iter().map(|item| (key, item))),
                _ => {
                    // Scalars are normalised, so that an id and its ARN, or a word in two letter cases, give the same
                    // token.
                    let text = value::text(found).unwrap_or_default().to_lowercase();
                    let end = if text.starts_with("arn:") { text.rsplit(['/', ':']).next() } else { None };
                    tokens.push(self.hasher.hash_one((key, end.unwrap_or(&text))));
                }
            }
        }
        tokens.sort_unstable();
        tokens.dedup();
        tokens
    }

    /// The candidates for `member`: those that share its rarest scalar, ordered by how many scalars they share.
    pub fn likeliest(&self, member: &Value) -> Vec<usize> {
        let tokens = self.tokens_of(member);
        let rarest = tokens.iter().filter_map(|token| self.holders.get(token)).min_by_key(|holders| holders.len());
        let mut holders = rarest.cloned().unwrap_or_default();
        let lacking = |own: &Vec<u64>| tokens.iter().filter(|token| own.binary_search(token).is_err()).count();
        holders.sort_by_cached_key(|holder| self.tokens.get(*holder).map(lacking));
        holders
    }
}

/// Finds a partner among `theirs` for each of `ours`. If a complete pairing exists, it is found.
pub fn pair(
    ours: usize,
    theirs: usize,
    likeliest: impl Fn(usize) -> Vec<usize>,
    fits: impl Fn(usize, usize) -> bool,
) -> Vec<Option<usize>> {
    let mut partners: HashMap<usize, usize> = HashMap::new();
    let mut owners: Vec<Option<usize>> = vec![None; theirs];
    let is_free = |owners: &[Option<usize>], other: usize| owners.get(other) == Some(&None);
    let mut left = Vec::new();
    for own in 0..ours {
        match likeliest(own).into_iter().find(|&other| is_free(&owners, other) && fits(own, other)) {
            Some(other) => {
                partners.insert(own, other);
                owners.get_mut(other).into_iter().for_each(|owner| *owner = Some(own));
            }
            None => left.push(own),
        }
    }
    // A member that matches many may have taken the only partner of another, so this searches for augmenting paths.
    let mut failures = 0;
    for start in left {
        let mut reached_from: HashMap<usize, usize> = HashMap::new();
        let mut queue = VecDeque::from([start]);
        let mut free = None;
        while let Some(own) = queue.pop_front().filter(|_| failures < HOPELESS) {
            free = (0..theirs).find(|&other| is_free(&owners, other) && fits(own, other));
            if let Some(other) = free {
                reached_from.insert(other, own);
                break;
            }
            for (other, owner) in owners.iter().enumerate().filter_map(|(other, owner)| Some((other, (*owner)?))) {
                if !reached_from.contains_key(&other) && fits(own, other) {
                    reached_from.insert(other, own);
                    queue.push_back(owner);
                }
            }
        }
        failures += usize::from(free.is_none());
        while let Some((other, own)) = free.and_then(|other| Some((other, *reached_from.get(&other)?))) {
            owners.get_mut(other).into_iter().for_each(|owner| *owner = Some(own));
            free = partners.insert(own, other);
        }
    }
    (0..ours).map(|own| partners.get(&own).copied()).collect()
}
