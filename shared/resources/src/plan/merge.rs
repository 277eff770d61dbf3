//! Builds the value that a patch writes. A list or a document is replaced whole, so whatever is ignored or undeclared in it
//! must be copied from the read-back. Every declared value reaches a patch through here.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::{Map, Value};

use super::{Update, outgoing};
use crate::compare::{Catalogue, matching_members, policy, rivals};
use crate::path::Path;
use crate::rules::Rule;
use crate::value;

/// How a declared value is related to the read value in its place, which decides what is copied from that.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Relation {
    /// They match, so all of it is copied.
    Matches,
    /// They are the same thing with other settings, so what is ignored or undeclared is copied.
    Changed,
    /// The declared value replaces the other, so only what is ignored is copied.
    Replaces,
    /// It is a new member of a list. It is being created, so even its ignored values are sent.
    New,
}

/// One place in the declaration, in the read-back and in the previous declaration.
#[derive(Clone, Copy)]
struct Versions<'v> {
    declared: &'v Value,
    read: Option<&'v Value>,
    before: Option<&'v Value>,
}

/// The fields that identify a member of a list, as `IndexName` identifies an index. A key or an id stands alone.
fn identity(member: &Value) -> BTreeMap<&str, String> {
    let id = || ["Id", "Sid", "name", "id"].iter().find_map(|key| value::text(member.get(key)?));
    if let Some(key) = outgoing::key(member).or_else(id) {
        return BTreeMap::from([("", key)]);
    }
    let names = member
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| key.ends_with("Name") || key.ends_with("Identifier"));
    names.filter_map(|(key, name)| Some((key.as_str(), value::text(name).filter(|name| !name.is_empty())?))).collect()
}

/// Finds the read members of a list by their identities.
struct ByIdentity<'v> {
    identities: BTreeMap<usize, BTreeMap<&'v str, String>>,
    holders: HashMap<(&'v str, String), Vec<usize>>,
}

impl<'v> ByIdentity<'v> {
    fn new(read: &'v [Value], positions: &BTreeSet<usize>) -> Self {
        let identities = positions.iter().filter_map(|position| Some((*position, identity(read.get(*position)?))));
        let identities: BTreeMap<_, _> = identities.filter(|(_, identity)| !identity.is_empty()).collect();
        let mut holders: HashMap<_, Vec<usize>> = HashMap::new();
        for (position, identity) in &identities {
            identity.clone().into_iter().for_each(|field| holders.entry(field).or_default().push(*position));
        }
        Self { identities, holders }
    }

    /// Takes a member that has one of these fields, and contradicts none. Either side can have a name that the other lacks.
    fn take(&mut self, wanted: &BTreeMap<&'v str, String>) -> Option<usize> {
        let agrees =
            |own: &BTreeMap<&str, String>| wanted.iter().all(|(key, name)| own.get(key).is_none_or(|own| own == name));
        let rarest =
            wanted.clone().into_iter().filter_map(|field| self.holders.get(&field)).min_by_key(|all| all.len())?;
        let found = rarest.iter().copied().find(|position| self.identities.get(position).is_some_and(agrees))?;
        self.identities.remove(&found).map(|_| found)
    }
}

