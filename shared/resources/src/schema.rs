//! A resource type's registry schema.

use std::borrow::Cow;
use std::sync::OnceLock;

use deploywatch_core::{Secrets, text};
use serde_json::Value;

use crate::node::Node;
use crate::path::{Path, Pattern, Patterns};
use crate::rules::{self, Rule, Rules};
use crate::transform::Transform;
use crate::validate::Validator;
use crate::{Declaration, Invalid, privacy, value};

#[derive(Clone, Debug)]
pub struct Schema {
    pub type_name: String,
    pub(crate) document: Value,
    pub(crate) read_only: Patterns,
    pub(crate) write_only: Patterns,
    pub(crate) create_only: Patterns,
    pub(crate) conditionally_create_only: Patterns,
    pub(crate) identifier: Patterns,
    pub(crate) tags: Pattern,
    pub(crate) transforms: Vec<(Pattern, Transform)>,
    pub(crate) rules: Rules,
    /// The properties whose values no finding may show.
    pub(crate) secret_paths: Vec<Path>,
    /// The values of `NoEcho` parameters, which are removed from every finding and reason.
    pub secrets: Secrets,
    pub(crate) readable: bool,
    pub(crate) updatable: bool,
    /// It is compiled when it is first needed, because `diff` needs none.
    validator: OnceLock<Validator>,
}

impl Schema {
    /// Takes a schema, or the whole output of `aws cloudformation describe-type`.
    pub fn new(type_name: &str, document: Value) -> Result<Self, Invalid> {
        let document = match document.get("Schema").and_then(Value::as_str) {
            Some(text) => {
                serde_json::from_str(text).map_err(|error| Invalid(format!("its Schema is not JSON: {error}")))?
            }
            None => document,
        };
        if !document.get("properties").is_some_and(Value::is_object) {
            return Err(Invalid("it is not a resource schema, because it has no properties".into()));
        }
        if let Some(own) = document.get("typeName").and_then(Value::as_str).filter(|own| *own != type_name) {
            return Err(Invalid(format!("it is the schema of {own}, not of {type_name}")));
        }
        let patterns = |keyword: &str| {
            let texts = document.get(keyword).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
            Patterns(texts.map(Pattern::parse).collect())
        };
        let transforms = document.get("propertyTransform").and_then(Value::as_object).into_iter().flatten();
        let handles = |verb: &str| document.pointer(&format!("/handlers/{verb}")).is_some();
        let mut rules = Rules::default();
        rules.extend(type_name, &rules::BUILT_IN);
        Ok(Self {
            type_name: type_name.into(),
            read_only: patterns("readOnlyProperties"),
            write_only: patterns("writeOnlyProperties"),
            create_only: patterns("createOnlyProperties"),
            conditionally_create_only: patterns("conditionalCreateOnlyProperties"),
            identifier: patterns("primaryIdentifier"),
            tags: Pattern::parse(document.pointer("/tagging/tagProperty").and_then(Value::as_str).unwrap_or("Tags")),
            transforms: transforms
                .filter_map(|(path, source)| Some((Pattern::parse(path), Transform::new(source.as_str()?))))
                .collect(),
            rules,
            secret_paths: Vec::new(),
            secrets: Secrets::default(),
            readable: handles("read"),
            updatable: handles("update"),
            validator: OnceLock::new(),
            document,
        })
    }

    /// Leaves a property out of every comparison. `path` is a JSON pointer, in which `*` stands for any key or member.
    pub fn ignore(&mut self, path: &str) -> Result<(), Invalid> {
        let pattern = Pattern::pointer(path);
        let mut node = self.root();
        for (depth, key) in pattern.keys().enumerate().filter(|(_, key)| key.parse::<usize>().is_err()) {
            if node.types() == ["array"] {
                node = node.items();
            }
            if !node.declares(key) && (depth == 0 || node.is_closed()) {
                let (path, hint) = (text::cut(path, 200), text::suggest(key, node.names()));
                return Err(Invalid(format!("{path} is not a property of {}{hint}", self.type_name)));
            }
            node = node.property(key);
        }
        if pattern.keys().next().is_none() {
            return Err(Invalid("the path to ignore must name a property".into()));
        }
        self.rules.add(&format!("/{}", path.trim_start_matches('/')), Rule::Ignore, "you chose to ignore it");
        Ok(())
    }

