//! One line of advice for each failure code that we know.

use crate::model::{Cause, Kind, MESSAGE_LIMIT};
use crate::text;

/// Many reasons have no error code. Each entry is a phrase of such a reason, and the code whose advice fits it.
const BY_PHRASE: &[(&str, &str)] = &[
    ("already exists", "AlreadyExists"),
    ("is not authorized to perform", "AccessDenied"),
    ("limit reached", "ServiceLimitExceeded"),
    ("limit exceeded", "ServiceLimitExceeded"),
    ("rate exceeded", "Throttling"),
    ("nosuchconfigurationrecorder", "NoAvailableConfigurationRecorderException"),
    ("noavailableconfigurationrecorder", "NoAvailableConfigurationRecorderException"),
];

/// Phrases with which IAM says which policy refused a call, each with its advice. A grant to the role helps against none
/// of these policies, so they outrank the error code. The first phrase that matches counts.
const BY_POLICY: &[(&str, &str)] = &[
    (
        "explicit deny in a service control policy",
        "A service control policy denies the action, and no grant overrides that: ask the organization's administrators",
    ),
    (
        "explicit deny in a resource control policy",
        "A resource control policy denies the action, and no grant overrides that: ask the organization's administrators",
    ),
    (
        "explicit deny in an identity-based policy",
        "One of the role's own policies denies the action, and no grant overrides that: change its Deny statement",
    ),
    (
        "explicit deny in a resource-based policy",
        "The policy of the resource that the message names denies the action: change its Deny statement",
    ),
    (
        "explicit deny in a permissions boundary",
        "The role's permissions boundary denies the action, and no grant overrides that: change its Deny statement",
    ),
    (
        "explicit deny in a session policy",
        "The session policy with which the role was assumed denies the action: change its Deny statement",
    ),
    (
        "explicit deny in a vpc endpoint policy",
        "The VPC endpoint's policy denies the action: change its Deny statement",
    ),
    (
        "explicit deny",
        "A policy denies the action, and no grant overrides that: change the Deny statement that applies",
    ),
    (
        "no service control policy allows",
        "No service control policy allows the action, so a grant cannot help: ask the organization's administrators",
    ),
    ("no permissions boundary allows", "Allow the action in the role's permissions boundary"),
    ("no session policy allows", "Allow the action in the session policy with which the role was assumed"),
    ("no vpc endpoint policy allows", "Allow the action in the VPC endpoint's policy"),
    ("no resource-based policy allows", "Allow the action in the policy of the resource that the message names"),
];

impl Cause {
    /// Makes the cause of one place, and adds advice if the code or the message is known.
    pub fn new(place: &str, code: Option<&str>, message: &str) -> Self {
        let code = code.filter(|code| !code.is_empty()).or_else(|| code_in(message));
        Self {
            place: text::excerpt(place, MESSAGE_LIMIT),
            code: code.map(|code| text::excerpt(code, 128)),
            message: text::excerpt(message, MESSAGE_LIMIT),
            remedy: find(code, message).map(Into::into),
            count: 1,
            ..Self::default()
        }
    }
}

fn by_code(code: &str) -> Option<&'static str> {
    // One kind can fail with the code of another: a stack set does with those of its stacks.
    Kind::ALL
        .into_iter()
        .flat_map(|kind| kind.spec().remedies)
        .find(|(known, _)| *known == code)
        .map(|(_, remedy)| *remedy)
}

/// The advice for a failure, found by its code or else by its message.
pub fn find(code: Option<&str>, message: &str) -> Option<&'static str> {
    let message = message.to_lowercase();
    let in_message = |table: &[(&str, &'static str)]| {
        table.iter().find(|(phrase, _)| message.contains(phrase)).map(|(_, found)| *found)
    };
    in_message(BY_POLICY).or_else(|| code.and_then(by_code)).or_else(|| by_code(in_message(BY_PHRASE)?))
}

/// The code that CloudFormation writes into a resource's status reason.
pub(crate) fn code_in(message: &str) -> Option<&str> {
    ["HandlerErrorCode: ", "Error Code: "].into_iter().find_map(|label| {
        let (_, rest) = message.rsplit_once(label)?;
        rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').next().filter(|code| !code.is_empty())
    })
}

#[cfg(test)]
mod tests {
    use crate::model::Cause;

    #[test]
    fn a_handlers_code_is_found_in_its_reason() {
        let reason = "Resource handler returned message: \"no\" (RequestToken: 1, HandlerErrorCode: NotUpdatable)";
        let cause = Cause::new("Queue", None, reason);
        assert_eq!(cause.code.as_deref(), Some("NotUpdatable"));
        assert!(cause.remedy.unwrap().contains("replace"));
    }

    #[test]
    fn a_grant_is_advised_only_where_it_would_help() {
        let advises_grant = |why: &str| {
            let message = format!("User: ci is not authorized to perform: s3:CreateBucket {why}");
            super::find(Some("AccessDenied"), &message).unwrap().starts_with("Grant")
        };
        assert!(advises_grant("because no identity-based policy allows the s3:CreateBucket action"));
        for why in [
            "with an explicit deny",
            "with an explicit deny in an identity-based policy",
            "with an explicit deny in a service control policy",
            "because no service control policy allows the s3:CreateBucket action",
            "because no permissions boundary allows the s3:CreateBucket action",
            "because no VPC endpoint policy allows the s3:CreateBucket action",
        ] {
            assert!(!advises_grant(why), "{why}");
        }
    }

    #[test]
    fn an_explicit_deny_names_the_kind_of_policy_to_change() {
        for (kind, words) in [
            ("an identity-based policy", "role's own policies"),
            ("a resource-based policy", "policy of the resource"),
            ("a permissions boundary", "permissions boundary"),
            ("a session policy", "session policy"),
            ("a VPC endpoint policy", "VPC endpoint"),
            ("a service control policy", "service control policy"),
        ] {
            let message =
                format!("User: ci is not authorized to perform: s3:CreateBucket with an explicit deny in {kind}");
            assert!(super::find(Some("AccessDenied"), &message).unwrap().contains(words), "{kind}");
        }
    }

    #[test]
    fn every_phrase_leads_to_a_remedy() {
        for (phrase, _) in super::BY_PHRASE {
            assert!(super::find(None, &phrase.to_uppercase()).is_some(), "{phrase}");
        }
    }
}
