//! Lists the resources that a release's patterns match, at most every 5 s. A stack that does not match costs no call of
//! its own, and the closing listing includes the stacks that were deleted in the past 90 days.

use std::collections::BTreeSet;

use crate::kinds::{Condition, Found, NamedBy, Read, Reader, Search, SearchResult, StackSets};
use crate::model::{Kind, Place, Resource, Time};
use crate::text::matches;
use crate::waiter::{Definition, Pattern};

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

/// Why a resource is a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Target,
    /// It is in the other place that `run`'s command may deploy to.
    Namesake,
    /// It was a target before the command, and the command's files no longer show it.
    Withdrawn,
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

impl Definition {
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

    pub(super) fn role(&self, resource: &Resource) -> Role {
        let matches = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(resource));
        if matches(&self.patterns) {
            Role::Target
        } else if matches(&self.namesakes) {
            Role::Namesake
        } else if self.origin.is_certain() {
            // An earlier version kept the targets that a runner added out of the stored definition.
            Role::Target
        } else {
            Role::Withdrawn
        }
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
        let is_left_out = |name: &str| self.excludes(kind, name) || kind.spec().naming.is_part(name);
        let wants = |name: &str| here().any(|pattern| matches(&pattern.resource.name, name)) && !is_left_out(name);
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
