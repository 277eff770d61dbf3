//! Which resources belong to a release.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::kinds::{Condition, Found, NamedBy, Read, Reader, Search, SearchResult};
use crate::policy::matches;
use crate::resource::quote;
use crate::{Ask, Kind, Place, Resource, StackSets, Target, Time};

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
    /// See [`Ask::has_existed`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_existed: bool,
}

impl Pattern {
    fn matches(&self, resource: &Resource) -> bool {
        let own = &self.resource;
        own.kind == resource.kind && own.place == resource.place && matches(&own.name, &resource.name)
    }

    /// The pattern without its place, as in `stack shop-*`. It need match in only one of its regions.
    fn key(&self) -> String {
        format!("{} {}", self.resource.kind, self.resource.name)
    }
}

/// Which resources belong to a release.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Definition {
    /// The members are what these match.
    pub patterns: Vec<Pattern>,
    /// The same patterns in another place, to which `run`'s command may deploy instead. What they match counts only if an
    /// operation begins on it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub namesakes: Vec<Pattern>,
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
    /// Whether a resource that was deleted long ago shows that its pattern is not mistyped.
    pub(super) for_delete: bool,
    pub(super) stack_sets: StackSets,
}

/// What the listings of one look found.
#[derive(Debug, Default)]
pub struct Listing {
    pub(super) found: Vec<(Resource, Found)>,
    /// The keys of the patterns that have matched a name.
    pub(super) matched: BTreeSet<String>,
    /// Why a pattern may match more resources than were found.
    pub(super) hidden: BTreeSet<String>,
    /// Why the namesakes could not be listed.
    pub(super) namesakes_error: Option<String>,
}

impl FromIterator<Self> for Listing {
    fn from_iter<I: IntoIterator<Item = Self>>(listings: I) -> Self {
        let mut all = Self::default();
        for Self { found, matched, hidden, namesakes_error } in listings {
            all.found.extend(found);
            all.matched.extend(matched);
            all.hidden.extend(hidden);
            all.namesakes_error = all.namesakes_error.or(namesakes_error);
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
        for Pattern { resource, identity, .. } in self.patterns.iter().chain(&self.namesakes) {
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

    /// Whether only a pattern of [`Self::namesakes`] matches `resource`.
    pub(super) fn is_namesake(&self, resource: &Resource) -> bool {
        let matches = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(resource));
        matches(&self.namesakes) && !matches(&self.patterns)
    }

    /// Whether `resource` is a target by its own name.
    pub(super) fn names(&self, resource: &Resource) -> bool {
        self.patterns.iter().any(|pattern| pattern.resource == *resource)
    }

    /// The places and kinds to list.
    pub fn listings(&self, request: ListingRequest) -> BTreeSet<(&Place, Kind)> {
        let is_listed = |pattern: &&Pattern| {
            self.needs_listing(pattern)
                || (request.with_named && pattern.resource.kind.spec().naming.named_by == NamedBy::User)
        };
        let listed = self.patterns.iter().filter(is_listed).chain(&self.namesakes);
        listed.map(|pattern| (&pattern.resource.place, pattern.resource.kind)).collect()
    }

    /// Makes one of [`Self::listings`]. `reader` must read in that place, and is an error if nothing may be read there.
    pub async fn find(
        &self,
        reader: Read<&Reader<'_>>,
        place: &Place,
        kind: Kind,
        request: ListingRequest,
    ) -> Read<Listing> {
        let is_here = |pattern: &&Pattern| pattern.resource.kind == kind && pattern.resource.place == *place;
        let here = || self.patterns.iter().chain(&self.namesakes).filter(is_here);
        let is_needed = self.patterns.iter().filter(is_here).any(|pattern| self.needs_listing(pattern));
        let has_namesakes = self.namesakes.iter().any(|pattern| is_here(&pattern));
        let wants =
            |name: &str| here().any(|pattern| matches(&pattern.resource.name, name)) && !self.excludes(kind, name);
        let search = Search {
            account: &place.account,
            wants: &wants,
            tags: &self.tags,
            deleted_since: request.deleted_since.filter(|_| is_needed || has_namesakes),
            stack_sets: request.stack_sets,
        };
        let SearchResult { found, hidden } = match async { kind.watch().find(reader?, &search).await }.await {
            Ok(result) => result,
            Err(error) if is_needed || (has_namesakes && error.fault.is_temporary()) => return Err(error),
            // The members that were named get their verdicts without a listing. They are only followed later.
            Err(error) => {
                return Ok(Listing { namesakes_error: has_namesakes.then(|| error.to_string()), ..Listing::default() });
            }
        };
        let mut listing = Listing {
            hidden: hidden.filter(|_| is_needed).map(String::from).into_iter().collect(),
            namesakes_error: hidden.filter(|_| has_namesakes).map(String::from),
            ..Listing::default()
        };
        for found in found {
            let resource = Resource { place: place.clone(), kind, name: found.name.clone() };
            let is_long_deleted = found.condition == Condition::LongDeleted;
            if found.condition != Condition::Proposed && (request.for_delete || !is_long_deleted) {
                listing.matched.extend(here().filter(|pattern| pattern.matches(&resource)).map(Pattern::key));
            }
            listing.found.extend((!is_long_deleted).then_some((resource, found)));
        }
        Ok(listing)
    }

    /// The patterns that have matched nothing in any of their places. `matched` has the keys of those that matched a name.
    pub(super) fn unmatched(&self, matched: &BTreeSet<String>, members: &[&Resource]) -> Vec<&Pattern> {
        let listed = || self.patterns.iter().filter(|pattern| self.needs_listing(pattern));
        let has_member = |pattern: &&Pattern| members.iter().any(|member| pattern.matches(member));
        let with_member: BTreeSet<String> = listed().filter(has_member).map(Pattern::key).collect();
        let is_unmatched = |pattern: &&Pattern| {
            let is_excluded = self.excludes(pattern.resource.kind, &pattern.resource.name);
            !is_excluded && !matched.contains(&pattern.key()) && !with_member.contains(&pattern.key())
        };
        listed().filter(is_unmatched).collect()
    }

    /// Some of the patterns in words, for a message.
    pub(super) fn describe(&self, patterns: &[&Pattern]) -> String {
        let patterns = patterns.iter().take(5).map(|Pattern { resource, .. }| {
            format!("{} {} in {} {}", resource.kind, resource.name, resource.place.account, resource.place.region)
        });
        let tags: String = self.tags.iter().map(|(key, value)| format!(", with the tag {key}={value}")).collect();
        format!("{}{tags}", patterns.collect::<Vec<_>>().join(" or "))
    }
}
