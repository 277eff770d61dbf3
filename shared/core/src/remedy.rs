//! One line of advice for each failure code that we know.

use crate::Kind;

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
    code.and_then(by_code).or_else(|| {
        let message = message.to_lowercase();
        BY_PHRASE.iter().find(|(phrase, _)| message.contains(phrase)).and_then(|(_, code)| by_code(code))
    })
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
    use crate::Cause;

    #[test]
    fn a_handlers_code_is_found_in_its_reason() {
        let reason = "Resource handler returned message: \"no\" (RequestToken: 1, HandlerErrorCode: NotUpdatable)";
        let cause = Cause::new("Queue", None, reason);
        assert_eq!(cause.code.as_deref(), Some("NotUpdatable"));
        assert!(cause.remedy.unwrap().contains("replace"));
    }

    #[test]
    fn every_phrase_leads_to_a_remedy() {
        for (phrase, _) in super::BY_PHRASE {
            assert!(super::find(None, &phrase.to_uppercase()).is_some(), "{phrase}");
        }
    }
}
