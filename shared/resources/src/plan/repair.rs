//! Works out how to make a model valid, where AWS has read back values that its own schema forbids.

use serde_json::Value;

use super::outgoing;
use crate::path::{Part, Path};
use crate::validate::{Cause, Violation};
use crate::{Schema, value};

/// An edit of one value that changes nothing that the user declared.
pub enum Fix {
    RemoveEmpty,
    /// The value is removed, because the schema allows only it or this declared property.
    RemoveFor(String),
    Respell(Value),
    Add(Value),
}

impl Fix {
    pub fn reason(&self) -> String {
        match self {
            Self::RemoveEmpty => "it is empty, which the schema forbids, so it is removed".into(),
            Self::RemoveFor(kept) => format!("it is removed, because it cannot be set together with {kept}"),
            Self::Add(_) => "the schema requires it and AWS does not read it back, so it is sent as declared".into(),
            Self::Respell(_) => {
                "AWS reads it back in a form that its schema forbids, so it is sent in the form that the schema requires".into()
            }
        }
    }
}

type Fixes = Vec<(Path, Fix)>;

/// Whether `desired` declares a value at `path`. A list may be read back in another order, so any member counts.
pub(crate) fn is_declared(desired: &Value, path: &Path) -> bool {
    fn has(declared: &Value, parts: &[Part]) -> bool {
        match parts.split_first() {
            None => !declared.is_null(),
            Some((Part::Key(key), rest)) => declared.get(key).is_some_and(|field| has(field, rest)),
            Some((Part::Index(_), rest)) => declared.as_array().into_iter().flatten().any(|item| has(item, rest)),
        }
    }
    has(desired, &path.0)
}

pub struct Repairer<'a> {
    pub schema: &'a Schema,
    pub desired: &'a Value,
    pub model: &'a Value,
}

impl Repairer<'_> {
    /// The edits that would end a violation, or `None` if there are none that a patch may make.
    pub(crate) fn fixes(&self, violation: &Violation) -> Option<Fixes> {
        let path = &violation.path;
        let inside = match &violation.cause {
            Cause::Keys(keys) => keys.iter().map(|key| self.remove_empty(&path.key(key))).collect(),
            Cause::Branches(branches) => {
                branches.iter().filter_map(|branch| self.all_fixes(branch)).min_by_key(Vec::len)
            }
            Cause::Combination => self.remove_empty_parts(path).or_else(|| self.remove_excluded(path)),
            Cause::Missing(key) => self.add_declared(&path.key(key)),
            Cause::Value | Cause::Pattern => None,
        };
        let whole = || Some(vec![self.remove_empty(path).or_else(|| self.respell(path))?]);
        // An empty object that nobody declared goes whole: repairing its parts could turn it into a valid choice.
        if is_declared(self.desired, path) { inside.or_else(whole) } else { whole().or(inside) }
    }

    fn all_fixes(&self, branch: &[Violation]) -> Option<Fixes> {
        // A pattern that only Java can read must not rule out the branch.
        let each = branch.iter().map(|violation| self.fixes(violation).or(violation.is_doubtful().then(Vec::new)));
        Some(each.collect::<Option<Vec<Fixes>>>()?.into_iter().flatten().collect::<Fixes>())
            .filter(|all| !all.is_empty())
    }

    /// The value at `path`, if a patch may change it.
    fn editable(&self, path: &Path) -> Option<&Value> {
        self.model
            .pointer(&path.to_string())
            .filter(|found| !path.0.is_empty() && self.schema.is_removable(found, path))
    }

    /// Adds a declared value that AWS does not read back, such as an empty object.
    fn add_declared(&self, path: &Path) -> Option<Fixes> {
        let declared = value::get(self.desired, path).filter(|_| !path.is_in_list() && !self.schema.is_fixed(path))?;
        // Whether a write-only value is sent again has been decided already.
        let is_plain = !self.schema.write_only.cover(path)
            && !self.schema.ignores_part_of(declared, path)
            && outgoing::unsendable(self.schema, declared, path).is_empty();
        is_plain.then(|| vec![(path.clone(), Fix::Add(outgoing::typed(self.schema, declared, path)))])
    }

    fn remove_empty(&self, path: &Path) -> Option<(Path, Fix)> {
        self.editable(path).filter(|found| value::is_empty(found)).map(|_| (path.clone(), Fix::RemoveEmpty))
    }

    /// Removes the empty parts of an object or a list that nobody declared.
    fn remove_empty_parts(&self, path: &Path) -> Option<Fixes> {
        let parts: Vec<Path> = match self.model.pointer(&path.to_string())? {
            Value::Object(fields) => fields.keys().map(|key| path.key(key)).collect(),
            Value::Array(items) => (0..items.len()).map(|index| path.index(index)).collect(),
            _ => return None,
        };
        let remove = |is_unwanted: &dyn Fn(&&Path) -> bool| {
            let fixes: Fixes = parts.iter().filter(is_unwanted).filter_map(|part| self.remove_empty(part)).collect();
            Some(fixes).filter(|fixes| !fixes.is_empty())
        };
        // What no member of a list declares goes first, and then what the member at this position does not declare.
        remove(&|part| !is_declared(self.desired, part))
            .or_else(|| remove(&|part| value::get(self.desired, part).is_none()))
    }

    /// Removes the undeclared keys of an object that the schema's `oneOf` allows only in place of a declared one.
    fn remove_excluded(&self, path: &Path) -> Option<Fixes> {
        let (fields, node) = (self.model.pointer(&path.to_string())?.as_object()?, self.schema.root().at(path));
        let (declared, others): (Vec<&String>, Vec<&String>) =
            fields.keys().partition(|key| is_declared(self.desired, &path.key(key)));
        let fix = |other: &&String| {
            let kept = declared.iter().find(|kept| node.separates(kept, other))?;
            self.editable(&path.key(other))
                .filter(|_| !self.schema.is_ignored(&path.key(other)))
                .map(|_| (path.key(other), Fix::RemoveFor((*kept).clone())))
        };
        Some(others.iter().filter_map(fix).collect::<Fixes>()).filter(|fixes| !fixes.is_empty())
    }

    /// Writes a scalar in the schema's type, or in its declared spelling.
    fn respell(&self, path: &Path) -> Option<(Path, Fix)> {
        let found = self.editable(path).filter(|found| !found.is_object() && !found.is_array())?;
        let declared = value::get(self.desired, path).filter(|declared| !path.is_in_list() && !declared.is_object());
        // An ignored value keeps what AWS has, whatever is declared.
        let declared = declared.filter(|_| !self.schema.is_ignored(path));
        let respelled = outgoing::typed(self.schema, declared.unwrap_or(found), path);
        let is_sendable = outgoing::unsendable(self.schema, &respelled, path).is_empty();
        (respelled != *found && is_sendable).then(|| (path.clone(), Fix::Respell(respelled)))
    }
}
