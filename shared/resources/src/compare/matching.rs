//! Pairs the members of two lists. Sorting both would not work, because AWS adds fields and rewrites values.
//!
//! Most members find their partner by a key, in linear time. The keys only decide which pairs are tried first: two
//! members are paired only if the full comparison finds no drift between them.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use serde_json::Value;

use super::scalar;
use crate::value;

/// How many free members with the same key are tried, before a member is left to the slow search.
const TRIES: usize = 3;
/// Once a member certainly has no partner, the lists differ, and further search only improves the explanation. It
/// stops after this many comparisons.
const MAX_EXPLAINING: usize = 1000;

/// A scalar in a member: the hash of the key that it stands under, and the hash of its text.
type Token = (u64, u64);

fn hash(hashed: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(hashed)
}

/// An index of a list's members by the scalars in them.
pub struct Catalogue {
    /// Gives the text under which a scalar is indexed.
    spell: fn(&str) -> String,
    tokens: Vec<Vec<Token>>,
    holders: HashMap<Token, Vec<usize>>,
}

impl Catalogue {
    /// An index that finds members which AWS has respelled.
    pub(crate) fn canonical(members: &[Value]) -> Self {
        Self::new(members, scalar::canonical)
    }

    fn new(members: &[Value], spell: fn(&str) -> String) -> Self {
        let mut catalogue = Self { spell, tokens: Vec::new(), holders: HashMap::new() };
        for (index, member) in members.iter().enumerate() {
            let tokens = catalogue.tokens_of(member);
            tokens.iter().for_each(|token| catalogue.holders.entry(*token).or_default().push(index));
            catalogue.tokens.push(tokens);
        }
        catalogue
    }

    fn tokens_of(&self, member: &Value) -> Vec<Token> {
        let mut tokens = Vec::new();
        self.collect("", member, &mut tokens);
        tokens.sort_unstable();
        tokens.dedup();
        tokens
    }

    fn collect(&self, key: &str, found: &Value, tokens: &mut Vec<Token>) {
        match (found, value::embedded(found)) {
            (_, Some(document)) => self.collect(key, &document, tokens),
            (Value::Object(fields), _) => fields.iter().for_each(|(key, field)| self.collect(key, field, tokens)),
            (Value::Array(items), _) => items.iter().for_each(|item| self.collect(key, item, tokens)),
            _ => tokens.extend(value::text(found).map(|text| (hash(key), hash((self.spell)(&text))))),
        }
    }

    /// The tokens of a declared member that some read member has. The others are hidden, unresolved or changed.
    fn shared_tokens(&self, member: &Value) -> Vec<Token> {
        self.tokens_of(member).into_iter().filter(|token| self.holders.contains_key(token)).collect()
    }

    /// The one of `tokens` that the fewest members have, and those members.
    fn rarest(&self, tokens: &[Token]) -> Option<(Token, &Vec<usize>)> {
        tokens.iter().filter_map(|token| Some((*token, self.holders.get(token)?))).min_by_key(|(_, all)| all.len())
    }

    /// The one of `candidates` that has the rarest scalar of `member`, and the most of its others.
    pub(crate) fn most_similar(&self, member: &Value, candidates: &BTreeSet<usize>) -> Option<usize> {
        let tokens = self.shared_tokens(member);
        let lacking = |own: &Vec<Token>| tokens.iter().filter(|token| own.binary_search(token).is_err()).count();
        let holders = self.rarest(&tokens)?.1.iter().copied().filter(|holder| candidates.contains(holder));
        holders.min_by_key(|holder| self.tokens.get(*holder).map(lacking))
    }

    /// Groups members by their tokens under the keys in `shape`, which leaves out the fields that AWS added.
    fn grouped(&self, members: &[usize], shape: &[u64]) -> HashMap<u64, VecDeque<usize>> {
        let mut groups: HashMap<u64, VecDeque<usize>> = HashMap::new();
        for &member in members {
            let tokens = self.tokens.get(member).into_iter().flatten().copied();
            let declared: Vec<Token> = tokens.filter(|(key, _)| shape.binary_search(key).is_ok()).collect();
            groups.entry(hash(declared)).or_default().push_back(member);
        }
        groups
    }
}

