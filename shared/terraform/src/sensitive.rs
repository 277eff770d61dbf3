//! Hides the names and other texts that Terraform marks sensitive.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, Match, MatchKind};
use deploywatch_core::Report;
use deploywatch_core::kinds::links;
use serde_json::Value;

/// Terraform shows a sensitive value in nearly the same way.
const MASK: &str = "(sensitive)";
/// A name that is shorter than this is hidden only where it is a whole word.
const MIN_IN_WORD: usize = 4;
/// The fields of a report whose values are deploywatch's own words or times.
const OWN_FIELDS: [&str; 11] = [
    "action",
    "kind",
    "state",
    "operation",
    "outcome",
    "started_at",
    "settled_at",
    "as_of",
    "at",
    "running_since",
    "account",
];

#[derive(Default)]
pub struct Sensitive {
    texts: Vec<String>,
    /// Finds the texts, and after them the addresses. An address is never hidden, though it may contain a name.
    finder: Option<AhoCorasick>,
}

impl Sensitive {
    pub(crate) fn new(texts: &BTreeSet<&String>, addresses: &BTreeSet<&String>) -> Self {
        // A link has the name percent-encoded.
        let spellings = |text: &&String| [(*text).clone(), links::encoded(text)];
        let texts: Vec<String> = texts.iter().flat_map(spellings).filter(|text| !text.is_empty()).collect();
        let finder = || {
            AhoCorasick::builder()
                .match_kind(MatchKind::LeftmostLongest)
                .build(texts.iter().chain(addresses.iter().copied()))
        };
        Self { finder: (!texts.is_empty()).then(finder).and_then(Result::ok), texts }
    }

    pub fn hide(&self, text: &str) -> String {
        let Some(finder) = &self.finder else { return text.into() };
        let is_whole_word = |found: &Match| {
            let (before, after) =
                (text.get(..found.start()).unwrap_or_default(), text.get(found.end()..).unwrap_or_default());
            let follows_escape = before.chars().nth_back(2) == Some('%');
            (follows_escape || !before.ends_with(char::is_alphanumeric)) && !after.starts_with(char::is_alphanumeric)
        };
        let mut hidden = String::new();
        finder.replace_all_with(text, &mut hidden, |found, written, hidden| {
            let is_sensitive = found.pattern().as_usize() < self.texts.len();
            hidden.push_str(if is_sensitive && (found.len() >= MIN_IN_WORD || is_whole_word(found)) {
                MASK
            } else {
                written
            });
            true
        });
        self.hide_cut_ends(&hidden)
    }

    /// A long message is cut with an ellipsis, which can fall in the middle of a name.
    fn hide_cut_ends(&self, text: &str) -> String {
        let hide = |part: &str| {
            let Some(kept) = part.strip_suffix('…') else { return part.to_owned() };
            let starts =
                self.texts.iter().flat_map(|whole| (MIN_IN_WORD..whole.len()).filter_map(|length| whole.get(..length)));
            let rest = starts.filter_map(|start| kept.strip_suffix(start)).min_by_key(|rest| rest.len());
            rest.map_or(part.to_owned(), |rest| format!("{rest}{MASK}…"))
        };
        text.split_inclusive('…').map(hide).collect()
    }

    fn hide_in_value(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.hide(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_in_value(item)),
            Value::Object(fields) => {
                let is_text = |key: &str| !OWN_FIELDS.contains(&key);
                fields.iter_mut().filter(|(key, _)| is_text(key)).for_each(|(_, field)| self.hide_in_value(field));
                // Its keys are the names in `running`.
                if let Some(Value::Object(since)) = fields.get_mut("running_since") {
                    *since = std::mem::take(since).into_iter().map(|(name, time)| (self.hide(&name), time)).collect();
                }
            }
            _ => {}
        }
    }

    pub fn hide_in(&self, report: &mut Report) -> serde_json::Result<()> {
        if self.finder.is_some() {
            let mut value = serde_json::to_value(&report)?;
            self.hide_in_value(&mut value);
            *report = serde_json::from_value(value)?;
        }
        Ok(())
    }
}
