//! Rules that hold only for some properties: the built-in table in `rules.yaml`, and those that a user adds.

use std::sync::LazyLock;

use deploywatch_core::text;
use serde::Deserialize;
use serde_json::Value;

use crate::path::{Path, Pattern};
use crate::{Invalid, document};

/// What AWS does to a property. The manual lists these for users, so a change here needs a change there.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// The property is not compared.
    Ignore,
    /// The read handler does not return it.
    NotRead,
    /// The order of this list matters, whatever the schema says.
    Ordered,
    /// The order of this list does not matter.
    Unordered,
    /// AWS adds members to this list.
    Filled,
    /// AWS adds the value of this sibling property to the list.
    Includes(String),
    /// AWS drops the members of this list whose `Value` is empty.
    DropsEmptyValues,
    /// A free-form document whose every key counts, and whose lists are sets.
    Filter,
    /// A free-form document whose every key counts.
    Program,
    /// AWS adds keys to this document, and sorts its lists.
    Completed,
    /// AWS replaces each `${NAME}` in this document from the map in this sibling property.
    SubstitutedFrom(String),
    AnyCase,
    /// AWS removes the white space around the value.
    Trimmed,
    /// The value means the same with and without this prefix.
    OptionalPrefix(String),
    /// The value means the same with and without this suffix.
    OptionalSuffix(String),
    /// These words mean the same, in any letter case.
    Synonyms(Vec<String>),
    /// A number followed by this unit is read back as 1,024 times the number.
    Times1024(String),
    /// AWS inserts this word into the value.
    Inserts(String),
    /// Only this many words at the start of the value are compared.
    FirstWords(usize),
    /// AWS rounds it down to a multiple of this.
    RoundedDown(i64),
    /// The account's own id is read back as this.
    OwnAccountAs(String),
    /// It is not read back when it has this value.
    OmittedWhen(Value),
    /// An empty value is read back as this.
    EmptyMeans(Value),
    /// A zero is read back as the value of this sibling property.
    ZeroMeans(String),
    /// It is read back under this name.
    RenamedTo(String),
    /// AWS raises this number by itself, up to the value of this top-level property.
    GrowsUpTo(String),
    /// No update can lower this number.
    NeverShrinks,
    /// It cannot be sent together with this sibling property, although AWS reads back both.
    Excludes(String),
    /// Sending it makes something happen, so it is sent only when it has changed.
    HasEffect,
    /// Like `HasEffect`, for an instruction that is meant for the create, so that `apply` need not ask whether it changed.
    CreateInstruction,
    /// AWS reads it back, and refuses an update that has it.
    Refused,
}

/// One row of a table of rules.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Row {
    /// Type names, with or without `AWS::` and separated by spaces. A `*` ends a prefix.
    #[serde(default = "any_type")]
    pub types: String,
    /// Paths, separated by spaces. One that begins with `/` is a JSON pointer, and any other gives a path's last keys.
    pub paths: String,
    pub rule: Rule,
    /// The reason, which findings show.
    #[serde(default = "users_reason")]
    pub why: String,
    /// Where the fact comes from. Every built-in row must have one.
    #[cfg_attr(not(test), expect(dead_code, reason = "only people and the table's test read it"))]
    pub source: Option<String>,
}

fn any_type() -> String {
    "*".into()
}

fn users_reason() -> String {
    "your own rule says so".into()
}

impl Row {
    pub(crate) fn applies_to(&self, type_name: &str) -> bool {
        let name = type_name.trim_start_matches("AWS::");
        let mut types = self.types.split_whitespace().map(|own| own.trim_start_matches("AWS::"));
        types.any(|own| own.strip_suffix('*').map_or(own == name, |prefix| name.starts_with(prefix)))
    }
}

/// Parses a table of rules from JSON or YAML.
pub(crate) fn table(bytes: &[u8]) -> Result<Vec<Row>, Invalid> {
    let Value::Array(rows) = document::parse(bytes).map_err(|error| Invalid(error.to_string()))? else {
        return Err(Invalid("it must be a list of rules".into()));
    };
    let parse = |(index, row): (usize, Value)| {
        serde_json::from_value(row).map_err(|error| {
            let problem = error.to_string().replace("variant", "rule").replace("struct Row", "paths and a rule");
            Invalid(format!("rule {}: {}", index + 1, text::cut(&problem, 800)))
        })
    };
    rows.into_iter().enumerate().map(parse).collect()
}

/// The table that ships with deploywatch. A test proves that it parses.
pub(crate) static BUILT_IN: LazyLock<Vec<Row>> =
    LazyLock::new(|| table(include_bytes!("../rules.yaml")).unwrap_or_default());

#[derive(Clone, Debug)]
struct Entry {
    pattern: Pattern,
    /// Whether the pattern starts at the resource's root. If not, it gives the last keys of a path.
    anchored: bool,
    rule: Rule,
    why: String,
}

/// The rules of one type.
#[derive(Clone, Debug, Default)]
pub struct Rules(Vec<Entry>);

impl Rules {
    pub(crate) fn extend(&mut self, type_name: &str, rows: &[Row]) {
        for row in rows.iter().filter(|row| row.applies_to(type_name)) {
            row.paths.split_whitespace().for_each(|path| self.add(path, row.rule.clone(), &row.why));
        }
    }

    pub fn add(&mut self, path: &str, rule: Rule, why: &str) {
        self.0.push(Entry { pattern: Pattern::pointer(path), anchored: path.starts_with('/'), rule, why: why.into() });
    }

    /// The rules of a path, each with its reason.
    pub fn at<'a>(&'a self, path: &Path) -> impl Iterator<Item = (&'a Rule, &'a str)> {
        let applies = |entry: &&Entry| match entry.anchored {
            // A list's rules also hold for its members.
            true => entry.pattern.is(path) || entry.pattern.is(&path.holding_key()),
            false => entry.pattern.ends(path),
        };
        self.0.iter().filter(applies).map(|entry| (&entry.rule, entry.why.as_str()))
    }

    pub fn why(&self, path: &Path, wanted: &Rule) -> Option<&str> {
        self.at(path).find(|(rule, _)| *rule == wanted).map(|(_, why)| why)
    }

    /// Whether any path has this rule.
    pub fn has(&self, wanted: &Rule) -> bool {
        self.0.iter().any(|entry| entry.rule == *wanted)
    }

    /// Like [`Rules::why`], but a rule of any path above `path` counts too.
    pub(crate) fn why_within(&self, path: &Path, wanted: &Rule) -> Option<&str> {
        (1..=path.0.len()).find_map(|length| self.why(&path.first(length), wanted))
    }
}