/// Which declared member (`own`) is paired with which read member (`other`).
pub struct Pairing {
    pub partners: HashMap<usize, usize>,
    owners: HashMap<usize, usize>,
    /// The read members that have no partner.
    pub free: BTreeSet<usize>,
}

/// Finds a partner in `actual` for each of the members `ours`. If a complete pairing exists, it is found.
pub fn pair(ours: &[(usize, &Value)], actual: &[Value], fits: impl Fn(usize, usize) -> bool) -> Pairing {
    let mut pairing = Pairing { partners: HashMap::new(), owners: HashMap::new(), free: (0..actual.len()).collect() };
    // Many different members can share a canonical spelling, such as one role's ARN in many accounts. Their exact
    // spellings tell them apart.
    for spell in [scalar::canonical, str::to_owned] {
        if pairing.partners.len() < ours.len() {
            pairing.by_key(ours, &Catalogue::new(actual, spell), &fits);
        }
    }
    let comparisons = Cell::new(0);
    let counted = |own: usize, other: usize| {
        comparisons.set(comparisons.get() + 1);
        fits(own, other)
    };
    let mut differs = false;
    for (own, _) in ours {
        if differs && comparisons.get() > MAX_EXPLAINING {
            break;
        }
        differs |= !pairing.partners.contains_key(own) && !pairing.search(*own, actual.len(), counted);
    }
    pairing
}

impl Pairing {
    /// Pairs the two members, and returns the partner that `own` had before.
    fn join(&mut self, own: usize, other: usize) -> Option<usize> {
        self.free.remove(&other);
        self.owners.insert(other, own);
        self.partners.insert(own, other)
    }

    fn by_key(&mut self, ours: &[(usize, &Value)], catalogue: &Catalogue, fits: impl Fn(usize, usize) -> bool) {
        let unpaired = ours.iter().filter(|(own, _)| !self.partners.contains_key(own));
        let mut unpaired: Vec<_> = unpaired.map(|(own, member)| (*own, catalogue.shared_tokens(member))).collect();
        // A member with few fields fits many, so it waits until the members with more fields have their partners.
        unpaired.sort_by_key(|(_, tokens)| Reverse(tokens.len()));
        let mut indexes = HashMap::new();
        for (own, tokens) in unpaired {
            let Some((rarest, holders)) = catalogue.rarest(&tokens) else { continue };
            let mut shape: Vec<u64> = tokens.iter().map(|(key, _)| *key).collect();
            shape.dedup();
            let index = indexes.entry((hash(&shape), rarest)).or_insert_with(|| catalogue.grouped(holders, &shape));
            // A member that holds a list can have no group, since AWS may add to that list.
            let mut ungrouped = holders.iter().copied().take(TRIES).collect();
            let group = index.get_mut(&hash(&tokens)).unwrap_or(&mut ungrouped);
            while group.pop_front_if(|other| !self.free.contains(other)).is_some() {}
            let mut candidates = group.iter().copied().filter(|other| self.free.contains(other)).take(TRIES);
            if let Some(other) = candidates.find(|other| fits(own, *other)) {
                self.join(own, other);
            }
        }
    }

    /// Compares `start` with every member, and returns whether it found a partner. Another member may have taken its
    /// only one, so this searches for an augmenting path, along which each member moves to another partner.
    fn search(&mut self, start: usize, members: usize, fits: impl Fn(usize, usize) -> bool) -> bool {
        let mut reached_from: HashMap<usize, usize> = HashMap::new();
        let mut queue = VecDeque::from([start]);
        while let Some(own) = queue.pop_front() {
            if let Some(other) = self.free.iter().copied().find(|other| fits(own, *other)) {
                let mut given_up = self.join(own, other);
                while let Some((other, own)) = given_up.and_then(|other| Some((other, *reached_from.get(&other)?))) {
                    given_up = self.join(own, other);
                }
                return true;
            }
            for (other, owner) in (0..members).filter_map(|other| Some((other, *self.owners.get(&other)?))) {
                if !reached_from.contains_key(&other) && fits(own, other) {
                    reached_from.insert(other, own);
                    queue.push_back(owner);
                }
            }
        }
        false
    }
}
