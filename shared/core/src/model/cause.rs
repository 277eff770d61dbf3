//! One reason for a failure, or for a delay.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MESSAGE_LIMIT, Time};
use crate::text;

/// A request id with its label, as AWS's SDKs and CloudFormation write it. An id without such a label may name a
/// resource, and so tell two failures apart.
static REQUEST_ID: LazyLock<Result<Regex, regex::Error>> =
    LazyLock::new(|| Regex::new(r"(?i-u)(request ?id|request ?token|host ?id) ?[:=] ?'?[0-9a-z+/=_-]+"));

/// One reason for a failure, in AWS's own words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Cause {
    /// An account and region, a path of logical ids, or a name.
    #[serde(rename = "where")]
    pub place: String,
    /// AWS's error code.
    pub code: Option<String>,
    /// AWS's message.
    pub message: String,
    /// Advice on what to do about it.
    pub remedy: Option<String>,
    /// How many places failed this way, `where` included.
    pub count: u64,
    /// The other places; fewer than `count - 1` if the list was cut.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    /// The CloudFormation type of the resource that failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resource_type: Option<String>,
    /// AWS's id of the resource that failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub physical_id: Option<String>,
    /// The path of the CDK construct that declared the resource.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub construct_path: Option<String>,
    /// When it first happened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub at: Option<Time>,
    /// How often it happened in this place, if more than once. For an ECS service, this counts stopped tasks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub times: Option<u64>,
    /// Where the failed container's logs are. Logs can hold secrets, so a report never has their lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub logs: Option<Logs>,
}

/// A place in CloudWatch Logs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Logs {
    /// The log group.
    pub group: String,
    /// The log stream, if its name is known.
    pub stream: Option<String>,
    /// The log group's region.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub region: Option<String>,
    /// Where the AWS console shows it.
    pub url: Option<String>,
}

impl Cause {
    /// Says which resource failed.
    #[must_use]
    pub(crate) fn of_resource(self, resource_type: Option<&str>, physical_id: Option<&str>) -> Self {
        let cut = |name: &str| text::excerpt(name, MESSAGE_LIMIT);
        Self { resource_type: resource_type.map(cut), physical_id: physical_id.map(cut), ..self }
    }

    /// Gives general advice, unless the code or the message has led to advice already.
    #[must_use]
    pub(crate) fn or_remedy(self, remedy: &str) -> Self {
        Self { remedy: self.remedy.or_else(|| Some(remedy.into())), ..self }
    }

    /// `where`, and then the other places.
    pub fn places(&self) -> impl Iterator<Item = &String> {
        [&self.place].into_iter().chain(&self.also)
    }

    /// Whether the two differ only in a request id, or in naming their own account and region.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.code == other.code && wording(&self.message, &self.place) == wording(&other.message, &other.place)
    }

    /// Whether `other` is the same failure in the same place.
    pub(crate) fn repeats(&self, other: &Self) -> bool {
        self.place == other.place && self.is_like(other)
    }
}

/// Writes the place and the message, as in `Queue: invoices already exists`.
impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.message)
    }
}

/// Makes one cause of those that are alike, in the order of their first appearance.
pub(crate) fn merge_alike(causes: impl IntoIterator<Item = Cause>) -> Vec<Cause> {
    let mut merged: Vec<Cause> = Vec::new();
    for cause in causes {
        match merged.iter_mut().find(|first| first.is_like(&cause)) {
            Some(first) if first.place == cause.place => first.times = Some(first.times.unwrap_or(1) + 1),
            Some(first) => {
                first.count += 1;
                first.also.push(cause.place);
            }
            None => merged.push(cause),
        }
    }
    merged
}

/// A message without its request ids, and without the words of its `place`, such as an account and a region. Failures
/// with the same wording are one cause.
pub fn wording(message: &str, place: &str) -> String {
    let message = REQUEST_ID.as_ref().map_or(message.into(), |pattern| pattern.replace_all(message, "$1"));
    place.split_whitespace().fold(message.into_owned(), |message, word| message.replace(word, ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_alike(one: &str, other: &str) -> bool {
        let cause = |account: &str, message: &str| Cause {
            place: format!("{account} eu-west-1"),
            message: message.replace("ACCOUNT", account),
            ..Cause::default()
        };
        cause("111122223333", one).is_like(&cause("444455556666", other))
    }

    #[test]
    fn a_request_id_or_the_own_account_makes_no_second_cause() {
        for label in ["Request ID: ", "RequestId: ", "RequestToken: ", "S3 Extended Request ID: ", "request id: "] {
            let message = |id: &str| format!("No room in ACCOUNT ({label}{id}; Proxy: null)");
            assert!(are_alike(&message("0a1b-2c"), &message("Zz9/+x==")), "{label}");
        }
    }

    #[test]
    fn another_resource_or_another_account_makes_a_second_cause() {
        assert!(!are_alike("key 0a1b2c3d-0000-4000-8000-000000000001", "key 0a1b2c3d-0000-4000-8000-000000000002"));
        assert!(!are_alike("777788889999 refuses", "999988887777 refuses"));
    }
}
