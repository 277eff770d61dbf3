//! Functions on plain text and JSON. Text from AWS and from users is escaped here, so that no terminal, CI runner or Markdown
//! renderer acts on it.

mod pattern;
pub mod redact;

use std::borrow::Cow;
use std::fmt::Write;

pub use pattern::{admits, matches};

/// Shortens `text` to at most `limit` bytes, ending in an ellipsis if anything was dropped.
pub fn cut(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let end = text.floor_char_boundary(limit.saturating_sub('…'.len_utf8()));
    format!("{}…", text.get(..end).unwrap_or_default()).into()
}

/// A user's text in quotes, for an error message.
pub(crate) fn quote(value: &str) -> String {
    format!("{:?}", cut(value, 200))
}

/// Text from AWS as it may be stored: without the secrets in its URLs, and at most `limit` bytes long.
pub(crate) fn excerpt(text: &str, limit: usize) -> String {
    cut(&redact::urls(text), limit).into()
}

/// Whether `c` is a control character, or one that changes the direction of text.
fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Makes `text` one line that neither a terminal nor a CI runner takes for a command, and whose URLs hold no secret.
pub fn line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in redact::urls(text).chars() {
        match c {
            '\n' | '\r' | '\t' => line.push(' '),
            c if steers(c) => line.extend(c.escape_unicode()),
            c => line.push(c),
        }
    }
    // CI runners take these markers for commands anywhere in a line, and `::` at its start.
    let line = line.replace("##[", "## [").replace("##vso[", "## vso[").replace("##teamcity[", "## teamcity[");
    if line.trim_start().starts_with("::") { line.replacen("::", ": :", 1) } else { line }
}

/// The same JSON value, with the characters that a terminal or a CI runner acts on written as escapes.
pub fn inert_json(json: &str) -> String {
    let mut inert = String::with_capacity(json.len());
    for c in json.chars() {
        if (steers(c) && c != '\n') || (c == '#' && inert.ends_with('#')) {
            let _ = write!(inert, "\\u{:04x}", u32::from(c));
        } else {
            inert.push(c);
        }
    }
    inert
}

/// Keeps only letters and digits, in lower case, so that `allow_unchanged` and `AllowUnchanged` compare equal.
pub fn folded(word: &str) -> String {
    word.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The `known` words that `word` may be a misspelling of, the closest first.
pub fn close<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let word = folded(&cut(word, 256));
    let score = |candidate: &'a str| {
        let folded = folded(candidate);
        let shares_start =
            word.len() >= 3 && folded.len() >= 3 && (folded.starts_with(&word) || word.starts_with(&folded));
        let likeness = strsim::normalized_damerau_levenshtein(&word, &folded);
        (likeness >= 0.6 || shares_start).then_some((likeness, candidate))
    };
    let mut scored: Vec<(f64, &str)> = known.into_iter().filter_map(score).collect();
    scored.sort_by(|one, other| other.0.total_cmp(&one.0));
    scored.into_iter().map(|(_, candidate)| candidate).collect()
}

/// A suggestion such as ` (did you mean stack?)`, or an empty string.
pub fn suggest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    close(word, known).first().map(|closest| format!(" (did you mean {closest}?)")).unwrap_or_default()
}

/// Escapes `text` so that Markdown shows it literally, on one line.
pub fn markdown(text: &str) -> String {
    let mut escaped = String::new();
    for c in line(text).chars() {
        if c.is_ascii_punctuation() && !matches!(c, ',' | ';' | '\'' | '"' | '?' | '%' | '/') {
            let _ = write!(escaped, "&#{};", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Words as a list in a sentence, as in `pack, stack or request`.
pub fn list(words: &[&str], conjunction: &str) -> String {
    match words.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} {conjunction} {last}", others.join(", ")),
        _ => words.concat(),
    }
}

/// The items of a comma-separated list.
pub fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// Whether `word` is one of `words`, which are separated by spaces.
pub fn has_word(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|own| own == word)
}

/// The name as it is, unless it is an ARN. Then it is the part after the last slash.
pub(crate) fn short_name(name: &str) -> &str {
    name.rsplit_once('/').filter(|_| name.starts_with("arn:")).map_or(name, |(_, id)| id)
}

/// A number with its noun, as in `1 account` and `2 accounts`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The bytes that `value` takes as JSON, for the limits on stored items and signals.
pub(crate) fn json_size<T: serde::Serialize>(value: &T) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTILE: &str = "::error::x\n\u{1b}[2J\u{9b}31m ##[error]y \u{202e}é";

    #[test]
    fn a_line_holds_no_command() {
        assert_eq!(line(HOSTILE), r": :error::x \u{1b}[2J\u{9b}31m ## [error]y \u{202e}é");
        assert_eq!(line("a ##teamcity[buildStatus] ##vso[task]"), "a ## teamcity[buildStatus] ## vso[task]");
    }

    #[test]
    fn inert_json_keeps_its_value() {
        let json = inert_json(&serde_json::to_string(HOSTILE).unwrap());
        assert!(!json.contains(steers) && !json.contains("##["));
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), HOSTILE);
    }

    #[test]
    fn a_cut_falls_between_characters() {
        assert_eq!(cut("ééééé", 8), "éé…");
        assert_eq!(cut("éééé", 8), "éééé");
    }
}
