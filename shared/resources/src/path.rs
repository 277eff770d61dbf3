//! Places in a model, and the patterns with which schemas name them.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Key(String),
    Index(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path(pub Vec<Part>);

impl Path {
    pub fn key(&self, key: &str) -> Self {
        self.with(Part::Key(key.into()))
    }

    pub fn index(&self, index: usize) -> Self {
        self.with(Part::Index(index))
    }

    fn with(&self, part: Part) -> Self {
        Self(self.0.iter().cloned().chain([part]).collect())
    }

    pub fn first(&self, length: usize) -> Self {
        Self(self.0.iter().take(length).cloned().collect())
    }

    pub fn parent(&self) -> Self {
        self.first(self.0.len().saturating_sub(1))
    }

    /// The path's last key. For a list's member, that is the key of the list.
    pub fn name(&self) -> &str {
        self.keys().next_back().unwrap_or_default()
    }

    /// The path up to its outermost list, because a patch replaces lists whole.
    pub(crate) fn outside_lists(&self) -> Self {
        Self(self.0.iter().take_while(|part| matches!(part, Part::Key(_))).cloned().collect())
    }

    /// The path up to its last key. For a list's member, that is the path of the list.
    pub(crate) fn holding_key(&self) -> Self {
        self.first(self.0.iter().rposition(|part| matches!(part, Part::Key(_))).map_or(0, |last| last + 1))
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().filter_map(|part| if let Part::Key(key) = part { Some(key.as_str()) } else { None })
    }

    pub(crate) fn is_in_list(&self) -> bool {
        self.0.iter().any(|part| matches!(part, Part::Index(_)))
    }

    /// The path for a message, in which an empty pointer would not be understood.
    pub fn named(&self) -> String {
        if self.0.is_empty() { "the resource".into() } else { self.to_string() }
    }
}

/// An RFC 6901 pointer.
impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Key(key) => write!(f, "/{}", key.replace('~', "~0").replace('/', "~1")),
            Part::Index(index) => write!(f, "/{index}"),
        })
    }
}

/// A path with `*` for any member of a list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern(Vec<String>);

impl Pattern {
    /// Parses `/properties/A/*/B`, and accepts the mistakes that published schemas make in such paths.
    pub fn parse(text: &str) -> Self {
        let text = text.trim_start_matches('/');
        Self(text.strip_prefix("properties/").unwrap_or(text).split(['/', '.']).map(Into::into).collect())
    }

    /// Parses a JSON pointer, such as a finding shows. Unlike in a schema's paths, a dot is part of a key.
    pub fn pointer(text: &str) -> Self {
        Self(text.trim_matches('/').split('/').map(|part| part.replace("~1", "/").replace("~0", "~")).collect())
    }

    /// Whether the pattern's keys are the last keys of `path`.
    pub fn ends(&self, path: &Path) -> bool {
        let mut keys = path.keys().rev();
        self.keys().rev().all(|word| keys.next() == Some(word))
    }

    /// Walks both as far as they agree, and says whether the pattern and the path have parts left.
    fn align(&self, path: &Path) -> Option<(bool, bool)> {
        let mut words = self.0.iter().peekable();
        for part in &path.0 {
            match (words.peek(), part) {
                (None, _) => return Some((false, true)),
                (Some(word), _) if *word == "*" => {}
                (Some(word), Part::Key(key)) if *word == key => {}
                (Some(word), Part::Index(index)) if word.parse() == Ok(*index) => {}
                // Some schemas leave out the `*` for a list's members.
                (Some(_), Part::Index(_)) => continue,
                _ => return None,
            }
            words.next();
        }
        Some((words.next().is_some(), false))
    }

    pub fn is(&self, path: &Path) -> bool {
        self.align(path) == Some((false, false))
    }

    /// Whether `path` is at or below this pattern.
    pub(crate) fn covers(&self, path: &Path) -> bool {
        matches!(self.align(path), Some((false, _)))
    }

    /// Whether this pattern is below `path`.
    pub(crate) fn is_below(&self, path: &Path) -> bool {
        self.align(path) == Some((true, false))
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().map(String::as_str).filter(|word| *word != "*")
    }

    pub(crate) fn has_star(&self) -> bool {
        self.0.iter().any(|word| word == "*")
    }
}

/// The patterns of one schema keyword, such as `writeOnlyProperties`.
#[derive(Clone, Debug, Default)]
pub struct Patterns(pub Vec<Pattern>);

impl Patterns {
    pub(crate) fn cover(&self, path: &Path) -> bool {
        self.0.iter().any(|pattern| pattern.covers(path))
    }
}
