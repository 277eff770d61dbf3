//! Parses JSON or YAML files. No error quotes the input, because it can hold secrets.

use std::borrow::Cow;

use serde_json::Value;

#[allow(deprecated)]
pub use crate::compat::MOST_BYTES;

pub const MAX_BYTES: usize = 8 * 1024 * 1024;
const MAX_LEVELS: usize = 128;
/// The limit on nodes, which stops YAML aliases from expanding without end. A written node takes at least two bytes.
const MAX_NODES: usize = MAX_BYTES / 2;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("it is over 8 MB, with any YAML aliases expanded")]
    TooLarge,
    #[error("it is over 128 levels deep")]
    TooDeep,
    #[error("line {0} is neither UTF-8 nor UTF-16 with a byte order mark: save the file as UTF-8")]
    Encoding(usize),
    #[error("it is empty")]
    Empty,
    #[error("{0}")]
    Syntax(String),
}

/// The text of a file, without its byte order mark.
pub fn text(bytes: &[u8]) -> Result<Cow<'_, str>, Unreadable> {
    if bytes.len() > MAX_BYTES {
        return Err(Unreadable::TooLarge);
    }
    let (text, _, lossy) = encoding_rs::UTF_8.decode(bytes);
    if let Some(line) = text.lines().position(|line| line.contains('\0') || (lossy && line.contains('\u{fffd}'))) {
        return Err(Unreadable::Encoding(line + 1));
    }
    Ok(text)
}

pub fn parse(bytes: &[u8]) -> Result<Value, Unreadable> {
    let text = text(bytes)?;
    if let Some(line) = text.lines().position(|line| !line.trim().is_empty())
        && ["//", "/*"].iter().any(|comment| text.trim_start().starts_with(comment))
    {
        return Err(Unreadable::Syntax(format!("bad JSON: it can have no comments, but has one at line {}", line + 1)));
    }
    // Text that looks like JSON is parsed as JSON, because YAML would accept much broken JSON and give it another
    // meaning.
    let is_json = text.trim_start().starts_with(['{', '[']) && text.contains("\":");
    match if is_json { json(&text) } else { json(&text).or_else(|_| yaml(&text)) }? {
        Value::Null => Err(Unreadable::Empty),
        document => Ok(document),
    }
}

fn json(text: &str) -> Result<Value, Unreadable> {
    serde_json::from_str(text).map_err(|error| match error.to_string() {
        message if message.starts_with("recursion limit") => Unreadable::TooDeep,
        message => Unreadable::Syntax(format!("bad JSON: {message}")),
    })
}

fn yaml(text: &str) -> Result<Value, Unreadable> {
    use serde_saphyr::budget::BudgetBreach;
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: MAX_LEVELS,
            max_nodes: MAX_NODES,
            max_events: MAX_NODES * 2,
            max_total_scalar_bytes: MAX_BYTES,
            enforce_alias_anchor_ratio: false,
        },
        // `!Ref x` becomes `{"Ref": "x"}`.
        local_tags_as_maps: true,
        // These keep values as text: an account id can begin with a zero, and `NO` is a country code, not `false`.
        leading_zero_numbers_as_strings: true,
        strict_booleans: true,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        match (error.budget_breach(), error.to_string()) {
            (Some(BudgetBreach::Depth { .. }), _) => Unreadable::TooDeep,
            (Some(_), _) => Unreadable::TooLarge,
            (None, message) if message.contains("alias replay") => Unreadable::TooLarge,
            (None, message) if message.contains("recursion limit") => Unreadable::TooDeep,
            (None, message) => Unreadable::Syntax(format!("bad YAML: {message}")),
        }
    })
}
