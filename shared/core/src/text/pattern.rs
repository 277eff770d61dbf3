//! Name patterns, in which `*` matches anything.

use wildmatch::WildMatchPattern;

/// Whether `name` passes the patterns, of which those that begin with `!` exclude. If none includes, every name is
/// included.
pub fn admits(patterns: &[String], name: &str) -> bool {
    let mut included = patterns.iter().filter(|pattern| !pattern.starts_with('!')).peekable();
    let mut excluded = patterns.iter().filter_map(|pattern| pattern.strip_prefix('!'));
    (included.peek().is_none() || included.any(|pattern| matches(pattern, name)))
        && !excluded.any(|pattern| matches(pattern, name))
}

/// Only `*` is special. The library wants a wildcard for one character too, so it gets one that no name contains.
pub fn matches(pattern: &str, name: &str) -> bool {
    WildMatchPattern::<'*', '\0'>::new(pattern).matches(name)
}
