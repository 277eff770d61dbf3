//! Removes secrets from text that came from AWS or from a template.
//!
//! Such text enters a report through [`text::excerpt`](crate::text::excerpt), and is shown through
//! [`text::line`](crate::text::line). Both call [`urls`]. The values that only the caller knows to be secret are removed
//! by [`Secrets`].

use std::borrow::Cow;
use std::cmp::Reverse;
use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use crate::{Report, Warning};

/// What stands in place of a secret. CloudFormation shows a `NoEcho` parameter in the same way.
const MASK: &str = "****";
/// A shorter value is part of too many ordinary words to be searched for.
const MIN_SECRET_LENGTH: usize = 4;

/// A URL's user and password. A password may hold a slash, but digits before a slash are a port.
static USER: LazyLock<Result<Regex, regex::Error>> =
    LazyLock::new(|| Regex::new(r#"://(?:[^\s/?#"<>]+|[^\s/:@?#"<>]*:[0-9]*[^\s0-9/"<>][^\s"<>]*)@"#));
/// A query parameter that signs a URL or logs in. The URL may itself be percent-encoded, or escaped for XML.
static SIGNATURE: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    let names = "(?:x-[a-z]+-)?(?:signature|credential|security-token)|awsaccesskeyid|sig|[a-z_]*token|api_?key|user|password|pwd";
    Regex::new(&format!(r#"(?i)((?:[?&;]|%3F|%26)(?:{names})(?:=|%3D))[^\s&;"'<>\\]+"#))
});

/// `text` without the user, the password and the signature of any URL in it.
pub fn urls(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    if !text.contains(['@', '=', '%']) {
        return text;
    }
    for (pattern, replacement) in [(&USER, format!("://{MASK}@")), (&SIGNATURE, format!("${{1}}{MASK}"))] {
        if let Ok(Cow::Owned(redacted)) = pattern.as_ref().map(|pattern| pattern.replace_all(&text, &replacement)) {
            text = redacted.into();
        }
    }
    text
}

/// Values that the caller knows to be secret, such as those of `NoEcho` parameters.
#[derive(Clone, Default, PartialEq)]
pub struct Secrets(Vec<String>);

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} secrets", self.0.len())
    }
}

impl Secrets {
    /// Adds values, each also as it is written inside a JSON string.
    pub fn add(&mut self, values: impl IntoIterator<Item = String>) {
        for value in values.into_iter().filter(|value| value.len() >= MIN_SECRET_LENGTH) {
            let quoted = serde_json::Value::from(value.as_str()).to_string();
            self.0.extend(quoted.get(1..quoted.len() - 1).map(Into::into));
            self.0.push(value);
        }
        // One secret can be part of another, so the longest is removed first.
        self.0.sort_by(|one, other| (Reverse(one.len()), one).cmp(&(Reverse(other.len()), other)));
        self.0.dedup();
    }

    /// `text` without these values, and without the secrets in its URLs.
    pub fn remove(&self, text: &str) -> String {
        let present = self.0.iter().filter(|secret| text.contains(*secret));
        urls(&present.fold(text.to_owned(), |text, secret| text.replace(secret, MASK))).into()
    }

    /// Removes these values from each text of `report` in which AWS may quote what it was sent.
    pub fn remove_from(&self, report: &mut Report) {
        if self.0.is_empty() {
            return;
        }
        // The summary ends in a part of the root cause, which may have been cut in the middle of a secret.
        let has_cause = report.summary_without_cause() != report.summary;
        report.summary = self.remove(report.summary_without_cause());
        let details = &mut report.details;
        let messages = details.causes.iter_mut().chain(&mut details.findings).map(|cause| &mut cause.message);
        messages.chain(&mut report.error).for_each(|text| *text = self.remove(text));
        details.warnings.iter_mut().for_each(|warning| *warning = Warning::Stored(self.remove(&warning.text())));
        if has_cause {
            report.summary += &report.root_cause_suffix();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_loses_its_user_password_and_signature() {
        for (text, wanted) in [
            ("at postgres://app:hunter2@db/app.", "at postgres://****@db/app."),
            ("https://hunter2@git.example/a", "https://****@git.example/a"),
            ("redis://:hun@ter2@db", "redis://****@db"),
            ("amqps://app:12hun/te#r2@mq:5671/", "amqps://****@mq:5671/"),
            ("https://b/k?X-Amz-Date=1&X-Amz-Signature=0a&a=b", "https://b/k?X-Amz-Date=1&X-Amz-Signature=****&a=b"),
            (
                "<Id>https://b/k?AWSAccessKeyId=A&amp;Signature=a%2B</Id>",
                "<Id>https://b/k?AWSAccessKeyId=****&amp;Signature=****</Id>",
            ),
            ("https%3A%2F%2Fb%3FX-Amz-Security-Token%3Da", "https%3A%2F%2Fb%3FX-Amz-Security-Token%3D****"),
            ("jdbc:mysql://db/a?user=app&password=hunter2", "jdbc:mysql://db/a?user=****&password=****"),
        ] {
            assert_eq!((&*urls(text), &*urls(wanted)), (wanted, wanted));
        }
    }

    #[test]
    fn a_url_without_a_secret_stays() {
        for text in [
            "https://registry.example:5000/app@sha256:0a",
            "https://packages.example/@scope/name?version=1",
            "https://console.example/home?region=eu-west-1#/stacks?stackId=arn%3Aaws, or ann@example.org",
        ] {
            assert_eq!(urls(text), text);
        }
    }

    #[test]
    fn a_known_secret_is_removed_also_where_it_is_escaped() {
        let mut secrets = Secrets::default();
        secrets.add(["hunter", "hunter\"2", "on"].map(Into::into));
        assert_eq!(secrets.remove(r#"on hunter"2 {"A": "hunter\"2"} hunter"#), r#"on **** {"A": "****"} ****"#);
    }
}