impl Update<'_> {
    /// What to write at `path`. It is `None` if the value is ignored and the resource has none.
    pub(super) fn merged(&self, path: &Path, read: Option<&Value>) -> Option<Value> {
        let typed = |model: &Value| value::get(model, path).map(|found| outgoing::typed(self.schema, found, path));
        let (declared, before) =
            (typed(self.desired).unwrap_or(Value::Array(Vec::new())), self.previous.and_then(typed));
        self.merge(Versions { declared: &declared, read, before: before.as_ref() }, path, Relation::Changed)
    }

    fn merge(&self, versions: Versions<'_>, path: &Path, relation: Relation) -> Option<Value> {
        let Versions { declared, read, .. } = versions;
        if relation == Relation::New {
            return Some(declared.clone());
        } else if self.schema.is_ignored(path) {
            return read.cloned();
        }
        let read = read.filter(|read| !read.is_null() && !value::is_mask(read) && !self.schema.write_only.cover(path));
        let versions = Versions { read, ..versions };
        if self.is_document(declared, path) {
            return Some(self.document(versions, path, relation));
        }
        Some(match (declared, read) {
            (Value::Object(fields), _) if value::function(declared).is_none() => {
                self.object(fields, versions, path, relation).into()
            }
            (Value::Array(members), _) => self.list(members, versions, path, relation).into(),
            // AWS can read a keyword or a number back in a form that its own schema forbids.
            (_, Some(read)) if relation == Relation::Matches && !is_respelling(declared, read) => read.clone(),
            _ => declared.clone(),
        })
    }

    /// Whether every key of the value counts, so that one which is not declared is drift.
    fn is_document(&self, declared: &Value, path: &Path) -> bool {
        let is_listed = |(rule, _): (&Rule, &str)| matches!(rule, Rule::Filter | Rule::Program);
        value::embedded(declared).is_some() || policy::is_policy(declared) || self.schema.rules.at(path).any(is_listed)
    }

    fn document(
        &self,
        Versions { declared, read: as_read, .. }: Versions<'_>,
        path: &Path,
        relation: Relation,
    ) -> Value {
        let parse = |found: &Value| value::embedded(found).unwrap_or_else(|| found.clone());
        let (parsed, read) = (parse(declared), as_read.map(parse));
        let is_complete = |read: &&Value| outgoing::unsendable(self.schema, read, path).is_empty();
        let is_resolved = outgoing::unsendable(self.schema, &parsed, path).is_empty();
        let has_ignored = [Some(&parsed), read.as_ref()].iter().flatten().any(|v| self.schema.ignores_part_of(v, path));
        let versions = Versions { declared: &parsed, read: read.as_ref(), before: None };
        let written = match (&parsed, read.as_ref().filter(is_complete)) {
            (_, Some(_)) if relation == Relation::Matches && (has_ignored || !is_resolved) => {
                as_read.cloned().unwrap_or_default()
            }
            (Value::Object(fields), _) if has_ignored => self.object(fields, versions, path, Relation::Replaces).into(),
            (Value::Array(members), _) if has_ignored => self.list(members, versions, path, Relation::Replaces).into(),
            _ => return declared.clone(),
        };
        if declared.is_string() && !written.is_string() { written.to_string().into() } else { written }
    }

    fn object(
        &self,
        fields: &Map<String, Value>,
        at: Versions<'_>,
        path: &Path,
        relation: Relation,
    ) -> Map<String, Value> {
        let mut written = Map::new();
        for (key, declared) in fields {
            let [read, before] = [at.read, at.before].map(|holder| holder?.get(key));
            let merged = self.merge(Versions { declared, read, before }, &path.key(key), relation);
            written.extend(merged.map(|merged| (key.clone(), merged)));
        }
        let Some(read) = at.read.and_then(Value::as_object) else { return written };
        let node = self.schema.root().at(path);
        let mut displaced: Vec<&String> =
            fields.keys().flat_map(|key| rivals(&node, path, fields, read, key)).collect();
        // In a member, an object that has one object in it is a choice between alternatives, such as a WAF statement.
        let is_choice = |all: &Map<String, Value>| all.len() == 1 && all.values().all(Value::is_object);
        displaced.extend(read.keys().filter(|_| path.is_in_list() && is_choice(fields) && is_choice(read)));
        for (key, undeclared) in read.iter().filter(|(key, _)| !fields.contains_key(*key)) {
            let was_ours = at.before.is_some_and(|before| before.get(key).is_some());
            let is_other_spelling =
                fields.keys().any(|own| !node.declares(own) && own.eq_ignore_ascii_case(key) && node.declares(key));
            let is_kept =
                relation != Relation::Replaces && !was_ours && !displaced.contains(&key) && !is_other_spelling;
            if is_kept || self.schema.is_ignored(&path.key(key)) {
                written.insert(key.clone(), undeclared.clone());
            }
        }
        written
    }

    fn list(&self, declared: &[Value], at: Versions<'_>, path: &Path, relation: Relation) -> Vec<Value> {
        let [read, before] = [at.read, at.before].map(|list| list.map_or(&[][..], value::members));
        let now = self.counterparts(self.desired, declared, read, path);
        let earlier = self.previous.map(|previous| self.counterparts(previous, before, read, path)).unwrap_or_default();
        let declared_before: HashMap<usize, &Value> =
            earlier.iter().filter_map(|(own, (other, _))| Some((*other, before.get(*own)?))).collect();
        let member = |(own, declared): (usize, &Value)| {
            let (other, own_relation) = now.get(&own).map_or((usize::MAX, Relation::New), |found| *found);
            let relation =
                if relation == Relation::Replaces && own_relation != Relation::New { relation } else { own_relation };
            let versions = Versions { declared, read: read.get(other), before: declared_before.get(&other).copied() };
            self.merge(versions, &path.index(own), relation)
        };
        let mut written: Vec<Value> = declared.iter().enumerate().filter_map(member).collect();
        // Members that others set, such as tags, and those that AWS filled in stay, unless we declared them before.
        if self.schema.shares_list(path) || relation == Relation::Matches {
            let taken: BTreeSet<usize> = now.values().chain(earlier.values()).map(|(other, _)| *other).collect();
            let ours = outgoing::keys(Some(&declared.iter().chain(before).cloned().collect()));
            let is_theirs = |(other, member): &(usize, &Value)| {
                !taken.contains(other) && outgoing::key(member).is_none_or(|key| !ours.contains(&key))
            };
            written.extend(read.iter().enumerate().filter(is_theirs).map(|(_, member)| member.clone()));
        }
        written
    }

    /// For each member of `declared`, a list in the declaration `model`: the position of the read member that it stands for.
    fn counterparts(
        &self,
        model: &Value,
        declared: &[Value],
        read: &[Value],
        path: &Path,
    ) -> HashMap<usize, (usize, Relation)> {
        let matching = matching_members(self.schema, self.context, model, path, declared, read);
        let mut free: BTreeSet<usize> = (0..read.len()).collect();
        matching.values().for_each(|other| _ = free.remove(other));
        let mut found: HashMap<_, _> =
            matching.into_iter().map(|(own, other)| (own, (other, Relation::Matches))).collect();
        let mut by_identity = ByIdentity::new(read, &free);
        free.retain(|other| !by_identity.identities.contains_key(other));
        let changed: Vec<_> =
            declared.iter().enumerate().filter(|(own, m)| !found.contains_key(own) && m.is_object()).collect();
        // A member without an identity cannot be told from a new one, so the most similar member gives its ignored values.
        let may_lend = self.schema.rules.has(&Rule::Ignore);
        let catalogue = (may_lend && !self.schema.shares_list(path)).then(|| Catalogue::canonical(read));
        for (own, member) in changed {
            let counterpart = match Some(identity(member)).filter(|identity| !identity.is_empty()) {
                Some(identity) => by_identity.take(&identity).map(|other| (other, Relation::Changed)),
                None => catalogue.as_ref().and_then(|catalogue| {
                    let similar = catalogue.most_similar(member, &free).or(free.first().copied())?;
                    Some((free.take(&similar)?, Relation::Replaces))
                }),
            };
            found.extend(counterpart.map(|counterpart| (own, counterpart)));
        }
        found
    }
}

/// Whether two scalars differ at most in their JSON type and their letter case.
fn is_respelling(one: &Value, other: &Value) -> bool {
    value::text(one).zip(value::text(other)).is_some_and(|(one, other)| one.eq_ignore_ascii_case(&other))
}
