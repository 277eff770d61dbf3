//! A file of properties, with each scalar as it was written.
//!
//! Only the resource's schema can say whether `1.30` is a version or a number, and whether `on` is a word or a boolean.
//! A scalar that would lose its spelling therefore stays text until the schema is known.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Value, json};
use serde_saphyr::{NonFiniteFloatPolicy, Spanned, Tagged};

use super::{Syntax, Unreadable};
use crate::path::{Part, Path};
use crate::{Schema, value};

/// A parsed file that declares properties or reads them back. It can hold secrets, so it does not implement `Debug`.
#[derive(Clone)]
pub struct Document {
    /// The content. A number or a boolean that JSON would spell differently is text here.
    pub value: Value,
    /// The number or boolean that each of those texts stands for.
    readings: Vec<(Path, Value)>,
}

impl From<Value> for Document {
    fn from(value: Value) -> Self {
        Self { value, readings: Vec::new() }
    }
}

impl Document {
    /// Parses JSON or YAML. A short form such as `!Sub x` becomes `{"Fn::Sub": "x"}`.
    pub fn parse(bytes: &[u8]) -> Result<Self, Unreadable> {
        let text = super::counted_text(bytes)?;
        let syntax = Syntax::of(&text);
        if syntax == Syntax::Json {
            super::json(&text)?;
        }
        // JSON is also YAML, and only the YAML parser reports spellings and refuses a key that is given twice.
        let mut options = super::options();
        options.non_finite_float_policy = NonFiniteFloatPolicy::PassThrough;
        let root: Item = super::yaml(&text, options)?;
        let mut reader = Reader { text: &text, syntax, path: Path::default(), readings: Vec::new() };
        let value = reader.read(root);
        Ok(Self { value, readings: reader.readings })
    }

    /// The content, with a number or a boolean wherever the properties at `root` take no text in its place.
    pub(crate) fn typed(mut self, schema: &Schema, root: &Path) -> Value {
        for (path, reading) in self.readings {
            let Some(property) = property_path(&path, root) else { continue };
            let Some(written) = self.value.pointer_mut(&path.to_string()) else { continue };
            let types = schema.root().at(&property).types();
            let is_text = if types.iter().all(|name| ["object", "array"].contains(name)) {
                // The schema names no type inside a free-form document, so only JSON's own spellings are converted.
                let text = written.as_str().unwrap_or_default().to_lowercase();
                schema.holds_tags(&property.parent()) || serde_json::from_str::<Value>(&text).is_err()
            } else {
                types.contains(&"string") && !(reading.is_boolean() && types.contains(&"boolean"))
            };
            if !is_text {
                *written = reading;
            }
        }
        self.value
    }
}

/// The property that the scalar at `path` gives a value to. A function's argument has none, unless it is a branch of
/// `Fn::If`.
fn property_path(path: &Path, root: &Path) -> Option<Path> {
    let mut parts = path.0.strip_prefix(root.0.as_slice())?.iter();
    let mut property = Path::default();
    while let Some(part) = parts.next() {
        match part {
            Part::Key(key) if key == "Fn::If" => _ = parts.next().filter(|branch| **branch != Part::Index(0))?,
            Part::Key(key) if value::is_function_name(key) => return None,
            _ => property.0.push(part.clone()),
        }
    }
    Some(property)
}

/// One node of the file, with its YAML tag and its position.
type Item = Tagged<Spanned<Shape>>;

enum Shape {
    Scalar(Value),
    /// A number that JSON cannot hold, such as the commit id `1234e567`.
    NotFinite,
    List(Vec<Item>),
    Map(Vec<(String, Item)>),
}

struct Reader<'a> {
    text: &'a str,
    syntax: Syntax,
    /// The path of the node that is being read.
    path: Path,
    readings: Vec<(Path, Value)>,
}

impl Reader<'_> {
    fn read(&mut self, Tagged(node, tag): Item) -> Value {
        let name = tag.as_deref().and_then(|tag| tag.strip_prefix('!')).filter(|name| !name.is_empty());
        let function = match name {
            None => return self.untagged(node),
            Some(name @ ("Ref" | "Condition")) => name.to_owned(),
            // An unknown tag becomes an unknown function, which is never resolved and so never sent.
            Some(name) => format!("Fn::{name}"),
        };
        json!({&function: self.below(Part::Key(function.clone()), |reader| reader.untagged(node))})
    }

    fn below(&mut self, part: Part, read: impl FnOnce(&mut Self) -> Value) -> Value {
        self.path.0.push(part);
        let value = read(self);
        self.path.0.pop();
        value
    }

    fn untagged(&mut self, node: Spanned<Shape>) -> Value {
        let span = node.defined.span();
        let range = span.byte_offset().zip(span.byte_len());
        let written = range.and_then(|(start, length)| self.text.get(start as usize..(start + length) as usize));
        let written = written.unwrap_or_default();
        match node.value {
            Shape::List(items) => (items.into_iter().enumerate())
                .map(|(index, item)| self.below(Part::Index(index), |reader| reader.read(item)))
                .collect(),
            Shape::Map(fields) => (fields.into_iter())
                .map(|(key, field)| (key.clone(), self.below(Part::Key(key), |reader| reader.read(field))))
                .collect(),
            Shape::Scalar(parsed) => self.scalar(parsed, written),
            Shape::NotFinite => written.into(),
        }
    }

    fn scalar(&mut self, parsed: Value, written: &str) -> Value {
        let reading = match (&parsed, yaml_boolean(written)) {
            (Value::String(_), Some(boolean)) => boolean.into(),
            // A quoted scalar is a number or a boolean only if a tag such as `!!int` says so.
            (Value::Null | Value::String(_), _) => return parsed,
            _ if written.starts_with(['"', '\'']) || value::text(&parsed).as_deref() == Some(written) => return parsed,
            // CloudFormation reads YAML 1.1, in which a commit id such as `1234e56` is text because it has no point.
            _ if self.syntax == Syntax::Yaml && parsed.is_f64() && !written.contains('.') => return written.into(),
            _ => parsed,
        };
        self.readings.push((self.path.clone(), reading));
        written.into()
    }
}

/// The boolean that CloudFormation, which reads YAML 1.1, takes an unquoted word for.
pub(crate) fn yaml_boolean(word: &str) -> Option<bool> {
    match word {
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor)
    }
}

struct ShapeVisitor;

impl<'de> Visitor<'de> for ShapeVisitor {
    type Value = Shape;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Shape, E> {
        Ok(Shape::Scalar(Value::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Shape, E> {
        Ok(Shape::Scalar(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Shape, E> {
        Ok(Shape::Scalar(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Shape, E> {
        Ok(Shape::Scalar(value.into()))
    }

    fn visit_i128<E>(self, value: i128) -> Result<Shape, E> {
        Ok(Shape::Scalar((value as f64).into()))
    }

    fn visit_u128<E>(self, value: u128) -> Result<Shape, E> {
        Ok(Shape::Scalar((value as f64).into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Shape, E> {
        Ok(if value.is_finite() { Shape::Scalar(value.into()) } else { Shape::NotFinite })
    }

    fn visit_str<E>(self, value: &str) -> Result<Shape, E> {
        Ok(Shape::Scalar(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Shape, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Shape::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Shape, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Shape::Map)
    }
}
