//! Which resources belong to a release, as its question says it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Ask, Planned, StateCheck, Until};
use crate::kinds::{NamedBy, Target};
use crate::model::{Kind, Place, Resource};
use crate::text::quote;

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
    /// The member's own settings, if it is a resource of a Terraform plan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub planned: Option<Planned>,
}

/// Who chose a release's members.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The user did.
    #[default]
    Targets,
    /// `run` read them from its command and that tool's files.
    Command,
    /// `run` read them from a Terraform plan.
    Plan(StateCheck),
}

impl Origin {
    /// Whether the members are certain before the command. Otherwise the command can show others in their place, so the
    /// release may begin with none, and a member that cannot be read does not keep the command from starting.
    pub fn is_certain(&self) -> bool {
        *self == Self::Targets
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
    #[serde(skip_serializing_if = "Origin::is_certain")]
    pub origin: Origin,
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
    /// What a Terraform plan expects of `resource`.
    pub fn planned(&self, resource: &Resource) -> Option<&Planned> {
        self.patterns.iter().find(|pattern| pattern.resource == *resource)?.planned.as_ref()
    }

    pub fn state_check(&self) -> Option<&StateCheck> {
        if let Origin::Plan(check) = &self.origin { Some(check) } else { None }
    }

    pub(crate) fn validate(&self) -> Result<(), String> {
        if self.patterns.is_empty() && self.origin.is_certain() {
            return Err("a pattern that begins with ! only excludes: give one that includes too, such as '*'".into());
        }
        let members = self.patterns.len() + self.state_check().map_or(0, |check| check.unlocated.len());
        if members > MAX_MEMBERS || crate::text::json_size(self) > MAX_BYTES {
            return Err(format!(
                "a release has at most {MAX_MEMBERS} targets, which take at most 150,000 bytes, and this one has \
                 {members}: leave some out with '!PATTERN'"
            ));
        }
        self.excluded.iter().try_for_each(|(kind, pattern)| check_pattern(*kind, pattern))?;
        for Pattern { resource, identity, planned, .. } in self.patterns.iter().chain(&self.namesakes) {
            let Resource { place, kind, name } = resource;
            if !self.tags.is_empty() && !kind.rules().has_tags {
                let kinds = Kind::names("or", |spec| spec.rules.has_tags);
                return Err(format!("choosing by tag applies only to {kinds}, not to {kind}"));
            }
            if name.contains('*') && *kind != Kind::Release {
                Place::new(&place.account, &place.region).map_err(|error| error.to_string())?;
                check_pattern(*kind, name)?;
            } else {
                let ask = Ask { identity: identity.clone(), ..Ask::new(resource.clone()) };
                match planned {
                    Some(Planned { until: Until::Now, .. }) => return Err("a member must await its verdict".into()),
                    Some(planned) => planned.apply_to(ask).validate()?,
                    None => ask.validate()?,
                }
            }
        }
        Ok(())
    }
}
