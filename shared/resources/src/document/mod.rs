//! Parses JSON or YAML files. No error quotes the input, because it can hold secrets.

mod written;

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_saphyr::budget::{BudgetBreach, EnforcingPolicy, check_yaml_budget};
use serde_saphyr::{Options, UserMessageFormatter};
pub use written::Document;
pub(crate) use written::yaml_boolean;

pub const MAX_BYTES: usize = 8 * 1024 * 1024;
const MAX_LEVELS: usize = 128;
/// The most keys, values, lists and objects, which bounds the memory. The largest template that CloudFormation takes has
/// about half as many.
const MAX_NODES: usize = 250_000;
/// How many nodes YAML aliases may stand for. A small file could otherwise take as long to refuse as the largest.
const MAX_ALIASED_NODES: usize = 50_000;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("it is over 8 MB, with any YAML aliases expanded")]
    TooLarge,
    #[error("it has over 250,000 keys and values, or YAML aliases that stand for over 50,000")]
    TooMany,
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

/// Like [`text`], for JSON or YAML. It counts the nodes without building them, so that too many are refused quickly.
fn counted_text(bytes: &[u8]) -> Result<Cow<'_, str>, Unreadable> {
    let text = text(bytes)?;
    // A shorter text cannot have too many nodes. A syntax error is left to the parser, whose message is better.
    let counted =
        (text.len() > MAX_NODES).then(|| check_yaml_budget(&text, options().budget?, EnforcingPolicy::AllContent).ok());
    match counted.flatten().and_then(|report| report.breached) {
        Some(BudgetBreach::Nodes { .. } | BudgetBreach::Events { .. }) => Err(Unreadable::TooMany),
        _ => Ok(text),
    }
}

/// Parses a file that holds no resource properties, such as a schema or a list of targets. Properties need
/// [`Document::parse`], which keeps the spelling of their numbers.
pub fn parse(bytes: &[u8]) -> Result<Value, Unreadable> {
    let text = counted_text(bytes)?;
    // `!Ref x` becomes `{"Ref": "x"}`.
    let mut options = options();
    options.local_tags_as_maps = true;
    match if Syntax::of(&text) == Syntax::Json { json(&text)? } else { yaml(&text, options)? } {
        Value::Null => Err(Unreadable::Empty),
        document => Ok(document),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Syntax {
    Json,
    Yaml,
}

impl Syntax {
    /// Text that looks like JSON must be JSON, because YAML would accept much broken JSON and give it another meaning.
    fn of(text: &str) -> Self {
        let has_quoted_key = || text.split('"').skip(2).any(|after| after.trim_start().starts_with(':'));
        if text.trim_start().starts_with(['{', '[', '/']) && has_quoted_key() { Self::Json } else { Self::Yaml }
    }
}

fn json(text: &str) -> Result<Value, Unreadable> {
    serde_json::from_str(text).map_err(|error| match error.to_string() {
        message if message.starts_with("recursion limit") => Unreadable::TooDeep,
        _ if text.trim_start().starts_with('/') => {
            Unreadable::Syntax(format!("bad JSON: it can have no comments, but has one at line {}", error.line()))
        }
        message => Unreadable::Syntax(format!("bad JSON: {message}")),
    })
}

fn options() -> Options {
    serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: MAX_LEVELS,
            max_nodes: MAX_NODES,
            max_events: MAX_NODES * 2,
            max_total_scalar_bytes: MAX_BYTES,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_ALIASED_NODES },
        // These keep values as text: an account id can begin with a zero, and `NO` is a country code, not `false`.
        leading_zero_numbers_as_strings: true,
        strict_booleans: true,
        with_snippet: false,
    }
}

/// Parses the one document of a YAML stream. The library skips empty documents, such as the one after a last `---`.
fn yaml<T: DeserializeOwned>(text: &str, options: Options) -> Result<T, Unreadable> {
    let mut documents: Vec<T> =
        serde_saphyr::from_str_multiple_with_options(text, options).map_err(|error| {
            match (error.budget_breach(), error.to_string()) {
                (Some(BudgetBreach::Depth { .. }), _) => Unreadable::TooDeep,
                (Some(BudgetBreach::ScalarBytes { .. }), _) => Unreadable::TooLarge,
                (Some(_), _) => Unreadable::TooMany,
                (None, message) if message.contains("alias replay") => Unreadable::TooMany,
                (None, message) if message.contains("recursion limit") => Unreadable::TooDeep,
                (None, _) => {
                    let syntax = if Syntax::of(text) == Syntax::Json { "JSON" } else { "YAML" };
                    Unreadable::Syntax(format!("bad {syntax}: {}", error.render_with_formatter(&UserMessageFormatter)))
                }
            }
        })?;
    match documents.len() {
        0 | 1 => documents.pop().ok_or(Unreadable::Empty),
        count => Err(Unreadable::Syntax(format!("it holds {count} YAML documents, and only one can be read"))),
    }
}
