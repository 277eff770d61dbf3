//! The tables of `types.yaml`.

use std::sync::LazyLock;

use deploywatch_core::Kind;
use deploywatch_core::text::has_word;
use deploywatch_core::waiter::Expected;
use serde::Deserialize;

/// If the file could not be read, no plan would have a member, and the tests would fail.
pub(crate) static TABLES: LazyLock<Tables> =
    LazyLock::new(|| serde_saphyr::from_str(include_str!("../types.yaml")).unwrap_or_default());

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tables {
    pub members: Vec<MemberType>,
    pub kinds: Vec<KindRow>,
    pub running: Vec<RunningRow>,
}

/// Resource types whose resources are members of a release.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct MemberType {
    types: String,
    pub kind: Kind,
    /// The attribute that has the target's name or ARN.
    pub name: String,
    /// What AWS puts before that name.
    #[serde(default)]
    pub name_prefix: String,
    /// The attribute that has an ECS service's cluster.
    pub cluster: Option<String>,
    /// Set if the resource is only a part of the target, which another resource may stand for.
    pub part: Option<Part>,
    /// What a create must show, if that is not an operation.
    pub create: Option<Expected>,
    /// Whether a resource that the plan leaves alone is no member.
    #[serde(default)]
    pub only_if_changed: bool,
    /// A block without which the resource is no member.
    pub only_with: Option<String>,
    /// A JSON pointer and a value with which the resource is no member.
    pub unless: Option<(String, String)>,
    #[serde(default)]
    pub import: ImportBy,
    #[serde(rename = "source")]
    _source: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Part {
    /// One instance of a stack set. Its `region` is the instance's, and not the set's.
    Instance,
    /// Several instances of a stack set.
    Instances,
    /// The wait for a certificate to be issued.
    Validation,
}

/// What `import` takes to find a resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ImportBy {
    #[default]
    Name,
    /// An id that only AWS has, until the resource is in the state.
    Id,
}

/// What the checks before an apply need to know of a kind.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KindRow {
    kind: Kind,
    /// Whether deleting such a resource takes much else with it, so that a healthy one is not replaced for a taint.
    #[serde(default)]
    pub(crate) is_costly_to_replace: bool,
    /// Whether AWS refuses an update while another operation runs.
    #[serde(default)]
    pub takes_one_operation: bool,
    /// The statuses in which AWS refuses an update.
    #[serde(default)]
    pub blocked: Vec<String>,
    #[serde(rename = "source")]
    _source: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RunningRow {
    types: String,
    attributes: String,
    #[serde(rename = "source")]
    _source: String,
}

impl MemberType {
    pub fn of(resource_type: &str) -> Option<&'static Self> {
        TABLES.members.iter().find(|row| has_word(&row.types, resource_type))
    }
}

impl KindRow {
    pub(crate) fn of(kind: Kind) -> Option<&'static Self> {
        TABLES.kinds.iter().find(|row| row.kind == kind)
    }
}

/// Whether this attribute, given without indexes, says what is running.
pub(crate) fn says_what_runs(resource_type: &str, attribute: &str) -> bool {
    TABLES.running.iter().any(|row| has_word(&row.types, resource_type) && has_word(&row.attributes, attribute))
}

pub(crate) fn is_awscc(resource_type: &str) -> bool {
    resource_type.starts_with("awscc_")
}
