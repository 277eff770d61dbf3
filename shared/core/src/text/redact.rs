//! Removes the secrets in URLs from text that came from AWS or from a template.
//!
//! Such text enters a report through [`text::excerpt`](crate::text::excerpt), and is shown through
//! [`text::line`](crate::text::line). Both call [`urls`].

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// What stands in place of a secret. CloudFormation shows a `NoEcho` parameter in the same way.
pub(crate) const MASK: &str = "****";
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
}
