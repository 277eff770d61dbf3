//! Which resources belong to a release.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::kinds::{Found, NamedBy, Read, Reader, Search, SearchResult};
use crate::policy::matches;
use crate::resource::quote;
use crate::{Ask, Kind, Place, Resource, Target, Time};

/// The most members of a release. What is remembered of them must fit in one DynamoDB item.
pub const MAX_MEMBERS: usize = 500;
/// The most bytes of a definition in JSON. It shares an item of 400 KB with a report, and travels in one SQS message.
const MAX_BYTES: usize = 150_000;

/// A name in which `*` matches anything, of one kind in one account and region.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pattern {
    /// The place, the kind and the name. A name without `*` is a member whether or not it exists.
    #[serde(flatten)]
    pub resource: Resource,
    /// See [`Ask::identity`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub identity: Option<String>,
}

/// Which resources belong to a release.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Definition {
    /// The members are what these match.
    pub patterns: Vec<Pattern>,
    /// A resource is left out if one of these patterns of its kind matches its name, in any account and region.
    pub excluded: Vec<(Kind, String)>,
    /// The tags that a member must have.
    pub tags: BTreeMap<String, String>,
}

/// What one look must list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ListingRequest {
    /// See [`Search::deleted_since`].
    pub(super) deleted_since: Option<Time>,
    /// Whether to list the members that were named too, to learn which of them are active.
    pub(super) with_named: bool,
}

/// What the listings of one look found.
#[derive(Debug, Default)]
pub struct Listing {
    pub(super) found: Vec<(Resource, Found)>,
    /// Why a pattern may match more resources than were found.
    pub(super) warnings: BTreeSet<String>,
}

impl FromIterator<Self> for Listing {
    fn from_iter<I: IntoIterator<Item = Self>>(listings: I) -> Self {
        let mut all = Self::default();
        for Self { found, warnings } in listings {
            all.found.extend(found);
            all.warnings.extend(warnings);
        }
        all
    }
}

/// Checks that `pattern` could match a name of this kind.
pub(crate) fn check_pattern(kind: Kind, pattern: &str) -> Result<(), String> {
    if kind.spec().naming.named_by != NamedBy::User {
        let kinds = Kind::names("or", |spec| spec.naming.named_by == NamedBy::User);
        return Err(format!("AWS chooses the name of a {kind}, so a pattern applies only to {kinds}"));
    }
    let example = pattern.replace('*', "x");
    match Target::parse(kind, &example) {
        Ok(target) if target.name == example => Ok(()),
        _ => Err(format!("{} is not a pattern for the name of a {kind}: only * is special in one", quote(pattern))),
    }
}

impl Definition {
    pub(crate) fn validate(&self) -> Result<(), String> {
        if self.patterns.is_empty() {
            return Err("a pattern that begins with ! only excludes: give one that includes too, such as '*'".into());
        }
        if self.patterns.len() > MAX_MEMBERS || serde_json::to_vec(self).is_ok_and(|json| json.len() > MAX_BYTES) {
            return Err(format!("a release has at most {MAX_MEMBERS} targets, which take at most 150,000 bytes"));
        }
        self.excluded.iter().try_for_each(|(kind, pattern)| check_pattern(*kind, pattern))?;
        for Pattern { resource, identity } in &self.patterns {
            let Resource { place, kind, name } = resource;
            if !self.tags.is_empty() && !kind.rules().has_tags {
                let kinds = Kind::names("or", |spec| spec.rules.has_tags);
                return Err(format!("choosing by tag applies only to {kinds}, not to {kind}"));
            }
            if name.contains('*') && *kind != Kind::Release {
                Place::new(&place.account, &place.region).map_err(|error| error.to_string())?;
                check_pattern(*kind, name)?;
            } else {
                Ask { identity: identity.clone(), ..Ask::new(resource.clone()) }.validate()?;
            }
        }
        Ok(())
    }

    fn excludes(&self, kind: Kind, name: &str) -> bool {
        self.excluded.iter().any(|(own, pattern)| *own == kind && matches(pattern, name))
    }

    /// Whether only a listing can say what `pattern` stands for.
    fn needs_listing(&self, pattern: &Pattern) -> bool {
        pattern.resource.name.contains('*') || !self.tags.is_empty()
    }

    /// The patterns that are members whatever a listing shows.
    pub(super) fn named(&self) -> impl Iterator<Item = &Pattern> {
        self.patterns.iter().filter(|pattern| {
            !self.needs_listing(pattern) && !self.excludes(pattern.resource.kind, &pattern.resource.name)
        })
    }

    /// The places and kinds to list.
    pub fn listings(&self, request: ListingRequest) -> BTreeSet<(&Place, Kind)> {
        let is_listed = |pattern: &&Pattern| {
            self.needs_listing(pattern)
                || (request.with_named && pattern.resource.kind.spec().naming.named_by == NamedBy::User)
        };
        self.patterns.iter().filter(is_listed).map(|pattern| (&pattern.resource.place, pattern.resource.kind)).collect()
    }

    /// Makes one of [`Self::listings`]. `reader` must read in that place.
    pub async fn find(&self, reader: &Reader<'_>, place: &Place, kind: Kind, request: ListingRequest) -> Read<Listing> {
        let is_here = |pattern: &&Pattern| pattern.resource.kind == kind && pattern.resource.place == *place;
        let patterns: Vec<&Pattern> = self.patterns.iter().filter(is_here).collect();
        let is_needed = patterns.iter().any(|pattern| self.needs_listing(pattern));
        let wants = |name: &str| {
            patterns.iter().any(|pattern| matches(&pattern.resource.name, name)) && !self.excludes(kind, name)
        };
        let deleted_since = request.deleted_since.filter(|_| is_needed);
        let search = Search { wants: &wants, tags: &self.tags, deleted_since };
        let SearchResult { found, warning } = match kind.watch().find(reader, &search).await {
            // The members that were named get their verdicts without a listing. They are only followed later.
            Err(_) if !is_needed => SearchResult::default(),
            result => result?,
        };
        let with_resource = |found: Found| (Resource { place: place.clone(), kind, name: found.name.clone() }, found);
        let warnings = warning.filter(|_| is_needed).map(String::from).into_iter().collect();
        Ok(Listing { found: found.into_iter().map(with_resource).collect(), warnings })
    }

    /// The patterns and tags in words, for a message.
    pub(super) fn describe(&self) -> String {
        let patterns = self.patterns.iter().take(5).map(|Pattern { resource, .. }| {
            format!("{} {} in {} {}", resource.kind, resource.name, resource.place.account, resource.place.region)
        });
        let tags: String = self.tags.iter().map(|(key, value)| format!(", with the tag {key}={value}")).collect();
        format!("{}{tags}", patterns.collect::<Vec<_>>().join(" or "))
    }
}