    /// Adds the rules from a user's table, which is a JSON or YAML file in the form of the built-in one.
    pub fn add_rules(&mut self, table: &[u8]) -> Result<(), Invalid> {
        self.rules.extend(&self.type_name, &rules::table(table)?);
        Ok(())
    }

    /// Keeps the values that a declaration took from `NoEcho` parameters out of every finding.
    pub fn hide_secrets_of(&mut self, declaration: &Declaration) {
        // A secret in a list may be compared with any member, so the whole list is hidden.
        self.secret_paths.extend(declaration.secret_paths.iter().map(Path::outside_lists));
        self.secret_paths.dedup();
        self.secrets.add(declaration.secret_values.iter().cloned());
    }

    /// Keeps every value of `properties` out of every finding.
    pub fn hide(&mut self, properties: &Value) {
        let is_leaf = |found: &Value, _: &Path, _: &Node<'_>| !found.is_object();
        self.secret_paths.extend(value::find(properties, &Path::default(), &self.root(), is_leaf));
    }

    /// The secrets of a request that sends `desired`, which AWS may quote in an error.
    pub fn secrets_in(&self, desired: &Value) -> Secrets {
        let mut secrets = self.secrets.clone();
        secrets.add(privacy::private_texts(self, desired));
        secrets
    }

    pub(crate) fn is_ignored(&self, path: &Path) -> bool {
        self.rules.why_within(path, &Rule::Ignore).is_some()
    }

    /// Whether `found`, the value at `path`, is ignored or has a part that is.
    pub(crate) fn ignores_part_of(&self, found: &Value, path: &Path) -> bool {
        let found = value::embedded(found).map_or(Cow::Borrowed(found), Cow::Owned);
        self.rules.has(&Rule::Ignore)
            && !value::find(&found, path, &self.root().at(path), |_, path, _| self.is_ignored(path)).is_empty()
    }

    /// Why AWS adds members to the list at `path`, if it does.
    pub(crate) fn why_filled(&self, path: &Path, node: &Node<'_>) -> Option<&str> {
        let has_values = node.items().declares("Value");
        let holds_settings =
            has_values && ["Attributes", "OptionSettings"].iter().any(|end| path.name().ends_with(end));
        let general = (holds_settings || node.is_attribute_list()).then_some("AWS adds members with their defaults");
        self.rules.why(path, &Rule::Filled).or(general)
    }

    pub(crate) fn root(&self) -> Node<'_> {
        Node::root(&self.document)
    }

    pub(crate) fn holds_tags(&self, path: &Path) -> bool {
        self.tags.is(path)
            || (*path == path.parent().key(path.name()) && (path.name().ends_with("Tags") || path.name() == "TagList"))
    }

    /// Whether others than the user add members to this list, which an update must keep.
    pub(crate) fn shares_list(&self, path: &Path) -> bool {
        self.holds_tags(path) || self.why_filled(path, &self.root().at(path)).is_some()
    }

    pub(crate) fn validator(&self) -> &Validator {
        self.validator.get_or_init(|| Validator::new(self))
    }

    /// Whether a patch may remove `found`, the value at `path`. It may unless a part of it is read-only or create-only.
    pub(crate) fn is_removable(&self, found: &Value, path: &Path) -> bool {
        if path.is_in_list() {
            return !self.is_fixed(&path.outside_lists());
        }
        let is_fixed = |path: &Path| self.create_only.cover(path) || self.read_only.cover(path);
        value::find(found, path, &self.root().at(path), |_, path, _| is_fixed(path)).is_empty()
    }

    /// Whether a patch may not touch this path, because it is read-only or create-only.
    pub(crate) fn is_fixed(&self, path: &Path) -> bool {
        let mut fixed = self.read_only.0.iter().chain(&self.create_only.0);
        // A list is replaced whole, so a read-only or create-only value inside it does not fix the list.
        fixed.any(|pattern| pattern.covers(path) || (pattern.is_below(path) && !pattern.has_star()))
    }
}
